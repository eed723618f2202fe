//! The `robots-*` rows.

mod heap;

use std::error::Error;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, panic};

use harness::{Ratio, race};
use politebot_robots::{MAX_BYTES, Robots};

const BOT: &str = "ExampleBot";

struct Site {
    body: String,
    paths: Vec<String>,
}

impl Site {
    fn count_allowed<'a>(
        &'a self,
        checks: usize,
        mut allows: impl FnMut(&'a str) -> bool,
    ) -> usize {
        self.paths.iter().cycle().take(checks).filter(|path| allows(path)).count()
    }
}

/// Parses a file, makes so many checks, and counts the allowed.
type Reader = fn(&Site, usize) -> usize;

fn ours(site: &Site, checks: usize) -> usize {
    let robots = Robots::parse(site.body.as_bytes(), BOT);
    site.count_allowed(checks, |path| robots.check(path).allowed)
}

const PEERS: [(&str, Reader); 5] = [
    ("fast-robots, compiled", |site, checks| {
        let robots = fast_robots::RobotsTxt::parse(&site.body);
        let matcher = robots.matcher();
        site.count_allowed(checks, |path| matcher.is_allowed(BOT, path))
    }),
    ("fast-robots", |site, checks| {
        let robots = fast_robots::RobotsTxt::parse(&site.body);
        site.count_allowed(checks, |path| robots.is_allowed(BOT, path))
    }),
    ("robotxt", |site, checks| {
        let robots = robotxt::Robots::parse(site.body.as_bytes(), BOT);
        site.count_allowed(checks, |path| robots.is_allowed(path))
    }),
    ("texting_robots", |site, checks| {
        match texting_robots::Robot::new(BOT, site.body.as_bytes()) {
            Ok(robots) => site.count_allowed(checks, |path| robots.allowed(path)),
            Err(_) => checks,
        }
    }),
    ("robotstxt", |site, checks| {
        let mut matcher = robotstxt::DefaultMatcher::default();
        site.count_allowed(checks, |path| {
            matcher.one_agent_allowed_by_robots(&site.body, BOT, path)
        })
    }),
];

fn main() -> ExitCode {
    harness::run(&[
        ("robots-1", || against_fastest(&real_sites()?, 1, 40)),
        ("robots-100", || against_fastest(&real_sites()?, 100, 8)),
        ("robots-10000", || against_fastest(&real_sites()?, 10_000, 1)),
        ("robots-wild", || against_fastest(&[wild_site()], 2_000, 2)),
        ("robots-heap", heap_against_robotxt),
    ])
}

fn shop_path(n: usize) -> String {
    match n % 4 {
        0 => format!("/products/blue-widget-{}", n * 37),
        1 => format!("/collections/garden-tools?page={n}&sort_by=price"),
        2 => format!("/de/zubeh%C3%B6r/artikel-{}.html", n * 101),
        _ => format!("/blog/2026/{n}/how-to-choose-a-servo-for-your-buggy"),
    }
}

/// The real files that every peer can take. Half of the paths come from a file's own rules.
fn real_sites() -> Result<Vec<Site>, Box<dyn Error>> {
    let folder = harness::corpus()?.join("robots");
    let mut sites = Vec::new();
    for line in fs::read_to_string(folder.join("real-checks.jsonl"))?.lines() {
        let case: serde_json::Value = serde_json::from_str(line)?;
        let file = folder.join("real").join(case["file"].as_str().ok_or("a case has no file")?);
        let Ok(body) = String::from_utf8(fs::read(file)?) else { continue };
        let own = case["paths"]
            .as_array()
            .ok_or("a case has no paths")?
            .iter()
            .filter_map(|path| path.as_str());
        let paths = own
            .rev()
            .cycle()
            .take(50)
            .zip(sites.len()..)
            .flat_map(|(own, n)| [own.to_owned(), shop_path(n)]);
        let site = Site { paths: paths.collect(), body };
        if panic::catch_unwind(|| PEERS[4].1(&site, 1)).is_ok() {
            sites.push(site);
        }
    }
    Ok(sites)
}

