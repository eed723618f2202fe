use std::time::{Duration, SystemTime};

use mock_shop::Reply;
use politebot_gate::{Error, Request, Step};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Bench, DAY, answer};

/// The times at which a bot that never rests, and restarts now and then, reaches a site.
fn hammer(policy: &str, days: u32, rhythm: &[(u64, u8)]) -> Vec<(SystemTime, SystemTime)> {
    let (bench, mut log, mut rhythm) = (Bench::new(), Vec::new(), rhythm.iter().cycle());
    let (clock, mut gate, end) = (&bench.clock, bench.gate(policy), bench.clock.now() + DAY * days);
    while clock.now() < end {
        let mut fetch = gate.fetch(Request::get("shop.example/p").unwrap());
        loop {
            match fetch.step() {
                Ok(Step::Send(_)) => {
                    let (&(millis, event), start) = (rhythm.next().unwrap(), clock.now());
                    clock.skip(Duration::from_millis(millis));
                    log.push((start, clock.now()));
                    match event {
                        0 => gate = bench.gate(policy),
                        1 => break,
                        // A crash: the gate never hears of this request again.
                        2 => break std::mem::forget(fetch),
                        _ => {}
                    }
                    answer(&mut fetch, Reply::ok(""));
                }
                Ok(Step::Wait(wait)) | Err(Error::Deferred(wait)) => {
                    break assert!(clock.skip(wait.duration));
                }
                done => break assert!(done.is_ok(), "{done:?}"),
            }
        }
    }
    log
}

/// The most requests that touch any one window.
fn busiest(log: &[(SystemTime, SystemTime)], window: Duration) -> usize {
    let touching =
        |(first, &(_, end))| log.partition_point(|&(start, _)| start <= end + window) - first;
    log.iter().enumerate().map(touching).max().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn windows_and_gaps_hold_for_weeks(
        gap in 0..9000u64,
        per_minute in 1..30usize,
        per_day in 1..330usize,
        rhythm in prop::collection::vec((0..3000u64, 0..40u8), 20..50),
    ) {
        let policy = format!("[pace]\nmin_gap = '{gap}ms'\nper_minute = {per_minute}\nper_day = {per_day}");
        let log = hammer(&policy, 15, &rhythm);
        prop_assert!(busiest(&log, Duration::from_secs(60)) <= per_minute);
        prop_assert_eq!(busiest(&log, DAY), per_day);
        prop_assert!(log.windows(2).all(|pair| pair[1].0 >= pair[0].1 + Duration::from_millis(gap)));
    }
}

#[test]
fn the_default_policy_gives_99_percent_of_3000_a_day() {
    let log = hammer("", 3, &[(100, 9)]);
    assert_eq!((busiest(&log, DAY), busiest(&log, Duration::from_secs(60))), (3000, 8));
    assert!(log.len() >= 3 * 2970, "{}", log.len());
}
