//! Machine-readable terms.

use politebot_robots::Purpose::{self, AiInput, AiTrain, Search, Tdm};
use politebot_robots::Signals;

use crate::parse;

fn reserved(signals: &Signals) -> Vec<Purpose> {
    [AiTrain, AiInput, Search, Tdm]
        .into_iter()
        .filter(|&purpose| signals.reserves(purpose).is_some())
        .collect()
}

fn header(name: &str, value: &str) -> Signals {
    let mut signals = Signals::default();
    signals.add_header(name, value, "ExampleBot/1.0");
    signals
}

fn said(signals: &Signals) -> Vec<String> {
    signals
        .statements()
        .iter()
        .map(|statement| statement.to_string().split_once(": ").unwrap().1.to_owned())
        .collect()
}

#[test]
fn headers_reserve_the_purposes_that_they_cover() {
    for (name, value, purposes) in [
        ("Content-Usage", "train-ai=n;why=x, search=y", &[AiTrain][..]),
        ("content-usage", "train-ai=n, train-ai=y", &[]),
        ("content-usage", "bots=n, search=y", &[AiTrain, AiInput, Tdm]),
        ("content-signal", "AI-Input = No; search=no", &[AiInput, Search]),
        ("content-signal", "ai-train=maybe", &[]),
        ("TDM-Reservation", " 1", &[AiTrain, AiInput, Tdm]),
        ("tdm-reservation", "0", &[]),
        ("x-robots-tag", "NOAI noimageai", &[AiTrain, AiInput]),
        ("x-robots-tag", "none", &[Search]),
        ("x-robots-tag", "max-image-preview: none", &[]),
        ("x-robots-tag", "max-snippet:20, noindex", &[Search]),
        ("x-robots-tag", "otherbot: nofollow, noindex", &[]),
        ("x-robots-tag", "otherbot: noai, examplebot: noindex", &[Search]),
    ] {
        assert_eq!(reserved(&header(name, value)), purposes, "{name}: {value}");
    }
    assert!(header("content-type", "noindex").is_empty());
}

#[test]
fn dates_and_links_keep_their_commas() {
    let signals =
        header("X-Robots-Tag", "unavailable_after: Wed, 03 Dec 2025 13:09:53 GMT, nofollow");
    assert_eq!(
        said(&signals),
        ["X-Robots-Tag unavailable_after:Wed, 03 Dec 2025 13:09:53 GMT", "X-Robots-Tag nofollow"]
    );
    let links = r#"</a.css>; rel=preload, </l,1.xml>; rel="license"; type="application/rsl+xml", </cc>; rel=license"#;
    assert_eq!(said(&header("Link", links)), ["License /l,1.xml"]);
}

#[test]
fn the_longest_path_speaks_for_an_address() {
    let robots = parse(
        "User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /blog/ search=y\nContent-Signal: ai-input=no, search=no\n\
         Content-Signal: /blog/ search=yes\nAllow: /\nUser-agent: OtherBot\nContent-Signal: tdm=no\n",
    );
    assert_eq!(reserved(&robots.signals("/")), [AiTrain, AiInput, Search]);
    assert_eq!(reserved(&robots.signals("https://shop.example/blog/1")), [AiInput]);
    assert_eq!(
        robots.signals("/").reserves(AiTrain).unwrap(),
        "robots.txt line 2: Content-Usage train-ai=n"
    );
}

#[test]
fn a_no_beats_a_yes() {
    let mut signals =
        parse("User-agent: *\nContent-Signal: ai-train=yes\nContent-Signal: / ai-train=no")
            .signals("/");
    signals.add_header("content-usage", "train-ai=y", "ExampleBot");
    assert_eq!(reserved(&signals), [AiTrain]);
}

#[test]
fn a_licence_for_the_bot_shuts_out_those_for_others() {
    let others = "User-agent: OtherBot\nDisallow: /\nLicense: https://shop.example/a.xml\n";
    assert_eq!(said(&parse(others).signals("/")), ["License https://shop.example/a.xml"]);
    let both = format!("{others}User-agent: *\nLicense: https://shop.example/b.xml");
    assert_eq!(said(&parse(both).signals("/")), ["License https://shop.example/b.xml"]);
}

#[test]
fn purposes_parse_in_any_spelling() {
    for (text, name) in [
        ("AI-Train", "ai-train"),
        ("train_ai", "ai-train"),
        ("ai-use", "ai-input"),
        (" TDM", "tdm"),
    ] {
        assert_eq!(text.parse::<Purpose>().unwrap().to_string(), name);
    }
    assert!("prices".parse::<Purpose>().unwrap_err().to_string().contains("\"prices\""));
}

#[cfg(feature = "html")]
#[test]
fn tags_add_up_and_override_the_mining_header() {
    let mut signals = header("tdm-reservation", "1");
    let page =
        br#"<META content="NoFollow" NAME=Robots><meta name="examplebot" content="noarchive">
        <meta name="otherbot" content="noindex"><!-- <meta name=robots content=noindex> -->
        <script>"<meta name=robots content=noai>"</script><meta name="tdm-reservation" content="0">
        <body><link rel="license" type="application/rsl+xml" href="/l.xml?a=1&amp;b=2">"#;
    signals.add_html(page, "ExampleBot");
    assert_eq!(
        said(&signals),
        ["tdm-reservation 0", "robots nofollow", "robots noarchive", "License /l.xml?a=1&b=2"]
    );
}

#[cfg(feature = "serde")]
#[test]
fn json_leaves_out_what_is_unset() {
    assert_eq!(serde_json::to_string(&Signals::default()).unwrap(), "{}");
    let mut signals = header("content-signal", "search=yes, ai-train=no");
    signals.add_header("content-signal", "ai-train=yes", "ExampleBot");
    signals.add_header("x-robots-tag", "noindex", "ExampleBot");
    let json = r#"{"content_signal":{"ai-train":false,"search":true},"robots":["noindex"]}"#;
    assert_eq!(serde_json::to_string(&signals).unwrap(), json);
}
