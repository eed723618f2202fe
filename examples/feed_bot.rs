//! The feed bot against three mock shops: one with a feed, one without, and one whose terms forbid robots.
//!
//! The clock is simulated, so that the policy's schedule can be shown on any day and at any hour.

use std::time::{Duration, SystemTime};

use mock_shop::{Reply, Shop};
use politebot::client::reqwest;
use politebot::gate::policy::SiteSettings;
use politebot::gate::{Clock, format_time};
use politebot::{Client, Gate, Memory};
use politebot_examples::{Result, crawl, on_loopback, print_shop_log};

const HOUR: Duration = Duration::from_secs(3600);
/// 2027-01-03 00:00 UTC.
const A_SUNDAY: Duration = Duration::from_secs(1_798_934_400);

#[tokio::main]
async fn main() -> Result {
    let [with_feed, without_feed, forbidding] = [3, 2, 2].map(Shop::start);
    let terms = |text: &str| Reply::ok(format!("<h1>Terms of use</h1><p>{text}</p>"));
    with_feed.route("/terms", terms("Goods may be returned within 30 days."));
    without_feed.route("/terms", terms("Goods may be returned within 30 days."));
    forbidding.route("/terms", terms("You may not use robots or scrapers to access this site."));

    let mut policy = on_loopback(include_str!("policies/feed_bot.toml"))?;
    let mut site = SiteSettings::new(&with_feed.host());
    site.feed = Some(with_feed.url("/feed.tsv").parse()?);
    policy.sites.push(site);
    let clock = Clock::dangerously_simulated(SystemTime::UNIX_EPOCH + A_SUNDAY);
    let gate = Gate::builder(policy.build()?, Memory::new()).clock(clock.clone()).build()?;
    let bot = Client::with_builder(gate, reqwest::Client::builder())?;
    let run = async |title: &str, shop: &Shop| -> Result {
        println!("{}: {title}", format_time(clock.now()));
        crawl(&bot, &shop.url("/")).await?;
        print_shop_log(shop);
        Ok(())
    };

    run("too early to start.", &with_feed).await?;
    clock.skip(2 * HOUR);
    run("the terms, then the feed, and no product page.", &with_feed).await?;
    run("a shop without a feed has to wait for Monday.", &without_feed).await?;

    clock.skip(24 * HOUR);
    with_feed.catalogue().set("/products/p0", "8.50", None);
    with_feed.catalogue().items.remove("/products/p1");
    run("the feed's changes.", &with_feed).await?;
    run("it is Monday, so pages are read.", &without_feed).await?;
    run("terms that forbid robots stop the site.", &forbidding).await
}
