use http::Response;
use politebot_auth::{Card, Invalid, Objection, directory_response, objections};

use crate::*;

const DAY: Duration = Duration::from_secs(86_400);

fn published(lifetime: Duration) -> Response<Vec<u8>> {
    directory_response(&[&key(1), &key(2)], "bot.example", at(1000), DAY, lifetime).unwrap()
}

fn objections_at(response: &Response<Vec<u8>>, now: u64) -> Vec<Objection> {
    objections(response, "bot.example", &key(1).public(), at(now))
}

fn id(seed: u8) -> String {
    key(seed).public().thumbprint().into()
}

#[test]
fn both_keys_of_a_rotation_are_published_and_proved() {
    let response = published(Duration::ZERO);
    assert_eq!(objections_at(&response, 1001), []);
    assert_eq!(header(response.headers(), "cache-control"), "max-age=86400");
    let directory = Directory::parse(response.body()).unwrap();
    assert_eq!(directory, Directory::new([1, 2, 1].map(|seed| key(seed).public())));
}

#[test]
fn signatures_outlast_every_cached_copy() {
    let response = published(DAY * 30);
    let last_served = 1000 + 30 * 86_400;
    assert_eq!(objections_at(&response, last_served), []);
    let short = [1, 2].map(|seed| Objection::ShortSignature(id(seed)));
    assert_eq!(objections_at(&response, last_served + 86_399), short);
    let expired = [1, 2].map(|seed| Objection::BadSignature(id(seed), Invalid::Expired));
    assert_eq!(objections_at(&response, last_served + 90_000), expired);
}

#[test]
fn a_proof_without_req_is_no_proof() {
    let mut response = published(DAY);
    edit(response.headers_mut(), "signature-input", ";req", "");
    assert!(objections_at(&response, 1000)[0].to_string().contains("needs ;req"));
}

#[test]
fn hosting_mistakes_are_named() {
    let after = |change: &dyn Fn(&mut Response<Vec<u8>>)| {
        let mut response = published(DAY);
        change(&mut response);
        objections_at(&response, 1000)
    };
    let moved = http::StatusCode::MOVED_PERMANENTLY;
    assert_eq!(after(&|r| *r.status_mut() = moved), [Objection::Status(moved)]);
    assert_eq!(after(&|r| r.body_mut().push(b'\n')), [Objection::WrongDigest]);
    let charset = after(&|r| edit(r.headers_mut(), "content-type", "json", "json; charset=utf-8"));
    assert!(matches!(charset[..], [Objection::MediaType(_)]));
    let unsigned = after(&|r| drop(r.headers_mut().remove("signature-input")));
    assert_eq!(unsigned, [1, 2].map(|seed| Objection::Unsigned(id(seed))));
    assert!(matches!(after(&|r| *r.body_mut() = b"<html>".into())[..], [Objection::Unreadable(_)]));
    let with = |from: &str, to: &str| {
        after(&|r| *r.body_mut() = String::from_utf8_lossy(r.body()).replace(from, to).into())
    };
    assert!(with("\"use\"", "\"d\"").contains(&Objection::PrivateKey));
    assert!(with(&id(2), "second").contains(&Objection::WrongKid(id(2))));
    assert!(with("\"use\":\"sig\"", "\"exp\":999").contains(&Objection::KeyMissing(id(1))));

    let elsewhere = objections(&published(DAY), "www.bot.example", &key(3).public(), at(1000));
    assert_eq!(elsewhere[0], Objection::KeyMissing(id(3)));
    assert_eq!(elsewhere[1], Objection::BadSignature(id(1), Invalid::WrongSignature));
}

#[test]
fn directories_are_read_as_sites_serve_them() {
    let set = Directory::new([key(1).public()]).to_json();
    let lone = &set["{\"keys\":[".len()..set.len() - 2];
    let dated = lone.replace(&id(1), "mine").replace("\"use\":\"sig\"", "\"nbf\":10,\"exp\":20");
    assert!(Directory::parse(lone.as_bytes()).unwrap().key(&id(1), at(0)).is_some());
    let mixed = format!(r#"{{"keys":[{{"kty":"RSA"}},7,{dated}]}}"#);
    let directory = Directory::parse(mixed.as_bytes()).unwrap();
    assert_eq!(
        [9, 10, 19, 20].map(|t| directory.key(&id(1), at(t)).is_some()),
        [false, true, true, false]
    );
    assert_eq!(Directory::parse(directory.to_json().as_bytes()).unwrap(), directory);
    for (body, cause) in [
        ("[".repeat(60_000), "not JSON"),
        (" ".repeat(70_000), "64 KiB"),
        (format!("{{\"keys\":[{}]}}", [lone; 33].join(",")), "32 keys"),
        ("{}".into(), "keys"),
    ] {
        assert!(Directory::parse(body.as_bytes()).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn the_card_leaves_out_what_is_unknown() {
    let card = Card {
        client_name: Some("Example \"Bot\"".into()),
        product_token: Some("ExampleBot".into()),
        ..Card::default()
    };
    let expected = serde_json::json!({
        "client_name": "Example \"Bot\"",
        "web_bot_auth": { "rfc9309-product-token": "ExampleBot" },
    });
    assert_eq!(card.to_json().parse::<serde_json::Value>().unwrap(), expected);
}
