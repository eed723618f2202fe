//! Spellings of dates, and the change rule.

use politebot_sitemap::Precision::{Day, Minute, Month, Second, Year};
use politebot_sitemap::{Freshness, Lastmod};
use proptest::prelude::*;

use crate::{date, seeded};

#[test]
fn spellings_of_one_moment() {
    for text in [
        "2026-11-05T08:30:00Z",
        " 2026-11-05t08:30:00.000z\n",
        "2026-11-05T08:30:00",
        "2026-11-05 08:30:00",
        "2026-11-05 08:30:00 UTC",
        "2026-11-05T10:30:00+02:00",
        "2026-11-05T10:30:00+0200",
        "2026-11-05 10:30:00 +02",
        "2026-11-05T14:00:00+5:30",
        "2026-11-04T23:30:00-09:00",
        "2026-11-05T09:30:00+3600",
        "2026-11-05T17:30:00+32400",
        "2026-11-05T17:30:0032400",
        "2026-11-05T03:30:00-18000",
        "2026-11-05T17:30:00+09:00:00",
        "2026-11-05T04:30:00-00:14400",
        "2026-11-05T04:30:00-0400-04:00",
        "2026/11/5 8:30:00",
        "05.11.2026 08:30:00",
        "20261105T083000Z",
        "Thu, 05 Nov 2026 09:30:00 +0100",
        "Mo, 5 Nov 26 03:30:00 EST",
        "05 Nov 2026 08:30:00",
        "1793867400",
        "1793867400000",
    ] {
        let read = Lastmod::parse(text).map(|date| (date.to_string(), date.precision()));
        assert_eq!(read, Some(("2026-11-05T08:30:00Z".to_owned(), Second)), "{text}");
    }
}

#[test]
fn precision_is_kept() {
    for (text, shown, precision) in [
        ("2026", "2026-01-01T00:00:00Z", Year),
        ("2026-11", "2026-11-01T00:00:00Z", Month),
        ("2026-11-05", "2026-11-05T00:00:00Z", Day),
        ("2026-11-05+02:00", "2026-11-05T00:00:00Z", Day),
        ("1701011203", "2023-11-26T15:06:43Z", Second),
        ("20261105", "2026-11-05T00:00:00Z", Day),
        ("Thu, 05 Nov 2026", "2026-11-05T00:00:00Z", Day),
        ("2026-11-05T10:30+02:00", "2026-11-05T08:30:00Z", Minute),
        ("2026-11-05T08:30:00.1234567Z", "2026-11-05T08:30:00.123456Z", Second),
    ] {
        assert_eq!(
            date(text).map(|date| (date.to_string(), date.precision())),
            Some((shown.to_owned(), precision))
        );
    }
    assert_eq!(size_of::<Option<Lastmod>>(), 8);
}

#[test]
fn placeholders_and_nonsense_are_no_date() {
    for text in [
        "",
        "0",
        "0000-00-00 00:00:00",
        "-001-11-30T00:00:00+00:00",
        "-0001-11-30",
        "0001-01-01T00:00:00",
        "1970-01-01",
        "1970-01-01T00:00:00-08:00",
        "9999-12-31",
        "2026-02-30",
        "2026-11-05T25:00:00Z",
        "01/02/2026",
        "yesterday",
    ] {
        assert_eq!(Lastmod::parse(text), None, "{text}");
    }
}

#[test]
fn a_coarse_date_settles_once_it_has_ended_in_every_zone() {
    let of = |then, read_at, now| Freshness::of(then, date(read_at).unwrap().start(), now);
    for (text, last_open, first_settled) in [
        ("2026-11-05", "2026-11-06T11:59:59Z", "2026-11-06T12:00:00Z"),
        ("2028-02", "2028-03-01T11:59:59Z", "2028-03-01T12:00:00Z"),
        ("2026", "2027-01-01T11:59:59Z", "2027-01-01T12:00:00Z"),
    ] {
        assert_eq!(of(date(text), last_open, date(text)), Freshness::Unsettled);
        assert_eq!(of(date(text), first_settled, date(text)), Freshness::Same);
    }
    let (early, late) = (date("2026-11-05T08:30Z"), date("2026-11-05T08:30:00.5Z"));
    for (then, now, freshness) in [
        (early, date("2026-11-05T09:30:00+01:00"), Freshness::Same),
        (early, late, Freshness::Moved),
        (late, early, Freshness::Moved),
        (None, early, Freshness::Moved),
        (early, None, Freshness::Undated),
        (None, None, Freshness::Undated),
    ] {
        assert_eq!(of(then, "2026-11-05T08:30:01Z", now), freshness);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn agrees_with_jiff(second in 1_000_000..250_000_000_000_i64, quarters in -48..56) {
        let time = jiff::Timestamp::from_second(second).unwrap();
        let text = time.display_with_offset(jiff::tz::Offset::from_seconds(quarters * 900).unwrap()).to_string();
        prop_assert_eq!(date(&text).unwrap().start(), std::time::UNIX_EPOCH + time.as_duration().unsigned_abs());
    }

    #[test]
    fn what_is_read_can_be_shown_and_read_again(text in "[129][0-9]{3}(-[01][0-9](-[0-3][0-9]([T ][0-9:.+Zé-]{0,16})?)?)?") {
        if let Some(read) = Lastmod::parse(&text) {
            prop_assert_eq!(date(&read.to_string()).unwrap().start(), read.start());
        }
    }
}
