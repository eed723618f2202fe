//! Many tasks on one client, over a store that blocks.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};
use std::time::{Duration, SystemTime};

use mock_shop::{Reply, Shop};
use politebot_client::Client;
use politebot_gate::{Clock, Error, Gate, Request, SiteState};
use politebot_store::{Change, LogQuery, LogRow, Memory, Reading, Record, Sqlite, Store};

use crate::adapters::reqwest_client;
use crate::settings;

/// Counts reads, and can go down.
#[derive(Debug, Default)]
struct Watched {
    inner: Memory,
    reads: AtomicUsize,
    failures_left: AtomicUsize,
    is_broken: AtomicBool,
}

type Stored<T> = Result<T, politebot_store::Error>;

impl Store for Watched {
    fn read(&self, keys: &[&str]) -> Stored<Reading> {
        self.reads.fetch_add(1, Ordering::SeqCst);
        self.inner.read(keys)
    }

    fn commit(&self, changes: &[Change]) -> Stored<Vec<bool>> {
        let (place, cause) = ("the test".into(), "on purpose".into());
        if self.is_broken.load(Ordering::SeqCst) {
            return Err(politebot_store::Error::Unusable { place, cause });
        }
        match self
            .failures_left
            .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1))
        {
            Ok(_) => Err(politebot_store::Error::Unavailable { place, cause }),
            Err(_) => self.inner.commit(changes),
        }
    }

    fn scan(&self, prefix: &str, after: &str) -> Stored<Vec<(String, Record)>> {
        self.inner.scan(prefix, after)
    }

    fn log(&self, query: &LogQuery) -> Stored<Vec<LogRow>> {
        self.inner.log(query)
    }

    fn prune_log(&self, bot: &str, before: SystemTime) -> Stored<u64> {
        self.inner.prune_log(bot, before)
    }
}

fn client(store: impl Store) -> Client {
    let mut settings = settings();
    settings.pace.max_wait = Duration::from_secs(3600);
    let clock = Clock::dangerously_simulated(SystemTime::now());
    reqwest_client(Gate::builder(settings.build().unwrap(), store).clock(clock).build().unwrap())
}

#[tokio::test]
async fn tasks_are_served_in_order_without_polling_the_store() {
    let (shop, store) = (Shop::start(30), Arc::new(Watched::default()));
    let (client, paths) =
        (client(store.clone()), (0..30).map(|n| format!("/products/p{n}")).collect::<Vec<_>>());
    let spawn = |path: &String| {
        let (client, url) = (client.clone(), shop.url(path));
        tokio::spawn(async move { client.get(&url).await })
    };
    for task in paths.iter().map(spawn).collect::<Vec<_>>() {
        task.await.unwrap().unwrap();
    }
    assert_eq!((shop.pages(), shop.gaps().len()), (paths, 30));
    // For each request: told to wait, let go, and settled.
    assert!(store.reads.load(Ordering::SeqCst) <= 3 * 31 + 1, "{store:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stalled_site_holds_up_no_other_and_a_cancelled_call_frees_it() {
    let folder = tempfile::tempdir().unwrap();
    let (stalled, other, release) = (Shop::start(1), Shop::start(1), Arc::new(Barrier::new(2)));
    let held = release.clone();
    stalled.intercept(move |hit| (hit.path == "/stall").then(|| held.wait()).and(None));
    let mut quick = settings();
    (quick.pace.min_gap, quick.network.timeout) = (Duration::ZERO, Duration::from_secs(3000));
    let client = reqwest_client(
        Gate::new(quick.build().unwrap(), Sqlite::open(folder.path().join("state.db")).unwrap())
            .unwrap(),
    );
    let (waiting, url) = (client.clone(), stalled.url("/stall"));
    let task = tokio::spawn(async move { waiting.get(&url).await });
    stalled.wait_for(2);
    client.get(&other.url("/products/p0")).await.unwrap();

    task.abort();
    client.get(&stalled.url("/products/p0")).await.unwrap();
    assert_eq!(client.operator().status(&stalled.host().parse().unwrap()).unwrap().used.day, 3);
    release.wait();
}

#[tokio::test]
async fn a_dropped_download_loses_no_answer_already_seen() {
    let (shop, store) = (Shop::start(0), Arc::new(Watched::default()));
    shop.route("/long", Reply::ok(vec![b'x'; 8 << 20]).header("retry-after", "9000"));
    let first = client(store.clone());
    drop(first.stream(Request::get(&shop.url("/long")).unwrap()).await.unwrap());
    drop(first);
    let status = client(store).operator().status(&shop.host().parse().unwrap()).unwrap();
    assert!(
        status.state == SiteState::Waiting
            && status.wait.unwrap().reason.to_string().contains("Retry-After")
    );
}

#[tokio::test]
async fn nothing_is_sent_while_the_store_is_down_and_work_goes_on_after() {
    let (shop, store) = (Shop::start(1), Arc::new(Watched::default()));
    let (client, url) = (client(store.clone()), shop.url("/products/p0"));
    store.is_broken.store(true, Ordering::SeqCst);
    assert!(matches!(client.get(&url).await, Err(Error::Store(_))) && shop.log().is_empty());

    store.is_broken.store(false, Ordering::SeqCst);
    store.failures_left.store(20, Ordering::SeqCst);
    let down = store.clone();
    shop.intercept(move |_| {
        assert_eq!(
            down.failures_left.swap(5, Ordering::SeqCst),
            0,
            "a request came during an outage"
        );
        None
    });
    client.get(&url).await.unwrap();
    assert_eq!(shop.paths(), ["/robots.txt", "/products/p0"]);
}
