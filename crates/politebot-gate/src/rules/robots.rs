//! What a run knows of an origin's robots.txt, and what follows from it.

use std::sync::Arc;

use politebot_robots::{Signals, line_text};
use url::Url;

use crate::clock::{DAY, HOUR, after};
use crate::codec::digest;
use crate::policy::{Covers, SitePolicy};
use crate::request::origin;
use crate::run::Mark;
use crate::state::ledger::Ledger;
use crate::state::robots::RobotsFile;
use crate::{Delay, Denial, Error, Policy, Run};

/// After a failure, a run leaves robots.txt alone for this many back-offs, so that a list of addresses is not a list of retries.
const REST_BACKOFFS: u32 = 10;

/// An origin, and the site whose record holds its stamp.
#[derive(Clone, Debug)]
pub(crate) struct Governed {
    pub site: SitePolicy,
    pub origin: String,
}

/// A robots.txt that is fit for use.
pub(crate) struct Known {
    pub file: Arc<RobotsFile>,
    pub status: u16,
    pub mark: Mark,
}

impl Known {
    /// `None` if it has to be read first. Without a run, any copy of the last day will do.
    pub(crate) fn find(
        ledger: &Ledger<'_>,
        site: &SitePolicy,
        url: &Url,
        run: Option<&Run>,
    ) -> Result<Option<Self>, Error> {
        let (state, now) = (ledger.state, ledger.now);
        let stamp = ledger.record(site.site()).stamp(state.bot, digest(&[origin(url).as_bytes()]));
        let Some(stamp) = stamp.filter(|stamp| run.is_none_or(|run| run.includes(stamp.mark, now)))
        else {
            return Ok(None);
        };
        match &stamp.outcome {
            &Ok((status, body)) => {
                // The request may reach the site as late as the end of its time-out.
                let age_at_worst = stamp.mark.age(now)
                    + state.policy.settings().network.timeout
                    + ledger.snapshot.steps.back;
                if age_at_worst >= DAY && stamp.mark.age(now) > HOUR {
                    return Ok(None);
                }
                let file =
                    state.robots.get(&*state.store, state.policy.token(), origin(url), body)?;
                Ok(file.map(|file| Self { file, status, mark: stamp.mark }))
            }
            Err(cause) => {
                let until = after(
                    stamp.mark.at,
                    site.pace().backoff.saturating_mul(REST_BACKOFFS).min(HOUR),
                );
                if until <= now.wall || run.is_none() {
                    return Ok(None);
                }
                Err(Error::Deferred(
                    ledger.wait_until(until, Delay::RobotsUnreadable(cause.clone())),
                ))
            }
        }
    }

    /// The line that decides about this address, and whether it allows it.
    pub(crate) fn deciding_line(&self, url: &Url) -> Option<(u32, String)> {
        let line = self.file.rules.check(url.as_str()).line?;
        Some((line, line_text(&self.file.body, line).unwrap_or_default()))
    }

    pub(crate) fn allows(&self, site: &SitePolicy, url: &Url) -> Result<(), Denial> {
        if self.file.rules.check(url.as_str()).allowed || site.is_permitted(Covers::Robots) {
            return Ok(());
        }
        let (line, text) = self.deciding_line(url).unwrap_or_default();
        Err(Denial::Robots { line, text })
    }
}

/// Denies content that reserves one of the policy's purposes.
pub(crate) fn reservation(policy: &Policy, signals: &Signals) -> Result<(), Denial> {
    let reserved = |&purpose| {
        signals.reserves(purpose).map(|statement| Denial::Reserved { purpose, statement })
    };
    policy.settings().bot.purposes.iter().find_map(reserved).map_or(Ok(()), Err)
}