/// As many rules as fit, all starting with `/*`. One path in four is denied.
fn wild_site() -> Site {
    let word = |n: usize| {
        (0..6).map(move |k| char::from(b'a' + (n * 2_654_435_761 / 29_usize.pow(k) % 26) as u8))
    };
    let (mut body, mut paths) = ("User-agent: *\n".to_owned(), Vec::new());
    for n in 0.. {
        let word: String = word(n + 1).collect();
        let (rule, denied) = match n % 4 {
            0 => (format!("/*/{word}/"), format!("/shop/{word}/item")),
            1 => (format!("/*?{word}="), format!("/shop/list?{word}=1")),
            2 => (format!("/*{word}*.html$"), format!("/shop/{word}/item.html")),
            _ => (format!("/*-{n}-*{word}"), format!("/shop/item-{n}-red-{word}")),
        };
        let line = format!("Disallow: {rule}\n");
        if body.len() + line.len() > MAX_BYTES {
            break;
        }
        body.push_str(&line);
        if n % 41 == 0 {
            paths.extend([denied, shop_path(n), shop_path(n + 1), shop_path(n + 2)]);
        }
    }
    Site { body, paths }
}

/// The peer that gets through a sample first. One that has fallen behind is not waited for.
fn fastest_peer(sites: &[Site], checks: usize) -> (&'static str, Reader) {
    let mut best = (Duration::MAX, PEERS[0]);
    let step = (sites.len() * checks).div_ceil(1_000_000);
    let rounds = if checks == 1 { 3 } else { 1 };
    for (name, peer) in PEERS.into_iter().cycle().take(rounds * PEERS.len()) {
        let start = Instant::now();
        let in_time = sites.iter().step_by(step).all(|site| {
            // A short trial spares minutes of waiting on one large file.
            let is_hopeless = checks > 1000 && {
                let [one, few] = race(1, [&mut || _ = peer(site, 1), &mut || _ = peer(site, 11)]);
                few.saturating_sub(one) * (checks / 10) as u32 / 4 > best.0
            };
            !is_hopeless
                && std::hint::black_box(peer(site, checks)) <= checks
                && start.elapsed() < best.0
        });
        if in_time {
            best = (start.elapsed(), (name, peer));
        }
    }
    best.1
}

fn against_fastest(sites: &[Site], checks: usize, rounds: usize) -> Ratio {
    let (name, peer) = fastest_peer(sites, checks);
    let (mut our_time, mut their_time, mut differing) = (Duration::ZERO, Duration::ZERO, 0);
    // Turns are short, so that a noisy spell hits both.
    for batch in sites.chunks(20_000 / checks) {
        let run = |reader: Reader| batch.iter().map(|site| reader(site, checks)).sum::<usize>();
        let (mut we_allow, mut they_allow) = (0, 0);
        let [us, them] =
            race(rounds, [&mut || we_allow = run(ours), &mut || they_allow = run(peer)]);
        (our_time, their_time) = (our_time + us, their_time + them);
        differing += we_allow.abs_diff(they_allow);
    }
    let (files, total) = (sites.len() as u32, sites.len() * checks);
    eprintln!(
        "{files} files, {checks} checks each: {:.2?} a file, {name} {:.2?}",
        our_time / files,
        their_time / files
    );
    if differing * 50 > total {
        return Err(format!("the counts of allowed paths differ by {differing} of {total}").into());
    }
    Ok(their_time.div_duration_f64(our_time))
}

fn heap_against_robotxt() -> Ratio {
    let sites = real_sites()?;
    let (mut our_bytes, mut their_bytes) = (0, 0);
    for site in &sites {
        our_bytes += heap::kept_by(|| {
            let robots = Box::new(Robots::parse(site.body.as_bytes(), BOT));
            (site.count_allowed(100, |path| robots.check(path).allowed), robots)
        });
        their_bytes += heap::kept_by(|| {
            let robots = Box::new(robotxt::Robots::parse(site.body.as_bytes(), BOT));
            (site.count_allowed(100, |path| robots.is_allowed(path)), robots)
        });
    }
    let files = sites.len() as isize;
    eprintln!("heap kept: {} bytes a file, robotxt {}", our_bytes / files, their_bytes / files);
    Ok(their_bytes as f64 / our_bytes as f64)
}
