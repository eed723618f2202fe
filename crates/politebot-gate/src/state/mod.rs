//! Loading, deciding and committing, for many decisions at once.

pub mod codec;
pub(crate) mod ledger;
pub(crate) mod log;
pub(crate) mod orders;
pub(crate) mod record;
pub(crate) mod robots;
pub mod transfer;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use politebot_store::{Error, LogQuery, LogRow, Record, Store};

use crate::clock::{Moment, Steps, Watch};
use crate::counters::{Count, Tally};
use crate::{Action, Clock, Event, Policy};
use ledger::{Ledger, Needs, site_key};
use orders::{MARKER_KEY, Orders};
use robots::RobotsCache;

/// Each lost race means that someone else won, so this is never reached by chance.
const MOST_ATTEMPTS: usize = 1000;

pub(crate) type Hook = Arc<dyn Fn(&Event) + Send + Sync>;

/// What a gate and its operator share.
pub(crate) struct State {
    pub policy: Policy,
    pub store: Arc<dyn Store>,
    pub clock: Clock,
    /// The digest of the policy's token.
    pub bot: u64,
    pub robots: RobotsCache,
    pub tally: Tally,
    on_stop: Option<Hook>,
    watch: Mutex<Watch>,
    orders: Mutex<Arc<Orders>>,
    ids: AtomicU64,
}

/// What all decisions of one batch see.
pub(crate) struct Snapshot {
    pub now: Moment,
    pub steps: Steps,
    pub orders: Arc<Orders>,
}

impl State {
    pub(crate) fn new(
        policy: Policy,
        store: Arc<dyn Store>,
        clock: Clock,
        on_stop: Option<Hook>,
    ) -> Self {
        // Ids only have to differ between workers, and a system without random bytes could not make a `HashMap` either.
        let ids = AtomicU64::new(getrandom::u64().expect("the system has random bytes") >> 2);
        let bot = codec::digest(&[policy.token().as_bytes()]);
        let (robots, tally, watch, orders) = Default::default();
        Self { policy, store, clock, bot, robots, tally, on_stop, watch, orders, ids }
    }

    pub(crate) fn next_id(&self) -> u64 {
        self.ids.fetch_add(1, Ordering::Relaxed) + 1
    }

    /// Reads the keys, the orders and the time.
    pub(crate) fn read(&self, keys: &[String]) -> Result<(Snapshot, Vec<Option<Record>>), Error> {
        let keys: Vec<&str> = keys.iter().map(String::as_str).chain([MARKER_KEY]).collect();
        let asked = self.clock.steady();
        let mut reading = self.store.read(&keys)?;
        let wall = reading.clock.unwrap_or_else(|| self.clock.now()).max(SystemTime::UNIX_EPOCH);
        let now = Moment { wall, steady: self.clock.steady() };
        let steps = self.watch.lock().unwrap_or_else(PoisonError::into_inner).observe(asked, now);
        let mut orders = self.orders.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(marker) =
            reading.records.pop().flatten().filter(|marker| marker.version != orders.version)
        {
            *orders = Arc::new(Orders::load(&*self.store, &marker)?);
        }
        Ok((Snapshot { now, steps, orders: orders.clone() }, reading.records))
    }

