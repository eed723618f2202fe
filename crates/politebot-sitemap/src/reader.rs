//! The streaming reader.

use std::io::Read;
use std::{fmt, mem};

use crate::Lastmod;
use crate::error::{Error, Limit, Limits};
use crate::source::Source;
use crate::text::Text;
use crate::xml::Xml;

/// Streams the entries of one urlset, index, text, RSS or Atom file, in constant memory.
///
/// Compression, encoding and format are told from the bytes. The reader buffers its input itself.
pub struct Reader<R> {
    state: State<R>,
    limits: Limits,
    entries: u64,
    record: Record,
}

enum State<R> {
    Unopened(R),
    Xml(Box<Xml<R>>),
    Text(Box<Text<R>>),
    Ended(Result<(), Error>),
}

/// A page or a child sitemap, borrowed from its [`Reader`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Entry<'a> {
    /// The address as written, after unescaping and trimming. It is never empty.
    ///
    /// Nothing else is checked: it may be on another site, or hold characters that an address
    /// should not. A relative one in XML is passed on, for you to resolve against the sitemap's own
    /// address. In a text file, only lines that start with `http://` or `https://` are entries.
    pub loc: &'a str,
    /// Its date, unless that is missing, unreadable or a placeholder.
    pub lastmod: Option<Lastmod>,
    /// What the address leads to.
    pub kind: Kind,
}

/// What an [`Entry`] leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Kind {
    /// A page.
    #[default]
    Page,
    /// Another sitemap, listed by an index.
    Sitemap,
}

/// The entry being read.
#[derive(Default)]
pub(crate) struct Record {
    pub(crate) loc: String,
    pub(crate) lastmod: Option<Lastmod>,
    pub(crate) kind: Kind,
}

impl Record {
    pub(crate) fn clear(&mut self) {
        self.loc.clear();
        self.lastmod = None;
    }
}

impl<R: Read> Reader<R> {
    /// A reader with the default [`Limits`]. Nothing is read yet.
    pub fn new(input: R) -> Self {
        Self::with_limits(input, &Limits::default())
    }

    /// A reader with limits of your own.
    pub fn with_limits(input: R, limits: &Limits) -> Self {
        Self {
            state: State::Unopened(input),
            limits: *limits,
            entries: 0,
            record: Record::default(),
        }
    }

    /// The next entry, or `None` after the last one of a complete document.
    ///
    /// # Errors
    ///
    /// If the document is not complete. Every later call gives the same error.
    pub fn next_entry(&mut self) -> Result<Option<Entry<'_>>, Error> {
        match self.advance() {
            Ok(true) => Ok(Some(Entry {
                loc: &self.record.loc,
                lastmod: self.record.lastmod,
                kind: self.record.kind,
            })),
            end => {
                self.state = State::Ended(end.clone().map(drop));
                end.map(|_| None)
            }
        }
    }

    fn advance(&mut self) -> Result<bool, Error> {
        self.record.clear();
        let found = match &mut self.state {
            State::Xml(xml) => xml.next(&mut self.record)?,
            State::Text(text) => text.next(&mut self.record)?,
            State::Ended(end) => end.clone().map(|()| false)?,
            State::Unopened(_) => return self.open().and_then(|()| self.advance()),
        };
        self.entries += u64::from(found);
        Limit::Entries.check(self.entries, self.limits.entries).map(|()| found)
    }

    #[cold]
    fn open(&mut self) -> Result<(), Error> {
        if let State::Unopened(input) =
            mem::replace(&mut self.state, State::Ended(Err(Error::Truncated)))
        {
            let mut source = Source::open(input, self.limits.bytes)?;
            // Templates print blank lines, and further byte order marks, before the document.
            let is_content =
                |byte: &u8| !byte.is_ascii_whitespace() && !"\u{FEFF}".as_bytes().contains(byte);
            self.state = match source.skip_until(|text| text.iter().position(is_content))? {
                Some(b'<') => State::Xml(Box::new(Xml::new(source))),
                Some(_) => State::Text(Box::new(Text::new(source))),
                None => return Err(Error::NotASitemap("it is empty".into())),
            };
        }
        Ok(())
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("entries", &self.entries)
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

pub(crate) fn is_absolute(address: &str) -> bool {
    let has_scheme = |scheme: &str| {
        address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    has_scheme("https://") || has_scheme("http://")
}
