//! Crashes, late results, other workers, and clocks that are set.

use std::time::Duration;

use mock_shop::Reply;
use politebot_gate::{Denial, Error, Gate, Request, SiteState, Step, Wait};
use politebot_store::{Change, Store};

use crate::{Bench, DAY, HOUR, answer, get_answered, outcome, person, site, until_sent};

fn page() -> Request {
    Request::get("shop.example/p").unwrap()
}

fn wait(gate: &Gate) -> Wait {
    gate.operator().status(&site("shop.example")).unwrap().wait.unwrap()
}

#[test]
fn a_crashed_request_is_logged_and_holds_the_site_past_its_time_out() {
    let bench = Bench::new();
    std::mem::forget(until_sent(&bench.gate(""), page()).unwrap());
    let (crashed_at, gate) = (bench.clock.now(), bench.gate(""));
    assert_eq!(outcome(&gate, "shop.example/p"), "fetched");
    let log: Vec<_> = gate.operator().log(None, None, None).map(Result::unwrap).collect();
    assert_eq!(
        log.iter().map(|entry| entry.answer.is_some()).collect::<Vec<_>>(),
        [true, false, true, true]
    );
    assert!(log[2].time >= crashed_at + Duration::from_millis(37_500));
}

#[test]
fn a_late_result_applies_its_429_but_frees_no_lease_and_clears_no_stop() {
    let bench = Bench::new();
    let (frozen, other) = (bench.gate(""), bench.gate(""));
    let answered = |reply| {
        until_sent(&frozen, page())
            .map(|mut fetch| {
                answer(&mut fetch, reply);
                fetch
            })
            .unwrap()
    };
    let mut first = answered(Reply::ok(""));
    let mut second = answered(Reply::status(429).header("retry-after", "900"));
    let _current = until_sent(&other, page()).unwrap();
    other.operator().stop(&site("shop.example"), &person()).unwrap();
    assert!(first.step().is_ok());
    assert!(wait(&other).reason.to_string().contains("under way"));
    assert!(matches!(second.step(), Err(Error::Refused(_))));
    assert_eq!(wait(&other).duration.as_secs(), 900);
    assert_eq!(other.operator().status(&site("shop.example")).unwrap().state, SiteState::Stopped);
}

#[test]
fn a_late_robots_does_not_replace_a_newer_one() {
    let bench = Bench::new();
    let (frozen, other) = (bench.gate(""), bench.gate(""));
    let mut late = frozen.fetch(page());
    assert!(matches!(late.step(), Ok(Step::Send(_))));
    assert_eq!(outcome(&other, "shop.example/private"), "denied");
    answer(&mut late, Reply::status(404));
    drop(late);
    assert_eq!(outcome(&other, "shop.example/private"), "denied");
}

#[test]
fn a_dropped_fetch_keeps_the_refusal_that_it_saw_and_an_old_permit_is_void() {
    let bench = Bench::new();
    let gate = bench.gate("refusals.in_a_row = 1");
    let mut fetch = until_sent(&gate, page()).unwrap();
    fetch.head(Reply::status(403).into_http().unwrap().into_parts().0);
    drop(fetch);
    assert_eq!(outcome(&gate, "shop.example/p"), "denied");

    let mut fetch = gate.fetch(Request::get("other.example").unwrap());
    let Ok(Step::Send(permit)) = fetch.step() else { panic!("not sent") };
    assert_eq!(permit.timeout(), Duration::from_secs(30));
    bench.clock.skip(Duration::from_secs(30));
    assert!(permit.into_request().is_err());
}

