//! Snapshots, their differences and their storage.

use std::collections::BTreeMap;

use politebot_sitemap::Change::{self, Added, Changed, Removed};
use politebot_sitemap::{Lastmod, Snapshot};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{date, seeded};

fn snapshot(entries: &[(&str, &str)], read_at: &str, complete: bool) -> Snapshot {
    let mut snapshot = Snapshot::default();
    entries.iter().for_each(|(loc, lastmod)| snapshot.insert(loc, Lastmod::parse(lastmod)));
    snapshot.finish(date(read_at).unwrap().start(), complete);
    snapshot
}

fn changes<'a>(old: &'a Snapshot, new: &'a Snapshot) -> Vec<(&'a str, Change)> {
    new.changes_since(old).map(|page| (page.loc, page.change)).collect()
}

#[test]
fn a_repeat_keeps_its_place_and_the_later_date() {
    let pages = snapshot(
        &[("/b", "2025"), ("/a", ""), ("/b", "2026"), ("/b", "2024"), ("/b", "")],
        "2027",
        true,
    );
    assert_eq!(Vec::from_iter(pages.iter()), [("/b", date("2026")), ("/a", None)]);
    assert_eq!((pages.position("/a"), pages.position("/"), pages.get(2)), (Some(1), None, None));
}

#[test]
fn only_a_complete_reading_removes() {
    let old = snapshot(
        &[("/gone", ""), ("/same", "2020"), ("/moved", "2020"), ("/undated", "")],
        "2026",
        true,
    );
    let entries = [("/undated", ""), ("/moved", "2019"), ("/new", ""), ("/same", "2020")];
    let all = [("/moved", Changed), ("/new", Added), ("/gone", Removed)];
    assert_eq!(changes(&old, &snapshot(&entries, "2027", true)), all);
    assert_eq!(changes(&old, &snapshot(&entries, "2027", false)), all[..2]);
    assert_eq!(changes(&old, &Snapshot::default()), []);

    let (cut, end) = Snapshot::read(&b"<urlset><url><loc>/new</loc></url>"[..], old.read_at());
    assert!(end.is_err());
    assert_eq!(changes(&old, &cut), [("/new", Added)]);
}

#[test]
fn a_bare_date_cannot_hide_a_second_change() {
    let read_at = |time| snapshot(&[("/a", "2026-11-05")], time, true);
    let (that_day, days_later) = (read_at("2026-11-05T09:00Z"), read_at("2026-11-08"));
    assert_eq!(changes(&that_day, &days_later), [("/a", Changed)]);
    assert_eq!(changes(&days_later, &read_at("2026-11-09")), []);
}

#[cfg(feature = "serde")]
#[test]
fn snapshots_survive_storage_and_damage_is_survived() {
    let entries = [
        ("/\"ä", "2026"),
        ("/b", "2026-11"),
        ("/c", "2026-11-05"),
        ("/d", "2026-11-05T08:30Z"),
        ("/e", ""),
    ];
    let mut pages = snapshot(&entries, "2027", true);
    pages.insert("/f", date("2026-11-05T08:30:00.25Z"));
    let (json, bytes) = (serde_json::to_vec(&pages).unwrap(), postcard::to_stdvec(&pages).unwrap());
    assert_eq!(serde_json::from_reader::<_, Snapshot>(&json[..]).unwrap(), pages);
    assert_eq!(postcard::from_bytes::<Snapshot>(&bytes).unwrap(), pages);

    for at in 0..bytes.len() {
        assert!(postcard::from_bytes::<Snapshot>(&bytes[..at]).is_err());
        for flip in [1, 4, 0x80, 0xFF] {
            let mut damaged = bytes.clone();
            damaged[at] ^= flip;
            let Ok(read) = postcard::from_bytes::<Snapshot>(&damaged) else { continue };
            assert!(
                read.iter().enumerate().all(|(index, (loc, _))| read.position(loc) == Some(index))
            );
            assert!(serde_json::to_vec(&read).is_ok() && pages.changes_since(&read).count() <= 12);
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn agrees_with_two_maps(readings in vec(vec(("/[a-f]{0,2}", "(202[01])?"), 0..60), 2)) {
        let [(old, old_map), (new, new_map)] = [0, 1].map(|nth| {
            let entries: Vec<_> = readings[nth].iter().map(|(loc, date)| (loc.as_str(), date.as_str())).collect();
            let mut sorted = entries.clone();
            sorted.sort();
            (snapshot(&entries, "2027", true), BTreeMap::from_iter(sorted))
        });
        let mut right: BTreeMap<_, _> = old_map.keys().filter(|loc| !new_map.contains_key(*loc)).map(|&loc| (loc, Removed)).collect();
        for (&loc, date) in new_map.iter().filter(|(loc, date)| old_map.get(*loc) != Some(date)) {
            right.insert(loc, old_map.get(loc).filter(|&old| old != date).map_or(Added, |_| Changed));
        }
        let mut found = changes(&old, &new);
        found.sort_by_key(|&(loc, _)| loc);
        prop_assert_eq!(found, Vec::from_iter(right));
    }
}
