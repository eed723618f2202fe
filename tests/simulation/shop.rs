//! Shops that change, fail and refuse, and log what they see.

use std::time::Duration;

use fastrand::Rng;
use mock_shop::{Catalogue, Reply};

use crate::world::World;

pub struct Shop {
    pub catalogue: Catalogue,
    pub rules: Rules,
    pub mood: Mood,
    pub log: Vec<Hit>,
    /// What the operator has told the shop.
    pub notices: Vec<(Duration, Notice)>,
    edits: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notice {
    Stopped,
    Resumed,
    OptedOut,
}

/// What its robots.txt says.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    pub disallow: Option<&'static str>,
    pub delay: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mood {
    Fine,
    Slow,
    Flaky,
    Down,
    Throttling,
    /// Refuses this percentage of pages.
    Refusing(u32),
    RefusingAll,
    Stalling,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Good,
    Redirect,
    Error,
    Refusal,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub start: Duration,
    pub end: Duration,
    pub agent: String,
    /// The same site, but an origin with a robots.txt of its own.
    pub at_www: bool,
    pub path: String,
    pub answer: Answer,
    pub retry_after: Duration,
    pub rules: Rules,
    /// Whether the bot lived to store the answer within its lease. Only then can the answer bind it.
    pub heard: bool,
}

impl Shop {
    pub fn new(index: usize, shops: usize, rng: &mut Rng) -> Self {
        let mut catalogue =
            Catalogue::new(&format!("https://shop{index}.example"), rng.usize(5..50));
        // First in the sitemap, so that they stand in the way of all others.
        for n in 0..rng.usize(0..5) {
            catalogue.set(&format!("/a-broken/{n}"), "1.00", None);
            catalogue.routes.insert(format!("/a-broken/{n}"), Reply::status(500));
        }
        let elsewhere = format!("https://www.shop{}.example/products/p0", (index + 1) % shops);
        for (path, target) in [
            ("/moved/in", "/products/p1"),
            ("/moved/out", &elsewhere),
            ("/moved/away", "/cart/add"),
            ("/cart/add", "/"),
        ] {
            catalogue.set(path, "1.00", Some("2026-01-01T00:00:00Z"));
            catalogue.routes.insert(path.into(), Reply::redirect(target));
        }
        (0..3).for_each(|n| catalogue.set(&format!("/products/undated{n}"), "1.00", None));
        Self {
            catalogue,
            rules: Rules::default(),
            mood: Mood::Fine,
            log: Vec::new(),
            notices: Vec::new(),
            edits: 0,
        }
    }

    /// Changes a price, adds or drops a product, or changes robots.txt or the shop's mood.
    pub fn change(&mut self, rng: &mut Rng) {
        self.edits += 1;
        let path = format!("/products/p{}", rng.usize(2..60));
        let date = format!(
            "2026-12-01T{:02}:{:02}:{:02}Z",
            self.edits / 3600,
            self.edits / 60 % 60,
            self.edits % 60
        );
        match rng.usize(..10) {
            0 => drop(self.catalogue.items.remove(&path)),
            1 => {
                let disallow = rng
                    .choice([None, None, Some("/products/p1"), Some("/products/p2"), Some("/")])
                    .unwrap();
                self.rules = Rules {
                    disallow,
                    delay: Duration::from_secs(rng.choice([0, 0, 3, 20, 45]).unwrap()),
                };
            }
            2..5 => {
                let moods = [
                    Mood::Slow,
                    Mood::Flaky,
                    Mood::Down,
                    Mood::Throttling,
                    Mood::Refusing(25),
                    Mood::Refusing(100),
                    Mood::RefusingAll,
                ];
                self.mood = if rng.bool() {
                    Mood::Fine
                } else {
                    *rng.choice(&[&moods[..], &[Mood::Stalling]].concat()).unwrap()
                };
            }
            _ => self.catalogue.set(&path, &format!("{}.00", self.edits), Some(&date)),
        }
    }

    fn reply(&mut self, path: &str, known_tag: Option<&str>, rng: &mut Rng) -> Reply {
        let Rules { disallow, delay } = self.rules;
        self.catalogue.robots = format!(
            "User-agent: *\nDisallow: {}\nCrawl-delay: {}\n",
            disallow.unwrap_or(""),
            delay.as_secs()
        );
        let refusal = |rng: &mut Rng| match rng.usize(..3) {
            0 => Reply::status(403),
            1 => Reply::close(),
            _ => Reply::status(202).header("x-amzn-waf-action", "challenge"),
        };
        let is_page = path != "/robots.txt" && path != "/sitemap.xml";
        let mut reply = match self.mood {
            Mood::Down => Reply::status(503),
            Mood::Flaky if rng.usize(..3) == 0 => Reply::status(500),
            Mood::Throttling if rng.usize(..6) == 0 => {
                Reply::status(rng.choice([429, 503]).unwrap())
                    .header("retry-after", &rng.choice([90, 280, 7000]).unwrap().to_string())
            }
            Mood::Refusing(percent) if is_page && rng.u32(..100) < percent => refusal(rng),
            Mood::RefusingAll => refusal(rng),
            _ => self.catalogue.answer(path, known_tag),
        };
        reply.delay = Duration::from_millis(match self.mood {
            Mood::Slow => rng.u64(2000..20_000),
            Mood::Stalling if rng.bool() => 600_000,
            _ => rng.u64(0..200),
        });
        reply
    }
}

impl World {
    /// Logs a request's arrival. Returns its shop and log line, and what the shop will answer.
    pub fn serve(&self, request: &http::Request<()>) -> ((usize, usize), Reply) {
        let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap());
        let index: usize = request
            .uri()
            .host()
            .unwrap()
            .trim_matches(|c: char| !c.is_ascii_digit())
            .parse()
            .unwrap();
        let (state, path) = (&mut *self.lock(), request.uri().path());
        let shop = &mut state.shops[index];
        let mut reply = shop.reply(path, header("if-none-match"), &mut state.rng);
        // The office gets in between another's read and commit, where no time passes.
        if header("user-agent").unwrap().starts_with("Office") {
            reply.delay = Duration::ZERO;
        }
        let answer = match reply.status {
            _ if reply.delay > crate::world::TIMEOUT => Answer::Error,
            0 | 202 | 403 | 429 => Answer::Refusal,
            302 => Answer::Redirect,
            500.. => Answer::Error,
            _ => Answer::Good,
        };
        shop.log.push(Hit {
            start: self.now(),
            end: self.now(),
            agent: header("user-agent").unwrap().to_owned(),
            at_www: request.uri().host().unwrap().starts_with("www."),
            path: path.to_owned(),
            answer,
            retry_after: Duration::from_secs(
                reply.get("retry-after").map_or(0, |seconds| seconds.parse().unwrap()),
            ),
            rules: shop.rules,
            heard: false,
        });
        ((index, shop.log.len() - 1), reply)
    }
}
