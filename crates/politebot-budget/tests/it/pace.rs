use std::time::{Duration, SystemTime};

use politebot_budget::{Answer, Budget, Limits, Reason, Silence};

use crate::{LEASE, at};

const QUICK: Duration = Duration::from_millis(100);

fn request(budget: &mut Budget, limits: &Limits, start: f64, end: f64, answer: Answer) {
    let ticket = budget.start(limits, at(start), LEASE).unwrap();
    budget.finish(limits, ticket, at(end), answer);
}

/// The wait from `now`, to the millisecond.
fn wait(budget: &Budget, limits: &Limits, now: SystemTime) -> (f64, Reason) {
    let wait = budget.wait(limits, now).unwrap();
    (wait.until.duration_since(now).unwrap().as_millis() as f64 / 1000.0, wait.reason)
}

#[test]
fn the_gap_runs_from_the_end_and_is_the_largest_that_applies() {
    let limits = Limits::default();
    let after = |took: f64, limits: &Limits| {
        let mut budget = Budget::default();
        request(&mut budget, limits, 0.0, took, Answer::success(Duration::from_secs_f64(took)));
        wait(&budget, limits, at(took))
    };
    assert_eq!(after(1.0, &limits), (7.5, Reason::Gap));
    assert_eq!(after(5.0, &limits), (10.0, Reason::SlowSite));
    assert_eq!(after(34.0, &limits), (60.0, Reason::SlowSite));
    assert_eq!(
        after(1.0, &Limits { crawl_delay: Duration::from_secs(20), ..limits }),
        (20.0, Reason::CrawlDelay)
    );
    assert_eq!(
        after(1.0, &Limits { crawl_delay: Duration::from_secs(2), ..limits }),
        (7.5, Reason::Gap)
    );
}

#[test]
fn backoff_doubles_to_an_hour_and_clears_with_success() {
    let (limits, mut budget, mut now) = (Limits::default(), Budget::default(), 0.0);
    for least in [30.0, 60.0, 120.0, 240.0, 480.0, 960.0, 1920.0, 3600.0, 3600.0] {
        request(&mut budget, &limits, now, now, Answer::failure(QUICK));
        let (seconds, reason) = wait(&budget, &limits, at(now));
        assert!(
            reason == Reason::Backoff && (least..=least * 1.1).contains(&seconds),
            "{seconds} for {least}"
        );
        now += seconds.ceil() + 1.0;
    }
    request(&mut budget, &limits, now, now, Answer::inconclusive());
    assert_eq!(wait(&budget, &limits, at(now)).1, Reason::Backoff);
    request(&mut budget, &limits, now + 4000.0, now + 4000.0, Answer::success(QUICK));
    assert_eq!(wait(&budget, &limits, at(now + 4000.0)), (7.5, Reason::Gap));
}

#[test]
fn a_lost_ticket_keeps_its_charge_and_is_followed_by_a_full_gap() {
    let (limits, mut budget) = (Limits::default(), Budget::default());
    let _lost = budget.start(&limits, at(0.0), LEASE).unwrap();
    assert_eq!(wait(&budget, &limits, at(30.0)), (5.0, Reason::Busy));
    assert_eq!(wait(&budget, &limits, at(35.0)), (7.5, Reason::Gap));
    let _next = budget.start(&limits, at(43.0), LEASE).unwrap();
    assert_eq!(budget.used(at(44.0)).day, 2);
}

#[test]
fn a_late_answer_slows_the_site_but_frees_no_lease() {
    let (limits, mut budget) = (Limits::default(), Budget::default());
    let late = budget.start(&limits, at(0.0), LEASE).unwrap();
    let current = budget.start(&limits, at(50.0), LEASE).unwrap();
    budget.finish(&limits, late, at(51.0), Answer::success(QUICK));
    assert_eq!(wait(&budget, &limits, at(60.0)), (25.0, Reason::Busy));
    let asked = Some(Silence::RetryAfter(Duration::from_secs(600)));
    budget.finish(&limits, late, at(60.0), Answer::failure(QUICK).with_silence(asked));
    let shorter = Some(Silence::RateLimit(Duration::from_secs(9)));
    budget.finish(&limits, current, at(61.0), Answer::success(QUICK).with_silence(shorter));
    assert_eq!(wait(&budget, &limits, at(61.0)), (599.0, Reason::RetryAfter));
}

#[test]
fn a_late_quick_answer_does_not_speed_up_a_slow_site() {
    let (limits, mut budget) = (Limits::default(), Budget::default());
    let late = budget.start(&limits, at(0.0), LEASE).unwrap();
    request(&mut budget, &limits, 50.0, 70.0, Answer::success(Duration::from_secs(20)));
    budget.finish(&limits, late, at(70.0), Answer::success(QUICK));
    assert_eq!(wait(&budget, &limits, at(70.0)), (40.0, Reason::SlowSite));
}

#[test]
fn absurd_durations_saturate() {
    let limits = Limits { crawl_delay: Duration::MAX, backoff: Duration::MAX, ..Limits::default() };
    let mut budget = Budget::default();
    let forever = Some(Silence::RetryAfter(Duration::MAX));
    request(&mut budget, &limits, 0.0, 1.0, Answer::failure(Duration::MAX).with_silence(forever));
    assert!(wait(&budget, &limits, at(2.0)).0 > 1e11);
}

#[test]
fn waits_keep_their_length_when_the_clock_is_set() {
    let limits = Limits { per_day: 1, ..Limits::default() };
    for new in [at(900_000.0), at(0.0)] {
        let mut budget = Budget::default();
        request(&mut budget, &limits, 400_000.0, 400_000.0, Answer::success(QUICK));
        budget.follow_clock(at(400_000.0), new);
        assert_eq!(wait(&budget, &Limits::default(), new), (7.5, Reason::Gap));
        assert!((86_400.0..86_450.0).contains(&wait(&budget, &limits, new).0));
    }
}
