//! Why a sitemap could not be read to its end, and the limits on reading.

use std::sync::Arc;
use std::{fmt, io};

/// Why a sitemap was not read whole. Entries given before the error are good; more may exist.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input ended before the document did.
    #[error("the sitemap is truncated: it ends in mid-document")]
    Truncated,
    /// The input is something else. Holds what was found instead.
    #[error("not a sitemap: {0}")]
    NotASitemap(String),
    /// The XML or gzip is so damaged that entries might be lost unnoticed. Holds the damage.
    #[error("the sitemap is malformed: {0}")]
    Malformed(String),
    /// The input goes past a limit.
    #[error("the sitemap is over the limit of {max} {limit}")]
    Limit {
        /// Which limit.
        limit: Limit,
        /// Its value.
        max: u64,
    },
    /// The input could not be read.
    #[error("the sitemap could not be read: {0}")]
    Io(Arc<io::Error>),
}

impl Error {
    /// Recovers an error that has travelled through `Read`.
    pub(crate) fn carried_by(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().cloned()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::carried_by(&error).unwrap_or_else(|| Self::Io(Arc::new(error)))
    }
}

/// What an [`Error::Limit`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::bytes`].
    Bytes,
    /// [`Limits::entries`].
    Entries,
    /// [`Limits::index_depth`].
    IndexDepth,
    /// [`Limits::children`].
    Children,
    /// The addresses of all children of one walk: 32 MiB.
    ChildBytes,
    /// One address or date: 32 KiB.
    FieldBytes,
    /// One tag, comment, CDATA section or line: 4 MiB.
    MarkupBytes,
    /// Elements inside one another: 128.
    Nesting,
    /// Layers of gzip: 3.
    GzipLayers,
}

impl Limit {
    #[inline]
    pub(crate) fn check(self, count: u64, max: u64) -> Result<(), Error> {
        if count > max { Err(Error::Limit { limit: self, max }) } else { Ok(()) }
    }
}

pub(crate) fn check_field(field: &str) -> Result<(), Error> {
    Limit::FieldBytes.check(field.len() as u64, 32 << 10)
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bytes => "bytes in a file, after decompression",
            Self::Entries => "entries in a file",
            Self::IndexDepth => "levels of indexes",
            Self::Children => "child sitemaps",
            Self::ChildBytes => "bytes in the addresses of child sitemaps",
            Self::FieldBytes => "bytes in an address or a date",
            Self::MarkupBytes => "bytes in a tag, comment, CDATA section or line",
            Self::Nesting => "levels of XML nesting",
            Self::GzipLayers => "layers of gzip",
        })
    }
}

/// How much a site may make you read. The defaults are well above the protocol's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
pub struct Limits {
    /// Bytes in one file, after decompression. Default: 256 MiB.
    pub bytes: u64,
    /// Entries in one file. Default: 5,000,000.
    pub entries: u64,
    /// How many indexes may stand above a file. Default: 5.
    pub index_depth: usize,
    /// Files that all the indexes of one [`Walk`](crate::Walk) may list. Default: 100,000.
    pub children: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 256 << 20, entries: 5_000_000, index_depth: 5, children: 100_000 }
    }
}
