//! Workers, two bots and many shops through simulated months, with everything going wrong. A seed decides all of it.
//!
//! `POLITEBOT_SEEDS=100..200 cargo test --release --test simulation -- --nocapture` runs other seeds.

mod bots;
mod checker;
mod faults;
mod shop;
mod world;

use std::time::Duration;

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);
/// Faults end here, and what is left is to catch up. An unoptimised build is too slow for months.
const STORM: Duration = DAY.saturating_mul(if cfg!(debug_assertions) { 9 } else { 50 });
const END: Duration = STORM.saturating_add(DAY.saturating_mul(16));

#[test]
fn no_promise_breaks_and_every_page_arrives() {
    let seeds = std::env::var("POLITEBOT_SEEDS").unwrap_or_else(|_| "0..1".into());
    let (first, end) = seeds.split_once("..").expect("POLITEBOT_SEEDS=FIRST..END");
    let mut total = checker::Seen::default();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let world = std::panic::catch_unwind(|| bots::simulate(seed))
            .unwrap_or_else(|_| panic!("seed {seed} panicked"));
        checker::check(&world.lock(), &mut total)
            .unwrap_or_else(|breach| panic!("seed {seed}: {breach}"));
    }
    println!("{total:?}");
    total.assert_every_rule_was_tested();
}
