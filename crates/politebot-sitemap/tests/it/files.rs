//! Files as generators, editors and servers leave them.

use std::io::{self, Read};

use politebot_sitemap::{Error, Kind, Reader};

use crate::{date, drain, gzip, locs, read};

const CLEAN: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>https://shop.example/ö?a=1&amp;b=2</loc><lastmod>2026-11-05</lastmod></url>
<url><loc>https://shop.example/b</loc></url>
</urlset>"#;

#[test]
fn other_ways_to_write_a_file_give_the_same_entries() {
    let right = [
        ("https://shop.example/ö?a=1&b=2".to_owned(), date("2026-11-05"), Kind::Page),
        ("https://shop.example/b".to_owned(), None, Kind::Page),
    ];
    let swap = |from: &str, to: &str| CLEAN.replace(from, to).into_bytes();
    let (first, second) = CLEAN.as_bytes().split_at(150);
    let files: [Vec<u8>; _] = [
        CLEAN.into(),
        format!("\u{FEFF}\n\u{FEFF}{CLEAN}").into(),
        format!("{CLEAN}\n<!-- cached --><script>if (a <b) go('<!')</script>\0<").into(),
        CLEAN.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        CLEAN.replace("UTF-8", "ISO-8859-1").chars().map(|c| c as u8).collect(),
        swap("UTF-8", "UTF-16"),
        swap("ö", "&#246;"),
        swap("ö", "&#xF6;"),
        swap("&amp;", "&"),
        swap("&amp;", "<![CDATA[&amp;]]>"),
        swap("&amp;", "<!-- c -->&#38;"),
        swap("<loc>", "\r\n <LOC >\r\n\t"),
        swap(
            "<loc>",
            "<image:loc>https://cdn.example/i</image:loc><image><loc>/i</loc><lastmod>2020</lastmod></image><loc>",
        ),
        swap(
            "</url>",
            "<image:title>R&D <br>5\" </p></image:title><xhtml:link href='/de?a>b'/></url>",
        ),
        swap(
            "</url>\n<url>",
            "</url><url/><url><loc/></url></urlset><?xml version='1.0'?><urlset><url>",
        ),
        swap("</url>\n<url>", "</url></urlset>\n<url>"),
        swap("<url><loc>https://shop.example/b</loc></url>", "<loc>https://shop.example/b</loc>"),
        swap("?>", "?><?xml-stylesheet href='s.xsl'?><!DOCTYPE urlset [<!ENTITY a '>'>]>"),
        [gzip(first), gzip(second)].concat(),
        [gzip(CLEAN), b"\n".to_vec()].concat(),
        [gzip(CLEAN), vec![0; 100]].concat(),
    ];
    for file in files {
        let (entries, end) = read(&file);
        assert!(
            end.is_ok() && entries == right,
            "{entries:?} {end:?} {}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn what_only_looks_like_an_entity_stays() {
    let loc = "/p?a=1&copy=2&b;c&&#;&#xZ;&#0;&";
    assert_eq!(locs(format!("<urlset><url><loc>{loc}</loc></url></urlset>")), [loc]);
}

#[test]
fn an_index_lists_sitemaps_however_it_writes_them() {
    let (entries, end) = read(
        "<sitemapindex><url><loc>/a</loc></url><sitemap> https://shop.example/b?c&amp;d </sitemap><sitemap>soon</sitemap></sitemapindex>",
    );
    let right =
        ["/a", "https://shop.example/b?c&d"].map(|loc| (loc.to_owned(), None, Kind::Sitemap));
    assert!(end.is_ok() && entries == right, "{entries:?}");
}

#[test]
fn feeds_give_each_items_own_page() {
    let rss = "<rss><channel><link>/</link><image><url>/logo</url></image><item><guid>https://shop.example/?p=1</guid>
        <atom:link rel='self' href='/self'/><link>/a</link><atom:updated>2026-11-05</atom:updated><pubDate>1 Jan 2020</pubDate></item>
        <item><guid>7</guid></item><item><g:link>https://shop.example/b</g:link></item></channel></rss>";
    let atom = "<feed><link href='/'/><entry><link rel='edit' href='/edit'/><link href='/a'/><link href='/a.pdf'/>
        <published>2020</published><updated>2026-11-05</updated><source><updated>2021</updated></source></entry>
        <entry><link rel='alternate' href='https://shop.example/&#98;'></link></entry></feed>";
    let right = [
        ("/a".to_owned(), date("2026-11-05"), Kind::Page),
        ("https://shop.example/b".to_owned(), None, Kind::Page),
    ];
    for feed in [rss, atom] {
        assert_eq!(read(feed).0, right);
    }
}

#[test]
fn text_files_may_have_a_title_and_any_line_ends() {
    for end in ["\n", "\r\n", "\r", " \n\n"] {
        let lines = [
            "\u{FEFF}Our pages",
            "# remark",
            "https://shop.example/a?b&amp;",
            "\"HTTP://shop.example/c\"",
        ];
        assert_eq!(
            locs(lines.join(end)),
            ["https://shop.example/a?b&amp;", "HTTP://shop.example/c"]
        );
    }
}

#[test]
fn other_documents_are_not_sitemaps() {
    for file in [
        "",
        " \n",
        "<!DOCTYPE html><html><body><urlset></urlset>",
        "<h1>Not found</h1>",
        "{\"error\": \"https://shop.example\"}",
        "Down for maintenance, see\nhttps://status.example/",
    ] {
        for bytes in [file.into(), gzip(file)] {
            assert!(matches!(read(bytes).1, Err(Error::NotASitemap(_))), "{file}");
        }
    }
}

#[test]
fn no_cut_file_passes_for_a_whole_one() {
    let whole = read(CLEAN).0;
    for file in [CLEAN.into(), gzip(CLEAN), gzip(gzip(CLEAN))] {
        for len in 2..file.len() {
            let (entries, end) = read(&file[..len]);
            assert!(
                matches!(end, Err(Error::Truncated)) && whole.starts_with(&entries),
                "{len}: {end:?}"
            );
        }
    }
    let text = gzip("https://shop.example/a\nhttps://shop.example/b\n");
    assert!((2..text.len()).all(|len| matches!(read(&text[..len]).1, Err(Error::Truncated))));
}

#[test]
fn damage_that_could_hide_entries_is_an_error() {
    let mut bad_checksum = gzip(CLEAN);
    *bad_checksum.iter_mut().nth_back(5).unwrap() ^= 1;
    let swap = |from: &str, to: &str| CLEAN.replacen(from, to, 1).into_bytes();
    for file in [
        bad_checksum,
        swap("</url>", ""),
        swap("</loc>", ""),
        swap("<url>", ""),
        swap("<url>", "<url><br>"),
        swap("ö", "<b>ö</b>"),
        swap("</url>", "<a><b>1 < 2</b></a></url>"),
    ] {
        assert!(
            matches!(read(&file).1, Err(Error::Malformed(_))),
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
}

#[test]
fn a_failed_read_is_reported_after_the_whole_entries() {
    struct Reset;
    impl Read for Reset {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::ConnectionReset.into())
        }
    }
    for (file, count) in
        [(CLEAN.into(), 2), (gzip(CLEAN), 2), ("https://shop.example/a\nhttps://shop.ex".into(), 1)]
    {
        let (entries, end) = std::thread::scope(|scope| {
            let reader = Reader::new(Read::chain(&file[..], Reset));
            scope.spawn(|| drain(reader)).join().unwrap()
        });
        assert!(
            matches!(end, Err(Error::Io(error)) if error.kind() == io::ErrorKind::ConnectionReset)
        );
        assert_eq!(entries.len(), count);
    }
}
