//! The input is a response: a status, headers, an empty line and a body.
#![no_main]

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use http::HeaderMap;
use http::header::{CONTENT_ENCODING, RETRY_AFTER};
use politebot_budget::Silence;
use politebot_client::Driver;
use politebot_fuzz::web::{Bot, response};
use politebot_fuzz::{assert_printable, dice, gzip, now};
use politebot_gate::{Policy, Request, Site, Url, is_public};
use politebot_refusal::{SNIFF_BYTES, classify};
use politebot_store::Memory;

const GAP: Duration = Duration::from_secs(2);
/// Longer waits may be cut to this, since dates end somewhere.
const FOR_EVER: Duration = Duration::from_secs(1000 * 365 * 86_400);

static POLICY: LazyLock<Policy> = LazyLock::new(|| {
    let text =
        "bot = { user_agent = 'ExampleBot/0.1', purposes = 'ai-train' }\npace.min_gap = '2s'";
    text.parse().unwrap()
});

fn silence(headers: &HeaderMap, time: SystemTime) -> Duration {
    Silence::from_headers(headers, time).map_or(Duration::ZERO, Silence::duration).min(FOR_EVER)
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let Some(mut answer) = response(text) else { return };
    rate_headers(answer.headers());

    let mut dice = dice(text);
    if dice.u8(..) == 0 {
        // Only a body longer than this is streamed.
        answer.body_mut().extend([b' '; SNIFF_BYTES]);
    }

    let is_encoded = answer.headers().contains_key(CONTENT_ENCODING);
    let plain = (!is_encoded).then(|| answer.body().clone());
    let refusal = classify(answer.status(), answer.headers(), plain.as_deref().unwrap_or_default());
    assert!(refusal.is_some() || ![401, 402, 403, 429, 430].contains(&answer.status().as_u16()));
    assert!(refusal.is_some() || classify(answer.status(), answer.headers(), b"").is_none());

    if !is_encoded && dice.u8(..8) == 0 {
        answer.headers_mut().insert(CONTENT_ENCODING, "gzip".parse().unwrap());
        answer = answer.map(|body| gzip(&body));
    }
    let (headers, is_for_robots) = (answer.headers().clone(), dice.u8(..4) == 0);
    let gets_answer = move |url: &Url| is_for_robots || url.path() != "/robots.txt";
    let bot = Bot::new(&POLICY, &Memory::new(), now(), move |url| match gets_answer(url) {
        true => answer.clone(),
        false => response(b"404").unwrap(),
    });
    for _ in 0..dice.u8(1..6) {
        let request = Request::get("https://shop.example/products/buggy").unwrap();
        match bot.fetch(if dice.bool() { request.streaming() } else { request }) {
            Ok(page) if gets_answer(&page.url) => {
                assert!(refusal.is_none(), "{refusal:?} was delivered");
                assert!(!page.status.is_server_error());
                assert!(
                    !page.status.is_success()
                        || plain.as_ref().is_none_or(|body| *body == page.body)
                );
            }
            Ok(_) => {}
            Err(error) => assert_printable(&error.to_string()),
        }
    }

    let sent = bot.sent();
    if refusal.is_some() {
        assert!(sent.iter().filter(|(_, url)| gets_answer(url)).count() <= 3, "not stopped");
        assert!(!is_for_robots || sent.iter().all(|(_, url)| url.path() == "/robots.txt"));
    }
    for (index, (time, url)) in sent.iter().enumerate() {
        let literal = url.host_str().unwrap().trim_matches(['[', ']']).parse();
        assert!(literal.ok().is_none_or(is_public), "{url}");
        let site = Site::of(url);
        let asked = if gets_answer(url) { silence(&headers, *time) } else { Duration::ZERO };
        let next =
            sent[index + 1..].iter().find(|(_, url)| Site::of(url) == site).map(|next| next.0);
        let next = next.unwrap_or_else(|| {
            let status = bot.gate().operator().status(&site).unwrap();
            status.wait.map_or(status.at, |wait| wait.until)
        });
        assert!(next >= *time + asked.max(GAP), "{asked:?} was cut short: {sent:?}");
    }
});

fn rate_headers(headers: &HeaderMap) {
    let asked = silence(headers, now());
    for value in headers.get_all(RETRY_AFTER) {
        let digits = value.to_str().ok().filter(|text| text.bytes().all(|b| b.is_ascii_digit()));
        let seconds = digits.and_then(|text| text.parse().ok()).unwrap_or(0);
        assert!(asked >= Duration::from_secs(seconds).min(FOR_EVER));
    }
    let mut more = headers.clone();
    more.append(RETRY_AFTER, 9.into());
    assert_eq!(silence(&more, now()), asked.max(Duration::from_secs(9)));
}
