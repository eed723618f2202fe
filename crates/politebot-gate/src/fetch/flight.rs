//! One request between its permit and the end of its response.

use std::time::Duration;

use http::header::LOCATION;
use http::response::Parts;
use http::{Method, StatusCode};
use politebot_budget::Silence;
use politebot_refusal::{Refusal, SNIFF_BYTES, classify};
use politebot_robots::{Availability, Signals};
use url::Url;

use super::Trouble;
use super::body::Body;
use crate::address::checked;
use crate::rules::{Exchange, Grant, Health, Job, reservation};
use crate::state::State;
use crate::{Denial, Error, Failure, Kind, LoggedAnswer, Request, Response, Validators};

/// Of a body that is not content, this much is plenty.
const ERROR_PAGE_BYTES: u64 = 1 << 20;

pub(super) struct Flight {
    pub grant: Box<Grant>,
    /// In steady time.
    pub sent: Duration,
    pub deadline: Duration,
    pub conditional: bool,
    pub head: Option<Parts>,
    pub body: Body,
    /// The head and the start of the body have gone to the caller.
    pub streamed: bool,
    /// Whether a body past the limit is used as far as it goes.
    may_cut: bool,
    end: Option<(Duration, Result<(), Error>)>,
}

/// What a request came to.
pub(super) enum Landing {
    Answer(Response),
    Redirect(Result<Url, Denial>),
    Problem(Error),
}

