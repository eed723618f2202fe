//! The small record that every request to a site reads and writes.

use std::time::{Duration, SystemTime};

use politebot_budget::Budget;
use politebot_refusal::Standing;
use serde::{Deserialize, Serialize};

use crate::TermsFinding;
use crate::clock::{DAY, Moment, Steps, after, before};
use crate::run::Mark;

pub(crate) const SITE_PREFIX: &str = "site/";

/// Clocks that differ by less are waited out.
const CLOCK_SLACK: Duration = Duration::from_secs(1);
/// A site has a few origins; a sitemap could name thousands of ports.
const MOST_STAMPS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SiteRecord {
    pub written: SystemTime,
    pub budget: Budget,
    pub standing: Standing,
    pub asks_signature: bool,
    /// Errors in a row, and the last of them.
    pub errors: Option<(u8, Mark)>,
    pub robots: Vec<Stamp>,
    pub terms: Option<TermsRecord>,
    /// The digest of the clauses that a person has accepted.
    pub accepted_terms: Option<u64>,
    pub claims: Vec<Claim>,
}

/// One bot's latest attempt at one origin's robots.txt. The body is stored apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub bot: u64,
    pub origin: u64,
    pub mark: Mark,
    pub delay: Duration,
    /// The status and the body's digest, or why there are none.
    pub outcome: Result<(u16, u64), String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TermsRecord {
    pub read: SystemTime,
    /// The digest of the policy's `terms_url` at the time.
    pub configured: Option<u64>,
    pub finding: TermsFinding,
}

/// Keeps other workers off one piece of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub work: u64,
    pub run: u64,
    pub until: SystemTime,
}

impl SiteRecord {
    pub(crate) fn new(now: SystemTime) -> Self {
        Self {
            written: now,
            budget: Budget::default(),
            standing: Standing::default(),
            asks_signature: false,
            errors: None,
            robots: Vec::new(),
            terms: None,
            accepted_terms: None,
            claims: Vec::new(),
        }
    }

    /// Makes up for a clock that was set since the record was written, and says whether it had to.
    ///
    /// Waits keep their length. What goes stale, such as robots.txt, is left to look older or made to.
    pub(crate) fn follow_clock(&mut self, steps: &Steps, now: SystemTime) -> bool {
        let written = self.written;
        for jump in &steps.ahead {
            if self.written <= jump.from {
                self.standing.follow_clock(jump.by);
                self.move_to(after(self.written, jump.by));
            }
        }
        // Written in the future: count it as just now, so that a clock that was years ahead does not block the site for years.
        if self.written > after(now, CLOCK_SLACK) {
            self.move_to(now);
            self.robots
                .iter_mut()
                .for_each(|stamp| stamp.mark = Mark { run: 0, at: before(now, DAY) });
            self.terms.iter_mut().for_each(|terms| terms.read = terms.read.min(now));
        }
        self.written != written
    }

    fn move_to(&mut self, new: SystemTime) {
        let old = std::mem::replace(&mut self.written, new);
        let moved = |time: SystemTime| match time.duration_since(old) {
            Ok(ahead) => after(new, ahead),
            Err(behind) => before(new, behind.duration()),
        };
        self.budget.follow_clock(old, new);
        self.claims.iter_mut().for_each(|claim| claim.until = moved(claim.until));
        self.errors.iter_mut().for_each(|(_, mark)| mark.at = moved(mark.at));
    }

    pub(crate) fn stamp(&self, bot: u64, origin: u64) -> Option<&Stamp> {
        self.robots.iter().find(|stamp| (stamp.bot, stamp.origin) == (bot, origin))
    }

    pub(crate) fn set_stamp(&mut self, new: Stamp) {
        self.robots.retain(|stamp| (stamp.bot, stamp.origin) != (new.bot, new.origin));
        self.robots.insert(0, new);
        self.robots.truncate(MOST_STAMPS);
    }

    /// The longest gap that any of the site's origins has lately asked this bot for.
    pub(crate) fn crawl_delay(&self, bot: u64, now: Moment) -> Duration {
        let lately =
            self.robots.iter().filter(|stamp| stamp.bot == bot && stamp.mark.age(now) < 2 * DAY);
        lately.map(|stamp| stamp.delay).max().unwrap_or_default()
    }

    /// Replaces the run's claim, or with `None` ends it.
    pub(crate) fn set_claim(&mut self, run: u64, claim: Option<Claim>, now: SystemTime) {
        self.claims.retain(|other| other.run != run && other.until > now);
        self.claims.extend(claim);
    }
}
