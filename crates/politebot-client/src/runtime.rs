//! What the drivers on tokio share.

use std::collections::HashMap;
use std::error::Error as StdError;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use politebot_gate::{Error, Fetch, Gate, Site, Step, Trouble};
use politebot_store::Change;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Turn;
use crate::worker::Worker;

pub(crate) struct Runtime {
    pub gate: Gate,
    /// `None` for a store that never blocks.
    worker: Option<Worker>,
    /// Only for sites that a task is at.
    queues: Mutex<HashMap<Site, Arc<Semaphore>>>,
}

/// In a site's queue, or at its head.
struct Place {
    runtime: Arc<Runtime>,
    site: Site,
    queue: Option<Arc<Semaphore>>,
    head: Option<OwnedSemaphorePermit>,
}

impl Runtime {
    pub(crate) fn new(gate: Gate) -> Arc<Self> {
        let worker = gate.store().blocks().then(|| Worker::start(gate.clone()));
        Arc::new(Self { gate, worker, queues: Mutex::default() })
    }

    pub(crate) async fn step(&self, mut fetch: Box<Fetch>) -> (Box<Fetch>, Result<Step, Error>) {
        if let Some(worker) = &self.worker {
            return worker.step(fetch).await;
        }
        let step = fetch.step();
        (fetch, step)
    }

    pub(crate) async fn commit(&self, change: &Change) -> Result<(), politebot_store::Error> {
        match &self.worker {
            Some(worker) => worker.commit(change.clone()).await,
            None => self.gate.store().commit(std::slice::from_ref(change)).map(drop),
        }
    }

    pub(crate) async fn sleep(&self, duration: Duration) {
        if self.gate.clock().skip(duration) {
            tokio::task::yield_now().await
        } else {
            tokio::time::sleep(duration).await
        }
    }

    /// First come, first served. Past `max_wait` the fetch goes on without a turn, and the gate defers it.
    pub(crate) async fn queue(self: &Arc<Self>, fetch: &mut Fetch) -> Turn {
        let site = fetch.site().site().clone();
        let queue = self
            .queues()
            .entry(site.clone())
            .or_insert_with(|| Arc::new(Semaphore::new(1)))
            .clone();
        let mut place = Place { runtime: self.clone(), site, queue: Some(queue), head: None };
        place.head = place.queue.clone()?.try_acquire_owned().ok();
        if place.head.is_none() {
            let (since, max_wait) = (self.gate.clock().steady(), fetch.site().pace().max_wait);
            place.head = tokio::time::timeout(max_wait, place.queue.clone()?.acquire_owned())
                .await
                .ok()
                .and_then(Result::ok);
            fetch.has_queued(self.gate.clock().steady() - since);
        }
        Some(Box::new(place))
    }

    fn queues(&self) -> MutexGuard<'_, HashMap<Site, Arc<Semaphore>>> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        (self.head, self.queue) = (None, None);
        let mut queues = self.runtime.queues();
        if queues.get(&self.site).is_some_and(|queue| Arc::strong_count(queue) == 1) {
            queues.remove(&self.site);
        }
    }
}

pub(crate) async fn unblock<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop this task.
        Err(Err(_)) => std::future::pending().await,
    }
}

pub(crate) fn hyper_trouble(error: &(dyn StdError + 'static)) -> Trouble {
    let hung_up = |error: &hyper::Error| {
        error.is_incomplete_message() || error.is_canceled() || error.is_closed()
    };
    match Trouble::causes(error).find_map(|cause| cause.downcast_ref::<hyper::Error>()) {
        Some(error) if hung_up(error) => Trouble::Closed,
        Some(error) if error.to_string().contains("too large") => {
            Trouble::Other("the headers pass the limit of 100 lines or 400 KiB".into())
        }
        _ => Trouble::from_error(error),
    }
}

/// The [`Driver`](crate::Driver) methods that only pass on to a `runtime` field.
macro_rules! on_tokio {
    () => {
        fn gate(&self) -> &politebot_gate::Gate {
            &self.runtime.gate
        }

        async fn sleep(&mut self, duration: std::time::Duration) {
            self.runtime.sleep(duration).await;
        }

        async fn unblock<T: Send + 'static>(
            &mut self,
            work: impl FnOnce() -> T + Send + 'static,
        ) -> T {
            crate::runtime::unblock(work).await
        }

        async fn step(
            &mut self,
            fetch: Box<politebot_gate::Fetch>,
        ) -> (Box<politebot_gate::Fetch>, Result<politebot_gate::Step, politebot_gate::Error>) {
            self.runtime.step(fetch).await
        }

        async fn commit(
            &mut self,
            change: &politebot_store::Change,
        ) -> Result<(), politebot_store::Error> {
            self.runtime.commit(change).await
        }

        async fn queue(&mut self, fetch: &mut politebot_gate::Fetch) -> crate::Turn {
            self.runtime.queue(fetch).await
        }
    };
}
pub(crate) use on_tokio;
