//! A person's side of the state.

mod event;
mod status;
mod terms;

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use politebot_refusal::{Cause, Decision, Hold};
use politebot_store::{Error, LogQuery, Store};

pub use event::{Action, Event, Scope};
pub use status::{Explanation, SiteState, SiteStatus};
pub use terms::{TermsFinding, TermsReading};

use crate::policy::SitePolicy;
use crate::state::ledger::{Ledger, Needs};
use crate::state::{State, scan, scan_log};
use crate::{Clock, LogEntry, Policy, Site};

/// Status, the log, stops, resumes and opt-outs. It needs no key, sends nothing, and blocks for as long as the store does.
///
/// A decision reaches every crawler on the same state before its next request.
#[derive(Clone)]
pub struct Operator {
    pub(crate) state: Arc<State>,
}

/// Why an opt-out was not recorded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OperatorError {
    /// It would take down every shop under a top-level domain.
    #[error("{0} is a top-level domain, not a shop's")]
    TopLevelDomain(Site),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] Error),
}

impl Operator {
    /// Opens the state for a person. A gate has [its own](crate::Gate::operator).
    pub fn new(policy: Policy, store: impl Store) -> Self {
        Self { state: Arc::new(State::new(policy, Arc::new(store), Clock::system(), None)) }
    }

    /// Its policy.
    pub fn policy(&self) -> &Policy {
        &self.state.policy
    }

    /// Stops a site until a person resumes it. Returns `false` if it was stopped already.
    pub fn stop(&self, site: &Site, decision: &Decision) -> Result<bool, Error> {
        let (site, cause) = (self.state.policy.site(site), Cause::Stopped(decision.clone()));
        self.state.transact_one(Needs::default().with(&site), |ledger| {
            Ok(stop_site(ledger, &site, &cause))
        })
    }

    /// Stops every site, also those not yet visited. Returns `false` if that stop was in force already.
    pub fn stop_all(&self, decision: &Decision) -> Result<bool, Error> {
        self.state.transact_one(Needs::default(), |ledger| {
            Ok(give_order(ledger, None, Cause::Stopped(decision.clone())))
        })
    }

    /// Records that a domain and its subdomains want to be left out. That covers the shop's aliases and its feed, and the next
    /// crawl reports its products as removed. Returns `false` if it was recorded already.
    pub fn opt_out(&self, domain: &Site, decision: &Decision) -> Result<bool, OperatorError> {
        if domain.is_top_level() {
            return Err(OperatorError::TopLevelDomain(domain.clone()));
        }
        let site = self.state.policy.site(domain);
        let order_all = |ledger: &mut Ledger<'_>| {
            let given = site
                .names()
                .iter()
                .filter(|name| give_order(ledger, Some(name), Cause::OptedOut(decision.clone())));
            Ok(given.count() > 0)
        };
        Ok(self.state.transact_one(Needs::default(), order_all)?)
    }

    /// Lifts the site's own stop and its own opt-out, and returns what it lifted. After a stop over terms of use, this accepts
    /// the quoted clauses. A parent domain's opt-out and the stop of everything stay.
    pub fn resume(&self, site: &Site, decision: &Decision) -> Result<Vec<Hold>, Error> {
        let site = self.state.policy.site(site);
        self.state.transact_one(Needs::default().with(&site), |ledger| {
            let mut lifted = Vec::new();
            for name in site.names() {
                if ledger.record(name).standing.hold().is_some() {
                    lifted.extend(ledger.edit(name).standing.resume(decision));
                }
            }
            if let Some(terms) =
                lifted.iter().find_map(|hold| terms::accepted_by_resuming(&hold.cause))
            {
                ledger.edit(site.site()).accepted_terms = Some(terms);
            }
            if !lifted.is_empty() {
                ledger.note(Scope::Site(site.site().clone()), Action::Resumed(decision.clone()));
            }
            lifted.extend(
                site.names().iter().filter_map(|name| lift_order(ledger, Some(name), decision)),
            );
            lifted.dedup();
            Ok(lifted)
        })
    }

    /// Lifts the stop of everything, and returns it. Sites that are stopped for their own reasons stay so.
    pub fn resume_all(&self, decision: &Decision) -> Result<Option<Hold>, Error> {
        self.state.transact_one(Needs::default(), |ledger| Ok(lift_order(ledger, None, decision)))
    }

    /// The logged requests of every bot on this state, oldest first, both ends included.
    pub fn log(
        &self,
        site: Option<&Site>,
        since: Option<SystemTime>,
        until: Option<SystemTime>,
    ) -> impl Iterator<Item = Result<LogEntry, Error>> + use<'_> {
        let site = site.map(|site| self.state.policy.site(site));
        let sites = site.iter().flat_map(SitePolicy::names).map(Site::to_string).collect();
        scan_log(&*self.state.store, LogQuery { sites, ..LogQuery::between(since, until) })
            .map(|row| LogEntry::from_row(row?))
    }

    /// Every stop, resume and opt-out that has touched the site, or any site, oldest first.
    pub fn history(&self, site: Option<&Site>) -> Result<Vec<Event>, Error> {
        let site = site.map(|site| self.state.policy.site(site));
        let events = scan(&*self.state.store, event::EVENT_PREFIX).map(|row| {
            let (key, record) = row?;
            Event::from_record(&key, &record.value)
        });
        events.filter(|event| !matches!((event, &site), (Ok(event), Some(site)) if !event.scope.covers(site))).collect()
    }
}

fn stop_site(ledger: &mut Ledger<'_>, site: &SitePolicy, cause: &Cause) -> bool {
    let (now, mut action) = (ledger.now.wall, None);
    for name in site.names() {
        let standing = &mut ledger.edit(name).standing;
        if standing.stop(cause.clone(), now) {
            action = action.or_else(|| Action::held(standing));
        }
    }
    action.map(|action| ledger.note(Scope::Site(site.site().clone()), action)).is_some()
}

fn give_order(ledger: &mut Ledger<'_>, domain: Option<&Site>, cause: Cause) -> bool {
    let mut standing = ledger.orders().standing(domain);
    let is_new = standing.stop(cause, ledger.now.wall);
    if let Some(action) = Action::held(&standing).filter(|_| is_new) {
        ledger.change =
            ledger.orders().write(std::mem::take(&mut ledger.change), domain, &standing);
        ledger.note(order_scope(domain), action);
    }
    is_new
}

fn lift_order(ledger: &mut Ledger<'_>, domain: Option<&Site>, decision: &Decision) -> Option<Hold> {
    let mut standing = ledger.orders().standing(domain);
    let hold = standing.resume(decision)?;
    ledger.change = ledger.orders().write(std::mem::take(&mut ledger.change), domain, &standing);
    ledger.note(order_scope(domain), Action::Resumed(decision.clone()));
    Some(hold)
}

fn order_scope(domain: Option<&Site>) -> Scope {
    domain.cloned().map_or(Scope::Everything, Scope::Domain)
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Operator").field(&self.state.store).finish()
    }
}
