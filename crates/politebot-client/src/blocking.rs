//! A client for programs without an async runtime.

use std::fmt;
use std::io::{self, BufRead, Cursor, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http::header::SET_COOKIE;
use politebot_gate::{Error, Gate, Operator, Policy, Request, Response, Trouble};
use politebot_store::Store;
use ureq::config::Config;
use ureq::tls::TlsConfig;
use ureq::unversioned::resolver::{self, ResolvedSocketAddrs};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, BodyReader};

use crate::{Download, Driver, IDLE_CONNECTION, Resolver, SetupError, block_on};

/// Below the size of ureq's input buffer: when that fills up, ureq reports a closed connection.
const MAX_HEADER_BYTES: usize = 100 * 1024;

/// A polite, blocking client on ureq. Cheap to clone, and safe to share between threads.
///
/// ```no_run
/// use politebot_client::blocking::Client;
///
/// let policy = politebot_gate::Policy::from_file("politebot.toml")?;
/// let bot = Client::new(policy, politebot_store::Sqlite::open("politebot.db")?)?;
/// println!("{}", bot.get("https://shop.example/products/buggy")?.status);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Client {
    gate: Gate,
    agents: Arc<Agents>,
}

/// If any crate in the program turns on ureq's `cookies`, an agent keeps them and cannot be told not to. So an agent serves one
/// request at a time, and is thrown away once it has been offered a cookie.
struct Agents {
    config: Config,
    resolver: Resolver,
    idle: Mutex<Vec<Agent>>,
}

/// A response body. It holds the site until it is read to its end or dropped.
#[derive(Debug)]
pub struct Body {
    piece: Cursor<Vec<u8>>,
    download: Download<Client>,
}

impl Client {
    /// A client for this policy. The store is what remembers stops and budgets, so give it one that lasts.
    pub fn new(policy: Policy, store: impl Store) -> Result<Self, SetupError> {
        Ok(Self::with_gate(Gate::new(policy, store)?))
    }

    /// A client for your own gate.
    pub fn with_gate(gate: Gate) -> Self {
        Self::with_parts(gate, TlsConfig::default(), Resolver::default())
    }

    /// A client with your own certificates, and your own look-ups behind the policy's address guard.
    pub fn with_parts(gate: Gate, tls: TlsConfig, resolver: Resolver) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .tls_config(tls);
        let config =
            config.max_idle_age(IDLE_CONNECTION).max_response_header_size(MAX_HEADER_BYTES).build();
        let agents =
            Agents { config, resolver: resolver.under(gate.policy()), idle: Mutex::default() };
        Self { gate, agents: Arc::new(agents) }
    }

    /// GETs an address, after whatever wait is due.
    pub fn get(&self, address: &str) -> Result<Response, Error> {
        self.send(Request::get(address)?)
    }

    /// Sends any request, and reads the whole response.
    pub fn send(&self, request: Request) -> Result<Response, Error> {
        block_on(Download::new(self.clone(), request).whole())
    }

    /// Sends a request, and gives the response and, apart from it, the whole body to read.
    pub fn stream(&self, request: Request) -> Result<(Response, Body), Error> {
        let mut download = Download::new(self.clone(), request.streaming());
        let mut response = block_on(download.response())?;
        let piece = Cursor::new(std::mem::take(&mut response.body));
        Ok((response, Body { piece, download }))
    }

    /// Its gate, for runs and counters.
    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// Status, the log, stops and resumes.
    pub fn operator(&self) -> Operator {
        self.gate.operator()
    }
}

impl Agents {
    fn idle(&self) -> MutexGuard<'_, Vec<Agent>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Driver for Client {
    type Body = BodyReader<'static>;

    fn gate(&self) -> &Gate {
        &self.gate
    }

    async fn transmit(
        &mut self,
        request: http::Request<()>,
        timeout: Duration,
    ) -> Result<http::Response<Self::Body>, Trouble> {
        let Agents { config, resolver, .. } = &*self.agents;
        let idle = self.agents.idle().pop();
        let agent = idle.unwrap_or_else(|| {
            Agent::with_parts(config.clone(), DefaultConnector::default(), resolver.clone())
        });
        let response = agent
            .run(agent.configure_request(request).timeout_global(Some(timeout)).build())
            .map_err(trouble)?;
        if !response.headers().contains_key(SET_COOKIE) {
            self.agents.idle().push(agent);
        }
        Ok(response.map(ureq::Body::into_reader))
    }

    async fn receive(body: &mut Self::Body) -> Result<Option<Bytes>, Trouble> {
        let mut buffer = [0; 16 * 1024];
        let length = body.read(&mut buffer).map_err(|error| trouble(error.into()))?;
        Ok((length > 0).then(|| Bytes::copy_from_slice(&buffer[..length])))
    }
}

fn trouble(error: ureq::Error) -> Trouble {
    match error {
        ureq::Error::Timeout(_) => Trouble::Timeout,
        ureq::Error::Io(error) => error.into(),
        ureq::Error::LargeResponseHeader(..) => {
            Trouble::Other(format!("the headers pass the limit of {} KiB", MAX_HEADER_BYTES / 1024))
        }
        // Its message quotes the address.
        ureq::Error::BadUri(_) => Trouble::Other("the address is not valid".into()),
        other => Trouble::Other(other.to_string()),
    }
}

impl resolver::Resolver for Resolver {
    fn resolve(
        &self,
        uri: &http::Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let port =
            uri.port_u16().unwrap_or(if uri.scheme_str() == Some("http") { 80 } else { 443 });
        let mut addresses = self.empty();
        // That is as many as ureq has room for.
        self.lookup(uri.host().unwrap_or_default(), port)?
            .into_iter()
            .take(16)
            .for_each(|address| addresses.push(address));
        Ok(addresses)
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.piece.fill_buf()?.is_empty() {
            self.piece = Cursor::new(
                block_on(self.download.chunk()).map_err(io::Error::other)?.unwrap_or_default(),
            );
        }
        self.piece.read(buffer)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.gate).finish()
    }
}
