//! The crate's behaviour, through its public API.

mod corpus;
mod directory;
mod keys;
mod properties;
mod signing;
mod verifying;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderMap, Request};
use politebot_auth::{Directory, Key, KeyHolder, Nonce, Outcome, Signer, Verifier, signature_base};

const AGENT: &str = "https://bot.example";
const URL: &str = "https://shop.example/products/buggy?id=7";

fn at(seconds: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(seconds)
}

fn key(seed: u8) -> Key {
    Key::from_seed(&[seed; 32]).unwrap()
}

fn signer() -> Signer {
    Signer::new(key(1), AGENT).unwrap()
}

fn get(url: &str, headers: &[(&'static str, &str)]) -> Request<()> {
    let mut request = Request::get(url).body(()).unwrap();
    for (name, value) in headers {
        request.headers_mut().append(*name, value.parse().unwrap());
    }
    request
}

/// A request for `URL`, signed at 1000.
fn signed(signer: &Signer) -> Request<()> {
    let mut request = get(URL, &[("user-agent", "ExampleBot/0.1")]);
    signer.sign(&mut request, at(1000), &Nonce::from([7; 64])).unwrap();
    request
}

/// Adds a signature with exactly this `Signature-Input` member.
fn sign_as(request: &mut Request<()>, key: &Key, input: &str) {
    let signature = key.sign(signature_base(request, input).unwrap().as_bytes()).unwrap();
    let label = input.split('=').next().unwrap();
    let signature = format!("{label}=:{}:", STANDARD.encode(signature));
    request.headers_mut().append("signature-input", input.parse().unwrap());
    request.headers_mut().append("signature", signature.parse().unwrap());
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers[name].to_str().unwrap()
}

fn edit(headers: &mut HeaderMap, name: &'static str, from: &str, to: &str) {
    let old = header(headers, name);
    assert!(old.contains(from), "{from} is not in {old}");
    headers.insert(name, old.replace(from, to).parse().unwrap());
}

/// Verifies where bot.example, and no other origin, publishes key 1.
fn check(verifier: &Verifier, request: &Request<()>, now: u64) -> Outcome {
    let published = Directory::new([key(1).public()]);
    verifier.verify(request, at(now), |url| (url.origin() == AGENT).then_some(&published))
}
