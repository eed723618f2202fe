use std::time::{Duration, SystemTime, UNIX_EPOCH};

use politebot_refusal::{Cause, Decision, Evidence, Refusal, Standing, State, Thresholds};

fn hour(n: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_800_000_000 + n * 3600)
}

fn refuse(standing: &mut Standing, at: SystemTime) -> bool {
    let evidence = Evidence { at, url: "https://shop.example/".into(), refusal: Refusal::closed() };
    standing.refused(evidence, Thresholds::default())
}

fn person() -> Decision {
    Decision::new("operator", "checked").unwrap()
}

#[test]
fn three_in_a_row_stop_however_far_apart_and_keep_their_evidence() {
    let mut standing = Standing::default();
    assert_eq!([0, 100].map(|n| refuse(&mut standing, hour(n))), [false, false]);
    assert_eq!(standing.state(), State::BackingOff);
    assert!(refuse(&mut standing, hour(200)));
    standing.served(hour(9000));
    assert_eq!(standing.hold().unwrap().cause, Cause::InARow(3));
    assert_eq!(standing.evidence().len(), 3);
    assert!(!refuse(&mut standing, hour(9001)), "a late refusal is no second stop");
}

#[test]
fn ten_in_a_day_stop_despite_good_pages_between() {
    let stops_at = |hours_apart: u64| {
        let mut standing = Standing::default();
        (1..=40).find(|n| {
            let stopped = refuse(&mut standing, hour(n * hours_apart));
            standing.served(hour(n * hours_apart));
            assert!(standing.evidence().len() <= 10);
            stopped
        })
    };
    assert_eq!([stops_at(2), stops_at(3)], [Some(10), None]);
}

#[test]
fn a_resume_starts_the_counts_afresh_only_after_a_hold() {
    let mut standing = Standing::default();
    refuse(&mut standing, hour(0));
    assert_eq!(standing.resume(&person()), None);
    assert_eq!([1, 2].map(|n| refuse(&mut standing, hour(n))), [false, true]);
    assert!(standing.resume(&person()).is_some());
    assert_eq!(standing, Standing::default());
}

#[test]
fn an_opt_out_outranks_a_stop() {
    let mut standing = Standing::default();
    assert!(standing.stop(Cause::Stopped(person()), hour(0)));
    assert!(standing.stop(Cause::OptedOut(person()), hour(1)));
    assert!(!standing.stop(Cause::Stopped(person()), hour(2)));
    assert!(!standing.stop(Cause::OptedOut(person()), hour(3)));
    assert_eq!((standing.state(), standing.hold().unwrap().since), (State::OptedOut, hour(1)));
}

#[test]
fn a_decision_needs_a_name_and_a_reason() {
    assert!(Decision::new(" ", "checked").is_err() && Decision::new("operator", "").is_err());
}

#[test]
fn refusals_still_count_after_the_clock_is_set_forward() {
    let mut standing = Standing::default();
    for _ in 0..9 {
        refuse(&mut standing, hour(0));
        standing.served(hour(0));
    }
    standing.follow_clock(Duration::from_secs(100 * 3600));
    assert!(refuse(&mut standing, hour(101)));
}
