//! Masks the parts of an error that vary between messages (IDs, numbers, hosts, times, values)
//! and keeps those that tell causes apart (status codes, names of fields and constraints).

use super::spelling::{
    bracketed_length, is_host_or_file, is_identifier, is_qualified_name, is_random, is_word_byte,
    quoted, word_length,
};
use super::vocabulary::{APPENDICES, Role, Roles, roles};

const MASK: &str = "# ";
const MAX_WORDS: usize = 64;
const MAX_QUOTE_DEPTH: u8 = 2;

/// Appends what is left of the error, as words with a space after each.
pub fn mask(error: &str, out: &mut String) {
    Masker {
        start: out.len(),
        out,
        words: 0,
        previous: Word::default(),
        before_previous: Word::default(),
        has_complaint: false,
    }
    .text(error, 0);
}

#[derive(Clone, Copy, Default)]
struct Word<'a> {
    text: &'a str,
    roles: Roles,
}

/// Where a word stands.
struct Setting<'a> {
    /// The punctuation since the last word.
    gap: &'a str,
    rest: &'a str,
}

impl Setting<'_> {
    fn next_word(&self) -> &str {
        let rest = self.rest.trim_start_matches([' ', '(', ':', '-']);
        &rest[..word_length(rest)]
    }

    fn next_is(&self, role: Role) -> bool {
        roles(self.next_word()).has(role)
    }

    fn ends_clause(&self) -> bool {
        matches!(
            self.rest.as_bytes(),
            [] | [b'.' | b',' | b';' | b'\n' | b')' | b']', ..]
        )
    }
}

struct Masker<'a, 'o> {
    out: &'o mut String,
    start: usize,
    words: usize,
    previous: Word<'a>,
    before_previous: Word<'a>,
    has_complaint: bool,
}

