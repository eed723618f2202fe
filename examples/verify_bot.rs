//! The shop's side of Web Bot Auth: it admits the signed bot, and turns away an impostor with the same user agent.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use mock_shop::{Certificate, Reply, Shop};
use politebot::auth::{Key, Outcome, Signer, Verifier, WELL_KNOWN_PATH, directory_response};
use politebot::client::{DirectoryFetcher, Resolver, reqwest};
use politebot::gate::Clock;
use politebot::gate::policy::When;
use politebot::{Client, Memory};
use politebot_examples::{Result, demo_policy};

#[tokio::main]
async fn main() -> Result {
    // The bot's operator publishes the public key.
    let (certificate, key) = (Certificate::generate(), Arc::new(Key::generate()?));
    let bots_site = Shop::builder().tls(&certificate).start(0);
    let published = directory_response(
        &[&*key],
        &bots_site.host(),
        SystemTime::now(),
        Duration::from_secs(3600),
        Duration::ZERO,
    )?;
    bots_site.route(WELL_KNOWN_PATH, Reply::from(published));

    // The shop checks each request against the directory that it names. A real shop needs only `DirectoryFetcher::new()` and
    // `Verifier::new()`; the rest is for loopback.
    let trusting = reqwest::Client::builder()
        .tls_certs_only([reqwest::Certificate::from_pem(certificate.pem.as_bytes())?]);
    let fetcher = DirectoryFetcher::with_parts(
        trusting,
        Resolver::default().dangerously_allow_private(),
        Clock::system(),
    )?;
    let verifier = Verifier::new().with_replay_cache(10_000).dangerously_allow_plaintext();
    let (shop, runtime, welcome) =
        (Shop::start(1), tokio::runtime::Handle::current(), bots_site.url(""));
    shop.intercept(move |hit| match runtime.block_on(fetcher.verify(&verifier, &hit.request())) {
        _ if hit.path == "/robots.txt" => None,
        // Anyone can sign with a key of their own, so ask whose it is.
        Outcome::Verified(bot) if bot.directory.origin() == welcome => None,
        outcome => {
            println!("  the shop: {outcome}");
            Some(Reply::status(403))
        }
    });

    let impostors_key = Signer::new(Key::generate()?, &bots_site.url(""))?;
    for (who, signer) in [
        (
            "The bot, signed with its published key",
            Some(Signer::from_shared(key, &bots_site.url(""))?),
        ),
        ("An impostor with the same user agent", None),
        ("An impostor that also names the bot's directory", Some(impostors_key)),
    ] {
        println!("{who}:");
        let mut policy = demo_policy()?.settings().clone();
        (policy.signing.when, policy.signing.signer) =
            (signer.as_ref().map(|_| When::Always), signer);
        match Client::new(policy.build()?, Memory::new())?.get(&shop.url("/products/p0")).await {
            Ok(page) => println!("  admitted: status {}", page.status.as_u16()),
            Err(error) => println!("  {error}"),
        }
    }
    Ok(())
}
