//! Zip archives: a feed in one, or a spreadsheet that is one.

use std::io::{self, Read, Seek, SeekFrom};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::unpack::{Contents, File, Stream};
use super::{Columns, FeedError, RowReader};

const MAX_FILES: usize = 10_000;

/// The likeliest first. A `.txt` beside another file is a note.
const ENDINGS: [&[&str]; 3] =
    [&[".csv", ".tsv", ".xml", ".rss", ".atom", ".xlsx", ".ods", ".gz", ".zip"], &[".txt"], &[""]];

#[cfg_attr(not(feature = "spreadsheet"), expect(unused_variables))]
pub(super) fn unzip(
    file: Box<dyn File>,
    columns: &Columns,
    reader: &mut RowReader,
) -> Result<Contents, FeedError> {
    // The index is at the end, so a cut file has none.
    let mut archive = ZipArchive::new(file).map_err(|error| match error {
        ZipError::InvalidArchive(_) => FeedError::Truncated,
        other => failure(other),
    })?;
    if archive.len() > MAX_FILES {
        return Err(FeedError::Limit("10,000 files in an archive"));
    }
    let has = |name| archive.index_for_name(name).is_some();
    let is_ods = has("content.xml") && has("mimetype");
    if is_ods || has("[Content_Types].xml") {
        #[cfg(feature = "spreadsheet")]
        return super::sheets::read(archive.into_inner(), is_ods, columns, reader)
            .map(Contents::Rows);
        #[cfg(not(feature = "spreadsheet"))]
        return Err(FeedError::FeatureOff("spreadsheet"));
    }

    let index = feed_index(&archive)?;
    let entry = archive.by_index(index).map_err(failure)?;
    let (start, size) = (entry.data_start(), entry.compressed_size());
    let (method, checksum) = (entry.compression(), entry.crc32());
    drop(entry);
    // The library's reader borrows the archive, and a feed must own its input.
    let mut file = archive.into_inner();
    file.seek(SeekFrom::Start(start.ok_or(FeedError::Truncated)?))?;
    let stream: Stream = match method {
        CompressionMethod::STORE => Box::new(file.take(size)),
        CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(file.take(size))),
        _ => return Err(FeedError::NotAFeed("the archive is not packed with deflate".into())),
    };
    Ok(Contents::File(Box::new(Checked { stream: CrcReader::new(stream), checksum })))
}

pub(super) fn failure(error: ZipError) -> FeedError {
    match error {
        ZipError::Io(error) => error.into(),
        other => FeedError::damaged(other),
    }
}

pub(super) fn lower_case_name<R: Read + Seek>(archive: &ZipArchive<R>, index: usize) -> String {
    archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().to_lowercase()
}

fn feed_index(archive: &ZipArchive<Box<dyn File>>) -> Result<usize, FeedError> {
    let is_visible = |name: &str| {
        let file = name.rsplit('/').next().unwrap_or_default();
        !file.is_empty() && !file.starts_with('.') && !name.starts_with("__macosx/")
    };
    let names = (0..archive.len()).map(|index| (index, lower_case_name(archive, index)));
    let names: Vec<_> = names.filter(|(_, name)| is_visible(name)).collect();
    for endings in ENDINGS {
        let mut feeds = names.iter().filter(|(_, name)| endings.iter().any(|e| name.ends_with(e)));
        match (feeds.next(), feeds.next()) {
            (Some(&(index, _)), None) => return Ok(index),
            (Some((_, a)), Some((_, b))) => {
                let why = format!("the archive holds several files, such as {a:?} and {b:?}");
                return Err(FeedError::NotAFeed(why));
            }
            _ => {}
        }
    }
    Err(FeedError::NotAFeed("the archive is empty".into()))
}

/// Compares the checksum at the end.
struct Checked {
    stream: CrcReader<Stream>,
    checksum: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.stream.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.stream.crc().sum() != self.checksum {
            return Err(FeedError::damaged("the archive's checksum is wrong").into_io());
        }
        Ok(count)
    }
}
