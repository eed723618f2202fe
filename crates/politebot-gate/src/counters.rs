use std::sync::atomic::{AtomicU64, Ordering};

/// What one gate has done since it was made. The counts only grow, so they export as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Counters {
    /// Requests let through, robots.txt, redirects and retries included.
    pub requests: u64,
    /// Body bytes received, as sent.
    pub bytes: u64,
    /// Fetches that ended with a response.
    pub fetched: u64,
    /// Fetches that ended in [`Error::Denied`](crate::Error::Denied).
    pub denied: u64,
    /// Fetches that ended in [`Error::Deferred`](crate::Error::Deferred).
    pub deferred: u64,
    /// Fetches that ended in [`Error::Refused`](crate::Error::Refused).
    pub refused: u64,
    /// Fetches that ended in [`Error::Failed`](crate::Error::Failed).
    pub failed: u64,
    /// Steps that the store's failure held up.
    pub store_errors: u64,
    /// Sites that this gate stopped.
    pub stops: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Count {
    Requests,
    Bytes,
    Fetched,
    Denied,
    Deferred,
    Refused,
    Failed,
    StoreErrors,
    Stops,
}

#[derive(Debug, Default)]
pub(crate) struct Tally([AtomicU64; 9]);

impl Tally {
    pub(crate) fn add(&self, count: Count, amount: u64) {
        self.0[count as usize].fetch_add(amount, Ordering::Relaxed);
    }

    pub(crate) fn read(&self) -> Counters {
        let [requests, bytes, fetched, denied, deferred, refused, failed, store_errors, stops] =
            self.0.each_ref().map(|count| count.load(Ordering::Relaxed));
        Counters {
            requests,
            bytes,
            fetched,
            denied,
            deferred,
            refused,
            failed,
            store_errors,
            stops,
        }
    }
}
