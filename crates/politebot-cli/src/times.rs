//! Times as people type them.

use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use politebot::gate::parse_duration;

const DATES: [&str; 8] = [
    "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%b/%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y",
];

/// The stretch that a typed time names: a whole day, a minute, a second or an instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Typed {
    pub start: SystemTime,
    pub end: SystemTime,
}

impl FromStr for Typed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::read(text, Timestamp::now()).ok_or_else(|| {
            "write '2027-01-02 03:12' (UTC), add a zone such as +01:00 or Europe/Berlin, or write 2h for two hours ago".into()
        })
    }
}

impl Typed {
    fn read(text: &str, now: Timestamp) -> Option<Self> {
        let text = text.trim().trim_matches(['[', ']']).replace(',', " ");
        let ago =
            if text.eq_ignore_ascii_case("now") { "0" } else { text.trim_end_matches(" ago") };
        if let Some(ago) = parse_duration(ago).ok().filter(|_| !text.contains(':')) {
            let time = system_time(now.checked_sub(ago).ok()?);
            return Some(Self { start: time, end: time });
        }
        let (date, time, zone) = split(&text);
        let zone = read_zone(zone.trim())?;
        let (today, date) = (
            now.to_zoned_datetime(zone.clone()).date(),
            date.split_whitespace().collect::<Vec<_>>().join(" "),
        );
        let clock = if time.is_empty() { Time::midnight() } else { read_time(time)? };
        let day = match date.to_lowercase().as_str() {
            // A time alone is the latest such time.
            "" if time.is_empty() => return None,
            "" if today.to_datetime(clock).to_zoned_datetime(zone.clone()).ok()?.timestamp()
                > now =>
            {
                today.yesterday().ok()?
            }
            "" | "today" => today,
            "yesterday" => today.yesterday().ok()?,
            _ => read_date(&date)?,
        };
        let start = day.to_datetime(clock).to_zoned_datetime(zone).ok()?;
        let next = match time.matches([':', '.']).count() {
            0 => start.tomorrow().ok()?.timestamp(),
            parts => start
                .timestamp()
                .checked_add(Duration::from_millis([60_000, 1000, 1][(parts - 1).min(2)]))
                .ok()?,
        };
        Some(Self {
            start: system_time(start.timestamp()),
            end: system_time(next.checked_sub(Duration::from_micros(1)).ok()?),
        })
    }
}

/// Into date, time of day and zone, any of which may be empty.
fn split(text: &str) -> (&str, &str, &str) {
    let is_digit = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
    // In `02/Jan/2027:03:12:00` the first colon follows the year.
    let is_after_hour = |at: usize| {
        at >= 1 && is_digit(at - 1) && !(at >= 3 && is_digit(at - 2) && is_digit(at - 3))
    };
    let Some(colon) = text.match_indices(':').map(|(at, _)| at).find(|&at| is_after_hour(at))
    else {
        let zoned = text
            .rsplit_once(' ')
            .filter(|(_, last)| !last.starts_with(|c: char| c.is_ascii_digit()));
        return zoned.map_or((text, "", ""), |(date, zone)| (date, "", zone));
    };
    let start = if colon >= 2 && is_digit(colon - 2) { colon - 2 } else { colon - 1 };
    let length = text[start..]
        .find(|c: char| !c.is_ascii_digit() && !":.".contains(c))
        .unwrap_or(text.len() - start);
    (
        text[..start].trim_end_matches([' ', 'T', 't', ':']),
        &text[start..start + length],
        &text[start + length..],
    )
}

fn read_date(text: &str) -> Option<Date> {
    let without_weekday = text.split_once(' ').filter(|(first, _)| is_weekday(first));
    let text = without_weekday.map_or(text, |(_, rest)| rest);
    DATES
        .iter()
        .find_map(|format| Date::strptime(format, text).ok().filter(|date| date.year() >= 1970))
}

fn is_weekday(word: &str) -> bool {
    word.parse::<politebot::gate::policy::Day>().is_ok()
}

fn read_time(text: &str) -> Option<Time> {
    ["%H:%M", "%H:%M:%S%.f"].iter().find_map(|format| Time::strptime(format, text).ok())
}

