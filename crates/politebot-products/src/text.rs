//! Tidying the text that shops write.

use unicode_normalization::{UnicodeNormalization, is_nfc};

const MAX_TEXT_BYTES: usize = 1000;
const MAX_URL_BYTES: usize = 4096;

/// The text on one line, without control or invisible characters. `None` if nothing is left.
pub(crate) fn clean(text: &str) -> Option<String> {
    let text = text[..text.floor_char_boundary(8 * MAX_TEXT_BYTES)].trim();
    let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  ");
    let mut line = if is_plain { text.to_owned() } else { fold(text) };
    line.truncate(line.floor_char_boundary(MAX_TEXT_BYTES));
    (!line.is_empty()).then_some(line)
}

fn fold(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for word in text.split(|c: char| c.is_whitespace() || c.is_control()) {
        line.extend(word.split(is_invisible));
        if !line.is_empty() && !line.ends_with(' ') {
            line.push(' ');
        }
    }
    line.pop();
    if is_nfc(&line) { line } else { line.nfc().collect() }
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Lower-case letters and digits only, so that `Verfügbarkeit` and `VERFUEGBARKEIT:` are equal.
pub(crate) fn key(text: &str) -> String {
    let text = &text[..text.floor_char_boundary(200)];
    let mut key = String::with_capacity(text.len());
    let mut push = |c: char| {
        if c.is_alphanumeric() && !(c == 'e' && key.ends_with(['a', 'o', 'u'])) {
            key.push(c);
        }
    };
    if text.is_ascii() {
        text.chars().for_each(|c| push(c.to_ascii_lowercase()));
    } else {
        text.nfkd().flat_map(char::to_lowercase).for_each(push);
    }
    key
}

/// Whether the text only says that there is no value.
pub(crate) fn is_placeholder(text: &str) -> bool {
    #[rustfmt::skip]
    const WORDS: &[&str] = &[
        "", "-", "--", "–", "—", "?", "n/a", "n.a.", "k.a.", "null", "none", "\\n", "tbd", "tba", "poa",
        "on request", "price on request", "auf anfrage", "preis auf anfrage", "a.a.",
    ];
    let text = text.trim();
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// An http(s) or relative address, as written. Other schemes, such as `javascript:`, give `None`.
pub(crate) fn link(text: &str) -> Option<String> {
    if text.len() > MAX_URL_BYTES {
        return None;
    }
    let text = text.trim_matches(|c: char| c.is_whitespace() || c.is_control());
    let is_web = match text.find([':', '/', '?']).map(|at| text.split_at(at)) {
        Some((scheme, rest)) if rest.starts_with(':') => {
            scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
        }
        _ => !is_placeholder(text),
    };
    is_web.then(|| match text.bytes().all(|byte| byte.is_ascii_graphic()) {
        true => text.to_owned(),
        false => text.replace(|c: char| c.is_control() || is_invisible(c), ""),
    })
}
