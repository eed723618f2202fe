//! HTTP as text, and a client whose sites are a function. Nothing here opens a socket.

use std::future::ready;
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Response};
use politebot_client::{Download, Driver, block_on};
use politebot_gate::{Clock, Error, Gate, Policy, Request, Trouble, Url};
use politebot_store::Memory;

use crate::Pieces;

/// More than any target's work needs.
const MOST_REQUESTS: usize = 200;

/// A message's first line, headers and body. Lines that no HTTP stack would pass on are left out.
pub fn split_message(text: &[u8]) -> (&[u8], HeaderMap, &[u8]) {
    let end = text.windows(2).position(|pair| pair == b"\n\n").unwrap_or(text.len());
    let mut lines = text[..end].split(|&byte| byte == b'\n');
    let header = |line: &[u8]| {
        let (name, value) = line.split_at(line.iter().position(|&byte| byte == b':')?);
        let value = HeaderValue::from_bytes(value[1..].trim_ascii()).ok()?;
        Some((HeaderName::from_bytes(name).ok()?, value))
    };
    let first = lines.next().unwrap_or_default();
    (first, lines.filter_map(header).collect(), text.get(end + 2..).unwrap_or_default())
}

/// The response in a message whose first line is a status.
pub fn response(text: &[u8]) -> Option<Response<Vec<u8>>> {
    let (status, headers, body) = split_message(text);
    let mut response = Response::builder().status(status).body(body.to_vec()).ok()?;
    *response.headers_mut() = headers;
    Some(response)
}

type Sites = dyn Fn(&Url) -> Response<Vec<u8>> + Send + Sync;

/// A bot on a simulated clock. Clones share its state and its list of requests.
#[derive(Clone)]
pub struct Bot {
    gate: Gate,
    sites: Arc<Sites>,
    sent: Arc<Mutex<Vec<(SystemTime, Url)>>>,
}

impl Bot {
    /// One that starts at `time`, and gets every answer from `sites` at once.
    pub fn new(
        policy: &Policy,
        store: &Memory,
        time: SystemTime,
        sites: impl Fn(&Url) -> Response<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        let gate = Gate::builder(policy.clone(), store.clone());
        let gate = gate.clock(Clock::dangerously_simulated(time)).build().unwrap();
        Self { gate, sites: Arc::new(sites), sent: Arc::default() }
    }

    /// Steps one fetch to its end.
    pub fn fetch(&self, request: Request) -> Result<politebot_gate::Response, Error> {
        block_on(Download::new(self.clone(), request).whole())
    }

    /// What the sites' access logs would show.
    pub fn sent(&self) -> Vec<(SystemTime, Url)> {
        self.sent.lock().unwrap().clone()
    }
}

impl Driver for Bot {
    type Body = Pieces;

    fn gate(&self) -> &Gate {
        &self.gate
    }

    fn transmit(
        &mut self,
        request: http::Request<()>,
        _: Duration,
    ) -> impl Future<Output = Result<Response<Pieces>, Trouble>> + Send {
        assert_eq!(request.headers()["user-agent"], self.gate.policy().user_agent());
        assert!(!request.headers().contains_key("cookie"));
        let url: Url = request.uri().to_string().parse().unwrap();
        let response = (self.sites)(&url).map(|body| Pieces::of(&body));
        let mut sent = self.sent.lock().unwrap();
        sent.push((self.gate.clock().now(), url));
        assert!(sent.len() <= MOST_REQUESTS, "the requests do not end");
        ready(Ok(response))
    }

    fn receive(body: &mut Pieces) -> impl Future<Output = Result<Option<Bytes>, Trouble>> + Send {
        let mut piece = [0; 256];
        let len = body.read(&mut piece).unwrap();
        ready(Ok((len > 0).then(|| Bytes::copy_from_slice(&piece[..len]))))
    }
}
