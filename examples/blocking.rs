//! A page, then a whole crawl, through the blocking client. No async runtime is involved.

use mock_shop::Shop;
use politebot::{Crawl, Memory, blocking::Client};
use politebot_examples::{Result, demo_policy, print_report, print_shop_log};

fn main() -> Result {
    let (shop, bot) = (Shop::start(3), Client::new(demo_policy()?, Memory::new())?);
    println!("The home page: {}", bot.get(&shop.url("/"))?.status);
    for report in Crawl::new(&bot, &shop.url("/"))?.blocking() {
        print_report(&report?);
    }
    print_shop_log(&shop);
    Ok(())
}
