//! Time, and noticing when someone sets it.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

/// Below this, a difference between the wall clock and the monotonic one is noise.
const SMALLEST_STEP: Duration = Duration::from_millis(20);
const MOST_STEPS: usize = 32;

pub(crate) const HOUR: Duration = Duration::from_secs(3600);
pub(crate) const DAY: Duration = Duration::from_secs(86_400);

/// The system's clock, or a simulated one. Clones of a simulated clock show the same time.
#[derive(Clone, Debug, Default)]
pub struct Clock(Option<Arc<Mutex<Moment>>>);

/// A reading of both clocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    pub wall: SystemTime,
    pub steady: Duration,
}

impl Clock {
    /// The real time.
    pub fn system() -> Self {
        Self(None)
    }

    /// A clock that moves only when told to, and that clients move instead of sleeping.
    ///
    /// For tests against your own servers: a real site would get every request at once.
    pub fn dangerously_simulated(start: SystemTime) -> Self {
        Self(Some(Arc::new(Mutex::new(Moment { wall: start, steady: Duration::ZERO }))))
    }

    /// The wall time.
    pub fn now(&self) -> SystemTime {
        self.simulate(|moment| moment.wall).unwrap_or_else(SystemTime::now)
    }

    /// Monotonic time, from an arbitrary start.
    pub fn steady(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        self.simulate(|moment| moment.steady).unwrap_or_else(|| START.elapsed())
    }

    /// Lets simulated time pass. Returns `false` for the system's clock, where the caller has to sleep.
    pub fn skip(&self, duration: Duration) -> bool {
        self.simulate(|moment| {
            *moment = Moment { wall: moment.wall + duration, steady: moment.steady + duration }
        })
        .is_some()
    }

    /// Sets a simulated wall clock, with no time passing.
    pub fn set(&self, wall: SystemTime) {
        self.simulate(|moment| moment.wall = wall);
    }

    fn simulate<T>(&self, work: impl FnOnce(&mut Moment) -> T) -> Option<T> {
        Some(work(&mut self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

/// The wall clock jumped ahead, so what was written earlier looks older than it is.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Jump {
    /// No wall time from before the jump is later than this.
    pub from: SystemTime,
    pub by: Duration,
}

/// What this process has seen happen to the wall clock.
#[derive(Clone, Debug, Default)]
pub(crate) struct Steps {
    pub ahead: Vec<Jump>,
    /// How far it was lately set back, which makes things look younger than they are.
    pub back: Duration,
}

/// Compares the wall clock with the monotonic one.
#[derive(Debug, Default)]
pub(crate) struct Watch {
    last: Option<(Moment, Duration)>,
    steps: Steps,
    set_back_at: Duration,
}

/// `time + duration`, stopping at a date that everything can still represent.
pub(crate) fn after(time: SystemTime, duration: Duration) -> SystemTime {
    let latest = SystemTime::UNIX_EPOCH + Duration::from_secs(253_370_764_800);
    time.checked_add(duration).map_or(latest, |time| time.min(latest))
}

/// `time - duration`, stopping at 1970.
pub(crate) fn before(time: SystemTime, duration: Duration) -> SystemTime {
    time.checked_sub(duration)
        .map_or(SystemTime::UNIX_EPOCH, |time| time.max(SystemTime::UNIX_EPOCH))
}

impl Watch {
    /// Takes a wall time that was read between `asked` and `now.steady`, and returns the steps so far.
    pub(crate) fn observe(&mut self, asked: Duration, now: Moment) -> Steps {
        // Only then does all that was stored before the step look a day old.
        if now.steady > self.set_back_at + DAY + self.steps.back {
            self.steps.back = Duration::ZERO;
        }
        if let Some((last, last_asked)) = self.last {
            let latest = last.wall + now.steady.saturating_sub(last_asked);
            let earliest = last.wall + asked.saturating_sub(last.steady);
            if let Some(by) = now.wall.duration_since(latest).ok().filter(|by| *by > SMALLEST_STEP)
            {
                tracing::warn!(?by, "the clock jumped ahead; waits keep their length");
                self.add(Jump { from: latest, by });
            } else if let Some(back) =
                earliest.duration_since(now.wall).ok().filter(|back| *back > SMALLEST_STEP)
            {
                // These times will come round again, and records written then are not from before a jump.
                let repeats_from = before(last.wall, back + SMALLEST_STEP);
                self.steps
                    .ahead
                    .iter_mut()
                    .for_each(|jump| jump.from = jump.from.min(repeats_from));
                (self.steps.back, self.set_back_at) = (self.steps.back + back, now.steady);
            }
        }
        // Threads report out of order.
        if self.last.is_none_or(|(_, last_asked)| asked >= last_asked) {
            self.last = Some((now, asked));
        }
        self.steps.clone()
    }

    fn add(&mut self, jump: Jump) {
        self.steps.ahead.push(jump);
        if self.steps.ahead.len() > MOST_STEPS {
            let oldest = self.steps.ahead.remove(0);
            self.steps.ahead[0].by += oldest.by;
        }
    }
}
