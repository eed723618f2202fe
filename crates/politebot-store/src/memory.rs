use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use std::fmt;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use crate::{Change, Error, LogId, LogQuery, LogRow, Reading, Record, SCAN_ROWS, Store, fill_scan};

/// A store that **forgets every stop and budget** when the process ends. Clones share their contents.
#[derive(Clone, Default)]
pub struct Memory(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    records: HashMap<Arc<str>, Record>,
    /// The same keys in order, for scans.
    keys: BTreeSet<Arc<str>>,
    log: BTreeMap<LogId, LogRow>,
}

impl Memory {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Contents {
    fn apply(&mut self, change: &Change) -> bool {
        let version_of = |key: &str| {
            Ok::<_, Infallible>(self.records.get(key).map_or(0, |record| record.version))
        };
        if change.holds(version_of) != Ok(true) {
            return false;
        }
        for write in &change.writes {
            match (&write.value, self.records.get_mut(&*write.key)) {
                (Some(value), Some(record)) => {
                    record.version += 1;
                    record.value.clone_from(value);
                }
                (Some(value), None) => {
                    let key = Arc::<str>::from(&*write.key);
                    self.keys.insert(key.clone());
                    self.records.insert(key, Record { version: 1, value: value.clone() });
                }
                (None, _) => {
                    self.keys.remove(&*write.key);
                    self.records.remove(&*write.key);
                }
            }
        }
        for row in &change.log {
            self.log
                .entry(row.id)
                .and_modify(|old| old.value.clone_from(&row.value))
                .or_insert_with(|| row.clone());
        }
        true
    }
}

impl Store for Memory {
    fn read(&self, keys: &[&str]) -> Result<Reading, Error> {
        let contents = self.lock();
        Ok(Reading {
            records: keys.iter().map(|&key| contents.records.get(key).cloned()).collect(),
            clock: None,
        })
    }

    fn commit(&self, changes: &[Change]) -> Result<Vec<bool>, Error> {
        let mut contents = self.lock();
        Ok(changes.iter().map(|change| contents.apply(change)).collect())
    }

    fn scan(&self, prefix: &str, after: &str) -> Result<Vec<(String, Record)>, Error> {
        let from = if after < prefix { Included(prefix) } else { Excluded(after) };
        let contents = self.lock();
        let keys = contents
            .keys
            .range::<str, _>((from, Unbounded))
            .take_while(|key| key.starts_with(prefix));
        fill_scan(keys.map(|key| Ok((key.to_string(), contents.records[key].clone()))))
    }

    fn log(&self, query: &LogQuery) -> Result<Vec<LogRow>, Error> {
        let contents = self.lock();
        let rows = contents.log.range((Excluded(query.after), Unbounded)).map(|(_, row)| row);
        let wanted = |row: &&LogRow| query.sites.is_empty() || query.sites.contains(&row.site);
        Ok(rows
            .take_while(|row| row.id <= query.until)
            .filter(wanted)
            .take(SCAN_ROWS)
            .cloned()
            .collect())
    }

    fn prune_log(&self, bot: &str, before: SystemTime) -> Result<u64, Error> {
        let mut contents = self.lock();
        Ok(contents.log.extract_if(..LogId::new(before, i64::MIN), |_, row| row.bot == bot).count()
            as u64)
    }

    fn blocks(&self) -> bool {
        false
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Memory")
    }
}
