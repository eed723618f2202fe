use std::time::{Duration, SystemTime};

use mock_shop::{Reply, Shop};
use politebot_audit::{Audit, Log, Verdict};
use politebot_client::blocking::Client;
use politebot_gate::{Clock, Decision, Event, Gate, LogEntry};
use politebot_store::Memory;

use crate::{policy, with};

const SCHEDULE: &str = "network.allow_private = true\nschedule = { start_between = '11:00-13:00', page_days = ['sat'] }";

/// A real client's log: a pause asked for, three refusals, a stop, a resume an hour later, and one more page.
fn eventful_visit() -> (Vec<LogEntry>, Vec<Event>) {
    let (shop, clock) = (
        Shop::start(1),
        Clock::dangerously_simulated(SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_891_200)),
    );
    let bot = Client::with_gate(
        Gate::builder(policy(SCHEDULE), Memory::new()).clock(clock.clone()).build().unwrap(),
    );
    shop.route("/pause", Reply::ok("").header("retry-after", "100"));
    shop.route("/no", Reply::status(403));
    ["/pause", "/no", "/no", "/no", "/no"].iter().for_each(|path| drop(bot.get(&shop.url(path))));
    clock.skip(Duration::from_secs(3000));
    bot.operator()
        .resume(&shop.host().parse().unwrap(), &Decision::new("operator", "checked").unwrap())
        .unwrap();
    bot.get(&shop.url("/products/p0")).unwrap();
    (
        bot.operator().log(None, None, None).map(Result::unwrap).collect(),
        bot.operator().history(None).unwrap(),
    )
}

fn audit(settings: &str, entries: &[LogEntry], history: &[Event]) -> Audit {
    let log = Log::from_entries(entries.iter().cloned().map(Ok::<_, ()>), &policy(settings), None)
        .unwrap();
    Audit::new(&log.with_history(history.to_vec()), None)
}

#[test]
fn a_real_log_is_clean_and_each_doctoring_shows() {
    let (entries, history) = eventful_visit();
    let clean = audit(SCHEDULE, &entries, &history);
    assert_eq!(
        with(&clean, Verdict::NotJudgeable),
        ["identity", "signing", "no_cookies", "robots_rules", "crawl_delay"]
    );
    assert!(clean.is_clean(), "{clean:#?}");

    let earlier = |index: usize, millis: u64| {
        let mut doctored = entries.clone();
        doctored[index].time -= Duration::from_millis(millis);
        with(&audit(SCHEDULE, &doctored, &history), Verdict::Broken)
    };
    assert_eq!(
        [earlier(1, 1), earlier(2, 1), earlier(4, 10_000)],
        [["gap"], ["retry_after"], ["backoff"]]
    );
    assert_eq!(earlier(5, 1_000_000), ["stop_after_refusals", "stop_on_request"]);
    let mut overlapping = entries.clone();
    overlapping[0].answer.as_mut().unwrap().took = Duration::from_secs(8);
    assert_eq!(
        with(&audit(SCHEDULE, &overlapping, &history), Verdict::Broken),
        ["one_at_a_time", "gap"]
    );

    let stricter = "schedule = { start_between = '01:00-02:00', page_days = ['mon'] }\nsigning = { key = 'k', agent = 'https://bot.example' }";
    assert_eq!(
        with(&audit(stricter, &entries, &history), Verdict::Broken),
        ["signing", "start_window", "page_days"]
    );
}
