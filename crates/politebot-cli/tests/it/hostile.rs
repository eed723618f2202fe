#![cfg(target_os = "linux")]

use std::process::{Command, Stdio};
use std::time::Duration;

use mock_shop::{Reply, Shop, gzip};

use crate::{Bot, Ran};

#[test]
fn hostile_sites_end_under_a_memory_cap_and_the_others_carry_on() {
    const PAGE: &str = "/products/p0";
    let endless = |reply| Reply { repeat: Some(Duration::ZERO), ..reply };
    let zeros = vec![0; 1 << 20];
    let deep_json = format!("<script type='application/ld+json'>{}</script>", "[".repeat(100_000));
    let entities = (1..30).map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};&e{0};'>", n - 1));
    let entities = format!(
        "<!DOCTYPE urlset [<!ENTITY e0 'ha'>{}]><urlset><url><loc>/&e29;</loc></url></urlset>",
        String::from_iter(entities)
    );
    let traps = [
        (PAGE, endless(Reply::ok(gzip(&zeros)).header("content-encoding", "gzip")), "limit of"),
        (PAGE, endless(Reply::ok(zeros)), "limit of 16 MiB"),
        (PAGE, Reply::ok("").header("x-filler", &"a".repeat(2 << 20)), "400 KiB"),
        (PAGE, Reply::redirect(PAGE), "network.max_redirects"),
        (PAGE, Reply::redirect("file:///nothing"), "not a usable address"),
        (PAGE, Reply::ok(deep_json), "limit"),
        (PAGE, Reply::ok("<div itemscope>".repeat(50_000)), "limit"),
        (PAGE, Reply::status(429).header("retry-after", &"9".repeat(40)), "Retry-After"),
        (
            "/robots.txt",
            Reply::ok("User-agent: *\nCrawl-delay: 99999999999999999999"),
            "Crawl-delay",
        ),
        ("/sitemap.xml", Reply::ok(format!("<urlset>{}", "<a>".repeat(100_000))), "limit"),
        (
            "/sitemap.xml",
            Reply::ok(gzip(&[&b"<urlset><url><loc>"[..], &vec![b'a'; 8 << 20]].concat())),
            "limit",
        ),
        ("/sitemap.xml", Reply::ok(entities), "e29"),
    ];
    let shops = traps.each_ref().map(|(path, reply, _)| {
        let shop = Shop::start(1);
        shop.route(path, reply.clone());
        shop
    });
    let (bot, good) = (Bot::new(""), Shop::start(3));
    let mut capped = Command::new("sh");
    capped.args(["-c", "ulimit -d 262144 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_politebot")]);
    capped.args(["--json", "crawl", &good.host()]).args(shops.iter().map(Shop::host));
    capped.current_dir(&bot.folder).env_clear().env("TOKIO_WORKER_THREADS", "2");
    let ran = Ran::of(capped.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap());

    let lines_of = |shop: &Shop| {
        let rows = ran.rows().into_iter().filter(|row| row["site"] == shop.host());
        String::from_iter(rows.map(|row| row.to_string()))
    };
    for (shop, (_, _, cause)) in shops.iter().zip(&traps) {
        assert!(lines_of(shop).contains(cause), "{cause}: {}{}", lines_of(shop), ran.errors);
    }
    assert_eq!((ran.code, lines_of(&good).matches("\"new\"").count()), (1, 3));
}
