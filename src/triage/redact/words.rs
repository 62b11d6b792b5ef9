//! Searching a text for many words at once.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub struct Words {
    words: &'static [&'static str],
    ignores_case: bool,
    searcher: OnceLock<AhoCorasick>,
}

impl Words {
    pub const fn exact(words: &'static [&'static str]) -> Self {
        Self::new(words, false)
    }

    pub const fn in_any_case(words: &'static [&'static str]) -> Self {
        Self::new(words, true)
    }

    const fn new(words: &'static [&'static str], ignores_case: bool) -> Self {
        Self {
            words,
            ignores_case,
            searcher: OnceLock::new(),
        }
    }

    /// Whether the text holds any of them.
    pub fn are_in(&self, text: &str) -> bool {
        let build = || {
            AhoCorasick::builder()
                .ascii_case_insensitive(self.ignores_case)
                .kind(Some(AhoCorasickKind::DFA))
                .build(self.words)
                .expect("the built-in lists are short")
        };
        self.searcher.get_or_init(build).is_match(text)
    }
}
