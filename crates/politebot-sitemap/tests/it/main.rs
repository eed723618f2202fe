//! Tests of the public API.

mod cases;
mod dates;
mod diff;
mod files;
mod hostile;

use std::io::{Read, Write};

use politebot_sitemap::{Error, Kind, Lastmod, Reader};
use proptest::test_runner::{Config, RngSeed};

type Entries = Vec<(String, Option<Lastmod>, Kind)>;

fn drain(mut reader: Reader<impl Read>) -> (Entries, Result<(), Error>) {
    let mut entries = Vec::new();
    let end = loop {
        match reader.next_entry() {
            Ok(Some(entry)) => entries.push((entry.loc.to_owned(), entry.lastmod, entry.kind)),
            end => break end.map(drop),
        }
    };
    assert_eq!(
        format!("{:?}", reader.next_entry()),
        format!("{:?}", end.clone().map(|()| None::<()>))
    );
    (entries, end)
}

/// Gives one byte at a time.
struct Drip<'a>(&'a [u8]);

impl Read for Drip<'_> {
    fn read(&mut self, buf: &mut [u8]) -> std::io::Result<usize> {
        self.0.by_ref().take(1).read(buf)
    }
}

/// Reads a file at once and by the byte, which must give the same.
fn read(file: impl AsRef<[u8]>) -> (Entries, Result<(), Error>) {
    let whole = drain(Reader::new(file.as_ref()));
    assert_eq!(format!("{whole:?}"), format!("{:?}", drain(Reader::new(Drip(file.as_ref())))));
    whole
}

fn locs(file: impl AsRef<[u8]>) -> Vec<String> {
    let (entries, end) = read(&file);
    end.unwrap_or_else(|error| panic!("{error}: {}", String::from_utf8_lossy(file.as_ref())));
    entries.into_iter().map(|(loc, ..)| loc).collect()
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn date(text: &str) -> Option<Lastmod> {
    Some(Lastmod::parse(text).expect(text))
}

fn seeded() -> Config {
    Config {
        cases: 500,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..Config::default()
    }
}
