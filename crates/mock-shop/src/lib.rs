//! Shops and servers on loopback, for politebot's tests, examples and benchmarks. Every failure here is a panic.
#![forbid(unsafe_code)]

mod catalogue;
mod database;
mod reply;
mod server;
mod shop;
mod tls;
mod web_server;

pub use catalogue::{Catalogue, Item};
pub use database::Database;
pub use reply::{Reply, gzip};
pub use shop::{Hit, Shop, ShopBuilder};
pub use tls::Certificate;
pub use web_server::WebServer;

/// A loopback port that was free a moment ago.
fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0")
        .and_then(|listener| listener.local_addr())
        .expect("a free port")
        .port()
}
