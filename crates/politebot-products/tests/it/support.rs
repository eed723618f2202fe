use std::io::{Cursor, Write};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use flate2::Compression;
use flate2::write::GzEncoder;
use politebot_products::{Feed, FeedError, FeedOptions, Product};

/// Hours from 2027-01-10T00:00Z.
pub fn hour(hours: i64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs((1_799_539_200 + hours * 3600).try_into().unwrap())
}

pub fn options() -> FeedOptions {
    FeedOptions::new(hour(12))
}

pub fn items(file: impl AsRef<[u8]>, options: &FeedOptions) -> Vec<Result<Product, FeedError>> {
    match Feed::open(Cursor::new(file.as_ref().to_vec()), options) {
        Ok(feed) => feed.collect(),
        Err(error) => vec![Err(error)],
    }
}

pub fn products(file: impl AsRef<[u8]>) -> Vec<Product> {
    items(file, &options()).into_iter().map(Result::unwrap).collect()
}

/// Each product in brief, and each error's message after the id that it names.
pub fn read_with(file: impl AsRef<[u8]>, options: &FeedOptions) -> Vec<String> {
    let shown = |item: Result<Product, FeedError>| match &item {
        Ok(product) => crate::brief(product),
        Err(error @ FeedError::Row { id: Some(id), .. }) => format!("[{id}] {error}"),
        Err(error) => error.to_string(),
    };
    items(file, options).into_iter().map(shown).collect()
}

pub fn read(file: impl AsRef<[u8]>) -> Vec<String> {
    read_with(file, &options())
}

#[track_caller]
pub fn assert_ends_with(file: impl AsRef<[u8]>, cause: &str) {
    let last = read(file).pop().unwrap_or_default();
    assert!(last.contains(cause), "{last}");
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[cfg(feature = "zip")]
pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}
