//! When a sale price applies.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::civil::Date;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{Timestamp, ToSpan};

use super::RowProblem;
use crate::text;

/// From `start` up to, but not at, `end`. A missing bound is open.
pub(super) struct Period {
    pub start: Option<SystemTime>,
    pub end: Option<SystemTime>,
}

impl Period {
    /// Reads `START/END`, or a range as people write it.
    pub fn parse(range: &str) -> Result<Period, RowProblem> {
        let mut separators = [" - ", "–", " bis ", " to ", " / ", "/", "-"].into_iter();
        let period = separators.find_map(|separator| {
            let (start, end) = range.split_once(separator)?;
            Period::between(start, end).ok()
        });
        period.ok_or_else(|| unreadable(range))
    }

    pub fn between(start: &str, end: &str) -> Result<Period, RowProblem> {
        let bound = |text: &str, is_end| match text.trim() {
            "" => Ok(None),
            text => instant(text, is_end).map(Some).ok_or_else(|| unreadable(text)),
        };
        Ok(Period { start: bound(start, false)?, end: bound(end, true)? })
    }

    pub fn contains(&self, now: SystemTime) -> bool {
        self.start.is_none_or(|start| start <= now) && self.end.is_none_or(|end| now < end)
    }
}

fn unreadable(text: &str) -> RowProblem {
    RowProblem::Date(text::clean(text).unwrap_or_default())
}

/// A bare date covers its whole day, and a time without a zone is UTC.
fn instant(text: &str, is_end: bool) -> Option<SystemTime> {
    let iso = iso_order(text).or_else(|| with_month_name(text)).or_else(|| from_serial(text));
    let pieces = Pieces::parse(iso.as_deref().unwrap_or(text)).ok()?;
    let time = match pieces.time() {
        Some(time) => pieces.date().to_datetime(time),
        None if is_end => pieces.date().tomorrow().unwrap_or(Date::MAX).into(),
        None => pieces.date().into(),
    };
    let offset = pieces.to_numeric_offset().unwrap_or(Offset::UTC);
    // Feeds write 9999-12-31 for "never", which is just past the last timestamp.
    let beyond = if time.year() > 0 { Timestamp::MAX } else { Timestamp::UNIX_EPOCH };
    let seconds = offset.to_timestamp(time).unwrap_or(beyond).as_second();
    UNIX_EPOCH.checked_add(Duration::from_secs(seconds.try_into().unwrap_or(0)))
}

/// Rewrites `31.1.2027`, `2027/01/31`, and dates with slashes that can be read only one way.
fn iso_order(text: &str) -> Option<String> {
    let (date, time) = text.split_at(text.find([' ', 'T']).unwrap_or(text.len()));
    let mut parts = date.split(['.', '/', '-']).map(|part| part.parse::<u16>().ok());
    let (year, month, day) = match (parts.next()??, parts.next()??, parts.next()??, parts.next()) {
        (_, _, _, Some(_)) => return None,
        (year @ 1000.., month, day, _) => (year, month, day),
        (day, month, year @ ..100, _) if date.contains('.') => (2000 + year, month, day),
        (_, _, ..1000, _) => return None,
        (day, month, year, _) if date.contains('.') || day > 12 || day == month => {
            (year, month, day)
        }
        (month, day @ 13.., year, _) => (year, month, day),
        _ => return None,
    };
    Some(format!("{year:04}-{month:02}-{day:02}{time}"))
}

/// Rewrites `16 May 2027`, `16. März 2027` and `May 16, 2027`.
fn with_month_name(text: &str) -> Option<String> {
    const MONTHS: [&str; 12] = [
        "jan", "feb", "mar mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov",
        "dec dez",
    ];
    let words: Vec<&str> =
        text.split([' ', '.', ',', '-']).filter(|w| !w.is_empty()).take(4).collect();
    let [first, second, year] = words[..] else { return None };
    let (day, name) =
        if first.starts_with(char::is_numeric) { (first, second) } else { (second, first) };
    let name = text::key(name);
    let month =
        MONTHS.iter().position(|short| short.split(' ').any(|short| name.starts_with(short)))? + 1;
    let day: u8 = day.trim_end_matches(char::is_alphabetic).parse().ok()?;
    Some(format!("{year}-{month:02}-{day:02}"))
}

/// Rewrites a spreadsheet's count of days that has lost its date format, from 2009 to 2119.
fn from_serial(text: &str) -> Option<String> {
    let days = text.parse::<i64>().ok().filter(|days| (40_000..80_000).contains(days))?;
    Some(Date::constant(1899, 12, 30).checked_add(days.days()).ok()?.to_string())
}
