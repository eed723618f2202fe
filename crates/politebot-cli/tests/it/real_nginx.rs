use std::fs;
use std::time::SystemTime;

use mock_shop::{Catalogue, WebServer};
use politebot::auth::{Key, WELL_KNOWN_PATH, objections};
use politebot::client::reqwest;

use crate::Bot;

#[test]
#[ignore = "starts nginx"]
fn nginxs_own_log_is_clean_and_a_doctored_copy_is_not() {
    let (nginx, bot) =
        (WebServer::nginx(), Bot::new("pace.min_gap = '1100ms'\npace.per_minute = 8"));
    let mut catalogue = Catalogue::new(&nginx.origin(), 3);
    catalogue.set("/private/x", "1.00", None);
    nginx.publish(&catalogue, SystemTime::now());
    bot.write("robots.txt", &catalogue.robots);
    bot.run(&["crawl", &nginx.origin()]).expect(0, &["3 new"]);

    let log = fs::read_to_string(nginx.access_log(5)).unwrap();
    let audit = |log: &str| {
        bot.write("access.log.gz", mock_shop::gzip(log.as_bytes()));
        bot.run(&["audit", "--access-log", "access.log.gz", "--robots", "robots.txt"])
    };
    audit(&log).expect(0, &["5 requests: 8 promises kept, 0 broken"]);
    let repeated = log.lines().last().unwrap().replace("/products/p2", "/private/x");
    audit(&format!("{log}{repeated}\n"))
        .expect(1, &["2 broken", "line 6:", "robots.txt line 2 disallows it"]);
}

#[tokio::test]
#[ignore = "starts nginx"]
async fn nginx_serves_the_written_directory_as_verifiers_want_it() {
    let bot = Bot::new("signing = { key = 'bot.jwk', agent = 'https://bot.example' }");
    bot.run(&["key", "new", "bot.jwk"]);
    bot.run(&["key", "directory", "--output", "."]).expect(0, &[]);
    let read =
        |ending| fs::read_to_string(bot.path(&format!(".{WELL_KNOWN_PATH}{ending}"))).unwrap();
    let nginx = WebServer::nginx_with(&read(".nginx"));
    nginx.put(WELL_KNOWN_PATH, read("").as_bytes(), SystemTime::now());

    let answer = reqwest::Client::builder()
        .no_proxy()
        .build()
        .unwrap()
        .get(nginx.origin() + WELL_KNOWN_PATH)
        .send()
        .await
        .unwrap();
    let (head, _) =
        http::Response::builder().status(answer.status()).body(()).unwrap().into_parts();
    let (headers, mut response) =
        (answer.headers().clone(), http::Response::from_parts(head, Vec::new()));
    (*response.headers_mut(), *response.body_mut()) =
        (headers, answer.bytes().await.unwrap().to_vec());
    let key = Key::load(bot.path("bot.jwk")).unwrap().public();
    assert_eq!(objections(&response, "bot.example", &key, SystemTime::now()).len(), 0);
}
