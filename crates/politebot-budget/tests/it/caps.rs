use std::time::{Duration, SystemTime};

use politebot_budget::{Answer, Budget, Limiter, Limits, Reason};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{LEASE, at};

const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(86_400);

fn caps(per_minute: u32, per_day: u32) -> Limits {
    Limits { min_gap: Duration::ZERO, per_minute, per_day, ..Limits::default() }
}

/// The most requests in any window, both ends included.
fn busiest(times: &[SystemTime], window: Duration) -> usize {
    let within = |(first, &start)| times.partition_point(|&time| time <= start + window) - first;
    times.iter().enumerate().map(within).max().unwrap_or(0)
}

/// Sends as soon as allowed, and returns when that was.
fn send(budget: &mut Budget, limits: &Limits, now: SystemTime) -> SystemTime {
    let now = budget.wait(limits, now).map_or(now, |wait| wait.until);
    budget.spend(limits, now).expect("the wait ended too early");
    now
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn no_window_is_exceeded_wherever_in_a_request_the_site_logs_it(
        per_minute in 1..400u32,
        per_day in 1..1500u32,
        rhythm in prop::collection::vec((0..4u32, 0..900u64, 0..=100u32), 1..60),
    ) {
        let (limits, mut budget, mut now, mut log) = (caps(per_minute, per_day), Budget::default(), at(0.0), vec![]);
        for &(scale, millis, logged_at) in rhythm.iter().cycle().take(3000) {
            now += Duration::from_millis(millis) * 12u32.pow(scale) / 12;
            now = budget.wait(&limits, now).map_or(now, |wait| wait.until);
            let ticket = budget.start(&limits, now, LEASE).unwrap();
            let took = Duration::from_millis(millis % 40);
            log.push(now + took * logged_at / 100);
            now += took;
            budget.finish(&limits, ticket, now, Answer::success(took));
            let exact = log.len() - log.partition_point(|&time| time + DAY < now);
            prop_assert!(budget.used(now).day >= exact as u64);
        }
        prop_assert!(busiest(&log, MINUTE) <= per_minute as usize);
        prop_assert!(busiest(&log, DAY) <= per_day as usize);
    }
}

#[test]
fn an_eager_crawler_gets_99_percent_of_its_allowance() {
    for (gap, per_minute, per_day) in
        [(7.5, 8, 3000), (28.8, 8, 3000), (0.0, 1000, 50), (1.0, 60, 20_000), (400.0, 8, 205)]
    {
        let limits = Limits { min_gap: Duration::from_secs_f64(gap), ..caps(per_minute, per_day) };
        let (mut budget, mut now, mut sent) = (Budget::default(), at(0.0), 0);
        while now < at(0.0) + DAY * 30 {
            now = send(&mut budget, &limits, now);
            sent += 1;
        }
        assert!(f64::from(sent) >= 0.99 * 30.0 * f64::from(per_day), "{sent} under {limits:?}");
    }
}

#[test]
fn a_lowered_cap_applies_to_requests_already_made() {
    let mut budget = Budget::default();
    for n in 0..40 {
        send(&mut budget, &caps(1000, 3000), at(f64::from(n) * 100.0));
    }
    let wait = budget.wait(&caps(1000, 10), at(5000.0)).unwrap();
    assert_eq!(wait.reason, Reason::DayCap);
    assert!(wait.until > at(3000.0) + DAY);
}

#[test]
fn a_cap_of_zero_allows_nothing() {
    assert_eq!(
        Budget::default().spend(&caps(0, 10), at(0.0)).unwrap_err().reason,
        Reason::MinuteCap
    );
}

#[test]
fn a_burst_larger_than_a_group_is_counted_whole() {
    let (limits, mut budget) = (caps(10_000, u32::MAX), Budget::default());
    let sent = (0..20_000).filter(|_| budget.spend(&limits, at(0.0)).is_ok()).count();
    assert_eq!((sent, budget.used(at(1.0)).minute), (10_000, 10_000));
}

#[test]
fn threads_and_spellings_of_a_host_share_one_cap() {
    let limiter = Limiter::new(caps(100, 3000));
    let spend = |host| (0..200).filter(|_| limiter.spend(host, at(0.0)).is_ok()).count();
    let sent: usize = std::thread::scope(|scope| {
        let hosts = ["shop.example", "WWW.shop.example", "Shop.Example."];
        hosts
            .map(|host| scope.spawn(move || spend(host)))
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .sum()
    });
    assert_eq!((sent, spend("eu.shop.example")), (100, 100));
    assert_eq!(limiter.forget_idle(at(86_000.0)), 2);
    assert_eq!(limiter.forget_idle(at(87_000.0)), 0);
}
