use std::fmt;
use std::time::{Duration, SystemTime};

use crate::Refusal;

const DAY: Duration = Duration::from_secs(86_400);

/// Where a crawler stands with one site. Store it: a stop that a restart forgets is no stop.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Standing {
    hold: Option<Hold>,
    in_a_row: u32,
    refusals: Vec<Evidence>,
}

/// The states in the crate's diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Requests may go.
    Active,
    /// The latest page was refused. Requests may go, after a back-off.
    BackingOff,
    /// No request of any kind may go.
    Stopped,
    /// The site's owner asked to be left out. No request may go, and its content should come down.
    OptedOut,
}

/// How many refusals stop a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thresholds {
    /// With no good page between them, however far apart.
    pub in_a_row: u32,
    /// In any 24 hours.
    pub per_day: u32,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { in_a_row: 3, per_day: 10 }
    }
}

/// One refusal, kept for the person who will judge.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Evidence {
    /// When it came.
    pub at: SystemTime,
    /// What had been asked for.
    pub url: String,
    /// What the site answered.
    pub refusal: Refusal,
}

/// A stop or an opt-out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Hold {
    /// When it began.
    pub since: SystemTime,
    /// Why.
    pub cause: Cause,
}

/// Why a site is on hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Cause {
    /// This many refusals in a row.
    InARow(u32),
    /// This many refusals in 24 hours.
    InADay(u32),
    /// The site's terms of use forbid automated access.
    Terms {
        /// Where they stand.
        url: String,
        /// The words that forbid it.
        clauses: Vec<String>,
    },
    /// The site has terms of use that the bot may not or cannot read.
    TermsUnread {
        /// Where they stand.
        url: String,
        /// What keeps the bot from reading them.
        why: String,
    },
    /// A person stopped the site.
    Stopped(Decision),
    /// A person recorded the owner's wish to be left out.
    OptedOut(Decision),
}

/// A named person's word, with a reason.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Decision {
    by: String,
    reason: String,
}

/// A decision lacked its name or its reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a decision needs a person's name and a reason, and neither may be blank")]
pub struct Unsigned;

impl Decision {
    /// Fails if either is blank.
    pub fn new(by: &str, reason: &str) -> Result<Self, Unsigned> {
        match (by.trim(), reason.trim()) {
            ("", _) | (_, "") => Err(Unsigned),
            (by, reason) => Ok(Self { by: by.to_owned(), reason: reason.to_owned() }),
        }
    }

    /// Who decided.
    pub fn by(&self) -> &str {
        &self.by
    }

    /// Why.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}

impl Standing {
    /// The current state.
    pub fn state(&self) -> State {
        match &self.hold {
            Some(Hold { cause: Cause::OptedOut(_), .. }) => State::OptedOut,
            Some(_) => State::Stopped,
            None if self.in_a_row > 0 => State::BackingOff,
            None => State::Active,
        }
    }

    /// What forbids all requests, if anything does.
    pub fn hold(&self) -> Option<&Hold> {
        self.hold.as_ref()
    }

    /// The refusals that count towards a stop or led to one, oldest first.
    pub fn evidence(&self) -> &[Evidence] {
        &self.refusals
    }

    /// Counts a refusal. Returns whether it is the one that stopped the site.
    pub fn refused(&mut self, evidence: Evidence, thresholds: Thresholds) -> bool {
        let now = evidence.at;
        self.refusals.push(evidence);
        if self.hold.is_some() {
            return false;
        }
        self.in_a_row = self.in_a_row.saturating_add(1);
        let today = self.refusals.iter().filter(|refusal| is_recent(refusal, now)).count();
        self.forget_old(now);
        if self.in_a_row >= thresholds.in_a_row {
            self.stop(Cause::InARow(self.in_a_row), now)
        } else if today >= thresholds.per_day as usize {
            self.stop(Cause::InADay(today as u32), now)
        } else {
            false
        }
    }

    /// Ends a row of refusals. Call it for content only: sites that block a bot often still serve robots.txt and sitemaps.
    pub fn served(&mut self, now: SystemTime) {
        if self.hold.is_none() {
            self.in_a_row = 0;
            self.forget_old(now);
        }
    }

    /// Puts the site on hold, and returns whether that changed anything.
    ///
    /// An earlier hold stays, with its evidence, unless the new one is the first opt-out.
    pub fn stop(&mut self, cause: Cause, now: SystemTime) -> bool {
        let first_opt_out = matches!(cause, Cause::OptedOut(_)) && self.state() != State::OptedOut;
        let applies = self.hold.is_none() || first_opt_out;
        if applies {
            self.hold = Some(Hold { since: now, cause });
        }
        applies
    }

    /// Lifts the hold and starts the counts afresh. Without a hold, nothing changes.
    pub fn resume(&mut self, _authority: &Decision) -> Option<Hold> {
        let hold = self.hold.take()?;
        *self = Self::default();
        Some(hold)
    }

    /// Moves the refusals along with a clock that was set forward by `step`, so that they count for a full day.
    pub fn follow_clock(&mut self, step: Duration) {
        if self.hold.is_none() {
            for refusal in &mut self.refusals {
                refusal.at = refusal.at.checked_add(step).unwrap_or(refusal.at);
            }
        }
    }

    fn forget_old(&mut self, now: SystemTime) {
        let before_row = self.refusals.len().saturating_sub(self.in_a_row as usize);
        let old = self.refusals[..before_row]
            .iter()
            .take_while(|refusal| !is_recent(refusal, now))
            .count();
        self.refusals.drain(..old);
    }
}

fn is_recent(refusal: &Evidence, now: SystemTime) -> bool {
    now.duration_since(refusal.at).unwrap_or_default() <= DAY
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InARow(1) | Self::InADay(1) => f.write_str("a refusal"),
            Self::InARow(count) => write!(f, "{count} refusals in a row"),
            Self::InADay(count) => write!(f, "{count} refusals in 24 hours"),
            Self::Terms { url, clauses } => {
                write!(f, "the terms of use at {url} say: \"{}\"", clauses.join("\" and \""))
            }
            Self::TermsUnread { url, why } => {
                write!(f, "a person has to read the terms of use at {url} ({why})")
            }
            Self::Stopped(decision) => write!(f, "stopped by {}: {}", decision.by, decision.reason),
            Self::OptedOut(decision) => {
                write!(f, "opt-out recorded by {}: {}", decision.by, decision.reason)
            }
        }
    }
}
