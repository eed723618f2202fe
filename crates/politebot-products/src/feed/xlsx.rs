//! Excel workbooks.

use std::io::{Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::FeedError;
use super::sheets::Book;
use super::xml_events::{Events, Node};
use crate::price;

pub(super) fn read(bytes: &[u8], book: &mut Book<'_>) -> Result<(), FeedError> {
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(FeedError::damaged)?;
    let sheets = workbook.sheets_metadata().to_vec();
    if sheets.len() > 1000 {
        return Err(FeedError::Limit("1,000 sheets"));
    }
    for sheet in sheets {
        if sheet.visible != SheetVisible::Visible || sheet.typ != SheetType::WorkSheet {
            continue;
        }
        book.begin_sheet(&sheet.name);
        // Cell by cell: a whole range would allocate every empty cell between two far corners.
        let mut cells = workbook.worksheet_cells_reader(&sheet.name).map_err(FeedError::damaged)?;
        let mut current = 0;
        while let Some((cell, style)) =
            cells.next_cell_with_style_id().map_err(FeedError::damaged)?
        {
            let (row, column) = cell.get_position();
            if row != current {
                book.end_row(u64::from(current) + 1, 1)?;
                current = row;
            }
            let (mut text, is_number) = cell_text(cell.get_value());
            if let Some(style) = cells.styles().get(style).filter(|_| is_number)
                && let Some(format) = &style.number_format
            {
                text = as_shown(text, &format.format_code);
            }
            book.put(column as usize, &text, is_number)?;
        }
        book.end_row(u64::from(current) + 1, 1)?;
    }
    Ok(())
}

fn cell_text(value: &DataRef<'_>) -> (String, bool) {
    let text = match value {
        DataRef::Int(number) => return (number.to_string(), true),
        DataRef::Float(number) => return (price::float_text(*number), true),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).into(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::DateTime(time) if !(0.0..3e6).contains(&time.as_f64()) => "#NUM!".into(),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
            }
        },
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    };
    (text, false)
}

/// A number with what its format shows beside it: a currency, or the leading zeros of an id.
fn as_shown(number: String, format: &str) -> String {
    let format = format.split(';').next().unwrap_or_default();
    if format.bytes().all(|byte| byte == b'0') && !number.contains(['.', '-']) {
        return format!("{number:0>width$}", width = format.len());
    }
    // As in `#,##0.00\ "€"` and `[$R-1C09] 0.00`.
    let mut words = format.split(|c: char| c.is_ascii_digit() || "\"\\[]-#,._*? ".contains(c));
    match words.find_map(|word| price::currency_code(word.strip_prefix('$').unwrap_or(word))) {
        Some(code) => format!("{number} {code}"),
        None => number,
    }
}

/// calamine copies a font and a format into every style that uses them.
pub(super) fn check_styles(styles: impl Read) -> Result<(), FeedError> {
    let (mut events, mut tags, mut formats) = (Events::new(styles), 0, 0);
    let mut is_over = |node: Node<'_>| {
        let Node::Open(tag) = node else { return None };
        tags += 1;
        formats += usize::from(tag.local_name().as_ref() == "xf");
        Some(tags > 1_000_000 || formats > 130_000 || (tags > 1 && tag.len() > 1024))
    };
    while let Some(is_over) = events.until(&mut is_over)? {
        if is_over {
            return Err(FeedError::Limit("130,000 cell styles, each of 1 KiB"));
        }
        events.begin_row();
    }
    Ok(())
}
