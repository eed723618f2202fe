//! What cron and a hurried operator get told.

use mock_shop::{Reply, Shop};

use crate::Bot;

#[test]
fn a_stopped_feed_host_awaits_a_person_under_the_shops_name() {
    let (shop, host) = (Shop::start(0), Shop::start(1));
    let feed = host.url("/feed.tsv");
    let bot = Bot::new(&format!(
        "refusals.in_a_row = 1\n[[site]]\nhost = '{}'\nfeed = '{feed}'",
        shop.host()
    ));
    host.route("/feed.tsv", Reply::status(403));
    let resume = format!("resume {}", host.host());
    bot.run(&["crawl"]).expect(3, &[&format!("{} awaits a person", host.host())]);
    bot.run(&["status", &shop.host()]).expect(0, &["host of its feed", &resume]);

    bot.decide("resume", &host.host()).expect(0, &[]);
    bot.decide("stop", &shop.host()).expect(0, &[]);
    bot.run(&["fetch", &feed]).expect(3, &[&format!("{} awaits a person", shop.host())]);
}

#[test]
fn a_shop_whose_pages_all_fail_is_a_failure() {
    let shop = Shop::start(9);
    shop.answer_pages(Reply::status(500));
    Bot::new("").run(&["crawl", &shop.host()]).expect(1, &["5 errors in a row"]);
}

#[test]
fn a_mistyped_site_is_questioned() {
    let (bot, shop) = (Bot::new(""), Shop::start(0));
    bot.run(&["fetch", &shop.url("/")]);
    assert_eq!(bot.decide("stop", &shop.host()).errors, "");
    bot.decide("opt-out", "shpo.example").expect(0, &["spelt right?"]);
    bot.decide("stop", "all").expect(2, &["--all"]);
}

#[test]
fn a_secret_in_the_wrong_place_is_not_printed() {
    let feed = "http://127.0.0.1:1/feed?key=s3cret";
    let bot = Bot::new(&format!("[[site]]\nhost = '127.0.0.1:1'\nfeed = '{feed}'"));
    for command in
        [&["state", "import", "postgres://bot:s3cret@127.0.0.1/db"][..], &["presence", feed]]
    {
        let ran = bot.run(command).expect(2, &[]);
        assert!(!ran.errors.contains("s3cret") && ran.out.is_empty(), "{}", ran.errors);
    }
}

#[test]
fn verbose_tells_each_decision_and_no_key() {
    let shop = Shop::start(1);
    let feed = shop.url("/feed.tsv?key=s3cret");
    let bot = Bot::new(&format!(
        "pace.min_gap = '200ms'\n[[site]]\nhost = '{}'\nfeed = '{feed}'",
        shop.host()
    ));
    let ran = bot.run(&["-v", "fetch", &feed, &shop.url("/cart")]);
    assert!(!ran.expect(0, &["sending", "answered", "denied"]).errors.contains("s3cret"));
}

#[test]
fn a_refused_sitemap_reaches_standard_error() {
    let shop = Shop::start(1);
    shop.route("/sitemap.xml", Reply::status(403));
    assert!(Bot::new("").json(&["crawl", &shop.host()]).expect(0, &[]).errors.contains("403"));
}
