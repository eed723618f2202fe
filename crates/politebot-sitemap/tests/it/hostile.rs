//! Input made to exhaust a reader ends with the name of a limit.

use std::io::{self, Read};

use politebot_sitemap::{Error, Limit, Limits, Reader, Walk};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{drain, gzip, locs, read, seeded};

/// The same bytes for ever.
struct Endless<'a>(std::iter::Cycle<std::slice::Iter<'a, u8>>);

impl Read for Endless<'_> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        Ok(buf.iter_mut().zip(&mut self.0).map(|(slot, byte)| *slot = *byte).count())
    }
}

fn limit(end: Result<(), Error>) -> Limit {
    match end {
        Err(Error::Limit { limit, .. }) => limit,
        other => panic!("{other:?}"),
    }
}

#[test]
fn endless_input_meets_a_limit() {
    let limits = Limits { bytes: 6 << 20, entries: 1000, ..Limits::default() };
    for (head, repeated, expected) in [
        ("", " ", Limit::Bytes),
        ("<urlset>", "text ", Limit::Bytes),
        ("<urlset/>", "text ", Limit::Bytes),
        ("<urlset>", "<url><loc>/a</loc></url>", Limit::Entries),
        ("", "https://shop.example/\n", Limit::Entries),
        ("<urlset>", "<a>", Limit::Nesting),
        ("<urlset><url><loc>", "&amp;", Limit::FieldBytes),
        ("<urlset><url><loc>", "a", Limit::MarkupBytes),
        ("<urlset><!--", "a", Limit::MarkupBytes),
        ("<urlset a='", "a", Limit::MarkupBytes),
        ("<!DOCTYPE a [", "<!ENTITY a 'b'>", Limit::MarkupBytes),
        ("https://", "a", Limit::MarkupBytes),
    ] {
        let input = head.as_bytes().chain(Endless(repeated.as_bytes().iter().cycle()));
        assert_eq!(
            limit(drain(Reader::with_limits(input, &limits)).1),
            expected,
            "{head}{repeated}"
        );
    }
}

#[test]
fn gzip_bombs_meet_a_limit() {
    let limits = Limits { bytes: 20_000, ..Limits::default() };
    let end = |file: Vec<u8>| drain(Reader::with_limits(&file[..], &limits)).1;
    let message = end(gzip(format!("<urlset>{}", " ".repeat(1 << 20)))).unwrap_err().to_string();
    assert_eq!(
        message,
        "the sitemap is over the limit of 20000 bytes in a file, after decompression"
    );
    assert_eq!(limit(end(gzip(gzip("").repeat(2000)))), Limit::Bytes);
    assert_eq!(limit(end(gzip(gzip(gzip(gzip("<urlset/>")))))), Limit::GzipLayers);
}

#[test]
fn entities_from_a_dtd_are_not_expanded() {
    let file = r#"<!DOCTYPE urlset [<!ENTITY a "ha"><!ENTITY b "&a;&a;&a;"><!ENTITY c SYSTEM "other.xml">]>
        <urlset><url><loc>/&b;&c;</loc></url></urlset>"#;
    assert_eq!(locs(file), ["/&b;&c;"]);
}

#[test]
fn a_walk_ends_despite_cycles_depth_and_breadth() {
    let limits = Limits { index_depth: 2, children: 3, ..Limits::default() };
    let mut walk = Walk::new(["/root", "/root"].map(String::from), &limits);
    assert_eq!(walk.next_file().unwrap(), "/root");
    assert!(["/root", "/a", "/a"].iter().all(|child| walk.add_child(child).is_ok()));
    assert_eq!(walk.next_file().unwrap(), "/a");
    assert!(["/root", "/b", "/c"].iter().all(|child| walk.add_child(child).is_ok()));
    assert_eq!(limit(walk.add_child("/d")), Limit::Children);
    assert_eq!(walk.next_file().unwrap(), "/b");
    assert!(walk.add_child("/a").is_ok());
    assert_eq!(limit(walk.add_child("/e")), Limit::IndexDepth);
    assert_eq!([walk.next_file(), walk.next_file()], [Some("/c".to_owned()), None]);

    assert_eq!(limit(Walk::new([], &limits).add_child(&"a".repeat(33 << 20))), Limit::ChildBytes);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_markup_gives_trimmed_entries_or_an_error(
        parts in vec(prop_oneof![
            "(<url><loc>|</loc></url>|</?(urlset|url|loc|lastmod|a:b)/?>|<!\\[CDATA\\[|\\]\\]>|<!--|-->|<!DOCTYPE |<\\?|&#?)"
                .prop_map(String::into_bytes),
            "[a1 ;<>&'é]{0,3}".prop_map(String::into_bytes),
            vec(any::<u8>(), 0..2),
        ], 0..20),
    ) {
        // The reader looks ahead at the start. Past that, a drip never shows it a whole element.
        let file = [format!("<urlset>{:600}", "").into_bytes(), parts.concat()].concat();
        let (entries, end) = read(&file);
        prop_assert!(entries.iter().all(|(loc, ..)| !loc.is_empty() && loc.trim() == loc));
        prop_assert!(end.is_err() || String::from_utf8_lossy(&file).contains("</urlset"));
    }
}
