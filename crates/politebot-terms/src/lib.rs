#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod access;
mod clauses;
mod discover;
mod page;
mod sentences;
mod stance;
mod wording;

pub use clauses::find_clauses;
pub use discover::{USUAL_PATHS, looks_like_terms, terms_links};
pub use page::MAX_PAGE_BYTES;

/// The text that a visitor would read, one block a line, without scripts, styles and navigation.
/// It is empty for a page that only scripts fill.
///
/// `content_type` is the response's header, here and in the other functions.
pub fn readable_text(html: &[u8], content_type: Option<&str>) -> String {
    let blocks = page::Page::read(html, content_type).blocks;
    blocks.into_iter().map(|block| block.text).collect::<Vec<_>>().join("\n")
}
