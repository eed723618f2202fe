//! A fetch's way through robots.txt, redirects and a retry.

use std::time::Duration;

use http::header::{ACCEPT, ACCEPT_ENCODING, IF_MODIFIED_SINCE, IF_NONE_MATCH, USER_AGENT};
use http::{HeaderMap, HeaderValue, StatusCode};
use politebot_robots::{Availability, Signals};
use url::Url;

use super::flight::{Flight, Landing};
use super::{Fetch, Permit, Step};
use crate::counters::Count;
use crate::request::{is_robots_url, origin, shown};
use crate::rules::{Ask, Ending, Governed, Grant, Job, Known, RobotsReading, Verdict};
use crate::state::robots::RobotsFile;
use crate::{Delay, Denial, Error, Failure, Kind, Response};

/// One robots.txt may lead to a file that another governs, and so on, but not for ever.
const DEEPEST_ROBOTS: usize = 3;

impl Fetch {
    pub(crate) fn ask(&self) -> Ask<'_> {
        let steady = || self.gate.state.clock.steady();
        let waited =
            self.waiting.as_ref().map(|(since, reason)| (steady().saturating_sub(*since), reason));
        Ask {
            request: &self.request,
            run: Some(&self.run),
            jobs: &self.jobs,
            home: &self.home,
            waited,
        }
    }

    /// Acts on a committed verdict. `None` means that there is more to decide.
    pub(crate) fn follow(&mut self, verdict: Verdict) -> Option<Step> {
        match verdict {
            Verdict::Send(grant) => return Some(Step::Send(self.take_off(grant))),
            Verdict::Wait(wait) => {
                tracing::debug!(request = ?self.request, duration = ?wait.duration, reason = %wait.reason, "waiting");
                let since = self
                    .waiting
                    .take()
                    .map_or_else(|| self.gate.state.clock.steady(), |(since, _)| since);
                self.waiting = Some((since, wait.reason.clone()));
                return Some(Step::Wait(wait));
            }
            Verdict::Robots(known) => self.outcome = Some(Ok(self.robots_response(&known))),
            Verdict::End(error) => {
                // When the first try itself ruled out the second, that try is the news.
                let ruled_out = matches!(&error, Error::Denied(_))
                    || matches!(&error, Error::Deferred(wait) if matches!(wait.reason, Delay::Errors(_)));
                let first_try = self
                    .job_mut()
                    .first_try
                    .take()
                    .filter(|_| ruled_out && error != Denial::AlreadyDone.into());
                let robots = self.give_up(first_try.unwrap_or(error));
                self.ending = robots.map(|robots| Ending {
                    run: self.run.clone(),
                    exchange: None,
                    robots: Some(robots),
                });
            }
        }
        None
    }

    fn take_off(&mut self, mut grant: Box<Grant>) -> Permit {
        self.jobs.extend(grant.first.take());
        self.waiting = None;
        self.was_sent |= self.jobs.len() == 1;
        let (state, job) = (&self.gate.state, &self.jobs[self.jobs.len() - 1]);
        let mut headers =
            if job.kind == Kind::Robots { HeaderMap::new() } else { self.request.headers.clone() };
        if job.hops > 0 {
            headers.remove(IF_NONE_MATCH);
            headers.remove(IF_MODIFIED_SINCE);
        }
        if let Some(validators) =
            self.request.validators.as_ref().filter(|_| job.kind != Kind::Robots)
        {
            validators.apply(&job.url, &mut headers);
        }
        let conditional =
            headers.contains_key(IF_NONE_MATCH) || headers.contains_key(IF_MODIFIED_SINCE);
        headers.insert(USER_AGENT, state.policy.user_agent_header());
        headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("gzip"));

        tracing::debug!(
            url = grant.entry.url,
            kind = job.kind.as_str(),
            signed = grant.entry.signed,
            "sending"
        );
        state.tally.add(Count::Requests, 1);
        let (network, sent) = (state.policy.settings().network, state.clock.steady());
        let deadline = grant.deadline.min(sent + network.timeout);
        let (method, credential) = (grant.entry.method.clone(), grant.credential.take());
        let (url, clock) = (job.url.clone(), state.clock.clone());
        self.flight = Some(Flight::new(grant, sent, deadline, conditional));
        Permit {
            method,
            url,
            headers,
            credential,
            clock,
            deadline,
            allow_private: network.allow_private,
        }
    }

    /// Ends the request under way, if there is one, and works out what comes next.
    pub(crate) fn land(&mut self) {
        let Some(flight) = self.flight.take() else { return };
        let (state, job) = (&self.gate.state, &self.jobs[self.jobs.len() - 1]);
        let (streamed, is_robots) = (flight.streamed, job.kind == Kind::Robots);
        state.tally.add(Count::Bytes, flight.body.received);
        let (mut exchange, landing) = flight.land(state, job, &self.request);
        tracing::debug!(url = exchange.entry.url, answer = ?exchange.entry.answer, "answered");
        exchange.claim = self.ask().work().map(|work| (self.home.clone(), work));
        let robots = match landing {
            Landing::Answer(response) if is_robots => {
                exchange.asks_signature |= politebot_auth::asks::by_robots(&response.body);
                self.read_robots(response)
            }
            Landing::Answer(response) => {
                self.outcome = Some(Ok(response));
                None
            }
            Landing::Redirect(target) => {
                self.redirect(target).err().and_then(|error| self.give_up(error))
            }
            Landing::Problem(error)
                if may_retry(&error) && !streamed && self.job_mut().first_try.is_none() =>
            {
                self.job_mut().first_try = Some(error);
                None
            }
            Landing::Problem(error) => self.give_up(error),
        };
        let robots =
            robots.map(|reading| RobotsReading { at: Some(exchange.entry.time), ..reading });
        self.ending = Some(Ending { run: self.run.clone(), exchange: Some(exchange), robots });
    }

    fn redirect(&mut self, target: Result<Url, Denial>) -> Result<(), Error> {
        let (policy, depth) = (self.gate.state.policy.clone(), self.jobs.len());
        let (job, most) = (self.job_mut(), policy.settings().network.max_redirects);
        if job.hops >= most || depth > DEEPEST_ROBOTS {
            return Err(Failure::Redirects(most).into());
        }
        let Job { url, kind, site, .. } = Job::new(&policy, target?, job.kind);
        if kind == Kind::Robots
            && is_robots_url(&url)
            && job.governs.iter().all(|governed| governed.origin != origin(&url))
        {
            job.governs.push(Governed { site: site.clone(), origin: origin(&url).to_owned() });
        }
        (job.url, job.kind, job.site, job.hops) = (url, kind, site, job.hops + 1);
        Ok(())
    }

    fn read_robots(&mut self, response: Response) -> Option<RobotsReading> {
        let status = response.status.as_u16();
        let body = match Availability::of(status) {
            Availability::Rules => response.body,
            Availability::NoRules => Vec::new(),
            _ => return self.give_up(Failure::Status(status).into()),
        };
        let governs = self.jobs.pop()?.governs;
        let file = RobotsFile::parse(body, self.gate.state.policy.token());
        self.gate.state.robots.insert(&file);
        self.robots_read += 1;
        // Every hop may bring a new origin. Beyond that, the file keeps going stale while we wait.
        if self.robots_read
            > 2 * (usize::from(self.gate.state.policy.settings().network.max_redirects) + 2)
        {
            self.outcome = Some(Err(Failure::Robots(
                "it went stale again and again before it could be used".into(),
            )
            .into()));
        }
        Some(RobotsReading { governs, at: None, outcome: Ok((status, file)) })
    }

    /// Ends the fetch. If that leaves a robots.txt unread, the state has to learn of it.
    fn give_up(&mut self, error: Error) -> Option<RobotsReading> {
        let unread: Vec<Governed> = self.jobs.drain(1..).flat_map(|job| job.governs).collect();
        let is_sites_doing = match &error {
            Error::Deferred(_)
            | Error::Failed(Failure::Abandoned)
            | Error::Denied(Denial::AlreadyDone) => false,
            Error::Denied(Denial::Held { scope, .. }) => !scope.covers(&self.home),
            _ => true,
        };
        let reading = (is_sites_doing && !unread.is_empty()).then(|| error.reason());
        self.outcome = Some(Err(match (error, &reading) {
            (error @ (Error::Refused(_) | Error::Denied(Denial::PrivateAddress)), _)
            | (error, None) => error,
            (Error::Denied(denial), Some(_)) => {
                Failure::Robots(format!("it redirects, and {denial}")).into()
            }
            (_, Some(cause)) => Failure::Robots(cause.clone()).into(),
        }));
        reading.map(|cause| RobotsReading { governs: unread, at: None, outcome: Err(cause) })
    }

    fn robots_response(&self, known: &Known) -> Response {
        Response {
            url: self.request.url.clone(),
            status: StatusCode::from_u16(known.status).unwrap_or_default(),
            headers: HeaderMap::new(),
            body: known.file.body.clone(),
            signals: Signals::default(),
            validators: None,
            kind: Kind::Robots,
        }
    }

    /// The outcome, once the state has learnt all that led to it.
    pub(crate) fn conclude(&mut self) -> Option<Result<Step, Error>> {
        let outcome = self.outcome.take_if(|_| self.ending.is_none())?;
        // Asking again must not fetch again.
        self.outcome = Some(Err(Failure::Unsendable("this fetch has already ended".into()).into()));
        let url = || shown(&self.request.url, self.request.kind);
        match &outcome {
            Ok(response) => {
                tracing::info!(url = url(), status = response.status.as_u16(), "fetched")
            }
            Err(error) => {
                tracing::info!(url = url(), reason = error.reason(), "{}", error.outcome())
            }
        }
        let count = match &outcome {
            Ok(_) => Count::Fetched,
            Err(Error::Denied(_)) => Count::Denied,
            Err(Error::Deferred(_)) => Count::Deferred,
            Err(Error::Refused(_)) => Count::Refused,
            Err(Error::Failed(_) | Error::Store(_)) => Count::Failed,
        };
        self.gate.state.tally.add(count, 1);
        Some(outcome.map(Step::Done))
    }

    /// Counts time spent elsewhere, such as in a queue for the site, towards `max_wait`.
    pub fn has_queued(&mut self, duration: Duration) {
        let since = self.gate.state.clock.steady().saturating_sub(duration);
        self.waiting.get_or_insert((since, Delay::Pace(politebot_budget::Reason::Busy)));
    }

    fn job_mut(&mut self) -> &mut Job {
        let last = self.jobs.len() - 1;
        &mut self.jobs[last]
    }
}

/// A refusal is a no. Asking again for what was too large would only fetch it again.
fn may_retry(error: &Error) -> bool {
    match error {
        Error::Refused(refusal) => refusal.is_rate_limit(),
        Error::Failed(failure) => matches!(
            failure,
            Failure::Status(_) | Failure::Timeout(_) | Failure::Network(_) | Failure::Unreadable(_)
        ),
        _ => false,
    }
}
