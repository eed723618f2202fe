//! Whether a request may go now. Every request of every client passes here.

use std::time::{Duration, SystemTime};

use http::Method;
use politebot_budget::{Limits, Reason, Ticket};
use politebot_robots::Signals;
use url::Url;

use super::{CLAIM_GRACE, Governed, Known, MOST_ERRORS, errors_in_run, reservation, terms_are_due};
use crate::address::is_private_host;
use crate::clock::{DAY, HOUR, after};
use crate::codec::digest;
use crate::policy::{Credential, Credentials, Day, SitePolicy, When};
use crate::request::{is_robots_url, origin, robots_url, shown};
use crate::state::ledger::{Ledger, Needs};
use crate::state::record::Claim;
use crate::{Delay, Denial, Error, Kind, LogEntry, Policy, Request, Run, Wait};

/// A lease outlasts the time-out by twice this: once for the commit, once for hanging up.
const LEASE_MARGIN: Duration = Duration::from_secs(1);
/// How soon to look whether another process has finished, at a site with no gap. Later looks are rarer.
const SHORTEST_POLL: Duration = Duration::from_millis(25);

/// One address on its way through redirects and a retry.
#[derive(Clone)]
pub(crate) struct Job {
    pub url: Url,
    pub kind: Kind,
    pub site: SitePolicy,
    pub hops: u8,
    /// How the first try ended, once there has been one.
    pub first_try: Option<Error>,
    /// For a robots.txt being read: the origins that the result will govern.
    pub governs: Vec<Governed>,
}

impl Job {
    pub(crate) fn new(policy: &Policy, url: Url, kind: Kind) -> Self {
        let kind = if kind != Kind::Robots && policy.feed_owner(&url).is_some() {
            Kind::Feed
        } else {
            kind
        };
        Self {
            site: policy.site(&crate::Site::of(&url)),
            url,
            kind,
            hops: 0,
            first_try: None,
            governs: Vec::new(),
        }
    }

    /// A request's own job, and the shop that it is made for.
    pub(crate) fn first(policy: &Policy, request: &Request) -> (Self, SitePolicy) {
        let job = Self::new(policy, request.url.clone(), request.kind);
        let owner = request.owner.as_ref().map(|site| policy.site(site));
        let home = owner
            .or_else(|| policy.feed_owner(&request.url).cloned())
            .unwrap_or_else(|| job.site.clone());
        (job, home)
    }

    fn robots_for(other: &Self) -> Self {
        let governs =
            vec![Governed { site: other.site.clone(), origin: origin(&other.url).to_owned() }];
        Self {
            url: robots_url(&other.url),
            kind: Kind::Robots,
            site: other.site.clone(),
            hops: 0,
            first_try: None,
            governs,
        }
    }
}

/// A question to the rules.
pub(crate) struct Ask<'a> {
    pub request: &'a Request,
    /// `None` asks what a new run would find, going by the stored robots.txt.
    pub run: Option<&'a Run>,
    /// The caller's own first, then each robots.txt that the one before is waiting for.
    pub jobs: &'a [Job],
    /// The shop that the request is made for.
    pub home: &'a SitePolicy,
    pub waited: Option<(Duration, &'a Delay)>,
}

pub(crate) enum Verdict {
    Send(Box<Grant>),
    Wait(Wait),
    /// The caller asked for robots.txt, and here it is.
    Robots(Known),
    End(Error),
}

/// A charge and a lease.
pub(crate) struct Grant {
    /// A robots.txt that has to go first.
    pub first: Option<Job>,
    /// One for each of the site's names.
    pub tickets: Vec<Ticket>,
    pub entry: LogEntry,
    pub tag: i64,
    pub credential: Option<Credential>,
    pub signals: Signals,
    /// In steady time. Past this the lease is about to lapse.
    pub deadline: Duration,
}

/// What is left once nothing forbids the request.
pub(crate) struct Cleared {
    pub needs_robots: bool,
    pub robots: Option<Known>,
    pub wait: Option<Wait>,
    limits: Limits,
    signals: Signals,
}

