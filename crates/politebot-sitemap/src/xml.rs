//! Feeds XML events to an [`Outline`].

use std::io::{BufRead, Read};

use html_escape::decode_html_entities;
use quick_xml::events::{BytesStart, Event};

use crate::error::Error;
use crate::outline::{Outline, Step};
use crate::reader::Record;
use crate::source::Source;

pub(crate) struct Xml<R> {
    events: quick_xml::Reader<Source<R>>,
    buffer: Vec<u8>,
    outline: Outline,
    /// Whether the last event was markup, so that the reader holds no part of the next one.
    after_markup: bool,
}

impl<R: Read> Xml<R> {
    pub(crate) fn new(source: Source<R>) -> Self {
        let mut events = quick_xml::Reader::from_reader(source);
        let config = events.config_mut();
        config.allow_dangling_amp = true;
        // The outline checks these, and knows where a mismatch is harmless.
        config.check_end_names = false;
        config.allow_unmatched_ends = true;
        Self { events, buffer: Vec::new(), outline: Outline::default(), after_markup: false }
    }

    /// Fills `record`, or returns false at the end of a complete document.
    pub(crate) fn next(&mut self, record: &mut Record) -> Result<bool, Error> {
        loop {
            let is_between_tags = self.after_markup && !self.outline.is_in_field();
            let step = match is_between_tags && self.skip_unwanted_text()? {
                true => self.take_leaf(record)?,
                false => None,
            };
            match step.map_or_else(|| self.take_event(record), Ok)? {
                Step::Onward => {}
                Step::Entry => return Ok(true),
                Step::End => return Ok(false),
            }
        }
    }

    /// Nearly all of a sitemap is `<name>text</name>`, which is cheaper whole than as three events.
    #[inline]
    fn take_leaf(&mut self, record: &mut Record) -> Result<Option<Step>, Error> {
        let source = self.events.get_mut();
        let Some((name, text, len)) = leaf(source.fill_buf()?) else { return Ok(None) };
        self.outline.start(&BytesStart::new(name), record)?;
        self.outline.add_text(text)?;
        let step = self.outline.end(name, record)?;
        source.consume(len);
        Ok(Some(step))
    }

    fn take_event(&mut self, record: &mut Record) -> Result<Step, Error> {
        self.events.get_mut().mark();
        self.buffer.clear();
        let event = match self.events.read_event_into(&mut self.buffer) {
            Ok(event) => event,
            Err(error) => return self.fail(error),
        };
        self.after_markup = !matches!(event, Event::Text(_) | Event::GeneralRef(_));
        match event {
            Event::Start(tag) => self.outline.start(&tag, record)?,
            Event::End(tag) => return self.outline.end(tag.name().0, record),
            Event::Empty(tag) => {
                self.outline.start(&tag, record)?;
                return self.outline.end(tag.name().0, record);
            }
            Event::Text(text) => self.outline.add_text(&text)?,
            Event::GeneralRef(name) if &*name == "amp" => self.outline.add_text("&")?,
            // Entities that a DTD defines are left as written, never expanded.
            Event::GeneralRef(name) => {
                self.outline.add_text(&decode_html_entities(&format!("&{};", &*name)))?
            }
            // Some shops escape an address and then wrap it as well.
            Event::CData(text) if self.outline.wants_text() => {
                self.outline.add_text(&text.replace("&amp;", "&"))?
            }
            Event::Eof if self.outline.is_complete() => return Ok(Step::End),
            Event::Eof => return Err(Error::Truncated),
            _ => {}
        }
        Ok(Step::Onward)
    }

    /// Drops indentation and text of no interest, and returns whether a tag comes next.
    #[inline]
    fn skip_unwanted_text(&mut self) -> Result<bool, Error> {
        let source = self.events.get_mut();
        let mut next =
            source.skip_until(|text| text.iter().position(|byte| !byte.is_ascii_whitespace()))?;
        if next != Some(b'<') && !self.outline.wants_text() {
            next = source.skip_until(|text| memchr::memchr(b'<', text))?;
        }
        Ok(next == Some(b'<'))
    }

    #[cold]
    fn fail(&mut self, error: quick_xml::Error) -> Result<Step, Error> {
        match error {
            quick_xml::Error::Io(error) => {
                Err(Error::carried_by(&error).unwrap_or(Error::Io(error)))
            }
            // What follows the root need not be XML, but a checksum or a failure may still come.
            _ if self.outline.is_complete() => {
                self.events.get_mut().skip_until(|_| None).map(|_| Step::End)
            }
            _ if self.events.get_ref().has_ended() => Err(Error::Truncated),
            _ if self.outline.has_begun() => {
                Err(Error::Malformed(error.to_string().escape_debug().to_string()))
            }
            _ => Err(Error::NotASitemap("it is not XML".into())),
        }
    }
}

/// The name, text and length of a whole element at the start of `xml`, if it has no attribute,
/// entity or markup inside.
#[inline]
fn leaf(xml: &[u8]) -> Option<(&str, &str, usize)> {
    let name_end = 1 + xml
        .get(1..)?
        .iter()
        .position(|byte| !matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b':' | b'_'))?;
    let name = &xml[1..name_end];
    let inside = xml[name_end..].strip_prefix(b">")?;
    let text_len = memchr::memchr2(b'<', b'&', inside)?;
    let rest = inside[text_len..].strip_prefix(b"</")?.strip_prefix(name)?.strip_prefix(b">")?;
    let element = str::from_utf8(&xml[..name_end + 1 + text_len]).ok()?;
    Some((&element[1..name_end], &element[name_end + 1..], xml.len() - rest.len()))
}

/// The address of an Atom `link`, if that is the entry's own page.
pub(crate) fn page_link(tag: &BytesStart<'_>) -> Option<String> {
    let attribute =
        |name| tag.try_get_attribute(name).ok().flatten().map(|attribute| attribute.value);
    let href = attribute("href")
        .filter(|_| attribute("rel").is_none_or(|rel| rel.eq_ignore_ascii_case("alternate")))?;
    Some(decode_html_entities(&href).into_owned())
}
