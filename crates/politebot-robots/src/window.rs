//! A stretch of every day.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const DAY_MINUTES: u16 = 24 * 60;
const MINUTE_NANOS: i128 = 60_000_000_000;
const DAY_NANOS: i128 = DAY_MINUTES as i128 * MINUTE_NANOS;

/// The same hours of every day, in UTC. It includes its start but not its end, and may cross midnight.
///
/// ```
/// use std::time::{Duration, UNIX_EPOCH};
/// use politebot_robots::DailyWindow;
///
/// let night: DailyWindow = "2200-0600".parse()?;
/// assert_eq!(night.to_string(), "22:00-06:00");
///
/// let noon = UNIX_EPOCH + Duration::from_hours(12);
/// assert!(!night.contains(noon));
/// assert_eq!(night.next_opening(noon), UNIX_EPOCH + Duration::from_hours(22));
/// # Ok::<(), politebot_robots::ParseWindowError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "String", try_from = "String")
)]
pub struct DailyWindow {
    start: u16,
    end: u16,
}

/// Text that is not a [`DailyWindow`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a daily window: write two different UTC times, as in \"01:40-06:15\"")]
pub struct ParseWindowError(String);

impl DailyWindow {
    /// Whether the window is open at `now`.
    pub fn contains(&self, now: SystemTime) -> bool {
        let minute = (nanos_into_day(now) / MINUTE_NANOS) as u16;
        match self.start < self.end {
            true => self.start <= minute && minute < self.end,
            false => self.start <= minute || minute < self.end,
        }
    }

    /// The first moment from `now` on at which the window is open: `now` itself if it is open.
    pub fn next_opening(&self, now: SystemTime) -> SystemTime {
        if self.contains(now) {
            return now;
        }
        let wait =
            (i128::from(self.start) * MINUTE_NANOS - nanos_into_day(now)).rem_euclid(DAY_NANOS);
        now.checked_add(Duration::from_nanos(wait as u64)).unwrap_or(now)
    }
}

fn nanos_into_day(time: SystemTime) -> i128 {
    let nanos = match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    };
    nanos.rem_euclid(DAY_NANOS)
}

impl FromStr for DailyWindow {
    type Err = ParseWindowError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_filler = |word: &str| {
            ["", "to", "utc", "gmt"].iter().any(|filler| word.eq_ignore_ascii_case(filler))
        };
        let mut times = text
            .split(|c: char| {
                c.is_whitespace() || matches!(c, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}')
            })
            .filter(|word| !is_filler(word))
            .map(minute_of_day);
        match (times.next(), times.next(), times.next()) {
            (Some(Some(start)), Some(Some(end)), None) if start % DAY_MINUTES != end => {
                Ok(Self { start: start % DAY_MINUTES, end })
            }
            _ => Err(ParseWindowError(text.to_owned())),
        }
    }
}

fn minute_of_day(time: &str) -> Option<u16> {
    let time = time.trim_end_matches(['Z', 'z']);
    let (hours, minutes) = time
        .split_once([':', '.'])
        .or_else(|| time.split_at_checked(time.len().checked_sub(2)?))?;
    let minutes = minutes.strip_suffix(":00").unwrap_or(minutes);
    if hours.len() > 2
        || minutes.len() != 2
        || !hours.bytes().chain(minutes.bytes()).all(|b| b.is_ascii_digit())
    {
        return None;
    }
    let (hours, minutes): (u16, u16) = (hours.parse().ok()?, minutes.parse().ok()?);
    Some(hours * 60 + minutes).filter(|&total| minutes < 60 && total <= DAY_MINUTES)
}

impl fmt::Display for DailyWindow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:02}:{:02}-{:02}:{:02}",
            self.start / 60,
            self.start % 60,
            self.end / 60,
            self.end % 60
        )
    }
}

impl From<DailyWindow> for String {
    fn from(window: DailyWindow) -> Self {
        window.to_string()
    }
}

impl TryFrom<String> for DailyWindow {
    type Error = ParseWindowError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
