//! Cutting text into sentences and list items.

/// Words whose full stop ends no sentence. So does that of a single letter or a number.
#[rustfmt::skip]
const ABBREVIATIONS: &[&str] = &[
    "etc", "incl", "inc", "ltd", "co", "no", "vs", "art", "sec", "bzw", "ggf", "inkl", "insb", "usw",
    "sog", "abs", "nr", "gem", "vgl", "bspw", "evtl", "ziff", "lit", "ca", "zb",
];

pub(crate) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let stops = text.match_indices(['.', '!', '?']).map(|(at, _)| at + 1).filter(|&end| {
        let Some(next) = text[end..].strip_prefix(' ') else { return false };
        let word =
            text[..end - 1].rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        let is_short = word.chars().count() == 1 || (word.len() == 2 && word.parse::<u8>().is_ok());
        !next.starts_with(char::is_lowercase)
            && !is_short
            && !ABBREVIATIONS.iter().any(|known| known.eq_ignore_ascii_case(word))
    });
    cut(text, stops)
}

/// The parts of `You may not (a) do this; or (b) do that`, each with its marker.
pub(crate) fn inline_items(sentence: &str) -> impl Iterator<Item = &str> {
    let starts = sentence.match_indices(' ').map(|(at, _)| at + 1).filter(|&at| {
        let is_bracketed =
            || sentence[at..].bytes().take(7).find(|b| b" )".contains(b)) == Some(b')');
        let may_start =
            sentence[at..].starts_with('(') || sentence[..at - 1].ends_with([':', ';', ',']);
        may_start && is_bracketed() && strip_marker(&sentence[at..]).is_some()
    });
    cut(sentence, starts)
}

fn cut(text: &str, places: impl Iterator<Item = usize>) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let parts =
        places.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut start, end)..end]);
    parts.map(str::trim).filter(|part| !part.is_empty())
}

/// The text after a leading `(a)`, `iv.`, `12.3`, or bullet.
pub(crate) fn strip_marker(text: &str) -> Option<&str> {
    if let Some(rest) = text.strip_prefix(['•', '·', '-', '*', '▪', '●']) {
        return Some(rest.trim_start());
    }
    let (word, rest) = text.split_once(' ')?;
    let label = word.trim_start_matches('(').trim_end_matches([')', '.']);
    let is_number = label.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let is_letter = label.len() == 1 || label.bytes().all(|byte| b"ivx".contains(&byte));
    let is_marked = word.ends_with([')', '.']) || (is_number && label.contains('.'));
    ((1..9).contains(&label.len()) && is_marked && (is_number || is_letter)).then_some(rest)
}
