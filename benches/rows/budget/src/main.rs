//! A gap, minute and day decision for a host by name, against three keyed governor limiters.

use std::num::NonZeroU32;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use governor::clock::FakeRelativeClock;
use governor::{Quota, RateLimiter};
use harness::{Ratio, race};
use politebot_budget::{Limiter, Limits};

/// Slow enough for every quota, so that both sides take all three decisions and record each request.
const ROUND: Duration = Duration::from_secs(30);

fn main() -> ExitCode {
    if std::env::args().len() == 1 {
        eprintln!(
            "bytes a site: {} after a full day's requests, {} after one",
            memory(20_000, 3000),
            memory(1_000_000, 1)
        );
    }
    harness::run(&[
        ("budget-10k", || worse_of_one_and_two_threads(10_000, 100)),
        ("budget-1m", || worse_of_one_and_two_threads(1_000_000, 1)),
    ])
}

fn hosts(count: usize) -> Vec<String> {
    let mut numbers: Vec<usize> = (0..count).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut numbers);
    numbers.into_iter().map(|n| format!("shop-{n}.example")).collect()
}

fn worse_of_one_and_two_threads(sites: usize, rounds: u32) -> Ratio {
    Ok(ratio(sites, rounds, 1)?.min(ratio(sites, rounds, 2)?))
}

fn ratio(sites: usize, rounds: u32, threads: usize) -> Ratio {
    let (mut hosts, ours, clock) =
        (hosts(sites), Limiter::new(Limits::default()), FakeRelativeClock::default());
    let day = Quota::with_period(Duration::from_secs(86_400) / 3000)
        .ok_or("no period")?
        .allow_burst(NonZeroU32::new(3000).ok_or("zero")?);
    let quotas = [
        Quota::with_period(Duration::from_millis(7500)).ok_or("no period")?,
        Quota::per_minute(NonZeroU32::new(8).ok_or("zero")?),
        day,
    ];
    let theirs = quotas.map(|quota| RateLimiter::dashmap_with_clock(quota, clock.clone()));
    let (mut now, mut granted) = (SystemTime::now(), [0, 0]);
    let our_decision = |host: &String, now| ours.spend(host, now).is_ok();
    let their_decision =
        |host: &String| theirs.iter().all(|limiter| limiter.check_key(host).is_ok());
    // Both know every host before the timing starts, and then meet them in another order.
    hosts.iter().for_each(|host| assert!(our_decision(host, now) && their_decision(host)));
    fastrand::Rng::with_seed(2).shuffle(&mut hosts);
    let hosts = hosts.clone();

    let [our_count, their_count] = &mut granted;
    let mut run_ours = || {
        for _ in 0..rounds {
            now += ROUND;
            *our_count += in_threads(&hosts, threads, |host| our_decision(host, now));
        }
    };
    let mut run_theirs = || {
        for _ in 0..rounds {
            clock.advance(ROUND);
            *their_count += in_threads(&hosts, threads, their_decision);
        }
    };
    let [our_time, their_time] = race(7, [&mut run_ours, &mut run_theirs]);
    if granted != [7 * sites * rounds as usize; 2] {
        return Err(format!("not every request was granted: {granted:?}").into());
    }
    let each = |time: Duration| time.as_nanos() / (sites as u128 * u128::from(rounds));
    eprintln!(
        "{sites} hosts, {threads} threads: ours {} ns, governor {} ns",
        each(our_time),
        each(their_time)
    );
    Ok(their_time.as_secs_f64() / our_time.as_secs_f64())
}

fn in_threads(hosts: &[String], threads: usize, decide: impl Fn(&String) -> bool + Sync) -> usize {
    let count = |share: &[String]| share.iter().filter(|host| decide(host)).count();
    let (own, rest) = hosts.split_at(hosts.len() / threads);
    std::thread::scope(|scope| {
        let other = (!rest.is_empty()).then(|| scope.spawn(|| count(rest)));
        count(own) + other.map_or(0, |other| other.join().unwrap())
    })
}

/// Resident memory for each site, allocator overhead included. Linux only.
fn memory(sites: usize, requests: u32) -> usize {
    let resident = || {
        let pages = std::fs::read_to_string("/proc/self/statm")
            .ok()
            .and_then(|text| text.split(' ').nth(1)?.parse::<usize>().ok());
        4096 * pages.unwrap_or(0)
    };
    let (hosts, start) = (hosts(sites), SystemTime::now());
    let (before, limiter) = (resident(), Limiter::new(Limits::default()));
    for request in 0..requests {
        hosts.iter().for_each(|host| {
            assert!(limiter.spend(host, start + Duration::from_secs(8) * request).is_ok())
        });
    }
    let grown = resident().saturating_sub(before);
    // Freed memory would be used again by the next measurement.
    std::mem::forget((limiter, hosts));
    grown / sites
}
