//! A page as blocks of text, and its links.

use std::borrow::Cow;
use std::mem::take;

use encoding_rs::{Encoding, UTF_8};
use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use crate::sentences::strip_marker;

/// How much of a page is read. A longer page cannot be judged whole.
pub const MAX_PAGE_BYTES: usize = 8 << 20;
const MAX_LINK_BYTES: usize = 2048;

#[derive(Default)]
pub(crate) struct Page {
    pub title: String,
    pub blocks: Vec<Block>,
    pub links: Vec<Link>,
}

pub(crate) struct Block {
    pub text: String,
    pub is_heading: bool,
    /// Whether it is an `<h1>`.
    pub is_top_heading: bool,
    /// How many lists it is inside.
    pub depth: usize,
}

pub(crate) struct Link {
    pub href: String,
    pub text: String,
}

impl Page {
    pub fn read(bytes: &[u8], content_type: Option<&str>) -> Page {
        let bytes = &bytes[..bytes.len().min(MAX_PAGE_BYTES)];
        let content_type = content_type.unwrap_or_default().to_ascii_lowercase();
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(2048)]).to_ascii_lowercase();
        let encoding = [&content_type, &head].into_iter().find_map(|text| {
            let mut words =
                text.split_once("charset")?.1.split(['=', ' ', '"', '\'', ';', '/', '>']);
            Encoding::for_label(words.find(|word| !word.is_empty())?.as_bytes())
        });
        let (mut html, ..) = encoding.map_or(UTF_8, Encoding::output_encoding).decode(bytes);
        if content_type.starts_with("text/plain") {
            html = Cow::Owned(html.replace('<', "&lt;").replace('\n', "<br>"));
        }

        let mut builder = Builder::default();
        let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
            builder.visit(event);
            None::<()>
        });
        emitter.naively_switch_states(true);
        Tokenizer::new_with_emitter(&*html, emitter).for_each(drop);
        builder.end_block();
        builder.page
    }
}

#[derive(Default)]
struct Builder {
    page: Page,
    /// The block's earlier lines, and the text since the last `<br>`.
    block: String,
    line: String,
    /// The level of the open heading element.
    heading: Option<u8>,
    /// Whether the line has text that is not bold. A bold line is a heading.
    has_plain_text: bool,
    is_bold: bool,
    depth: usize,
    /// Inside an element whose content is not shown, or inside the title.
    is_hidden: bool,
    is_title: bool,
    /// Where in `blocks` an open `<nav>` began. Only a closed one is dropped.
    nav_start: Option<usize>,
    is_link_tag: bool,
    is_href: bool,
    is_in_link: bool,
}

impl Builder {
    fn visit(&mut self, event: CallbackEvent<'_>) {
        match event {
            CallbackEvent::OpenStartTag { name } => self.tag(name, true),
            CallbackEvent::EndTag { name } => self.tag(name, false),
            CallbackEvent::AttributeName { name } => {
                self.is_href = self.is_link_tag && name == b"href"
            }
            CallbackEvent::AttributeValue { value }
                if self.is_href && value.len() <= MAX_LINK_BYTES =>
            {
                let href = String::from_utf8_lossy(value).trim().replace(char::is_control, "");
                self.page.links.push(Link { href, text: String::new() });
                self.is_in_link = true;
            }
            CallbackEvent::String { value } => self.text(&String::from_utf8_lossy(value)),
            _ => {}
        }
    }

    fn tag(&mut self, name: &[u8], is_start: bool) {
        self.is_link_tag = is_start && name == b"a";
        (self.is_hidden, self.is_title) = (false, false);
        match name {
            b"script" | b"style" | b"noscript" | b"iframe" | b"textarea" => {
                self.is_hidden = is_start
            }
            b"title" => {
                (self.is_hidden, self.is_title) = (is_start, is_start && self.page.title.is_empty())
            }
            b"a" => self.is_in_link = false,
            b"b" | b"strong" => self.is_bold = is_start,
            b"br" => self.end_line(),
            b"nav" => {
                self.end_block();
                if let (Some(start), false) = (self.nav_start.take(), is_start) {
                    self.page.blocks.truncate(start);
                }
                self.nav_start = is_start.then_some(self.page.blocks.len());
            }
            b"ul" | b"ol" | b"dl" => {
                self.end_block();
                self.depth = if is_start { self.depth + 1 } else { self.depth.saturating_sub(1) };
            }
            [b'h', level @ b'1'..=b'6'] => {
                self.end_block();
                self.heading = is_start.then_some(level - b'0');
            }
            b"p" | b"div" | b"li" | b"dt" | b"dd" | b"tr" | b"table" | b"section" | b"article"
            | b"main" | b"header" | b"footer" | b"aside" | b"summary" | b"blockquote" | b"pre"
            | b"hr" | b"option" | b"button" => {
                self.end_block();
            }
            b"td" | b"th" => push_folded(&mut self.line, " "),
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        if self.is_title {
            push_folded(&mut self.page.title, text);
        }
        if self.is_hidden {
            return;
        }
        push_folded(&mut self.line, text);
        self.has_plain_text |= !self.is_bold && !text.trim().is_empty();
        if let Some(link) = self.page.links.last_mut().filter(|_| self.is_in_link) {
            push_folded(&mut link.text, text);
        }
    }

    /// A `<br>` may wrap a sentence, or end a paragraph, a list item or a heading.
    fn end_line(&mut self) {
        let line = take(&mut self.line);
        let line = line.trim_end();
        let is_capitals = line.len() > 3
            && line.contains(char::is_alphabetic)
            && !line.contains(char::is_lowercase);
        let is_heading = (!take(&mut self.has_plain_text) || is_capitals)
            && (1..80).contains(&line.len())
            && !line.ends_with(['.', ',', ';'])
            && (self.block.is_empty() || self.block.ends_with('.'));
        if line.is_empty()
            || is_heading
            || strip_marker(line).is_some()
            || self.block.ends_with(':')
        {
            self.flush(false);
        }
        if !self.block.is_empty() {
            self.block.push(' ');
        }
        self.block.push_str(line);
        if is_heading {
            self.flush(true);
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        self.flush(false);
    }

    fn flush(&mut self, is_heading: bool) {
        if !self.block.is_empty() {
            self.page.blocks.push(Block {
                text: take(&mut self.block),
                is_heading: is_heading || self.heading.is_some(),
                is_top_heading: self.heading == Some(1),
                depth: self.depth,
            });
        }
    }
}

/// Appends text without what is only typography, so that a quote survives a new theme.
fn push_folded(out: &mut String, text: &str) {
    for c in text.chars() {
        match c {
            '\u{ad}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {}
            '‘' | '’' | '‚' => out.push('\''),
            '“' | '”' | '„' => out.push('"'),
            '‐' | '‑' | '–' | '—' => out.push('-'),
            _ if !c.is_whitespace() && !c.is_control() => out.push(c),
            _ if out.is_empty() || out.ends_with(' ') => {}
            _ => out.push(' '),
        }
    }
}
