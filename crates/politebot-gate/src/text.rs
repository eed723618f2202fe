//! Times, durations and strangers' text, as people read and write them.

use std::borrow::Cow;
use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);

/// Reads `7.5s`, `200ms`, `1h 30m`, `7 days` and the like.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let text = text.trim();
    if text.strip_suffix('M').is_some_and(|number| number.trim().parse::<f64>().is_ok()) {
        return Err(format!(
            "{text:?} could be minutes or months: write m for minutes, or d for days"
        ));
    }
    let span =
        if text == "0" { Some(Span::new()) } else { text.to_lowercase().parse::<Span>().ok() };
    let exact = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    exact.and_then(|exact| Duration::try_from(exact).ok()).filter(|duration| *duration <= LONGEST).ok_or_else(|| {
        format!("{text:?} is not a duration: write a number and a unit (ms, s, m, h, d or w), such as \"7.5s\" or \"7d\"")
    })
}

/// Writes a duration as `200ms`, `7.5s`, `1m 30s` or `7d`, to the millisecond.
pub fn format_duration(duration: Duration) -> String {
    let millis = duration.as_millis();
    match millis {
        0 => return "0s".into(),
        1..1000 => return format!("{millis}ms"),
        _ => {}
    }
    let whole =
        [(millis / 86_400_000, "d"), (millis / 3_600_000 % 24, "h"), (millis / 60_000 % 60, "m")];
    let whole = whole
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, unit)| format!("{count}{unit}"));
    let seconds = Some(millis % 60_000)
        .filter(|rest| *rest > 0)
        .map(|rest| format!("{}s", rest as f64 / 1000.0));
    whole.chain(seconds).collect::<Vec<_>>().join(" ")
}

/// Writes a time as `2027-01-02 03:12:00 UTC`.
pub fn format_time(time: SystemTime) -> String {
    timestamp(time).strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

pub(crate) fn timestamp(time: SystemTime) -> Timestamp {
    let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let since = SignedDuration::try_from(since).unwrap_or(SignedDuration::MAX);
    Timestamp::from_duration(since).unwrap_or(Timestamp::MAX)
}

/// Text that a terminal or a log shows as it is: control and direction characters become escapes such as `\u{1b}`.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(acts) {
        return text.into();
    }
    text.chars()
        .map(|c| if acts(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}
