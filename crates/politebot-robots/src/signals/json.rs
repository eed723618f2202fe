//! The summary as which [`Signals`] is serialised.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::{Preference, Signal, Signals};

#[derive(Default, Serialize)]
struct Summary<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    content_signal: BTreeMap<&'a str, bool>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    content_usage: BTreeMap<&'a str, bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    robots: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    licenses: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tdm_reservation: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tdm_policy: Option<&'a str>,
}

impl Serialize for Signals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        fn merge<'a>(labels: &mut BTreeMap<&'a str, bool>, said: &'a Preference) {
            *labels.entry(&said.label).or_insert(true) &= said.allowed;
        }
        let mut summary = Summary::default();
        for statement in &self.statements {
            match &statement.signal {
                Signal::ContentSignal(said) => merge(&mut summary.content_signal, said),
                Signal::ContentUsage(said) => merge(&mut summary.content_usage, said),
                Signal::License(address) => summary.licenses.push(address),
                Signal::Robots(directive) => summary.robots.push(directive.to_string()),
                Signal::TdmReservation(reserved) => summary.tdm_reservation = Some(*reserved),
                Signal::TdmPolicy(address) => summary.tdm_policy = Some(address),
            }
        }
        // TDMRep gives a policy no meaning where nothing is reserved.
        summary.tdm_policy = summary.tdm_policy.filter(|_| summary.tdm_reservation != Some(false));
        summary.serialize(serializer)
    }
}
