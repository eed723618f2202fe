//! Whole runs against shops on loopback, on a simulated clock.

mod crashes;
mod feeds;
mod images;
mod pages;
mod presence;
mod real_servers;
mod sitemaps;
mod terms;

use std::time::{Duration, SystemTime};

use mock_shop::Shop;
use politebot_client::blocking::Client;
use politebot_crawl::{Crawl, Report, Summary};
use politebot_gate::{Clock, Decision, Gate};
use politebot_store::Memory;

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);

/// One shop and one state. The clock starts on Saturday 2027-01-02 at 12:00 UTC.
struct Scene {
    clock: Clock,
    store: Memory,
    shop: Shop,
    /// Added to the policy.
    policy: String,
}

/// What one run came to.
struct Ran {
    reports: Vec<Report>,
    summary: Summary,
}

impl Scene {
    fn new(products: usize) -> Self {
        let clock = Clock::dangerously_simulated(
            SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_891_200),
        );
        Self { clock, store: Memory::new(), shop: Shop::start(products), policy: String::new() }
    }

    /// Gives the shop a `[[site]]` with these lines.
    fn list_site(&mut self, lines: &str) {
        self.policy += &format!("\n[[site]]\nhost = '{}'\n{lines}", self.shop.host());
    }

    fn client(&self) -> Client {
        let policy = format!(
            "bot.user_agent = 'ExampleBot/0.1'\nnetwork.allow_private = true\n{}",
            self.policy
        );
        Client::with_gate(
            Gate::builder(policy.parse().unwrap(), self.store.clone())
                .clock(self.clock.clone())
                .build()
                .unwrap(),
        )
    }

    /// A run by a new process, with the shop's log cleared first.
    fn run(&self) -> Ran {
        self.run_at(&self.shop.host())
    }

    fn run_at(&self, address: &str) -> Ran {
        self.drive(Crawl::new(&self.client(), address).unwrap())
    }

    fn drive(&self, mut crawl: Crawl<Client>) -> Ran {
        self.shop.clear_log();
        Ran {
            reports: crawl.blocking().map(Result::unwrap).collect(),
            summary: crawl.summary().clone(),
        }
    }

    fn run_after(&self, pause: Duration) -> Ran {
        self.clock.skip(pause);
        self.run()
    }

    /// The last part of each product page's address, in the order requested.
    fn requested(&self) -> Vec<String> {
        self.shop.pages().iter().map(|path| last_part(path).to_owned()).collect()
    }
}

impl Ran {
    /// Such as `new p0`.
    fn news(&self) -> Vec<String> {
        self.reports
            .iter()
            .map(|report| format!("{} {}", report.outcome.as_str(), last_part(&report.url)))
            .collect()
    }

    fn reasons(&self) -> String {
        self.reports
            .iter()
            .filter_map(|report| report.outcome.error())
            .map(|error| format!("{error}\n"))
            .collect()
    }
}

fn last_part(address: &str) -> &str {
    address.rsplit('/').next().unwrap()
}

fn person() -> Decision {
    Decision::new("operator", "checked").unwrap()
}
