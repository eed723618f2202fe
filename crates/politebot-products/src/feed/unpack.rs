//! From a file's bytes to the reader for its format.

use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};

use encoding_rs::UTF_8;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::delimited::Delimited;
use super::xml::Xml;
use super::{Columns, FeedError, RowReader, Source};
use crate::markup;

const MAX_LAYERS: usize = 3;
const PREFIX_BYTES: u64 = 4096;
const GZIP: &[u8] = b"\x1f\x8b";
const ZIP: &[u8] = b"PK\x03\x04";
const OLD_OFFICE: &[u8] = b"\xd0\xcf\x11\xe0";

pub(super) type Stream = Box<dyn Read + Send>;

pub(super) trait File: Read + Seek + Send {}
impl<T: Read + Seek + Send> File for T {}

/// What an archive holds.
#[cfg_attr(not(feature = "spreadsheet"), expect(dead_code))]
pub(super) enum Contents {
    File(Stream),
    Rows(Box<dyn Source>),
}

pub(super) fn open(
    mut file: Box<dyn File>,
    columns: &Columns,
    reader: &mut RowReader,
) -> Result<Box<dyn Source>, FeedError> {
    // Real feeds shrink 5 to 50 times, and a bomb 1,000 times a layer.
    let room = file.seek(SeekFrom::End(0))?.saturating_mul(400).saturating_add(16 << 20);
    let limited = |stream| {
        let limit = "16 MiB plus 400 times its packed size, or 16 GiB, unpacked";
        Box::new(Limited::new(stream, room.min(16 << 30), limit))
    };
    file.rewind()?;
    let is_zip = prefix(&mut file)?.starts_with(ZIP);
    file.rewind()?;
    let mut contents = if is_zip { unzip(file, columns, reader)? } else { Contents::File(file) };

    for _ in usize::from(is_zip)..=MAX_LAYERS {
        let mut rest: Stream = match contents {
            Contents::File(stream) => limited(stream),
            Contents::Rows(rows) => return Ok(rows),
        };
        let prefix = prefix(&mut rest)?;
        let stream: Stream = Box::new(Cursor::new(prefix.clone()).chain(rest));
        contents = if prefix.starts_with(GZIP) {
            Contents::File(Box::new(MultiGzDecoder::new(BufReader::with_capacity(
                64 << 10,
                stream,
            ))))
        } else if prefix.starts_with(ZIP) {
            unzip(Box::new(Cursor::new(in_memory(stream)?)), columns, reader)?
        } else {
            return open_text(&prefix, stream, columns);
        };
    }
    Err(FeedError::Limit("3 layers of packing"))
}

#[cfg(feature = "zip")]
use super::archive::unzip;

#[cfg(not(feature = "zip"))]
fn unzip(_: Box<dyn File>, _: &Columns, _: &mut RowReader) -> Result<Contents, FeedError> {
    Err(FeedError::FeatureOff("zip` or `spreadsheet"))
}

fn open_text(
    prefix: &[u8],
    stream: Stream,
    columns: &Columns,
) -> Result<Box<dyn Source>, FeedError> {
    let (text, ..) = UTF_8.decode(prefix);
    let text = text.trim_start();
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.bom_override(true).strip_bom(true);
    let other = if prefix.is_empty() {
        "the file is empty"
    } else if prefix.starts_with(OLD_OFFICE) {
        "it is an .xls or password-protected workbook: save it as XLSX or CSV"
    } else if markup::is_html(prefix) {
        "it is an HTML page"
    } else if text.starts_with('{') || text.starts_with("[{") {
        "it is JSON"
    } else if text.starts_with('<') {
        let declaration = text.split_once("?>").map_or("", |(declaration, _)| declaration);
        let encoding = markup::declared_encoding(declaration.as_bytes(), "encoding");
        let stream = decoder.encoding(encoding.or(Some(UTF_8))).build(stream);
        return Ok(Box::new(Xml::new(Box::new(stream), columns)));
    } else {
        let stream = decoder.utf8_passthru(true).build(stream);
        return Ok(Box::new(Delimited::open(Box::new(stream), columns)?));
    };
    Err(FeedError::NotAFeed(other.into()))
}

fn prefix(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut prefix = Vec::new();
    stream.take(PREFIX_BYTES).read_to_end(&mut prefix)?;
    Ok(prefix)
}

/// For the formats that cannot be streamed.
pub(super) fn in_memory(stream: impl Read) -> Result<Vec<u8>, FeedError> {
    let mut bytes = Vec::new();
    Limited::new(stream, 32 << 20, "32 MiB for a spreadsheet or nested archive")
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Fails, naming the limit, once more than `room` bytes have been read.
pub(super) struct Limited<R> {
    inner: R,
    pub room: u64,
    limit: &'static str,
}

impl<R> Limited<R> {
    pub fn new(inner: R, room: u64, limit: &'static str) -> Limited<R> {
        Limited { inner, room, limit }
    }
}

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let room = self.room.checked_sub(count as u64);
        self.room = room.ok_or_else(|| FeedError::Limit(self.limit).into_io())?;
        Ok(count)
    }
}