impl Flight {
    pub(super) fn new(
        grant: Box<Grant>,
        sent: Duration,
        deadline: Duration,
        conditional: bool,
    ) -> Self {
        Self {
            grant,
            sent,
            deadline,
            conditional,
            head: None,
            body: Body::new(0),
            streamed: false,
            may_cut: false,
            end: None,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.end.is_none()
    }

    pub(super) fn take_head(&mut self, mut head: Parts, streaming: bool, now: Duration) {
        let kind = self.grant.entry.kind;
        let limit = match kind {
            _ if !head.status.is_success() => ERROR_PAGE_BYTES,
            // One byte more lets the parser see that the file goes on.
            Kind::Robots => politebot_robots::MAX_BYTES as u64 + 1,
            _ => kind.body_limit(streaming),
        };
        self.may_cut = !head.status.is_success() || kind == Kind::Robots;
        self.body = Body::new(limit);
        let expected = self.body.expect(&mut head.headers);
        self.head = Some(head);
        if expected.is_err() {
            self.close_body(expected, now);
        }
    }

    pub(super) fn take_chunk(&mut self, chunk: &[u8], now: Duration) {
        let pushed = self.body.push(chunk);
        if pushed.is_err() {
            self.close_body(pushed, now);
        }
    }

    pub(super) fn finish(&mut self, now: Duration) {
        let finished = self.body.finish();
        self.close_body(finished, now);
    }

    pub(super) fn fail(&mut self, trouble: Trouble, timeout: Duration, now: Duration) {
        let error = match trouble {
            Trouble::Timeout => Failure::Timeout(timeout).into(),
            Trouble::Closed if self.head.is_none() => Error::Refused(Refusal::closed()),
            Trouble::Closed => {
                Failure::Network("the connection closed before the end of the body".into()).into()
            }
            Trouble::PrivateAddress => Denial::PrivateAddress.into(),
            Trouble::Other(cause) => Failure::Network(cause.chars().take(300).collect()).into(),
        };
        self.close(Err(error), now);
    }

    pub(super) fn close(&mut self, result: Result<(), Error>, now: Duration) {
        self.end.get_or_insert((now, result));
    }

    fn close_body(&mut self, result: Result<(), Failure>, now: Duration) {
        let is_content = self.head.as_ref().is_some_and(|head| head.status.is_success());
        let result = match result {
            Err(Failure::TooLarge(_)) if self.may_cut => Ok(()),
            Err(Failure::Unreadable(_)) if !is_content => Ok(()),
            other => other,
        };
        self.close(result.map_err(Error::from), now);
    }

    /// Whether enough of a successful response is here to tell content from a challenge.
    pub(super) fn can_stream(&self) -> bool {
        self.is_open()
            && self.body.bytes.len() >= SNIFF_BYTES
            && self.head.as_ref().is_some_and(|head| head.status.is_success())
    }

    pub(super) fn refusal(&self) -> Option<Refusal> {
        self.head
            .as_ref()
            .filter(|_| !self.streamed)
            .and_then(|head| classify(head.status, &head.headers, &self.body.bytes))
    }

    /// The response so far, unless it reserves one of the policy's purposes.
    pub(super) fn respond(
        &mut self,
        head: Parts,
        state: &State,
        job: &Job,
        request: &Request,
    ) -> Result<Response, Denial> {
        let (policy, body) = (&state.policy, std::mem::take(&mut self.body.bytes));
        let mut signals = Signals::default();
        if job.kind.is_content() && !self.streamed {
            signals = std::mem::take(&mut self.grant.signals);
            for (name, value) in &head.headers {
                signals.add_header(
                    name.as_str(),
                    &String::from_utf8_lossy(value.as_bytes()),
                    policy.token(),
                );
            }
            if job.kind == Kind::Page && !policy.settings().bot.purposes.is_empty() {
                signals.add_html(&body, policy.token());
            }
            reservation(policy, &signals)?;
        }
        let validators = Some(&head).filter(|head| head.status == StatusCode::OK);
        let validators = validators
            .and_then(|head| Validators::of(&job.url, &head.headers, request.validators.as_ref()));
        Ok(Response {
            url: job.url.clone(),
            status: head.status,
            headers: head.headers,
            body,
            signals,
            validators,
            kind: job.kind,
        })
    }

    /// Judges the response, as far as it came.
    pub(super) fn land(
        mut self,
        state: &State,
        job: &Job,
        request: &Request,
    ) -> (Exchange, Landing) {
        let (ended, result) = self
            .end
            .take()
            .unwrap_or_else(|| (state.clock.steady(), Err(Failure::Abandoned.into())));
        let refusal = self.refusal();
        let head = self.head.take();
        let status = head.as_ref().map(|head| head.status);
        let silence =
            head.as_ref().and_then(|head| Silence::from_headers(&head.headers, state.clock.now()));
        let asks_signature =
            head.as_ref().is_some_and(|head| politebot_auth::asks::by_headers(&head.headers));
        let by_status = status.and_then(|status| self.fault(status)).map(Error::from);
        let problem = refusal.map(Error::Refused).or(by_status).or(result.err());
        let landing = match (problem, head) {
            (Some(problem), _) => Landing::Problem(problem),
            (None, None) => Landing::Problem(Failure::Abandoned.into()),
            (None, Some(head)) => match redirect(&head, job, request) {
                Some(target) => Landing::Redirect(target),
                None => self
                    .respond(head, state, job, request)
                    .map_or_else(|denial| Landing::Problem(denial.into()), Landing::Answer),
            },
        };
        let health = match &landing {
            Landing::Answer(_) | Landing::Problem(Error::Denied(Denial::Reserved { .. })) => {
                Health::Good
            }
            Landing::Redirect(_) => Health::Redirected,
            Landing::Problem(Error::Refused(refusal)) => Health::Refused(refusal.clone()),
            Landing::Problem(Error::Failed(Failure::Abandoned) | Error::Denied(_)) => {
                Health::Abandoned
            }
            Landing::Problem(_) => Health::Error,
        };
        let took = ended.saturating_sub(self.sent);
        let Grant { tickets, mut entry, tag, .. } = *self.grant;
        entry.answer = Some(LoggedAnswer {
            took,
            status: status.map(|status| status.as_u16()),
            bytes: self.body.received,
            refused: matches!(health, Health::Refused(_)),
            failed: matches!(health, Health::Error),
            problem: if let Landing::Problem(problem) = &landing {
                Some(problem.reason())
            } else {
                None
            },
            silence: silence.map(Silence::duration),
        });
        (
            Exchange {
                site: job.site.clone(),
                tickets,
                entry,
                tag,
                took,
                health,
                silence,
                asks_signature,
                claim: None,
            },
            landing,
        )
    }

    fn fault(&self, status: StatusCode) -> Option<Failure> {
        let entry = &self.grant.entry;
        match status.as_u16() {
            code if entry.kind == Kind::Robots
                && Availability::of(code) == Availability::Unreachable =>
            {
                Some(Failure::Status(code))
            }
            304 if !self.conditional => {
                Some(Failure::Unreadable("status 304 to a request that was not conditional".into()))
            }
            // A server that lacks HEAD is not failing.
            501 if entry.method == Method::HEAD => None,
            code @ (..200 | 408 | 500..) => Some(Failure::Status(code)),
            _ => None,
        }
    }
}

/// Where a response sends us, if that is to be followed.
fn redirect(head: &Parts, job: &Job, request: &Request) -> Option<Result<Url, Denial>> {
    let location = head
        .headers
        .get(LOCATION)
        .filter(|_| matches!(head.status.as_u16(), 301..=303 | 307 | 308))?;
    let target = job.url.join(String::from_utf8_lossy(location.as_bytes()).trim());
    let target = target.map_err(|error| Denial::BadAddress(error.to_string())).and_then(checked);
    let stop_at = request.stop_at.filter(|_| job.kind != Kind::Robots).zip(target.as_ref().ok());
    (!stop_at.is_some_and(|(is_enough, target)| is_enough(&request.url, target))).then_some(target)
}
