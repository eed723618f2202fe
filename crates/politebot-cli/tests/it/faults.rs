//! Real signals, and real trouble with the state file.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use mock_shop::{Reply, Shop};

use crate::{Bot, Ran, signal};

#[test]
fn ctrl_c_or_a_service_manager_ends_a_run_at_once_and_the_next_carries_on() {
    ["INT", "TERM"].into_iter().for_each(interrupt);
}

fn interrupt(signal_name: &str) {
    let (bot, shop, release) =
        (Bot::new("network.timeout = '1h'"), Shop::start(4), Arc::new(Barrier::new(2)));
    let held = release.clone();
    shop.intercept(move |hit| (hit.path == "/products/p2").then(|| held.wait()).and(None));
    let crawl = bot.start(&["crawl", &shop.host()]);
    shop.wait_for(5);
    signal(&crawl, signal_name);
    Ran::of(crawl).expect(130, &["2 new", "2 left for the next run", "Interrupted"]);
    shop.intercept(|_| None);
    release.wait();
    assert_eq!(
        bot.json(&["crawl", &shop.host()]).column("url"),
        ["/products/p2", "/products/p3"].map(|path| shop.url(path))
    );
}

#[test]
fn a_damaged_or_newer_state_is_named_and_nothing_is_sent() {
    let (bot, shop) = (Bot::new(""), Shop::start(1));
    bot.decide("stop", &shop.host());
    let good = fs::read(bot.path("politebot.db")).unwrap();
    let zeroed = [&good[..4096], &vec![0; good.len() - 4096]].concat();
    let newer = [&good[..60], &9u32.to_be_bytes(), &good[64..]].concat();
    for (bytes, complaint) in [
        (b"some notes of mine ".repeat(20), "damaged"),
        (zeroed, "damaged"),
        (newer, "upgrade politebot"),
    ] {
        bot.write("politebot.db", &bytes);
        bot.run(&["crawl", &shop.host()]).expect(1, &["politebot.db", complaint]);
        assert!(fs::read(bot.path("politebot.db")).unwrap() == bytes && shop.log().is_empty());
    }
}

/// Runs a shell script with a small disk of its own at ./disk, and the binary as `$BOT`.
fn on_small_disk(bot: &Bot, script: &str) -> Ran {
    let script = format!(
        "mkdir disk && mount -t tmpfs -o size=1m none disk && export POLITEBOT_STATE=disk/state.db && {script}"
    );
    let mut command = Command::new("unshare");
    command
        .args(["--map-root-user", "--mount", "sh", "-c", &script])
        .env("BOT", env!("CARGO_BIN_EXE_politebot"))
        .current_dir(&bot.folder);
    Ran::of(
        command
            .stdout(std::process::Stdio::piped())
            .stderr(std::process::Stdio::piped())
            .spawn()
            .unwrap(),
    )
}

#[test]
#[ignore = "mounts a disk in a namespace of its own"]
fn a_full_or_read_only_disk_is_named_and_nothing_is_sent() {
    let shop = Shop::start(400);
    for (trouble, complaint) in
        [("! cat /dev/zero > disk/filler", "full"), ("mount -o remount,ro disk", "state.db")]
    {
        let script = format!(
            "$BOT stop other.example --by a --reason b && {trouble} && $BOT crawl {}",
            shop.host()
        );
        on_small_disk(&Bot::new(""), &script)
            .expect(1, &["error: cannot use the state", complaint]);
        assert!(shop.log().is_empty());
    }
    // The disk fills in mid-run: every request that the shop saw had been charged and logged.
    let script = format!(
        "head -c 400000 /dev/zero > disk/filler; ! $BOT crawl {} >&2 && rm disk/filler && $BOT --json log",
        shop.host()
    );
    let ran = on_small_disk(&Bot::new(""), &script).expect(0, &["full"]);
    assert!((1..400).contains(&shop.log().len()) && ran.rows().len() == shop.log().len());
}

#[test]
#[ignore = "takes minutes of real time"]
fn two_hundred_kills_lose_no_stop_and_no_change_and_exceed_no_cap() {
    // Each kill in mid-request costs a lease, so twenty bots take ten each, side by side.
    std::thread::scope(|scope| {
        (0..20).for_each(|seed| drop(scope.spawn(move || kill_ten_times(seed))))
    });
}

fn kill_ten_times(seed: u64) {
    let [open, capped, refusing] = [150, 150, 9].map(Shop::start);
    let bot = Bot::new(&format!(
        "pace.min_gap = '10ms'\nnetwork.timeout = '5s'\n[[site]]\nhost = '{}'\npace.per_day = 25",
        capped.host()
    ));
    refusing.answer_pages(Reply::status(403));
    let hosts = [&open, &capped, &refusing].map(Shop::host);
    let crawl = ["--json", "crawl", &hosts[0], &hosts[1], &hosts[2]];
    let (mut rng, mut prices, mut stopped_after) =
        (fastrand::Rng::with_seed(seed), BTreeMap::new(), None);
    let mut take = |ran: Ran| {
        // A line that the kill cut short was never taken.
        for row in
            ran.out.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok())
        {
            prices.extend(
                row["products"][0]["price"]
                    .as_str()
                    .map(|price| (row["url"].as_str().unwrap().to_owned(), price.to_owned())),
            );
        }
    };
    for kill in 10..20 {
        let (before, mut process) = (open.log().len(), bot.start(&crawl));
        open.wait_for(before + rng.usize(0..12));
        std::thread::sleep(Duration::from_micros(rng.u64(..30_000)));
        process.kill().unwrap();
        let ran = Ran::of(process);
        assert_eq!(ran.code, -1, "it ended before the kill: {}", ran.errors);
        take(ran);
        open.catalogue().set(
            &format!("/products/p{}", rng.usize(..20)),
            &format!("{kill}.00"),
            Some(&format!("2026-12-{kill}T00:00:00Z")),
        );
        let is_stopped = bot.json(&["status", &hosts[2]]).column("state") == ["stopped"];
        assert!(is_stopped || stopped_after.is_none(), "seed {seed}: a stop was lost");
        stopped_after = stopped_after.or(is_stopped.then(|| refusing.log().len()));
    }
    take(bot.run(&crawl).expect(3, &[]));

    let items = open.catalogue().items.clone();
    assert!(
        items.iter().all(|(path, item)| prices.get(&open.url(path)) == Some(&item.price)),
        "seed {seed}: a change was lost"
    );
    assert!(
        capped.log().len() <= 25
            && stopped_after.is_none_or(|requests| requests == refusing.log().len()),
        "seed {seed}"
    );
    assert!(
        [open, capped, refusing]
            .iter()
            .flat_map(Shop::gaps)
            .all(|gap| gap >= Duration::from_millis(10)),
        "seed {seed}: a short gap"
    );
}
