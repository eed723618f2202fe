//! The clauses of a page that forbid automated access.

use std::borrow::Cow;

use crate::access::{bans_access, has_cue};
use crate::page::{Block, Page};
use crate::sentences::{inline_items, sentences, strip_marker};
use crate::stance::Stance;
use crate::wording::{patterns, words};

const MAX_CLAUSES: usize = 20;
const MAX_LEADS: usize = 32;
const MAX_LEAD_BYTES: usize = 200;
const MAX_CLAUSE_BYTES: usize = 600;
const MAX_TITLE_BYTES: usize = 40;
const ELLIPSIS: &str = "...";

patterns! {
    /// Starts a sentence that is read together with the one before it.
    REFERS_BACK = [
        "^(this|that|the same) (also |[a-z]+ also )?(includes|covers|applies|extends|means|goes|is)",
        "^(this|such) (ban|prohibition|restriction|use|conduct|activit*)",
        "^(doing so|examples|for example|in particular)",
        "^(dies|das|gleiches|dasselbe) (gilt|umfasst|betrifft|schliesst|ist)",
        "^(dazu|hierzu|darunter|hierunter|insbesondere|dieses verbot)",
    ];
}

/// The sentences that forbid automated access, as plain text on one line, in the page's order.
///
/// A list item is quoted after its lead-in, such as `You may not:`. Markup, numbering, line breaks
/// and typographic quotes leave no trace, so equal quotes mean unchanged clauses.
pub fn find_clauses(html: &[u8], content_type: Option<&str>) -> Vec<String> {
    let mut found = Vec::new();
    // The lead-ins that are in force, the outermost first.
    let mut leads: Vec<List> = Vec::new();
    for block in Page::read(html, content_type).blocks {
        while leads.pop_if(|list| !list.holds(&block)).is_some() {}
        let text = strip_marker(&block.text).unwrap_or(&block.text);
        let mut lead = leads.last().map(|list| &list.lead);
        let (mut previous, mut was_ban) = ("", false);
        let mut last = Cow::Borrowed("");
        for sentence in sentences(text) {
            last = sentence.into();
            let mut clauses = judge(sentence, lead);
            if !previous.is_empty() && REFERS_BACK.is_match(&words(sentence)) {
                last = format!("{previous} {sentence}").into();
                if clauses.is_empty() && !was_ban {
                    clauses = judge(&last, None);
                }
            }
            (previous, was_ban) = (sentence, !clauses.is_empty());
            // Only an item's first sentence, or the one after its title, completes the lead-in.
            lead = lead.filter(|_| sentence.len() <= MAX_TITLE_BYTES);
            for clause in clauses {
                if !found.contains(&clause) {
                    found.push(clause);
                }
                if found.len() == MAX_CLAUSES {
                    return found;
                }
            }
        }
        if let Some(list) = List::after(&last, &block, leads.last()) {
            leads.pop_if(|outer| outer.depth == list.depth);
            leads.truncate(MAX_LEADS);
            leads.push(list);
        }
    }
    found
}

/// What introduces a list: `You may not:`, or a heading such as `Prohibited uses`.
#[derive(Clone)]
struct Lead {
    text: String,
    stance: Stance,
}

impl Lead {
    /// `In particular:` carries on the lead-in above it, and `You may:` ends it.
    fn new(text: &str, outer: Option<&Lead>) -> Lead {
        let stance = Stance::of(&words(text));
        let is_silent = matches!(stance, Stance::Neutral | Stance::Limits);
        let inherited = outer.filter(|outer| is_silent && outer.stance > stance).cloned();
        inherited.unwrap_or_else(|| Lead { text: ending(tidy(text)), stance })
    }
}

/// The blocks under a lead-in.
struct List {
    lead: Lead,
    depth: usize,
    /// Whether the lead-in is a title or an unfinished sentence, so that items need no markers.
    is_open: bool,
    has_markup: bool,
}

impl List {
    fn after(sentence: &str, block: &Block, outer: Option<&List>) -> Option<List> {
        let is_item = outer.is_some_and(|outer| {
            outer.depth == block.depth && outer.is_open && outer.lead.stance == Stance::Forbids
        });
        let is_ban = || Stance::of(&words(sentence)) == Stance::Forbids;
        (sentence.ends_with(':') || (!is_item && is_ban())).then(|| List {
            lead: Lead::new(sentence, outer.map(|outer| &outer.lead)),
            depth: block.depth,
            is_open: !sentence.ends_with(['.', '!', '?', ';']),
            has_markup: false,
        })
    }

    fn holds(&mut self, block: &Block) -> bool {
        if block.depth > self.depth {
            self.has_markup = true;
            return true;
        }
        // Without list markup, an item shows by its marker or its shape.
        let text = &block.text;
        let is_numbered_clause =
            text.starts_with(|c: char| c.is_ascii_digit()) && (block.is_heading || !self.is_open);
        let is_item = (strip_marker(text).is_some() && !is_numbered_clause)
            || text.starts_with(char::is_lowercase)
            || (self.is_open && !block.is_heading && !has_subject(text));
        block.depth == self.depth && !self.has_markup && is_item
    }
}

/// Whether the block is a sentence of its own rather than the rest of one.
fn has_subject(text: &str) -> bool {
    const SUBJECTS: [&str; 9] = ["We", "Our", "You", "This", "If", "Wir", "Unsere", "Sie", "Diese"];
    text.split(' ').next().is_some_and(|first| SUBJECTS.contains(&first))
}

fn judge(sentence: &str, lead: Option<&Lead>) -> Vec<String> {
    let all = words(sentence);
    if !has_cue(&all) {
        return Vec::new();
    }
    let lead = lead.filter(|_| !has_subject(sentence));
    let mut items = inline_items(sentence);
    let opening = items.next().unwrap_or_default();
    let inner = Lead::new(opening, lead);
    let items = [(opening, lead)].into_iter().chain(items.map(|item| (item, Some(&inner))));
    let banned = items.filter(|(item, lead)| {
        bans_access(&words(tidy(item)), lead.map_or(Stance::Neutral, |lead| lead.stance))
    });
    let clauses: Vec<String> =
        banned.take(MAX_CLAUSES).map(|(item, lead)| quote(item, lead)).collect();
    // German puts the ban after the list.
    let is_list = opening.len() < sentence.len();
    if clauses.is_empty()
        && is_list
        && inner.stance != Stance::Forbids
        && bans_access(&all, inner.stance)
    {
        return vec![quote(sentence, None)];
    }
    clauses
}

fn quote(item: &str, lead: Option<&Lead>) -> String {
    let item = tidy(item);
    let own = Stance::of(&words(item));
    let mut quote = match lead.filter(|lead| lead.stance > Stance::Neutral && lead.stance > own) {
        Some(lead) => format!("{}: ", lead.text),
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
