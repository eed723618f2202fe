//! The Allow and Disallow rules for one bot, in one buffer.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::trie::Trie;
use crate::{lines, normal, pattern};

/// By then, reading every rule for each check has cost about as much as an index does.
const CHECKS_BEFORE_INDEX: u32 = 16;
/// So few rules are read faster than an index is.
const FEW_RULES: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    start: u32,
    len: u32,
    pub(crate) line: u32,
    pub(crate) allow: bool,
}

impl Rule {
    pub(crate) fn span(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    /// The longest rule decides, Allow takes ties, and the first of equals is quoted.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        (self.len, self.allow, Reverse(self.line))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Rules {
    /// Every pattern, in normal form. The limit on a file's size keeps offsets within 32 bits.
    text: Vec<u8>,
    rules: Vec<Rule>,
    checks: AtomicU32,
    index: OnceLock<Box<Trie>>,
}

impl Rules {
    /// Adds the rule in `rest`, all that follows the key, from a file of `file_len` bytes.
    #[inline]
    pub(crate) fn push(&mut self, rest: &[u8], allow: bool, line: u32, file_len: usize) {
        let written = rest.strip_prefix(b" ").unwrap_or(rest);
        let is_normal = normal::is_normal_pattern(written);
        let pattern = if is_normal { written } else { lines::value(rest) };
        if !matches!(pattern, [b'/' | b'*', ..]) {
            return;
        }
        if self.rules.capacity() == 0 {
            self.text = Vec::with_capacity(file_len);
            self.rules = Vec::with_capacity(file_len / 20);
        }
        let start = self.text.len();
        if is_normal {
            self.text.extend_from_slice(pattern);
        } else {
            normal::push_pattern(&mut self.text, pattern);
        }
        self.rules.push(Rule {
            start: start as u32,
            len: (self.text.len() - start) as u32,
            line,
            allow,
        });
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.rules.clear();
    }

    pub(crate) fn shrink(&mut self) {
        self.text.shrink_to_fit();
        self.rules.shrink_to_fit();
    }

    /// The rule that decides a path in normal form.
    #[inline]
    pub(crate) fn decide(&self, path: &[u8]) -> Option<&Rule> {
        if let Some(Ok(found)) = self.index().map(|trie| trie.best(&self.text, &self.rules, path)) {
            return found;
        }
        let matching =
            self.rules.iter().filter(|rule| pattern::matches(&self.text[rule.span()], path));
        matching.max_by_key(|rule| rule.rank())
    }

    #[inline]
    fn index(&self) -> Option<&Trie> {
        if let Some(trie) = self.index.get() {
            return Some(trie);
        }
        let pays = self.rules.len() > FEW_RULES
            && self.checks.fetch_add(1, Relaxed) >= CHECKS_BEFORE_INDEX;
        pays.then(|| &**self.index.get_or_init(|| Box::new(Trie::new(&self.text, &self.rules))))
    }
}
