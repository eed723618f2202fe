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
    pub(crate) fn clauses_digest(&self) -> Option<u64> {
        match self {
            Self::Read { clauses, .. } if !clauses.is_empty() => Some(clauses_digest(clauses)),
            _ => None,
        }
    }
}

pub(super) fn clauses_digest(clauses: &[String]) -> u64 {
    digest(&clauses.iter().map(String::as_bytes).collect::<Vec<_>>())
}

impl Operator {
    /// Records what a site's terms say. Clauses that no person has accepted stop the site; resuming it accepts them.
    pub fn record_terms(&self, site: &Site, finding: &TermsFinding) -> Result<(), Error> {
        let site = self.state.policy.site(site);
        self.state.transact_one(Needs::default().with(&site), |ledger| {
            let (read, configured) = (ledger.now.wall, configured_terms(&site));
            let record = ledger.edit(site.site());
            record.terms = Some(TermsRecord { read, configured, finding: finding.clone() });
            let unjudged = finding
                .clauses_digest()
                .is_some_and(|clauses| record.accepted_terms != Some(clauses));
            if let (TermsFinding::Read { url, clauses }, true) = (finding, unjudged) {
                stop_site(
                    ledger,
                    &site,
                    &Cause::Terms { url: url.clone(), clauses: clauses.clone() },
                );
            }
            Ok(())
        })
    }
}
