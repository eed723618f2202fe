//! What differs between two snapshots.

use std::fmt;

use crate::{Freshness, Lastmod, Snapshot};

/// One address that differs between two snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Difference<'a> {
    /// The address.
    pub loc: &'a str,
    /// Its date now, or its last date if it was removed.
    pub lastmod: Option<Lastmod>,
    /// What happened to it.
    pub change: Change,
}

/// What happened to an address. `Display` gives the name in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Change {
    /// It is new.
    Added,
    /// Its date moved, appeared or vanished, or is [`Freshness::Unsettled`].
    ///
    /// An address that is undated in both snapshots is not listed: only fetching it can tell.
    Changed,
    /// It is missing from a complete snapshot.
    Removed,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
        })
    }
}

/// The iterator from [`Snapshot::changes_since`]: what was added or changed, in the new snapshot's
/// order, then what was removed, in the old one's.
#[derive(Clone, Debug)]
pub struct Diff<'a> {
    old: &'a Snapshot,
    new: &'a Snapshot,
    next_new: usize,
    /// Sitemaps mostly keep their order, so this old entry is tried before the hash table is.
    likely_old: usize,
    /// For each old entry, whether the new snapshot has it.
    kept: Vec<bool>,
    next_removed: usize,
}

impl<'a> Diff<'a> {
    pub(crate) fn new(old: &'a Snapshot, new: &'a Snapshot) -> Self {
        Self {
            old,
            new,
            next_new: 0,
            likely_old: 0,
            kept: vec![!new.is_complete(); old.len()],
            next_removed: 0,
        }
    }

    fn change(&mut self, loc: &str, now: Option<Lastmod>) -> Option<Change> {
        let likely = self
            .old
            .get(self.likely_old)
            .filter(|&(old_loc, _)| old_loc == loc)
            .map(|_| self.likely_old);
        let Some(at) = likely.or_else(|| self.old.position(loc)) else {
            return Some(Change::Added);
        };
        (self.kept[at], self.likely_old) = (true, at + 1);
        let (_, then) = self.old.get(at)?;
        match Freshness::of(then, self.old.read_at(), now) {
            Freshness::Same => None,
            Freshness::Undated => then.map(|_| Change::Changed),
            Freshness::Moved | Freshness::Unsettled => Some(Change::Changed),
        }
    }
}

impl<'a> Iterator for Diff<'a> {
    type Item = Difference<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some((loc, lastmod)) = self.new.get(self.next_new) {
            self.next_new += 1;
            if let Some(change) = self.change(loc, lastmod) {
                return Some(Difference { loc, lastmod, change });
            }
        }
        self.next_removed +=
            self.kept[self.next_removed..].iter().take_while(|&&kept| kept).count();
        let (loc, lastmod) = self.old.get(self.next_removed)?;
        self.next_removed += 1;
        Some(Difference { loc, lastmod, change: Change::Removed })
    }
}
