//! From the cells of one row, in any format, to a product.

use std::borrow::Cow;
use std::time::SystemTime;

use super::headers::Column;
use super::sale::Period;
use super::{FeedOptions, RowProblem};
use crate::columns::Field;
use crate::stock::{self, Stock};
use crate::{Locale, Price, Product, is_tracking_link, price, text};

pub(super) struct Cell<'a> {
    pub column: Column,
    pub text: Cow<'a, str>,
    /// A spreadsheet stored it as a number, so its mark is a decimal point.
    pub is_number: bool,
}

/// A row's cells, sorted by their columns.
#[derive(Clone, Copy)]
pub(super) struct Row<'a>(pub &'a [Cell<'a>]);

impl<'a> Row<'a> {
    fn all(self, field: Field) -> impl Iterator<Item = &'a Cell<'a>> {
        self.0.iter().filter(move |cell| cell.column.field == field)
    }

    pub fn has(self, field: Field) -> bool {
        self.all(field).next().is_some()
    }

    fn filled(self, field: Field) -> impl Iterator<Item = &'a Cell<'a>> {
        self.all(field).filter(|cell| !text::is_placeholder(&cell.text))
    }

    /// The best column only: the next may hold another kind of id or price.
    fn best(self, field: Field) -> Option<&'a Cell<'a>> {
        self.all(field).next().filter(|cell| !text::is_placeholder(&cell.text))
    }

    pub fn text(self, field: Field) -> Option<&'a str> {
        self.filled(field).next().map(|cell| &*cell.text)
    }

    pub fn id(self) -> Option<String> {
        let id = self.best(Field::Id)?.text.trim();
        // `="0071"` and `'0071` keep Excel from dropping the zeros.
        let formula = id.strip_prefix("=\"").and_then(|id| id.strip_suffix('"'));
        text::clean(formula.unwrap_or(id.trim_start_matches('\'')))
    }

    /// The id, unless it is itself what is wrong.
    pub fn sure_id(self) -> Option<String> {
        self.id().filter(|id| !is_rounded(id))
    }
}

/// Reads rows, and notes when their prices will next change.
pub(super) struct RowReader {
    now: SystemTime,
    decimal_mark: Option<char>,
    next_change: Option<SystemTime>,
}

impl RowReader {
    pub fn new(options: &FeedOptions) -> RowReader {
        let decimal_mark = options.locale.and_then(Locale::decimal_mark);
        RowReader { now: options.now, decimal_mark, next_change: None }
    }

    pub fn next_price_change(&self) -> Option<SystemTime> {
        self.next_change
    }

    pub fn product(&mut self, row: Row<'_>) -> Result<Product, RowProblem> {
        let name = row.all(Field::Name).next().and_then(|cell| text::clean(&cell.text));
        let mut product = Product { id: row.id(), name, ..Product::default() };
        if let Some(id) = product.id.take_if(|id| is_rounded(id)) {
            return Err(RowProblem::RoundedId(id));
        }
        read_url(row, &mut product);
        if product.id.is_none() && product.name.is_none() && product.url.is_none() {
            return Err(RowProblem::Missing("id, name or link"));
        }
        self.read_price(row, &mut product)?;
        read_stock(row, &mut product);
        for cell in row.all(Field::Image) {
            product.add_images(split_links(&cell.text).filter_map(address));
        }
        Ok(product)
    }

    fn read_price(&mut self, row: Row<'_>, product: &mut Product) -> Result<(), RowProblem> {
        let read = |field| {
            let Some(cell) = row.best(field) else { return Ok(None) };
            let mark = if cell.is_number { Some('.') } else { self.decimal_mark };
            let price = Price::with_mark(&cell.text, mark)?;
            Ok::<_, RowProblem>(Some(Price {
                currency: price.currency.or(cell.column.currency),
                ..price
            }))
        };
        let (regular, sale) = (read(Field::Price)?, read(Field::SalePrice)?);
        // Exports write 0 for "no sale".
        let sale = sale.filter(|sale| !sale.amount.is_zero());

        let stated = row.text(Field::Currency).and_then(price::stated_currency);
        let mut currencies =
            [regular, sale].into_iter().filter_map(|price| price?.currency).chain(stated);
        if let Some(currency) = currencies.next() {
            if let Some(other) = currencies.find(|other| *other != currency) {
                return Err(RowProblem::Currencies(currency, other));
            }
            product.currency = Some(currency.into());
        }
        product.price = regular.map(|price| price.amount);
        if let Some(sale) = sale
            && product.price.is_none_or(|regular| regular.is_zero() || sale.amount < regular)
            && self.is_sale_on(row)?
        {
            product.price = Some(sale.amount);
        }
        Ok(())
    }

