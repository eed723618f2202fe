//! Each adapter behind one blocking call.

use std::net::{IpAddr, Ipv4Addr};

use http_body_util::{BodyExt, Empty};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use politebot_client::tower::PoliteLayer;
use politebot_client::{Bytes, Client, Resolver, blocking, reqwest, ureq};
use politebot_gate::{Error, Gate, Request, Step, Trouble};
use tokio::runtime::{Builder, Runtime};
use tower::{Layer, ServiceExt};

#[derive(Clone, Copy, PartialEq)]
pub enum Adapter {
    Reqwest,
    Blocking,
    Tower,
    Own,
}

type Call = dyn Fn(http::Request<Empty<Bytes>>) -> Result<http::Response<Vec<u8>>, Error>;

pub struct Bot {
    pub gate: Gate,
    call: Box<Call>,
}

/// Every name is this machine.
pub fn stub_resolver() -> Resolver {
    Resolver::from_fn(|_| Ok(vec![IpAddr::V4(Ipv4Addr::LOCALHOST)]))
}

pub fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

pub fn reqwest_client(gate: Gate) -> Client {
    // Loading the system's certificates would take most of these tests' time.
    Client::with_resolver(gate, reqwest::Client::builder().tls_certs_only([]), stub_resolver())
        .unwrap()
}

pub fn hyper_client(
    resolver: Resolver,
) -> hyper_util::client::legacy::Client<HttpConnector<Resolver>, Empty<Bytes>> {
    hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .build(HttpConnector::new_with_resolver(resolver))
}

fn whole(mut response: politebot_gate::Response) -> http::Response<Vec<u8>> {
    let body = std::mem::take(&mut response.body);
    response.into_http(body)
}

impl Bot {
    pub fn new(adapter: Adapter, gate: Gate) -> Self {
        let own = gate.clone();
        let call: Box<Call> = match adapter {
            Adapter::Reqwest => {
                let (client, runtime) = (reqwest_client(own), runtime());
                Box::new(move |request| {
                    runtime.block_on(client.send(Request::from_http(&request)?)).map(whole)
                })
            }
            Adapter::Blocking => {
                let client = blocking::Client::with_parts(own, Default::default(), stub_resolver());
                Box::new(move |request| client.send(Request::from_http(&request)?).map(whole))
            }
            Adapter::Tower => {
                // The connector is left unguarded, to show that the layer guards by itself.
                let hyper = hyper_client(stub_resolver().dangerously_allow_private());
                let (service, runtime) =
                    (PoliteLayer::with_resolver(own, stub_resolver()).layer(hyper), runtime());
                Box::new(move |request| {
                    let (head, body) =
                        runtime.block_on(service.clone().oneshot(request))?.into_parts();
                    Ok(http::Response::from_parts(
                        head,
                        runtime.block_on(body.collect())?.to_bytes().to_vec(),
                    ))
                })
            }
            Adapter::Own => {
                Box::new(move |request| drive(&own, Request::from_http(&request)?).map(whole))
            }
        };
        Self { gate, call }
    }

    pub fn get(&self, url: &str) -> Result<http::Response<Vec<u8>>, Error> {
        self.send(http::Request::get(url))
    }

    pub fn send(&self, request: http::request::Builder) -> Result<http::Response<Vec<u8>>, Error> {
        (self.call)(request.body(Empty::new()).unwrap())
    }

    /// The word for what came of a GET.
    pub fn outcome(&self, url: &str) -> &'static str {
        self.get(url).map_or_else(|error| error.outcome(), |_| "fetched")
    }
}

/// The sans-IO loop, over a stack that knows nothing of politebot.
fn drive(gate: &Gate, request: Request) -> Result<politebot_gate::Response, Error> {
    let mut fetch = gate.fetch(request);
    loop {
        match fetch.step()? {
            Step::Send(permit) => {
                let config = ureq::Agent::config_builder()
                    .http_status_as_error(false)
                    .max_redirects(0)
                    .proxy(None);
                let config = config.timeout_global(Some(permit.timeout())).build();
                let connector = ureq::unversioned::transport::DefaultConnector::default();
                match ureq::Agent::with_parts(
                    config,
                    connector,
                    stub_resolver().under(gate.policy()),
                )
                .run(permit.into_request()?)
                {
                    Ok(response) => fetch.read(response.map(ureq::Body::into_reader)),
                    Err(ureq::Error::Timeout(_)) => fetch.fail(Trouble::Timeout),
                    Err(error) => fetch.fail(error.into_io().into()),
                }
            }
            Step::Wait(wait) => assert!(gate.clock().skip(wait.duration)),
            Step::Done(response) => return Ok(response),
        }
    }
}
