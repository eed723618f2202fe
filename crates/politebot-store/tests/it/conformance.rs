use std::time::{Duration, SystemTime, UNIX_EPOCH};

use politebot_store::{Change, LogId, LogQuery, LogRow, Record, Store};

/// `open` gives a new handle on the same, at first empty, state.
pub fn check<S: Store>(open: impl Fn() -> S + Sync) {
    versions(&open());
    assert_eq!(
        open().get("a").unwrap(),
        record(3, "three"),
        "another handle sees what was committed"
    );
    scans(&open());
    log(&open());
    races(open);
}

fn record(version: u64, value: &str) -> Option<Record> {
    Some(Record { version, value: value.into() })
}

fn second(n: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_800_000_000 + n)
}

fn logged(n: u64, site: &str, bot: &str, value: &str) -> Change {
    let row = LogRow {
        id: LogId::new(second(n), -7),
        site: site.into(),
        bot: bot.into(),
        value: value.into(),
    };
    Change { log: vec![row], ..Change::default() }
}

fn versions(store: &impl Store) {
    let change = Change::default;
    let applied = store.commit(&[
        change().swap("a", 0, "one".into()),
        logged(0, "lost.example", "A", "").put("b", "lost".into()).swap("a", 0, "lost".into()),
        change().swap("a", 1, "two".into()).put("c", "gone".into()),
        change().put("a", "three".into()).delete("c").delete("never"),
        change().swap("c", 0, Vec::new()),
    ]);
    assert_eq!(applied.unwrap(), [true, false, true, true, true]);
    assert_eq!(
        store.read(&["c", "b", "a", "c"]).unwrap().records,
        [record(1, ""), None, record(3, "three"), record(1, "")]
    );
    assert_eq!(store.log(&LogQuery::between(None, None)).unwrap(), []);
    assert_eq!(store.commit(&[change().delete("c")]).unwrap(), [true]);
    assert_eq!(
        (store.get("c").unwrap(), store.commit(&[]).unwrap(), store.read(&[]).unwrap().records),
        (None, vec![], vec![])
    );
}

fn scans(store: &impl Store) {
    let odd = ["p/", "p/%_'\"\\", "p/B", "p/a\0b", "p/ü", "p/\u{10ffff}"].map(String::from);
    let mut keys: Vec<String> = (0..4500).map(|n| format!("p/{n}")).chain(odd).collect();
    keys.push(
        (0..650)
            .map(|n| format!("{:04x}", n * 7919 % 65_536))
            .collect::<String>()
            .replacen("00", "p/", 1),
    );
    let put = |change: Change, key: &str| change.put(key, key.into());
    let all =
        keys.iter().map(String::as_str).chain(["p", "p0", "o/1"]).fold(Change::default(), put);
    let large = (0..3)
        .fold(Change::default(), |change, n| change.put(format!("large/{n}"), vec![n; 3 << 20]));
    store.commit(&[all, large]).unwrap();

    let mut found: Vec<String> = Vec::new();
    while let page = store.scan("p/", found.last().map_or("", String::as_str)).unwrap()
        && !page.is_empty()
    {
        assert!(
            page.len() < keys.len()
                && page.iter().all(|(key, record)| key.as_bytes() == record.value)
        );
        found.extend(page.into_iter().map(|(key, _)| key));
    }
    keys.sort();
    assert_eq!(found, keys);
    assert_eq!(store.scan("large/", "").unwrap().len(), 2, "a scan is bounded in bytes too");
}

fn log(store: &impl Store) {
    let rows = [
        (3, "a.example", "A"),
        (1, "a.example", "A"),
        (2, "b.example", "B"),
        (4, "c.example", "A"),
    ];
    store.commit(&rows.map(|(n, site, bot)| logged(n, site, bot, "sent"))).unwrap();
    store
        .commit(&[logged(3, "a.example", "A", "early"), logged(3, "a.example", "A", "answered")])
        .unwrap();
    let times = |query: &LogQuery| {
        store.log(query).unwrap().iter().map(|row| row.id.time()).collect::<Vec<_>>()
    };
    let all = LogQuery::between(None, None);
    assert_eq!(times(&all), [1, 2, 3, 4].map(second));
    assert_eq!(store.log(&all).unwrap()[2].value, b"answered");
    assert_eq!(times(&LogQuery::between(Some(second(2)), Some(second(3)))), [2, 3].map(second));
    assert_eq!(times(&LogQuery { after: LogId::new(second(3), -7), ..all.clone() }), [second(4)]);
    assert_eq!(
        times(&LogQuery { sites: vec!["a.example".into(), "c.example".into()], ..all.clone() }),
        [1, 3, 4].map(second)
    );
    assert_eq!(store.prune_log("A", second(4)).unwrap(), 2);
    assert_eq!(times(&all), [2, 4].map(second));
}

fn races<S: Store>(open: impl Fn() -> S + Sync) {
    let count = || {
        let (store, mut won) = (open(), 0);
        while won < 25 {
            let (version, value) = store
                .get("counter")
                .unwrap()
                .map_or((0, 0), |found| (found.version, found.value[0]));
            won += u8::from(
                store
                    .commit(&[Change::default().swap("counter", version, vec![value + 1])])
                    .unwrap()[0],
            );
        }
    };
    std::thread::scope(|scope| drop([(); 4].map(|()| scope.spawn(count))));
    assert_eq!(open().get("counter").unwrap(), Some(Record { version: 100, value: vec![100] }));
}
