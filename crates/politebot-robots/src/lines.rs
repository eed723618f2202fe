//! Turns a body into numbered lines, and a line into a key and a value.

use std::borrow::Cow;

use encoding_rs::Encoding;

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
    Lines::new(&readable(body)).find(|&(number, _)| number == line).map(|(_, text)| printable(text))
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

/// Numbered lines, ended by CR, LF or both.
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
    type Item = (u32, &'a [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len());
        let (line, rest) = self.rest.split_at(end);
        self.rest = match rest {
            [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
            [] => rest,
        };
        self.number += 1;
        Some((self.number, line))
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

/// A line's key, and all that follows its separator. See [`value`].
#[inline]
pub(crate) fn record(line: &[u8]) -> Option<(Key, &[u8])> {
    if let Some(rest) = line.strip_prefix(b"Disallow:") {
        Some((Key::Disallow, rest))
    } else if let Some(rest) = line.strip_prefix(b"User-agent:") {
        Some((Key::UserAgent, rest))
    } else if let Some(rest) = line.strip_prefix(b"Allow:") {
        Some((Key::Allow, rest))
    } else if let Some(rest) = line.strip_prefix(b"Sitemap:") {
        Some((Key::Sitemap, rest))
    } else if let [] | [b'#', ..] = line {
        None
    } else {
        loose_record(line)
    }
}

fn loose_record(line: &[u8]) -> Option<(Key, &[u8])> {
    let by_colon = line.iter().position(|&b| b == b':');
    by_colon.and_then(|at| Some((Key::spelled(&line[..at])?, &line[at + 1..]))).or_else(|| {
        // Two words are a record whose colon was forgotten; more are prose.
        let mut words = value(line).split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        match (words.next(), words.next(), words.next()) {
            (Some(key), Some(value), None) => Some((Key::spelled(key)?, value)),
            _ => None,
        }
    })
}

/// What follows a key, without its comment and the space around it.
pub(crate) fn value(rest: &[u8]) -> &[u8] {
    let mut value = rest[..memchr::memchr(b'#', rest).unwrap_or(rest.len())].trim_ascii();
    // Text pasted from a web page brings these along.
    while let Some(inner) =
        value.strip_prefix(NO_BREAK_SPACE).or_else(|| value.strip_suffix(NO_BREAK_SPACE))
    {
        value = inner.trim_ascii();
    }
    value
}
