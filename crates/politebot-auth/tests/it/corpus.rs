//! The published vectors of RFC 9421, the Web Bot Auth draft and Cloudflare.

use politebot_auth::{Invalid, Objection, Unverified, directory_response, objections};
use serde_json::Value;

use crate::*;

const NOW: u64 = 1_735_689_600;

fn load(name: &str) -> Value {
    let corpus = std::env::var("POLITEBOT_CORPUS").expect("POLITEBOT_CORPUS is set");
    std::fs::read_to_string(format!("{corpus}/signatures/{name}.json")).unwrap().parse().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn request(json: &Value) -> Request<()> {
    let start = Request::builder().method(text(&json["method"])).uri(text(&json["url"]));
    let headers = json["headers"].as_array().unwrap().iter();
    headers.fold(start, |built, h| built.header(text(&h[0]), text(&h[1]))).body(()).unwrap()
}

/// Signs as the vector did, compares the bytes, and verifies.
fn reproduce(mut request: Request<()>, key: &Key, vector: &Value) -> Outcome {
    sign_as(&mut request, key, text(&vector["signature_input"]));
    assert_eq!(header(request.headers(), "signature"), vector["signature"]);
    let verifier = Verifier::new()
        .with_max_lifetime(Duration::MAX)
        .with_default_directory(AGENT.parse().unwrap());
    let keys = Directory::new([key.public()]);
    let strict = verifier.verify(&request, at(NOW), |_| Some(&keys));
    assert!([Invalid::TestKey.into(), Unverified::Unsigned.into()].contains(&strict), "{strict}");
    verifier.dangerously_allow_test_key().verify(&request, at(NOW), |_| Some(&keys))
}

#[test]
#[ignore = "needs POLITEBOT_CORPUS"]
fn corpus_requests_reproduce_and_verify() {
    let mut verified = Vec::new();
    for file in ["rfc9421_b26", "draft_ietf_webbotauth_01"].map(load) {
        let key = Key::parse(&file["key"].to_string()).unwrap();
        assert_eq!(key.public().thumbprint(), file["thumbprint"]);
        for vector in file["vectors"].as_array().unwrap().iter().filter(|v| v["response"].is_null())
        {
            let request = request(&vector["request"]);
            let base = signature_base(&request, text(&vector["signature_input"])).unwrap();
            assert_eq!(base, vector["signature_base"]);
            verified.push(reproduce(request, &key, vector).verified().is_some());
        }
    }
    for version in [1, 2] {
        let file = load(&format!("cloudflare/web_bot_auth_architecture_v{version}"));
        for vector in file.as_array().unwrap() {
            let key = Key::parse(&vector["key"].to_string()).unwrap();
            let agent = vector["signature_agent"].as_str().map(|agent| ("signature-agent", agent));
            let request = get(text(&vector["target_url"]), agent.as_slice());
            verified.push(reproduce(request, &key, vector).verified().is_some());
        }
    }
    // The first is plain RFC 9421, which is no Web Bot Auth.
    assert_eq!(verified, [false, true, true, true, true, true, true]);
}

#[test]
#[ignore = "needs POLITEBOT_CORPUS"]
fn corpus_directory_reproduces_and_verifies() {
    let file = load("draft_ietf_webbotauth_01");
    let (key, vector) = (Key::parse(&file["key"].to_string()).unwrap(), &file["vectors"][2]);
    let (host, life) = ("signature-agent.test", Duration::from_secs(4_889_289_600 - NOW));
    let response = directory_response(&[&key], host, at(NOW), Duration::ZERO, life).unwrap();
    assert_eq!(response.body(), text(&vector["response"]["body"]).as_bytes());
    for pair in vector["response"]["headers"].as_array().unwrap() {
        assert_eq!(header(response.headers(), text(&pair[0])), pair[1]);
    }
    assert_eq!(header(response.headers(), "signature-input"), vector["signature_input"]);
    assert_eq!(header(response.headers(), "signature"), vector["signature"]);
    let only = Objection::TestKey(key.public().thumbprint().into());
    assert_eq!(objections(&response, host, &key.public(), at(NOW)), [only]);
}
