//! The Allow and Disallow rules for one bot, in one buffer.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::lines::Line;
use crate::normal::{self, ANY, END};
use crate::pattern;
use crate::trie::Trie;

/// By then, reading every rule for each check has cost about as much as an index does.
const CHECKS_BEFORE_INDEX: u32 = 16;
/// So few rules are read faster than an index is.
const FEW_RULES: usize = 4;
/// So many are indexed at the second check.
const MANY_RULES: usize = 4096;
/// Giving back less than this is not worth the allocator's time.
const SLACK_BYTES: usize = 400;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    start: u32,
    len: u32,
    pub(crate) line: u32,
    pub(crate) allow: bool,
    /// The byte that a matching path has after its first slash, or 0 if that is open.
    initial: u8,
}

impl Rule {
    pub(crate) fn span(&self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    /// The longest rule decides, Allow takes ties, and the first of equals is quoted.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        (self.len, self.allow, Reverse(self.line))
    }

    #[inline]
    pub(crate) fn offer_to<'a>(&'a self, best: &mut Option<&'a Self>) {
        if best.is_none_or(|best| self.rank() > best.rank()) {
            *best = Some(self);
        }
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
    #[inline]
    pub(crate) fn push(&mut self, line: &Line<'_>, allow: bool) {
        const SHORT: usize = 48;
        if self.rules.capacity() == 0 {
            self.text = Vec::with_capacity(line.onward.len());
            self.rules = Vec::with_capacity(line.onward.len() / 20 + 1);
        }
        let (start, plain) = (self.text.len(), normal::plain_pattern_len(line.onward));
        // A copy of fixed length needs no branches.
        match line.onward.first_chunk::<SHORT>().filter(|_| plain <= SHORT) {
            Some(short) => self.text.extend_from_slice(short),
            None => self.text.extend_from_slice(&line.onward[..plain]),
        }
        self.text.truncate(start + plain);
        if plain < line.rest.len() {
            normal::push_pattern(&mut self.text, &line.value()[plain..]);
        }
        let pattern = &self.text[start..];
        let initial =
            pattern.get(1).filter(|&&byte| (pattern[0] == b'/') & (byte != ANY) & (byte != END));
        if !pattern.is_empty() {
            let (start, len) = (start as u32, pattern.len() as u32);
            self.rules.push(Rule {
                start,
                len,
                line: line.number,
                allow,
                initial: initial.copied().unwrap_or(0),
            });
        }
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.rules.clear();
    }

    pub(crate) fn shrink(&mut self) {
        fn shrink<T>(buffer: &mut Vec<T>) {
            if (buffer.capacity() - buffer.len()) * size_of::<T>() > SLACK_BYTES {
                buffer.shrink_to_fit();
            }
        }
        shrink(&mut self.text);
        shrink(&mut self.rules);
    }

    /// The rule that decides a path in normal form.
    #[inline]
    pub(crate) fn decide(&self, path: &[u8]) -> Option<&Rule> {
        if let Some(Ok(found)) = self.index().map(|trie| trie.best(&self.text, &self.rules, path)) {
            return found;
        }
        let (mut best, initial) = (None, path.get(1).copied().unwrap_or(0));
        for rule in &self.rules {
            if (rule.initial == 0) | (rule.initial == initial)
                && pattern::matches(&self.text[rule.span()], path)
            {
                rule.offer_to(&mut best);
            }
        }
        best
    }

    #[inline]
    fn index(&self) -> Option<&Trie> {
        if let Some(trie) = self.index.get() {
            return Some(trie);
        }
        let patience = if self.rules.len() < MANY_RULES { CHECKS_BEFORE_INDEX } else { 1 };
        let pays = self.rules.len() > FEW_RULES && self.checks.fetch_add(1, Relaxed) >= patience;
        pays.then(|| &**self.index.get_or_init(|| Box::new(Trie::new(&self.text, &self.rules))))
    }
}
