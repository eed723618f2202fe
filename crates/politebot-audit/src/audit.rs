use politebot_robots::Robots;

use crate::log::Hit;
use crate::{Log, checks};

const MOST_OFFENCES_SHOWN: usize = 10;

/// Each promise, judged from one log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Audit {
    /// Always the same promises, in the same order.
    pub findings: Vec<Finding>,
}

/// What a log shows about one promise.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// A short, stable name, such as `gap`.
    pub promise: &'static str,
    /// The promise in words.
    pub wording: String,
    /// Whether it was kept.
    pub verdict: Verdict,
    /// What was measured, or why nothing could be.
    pub detail: String,
    /// How many requests broke it.
    pub breaches: u64,
    /// The first ten of them.
    pub offences: Vec<Offence>,
}

/// Whether a promise was kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The log could have shown a breach, and shows none.
    Kept,
    /// It shows one.
    Broken,
    /// It cannot tell.
    NotJudgeable,
}

/// A request that broke a promise. Its text holds no control characters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Offence {
    /// Its line in an access log, counted from 1.
    pub line: Option<u64>,
    /// Its time, method, address and status.
    pub request: String,
    /// What was wrong with it.
    pub fault: String,
}

impl Audit {
    /// Judges a log. With the site's `robots` file, its Disallow and Crawl-delay lines are judged too, as they stand now.
    pub fn new(log: &Log, robots: Option<&[u8]>) -> Self {
        let robots = robots.map(|body| Robots::parse(body, log.policy.token()));
        let mut findings = checks::all(log, robots.as_ref());
        if log.requests() == 0 {
            let why = format!("the log has no request by {}", log.policy.token());
            findings = findings.into_iter().map(|finding| finding.unknown(&why)).collect();
        }
        Self { findings }
    }

    /// Whether no promise was broken.
    pub fn is_clean(&self) -> bool {
        self.findings.iter().all(|finding| finding.verdict != Verdict::Broken)
    }
}

impl Verdict {
    /// `kept`, `broken` or `not judgeable`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Kept => "kept",
            Self::Broken => "broken",
            Self::NotJudgeable => "not judgeable",
        }
    }
}

impl Finding {
    /// Kept, until a breach is added.
    pub(crate) fn new(promise: &'static str, wording: impl Into<String>) -> Self {
        Self {
            promise,
            wording: wording.into(),
            verdict: Verdict::Kept,
            detail: String::new(),
            breaches: 0,
            offences: Vec::new(),
        }
    }

    pub(crate) fn breach(&mut self, hit: &Hit, fault: impl FnOnce() -> String) {
        self.verdict = Verdict::Broken;
        self.breaches += 1;
        if self.offences.len() < MOST_OFFENCES_SHOWN {
            let fault = politebot_gate::printable(&fault()).into_owned();
            self.offences.push(Offence { line: hit.line, request: hit.describe(), fault });
        }
    }

    pub(crate) fn unknown(self, why: &str) -> Self {
        Self { verdict: Verdict::NotJudgeable, detail: why.to_owned(), ..self }
    }

    pub(crate) fn measured(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// For a promise that binds only in situations which the log may lack.
    pub(crate) fn tested(self, times: usize, situation: &str, otherwise: &str) -> Self {
        if times == 0 && self.verdict == Verdict::Kept {
            self.unknown(otherwise)
        } else {
            self.measured(crate::counted(times, situation))
        }
    }
}
