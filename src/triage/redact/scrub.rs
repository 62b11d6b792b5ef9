//! Secrets that can be told by their form alone.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::words::Words;

/// What a rule does with a match: the replacement, or `None` to leave it.
type Mask = fn(&Captures<'_>) -> Option<String>;

struct Rule {
    /// A cheap test that every match passes, so that most text meets no regex at all.
    may_match: fn(&str) -> bool,
    pattern: LazyLock<Regex>,
    mask: Mask,
}

macro_rules! rule {
    ($may_match:expr, $pattern:expr, $mask:expr $(,)?) => {
        Rule {
            may_match: $may_match,
            pattern: LazyLock::new(|| compile($pattern)),
            mask: $mask,
        }
    };
}

pub(super) fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the built-in patterns are valid")
}

/// Forms that are secret wherever they stand, even as a message's ID.
static CERTAIN: [Rule; 9] = [
    rule!(
        |text| text.contains("-----BEGIN"),
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$)",
        |_| Some("<private key>".into()),
    ),
    rule!(
        |text| text.contains("://") && text.contains('@'),
        r"://(?:[^\s/:]*:\S*@|[^\s/@]+@)",
        |found| {
            // `http://host:8080/users/a@b.example` has a port and a path, not a password.
            let after_colon = found[0][3..].split_once(':').map_or("", |(_, rest)| rest);
            let port = after_colon.split_once('/').map_or("", |(port, _)| port);
            port.parse::<u16>()
                .is_err()
                .then(|| "://<credentials>@".into())
        },
    ),
    rule!(
        |text| text.contains(['=', ':']) && SECRET_NAMES.are_in(text),
        r#"(?xi-u)
        ( (?: pass(?:word|wd|phrase|code) | \bpass | pwd | secret | token | credentials?
            | (?:api|access|account|private|secret|signing)[_\-\x20]?key | authorization | \bauth
            | signature | \bsig | cookie | session[_\-]?id | \bcv[vc]2? | \bpin | \botp | \bssn )
          \\?["']? \x20? (?:=>|[=:]) \x20? )
        (?u: \\?"[^"]*" | '[^']*' | (?-u:(?:bearer|basic|digest|token)\x20)? [^\s"',;&<]+ )"#,
        |found| Some(format!("{}<secret>", &found[1])),
    ),
    rule!(
        |text| AUTH_SCHEMES.are_in(text),
        r"(?i-u)\b(bearer|basic) ([a-z0-9._~+/=-]{8,})",
        |found| {
            let is_word = found[2][1..]
                .trim_end_matches('.')
                .bytes()
                .all(|b| b.is_ascii_lowercase());
            (!is_word || found[2].len() > 16).then(|| format!("{} <token>", &found[1]))
        },
    ),
    rule!(
        |text| TOKEN_STARTS.are_in(text),
        r"(?x-u) eyJ[\w-]{5,}(?:\.[\w-]*){0,4} | (?:AKIA|ASIA)[A-Z0-9]{16} | AIza[\w-]{30,}
        | [srp]k_(?:live|test)_\w{6,} | whsec_\w{8,} | gh[pousr]_\w{16,} | github_pat_\w{16,}
        | glpat-[\w-]{16,} | xox[a-z]-[\w-]{8,} | \bsk-[\w-]{16,} | \bSG\.[\w.-]{20,}
        | AGE-SECRET-KEY-\w+",
        |_| Some("<token>".into()),
    ),
    rule!(
        |text| text.contains('@') || text.contains("%40"),
        r"(?x) [[:word:].%+\-[^\x00-\x7f]] [[:word:].%+'\-[^\x00-\x7f]]* (?:@|%40)
        (?:[[:alnum:]\-[^\x00-\x7f]]+\.)+ [[:alpha:][^\x00-\x7f]]{2,}",
        |_| Some("<email>".into()),
    ),
    rule!(
        |text| digits(text) >= 8 && text.contains(|c: char| c.is_ascii_uppercase()),
        r"(?-u)\b[A-Z]{2}\d{2}(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)\b",
        |found| (found[0].len() != 32 && digits(&found[0]) >= 10).then(|| "<account>".into()),
    ),
    rule!(
        |text| digits(text) >= 13,
        r"(?x-u) ([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12} | [[:xdigit:]]{24,})
        | \d{13,} | \d{4}(?:[\x20.-]\d{4}){3} | \d{4}[\x20-]\d{6}[\x20-]\d{4,5}",
        |found| (found.get(1).is_none() && is_card(&found[0])).then(|| "<card>".into()),
    ),
    rule!(
        |text| digits(text) >= 9,
        r"(?-u)\b\d{3}-\d{2}-\d{4}\b",
        |_| Some("<account>".into()),
    ),
];

/// Forms that are secret in free text, but are also how IDs look.
static LIKELY: [Rule; 4] = [
    rule!(
        |text| text.contains("://") && text.contains('?'),
        r#"(://[^\s?"']*\?)[^\s"')]+"#,
        |found| Some(format!("{}<query>", &found[1])),
    ),
    rule!(
        |text| digits(text) >= 8,
        r"(?x-u) ([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12} | 0x[[:xdigit:]]+
          | \b\d{1,3}\.\d+ | \.\d{9}Z | [[:xdigit:]]{24,})
        | \+\d(?:[\x20().-]{0,2}\d){7,14} | \(?\b\d{3}\)?[\x20-]\d{3}-\d{4}\b
        | \b\d{4}(?:[\x20-]\d{4}){2,4}\b | \d{8,}",
        |found| found.get(1).is_none().then(|| "<number>".into()),
    ),
    rule!(
        |text| text.len() >= 32,
        r"(?-u)\b[[:xdigit:]]{32,}\b",
        |_| Some("<token>".into()),
    ),
    rule!(
        |text| text.len() >= 20,
        r"[A-Za-z0-9+/_-]{20,}={0,2}",
        |found| looks_random(&found[0]).then(|| "<token>".into()),
    ),
];

