//! The `sitemap-*` rows.

use std::process::ExitCode;
use std::time::{Instant, SystemTime};

use bench_sitemap::{stream, urlset};
use harness::{Ratio, race};
use politebot_sitemap::Snapshot;
use sitemapo::{Parser, Record};

fn main() -> ExitCode {
    harness::run(&[
        ("sitemap-plain", || against_sitemapo(0)),
        ("sitemap-images", || against_sitemapo(2)),
        ("sitemap-diff", diff_against_parsing),
    ])
}

fn stream_with_sitemapo(xml: &str) -> (usize, usize) {
    Parser::new(xml.as_bytes()).fold((0, 0), |sums, record| match record {
        Ok(Record::Entry(entry)) => {
            (sums.0 + usize::from(entry.modified.is_some()), sums.1 + entry.location.as_str().len())
        }
        _ => sums,
    })
}

fn against_sitemapo(images: usize) -> Ratio {
    const ENTRIES: usize = 50_000;
    let xml = urlset((0..ENTRIES).map(|n| (n, 0)), images);
    let (mut our_sums, mut their_sums) = (None, None);
    let [ours, theirs] = race(
        9,
        [&mut || our_sums = stream(&xml).ok(), &mut || {
            their_sums = Some(stream_with_sitemapo(&xml))
        }],
    );
    if our_sums != their_sums || our_sums.is_none_or(|(dated, _)| dated != ENTRIES) {
        return Err(format!("we read {our_sums:?} and sitemapo {their_sums:?}").into());
    }
    let [our_speed, their_speed] =
        [ours, theirs].map(|time| xml.len() as f64 / 1e6 / time.as_secs_f64());
    eprintln!("{images} images an entry: {our_speed:.0} MB/s, sitemapo {their_speed:.0} MB/s");
    Ok(theirs.div_duration_f64(ours))
}

/// The ratio is the worse of two cases: the entries keep their order, or are all shuffled.
fn diff_against_parsing() -> Ratio {
    const ENTRIES: usize = 1_000_000;
    let snapshot = |xml: &str| {
        let (snapshot, end) = Snapshot::read(xml.as_bytes(), SystemTime::now());
        end.map(|()| snapshot)
    };
    let old = snapshot(&urlset((0..ENTRIES).map(|n| (n, 0)), 0))?;
    let mut worst = f64::INFINITY;
    for (order, stride) in [("same order", 1), ("shuffled", 618_031)] {
        // Of every 400 products, two change and one gives way to a new one.
        let products = (0..ENTRIES).map(|n| n * stride % ENTRIES).map(|n| match n % 400 {
            7 => (n + ENTRIES, 0),
            100 | 300 => (n, 1),
            _ => (n, 0),
        });
        let xml = urlset(products, 0);
        let start = Instant::now();
        let (new, building) = (snapshot(&xml)?, start.elapsed());
        let (mut changes, mut dated) = (0, 0);
        let [diffing, parsing] = race(
            3,
            [&mut || changes = new.changes_since(&old).count(), &mut || {
                dated = stream(&xml).map_or(0, |sums| sums.0)
            }],
        );
        if (changes, dated) != (ENTRIES / 100, ENTRIES) {
            return Err(format!("{changes} changes among {dated} entries").into());
        }
        eprintln!(
            "{order}: diff {diffing:.0?}, parsing {parsing:.0?}, parsing into a snapshot {building:.0?}"
        );
        worst = worst.min(parsing.div_duration_f64(diffing));
    }
    Ok(worst)
}
