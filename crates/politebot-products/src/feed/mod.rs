//! Product feeds, read as a stream.

#[cfg(feature = "zip")]
mod archive;
mod delimited;
mod error;
mod headers;
#[cfg(feature = "spreadsheet")]
mod ods;
mod row;
mod sale;
#[cfg(feature = "spreadsheet")]
mod sheets;
mod table;
mod unpack;
#[cfg(feature = "spreadsheet")]
mod xlsx;
mod xml;
mod xml_events;

use std::fmt;
use std::io::{Read, Seek};
use std::iter::FusedIterator;
use std::time::SystemTime;

pub use error::{FeedError, RowProblem};

use crate::{Columns, Locale, Product};
use row::RowReader;

const MAX_ROWS: u64 = 20_000_000;
const MAX_ROW_BYTES: usize = 1 << 20;
const ROW_TOO_LONG: FeedError = FeedError::Limit("1 MiB for a row or item");

/// How to read a feed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FeedOptions {
    /// The moment for which sale prices are judged.
    pub now: SystemTime,
    /// How the feed writes numbers. Without it, a price like `1.299` is a bad row.
    pub locale: Option<Locale>,
    /// Columns with unusual names.
    pub columns: Columns,
}

impl FeedOptions {
    /// No locale, and the usual column names.
    pub fn new(now: SystemTime) -> FeedOptions {
        FeedOptions { now, locale: None, columns: Columns::default() }
    }
}

/// The products of a feed, in its order.
///
/// After a [`FeedError::Row`] the next row follows. Any other error is the last item, and means
/// that the feed was not read whole.
pub struct Feed {
    source: Option<Box<dyn Source>>,
    reader: RowReader,
    rows: u64,
}

/// One format's rows.
trait Source: Send {
    fn next(&mut self, reader: &mut RowReader) -> Result<Option<Product>, FeedError>;
}

impl Feed {
    /// Opens a feed of any supported format, which is told from its bytes. It is read from its start.
    pub fn open(
        input: impl Read + Seek + Send + 'static,
        options: &FeedOptions,
    ) -> Result<Feed, FeedError> {
        let mut reader = RowReader::new(options);
        let source = unpack::open(Box::new(input), &options.columns, &mut reader)?;
        Ok(Feed { source: Some(source), reader, rows: 0 })
    }

    /// The earliest future start or end of a sale in the rows read so far. From then on the same
    /// file gives other prices, so an unchanged feed must be read again.
    pub fn next_price_change(&self) -> Option<SystemTime> {
        self.reader.next_price_change()
    }
}

impl Iterator for Feed {
    type Item = Result<Product, FeedError>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut item = self.source.as_mut()?.next(&mut self.reader).transpose();
        self.rows += 1;
        if self.rows > MAX_ROWS && item.is_some() {
            item = Some(Err(FeedError::Limit("20,000,000 rows")));
        }
        if !matches!(item, Some(Ok(_) | Err(FeedError::Row { .. }))) {
            self.source = None;
        }
        item
    }
}

impl FusedIterator for Feed {}

impl fmt::Debug for Feed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feed").field("rows", &self.rows).finish_non_exhaustive()
    }
}