static AUTH_SCHEMES: Words = Words::in_any_case(&["bearer ", "basic "]);
static SECRET_NAMES: Words = Words::in_any_case(&[
    "pass",
    "pwd",
    "secret",
    "token",
    "credential",
    "key",
    "auth",
    "sig",
    "cookie",
    "session",
    "cv",
    "pin",
    "otp",
    "ssn",
]);
static TOKEN_STARTS: Words = Words::exact(&[
    "eyJ",
    "AKIA",
    "ASIA",
    "AIza",
    "k_live_",
    "k_test_",
    "whsec_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xox",
    "sk-",
    "SG.",
    "AGE-SECRET",
]);

/// Text without e-mail addresses, card and account numbers, tokens and URL credentials.
pub fn scrub(text: &str) -> Cow<'_, str> {
    LIKELY.iter().fold(scrub_id(text), apply)
}

/// As [`scrub`], for IDs and the names of queues and consumers, which are often long numbers or
/// random text and are needed whole.
pub fn scrub_id(text: &str) -> Cow<'_, str> {
    CERTAIN.iter().fold(Cow::Borrowed(text), apply)
}

fn apply<'a>(text: Cow<'a, str>, rule: &Rule) -> Cow<'a, str> {
    if !(rule.may_match)(&text) {
        return text;
    }
    let mask = |found: &Captures<'_>| (rule.mask)(found).unwrap_or_else(|| found[0].to_owned());
    match rule.pattern.replace_all(&text, mask) {
        Cow::Owned(masked) if masked != text => Cow::Owned(masked),
        _ => text,
    }
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// The length and first digit of a payment card, and a correct Luhn check digit.
fn is_card(text: &str) -> bool {
    let digits: Vec<u32> = text.chars().filter_map(|c| c.to_digit(10)).collect();
    let weighted = digits.iter().rev().enumerate().map(|(place, digit)| {
        let value = digit << (place % 2);
        value / 10 + value % 10
    });
    digits.len() <= 19 && matches!(digits[0], 2..=6) && weighted.sum::<u32>() % 10 == 0
}

