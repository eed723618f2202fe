//! A response body, decompressed within limits.

use std::io::Write;

use flate2::write::MultiGzDecoder;
use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};

use crate::Failure;

/// Real feeds shrink some 50 times at most; a bomb, 1,000 times.
const MOST_EXPANSION: u64 = 250;
const EXPANSION_CHECKED_FROM: u64 = 16 << 20;

pub(super) struct Body {
    decoder: Option<Box<MultiGzDecoder<Vec<u8>>>>,
    /// Decoded, and not yet handed over.
    pub bytes: Vec<u8>,
    pub received: u64,
    decoded: u64,
    limit: u64,
}

impl Body {
    pub(super) fn new(limit: u64) -> Self {
        Self { decoder: None, bytes: Vec::new(), received: 0, decoded: 0, limit }
    }

    /// Takes over the decoding that the headers call for, and removes the headers that it makes untrue.
    pub(super) fn expect(&mut self, headers: &mut HeaderMap) -> Result<(), Failure> {
        let Some(encoding) = headers.get(CONTENT_ENCODING) else { return Ok(()) };
        match encoding.to_str().unwrap_or_default().trim().to_ascii_lowercase().as_str() {
            "gzip" | "x-gzip" => self.decoder = Some(Box::new(MultiGzDecoder::new(Vec::new()))),
            other
                if ["br", "zstd", "deflate", "compress", "gzip"]
                    .iter()
                    .any(|known| other.contains(known)) =>
            {
                return Err(Failure::Unreadable(
                    "the body is compressed in a way that was not asked for".into(),
                ));
            }
            // Servers put all sorts here, such as "none" or a character set.
            _ => return Ok(()),
        }
        headers.remove(CONTENT_ENCODING);
        headers.remove(CONTENT_LENGTH);
        Ok(())
    }

    pub(super) fn push(&mut self, mut chunk: &[u8]) -> Result<(), Failure> {
        self.received += chunk.len() as u64;
        let Some(mut decoder) = self.decoder.take() else { return self.keep(chunk) };
        while !chunk.is_empty() {
            // Each write yields a bounded amount, so the limits are checked as the body grows.
            let used = decoder
                .write(chunk)
                .and_then(|used| decoder.flush().map(|()| used))
                .map_err(broken)?;
            self.keep(&std::mem::take(decoder.get_mut()))?;
            if used == 0 {
                return Err(broken(std::io::ErrorKind::WriteZero.into()));
            }
            chunk = &chunk[used..];
        }
        self.decoder = Some(decoder);
        Ok(())
    }

    pub(super) fn finish(&mut self) -> Result<(), Failure> {
        match self.decoder.take().filter(|_| self.received > 0) {
            Some(decoder) => self.keep(&decoder.finish().map_err(broken)?),
            None => Ok(()),
        }
    }

    fn keep(&mut self, bytes: &[u8]) -> Result<(), Failure> {
        let room = self.limit.saturating_sub(self.decoded);
        self.bytes
            .extend_from_slice(&bytes[..bytes.len().min(room.try_into().unwrap_or(usize::MAX))]);
        self.decoded += bytes.len() as u64;
        // A compressed stream can also go on for ever and yield nothing.
        if self.decoded.max(self.received) > self.limit {
            Err(Failure::TooLarge(self.limit))
        } else if self.decoded > EXPANSION_CHECKED_FROM.max(self.received * MOST_EXPANSION) {
            Err(Failure::Expansion(MOST_EXPANSION))
        } else {
            Ok(())
        }
    }
}

fn broken(error: std::io::Error) -> Failure {
    Failure::Unreadable(format!("the compressed body is damaged: {error}"))
}
