#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod classify;
mod page;
mod signs;
mod standing;

pub use classify::{Refusal, SNIFF_BYTES, classify};
pub use standing::{Cause, Decision, Evidence, Hold, Standing, State, Thresholds, Unsigned};
