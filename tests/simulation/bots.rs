//! The workers, their operator, and fate.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use politebot::gate::SiteState;
use politebot::store::Store;
use politebot::{Crawl, Decision, Gate, Outcome, Policy, Site};

use crate::faults::Unreliable;
use crate::shop::{Mood, Notice, Rules};
use crate::world::{Net, Task, World};
use crate::{DAY, END, HOUR, STORM};

const SHOPS: usize = 8;
const WORKERS: usize = 3;
const BOTS: [&str; 2] = ["PriceBot", "StockBot"];
pub const BACKOFF: Duration = Duration::from_secs(20);

/// Gap in milliseconds, and caps for a minute and a day. A user agent's version says which applies.
pub const PACES: [(u64, usize, usize); 4] =
    [(7500, 8, 3000), (1000, 6, 250), (0, 20, 90), (3000, 100, 140)];

fn gate(world: &World, bot: &str, pace: usize, store: impl Store) -> Gate {
    let (mut policy, (gap, per_minute, per_day)) =
        (Policy::builder(&format!("{bot}/{pace}")), PACES[pace]);
    (policy.pace.min_gap, policy.pace.backoff) = (Duration::from_millis(gap), BACKOFF);
    (policy.pace.per_minute, policy.pace.per_day) = (per_minute as u32, per_day as u32);
    policy.log.keep = 3 * DAY;
    Gate::builder(policy.build().unwrap(), store).clock(world.clock.clone()).build().unwrap()
}

/// A process, with a task for each shop.
struct Worker {
    bot: usize,
    gate: Gate,
    is_dead: Arc<AtomicBool>,
    tasks: Vec<Task>,
}

impl Worker {
    fn start(world: &World, bot: usize, rival: &Gate) -> Self {
        let is_dead = Arc::new(AtomicBool::new(false));
        let store =
            Unreliable { world: world.clone(), is_dead: is_dead.clone(), rival: rival.clone() };
        // Once the storm is over, all agree on a pace that leaves room for every page.
        let pace = if world.now() < STORM { world.pick(PACES.len()) } else { 0 };
        let mut worker =
            Self { bot, gate: gate(world, BOTS[bot], pace, store), is_dead, tasks: Vec::new() };
        worker.tasks = (0..SHOPS).map(|shop| worker.task(world, shop)).collect();
        worker
    }

    fn task(&self, world: &World, shop: usize) -> Task {
        let (net, bot) =
            (Net { world: world.clone(), gate: self.gate.clone(), unstored: None }, self.bot);
        Task::new(world.now() + world.up_to(Duration::from_secs(20)), async move {
            loop {
                crawl(&net, bot, shop).await;
                // Mostly on the same beat, as under cron, so that workers meet.
                let beat = 8 * HOUR.as_secs();
                net.world
                    .sleep(
                        Duration::from_secs(beat - net.world.now().as_secs() % beat)
                            + net.world.up_to(HOUR / 30),
                    )
                    .await;
            }
        })
    }
}

async fn crawl(net: &Net, bot: usize, shop: usize) {
    let mut crawl = Crawl::new(net, &format!("shop{shop}.example")).unwrap();
    while let Ok(Some(report)) = crawl.next().await {
        // A crash here loses the report.
        net.world.sleep(Duration::from_millis(10)).await;
        let view = &mut net.world.lock().views[bot];
        match report.outcome {
            Outcome::New | Outcome::Changed => drop(
                view.insert(
                    report.url,
                    report
                        .products
                        .iter()
                        .flat_map(|product| product.price)
                        .map(|price| price.to_string())
                        .collect(),
                ),
            ),
            Outcome::Removed => drop(view.remove(&report.url)),
            _ => {}
        }
    }
}

pub fn simulate(seed: u64) -> World {
    let world = World::new(seed, SHOPS);
    // A process cannot know of a jump ahead from before it started, so worlds with such jumps have no restarts.
    let jumps_ahead = seed % 4 == 3;
    let office = gate(&world, "OfficeBot", 1, world.store.clone());
    let mut workers: Vec<Worker> =
        (0..WORKERS).map(|index| Worker::start(&world, index / 2, &office)).collect();
    let (mut fate, mut is_calm) =
        (Task::new(Duration::ZERO, fate(world.clone(), office.clone(), jumps_ahead)), false);
    while world.now() < END {
        let places = (0..WORKERS).flat_map(|worker| (0..SHOPS).map(move |shop| (worker, shop)));
        let (index, shop) =
            places.min_by_key(|&(worker, shop)| workers[worker].tasks[shop].wake).unwrap();
        let worker = &mut workers[index];
        if fate.wake <= worker.tasks[shop].wake {
            world.poll(&mut fate);
            continue;
        }
        world.poll(&mut worker.tasks[shop]);
        if !jumps_ahead && world.strikes(0.0003) {
            worker.is_dead.store(true, Ordering::Relaxed);
            *worker = Worker::start(&world, worker.bot, &office);
        } else if world.strikes(0.001) {
            worker.tasks[shop] = worker.task(&world, shop);
        }
        if !is_calm && world.now() > STORM + 2 * DAY {
            workers
                .iter_mut()
                .for_each(|worker| *worker = Worker::start(&world, worker.bot, &office));
            is_calm = true;
        }
    }
    world
}

/// Changes shops, takes the store down, sets the clock, and plays the operator.
async fn fate(world: World, office: Gate, jumps_ahead: bool) {
    let (operator, decision) =
        (office.operator(), Decision::new("the operator", "simulated").unwrap());
    let mut clock_set = Duration::ZERO;
    loop {
        // Often while the workers are at it.
        let beat = Duration::from_secs(HOUR.as_secs() - world.now().as_secs() % HOUR.as_secs());
        world.sleep(beat + world.up_to(HOUR / 12)).await;
        for index in 0..SHOPS {
            let site: Site = format!("shop{index}.example").parse().unwrap();
            let notice = match operator.status(&site).unwrap().state {
                SiteState::Stopped if world.pick(8) == 0 => {
                    operator.resume(&site, &decision).map(|_| Notice::Resumed).ok()
                }
                SiteState::Stopped | SiteState::OptedOut => None,
                _ if index == 0 && world.strikes(0.001) => {
                    operator.opt_out(&site, &decision).map(|_| Notice::OptedOut).ok()
                }
                _ if world.strikes(0.004) => {
                    operator.stop(&site, &decision).map(|_| Notice::Stopped).ok()
                }
                _ => None,
            };
            let (changes, state) = (world.strikes(0.7), &mut *world.lock());
            let shop = &mut state.shops[index];
            shop.notices.extend(notice.map(|notice| (world.now(), notice)));
            if changes {
                shop.change(&mut state.rng);
            } else if world.now() >= STORM {
                (shop.mood, shop.rules) = (
                    Mood::Fine,
                    Rules {
                        disallow: shop.rules.disallow.filter(|path| *path != "/"),
                        ..shop.rules
                    },
                );
            }
        }
        if world.strikes(0.05) {
            let until = world.now() + world.up_to(HOUR / 6);
            world.lock().store_down_until = until;
        }
        // Far enough apart that every worker has seen the clock in between.
        if world.now() > clock_set + DAY && world.strikes(0.05) {
            let step = world.up_to([Duration::from_secs(10), HOUR, 3 * DAY][world.pick(3)]);
            world.clock.set(if jumps_ahead && world.pick(2) == 0 {
                world.clock.now() + step
            } else {
                world.clock.now() - step
            });
            clock_set = world.now();
        }
    }
}
