//! The state machine that a caller with its own HTTP stack drives.

mod body;
mod course;
mod flight;
mod permit;
mod trouble;

use std::fmt;
use std::io::{ErrorKind, Read};
use std::sync::Arc;
use std::time::Duration;

pub use permit::Permit;
pub use trouble::Trouble;

use crate::policy::SitePolicy;
use crate::rules::{Ending, Job};
use crate::{Delay, Error, Gate, Kind, Request, Response, Run, Wait};
use flight::Flight;

/// One request's way through the gate. It hides robots.txt, redirects and retries, and does no network I/O itself.
///
/// Call [`step`](Self::step) until it gives a response or an error. After [`Step::Send`], report what the site answered with
/// [`read`](Self::read), or piece by piece with [`head`](Self::head), [`body`](Self::body) and [`end`](Self::end), or report
/// that it did not with [`fail`](Self::fail).
///
/// Dropping it frees the site at once. The charge stays, and so does whatever answer has been reported.
pub struct Fetch {
    pub(crate) gate: Gate,
    request: Request,
    run: Run,
    home: SitePolicy,
    jobs: Vec<Job>,
    robots_read: usize,
    was_sent: bool,
    /// Since when, in steady time, and why last.
    waiting: Option<(Duration, Delay)>,
    flight: Option<Flight>,
    /// What the state has yet to learn.
    pub(crate) ending: Option<Ending>,
    outcome: Option<Result<Response, Error>>,
    on_drop: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

/// What to do next.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "it is matched at once, never stored")]
pub enum Step {
    /// Send this request.
    Send(Permit),
    /// Sleep this long. The waits for one request never add up to more than `max_wait`.
    Wait(Wait),
    /// Here is the response.
    Done(Response),
}

/// A piece of a [`streaming`](Request::streaming) response.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "it is matched at once, never stored")]
pub enum Streamed {
    /// The final response, with the start of its body.
    Start(Response),
    /// More of the body. The last of it comes with [`Step::Done`].
    More(Vec<u8>),
}

impl Fetch {
    pub(crate) fn new(gate: Gate, mut request: Request, run: Run) -> Self {
        let (job, home) = Job::first(&gate.state.policy, &request);
        request.kind = job.kind;
        let (waiting, flight, ending, outcome, on_drop) = Default::default();
        Self {
            gate,
            request,
            run,
            home,
            jobs: vec![job],
            robots_read: 0,
            was_sent: false,
            waiting,
            flight,
            ending,
            outcome,
            on_drop,
        }
    }

    /// The policy for the site that the request goes to first.
    pub fn site(&self) -> &SitePolicy {
        &self.jobs[0].site
    }

    /// Whether the request itself has gone out, as opposed to nothing or only robots.txt.
    pub fn was_sent(&self) -> bool {
        self.was_sent
    }

    /// Commits what has been reported, and decides what comes next. It blocks for as long as the store does.
    ///
    /// After [`Error::Store`] nothing is lost, and you may call it again. Every other error is final.
    pub fn step(&mut self) -> Result<Step, Error> {
        self.gate.clone().step_all(&mut [self]).remove(0)
    }

    /// Reports a whole response, reading as much of its body as is wanted.
    pub fn read(&mut self, response: http::Response<impl Read>) {
        let (head, mut body) = response.into_parts();
        let (mut wanted, mut buffer) = (self.head(head), [0; 16 * 1024]);
        while wanted {
            match body.read(&mut buffer) {
                Ok(0) => return self.end(),
                Ok(length) => wanted = self.body(&buffer[..length]),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return self.fail(error.into()),
            }
        }
    }

    /// Reports the status and headers. Returns whether the body is wanted; if not, hang up.
    pub fn head(&mut self, head: http::response::Parts) -> bool {
        let streaming = self.request.streaming;
        self.in_flight(|flight, now| flight.take_head(head, streaming, now))
    }

    /// Reports a piece of the body, still compressed if it came so. Returns whether more is wanted; if not, hang up.
    pub fn body(&mut self, chunk: &[u8]) -> bool {
        let timeout = self.gate.state.policy.settings().network.timeout;
        self.in_flight(|flight, now| {
            flight.take_chunk(chunk, now);
            if now > flight.deadline {
                flight.fail(Trouble::Timeout, timeout, now);
            }
        })
    }

    /// Reports that the body is complete.
    pub fn end(&mut self) {
        self.in_flight(Flight::finish);
    }

    /// Reports that there is no response, or no more of it.
    pub fn fail(&mut self, trouble: Trouble) {
        let timeout = self.gate.state.policy.settings().network.timeout;
        self.in_flight(|flight, now| flight.fail(trouble, timeout, now));
    }

    /// For a [`streaming`](Request::streaming) request, call this after each [`body`](Self::body) that wants more.
    ///
    /// Nothing comes until enough has arrived to rule out a challenge, so a short response arrives whole with [`Step::Done`].
    /// Once it has started, an error is not retried.
    pub fn stream(&mut self) -> Option<Streamed> {
        let (state, job) = (&self.gate.state, self.jobs.last()?);
        let flight =
            self.flight.as_mut().filter(|_| self.request.streaming && job.kind != Kind::Robots)?;
        if flight.streamed {
            return Some(std::mem::take(&mut flight.body.bytes))
                .filter(|bytes| !bytes.is_empty())
                .map(Streamed::More);
        }
        let head = flight.head.as_ref().filter(|_| flight.can_stream())?.clone();
        let started = match flight.refusal() {
            Some(refusal) => Err(Error::Refused(refusal)),
            None => flight.respond(head, state, job, &self.request).map_err(Error::from),
        };
        flight.streamed = started.is_ok();
        started
            .map_err(|error| flight.close(Err(error), state.clock.steady()))
            .ok()
            .map(Streamed::Start)
    }

    /// Dropping a fetch in mid-request commits to the store, which blocks. With this, the drop calls `delegate` instead, which
    /// has [`Gate::flush`] called soon and returns `true`, or returns `false` if it cannot.
    pub fn flush_elsewhere(&mut self, delegate: Arc<dyn Fn() -> bool + Send + Sync>) {
        self.on_drop = Some(delegate);
    }

    fn in_flight(&mut self, report: impl FnOnce(&mut Flight, Duration)) -> bool {
        let Some(flight) = self.flight.as_mut().filter(|flight| flight.is_open()) else {
            return false;
        };
        report(flight, self.gate.state.clock.steady());
        flight.is_open()
    }
}

impl Drop for Fetch {
    fn drop(&mut self) {
        self.land();
        let Some(ending) = self.ending.take() else { return };
        self.gate.adopt(ending);
        if !self.on_drop.as_ref().is_some_and(|delegate| delegate()) {
            // If this fails, the gate tries again before its next decision.
            self.gate.flush().ok();
        }
    }
}

impl fmt::Debug for Fetch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Fetch").field(&self.request).finish()
    }
}
