//! Where things stand, without sending anything.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use politebot_budget::{Reason, Used};
use politebot_refusal::{Evidence, Hold, State};

use super::{Operator, Scope, TermsReading};
use crate::clock::DAY;
use crate::policy::SitePolicy;
use crate::rules::{Ask, Job, Known, pace_wait, signs_for, terms_are_due};
use crate::state::ledger::{Ledger, Needs};
use crate::state::record::SITE_PREFIX;
use crate::state::scan;
use crate::{Delay, Error, Request, Site, Wait};

/// A site's state in a word, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SiteState {
    /// It awaits a person.
    Stopped,
    /// It is held up by more than the usual gap: a cap, a back-off, or its own request for a pause.
    Waiting,
    /// Requests go at the usual pace.
    Active,
    /// Its owner asked to be left out.
    OptedOut,
}

impl SiteState {
    /// `stopped`, `waiting`, `active` or `opted_out`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Stopped => "stopped",
            Self::Waiting => "waiting",
            Self::Active => "active",
            Self::OptedOut => "opted_out",
        }
    }
}

/// All that the state knows of one site.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SiteStatus {
    /// The site, with its limits and permission.
    pub policy: SitePolicy,
    /// The time of this status, by the store's clock.
    pub at: SystemTime,
    /// Its state.
    pub state: SiteState,
    /// What forbids all requests, and what that was put on.
    pub hold: Option<(Scope, Hold)>,
    /// The refusals that count towards a stop or led to one.
    pub evidence: Vec<Evidence>,
    /// Requests made lately, by all bots that share the state.
    pub used: Used,
    /// What the next request has to wait for, a hold aside.
    pub wait: Option<Wait>,
    /// Whether its requests are signed with the bot's key.
    pub signed: bool,
    /// The latest look at its terms of use.
    pub terms: Option<TermsReading>,
    /// Whether a run that starts now has to read them first.
    pub terms_due: bool,
}

impl SiteStatus {
    /// Requests left under the daily cap.
    pub fn left_today(&self) -> u64 {
        u64::from(self.policy.pace().per_day).saturating_sub(self.used.day)
    }
}

/// What the gate would do with a request now.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// Its site.
    pub status: SiteStatus,
    /// `Ok` if it would be sent, with any wait before that. Otherwise the denial or deferral.
    pub verdict: Result<Option<Wait>, Error>,
    /// When the robots.txt that the verdict rests on was read. `None` if there is no copy from the last day, so that the file
    /// could still forbid the request. A new run reads it again in any case.
    pub robots_read: Option<SystemTime>,
    /// The number and text of the robots.txt line that decides, if one matches.
    pub robots_line: Option<(u32, String)>,
}

impl Operator {
    /// One site's status. A site never visited is active, with nothing used.
    pub fn status(&self, site: &Site) -> Result<SiteStatus, politebot_store::Error> {
        let site = self.state.policy.site(site);
        self.state.inspect(&Needs::default().with(&site), |ledger| status(ledger, &site))
    }

    /// Every site that is listed, visited or opted out, those awaiting a person first.
    pub fn statuses(&self) -> Result<Vec<SiteStatus>, politebot_store::Error> {
        let (state, policy) = (&*self.state, &self.state.policy);
        let (snapshot, _) = state.read(&[])?;
        let listed = policy.sites().iter().map(|site| site.site().clone());
        let mut unseen: BTreeSet<Site> = listed
            .chain(snapshot.orders.domains().map(|name| policy.site(&name).site().clone()))
            .collect();
        let mut statuses = Vec::new();
        for row in scan(&*state.store, SITE_PREFIX) {
            let (key, record) = row?;
            let site = policy.site(&Site::from_stored(&key[SITE_PREFIX.len()..]));
            if let [name] = site.names() {
                unseen.remove(name);
                statuses.push(status(
                    &Ledger::new(state, &snapshot, [(name, Some(&record))].into_iter())?,
                    &site,
                ));
            }
        }
        for site in unseen {
            statuses.push(self.status(&site)?);
        }
        statuses.sort_by(|a, b| (a.state, a.policy.site()).cmp(&(b.state, b.policy.site())));
        Ok(statuses)
    }

    /// What the gate would do with this request now, and why. It sends nothing and stores nothing.
    pub fn explain(&self, request: &Request) -> Result<Explanation, politebot_store::Error> {
        let policy = &self.state.policy;
        let (job, home) = Job::first(policy, request);
        let request = Request { claim: None, ..request.clone() };
        let ask = Ask {
            request: &request,
            run: request.run.as_ref(),
            jobs: std::slice::from_ref(&job),
            home: &home,
            waited: None,
        };
        let explanation = self.state.inspect(&ask.needs(), |ledger| {
            let robots = Known::find(ledger, &job.site, &job.url, None).ok().flatten();
            Explanation {
                status: status(ledger, &job.site),
                verdict: ask.judge(ledger).map(|cleared| cleared.wait),
                robots_read: robots.as_ref().map(|known| known.mark.at),
                robots_line: robots.and_then(|known| known.deciding_line(&job.url)),
            }
        })?;
        if let Err(Error::Store(error)) = explanation.verdict {
            Err(error)
        } else {
            Ok(explanation)
        }
    }
}

fn status(ledger: &Ledger<'_>, site: &SitePolicy) -> SiteStatus {
    let (record, now) = (ledger.record(site.site()), ledger.now.wall);
    let hold = ledger.hold(site).map(|(scope, hold)| (scope, hold.clone()));
    let wait = pace_wait(ledger, site, None);
    let in_trouble = record.errors.is_some() || record.standing.state() == State::BackingOff;
    let is_unusual = |wait: &Wait| match wait.reason {
        Delay::Pace(Reason::Busy | Reason::Gap | Reason::SlowSite) => false,
        Delay::Pace(Reason::CrawlDelay) => wait.duration > site.pace().max_wait,
        Delay::Pace(Reason::Backoff) => in_trouble || wait.duration > Duration::from_secs(60),
        _ => true,
    };
    let state = match &hold {
        Some((Scope::Domain(_), _)) => SiteState::OptedOut,
        Some(_) => SiteState::Stopped,
        None if wait.as_ref().is_some_and(is_unusual) => SiteState::Waiting,
        None => SiteState::Active,
    };
    let refused = ledger
        .records(site)
        .map(|record| &record.standing)
        .max_by_key(|standing| standing.evidence().len());
    SiteStatus {
        policy: site.clone(),
        at: now,
        state,
        hold,
        evidence: refused.map(|standing| standing.evidence().to_vec()).unwrap_or_default(),
        used: ledger
            .records(site)
            .map(|record| record.budget.used(now))
            .max_by_key(|used| used.day)
            .unwrap_or_default(),
        wait,
        signed: signs_for(ledger, site),
        terms: record
            .terms
            .as_ref()
            .map(|terms| TermsReading { at: terms.read, finding: terms.finding.clone() }),
        // A day early, so that they do not fall due in the middle of a run.
        terms_due: terms_are_due(ledger, site, DAY),
    }
}
