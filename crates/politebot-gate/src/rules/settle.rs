//! What the state learns when a request has ended.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use politebot_budget::{Answer, Silence, Ticket};
use politebot_refusal::{Evidence, Refusal};

use super::{CLAIM_GRACE, Governed, MOST_ERRORS, errors_in_run, pace_wait};
use crate::clock::{DAY, after};
use crate::codec::{digest, encode};
use crate::policy::SitePolicy;
use crate::state::ledger::{Ledger, Needs};
use crate::state::record::{Claim, SiteRecord, Stamp};
use crate::state::robots::{RobotsFile, robots_key};
use crate::{Action, LogEntry, Run, Scope};

/// Stands alone, so that it can still be committed after its fetch is gone.
pub(crate) struct Ending {
    pub run: Run,
    pub exchange: Option<Exchange>,
    pub robots: Option<RobotsReading>,
}

/// One request, and what came of it.
pub(crate) struct Exchange {
    pub site: SitePolicy,
    pub tickets: Vec<Ticket>,
    pub entry: LogEntry,
    pub tag: i64,
    pub took: Duration,
    pub health: Health,
    pub silence: Option<Silence>,
    pub asks_signature: bool,
    /// The shop whose record holds the claim, and the work claimed.
    pub claim: Option<(SitePolicy, u64)>,
}

pub(crate) enum Health {
    Good,
    /// A redirect is no success: the answer behind it may be an error every time.
    Redirected,
    Error,
    Refused(Refusal),
    Abandoned,
}

pub(crate) struct RobotsReading {
    pub governs: Vec<Governed>,
    /// When it was asked for.
    pub at: Option<SystemTime>,
    pub outcome: Result<(u16, Arc<RobotsFile>), String>,
}

impl Ending {
    pub(crate) fn needs(&self) -> Needs {
        let exchanged = self.exchange.iter().flat_map(|exchange| {
            std::iter::once(&exchange.site).chain(exchange.claim.as_ref().map(|(home, _)| home))
        });
        let governed =
            self.robots.iter().flat_map(|reading| &reading.governs).map(|governed| &governed.site);
        exchanged.chain(governed).fold(Needs::default(), Needs::with)
    }

    pub(crate) fn apply(&self, ledger: &mut Ledger<'_>) {
        if let Some(reading) = &self.robots {
            reading.governs.iter().for_each(|governed| reading.stamp(ledger, governed, &self.run));
        }
        if let Some(exchange) = &self.exchange {
            exchange.apply(ledger, &self.run);
        }
    }
}

impl Exchange {
    fn apply(&self, ledger: &mut Ledger<'_>, run: &Run) {
        let (now, thresholds) = (ledger.now, ledger.state.policy.thresholds());
        let mut stopped = None;
        for (name, &ticket) in self.site.names().iter().zip(&self.tickets) {
            let record = ledger.edit(name);
            let is_latest = record.budget.is_latest(ticket);
            record.budget.finish(
                &self.site.limits(Duration::ZERO),
                ticket,
                now.wall,
                self.answer(),
            );
            record.asks_signature |= self.asks_signature;
            match &self.health {
                // A late success says nothing of the refusals and errors that have come since.
                Health::Good if is_latest => self.served(record, now.wall),
                Health::Error => {
                    record.errors = Some((
                        errors_in_run(record, run, now) % MOST_ERRORS + 1,
                        run.mark(now.wall),
                    ))
                }
                Health::Refused(refusal) => {
                    let evidence = Evidence {
                        at: now.wall,
                        url: self.entry.url.clone(),
                        refusal: refusal.clone(),
                    };
                    if record.standing.refused(evidence, thresholds) {
                        stopped = stopped.or_else(|| Action::held(&record.standing));
                    }
                }
                Health::Good | Health::Redirected | Health::Abandoned => {}
            }
        }
        if let Some(action) = stopped {
            ledger.note(Scope::Site(self.site.site().clone()), action);
        }
        if let Some((home, work)) = &self.claim {
            // The claim has to last until this worker's next hop, if there is one.
            let wait =
                pace_wait(ledger, &self.site, None).map_or(Duration::ZERO, |wait| wait.duration);
            let until = after(now.wall, wait.min(self.site.pace().max_wait) + CLAIM_GRACE);
            let claim = Some(Claim { work: *work, run: run.id(), until })
                .filter(|_| !matches!(self.health, Health::Abandoned));
            ledger.edit(home.site()).set_claim(run.id(), claim, now.wall);
        }
        ledger.change.log.push(self.entry.to_row(self.tag));
    }

    fn served(&self, record: &mut SiteRecord, now: SystemTime) {
        record.errors = None;
        if self.entry.kind.is_content() {
            record.standing.served(now);
        }
    }

    fn answer(&self) -> Answer {
        let answer = match self.health {
            Health::Good => Answer::success(self.took),
            Health::Error | Health::Refused(_) => Answer::failure(self.took),
            Health::Redirected => Answer::inconclusive().after(self.took),
            Health::Abandoned => Answer::inconclusive(),
        };
        answer.with_silence(self.silence)
    }
}

impl RobotsReading {
    fn stamp(&self, ledger: &mut Ledger<'_>, governed: &Governed, run: &Run) {
        let (state, now) = (ledger.state, ledger.now);
        let origin = digest(&[governed.origin.as_bytes()]);
        let record = ledger.edit(governed.site.site());
        let earlier = record.stamp(state.bot, origin).cloned();
        let delay = match &self.outcome {
            // A Request-rate may hold for some hours only; what applies to a page is worked out when it is asked for.
            Ok((_, file)) => file.rules.gap_at(now.wall).unwrap_or_default(),
            Err(_) => earlier
                .as_ref()
                .filter(|stamp| stamp.mark.age(now) < 2 * DAY)
                .map_or(Duration::ZERO, |stamp| stamp.delay),
        };
        let outcome = self
            .outcome
            .as_ref()
            .map(|(status, file)| (*status, file.digest))
            .map_err(String::clone);
        // A late result must not replace what a later request found.
        let is_outdated = earlier
            .as_ref()
            .zip(self.at)
            .is_some_and(|(earlier, at)| at < earlier.mark.at && earlier.mark.at <= now.wall);
        let is_new = earlier.is_none_or(|earlier| earlier.outcome != outcome);
        let at = self.at.filter(|_| outcome.is_ok()).map_or(now.wall, |at| at.min(now.wall));
        if is_outdated {
            return;
        }
        record.set_stamp(Stamp { bot: state.bot, origin, mark: run.mark(at), delay, outcome });
        if let (Ok((_, file)), true) = (&self.outcome, is_new) {
            let key = robots_key(state.policy.token(), &governed.origin);
            ledger.change = std::mem::take(&mut ledger.change).put(key, encode(&file.body));
        }
    }
}