    /// Takes one decision for each of `needs`, with one read and one commit for all. `decide` runs again after a lost race,
    /// so it changes nothing but its ledger.
    pub(crate) fn transact<T>(
        &self,
        needs: &[Needs],
        decide: impl Fn(usize, &mut Ledger<'_>) -> Result<T, Error>,
    ) -> Vec<Result<T, Error>> {
        let mut results: Vec<Option<Result<T, Error>>> = needs.iter().map(|_| None).collect();
        let mut failure = None;
        for _ in 0..MOST_ATTEMPTS {
            if failure.is_some() || results.iter().all(Option::is_some) {
                break;
            }
            failure = self.attempt(needs, &decide, &mut results).err();
        }
        let contended = || Error::Unavailable {
            place: format!("{:?}", self.store),
            cause: "every write lost a race".into(),
        };
        results
            .into_iter()
            .map(|result| result.unwrap_or_else(|| Err(failure.clone().unwrap_or_else(contended))))
            .collect()
    }

    pub(crate) fn transact_one<T>(
        &self,
        needs: Needs,
        decide: impl Fn(&mut Ledger<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.transact(&[needs], |_, ledger| decide(ledger)).remove(0)
    }

    /// Looks, and writes nothing.
    pub(crate) fn inspect<T>(
        &self,
        needs: &Needs,
        look: impl FnOnce(&Ledger<'_>) -> T,
    ) -> Result<T, Error> {
        let (snapshot, records) =
            self.read(&needs.sites.iter().map(site_key).collect::<Vec<_>>())?;
        Ok(look(&Ledger::new(
            self,
            &snapshot,
            needs.sites.iter().zip(records.iter().map(Option::as_ref)),
        )?))
    }

    fn attempt<T>(
        &self,
        needs: &[Needs],
        decide: impl Fn(usize, &mut Ledger<'_>) -> Result<T, Error>,
        results: &mut [Option<Result<T, Error>>],
    ) -> Result<(), Error> {
        let open = needs.iter().zip(&*results).filter(|(_, result)| result.is_none());
        let keys: Vec<_> = open
            .flat_map(|(needs, _)| needs.sites.iter().map(site_key).chain(needs.claimed.clone()))
            .collect();
        let (snapshot, records) = self.read(&keys)?;
        let mut records = records.as_slice();
        let (mut changes, mut pending) = (Vec::new(), Vec::new());
        for (index, (needs, result)) in
            needs.iter().zip(results).enumerate().filter(|(_, (_, result))| result.is_none())
        {
            let own;
            (own, records) =
                records.split_at(needs.sites.len() + usize::from(needs.claimed.is_some()));
            let ledger = Ledger::new(
                self,
                &snapshot,
                needs.sites.iter().zip(own.iter().map(Option::as_ref)),
            );
            let decided = ledger.and_then(|mut ledger| {
                ledger.claimed_version = own
                    .get(needs.sites.len())
                    .and_then(Option::as_ref)
                    .map_or(0, |record| record.version);
                Ok((decide(index, &mut ledger)?, ledger.close()))
            });
            match decided {
                Ok((value, (change, events))) if !change.is_empty() => {
                    changes.push(change);
                    pending.push((result, value, events));
                }
                decided => *result = Some(decided.map(|(value, _)| value)),
            }
        }
        let applied = if changes.is_empty() { Vec::new() } else { self.store.commit(&changes)? };
        for ((result, value, events), _) in
            pending.into_iter().zip(applied).filter(|(_, applied)| *applied)
        {
            events.iter().for_each(|event| self.announce(event));
            *result = Some(Ok(value));
        }
        Ok(())
    }

    fn announce(&self, event: &Event) {
        let Action::Held { cause, .. } = &event.action else {
            return tracing::info!(scope = %event.scope, "resumed");
        };
        tracing::warn!(scope = %event.scope, cause = %crate::printable(&cause.to_string()), "on hold");
        self.tally.add(Count::Stops, 1);
        // The other decisions of this batch are committed, and their callers must hear of it.
        if self
            .on_stop
            .as_ref()
            .is_some_and(|hook| catch_unwind(AssertUnwindSafe(|| hook(event))).is_err())
        {
            tracing::error!("the stop hook panicked");
        }
    }
}

/// Every record under a prefix, read a page at a time.
pub(crate) fn scan(
    store: &dyn Store,
    prefix: &str,
) -> impl Iterator<Item = Result<(String, Record), Error>> {
    paged(
        String::new(),
        move |after| store.scan(prefix, after),
        |after, (key, _)| after.clone_from(key),
    )
}

/// Every log row that matches, read a page at a time.
pub(crate) fn scan_log(
    store: &dyn Store,
    query: LogQuery,
) -> impl Iterator<Item = Result<LogRow, Error>> {
    paged(query, |query| store.log(query), |query, row| query.after = row.id)
}

fn paged<C, T>(
    cursor: C,
    read: impl Fn(&C) -> Result<Vec<T>, Error>,
    advance: impl Fn(&mut C, &T),
) -> impl Iterator<Item = Result<T, Error>> {
    let mut cursor = Some(cursor);
    let pages = std::iter::from_fn(move || match read(cursor.as_ref()?) {
        Ok(page) => {
            advance(cursor.as_mut()?, page.last()?);
            Some(page.into_iter().map(Ok).collect())
        }
        Err(error) => cursor.take().map(|_| vec![Err(error)]),
    });
    pages.flatten()
}
