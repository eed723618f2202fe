use std::time::{Duration, SystemTime};

use crate::time::{length, micros, system_time};
use crate::window::Window;
use crate::{Answer, Limits, Reason, Silence, Wait};

const MINUTE: u64 = 60_000_000;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// One site's history, from which the next request's time follows under any [`Limits`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Budget {
    // Times are microseconds since 1970, and zero means never.
    last_end: u64,
    lease_until: u64,
    silent_until: u64,
    response_time: u32,
    serial: u16,
    failures: u8,
    silenced_by_rate_limit: bool,
    minute: Window<MINUTE>,
    day: Window<DAY>,
}

/// The right to send one request. Lose it, and the site stays busy until the lease ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "hand the ticket to `finish` when the response has ended"]
pub struct Ticket(u16);

/// Requests made lately, one under way included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Used {
    /// In the last 60 seconds.
    pub minute: u64,
    /// In the last 24 hours.
    pub day: u64,
}

impl Budget {
    /// What keeps a request from starting at `now`, if anything.
    pub fn wait(&self, limits: &Limits, now: SystemTime) -> Option<Wait> {
        let now = micros(now);
        if self.lease_has_lapsed(now) {
            let mut settled = self.clone();
            settled.end_request(limits, self.lease_until);
            return settled.check(limits, now).err();
        }
        self.check(limits, now).err()
    }

    /// Starts a request, which holds the site for at most `lease`. Make that longer than the request's time-out.
    pub fn start(
        &mut self,
        limits: &Limits,
        now: SystemTime,
        lease: Duration,
    ) -> Result<Ticket, Wait> {
        let now = micros(now);
        self.admit(limits, now)?;
        self.lease_until = now + length(lease).max(1);
        self.serial = self.serial.wrapping_add(1);
        Ok(Ticket(self.serial))
    }

    /// Charges a request that starts and ends at `now`, for callers that do not follow responses.
    #[inline]
    pub fn spend(&mut self, limits: &Limits, now: SystemTime) -> Result<(), Wait> {
        let now = micros(now);
        self.admit(limits, now)?;
        self.end_request(limits, now);
        Ok(())
    }

    /// Ends a request. If its lease has passed to another, the answer can still slow the site but frees nothing.
    pub fn finish(&mut self, limits: &Limits, ticket: Ticket, now: SystemTime, answer: Answer) {
        // The clock reading was rounded down, and the gap must not be.
        let now = micros(now) + 1;
        let on_time = self.is_latest(ticket);
        if on_time {
            self.end_request(limits, now);
        }
        self.last_end = self.last_end.max(now);
        match answer.failed {
            Some(true) => self.failures = self.failures.saturating_add(1),
            Some(false) if on_time => self.failures = 0,
            _ => {}
        }
        if let Some(took) = answer.took {
            // Rises at once and falls by halves.
            let took = length(took).min(MINUTE) as u32;
            let eased =
                if on_time { took.midpoint(self.response_time) } else { self.response_time };
            self.response_time = took.max(eased);
        }
        if let Some(silence) = answer.silence {
            let until = now + length(silence.duration());
            if until > self.silent_until {
                self.silent_until = until;
                self.silenced_by_rate_limit = matches!(silence, Silence::RateLimit(_));
            }
        }
    }

    /// Whether the ticket's request is unfinished, and no other has started since.
    pub fn is_latest(&self, ticket: Ticket) -> bool {
        self.lease_until != 0 && ticket.0 == self.serial
    }

    /// How much of the caps is in use.
    pub fn used(&self, now: SystemTime) -> Used {
        let now = micros(now);
        let unfinished =
            |span| u64::from(self.lease_until != 0 && self.lease_until.saturating_add(span) >= now);
        Used {
            minute: self.minute.count(now) + unfinished(MINUTE),
            day: self.day.count(now) + unfinished(DAY),
        }
    }

    /// Moves the history along with a clock that was set from `old` to `new`, so that no wait changes its length.
    pub fn follow_clock(&mut self, old: SystemTime, new: SystemTime) {
        let by = micros(new) as i64 - micros(old) as i64;
        for time in [&mut self.last_end, &mut self.lease_until, &mut self.silent_until] {
            if *time != 0 {
                *time = time.saturating_add_signed(by + 1).max(1);
            }
        }
        self.minute.shift(by);
        self.day.shift(by);
    }

    /// Whether forgetting this site would change no decision.
    #[cfg(feature = "limiter")]
    pub(crate) fn is_idle(&self, limits: &Limits, now: SystemTime) -> bool {
        self.used(now).day == 0 && self.wait(limits, now).is_none()
    }

    #[inline]
    fn admit(&mut self, limits: &Limits, now: u64) -> Result<(), Wait> {
        if self.lease_has_lapsed(now) {
            self.end_request(limits, self.lease_until);
        }
        self.check(limits, now)
    }

    #[inline]
    fn lease_has_lapsed(&self, now: u64) -> bool {
        self.lease_until != 0 && self.lease_until <= now
    }

    #[inline]
    fn end_request(&mut self, limits: &Limits, end: u64) {
        self.lease_until = 0;
        self.last_end = self.last_end.max(end);
        self.minute.record(end, limits.per_minute);
        self.day.record(end, limits.per_day);
    }

    #[inline]
    fn check(&self, limits: &Limits, now: u64) -> Result<(), Wait> {
        let mut longest = (self.lease_until, Reason::Busy);
        let mut consider = |until, reason| {
            if until > longest.0 {
                longest = (until, reason);
            }
        };
        if self.last_end != 0 {
            let after = |gap| self.last_end.saturating_add(gap);
            consider(after(length(limits.min_gap)), Reason::Gap);
            consider(after(length(limits.crawl_delay)), Reason::CrawlDelay);
            consider(after((2 * u64::from(self.response_time)).min(MINUTE)), Reason::SlowSite);
            consider(after(self.backoff(limits)), Reason::Backoff);
        }
        consider(self.minute.opens(limits.per_minute), Reason::MinuteCap);
        consider(self.day.opens(limits.per_day), Reason::DayCap);
        let asked =
            if self.silenced_by_rate_limit { Reason::RateLimit } else { Reason::RetryAfter };
        consider(self.silent_until, asked);
        match longest {
            (until, reason) if until > now => Err(Wait { until: system_time(until), reason }),
            _ => Ok(()),
        }
    }

    #[inline]
    fn backoff(&self, limits: &Limits) -> u64 {
        let Some(doublings) = self.failures.checked_sub(1) else { return 0 };
        let first = length(limits.backoff);
        let plain = first.saturating_mul(1 << doublings.min(40)).min(HOUR.max(first));
        // The clock's low digits spread out sites that failed together, with no need for a random source.
        plain + plain / 10_000 * (self.last_end % 997)
    }
}
