//! Turns a body into numbered lines, and a line into a key and a value.

use std::borrow::Cow;

use encoding_rs::Encoding;

use crate::scan;

/// How much of a file is read: 500 KiB, as RFC 9309 requires at least.
///
/// A longer body is cut at the last line end within the limit. If you stop the download yourself,
/// pass at least one byte more than this, so that half a rule is not taken for a whole one.
pub const MAX_BYTES: usize = 512_000;

const BOM: &[u8] = b"\xEF\xBB\xBF";
const NO_BREAK_SPACE: &[u8] = b"\xC2\xA0";
const MAX_QUOTED_CHARS: usize = 2048;

/// The text of a line, counted from 1, made safe to print.
///
/// Control characters are replaced, and at most 2,048 characters are kept.
pub fn line_text(body: &[u8], line: u32) -> Option<String> {
    Lines::new(&readable(body))
        .find(|found| found.number == line)
        .map(|found| printable(found.text))
}

/// A site's text without anything that a terminal or a log would act on.
pub(crate) fn printable(text: &[u8]) -> String {
    let tame = |c: char| match c {
        '\t' => ' ',
        '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    String::from_utf8_lossy(text.trim_ascii()).chars().take(MAX_QUOTED_CHARS).map(tame).collect()
}

/// The part of a body that counts, with ASCII as ASCII.
pub(crate) fn readable(body: &[u8]) -> Cow<'_, [u8]> {
    let head = &body[..body.len().min(MAX_BYTES + 1)];
    let kept = |text: &[u8]| match body.len() > MAX_BYTES {
        true => memchr::memrchr2(b'\n', b'\r', text).unwrap_or(0),
        false => text.len(),
    };
    match Encoding::for_bom(head) {
        Some((encoding, _)) if encoding != encoding_rs::UTF_8 => {
            let mut text = encoding.decode(head).0.into_owned().into_bytes();
            text.truncate(kept(&text));
            Cow::Owned(text)
        }
        _ => {
            // Some editors leave only a part of the mark.
            let text = &head[head.iter().zip(BOM).take_while(|(a, b)| a == b).count()..];
            Cow::Borrowed(&text[..kept(text)])
        }
    }
}

pub(crate) struct Line<'a> {
    pub(crate) number: u32,
    pub(crate) text: &'a [u8],
    pub(crate) key: Option<Key>,
    /// What follows the key.
    pub(crate) rest: &'a [u8],
    /// The same, and all the text after it, for [`scan`].
    pub(crate) onward: &'a [u8],
}

impl<'a> Line<'a> {
    /// What follows the key, without its comment and the space around it.
    #[inline(always)]
    pub(crate) fn value(&self) -> &'a [u8] {
        let len = scan::position::<32>(self.onward, |bytes| {
            bytes.are(b'#') | bytes.are(b'\n') | bytes.are(b'\r')
        });
        match &self.onward[..len] {
            value @ ([b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~']) => value,
            value => trimmed(value),
        }
    }
}

/// The lines of a file, ended by CR, LF or both.
pub(crate) struct Lines<'a> {
    rest: &'a [u8],
    number: u32,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { rest: text, number: 0 }
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Line<'a>> {
        let all = Some(self.rest).filter(|rest| !rest.is_empty())?;
        let (text, after) =
            all.split_at(scan::position::<64>(all, |bytes| bytes.are(b'\n') | bytes.are(b'\r')));
        self.rest = match after {
            [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
            [] => after,
        };
        self.number += 1;
        let (key, start) = match text {
            [] | [b'#', ..] => None,
            _ => usual_key(text).or_else(|| unusual_key(text)),
        }
        .map_or((None, 0), |(key, len)| {
            (Some(key), len + usize::from(text.get(len) == Some(&b' ')))
        });
        Some(Line { number: self.number, text, key, rest: &text[start..], onward: &all[start..] })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Key {
    UserAgent,
    Allow,
    Disallow,
    Sitemap,
    CrawlDelay,
    RequestRate,
    VisitTime,
    ContentSignal,
    ContentUsage,
    License,
    /// Well known, but meant for some search engine.
    Foreign,
}

impl Key {
    /// The standard spelling.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::UserAgent => "User-agent",
            Self::Allow => "Allow",
            Self::Disallow => "Disallow",
            Self::Sitemap => "Sitemap",
            Self::CrawlDelay => "Crawl-delay",
            Self::RequestRate => "Request-rate",
            Self::VisitTime => "Visit-time",
            Self::ContentSignal => "Content-Signal",
            Self::ContentUsage => "Content-Usage",
            Self::License => "License",
            Self::Foreign => "",
        }
    }

