//! What the targets share.
#![forbid(unsafe_code)]

pub mod web;

use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use flate2::Compression;
use flate2::write::GzEncoder;
use politebot_gate::Url;
use politebot_products::Product;

/// The time in every target: 2027-01-04 12:00 UTC, a Monday.
pub fn now() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_799_064_000)
}

/// Choices that follow from the input, so that seeds stay plain files and a failure repeats.
pub fn dice(input: &[u8]) -> fastrand::Rng {
    let mut hasher = DefaultHasher::new();
    hasher.write(input);
    fastrand::Rng::with_seed(hasher.finish())
}

/// The bytes as one gzip member.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Whether the bytes start as gzip does.
pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x1F\x8B")
}

/// Fails on text that a terminal would act on.
#[track_caller]
pub fn assert_printable(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "unprintable: {text:?}");
}

/// Fails on text that is empty, too long, or more than one printable line.
#[track_caller]
pub fn assert_line(text: &str, most_bytes: usize) {
    assert!((1..=most_bytes).contains(&text.len()) && !text.contains(char::is_control), "{text:?}");
}

/// Fails on a product that an application could not show or store as it is.
pub fn assert_sound(product: &Product) {
    for text in [&product.id, &product.name, &product.availability].into_iter().flatten() {
        assert_line(text, 1000);
    }
    for link in product.url.iter().chain(&product.images) {
        assert_line(link, usize::MAX);
        // As a browser would read it.
        let scheme = Url::parse(link).map(|url| url.scheme().to_owned());
        assert!(matches!(scheme.as_deref(), Ok("http" | "https") | Err(_)), "{link:?}");
    }
    assert!(product.images.len() <= 32);
    assert!(product.price.is_none_or(|price| !price.is_sign_negative()), "{product:?}");
    let is_code = |code: &String| code.len() == 3 && code.bytes().all(|b| b.is_ascii_uppercase());
    assert!(product.currency.as_ref().is_none_or(is_code), "{product:?}");
}

/// Gives a file in pieces of uneven length, as a network does.
#[derive(Debug)]
pub struct Pieces {
    file: Cursor<Vec<u8>>,
    longest: u64,
    dice: fastrand::Rng,
}

impl Pieces {
    /// The lengths follow from the bytes.
    pub fn of(bytes: &[u8]) -> Self {
        let mut dice = dice(bytes);
        Self { file: Cursor::new(bytes.to_vec()), longest: 1 << dice.u32(..9), dice }
    }
}

impl Read for Pieces {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        (&mut self.file).take(self.dice.u64(1..=self.longest)).read(buf)
    }
}

impl Seek for Pieces {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// Anything may follow the root element, even entries, so only a cut inside it can be noticed.
pub fn has_root_end(xml: &[u8]) -> bool {
    let text = String::from_utf8_lossy(xml).replace('\0', "").to_ascii_lowercase();
    text.match_indices('<').any(|(at, _)| {
        let mut quote = None;
        let ends_tag = |c: char| {
            match quote {
                None if "\"'".contains(c) => quote = Some(c),
                open => quote = open.filter(|&open| open != c),
            }
            c == '>' && quote.is_none()
        };
        let tag = text[at + 1..].split(ends_tag).next().unwrap();
        let is_root =
            ["urlset", "sitemapindex", "rss", "rdf", "feed"].iter().any(|root| tag.contains(root));
        is_root && (tag.starts_with('/') || tag.ends_with('/'))
    })
}
