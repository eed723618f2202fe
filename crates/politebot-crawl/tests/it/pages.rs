use std::sync::atomic::{AtomicUsize, Ordering};

use mock_shop::Reply;
use politebot_crawl::Crawl;

use crate::{DAY, HOUR, Scene, person};

const NOTHING: [&str; 0] = [];
const LATER: Option<&str> = Some("2026-12-24T10:00:00Z");

#[test]
fn a_second_run_requests_only_what_may_have_changed() {
    let scene = Scene::new(4);
    scene.shop.catalogue().set("/products/p3", "10.00", None);
    let first = scene.run();
    assert_eq!(first.news(), ["new p0", "new p1", "new p2", "new p3"]);
    assert_eq!(first.reports[0].products[0].price.unwrap().to_string(), "10.00");

    scene.shop.catalogue().set("/products/p1", "12.00", LATER);
    scene.shop.catalogue().items.remove("/products/p2");
    let second = scene.run();
    assert_eq!(second.news(), ["removed p2", "changed p1", "unchanged p3"]);
    assert_eq!(
        scene.shop.log().iter().map(|hit| hit.status).collect::<Vec<_>>(),
        [200, 200, 200, 304]
    );
    assert_eq!((second.summary.same_date, second.summary.status.unwrap().left_today()), (1, 2990));

    assert_eq!(scene.run_after(6 * DAY).news(), ["unchanged p3"]);
    assert_eq!(scene.shop.log()[1].status, 304, "the sitemap is asked for conditionally too");
    assert_eq!(scene.run_after(DAY).news(), ["unchanged p0", "unchanged p1", "unchanged p3"]);
}

#[test]
fn a_page_counts_as_seen_only_once_it_has_been_taken() {
    let scene = Scene::new(3);
    let mut crashing = Crawl::new(&scene.client(), &scene.shop.host()).unwrap();
    assert_eq!(crashing.blocking().take(2).count(), 2);
    drop(crashing);
    assert_eq!(scene.run().news(), ["new p1", "new p2"]);
}

#[test]
fn a_date_without_a_time_hides_no_second_change_that_day() {
    let scene = Scene::new(0);
    scene.shop.catalogue().set("/products/a", "1.00", Some("2027-01-02"));
    scene.run();
    scene.shop.catalogue().set("/products/a", "2.00", Some("2027-01-02"));
    assert_eq!(scene.run_after(2 * DAY).news(), ["changed a"]);
    assert_eq!(scene.run_after(HOUR).news(), NOTHING);
}

#[test]
fn without_validators_the_content_decides_and_a_token_in_the_page_does_not() {
    let (scene, requests) = (Scene::new(0), AtomicUsize::new(0));
    ["/products/a", "/products/text"]
        .iter()
        .for_each(|path| scene.shop.catalogue().set(path, "1.00", None));
    let page = scene.shop.catalogue().answer("/products/a", None).body;
    scene.shop.intercept(move |hit| {
        let token = requests.fetch_add(1, Ordering::SeqCst).to_string();
        (hit.path == "/products/a").then(|| Reply::ok([&page, token.as_bytes()].concat()))
    });
    let news = |text: &str| {
        scene.shop.route("/products/text", Reply::ok(text));
        scene.run().news()
    };
    assert_eq!(
        [news("one"), news("one"), news("two")],
        [["new a", "new text"], ["unchanged a", "unchanged text"], ["unchanged a", "changed text"]]
    );
}

