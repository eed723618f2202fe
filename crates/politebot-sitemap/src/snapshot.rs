//! All the entries of one reading.

use std::fmt;
use std::hash::BuildHasher;
use std::io::Read;
use std::time::{SystemTime, UNIX_EPOCH};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::{Diff, Error, Lastmod, Reader};

/// The addresses and dates from one reading of a site's sitemaps, whichever files they stood in.
///
/// Addresses share one buffer, and each entry takes about 25 bytes more. A new snapshot counts as
/// incomplete and as read long ago, until you [`finish`](Self::finish) it.
#[derive(Clone)]
pub struct Snapshot {
    locs: String,
    /// Where each address ends in `locs`, and its date.
    entries: Vec<(usize, Option<Lastmod>)>,
    positions: HashTable<u32>,
    hasher: RandomState,
    read_at: SystemTime,
    complete: bool,
}

impl Snapshot {
    /// Takes in one whole file, be it a list of pages or an index.
    ///
    /// After an error, the snapshot holds the entries before it and is incomplete.
    pub fn read(input: impl Read, read_at: SystemTime) -> (Self, Result<(), Error>) {
        let (mut snapshot, mut reader) = (Self::default(), Reader::new(input));
        let end = loop {
            match reader.next_entry() {
                Ok(Some(entry)) => snapshot.insert(entry.loc, entry.lastmod),
                end => break end.map(drop),
            }
        };
        snapshot.finish(read_at, end.is_ok());
        (snapshot, end)
    }

    /// Adds an entry. A repeated address keeps its place and the later date.
    ///
    /// # Panics
    ///
    /// At 2³² entries.
    pub fn insert(&mut self, loc: &str, lastmod: Option<Lastmod>) {
        let hash = self.hasher.hash_one(loc);
        if let Some(at) = self.find(hash, loc) {
            self.entries[at].1 = self.entries[at].1.max(lastmod);
            return;
        }
        let mut positions = std::mem::take(&mut self.positions);
        let rehash = |&at: &u32| self.hasher.hash_one(self.loc(at as usize));
        let next = u32::try_from(self.len()).expect("a snapshot holds fewer than 2^32 entries");
        if positions.len() == positions.capacity() {
            // The table would grow by itself, but would read the addresses in random order.
            positions = HashTable::with_capacity((2 * self.len()).max(14));
            for at in 0..next {
                positions.insert_unique(rehash(&at), at, rehash);
            }
        }
        positions.insert_unique(hash, next, rehash);
        self.positions = positions;
        self.locs.push_str(loc);
        self.entries.push((self.locs.len(), lastmod));
    }

    /// Records when the reading began, and whether every file was read to its end.
    pub fn finish(&mut self, read_at: SystemTime, complete: bool) {
        (self.read_at, self.complete) = (read_at.max(UNIX_EPOCH), complete);
        self.locs.shrink_to_fit();
        self.entries.shrink_to_fit();
    }

    /// When the reading began.
    pub fn read_at(&self) -> SystemTime {
        self.read_at
    }

    /// Whether an address that is missing here is missing from the site's sitemaps.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// What differs from an earlier snapshot.
    ///
    /// If this one is incomplete, nothing is removed. Then keep `old` as the base of the next diff,
    /// since only it knows the pages that this one lacks.
    pub fn changes_since<'a>(&'a self, old: &'a Self) -> Diff<'a> {
        Diff::new(old, self)
    }

    /// The number of distinct addresses.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// An address's place in the order of insertion.
    pub fn position(&self, loc: &str) -> Option<usize> {
        self.find(self.hasher.hash_one(loc), loc)
    }

    /// The entry at a place in the order of insertion.
    #[inline]
    pub fn get(&self, index: usize) -> Option<(&str, Option<Lastmod>)> {
        self.entries.get(index).map(|&(_, lastmod)| (self.loc(index), lastmod))
    }

    /// The entries in the order of insertion.
    pub fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = (&str, Option<Lastmod>)> + DoubleEndedIterator + Clone {
        self.entries.iter().enumerate().map(|(index, &(_, lastmod))| (self.loc(index), lastmod))
    }

    #[inline]
    fn loc(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].0);
        &self.locs[start..self.entries[index].0]
    }

    fn find(&self, hash: u64, loc: &str) -> Option<usize> {
        self.positions.find(hash, |&at| self.loc(at as usize) == loc).map(|&at| at as usize)
    }
}

impl Default for Snapshot {
    fn default() -> Self {
        let (locs, entries, positions, hasher) = Default::default();
        Self { locs, entries, positions, hasher, read_at: UNIX_EPOCH, complete: false }
    }
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        (self.read_at, self.complete, &self.entries, &self.locs)
            == (other.read_at, other.complete, &other.entries, &other.locs)
    }
}

impl Eq for Snapshot {}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Snapshot");
        out.field("len", &self.len())
            .field("read_at", &self.read_at)
            .field("complete", &self.complete);
        out.finish_non_exhaustive()
    }
}
