#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod budget;
#[cfg(feature = "headers")]
mod headers;
mod host;
#[cfg(feature = "limiter")]
mod limiter;
mod limits;
mod time;
mod window;

pub use budget::{Budget, Ticket, Used};
pub use host::site_of;
#[cfg(feature = "limiter")]
pub use limiter::Limiter;
pub use limits::{Answer, Limits, Reason, Silence, Wait};
