//! The operator's commands, on a state that a gate has filled with no socket.

use std::time::{Duration, SystemTime};

use politebot::gate::Clock;
use politebot::{Gate, Request, Sqlite, Step};

use crate::bot::{Bot, POLICY, Timing};

pub fn many_sites(bot: &Bot, sites: usize) -> Vec<Timing> {
    fill(bot, sites, 1);
    vec![
        bot.time("status", &["status"], ("active", sites)),
        bot.time("status of one", &["status", "shop-7.example"], ("active", 1)),
    ]
}

pub fn many_requests(bot: &Bot, requests: usize) -> Vec<Timing> {
    const SITES: usize = 1000;
    // Each site's robots.txt counts too.
    fill(bot, SITES, requests / SITES - 1);
    vec![
        bot.time("log", &["log"], ("\n", requests)),
        bot.time("log of one site", &["log", "shop-7.example"], ("\n", requests / SITES)),
        bot.time("audit", &["audit"], (r#""kept":false"#, 0)),
        bot.time("report", &["report"], ("<!doctype html>", 1)),
    ]
}

fn fill(bot: &Bot, sites: usize, pages: usize) {
    let clock = Clock::dangerously_simulated(SystemTime::now() - Duration::from_secs(80_000));
    let policy = format!("{POLICY}pace.per_day = 1000000").parse().unwrap();
    let gate = Gate::builder(policy, Sqlite::open(bot.path("politebot.db")).unwrap());
    let gate = gate.clock(clock.clone()).build().unwrap();
    for page in 0..pages {
        for batch in Vec::from_iter(0..sites).chunks(5000) {
            let request = |n| Request::get(&format!("shop-{n}.example/products/p{page}")).unwrap();
            let mut fetches = Vec::from_iter(batch.iter().map(|n| gate.fetch(request(n))));
            while !fetches.is_empty() {
                let mut steps = gate.step_all(&mut Vec::from_iter(&mut fetches)).into_iter();
                fetches.retain_mut(|fetch| match steps.next().unwrap().unwrap() {
                    Step::Send(_) => {
                        fetch.read(http::Response::new(&b"# nothing to say"[..]));
                        true
                    }
                    Step::Wait(_) => true,
                    Step::Done(_) => false,
                });
                clock.skip(Duration::from_millis(500));
            }
        }
    }
}