/// Names, paths and UUIDs are made of words or short parts; keys change between lower case,
/// capitals and digits every other character.
fn looks_random(text: &str) -> bool {
    let kind = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let is_noise = |part: &[u8]| {
        let changes = part.windows(2).filter(|pair| {
            let starts_word = pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase();
            kind(&pair[0]) != kind(&pair[1]) && !starts_word
        });
        part.len() >= 16 && changes.count() * 10 >= part.len() * 3
    };
    let joined: Vec<u8> = text.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let has_both_cases =
        joined.iter().any(u8::is_ascii_uppercase) && joined.iter().any(u8::is_ascii_lowercase);
    let mut parts = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    parts.any(is_noise) || has_both_cases && digits(text) * 3 < joined.len() && is_noise(&joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_and_their_context_stays() {
        for (text, expected) in [
            ("no user 'jo.o'neil+x@shop.example'", "no user '<email>'"),
            ("GET /u/jo%40shop.example", "GET /u/<email>"),
            ("to jörg@müller.example.", "to <email>."),
            ("card 4111 1111 1111 1111 declined", "card <card> declined"),
            ("pan_4111111111111111_x", "pan_<card>_x"),
            ("amex 3782-822463-10005", "amex <card>"),
            (
                "IBAN DE89 3704 0044 0532 0130 00 closed",
                "IBAN <account> closed",
            ),
            ("account 12345678 closed", "account <number> closed"),
            ("ssn 078-05-1120", "ssn <account>"),
            ("call +44 20 7946 0958", "call <number>"),
            (
                "amqp://app:p@ss/w0rd@mq:5672",
                "amqp://<credentials>@mq:5672",
            ),
            (
                "redis://:hunter2@cache:6379/0",
                "redis://<credentials>@cache:6379/0",
            ),
            (
                "http://api:8080/u/jo@shop.example",
                "http://api:8080/u/<email>",
            ),
            (
                "GET https://api/pay?name=Jo failed",
                "GET https://api/pay?<query> failed",
            ),
            (
                "Server=db;Password=hunter2;",
                "Server=db;Password=<secret>;",
            ),
            (r#"{"api_key": "a b c"}"#, r#"{"api_key": <secret>}"#),
            (
                "Authorization: Basic dXNlcjpwYXNz",
                "Authorization: <secret>",
            ),
            ("sent Bearer abc123def456", "sent Bearer <token>"),
            ("jwt eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln", "jwt <token>"),
            ("id AKIAIOSFODNN7EXAMPLE", "id <token>"),
            (
                "got wJalrXUtnFEMI/K7MDENG/bPxRfiCY9z3Kq8Lm2X",
                "got <token>",
            ),
            ("got 9f86d081884c7d659a2feaa0c55ad015", "got <token>"),
        ] {
            assert_eq!(scrub(text), expected);
        }
    }

    #[test]
    fn what_names_a_cause_stays() {
        for text in [
            "HTTP 503 from https://stock.internal:8443/v2/items after 5000 ms",
            "violates unique constraint \"orders_customer_id_created_at_key\"",
            "order 00000000-0000-4000-8000-000000000001 at 2026-03-04T05:06:07.123456789Z",
            "at org.springframework.AbstractAutowireCapableBeanFactory.doCreateBean(A.java:1)",
            "AmazonS3ExceptionHandlerV2Factory in /usr/lib/python3/site-packages/OpenSSL/SSL.py",
            "SqlException (0x80131904): Basic authentication failed, token expired",
            "com.shop.Order@1b2c3d4e cannot reach 10.20.30.40:5432",
        ] {
            assert_eq!(scrub(text), text);
        }
    }

    #[test]
    fn an_id_stays_whole_unless_it_is_certainly_a_secret() {
        for id in [
            "1541815603606036480",
            "64aee1717d8826f56d4b0c8bbc2caa34",
            "01ARZ3NDEKTSV4RRFFQ69G5FAV",
        ] {
            assert_eq!(scrub_id(id), id);
        }
        assert_eq!(scrub_id("welcome:jo@shop.example"), "welcome:<email>");
        assert_eq!(scrub_id("4111111111111111"), "<card>");
    }
}
