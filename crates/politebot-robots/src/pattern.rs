//! Matching one pattern against one path.

use std::fmt;

use crate::normal::{self, ANY, END};

/// A pattern in robots.txt syntax: a prefix of the path and query, in which `*` stands for any
/// run of characters and a final `$` for the end.
///
/// Every path starts with `/`, so a pattern that starts with neither `/` nor `*` matches nothing,
/// except for the empty one, which matches everything.
///
/// ```
/// use politebot_robots::Pattern;
///
/// assert!(Pattern::new("*product*").matches("/sitemap_products_1.xml?from=1"));
/// assert!(!Pattern::new("/*.pdf$").matches("/manual.pdf?page=2"));
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Pattern {
    written: Box<str>,
    normal: Box<[u8]>,
}

impl Pattern {
    /// Any text is a pattern.
    pub fn new(pattern: &str) -> Self {
        let mut normal = Vec::with_capacity(pattern.len());
        normal::push_pattern(&mut normal, pattern.as_bytes());
        Self { written: pattern.into(), normal: normal.into() }
    }

    /// Whether it matches a path with its query, or that part of an absolute URL.
    pub fn matches(&self, path_and_query: &str) -> bool {
        matches(&self.normal, &normal::path(path_and_query))
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.written
    }

    /// How specific the pattern is, if it matches a path in normal form.
    pub(crate) fn match_len(&self, path: &[u8]) -> Option<usize> {
        matches(&self.normal, path).then_some(self.normal.len())
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pattern").field(&self.written).finish()
    }
}

/// Both sides are in normal form.
#[inline]
pub(crate) fn matches(pattern: &[u8], path: &[u8]) -> bool {
    let same = common_len(pattern, path);
    match pattern.get(same) {
        None => true,
        Some(&END) => same == path.len(),
        Some(&ANY) => matches_after_star(&pattern[same + 1..], &path[same..]),
        Some(_) => false,
    }
}

/// The earliest place for each literal leaves most room for the next, so nothing is tried twice.
fn matches_after_star(pattern: &[u8], mut path: &[u8]) -> bool {
    let (pattern, anchored) =
        pattern.strip_suffix(&[END]).map_or((pattern, false), |open| (open, true));
    let mut literals = pattern.split(|&byte| byte == ANY);
    if anchored {
        match path.strip_suffix(literals.next_back().unwrap_or_default()) {
            Some(before) => path = before,
            None => return false,
        }
    }
    for literal in literals.filter(|literal| !literal.is_empty()) {
        match find(path, literal) {
            Some(at) => path = &path[at + literal.len()..],
            None => return false,
        }
    }
    true
}

#[inline]
fn find(path: &[u8], literal: &[u8]) -> Option<usize> {
    // Setting up a linear search costs more than a plain one does on a path of usual length.
    if path.len() > 96 {
        return memchr::memmem::find(path, literal);
    }
    path.windows(literal.len())
        .position(|window| window[0] == literal[0] && common_len(window, literal) == literal.len())
}

#[inline]
pub(crate) fn common_len(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
