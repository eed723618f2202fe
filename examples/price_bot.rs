//! The price bot. Without arguments it visits a mock shop. With `POLICY SHOP` it crawls that shop for real.

use std::path::Path;

use mock_shop::{Reply, Shop};
use politebot::{Client, Policy, Sqlite};
use politebot_examples::{Result, crawl, demo_policy, print_shop_log};

#[tokio::main]
async fn main() -> std::process::ExitCode {
    let result = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => demonstrate().await,
        [policy, shop] => crawl_for_real(Path::new(policy), shop).await,
        _ => Err("usage: price_bot [POLICY_FILE SHOP]".into()),
    };
    u8::from(result.inspect_err(|error| eprintln!("error: {error}")).is_err()).into()
}

async fn crawl_for_real(policy: &Path, shop: &str) -> Result {
    let bot = Client::new(
        Policy::from_file(policy)?,
        Sqlite::open(policy.with_file_name("politebot.db"))?,
    )?;
    crawl(&bot, shop).await
}

async fn demonstrate() -> Result {
    let folder = tempfile::tempdir()?;
    // Each run is a new client on the same file, as after a restart.
    let run = async |title: &str, shop: &Shop| -> Result {
        println!("{title}");
        crawl(
            &Client::new(demo_policy()?, Sqlite::open(folder.path().join("politebot.db"))?)?,
            &shop.url("/"),
        )
        .await?;
        print_shop_log(shop);
        Ok(())
    };

    let shop = Shop::start(4);
    run("First run: every product is new.", &shop).await?;
    shop.catalogue().set("/products/p2", "8.50", Some("2026-12-24T09:00:00Z"));
    run("Second run, after one price has changed: only that page is requested.", &shop).await?;

    let refusing = Shop::start(8);
    refusing.answer_pages(Reply::status(403));
    run("A shop that refuses is stopped at the third refusal.", &refusing).await?;
    run("It stays stopped until a person resumes it.", &refusing).await
}
