use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use politebot_gate::{Error, Gate, Operator, Policy, Request, Response, Trouble};
use politebot_store::Store;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{ClientBuilder, redirect, retry};

use crate::runtime::{Runtime, hyper_trouble, on_tokio};
use crate::{Download, Driver, IDLE_CONNECTION, Resolver, SetupError};

const FORBIDDEN_DEFAULTS: [&str; 9] = [
    "cookie",
    "authorization",
    "referer",
    "host",
    "forwarded",
    "x-forwarded-for",
    "signature",
    "signature-input",
    "signature-agent",
];

/// A polite client on reqwest and tokio. Cheap to clone; its futures are `Send`.
///
/// Call it from as many tasks as you like. Each site serves them in the order in which they came, and none holds up another.
#[derive(Clone)]
pub struct Client {
    runtime: Arc<Runtime>,
    http: reqwest::Client,
}

impl Client {
    /// A client for this policy. The store is what remembers stops and budgets, so give it one that lasts.
    pub fn new(policy: Policy, store: impl Store) -> Result<Self, SetupError> {
        Self::with_builder(Gate::new(policy, store)?, reqwest::Client::builder())
    }

    /// A client from your own gate and builder, which may bring certificates, a local address and the like.
    ///
    /// Redirects, retries, `Referer`, cookies, proxies, decompression and the resolver are overridden. Default headers that
    /// would give the bot a login or another identity are an error. Names that you pin with `resolve` are not looked up, and so
    /// not guarded.
    pub fn with_builder(gate: Gate, builder: ClientBuilder) -> Result<Self, SetupError> {
        Self::with_resolver(gate, builder, Resolver::default())
    }

    /// As [`with_builder`](Self::with_builder), with your own look-ups behind the policy's address guard.
    pub fn with_resolver(
        gate: Gate,
        builder: ClientBuilder,
        resolver: Resolver,
    ) -> Result<Self, SetupError> {
        // reqwest can neither list nor remove default headers, and this is the one place that shows them.
        let described = format!("{builder:?}");
        if let Some(name) =
            FORBIDDEN_DEFAULTS.into_iter().find(|name| described.contains(&format!("\"{name}\": ")))
        {
            return Err(SetupError::Header(name));
        }
        let http = restrain(builder, resolver.under(gate.policy()))?;
        Ok(Self { runtime: Runtime::new(gate), http })
    }

    /// GETs an address, after whatever wait is due.
    pub async fn get(&self, address: &str) -> Result<Response, Error> {
        self.send(Request::get(address)?).await
    }

    /// Sends any request, and reads the whole response.
    pub async fn send(&self, request: Request) -> Result<Response, Error> {
        Download::new(self.clone(), request).whole().await
    }

    /// Sends a request, and gives the response with the start of its body, and the rest piece by piece.
    pub async fn stream(&self, request: Request) -> Result<(Response, Download<Self>), Error> {
        let mut download = Download::new(self.clone(), request.streaming());
        Ok((download.response().await?, download))
    }

    /// Its gate, for runs and counters.
    pub fn gate(&self) -> &Gate {
        &self.runtime.gate
    }

    /// Status, the log, stops and resumes. These calls block.
    pub fn operator(&self) -> Operator {
        self.gate().operator()
    }
}

/// Turns off all that reqwest would do on its own.
pub(crate) fn restrain(
    builder: ClientBuilder,
    resolver: Resolver,
) -> Result<reqwest::Client, SetupError> {
    let builder = builder
        .redirect(redirect::Policy::none())
        .retry(retry::never())
        .referer(false)
        .cookie_store(false);
    let builder = builder
        .no_proxy()
        .no_decompression()
        .http1_only()
        .pool_idle_timeout(IDLE_CONNECTION)
        .dns_resolver(resolver);
    builder.build().map_err(|error| {
        SetupError::Http(
            Trouble::causes(&error).map(ToString::to_string).collect::<Vec<_>>().join(": "),
        )
    })
}

pub(crate) fn trouble(error: reqwest::Error) -> Trouble {
    if error.is_timeout() { Trouble::Timeout } else { hyper_trouble(&error.without_url()) }
}

impl Driver for Client {
    type Body = reqwest::Response;

    on_tokio!();

    async fn transmit(
        &mut self,
        request: http::Request<()>,
        timeout: Duration,
    ) -> Result<http::Response<Self::Body>, Trouble> {
        let (head, ()) = request.into_parts();
        let parts = head.uri.into_parts();
        let url = (parts.scheme.zip(parts.authority).zip(parts.path_and_query))
            .map(|((scheme, host), path)| {
                [scheme.as_str(), "://", host.as_str(), path.as_str()].concat()
            })
            .and_then(|url| url.parse().ok())
            .ok_or_else(|| Trouble::Other("the address is not valid".into()))?;
        let mut request = reqwest::Request::new(head.method, url);
        (*request.headers_mut(), *request.timeout_mut()) = (head.headers, Some(timeout));
        let mut answer = self.http.execute(request).await.map_err(trouble)?;
        let (status, headers) = (answer.status(), std::mem::take(answer.headers_mut()));
        let mut response = http::Response::new(answer);
        (*response.status_mut(), *response.headers_mut()) = (status, headers);
        Ok(response)
    }

    async fn receive(body: &mut Self::Body) -> Result<Option<Bytes>, Trouble> {
        body.chunk().await.map_err(trouble)
    }
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let found = self.clone().lookup_async(name.as_str().to_owned());
        Box::pin(async move { Ok(Box::new(found.await?) as Addrs) })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(self.gate()).finish()
    }
}
