//! The rules: functions of the policy, the site's records, the event and the time.

mod admit;
mod off_limits;
mod robots;
mod settle;

pub(crate) use admit::{Ask, Grant, Job, Verdict, pace_wait, signs_for};
pub(crate) use off_limits::off_limits;
pub(crate) use robots::{Governed, Known, reservation};
pub(crate) use settle::{Ending, Exchange, Health, RobotsReading};

use std::time::Duration;

use crate::Run;
use crate::clock::{DAY, Moment};
use crate::codec::digest;
use crate::policy::{Covers, SitePolicy};
use crate::state::ledger::Ledger;
use crate::state::record::SiteRecord;

/// This many errors in a row end a site's run.
const MOST_ERRORS: u8 = 5;
/// How long a worker has to take a response before another may fetch it.
const CLAIM_GRACE: Duration = Duration::from_secs(5);
const TERMS_LAST: Duration = Duration::from_secs(30 * DAY.as_secs());

fn errors_in_run(record: &SiteRecord, run: &Run, now: Moment) -> u8 {
    record.errors.filter(|(_, last)| run.includes(*last, now)).map_or(0, |(count, _)| count)
}

/// Whether the site's terms have to be read, now or within `margin`.
pub(crate) fn terms_are_due(ledger: &Ledger<'_>, site: &SitePolicy, margin: Duration) -> bool {
    if !ledger.state.policy.settings().terms.check || site.is_permitted(Covers::Terms) {
        return false;
    }
    let record = ledger.record(site.site());
    record.terms.as_ref().is_none_or(|terms| {
        let age = ledger.now.wall.duration_since(terms.read).unwrap_or_default();
        let unjudged = terms.finding.to_judge(record.accepted_terms).is_some();
        age + margin >= TERMS_LAST || terms.configured != configured_terms(site) || unjudged
    })
}

pub(crate) fn configured_terms(site: &SitePolicy) -> Option<u64> {
    site.terms_url().map(|url| digest(&[url.as_str().as_bytes()]))
}
