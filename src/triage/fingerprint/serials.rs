//! Gives all UUIDs and long numbers one spelling. Masking hides them anyway, but this is far
//! cheaper, and errors that differ only in them can then share one masking.

const UUID: &[u8; 36] = b"9a9a9a9a-9a9a-9a9a-9a9a-9a9a9a9a9a9a";
/// No port, status or error code is so long.
const LONG: usize = 6;

pub fn level(text: &mut [u8]) {
    let mut at = 0;
    while at < text.len() {
        let rest = &mut text[at..];
        let word = rest.iter().take_while(|byte| is_in_word(**byte)).count();
        if word == 8 && starts_with_uuid(rest) {
            rest[..UUID.len()].copy_from_slice(UUID);
            at += UUID.len();
            continue;
        }
        if word >= LONG && rest[..word].iter().all(u8::is_ascii_digit) {
            rest[..word].fill(b'9');
        }
        at += word + 1;
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

fn starts_with_uuid(text: &[u8]) -> bool {
    let fits = |(model, byte): (&u8, &u8)| match model {
        b'-' => byte == model,
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() >= UUID.len() && UUID.iter().zip(text).all(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_and_names_are_spared() {
        let mut text = *b"503 AADSTS700016 for 1234567, 123e4567-e89b-42d3-a456-426614174000.";
        level(&mut text);
        assert_eq!(
            &text,
            b"503 AADSTS700016 for 9999999, 9a9a9a9a-9a9a-9a9a-9a9a-9a9a9a9a9a9a."
        );
    }
}
