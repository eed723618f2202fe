//! The ways in which sitemaps and feeds spell a date.

use jiff::civil::Date;
use jiff::fmt::rfc2822::DateTimeParser;

use crate::Precision;

pub(crate) const MICROS: i64 = 1_000_000;
const EPOCH: Date = Date::constant(1970, 1, 1);

/// Microseconds since 1970, and how much of them was written.
pub(crate) fn parse(text: &str) -> Option<(i64, Precision)> {
    unix_time(text).or_else(|| numeric(text.as_bytes())).or_else(|| worded(text))
}

/// W3C Datetime and its misspellings. Of dates with the year last, only `31.12.2026` has one meaning.
fn numeric(text: &[u8]) -> Option<(i64, Precision)> {
    let mut text = Scanner(text);
    let (year, month, day, precision) = match text.digits(8) {
        (date, 8) => (date / 10_000, date / 100 % 100, date % 100, Precision::Day),
        (year, 4) => match text.after(b"-/.", 2) {
            None => (year, 1, 1, Precision::Year),
            Some(month) => {
                text.after(b"-/.", 2).map_or((year, month, 1, Precision::Month), |day| {
                    (year, month, day, Precision::Day)
                })
            }
        },
        (day, 1 | 2) => {
            let month = text.after(b".", 2)?;
            (text.after(b".", 4)?, month, day, Precision::Day)
        }
        _ => return None,
    };
    let date = Date::new(year as i16, month as i8, day as i8).ok()?;
    let midnight = date.duration_since(EPOCH).as_secs();
    if precision != Precision::Day || !text.skip(b"Tt _") {
        // A zone on a bare date is dropped: the change rule allows for every zone.
        return (text.0.is_empty() || (precision == Precision::Day && text.zone().is_some()))
            .then_some((midnight * MICROS, precision));
    }

    while text.skip(b" ") {}
    let (hour @ 0..=24, 1..) = text.digits(2) else { return None };
    text.skip(b":");
    let (minute @ 0..60, 2) = text.digits(2) else { return None };
    text.skip(b":");
    let (second @ 0..=60, second_digits) = text.digits(2) else { return None };
    let mut fraction = 0;
    if text.skip(b".,") {
        let (digits, count) = text.digits(6);
        fraction = digits * 10_i64.pow(6 - count);
        while text.skip(b"0123456789") {}
    }
    let seconds = midnight + hour * 3600 + minute * 60 + second - text.zone()?;
    Some((
        seconds * MICROS + fraction,
        if second_digits == 0 { Precision::Minute } else { Precision::Second },
    ))
}

/// Seconds or milliseconds, straight from a database.
fn unix_time(text: &str) -> Option<(i64, Precision)> {
    let unit = match text.len() {
        10 => MICROS,
        13 => 1000,
        _ => return None,
    };
    Some((text.parse::<i64>().ok()? * unit, Precision::Second))
}

/// RFC 2822, as RSS has it, perhaps without its zone or its time.
fn worded(text: &str) -> Option<(i64, Precision)> {
    static PARSER: DateTimeParser = DateTimeParser::new().relaxed_weekday(true);
    // The weekday adds nothing, and is often in another language.
    let text = text.trim_start_matches(|c: char| !c.is_ascii_digit());
    let (text, precision) = match text.matches(':').count() {
        0 => (format!("{text} 00:00"), Precision::Day),
        1 => (text.to_owned(), Precision::Minute),
        _ => (text.to_owned(), Precision::Second),
    };
    let time =
        PARSER.parse_timestamp(&text).or_else(|_| PARSER.parse_timestamp(format!("{text} +0000")));
    Some((time.ok()?.as_microsecond(), precision))
}

struct Scanner<'a>(&'a [u8]);

impl Scanner<'_> {
    /// Takes one byte, if it is among these.
    #[inline]
    fn skip(&mut self, any_of: &[u8]) -> bool {
        let found = self.0.first().is_some_and(|first| any_of.iter().any(|byte| byte == first));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    /// Takes up to `most` digits, and gives their value and count.
    #[inline]
    fn digits(&mut self, most: u32) -> (i64, u32) {
        let (mut value, mut count) = (0, 0);
        while count < most
            && let [digit @ b'0'..=b'9', rest @ ..] = self.0
        {
            (value, count, self.0) = (value * 10 + i64::from(digit - b'0'), count + 1, rest);
        }
        (value, count)
    }

    /// Takes a separator and a number, or nothing.
    #[inline]
    fn after(&mut self, separators: &[u8], most: u32) -> Option<i64> {
        let mut ahead = Scanner(self.0);
        let (value, 1..) = ahead.skip(separators).then(|| ahead.digits(most))? else { return None };
        self.0 = ahead.0;
        Some(value)
    }

    /// All that is left, as seconds east of UTC. No zone means UTC.
    #[inline]
    fn zone(&mut self) -> Option<i64> {
        self.0 = self.0.trim_ascii_start();
        if self.0.get(..3).is_some_and(|name| {
            name.eq_ignore_ascii_case(b"UTC") || name.eq_ignore_ascii_case(b"GMT")
        }) {
            self.0 = &self.0[3..];
        }
        self.skip(b"Zz");
        let sign = if self.skip(b"-") { -1 } else { 1 };
        self.skip(b"+");
        let seconds = match self.digits(5) {
            (hours, ..=2) => match self.after(b":", 5).unwrap_or(0) {
                // `-00:14400` holds seconds where the minutes belong.
                seconds @ 60.. => seconds,
                minutes => hours * 3600 + minutes * 60 + self.after(b":", 2).unwrap_or(0),
            },
            (both, 3 | 4) if both / 100 <= 14 && both % 100 < 60 => {
                both / 100 * 3600 + both % 100 * 60
            }
            // PHP's `Z` format, mistaken for the letter.
            (seconds, _) => seconds,
        };
        // A template may add a zone to a date that has one.
        let has_ended = self.0.is_empty() || self.skip(b"Zz+-");
        (has_ended && seconds < 86_400).then_some(sign * seconds)
    }
}
