//! Streaming and diffing 5,000 entries.

use std::hint::black_box;
use std::time::SystemTime;

use bench_sitemap::{stream, urlset};
use criterion::{Criterion, criterion_group, criterion_main};
use politebot_sitemap::Snapshot;

fn sitemap(c: &mut Criterion) {
    let xml = |images, revision: usize| {
        urlset((0..5_000).map(|n| (n, if n % 100 == 0 { revision } else { 0 })), images)
    };
    for (name, xml) in [("stream plain", xml(0, 0)), ("stream images", xml(2, 0))] {
        c.bench_function(name, |b| {
            b.iter(|| stream(black_box(&xml)).expect("the sitemap is whole"))
        });
    }
    let [old, new] =
        [0, 1].map(|revision| Snapshot::read(xml(0, revision).as_bytes(), SystemTime::now()).0);
    c.bench_function("diff", |b| b.iter(|| black_box(&new).changes_since(&old).count()));
}

criterion_group!(benches, sitemap);
criterion_main!(benches);
