//! Microdata, rebuilt in the shape of JSON-LD so that one reader serves both.

use serde_json::{Map, Value};

use super::Problem;
use super::scan::Tag;

const MAX_DEPTH: usize = 512;
const MAX_ITEM_DEPTH: usize = 32;
const MAX_VALUES: usize = 50_000;
const TOO_MANY_VALUES: &str = "50,000 microdata values";
const MAX_VALUE_BYTES: usize = 8192;

#[derive(Default)]
pub(super) struct Microdata {
    /// The elements that are open, from the outermost item inwards.
    open: Vec<Element>,
    /// Their names, end to end.
    names: Vec<u8>,
    items: Vec<Map<String, Value>>,
    /// The text since the outermost open element that takes its value from it.
    text: Vec<u8>,
    text_readers: usize,
    roots: Vec<Value>,
    values: usize,
    limit: Option<&'static str>,
}

struct Element {
    name_start: usize,
    role: Role,
}

enum Role {
    Plain,
    /// Scripts and styles, whose text is no value.
    Hidden,
    Item {
        property: Option<String>,
    },
    Text {
        property: String,
        start: usize,
    },
}

impl Microdata {
    pub fn start(&mut self, tag: &Tag, self_closing: bool) {
        let is_item = tag.get("itemscope").is_some();
        if self.limit.is_some() || (self.items.is_empty() && !is_item) {
            return;
        }
        let name = &tag.name[..];
        if matches!(name, b"p" | b"li" | b"option" | b"td" | b"tr" | b"dd" | b"dt")
            && self.open.last().is_some_and(|last| self.names[last.name_start..] == *name)
        {
            self.close();
        }
        let property = tag.get("itemprop").and_then(main_property);
        self.values += usize::from(is_item || property.is_some());
        self.limit = [
            (self.open.len() == MAX_DEPTH, "512 nested elements"),
            (is_item && self.items.len() == MAX_ITEM_DEPTH, "32 nested microdata items"),
            (self.values > MAX_VALUES, TOO_MANY_VALUES),
        ]
        .into_iter()
        .find_map(|(is_over, limit)| is_over.then_some(limit));

        let role = match (property, attribute_value(tag)) {
            (property, _) if is_item => {
                let types = tag.get("itemtype").unwrap_or_default().split_whitespace().take(8);
                self.items.push(Map::from_iter([("@type".into(), types.collect())]));
                Role::Item { property }
            }
            (Some(property), Some(value)) => {
                self.add(property, value.into());
                Role::Plain
            }
            (Some(property), None) => {
                self.text_readers += 1;
                Role::Text { property, start: self.text.len() }
            }
            (None, _) if matches!(name, b"script" | b"style") => Role::Hidden,
            (None, _) => Role::Plain,
        };
        // Without a gap, `12<sup>99</sup>` would read as 1299.
        if matches!(name, b"br" | b"sup" | b"div" | b"p" | b"small") {
            self.text(b" ");
        }
        self.open.push(Element { name_start: self.names.len(), role });
        self.names.extend(name);
        // Outside SVG, browsers ignore the slash of `<div/>`.
        if is_void(name) || (self_closing && !is_item) {
            self.close();
        }
    }

    pub fn text(&mut self, text: &[u8]) {
        if self.text_readers > 0
            && !self.open.last().is_some_and(|e| matches!(e.role, Role::Hidden))
        {
            self.text.extend(text);
        }
    }

    pub fn end(&mut self, name: &[u8]) {
        if self.limit.is_some() {
            return;
        }
        let mut end = self.names.len();
        let matching = self.open.iter().rposition(|element| {
            self.names[element.name_start..std::mem::replace(&mut end, element.name_start)] == *name
        });
        // A stray end tag costs a search of every open element.
        self.values += if matching.is_none() { self.open.len() / 64 } else { 0 };
        if self.values > MAX_VALUES {
            self.limit = Some(TOO_MANY_VALUES);
        }
        while matching.is_some_and(|index| self.open.len() > index) {
            self.close();
        }
    }

    pub fn finish(mut self, faults: &mut Vec<Problem>) -> Vec<Value> {
        while !self.open.is_empty() {
            self.close();
        }
        faults.extend(self.limit.map(Problem::Limit));
        self.roots
    }

    fn close(&mut self) {
        let Some(element) = self.open.pop() else { return };
        self.names.truncate(element.name_start);
        match element.role {
            Role::Plain | Role::Hidden => {}
            Role::Item { property } => {
                let item = Value::Object(self.items.pop().unwrap_or_default());
                match property {
                    Some(property) if !self.items.is_empty() => self.add(property, item),
                    _ => self.roots.push(item),
                }
            }
            Role::Text { property, start } => {
                let text = &self.text[start..self.text.len().min(start + MAX_VALUE_BYTES)];
                let value = String::from_utf8_lossy(text).trim().into();
                // Nested readers each copy the text, so it counts towards the limit.
                self.values += text.len() / 256;
                self.add(property, value);
                self.text_readers -= 1;
                if self.text_readers == 0 {
                    self.text.clear();
                }
            }
        }
    }

    fn add(&mut self, property: String, value: Value) {
        if let Some(item) = self.items.last_mut()
            && let Value::Array(values) = item.entry(property).or_insert(Value::Array(Vec::new()))
        {
            values.push(value);
        }
    }
}

/// An element may name several properties, as in `lowPrice price`. One is enough.
fn main_property(names: &str) -> Option<String> {
    let mut names = names.split_whitespace().filter_map(|name| name.rsplit('/').next());
    let read =
        names.clone().find(|name| matches!(*name, "price" | "name" | "image" | "sku" | "offers"));
    read.or(names.next()).map(String::from)
}

fn attribute_value(tag: &Tag) -> Option<&str> {
    let is_address = || tag.get("itemprop").is_some_and(|name| name.trim() != "name");
    tag.get("content").or_else(|| match &tag.name[..] {
        b"a" | b"link" if is_address() => tag.get("href"),
        b"img" | b"source" => tag.get("data-src").or(tag.get("src")),
        b"data" | b"input" | b"meter" => tag.get("value"),
        _ => None,
    })
}

fn is_void(name: &[u8]) -> bool {
    matches!(name, b"area" | b"base" | b"br" | b"col" | b"embed" | b"hr" | b"img" | b"input")
        || matches!(name, b"link" | b"meta" | b"param" | b"source" | b"track" | b"wbr")
}
