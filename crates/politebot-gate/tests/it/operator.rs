use std::sync::mpsc;

use mock_shop::Reply;
use politebot_gate::transfer::{export, import};
use politebot_gate::{Error, Gate, Request, Scope, SiteState, TermsFinding, format_time};
use politebot_store::Memory;

use crate::{Bench, DAY, HOUR, get_answered, outcome, person, site};

const SHOP: &str = "[[site]]\nhost = 'shop.example'\naliases = ['shop.hosting.example']\nfeed = 'https://feeds.example/key123/f.csv?token=456'";
const FEED: &str = "https://feeds.example/key123/f.csv?token=456";

#[test]
fn two_bots_share_a_budget_and_a_stop_under_any_of_a_sites_names() {
    let bench = Bench::new();
    let (joined, plain) = (
        bench.gate(&format!("pace.per_day = 5\n{SHOP}")),
        bench.gate_as("OtherBot/1", "pace.per_day = 5"),
    );
    assert_eq!(
        [outcome(&joined, "WWW.shop.example./a"), outcome(&plain, "shop.hosting.example/a")],
        ["fetched"; 2]
    );
    assert_eq!(outcome(&joined, "http://shop.example:8080/a"), "deferred");
    bench.clock.skip(2 * DAY);
    plain.operator().stop(&site("shop.hosting.example"), &person()).unwrap();
    assert_eq!(
        ["shop.example", FEED, "eu.shop.example"].map(|address| outcome(&joined, address)),
        ["denied", "denied", "fetched"]
    );
    assert_eq!(joined.operator().resume(&site("shop.example"), &person()).unwrap().len(), 1);
    assert_eq!(outcome(&plain, "shop.hosting.example/a"), "fetched");
}

#[test]
fn an_opt_out_covers_subdomains_aliases_and_the_feed() {
    let bench = Bench::new();
    let (gate, operator) = (bench.gate(SHOP), bench.gate(SHOP).operator());
    assert_eq!(outcome(&gate, FEED), "fetched");
    assert!(operator.opt_out(&site("https://www.shop.example/contact"), &person()).unwrap());
    for address in ["shop.example", "a.b.shop.example", "shop.hosting.example", FEED] {
        assert!(
            matches!(get_answered(&gate, address, Reply::ok("")), Err(Error::Denied(denial)) if denial.is_opt_out()),
            "{address}"
        );
    }
    assert_eq!(
        ["myshop.example", "hosting.example", "feeds.example/other.csv"]
            .map(|address| outcome(&gate, address)),
        ["fetched"; 3]
    );
    assert!(operator.opt_out(&site("example"), &person()).is_err());

    assert!(operator.resume(&site("a.b.shop.example"), &person()).unwrap().is_empty());
    assert_eq!(
        operator.status(&site("a.b.shop.example")).unwrap().hold.unwrap().0,
        Scope::Domain(site("shop.example"))
    );
    operator.resume(&site("shop.example"), &person()).unwrap();
    assert_eq!(outcome(&gate, "a.b.shop.example"), "fetched");
}

#[test]
fn a_stop_of_everything_reaches_unknown_sites_and_its_resume_lifts_nothing_else() {
    let bench = Bench::new();
    let (gate, operator) = (bench.gate(""), bench.gate("").operator());
    operator.stop(&site("b.example"), &person()).unwrap();
    assert_eq!([(); 2].map(|()| operator.stop_all(&person()).unwrap()), [true, false]);
    assert_eq!(outcome(&gate, "a.example"), "denied");
    assert!(operator.resume_all(&person()).unwrap().is_some());
    assert_eq!(
        ["a.example", "b.example"].map(|address| outcome(&gate, address)),
        ["fetched", "denied"]
    );
}

