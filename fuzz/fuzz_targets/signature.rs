//! The input is a request. In it, `KEYID` stands for the published key's thumbprint, and `SIG0`
//! and `SIG1` for the signatures that this key made for the two seeds.
#![no_main]

use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::Request;
use politebot_auth::{
    Directory, Form, Key, KeyHolder, Nonce, Outcome, Signer, Verifier, signature_base,
};
use politebot_fuzz::web::split_message;
use politebot_fuzz::{assert_printable, dice, now};

const AGENT: &str = "https://bot.example";
const LIFETIME: Duration = Duration::from_secs(60);
const SEEDS: [&str; 2] = [
    include_str!("../seeds/signature/string.txt"),
    include_str!("../seeds/signature/dictionary.txt"),
];

fn key(seed: u8) -> Key {
    Key::from_seed(&[seed; 32]).unwrap()
}

static STRANGER: LazyLock<Key> = LazyLock::new(|| key(2));
static SIGNER: LazyLock<Signer> = LazyLock::new(|| Signer::new(key(1), AGENT).unwrap());
static PUBLISHED: LazyLock<Directory> = LazyLock::new(|| Directory::new([key(1).public()]));
static SIGNATURES: LazyLock<[String; 2]> = LazyLock::new(|| {
    let signatures = SEEDS.map(|seed| sign(&key(1), &parse(seed, &[]).unwrap()).unwrap());
    for seed in SEEDS {
        let outcome = verify(&Verifier::new(), &parse(seed, &signatures).unwrap(), now());
        assert!(outcome.verified().is_some(), "{outcome}");
    }
    signatures
});

fn parse(text: &str, signatures: &[String]) -> Option<Request<()>> {
    let mut text = text.replace("KEYID", SIGNER.public_key().thumbprint());
    for (number, signature) in signatures.iter().enumerate() {
        text = text.replace(&format!("SIG{number}"), signature);
    }
    let (first, headers, _) = split_message(text.as_bytes());
    let (method, target) = str::from_utf8(first).ok()?.split_once(' ')?;
    let mut request = Request::builder().method(method).uri(target).body(()).ok()?;
    *request.headers_mut() = headers;
    Some(request)
}

/// Signs what the request's own `Signature-Input` names.
fn sign(key: &Key, request: &Request<()>) -> Option<String> {
    let input = request.headers().get("signature-input")?.to_str().ok()?;
    let base = signature_base(request, input).ok()?;
    Some(BASE64_STANDARD.encode(key.sign(base.as_bytes()).unwrap()))
}

/// Every directory has the key, so that a changed `Signature-Agent` is not saved by a failed fetch.
fn verify(verifier: &Verifier, request: &Request<()>, time: SystemTime) -> Outcome {
    let outcome = verifier.verify(request, time, |_| Some(&*PUBLISHED));
    assert_printable(&outcome.to_string());
    outcome
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(directory) = Directory::parse(text.as_bytes()) {
        assert!(
            Directory::parse(directory.to_json().as_bytes()).unwrap().keys().eq(directory.keys())
        );
    }
    let Some(request) = parse(text, &*SIGNATURES) else { return };
    let verifier = Verifier::new();
    let wanted = verifier.directories(&request, now());
    assert!(wanted.len() <= 8 && wanted.iter().all(|url| url.as_str().starts_with("https://")));
    if let Outcome::Verified(bot) = verify(&verifier, &request, now()) {
        assert!(wanted.contains(&bot.directory));
        assert_eq!((bot.directory.origin(), bot.expires), (AGENT, now() + LIFETIME));
        assert_is_what_was_signed(&request);
    }
    // Signing is slow, so only some inputs go on.
    match dice(text.as_bytes()).u8(..16) {
        0 => signed_requests_verify_once(request, Form::String),
        1 => signed_requests_verify_once(request, Form::Dictionary),
        2 | 3 => {
            let Some(forged) = sign(&STRANGER, &request) else { return };
            let Some(request) = parse(text, &[forged.clone(), forged]) else { return };
            assert!(verify(&verifier, &request, now()).verified().is_none());
        }
        _ => {}
    }
});

/// Looks at the request itself, as an application would, and not at the crate's signature base.
fn assert_is_what_was_signed(request: &Request<()>) {
    let (uri, headers) = (request.uri(), request.headers());
    let host =
        uri.authority().map_or_else(|| headers["host"].to_str().unwrap(), |host| host.as_str());
    let host = host.rsplit('@').next().unwrap().to_ascii_lowercase();
    assert!(matches!(&*host, "shop.example" | "shop.example:443"), "{request:?}");
    assert!(matches!(uri.scheme_str(), None | Some("https")), "{request:?}");
    assert_eq!((request.method().as_str(), uri.path()), ("GET", "/products/buggy"));
    assert!(headers.get_all("user-agent").iter().eq(["ExampleBot/0.1"]), "{request:?}");
    let address = format!("https://shop.example/?{}", uri.query().unwrap());
    let address = politebot_gate::Url::parse(&address).unwrap();
    let ids = address.query_pairs().filter(|(name, _)| name == "id").map(|(_, id)| id);
    assert!(ids.eq(["7"]), "{request:?}");
}

fn signed_requests_verify_once(mut request: Request<()>, form: Form) {
    let signer = SIGNER.clone().with_form(form).covering(&["@method", "@target-uri"]).unwrap();
    if signer.sign(&mut request, now(), &Nonce::from([7; 64])).is_err() {
        return;
    }
    let verifier = Verifier::new().with_replay_cache(4);
    assert!(verify(&verifier, &request, now() + 2 * LIFETIME).verified().is_none());
    let is_confidential = matches!(request.uri().scheme_str(), None | Some("https"));
    assert_eq!(verify(&verifier, &request, now()).verified().is_some(), is_confidential);
    assert!(verify(&verifier, &request, now()).verified().is_none());
}
