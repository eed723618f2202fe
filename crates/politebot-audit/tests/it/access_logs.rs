use politebot_audit::{Audit, Log, LogError, Verdict, report};

use crate::{AGENT, policy, with};

const NONE: [&str; 0] = [];

/// Each request is its second after the start of 2 January, its request line's start, and its status.
fn access_log(requests: &[(u32, &str, u16)]) -> String {
    let line = |&(at, request, status): &(u32, &str, u16)| {
        let time = format!(
            "{:02}/Jan/2027:{:02}:{:02}:{:02} +0000",
            2 + at / 86_400,
            at / 3600 % 24,
            at / 60 % 60,
            at % 60
        );
        format!("192.0.2.1 - - [{time}] \"{request} HTTP/1.1\" {status} 512 \"-\" \"{AGENT}\"\n")
    };
    requests.iter().map(line).collect()
}

fn audit(settings: &str, log: &[u8], robots: Option<&str>) -> Audit {
    Audit::new(
        &Log::from_access_log(log, &policy(settings), None).unwrap(),
        robots.map(str::as_bytes),
    )
}

fn broken(settings: &str, requests: &[(u32, &str, u16)]) -> Vec<&'static str> {
    with(&audit(settings, access_log(requests).as_bytes(), None), Verdict::Broken)
}

fn pages_at(seconds: impl IntoIterator<Item = u32>) -> Vec<(u32, &'static str, u16)> {
    seconds.into_iter().map(|at| (at, "GET /products/a", 200)).collect()
}

#[test]
fn whole_seconds_are_allowed_for_but_no_more() {
    assert_eq!(broken("", &pages_at([0, 7, 15, 22])), NONE);
    assert_eq!(broken("", &pages_at([0, 6])), ["gap"]);
    assert_eq!(broken("", &pages_at([0, 7, 14])), ["gap"], "two gaps of 7.5 s cannot fit");
    assert_eq!(
        [5, 6].map(|count| broken("pace.min_gap = '200ms'", &pages_at(vec![0; count])).len()),
        [0, 1]
    );
    assert_eq!(
        [60, 59].map(|last| broken("pace.per_minute = 2", &pages_at([0, 30, last]))),
        [&NONE[..], &["per_minute"]]
    );
    assert_eq!(
        [86_400, 86_399].map(|last| broken("pace.per_day = 1", &pages_at([0, last]))),
        [&NONE[..], &["per_day"]]
    );
}

#[test]
fn each_kind_of_breach_is_found() {
    let robots = (0, "GET /robots.txt", 200);
    let refusals = [
        (10, "GET /a", 403),
        (50, "GET /sitemap.xml", 200),
        (60, "GET /b", 429),
        (200, "GET /c", 444),
    ];
    for (requests, promise) in [
        (vec![(0, "POST /products/a", 200)], "methods"),
        (vec![(0, "GET /de/cart/add", 200)], "scope"),
        (vec![robots, (86_402, "GET /a", 200)], "robots_first"),
        (vec![(0, "GET /robots.txt", 503), (40, "GET /a", 200)], "robots_first"),
        (vec![robots, (10, "GET /a", 500), (38, "GET /a", 200)], "backoff"),
        ([&refusals[..], &[(9000, "GET /robots.txt", 200)]].concat(), "stop_after_refusals"),
    ] {
        assert_eq!(broken("", &requests), [promise]);
    }
    assert_eq!(broken("", &refusals), NONE);

    let log = access_log(&[robots, (10, "GET /private/a", 200)]);
    let judged =
        audit("", log.as_bytes(), Some("User-agent: *\nDisallow: /private\nCrawl-delay: 12"));
    assert_eq!(with(&judged, Verdict::Broken), ["robots_rules", "crawl_delay"]);
    let offence =
        &judged.findings.iter().find(|finding| finding.promise == "robots_rules").unwrap().offences
            [0];
    assert_eq!(
        (offence.line, &*offence.request),
        (Some(2), "2027-01-02 00:00:10 UTC GET /private/a 200")
    );
    assert_eq!(
        with(&audit("", log.replace("0.1", "0.2").as_bytes(), None), Verdict::Broken),
        ["identity"]
    );
}

#[test]
fn others_lines_are_not_ours_and_without_ours_nothing_is_kept() {
    let log = access_log(&pages_at([0, 1, 2]));
    for agent in [
        "Mozilla/5.0",
        "NotExampleBot/1",
        "ExampleBot-Images/1",
        "Other/1 (+https://list.example/examplebot)",
    ] {
        let judged = audit("", log.replace(AGENT, agent).as_bytes(), None);
        assert!(
            judged.findings.iter().all(|finding| finding.verdict == Verdict::NotJudgeable),
            "{agent}"
        );
    }
    let common_format = "192.0.2.1 - - [02/Jan/2027:00:00:00 +0000] \"GET / HTTP/1.1\" 200 512\n";
    assert!(matches!(
        Log::from_access_log(common_format.as_bytes(), &policy(""), None),
        Err(LogError::Format)
    ));
    assert!(matches!(
        Log::from_access_log(std::io::repeat(b'a'), &policy(""), None),
        Err(LogError::LineTooLong(1))
    ));
}

