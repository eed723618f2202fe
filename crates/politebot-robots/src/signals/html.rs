//! The signals in a page's `meta` and `link` tags.

use std::convert::Infallible;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use super::{Signals, Source};
use crate::agent::Token;

const ATTRIBUTES: [&[u8]; 6] = [b"name", b"http-equiv", b"content", b"href", b"rel", b"type"];

impl Signals {
    /// Takes in a page's `meta` and `link` tags, for the bot with this product token.
    ///
    /// The page may be in any encoding that extends ASCII. Tags in comments and scripts do not count.
    pub fn add_html(&mut self, html: &[u8], token: &str) {
        let token = Token::new(token);
        let (mut is_meta, mut is_link, mut slot) = (false, false, None);
        let mut values: [Option<String>; ATTRIBUTES.len()] = Default::default();
        let mut emitter =
            CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| -> Option<Infallible> {
                match event {
                    CallbackEvent::OpenStartTag { name } => {
                        (is_meta, is_link) = (name == b"meta", name == b"link")
                    }
                    _ if !is_meta && !is_link => {}
                    CallbackEvent::AttributeName { name } => {
                        slot = ATTRIBUTES.iter().position(|known| *known == name)
                    }
                    CallbackEvent::AttributeValue { value } => {
                        values[slot?]
                            .get_or_insert_with(|| String::from_utf8_lossy(value).into_owned());
                    }
                    CallbackEvent::CloseStartTag { .. } => {
                        let [name, header, content, href, rel, media_type] =
                            std::mem::take(&mut values).map(Option::unwrap_or_default);
                        let name = if name.is_empty() { header.trim() } else { name.trim() };
                        if is_link {
                            self.add_link(&href, &rel, &media_type, Source::Html);
                        } else if token.is(name)
                            || ["robots", "x-robots-tag"]
                                .iter()
                                .any(|all| all.eq_ignore_ascii_case(name))
                        {
                            self.add_directives(&content, token, Source::Html);
                        } else {
                            self.add_field(name, &content, Source::Html);
                        }
                        (is_meta, is_link) = (false, false);
                    }
                    _ => {}
                }
                None
            });
        emitter.naively_switch_states(true);
        let Ok(()) = Tokenizer::new_with_emitter(up_to_last_tag(html), emitter).finish();
    }
}

/// Most of a page comes after its last `meta` or `link` tag, and need not be tokenised.
fn up_to_last_tag(html: &[u8]) -> &[u8] {
    const LONGEST_TAG: usize = 8192;
    let opens = |at: &usize, name: &[u8]| {
        html.get(at + 1..at + 5).is_some_and(|tag| tag.eq_ignore_ascii_case(name))
    };
    let last = memchr::memrchr_iter(b'<', html).find(|at| opens(at, b"meta") || opens(at, b"link"));
    &html[..last.map_or(0, |at| html.len().min(at + LONGEST_TAG))]
}
