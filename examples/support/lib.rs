//! What the examples share.

use std::error::Error;
use std::time::Duration;

use mock_shop::Shop;
use politebot::auth::{Key, Signer};
use politebot::gate::policy::PolicyBuilder;
use politebot::{Client, Crawl, Outcome, Policy, Report};

/// Any error ends an example.
pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// One of the reference policies, made fit for a mock shop: loopback allowed, short gaps, a throwaway key, and no real site.
pub fn on_loopback(policy: &str) -> Result<PolicyBuilder> {
    let mut settings = policy.parse::<Policy>()?.settings().clone();
    settings.network.allow_private = true;
    (settings.pace.min_gap, settings.pace.backoff) =
        (Duration::from_millis(100), Duration::from_millis(100));
    settings.pace.per_minute = 600;
    settings.sites.clear();
    if settings.signing.key.take().is_some() {
        settings.signing.signer = Some(Signer::new(Key::generate()?, "https://bot.example")?);
    }
    Ok(settings)
}

/// The price bot's policy, made fit for a mock shop.
pub fn demo_policy() -> Result<Policy> {
    Ok(on_loopback(include_str!("../policies/price_bot.toml"))?.build()?)
}

/// Runs one crawl and prints its reports.
pub async fn crawl(bot: &Client, shop: &str) -> Result {
    let mut crawl = Crawl::new(bot, shop)?;
    while let Some(report) = crawl.next().await? {
        print_report(&report);
    }
    let summary = crawl.summary();
    let left = summary.status.as_ref().map_or(0, |status| status.left_today());
    println!(
        "  {} skipped on their sitemap date; {left} requests left for the day",
        summary.same_date
    );
    Ok(())
}

/// One line for a report.
pub fn print_report(report: &Report) {
    let product =
        report.products.first().filter(|_| report.outcome != Outcome::Removed).map(|product| {
            let price = product.price.map_or_else(|| "no price".into(), |price| price.to_string());
            format!(
                "{}, {price} {}",
                product.name.as_deref().unwrap_or("?"),
                product.currency.as_deref().unwrap_or("")
            )
        });
    let detail =
        report.outcome.error().map(politebot::Error::reason).or(product).unwrap_or_default();
    println!(
        "  {:9} {}  {detail}",
        report.outcome.as_str(),
        politebot::gate::printable(&report.url)
    );
}

/// Prints what the shop has seen since the last call.
pub fn print_shop_log(shop: &Shop) {
    let line = |hit: &mock_shop::Hit| {
        format!(
            "{} {} {}{}",
            hit.method,
            hit.path,
            hit.status,
            if hit.header("signature").is_some() { " signed" } else { "" }
        )
    };
    let lines: Vec<String> = shop.log().iter().map(line).collect();
    println!(
        "  the shop saw: {}\n",
        if lines.is_empty() { "nothing".into() } else { lines.join(", ") }
    );
    shop.clear_log();
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/comparison.md")]
struct Comparison;

#[cfg(doctest)]
#[doc = include_str!("../../docs/answering-a-complaint.md")]
struct Complaint;