#[test]
fn validators_go_back_to_their_own_address_only() {
    let scene = Scene::new(0);
    scene.shop.catalogue().set("/products/a", "1.00", None);
    let date = "Tue, 01 Dec 2026 08:00:00 GMT";
    // Like Apache, it never matches the tag that it sent.
    let stubborn = Reply::ok("page").header("etag", "\"x-gzip\"").header("last-modified", date);
    scene.shop.intercept(move |hit| (hit.path == "/products/a").then(|| stubborn.clone()));
    let conditions = || {
        scene.run();
        let hit = scene.shop.log().pop().unwrap();
        ["if-none-match", "if-modified-since"]
            .map(|name| hit.header(name).unwrap_or_default().to_owned())
    };
    assert_eq!(
        [conditions(), conditions(), conditions()],
        [["", ""], ["\"x-gzip\", \"x\"", date], ["", date]]
    );
    scene.shop.intercept(|hit| (hit.path == "/products/a").then(|| Reply::redirect("/products/b")));
    assert_eq!(conditions(), ["", ""]);
}

#[test]
fn only_404_and_410_remove_a_listed_page_and_only_once() {
    let scene = Scene::new(4);
    scene.run();
    for (n, status) in [404, 410, 451, 500].into_iter().enumerate() {
        scene.shop.route(&format!("/products/p{n}"), Reply::status(status));
    }
    assert_eq!(
        scene.run_after(8 * DAY).news(),
        ["removed p0", "removed p1", "failed p2", "failed p3"]
    );
    scene.shop.catalogue().routes.retain(|path, _| path == "/products/p0");
    assert_eq!(scene.run_after(8 * DAY).news(), ["new p1", "unchanged p2", "unchanged p3"]);
}

#[test]
fn a_small_budget_goes_to_changed_then_new_then_the_longest_unchecked() {
    let mut scene = Scene::new(0);
    for name in ["u2", "u1"] {
        scene.shop.catalogue().set(&format!("/products/{name}"), "1.00", None);
        scene.shop.catalogue().set("/products/z", "1.00", Some("2026-01-01T00:00:00Z"));
        scene.run();
    }
    scene.shop.catalogue().set("/products/z", "2.00", LATER);
    scene.shop.catalogue().set("/products/y", "2.00", LATER);
    scene.policy = "pace.per_day = 5".into();
    let ran = scene.run_after(2 * DAY);
    assert_eq!(
        (ran.news(), ran.summary.remaining),
        (["changed z", "new y", "unchanged u1", "deferred u2"].map(String::from).into(), 1)
    );
    scene.run_after(2 * DAY);
    assert_eq!(scene.requested(), ["u2", "u1"]);
}

#[test]
fn no_page_starves_behind_pages_that_always_change_or_always_fail() {
    let mut scene = Scene::new(2);
    scene.run();
    for name in ["a-broken1", "a-broken2", "a-broken3", "new1", "new2"] {
        scene.shop.catalogue().set(&format!("/products/{name}"), "1.00", LATER);
    }
    scene.shop.intercept(|hit| hit.path.contains("broken").then(|| Reply::status(500)));
    scene.policy = "pace.per_day = 4".into();
    let mut news = Vec::new();
    for day in 1..=24 {
        (0..2).for_each(|n| {
            scene.shop.catalogue().set(
                &format!("/products/p{n}"),
                &format!("{day}.50"),
                Some(&format!("2026-12-{day:02}T00:00:00Z")),
            )
        });
        news.extend(scene.run_after(2 * DAY).news());
    }
    assert!(news.contains(&"new new1".into()) && news.contains(&"new new2".into()), "{news:?}");
}

#[test]
fn dates_that_all_move_together_are_tried_and_then_given_up() {
    let scene = Scene::new(40);
    scene.run();
    let move_all = |day: u32, price: &str| {
        (0..40).for_each(|n| {
            scene.shop.catalogue().set(
                &format!("/products/p{n}"),
                price,
                Some(&format!("2026-12-{day}T10:00:{n:02}Z")),
            )
        });
    };
    move_all(20, "10.00");
    scene.shop.catalogue().set("/products/p33", "9.00", LATER);
    let ran = scene.run_after(DAY);
    assert_eq!(
        (scene.requested().len(), &*ran.news()[0], ran.summary.distrusted),
        (6, "changed p33", 34)
    );

    move_all(21, "11.00");
    assert_eq!(
        scene.run_after(DAY).summary.changed,
        40,
        "a real change of all prices is fetched whole"
    );
    move_all(22, "11.00");
    scene.shop.catalogue().items.get_mut("/products/p9").unwrap().price = "5.00".into();
    assert_eq!(
        scene.run_after(8 * DAY).summary.changed,
        1,
        "a change behind such dates is found at the recheck"
    );
}

