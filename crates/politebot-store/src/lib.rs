#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod change;
mod error;
mod log;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::fmt::Debug;
use std::sync::Arc;
use std::time::SystemTime;

pub use change::{Change, Write};
pub use error::Error;
pub use log::{LogId, LogQuery, LogRow};
pub use memory::Memory;
#[cfg(feature = "postgres")]
pub use postgres::Postgres;
#[cfg(feature = "sqlite")]
pub use sqlite::Sqlite;

/// A scan returns early once it holds this many rows or bytes.
const SCAN_ROWS: usize = 2000;
const SCAN_BYTES: usize = 4 << 20;

/// A stored value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Starts at 1 and grows with each write. An absent key counts as version 0.
    pub version: u64,
    /// Opaque to the store.
    pub value: Vec<u8>,
}

/// The result of [`Store::read`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    /// One for each key, in their order.
    pub records: Vec<Option<Record>>,
    /// The store's own clock, if it serves several machines.
    pub clock: Option<SystemTime>,
}

/// Durable, shared state. Calls block, and are safe on any thread.
pub trait Store: Debug + Send + Sync + 'static {
    /// Reads several keys as of one moment.
    fn read(&self, keys: &[&str]) -> Result<Reading, Error>;

    /// Applies the changes in order and syncs once. A `false` marks a change that lost a race and was left out.
    fn commit(&self, changes: &[Change]) -> Result<Vec<bool>, Error>;

    /// The next few records whose keys start with `prefix` and sort after `after`, bytewise. Empty at the end.
    fn scan(&self, prefix: &str, after: &str) -> Result<Vec<(String, Record)>, Error>;

    /// The next few log rows that match, oldest first. Empty at the end.
    fn log(&self, query: &LogQuery) -> Result<Vec<LogRow>, Error>;

    /// Deletes some of one bot's log rows from before `before`, and says how many. Zero at the end.
    fn prune_log(&self, bot: &str, before: SystemTime) -> Result<u64, Error>;

    /// Whether calls may wait for a disk or a network.
    fn blocks(&self) -> bool {
        true
    }

    /// Reads one key.
    fn get(&self, key: &str) -> Result<Option<Record>, Error> {
        Ok(self.read(&[key])?.records.pop().flatten())
    }
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn read(&self, keys: &[&str]) -> Result<Reading, Error> {
        (**self).read(keys)
    }

    fn commit(&self, changes: &[Change]) -> Result<Vec<bool>, Error> {
        (**self).commit(changes)
    }

    fn scan(&self, prefix: &str, after: &str) -> Result<Vec<(String, Record)>, Error> {
        (**self).scan(prefix, after)
    }

    fn log(&self, query: &LogQuery) -> Result<Vec<LogRow>, Error> {
        (**self).log(query)
    }

    fn prune_log(&self, bot: &str, before: SystemTime) -> Result<u64, Error> {
        (**self).prune_log(bot, before)
    }

    fn blocks(&self) -> bool {
        (**self).blocks()
    }
}

/// Takes rows until a scan is full.
fn fill_scan<E>(
    rows: impl Iterator<Item = Result<(String, Record), E>>,
) -> Result<Vec<(String, Record)>, E> {
    let (mut found, mut bytes) = (Vec::new(), 0);
    for row in rows.take(SCAN_ROWS) {
        let row = row?;
        bytes += row.1.value.len();
        found.push(row);
        if bytes >= SCAN_BYTES {
            break;
        }
    }
    Ok(found)
}

/// The bounds of a scan: keys from the first, inclusive, to the second, exclusive.
#[cfg(any(feature = "sqlite", feature = "postgres"))]
fn scan_bounds(prefix: &str, after: &str) -> (Vec<u8>, Vec<u8>) {
    let from = if after < prefix { prefix.into() } else { [after.as_bytes(), &[0]].concat() };
    // No UTF-8 text holds this byte.
    (from, [prefix.as_bytes(), &[0xff]].concat())
}