#[test]
fn the_log_is_pruned_and_decisions_are_kept_for_good() {
    let bench = Bench::new();
    let (gate, other) = (bench.gate(""), bench.gate_as("OtherBot/1", "log.keep = '200d'"));
    assert_eq!([&gate, &other].map(|gate| outcome(gate, "shop.example/old")), ["fetched"; 2]);
    gate.operator().stop(&site("shop.example"), &person()).unwrap();
    bench.clock.skip(HOUR);
    gate.operator().resume(&site("shop.example"), &person()).unwrap();
    bench.clock.skip(90 * DAY);
    assert_eq!(outcome(&gate, "shop.example/new"), "fetched");

    let log: Vec<_> = gate
        .operator()
        .log(Some(&site("www.shop.example")), None, None)
        .map(Result::unwrap)
        .collect();
    assert_eq!(
        log.iter().map(|entry| &*entry.bot).collect::<Vec<_>>(),
        ["OtherBot", "OtherBot", "ExampleBot", "ExampleBot"]
    );
    let (waited, reason) = log[3].wait.clone().unwrap();
    assert_eq!(
        (&*log[3].url, waited.as_millis(), reason.contains("min_gap")),
        ("https://shop.example/new", 7500, true)
    );
    let history = gate.operator().history(Some(&site("shop.example"))).unwrap();
    let actions: Vec<_> = history.iter().map(|event| event.action.to_string()).collect();
    assert_eq!(actions, ["stopped by operator: checked", "resumed by operator: checked"]);
    assert!(gate.operator().history(Some(&site("other.example"))).unwrap().is_empty());
}

#[test]
fn a_feeds_secret_is_nowhere_in_the_state() {
    let bench = Bench::new();
    let gate = bench.gate(&format!("refusals.in_a_row = 1\n{SHOP}"));
    let fetched = get_answered(&gate, FEED, Reply::ok("").tagged()).unwrap();
    let refused = get_answered(&gate, FEED, Reply::status(403)).unwrap_err();
    let (operator, request) = (gate.operator(), Request::get(FEED).unwrap());
    let (log, statuses) = (operator.log(None, None, None).collect::<Vec<_>>(), operator.statuses());
    let shown = format!(
        "{fetched:?} {refused:?} {log:?} {statuses:?} {:?} {:?}",
        operator.history(None),
        gate.fetch(request)
    );
    assert!(
        shown.contains("feeds.example/[feed]")
            && !shown.contains("key123")
            && !shown.contains("token=456"),
        "{shown}"
    );
}

#[test]
fn the_hook_hears_of_each_stop_once_and_statuses_put_it_first() {
    let (bench, (alerts, alerted)) = (Bench::new(), mpsc::channel());
    let gate = Gate::builder(bench.gate(SHOP).policy().clone(), bench.store.clone())
        .clock(bench.clock.clone());
    let gate = gate
        .on_stop(move |event| alerts.send(format!("{} {}", event.scope, event.action)).unwrap())
        .build()
        .unwrap();
    (0..5).for_each(|_| drop(get_answered(&gate, "z.example", Reply::status(403))));
    get_answered(&gate, "y.example", Reply::ok("").header("retry-after", "99")).unwrap();
    assert_eq!(alerted.try_iter().collect::<Vec<_>>(), ["z.example stopped: 3 refusals in a row"]);
    assert_eq!((gate.counters().stops, gate.counters().refused, gate.counters().denied), (1, 3, 2));
    gate.operator().opt_out(&site("a.example"), &person()).unwrap();
    let statuses = gate.operator().statuses().unwrap();
    let listed: Vec<_> = statuses
        .iter()
        .map(|status| format!("{} {}", status.policy.site(), status.state.as_str()))
        .collect();
    assert_eq!(
        listed,
        ["z.example stopped", "y.example waiting", "shop.example active", "a.example opted_out"]
    );
}

#[test]
fn explain_goes_by_the_stored_robots_and_changes_nothing() {
    let bench = Bench::new();
    let explain =
        |address| bench.gate("").operator().explain(&Request::get(address).unwrap()).unwrap();
    assert!(explain("shop.example/private").robots_read.is_none());
    outcome(&bench.gate(""), "shop.example/p");
    let denied = explain("shop.example/private");
    assert!(
        denied.verdict.is_err() && denied.robots_line == Some((2, "Disallow: /private".into()))
    );
    let allowed = explain("shop.example/p");
    assert_eq!(
        (allowed.verdict.unwrap().unwrap().duration.as_millis(), allowed.status.used.day),
        (7500, 2)
    );
}

