use std::time::Duration;

use politebot_gate::policy::{FeedSource, When};
use politebot_gate::{Gate, Policy};
use politebot_store::Memory;

use crate::site;

const BOT: &str = "[bot]\nuser_agent = \"ExampleBot/0.1 (+https://bot.example/about)\"\n";

#[test]
fn only_the_user_agent_is_required() {
    let policy: Policy = BOT.parse().unwrap();
    let (settings, pace) = (policy.settings(), policy.settings().pace);
    assert_eq!(
        (policy.token(), policy.signs(), pace.per_minute, pace.per_day),
        ("ExampleBot", When::Never, 8, 3000)
    );
    let durations = [
        pace.min_gap,
        pace.backoff,
        pace.max_wait,
        settings.network.timeout,
        settings.schedule.recheck_after,
        settings.log.keep,
    ];
    assert_eq!(
        durations.map(politebot_gate::format_duration),
        ["7.5s", "30s", "5m", "30s", "7d", "90d"]
    );
    assert_eq!(
        (settings.refusals.in_a_row, settings.refusals.per_day, settings.network.max_redirects),
        (3, 10, 5)
    );
    assert!(!settings.network.allow_private && !settings.terms.check);
    assert_eq!("".parse::<Policy>().unwrap_err().key, "bot.user_agent");
}

#[test]
fn a_mistake_names_its_key_and_line() {
    for (text, key, line, advice) in [
        ("[pace]\nper_dya = 10", "pace.per_dya", 4, "per_day"),
        ("[pase]\nper_day = 10", "pase", 3, "unknown key"),
        ("per_day = 10", "bot.per_day", 3, "unknown key"),
        ("[pace]\n\nper_day = 0", "pace.per_day", 5, "at least 1"),
        ("[pace]\nper_day = -1", "pace.per_day", 4, "whole number"),
        ("[pace]\nper_day = 3.000", "pace.per_day", 4, "whole number"),
        ("[pace]\nper_day = 3,000", "per_day", 4, ""),
        ("[pace]\nmin_gap = 7.5", "pace.min_gap", 4, "a unit"),
        ("[pace]\nmin_gap = '-1s'", "pace.min_gap", 4, "a unit"),
        ("[pace]\nmin_gap = 7.5s", "min_gap", 4, ""),
        ("[network]\nallow_private = 'no'", "network.allow_private", 4, "true or false"),
        ("[scope]\npages = ['products/']", "scope.pages", 4, "starts with / or *"),
        ("[schedule]\npage_days = ['mon', 'someday']", "schedule.page_days", 4, "someday"),
        ("[schedule]\nstart_between = '25:00-26:00'", "schedule.start_between", 4, ""),
        ("[signing]\nwhen = 'always'", "signing.key", 3, "required"),
        ("[signing]\nkey = 'k'\nagent = 'http://bot.example'", "signing.agent", 5, "https"),
        ("[site]\nhost = 'a.example'", "site", 3, "[[site]]"),
        (
            "[[site]]\nhost = 'a.example'\n[[site]]\nhost = 'WWW.a.example'",
            "site[2].host",
            6,
            "already",
        ),
        ("[[site]]\nhost = 'a.example'\nsign = true", "site[1].sign", 5, "signing.key"),
        (
            "[[site]]\nhost = 'a.example'\npace = { per_minute = 0 }",
            "site[1].pace.per_minute",
            5,
            "at least 1",
        ),
        (
            "[[site]]\nhost = 'a.example'\n[site.pace]\nmin_gpa = '1s'",
            "site[1].pace.min_gpa",
            6,
            "min_gap",
        ),
        (
            "[[site]]\nhost = 'a.example'\npermission = { by = 'x', on = '01/02/2027', covers = 'robots' }",
            "site[1].permission.on",
            5,
            "YYYY",
        ),
        (
            "[[site]]\nhost = 'a.example'\ncolumns = { cost = 'VK' }",
            "site[1].columns.cost",
            5,
            "price",
        ),
    ] {
        let error = format!("{BOT}{text}").parse::<Policy>().unwrap_err();
        assert!(
            (&*error.key, error.line) == (key, Some(line)) && error.message.contains(advice),
            "{text}: {error}"
        );
    }
}

#[test]
fn no_mistake_shows_a_feeds_secret() {
    for line in [
        "feed = \"https://feeds.example/SECRET",
        "feed = 'https://user:SECRET@feeds.example/'",
        "feed = 'feeds.example/SECRET/feed.csv'",
        "feed = 'htps://feeds.example/?SECRET'",
        "feed = ['https://feeds.example/SECRET']",
        "fed = 'https://feeds.example/SECRET'",
        "sign = 'https://feeds.example/SECRET'",
        "feed: https://feeds.example/SECRET",
    ] {
        let error =
            format!("{BOT}[[site]]\nhost = 'a.example'\n{line}").parse::<Policy>().unwrap_err();
        assert!(error.line == Some(5) && !format!("{error:?}").contains("SECRET"), "{error:?}");
    }
}