    fn is_sale_on(&mut self, row: Row<'_>) -> Result<bool, RowProblem> {
        let bound = |field| row.text(field).unwrap_or_default();
        let period = match row.text(Field::SaleDates) {
            Some(range) => Period::parse(range)?,
            None => Period::between(bound(Field::SaleStart), bound(Field::SaleEnd))?,
        };
        let ahead =
            [period.start, period.end].into_iter().flatten().filter(|time| *time > self.now);
        self.next_change = ahead.chain(self.next_change).min();
        Ok(period.contains(self.now))
    }
}

/// As in `4,00638E+12`.
fn is_rounded(id: &str) -> bool {
    let Some((digits, exponent)) = id.split_once('+') else { return false };
    matches!(digits.as_bytes(), [b'1'..=b'9', b'.' | b',', rest @ .., b'E' | b'e'] if rest.iter().all(u8::is_ascii_digit))
        && exponent.parse::<u8>().is_ok()
}

/// A cell may hold a note such as `folgt` where the address should be.
fn address(cell: &str) -> Option<String> {
    text::link(cell).filter(|link| link.contains(['/', '.']))
}

fn read_url(row: Row<'_>, product: &mut Product) {
    let links = [Field::Url, Field::TrackingUrl].into_iter().flat_map(|field| row.all(field));
    for cell in links {
        let Some(url) = address(&cell.text) else { continue };
        let is_tracking = cell.column.field == Field::TrackingUrl || is_tracking_link(&url);
        if product.url.is_none() || !is_tracking {
            (product.url, product.url_is_tracking) = (Some(url), is_tracking);
        }
        if !is_tracking {
            break;
        }
    }
}

fn read_stock(row: Row<'_>, product: &mut Product) {
    if let Some(phrase) = row.text(Field::Availability) {
        stock::describe(product, phrase);
    }
    let counted = row.text(Field::Stock).and_then(|cell| {
        let count = cell.trim().trim_start_matches(['>', ' ']).trim_end_matches('+');
        match count.replace(',', ".").parse::<f64>() {
            Ok(count) if count.is_finite() => {
                Some(if count > 0.0 { Stock::In } else { Stock::Out })
            }
            _ => Stock::parse(cell),
        }
    });
    // The shop's word outranks its count: some sell what they do not hold.
    if let (None, Some(stock)) = (product.in_stock, counted) {
        let words = product.availability.take();
        stock.write_to(product);
        product.availability = words.or(product.availability.take());
    }
    if product.availability.is_none() {
        product.availability =
            row.text(Field::Stock).or(row.text(Field::Delivery)).and_then(text::clean);
    }
}

/// Splits a list of addresses, but not at the commas that image services put inside one.
fn split_links(cell: &str) -> impl Iterator<Item = &str> {
    const SEPARATORS: [char; 6] = [',', ';', '|', ' ', '\n', '\r'];
    let is_absolute = |text: &str| text.starts_with("http") || text.starts_with("//");
    let mut rest = Some(cell.trim_matches(SEPARATORS));
    std::iter::from_fn(move || {
        let list = rest.take()?;
        let mut gaps = list.match_indices(SEPARATORS);
        let gap = match is_absolute(list) {
            true => gaps.find(|&(at, _)| is_absolute(&list[at + 1..])),
            false => gaps.find(|&(_, separator)| separator != " "),
        };
        rest = gap.map(|(at, _)| list[at..].trim_start_matches(SEPARATORS));
        Some(gap.map_or(list, |(at, _)| list[..at].trim_end_matches(SEPARATORS)))
    })
}