#[test]
fn runs_start_only_in_the_window_and_may_end_after_it() {
    let bench = Bench::new();
    let gate =
        bench.gate("schedule = { start_between = '23:30-00:30', page_days = ['sun', 'wed'] }");
    let until = |gate: &Gate| match get_answered(gate, "shop.example", Reply::ok("")) {
        Err(Error::Deferred(wait)) => {
            bench.clock.skip(wait.duration).then(|| format_time(wait.until))
        }
        other => other.map(|_| None).unwrap(),
    };
    assert_eq!(
        [until(&gate).unwrap(), until(&gate).unwrap()],
        ["2027-01-02 23:30:00 UTC", "2027-01-03 00:00:00 UTC"]
    );
    for _ in 0..4 {
        assert_eq!(until(&gate), None);
        bench.clock.skip(HOUR / 2);
    }
    bench.clock.skip(HOUR);
    assert_eq!(
        until(&gate).unwrap(),
        "2027-01-03 23:30:00 UTC",
        "after a long pause it is a new run"
    );
}

#[test]
fn terms_stop_a_site_until_their_very_clauses_are_accepted() {
    let bench = Bench::new();
    let (gate, shop) = (bench.gate("terms.check = true"), site("shop.example"));
    let read = |clause: &str| {
        let finding = TermsFinding::Read {
            url: "https://shop.example/terms".into(),
            clauses: vec![clause.into()],
        };
        gate.operator()
            .record_terms(&shop, &finding)
            .map(|()| outcome(&gate, "shop.example/p"))
            .unwrap()
    };
    assert_eq!([outcome(&gate, "shop.example/p"), read("No robots.")], ["denied"; 2]);
    gate.operator().resume(&shop, &person()).unwrap();
    assert_eq!(outcome(&gate, "shop.example/p"), "fetched");
    bench.clock.skip(30 * DAY);
    assert_eq!([outcome(&gate, "shop.example/p"), read("No robots.")], ["denied", "fetched"]);

    // Found while the site was stopped for another reason: lifting that stop accepts nothing.
    gate.operator().stop(&shop, &person()).unwrap();
    read("No robots, and we mean it.");
    gate.operator().resume(&shop, &person()).unwrap();
    assert!(
        outcome(&gate, "shop.example/p") == "denied"
            && gate.operator().status(&shop).unwrap().terms_due
    );
}

#[test]
fn an_export_moves_everything_and_half_an_import_sends_nothing() {
    let bench = Bench::new();
    let (gate, mut file) = (bench.gate(""), Vec::new());
    outcome(&gate, "a.example");
    gate.operator().stop(&site("b.example"), &person()).unwrap();
    gate.operator().opt_out(&site("c.example"), &person()).unwrap();
    let exported = export(&bench.store, &mut file).unwrap();

    let moved = Bench { clock: bench.clock.clone(), store: Memory::new() };
    assert!(
        import(&moved.store, &file[..file.len() - 60]).unwrap_err().to_string().contains("line")
    );
    assert!(matches!(
        get_answered(&moved.gate(""), "b.example", Reply::ok("")),
        Err(Error::Store(_))
    ));
    assert_eq!(import(&moved.store, &file[..]).unwrap(), exported);
    let everything = |bench: &Bench| {
        let operator = bench.gate("").operator();
        format!(
            "{:?}",
            (
                operator.statuses(),
                operator.history(None),
                operator.log(None, None, None).collect::<Vec<_>>()
            )
        )
    };
    assert_eq!(everything(&moved), everything(&bench));
    assert_eq!(
        moved.gate("").operator().status(&site("x.c.example")).unwrap().state,
        SiteState::OptedOut
    );
    assert!(import(&moved.store, &file[..]).unwrap_err().to_string().contains("not empty"));
}
