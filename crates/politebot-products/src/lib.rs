#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod columns;
mod locale;
mod price;
mod product;
mod tracking;

#[cfg(any(feature = "feed", feature = "page"))]
mod markup;
#[cfg(any(feature = "feed", feature = "page"))]
mod stock;
#[cfg(any(feature = "feed", feature = "page"))]
mod text;

#[cfg(feature = "feed")]
mod feed;
#[cfg(feature = "page")]
mod page;

pub use columns::{Columns, UnknownField};
#[cfg(feature = "feed")]
pub use feed::{Feed, FeedError, FeedOptions, RowProblem};
pub use locale::{Locale, UnknownLocale};
#[cfg(any(feature = "feed", feature = "page"))]
pub use markup::is_html;
#[cfg(feature = "page")]
pub use page::{Page, Problem, from_page};
pub use price::{Price, PriceError};
pub use product::Product;
pub use rust_decimal::Decimal;
pub use tracking::is_tracking_link;
