//! A user's program: it crawls the shop that its argument names.

use politebot::{Crawl, Policy, Sqlite, blocking::Client};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bot = Client::new(Policy::from_file("politebot.toml")?, Sqlite::open("politebot.db")?)?;
    for report in Crawl::new(&bot, &std::env::args().nth(1).ok_or("no shop")?)?.blocking() {
        println!("{}", report?.outcome.as_str());
    }
    Ok(())
}
