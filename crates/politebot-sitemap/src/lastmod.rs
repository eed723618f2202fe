//! An entry's date, and what two of them say about a page.

use std::fmt;
use std::num::NonZeroU64;
use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use jiff::tz::Offset;

use crate::dates::{self, MICROS};

const DAY: i64 = 86_400 * MICROS;
/// From 1970-01-03 to the end of 9998. Outside it lie zero and "never", as databases print them.
const REAL_DATES: Range<i64> = 2 * DAY..253_370_764_800 * MICROS;
/// A day ends this much later in the last time zone than in UTC.
const LAST_ZONE: Duration = Duration::from_hours(12);

/// When a page last changed, and how exactly the sitemap said so. It takes 8 bytes, in an `Option` too.
///
/// Dates are ordered by their start. `Display` gives that start in RFC 3339, in UTC. With the `serde`
/// feature, text formats hold it as exactly as it was written (`2026-11-05`), and binary ones a number.
///
/// ```
/// use politebot_sitemap::{Lastmod, Precision};
///
/// let date = Lastmod::parse("2026-11-05 10:30+0200").unwrap();
/// assert_eq!(date.to_string(), "2026-11-05T08:30:00Z");
/// assert_eq!(date.precision(), Precision::Minute);
/// assert_eq!(Lastmod::parse("1970-01-01"), None);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lastmod(NonZeroU64);

/// The smallest unit that a date was written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Precision {
    /// `2026`
    Year = 0,
    /// `2026-11`
    Month = 1,
    /// `2026-11-05`
    Day = 2,
    /// `2026-11-05T08:30Z`
    Minute = 3,
    /// `2026-11-05T08:30:15Z`, with any fraction kept to the microsecond.
    Second = 4,
}

const PRECISION_BITS: u32 = 3;

impl Lastmod {
    /// Reads W3C Datetime and its common misspellings, RFC 2822, or Unix time. No zone means UTC.
    ///
    /// Gives `None` for what is unreadable, ambiguous (`01/02/2026`) or a placeholder (year 0, 1970-01-01).
    pub fn parse(text: &str) -> Option<Self> {
        dates::parse(text.trim()).and_then(|(micros, precision)| Self::new(micros, precision))
    }

    fn new(micros: i64, precision: Precision) -> Option<Self> {
        NonZeroU64::new((micros as u64) << PRECISION_BITS | precision as u64)
            .filter(|_| REAL_DATES.contains(&micros))
            .map(Self)
    }

    fn micros(self) -> u64 {
        self.0.get() >> PRECISION_BITS
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.micros() as i64).unwrap_or_default()
    }

    /// The first moment that the date covers. A date without a time starts at midnight UTC.
    pub fn start(self) -> SystemTime {
        UNIX_EPOCH + Duration::from_micros(self.micros())
    }

    /// How exactly it was written.
    pub fn precision(self) -> Precision {
        match self.0.get() % (1 << PRECISION_BITS) {
            0 => Precision::Year,
            1 => Precision::Month,
            2 => Precision::Day,
            3 => Precision::Minute,
            _ => Precision::Second,
        }
    }

    /// Whether this day, month or year had not yet ended everywhere at `time`.
    fn is_open_at(self, time: SystemTime) -> bool {
        let date = || Offset::UTC.to_datetime(self.timestamp()).date();
        let days = match self.precision() {
            Precision::Minute | Precision::Second => return false,
            Precision::Day => 1,
            Precision::Month => date().days_in_month() as u64,
            Precision::Year => date().days_in_year() as u64,
        };
        time < self.start() + Duration::from_hours(24 * days) + LAST_ZONE
    }

    /// W3C Datetime with no more digits than were given.
    fn as_written(self) -> String {
        let full = self.to_string();
        match self.precision() {
            Precision::Year => full[..4].to_owned(),
            Precision::Month => full[..7].to_owned(),
            Precision::Day => full[..10].to_owned(),
            Precision::Minute if full.ends_with(":00Z") => format!("{}Z", &full[..16]),
            Precision::Minute | Precision::Second => full,
        }
    }
}

impl fmt::Display for Lastmod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.timestamp())
    }
}

impl fmt::Debug for Lastmod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lastmod({})", self.as_written())
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Lastmod {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.serialize_str(&self.as_written()),
            false => serializer.serialize_u64(self.0.get()),
        }
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Lastmod {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let date = if deserializer.is_human_readable() {
            Self::parse(&String::deserialize(deserializer)?)
        } else {
            let stored = Self(NonZeroU64::deserialize(deserializer)?);
            Self::new(stored.micros() as i64, stored.precision()).filter(|&date| date == stored)
        };
        date.ok_or_else(|| serde::de::Error::custom("not a sitemap date"))
    }
}

/// What a page's dates in two readings of a sitemap say about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Freshness {
    /// The date is the same, and a change would have moved it.
    Same,
    /// The date differs, in either direction, or there was none before.
    Moved,
    /// The date is the same, but is a day, month or year that had not ended in every time zone at
    /// the first reading. It may hide a second change.
    Unsettled,
    /// The page has no date now.
    Undated,
}

impl Freshness {
    /// Compares the date that a page had when it was read at `read_at` with the one it has now.
    #[inline]
    pub fn of(then: Option<Lastmod>, read_at: SystemTime, now: Option<Lastmod>) -> Self {
        match (then, now) {
            (_, None) => Self::Undated,
            (Some(then), Some(now)) if then.micros() == now.micros() => {
                if then.min(now).is_open_at(read_at) { Self::Unsettled } else { Self::Same }
            }
            _ => Self::Moved,
        }
    }
}