impl<'a> Masker<'a, '_> {
    fn text(&mut self, text: &'a str, depth: u8) {
        let (mut at, mut gap_start) = (0, 0);
        while at < text.len() && self.words < MAX_WORDS {
            let (byte, rest) = (text.as_bytes()[at], &text[at..]);
            if matches!(byte, b'[' | b'F' | b'T' | b'L')
                && APPENDICES.iter().any(|start| rest.starts_with(start))
            {
                return;
            }
            let gap = &text[gap_start..at];
            let setting = |length: usize| Setting {
                gap,
                rest: &rest[length..],
            };
            let length = if let Some((inner, length)) = quoted(rest) {
                self.quote(inner, &setting(length), depth);
                length
            } else if let Some(length) = self.data_length(rest, gap) {
                self.hide();
                length
            } else if is_word_byte(byte) {
                let length = word_length(rest).max(1);
                self.word(&rest[..length], &setting(length));
                length
            } else {
                at += 1;
                continue;
            };
            at += length;
            gap_start = at;
        }
    }

    fn keep(&mut self, word: &str) {
        self.out.push_str(word);
        self.out.push(' ');
        self.words += 1;
    }

    fn follows_mask(&self) -> bool {
        self.out[self.start..].ends_with(MASK)
    }

    /// A run of values is one value, so that lists of any length agree.
    fn hide(&mut self) {
        if !self.follows_mask() {
            self.out.push_str(MASK);
        }
        self.advance(Word::default());
    }

    fn advance(&mut self, word: Word<'a>) {
        self.before_previous = std::mem::replace(&mut self.previous, word);
    }

    /// The length of a URL, a path or a bracketed value that starts here.
    fn data_length(&self, rest: &str, gap: &str) -> Option<usize> {
        let unbroken = || {
            let end = rest.find(|c: char| c.is_whitespace() || "\"'),".contains(c));
            end.unwrap_or(rest.len())
        };
        if let Some(length) = self.announced_length(rest, gap) {
            return Some(length);
        }
        match rest.as_bytes() {
            // Jackson quotes the input, then names the field.
            [b'[', ..] if rest.starts_with("[Source:") => rest.rfind("line: ").or(Some(rest.len())),
            [b'(' | b'[' | b'{', ..] if gap.ends_with('=') => Some(bracketed_length(rest)),
            [b'[' | b'{', ..] if self.previous.roles.has(Role::BeforeValue) => {
                Some(bracketed_length(rest))
            }
            [b':', b'/', b'/', ..] | [b':', b'\\', ..] => Some(unbroken()),
            [b'/', next, ..] if is_word_byte(*next) && !self.expects_name() => {
                let is_pointer = gap.ends_with('#');
                let is_one_word = gap.is_empty() && self.previous.text.len() == 1;
                (!is_pointer && !is_one_word).then(unbroken)
            }
            _ => None,
        }
    }

    /// The length of a value of any spelling that the words before it announce.
    fn announced_length(&self, rest: &str, gap: &str) -> Option<usize> {
        let (previous, is_labelled) = (self.previous, gap == ": ");
        let is_announced = previous.roles.has(Role::BeforeValue)
            || previous.text == "Key"
            || previous.text.ends_with("ID")
            || previous.text.ends_with("Id");
        if !(is_labelled || is_announced && gap == " ") || self.expects_name() {
            return None;
        }
        let (chunk, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let value = chunk.trim_end_matches(['.', ',', ')']);
        let ends_clause = after.is_empty() || value.len() < chunk.len();
        let is_value = value.len() == 1 || is_labelled && ends_clause;
        (is_announced && is_value && !value.is_empty()).then_some(value.len())
    }

    fn expects_name(&self) -> bool {
        let is = |word: Word, text: &str| word.text.eq_ignore_ascii_case(text);
        let earlier = self.before_previous;
        self.previous.roles.has(Role::BeforeName)
            && !(is(self.previous, "type") && is(earlier, "event"))
            || is(self.previous, "key")
                && (is(earlier, "for") || earlier.roles.has(Role::BeforeName))
            || is(self.previous, "name")
                && (earlier.roles.has(Role::BeforeName) || earlier.text.is_empty())
            || is(self.previous, "path") && !is(earlier, "the")
    }

    fn quote(&mut self, inner: &'a str, setting: &Setting, depth: u8) {
        if setting.rest.starts_with(" is not a valid") {
            return self.hide();
        }
        let is_value = self.previous.roles.has(Role::BeforeValue) && !self.expects_name()
            || self.previous.roles.has(Role::Entity)
            || setting.gap.ends_with('=');
        let is_sentence = inner.bytes().filter(|byte| *byte == b' ').count() >= 2
            && inner
                .split(' ')
                .skip(1)
                .any(|word| word.starts_with(char::is_lowercase));
        let is_member = setting.rest.starts_with(':') && setting.gap.contains(['{', ',']);
        let is_name = if self.expects_name() || is_member {
            !inner.contains('@')
        } else if is_value || inner.contains(|c: char| c.is_ascii_digit() || " @/-".contains(c)) {
            false
        } else {
            // Alone, as in Python's `KeyError: 'locale'`, or as an index, as in `Order["total"]`.
            let stands_alone = self.out.len() == self.start && setting.rest.is_empty()
                || setting.gap.ends_with('[');
            let is_qualified = setting.gap == "." || setting.rest.starts_with(".\"");
            let is_lower = inner.contains(char::is_lowercase);
            is_lower && (stands_alone || is_identifier(inner) && !is_host_or_file(inner))
                || is_qualified
                || setting.next_is(Role::AfterName)
                || [
                    " is required",
                    " is a required",
                    " is not defined",
                    " is not allowed",
                ]
                .iter()
                .any(|phrase| setting.rest.starts_with(phrase))
        };
        if is_member {
            self.word(inner, setting);
        } else if is_name && !is_sentence {
            self.name(inner);
            self.advance(Word::default());
        } else if (is_sentence && !is_value || self.previous.roles.has(Role::BeforeCode))
            && depth < MAX_QUOTE_DEPTH
        {
            self.text(inner, depth + 1);
        } else {
            self.hide();
        }
    }

    /// Keeps a name, less any index or generated part, as in `items[3].price` or `events_202611`.
    fn name(&mut self, name: &str) {
        for part in name.split(|c: char| !c.is_alphanumeric()).take(MAX_WORDS) {
            let digits = part.bytes().filter(u8::is_ascii_digit).count();
            let stem = part.trim_end_matches(|c: char| c.is_ascii_digit());
            if digits < part.len() && digits <= 2 && stem.len() + digits == part.len() {
                self.keep(part);
            }
        }
    }

    fn word(&mut self, text: &'a str, setting: &Setting) {
        let word = Word {
            text,
            roles: roles(text),
        };
        let has_digit = text.bytes().any(|byte| byte.is_ascii_digit());
        if self.follows_mask() && (word.roles.has(Role::Unit) || matches!(text, "and" | "or")) {
            return;
        }
        if has_digit && !word.roles.has(Role::Technical) && !self.is_code(text, setting) {
            let is_name = self.expects_name() && is_identifier(text) && !is_random(text)
                || is_qualified_name(text);
            if !is_name {
                return self.hide();
            }
            self.name(text);
        } else if !has_digit && self.is_value(word, setting) {
            return self.hide();
        } else if self.previous.text == "constant" && self.before_previous.text == "enum" {
            self.keep(text.rsplit_once('.').map_or(text, |(kind, _)| kind));
        } else if self.follows_mask() {
            // "1 row" and "2 rows".
            self.keep(text.strip_suffix('s').unwrap_or(text));
        } else {
            self.keep(text);
        }
        self.has_complaint |= word.roles.has(Role::Complaint);
        self.advance(word);
    }

    /// Whether a word with digits is a status or an error code.
    fn is_code(&self, text: &str, setting: &Setting) -> bool {
        let digits = text.trim_start_matches(|c: char| c.is_ascii_uppercase() || c == '-');
        let prefix = &text[..text.len() - digits.len()];
        if ["ORA-", "PLS-", "IDX", "AADSTS"].contains(&prefix) || text == "E11000" {
            return true;
        }
        let is_first = self.out.len() == self.start;
        let is_plain = text
            .bytes()
            .all(|b| b.is_ascii_digit() || b.is_ascii_uppercase());
        let is_status = matches!(text.as_bytes(), [b'3'..=b'5', b'0'..=b'5', b'0'..=b'9']);
        let is_quantity = || setting.next_is(Role::Unit);
        let names_status = || {
            // "order 404 not found" is about an order.
            setting.next_is(Role::AfterStatus)
                && setting.next_word().starts_with(char::is_uppercase)
        };
        let is_product_code = self.before_previous.roles.has(Role::Entity)
            || ["zip", "postal"].contains(&self.before_previous.text);
        is_plain
            && text.len() <= 5
            && !is_quantity()
            && (self.previous.roles.has(Role::BeforeCode) && !is_product_code
                || is_status && (self.previous.roles.has(Role::BeforeStatus) || names_status())
                // PostgreSQL's `23505: ...` and MySQL's `(1062, ...`.
                || is_first && text.len() == 5 && setting.rest.starts_with(": ")
                || is_first && setting.gap == "(" && setting.rest.starts_with(", ")
                || is_first && is_status && !setting.rest.starts_with(' '))
    }

    /// Whether a word without digits is data.
    fn is_value(&self, word: Word, setting: &Setting) -> bool {
        let Word { text, roles } = word;
        let previous = self.previous.roles;
        let port = setting
            .rest
            .strip_prefix(':')
            .map(|rest| &rest[..word_length(rest)]);
        let has_port = port.is_some_and(|port| port.len() > 1 && port.parse::<u16>().is_ok())
            && !roles.has(Role::BeforeCode);
        if text.contains('@')
            || has_port
            || is_random(text)
            || roles.has(Role::Calendar) && text.starts_with(char::is_uppercase)
            || setting.rest.starts_with('/') && (text.contains(['.', '-']) || text.len() > 3)
        {
            return true;
        }
        if self.expects_name() || previous.has(Role::BeforeCode) {
            // A currency's code is data, and an error's is not.
            return self.previous.text == "code"
                && self.before_previous.roles.has(Role::Entity)
                && setting.ends_clause();
        }
        let is_last = setting.ends_clause() && !text.contains('.');
        let is_predicate = roles.has(Role::Predicate) || roles.has(Role::Complaint);
        is_host_or_file(text)
            || setting.gap == "="
            || previous.has(Role::BeforeHost)
                && (setting.ends_clause() || self.previous.text == "lookup")
            || previous.has(Role::Entity)
                && !is_predicate
                && (setting.gap == " " && setting.next_is(Role::Predicate)
                    || text.len() <= 3 && !text.contains(char::is_lowercase)
                    || self.before_previous.text == "for"
                    || self.has_complaint && is_last)
            || self.has_complaint && setting.gap == ": " && is_last && text != "EOF"
    }
}
