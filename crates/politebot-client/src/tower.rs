//! A layer for hyper and tower stacks.
//!
//! ```text
//! your code -> timeouts, tracing, buffering -> PoliteLayer -> the HTTP client
//! ```
//!
//! Put it **last**, right above the client. It follows redirects, retries and decompresses by itself, so leave those layers out:
//! below it they would send requests that the gate never sees, and above it a retry layer would ask again after a no. Below it,
//! too, nothing may queue requests or add cookies. Give the client's connector a [`Resolver`], and close idle connections within
//! a second: one that the server closes just as it is reused looks like a refusal.
//!
//! Only GET and HEAD pass, with the headers that [`Request::headers`] keeps. The response's extensions hold its final
//! [`Url`](politebot_gate::Url).

use std::fmt;
use std::future::poll_fn;
use std::io;
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::{Buf, Bytes};
use http_body::Frame;
use politebot_gate::{Error, Gate, Request, Trouble};
use tokio::time::{Instant, timeout_at};
use tower_layer::Layer;
use tower_service::Service;

use crate::runtime::{Runtime, hyper_trouble, on_tokio};
use crate::{Download, Driver, Resolver};

type BoxError = Box<dyn std::error::Error + Send + Sync>;
type BoxFuture<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// Makes an HTTP client service polite. Clones, and the services that they make, share one gate and its queues.
#[derive(Clone)]
pub struct PoliteLayer {
    runtime: Arc<Runtime>,
    resolver: Resolver,
}

/// The service that [`PoliteLayer`] makes.
#[derive(Clone, Debug)]
pub struct Polite<S> {
    layer: PoliteLayer,
    inner: S,
}

/// A response body. It holds the site until it has ended or is dropped.
pub struct Body {
    start: Option<Bytes>,
    rest: Option<BoxFuture<Rest>>,
}

/// The next piece of a body, and how to get the one after.
struct Rest(Result<Option<Vec<u8>>, Error>, BoxFuture<Rest>);

impl PoliteLayer {
    /// A layer for this gate.
    pub fn new(gate: Gate) -> Self {
        Self::with_resolver(gate, Resolver::default())
    }

    /// With your own look-ups behind the policy's address guard.
    ///
    /// The layer looks each name up before sending, so that a connector without the guard is still covered. Only the guard in the
    /// connector is proof against a name whose answer changes between the two look-ups.
    pub fn with_resolver(gate: Gate, resolver: Resolver) -> Self {
        Self { resolver: resolver.under(gate.policy()), runtime: Runtime::new(gate) }
    }
}

impl<S> Layer<S> for PoliteLayer {
    type Service = Polite<S>;

    fn layer(&self, inner: S) -> Polite<S> {
        Polite { layer: self.clone(), inner }
    }
}

impl<S, B, R> Service<http::Request<B>> for Polite<S>
where
    S: Service<http::Request<B>, Response = http::Response<R>, Error: Into<BoxError>, Future: Send>
        + Clone
        + Send
        + 'static,
    B: Default + 'static,
    R: http_body::Body<Error: Into<BoxError>> + Send + 'static,
{
    type Response = http::Response<Body>;
    type Error = Error;
    type Future = BoxFuture<Result<Self::Response, Error>>;

    /// Always ready: how long a request waits depends on its site.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        let PoliteLayer { runtime, resolver } = self.layer.clone();
        let driver = Stack {
            runtime,
            resolver,
            inner: self.inner.clone(),
            request_body: PhantomData::<fn(B)>,
        };
        let download =
            Request::from_http(&request).map(|request| Download::new(driver, request.streaming()));
        Box::pin(async move {
            let mut download = download?;
            let mut response = download.response().await?;
            let start = Some(Bytes::from(std::mem::take(&mut response.body)))
                .filter(|start| !start.is_empty());
            Ok(response.into_http(Body { start, rest: Some(rest_of(download)) }))
        })
    }
}

fn rest_of(mut download: Download<impl Driver<Body: 'static> + 'static>) -> BoxFuture<Rest> {
    Box::pin(async move { Rest(download.chunk().await, rest_of(download)) })
}

impl http_body::Body for Body {
    type Data = Bytes;
    type Error = Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Error>>> {
        if let Some(start) = self.start.take() {
            return Poll::Ready(Some(Ok(Frame::data(start))));
        }
        let Some(rest) = &mut self.rest else { return Poll::Ready(None) };
        let Rest(piece, rest) = ready!(rest.as_mut().poll(context));
        self.rest = matches!(piece, Ok(Some(_))).then_some(rest);
        Poll::Ready(piece.map(|piece| piece.map(|bytes| Frame::data(bytes.into()))).transpose())
    }
}

/// The service below the layer, as a driver.
struct Stack<S, B> {
    runtime: Arc<Runtime>,
    resolver: Resolver,
    inner: S,
    request_body: PhantomData<fn(B)>,
}

impl<S, B, R> Driver for Stack<S, B>
where
    S: Service<http::Request<B>, Response = http::Response<R>, Error: Into<BoxError>, Future: Send>
        + Send,
    B: Default,
    R: http_body::Body<Error: Into<BoxError>> + Send,
{
    type Body = (Pin<Box<R>>, Instant);

    on_tokio!();

    async fn transmit(
        &mut self,
        request: http::Request<()>,
        timeout: Duration,
    ) -> Result<http::Response<Self::Body>, Trouble> {
        let deadline = Instant::now() + timeout;
        let exchange = async {
            if !self.resolver.allows_private() {
                self.resolver
                    .clone()
                    .lookup_async(request.uri().host().unwrap_or_default().to_owned())
                    .await?;
            }
            poll_fn(|context| self.inner.poll_ready(context).map_err(trouble)).await?;
            let response = self.inner.call(request.map(|()| B::default()));
            response.await.map_err(trouble)
        };
        let response = timeout_at(deadline, exchange).await.map_err(|_| Trouble::Timeout)??;
        Ok(response.map(|body| (Box::pin(body), deadline)))
    }

    async fn receive((body, deadline): &mut Self::Body) -> Result<Option<Bytes>, Trouble> {
        let next = poll_fn(|context| {
            loop {
                // Trailers are passed over.
                match ready!(body.as_mut().poll_frame(context))
                    .transpose()
                    .map_err(trouble)?
                    .map(Frame::into_data)
                {
                    Some(Ok(mut data)) => {
                        return Poll::Ready(Ok(Some(data.copy_to_bytes(data.remaining()))));
                    }
                    Some(Err(_)) => {}
                    None => return Poll::Ready(Ok(None)),
                }
            }
        });
        timeout_at(*deadline, next).await.map_err(|_| Trouble::Timeout)?
    }
}

fn trouble(error: impl Into<BoxError>) -> Trouble {
    hyper_trouble(&*error.into())
}

impl<Name: fmt::Display> Service<Name> for Resolver {
    type Response = std::vec::IntoIter<SocketAddr>;
    type Error = io::Error;
    type Future = BoxFuture<io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Self::Future {
        Box::pin(self.clone().lookup_async(name.to_string()))
    }
}

impl fmt::Debug for PoliteLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PoliteLayer").field(&self.runtime.gate).finish()
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Body").finish_non_exhaustive()
    }
}
