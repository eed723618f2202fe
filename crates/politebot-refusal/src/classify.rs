use std::fmt;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use http::header::LOCATION;
use http::{HeaderMap, StatusCode};

use crate::page::Page;
use crate::signs::{BODIES, HEADERS, Place, RATE_LIMITER, REDIRECTS, Target};

/// How much of a body [`classify`] reads.
pub const SNIFF_BYTES: usize = 64 * 1024;

/// A site's no.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Refusal {
    /// The status, or `None` if the site closed the connection without answering.
    pub status: Option<u16>,
    /// Whose challenge or block it was.
    pub vendor: Option<String>,
    /// The sign that named the vendor. It comes from this crate's table, never from the site.
    pub marker: Option<String>,
}

impl Refusal {
    /// The site accepted the connection and closed it unanswered, as firewalls do to a user agent they block.
    pub fn closed() -> Self {
        Self { status: None, vendor: None, marker: None }
    }

    /// Whether the site only asked for a slower pace, so that one more try after waiting is in order.
    pub fn is_rate_limit(&self) -> bool {
        self.status == Some(429)
            && self.vendor.as_deref().is_none_or(|vendor| vendor == RATE_LIMITER)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(status) => write!(f, "status {status}")?,
            None => f.write_str("connection closed without an answer")?,
        }
        match (&self.vendor, &self.marker) {
            (Some(vendor), Some(marker)) => write!(f, " from {vendor} ({marker})"),
            _ => Ok(()),
        }
    }
}

/// The refusal in a response, if it is one. `body` is decompressed; its first [`SNIFF_BYTES`] are enough.
///
/// Ask about every response: challenges come with 200 and 202, as redirects, and in place of robots.txt.
pub fn classify(status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Option<Refusal> {
    let code = status.as_u16();
    let refusing = matches!(code, 401 | 402 | 403 | 429 | 430);
    let sign = in_headers(code, headers)
        .or_else(|| in_redirect(headers).filter(|_| status.is_redirection()))
        .or_else(|| in_body(&body[..body.len().min(SNIFF_BYTES)], refusing));
    let (vendor, marker) = sign.map(|(vendor, marker)| (vendor.to_owned(), marker)).unzip();
    (refusing || vendor.is_some()).then_some(Refusal { status: Some(code), vendor, marker })
}

type Sign = (&'static str, String);

fn in_headers(status: u16, headers: &HeaderMap) -> Option<Sign> {
    headers.iter().find_map(|(name, value)| {
        let applies = |only_with: Option<u16>| only_with.is_none_or(|only| only == status);
        let sign =
            HEADERS.iter().find(|sign| sign.name == name.as_str() && applies(sign.only_with))?;
        if sign.values.is_empty() {
            return Some((sign.vendor, sign.name.to_owned()));
        }
        let value = value.as_bytes().trim_ascii();
        let known =
            sign.values.iter().find(|known| known.as_bytes().eq_ignore_ascii_case(value))?;
        Some((sign.vendor, format!("{}: {known}", sign.name)))
    })
}

fn in_redirect(headers: &HeaderMap) -> Option<Sign> {
    let location = String::from_utf8_lossy(headers.get(LOCATION)?.as_bytes()).to_ascii_lowercase();
    let location = location.split('#').next()?;
    let (address, query) = location.split_once('?').unwrap_or((location, ""));
    let absolute =
        ["https://", "http://", "//"].iter().find_map(|start| address.strip_prefix(start));
    let (host, path) =
        absolute.map_or(("", address), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
    let has_key = |key: &&str| query.split('&').any(|pair| pair.split('=').next() == Some(key));
    REDIRECTS.iter().find_map(|(vendor, target)| {
        let (found, name) = match *target {
            Target::Domain(domain) => (
                host.strip_suffix(domain).is_some_and(|sub| sub.is_empty() || sub.ends_with('.')),
                domain,
            ),
            Target::Path(gate) => {
                (path.trim_end_matches('/').strip_suffix(gate).is_some_and(is_language), gate)
            }
            Target::Folder(folder) => (path.starts_with(folder), folder),
            Target::Keys(keys) => (keys.iter().all(has_key), "a waiting room"),
        };
        found.then(|| (*vendor, format!("redirect to {name}")))
    })
}

/// Nothing, `/de` or `/de-at`.
fn is_language(prefix: &str) -> bool {
    matches!(prefix.as_bytes(), [] | [b'/', _, _] | [b'/', _, _, b'-', _, _])
}

fn in_body(body: &[u8], refusing: bool) -> Option<Sign> {
    static MARKERS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostFirst).kind(Some(AhoCorasickKind::ContiguousNFA));
        builder.build(BODIES.iter().map(|(_, marker, _)| marker)).expect("a few short patterns")
    });
    let mut mentioned = [false; BODIES.len()];
    for found in MARKERS.find_iter(body) {
        mentioned[found.pattern()] = true;
    }
    let mut page = None;
    let mut candidates =
        BODIES.iter().zip(mentioned).filter_map(|(sign, mentioned)| mentioned.then_some(sign));
    let (vendor, marker, _) = candidates.find(|(_, marker, place)| match place {
        Place::Refusing => refusing,
        _ => page.get_or_insert_with(|| Page::read(body)).has(marker, *place),
    })?;
    Some((vendor, (*marker).to_owned()))
}
