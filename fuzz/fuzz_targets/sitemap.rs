//! The input is a sitemap.
#![no_main]

use std::io::Read;

use politebot_fuzz::{Pieces, assert_printable, dice, gzip, has_root_end, is_gzip, now};
use politebot_sitemap::{Change, Freshness, Kind, Lastmod, Limits, Reader, Snapshot};

#[derive(Debug, PartialEq)]
struct Reading {
    entries: Vec<(String, Option<Lastmod>, Kind)>,
    end: Result<(), String>,
}

fn read(input: impl Read) -> Reading {
    let mut reader = Reader::with_limits(input, &Limits { bytes: 1 << 20, ..Limits::default() });
    let mut entries = Vec::new();
    let end = loop {
        match reader.next_entry() {
            Ok(Some(entry)) => entries.push((entry.loc.to_owned(), entry.lastmod, entry.kind)),
            end => break end.map(drop).map_err(|error| error.to_string()),
        }
    };
    assert_eq!(reader.next_entry().map_err(|error| error.to_string()), end.clone().map(|()| None));
    Reading { entries, end }
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let whole = read(file);
    for (loc, lastmod, _) in &whole.entries {
        assert!(!loc.is_empty() && loc.len() <= 32 << 10);
        let printed = lastmod.and_then(|date| Lastmod::parse(&date.to_string()));
        assert_eq!(printed.map(Lastmod::start), lastmod.map(Lastmod::start));
    }
    if let Err(message) = &whole.end {
        assert_printable(message);
    }
    diffs(&whole);

    let in_pieces = read(Pieces::of(file));
    if is_gzip(file) {
        // How much comes out before damaged gzip is noticed depends on the buffers.
        assert!(whole == in_pieces || whole.end.is_err() && in_pieces.end.is_err());
        return;
    }
    assert_eq!(in_pieces, whole);
    let packed = gzip(file);
    assert_eq!(read(packed.as_slice()), whole);

    let mut dice = dice(file);
    assert!(read(&packed[..dice.usize(..packed.len())]).end.is_err());
    if file.starts_with(b"<") && whole.end.is_ok() {
        cuts_are_noticed(file, &whole, &mut dice);
    }
});

fn cuts_are_noticed(xml: &[u8], whole: &Reading, dice: &mut fastrand::Rng) {
    let tag_ends: Vec<usize> = (1..xml.len()).filter(|&at| xml[at - 1] == b'>').collect();
    let cuts = dice.choose_multiple(tag_ends, 3).into_iter().chain([dice.usize(..xml.len())]);
    for cut in cuts {
        let part = read(&xml[..cut]);
        assert!(whole.entries.starts_with(&part.entries), "cut at {cut}: {part:?}");
        assert!(part.end.is_err() || has_root_end(&xml[..cut]), "cut at {cut}: {part:?}");
    }
}

fn diffs(reading: &Reading) {
    let snapshot = |count: usize, complete: bool| {
        let mut snapshot = Snapshot::default();
        for (loc, lastmod, _) in &reading.entries[..count] {
            snapshot.insert(loc, *lastmod);
        }
        snapshot.finish(now(), complete);
        snapshot
    };
    let count = |new: &Snapshot, old: &Snapshot, change: Change| {
        new.changes_since(old).filter(|page| page.change == change).count()
    };
    let len = reading.entries.len();
    let (all, half) = (snapshot(len, true), snapshot(len / 2, true));
    for page in all.changes_since(&all) {
        let freshness = Freshness::of(page.lastmod, now(), page.lastmod);
        assert_eq!((page.change, freshness), (Change::Changed, Freshness::Unsettled));
    }
    assert_eq!(count(&all, &half, Change::Added), all.len() - half.len());
    assert_eq!(count(&half, &all, Change::Removed), all.len() - half.len());
    assert_eq!(count(&snapshot(len / 2, false), &all, Change::Removed), 0);
}