fn read_zone(text: &str) -> Option<TimeZone> {
    let upper = text.to_uppercase();
    // Only abbreviations that mean one thing.
    let hours = match upper.as_str() {
        "" | "Z" | "UTC" | "GMT" => 0,
        "CET" | "MEZ" => 1,
        "CEST" | "MESZ" | "EET" | "SAST" => 2,
        "EEST" => 3,
        "EDT" => -4,
        "EST" => -5,
        "PDT" => -7,
        "PST" => -8,
        _ => {
            let offset = upper.trim_start_matches("UTC").trim_start_matches("GMT");
            let Some(digits) =
                offset.strip_prefix(['+', '-']).map(|digits| digits.replace(':', ""))
            else {
                return TimeZone::get(text).ok();
            };
            let number: u16 = digits.parse().ok()?;
            let minutes = i32::from(if digits.len() <= 2 {
                number * 60
            } else {
                number / 100 * 60 + number % 100
            });
            return Offset::from_seconds(minutes * if offset.starts_with('-') { -60 } else { 60 })
                .ok()
                .map(TimeZone::fixed);
        }
    };
    Some(TimeZone::fixed(jiff::tz::offset(hours)))
}

fn system_time(time: Timestamp) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::try_from(time.as_duration()).unwrap_or_default()
}

/// RFC 3339 in UTC, to the millisecond.
pub fn rfc3339(time: SystemTime) -> String {
    let millis = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis();
    format!(
        "{:.3}",
        i64::try_from(millis)
            .ok()
            .and_then(|millis| Timestamp::from_millisecond(millis).ok())
            .unwrap_or(Timestamp::MAX)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<[String; 2]> {
        Typed::read(text, "2027-01-02T12:00:00Z".parse().unwrap())
            .map(|typed| [typed.start, typed.end].map(rfc3339))
    }

    #[test]
    fn one_minute_in_many_spellings() {
        for text in [
            "2027-01-02 03:12",
            "2027-01-02T03:12Z",
            "2027-01-02 3:12 utc",
            "2027-01-02 04:12 +01:00",
            "2027-01-02 04:12+0100",
            "2027-01-02 04:12 UTC+1",
            "2027-01-02 04:12 CET",
            "2027-01-02 04:12 Europe/Berlin",
            "2027-01-01 22:12 -05:00",
            "02.01.2027 03:12",
            "2 Jan 2027, 03:12",
            "January 2, 2027 03:12",
            "today 03:12",
            "03:12",
        ] {
            assert_eq!(
                read(text).expect(text),
                ["2027-01-02T03:12:00.000Z", "2027-01-02T03:12:59.999Z"],
                "{text}"
            );
        }
    }

    #[test]
    fn days_seconds_and_durations() {
        for (text, start, end) in [
            ("2027-01-01", "2027-01-01T00:00:00.000Z", "2027-01-01T23:59:59.999Z"),
            ("yesterday CET", "2026-12-31T23:00:00.000Z", "2027-01-01T22:59:59.999Z"),
            (
                "[02/Jan/2027:04:12:07 +0100]",
                "2027-01-02T03:12:07.000Z",
                "2027-01-02T03:12:07.999Z",
            ),
            (
                "Sat, 02 Jan 2027 03:12:07 GMT",
                "2027-01-02T03:12:07.000Z",
                "2027-01-02T03:12:07.999Z",
            ),
            ("2027-01-02T03:12:07.250Z", "2027-01-02T03:12:07.250Z", "2027-01-02T03:12:07.250Z"),
            ("23:30", "2027-01-01T23:30:00.000Z", "2027-01-01T23:30:59.999Z"),
            ("2h", "2027-01-02T10:00:00.000Z", "2027-01-02T10:00:00.000Z"),
            ("3 days ago", "2026-12-30T12:00:00.000Z", "2026-12-30T12:00:00.000Z"),
        ] {
            assert_eq!(read(text).expect(text), [start, end], "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_is_refused() {
        for text in [
            "01/02/2027",
            "2027-01-02 03:12 IST",
            "2027-01-02 3:12 pm",
            "2",
            "",
            "soon",
            "2027-13-01",
            "é:1",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
