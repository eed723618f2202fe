use std::fmt;
use std::io;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;

use politebot_gate::{Policy, permitted_addresses};

type Lookup = dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync;

/// Looks names up, and keeps only the addresses that may be connected to. The default permits public addresses only.
///
/// With the `tower` feature it is also a resolver for hyper-util's `HttpConnector`.
#[derive(Clone, Default)]
pub struct Resolver {
    lookup: Option<Arc<Lookup>>,
    allow_private: bool,
}

impl Resolver {
    /// The system's resolver, guarded as the policy says.
    pub fn new(policy: &Policy) -> Self {
        Self::default().under(policy)
    }

    /// Asks `lookup` in place of the system. It may block. Its answers are guarded all the same.
    pub fn from_fn(
        lookup: impl Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync + 'static,
    ) -> Self {
        Self { lookup: Some(Arc::new(lookup)), allow_private: false }
    }

    /// Guarded as this policy says.
    #[must_use]
    pub fn under(self, policy: &Policy) -> Self {
        Self { allow_private: policy.settings().network.allow_private, ..self }
    }

    /// Lets loopback, private and link-local addresses through.
    #[must_use]
    pub fn dangerously_allow_private(self) -> Self {
        Self { allow_private: true, ..self }
    }

    /// Blocks. If the host has only forbidden addresses, the error holds a [`PrivateAddress`](politebot_gate::PrivateAddress).
    pub fn lookup(&self, host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
        let host = host.trim_matches(['[', ']']);
        let found: Vec<SocketAddr> = match &self.lookup {
            Some(lookup) if host.parse::<IpAddr>().is_err() => {
                lookup(host)?.into_iter().map(|ip| (ip, port).into()).collect()
            }
            _ => (host, port).to_socket_addrs()?.collect(),
        };
        if found.is_empty() {
            return Err(io::Error::new(io::ErrorKind::NotFound, "the host has no address"));
        }
        permitted_addresses(found, self.allow_private).map_err(io::Error::other)
    }

    #[cfg(any(feature = "reqwest", feature = "tower"))]
    pub(crate) async fn lookup_async(
        self,
        host: String,
    ) -> io::Result<std::vec::IntoIter<SocketAddr>> {
        Ok(tokio::task::spawn_blocking(move || self.lookup(&host, 0)).await??.into_iter())
    }

    #[cfg(any(feature = "reqwest", feature = "tower"))]
    pub(crate) fn allows_private(&self) -> bool {
        self.allow_private
    }
}

impl fmt::Debug for Resolver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Resolver")
            .field("allow_private", &self.allow_private)
            .finish_non_exhaustive()
    }
}
