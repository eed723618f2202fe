use std::fmt;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use http::{HeaderMap, Method};
use politebot_auth::Nonce;
use url::Url;

use super::Trouble;
use crate::policy::Credential;
use crate::{Clock, Failure, permitted_addresses};

/// Leave to send one request, at once. It is already charged and logged.
///
/// Send it as it is, with redirects, retries, cookies and decompression off.
#[must_use = "send the request, or drop the fetch to free the site"]
pub struct Permit {
    pub(super) method: Method,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) credential: Option<Credential>,
    pub(super) clock: Clock,
    pub(super) deadline: Duration,
    pub(super) allow_private: bool,
}

impl Permit {
    /// The time left for the whole exchange, body included. Hang up when it is over: the site then passes to someone else.
    pub fn timeout(&self) -> Duration {
        self.deadline.saturating_sub(self.clock.steady())
    }

    /// Looks the host up, blocking, and keeps the addresses that the policy permits. A stack with a resolver of its own has to
    /// put [`permitted_addresses`] behind that instead.
    pub fn resolve(&self) -> Result<Vec<SocketAddr>, Trouble> {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let found = (host, self.url.port_or_known_default().unwrap_or_default()).to_socket_addrs();
        Ok(permitted_addresses(
            found.map_err(|error| Trouble::Other(error.to_string()))?,
            self.allow_private,
        )?)
    }

    /// The request, signed now if the site gets signatures.
    pub fn into_request(self) -> Result<http::Request<()>, Failure> {
        let unsendable = |error: &dyn fmt::Display| Failure::Unsendable(error.to_string());
        let mut request = http::Request::new(());
        *request.uri_mut() =
            String::from(self.url).try_into().map_err(|error| unsendable(&error))?;
        (*request.method_mut(), *request.headers_mut()) = (self.method, self.headers);
        match &self.credential {
            Some(Credential::Own(signer)) => {
                let signed = Nonce::random()
                    .and_then(|nonce| signer.sign(&mut request, self.clock.now(), &nonce));
                signed.map_err(|error| unsendable(&error))?;
            }
            Some(Credential::Issued(headers)) => headers.apply(request.headers_mut()),
            None => {}
        }
        if self.clock.steady() >= self.deadline {
            return Err(unsendable(&"its time ran out before it could be sent"));
        }
        Ok(request)
    }
}

impl fmt::Debug for Permit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Permit").field("host", &self.url.host_str()).finish_non_exhaustive()
    }
}
