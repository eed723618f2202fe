//! Commands that send requests, against nginx on loopback.

use std::time::{Duration, SystemTime};

use mock_shop::{Catalogue, WebServer};

use crate::bot::{Bot, Timing};

pub const NEW: &str = r#""outcome":"new""#;
/// Each port of 127.0.0.1 is a site of its own.
const FIRST_PORT: usize = 10_000;

fn yesterday() -> SystemTime {
    SystemTime::now() - Duration::from_secs(86_400)
}

/// Its sitemap has relative addresses, so it serves on any port.
fn shop(directives: &str, products: usize) -> WebServer {
    let nginx = WebServer::nginx_with(directives);
    nginx.publish(&Catalogue::new("", products), yesterday());
    nginx
}

pub fn cold_fetch(bot: &Bot, pages: usize) -> Vec<Timing> {
    let nginx = shop("", pages);
    let urls = Vec::from_iter((0..pages).map(|n| format!("{}/products/p{n}", nginx.origin())));
    let args = Vec::from_iter(["fetch"].into_iter().chain(urls.iter().map(String::as_str)));
    ["on a new state", "again"].map(|label| bot.time(label, &args, ("fetched", pages))).into()
}

pub fn one_shop(bot: &Bot, pages: usize) -> Vec<Timing> {
    let nginx = shop("", pages);
    first_and_second(bot, &["crawl", &nginx.origin()], pages)
}

pub fn many_shops(bot: &Bot, shops: usize) -> Vec<Timing> {
    let _nginx = shop(&format!("listen 127.0.0.1:{FIRST_PORT}-{};", FIRST_PORT + shops - 1), 20);
    let hosts = Vec::from_iter((0..shops).map(|n| format!("127.0.0.1:{}", FIRST_PORT + n)));
    let args = Vec::from_iter(["crawl"].into_iter().chain(hosts.iter().map(String::as_str)));
    first_and_second(bot, &args, 20 * shops)
}

fn first_and_second(bot: &Bot, args: &[&str], pages: usize) -> Vec<Timing> {
    vec![bot.time("first crawl", args, (NEW, pages)), bot.time("second", args, ("outcome", 0))]
}

/// The day's cap ends each run after one page.
pub fn sitemap_set(bot: &Bot, pages: usize) -> Vec<Timing> {
    let (nginx, mut catalogue) = (shop("", 0), Catalogue::new("", pages));
    catalogue.origin = nginx.origin();
    let (paths, mut children) = (Vec::from_iter(catalogue.items.keys()), Vec::new());
    for part in paths.chunks(50_000) {
        let child = format!("/products-{}.xml", children.len());
        nginx.put(&child, catalogue.sitemap(part).as_bytes(), yesterday());
        children.push(child);
    }
    let index = catalogue.index(&Vec::from_iter(children.iter().map(String::as_str)));
    nginx.put("/sitemap.xml", index.as_bytes(), yesterday());
    for path in &paths[..2] {
        nginx.put(path, &catalogue.answer(path, None).body, yesterday());
    }
    let run = |(label, runs): (&'static str, usize)| {
        bot.add_to_policy(&format!("pace.per_day = {}", runs * (children.len() + 3)));
        bot.time(label, &["crawl", &nginx.origin()], (NEW, 1))
    };
    [("first crawl", 1), ("second", 2)].map(run).into()
}
