//! Feeds XML events to an [`Outline`].

use std::io::Read;

use html_escape::decode_html_entities;
use quick_xml::events::{BytesStart, Event};

use crate::error::Error;
use crate::outline::Outline;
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
            self.skip_unwanted_text()?;
            self.buffer.clear();
            let event = match self.events.read_event_into(&mut self.buffer) {
                Ok(event) => event,
                Err(error) => return self.fail(error),
            };
            self.after_markup = !matches!(event, Event::Text(_) | Event::GeneralRef(_));
            match event {
                Event::Start(tag) => self.outline.start(&tag, record)?,
                Event::End(tag) => {
                    if self.outline.end(tag.name().0, record)? {
                        return Ok(true);
                    }
                }
                Event::Empty(tag) => {
                    self.outline.start(&tag, record)?;
                    self.outline.end(tag.name().0, record)?;
                }
                Event::Text(text) => self.outline.add_text(&text)?,
                // Entities that a DTD defines are left as written, never expanded.
                Event::GeneralRef(name) => {
                    self.outline.add_text(&decode_html_entities(&format!("&{};", &*name)))?
                }
                // Some shops escape an address and then wrap it as well.
                Event::CData(text)
                    if self.outline.is_in_field() || self.outline.is_right_in_entry() =>
                {
                    self.outline.add_text(&text.replace("&amp;", "&"))?;
                }
                Event::Eof if self.outline.is_complete() => return Ok(false),
                Event::Eof => return Err(Error::Truncated),
                _ => {}
            }
        }
    }

    /// Most text is indentation or of no interest, and is cheaper to drop than to have as an event.
    #[inline]
    fn skip_unwanted_text(&mut self) -> Result<(), Error> {
        let source = self.events.get_mut();
        if !self.after_markup || self.outline.is_in_field() {
            source.mark();
        } else if self.outline.is_right_in_entry() {
            source.skip_until(|text| text.iter().position(|byte| !byte.is_ascii_whitespace()))?;
        } else {
            source.skip_until(|text| {
                if text.starts_with(b"<") { Some(0) } else { memchr::memchr(b'<', text) }
            })?;
        }
        Ok(())
    }

    #[cold]
    fn fail(&mut self, error: quick_xml::Error) -> Result<bool, Error> {
        match error {
            quick_xml::Error::Io(error) => {
                Err(Error::carried_by(&error).unwrap_or(Error::Io(error)))
            }
            // What follows the root need not be XML, but a checksum or a failure may still come.
            _ if self.outline.is_complete() => {
                self.events.get_mut().skip_until(|_| None).map(|_| false)
            }
            _ if self.events.get_ref().has_ended() => Err(Error::Truncated),
            _ if self.outline.has_begun() => {
                Err(Error::Malformed(error.to_string().escape_debug().to_string()))
            }
            _ => Err(Error::NotASitemap("it is not XML".into())),
        }
    }
}

/// The address of an Atom `link`, if that is the entry's own page.
pub(crate) fn page_link(tag: &BytesStart<'_>) -> Option<String> {
    let attribute =
        |name| tag.try_get_attribute(name).ok().flatten().map(|attribute| attribute.value);
    let href = attribute("href")
        .filter(|_| attribute("rel").is_none_or(|rel| rel.eq_ignore_ascii_case("alternate")))?;
    Some(decode_html_entities(&href).into_owned())
}
