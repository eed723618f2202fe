#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

#[cfg(feature = "blocking")]
pub mod blocking;
#[cfg(feature = "reqwest")]
mod client;
#[cfg(feature = "reqwest")]
mod directory;
mod download;
mod driver;
mod error;
mod resolver;
#[cfg(any(feature = "reqwest", feature = "tower"))]
mod runtime;
#[cfg(feature = "tower")]
pub mod tower;
#[cfg(any(feature = "reqwest", feature = "tower"))]
mod worker;

pub use bytes::Bytes;
#[cfg(feature = "reqwest")]
pub use client::Client;
#[cfg(feature = "reqwest")]
pub use directory::{DirectoryError, DirectoryFetcher};
pub use download::Download;
pub use driver::{Driver, Turn, commit, with_store};
pub use error::SetupError;
pub use pollster::block_on;
#[cfg(feature = "reqwest")]
pub use reqwest;
pub use resolver::Resolver;
#[cfg(feature = "blocking")]
pub use ureq;

/// Shorter than any server's keep-alive. A connection that the server closes just as we reuse it would look like a refusal.
#[cfg(any(feature = "reqwest", feature = "blocking"))]
const IDLE_CONNECTION: std::time::Duration = std::time::Duration::from_millis(750);
