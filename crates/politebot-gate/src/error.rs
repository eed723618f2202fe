//! Every way in which a fetch ends without a response.

use std::fmt;
use std::time::{Duration, SystemTime};

use politebot_refusal::{Cause, Hold, Refusal};
use politebot_robots::{DailyWindow, Purpose};

use crate::{Scope, Site, format_duration, format_time, printable};

/// Why there is no response: never, later, the site said no, it went wrong, or the store is down.
///
/// Messages hold no feed's secret, and no control character that a site sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Never, under today's rules.
    #[error("denied: {0}")]
    Denied(#[from] Denial),
    /// Later.
    #[error("deferred until {}: {}", format_time(.0.until), .0.reason)]
    Deferred(Wait),
    /// The site said no.
    #[error("refused: {0}")]
    Refused(Refusal),
    /// The request went wrong.
    #[error("failed: {0}")]
    Failed(#[from] Failure),
    /// The state could not be read or written, so nothing was sent.
    #[error(transparent)]
    Store(#[from] politebot_store::Error),
}

impl Error {
    /// `denied`, `deferred`, `refused` or `failed`.
    pub fn outcome(&self) -> &'static str {
        match self {
            Self::Denied(_) => "denied",
            Self::Deferred(_) => "deferred",
            Self::Refused(_) => "refused",
            Self::Failed(_) | Self::Store(_) => "failed",
        }
    }

    /// The status behind a refusal or a failure, if there was one.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused(refusal) => refusal.status,
            Self::Failed(Failure::Status(status)) => Some(*status),
            _ => None,
        }
    }

    /// The cause alone, without the outcome.
    pub fn reason(&self) -> String {
        match self {
            Self::Denied(denial) => denial.to_string(),
            Self::Deferred(wait) => wait.reason.to_string(),
            Self::Refused(refusal) => refusal.to_string(),
            Self::Failed(failure) => failure.to_string(),
            Self::Store(error) => error.to_string(),
        }
    }
}

/// The rule that forbids a request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Denial {
    /// The text is no http or https address.
    #[error("not a usable address: {0}")]
    BadAddress(String),
    /// Only GET and HEAD are sent.
    #[error("the method is {0}, and only GET and HEAD are sent")]
    Method(http::Method),
    /// The host is not on the public internet.
    #[error(
        "the host is a loopback, private or link-local address (network.allow_private permits those)"
    )]
    PrivateAddress,
    /// A cart, checkout, account, login or search address, a GET that changes state, or a tracking link.
    #[error("{0} addresses are never requested (scope.exempt makes exceptions)")]
    OffLimits(&'static str),
    /// One of the policy's own patterns.
    #[error("the policy's scope.never has {0:?}")]
    Excluded(String),
    /// robots.txt forbids it.
    #[error("robots.txt line {line}: {}", printable(.text))]
    Robots {
        /// Counted from 1.
        line: u32,
        /// That line.
        text: String,
    },
    /// The site reserves a use that the policy declares.
    #[error("the site reserves {purpose} ({})", printable(.statement))]
    Reserved {
        /// The use.
        purpose: Purpose,
        /// What the site said, and where.
        statement: String,
    },
    /// The policy checks terms of use, and this site's are due. A crawl of it reads them.
    #[error(
        "the terms of use of {0} have not been read in the last 30 days: crawl that site, or list it as an alias"
    )]
    TermsUnread(Site),
    /// A stop or an opt-out.
    #[error("{scope} is on hold since {}: {}", format_time(.hold.since), printable(&.hold.cause.to_string()))]
    Held {
        /// What the hold was put on.
        scope: Scope,
        /// Since when, and why.
        hold: Box<Hold>,
    },
    /// Another worker has done the work that this request claims.
    #[error("another worker has just fetched it")]
    AlreadyDone,
}

impl Denial {
    /// Whether the site has opted out.
    pub fn is_opt_out(&self) -> bool {
        matches!(self, Self::Held { hold, .. } if matches!(hold.cause, Cause::OptedOut(_)))
    }
}

/// A "not yet".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    /// The earliest moment worth asking again, by the store's clock.
    pub until: SystemTime,
    /// How far off that is. Sleep by this, since your clock may differ.
    pub duration: Duration,
    /// Why.
    pub reason: Delay,
}

/// Why a request cannot go yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delay {
    /// The site's budget.
    Pace(politebot_budget::Reason),
    /// robots.txt names hours for visits.
    VisitTime,
    /// Runs start only in this window.
    StartWindow(DailyWindow),
    /// Product pages are not read today.
    PageDay,
    /// This run could not read robots.txt, for this cause.
    RobotsUnreadable(String),
    /// This many errors in a row ended the site's run.
    Errors(u8),
    /// Another worker is fetching the same thing.
    Claimed,
}

impl fmt::Display for Delay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pace(reason) => reason.fmt(f),
            Self::VisitTime => f.write_str("the site's Visit-time"),
            Self::StartWindow(window) => write!(f, "runs start only {window} UTC (start_between)"),
            Self::PageDay => f.write_str("product pages are read on other days (page_days)"),
            Self::RobotsUnreadable(cause) => {
                write!(f, "robots.txt could not be read: {}", printable(cause))
            }
            Self::Errors(count) => write!(f, "{count} errors in a row ended this site's run"),
            Self::Claimed => f.write_str("another worker is fetching it"),
        }
    }
}

/// What went wrong with a request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// A server error.
    #[error("status {0}")]
    Status(u16),
    /// The whole response took longer than this.
    #[error("no complete answer within {} (network.timeout)", format_duration(*.0))]
    Timeout(Duration),
    /// No connection, or one that broke.
    #[error("{}", printable(.0))]
    Network(String),
    /// The body is larger than this many bytes, once decompressed.
    #[error("the body is larger than the limit of {} MiB", .0.div_ceil(1 << 20))]
    TooLarge(u64),
    /// The body expands more than this many times.
    #[error("the compressed body expands beyond the limit of {0} times its size")]
    Expansion(u64),
    /// The response makes no sense, for this reason.
    #[error("{}", printable(.0))]
    Unreadable(String),
    /// More redirects than this.
    #[error("more than {0} redirects (network.max_redirects)")]
    Redirects(u8),
    /// robots.txt could not be read, so no page may be.
    #[error("robots.txt could not be read: {}", printable(.0))]
    Robots(String),
    /// The request could not be built or signed.
    #[error("the request could not be made: {0}")]
    Unsendable(String),
    /// The caller gave the request up.
    #[error("given up before the answer was complete")]
    Abandoned,
}
