//! Rows under a header, from a text file or a sheet.

use std::borrow::Cow;

use super::headers::Column;
use super::row::{Cell, Row};
use super::{Columns, FeedError, RowProblem, RowReader};
use crate::columns::Field;
use crate::{Price, Product, markup, text};

pub(super) const MAX_ROWS_ABOVE_HEADER: usize = 100;
/// As many as a sheet can have.
pub(super) const MAX_COLUMNS: usize = 16_384;

/// One row's cells. Its buffers are used again for the next.
#[derive(Default, Clone)]
pub(super) struct Record {
    pub number: u64,
    pub bytes: Vec<u8>,
    /// Where each cell ends, and whether it was stored as a number.
    cells: Vec<(usize, bool)>,
}

impl Record {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.cells.clear();
    }

    /// Makes a cell of the bytes added since the last.
    pub fn end_cell(&mut self, is_number: bool) {
        self.cells.push((self.bytes.len(), is_number));
    }

    #[cfg(feature = "spreadsheet")]
    pub fn truncate(&mut self, width: usize) {
        self.cells.truncate(width);
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    fn raw(&self, index: usize) -> &[u8] {
        let Some(&(end, _)) = self.cells.get(index) else { return b"" };
        let start = index.checked_sub(1).map_or(0, |before| self.cells[before].0);
        self.bytes[start..end].trim_ascii()
    }

    fn text(&self, index: usize) -> Cow<'_, str> {
        markup::decode_undeclared(self.raw(index))
    }

    /// The places of the cells that are not empty.
    pub fn filled(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.len()).filter(|&index| !self.raw(index).is_empty())
    }
}

/// A row's reading as a header, which it may not be.
#[derive(Default)]
pub(super) struct Header {
    record: Record,
    /// Sorted, with each column's place.
    columns: Vec<(Column, usize)>,
}

impl Header {
    pub fn new(record: &Record, names: &Columns) -> Header {
        let mut columns = Vec::new();
        let (mut has_source_url, mut product_url) = (false, None);
        for index in record.filled().take(MAX_COLUMNS) {
            let header = record.text(index);
            columns.extend(names.recognise(&header).into_iter().map(|column| (column, index)));
            match &*text::key(&header) {
                "sourceproducturl" => has_source_url = true,
                "producturl" => product_url = Some(index),
                _ => {}
            }
        }
        // A shop's `productUrl` is its own link, but Tradedoubler's is not.
        for (column, index) in &mut columns {
            if has_source_url && product_url == Some(*index) && column.rank > 0 {
                column.field = Field::TrackingUrl;
            }
        }
        columns.sort();
        let by_field = columns.chunk_by(|(a, _), (b, _)| a.field == b.field);
        let columns =
            by_field.flat_map(|same| same.iter().take(Product::MAX_IMAGES)).copied().collect();
        Header { record: record.clone(), columns }
    }

    /// Higher for a likelier header.
    pub fn score(&self) -> (bool, usize) {
        (self.is_complete(), self.columns.len())
    }

    pub fn is_complete(&self) -> bool {
        let identities = [Field::Id, Field::Name, Field::Url, Field::TrackingUrl];
        (self.has(Field::Price) || self.has(Field::SalePrice))
            && identities.into_iter().any(|field| self.has(field))
    }

    fn place(&self, field: Field) -> Option<usize> {
        self.columns.iter().find(|(column, _)| column.field == field).map(|&(_, index)| index)
    }

    fn has(&self, field: Field) -> bool {
        self.place(field).is_some()
    }

    fn quoted(&self, places: impl Iterator<Item = usize>) -> String {
        let quoted =
            |index| format!("{:.40?}", text::clean(&self.record.text(index)).unwrap_or_default());
        places.take(30).map(quoted).collect::<Vec<_>>().join(", ")
    }

