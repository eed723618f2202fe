use std::hint::black_box;
use std::time::{Duration, SystemTime};

use criterion::{Criterion, criterion_group, criterion_main};
use http::{HeaderMap, StatusCode};
use politebot_budget::{Answer, Limiter, Limits, Silence};
use politebot_refusal::classify;

fn decisions(criterion: &mut Criterion) {
    let (limiter, mut now) = (Limiter::new(Limits::default()), SystemTime::now());
    criterion.bench_function("start and finish", |bencher| {
        bencher.iter(|| {
            now += Duration::from_secs(30);
            let ticket =
                limiter.start(black_box("shop.example"), now, Duration::from_secs(35)).unwrap();
            limiter.finish("shop.example", ticket, now, Answer::success(Duration::from_millis(90)));
        });
    });

    let pairs = [
        ("server", "nginx"),
        ("content-type", "text/html"),
        ("etag", "\"1\""),
        ("ratelimit", "\"minute\";r=0;t=41"),
    ];
    let headers: HeaderMap = pairs
        .into_iter()
        .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
        .collect();
    criterion.bench_function("rate headers", |bencher| {
        bencher.iter(|| Silence::from_headers(black_box(&headers), now).unwrap())
    });

    let page = "<li class=\"card\"><a href=\"/products/buggy\">Off-road buggy</a> <span>129.00</span></li>\n".repeat(4000);
    let quoting = format!("<script src=\"/_Incapsula_Resource\"></script>{page}");
    for (name, body) in [
        ("classify 2 KB", &page[..2000]),
        ("classify 350 KB", &page),
        ("classify 350 KB with a vendor's script", &quoting),
    ] {
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| {
                assert!(classify(StatusCode::OK, &headers, black_box(body.as_bytes())).is_none())
            })
        });
    }
}

criterion_group!(benches, decisions);
criterion_main!(benches);
