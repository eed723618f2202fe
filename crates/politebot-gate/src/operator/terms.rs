//! What a site's terms of use were found to say.

use std::time::SystemTime;

use politebot_refusal::Cause;
use politebot_store::Error;
use serde::{Deserialize, Serialize};

use super::{Operator, stop_site};
use crate::Site;
use crate::codec::digest;
use crate::rules::configured_terms;
use crate::state::ledger::Needs;
use crate::state::record::TermsRecord;

/// The result of looking for a site's terms of use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TermsFinding {
    /// They were read.
    Read {
        /// Where.
        url: String,
        /// The clauses that forbid automated access, if any.
        clauses: Vec<String>,
    },
    /// They could not be found, for this reason.
    NotFound(String),
    /// They are there, but the bot may not or cannot read them, so a person has to.
    Unread {
        /// Where.
        url: String,
        /// Why not.
        why: String,
    },
}

/// A finding, with its date.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TermsReading {
    /// When it was made.
    pub at: SystemTime,
    /// What was found.
    pub finding: TermsFinding,
}

impl TermsFinding {
    /// The cause for a stop, unless there is none or a person has `accepted` it.
    pub(crate) fn to_judge(&self, accepted: Option<u64>) -> Option<Cause> {
        let cause = match self {
            Self::Read { url, clauses } if !clauses.is_empty() => {
                Cause::Terms { url: url.clone(), clauses: clauses.clone() }
            }
            Self::Unread { url, why } => Cause::TermsUnread { url: url.clone(), why: why.clone() },
            _ => return None,
        };
        (accepted_by_resuming(&cause) != accepted).then_some(cause)
    }
}

/// The digest of the clauses, or of the address of terms that only a person could read.
pub(super) fn accepted_by_resuming(cause: &Cause) -> Option<u64> {
    match cause {
        Cause::Terms { clauses, .. } => {
            Some(digest(&clauses.iter().map(String::as_bytes).collect::<Vec<_>>()))
        }
        Cause::TermsUnread { url, .. } => Some(digest(&[url.as_bytes()])),
        _ => None,
    }
}

impl Operator {
    /// Records what a site's terms say. Clauses that no person has accepted stop the site, as do terms that the bot
    /// cannot read. Resuming the site accepts them.
    pub fn record_terms(&self, site: &Site, finding: &TermsFinding) -> Result<(), Error> {
        let site = self.state.policy.site(site);
        self.state.transact_one(Needs::default().with(&site), |ledger| {
            let (read, configured) = (ledger.now.wall, configured_terms(&site));
            let record = ledger.edit(site.site());
            record.terms = Some(TermsRecord { read, configured, finding: finding.clone() });
            if let Some(cause) = finding.to_judge(record.accepted_terms) {
                stop_site(ledger, &site, &cause);
            }
            Ok(())
        })
    }
}
