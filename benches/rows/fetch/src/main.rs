//! Unsigned requests over 1,000 sites on loopback nginx, with no gap and every other check and the log on, against the bare
//! HTTP stack at the same concurrency.

use std::net::Ipv4Addr;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant, SystemTime};

use harness::Ratio;
use http_body_util::{BodyExt, Empty};
use hyper_util::client::legacy::connect::HttpConnector;
use mock_shop::{Catalogue, Database, WebServer};
use politebot::client::{Bytes, Resolver, reqwest, ureq};
use politebot::store::Store;
use politebot::{Client, Gate, Memory, Policy, Postgres, Sqlite, blocking, tower::PoliteLayer};
use tokio::runtime::Runtime;
use tower::{Layer, ServiceExt};

const SITES: usize = 1000;
const TASKS: usize = 100;
const THREADS: usize = 4;
const REQUESTS: usize = 20_000;
const ROUNDS: usize = 6;

fn main() -> ExitCode {
    rlimit::increase_nofile_limit(16 * SITES as u64).ok();
    harness::run(&[
        ("fetch-memory", || Bench::new(Memory::new())?.reqwest()),
        ("fetch-sqlite", || {
            // Beside the binary, since a temporary folder may be in memory, where a sync costs nothing.
            let folder =
                tempfile::tempdir_in(std::env::current_exe()?.parent().ok_or("no folder")?)?;
            Bench::new(Sqlite::open(folder.path().join("state.db"))?)?.reqwest()
        }),
        ("fetch-postgres", || {
            let database = Database::start();
            Bench::new(Postgres::connect(&database.address())?)?.reqwest()
        }),
        ("fetch-tower", || Bench::new(Memory::new())?.tower()),
        ("fetch-blocking", || Bench::new(Memory::new())?.blocking()),
    ])
}

struct Bench {
    _nginx: WebServer,
    urls: Arc<[String]>,
    length: usize,
    gate: Gate,
    resolver: Resolver,
}

impl Bench {
    fn new(store: impl Store) -> Result<Self, Box<dyn std::error::Error>> {
        let nginx = WebServer::nginx_with("");
        let (catalogue, now) = (Catalogue::new(&nginx.origin(), 1), SystemTime::now());
        let page = [
            catalogue.answer("/products/p0", None).body,
            "<p>A buggy for any terrain.</p>\n".repeat(55).into(),
        ]
        .concat();
        nginx.put("/robots.txt", &catalogue.answer("/robots.txt", None).body, now);
        nginx.put("/products/buggy", &page, now - Duration::from_secs(60));
        let urls = (0..SITES)
            .map(|n| format!("http://shop-{n}.example:{}/products/buggy", nginx.port()))
            .collect();
        let mut policy = Policy::builder("ExampleBot/0.1 (+https://bot.example/about)");
        (policy.pace.min_gap, policy.pace.per_minute, policy.network.allow_private) =
            (Duration::ZERO, 3000, true);
        let resolver =
            Resolver::from_fn(|_| Ok(vec![Ipv4Addr::LOCALHOST.into()])).dangerously_allow_private();
        Ok(Self {
            _nginx: nginx,
            urls,
            length: page.len(),
            gate: Gate::new(policy.build()?, store)?,
            resolver,
        })
    }

    fn reqwest(&self) -> Ratio {
        let ours = Client::with_resolver(
            self.gate.clone(),
            reqwest::Client::builder(),
            self.resolver.clone(),
        )?;
        let (bare, runtime) = (
            reqwest::Client::builder().no_proxy().dns_resolver(self.resolver.clone()).build()?,
            Runtime::new()?,
        );
        self.compare(
            |requests| {
                self.in_tasks(requests, &runtime, &ours, |client, url| async move {
                    client.get(&url).await.unwrap().body.len()
                })
            },
            |requests| {
                self.in_tasks(requests, &runtime, &bare, |client, url| async move {
                    client.get(url).send().await.unwrap().bytes().await.unwrap().len()
                })
            },
        )
    }

