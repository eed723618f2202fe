//! Patterns over words, and the form of text that they run on.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

pub(crate) type Pattern = LazyLock<Regex>;

/// Matches whole [`words`]. `~` stands for up to four words, `~~` for up to sixteen, and `*` for
/// any letters.
pub(crate) fn pattern(alternatives: &[&str]) -> Regex {
    let source = alternatives.join("|").replace('*', "[a-z]*");
    let source =
        source.replace(" ~~ ", "(?: [a-z0-9]+){0,16} ").replace(" ~ ", "(?: [a-z0-9]+){0,4} ");
    let regex = RegexBuilder::new(&format!(r"\b(?:{source})\b")).unicode(false).build();
    regex.expect("the patterns are constants")
}

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = [$($alternative:literal),+ $(,)?];)+) => {$(
        $(#[$doc])*
        static $name: $crate::wording::Pattern =
            std::sync::LazyLock::new(|| $crate::wording::pattern(&[$($alternative),+]));
    )+};
}
pub(crate) use patterns;

/// Lower-case ASCII with one space between words, umlauts spelled out and accents dropped.
pub(crate) fn words(text: &str) -> Vec<u8> {
    let mut words = Vec::with_capacity(text.len());
    for c in text.chars().flat_map(char::to_lowercase) {
        match c {
            'ä' => words.extend(b"ae"),
            'ö' => words.extend(b"oe"),
            'ü' => words.extend(b"ue"),
            'ß' => words.extend(b"ss"),
            'à' | 'á' => words.push(b'a'),
            'è' | 'é' | 'ê' | 'ë' | '\u{308}' => words.push(b'e'),
            'í' => words.push(b'i'),
            'ò' | 'ó' => words.push(b'o'),
            '\u{300}'..='\u{302}' => {}
            _ if c.is_ascii_alphanumeric() => words.push(c as u8),
            _ if words.last().is_some_and(|&last| last != b' ') => words.push(b' '),
            _ => {}
        }
    }
    words.pop_if(|last| *last == b' ');
    words
}
