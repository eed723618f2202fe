//! One pass over a page's tags.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use super::microdata::Microdata;
use super::open_graph::OpenGraph;

/// The attributes that are kept.
const ATTRIBUTES: [&str; 12] = [
    "itemscope",
    "itemtype",
    "itemprop",
    "content",
    "href",
    "src",
    "data-src",
    "value",
    "property",
    "name",
    "rel",
    "type",
];

#[derive(Default)]
pub(super) struct Scan {
    pub json_ld: Vec<String>,
    pub microdata: Microdata,
    pub open_graph: OpenGraph,
    pub base: Option<String>,
    pub canonical: Option<String>,
    is_in_json_ld: bool,
}

/// A start tag. Its buffers are used again for the next.
#[derive(Default)]
pub(super) struct Tag {
    pub name: Vec<u8>,
    values: [Vec<u8>; ATTRIBUTES.len()],
    is_present: [bool; ATTRIBUTES.len()],
    current: Option<usize>,
}

impl Tag {
    #[inline]
    pub fn get(&self, attribute: &str) -> Option<&str> {
        let index = ATTRIBUTES.iter().position(|name| *name == attribute)?;
        self.is_present[index].then(|| str::from_utf8(&self.values[index]).ok())?
    }

    fn open(&mut self, name: &[u8]) {
        name.clone_into(&mut self.name);
        self.is_present = Default::default();
    }

    fn begin_attribute(&mut self, name: &[u8]) {
        let index = ATTRIBUTES.iter().position(|known| known.as_bytes() == name);
        // Of two attributes with one name, the first counts.
        self.current = index.filter(|&index| !self.is_present[index]);
        if let Some(index) = self.current {
            self.is_present[index] = true;
            self.values[index].clear();
        }
    }
}

pub(super) fn scan(html: &str) -> Scan {
    let (mut scan, mut tag) = (Scan::default(), Tag::default());
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
        match event {
            CallbackEvent::OpenStartTag { name } => tag.open(name),
            CallbackEvent::AttributeName { name } => tag.begin_attribute(name),
            CallbackEvent::AttributeValue { value } => {
                tag.current.inspect(|&index| tag.values[index].extend(value));
            }
            CallbackEvent::CloseStartTag { self_closing } => scan.start(&tag, self_closing),
            CallbackEvent::EndTag { name } => {
                scan.is_in_json_ld = false;
                scan.microdata.end(name);
            }
            CallbackEvent::String { value } => match scan.json_ld.last_mut() {
                Some(block) if scan.is_in_json_ld => *block += &String::from_utf8_lossy(value),
                _ => scan.microdata.text(value),
            },
            _ => {}
        }
        None::<()>
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).for_each(drop);
    scan
}

impl Scan {
    fn start(&mut self, tag: &Tag, self_closing: bool) {
        let has = |attribute, start: &str| {
            let value = tag.get(attribute).and_then(|value| value.trim().get(..start.len()));
            value.is_some_and(|value| value.eq_ignore_ascii_case(start))
        };
        let href = || tag.get("href").map(String::from);
        match &tag.name[..] {
            b"script" if has("type", "application/ld+json") => {
                self.is_in_json_ld = true;
                self.json_ld.push(String::new());
            }
            b"base" if self.base.is_none() => self.base = href(),
            b"link" if self.canonical.is_none() && has("rel", "canonical") => {
                self.canonical = href()
            }
            b"meta" => self.open_graph.add(tag),
            _ => {}
        }
        self.microdata.start(tag, self_closing);
    }
}
