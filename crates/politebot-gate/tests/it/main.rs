//! The gate alone, on a simulated clock. What a shop sees of it over real sockets is tested with the clients.

mod addresses;
mod leases;
mod operator;
mod policy;
mod windows;

use std::time::{Duration, SystemTime};

use mock_shop::{Catalogue, Reply};
use politebot_gate::{Clock, Decision, Error, Fetch, Gate, Request, Response, Site, Step};
use politebot_store::Memory;

const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(86_400);

/// Gates that share a state and a clock, which starts on Saturday 2027-01-02 at 12:00 UTC.
struct Bench {
    clock: Clock,
    store: Memory,
}

impl Bench {
    fn new() -> Self {
        Self {
            clock: Clock::dangerously_simulated(
                SystemTime::UNIX_EPOCH + Duration::from_secs(1_798_891_200),
            ),
            store: Memory::new(),
        }
    }

    fn gate(&self, policy: &str) -> Gate {
        self.gate_as("ExampleBot/0.1", policy)
    }

    fn gate_as(&self, agent: &str, policy: &str) -> Gate {
        let policy = format!("bot.user_agent = {agent:?}\n{policy}").parse().unwrap();
        Gate::builder(policy, self.store.clone()).clock(self.clock.clone()).build().unwrap()
    }
}

fn site(name: &str) -> Site {
    name.parse().unwrap()
}

fn person() -> Decision {
    Decision::new("operator", "checked").unwrap()
}

fn answer(fetch: &mut Fetch, reply: Reply) {
    fetch.read(reply.into_http().unwrap().map(std::io::Cursor::new));
}

/// Waits and reads robots.txt until the request itself is let go, and leaves that unanswered.
fn until_sent(gate: &Gate, request: Request) -> Result<Fetch, Error> {
    let mut fetch = gate.fetch(request);
    loop {
        match fetch.step()? {
            Step::Send(_) if fetch.was_sent() => return Ok(fetch),
            Step::Send(_) => answer(&mut fetch, Catalogue::new("", 0).answer("/robots.txt", None)),
            Step::Wait(wait) => assert!(gate.clock().skip(wait.duration)),
            Step::Done(_) => panic!("done without a request"),
        }
    }
}

fn get_answered(gate: &Gate, address: &str, reply: Reply) -> Result<Response, Error> {
    let mut fetch = until_sent(gate, Request::get(address)?)?;
    answer(&mut fetch, reply);
    match fetch.step()? {
        Step::Done(response) => Ok(response),
        other => panic!("{other:?}"),
    }
}

/// The word for what came of a GET that the site would answer well.
fn outcome(gate: &Gate, address: &str) -> &'static str {
    get_answered(gate, address, Reply::ok("")).map_or_else(|error| error.outcome(), |_| "fetched")
}
