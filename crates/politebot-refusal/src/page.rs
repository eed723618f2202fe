//! Tells a page that runs a marker from one that merely mentions it.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use crate::signs::Place;

// A challenge explains itself in a few paragraphs and links to its vendor, no more.
const MOST_TEXT: usize = 2500;
const MOST_LINKS: usize = 10;
const MOST_TEXT_WHEN_EMPTY: usize = 200;

#[derive(Default)]
pub(crate) struct Page {
    ids: Vec<String>,
    code: String,
    title: String,
    text: String,
    links: usize,
    describes_content: bool,
}

#[derive(Clone, Copy)]
enum Inside {
    Text,
    Title,
    Script,
    Data,
}

impl Page {
    pub(crate) fn read(html: &[u8]) -> Self {
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(true);
        let (mut page, mut inside) = (Self::default(), Inside::Text);
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            match token {
                Token::StartTag(tag) => inside = page.open(&tag),
                Token::EndTag(_) => inside = Inside::Text,
                Token::String(text) => page.write(inside, &String::from_utf8_lossy(&text)),
                _ => {}
            }
        }
        page
    }

    pub(crate) fn has(&self, marker: &str, place: Place) -> bool {
        let bare =
            !self.describes_content && self.text.len() <= MOST_TEXT && self.links <= MOST_LINKS;
        let empty = bare && self.text.len() <= MOST_TEXT_WHEN_EMPTY && self.title.trim().is_empty();
        match place {
            Place::Id => self.ids.iter().any(|id| id == marker),
            Place::Code => bare && self.code.contains(marker),
            Place::CodeOfEmptyPage => empty && self.code.contains(marker),
            Place::Title => bare && self.title.trim() == marker,
            Place::Notice => empty && self.text.contains(marker),
            Place::Refusing => false,
        }
    }

    fn open(&mut self, tag: &StartTag<()>) -> Inside {
        let attribute = |name: &str| {
            tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value))
        };
        let name = tag.name.as_slice();
        let kind = attribute("type").unwrap_or_default();
        let refreshes =
            attribute("http-equiv").is_some_and(|value| value.eq_ignore_ascii_case("refresh"));
        let loaded =
            [attribute("id"), attribute("src"), attribute("content").filter(|_| refreshes)];
        for value in loaded.into_iter().flatten() {
            self.code.extend([&*value, " "]);
        }
        self.ids.extend(attribute("id").map(String::from));
        self.links += usize::from(name == b"a");
        self.describes_content |= kind.contains("ld+json")
            || attribute("itemprop").is_some()
            || attribute("property").is_some_and(|property| property.contains(":price"))
            || matches!(name, b"urlset" | b"sitemapindex" | b"rss" | b"feed");
        match name {
            b"title" => Inside::Title,
            b"script" if !kind.contains("json") => Inside::Script,
            b"script" | b"style" | b"noscript" => Inside::Data,
            _ => Inside::Text,
        }
    }

    fn write(&mut self, inside: Inside, text: &str) {
        match inside {
            Inside::Text => self.text.extend(text.split_whitespace().flat_map(|word| [word, " "])),
            Inside::Title => self.title.push_str(text),
            Inside::Script => self.code.push_str(text),
            Inside::Data => {}
        }
    }
}
