//! What one decision reads, and what it wants written.

use politebot_refusal::Hold;
use politebot_store::{Change, Error, Record};

use super::codec::{decode, encode};
use super::orders::Orders;
use super::record::{SITE_PREFIX, SiteRecord};
use super::{Snapshot, State};
use crate::clock::Moment;
use crate::policy::SitePolicy;
use crate::{Action, Event, Scope, Site};

/// The records that a decision needs.
#[derive(Default)]
pub(crate) struct Needs {
    pub sites: Vec<Site>,
    /// A record of the caller's, of which only the version matters.
    pub claimed: Option<String>,
}

impl Needs {
    /// A site is kept under each of its names, so that bots whose policies join hosts differently still meet.
    pub(crate) fn with(mut self, site: &SitePolicy) -> Self {
        for name in site.names() {
            if !self.sites.contains(name) {
                self.sites.push(name.clone());
            }
        }
        self
    }
}

pub(crate) fn site_key(site: &Site) -> String {
    [SITE_PREFIX, site.as_str()].concat()
}

pub(crate) struct Ledger<'a> {
    pub state: &'a State,
    pub snapshot: &'a Snapshot,
    pub now: Moment,
    pub claimed_version: u64,
    pub change: Change,
    pub events: Vec<Event>,
    entries: Vec<Entry>,
}

struct Entry {
    site: Site,
    version: u64,
    record: SiteRecord,
    dirty: bool,
}

impl<'a> Ledger<'a> {
    pub(crate) fn new<'r>(
        state: &'a State,
        snapshot: &'a Snapshot,
        stored: impl Iterator<Item = (&'r Site, Option<&'r Record>)>,
    ) -> Result<Self, Error> {
        let now = snapshot.now;
        let entry = |(site, stored): (&Site, Option<&Record>)| {
            let Some(stored) = stored else {
                return Ok(Entry {
                    site: site.clone(),
                    version: 0,
                    record: SiteRecord::new(now.wall),
                    dirty: false,
                });
            };
            let mut record: SiteRecord = decode(site.as_str(), &stored.value)?;
            let dirty = record.follow_clock(&snapshot.steps, now.wall);
            Ok(Entry { site: site.clone(), version: stored.version, record, dirty })
        };
        let entries = stored.map(entry).collect::<Result<_, Error>>()?;
        Ok(Self {
            state,
            snapshot,
            now,
            claimed_version: 0,
            change: Change::default(),
            events: Vec::new(),
            entries,
        })
    }

    pub(crate) fn orders(&self) -> &'a Orders {
        &self.snapshot.orders
    }

    pub(crate) fn record(&self, site: &Site) -> &SiteRecord {
        &self.entries[self.position(site)].record
    }

    pub(crate) fn records<'s>(
        &'s self,
        site: &'s SitePolicy,
    ) -> impl Iterator<Item = &'s SiteRecord> {
        site.names().iter().map(|name| self.record(name))
    }

    pub(crate) fn edit(&mut self, site: &Site) -> &mut SiteRecord {
        let position = self.position(site);
        let entry = &mut self.entries[position];
        entry.dirty = true;
        &mut entry.record
    }

    /// Whatever forbids all requests to the site. An opt-out comes first, since it also takes content down.
    pub(crate) fn hold(&self, site: &SitePolicy) -> Option<(Scope, &Hold)> {
        let own = |name: &Site| {
            self.record(name).standing.hold().map(|hold| (Scope::Site(site.site().clone()), hold))
        };
        let opt_out = site.names().iter().find_map(|name| self.orders().opt_out(name));
        opt_out
            .or_else(|| site.names().iter().find_map(own))
            .or_else(|| self.orders().stop_of_everything())
    }

    /// Records for good that a hold began or ended.
    pub(crate) fn note(&mut self, scope: Scope, action: Action) {
        let event = Event { at: self.now.wall, scope, action };
        let (key, value) = event.to_record(self.state.next_id());
        self.change = std::mem::take(&mut self.change).put(key, value);
        self.events.push(event);
    }

    pub(crate) fn close(self) -> (Change, Vec<Event>) {
        let write = |change: Change, mut entry: Entry| {
            entry.record.written = entry.record.written.max(self.now.wall);
            change.swap(site_key(&entry.site), entry.version, encode(&entry.record))
        };
        (self.entries.into_iter().filter(|entry| entry.dirty).fold(self.change, write), self.events)
    }

    fn position(&self, site: &Site) -> usize {
        self.entries
            .iter()
            .position(|entry| entry.site == *site)
            .expect("the decision named this site in its needs")
    }
}
