use std::io::Write;
use std::process::Stdio;

use mock_shop::{Reply, Shop};

use crate::{Bot, Ran};

#[test]
fn a_crawl_ends_with_a_summary_and_the_state_lies_beside_the_policy() {
    let (bot, shop) = (Bot::new(""), Shop::start(3));
    shop.catalogue().set("/private/x", "1.00", None);
    bot.run(&["crawl", &shop.host()]).expect(
        0,
        &["Model p2, 10.00 EUR, in stock", "3 new", "1 denied", "2995 of 3000 requests left"],
    );
    shop.catalogue().set("/products/p1", "9.00", Some("2026-12-24T09:00:00Z"));
    let (elsewhere, policy) = (Bot::new(""), bot.path("politebot.toml"));
    let rows = elsewhere
        .json(&["crawl", &shop.host(), "--summary", "--policy", policy.to_str().unwrap()])
        .rows();
    assert_eq!(
        (&rows[0]["outcome"], &rows[0]["products"][0]["price"]),
        (&"changed".into(), &"9.00".into())
    );
    assert_eq!(rows[2]["summary"]["same_date"], 2);
    assert!(!elsewhere.path("politebot.db").exists());
}

#[test]
fn images_are_saved_once_and_a_bad_folder_costs_no_request() {
    let (bot, shop) = (Bot::new(""), Shop::start(2));
    bot.run(&["crawl", &shop.host(), "--images", "politebot.toml/x"])
        .expect(1, &["politebot.toml/x"]);
    assert!(shop.log().is_empty());
    let crawl = ["crawl", &shop.host(), "--images", "saved/images"];
    let file = bot.json(&crawl).column("file").remove(2);
    let saved = std::fs::read(bot.path("saved/images").join(file)).unwrap();
    assert_eq!(saved, shop.catalogue().answer("/img/p0.jpg", None).body);
    shop.catalogue().set("/products/p2", "1.00", Some("2026-12-24T09:00:00Z"));
    bot.run(&crawl).expect(0, &["1 saved"]);
    assert_eq!(std::fs::read_dir(bot.path("saved/images")).unwrap().count(), 3);
}

#[test]
fn a_stop_is_shown_with_its_evidence_and_the_command_that_lifts_it() {
    let (bot, shop, other) = (Bot::new(""), Shop::start(5), Shop::start(1));
    shop.answer_pages(Reply::status(403).header("cf-mitigated", "challenge"));
    bot.run(&["crawl", &shop.host(), &other.host()])
        .expect(3, &["awaits a person", "3 refused", "1 new"]);
    assert_eq!(bot.json(&["status"]).column("state"), ["stopped", "active"]);
    let resume = format!("politebot resume {} --by", shop.host());
    bot.run(&["status", &shop.url("/any/page")])
        .expect(0, &["3 refusals in a row", "status 403 from Cloudflare (cf-mitigated", &resume]);
    bot.run(&["explain", &shop.url("/products/p4")]).expect(0, &["denied", "on hold"]);
    bot.run(&["resume", &shop.host(), "--by", " ", "--reason", "x"]).expect(2, &["name"]);

    bot.decide("stop", "--all").expect(0, &[]);
    bot.decide("resume", &shop.host()).expect(1, &["resume --all"]);
    bot.run(&["fetch", &other.url("/")]).expect(3, &["every site is on hold"]);
    bot.decide("resume", "--all").expect(0, &[]);
    shop.intercept(|_| None);
    bot.run(&["crawl", &shop.host()]).expect(0, &["5 new"]);
    bot.decide("opt-out", &shop.host()).expect(0, &[]);
    bot.run(&["crawl", &shop.host()]).expect(0, &["removed    5"]);
    assert_eq!(
        bot.json(&["log", &shop.host(), "--decisions"]).column("action"),
        ["stop", "stop", "resume", "resume", "opt-out"]
    );
    bot.run(&["audit"]).expect(0, &["0 broken"]);
}

