//! Tests of the public API.

mod cases;
mod differential;
mod files;
mod hostile;
mod lint;
mod pace;
mod signals;

use politebot_robots::{Robots, Verdict};

fn parse(body: impl AsRef<[u8]>) -> Robots {
    Robots::parse(body.as_ref(), "ExampleBot")
}

/// Asks often enough for the index to be built, which must not change the answer.
fn check(robots: &Robots, address: &str) -> Verdict {
    let first = robots.check(address);
    for _ in 0..40 {
        assert_eq!(robots.check(address), first, "{address}");
    }
    first
}
