//! The nonces of signatures that are still alive.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::{Invalid, Outcome, Unverified};

/// A hash, so that an entry's size does not depend on the sender.
type Mark = [u8; 32];

#[derive(Debug)]
pub(crate) struct ReplayCache {
    capacity: usize,
    seen: HashSet<Mark>,
    by_expiry: BinaryHeap<Reverse<(SystemTime, Mark)>>,
    /// Signatures that expired before this are forgotten, so a clock that steps back must not revive them.
    horizon: SystemTime,
}

impl ReplayCache {
    pub fn new(capacity: usize) -> ReplayCache {
        let horizon = SystemTime::UNIX_EPOCH;
        ReplayCache { capacity, seen: HashSet::new(), by_expiry: BinaryHeap::new(), horizon }
    }

    /// Records a nonce. Those of signatures that expired before `oldest` are dropped; a live one
    /// never is, since it could then be replayed.
    pub fn record(
        &mut self,
        keyid: &str,
        nonce: &str,
        expires: SystemTime,
        oldest: SystemTime,
    ) -> Result<(), Outcome> {
        while let Some(&Reverse((end, mark))) = self.by_expiry.peek()
            && end < oldest
        {
            self.horizon = self.horizon.max(end);
            self.seen.remove(&mark);
            self.by_expiry.pop();
        }
        let mark = Sha256::new().chain_update(keyid).chain_update(nonce).finalize().into();
        if expires <= self.horizon {
            Err(Invalid::Expired.into())
        } else if self.seen.contains(&mark) {
            Err(Invalid::Replayed.into())
        } else if self.seen.len() >= self.capacity {
            Err(Unverified::ReplayCacheFull.into())
        } else {
            self.seen.insert(mark);
            self.by_expiry.push(Reverse((expires, mark)));
            Ok(())
        }
    }
}
