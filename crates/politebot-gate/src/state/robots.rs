//! robots.txt bodies: stored apart from the site record, and parsed once.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use politebot_robots::Robots;
use politebot_store::{Error, Store};

use super::codec::{decode, digest};

/// For each of the cache's two generations.
const GENERATION_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(crate) struct RobotsFile {
    pub rules: Robots,
    pub body: Vec<u8>,
    pub digest: u64,
}

impl RobotsFile {
    pub(crate) fn parse(body: Vec<u8>, token: &str) -> Arc<Self> {
        Arc::new(Self { rules: Robots::parse(&body, token), digest: digest(&[&body]), body })
    }
}

pub(crate) fn robots_key(token: &str, origin: &str) -> String {
    format!("robots/{token}/{origin}")
}

/// Files in recent use, by digest. Idle sites' files drop out.
#[derive(Debug, Default)]
pub(crate) struct RobotsCache(Mutex<Generations>);

#[derive(Debug, Default)]
struct Generations {
    young: HashMap<u64, Arc<RobotsFile>>,
    old: HashMap<u64, Arc<RobotsFile>>,
    young_bytes: usize,
}

impl RobotsCache {
    /// `None` if the store holds another version by now.
    pub(crate) fn get(
        &self,
        store: &dyn Store,
        token: &str,
        origin: &str,
        digest: u64,
    ) -> Result<Option<Arc<RobotsFile>>, Error> {
        let mut generations = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = generations.young.get(&digest) {
            return Ok(Some(file.clone()));
        }
        let mut file = generations.old.remove(&digest);
        drop(generations);
        if file.is_none() {
            let key = robots_key(token, origin);
            let body = store.get(&key)?.map(|record| decode(&key, &record.value)).transpose()?;
            file = body
                .map(|body| RobotsFile::parse(body, token))
                .filter(|file| file.digest == digest);
        }
        Ok(file.inspect(|file| self.insert(file)))
    }

    pub(crate) fn insert(&self, file: &Arc<RobotsFile>) {
        let mut generations = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if generations.young_bytes > GENERATION_BYTES {
            generations.old = std::mem::take(&mut generations.young);
            generations.young_bytes = 0;
        }
        if generations.young.insert(file.digest, file.clone()).is_none() {
            generations.young_bytes += 2 * file.body.len() + 512;
        }
    }
}
