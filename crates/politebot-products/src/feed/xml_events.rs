//! XML as a forgiving stream of tags and text, in bounded memory. Declared entities are never expanded.

use std::borrow::Cow;
use std::io::{BufReader, Read};
use std::sync::Arc;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::unpack::Limited;
use super::{FeedError, MAX_ROW_BYTES};
use crate::markup;

const BUFFER_BYTES: usize = 32 << 10;

pub(super) enum Node<'a> {
    Open(BytesStart<'a>),
    /// The name, with its prefix.
    Close(&'a str),
    Text(&'a str),
}

pub(super) struct Events<R> {
    /// Only absent while it is being replaced.
    reader: Option<Reader<BufReader<Limited<R>>>>,
    buffer: Vec<u8>,
    /// The parser keeps the name of every tag that is not closed.
    unclosed: usize,
}

impl<R: Read> Events<R> {
    pub fn new(input: R) -> Events<R> {
        let input = Limited::new(input, 0, "1 MiB for a row or item");
        let reader = parser(BufReader::with_capacity(BUFFER_BYTES, input));
        let mut events = Events { reader: Some(reader), buffer: Vec::new(), unclosed: 0 };
        events.begin_row();
        events
    }

    /// Allows a row's worth of input from here.
    pub fn begin_row(&mut self) {
        if self.unclosed > 16 {
            self.unclosed = 0;
            self.reader = self.reader.take().map(|reader| parser(reader.into_inner()));
        }
        if let Some(reader) = &mut self.reader {
            reader.get_mut().get_mut().room = (MAX_ROW_BYTES + BUFFER_BYTES) as u64;
        }
    }

    /// Hands nodes to `visit` until it returns something. `None` at the end of the input.
    pub fn until<T>(
        &mut self,
        mut visit: impl FnMut(Node<'_>) -> Option<T>,
    ) -> Result<Option<T>, FeedError> {
        let Some(reader) = &mut self.reader else { return Ok(None) };
        loop {
            self.buffer.clear();
            let event = match reader.read_event_into(&mut self.buffer) {
                Ok(event) => event,
                Err(error) => return Err(failure(error, reader.get_mut())),
            };
            let result = match event {
                Event::Start(tag) => {
                    self.unclosed += 1;
                    visit(Node::Open(tag))
                }
                Event::End(tag) => {
                    self.unclosed = self.unclosed.saturating_sub(1);
                    visit(Node::Close(&tag))
                }
                Event::Text(text) => visit(Node::Text(&text)),
                Event::CData(text) => visit(Node::Text(&text)),
                Event::GeneralRef(name) => match quick_xml::escape::resolve_xml_entity(&name) {
                    Some(text) => visit(Node::Text(text)),
                    None => visit(Node::Text(&html_entity(&name))),
                },
                Event::Eof => return Ok(None),
                _ => None,
            };
            if result.is_some() {
                return Ok(result);
            }
        }
    }
}

fn parser<R>(input: R) -> Reader<R> {
    let mut reader = Reader::from_reader(input);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.allow_unmatched_ends = true;
    config.check_end_names = false;
    config.expand_empty_elements = true;
    reader
}

/// What follows a bare `&` up to some later `;` is no entity, and stays as written.
fn html_entity(name: &str) -> String {
    let written = format!("&{name};");
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'#');
    if is_name { markup::unescape(&written).into_owned() } else { written }
}

pub(super) fn attribute<'a>(tag: &'a BytesStart<'_>, name: &str) -> Option<Cow<'a, str>> {
    let mut attributes = tag.attributes();
    let found = attributes.with_checks(false).map_while(Result::ok).find(|a| a.key.0 == name)?;
    Some(match quick_xml::escape::unescape(&found.value) {
        Ok(Cow::Owned(plain)) => plain.into(),
        _ => found.value,
    })
}

fn failure(error: quick_xml::Error, rest: &mut impl Read) -> FeedError {
    match error {
        quick_xml::Error::Io(error) => {
            Arc::try_unwrap(error).map_or_else(FeedError::damaged, Into::into)
        }
        // The parser looks a few bytes ahead before it gives up.
        quick_xml::Error::Syntax(_) if rest.read_exact(&mut [0; 2]).is_err() => {
            FeedError::Truncated
        }
        other => FeedError::damaged(other),
    }
}
