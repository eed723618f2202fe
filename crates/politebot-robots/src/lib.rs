#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod agent;
mod availability;
mod lines;
mod lint;
mod normal;
mod pace;
mod pattern;
mod robots;
mod rules;
mod scan;
mod signals;
mod trie;
mod window;

pub use availability::Availability;
pub use lines::{MAX_BYTES, line_text};
pub use lint::{Problem, Warning, lint};
pub use pattern::Pattern;
pub use robots::{Robots, Verdict};
pub use signals::{
    Directive, ParsePurposeError, Preference, Purpose, Signal, Signals, Source, Statement,
};
pub use window::{DailyWindow, ParseWindowError};
