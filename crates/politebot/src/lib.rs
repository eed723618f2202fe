#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

#[cfg(feature = "audit")]
pub use politebot_audit as audit;
pub use politebot_auth as auth;
pub use politebot_budget as budget;
pub use politebot_client as client;
pub use politebot_crawl as crawl;
pub use politebot_gate as gate;
pub use politebot_products as products;
pub use politebot_refusal as refusal;
pub use politebot_robots as robots;
pub use politebot_sitemap as sitemap;
pub use politebot_store as store;
pub use politebot_terms as terms;

#[cfg(feature = "reqwest")]
pub use client::Client;
#[cfg(feature = "blocking")]
pub use client::blocking;
#[cfg(feature = "tower")]
pub use client::tower;
pub use crawl::{Crawl, Found, Outcome, Presence, Report};
pub use gate::{Decision, Error, Fetch, Gate, Operator, Policy, Request, Response, Site, Step};
pub use store::Memory;
#[cfg(feature = "postgres")]
pub use store::Postgres;
#[cfg(feature = "sqlite")]
pub use store::Sqlite;
