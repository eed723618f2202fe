//! Crawl-delay, Request-rate and Visit-time.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use politebot_robots::DailyWindow;

use crate::parse;

fn at(hour: u64, minute: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_mins((20_000 * 24 + hour) * 60 + minute)
}

fn gap(lines: &str, now: SystemTime) -> Option<f64> {
    parse(format!("User-agent: *\n{lines}")).gap_at(now).map(|gap| gap.as_secs_f64())
}

#[test]
fn delays_are_read_as_written() {
    let longest = f64::from(u32::MAX);
    for (value, seconds) in [
        ("10", 10.0),
        (".5", 0.5),
        ("0,5", 0.5),
        ("1,500", 1500.0),
        ("10 seconds", 10.0),
        ("2m", 120.0),
        ("5;", 5.0),
        ("\"3\"", 3.0),
        ("0", 0.0),
        ("1e999", longest),
        ("99999999999999999999999", longest),
    ] {
        assert_eq!(gap(&format!("Crawl-delay: {value}"), at(0, 0)), Some(seconds), "{value}");
    }
    for value in ["", "-1", "NaN", "slow", "1.2.3"] {
        assert_eq!(gap(&format!("Crawl-delay: {value}"), at(0, 0)), None, "{value}");
    }
}

#[test]
fn a_delay_is_for_the_agent_lines_just_above() {
    for (body, seconds) in [
        (
            "User-agent: *\nCrawl-delay: 1\nUser-agent: OtherBot\nCrawl-delay: 9\nDisallow: /",
            Some(1),
        ),
        ("User-agent: ExampleBot\nUser-agent: OtherBot\nDisallow: /a\nCrawl-delay: 9", Some(9)),
        ("User-agent: *\nCrawl-delay: 9\nDisallow:\nUser-agent: ExampleBot\nDisallow: /a", None),
        ("User-agent: *\nCrawl-delay: 9\nCrawl-delay: 2\nCrawl-delay: x", Some(9)),
        ("Crawl-delay: 4\nUser-agent: ExampleBot\nDisallow:", Some(4)),
    ] {
        assert_eq!(parse(body).crawl_delay(), seconds.map(Duration::from_secs), "{body}");
    }
}

#[test]
fn the_slowest_rate_in_force_sets_the_gap() {
    let lines = "Crawl-delay: 3\nRequest-rate: 1/2\nRequest-rate: 20/1h 2200-0600";
    assert_eq!((gap(lines, at(12, 0)), gap(lines, at(23, 0))), (Some(3.0), Some(180.0)));
    for (rate, seconds) in
        [("1/10s", Some(10.0)), ("6 / min", Some(10.0)), ("0/5", None), ("10", None), ("1/", None)]
    {
        assert_eq!(gap(&format!("Request-rate: {rate}"), at(0, 0)), seconds, "{rate}");
    }
}

#[test]
fn visits_wait_for_the_nearest_window() {
    let robots = parse("User-agent: *\nVisit-time: 0400-0845 # UTC\nVisit-time: 2300 0100");
    for (now, next) in [
        (at(4, 0), None),
        (at(0, 59), None),
        (at(1, 0), Some(at(4, 0))),
        (at(8, 45), Some(at(23, 0))),
    ] {
        assert_eq!(robots.next_visit(now), next);
    }
    assert_eq!(parse("User-agent: *\nVisit-time: 0400-0845").next_visit(at(9, 0)), Some(at(28, 0)));
    assert_eq!(parse("User-agent: *\nVisit-time: soon").next_visit(at(9, 0)), None);
}

#[test]
fn windows_have_many_spellings() {
    for text in [
        "01:40-06:15",
        "0140-0615",
        "1:40 – 6:15",
        " 0140 0615 ",
        "01:40:00-06:15:00 UTC",
        "1.40 to 6.15",
    ] {
        assert_eq!(text.parse::<DailyWindow>().unwrap().to_string(), "01:40-06:15");
    }
    for text in [
        "",
        "01:40",
        "1-6",
        "25:00-26:00",
        "01:60-02:00",
        "06:00-06:00",
        "01:40-06:15 CET",
        "é1-ü2",
    ] {
        assert!(text.parse::<DailyWindow>().is_err(), "{text}");
    }
    let all_day: DailyWindow = "00:00-24:00".parse().unwrap();
    assert!(all_day.contains(at(23, 59)) && all_day.contains(UNIX_EPOCH - Duration::from_secs(1)));
}
