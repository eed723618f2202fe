//! A hyper client made polite by one layer.

use std::time::Duration;

use http_body_util::{BodyExt, Empty};
use hyper_util::client::legacy::{Client, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use mock_shop::Shop;
use politebot::client::{Bytes, Resolver};
use politebot::{Gate, Memory, tower::PoliteLayer};
use politebot_examples::{Result, demo_policy, print_shop_log};
use tower::{ServiceBuilder, ServiceExt};

#[tokio::main]
async fn main() -> Result {
    let (shop, gate) = (Shop::start(2), Gate::new(demo_policy()?, Memory::new())?);
    let connector = HttpConnector::new_with_resolver(Resolver::new(gate.policy()));
    let hyper = Client::builder(TokioExecutor::new())
        .pool_idle_timeout(Duration::from_millis(750))
        .build(connector);
    // Last in the stack, with no redirect or retry layer: it does both by itself.
    let service = ServiceBuilder::new().layer(PoliteLayer::new(gate)).service(hyper);

    for path in ["/products/p0", "/products/p1", "/private/list"] {
        match service
            .clone()
            .oneshot(http::Request::get(shop.url(path)).body(Empty::<Bytes>::new())?)
            .await
        {
            Ok(response) => {
                println!("{path}: {} bytes", response.into_body().collect().await?.to_bytes().len())
            }
            Err(error) => println!("{path}: {error}"),
        }
    }
    print_shop_log(&shop);
    Ok(())
}