#[test]
fn a_claim_keeps_other_workers_off_until_the_work_is_stored() {
    let bench = Bench::new();
    let (first, second) = (bench.gate("pace.min_gap = '1s'"), bench.gate("pace.min_gap = '1s'"));
    assert_eq!(outcome(&second, "shop.example/"), "fetched");
    let mut fetch = until_sent(&first, page().claiming("work".into(), 0)).unwrap();
    answer(&mut fetch, Reply::ok(""));
    fetch.step().unwrap();
    bench.clock.skip(Duration::from_secs(3));
    let mut rival = second.fetch(page().claiming("work".into(), 0));
    assert!(matches!(rival.step(), Ok(Step::Wait(_))));
    bench.store.commit(&[Change::default().put("work", vec![])]).unwrap();
    assert_eq!(rival.step().unwrap_err(), Denial::AlreadyDone.into());
}

#[test]
fn a_clock_set_ahead_shortens_no_wait_and_one_set_back_blocks_no_site() {
    for ahead in [true, false] {
        let bench = Bench::new();
        let gate = bench.gate("");
        get_answered(&gate, "shop.example/p", Reply::ok("").header("retry-after", "3600")).unwrap();
        bench.clock.set(if ahead {
            bench.clock.now() + 400 * DAY
        } else {
            bench.clock.now() - 400 * DAY
        });
        assert_eq!(
            (outcome(&gate, "shop.example/p"), wait(&gate).duration.as_secs()),
            ("deferred", 3600)
        );
        bench.clock.skip(HOUR);
        assert_eq!(outcome(&gate, "shop.example/p"), "fetched");
        assert_eq!(
            gate.operator().status(&site("shop.example")).unwrap().used.day,
            4,
            "robots.txt was read again"
        );
        assert_eq!(gate.operator().log(None, None, None).count(), 4);
    }
}

#[test]
fn a_damaged_or_newer_record_sends_nothing() {
    let bench = Bench::new();
    let gate = bench.gate("");
    gate.operator().stop(&site("shop.example"), &person()).unwrap();
    let good = bench.store.get("site/shop.example").unwrap().unwrap().value;
    let mut newer = [&[2], &good[1..good.len() - 4]].concat();
    newer.extend(crc32fast::hash(&newer).to_le_bytes());
    let flipped =
        (0..good.len()).map(|at| [&good[..at], &[good[at] ^ 1], &good[at + 1..]].concat());
    for (bytes, complaint) in
        flipped.chain([vec![]]).map(|bytes| (bytes, "damaged")).chain([(newer, "upgrade")])
    {
        bench.store.commit(&[Change::default().put("site/shop.example", bytes)]).unwrap();
        assert!(
            matches!(gate.fetch(page()).step(), Err(Error::Store(error)) if error.to_string().contains(complaint))
        );
    }
    assert_eq!(outcome(&gate, "other.example"), "fetched");
}

#[test]
fn a_late_success_does_not_end_a_row_of_refusals() {
    let (gate, page) = (Bench::new().gate(""), "https://shop.example/products/p0");
    let mut frozen = until_sent(&gate, Request::get(page).unwrap()).unwrap();
    answer(&mut frozen, Reply::ok(""));
    let refuse = || crate::get_answered(&gate, page, Reply::status(403)).unwrap_err().outcome();
    assert_eq!([refuse(), refuse()], ["refused"; 2]);
    frozen.step().unwrap();
    assert_eq!([refuse(), refuse()], ["refused", "denied"]);
}

#[test]
fn a_clock_set_back_does_not_keep_robots_txt_fresh() {
    let (gate, page) = (Bench::new().gate(""), "https://shop.example/products/p0");
    assert_eq!(crate::outcome(&gate, page), "fetched");
    gate.clock().skip(crate::HOUR);
    gate.clock().set(gate.clock().now() - 3 * crate::HOUR);
    assert_eq!(crate::outcome(&gate, "https://other.example/"), "fetched");
    gate.clock().skip(crate::DAY + crate::HOUR);
    assert_eq!(crate::outcome(&gate, page), "fetched");
    let log =
        gate.operator().log(None, None, None).map(|entry| entry.unwrap().url).collect::<Vec<_>>();
    assert_eq!(log.iter().filter(|url| *url == "https://shop.example/robots.txt").count(), 2);
}
