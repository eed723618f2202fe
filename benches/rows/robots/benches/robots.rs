//! Parsing and checking a shop-like file.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use politebot_robots::Robots;

fn robots(c: &mut Criterion) {
    let rules =
        (0..25).map(|n| format!("Disallow: /private-{n}/\nDisallow: /collections/*filter{n}=\n"));
    let body = format!("User-agent: *\n{}", rules.collect::<String>());
    c.bench_function("parse", |b| {
        b.iter(|| Robots::parse(black_box(body.as_bytes()), "ExampleBot"))
    });

    let robots = Robots::parse(body.as_bytes(), "ExampleBot");
    for (name, url) in [
        ("check allowed", "https://shop.example/products/blue-widget-42"),
        ("check denied", "https://shop.example/collections/tools?filter7=red"),
    ] {
        c.bench_function(name, |b| b.iter(|| robots.check(black_box(url))));
    }
}

criterion_group!(benches, robots);
criterion_main!(benches);