#[test]
fn pages_are_read_on_the_policys_days_once_on_each() {
    let mut scene = Scene::new(0);
    scene.shop.catalogue().set("/products/a", "1.00", None);
    scene.policy = "schedule.page_days = ['sun']".into();
    assert!(
        scene.run().reasons().contains("until 2027-01-03 00:00:00 UTC")
            && scene.shop.log().is_empty()
    );
    assert_eq!([DAY, HOUR, 7 * DAY].map(|pause| scene.run_after(pause).news().len()), [1, 0, 1]);
}

#[test]
fn an_opt_out_takes_everything_down_without_a_request() {
    let scene = Scene::new(2);
    scene.run();
    let (operator, site) = (scene.client().operator(), scene.shop.host().parse().unwrap());
    operator.opt_out(&site, &person()).unwrap();
    assert_eq!(
        [scene.run().news(), scene.run().news()],
        [&["denied ", "removed p0", "removed p1"][..], &["denied "]]
    );
    assert!(scene.shop.log().is_empty());
    operator.resume(&site, &person()).unwrap();
    assert_eq!(scene.run().news(), ["new p0", "new p1"]);
}

#[test]
fn usage_signals_reach_the_report() {
    let scene = Scene::new(1);
    scene.shop.catalogue().robots = "User-agent: *\nContent-Signal: ai-train=no\nAllow: /".into();
    scene.shop.route(
        "/products/p0",
        Reply::ok("<meta name=robots content=noindex>").header("tdm-reservation", "1"),
    );
    assert_eq!(scene.run().reports[0].signals.statements().len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn two_async_workers_share_a_shop_and_fetch_no_page_twice() {
    let (shop, store) = (mock_shop::Shop::start(30), politebot_store::Memory::new());
    let work = || {
        let policy = "bot.user_agent = 'ExampleBot'\nnetwork.allow_private = true\npace = { min_gap = '1ms', per_minute = 999 }";
        let client = politebot_client::Client::new(policy.parse().unwrap(), store.clone()).unwrap();
        let mut crawl = Crawl::new(&client, &shop.host()).unwrap();
        async move {
            while crawl.next().await.unwrap().is_some() {}
            crawl.summary().new
        }
    };
    let [first, second] = [work(), work()].map(tokio::spawn);
    assert_eq!((first.await.unwrap() + second.await.unwrap(), shop.pages().len()), (30, 30));
    assert!(shop.gaps().iter().all(|gap| gap.as_millis() >= 1));
}

#[test]
fn a_product_that_redirects_to_a_category_takes_no_price_from_there() {
    let scene = Scene::new(1);
    scene.run();
    scene.shop.catalogue().set("/products/p0", "20.00", Some("2026-12-24T09:00:00Z"));
    scene.shop.route("/products/p0", Reply::redirect("/collections/all"));
    let ran = scene.run();
    assert!(ran.news() == ["failed p0"] && ran.reasons().contains("a category"));
    assert!(!scene.shop.paths().contains(&"/collections/all".into()));
    scene.shop.catalogue().routes.clear();
    assert_eq!(scene.run().news(), ["changed p0"], "a passing redirect loses no change");

    scene.shop.catalogue().set("/products/p0", "30.00", Some("2026-12-25T09:00:00Z"));
    scene.shop.route("/products/p0", Reply::status(301).header("location", "/"));
    assert_eq!([scene.run().news().len(), scene.run().news().len()], [1, 0]);
}
