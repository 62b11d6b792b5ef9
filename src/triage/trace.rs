//! The root cause in a stack trace of Java, .NET, Python or Node.

use std::sync::LazyLock;

use memchr::memmem::{self, Finder};

const PYTHON_START: &str = "Traceback (most recent call last):";
const PYTHON_CAUSE: &str = "\nThe above exception was the direct cause";
const PYTHON_CONTEXT: &str = "\nDuring handling of the above exception";

/// What introduces a cause in Java, .NET and Node. Java's indented ones belong to `Suppressed:`.
static LINKS: LazyLock<[Finder<'static>; 3]> =
    LazyLock::new(|| ["\nCaused by: ", "---> ", "[cause]: "].map(Finder::new));

static PYTHON_LINK: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(PYTHON_CAUSE));

#[derive(Debug, PartialEq, Eq)]
pub struct Root<'a> {
    /// With its package or namespace.
    pub exception: &'a str,
    pub message: &'a str,
    /// It was found behind a wrapper, not at the top.
    pub is_cause: bool,
}

/// `None` for text that names no exception, such as frames alone.
pub fn root(trace: &str) -> Option<Root<'_>> {
    let trace = trace.trim_start_matches(['\r', '\n']);
    let has = |link: &Finder| link.find(trace.as_bytes()).is_some();
    if trace.starts_with(PYTHON_START) || has(&PYTHON_LINK) && !has(&LINKS[0]) {
        return python(trace);
    }
    for link in LINKS.iter() {
        let starts = link.find_iter(trace.as_bytes());
        let causes = starts.filter_map(|at| head(&trace[at + link.needle().len()..], true));
        if let Some(root) = causes.last() {
            return Some(root.without_frames());
        }
    }
    head(trace, false).map(Root::without_frames)
}

fn find(text: &str, part: &str) -> Option<usize> {
    memmem::find(text.as_bytes(), part.as_bytes())
}

/// Whether an error's text is a whole trace.
pub fn has_frames(text: &str) -> bool {
    text.starts_with(PYTHON_START) || frames_start(text).is_some()
}

fn frames_start(text: &str) -> Option<usize> {
    memchr::memchr_iter(b'\n', text.as_bytes()).find(|at| {
        let line = &text[at + 1..];
        let content = line.trim_start_matches([' ', '\t']);
        let marks = ["at ", "... ", "--- End of", "Suppressed: "];
        content.len() < line.len()
            && marks.iter().any(|mark| content.starts_with(mark))
            && !content.starts_with("at [")
    })
}

/// An exception raised while another was being handled is a failure of its own; only "direct
/// cause" leads further down.
fn python(trace: &str) -> Option<Root<'_>> {
    let last = memmem::rfind(trace.as_bytes(), PYTHON_CONTEXT.as_bytes());
    let chain = &trace[last.unwrap_or(0)..];
    let end = find(chain, PYTHON_CAUSE);
    let first = &chain[..end.unwrap_or(chain.len())];
    let mut rest = find(first, PYTHON_START).map_or(first, |at| &first[at..]);
    loop {
        if let Some(root) = head(rest, end.is_some()) {
            let message = root.message.trim();
            return Some(Root { message, ..root });
        }
        rest = rest.split_once('\n')?.1;
    }
}

/// Reads `Type: message`, `Type (0x80004005): message` or `Type` alone. The message runs on to the
/// end of the text.
fn head(text: &str, is_cause: bool) -> Option<Root<'_>> {
    let text = match text.strip_prefix("(Inner Exception #") {
        Some(rest) => rest
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix(") ")?,
        None => text,
    };
    let end = text.bytes().position(|byte| byte.is_ascii_whitespace());
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    let exception = word.trim_end_matches(':');
    let is_name = |c: char| {
        c.is_alphanumeric()
            || matches!(
                c,
                '.' | '_' | '$' | '`' | '+' | '\\' | ':' | '<' | '>' | '[' | ']' | ','
            )
    };
    if !exception.starts_with(|c: char| c.is_alphabetic() || c == '_')
        || !exception.chars().all(is_name)
    {
        return None;
    }
    let message = if exception.len() < word.len() || !rest.starts_with(' ') {
        rest
    } else if rest.starts_with(" (") || rest.starts_with(" [") {
        let (code, message) = rest[1..].split_once(char::is_whitespace)?;
        code.ends_with(':').then_some(message)?
    } else {
        return None;
    };
    Some(Root {
        exception,
        message,
        is_cause,
    })
}

impl Root<'_> {
    fn without_frames(self) -> Self {
        let end = frames_start(self.message).unwrap_or(self.message.len());
        let message = self.message[..end].trim().trim_end_matches("<---");
        Self { message, ..self }
    }
}

/// A type without its package, namespace or generic arguments.
pub fn short_name(exception: &str) -> &str {
    let bytes = exception.as_bytes();
    let end = memchr::memchr3(b'`', b',', b'[', bytes).unwrap_or(bytes.len());
    let start = memchr::memrchr3(b'.', b'\\', b':', &bytes[..end]).map_or(0, |at| at + 1);
    exception[start..end].trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause(trace: &str) -> Option<(&str, &str)> {
        root(trace).map(|root| (short_name(root.exception), root.message))
    }

    #[test]
    fn java_takes_the_last_cause_that_is_not_suppressed() {
        let trace = "a.Outer: x\r\n\tat a.B.c(B.java:1)\r\nCaused by: a.Inner$Deep: two\r\n  lines\r\n\
            \tat a.B.d(B.java:2)\n\tSuppressed: a.Close: y\n\tCaused by: a.Other: z\n\t\t... 3 more";
        assert_eq!(cause(trace), Some(("Inner$Deep", "two\r\n  lines")));
        let bare = "a.Outer: x\nCaused by: java.lang.NullPointerException\n\tat a.B.c(B.java:1)";
        assert_eq!(cause(bare), Some(("NullPointerException", "")));
    }

    #[test]
    fn dotnet_takes_the_type_after_the_last_arrow() {
        let trace = "System.AggregateException: One or more errors occurred. (x)\n ---> A.Http: x\n \
            ---> (Inner Exception #1) System.Net.Sockets.SocketException (111): Connection refused\n   \
            at A.B()\n   --- End of inner exception stack trace ---<---";
        assert_eq!(
            cause(trace),
            Some(("SocketException", "Connection refused"))
        );
        assert_eq!(
            cause("A.Bad: went a ---> b c\n   at A.B()"),
            Some(("Bad", "went a ---> b c"))
        );
        assert_eq!(cause("   at A.B() in /src/B.cs:line 3"), None);
    }

    #[test]
    fn python_follows_direct_causes_only() {
        let raised =
            |what: &str| format!("{PYTHON_START}\n  File \"a.py\", line 1\n    f()\n{what}\n");
        let (key, own) = (raised("KeyError: 'a'"), raised("shop.errors.Bad: no"));
        let direct = format!("{key}{PYTHON_CAUSE} of the following exception:\n\n{own}");
        assert_eq!(cause(&direct), Some(("KeyError", "'a'")));
        let during = format!("{key}{PYTHON_CONTEXT}, another exception occurred:\n\n{own}");
        assert_eq!(cause(&during), Some(("Bad", "no")));
        assert_eq!(cause(&raised("TimeoutError")), Some(("TimeoutError", "")));
    }

    #[test]
    fn node_follows_its_cause() {
        let trace = "TypeError: fetch failed\n    at f (a.js:1:2) {\n  [cause]: Error: read ECONNRESET\n      at g";
        assert_eq!(cause(trace), Some(("Error", "read ECONNRESET")));
    }
}
