//! Requests by site and time, from either kind of log.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use politebot_gate::policy::SitePolicy;
use politebot_gate::{Event, Kind, LogEntry, Policy, Site, format_time, printable};

/// Microseconds since 1970.
pub(crate) type Micros = i64;
pub(crate) const SECOND: Micros = 1_000_000;
pub(crate) const MINUTE: Micros = 60 * SECOND;
pub(crate) const HOUR: Micros = 60 * MINUTE;
pub(crate) const DAY: Micros = 24 * HOUR;

/// Stands in for a feed's path and query, as in the bot's own log.
pub(crate) const FEED: &str = "/[feed]";

/// A bot's requests, ready to be judged against its policy.
#[derive(Debug)]
pub struct Log {
    pub(crate) policy: Policy,
    pub(crate) sites: Vec<SiteLog>,
    pub(crate) history: Vec<Event>,
    pub(crate) source: Source,
    /// The first moment that the log covers.
    pub(crate) begins: Micros,
    pub(crate) unreadable_lines: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    /// The bot's own log, of all sites or of one.
    Own {
        whole: bool,
    },
    Access {
        names_site: bool,
    },
}

#[derive(Debug)]
pub(crate) struct SiteLog {
    pub policy: SitePolicy,
    /// Oldest first.
    pub hits: Vec<Hit>,
}

#[derive(Debug)]
pub(crate) struct Hit {
    /// In an access log: the start or the end, rounded down to a second.
    pub time: Micros,
    pub end: Option<Micros>,
    /// Counted from 1, in an access log.
    pub line: Option<u64>,
    pub method: Method,
    /// An address, or in an access log a path.
    pub target: Box<str>,
    /// In an access log, a guess from the path.
    pub kind: Kind,
    pub status: Option<u16>,
    pub answer: Answer,
    pub silence: Micros,
    pub signed: bool,
    /// Whether this policy's bot sent it, and not another that shares the state.
    pub is_ours: bool,
    /// The user agent, if it is not the policy's.
    pub other_agent: Option<Box<str>>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Get,
    Head,
    Other(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Good,
    Redirect,
    Error,
    Refusal,
    Unknown,
}

impl Log {
    /// From the bot's own log, as [`Operator::log`](politebot_gate::Operator::log) gives it for `site` or for all sites.
    pub fn from_entries<E>(
        entries: impl IntoIterator<Item = Result<LogEntry, E>>,
        policy: &Policy,
        site: Option<&Site>,
    ) -> Result<Self, E> {
        let mut sites = BTreeMap::<Site, Vec<Hit>>::new();
        for entry in entries {
            let entry = entry?;
            sites
                .entry(policy.site(&entry.site).site().clone())
                .or_default()
                .push(Hit::from_entry(entry, policy));
        }
        let begins = sites.values().flatten().map(|hit| hit.time).min().unwrap_or(0);
        Ok(Self::new(policy, sites, Source::Own { whole: site.is_none() }, begins))
    }

    /// Adds the stops and resumes, as [`Operator::history`](politebot_gate::Operator::history) gives them. Without them, a request
    /// after a stop counts as a breach even if a person had resumed the site.
    #[must_use]
    pub fn with_history(self, history: Vec<Event>) -> Self {
        Self { history, ..self }
    }

    /// Keeps only the requests from `since` to `until`, both included.
    #[must_use]
    pub fn between(mut self, since: Option<SystemTime>, until: Option<SystemTime>) -> Self {
        let range = since.map_or(Micros::MIN, micros)..=until.map_or(Micros::MAX, micros);
        self.sites.iter_mut().for_each(|site| site.hits.retain(|hit| range.contains(&hit.time)));
        self.sites.retain(|site| !site.hits.is_empty());
        Self { begins: self.begins.max(*range.start()), ..self }
    }

    /// How many requests this policy's bot made.
    pub fn requests(&self) -> usize {
        self.our_hits().count()
    }

    /// How many sites it made them to.
    pub fn sites(&self) -> usize {
        self.sites.len()
    }

    /// How many lines of an access log were in no known format, and left out.
    pub fn unreadable_lines(&self) -> u64 {
        self.unreadable_lines
    }

    pub(crate) fn new(
        policy: &Policy,
        sites: BTreeMap<Site, Vec<Hit>>,
        source: Source,
        begins: Micros,
    ) -> Self {
        let site_log = |(site, mut hits): (Site, Vec<Hit>)| {
            // Within one second, only the order of the lines says which came first.
            if hits.first().zip(hits.last()).is_some_and(|(first, last)| first.time > last.time)
                && hits.is_sorted_by_key(|hit| -hit.time)
            {
                hits.reverse();
            }
            hits.sort_by_key(|hit| hit.time);
            SiteLog { policy: policy.site(&site), hits }
        };
        let sites = sites
            .into_iter()
            .filter(|(_, hits)| hits.iter().any(|hit| hit.is_ours))
            .map(site_log)
            .collect();
        Self {
            policy: policy.clone(),
            sites,
            history: Vec::new(),
            source,
            begins,
            unreadable_lines: 0,
        }
    }

