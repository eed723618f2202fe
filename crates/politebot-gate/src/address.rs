//! Which addresses a request may go to at all.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use url::{Host, Url};

use crate::Denial;

const MAX_URL_BYTES: usize = 8192;
const MAX_HOST_BYTES: usize = 253;

/// Reads an address as people type it. Without a scheme it means https, or http for an IP literal or `localhost`.
pub(crate) fn parse_address(text: &str) -> Result<Url, Denial> {
    let text = text.trim();
    let bad = |error: url::ParseError| Denial::BadAddress(error.to_string());
    let has_scheme = text.split_once(':').is_some_and(|(scheme, rest)| {
        scheme.bytes().all(|byte| byte.is_ascii_alphabetic())
            && !rest.starts_with(|c: char| c.is_ascii_digit())
    });
    if has_scheme {
        return checked(Url::parse(text).map_err(bad)?);
    }
    if text.starts_with(['/', '.', '\\']) {
        return Err(Denial::BadAddress("it has no host".into()));
    }
    let secure = Url::parse(&format!("https://{text}")).map_err(bad)?;
    match secure.host() {
        Some(Host::Domain(name)) if name != "localhost" => checked(secure),
        _ => checked(Url::parse(&format!("http://{text}")).map_err(bad)?),
    }
}

/// Drops the fragment, and refuses what no request should carry.
pub(crate) fn checked(mut url: Url) -> Result<Url, Denial> {
    url.set_fragment(None);
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
    };
    let problem = match url.host() {
        _ if !matches!(url.scheme(), "http" | "https") => "only http and https are fetched".into(),
        _ if !url.username().is_empty() || url.password().is_some() => {
            "it holds a login, and the bot never logs in".into()
        }
        _ if url.as_str().len() > MAX_URL_BYTES => {
            format!("it is longer than {MAX_URL_BYTES} bytes")
        }
        Some(Host::Domain(name))
            if name.len() > MAX_HOST_BYTES || name.starts_with('.') || !is_name(name) =>
        {
            "its host is not a valid name".into()
        }
        _ => return Ok(url),
    };
    Err(Denial::BadAddress(problem))
}

/// Whether the host is private without asking a resolver.
pub(crate) fn is_private_host(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => !is_public_v4(address),
        Some(Host::Ipv6(address)) => !is_public_v6(address),
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        None => true,
    }
}

/// A name resolved to no public address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the host has only loopback, private or link-local addresses")]
pub struct PrivateAddress;

/// Filters what a resolver returned. Connect to these addresses and no others: a second look-up may give a different answer.
pub fn permitted_addresses(
    resolved: impl IntoIterator<Item = SocketAddr>,
    allow_private: bool,
) -> Result<Vec<SocketAddr>, PrivateAddress> {
    let permitted: Vec<_> =
        resolved.into_iter().filter(|address| allow_private || is_public(address.ip())).collect();
    if permitted.is_empty() { Err(PrivateAddress) } else { Ok(permitted) }
}

/// Whether an address is on the public internet: not loopback, private, link-local, shared, reserved or multicast.
pub fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let reserved = matches!(
        address.octets(),
        [0 | 224.., ..]
            | [100, 64..=127, ..]
            | [192, 0, 0, _]
            | [192, 88, 99, _]
            | [198, 18..=19, ..]
    );
    !(reserved
        || address.is_loopback()
        || address.is_private()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    match address.segments() {
        // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0xffff, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low]
        | [0x2002, high, low, ..] => is_public_v4((u32::from(high) << 16 | u32::from(low)).into()),
        [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, ..] => false,
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}
