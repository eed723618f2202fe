use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use politebot_store::Store;

use crate::clock::{HOUR, before};
use crate::counters::Count;
use crate::policy::Credentials;
use crate::rules::{Ending, Verdict};
use crate::state::{Hook, State};
use crate::{
    Clock, Counters, Error, Event, Fetch, Operator, Policy, PolicyError, Request, Run, Step,
};

/// A policy and a state, through which every request passes. Cheap to clone.
#[derive(Clone)]
pub struct Gate {
    pub(crate) state: Arc<State>,
    own: Arc<Own>,
}

struct Own {
    credentials: Credentials,
    default_run: Run,
    /// Endings of dropped fetches. No request goes until the state has them.
    orphans: Mutex<Vec<Ending>>,
    /// In steady seconds.
    next_pruning: AtomicU64,
}

/// A gate with a clock or a hook of its own.
pub struct GateBuilder {
    policy: Policy,
    store: Arc<dyn Store>,
    clock: Clock,
    on_stop: Option<Hook>,
}

impl GateBuilder {
    /// Tells the time by this clock, unless the store has its own.
    #[must_use]
    pub fn clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Calls `hook` once for each stop or opt-out that this gate commits, so that you can alert someone. Other requests wait
    /// while it runs: hand slow work to another thread.
    #[must_use]
    pub fn on_stop(self, hook: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self { on_stop: Some(Arc::new(hook)), ..self }
    }

    /// Fails if a key or issued headers that the policy names cannot be read.
    pub fn build(self) -> Result<Gate, PolicyError> {
        let credentials = Credentials::load(&self.policy)?;
        let state = Arc::new(State::new(self.policy, self.store, self.clock, self.on_stop));
        let default_run = Run::new(state.next_id(), state.clock.steady());
        Ok(Gate {
            state,
            own: Arc::new(Own {
                credentials,
                default_run,
                orphans: Mutex::default(),
                next_pruning: 0.into(),
            }),
        })
    }
}

impl Gate {
    /// Fails if a key or issued headers that the policy names cannot be read.
    pub fn new(policy: Policy, store: impl Store) -> Result<Self, PolicyError> {
        Self::builder(policy, store).build()
    }

    /// For a gate with a clock or a hook.
    pub fn builder(policy: Policy, store: impl Store) -> GateBuilder {
        GateBuilder { policy, store: Arc::new(store), clock: Clock::system(), on_stop: None }
    }

    /// Begins a fetch. Nothing happens until its first [`step`](Fetch::step).
    pub fn fetch(&self, mut request: Request) -> Fetch {
        let run = request.run.take().unwrap_or_else(|| self.own.default_run.clone());
        Fetch::new(self.clone(), request, run)
    }

    /// Begins a run, for [`Request::in_run`].
    pub fn run(&self) -> Run {
        Run::new(self.state.next_id(), self.state.clock.steady())
    }

    /// Status, the log, stops and resumes.
    pub fn operator(&self) -> Operator {
        Operator { state: self.state.clone() }
    }

    /// Its policy.
    pub fn policy(&self) -> &Policy {
        &self.state.policy
    }

    /// Its store.
    pub fn store(&self) -> &Arc<dyn Store> {
        &self.state.store
    }

    /// Its clock.
    pub fn clock(&self) -> &Clock {
        &self.state.clock
    }

    /// What it has done so far.
    pub fn counters(&self) -> Counters {
        self.state.tally.read()
    }

