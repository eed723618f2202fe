//! What HTML and XML inputs share.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use html5gum::{Token, Tokenizer};

/// Whether a file that starts with these bytes (a kilobyte or so) is an HTML page, not a feed.
pub fn is_html(prefix: &[u8]) -> bool {
    const TAGS: &str = "html head body meta script style link title div span p h1 h2 br b a main \
        section article header table center";
    let (text, ..) = UTF_8.decode(&prefix[..prefix.len().min(64 * 1024)]);
    let first = Tokenizer::new(&*text).flatten().find_map(|token| match token {
        Token::Doctype(doctype) => Some(doctype.name.as_slice() == b"html"),
        Token::StartTag(tag) => Some(TAGS.split(' ').any(|name| name.as_bytes() == *tag.name)),
        Token::String(text) if !text.trim_ascii().is_empty() => Some(false),
        _ => None,
    });
    // A long opening comment can hide the first tag; feeds open with a declaration instead.
    first.unwrap_or_else(|| text.trim_start().starts_with("<!--"))
}

/// The encoding named after `charset=` or `encoding=` in a header or at the top of a document.
pub(crate) fn declared_encoding(text: &[u8], keyword: &str) -> Option<&'static Encoding> {
    let text = String::from_utf8_lossy(&text[..text.len().min(2048)]).to_ascii_lowercase();
    let value = text.split_once(keyword)?.1.trim_start_matches([' ', '=', '"', '\'']);
    let label = value.split([' ', '"', '\'', ';', '/', '>']).next()?;
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}

/// Text that declares no encoding. Excel saves CSV as Windows-1252 and does not say so.
pub(crate) fn decode_undeclared(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| WINDOWS_1252.decode(bytes).0, Cow::Borrowed)
}

/// Resolves HTML's character references, and leaves all else as it is.
pub(crate) fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('&') || !text.contains(';') {
        return text.into();
    }
    let mut plain = String::new();
    for token in Tokenizer::new(&text.replace('<', "&lt;")).flatten() {
        if let Token::String(part) = token {
            plain.push_str(&String::from_utf8_lossy(&part));
        }
    }
    plain.into()
}
