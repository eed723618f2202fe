//! Several processes on one PostgreSQL.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use mock_shop::{Database, Shop};

use crate::{Bot, Ran, signal};

#[test]
#[ignore = "starts a PostgreSQL server"]
fn four_workers_keep_the_promises_through_a_kill_and_a_restart_of_the_database() {
    let (database, shop, capped) = (Database::start(), Shop::start(120), Shop::start(120));
    let policy = format!(
        "pace.min_gap = '30ms'\nnetwork.timeout = '3s'\n[[site]]\nhost = '{}'\npace.per_day = 60",
        capped.host()
    );
    let bot = Bot { state: Some(database.address()), ..Bot::new(&policy) };
    let start = || bot.start(&["--json", "crawl", &shop.host(), &capped.host()]);

    // The first worker is killed while the shop is holding its request.
    let ((arrived, has_arrived), is_holding) = (mpsc::channel(), Arc::new(AtomicBool::new(true)));
    let holding = is_holding.clone();
    shop.intercept(move |hit| {
        while hit.path == "/products/p3"
            && holding.load(Ordering::SeqCst)
            && arrived.send(()).is_ok()
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        None
    });
    let mut victim = start();
    has_arrived.recv().unwrap();
    let others = [start(), start(), start()];
    victim.kill().unwrap();
    is_holding.store(false, Ordering::SeqCst);

    shop.wait_for(50);
    database.crash();
    let down_since = SystemTime::now();
    std::thread::sleep(Duration::from_secs(1));
    let down_until = SystemTime::now();
    database.restart();
    let runs: Vec<Ran> = others
        .into_iter()
        .map(|worker| Ran::of(worker).expect(0, &[]))
        .chain([Ran::of(victim)])
        .collect();

    let is_new = |row: &serde_json::Value| row["outcome"] == "new" && row["site"] == shop.host();
    let delivered: Vec<Vec<String>> = runs
        .iter()
        .map(|ran| {
            ran.rows().into_iter().filter(is_new).map(|row| row["url"].to_string()).collect()
        })
        .collect();
    assert_eq!(delivered.iter().flatten().collect::<HashSet<_>>().len(), 120);
    assert!(
        delivered[..3].iter().filter(|pages| !pages.is_empty()).count() > 1,
        "the work was not shared"
    );
    // Only the killed request, and at worst the one whose page could not be stored during the outage, are made again.
    assert!((121..=122).contains(&shop.pages().len()), "{} page requests", shop.pages().len());
    assert!(
        (55..=60).contains(&capped.log().len()),
        "{} requests under a cap of 60",
        capped.log().len()
    );
    for shop in [&shop, &capped] {
        assert!(shop.gaps().iter().all(|gap| *gap >= Duration::from_millis(30)));
        // One request may have been let go just before the crash.
        assert!(
            shop.log().iter().filter(|hit| (down_since..down_until).contains(&hit.start)).count()
                <= 1
        );
    }
    assert!(runs.iter().all(|ran| !ran.errors.contains(Database::PASSWORD)));
    bot.run(&["audit"]).expect(0, &["0 broken"]);
}

#[test]
#[ignore = "starts a PostgreSQL server"]
fn a_bot_moves_from_sqlite_with_every_stop_and_budget() {
    let (database, shop, mut bot) = (Database::start(), Shop::start(3), Bot::new(""));
    bot.run(&["crawl", &shop.host()]);
    bot.decide("stop", "stopped.example");
    bot.decide("opt-out", "gone.example");
    let everything = |bot: &Bot| {
        let status = bot.json(&["status"]);
        (
            [status.column("site"), status.column("state"), status.column("used_today")],
            bot.json(&["log"]).out,
            bot.json(&["log", "--decisions"]).out,
        )
    };
    let before = everything(&bot);
    bot.run(&["state", "export", "state.jsonl"]).expect(0, &["5 logged requests"]);
    bot.state = Some(database.address());
    bot.run(&["state", "import", "state.jsonl"]).expect(0, &["5 logged requests"]);
    assert_eq!(everything(&bot), before);
    bot.run(&["crawl", &shop.host()]).expect(0, &["3 with the same sitemap date"]);
    bot.run(&["state", "import", "state.jsonl"]).expect(1, &["not empty"]);
}

#[test]
#[ignore = "starts a PostgreSQL server"]
fn a_second_ctrl_c_ends_a_run_whose_database_is_down() {
    let (database, shop) = (Database::start(), Shop::start(500));
    let bot = Bot { state: Some(database.address()), ..Bot::new("pace.min_gap = '30ms'") };
    let mut crawl = bot.start(&["crawl", &shop.host()]);
    shop.wait_for(4);
    database.crash();
    let ended = (0..100).find_map(|_| {
        signal(&crawl, "INT");
        std::thread::sleep(Duration::from_millis(100));
        crawl.try_wait().unwrap()
    });
    assert_eq!(ended.and_then(|status| status.code()), Some(130));
}
