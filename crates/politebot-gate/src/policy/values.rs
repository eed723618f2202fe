//! Single values, as people type them.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::civil::{Date, Weekday};
use jiff::tz::Offset;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Value;
use url::Url;

use crate::address::parse_address;
use crate::request::shown;
use crate::text::timestamp;
use crate::{Kind, parse_duration};

/// Which sites get signed requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// None.
    Never,
    /// All.
    Always,
    /// Those known to ask for them.
    Platforms,
}

impl FromStr for When {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(
            text,
            &[("never", Self::Never), ("always", Self::Always), ("platforms", Self::Platforms)],
        )
    }
}

/// What a permission lifts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Covers {
    /// Disallow lines in robots.txt.
    Robots,
    /// The terms of use.
    Terms,
}

impl FromStr for Covers {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        one_of(text, &[("robots", Self::Robots), ("terms", Self::Terms)])
    }
}

impl Display for Covers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Robots { "robots" } else { "terms" })
    }
}

/// A day of the week, in UTC. It parses from `mon` or `Monday`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Day(Weekday);

const DAY_NAMES: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

impl Day {
    /// The day that `time` falls on.
    pub fn of(time: SystemTime) -> Self {
        Self(Offset::UTC.to_datetime(timestamp(time)).weekday())
    }
}

impl FromStr for Day {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let start = text.trim().trim_end_matches('.').to_lowercase();
        let mut days = DAY_NAMES.iter().zip(Weekday::Monday.cycle_forward());
        let found =
            days.find(|(name, _)| start.len() >= 2 && name.to_lowercase().starts_with(&start));
        found.map(|(_, day)| Self(day)).ok_or_else(|| {
            format!("{text:?} is not a day: write mon, tue, wed, thu, fri, sat or sun")
        })
    }
}

impl Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(DAY_NAMES[self.0.to_monday_zero_offset() as usize])
    }
}

/// Where a feed is. `Display` and `Debug` leave out an address's path and query, which may hold a key.
#[derive(Clone, PartialEq, Eq)]
pub enum FeedSource {
    /// At an address.
    Url(Url),
    /// In a local file.
    File(PathBuf),
}

impl FromStr for FeedSource {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.contains("://") {
            parse_address(text).map(Self::Url).map_err(|denial| denial.to_string())
        } else if text.is_empty() || looks_like_address(text) {
            Err("start an address with https://, and a file's path with ./".into())
        } else {
            Ok(Self::File(text.into()))
        }
    }
}

/// Taken for a file, an address with a mistyped scheme would be printed whole, key and all.
fn looks_like_address(text: &str) -> bool {
    let first = text.split_once('/').map_or("", |(first, _)| first);
    text.contains('?')
        || (first.contains(['.', ':']) && !first.starts_with('.') && first.len() > "C:".len())
}

impl Display for FeedSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => f.write_str(&shown(url, Kind::Feed)),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

impl fmt::Debug for FeedSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
    let names = || choices.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    found.map(|(_, value)| *value).ok_or_else(|| format!("{text:?} is not one of: {}", names()))
}

fn parse<T: FromStr<Err: Display>, E: Error>(value: Value) -> Result<T, E> {
    match value {
        Value::String(text) => text.parse().map_err(E::custom),
        other => Err(E::custom(format!("expected text in quotes, found {}", other.type_str()))),
    }
}

pub(super) fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    input: D,
) -> Result<Option<T>, D::Error> {
    parse(Value::deserialize(input)?).map(Some)
}

/// A list, or one value that stands for a list of one.
pub(super) fn list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    input: D,
) -> Result<Vec<T>, D::Error> {
    match Value::deserialize(input)? {
        Value::Array(values) => values.into_iter().map(parse).collect(),
        value => Ok(vec![parse(value)?]),
    }
}

pub(super) fn maybe_list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    input: D,
) -> Result<Option<Vec<T>>, D::Error> {
    list(input).map(Some)
}

pub(super) fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    // A bare number gets the same advice as one in quotes: add a unit.
    let text = match Value::deserialize(input)? {
        Value::Integer(number) => number.to_string(),
        Value::Float(number) => number.to_string(),
        other => parse(other)?,
    };
    parse_duration(&text).map_err(D::Error::custom)
}

pub(super) fn maybe_duration<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Duration>, D::Error> {
    duration(input).map(Some)
}

pub(super) fn date<'de, D: Deserializer<'de>>(input: D) -> Result<Date, D::Error> {
    let text: String = match Value::deserialize(input)? {
        Value::Datetime(date) => date.to_string(),
        other => parse(other)?,
    };
    // Only spellings in which day and month cannot be confused.
    let formats = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d.%m.%Y",
        "%d %B %Y",
        "%d %b %Y",
        "%d-%b-%Y",
        "%B %d, %Y",
        "%b %d, %Y",
    ];
    let spelt =
        |format: &&str| Date::strptime(format, text.trim()).ok().filter(|date| date.year() > 1900);
    let date =
        formats.iter().find_map(spelt).or_else(|| text.trim().trim_end_matches('Z').parse().ok());
    date.ok_or_else(|| {
        D::Error::custom(format!("{text:?} is not a clear date: write it as YYYY-MM-DD"))
    })
}
