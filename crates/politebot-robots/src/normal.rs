//! The one spelling in which rules and addresses are compared (RFC 9309, 2.2.2 and 2.2.3).
//!
//! Escapes of unreserved characters are decoded, other escapes get upper-case digits, and bytes
//! that an address cannot hold are escaped. Only a pattern contains `*`, or `$` as its last byte:
//! the literal characters become two control bytes, which cannot otherwise occur.

use std::borrow::Cow;

use wide::i8x16;

use crate::scan::{self, Bytes};

pub(crate) const ANY: u8 = b'*';
pub(crate) const END: u8 = b'$';
const LITERAL_STAR: u8 = 1;
const LITERAL_DOLLAR: u8 = 2;

/// The bytes that may need another spelling, in a pattern and in a path.
#[inline(always)]
fn special(bytes: Bytes) -> i8x16 {
    // Below `&` lie space, `"`, `#`, `$` and `%`.
    let outside = bytes.are_outside(b'&', b'z') & !(bytes.are(b'!') | bytes.are(b'~'));
    outside
        | bytes.are(b'<')
        | bytes.are(b'>')
        | bytes.are(b'\\')
        | bytes.are(b'^')
        | bytes.are(b'`')
}

/// How much of `text` is a pattern in normal form, with no comment, space or line end in it.
#[inline(always)]
pub(crate) fn plain_pattern_len(text: &[u8]) -> usize {
    scan::position::<32>(text, special)
}

#[inline]
fn plain_path_len(text: &[u8]) -> usize {
    scan::position::<16>(text, |bytes| special(bytes) | bytes.are(ANY))
}

pub(crate) fn push_pattern(out: &mut Vec<u8>, pattern: &[u8]) {
    let open = pattern.strip_suffix(&[END]);
    push(out, open.unwrap_or(pattern), ANY);
    out.extend(open.map(|_| END));
}

/// The path and query of an absolute URL, or of a path.
#[inline]
pub(crate) fn path(address: &str) -> Cow<'_, [u8]> {
    let path = match address.as_bytes() {
        path @ [b'/', ..] => path,
        url => after_host(url),
    };
    if path.starts_with(b"/") && plain_path_len(path) == path.len() {
        return Cow::Borrowed(path);
    }
    let mut out = Vec::with_capacity(path.len() + 8);
    out.extend((!path.starts_with(b"/")).then_some(b'/'));
    push(&mut out, &path[..memchr::memchr(b'#', path).unwrap_or(path.len())], LITERAL_STAR);
    Cow::Owned(out)
}

fn after_host(url: &[u8]) -> &[u8] {
    let part_len =
        |text: &[u8]| text.iter().take_while(|b| !matches!(b, b'/' | b'?' | b'#')).count();
    match url.split_at(part_len(url)) {
        ([.., b':'], [b'/', b'/', rest @ ..]) => &rest[part_len(rest)..],
        (_, path) => path,
    }
}

fn push(out: &mut Vec<u8>, mut text: &[u8], star: u8) {
    while !text.is_empty() {
        let plain = plain_path_len(text);
        out.extend_from_slice(&text[..plain]);
        let [byte, rest @ ..] = &text[plain..] else { return };
        text = rest;
        match (*byte, escaped(rest)) {
            (b'%', Some(byte)) => {
                text = &rest[2..];
                match byte {
                    ANY => out.push(LITERAL_STAR),
                    END => out.push(LITERAL_DOLLAR),
                    _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => out.push(byte),
                    _ => push_escape(out, byte),
                }
            }
            (b'%', None) => out.push(b'%'),
            (ANY, _) => out.push(star),
            (END, _) => out.push(LITERAL_DOLLAR),
            (byte, _) => push_escape(out, byte),
        }
    }
}

fn escaped(digits: &[u8]) -> Option<u8> {
    let digit = |at: usize| char::from(*digits.get(at)?).to_digit(16);
    Some((digit(0)? * 16 + digit(1)?) as u8)
}

fn push_escape(out: &mut Vec<u8>, byte: u8) {
    let digit = |half: u8| b"0123456789ABCDEF"[usize::from(half)];
    out.extend_from_slice(&[b'%', digit(byte >> 4), digit(byte & 15)]);
}