impl Ask<'_> {
    pub(crate) fn needs(&self) -> Needs {
        let claimed = self.request.claim.as_ref().map(|(key, _)| key.clone());
        Needs { claimed, ..Needs::default() }.with(&self.job().site).with(self.home)
    }

    pub(crate) fn decide(
        &self,
        ledger: &mut Ledger<'_>,
        credentials: &Credentials,
    ) -> Result<Verdict, politebot_store::Error> {
        Ok(match self.judge(ledger) {
            Ok(Cleared { robots: Some(known), .. }) if self.wants_robots() => {
                Verdict::Robots(known)
            }
            Ok(Cleared { wait: Some(wait), .. }) => Verdict::Wait(wait),
            Ok(cleared) => self.grant(ledger, cleared, credentials),
            Err(Error::Store(error)) => return Err(error),
            Err(error) => Verdict::End(error),
        })
    }

    pub(crate) fn judge(&self, ledger: &Ledger<'_>) -> Result<Cleared, Error> {
        let (job, policy, now) = (self.job(), &ledger.state.policy, ledger.now);
        if !policy.settings().network.allow_private && is_private_host(&job.url) {
            return Err(Denial::PrivateAddress.into());
        }
        if let Some((scope, hold)) = ledger.hold(self.home).or_else(|| ledger.hold(&job.site)) {
            return Err(Denial::Held { scope, hold: Box::new(hold.clone()) }.into());
        }
        if !is_robots_url(&job.url) {
            job.site.check_scope_of(&job.url, policy.feed_owner(&self.request.url).is_some())?;
        }
        if self
            .request
            .claim
            .as_ref()
            .is_some_and(|(_, version)| *version != ledger.claimed_version)
        {
            return Err(Denial::AlreadyDone.into());
        }
        self.check_schedule(ledger)?;
        // A page that a redirect finds at another shop is under that shop's terms too.
        for (site, binds) in
            [(self.home, job.kind.is_content()), (&job.site, job.kind == Kind::Page)]
        {
            if binds && terms_are_due(ledger, site, Duration::ZERO) {
                return Err(Denial::TermsUnread(site.site().clone()).into());
            }
        }

        let is_governed = self.is_governed();
        let robots =
            if is_governed { Known::find(ledger, &job.site, &job.url, self.run)? } else { None };
        let needs_robots = is_governed && robots.is_none();
        // A Crawl-delay of years must not keep us from ever learning that it was a slip.
        let mut crawl_delay = crawl_delay(ledger, &job.site).min(DAY);
        let (mut signals, mut closed) = (Signals::default(), None);
        if let Some(known) = &robots {
            if self.wants_robots() {
                return Ok(Cleared {
                    needs_robots,
                    robots,
                    wait: None,
                    limits: Limits::default(),
                    signals,
                });
            }
            known.allows(&job.site, &job.url)?;
            if job.kind.is_content() {
                signals = known.file.rules.signals(job.url.as_str());
                reservation(policy, &signals)?;
            }
            crawl_delay = crawl_delay.max(known.file.rules.gap_at(now.wall).unwrap_or_default());
            closed = known
                .file
                .rules
                .next_visit(now.wall)
                .map(|opens| ledger.wait_until(opens, Delay::VisitTime));
        }
        self.check_errors(ledger)?;
        let limits = job.site.limits(crawl_delay);
        let waits =
            [closed, self.rival_claim(ledger), pace_wait(ledger, &job.site, Some(crawl_delay))];
        let wait = waits
            .into_iter()
            .flatten()
            .map(|wait| self.bearable(ledger, wait, &limits))
            .collect::<Result<Vec<_>, _>>()?;
        Ok(Cleared {
            needs_robots,
            robots,
            wait: wait.into_iter().max_by_key(|wait| wait.duration),
            limits,
            signals,
        })
    }

    fn job(&self) -> &Job {
        &self.jobs[self.jobs.len() - 1]
    }

    fn wants_robots(&self) -> bool {
        self.jobs.len() == 1 && self.request.kind == Kind::Robots
    }

    /// All but robots.txt itself, and the places that it redirects to on an origin whose rules it will become.
    fn is_governed(&self) -> bool {
        let url = &self.job().url;
        let being_read = self
            .jobs
            .iter()
            .flat_map(|job| &job.governs)
            .any(|governed| governed.origin == origin(url));
        !being_read
    }

    fn check_schedule(&self, ledger: &Ledger<'_>) -> Result<(), Error> {
        let (schedule, now) = (&ledger.state.policy.settings().schedule, ledger.now);
        if let Some(window) = schedule.start_between {
            let longest_pause = HOUR.max(2 * self.job().site.pace().max_wait);
            if !window.contains(now.wall)
                && !self.run.is_some_and(|run| run.is_under_way(now, longest_pause))
            {
                return Err(Error::Deferred(
                    ledger.wait_until(window.next_opening(now.wall), Delay::StartWindow(window)),
                ));
            }
            self.run.inspect(|run| run.note_activity(now));
        }
        let Some(days) = schedule.page_days.as_ref().filter(|_| self.jobs[0].kind == Kind::Page)
        else {
            return Ok(());
        };
        if days.contains(&Day::of(now.wall)) {
            return Ok(());
        }
        let today = now.wall.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
            / DAY.as_secs();
        let midnights = (today + 1..=today + 7)
            .map(|day| after(SystemTime::UNIX_EPOCH, Duration::from_secs(day * DAY.as_secs())));
        let midnight = midnights
            .into_iter()
            .find(|&midnight| days.contains(&Day::of(midnight)))
            .unwrap_or(now.wall);
        let closed = schedule.start_between.filter(|window| !window.contains(midnight));
        Err(Error::Deferred(ledger.wait_until(
            closed.map_or(midnight, |window| window.next_opening(midnight)),
            Delay::PageDay,
        )))
    }

    /// A run that never ends, as in a long-lived client, tries again after an hour.
    fn check_errors(&self, ledger: &Ledger<'_>) -> Result<(), Error> {
        let record = ledger.record(self.job().site.site());
        match (self.run, record.errors) {
            (Some(run), Some((count, last)))
                if errors_in_run(record, run, ledger.now) >= MOST_ERRORS
                    && last.age(ledger.now) < HOUR =>
            {
                Err(Error::Deferred(ledger.wait_until(after(last.at, HOUR), Delay::Errors(count))))
            }
            _ => Ok(()),
        }
    }

    fn rival_claim(&self, ledger: &Ledger<'_>) -> Option<Wait> {
        let (work, run) = (self.work()?, self.run?.id());
        let claims = &ledger.record(self.home.site()).claims;
        let claim = claims.iter().find(|claim| {
            claim.work == work && claim.run != run && claim.until > ledger.now.wall
        })?;
        Some(ledger.wait_until(claim.until, Delay::Claimed))
    }

    pub(crate) fn work(&self) -> Option<u64> {
        self.request
            .claim
            .as_ref()
            .map(|(key, version)| digest(&[key.as_bytes(), &version.to_le_bytes()]))
    }

    /// Turns a wait that would pass `max_wait` into a deferral.
    fn bearable(&self, ledger: &Ledger<'_>, wait: Wait, limits: &Limits) -> Result<Wait, Error> {
        let waited = self.waited.map_or(Duration::ZERO, |(waited, _)| waited);
        let next_look = if matches!(wait.reason, Delay::Pace(Reason::Busy) | Delay::Claimed) {
            // These usually end early, and a whole gap follows them, so looking once a gap loses nothing.
            let poll = limits
                .min_gap
                .max(limits.crawl_delay)
                .max((waited / 8).clamp(SHORTEST_POLL, 40 * SHORTEST_POLL))
                .min(wait.duration);
            ledger.wait_until(after(ledger.now.wall, poll), wait.reason.clone())
        } else {
            wait.clone()
        };

        if waited + next_look.duration > self.job().site.pace().max_wait {
            Err(Error::Deferred(wait))
        } else {
            Ok(next_look)
        }
    }

    fn grant(
        &self,
        ledger: &mut Ledger<'_>,
        cleared: Cleared,
        credentials: &Credentials,
    ) -> Verdict {
        let (state, now) = (ledger.state, ledger.now);
        let first = cleared.needs_robots.then(|| Job::robots_for(self.job()));
        let job = first.as_ref().unwrap_or(self.job());
        let usable = state.policy.settings().network.timeout + LEASE_MARGIN;
        let lease = usable + LEASE_MARGIN;
        let start = |name| ledger.edit(name).budget.start(&cleared.limits, now.wall, lease);
        let tickets = job
            .site
            .names()
            .iter()
            .map(start)
            .collect::<Result<_, _>>()
            .expect("the pace was judged at this same time");
        if let Some((work, run)) = self.work().zip(self.run) {
            let claim = Claim { work, run: run.id(), until: after(now.wall, lease + CLAIM_GRACE) };
            ledger.edit(self.home.site()).set_claim(run.id(), Some(claim), now.wall);
        }
        let credential = credentials.choose(
            &job.site,
            &job.url,
            signs_for(ledger, &job.site),
            state.clock.now(),
        );
        let entry = LogEntry {
            time: now.wall,
            site: job.site.site().clone(),
            bot: state.policy.token().to_owned(),
            method: if job.kind == Kind::Robots {
                Method::GET
            } else {
                self.request.method.clone()
            },
            url: shown(&job.url, job.kind),
            kind: job.kind,
            signed: credential.is_some(),
            wait: self.waited.map(|(waited, reason)| (waited, reason.to_string())),
            answer: None,
        };
        let tag = state.next_id() as i64;
        ledger.change.log.push(entry.to_row(tag));
        let deadline = now.steady + usable;
        Verdict::Send(Box::new(Grant {
            first,
            tickets,
            entry,
            tag,
            credential,
            signals: cleared.signals,
            deadline,
        }))
    }
}

