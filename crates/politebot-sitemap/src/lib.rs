#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod dates;
mod diff;
mod error;
mod lastmod;
mod outline;
mod reader;
mod snapshot;
mod source;
#[cfg(feature = "serde")]
mod stored;
mod text;
mod walk;
mod xml;

pub use diff::{Change, Diff, Difference};
pub use error::{Error, Limit, Limits};
pub use lastmod::{Freshness, Lastmod, Precision};
pub use reader::{Entry, Kind, Reader};
pub use snapshot::Snapshot;
pub use walk::Walk;
