//! Judges from the shops' logs alone, with none of the product's code.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use crate::bots::{BACKOFF, PACES};
use crate::shop::{Answer, Hit, Notice, Shop};
use crate::world::{State, TRANSIT};
use crate::{DAY, END, HOUR};

/// How often each rule was put to the test. A simulation that never reaches a rule proves nothing about it.
#[derive(Debug, Default)]
pub struct Seen {
    requests: usize,
    full_minutes: usize,
    full_days: usize,
    crawl_delays: usize,
    retry_afters: usize,
    backoffs: usize,
    stops_in_a_row: usize,
    stops_in_a_day: usize,
    unheard: usize,
    pages_delivered: usize,
}

impl Seen {
    pub fn assert_every_rule_was_tested(&self) {
        let counts = [
            self.full_minutes,
            self.full_days,
            self.crawl_delays,
            self.retry_afters,
            self.backoffs,
        ];
        // Ten refusals in a day with no three in a row are too rare for a shortened run.
        let rare = self.stops_in_a_day + usize::from(cfg!(debug_assertions));
        let more = [self.stops_in_a_row, rare, self.unheard, self.pages_delivered];
        assert!(counts.iter().chain(&more).all(|&count| count > 0), "{self:?}");
    }
}

type Verdict = Result<(), String>;

fn require(holds: bool, promise: &str, log: &[Hit], index: usize) -> Verdict {
    let lines = || {
        log[index.saturating_sub(5)..=index]
            .iter()
            .map(|hit| format!("\n  {hit:?}"))
            .collect::<String>()
    };
    if holds { Ok(()) } else { Err(format!("{promise}, at the last of:{}", lines())) }
}

fn bot_and_pace(hit: &Hit) -> (&str, (u64, usize, usize)) {
    let (bot, pace) = hit.agent.split_once('/').unwrap();
    (bot, PACES[pace.parse::<usize>().unwrap()])
}

pub fn check(world: &State, seen: &mut Seen) -> Verdict {
    for (index, shop) in world.shops.iter().enumerate() {
        seen.requests += shop.log.len();
        seen.unheard += shop.log.iter().filter(|hit| !hit.heard).count();
        let checks = [pace, robots, pauses, stops, thrift];
        let verdict = checks.iter().try_for_each(|check| check(shop, seen));
        verdict
            .and_then(|()| progress(shop, &world.views, seen))
            .map_err(|breach| format!("shop {index}: {breach}"))?;
    }
    Ok(())
}

fn pace(Shop { log, .. }: &Shop, seen: &mut Seen) -> Verdict {
    for (index, hit) in log.iter().enumerate().skip(1) {
        let (before, (_, (gap, per_minute, per_day))) = (&log[index - 1], bot_and_pace(hit));
        require(hit.start >= before.end, "two requests at once", log, index)?;
        require(hit.start >= before.end + Duration::from_millis(gap), "a short gap", log, index)?;
        let slowed = (2 * (before.end - before.start)).min(Duration::from_secs(60));
        require(
            !before.heard || hit.start >= before.end + slowed,
            "no slowing for a slow site",
            log,
            index,
        )?;
        for (window, cap, full) in [
            (Duration::from_secs(60), per_minute, &mut seen.full_minutes),
            (DAY, per_day, &mut seen.full_days),
        ] {
            // A site may log a request at its start or at its end.
            let count = index + 1
                - log[..index].partition_point(|earlier| earlier.end + window < hit.start);
            require(count <= cap, &format!("{count} requests within {window:?}"), log, index)?;
            *full += usize::from(count == cap);
        }
    }
    Ok(())
}

fn robots(Shop { log, .. }: &Shop, seen: &mut Seen) -> Verdict {
    // For each bot and origin: the last robots.txt that it heard, and any since that it may have.
    let mut readings: HashMap<(&str, bool), Vec<&Hit>> = HashMap::new();
    for (index, hit) in log.iter().enumerate() {
        let known = readings.entry((bot_and_pace(hit).0, hit.at_www)).or_default();
        if hit.path == "/robots.txt" {
            // A first failure is only noted once its retry has failed too.
            known.retain(|_| !hit.heard || hit.answer != Answer::Good);
            known.push(hit);
            continue;
        }
        require(!hit.path.starts_with("/cart"), "the cart", log, index)?;
        let fresh: Vec<_> = known
            .iter()
            .filter(|robots| robots.answer == Answer::Good && hit.start <= robots.start + DAY)
            .collect();
        require(!fresh.is_empty(), "no robots.txt from the last day", log, index)?;
        let allows =
            |robots: &&&Hit| robots.rules.disallow.is_none_or(|path| !hit.path.starts_with(path));
        require(fresh.iter().any(allows), "a disallowed address", log, index)?;
        let delay = fresh.iter().map(|robots| robots.rules.delay).min().unwrap();
        require(hit.start >= log[index - 1].end + delay, "Crawl-delay", log, index)?;
        seen.crawl_delays += usize::from(!delay.is_zero());
    }
    Ok(())
}

