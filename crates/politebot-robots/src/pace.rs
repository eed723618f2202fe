//! The values of Crawl-delay and Request-rate.

use std::time::Duration;

use crate::DailyWindow;

/// About 136 years: as good as never, and still safe to add to today's date.
const LONGEST: Duration = Duration::from_secs(u32::MAX as u64);

/// A Request-rate line, as the gap that it implies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    pub(crate) gap: Duration,
    pub(crate) during: Option<DailyWindow>,
}

pub(crate) fn delay(value: &str) -> Option<Duration> {
    let value = value.trim_matches(['"', '\'']);
    let seconds = match value.parse::<f64>() {
        Ok(seconds) => seconds,
        Err(_) => {
            let (number, rest) = leading_number(value);
            number? * leading_unit(rest).0.unwrap_or(1.0)
        }
    };
    duration(seconds)
}

/// Reads `pages/period`, and the hours that may follow.
pub(crate) fn rate(value: &str) -> Option<Rate> {
    let (pages, period) = value.split_once('/')?;
    let pages = leading_number(pages).0.filter(|&pages| pages > 0.0)?;
    let (count, rest) = leading_number(period.trim_start());
    let (unit, rest) = leading_unit(rest);
    count.or(unit)?;
    // Unreadable hours leave the rate in force all day.
    Some(Rate {
        gap: duration(count.unwrap_or(1.0) * unit.unwrap_or(1.0) / pages)?,
        during: rest.parse().ok(),
    })
}

fn duration(seconds: f64) -> Option<Duration> {
    (seconds >= 0.0)
        .then(|| Duration::try_from_secs_f64(seconds).map_or(LONGEST, |time| time.min(LONGEST)))
}

fn leading_number(text: &str) -> (Option<f64>, &str) {
    let (number, rest) =
        text.split_at(text.bytes().take_while(|b| b.is_ascii_digit() || b".,".contains(b)).count());
    // `1,500` could be either; the longer wait is the safe reading.
    let groups_thousands =
        !number.starts_with(['0', ',']) && number.split(',').skip(1).all(|group| group.len() == 3);
    (number.replace(',', if groups_thousands { "" } else { "." }).parse().ok(), rest)
}

fn leading_unit(text: &str) -> (Option<f64>, &str) {
    let text = text.trim_start();
    let (word, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let seconds = match word.to_ascii_lowercase().as_str() {
        "ms" => Some(0.001),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1.0),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(60.0),
        "h" | "hr" | "hour" | "hours" => Some(3600.0),
        "d" | "day" | "days" => Some(86_400.0),
        _ => None,
    };
    (seconds, rest)
}
