use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::clock::Moment;

/// One job's requests. A run reads each origin's robots.txt afresh, has to start inside the policy's window, and leaves a site
/// alone after five errors in a row. Requests that name no run belong to one that lasts as long as their gate.
#[derive(Clone, Debug)]
pub struct Run(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    id: u64,
    began: Duration,
    /// Steady seconds, plus one so that zero means not yet.
    last_active: AtomicU64,
}

/// When something was stored, and by which run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub run: u64,
    pub at: SystemTime,
}

impl Mark {
    pub(crate) fn age(self, now: Moment) -> Duration {
        now.wall.duration_since(self.at).unwrap_or_default()
    }
}

impl Run {
    pub(crate) fn new(id: u64, began: Duration) -> Self {
        Self(Arc::new(Inner { id, began, last_active: AtomicU64::new(0) }))
    }

    pub(crate) fn id(&self) -> u64 {
        self.0.id
    }

    pub(crate) fn mark(&self, at: SystemTime) -> Mark {
        Mark { run: self.0.id, at }
    }

    /// How long ago it began.
    pub(crate) fn age(&self, now: Moment) -> Duration {
        now.steady.saturating_sub(self.0.began)
    }

    /// Whether this run did it, or another worker while this run was under way.
    pub(crate) fn includes(&self, mark: Mark, now: Moment) -> bool {
        mark.run == self.0.id
            || now.wall.duration_since(mark.at).is_ok_and(|age| age < self.age(now))
    }

    /// Whether it has started, and has not lain idle since for longer than `pause`.
    pub(crate) fn is_under_way(&self, now: Moment, pause: Duration) -> bool {
        let last = self.0.last_active.load(Ordering::Relaxed);
        last != 0 && now.steady.as_secs().saturating_sub(last) <= pause.as_secs()
    }

    pub(crate) fn note_activity(&self, now: Moment) {
        self.0.last_active.store(now.steady.as_secs() + 1, Ordering::Relaxed);
    }
}
