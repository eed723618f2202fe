//! The input damages the state that a real crawl left. Its first byte picks a record, the second
//! the kind of damage, the third how much time passes, and the rest are edits.
#![no_main]

use std::fmt::Display;
use std::sync::LazyLock;
use std::time::Duration;

use politebot_audit::{Audit, Log, report};
use politebot_client::Driver;
use politebot_crawl::Crawl;
use politebot_fuzz::web::{Bot, response};
use politebot_fuzz::{assert_printable, now};
use politebot_gate::{Decision, Policy, Request, Site, Url, transfer};
use politebot_store::{Change, LogQuery, Memory, Store};

const HOSTS: [&str; 4] = ["shop.example", "feed.example", "stopped.example", "left.example"];

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let text = r#"
        bot.user_agent = "ExampleBot/0.1"
        site = [{ host = "feed.example", feed = "https://feed.example/feed.csv" }]
    "#;
    text.parse().unwrap()
});

fn sites(url: &Url) -> http::Response<Vec<u8>> {
    let text = match (url.host_str(), url.path()) {
        (_, "/robots.txt") => {
            "200\n\nUser-agent: *\nDisallow: /private\nCrawl-delay: 9\nSitemap: /sitemap.xml"
        }
        (Some("stopped.example"), _) => "403",
        (_, "/sitemap.xml") => {
            "200\netag: \"s\"\n\n<urlset><url><loc>/a</loc><lastmod>2026-11-02</lastmod></url>\
             <url><loc>/b</loc></url><url><loc>/private</loc></url></urlset>"
        }
        (_, "/feed.csv") => "200\netag: \"f\"\n\nid,title,price\n7,Buggy,9.50 EUR\n",
        _ => "200\netag: \"p\"\nlast-modified: Mon, 02 Nov 2026 08:30:00 GMT\n\nA buggy",
    };
    response(text.as_bytes()).unwrap()
}

/// Every record and log row of the undamaged state, and its export.
static SOUND: LazyLock<(Change, Vec<u8>)> = LazyLock::new(|| {
    let store = Memory::new();
    let bot = Bot::new(&POLICY, &store, now(), sites);
    for _ in 0..3 {
        bot.fetch(Request::get("https://stopped.example/a").unwrap()).unwrap_err();
    }
    HOSTS.iter().for_each(|host| work_on(&bot, host));
    let decision = Decision::new("the operator", "the owner asked").unwrap();
    bot.gate().operator().opt_out(&site("left.example"), &decision).unwrap();

    let records = store.scan("", "").unwrap().into_iter();
    let mut all = records.fold(Change::default(), |all, (key, record)| all.put(key, record.value));
    all.log = store.log(&LogQuery::between(None, None)).unwrap();
    all.log.truncate(4);
    let mut export = Vec::new();
    transfer::export(&store, &mut export).unwrap();
    (all, export)
});

fn site(host: &str) -> Site {
    host.parse().unwrap()
}

fn clear<T>(result: Result<T, impl Display>) -> Option<T> {
    result.map_err(|error| assert_printable(&error.to_string())).ok()
}

fn work_on(bot: &Bot, host: &str) {
    clear(bot.gate().operator().status(&site(host)));
    clear(bot.fetch(Request::get(&format!("https://{host}/private")).unwrap()));
    for report in Crawl::new(bot, host).unwrap().blocking().filter_map(clear) {
        clear(report.outcome.error().map_or(Ok(()), Err));
    }
}

/// Each edit is a place in two bytes, a count of numbers to remove, a count of bytes to insert, and
/// those bytes. A number ends at a byte below 128, so in ASCII text it is one character.
fn edit(bytes: &mut Vec<u8>, mut edits: &[u8]) {
    while let [high, low, removed, inserted, rest @ ..] = edits {
        let start = usize::from(u16::from_be_bytes([*high, *low])) % (bytes.len() + 1);
        let new;
        (new, edits) = rest.split_at(rest.len().min(usize::from(*inserted)));
        let numbers = bytes[start..].split_inclusive(u8::is_ascii).take(usize::from(*removed));
        let end = start + numbers.map(<[u8]>::len).sum::<usize>();
        bytes.splice(start..end, new.iter().copied());
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [which, damage, later, edits @ ..] = input else { return };
    let (store, mut hosts) = (Memory::new(), HOSTS.to_vec());
    let mut silent = vec!["stopped.example", "left.example"];
    if damage % 8 == 7 {
        let mut export = SOUND.1.clone();
        edit(&mut export, edits);
        let failed = clear(transfer::import(&store, export.as_slice())).is_none();
        let was_begun = !store.scan("", "").unwrap().is_empty();
        // An edit may rename a stop's key, which no checksum covers.
        silent = if failed && was_begun { HOSTS.to_vec() } else { Vec::new() };
    } else {
        let mut all = SOUND.0.clone();
        let count = all.writes.len() + all.log.len();
        let records =
            all.writes.iter_mut().map(|write| (&*write.key, write.value.as_mut().unwrap()));
        let rows = all.log.iter_mut().map(|row| ("log", &mut row.value));
        let (key, value) = records.chain(rows).nth(usize::from(*which) % count).unwrap();
        let governed = |host: &&str| key.starts_with("order") || key == format!("site/{host}");
        let mut body = value[1..value.len() - 4].to_vec();
        edit(&mut body, edits);
        body.insert(0, value[0]);
        let mut checksum = crc32fast::hash(&body);
        if damage % 8 == 6 {
            checksum ^= 1 << (damage / 8);
            silent.extend(HOSTS.into_iter().filter(governed));
        } else {
            silent.retain(|host| !governed(host));
        }
        *value = [body, checksum.to_le_bytes().to_vec()].concat();
        if HOSTS.iter().any(|host| key.contains(host)) {
            hosts.retain(|host| key.contains(host));
        }
        store.commit(&[all]).unwrap();
    }

    let time = now() + Duration::from_secs(u64::from(*later).pow(3));
    let bot = Bot::new(&POLICY, &store, time, sites);
    let operator = bot.gate().operator();
    clear(operator.statuses());
    let history = clear(operator.history(None)).unwrap_or_default();
    if let Some(log) = clear(Log::from_entries(operator.log(None, None, None), &POLICY, None)) {
        let log = log.with_history(history);
        assert_printable(&report(&log, &Audit::new(&log, None)));
    }
    hosts.iter().for_each(|host| work_on(&bot, host));
    for (_, url) in bot.sent() {
        assert!(!silent.contains(&url.host_str().unwrap()), "{url} was requested");
        assert_ne!(url.path(), "/private");
    }
});
