use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use url::{Host, Url};

use crate::Denial;
use crate::address::parse_address;

/// What one budget and one stop belong to: a host in lower case, without a trailing dot or one leading `www.`.
///
/// Scheme and port are ignored, except that IP literals and `localhost` keep their port. It parses from a host or any address.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(Arc<str>);

impl Site {
    /// The site that an address is on.
    pub fn of(url: &Url) -> Self {
        let host = politebot_budget::site_of(url.host_str().unwrap_or_default());
        let is_machine = !matches!(url.host(), Some(Host::Domain(_))) || host == "localhost";
        match url.port() {
            Some(port) if is_machine => Self(format!("{host}:{port}").into()),
            _ => Self(host.into()),
        }
    }

    /// Such as `shop.example` or `127.0.0.1:8080`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is one bare word such as `com`, which is no shop's name.
    pub fn is_top_level(&self) -> bool {
        !self.0.contains(['.', ':']) && &*self.0 != "localhost"
    }

    pub(crate) fn from_stored(name: &str) -> Self {
        Self(name.into())
    }

    /// This site, then each name whose opt-out covers it.
    pub(crate) fn and_parents(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(self.as_str()), |name| match name.rsplit_once(':') {
            Some((host, port)) => (!port.ends_with(']')).then_some(host),
            None if name.parse::<std::net::Ipv4Addr>().is_ok() => None,
            None => Some(name.split_once('.')?.1),
        })
    }
}

impl FromStr for Site {
    type Err = Denial;

    fn from_str(text: &str) -> Result<Self, Denial> {
        parse_address(text).map(|url| Self::of(&url))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