impl Ledger<'_> {
    pub(crate) fn wait_until(&self, until: SystemTime, reason: Delay) -> Wait {
        Wait { until, duration: until.duration_since(self.now.wall).unwrap_or_default(), reason }
    }
}

fn crawl_delay(ledger: &Ledger<'_>, site: &SitePolicy) -> Duration {
    ledger
        .records(site)
        .map(|record| record.crawl_delay(ledger.state.bot, ledger.now))
        .max()
        .unwrap_or_default()
}

/// The longest wait under any of the site's names. Without a `delay`, the last known Crawl-delay applies.
pub(crate) fn pace_wait(
    ledger: &Ledger<'_>,
    site: &SitePolicy,
    delay: Option<Duration>,
) -> Option<Wait> {
    let limits = site.limits(delay.unwrap_or_else(|| crawl_delay(ledger, site)));
    let wait = ledger
        .records(site)
        .filter_map(|record| record.budget.wait(&limits, ledger.now.wall))
        .max_by_key(|wait| wait.until)?;
    Some(ledger.wait_until(wait.until, Delay::Pace(wait.reason)))
}

/// Whether the policy has the bot sign for this site with its own key.
pub(crate) fn signs_for(ledger: &Ledger<'_>, site: &SitePolicy) -> bool {
    let asks = || {
        site.names().iter().any(|name| politebot_auth::asks::by_host(name.as_str()))
            || ledger.records(site).any(|record| record.asks_signature)
    };
    match (ledger.state.policy.signs(), site.settings().and_then(|settings| settings.sign)) {
        (When::Never, _) => false,
        (_, Some(sign)) => sign,
        (When::Always, None) => true,
        (When::Platforms, None) => asks(),
    }
}
