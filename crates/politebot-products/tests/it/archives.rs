use crate::support::*;

const FEED: &[u8] = b"id,price\nA,2\n";

#[test]
fn the_feed_is_found_among_other_files() {
    let files =
        [("README.txt", &b"Hello"[..]), ("__MACOSX/._feed.csv", b"x"), ("out/FEED.CSV", FEED)];
    for file in [
        zip(&files),
        gzip(zip(&files)),
        zip(&[("feed.csv.gz", &gzip(FEED))]),
        zip(&[("feed", FEED)]),
    ] {
        assert_eq!(read(file), ["A||2|"]);
    }
    assert_ends_with(zip(&[("a.csv", FEED), ("b.csv", FEED)]), "several files");
}

#[test]
fn a_cut_or_changed_archive_is_never_whole() {
    let file = zip(&[("feed.csv", FEED)]);
    for length in 4..file.len() {
        assert_ends_with(&file[..length], "truncated");
    }
    let index = file.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    let mut changed = file;
    changed[index + 16] ^= 1;
    assert_ends_with(changed, "checksum");
}
