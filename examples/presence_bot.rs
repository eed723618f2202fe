//! The presence bot: can these products still be found? It shares the feed bot's budget and its stops.

use mock_shop::{Reply, Shop};
use politebot::{Client, Decision, Found, Memory, Operator, Presence};
use politebot_examples::{Result, on_loopback, print_shop_log};

#[tokio::main]
async fn main() -> Result {
    let (shop, state) = (Shop::start(2), Memory::new());
    shop.route("/products/renamed", Reply::redirect("/products/p1"));
    shop.route("/products/retired", Reply::redirect("/collections/all"));
    let bot = Client::new(
        on_loopback(include_str!("policies/presence_bot.toml"))?.build()?,
        state.clone(),
    )?;
    let mut presence = Presence::new(&bot);
    let mut check = async |path: &str| match presence.check(&shop.url(path)).await {
        Ok(Found::Present(url)) => println!("  present   {path}  at {}", url.path()),
        Ok(Found::Gone(sign)) => println!("  gone      {path}  {sign}"),
        Err(error) => println!("  unknown   {path}  {error}"),
    };

    println!("One HEAD request for each product.");
    for path in ["/products/p0", "/products/renamed", "/products/retired", "/products/missing"] {
        check(path).await;
    }
    print_shop_log(&shop);

    let (feed_bot, site) = (
        Operator::new(on_loopback(include_str!("policies/feed_bot.toml"))?.build()?, state),
        shop.host().parse()?,
    );
    println!(
        "The feed bot counts these {} requests too, and its stop holds for both.",
        feed_bot.status(&site)?.used.day
    );
    feed_bot.stop(&site, &Decision::new("the operator", "the shop complained")?)?;
    check("/products/p0").await;
    print_shop_log(&shop);
    Ok(())
}
