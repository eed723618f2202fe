//! State that a release has stored opens, whole, in every later release.
//!
//! A fixture is never rewritten. For a new format, add the one that this writes:
//! `POLITEBOT_NEW_FIXTURE=tests/fixtures/format-2.sqlite cargo test --test formats`

use std::collections::BTreeSet;
use std::future::ready;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use mock_shop::{Catalogue, Reply};
use politebot::client::Driver;
use politebot::gate::{Clock, Trouble, transfer};
use politebot::store::Store;
use politebot::{Crawl, Decision, Gate, Memory, Site, Sqlite};

const POLICY: &str = "
    bot.user_agent = 'ExampleBot/0.1'
    terms.check = true
    site = [{ host = 'feed.example', feed = 'https://feed.example/feed.tsv' }]
";
const BAN: &str = "You may not use any robot or scraper to access this site";

/// A bot whose shops are catalogues in memory.
#[derive(Clone)]
struct Bot {
    gate: Gate,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Bot {
    fn new(store: impl Store, hours_after_start: u64) -> Self {
        let start = Duration::from_secs(1_798_891_200 + 3600 * hours_after_start);
        let clock = Clock::dangerously_simulated(SystemTime::UNIX_EPOCH + start);
        let gate = Gate::builder(POLICY.parse().unwrap(), store).clock(clock).build().unwrap();
        Self { gate, seen: Arc::default() }
    }

    /// The outcomes, and what the shop saw.
    fn crawl(&self, host: &str) -> [String; 2] {
        let mut crawl = Crawl::new(self, host).unwrap().with_images();
        let outcomes: Vec<_> = crawl.blocking().map(|it| it.unwrap().outcome.as_str()).collect();
        [outcomes.join(" "), std::mem::take(&mut *self.seen.lock().unwrap()).join(", ")]
    }
}

impl Driver for Bot {
    type Body = Vec<u8>;

    fn gate(&self) -> &Gate {
        &self.gate
    }

    fn transmit(
        &mut self,
        request: http::Request<()>,
        _: Duration,
    ) -> impl Future<Output = Result<http::Response<Vec<u8>>, Trouble>> + Send {
        let (host, path) = (request.uri().host().unwrap(), request.uri().path());
        let known = request.headers().get("if-none-match").map(|tag| tag.to_str().unwrap());
        let reply = match (host, path) {
            ("strict.example" | "agreed.example", "/terms") => Reply::ok(BAN),
            (_, "/terms") => Reply::ok("Be kind."),
            ("refusing.example", _) if path.starts_with("/products/") => Reply::status(403),
            ("busy.example", "/sitemap.xml") => Reply::status(429).header("retry-after", "86400"),
            _ => Catalogue::new(&format!("https://{host}"), 3).answer(path, known),
        };
        let response = reply.into_http().unwrap();
        self.seen.lock().unwrap().push(format!("{path} {}", response.status().as_u16()));
        ready(Ok(response))
    }

    fn receive(body: &mut Vec<u8>) -> impl Future<Output = Result<Option<Bytes>, Trouble>> + Send {
        ready(Ok((!body.is_empty()).then(|| std::mem::take(body).into())))
    }
}

fn site(name: &str) -> Site {
    format!("{name}.example").parse().unwrap()
}

/// Leaves a record of every kind.
fn live(state: &Path) {
    let bot = Bot::new(Sqlite::open(state).unwrap(), 0);
    for name in ["shop", "feed", "refusing", "busy", "strict", "agreed", "left"] {
        bot.crawl(site(name).as_str());
    }
    let (operator, decision) = (bot.gate.operator(), Decision::new("operator", "asked").unwrap());
    operator.resume(&site("agreed"), &decision).unwrap();
    operator.stop(&site("paused"), &decision).unwrap();
    operator.opt_out(&site("left"), &decision).unwrap();
}

fn assert_whole(store: impl Store) {
    let keys = store.scan("", "").unwrap().into_iter().map(|(key, _)| key);
    let tables: BTreeSet<_> = keys.map(|key| key.split('/').next().unwrap().to_owned()).collect();
    assert_eq!(
        Vec::from_iter(tables).join(" "),
        "event image order orders page product robots shop site sitemap"
    );

    let bot = Bot::new(store, 2);
    let operator = bot.gate.operator();
    let statuses = operator.statuses().unwrap().into_iter().map(|status| {
        let (site, state) = (status.policy.site(), status.state.as_str());
        format!("{site} {state}, {} used, {} refused", status.used.day, status.evidence.len())
    });
    assert_eq!(
        Vec::from_iter(statuses),
        [
            "paused.example stopped, 0 used, 0 refused",
            "refusing.example stopped, 7 used, 3 refused",
            "strict.example stopped, 3 used, 0 refused",
            "busy.example waiting, 4 used, 1 refused",
            "agreed.example active, 3 used, 0 refused",
            "feed.example active, 4 used, 0 refused",
            "shop.example active, 10 used, 0 refused",
            "left.example opted_out, 10 used, 0 refused",
        ]
    );
    let history = operator.history(None).unwrap().into_iter().map(|it| it.action.to_string());
    let history = Vec::from_iter(history).join("\n");
    for words in ["3 refusals in a row", BAN, "resumed by operator", "stopped by", "opt-out"] {
        assert!(history.contains(words), "{words} is not in {history}");
    }
    assert_eq!(
        operator.log(None, None, None).filter(|it| it.clone().unwrap().answer.is_some()).count(),
        41
    );

    assert_eq!(bot.crawl("shop.example"), ["", "/robots.txt 200, /sitemap.xml 304"]);
    assert_eq!(bot.crawl("feed.example"), ["unchanged", "/robots.txt 200, /feed.tsv 304"]);
    assert_eq!(bot.crawl("busy.example"), ["deferred", ""]);
    assert_eq!(bot.crawl("left.example"), [format!("denied{}", " removed".repeat(6)), "".into()]);
    assert_eq!(bot.crawl("agreed.example")[0], ["new"; 6].join(" "));
}

#[test]
fn format_1_opens_whole_from_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state");
    std::fs::write(&state, include_bytes!("fixtures/format-1.sqlite")).unwrap();
    assert_whole(Sqlite::open(state).unwrap());
}

/// An export holds the records as every store does.
#[test]
fn format_1_opens_whole_from_an_export() {
    let store = Memory::new();
    transfer::import(&store, &include_bytes!("fixtures/format-1.export")[..]).unwrap();
    assert_whole(store);
}

#[test]
fn todays_format_holds_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let state = folder.path().join("state");
    live(&state);
    if let Some(fixture) = std::env::var_os("POLITEBOT_NEW_FIXTURE") {
        std::fs::copy(&state, &fixture).unwrap();
        let export = std::fs::File::create(Path::new(&fixture).with_extension("export")).unwrap();
        transfer::export(&Sqlite::open(&state).unwrap(), export).unwrap();
    }
    assert_whole(Sqlite::open(state).unwrap());
}