    /// Whether the line speaks only to the agent lines just above it.
    pub(crate) fn is_term(self) -> bool {
        use Key::{ContentSignal, ContentUsage, CrawlDelay, RequestRate, VisitTime};
        matches!(self, CrawlDelay | RequestRate | VisitTime | ContentSignal | ContentUsage)
    }

    fn spelled(written: &[u8]) -> Option<Self> {
        let mut letters = [0; 16];
        let mut len = 0;
        for byte in
            written.iter().filter(|b| !matches!(b, b'-' | b'_' | b' ' | b'\t' | 0xC2 | 0xA0))
        {
            *letters.get_mut(len)? = byte.to_ascii_lowercase();
            len += 1;
        }
        Some(match &letters[..len] {
            // The mark ends up here when a CDN puts its own groups above the owner's file.
            b"useragent" | b"useragents" | b"usseragent" | b"\xEF\xBB\xBFuseragent" => {
                Self::UserAgent
            }
            b"allow" | b"allowed" | b"allows" => Self::Allow,
            b"disallow" | b"disallowed" | b"disallows" | b"dissallow" | b"dissalow"
            | b"disalow" | b"diasllow" | b"disallaw" | b"dishallow" | b"dsallow" => Self::Disallow,
            b"sitemap" | b"sitemaps" => Self::Sitemap,
            b"crawldelay" | b"crawlerdelay" | b"crawdelay" => Self::CrawlDelay,
            b"requestrate" => Self::RequestRate,
            b"visittime" => Self::VisitTime,
            b"contentsignal" | b"contentsignals" => Self::ContentSignal,
            b"contentusage" => Self::ContentUsage,
            b"license" | b"licence" => Self::License,
            b"host" | b"cleanparam" | b"noindex" => Self::Foreign,
            _ => return None,
        })
    }
}

/// A line's key, and its length with the colon.
#[inline(always)]
fn usual_key(line: &[u8]) -> Option<(Key, usize)> {
    let (initial, tail) = line.split_first()?;
    let spelled = |key, letter: u8, rest: &[u8]| {
        (tail.starts_with(rest) && initial | 0x20 == letter).then_some((key, 1 + rest.len()))
    };
    spelled(Key::Disallow, b'd', b"isallow:")
        .or_else(|| spelled(Key::UserAgent, b'u', b"ser-agent:"))
        .or_else(|| spelled(Key::Allow, b'a', b"llow:"))
        .or_else(|| spelled(Key::Sitemap, b's', b"itemap:"))
        .or_else(|| spelled(Key::UserAgent, b'u', b"ser-Agent:"))
}

fn unusual_key(line: &[u8]) -> Option<(Key, usize)> {
    let by_colon =
        memchr::memchr(b':', line).and_then(|at| Some((Key::spelled(&line[..at])?, at + 1)));
    by_colon.or_else(|| {
        // Two words are a record whose colon was forgotten; more are prose.
        let text = line.trim_ascii_start();
        let (word, rest) = text.split_at(text.iter().position(u8::is_ascii_whitespace)?);
        let (key, value) = (Key::spelled(word)?, trimmed(rest.split(|&byte| byte == b'#').next()?));
        (!value.is_empty() && !value.iter().any(u8::is_ascii_whitespace))
            .then_some((key, line.len() - rest.len()))
    })
}

fn trimmed(text: &[u8]) -> &[u8] {
    let mut value = text.trim_ascii();
    // Text pasted from a web page brings these along.
    while let Some(inner) =
        value.strip_prefix(NO_BREAK_SPACE).or_else(|| value.strip_suffix(NO_BREAK_SPACE))
    {
        value = inner.trim_ascii();
    }
    value
}
