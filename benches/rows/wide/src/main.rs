//! Times each command at two sizes, a factor of ten apart: `bench-wide BINARY [SCALE] [NAME...]`. Needs nginx and GNU time.

mod bot;
mod crawls;
mod files;
mod state;

use std::path::Path;

use bot::{Bot, Timing};

/// A name, the larger size at a scale of 1, and the work at one size.
type Work = (&'static str, usize, fn(&Bot, usize) -> Vec<Timing>);

const WORK: [Work; 8] = [
    ("fetch", 10, crawls::cold_fetch),
    ("pages", 5000, crawls::one_shop),
    ("shops", 1000, crawls::many_shops),
    ("sitemaps", 1_000_000, crawls::sitemap_set),
    ("feed", 1_000_000, files::feed),
    ("access-log", 1_000_000, files::access_log),
    ("sites", 100_000, state::many_sites),
    ("requests", 1_000_000, state::many_requests),
];

fn main() {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let binary = Path::new(args.first().expect("the politebot binary")).canonicalize().unwrap();
    let scale: usize = args.get(1).map_or(1, |scale| scale.parse().expect("a whole number"));
    let is_wanted = |name: &str| args.len() <= 2 || args[2..].iter().any(|wanted| wanted == name);
    rlimit::increase_nofile_limit(1 << 16).ok();
    if is_wanted("responses") {
        files::responses();
    }
    for (name, size, work) in WORK.into_iter().filter(|(name, ..)| is_wanted(name)) {
        let size = size * scale;
        let [small, large] = [size / 10, size].map(|size| work(&Bot::new(&binary), size));
        for (small, large) in small.iter().zip(large) {
            println!(
                "{name} {size}, {}: {:.3} s, {} MB; a tenth: {:.3} s, {} MB; growth {:.1}",
                large.label,
                large.seconds,
                large.megabytes,
                small.seconds,
                small.megabytes,
                large.seconds / small.seconds
            );
        }
    }
}
