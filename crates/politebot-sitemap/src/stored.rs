//! How a [`Snapshot`] is serialised: as its entries, so that damaged bytes cannot break its index.

use std::borrow::Cow;
use std::fmt;
use std::time::SystemTime;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Lastmod, Snapshot};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Snapshot")]
struct Stored<S> {
    read_at: SystemTime,
    complete: bool,
    entries: S,
}

struct Entries<S>(S);

#[derive(Deserialize)]
struct StoredEntry<'a>(#[serde(borrow)] Cow<'a, str>, Option<Lastmod>);

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { read_at: self.read_at(), complete: self.is_complete(), entries: Entries(self) }
            .serialize(serializer)
    }
}

impl Serialize for Entries<&Snapshot> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter())
    }
}

impl<'de> Deserialize<'de> for Snapshot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { read_at, complete, entries: Entries::<Self>(mut snapshot) } =
            Stored::deserialize(deserializer)?;
        snapshot.finish(read_at, complete);
        Ok(snapshot)
    }
}

impl<'de> Deserialize<'de> for Entries<Snapshot> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Snapshot::default()))
    }
}

impl<'de> Visitor<'de> for Entries<Snapshot> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of addresses with their dates")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(StoredEntry(loc, lastmod)) = entries.next_element()? {
            self.0.insert(&loc, lastmod);
        }
        Ok(self)
    }
}
