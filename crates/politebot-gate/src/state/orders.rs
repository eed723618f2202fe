//! Holds that reach beyond one site: opt-outs of whole domains, and the stop of everything.

use std::collections::HashMap;

use politebot_refusal::{Hold, Standing};
use politebot_store::{Change, Error, Record, Store};
use serde::{Deserialize, Serialize};

use super::codec::{decode, encode};
use super::scan;
use crate::{Scope, Site};

/// Read with every decision. Its version tells whether the orders have changed.
pub(crate) const MARKER_KEY: &str = "orders";
const ORDER_PREFIX: &str = "order/";
const EVERYTHING: &str = "*";

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Marker {
    Ready,
    /// Stops may still be missing.
    Importing,
}

#[derive(Debug, Default)]
pub(crate) struct Orders {
    pub version: u64,
    standings: HashMap<String, Standing>,
}

impl Orders {
    pub(crate) fn load(store: &dyn Store, marker: &Record) -> Result<Self, Error> {
        if decode::<Marker>(MARKER_KEY, &marker.value)? == Marker::Importing {
            let cause = "an import has not finished: run it again".into();
            return Err(Error::Unusable { place: format!("{store:?}"), cause });
        }
        let order = |row: Result<(String, Record), Error>| {
            let (key, record) = row?;
            Ok((key[ORDER_PREFIX.len()..].to_owned(), decode(&key, &record.value)?))
        };
        Ok(Self {
            version: marker.version,
            standings: scan(store, ORDER_PREFIX).map(order).collect::<Result<_, Error>>()?,
        })
    }

    pub(crate) fn opt_out(&self, site: &Site) -> Option<(Scope, &Hold)> {
        if self.standings.is_empty() {
            return None;
        }
        site.and_parents()
            .find_map(|name| Some((self.standings.get(name)?.hold()?, name)))
            .map(|(hold, name)| (Scope::Domain(Site::from_stored(name)), hold))
    }

    pub(crate) fn stop_of_everything(&self) -> Option<(Scope, &Hold)> {
        Some((Scope::Everything, self.standings.get(EVERYTHING)?.hold()?))
    }

    pub(crate) fn domains(&self) -> impl Iterator<Item = Site> {
        self.standings.keys().filter(|name| *name != EVERYTHING).map(|name| Site::from_stored(name))
    }

    /// The standing of a domain, or with `None` of everything.
    pub(crate) fn standing(&self, domain: Option<&Site>) -> Standing {
        self.standings.get(domain.map_or(EVERYTHING, Site::as_str)).cloned().unwrap_or_default()
    }

    pub(crate) fn write(
        &self,
        change: Change,
        domain: Option<&Site>,
        standing: &Standing,
    ) -> Change {
        let key = format!("{ORDER_PREFIX}{}", domain.map_or(EVERYTHING, Site::as_str));
        let change = if standing.hold().is_some() {
            change.put(key, encode(standing))
        } else {
            change.delete(key)
        };
        if change.writes.iter().any(|write| write.key == MARKER_KEY) {
            return change;
        }
        change.swap(MARKER_KEY, self.version, encode(&Marker::Ready))
    }
}
