//! CSV and TSV.
//!
//! A strict CSV parser lets one stray quote swallow the rows after it. Here a quote opens a cell
//! only if another closes it at the cell's end, and is text otherwise.

use std::io::Read;

use memchr::{memchr, memchr_iter, memchr2_iter, memchr3};

use super::table::{Header, MAX_ROWS_ABOVE_HEADER, Record, Table};
use super::unpack::Stream;
use super::{Columns, FeedError, MAX_ROW_BYTES, ROW_TOO_LONG, RowReader, Source};
use crate::Product;

const SEPARATORS: [u8; 4] = *b"\t;,|";

pub(super) struct Delimited {
    input: Window,
    separator: u8,
    table: Table,
    record: Record,
    next_line: u64,
    /// The rows that were no products, beyond a few for each that was.
    skipped: u64,
}

/// The input, with at least a whole row in view.
struct Window {
    stream: Option<Stream>,
    buffer: Vec<u8>,
    start: usize,
    /// Held back until the rows before it have been read.
    failure: Option<FeedError>,
}

impl Window {
    fn view(&mut self) -> &[u8] {
        if let Some(stream) = &mut self.stream
            && self.buffer.len() - self.start <= MAX_ROW_BYTES
        {
            self.buffer.drain(..self.start);
            self.start = 0;
            let wanted = 2 * MAX_ROW_BYTES;
            match stream.take(wanted as u64).read_to_end(&mut self.buffer) {
                Ok(count) if count == wanted => {}
                end => (self.stream, self.failure) = (None, end.err().map(FeedError::from)),
            }
        }
        let rest = &self.buffer[self.start..];
        &rest[..rest.len().min(MAX_ROW_BYTES + 1)]
    }
}

impl Delimited {
    pub fn open(stream: Stream, names: &Columns) -> Result<Delimited, FeedError> {
        let mut input =
            Window { stream: Some(stream), buffer: Vec::new(), start: 0, failure: None };
        let view = input.view();
        let mut record = Record::default();
        let (mut best, mut separator, mut body) = (Header::default(), b',', (0, 1));
        for candidate in SEPARATORS {
            let (mut start, mut line) = (0, 1);
            for _ in 0..=MAX_ROWS_ABOVE_HEADER {
                let row = split(&view[start..], candidate, true, &mut record);
                record.number = line;
                (start, line) = (start + row.length, line + row.lines);
                let header = Header::new(&record, names);
                if header.score() > best.score() {
                    (best, separator, body) = (header, candidate, (start, line));
                }
                if best.is_complete() && body.0 <= start {
                    break;
                }
            }
        }
        let is_endless =
            view.len() > MAX_ROW_BYTES && !view.contains(&b'\n') && !view.contains(&b'\r');
        let table = best.into_table(names).map_err(|error| match input.failure.take() {
            _ if is_endless => ROW_TOO_LONG,
            failure => failure.unwrap_or(error),
        })?;
        input.start = body.0;
        Ok(Delimited { input, separator, table, record, next_line: body.1, skipped: 0 })
    }
}

impl Source for Delimited {
    fn next(&mut self, reader: &mut RowReader) -> Result<Option<Product>, FeedError> {
        loop {
            let view = self.input.view();
            let mut row = split(view, self.separator, true, &mut self.record);
            if row.lines > 1 && are_whole_rows(&view[..row.length], self.separator, &self.table) {
                row = split(view, self.separator, false, &mut self.record);
            }
            if row.length > MAX_ROW_BYTES {
                return Err(ROW_TOO_LONG);
            }
            if !row.is_ended {
                if let Some(failure) = self.input.failure.take() {
                    return Err(failure);
                }
                if self.record.filled().next().is_none() {
                    return Ok(None);
                }
                if row.has_open_quote || self.record.len() < self.table.shortest {
                    return Err(FeedError::Truncated);
                }
            }
            self.input.start += row.length;
            self.record.number = self.next_line;
            self.next_line += row.lines;
            if let Some(result) = self.table.product(&self.record, reader) {
                self.skipped = self.skipped.saturating_sub(4);
                return result.map(Some);
            }
            // Excel may save a million empty rows, so only a far longer run is refused.
            self.skipped += 1;
            if self.skipped > 2_000_000 {
                return Err(FeedError::Limit("2,000,000 rows that are not products"));
            }
        }
    }
}

#[derive(Default)]
struct Extent {
    /// With the line end.
    length: usize,
    lines: u64,
    is_ended: bool,
    has_open_quote: bool,
}

/// Splits the first row of `input` into `record`.
fn split(input: &[u8], separator: u8, may_span_lines: bool, record: &mut Record) -> Extent {
    record.clear();
    let mut row = Extent { lines: 1, ..Extent::default() };
    loop {
        let rest = &input[row.length..];
        let mut end = None;
        if let Some(opened) = after_spaces(rest).strip_prefix(b"\"") {
            let closing = closing_quote(opened);
            row.has_open_quote = closing.is_none();
            if let Some((text, [_, after @ ..])) = closing.map(|at| opened.split_at(at)) {
                let after = after_spaces(after);
                let breaks = line_breaks(text);
                if after.first().is_none_or(|next| [separator, b'\n', b'\r'].contains(next))
                    && (may_span_lines || breaks == 0)
                {
                    push_unquoted(&mut record.bytes, text);
                    row.lines += breaks;
                    end = Some(rest.len() - after.len());
                }
            }
        }
        let end = end.unwrap_or_else(|| {
            let end = memchr3(separator, b'\n', b'\r', rest).unwrap_or(rest.len());
            record.bytes.extend(&rest[..end]);
            end
        });
        record.end_cell(false);
        let (mark, is_last) = match rest[end..] {
            [] => (0, true),
            [b'\r', b'\n', ..] => (2, true),
            [next, ..] => (1, next != separator),
        };
        row.length += end + mark;
        if is_last {
            return Extent { is_ended: mark > 0, ..row };
        }
    }
}

fn after_spaces(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|&&byte| byte == b' ').count()..]
}

/// The first quote that is not doubled.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr(b'"', &text[at..])?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

fn push_unquoted(out: &mut Vec<u8>, mut text: &[u8]) {
    while let Some(at) = memchr(b'"', text) {
        out.extend(&text[..=at]);
        text = &text[at + 2..];
    }
    out.extend(text);
}

fn line_breaks(text: &[u8]) -> u64 {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

/// Whether a stray quote and a later row's inch mark only make whole rows look like one cell.
fn are_whole_rows(text: &[u8], separator: u8, table: &Table) -> bool {
    let mut lines = text.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    let is_row = |line| {
        let mut record = Record::default();
        split(line, separator, false, &mut record);
        table.fits(&record)
    };
    memchr_iter(b'"', text).any(|at| text[..at].last().is_some_and(u8::is_ascii_digit))
        && lines.next_back().is_some_and(is_row)
        && lines.next().is_some_and(is_row)
}
