//! The three signature headers as structured fields.

use std::borrow::Cow;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::AsHeaderName;
use http::{HeaderMap, HeaderName, HeaderValue};
use sfv::{BareItem, Dictionary, FieldType, InnerList, Integer, Key, ListEntry, Parser, key_ref};

use crate::{Error, Malformed, Result};

pub(crate) const SIGNATURE: &str = "signature";
pub(crate) const SIGNATURE_INPUT: &str = "signature-input";
pub(crate) const SIGNATURE_AGENT: &str = "signature-agent";

/// The headers of a signed request. None of them may follow a redirect.
pub const SIGNATURE_HEADERS: [HeaderName; 3] = [
    HeaderName::from_static(SIGNATURE_AGENT),
    HeaderName::from_static(SIGNATURE_INPUT),
    HeaderName::from_static(SIGNATURE),
];

pub(crate) const MAX_HEADER_BYTES: usize = 16 * 1024;
pub(crate) const TOO_LONG: &str = "is over the limit of 16 KiB";

/// A header's lines, trimmed and joined with commas.
pub(crate) fn joined(headers: &HeaderMap, name: impl AsHeaderName) -> Option<Cow<'_, [u8]>> {
    let mut lines = headers.get_all(name).into_iter().map(|line| line.as_bytes().trim_ascii());
    let mut value = Cow::Borrowed(lines.next()?);
    for line in lines {
        value.to_mut().extend(b", ".iter().chain(line));
    }
    Some(value)
}

pub(crate) fn parse<T: FieldType>(name: &'static str, value: &[u8]) -> Result<T, Malformed> {
    let fault = |problem| Malformed::Header { name, problem };
    if value.len() > MAX_HEADER_BYTES {
        return Err(fault(TOO_LONG));
    }
    Parser::new(value).parse().map_err(|_| fault("is not a well-formed structured field"))
}

/// A dictionary header, which is empty if absent.
pub(crate) fn dictionary(headers: &HeaderMap, name: &'static str) -> Result<Dictionary, Malformed> {
    parse(name, &joined(headers, name).unwrap_or_default())
}

pub(crate) fn text(item: &BareItem) -> Option<&str> {
    item.as_string().map(|text| text.as_str())
}

pub(crate) fn bytes(member: &ListEntry) -> Option<&[u8]> {
    match member {
        ListEntry::Item(item) => item.bare_item.as_byte_sequence(),
        ListEntry::InnerList(_) => None,
    }
}

pub(crate) fn input_list(member: Option<&ListEntry>) -> Result<&InnerList, Malformed> {
    match member {
        Some(ListEntry::InnerList(list)) => Ok(list),
        _ => Err(Malformed::Header { name: SIGNATURE_INPUT, problem: "lists no components" }),
    }
}

/// The members of `Signature-Input` and `Signature`.
pub(crate) struct Signatures {
    inputs: Dictionary,
    values: Dictionary,
}

impl Signatures {
    pub fn read(headers: &HeaderMap) -> Result<Signatures, Malformed> {
        let inputs = dictionary(headers, SIGNATURE_INPUT)?;
        Ok(Signatures { inputs, values: dictionary(headers, SIGNATURE)? })
    }

    pub fn iter(&self) -> impl Iterator<Item = Signature<'_>> {
        self.inputs.iter().filter_map(|(label, member)| {
            let input = input_list(Some(member)).ok()?;
            Some(Signature { label, input, value: self.values.get(label) })
        })
    }

    pub fn tagged(&self, tag: &str) -> impl Iterator<Item = Signature<'_>> {
        self.iter().filter(move |signature| signature.text("tag") == Ok(tag))
    }
}

/// One signature, as received.
#[derive(Clone, Copy)]
pub(crate) struct Signature<'a> {
    pub label: &'a Key,
    pub input: &'a InnerList,
    value: Option<&'a ListEntry>,
}

impl<'a> Signature<'a> {
    pub fn text(&self, name: &'static str) -> Result<&'a str, Malformed> {
        self.input.params.get(key_ref(name)).and_then(text).ok_or(Malformed::Parameter(name))
    }

    pub fn time(&self, name: &'static str) -> Result<SystemTime, Malformed> {
        let seconds = self.input.params.get(key_ref(name)).and_then(BareItem::as_integer);
        let seconds = seconds.and_then(|seconds| u64::try_from(i64::from(seconds)).ok());
        seconds.and_then(unix_time).ok_or(Malformed::Parameter(name))
    }

    pub fn value(&self) -> Result<&'a [u8; 64], Malformed> {
        let problem = "has no 64-byte signature under the label in Signature-Input";
        let value = self.value.and_then(bytes).and_then(|bytes| bytes.try_into().ok());
        value.ok_or(Malformed::Header { name: SIGNATURE, problem })
    }

    /// Whether `alg` is absent or agrees with the only kind of key that we hold.
    pub fn is_ed25519(&self) -> bool {
        !self.input.params.contains_key(key_ref("alg")) || self.text("alg") == Ok("ed25519")
    }

    /// The covered components of this name.
    pub fn covered(&self, name: &str) -> impl Iterator<Item = &'a sfv::Item> {
        self.input.items.iter().filter(move |item| text(&item.bare_item) == Some(name))
    }

    pub fn covers(&self, name: &str) -> bool {
        self.covered(name).next().is_some()
    }
}

pub(crate) fn unix_time(seconds: u64) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(Duration::from_secs(seconds))
}

/// Appends `;created=…;expires=…`.
pub(crate) fn push_window(out: &mut String, now: SystemTime, life: Duration) -> Result<()> {
    let created = now.duration_since(UNIX_EPOCH).map_err(|_| Error::Time)?.as_secs();
    let expires = created.saturating_add(life.as_secs());
    Integer::try_from(expires).map_err(|_| Error::Time)?;
    let mut digits = itoa::Buffer::new();
    out.extend([";created=", digits.format(created)]);
    out.extend([";expires=", digits.format(expires)]);
    Ok(())
}

/// `label=:base64:`
pub(crate) fn bytes_member(label: &str, bytes: &[u8]) -> String {
    let mut member = String::with_capacity(label.len() + 3 + bytes.len().div_ceil(3) * 4);
    member.extend([label, "=:"]);
    STANDARD.encode_string(bytes, &mut member);
    member.push(':');
    member
}

pub(crate) fn header_value(name: &'static str, text: String) -> Result<HeaderValue, Malformed> {
    text.try_into().map_err(|_| Malformed::Header { name, problem: "holds a control character" })
}