#[test]
fn values_may_be_typed_in_many_ways() {
    let read = |text: &str| format!("{:?}", format!("{BOT}{text}").parse::<Policy>().unwrap());
    let permission = |on: &str| {
        format!(
            "[[site]]\nhost = 'a.example'\npermission = {{ by = 'x', on = {on}, covers = ['robots'] }}"
        )
    };
    for (clean, typed) in [
        ("[pace]\nmin_gap = '90s'".into(), "[pace]\nmin_gap = '1m 30s'".into()),
        ("[pace]\nmin_gap = '7.5s'".into(), "[pace]\nmin_gap = ' 7,5 Seconds '".into()),
        ("[schedule]\npage_days = ['mon']".into(), "[schedule]\npage_days = 'MONDAY'".into()),
        (permission("'2027-01-02'"), permission("2027-01-02")),
        (permission("'2027-01-02'"), permission("'2.1.2027'")),
    ] {
        let (clean, typed): (String, String) = (clean, typed);
        assert_eq!(read(&typed), read(&clean));
    }
}

#[test]
fn a_file_may_be_saved_on_windows_and_its_paths_start_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let (path, text) = (
        folder.path().join("p.toml"),
        format!("{BOT}# Müller\n[[site]]\nhost = 'a.example'\nfeed = 'feed.csv'\n")
            .replace('\n', "\r\n"),
    );
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = |text: &str| text.chars().map(|c| c as u8).collect::<Vec<u8>>();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16, latin1(&text)] {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(
            Policy::from_file(&path).unwrap().settings().sites[0].feed,
            Some(FeedSource::File(folder.path().join("feed.csv")))
        );
    }
    std::fs::write(&path, latin1(&text.replace("feed.csv", "größen.csv"))).unwrap();
    assert!(
        Policy::from_file(&path)
            .unwrap_err()
            .to_string()
            .contains("line 6: site[1].feed: holds characters that are not UTF-8")
    );
}

#[test]
fn a_site_overrides_only_what_it_names() {
    let text = "[pace]\nper_day = 100\n[scope]\npages = ['/p/']\nnever = ['/a']\n[[site]]\nhost = 'a.example'\naliases = ['b.example']
        pace = { min_gap = '1m' }\nscope = { pages = ['/q/'], never = ['/b'] }";
    let policy: Policy = format!("{BOT}{text}").parse().unwrap();
    let (listed, other) = (policy.site(&site("b.example")), policy.site(&site("c.example")));
    assert_eq!(
        (listed.site().as_str(), listed.pace().min_gap, listed.pace().per_day),
        ("a.example", Duration::from_secs(60), 100)
    );
    assert_eq!([&listed, &other].map(|site| site.wants_page("/q/1")), [true, false]);
    assert!(["/a", "/b"].iter().all(|path| {
        listed.check_scope(&format!("https://a.example{path}").parse().unwrap()).is_err()
    }));
}

#[test]
fn a_bot_cannot_go_by_a_browsers_name() {
    let token =
        |agent: &str| Policy::builder(agent).build().map(|policy| policy.token().to_owned()).ok();
    assert_eq!(
        token("Mozilla/5.0 (compatible; ExampleBot/2; +https://bot.example)").as_deref(),
        Some("ExampleBot")
    );
    assert_eq!(
        [
            token("Mozilla/5.0 (X11; Linux x86_64) Firefox/140.0"),
            token("Example\r\nCookie: 1"),
            token("(bot)")
        ],
        [None, None, None]
    );
}

#[test]
fn a_missing_key_stops_the_gate_but_not_the_policy() {
    let policy: Policy =
        format!("{BOT}[signing]\nagent = 'https://bot.example'\nkey = 'missing.jwk'")
            .parse()
            .unwrap();
    assert_eq!(policy.signs(), When::Always);
    assert!(
        Gate::new(policy, Memory::new()).unwrap_err().to_string().contains("line 5: signing.key")
    );
}

#[test]
fn mistakes_that_look_right_are_named() {
    for (line, complaint) in [
        ("schedule.recheck_after = '1M'", "minutes or months"),
        ("log.keep = '3m'", "at least 1d"),
        ("log.keep =\u{a0}'3d'", "no-break space"),
    ] {
        let error = format!("bot.user_agent = 'ExampleBot'\n{line}").parse::<Policy>().unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}