    /// The table under this header, or why there is none.
    pub fn into_table(self, names: &Columns) -> Result<Table, FeedError> {
        if self.columns.is_empty() {
            let why = "none of its first 100 rows is a header with known names, such as id, name \
                and price; `columns` can map others";
            return Err(FeedError::NotAFeed(why.into()));
        }
        let prices = self.columns.iter().filter(|(column, _)| column.field == Field::Price);
        let best = prices.clone().next().map(|(column, _)| column.rank);
        let prices =
            prices.filter(|(column, _)| Some(column.rank) == best).map(|&(_, index)| index);
        let fault = if let Some(header) = names.missing(|field| self.has(field)) {
            format!("the column {header:?}, named in `columns`, is not in the feed")
        } else if !self.is_complete() {
            let what = if self.has(Field::Price) { "id or name" } else { "price" };
            format!("no column is known as the {what}: name one in `columns`")
        } else if prices.clone().count() > 1 {
            format!("{} could each be the price: name one in `columns`", self.quoted(prices))
        } else {
            let named = self.record.filled().next_back().map_or(0, |last| last + 1);
            return Ok(Table { header: self, shortest: named, usual_width: None });
        };
        let header = self.quoted(self.record.filled());
        Err(FeedError::Columns(format!("{fault} (row {} has {header})", self.record.number)))
    }
}

pub(super) struct Table {
    header: Header,
    /// The fewest cells that a good row has had. Some programs leave out empty cells at the end.
    pub shortest: usize,
    /// The cells in the first row. Some programs end every row but the header with a separator.
    usual_width: Option<usize>,
}

impl Table {
    pub fn width(&self) -> usize {
        self.header.record.len()
    }

    /// Whether the row has the header's cells, and a price where the price belongs.
    pub fn fits(&self, record: &Record) -> bool {
        let is_price = |index| Price::with_mark(&record.text(index), Some('.')).is_ok();
        record.len() == self.width() && self.header.place(Field::Price).is_some_and(is_price)
    }

    /// `None` for a row that is no product: empty, a heading, a total or the header again.
    pub fn product(
        &mut self,
        record: &Record,
        reader: &mut RowReader,
    ) -> Option<Result<Product, FeedError>> {
        record.filled().next()?;
        let cell = |&(column, index): &(Column, usize)| {
            let is_number = record.cells.get(index).is_some_and(|&(_, is_number)| is_number);
            Cell { column, text: record.text(index), is_number }
        };
        let cells: Vec<Cell> = self.header.columns.iter().map(cell).collect();
        let row = Row(&cells);
        if self.is_decoration(record, row) {
            return None;
        }
        let (found, expected) = (record.len(), self.width());
        let usual_width = *self.usual_width.get_or_insert(found);
        let needed = [Field::Id, Field::Price].map(|field| self.header.place(field));
        if needed.into_iter().flatten().any(|index| index >= found)
            || (found > expected && found != usual_width)
            || record.filled().next_back().is_some_and(|last| last >= expected)
        {
            // Only a first cell cannot have slipped.
            let id = row.sure_id().filter(|_| self.header.place(Field::Id) == Some(0));
            return Some(Err(FeedError::row(
                record.number,
                id,
                RowProblem::Cells { found, expected },
            )));
        }
        let product = reader.product(row);
        if product.is_ok() {
            self.shortest = self.shortest.min(found);
        }
        Some(product.map_err(|problem| FeedError::row(record.number, row.sure_id(), problem)))
    }

    fn is_decoration(&self, record: &Record, row: Row<'_>) -> bool {
        let mut filled = record.filled();
        let Some(first) = filled.next() else { return true };
        let has_digit = |text: &str| text.contains(char::is_numeric);
        if filled.next().is_none() {
            let lone = record.text(first);
            return match self.header.place(Field::Id) {
                Some(id) => id != first || !has_digit(&lone) || lone.contains(' '),
                None => {
                    record.len() < self.shortest || self.header.place(Field::Name) != Some(first)
                }
            };
        }
        let identities = [Field::Id, Field::Name, Field::Url, Field::TrackingUrl];
        let known = identities.into_iter().filter(|&field| row.text(field).is_some()).count();
        if row.text(Field::Price).is_some_and(has_digit) {
            return known < 2 && is_total(&record.text(first));
        }
        let repeats = |&(_, index): &(Column, usize)| {
            record.raw(index).eq_ignore_ascii_case(self.header.record.raw(index))
        };
        // Without an identity or an amount it is a row of units or dashes.
        known == 0 || self.header.columns.iter().all(repeats)
    }
}

fn is_total(cell: &str) -> bool {
    const WORDS: &str =
        "total totals subtotal grandtotal sum summe gesamt gesamtsumme zwischensumme";
    let key = text::key(cell);
    WORDS.split(' ').any(|word| word == key)
}
