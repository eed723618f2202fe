//! From the bytes that a site sent to UTF-8 text, within limits.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

use encoding_rs::Encoding;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use flate2::read::MultiGzDecoder;
use quick_xml::events::Event;

use crate::error::{Error, Limit};

const MAX_GZIP_LAYERS: u64 = 3;
const MAX_MARKUP_BYTES: u64 = 4 << 20;
const BUFFER_BYTES: usize = 32 << 10;
/// Enough for an XML declaration after some blank lines.
const HEAD_BYTES: u64 = 512;

/// A layer whose first bytes have been looked at.
type Peeked<R> = Chain<Cursor<Vec<u8>>, Layer<R>>;

/// The input, or what a gzip layer of it holds. Each is counted, since any can be a bomb.
struct Layer<R> {
    coding: Coding<R>,
    read: u64,
    max: u64,
    /// Repeated on every read, so that peeking can leave it until the bytes before it are used.
    failure: Option<Error>,
}

enum Coding<R> {
    Plain(R),
    Gzip(Box<MultiGzDecoder<Peeked<R>>>),
}

impl<R: Read> Layer<R> {
    fn peek(coding: Coding<R>, max: u64) -> Peeked<R> {
        let (mut layer, mut head) = (Self { coding, read: 0, max, failure: None }, Vec::new());
        let _ = layer.by_ref().take(HEAD_BYTES).read_to_end(&mut head);
        Cursor::new(head).chain(layer)
    }

    fn read_counted(&mut self, buf: &mut [u8]) -> Result<usize, Error> {
        let len = match &mut self.coding {
            Coding::Plain(input) => loop {
                match input.read(buf) {
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    result => break result?,
                }
            },
            Coding::Gzip(gzip) => {
                gzip.read(buf).or_else(|error| match Error::carried_by(&error) {
                    Some(error) => Err(error),
                    // Padding or a stray newline after the last member, whose checksum was good.
                    None if self.read > 0 && gzip.header().is_none() => Ok(0),
                    None if error.kind() == io::ErrorKind::UnexpectedEof => Err(Error::Truncated),
                    None => Err(Error::Malformed(format!("bad gzip data ({error})"))),
                })?
            }
        };
        self.read += len as u64;
        Limit::Bytes.check(self.read, self.max).map(|()| len)
    }
}

impl<R: Read> Read for Layer<R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let result = self.failure.clone().map_or_else(|| self.read_counted(buf), Err);
        result.map_err(|error| io::Error::other(self.failure.insert(error).clone()))
    }
}

/// The document as valid UTF-8.
pub(crate) struct Source<R> {
    text: BufReader<DecodeReaderBytes<Peeked<R>, Vec<u8>>>,
    /// Bytes taken since [`Self::skip_until`] or [`Self::mark`]: what the XML reader is holding.
    held: u64,
    ended: bool,
}

impl<R: Read> Source<R> {
    pub(crate) fn open(input: R, max_bytes: u64) -> Result<Self, Error> {
        let mut bytes = Layer::peek(Coding::Plain(input), max_bytes);
        for layers in 1.. {
            if !head(&bytes).starts_with(b"\x1F\x8B") {
                break;
            }
            Limit::GzipLayers.check(layers, MAX_GZIP_LAYERS)?;
            bytes = Layer::peek(Coding::Gzip(Box::new(MultiGzDecoder::new(bytes))), max_bytes);
        }
        let encoding = Some(declared_encoding(head(&bytes)).unwrap_or(encoding_rs::UTF_8));
        let text = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .strip_bom(true)
            .build(bytes);
        Ok(Self { text: BufReader::with_capacity(BUFFER_BYTES, text), held: 0, ended: false })
    }

    /// Drops bytes up to the one that `find` finds, and returns that one, unless the text ends.
    #[inline]
    pub(crate) fn skip_until(
        &mut self,
        find: impl Fn(&[u8]) -> Option<usize>,
    ) -> Result<Option<u8>, Error> {
        loop {
            self.mark();
            let text = self.fill_buf()?;
            let (skipped, found) = find(text).map_or((text.len(), None), |at| (at, Some(text[at])));
            self.text.consume(skipped);
            if found.is_some() || skipped == 0 {
                return Ok(found);
            }
        }
    }

    pub(crate) fn mark(&mut self) {
        self.held = 0;
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.ended
    }

    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        Limit::MarkupBytes.check(self.held, MAX_MARKUP_BYTES).map_err(io::Error::other)?;
        self.ended = self.text.fill_buf()?.is_empty();
        Ok(())
    }
}

fn head<R>(bytes: &Peeked<R>) -> &[u8] {
    bytes.get_ref().0.get_ref()
}

/// A byte order mark overrides this.
fn declared_encoding(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [1..=255, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0, 1..=255, ..] => Some(encoding_rs::UTF_16BE),
        _ => match quick_xml::Reader::from_reader(head.trim_ascii_start()).read_event() {
            // A declaration that reads as ASCII is not in UTF-16, whatever it says.
            Ok(Event::Decl(decl)) => Encoding::for_label(decl.encoding()?.ok()?.as_bytes())
                .map(Encoding::output_encoding),
            _ => None,
        },
    }
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(buf)?;
        self.consume(len);
        Ok(len)
    }
}

impl<R: Read> BufRead for Source<R> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.text.buffer().is_empty() {
            self.refill()?;
        }
        Ok(self.text.buffer())
    }

    #[inline]
    fn consume(&mut self, len: usize) {
        self.held += len as u64;
        self.text.consume(len);
    }
}
