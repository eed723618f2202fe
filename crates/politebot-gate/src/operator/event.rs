//! Stops, resumes and opt-outs, kept for good.

use std::fmt;
use std::time::SystemTime;

use politebot_refusal::{Cause, Decision, Evidence, Standing};
use politebot_store::{Error, LogId};
use serde::{Deserialize, Serialize};

use crate::Site;
use crate::codec::{decode, encode};
use crate::policy::SitePolicy;

pub(super) const EVENT_PREFIX: &str = "event/";

/// What a hold is put on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// One site, with its aliases.
    Site(Site),
    /// A domain and its subdomains.
    Domain(Site),
    /// Every site.
    Everything,
}

/// A hold began or ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub at: SystemTime,
    /// On what.
    pub scope: Scope,
    /// Which, by whom and why.
    pub action: Action,
}

/// What happened to a hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Action {
    /// It began.
    Held {
        /// Why.
        cause: Cause,
        /// The refusals before it.
        evidence: Vec<Evidence>,
    },
    /// A person lifted it.
    Resumed(Decision),
}

#[derive(Serialize, Deserialize)]
enum StoredScope {
    Site(String),
    Domain(String),
    Everything,
}

impl Scope {
    /// Whether a hold on this reaches the site.
    pub fn covers(&self, site: &SitePolicy) -> bool {
        match self {
            Self::Site(held) => site.names().contains(held),
            Self::Domain(domain) => {
                site.names().iter().flat_map(Site::and_parents).any(|name| name == domain.as_str())
            }
            Self::Everything => true,
        }
    }
}

impl Action {
    pub(crate) fn held(standing: &Standing) -> Option<Self> {
        Some(Self::Held {
            cause: standing.hold()?.cause.clone(),
            evidence: standing.evidence().to_vec(),
        })
    }
}

impl Event {
    pub(crate) fn to_record(&self, id: u64) -> (String, Vec<u8>) {
        let scope = match &self.scope {
            Scope::Site(site) => StoredScope::Site(site.to_string()),
            Scope::Domain(domain) => StoredScope::Domain(domain.to_string()),
            Scope::Everything => StoredScope::Everything,
        };
        let key = format!("{EVENT_PREFIX}{:020}-{id:016x}", LogId::new(self.at, 0).micros);
        (key, encode(&(self.at, scope, &self.action)))
    }

    pub(super) fn from_record(key: &str, value: &[u8]) -> Result<Self, Error> {
        let (at, scope, action) = decode(key, value)?;
        let scope = match scope {
            StoredScope::Site(site) => Scope::Site(Site::from_stored(&site)),
            StoredScope::Domain(domain) => Scope::Domain(Site::from_stored(&domain)),
            StoredScope::Everything => Scope::Everything,
        };
        Ok(Self { at, scope, action })
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Site(site) | Self::Domain(site) => site.fmt(f),
            Self::Everything => f.write_str("every site"),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Held { cause: cause @ (Cause::Stopped(_) | Cause::OptedOut(_)), .. } => {
                cause.fmt(f)
            }
            Self::Held { cause, .. } => write!(f, "stopped: {cause}"),
            Self::Resumed(decision) => {
                write!(f, "resumed by {}: {}", decision.by(), decision.reason())
            }
        }
    }
}
