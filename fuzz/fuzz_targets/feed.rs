//! The input is a feed, or the XML inside a spreadsheet.
#![no_main]

use std::io::{Cursor, Read, Seek, Write};

use politebot_fuzz::{
    Pieces, assert_printable, assert_sound, dice, gzip, has_root_end, is_gzip, now,
};
use politebot_products::{Feed, FeedError, FeedOptions, Product};

#[derive(Debug, PartialEq)]
struct Reading {
    rows: Vec<Result<Product, String>>,
    end: Result<(), String>,
}

fn read(input: impl Read + Seek + Send + 'static) -> Reading {
    let mut rows = Vec::new();
    let end = Feed::open(input, &FeedOptions::new(now())).and_then(|mut feed| {
        // A spreadsheet can repeat one row millions of times.
        for row in feed.by_ref().take(10_000) {
            match row {
                Ok(product) => rows.push(Ok(product)),
                Err(error @ FeedError::Row { .. }) => rows.push(Err(error.to_string())),
                Err(error) => {
                    return feed.next().map_or(Err(error), |_| panic!("read on after an error"));
                }
            }
        }
        assert!(feed.next_price_change().is_none_or(|time| time > now()));
        Ok(())
    });
    let end = end.map_err(|error| error.to_string());
    rows.iter().flatten().for_each(assert_sound);
    let errors = rows.iter().filter_map(|row| row.as_ref().err()).chain(end.as_ref().err());
    errors.for_each(|message| assert_printable(message));
    Reading { rows, end }
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let packed = spreadsheet(file)
        .or_else(|| (is_gzip(file) || file.starts_with(b"PK")).then(|| file.to_vec()));
    if let Some(packed) = packed {
        read(Cursor::new(packed));
        return;
    }
    let whole = read(Cursor::new(file.to_vec()));
    assert_eq!(read(Pieces::of(file)), whole);
    let mut packed = gzip(file);
    assert_eq!(read(Cursor::new(packed.clone())), whole);

    let mut dice = dice(file);
    packed.truncate(dice.usize(..packed.len()));
    assert!(read(Cursor::new(packed)).end.is_err());
    if file.starts_with(b"<") && whole.end.is_ok() {
        let cut = dice.usize(..file.len());
        let part = read(Cursor::new(file[..cut].to_vec()));
        let is_noticed = part.end.is_err() || has_root_end(&file[..cut]);
        assert!(is_noticed || part == whole, "cut at {cut}: {part:?} of {whole:?}");
    }
});

/// Packs a sheet's XML, since no mutation of a zip file would get past its checksums.
fn spreadsheet(xml: &[u8]) -> Option<Vec<u8>> {
    let mut parts = xml.split(|&byte| byte == 0);
    let mut part = || parts.next().unwrap_or_default();
    let files: &[(&str, &[u8])] = if xml.starts_with(b"<worksheet") {
        &[
            ("xl/worksheets/sheet1.xml", part()),
            ("xl/sharedStrings.xml", part()),
            ("xl/styles.xml", part()),
            ("[Content_Types].xml", b"<Types/>"),
            ("xl/workbook.xml", br#"<workbook><sheets><sheet name="A" sheetId="1" r:id="a"/></sheets></workbook>"#),
            ("xl/_rels/workbook.xml.rels", br#"<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/sheet1.xml"/></Relationships>"#),
            ("_rels/.rels", br#"<Relationships><Relationship Id="a" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument" Target="xl/workbook.xml"/></Relationships>"#),
        ]
    } else if xml.starts_with(b"<office:") {
        &[
            ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
            ("META-INF/manifest.xml", b"<manifest:manifest/>"),
            ("content.xml", xml),
        ]
    } else {
        return None;
    };
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, contents) in files.iter().filter(|(_, contents)| !contents.is_empty()) {
        zip.start_file(*name, stored).unwrap();
        zip.write_all(contents).unwrap();
    }
    Some(zip.finish().unwrap().into_inner())
}