#[test]
fn the_log_matches_the_shops_and_explain_sends_nothing() {
    let (bot, shop) = (Bot::new(""), Shop::start(1));
    let mut fetch = bot.command(&["--json", "fetch", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    write!(
        fetch.stdin.take().unwrap(),
        "\u{feff}{}\r\n\r\n# later\r\n{}\r\n",
        shop.url("/products/p0"),
        shop.url("/gone")
    )
    .unwrap();
    assert_eq!(Ran::of(fetch).column("status"), ["200", "404"]);
    bot.run(&["explain", &shop.url("/private/a")])
        .expect(0, &["robots.txt line 2: Disallow: /private"]);
    assert_eq!(bot.json(&["explain", &shop.url("/products/p0")]).column("outcome"), ["allowed"]);
    assert_eq!(
        bot.json(&["log", "--since", "2h"]).column("url"),
        shop.paths().iter().map(|path| shop.url(path)).collect::<Vec<_>>()
    );
    assert!(bot.json(&["log", "--until", "2026-01-02 03:12 CET"]).rows().is_empty());
    bot.run(&["log", "--since", "01/02/2027"]).expect(2, &["2027-01-02 03:12"]);

    bot.run(&["fetch", &shop.url("/products/p0"), "--output", "page.html"]).expect(0, &["fetched"]);
    assert_eq!(
        std::fs::read(bot.path("page.html")).unwrap(),
        shop.catalogue().answer("/products/p0", None).body
    );
    assert_eq!(
        bot.json(&["presence", &shop.url("/products/p0"), &shop.url("/gone")]).column("outcome"),
        ["present", "gone"]
    );
    bot.run(&["report", &shop.host()]).expect(0, &["<!doctype html>", "All kept"]);
}

#[test]
fn bad_input_names_its_cause_and_nothing_is_sent() {
    let (bot, shop) = (Bot::new("pace.per_dya = 5"), Shop::start(1));
    bot.run(&["crawl", &shop.host()]).expect(2, &["politebot.toml line 6: pace.per_dya"]);
    bot.set_policy("");
    bot.run(&["fetch", &shop.url("/"), "htp://shop.example"])
        .expect(2, &["htp://shop.example", "only http and https"]);
    bot.run(&["crawl"]).expect(2, &["no site"]);
    bot.run(&["crawl", &shop.host(), "--policy", "missing.toml"])
        .expect(2, &["missing.toml", "politebot init"]);
    let mistyped = bot
        .run(&["crawl", &shop.host(), "--state", "postgre://bot:hunter2@127.0.0.1/x"])
        .expect(2, &["postgres://"]);
    assert!(shop.log().is_empty() && !mistyped.errors.contains("hunter2"));
    bot.run(&["status"]).expect(0, &["no state"]);
    assert!(!bot.path("politebot.db").exists());

    shop.route("/robots.txt", Reply::status(404));
    shop.route("/sitemap.xml", Reply::status(404));
    bot.run(&["crawl", &shop.host()]).expect(1, &["the shop has no sitemap"]);
}

#[test]
fn init_writes_a_policy_once_and_every_line_of_it_is_valid() {
    let bot = Bot::new("");
    bot.run(&["init"]).expect(1, &["exists already"]);
    bot.run(&["init", "--policy", "new.toml", "--user-agent", "TestBot/2 (\"quoted\")"])
        .expect(0, &["Wrote new.toml"]);
    let text = std::fs::read_to_string(bot.path("new.toml")).unwrap();
    let is_setting = |line: &str| {
        line.starts_with("[[") || line.split_once(" = ").is_some_and(|(key, _)| !key.contains(' '))
    };
    let uncommented = text
        .lines()
        .map(|line| line.strip_prefix("# ").filter(|rest| is_setting(rest)).unwrap_or(line));
    bot.write("politebot.toml", uncommented.collect::<Vec<_>>().join("\n"));
    bot.run(&["page", "--markdown"]).expect(0, &["TestBot/2 (\"quoted\")", "Mondays", "signed"]);
    bot.run(&["completions", "bash"]).expect(0, &["opt-out"]);
}

#[test]
fn what_a_site_writes_never_acts_on_the_terminal_and_secrets_stay_out() {
    let (shop, evil) = (Shop::start(1), "\u{1b}[2J\u{9b}31m\u{7}");
    shop.catalogue().robots = format!("User-agent: *\nDisallow: /private # {evil}");
    shop.route(
        "/feed?key=SECRET",
        Reply::ok(format!("id,title,price\na{evil},A{evil},5.00\nb,B,{evil}\n")),
    );
    let bot = Bot::new(&format!(
        "[[site]]\nhost = '{}'\nfeed = '{}'",
        shop.host(),
        shop.url("/feed?key=SECRET")
    ));
    let (feed, private) = (shop.url("/feed?key=SECRET"), shop.url("/private"));
    bot.write("robots.txt", &shop.catalogue().robots);
    bot.write("sitemap.txt", format!("https://shop.example/{evil}\n"));
    for args in [
        &["crawl", "-v"][..],
        &["fetch", &feed, &private, "-v"],
        &["explain", &private],
        &["explain", &feed],
        &["stop", &shop.host(), "--by", evil, "--reason", evil],
        &["status"],
        &["status", &shop.host()],
        &["crawl"],
        &["log"],
        &["log", "--decisions"],
        &["report"],
        &["robots", "robots.txt", "--agent", "A", "/private"],
        &["sitemap", "sitemap.txt"],
    ] {
        for ran in [bot.run(args), bot.json(args)] {
            let all = ran.out + &ran.errors;
            assert!(
                !all.contains(['\u{1b}', '\u{9b}', '\u{7}']) && !all.contains("SECRET"),
                "{args:?}: {all:?}"
            );
        }
    }
    assert!(
        !String::from_utf8_lossy(&std::fs::read(bot.path("politebot.db")).unwrap())
            .contains("SECRET")
    );
}
