use std::fmt;
use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use compact_str::CompactString;
use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::{Answer, Budget, Limits, Ticket, Used, Wait, site_of};

const SHARDS: usize = 256;

/// Budgets for any number of hosts, in memory, shared between threads. Hosts are joined by [`site_of`].
pub struct Limiter {
    limits: Limits,
    hasher: RandomState,
    shards: Box<[Shard]>,
}

/// One cache line each, so that threads on different shards do not meet.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<Sites>);

/// Boxed, because up to half of a table's slots are empty.
type Sites = HashTable<Box<(CompactString, Budget)>>;

impl Limiter {
    /// A limiter that gives every site these limits.
    pub fn new(limits: Limits) -> Self {
        let shards = (0..SHARDS).map(|_| Shard::default()).collect();
        Self { limits, hasher: RandomState::default(), shards }
    }

    /// See [`Budget::start`].
    pub fn start(&self, host: &str, now: SystemTime, lease: Duration) -> Result<Ticket, Wait> {
        self.with(host, |budget| budget.start(&self.limits, now, lease))
    }

    /// See [`Budget::finish`].
    pub fn finish(&self, host: &str, ticket: Ticket, now: SystemTime, answer: Answer) {
        self.with(host, |budget| budget.finish(&self.limits, ticket, now, answer));
    }

    /// See [`Budget::spend`].
    #[inline]
    pub fn spend(&self, host: &str, now: SystemTime) -> Result<(), Wait> {
        self.with(host, |budget| budget.spend(&self.limits, now))
    }

    /// See [`Budget::used`].
    pub fn used(&self, host: &str, now: SystemTime) -> Used {
        self.with(host, |budget| budget.used(now))
    }

    /// Works on one site's budget under a lock: to apply limits of its own, such as its Crawl-delay, or to save or restore it.
    ///
    /// `work` must not call the limiter.
    #[inline]
    pub fn with<T>(&self, host: &str, work: impl FnOnce(&mut Budget) -> T) -> T {
        let site = site_of(host);
        let hash = self.hasher.hash_one(&*site);
        // The table itself uses the lowest and the highest bits.
        let mut sites = self.shards[(hash >> 40) as usize % SHARDS].lock();
        if let Some(entry) = sites.find_mut(hash, |entry| entry.0 == *site) {
            return work(&mut entry.1);
        }
        let entry = Box::new((CompactString::new(site), Budget::default()));
        let mut entry =
            sites.insert_unique(hash, entry, |entry| self.hasher.hash_one(entry.0.as_str()));
        work(&mut entry.get_mut().1)
    }

    /// Frees the sites that have had no request for a day and are owed no wait. Returns how many remain.
    pub fn forget_idle(&self, now: SystemTime) -> usize {
        let remaining = |shard: &Shard| {
            let mut sites = shard.lock();
            sites.retain(|entry| !entry.1.is_idle(&self.limits, now));
            sites.len()
        };
        self.shards.iter().map(remaining).sum()
    }
}

impl Shard {
    #[inline]
    fn lock(&self) -> MutexGuard<'_, Sites> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Limiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Limiter").field("limits", &self.limits).finish_non_exhaustive()
    }
}