fn pauses(Shop { log, .. }: &Shop, seen: &mut Seen) -> Verdict {
    let (mut silent_until, mut failures) = (Duration::ZERO, 0);
    for (index, hit) in log.iter().enumerate() {
        require(hit.start >= silent_until, "Retry-After", log, index)?;
        if failures > 0 {
            let backoff = (BACKOFF * 2u32.pow((failures - 1).min(12))).min(HOUR);
            require(
                hit.start >= log[index - 1].end + backoff,
                &format!("a back-off of {backoff:?}"),
                log,
                index,
            )?;
            seen.backoffs += 1;
        }
        match hit.answer {
            Answer::Error | Answer::Refusal if hit.heard => failures += 1,
            Answer::Good => failures = 0,
            _ => {}
        }
        if hit.heard && !hit.retry_after.is_zero() {
            silent_until = silent_until.max(hit.end + hit.retry_after);
            seen.retry_afters += 1;
        }
    }
    Ok(())
}

fn stops(Shop { log, notices, .. }: &Shop, seen: &mut Seen) -> Verdict {
    let (mut notices, mut stopped_from) = (notices.iter().peekable(), None);
    let (mut in_a_row, mut refusals) = (0, Vec::new());
    for (index, hit) in log.iter().enumerate() {
        while let Some(&(at, notice)) = notices.next_if(|(at, _)| *at <= hit.start) {
            match notice {
                Notice::Resumed => (stopped_from, in_a_row, refusals) = (None, 0, Vec::new()),
                // A request that the gate had just let go still arrives.
                Notice::Stopped | Notice::OptedOut => {
                    stopped_from = stopped_from.or(Some(at + TRANSIT))
                }
            }
        }
        require(
            stopped_from.is_none_or(|from| hit.start <= from),
            "a request to a stopped site",
            log,
            index,
        )?;
        if hit.answer == Answer::Refusal && hit.heard {
            in_a_row += 1;
            refusals.retain(|&at| hit.end + Duration::from_secs(60) < at + DAY);
            refusals.push(hit.end);
            seen.stops_in_a_row += usize::from(in_a_row == 3);
            seen.stops_in_a_day += usize::from(in_a_row < 3 && refusals.len() == 10);
            stopped_from =
                stopped_from.or((in_a_row >= 3 || refusals.len() >= 10).then_some(hit.end));
        } else if hit.answer == Answer::Good
            && !["/robots.txt", "/sitemap.xml"].contains(&&*hit.path)
        {
            in_a_row = 0;
        }
    }
    Ok(())
}

/// Long after the last change, no bot asks twice within a few days for a page whose date stands still.
fn thrift(Shop { log, .. }: &Shop, _: &mut Seen) -> Verdict {
    let mut asked = HashSet::new();
    // Redirects lead to the first two products as well.
    let is_dated = |hit: &Hit| {
        hit.path
            .strip_prefix("/products/p")
            .is_some_and(|number| number.parse::<u32>().unwrap() > 1)
    };
    let mut late =
        log.iter().enumerate().filter(|(_, hit)| hit.start > END - 6 * DAY && is_dated(hit));
    late.try_for_each(|(index, hit)| {
        require(asked.insert((bot_and_pace(hit).0, &hit.path)), "fetched twice", log, index)
    })
}

/// In the end, each application holds exactly the shop's allowed products, at today's prices.
fn progress(shop: &Shop, views: &[BTreeMap<String, String>], seen: &mut Seen) -> Verdict {
    let has_opted_out = shop.notices.iter().any(|(_, notice)| *notice == Notice::OptedOut);
    let counts = |path: &str| {
        path.starts_with("/products/")
            && (has_opted_out || shop.rules.disallow.is_none_or(|start| !path.starts_with(start)))
    };
    let offered = shop.catalogue.items.iter().filter(|(path, _)| counts(path) && !has_opted_out);
    let offered: BTreeMap<&str, &str> =
        offered.map(|(path, item)| (path.as_str(), item.price.as_str())).collect();
    for view in views {
        let of_shop = view.iter().filter_map(|(url, price)| {
            Some((url.strip_prefix(&shop.catalogue.origin)?, price.as_str()))
        });
        let held: BTreeMap<&str, &str> = of_shop.filter(|(path, _)| counts(path)).collect();
        if let Some(path) =
            held.keys().chain(offered.keys()).find(|path| held.get(*path) != offered.get(*path))
        {
            return Err(format!(
                "{path} is {:?} in the shop and {:?} in an application",
                offered.get(path),
                held.get(path)
            ));
        }
        seen.pages_delivered += held.len();
    }
    Ok(())
}
