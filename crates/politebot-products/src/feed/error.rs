use std::io;

use crate::PriceError;

/// Why a feed, or one row of it, could not be read. Only [`Row`](FeedError::Row) lets reading go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FeedError {
    /// One row is bad.
    #[error("{}row {row}: {problem}", sheet.as_ref().map_or(String::new(), |name| format!("sheet {name:?}, ")))]
    #[non_exhaustive]
    Row {
        /// From 1: the line of a text file, the row of a sheet, or the number of an XML item.
        row: u64,
        /// The sheet, in a spreadsheet.
        sheet: Option<String>,
        /// The product's id, if that much is sure. Without it, the row may be any product's.
        id: Option<String>,
        /// What is wrong.
        problem: RowProblem,
    },
    /// The file stops before its end.
    #[error("the feed is truncated")]
    Truncated,
    /// The file is something else.
    #[error("not a product feed: {0}")]
    NotAFeed(String),
    /// The header does not say which column to read.
    #[error("{0}")]
    Columns(String),
    /// The packing or the XML is broken.
    #[error("the feed is damaged: {0}")]
    Damaged(String),
    /// The feed is over this limit.
    #[error("the feed is over the limit of {0}")]
    Limit(&'static str),
    /// The format needs this feature of the crate.
    #[error("this feed needs the `{0}` feature of politebot-products")]
    FeatureOff(&'static str),
    /// The input could not be read.
    #[error("the feed could not be read: {0}")]
    Io(io::Error),
}

/// What is wrong with one row.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RowProblem {
    /// Its price or sale price cannot be read.
    #[error(transparent)]
    Price(#[from] PriceError),
    /// Its price and its currency column, or its sale price, disagree about the currency.
    #[error("it names two currencies, {0} and {1}")]
    Currencies(&'static str, &'static str),
    /// A date of its sale cannot be read.
    #[error("the sale's date {0:?} is unreadable or ambiguous: write it as 2027-01-31")]
    Date(String),
    /// A spreadsheet turned its id into a rounded number.
    #[error("a spreadsheet has rounded the id to {0:?}: format that column as text")]
    RoundedId(String),
    /// Its cells do not line up with the header.
    #[error("it has {found} cells and the header has {expected}: is a separator or quote astray?")]
    Cells {
        /// In this row.
        found: usize,
        /// In the header.
        expected: usize,
    },
    /// It lacks these.
    #[error("it has no {0}")]
    Missing(&'static str),
    /// An XML element in it is never closed.
    #[error("its element {0:?} is not closed")]
    Unclosed(String),
}

impl FeedError {
    pub(super) fn row(row: u64, id: Option<String>, problem: RowProblem) -> FeedError {
        FeedError::Row { row, sheet: None, id, problem }
    }

    /// Carries this error through a reader.
    pub(super) fn into_io(self) -> io::Error {
        io::Error::other(self)
    }

    pub(super) fn damaged(cause: impl ToString) -> FeedError {
        FeedError::Damaged(crate::text::clean(&cause.to_string()).unwrap_or_default())
    }
}

impl From<io::Error> for FeedError {
    fn from(error: io::Error) -> FeedError {
        error.downcast().unwrap_or_else(|error: io::Error| match error.kind() {
            io::ErrorKind::UnexpectedEof => FeedError::Truncated,
            io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => FeedError::damaged(error),
            _ => FeedError::Io(error),
        })
    }
}
