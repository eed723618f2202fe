//! RSS, Atom, and XML of the same shape: items whose direct children are the fields.

use std::collections::HashMap;
use std::ops::Range;

use quick_xml::events::BytesStart;

use super::headers::Column;
use super::row::{Cell, Row};
use super::unpack::Stream;
use super::xml_events::{Events, Node, attribute};
use super::{Columns, FeedError, RowProblem, RowReader, Source};
use crate::columns::Field;
use crate::{Product, text};

const ITEM_NAMES: [&str; 7] =
    ["item", "entry", "product", "offer", "article", "artikel", "produkt"];
/// The roots that may have no items.
const FEED_ROOTS: [&str; 3] = ["rss", "feed", "products"];
const MAX_REMEMBERED_NAMES: usize = 1000;

pub(super) struct Xml {
    events: Events<Stream>,
    state: State,
    items: u64,
    has_had_price: bool,
}

#[derive(Default)]
struct State {
    names: Columns,
    meanings: HashMap<String, Vec<Column>>,
    root: Option<String>,
    is_complete: bool,
    /// The open item's name, or empty.
    item: String,
    /// The open field's name, or empty, and how many elements of that name are open.
    field: String,
    field_depth: usize,
    /// Elements inside the field that have the item's name.
    namesakes: usize,
    /// Where the open field's text starts, if it is wanted.
    text_start: Option<usize>,
    wanted: Vec<Column>,
    text: String,
    /// With whether the name had no prefix: `g:id` outranks Atom's own `id`.
    cells: Vec<(Column, bool, Range<usize>)>,
}

/// The end of an item, with the element that was left open in it, if any.
struct ItemEnd(Option<String>);

impl Xml {
    pub fn new(stream: Stream, names: &Columns) -> Xml {
        let state = State { names: names.clone(), ..State::default() };
        Xml { events: Events::new(stream), state, items: 0, has_had_price: false }
    }

    fn finish(&self) -> Result<(), FeedError> {
        let root = self.state.root.as_deref().unwrap_or_default();
        if !self.state.is_complete {
            Err(FeedError::Truncated)
        } else if self.items == 0 && !FEED_ROOTS.iter().any(|name| is_named(root, name)) {
            Err(FeedError::NotAFeed(format!("the XML document {root:.40?} has no items")))
        } else if self.items > 0 && !self.has_had_price {
            Err(FeedError::NotAFeed("no item has a price; `columns` can name its element".into()))
        } else {
            Ok(())
        }
    }
}

impl Source for Xml {
    fn next(&mut self, reader: &mut RowReader) -> Result<Option<Product>, FeedError> {
        let state = &mut self.state;
        self.events.begin_row();
        state.text.clear();
        state.cells.clear();
        let Some(ItemEnd(unclosed)) = self.events.until(|node| state.visit(node))? else {
            return self.finish().map(|()| None);
        };
        self.items += 1;
        state.cells.sort_by_key(|(column, is_bare, _)| (*column, *is_bare));
        let cell = |(column, _, range): &(Column, bool, Range<usize>)| Cell {
            column: *column,
            text: state.text[range.clone()].into(),
            is_number: false,
        };
        let cells: Vec<Cell> = state.cells.iter().map(cell).collect();
        let row = Row(&cells);
        let has_price = row.has(Field::Price) || row.has(Field::SalePrice);
        self.has_had_price |= has_price;
        let product = match unclosed {
            Some(name) => Err(RowProblem::Unclosed(text::clean(&name).unwrap_or_default())),
            None if has_price => reader.product(row),
            None => Err(RowProblem::Missing("price")),
        };
        product.map(Some).map_err(|problem| FeedError::row(self.items, row.sure_id(), problem))
    }
}

impl State {
    fn visit(&mut self, node: Node<'_>) -> Option<ItemEnd> {
        match node {
            Node::Text(text) if self.text_start.is_some() => self.text.push_str(text),
            Node::Text(_) => {}
            Node::Open(tag) => return self.open(&tag),
            Node::Close(name) => return self.close(name),
        }
        None
    }

    fn open(&mut self, tag: &BytesStart<'_>) -> Option<ItemEnd> {
        let name = tag.name().0;
        if self.root.is_none() {
            self.root = Some(name.into());
        } else if self.item.is_empty() {
            if ITEM_NAMES.iter().any(|item| is_named(name, item)) {
                self.is_complete = false;
                self.item.push_str(name);
                if let Some(id) = attribute(tag, "id") {
                    self.text.push_str(&id);
                    let column = Column { field: Field::Id, rank: u16::MAX, currency: None };
                    self.cells.push((column, true, 0..self.text.len()));
                }
            }
        } else if !self.field.is_empty() {
            self.field_depth += usize::from(name == self.field);
            self.namesakes += usize::from(name == self.item);
            // Keeps the texts of `<image><url>…</url><url>…</url></image>` apart.
            self.visit(Node::Text(" "));
        } else if name == self.item {
            return Some(ItemEnd(Some(name.into())));
        } else {
            self.open_field(tag);
        }
        None
    }

    fn open_field(&mut self, tag: &BytesStart<'_>) {
        let name = tag.name().0;
        self.field.push_str(name);
        (self.field_depth, self.namesakes) = (1, 0);
        if let Some(known) = self.meanings.get(name) {
            self.wanted.clone_from(known);
        } else {
            self.wanted = self.names.recognise(local(name));
            if self.meanings.len() < MAX_REMEMBERED_NAMES && name.len() < 100 {
                self.meanings.insert(name.into(), self.wanted.clone());
            }
        }
        self.text_start = (!self.wanted.is_empty()).then_some(self.text.len());
        if self.text_start.is_none() || tag.attributes_raw().is_empty() {
            return;
        }
        if attribute(tag, "rel").is_some_and(|rel| rel != "alternate") {
            self.text_start = None;
        } else if let Some(href) = attribute(tag, "href") {
            self.text.push_str(&href);
        } else if let Some(currency) = attribute(tag, "currency") {
            let currency = crate::price::stated_currency(&currency);
            self.wanted.iter_mut().for_each(|column| column.currency = currency);
        }
    }

    fn close(&mut self, name: &str) -> Option<ItemEnd> {
        if self.item.is_empty() {
            self.is_complete |= self.root.as_deref() == Some(name);
        } else if name == self.field && !name.is_empty() {
            self.field_depth -= 1;
            if self.field_depth == 0 {
                self.close_field();
            }
        } else if name == self.item && self.namesakes > 0 {
            self.namesakes -= 1;
        } else if name == self.item || self.root.as_deref() == Some(name) {
            self.is_complete = name != self.item;
            let open = if self.is_complete { &self.item } else { &self.field };
            let unclosed = (!open.is_empty()).then(|| open.clone());
            self.item.clear();
            self.field.clear();
            (self.text_start, self.namesakes) = (None, 0);
            return Some(ItemEnd(unclosed));
        }
        None
    }

    fn close_field(&mut self) {
        if let Some(start) = self.text_start.take() {
            let is_bare = !self.field.contains(':');
            let range = start..self.text.len();
            self.cells.extend(self.wanted.iter().map(|&column| (column, is_bare, range.clone())));
        }
        self.field.clear();
        self.namesakes = 0;
    }
}

fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

fn is_named(name: &str, wanted: &str) -> bool {
    local(name).eq_ignore_ascii_case(wanted)
}
