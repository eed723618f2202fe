//! Work on files and responses.

use std::fs;
use std::hint::black_box;

use harness::race;
use http::{HeaderMap, StatusCode};
use mock_shop::Catalogue;

use crate::bot::{Bot, Timing};
use crate::crawls::NEW;

pub fn feed(bot: &Bot, rows: usize) -> Vec<Timing> {
    fs::write(bot.path("feed.tsv"), Catalogue::new("https://shop.example", rows).feed()).unwrap();
    bot.add_to_policy("[[site]]\nhost = '127.0.0.1:1'\nfeed = 'feed.tsv'");
    vec![
        bot.time("products", &["products", "feed.tsv"], ("EUR", rows)),
        bot.time("first crawl", &["crawl"], (NEW, rows)),
        bot.time("second", &["crawl"], ("outcome", 0)),
    ]
}

pub fn access_log(bot: &Bot, lines: usize) -> Vec<Timing> {
    let line = |n: usize| {
        let (at, path) =
            (n / 10, if n.is_multiple_of(1000) { "/robots.txt" } else { "/products/p" });
        let (day, hour, minute, second) = (1 + at / 86_400, at / 3600 % 24, at / 60 % 60, at % 60);
        format!(
            "192.0.2.1 - - [{day:02}/Jan/2027:{hour:02}:{minute:02}:{second:02} +0000] \
             \"GET {path} HTTP/1.1\" 200 512 \"-\" \"ExampleBot/0.1\"\n"
        )
    };
    fs::write(bot.path("access.log"), String::from_iter((0..lines).map(line))).unwrap();
    vec![bot.time("audit", &["audit", "--access-log", "access.log"], (r#""kept":false"#, 0))]
}

/// What each response costs in the libraries.
pub fn responses() {
    let product = Catalogue::new("", 1).answer("/products/p0", None).body;
    let teaser =
        r#"<li class="card"><a href="/products/p7"><img src="/7.jpg" alt="">Buggy</a></li>"#;
    for bytes in [30_000, 300_000, 3_000_000] {
        let page = [&product, teaser.repeat(bytes / teaser.len()).as_bytes()].concat();
        let mut read = || {
            let found = politebot::products::from_page(black_box(&page), None, None, None);
            assert_eq!(found.products.len(), 1);
        };
        let mut classify = || {
            let headers = HeaderMap::new();
            let refusal = politebot::refusal::classify(StatusCode::OK, &headers, black_box(&page));
            assert!(refusal.is_none());
        };
        let [read, classify] = race(20, [&mut read, &mut classify]);
        println!("responses {bytes} bytes: products {read:.1?}, refusal {classify:.1?}");
    }
}
