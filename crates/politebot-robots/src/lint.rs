//! What the owner of a file probably got wrong.

use std::fmt;

use crate::agent::{is_everyone, is_name_byte};
use crate::lines::{self, Key, Lines, MAX_BYTES};
use crate::signals::FileSignals;
use crate::{DailyWindow, pace};

const MAX_WARNINGS: usize = 1000;

/// A line that probably does not do what its author meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Warning {
    /// The line, counted from 1.
    pub line: u32,
    /// What is wrong with it.
    pub problem: Problem,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.problem)
    }
}

/// The kinds of [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Problem {
    /// The file starts with a tag. Its other unknown lines are not listed.
    #[error("this looks like an HTML page, not a robots.txt file")]
    Html,
    /// The file is longer than [`MAX_BYTES`].
    #[error("the file is over 500 KiB, so it is ignored from here on")]
    TooLong,
    /// Neither a comment nor a known record.
    #[error("not a known record, so it is ignored")]
    Unknown,
    /// A misspelled key or a missing colon. Holds the right spelling.
    #[error("read as \"{0}:\", but other crawlers may ignore it")]
    Misspelled(&'static str),
    /// A rule above the first agent line.
    #[error("a rule above the first User-agent line applies to nobody")]
    RuleWithoutAgent,
    /// An agent value that is more, or less, than a product token.
    #[error("a User-agent line should hold one bare name, or *")]
    NotAToken,
    /// A rule that can match nothing.
    #[error("a rule that starts with neither / nor * matches nothing")]
    NotAPath,
    /// A rule with a space in it.
    #[error("the space is part of the path; several paths need a line each")]
    SpaceInRule,
    /// An agent line that only a Crawl-delay or the like parts from the one above. Holds that key.
    #[error("{0} does not end a group, so the agents above share the rules below")]
    SharedGroup(&'static str),
    /// A value that cannot be read. Holds its key.
    #[error("this {0} value cannot be read, so it is ignored")]
    BadValue(&'static str),
    /// A Sitemap or License address that is not absolute. Holds its key.
    #[error("{0} needs an absolute address")]
    RelativeAddress(&'static str),
}

/// The first 1,000 warnings for a file, for whichever bot, in the order of their lines.
///
/// ```
/// let warnings = politebot_robots::lint(b"User-agent: *\nDisallow: admin\n");
/// assert_eq!(warnings[0].to_string(), "line 2: a rule that starts with neither / nor * matches nothing");
/// ```
pub fn lint(body: &[u8]) -> Vec<Warning> {
    let text = lines::readable(body);
    let is_html = text.trim_ascii_start().starts_with(b"<");
    let mut warnings =
        Vec::from_iter(is_html.then_some(Warning { line: 1, problem: Problem::Html }));
    let (mut any_agent, mut group_has_rules, mut last_line) = (false, false, 0);
    // The last line that looks as if it ended the group, and the agent lines that come after such lines.
    let (mut divider, mut joined) = (None, Vec::new());

    for found in Lines::new(&text) {
        let (line, written, key, value) = (found.number, found.text, found.key, found.value());
        last_line = line;
        let mut warn = |problem| warnings.push(Warning { line, problem });
        let Some(key) = key else {
            if !is_html && !value.is_empty() {
                warn(Problem::Unknown);
            }
            continue;
        };
        let spelled = written.split(|&b| b == b':').next().unwrap_or_default().trim_ascii();
        if key != Key::Foreign && !spelled.eq_ignore_ascii_case(key.name().as_bytes()) {
            warn(Problem::Misspelled(key.name()));
        }
        if let Some(problem) = value_problem(key, &String::from_utf8_lossy(value)) {
            warn(problem);
        }
        match key {
            Key::UserAgent => {
                joined.extend(
                    divider.take().map(|key| Warning { line, problem: Problem::SharedGroup(key) }),
                );
                (any_agent, group_has_rules) = (true, false);
            }
            Key::Allow | Key::Disallow if !any_agent => warn(Problem::RuleWithoutAgent),
            Key::Allow | Key::Disallow => {
                (group_has_rules, divider) = (true, None);
                warnings.append(&mut joined);
            }
            _ if key.is_term() && any_agent && !group_has_rules => divider = Some(key.name()),
            _ => {}
        }
    }
    warnings.sort_by_key(|warning| warning.line);
    let too_long = (body.len() > MAX_BYTES)
        .then_some(Warning { line: last_line + 1, problem: Problem::TooLong });
    warnings.truncate(MAX_WARNINGS - usize::from(too_long.is_some()));
    warnings.extend(too_long);
    warnings
}

fn value_problem(key: Key, value: &str) -> Option<Problem> {
    let unreadable = Problem::BadValue(key.name());
    match key {
        Key::UserAgent => {
            let is_token = !value.is_empty() && value.bytes().all(|b| is_name_byte(b) || b == b'.');
            (!is_token && (value.len() > 1 || !is_everyone(value.as_bytes())))
                .then_some(Problem::NotAToken)
        }
        Key::Allow | Key::Disallow if !value.is_empty() && !value.starts_with(['/', '*']) => {
            Some(Problem::NotAPath)
        }
        Key::Allow | Key::Disallow => value.contains([' ', '\t']).then_some(Problem::SpaceInRule),
        Key::Sitemap | Key::License => {
            (!value.contains("://")).then_some(Problem::RelativeAddress(key.name()))
        }
        Key::CrawlDelay => pace::delay(value).is_none().then_some(unreadable),
        Key::RequestRate => pace::rate(value).is_none().then_some(unreadable),
        Key::VisitTime => value.parse::<DailyWindow>().is_err().then_some(unreadable),
        Key::ContentSignal | Key::ContentUsage => {
            (!FileSignals::can_read(value)).then_some(unreadable)
        }
        Key::Foreign => None,
    }
}
