//! What goes into a decision, and what comes out.

use std::fmt;
use std::time::{Duration, SystemTime};

/// The pace promised to a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Limits {
    /// The least time from the end of one response to the next request.
    pub min_gap: Duration,
    /// The gap that the site itself asks for, in robots.txt.
    pub crawl_delay: Duration,
    /// The most requests in any 60 seconds. Zero allows none.
    pub per_minute: u32,
    /// The most requests in any 24 hours. Zero allows none.
    pub per_day: u32,
    /// The wait after a first failure.
    pub backoff: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            min_gap: Duration::from_millis(7500),
            crawl_delay: Duration::ZERO,
            per_minute: 8,
            per_day: 3000,
            backoff: Duration::from_secs(30),
        }
    }
}

/// A "not yet".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    /// When this reason ends. For [`Reason::Busy`] that is the end of the lease; the request will usually finish sooner.
    pub until: SystemTime,
    /// The rule that holds the request longest.
    pub reason: Reason,
}

/// Why a request has to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Reason {
    /// Another request to the site is under way.
    Busy,
    /// [`Limits::min_gap`].
    Gap,
    /// [`Limits::crawl_delay`].
    CrawlDelay,
    /// The site has been answering slowly.
    SlowSite,
    /// The last request failed or was refused.
    Backoff,
    /// [`Limits::per_minute`].
    MinuteCap,
    /// [`Limits::per_day`].
    DayCap,
    /// The site sent `Retry-After`.
    RetryAfter,
    /// The site said that its rate limit is used up.
    RateLimit,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Busy => "another request to the site is under way",
            Self::Gap => "the gap between requests (min_gap)",
            Self::CrawlDelay => "the site's Crawl-delay",
            Self::SlowSite => "the site is answering slowly",
            Self::Backoff => "back-off after an error or refusal",
            Self::MinuteCap => "the minute's budget (per_minute) is used up",
            Self::DayCap => "the day's budget (per_day) is used up",
            Self::RetryAfter => "the site's Retry-After",
            Self::RateLimit => "the site's RateLimit header",
        })
    }
}

/// A site's request to be left alone for a while.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Silence {
    /// From `Retry-After`.
    RetryAfter(Duration),
    /// From an exhausted rate limit.
    RateLimit(Duration),
}

impl Silence {
    /// How long the site asked for.
    pub fn duration(self) -> Duration {
        let (Self::RetryAfter(duration) | Self::RateLimit(duration)) = self;
        duration
    }
}

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Answer {
    pub(crate) took: Option<Duration>,
    pub(crate) failed: Option<bool>,
    pub(crate) silence: Option<Silence>,
}

impl Answer {
    /// The site answered normally, a 404 included. Clears the back-off.
    pub fn success(took: Duration) -> Self {
        Self { took: Some(took), failed: Some(false), silence: None }
    }

    /// An error, a time-out or a refusal. Doubles the back-off.
    pub fn failure(took: Duration) -> Self {
        Self { took: Some(took), failed: Some(true), silence: None }
    }

    /// Says nothing of the site's health: the caller gave up first, or the site only redirected.
    pub fn inconclusive() -> Self {
        Self { took: None, failed: None, silence: None }
    }

    /// Sets the response time.
    #[must_use]
    pub fn after(self, took: Duration) -> Self {
        Self { took: Some(took), ..self }
    }

    /// Adds the wait that the response asked for.
    #[must_use]
    pub fn with_silence(self, silence: Option<Silence>) -> Self {
        Self { silence, ..self }
    }
}