    /// [`Fetch::step`] for many of this gate's fetches, with one sync of the store for all.
    ///
    /// # Panics
    ///
    /// If a fetch belongs to another gate.
    pub fn step_all(&self, fetches: &mut [&mut Fetch]) -> Vec<Result<Step, Error>> {
        assert!(
            fetches.iter().all(|fetch| Arc::ptr_eq(&fetch.gate.own, &self.own)),
            "a fetch of another gate"
        );
        fetches.iter_mut().for_each(|fetch| fetch.land());
        let mut steps: Vec<_> = match self.flush() {
            Ok(()) => fetches.iter_mut().map(|fetch| fetch.conclude()).collect(),
            Err(error) => {
                fetches.iter().map(|_| Some(Err(self.store_failed(error.clone())))).collect()
            }
        };
        self.prune_log();
        while steps.iter().any(Option::is_none) {
            let mut open: Vec<_> =
                fetches.iter_mut().zip(&mut steps).filter(|(_, step)| step.is_none()).collect();
            let verdicts =
                self.decide(&open.iter().map(|(fetch, _)| &***fetch).collect::<Vec<_>>());
            for ((fetch, step), verdict) in open.iter_mut().zip(verdicts) {
                **step = match verdict {
                    Ok(Some(verdict)) => fetch.follow(verdict).map(Ok).or_else(|| fetch.conclude()),
                    Ok(None) => fetch.ending.take().and_then(|_| fetch.conclude()),
                    Err(error) => Some(Err(self.store_failed(error))),
                };
            }
        }
        steps.into_iter().flatten().collect()
    }

    /// Commits what dropped fetches had seen. Every step does this first.
    pub fn flush(&self) -> Result<(), politebot_store::Error> {
        let mut orphans = self.own.orphans.lock().unwrap_or_else(PoisonError::into_inner);
        if orphans.is_empty() {
            return Ok(());
        }
        let endings = std::mem::take(&mut *orphans);
        drop(orphans);
        let needs: Vec<_> = endings.iter().map(Ending::needs).collect();
        let results = self.state.transact(&needs, |index, ledger| {
            endings[index].apply(ledger);
            Ok(())
        });
        let failed = endings
            .into_iter()
            .zip(results)
            .filter_map(|(ending, result)| result.inspect_err(|_| self.adopt(ending)).err());
        failed.reduce(|first, _| first).map_or(Ok(()), Err)
    }

    pub(crate) fn adopt(&self, ending: Ending) {
        self.own.orphans.lock().unwrap_or_else(PoisonError::into_inner).push(ending);
    }

    /// Each fetch's ending is committed if it has one, which gives `None`. Otherwise it is asked whether it may go on.
    fn decide(&self, fetches: &[&Fetch]) -> Vec<Result<Option<Verdict>, politebot_store::Error>> {
        let needs = |fetch: &&Fetch| {
            fetch.ending.as_ref().map_or_else(|| fetch.ask().needs(), Ending::needs)
        };
        self.state.transact(&fetches.iter().map(needs).collect::<Vec<_>>(), |index, ledger| {
            match &fetches[index].ending {
                Some(ending) => {
                    ending.apply(ledger);
                    Ok(None)
                }
                None => fetches[index].ask().decide(ledger, &self.own.credentials).map(Some),
            }
        })
    }

    fn store_failed(&self, error: politebot_store::Error) -> Error {
        tracing::debug!(%error, "the store failed, so nothing is sent");
        self.state.tally.add(Count::StoreErrors, 1);
        error.into()
    }

    /// A little with each step until all that is due has gone, then again after an hour.
    fn prune_log(&self) {
        let (state, next) = (&self.state, &self.own.next_pruning);
        let steady = state.clock.steady().as_secs();
        if steady < next.load(Ordering::Relaxed)
            || steady < next.swap(steady + HOUR.as_secs(), Ordering::Relaxed)
        {
            return;
        }
        let pruned = state.read(&[]).and_then(|(snapshot, _)| {
            let jumped: Duration = snapshot.steps.ahead.iter().map(|jump| jump.by).sum();
            let cutoff: SystemTime =
                before(snapshot.now.wall, state.policy.settings().log.keep.saturating_add(jumped));
            state.store.prune_log(state.policy.token(), cutoff)
        });
        if pruned.is_ok_and(|rows| rows > 0) {
            next.store(0, Ordering::Relaxed);
        }
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gate")
            .field("bot", &self.policy().token())
            .field("store", self.store())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for GateBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GateBuilder").field("bot", &self.policy.token()).finish_non_exhaustive()
    }
}
