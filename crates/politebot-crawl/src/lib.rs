#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod crawl;
mod feed;
mod images;
mod landing;
mod listing;
mod memory;
mod pages;
mod plan;
mod presence;
mod removals;
mod report;
mod terms;
mod visit;

pub use crawl::{Blocking, Crawl};
pub use presence::{Found, Presence};
pub use report::{Outcome, Report, Summary};
pub use terms::check_terms;