#[test]
fn a_log_reads_the_same_however_it_was_saved() {
    let log =
        access_log(&[(0, "GET /robots.txt", 200), (3600, "GET /a", 200), (3603, "GET /b", 200)]);
    let verdicts = |bytes: &[u8]| {
        audit("", bytes, None)
            .findings
            .into_iter()
            .map(|finding| (finding.verdict, finding.detail))
            .collect::<Vec<_>>()
    };
    let each_line = |change: &dyn Fn(&str) -> String| {
        log.lines().map(|line| change(line) + "\n").collect::<String>().into_bytes()
    };
    for (name, bytes) in [
        ("gzip", mock_shop::gzip(log.as_bytes())),
        ("UTF-16", format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        (
            "title and CRLF",
            format!("Your bot's visits:\n\n{log}").replace('\n', "\r\n").into_bytes(),
        ),
        ("CR", log.replace('\n', "\r").into_bytes()),
        ("newest first", log.lines().rev().collect::<Vec<_>>().join("\n").into_bytes()),
        ("another zone", log.replace(":01:00:03 +0000", ":02:00:03 +0100").into_bytes()),
        ("from grep", each_line(&|line| format!("access.log.1:17:{line}"))),
        (
            "more fields",
            each_line(&|line| {
                format!("{line} \"-\" rt=0.002")
                    .replace("\"-\" \"Ex", "\"https://a.example/\\\"\" \"Ex")
            }),
        ),
    ] {
        assert_eq!(verdicts(&bytes), verdicts(log.as_bytes()), "{name}");
    }
}

#[test]
fn virtual_hosts_are_judged_apart() {
    let log: String = access_log(&pages_at([0, 1, 9, 10]))
        .lines()
        .zip(["a", "b", "www.a", "b"])
        .map(|(line, host)| format!("{host}.example:443 {line}\n"))
        .collect();
    assert!(audit("", log.as_bytes(), None).is_clean());
    assert_eq!(
        Log::from_access_log(log.as_bytes(), &policy(""), Some(&"a.example".parse().unwrap()))
            .unwrap()
            .requests(),
        2
    );
}

#[test]
fn what_a_log_says_stays_text_and_a_feeds_secret_stays_out() {
    let policy =
        policy("[[site]]\nhost = 'shop.example'\nfeed = 'https://shop.example/feed?key=SECRET'");
    let text = access_log(&[
        (0, "GET /", 200),
        (1, "GET /<script>alert(1)</script>\u{1b}[2J", 200),
        (2, "GET /feed?key=SECRET", 200),
    ]);
    let log = Log::from_access_log(text.as_bytes(), &policy, None).unwrap();
    let html = report(&log, &Audit::new(&log, None));
    assert!(html.contains("alert(1)") && html.contains("/[feed]") && html.contains("1 broken"));
    assert!(
        !html.contains("<script")
            && !html.contains('\u{1b}')
            && !html.contains("SECRET")
            && !html.contains("src=")
    );
}

#[test]
fn a_log_without_hosts_is_judged_by_the_right_sites_rules() {
    let slow = "[[site]]\nhost = 'a.example'\npace.min_gap = '1m'\n";
    assert_eq!(broken(slow, &pages_at([0, 10])), ["gap"]);
    let two = policy(&format!("{slow}[[site]]\nhost = 'b.example'"));
    let log = Log::from_access_log(access_log(&pages_at([0])).as_bytes(), &two, None);
    assert!(matches!(log, Err(LogError::WhichSite)));
}

#[test]
fn a_crawl_delay_binds_once_it_can_be_known() {
    let verdicts = [60, 20].map(|last| {
        let log = access_log(&[
            (0, "GET /robots.txt", 301),
            (8, "GET /robots.txt", 200),
            (last, "GET /a", 200),
        ]);
        audit("", log.as_bytes(), Some("User-agent: *\nCrawl-delay: 30")).is_clean()
    });
    assert_eq!(verdicts, [true, false]);
}

#[test]
fn a_page_before_any_robots_txt_is_not_called_kept() {
    let log = access_log(&[(0, "GET /a", 200), (10, "GET /robots.txt", 200), (20, "GET /b", 200)]);
    assert!(
        with(&audit("", log.as_bytes(), None), Verdict::NotJudgeable).contains(&"robots_first")
    );
}

#[test]
fn the_place_that_a_feed_redirects_to_is_not_shown() {
    let log = access_log(&[(0, "GET /feed?key=s3cret", 302), (1, "GET /files/s3cret.csv", 200)]);
    let site = "[[site]]\nhost = 'a.example'\nfeed = 'https://a.example/feed?key=s3cret'";
    let audit = audit(site, log.as_bytes(), None);
    assert!(!audit.is_clean() && !format!("{audit:?}").contains("s3cret"));
}

#[test]
fn gzip_is_recognised_when_its_first_byte_comes_alone() {
    let packed = mock_shop::gzip(access_log(&pages_at([0, 10])).as_bytes());
    let pipe = std::io::Read::chain(&packed[..1], &packed[1..]);
    assert_eq!(Log::from_access_log(pipe, &policy(""), None).unwrap().requests(), 2);
}
