use std::time::{Duration, SystemTime};

use mock_shop::{Certificate, Reply, Shop};
use politebot_auth::{
    Directory, DirectoryUrl, Key, MEDIA_TYPE, Nonce, Outcome, Signer, Verifier, WELL_KNOWN_PATH,
};
use politebot_client::{DirectoryError, DirectoryFetcher, Resolver, reqwest};
use politebot_gate::Clock;

use crate::adapters::stub_resolver;

struct Publisher {
    site: Shop,
    certificate: Certificate,
    clock: Clock,
    url: DirectoryUrl,
}

impl Publisher {
    fn start() -> Self {
        let certificate = Certificate::generate();
        let site = Shop::builder().tls(&certificate).start(0);
        let url = format!("https://bot.example:{}", site.address().port()).parse().unwrap();
        Self { site, certificate, clock: Clock::dangerously_simulated(SystemTime::now()), url }
    }

    fn publish(&self, key: &Key) {
        let reply =
            Reply::ok(Directory::new([key.public()]).to_json()).header("content-type", MEDIA_TYPE);
        self.site.route(WELL_KNOWN_PATH, reply.header("cache-control", "public, max-age=600"));
    }

    fn fetcher(&self, resolver: Resolver) -> DirectoryFetcher {
        let trusted = reqwest::Certificate::from_pem(self.certificate.pem.as_bytes()).unwrap();
        DirectoryFetcher::with_parts(
            reqwest::Client::builder().tls_certs_only([trusted]),
            resolver,
            self.clock.clone(),
        )
        .unwrap()
    }
}

#[tokio::test]
async fn keys_are_cached_replaced_and_kept_through_an_outage() {
    let (bot, seed) = (Publisher::start(), [7; 32]);
    let (fetcher, signer) = (
        bot.fetcher(stub_resolver().dangerously_allow_private()),
        Signer::new(Key::from_seed(&seed).unwrap(), bot.url.origin()).unwrap(),
    );
    let after = async |seconds| {
        bot.clock.skip(Duration::from_secs(seconds));
        let mut request = http::Request::get("https://shop.example/").body(()).unwrap();
        signer.sign(&mut request, bot.clock.now(), &Nonce::random().unwrap()).unwrap();
        let verifier = Verifier::new();
        let (first, _) =
            tokio::join!(fetcher.verify(&verifier, &request), fetcher.verify(&verifier, &request));
        (matches!(first, Outcome::Verified(_)), bot.site.log().len())
    };
    assert_eq!(
        [after(0).await, after(59).await],
        [(false, 1), (false, 1)],
        "a failure is remembered for a minute"
    );
    bot.publish(&Key::from_seed(&seed).unwrap());
    assert_eq!([after(1).await, after(599).await], [(true, 2), (true, 2)]);
    bot.site.route(WELL_KNOWN_PATH, Reply::status(500));
    assert_eq!([after(1).await, after(90_000).await], [(true, 3), (false, 4)]);
    bot.publish(&Key::from_seed(&seed).unwrap());
    assert_eq!(after(60).await, (true, 5));
    bot.publish(&Key::generate().unwrap());
    assert_eq!(after(600).await, (false, 6), "a withdrawn key stops working");
}

#[tokio::test]
async fn only_a_public_bounded_direct_answer_counts() {
    let bot = Publisher::start();
    bot.publish(&Key::generate().unwrap());
    let port = bot.site.address().port();
    for host in ["bot.example", "127.0.0.1", "2130706433"] {
        let url = format!("https://{host}:{port}").parse().unwrap();
        assert_eq!(
            bot.fetcher(stub_resolver()).get(&url).await.unwrap_err(),
            DirectoryError::PrivateAddress
        );
    }
    assert!(bot.site.log().is_empty());

    let endless = Reply { repeat: Some(Duration::ZERO), ..Reply::ok(" ".repeat(4096)) };
    for (reply, complaint) in [
        (Reply::redirect("/elsewhere"), "302"),
        (endless, "64 KiB"),
        (Reply::ok("{\"keys\":[]}"), "Content-Type"),
    ] {
        bot.site.route(WELL_KNOWN_PATH, reply);
        let error = bot
            .fetcher(stub_resolver().dangerously_allow_private())
            .get(&bot.url)
            .await
            .unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
    assert_eq!(bot.site.paths(), [WELL_KNOWN_PATH; 3]);
}
