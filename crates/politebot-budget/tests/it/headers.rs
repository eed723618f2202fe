use std::time::Duration;

use http::{HeaderMap, HeaderName};
use politebot_budget::Silence;

use crate::at;

fn silence(lines: &str) -> Option<Silence> {
    let pairs = lines.lines().map(|line| line.split_once(": ").unwrap());
    let headers: HeaderMap = pairs
        .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.parse().unwrap()))
        .collect();
    Silence::from_headers(&headers, at(0.0))
}

#[test]
fn retry_after_in_every_spelling() {
    for lines in [
        "Retry-After: 120",
        "Retry-After: 120.0",
        "Retry-After: 5\nRetry-After: 120",
        "Retry-After: 120, 120",
        "Retry-After: Sat, 02 Jan 2027 16:02:00 GMT",
        "Retry-After: Saturday, 02-Jan-27 16:02:00 GMT",
        "Retry-After: Sat Jan  2 16:02:00 2027",
        "Retry-After: Sat, 02 Jan 2027 09:02:00 GMT\nDate: Sat, 02 Jan 2027 09:00:00 GMT",
        "Retry-After: 120\nRateLimit: \"a\";r=0;t=3",
    ] {
        assert_eq!(silence(lines), Some(Silence::RetryAfter(Duration::from_secs(120))), "{lines}");
    }
    assert_eq!(
        silence(&format!("Retry-After: {}", "9".repeat(400))),
        Some(Silence::RetryAfter(Duration::MAX))
    );
}

#[test]
fn exhausted_rate_limits_in_every_form() {
    for (lines, seconds) in [
        ("RateLimit: \"minute\";r=0;t=41", 41),
        ("RateLimit: \"minute\";r=3;t=41, \"day\";r=0;t=9000", 9000),
        ("RateLimit: \"minute\";r=0;t=41\nRateLimit: \"day\";r=7;t=9000", 41),
        (
            "RateLimit: \"hour\";r=0\nRateLimit-Policy: \"minute\";q=8;w=60, \"hour\";q=99;w=3600",
            3600,
        ),
        ("RateLimit: \"hour\";r=0", 60),
        ("RateLimit: limit=10, remaining=0, reset=41", 41),
        ("RateLimit-Remaining: 0\nRateLimit-Reset: 41", 41),
        ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1798905641", 41),
        ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1798905641000", 41),
        ("X-Rate-Limit-Remaining: 0\nX-Rate-Limit-Reset: Sat, 02 Jan 2027 16:00:41 GMT", 41),
        ("X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 9\nX-RateLimit-Reset-After: 41.0", 41),
        ("Retry-After: 1\nRateLimit: \"a\";r=0;t=41", 41),
    ] {
        assert_eq!(
            silence(lines),
            Some(Silence::RateLimit(Duration::from_secs(seconds))),
            "{lines}"
        );
    }
}

#[test]
fn nothing_else_asks_for_silence() {
    for lines in [
        "Retry-After: 0",
        "Retry-After: -5",
        "Retry-After: soon",
        "Retry-After: inf",
        "Retry-After: Fri, 01 Jan 2027 16:00:00 GMT",
        "RateLimit: \"minute\";r=2;t=41",
        "RateLimit: \"minute;r=0;t=41",
        "RateLimit: \"minute\";r=0;t=41\nAge: 30",
        "X-RateLimit-Remaining: 5\nX-RateLimit-Reset: 41",
        "Date: Sat, 02 Jan 2027 16:00:00 GMT",
    ] {
        assert_eq!(silence(lines), None, "{lines}");
    }
}