    fn tower(&self) -> Ratio {
        let hyper = || {
            let builder =
                hyper_util::client::legacy::Client::builder(hyper_util::rt::TokioExecutor::new());
            builder
                .build::<_, Empty<Bytes>>(HttpConnector::new_with_resolver(self.resolver.clone()))
        };
        let (ours, bare, runtime) =
            (PoliteLayer::new(self.gate.clone()).layer(hyper()), hyper(), Runtime::new()?);
        let get = |url: String| http::Request::get(url).body(Empty::new()).unwrap();
        self.compare(
            |requests| {
                self.in_tasks(requests, &runtime, &ours, move |service, url| async move {
                    service
                        .oneshot(get(url))
                        .await
                        .unwrap()
                        .collect()
                        .await
                        .unwrap()
                        .to_bytes()
                        .len()
                })
            },
            |requests| {
                self.in_tasks(requests, &runtime, &bare, move |service, url| async move {
                    service
                        .oneshot(get(url))
                        .await
                        .unwrap()
                        .collect()
                        .await
                        .unwrap()
                        .to_bytes()
                        .len()
                })
            },
        )
    }

    fn blocking(&self) -> Ratio {
        let ours = blocking::Client::with_parts(
            self.gate.clone(),
            Default::default(),
            self.resolver.clone(),
        );
        let connector = ureq::unversioned::transport::DefaultConnector::default();
        let bare = ureq::Agent::with_parts(
            ureq::Agent::config_builder().proxy(None).build(),
            connector,
            self.resolver.clone(),
        );
        self.compare(
            |requests| self.in_threads(requests, |url| ours.get(url).unwrap().body.len()),
            |requests| {
                self.in_threads(requests, |url| {
                    bare.get(url).call().unwrap().into_body().read_to_vec().unwrap().len()
                })
            },
        )
    }

    /// Each contender makes so many requests, and returns the bytes that it received.
    fn compare(&self, ours: impl Fn(usize) -> usize, bare: impl Fn(usize) -> usize) -> Ratio {
        let time = |contender: &dyn Fn(usize) -> usize| {
            // Idle connections close during the other's turn, so each opens its own before the clock starts.
            contender(SITES);
            let start = Instant::now();
            assert_eq!(contender(REQUESTS), REQUESTS * self.length);
            start.elapsed()
        };
        let (mut our_time, mut bare_time) = (Duration::MAX, Duration::MAX);
        for _ in 0..ROUNDS {
            (our_time, bare_time) = (our_time.min(time(&ours)), bare_time.min(time(&bare)));
        }
        let logged = self.gate.operator().log(None, None, None).count();
        if logged != ROUNDS * (SITES + REQUESTS) + SITES {
            return Err(format!("{logged} requests were logged").into());
        }
        let rate = |time: Duration| (REQUESTS as f64 / time.as_secs_f64()).round();
        eprintln!("requests a second: ours {}, bare {}", rate(our_time), rate(bare_time));
        Ok(bare_time.as_secs_f64() / our_time.as_secs_f64())
    }

    fn in_tasks<C, F>(
        &self,
        requests: usize,
        runtime: &Runtime,
        client: &C,
        get: impl Fn(C, String) -> F + Copy + Send + 'static,
    ) -> usize
    where
        C: Clone + Send + 'static,
        F: Future<Output = usize> + Send,
    {
        let next = Arc::new(AtomicUsize::new(0));
        let task = |_| {
            let (next, urls, client) = (next.clone(), self.urls.clone(), client.clone());
            runtime.spawn(async move {
                let mut bytes = 0;
                while let index = next.fetch_add(1, Ordering::Relaxed)
                    && index < requests
                {
                    bytes += get(client.clone(), urls[index % SITES].clone()).await;
                }
                bytes
            })
        };
        (0..TASKS)
            .map(task)
            .collect::<Vec<_>>()
            .into_iter()
            .map(|task| runtime.block_on(task).unwrap())
            .sum()
    }

    fn in_threads(&self, requests: usize, get: impl Fn(&str) -> usize + Sync) -> usize {
        let next = AtomicUsize::new(0);
        let indexes = || {
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&index| index < requests)
        };
        let work = || indexes().map(|index| get(&self.urls[index % SITES])).sum::<usize>();
        std::thread::scope(|scope| {
            [(); THREADS]
                .map(|()| scope.spawn(work))
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .sum()
        })
    }
}
