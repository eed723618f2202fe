//! Fixed signature headers that a shop's owner hands to a crawler.

use std::fmt;
use std::time::SystemTime;

use http::{HeaderMap, HeaderValue};

use crate::fields::{self, SIGNATURE_HEADERS, Signatures};
use crate::{Error, Result};

const NAMES: [&str; 3] = ["Signature-Agent", "Signature-Input", "Signature"];
const SHOPIFY_AGENT: &str = "\"https://shopify.com\"";

/// The three headers that a Shopify merchant issued for their own shop.
///
/// They are a secret: send them to that shop only. Neither `Debug` nor errors show them.
#[derive(Clone)]
pub struct IssuedHeaders {
    values: [HeaderValue; 3],
    expires: Option<SystemTime>,
}

impl IssuedHeaders {
    /// Reads `Name: value` lines in any letter case and order. A value may also follow `=` or a
    /// tab, stand on the next line, or be wrapped. `Signature-Agent` defaults to Shopify's.
    pub fn parse(text: &str) -> Result<IssuedHeaders> {
        let [agent, input, signature] = split(text)?;
        let agent = match agent.filter(|agent| !agent.is_empty()) {
            // The quotes are part of the value, but people drop them.
            Some(bare) if bare.starts_with("https://") => format!("\"{bare}\""),
            Some(agent) => agent,
            None => SHOPIFY_AGENT.into(),
        };
        let input = input.ok_or(fault(1, "is missing"))?;
        let signature = signature.ok_or(fault(2, "is missing"))?;

        let is_agent = fields::parse::<sfv::Item>(NAMES[0], agent.as_bytes())
            .is_ok_and(|item| item.bare_item.as_string().is_some())
            || (agent.contains("=\"")
                && fields::parse::<sfv::Dictionary>(NAMES[0], agent.as_bytes()).is_ok());
        if !is_agent {
            return Err(fault(0, "is not a quoted https address"));
        }
        let values = [sensitive(0, agent)?, sensitive(1, input)?, sensitive(2, signature)?];
        let headers: HeaderMap = SIGNATURE_HEADERS.into_iter().zip(values.clone()).collect();
        let signatures = Signatures::read(&headers)?;
        let first = signatures.iter().next().ok_or(fault(1, "lists no components"))?;
        first.value()?;
        Ok(IssuedHeaders { values, expires: first.time("expires").ok() })
    }

    /// Sets the headers, marked as sensitive, in place of any others of these names.
    pub fn apply(&self, headers: &mut HeaderMap) {
        for (name, value) in SIGNATURE_HEADERS.into_iter().zip(&self.values) {
            headers.insert(name, value.clone());
        }
    }

    /// When the shop stops accepting them, if they say.
    pub fn expires(&self) -> Option<SystemTime> {
        self.expires
    }
}

impl fmt::Debug for IssuedHeaders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IssuedHeaders").finish_non_exhaustive()
    }
}

fn fault(index: usize, problem: &'static str) -> Error {
    Error::Issued { header: NAMES[index], problem }
}

fn sensitive(index: usize, text: String) -> Result<HeaderValue> {
    let mut value = fields::header_value(NAMES[index], text)?;
    value.set_sensitive(true);
    Ok(value)
}

/// The values in the order of `NAMES`. Lines that belong to none of them are notes.
fn split(text: &str) -> Result<[Option<String>; 3]> {
    let text = text.trim_start_matches('\u{feff}').replace(['“', '”', '„'], "\"");
    let mut values: [Option<String>; 3] = Default::default();
    let mut current = None;
    for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()) {
        if let Some((index, value)) = named(line) {
            if values[index].replace(value.into()).is_some() {
                return Err(fault(index, "is given twice"));
            }
            current = Some(index);
        } else if let Some(value) = current.and_then(|index| values[index].as_mut()) {
            if is_note(line) && !value.is_empty() && is_balanced(value) {
                current = None;
            } else if !line.starts_with('#') {
                // A wrap between two components took the place of their space.
                let is_between = value.ends_with('"') && line.starts_with('"');
                value.extend([if is_between { " " } else { "" }, line]);
            }
        }
    }
    Ok(values)
}

fn named(line: &str) -> Option<(usize, &str)> {
    let end = line.find([':', '=', '\t']).unwrap_or(line.len());
    let name = line[..end].trim_end().replace('_', "-");
    let index = NAMES.iter().position(|known| known.eq_ignore_ascii_case(&name))?;
    let value = line.get(end + 1..).unwrap_or_default().trim();
    Some((index, value.strip_prefix('\'').and_then(|v| v.strip_suffix('\'')).unwrap_or(value)))
}

/// Prose or another header. The rest of a wrapped value has no space outside its component list.
fn is_note(line: &str) -> bool {
    !line.contains(['"', '=']) || (line.contains(' ') && !line.contains('('))
}

/// Whether a value could end here.
fn is_balanced(value: &str) -> bool {
    let count = |c| value.matches(c).count();
    count('"') % 2 == 0
        && count('(') == count(')')
        && !value.ends_with(['=', ';'])
        && (!value.contains("=:") || count(':') >= 2)
}