    pub(crate) fn our_hits(&self) -> impl Iterator<Item = &Hit> {
        self.sites.iter().flat_map(SiteLog::ours)
    }

    pub(crate) fn is_own(&self) -> bool {
        matches!(self.source, Source::Own { .. })
    }

    /// A request happened less than this after its timestamp.
    pub(crate) fn resolution(&self) -> Micros {
        if self.is_own() { 1 } else { SECOND }
    }
}

impl SiteLog {
    pub(crate) fn ours(&self) -> impl Iterator<Item = &Hit> {
        self.hits.iter().filter(|hit| hit.is_ours)
    }

    /// Each of our requests that has another before it, with the time from that one's end.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = (&Hit, Micros)> {
        let pairs = self.hits.windows(2).filter(|pair| pair[1].is_ours);
        pairs.map(|pair| (&pair[1], pair[1].time - pair[0].ended()))
    }

    /// Each of our requests, with how many requests certainly fell into the `window` that it ends, both ends included.
    pub(crate) fn counts(
        &self,
        window: Micros,
        resolution: Micros,
    ) -> impl Iterator<Item = (&Hit, usize)> {
        let mut first = 0;
        let counts = self.hits.iter().enumerate().map(move |(index, hit)| {
            while hit.time - self.hits[first].time + resolution - 1 > window {
                first += 1;
            }
            (hit, index + 1 - first)
        });
        counts.filter(|(hit, _)| hit.is_ours)
    }
}

impl Hit {
    fn from_entry(entry: LogEntry, policy: &Policy) -> Self {
        let (time, logged) = (micros(entry.time), entry.answer.as_ref());
        let (status, method) =
            (logged.and_then(|answer| answer.status), Method::new(entry.method.as_str()));
        let answer = match (logged, status) {
            (Some(answer), _) if answer.refused => Answer::Refusal,
            (Some(answer), _) if answer.failed => Answer::Error,
            (Some(answer), Some(status)) if answer.problem.is_none() => Answer::of(status, &method),
            _ => Answer::Unknown,
        };
        Self {
            time,
            end: logged.map(|answer| time + length(answer.took)),
            line: None,
            method,
            target: entry.url.into(),
            kind: entry.kind,
            status,
            answer,
            silence: logged.and_then(|answer| answer.silence).map_or(0, length),
            signed: entry.signed,
            is_ours: entry.bot == policy.token(),
            other_agent: None,
        }
    }

    pub(crate) fn ended(&self) -> Micros {
        self.end.unwrap_or(self.time)
    }

    /// Scheme, host and port. Empty in an access log.
    pub(crate) fn origin(&self) -> &str {
        let start =
            self.target.find("://").filter(|_| !self.target.starts_with('/')).map(|at| at + 3);
        start.map_or("", |start| {
            &self.target
                [..self.target[start..].find('/').map_or(self.target.len(), |end| start + end)]
        })
    }

    pub(crate) fn describe(&self) -> String {
        let status =
            self.status.map_or_else(|| "no answer".to_owned(), |status| status.to_string());
        printable(&format!(
            "{} {} {} {status}",
            format_time(system_time(self.time)),
            self.method.as_str(),
            self.target
        ))
        .into_owned()
    }
}

impl Method {
    pub(crate) fn new(text: &str) -> Self {
        match text {
            "GET" => Self::Get,
            "HEAD" => Self::Head,
            other => Self::Other(other.into()),
        }
    }

    fn as_str(&self) -> &str {
        match self {
            Self::Get => "GET",
            Self::Head => "HEAD",
            Self::Other(other) => other,
        }
    }
}

impl Answer {
    pub(crate) fn of(status: u16, method: &Method) -> Self {
        match status {
            // nginx logs 444 for a connection that it closed unanswered, and 499 for one that the client closed.
            401..=403 | 429 | 430 | 444 => Self::Refusal,
            499 | ..200 => Self::Unknown,
            501 if *method == Method::Head => Self::Good,
            500.. => Self::Error,
            301..=303 | 307 | 308 => Self::Redirect,
            _ => Self::Good,
        }
    }
}

pub(crate) fn micros(time: SystemTime) -> Micros {
    length(time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
}

/// Capped so that sums of a few cannot overflow.
pub(crate) fn length(duration: Duration) -> Micros {
    duration.as_micros().min(Micros::MAX as u128 / 16) as Micros
}

pub(crate) fn duration(micros: Micros) -> Duration {
    Duration::from_micros(micros.max(0) as u64)
}

pub(crate) fn system_time(micros: Micros) -> SystemTime {
    SystemTime::UNIX_EPOCH + duration(micros)
}
