//! A worker's view of the store: it fails, loses races, and dies with its process.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use politebot::gate::Trouble;
use politebot::store::{Change, Error, LogQuery, LogRow, Reading, Record, Store};
use politebot::{Gate, Request, Step};

use crate::world::World;

pub struct Unreliable {
    pub world: World,
    pub is_dead: Arc<AtomicBool>,
    /// Another process, which now and then gets in between a read and its commit.
    pub rival: Gate,
}

impl Unreliable {
    fn reach(&self) -> Result<(), Error> {
        let is_down = self.world.now() < self.world.lock().store_down_until;
        if is_down || self.is_dead.load(Ordering::Relaxed) || self.world.strikes(0.002) {
            return Err(Error::Unavailable {
                place: "the simulation".into(),
                cause: "on purpose".into(),
            });
        }
        Ok(())
    }

    fn let_rival_in(&self, changes: &[Change]) {
        let mut keys = changes.iter().flat_map(|change| &change.writes).map(|write| &write.key);
        let Some(site) = keys.find_map(|key| key.strip_prefix("site/")) else { return };
        // It lives for months in one run, so only the age of its robots.txt makes it read that again.
        let mut fetch = self.rival.fetch(Request::get(&format!("{site}/products/p0")).unwrap());
        if let Ok(Step::Send(permit)) = fetch.step() {
            match self.world.serve(&permit.into_request().unwrap()).1.into_http() {
                Some(response) => fetch.read(response.map(std::io::Cursor::new)),
                None => fetch.fail(Trouble::Closed),
            }
        }
    }
}

impl Store for Unreliable {
    fn read(&self, keys: &[&str]) -> Result<Reading, Error> {
        self.reach().and_then(|()| self.world.store.read(keys))
    }

    fn commit(&self, changes: &[Change]) -> Result<Vec<bool>, Error> {
        self.reach()?;
        if self.world.strikes(0.01) {
            self.let_rival_in(changes);
        }
        let applied = self.world.store.commit(changes)?;
        // The commit may go through and its confirmation be lost.
        self.reach().map(|()| applied)
    }

    fn scan(&self, prefix: &str, after: &str) -> Result<Vec<(String, Record)>, Error> {
        self.reach().and_then(|()| self.world.store.scan(prefix, after))
    }

    fn log(&self, query: &LogQuery) -> Result<Vec<LogRow>, Error> {
        self.world.store.log(query)
    }

    fn prune_log(&self, bot: &str, before: SystemTime) -> Result<u64, Error> {
        self.reach().and_then(|()| self.world.store.prune_log(bot, before))
    }
}

impl fmt::Debug for Unreliable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Unreliable")
    }
}
