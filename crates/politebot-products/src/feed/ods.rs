//! OpenDocument sheets.
//!
//! Read here, cell by cell, because calamine expands an ODS file's repeated rows and columns in
//! memory before any limit can be applied.

use std::collections::HashSet;
use std::io::Read;

use quick_xml::events::BytesStart;

use super::FeedError;
use super::sheets::Book;
use super::xml_events::{Events, Node, attribute};
use crate::price;

#[derive(Default)]
struct Position {
    style: String,
    hidden_styles: HashSet<String>,
    is_hidden: bool,
    row: u64,
    row_repeats: u64,
    column: usize,
    cell: Option<Cell>,
    is_in_comment: bool,
    is_complete: bool,
}

struct Cell {
    text: String,
    /// The value came from an attribute, so the text that displays it is ignored.
    is_stored: bool,
    is_number: bool,
    repeats: usize,
}

pub(super) fn read(content: impl Read, book: &mut Book<'_>) -> Result<(), FeedError> {
    let (mut events, mut at) = (Events::new(content), Position::default());
    while let Some(step) = events.until(|node| at.visit(node, book).transpose())? {
        step?;
        events.begin_row();
    }
    if at.is_complete { Ok(()) } else { Err(FeedError::Truncated) }
}

impl Position {
    /// Returns something after each row or style.
    fn visit(&mut self, node: Node<'_>, book: &mut Book<'_>) -> Result<Option<()>, FeedError> {
        match node {
            Node::Open(tag) => self.open(&tag, book),
            Node::Text(text) => self.push(text),
            Node::Close("office:annotation") => self.is_in_comment = false,
            Node::Close("office:spreadsheet") => self.is_complete = true,
            Node::Close("style:style") if self.cell.is_none() => return Ok(Some(())),
            Node::Close("table:table-cell" | "table:covered-table-cell") => {
                if let Some(Cell { text, is_number, repeats, .. }) = self.cell.take() {
                    let end = self.column.saturating_add(repeats);
                    if !text.trim().is_empty() && !self.is_hidden {
                        (self.column..end).try_for_each(|at| book.put(at, &text, is_number))?;
                    }
                    self.column = end;
                }
            }
            Node::Close("table:table-row") => {
                book.end_row(self.row.saturating_add(1), self.row_repeats)?;
                self.row = self.row.saturating_add(self.row_repeats);
                self.cell = None;
                return Ok(Some(()));
            }
            Node::Close(_) => {}
        }
        Ok(None)
    }

    fn open(&mut self, tag: &BytesStart<'_>, book: &mut Book<'_>) {
        let text = |name| attribute(tag, name).unwrap_or_default();
        match tag.name().0 {
            "style:style" => self.style = text("style:name").chars().take(64).collect(),
            "style:table-properties"
                if text("table:display") == "false" && self.hidden_styles.len() < 1000 =>
            {
                self.hidden_styles.insert(self.style.clone());
            }
            "table:table" => {
                book.begin_sheet(&text("table:name"));
                self.is_hidden = self.hidden_styles.contains(&*text("table:style-name"));
                self.row = 0;
            }
            "table:table-row" => {
                self.row_repeats = text("table:number-rows-repeated").parse().unwrap_or(1);
                self.column = 0;
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let number = text("office:value").parse().ok().map(price::float_text);
                let is_number = number.is_some();
                let stored = match number {
                    Some(number) => format!("{number} {}", text("office:currency")),
                    None => (text("office:date-value") + text("office:boolean-value")).into(),
                };
                let repeats = text("table:number-columns-repeated").parse().unwrap_or(1);
                self.cell =
                    Some(Cell { is_stored: !stored.is_empty(), text: stored, is_number, repeats });
            }
            "office:annotation" => self.is_in_comment = true,
            "text:p" | "text:s" | "text:tab" | "text:line-break" => self.push(" "),
            _ => {}
        }
    }

    fn push(&mut self, text: &str) {
        if let Some(cell) = self.cell.as_mut().filter(|cell| !cell.is_stored && !self.is_in_comment)
        {
            cell.text.push_str(text);
        }
    }
}
