//! Text sitemaps: one address a line.

use std::io::{BufRead, Read};

use crate::error::{Error, check_field};
use crate::reader::{Record, is_absolute};
use crate::source::Source;

/// A title or a few remarks may come before the first address, but not a whole document.
const MAX_LEADING_LINES: u64 = 100;

pub(crate) struct Text<R> {
    source: Source<R>,
    line: Vec<u8>,
    addresses: u64,
    other_lines: u64,
}

impl<R: Read> Text<R> {
    pub(crate) fn new(source: Source<R>) -> Self {
        Self { source, line: Vec::new(), addresses: 0, other_lines: 0 }
    }

    /// Fills `record`, or returns false at the end of a complete file.
    pub(crate) fn next(&mut self, record: &mut Record) -> Result<bool, Error> {
        while (self.addresses > 0 || self.other_lines <= MAX_LEADING_LINES) && self.read_line()? {
            let line = String::from_utf8_lossy(&self.line);
            let line =
                line.trim_matches(|c: char| c.is_whitespace() || c == '"' || c == '\u{FEFF}');
            if is_absolute(line) {
                check_field(line)?;
                self.addresses += 1;
                record.loc.push_str(line);
                return Ok(true);
            }
            self.other_lines += u64::from(!line.is_empty() && !line.starts_with('#'));
        }
        // An error message with a link in it must not pass for a sitemap of one page.
        match self.addresses > self.other_lines {
            true => Ok(false),
            false => Err(Error::NotASitemap("it is neither XML nor a list of addresses".into())),
        }
    }

    fn read_line(&mut self) -> Result<bool, Error> {
        self.line.clear();
        if self
            .source
            .skip_until(|text| text.iter().position(|b| !b.is_ascii_whitespace()))?
            .is_none()
        {
            return Ok(false);
        }
        loop {
            let text = self.source.fill_buf()?;
            let len = memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len());
            if len == 0 {
                return Ok(true);
            }
            self.line.extend_from_slice(&text[..len]);
            self.source.consume(len);
        }
    }
}
