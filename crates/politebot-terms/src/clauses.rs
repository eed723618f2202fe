//! The clauses of a page that forbid automated access.

use crate::page::{Block, Page};
use crate::sentences::{inline_items, sentences, strip_marker};
use crate::wording::{bans_access, forbids, has_cue, permits, words};

const MAX_CLAUSES: usize = 20;
const MAX_LEADS: usize = 32;
const MAX_LEAD_BYTES: usize = 200;
const MAX_CLAUSE_BYTES: usize = 600;
const ELLIPSIS: &str = "...";

/// The sentences that forbid automated access, as plain text on one line, in the page's order.
///
/// A list item is quoted after its lead-in, such as `You may not:`. Markup, numbering, line breaks
/// and typographic quotes leave no trace, so equal quotes mean unchanged clauses.
pub fn find_clauses(html: &[u8], content_type: Option<&str>) -> Vec<String> {
    let mut found = Vec::new();
    // The lead-ins that are in force, the outermost first.
    let mut leads: Vec<Lead> = Vec::new();
    for block in Page::read(html, content_type).blocks {
        while leads.pop_if(|lead| !lead.governs(&block)).is_some() {}
        let text = strip_marker(&block.text).unwrap_or(&block.text);
        let mut last = "";
        for sentence in sentences(text) {
            // Only a block's first sentence completes the lead-in.
            let lead = leads.last().filter(|lead| lead.forbids && last.is_empty());
            for clause in judge(sentence, lead.map(|lead| &*lead.text)) {
                if !found.contains(&clause) {
                    found.push(clause);
                }
                if found.len() == MAX_CLAUSES {
                    return found;
                }
            }
            last = sentence;
        }
        if let Some(lead) = Lead::new(last, &block, leads.last()) {
            leads.pop_if(|outer| outer.depth == lead.depth);
            leads.truncate(MAX_LEADS);
            leads.push(lead);
        }
    }
    found
}

/// What introduces a list: `You may not:`, or a heading such as `Prohibited uses`.
struct Lead {
    text: String,
    forbids: bool,
    depth: usize,
    has_colon: bool,
    has_list: bool,
}

impl Lead {
    fn new(sentence: &str, block: &Block, outer: Option<&Lead>) -> Option<Lead> {
        let has_colon = sentence.ends_with(':');
        let is_ban = forbids(&words(sentence));
        let is_sibling = outer.is_some_and(|outer| outer.depth == block.depth && outer.has_colon);
        if !has_colon && (!is_ban || is_sibling) {
            return None;
        }
        // `In particular:` carries on the ban above it, and `You may:` ends it.
        let inherited =
            outer.filter(|outer| outer.forbids && !is_ban && !permits(&words(sentence)));
        let text = inherited.map_or_else(|| ending(tidy(sentence)), |outer| outer.text.clone());
        let forbids = is_ban || inherited.is_some();
        Some(Lead { text, forbids, depth: block.depth, has_colon, has_list: false })
    }

    fn governs(&mut self, block: &Block) -> bool {
        if block.depth > self.depth {
            self.has_list = true;
            return true;
        }
        // Without list markup, an item shows by its marker or its shape.
        let text = &block.text;
        let is_numbered_clause = text.starts_with(|c: char| c.is_ascii_digit()) && !self.has_colon;
        let is_item = (strip_marker(text).is_some() && !is_numbered_clause)
            || text.starts_with(char::is_lowercase)
            || (self.has_colon && !block.is_heading && !has_subject(text));
        block.depth == self.depth && !self.has_list && is_item
    }
}

/// Whether the block is a sentence of its own rather than the rest of one.
fn has_subject(text: &str) -> bool {
    const SUBJECTS: [&str; 9] = ["We", "Our", "You", "This", "If", "Wir", "Unsere", "Sie", "Diese"];
    text.split(' ').next().is_some_and(|first| SUBJECTS.contains(&first))
}

fn judge(sentence: &str, lead: Option<&str>) -> Vec<String> {
    let all = words(sentence);
    if !has_cue(&all) {
        return Vec::new();
    }
    let lead = lead.filter(|_| !has_subject(sentence));
    let mut items = inline_items(sentence);
    let opening = items.next().unwrap_or_default();
    let own_lead = forbids(&words(opening)).then(|| ending(tidy(opening)));
    let item_lead = own_lead.as_deref().or(lead);
    let items = [(opening, lead)].into_iter().chain(items.map(|item| (item, item_lead)));
    let banned = items.filter(|(item, lead)| bans_access(&words(tidy(item)), lead.is_some()));
    let clauses: Vec<String> =
        banned.take(MAX_CLAUSES).map(|(item, lead)| quote(item, lead)).collect();
    // German puts the ban after the list.
    if clauses.is_empty()
        && bans_access(&all, false)
        && opening.len() < sentence.len()
        && own_lead.is_none()
    {
        return vec![quote(sentence, None)];
    }
    clauses
}

fn quote(item: &str, lead: Option<&str>) -> String {
    let item = tidy(item);
    let mut quote = match lead.filter(|_| !bans_access(&words(item), false)) {
        Some(lead) => format!("{lead}: "),
        None => String::new(),
    };
    let room = MAX_CLAUSE_BYTES - quote.len();
    if item.len() <= room {
        return quote + item;
    }
    // Show the part of a long sentence that names the access.
    let room = room - 2 * ELLIPSIS.len();
    let window = |start| {
        let rest = &item[item.floor_char_boundary(start)..];
        &rest[..rest.floor_char_boundary(room)]
    };
    let mut starts = (0..item.len()).step_by(room / 4);
    let start =
        starts.find(|&start| has_cue(&words(window(start)))).map_or(0, |start| match start {
            0 => 0,
            _ => start + room / 4,
        });
    quote.extend([if start > 0 { ELLIPSIS } else { "" }, window(start)]);
    quote + if start + room < item.len() { ELLIPSIS } else { "" }
}

/// Without its marker, and without the punctuation and `or` that tie it to its neighbours.
fn tidy(item: &str) -> &str {
    const MARKS: [char; 5] = [' ', '.', ',', ';', ':'];
    let item = strip_marker(item).unwrap_or(item).trim_end_matches(MARKS);
    let ties = [" or", " and", " and/or", " oder", " und", " sowie"];
    ties.iter().find_map(|tie| item.strip_suffix(tie)).unwrap_or(item).trim_end_matches(MARKS)
}

fn ending(lead: &str) -> String {
    match lead.len().checked_sub(MAX_LEAD_BYTES) {
        Some(excess) => [ELLIPSIS, &lead[lead.ceil_char_boundary(excess)..]].concat(),
        None => lead.into(),
    }
}
