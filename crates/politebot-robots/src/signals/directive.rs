//! The values of X-Robots-Tag and the robots meta tag.

use std::fmt;

use crate::agent::{Token, is_name_byte};
use crate::lines::printable;

/// A restriction from X-Robots-Tag or a robots meta tag. `none` is read as `NoIndex` and `NoFollow`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Directive {
    /// Keep the page out of search indexes.
    NoIndex,
    /// Do not follow its links.
    NoFollow,
    /// Show no excerpt.
    NoSnippet,
    /// Show no stored copy.
    NoArchive,
    /// Keep its images out of search indexes.
    NoImageIndex,
    /// Offer no translation.
    NoTranslate,
    /// Do not use it for AI.
    NoAi,
    /// Do not use its images for AI.
    NoImageAi,
    /// The longest excerpt in characters; -1 sets no limit.
    MaxSnippet(i32),
    /// The largest image preview: `none`, `standard` or `large`.
    MaxImagePreview(String),
    /// The longest video preview in seconds; -1 sets no limit.
    MaxVideoPreview(i32),
    /// The date, as written, after which the page is not to be shown.
    UnavailableAfter(String),
}

const FLAGS: [(&str, Directive); 11] = [
    ("noindex", Directive::NoIndex),
    ("nofollow", Directive::NoFollow),
    ("nosnippet", Directive::NoSnippet),
    ("noarchive", Directive::NoArchive),
    ("noimageindex", Directive::NoImageIndex),
    ("notranslate", Directive::NoTranslate),
    ("noai", Directive::NoAi),
    ("noimageai", Directive::NoImageAi),
    ("nocache", Directive::NoArchive),
    ("none", Directive::NoIndex),
    ("none", Directive::NoFollow),
];

impl Directive {
    /// Calls `found` for each directive in a list that is meant for all bots or for this one.
    pub(super) fn each(list: &str, token: Token<'_>, mut found: impl FnMut(Self)) {
        let mut for_us = true;
        let mut parts = list.split([',', ';']).map(str::trim).peekable();
        while let Some(mut part) = parts.next() {
            while let Some((name, argument)) = part.split_once(':') {
                let (name, argument) = (name.trim_end(), argument.trim_start());
                let (before, name) = name.rsplit_once(' ').unwrap_or(("", name));
                Self::flags(before).filter(|_| for_us).for_each(&mut found);
                let directive;
                (directive, part) = match name.to_ascii_lowercase().as_str() {
                    name @ ("max-snippet" | "max-video-preview" | "max-image-preview") => {
                        let (word, after_word) = argument.split_once(' ').unwrap_or((argument, ""));
                        let directive = match name {
                            "max-snippet" => word.parse().ok().map(Self::MaxSnippet),
                            "max-video-preview" => word.parse().ok().map(Self::MaxVideoPreview),
                            _ => Some(Self::MaxImagePreview(
                                printable(word.as_bytes()).to_lowercase(),
                            )),
                        };
                        (directive, after_word)
                    }
                    "unavailable_after" => {
                        // The date may hold a comma after its weekday.
                        let rest =
                            parts.next_if(|next| next.starts_with(|c: char| c.is_ascii_digit()));
                        let date = rest.map_or_else(
                            || argument.to_owned(),
                            |rest| format!("{argument}, {rest}"),
                        );
                        (Some(Self::UnavailableAfter(printable(date.as_bytes()))), "")
                    }
                    bot => {
                        // An unknown directive's argument is not a list for some other bot.
                        if !bot.starts_with("max-")
                            && bot.bytes().all(|b| is_name_byte(b) || b"*./".contains(&b))
                        {
                            for_us = matches!(bot, "*" | "robots" | "all")
                                || token.is_named_by(bot.as_bytes());
                        }
                        (None, argument)
                    }
                };
                directive.into_iter().filter(|_| for_us).for_each(&mut found);
            }
            Self::flags(part).filter(|_| for_us).for_each(&mut found);
        }
    }

    fn flags(words: &str) -> impl Iterator<Item = Self> {
        let named =
            |word| FLAGS.into_iter().filter(move |(name, _)| name.eq_ignore_ascii_case(word));
        words.split_whitespace().flat_map(named).map(|(_, flag)| flag)
    }
}

impl fmt::Display for Directive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MaxSnippet(characters) => write!(f, "max-snippet:{characters}"),
            Self::MaxImagePreview(size) => write!(f, "max-image-preview:{size}"),
            Self::MaxVideoPreview(seconds) => write!(f, "max-video-preview:{seconds}"),
            Self::UnavailableAfter(date) => write!(f, "unavailable_after:{date}"),
            flag => f.write_str(
                FLAGS.iter().find(|(_, known)| known == flag).map_or("", |(name, _)| name),
            ),
        }
    }
}
