//! True time, a scheduler, and the network.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use politebot::client::{Bytes, Driver};
use politebot::gate::{Clock, Trouble};
use politebot::{Error, Fetch, Gate, Memory, Step};

use crate::STORM;
use crate::shop::Shop;

pub const TIMEOUT: Duration = Duration::from_secs(30);
/// The longest that a request takes from the gate to a shop.
pub const TRANSIT: Duration = Duration::from_millis(400);

#[derive(Clone)]
pub struct World {
    state: Arc<Mutex<State>>,
    pub clock: Clock,
    pub store: Memory,
}

pub struct State {
    pub rng: Rng,
    pub shops: Vec<Shop>,
    /// What each bot's application holds: prices by address.
    pub views: [BTreeMap<String, String>; 2],
    pub store_down_until: Duration,
    /// Set by the task being polled.
    wake: Duration,
}

pub struct Task {
    pub wake: Duration,
    future: Pin<Box<dyn Future<Output = ()>>>,
}

impl Task {
    pub fn new(wake: Duration, future: impl Future<Output = ()> + 'static) -> Self {
        Self { wake, future: Box::pin(future) }
    }
}

impl World {
    pub fn new(seed: u64, shops: usize) -> Self {
        let mut rng = Rng::with_seed(seed);
        let shops = (0..shops).map(|index| Shop::new(index, shops, &mut rng)).collect();
        let state = State {
            rng,
            shops,
            views: Default::default(),
            store_down_until: Duration::ZERO,
            wake: Duration::ZERO,
        };
        let clock = Clock::dangerously_simulated(
            SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000),
        );
        Self { state: Arc::new(Mutex::new(state)), clock, store: Memory::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// True time, whatever the wall clock says.
    pub fn now(&self) -> Duration {
        self.clock.steady()
    }

    /// Whether a fault of this likelihood strikes now.
    pub fn strikes(&self, likelihood: f64) -> bool {
        self.now() < STORM && self.lock().rng.f64() < likelihood
    }

    pub fn up_to(&self, longest: Duration) -> Duration {
        longest.mul_f64(self.lock().rng.f64())
    }

    pub fn pick(&self, count: usize) -> usize {
        self.lock().rng.usize(..count)
    }

    /// Always lets the others run, so that a fault can strike here.
    pub async fn sleep(&self, duration: Duration) {
        let mut wake = Some(self.now() + duration);
        poll_fn(|_| {
            wake.take().map_or(Poll::Ready(()), |wake| {
                self.lock().wake = wake;
                Poll::Pending
            })
        })
        .await;
    }

    /// Moves time to the task's turn, and runs it up to its next pause.
    pub fn poll(&self, task: &mut Task) {
        self.clock.skip(task.wake.saturating_sub(self.now()));
        assert!(task.future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        task.wake = self.lock().wake;
    }
}

/// A worker's connection to the world.
#[derive(Clone)]
pub struct Net {
    pub world: World,
    pub gate: Gate,
    /// The shop and log line of an answer that the gate has yet to store.
    pub unstored: Option<(usize, usize)>,
}

/// Notes in the shop's log when the connection ended, however that came about.
struct Connection<'a>(&'a World, (usize, usize));

impl Drop for Connection<'_> {
    fn drop(&mut self) {
        let (shop, line) = self.1;
        self.0.lock().shops[shop].log[line].end = self.0.now();
    }
}

impl Driver for Net {
    type Body = Option<Bytes>;

    fn gate(&self) -> &Gate {
        &self.gate
    }

    async fn transmit(
        &mut self,
        request: http::Request<()>,
        timeout: Duration,
    ) -> Result<http::Response<Self::Body>, Trouble> {
        let (world, transit) = (&self.world, self.world.up_to(TRANSIT));
        world.sleep(transit).await;
        let (place, reply) = world.serve(&request);
        let _connection = Connection(world, place);
        world.sleep(reply.delay.min(timeout - transit)).await;
        self.unstored = Some(place);
        if reply.delay > timeout - transit {
            return Err(Trouble::Timeout);
        }
        Ok(reply.into_http().ok_or(Trouble::Closed)?.map(|body| Some(body.into())))
    }

    async fn receive(body: &mut Self::Body) -> Result<Option<Bytes>, Trouble> {
        Ok(body.take())
    }

    async fn sleep(&mut self, duration: Duration) {
        self.world.sleep(duration).await;
    }

    async fn unblock<T: Send + 'static>(&mut self, work: impl FnOnce() -> T + Send + 'static) -> T {
        self.world.sleep(self.world.up_to(Duration::from_millis(5))).await;
        work()
    }

    async fn step(&mut self, mut fetch: Box<Fetch>) -> (Box<Fetch>, Result<Step, Error>) {
        let world = &self.world;
        // A frozen process reports its answer long after its lease has lapsed.
        let freeze = if self.unstored.is_some() && world.strikes(0.002) {
            8 * TIMEOUT
        } else {
            Duration::from_millis(5)
        };
        world.sleep(world.up_to(freeze)).await;
        let step = fetch.step();
        if let Some((shop, line)) = self.unstored.take_if(|_| !matches!(step, Err(Error::Store(_))))
        {
            let hit = &mut world.lock().shops[shop].log[line];
            hit.heard = world.now() <= hit.start + TIMEOUT;
        }
        (fetch, step)
    }
}
