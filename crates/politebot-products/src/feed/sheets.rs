//! Spreadsheets, which are read whole.

use std::io::{self, Cursor, Seek};

use zip::ZipArchive;

use super::archive::{failure, lower_case_name};
use super::table::{Header, MAX_COLUMNS, MAX_ROWS_ABOVE_HEADER, Record, Table};
use super::unpack::{self, File, Limited};
use super::{Columns, FeedError, MAX_ROW_BYTES, ROW_TOO_LONG, RowReader, Source, ods, xlsx};
use crate::{Product, text};

const MAX_BYTES: usize = 256 << 20;
/// About what a product takes in memory beside its text.
const ROW_OVERHEAD_BYTES: usize = 256;

impl Source for std::vec::IntoIter<Result<Product, FeedError>> {
    fn next(&mut self, _: &mut RowReader) -> Result<Option<Product>, FeedError> {
        Iterator::next(self).transpose()
    }
}

pub(super) fn read(
    mut file: Box<dyn File>,
    is_ods: bool,
    names: &Columns,
    reader: &mut RowReader,
) -> Result<Box<dyn Source>, FeedError> {
    file.rewind()?;
    let bytes = unpack::in_memory(file)?;
    let mut archive = ZipArchive::new(Cursor::new(&bytes)).map_err(failure)?;
    check_unpacked_size(&mut archive, is_ods)?;
    let mut book = Book::new(names, reader);
    if is_ods {
        ods::read(archive.by_name("content.xml").map_err(failure)?, &mut book)?;
    } else {
        xlsx::read(&bytes, &mut book)?;
    }
    if !book.has_had_table {
        book.likeliest.into_table(names)?;
    }
    Ok(Box::new(book.rows.into_iter()))
}

/// Unpacks everything once, since the sizes that an archive states may be false.
fn check_unpacked_size(
    archive: &mut ZipArchive<Cursor<&Vec<u8>>>,
    is_ods: bool,
) -> Result<(), FeedError> {
    let mut room = MAX_BYTES as u64;
    for index in 0..archive.len() {
        let name = lower_case_name(archive, index);
        let is_kept =
            ["sharedstrings", "styles", "workbook"].iter().any(|part| name.contains(part));
        let entry = archive.by_index(index).map_err(failure)?;
        let entry = Limited::new(entry, room, "256 MiB for an unpacked spreadsheet");
        let own_room = if is_kept { 32 << 20 } else { u64::MAX };
        let mut entry =
            Limited::new(entry, own_room, "32 MiB for a spreadsheet's strings or styles");
        room -= io::copy(&mut entry, &mut io::sink())?;
        drop(entry);
        if name.ends_with("styles.xml") && !is_ods {
            xlsx::check_styles(archive.by_index(index).map_err(failure)?)?;
        }
    }
    Ok(())
}

/// Takes cells in order and keeps the products.
pub(super) struct Book<'a> {
    names: &'a Columns,
    reader: &'a mut RowReader,
    rows: Vec<Result<Product, FeedError>>,
    room: usize,
    record: Record,
    sheet: Option<String>,
    rows_searched: usize,
    table: Option<Table>,
    has_had_table: bool,
    /// To explain why no sheet has a header.
    likeliest: Header,
}

impl<'a> Book<'a> {
    fn new(names: &'a Columns, reader: &'a mut RowReader) -> Book<'a> {
        Book {
            names,
            reader,
            rows: Vec::new(),
            room: MAX_BYTES,
            record: Record::default(),
            sheet: None,
            rows_searched: 0,
            table: None,
            has_had_table: false,
            likeliest: Header::default(),
        }
    }

    pub fn begin_sheet(&mut self, name: &str) {
        self.sheet = text::clean(&name[..name.floor_char_boundary(64)]);
        (self.table, self.rows_searched) = (None, 0);
    }

    pub fn put(&mut self, column: usize, text: &str, is_number: bool) -> Result<(), FeedError> {
        self.spend(text.len() + 1)?;
        if text.is_empty() {
            return Ok(());
        }
        if column >= MAX_COLUMNS {
            return Err(FeedError::Limit("16,384 columns"));
        }
        if column < self.record.len() {
            return Err(FeedError::damaged("a sheet's cells are out of order"));
        }
        self.pad_to(column)?;
        self.record.bytes.extend(text.as_bytes());
        self.record.end_cell(is_number);
        if self.record.bytes.len() > MAX_ROW_BYTES { Err(ROW_TOO_LONG) } else { Ok(()) }
    }

    /// Ends the row numbered `number`, which stands for `repeats` equal rows.
    pub fn end_row(&mut self, number: u64, repeats: u64) -> Result<(), FeedError> {
        if self.record.len() > 0 {
            for offset in 0..repeats {
                let copied =
                    if offset > 0 { self.record.bytes.len() + self.record.len() } else { 0 };
                self.spend(ROW_OVERHEAD_BYTES + copied)?;
                self.record.number = number.saturating_add(offset);
                self.take_row()?;
            }
        }
        self.record.clear();
        Ok(())
    }

    fn take_row(&mut self) -> Result<(), FeedError> {
        if let Some(width) = self.table.as_ref().map(Table::width) {
            // A sheet's cells cannot slip, so notes beside the table do no harm.
            self.pad_to(width)?;
            self.record.truncate(width);
        }
        if let Some(table) = &mut self.table {
            let mut row = table.product(&self.record, self.reader);
            if let Some(Err(FeedError::Row { sheet, .. })) = &mut row {
                sheet.clone_from(&self.sheet);
            }
            self.rows.extend(row);
        } else if self.rows_searched <= MAX_ROWS_ABOVE_HEADER {
            self.rows_searched += 1;
            // Looking names up costs more than keeping them.
            self.spend(64 * self.record.len())?;
            let header = Header::new(&self.record, self.names);
            if header.is_complete() {
                self.table = Some(header.into_table(self.names)?);
                self.has_had_table = true;
            } else if header.score() > self.likeliest.score() {
                self.likeliest = header;
            }
        }
        Ok(())
    }

    fn pad_to(&mut self, width: usize) -> Result<(), FeedError> {
        let missing = width.saturating_sub(self.record.len());
        (0..missing).for_each(|_| self.record.end_cell(false));
        self.spend(missing)
    }

    /// Shared strings and repeats let a small file stand for a huge table.
    fn spend(&mut self, bytes: usize) -> Result<(), FeedError> {
        let room = self.room.checked_sub(bytes);
        self.room = room.ok_or(FeedError::Limit("256 MiB of cells in a spreadsheet"))?;
        Ok(())
    }
}
