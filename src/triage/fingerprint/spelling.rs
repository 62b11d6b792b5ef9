//! Where words and quotations end, and what a word's spelling says of it.

use super::vocabulary::{Role, roles};

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// Joining punctuation belongs to a word only between its letters.
pub fn word_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let joins = |at: usize| {
        at > 0
            && matches!(bytes[at], b'.' | b'-' | b'@' | b'+' | b'$' | b'\'')
            && bytes.get(at + 1).is_some_and(|next| is_word_byte(*next))
    };
    let end = (0..bytes.len()).find(|at| !is_word_byte(bytes[*at]) && !joins(*at));
    end.unwrap_or(bytes.len())
}

/// The content and whole length of a quotation that starts here.
pub fn quoted(text: &str) -> Option<(&str, usize)> {
    let bytes = text.as_bytes();
    let closers: &[u8] = match bytes[0] {
        b'"' => b"\"",
        b'\'' => b"'",
        b'`' => b"`'",
        _ => return None,
    };
    let end = (1..bytes.len()).find(|at| {
        closers.contains(&bytes[*at])
            && bytes[at - 1] != b'\\'
            && !bytes.get(at + 1).is_some_and(|next| is_word_byte(*next))
    })?;
    Some((&text[1..end], end + 1))
}

pub fn bracketed_length(text: &str) -> usize {
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        depth == 0
    });
    end.map_or(text.len(), |at| at + 1)
}

/// Spelt as only code is: `snake_case`, `camelCase` or `dotted.name`.
pub fn is_identifier(text: &str) -> bool {
    let has_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    text.starts_with(|c: char| c.is_alphabetic() || "_$".contains(c))
        && (text.contains(['_', '.']) || text.as_bytes().windows(2).any(has_hump))
}

/// A class with a version in its package, as in `shop.v2.Order`.
pub fn is_qualified_name(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(package, name)| {
        package.starts_with(char::is_alphabetic)
            && !text.contains(['-', '@'])
            && name.starts_with(char::is_uppercase)
            && name.bytes().all(|byte| byte.is_ascii_alphabetic())
    })
}

pub fn is_host_or_file(text: &str) -> bool {
    let suffix = text.rsplit_once('.').map(|(_, suffix)| suffix);
    suffix.is_some_and(|end| end.starts_with(char::is_lowercase) && roles(end).has(Role::Suffix))
}

/// A generated ID that happens to have no digit: its case changes too often for `camelCase`, or it
/// is all hexadecimal.
pub fn is_random(text: &str) -> bool {
    if text.len() < 6 {
        return false;
    }
    let tail = text
        .rsplit(['_', '.', '-'])
        .next()
        .unwrap_or(text)
        .as_bytes();
    let changes = |pair: &&[u8]| pair[0].is_ascii_lowercase() && !pair[1].is_ascii_lowercase();
    let count = |is_it: fn(&u8) -> bool| tail.iter().filter(|byte| is_it(byte)).count();
    let is_unspeakable = count(u8::is_ascii_uppercase) >= 4
        && count(u8::is_ascii_lowercase) >= 3
        && count(|byte| b"aeiouAEIOU".contains(byte)) * 4 < tail.len();
    is_unspeakable
        || tail.len() >= 8 && tail.windows(2).filter(changes).count() * 5 > tail.len()
        || tail.len() >= 6 && tail.iter().all(u8::is_ascii_hexdigit)
}
