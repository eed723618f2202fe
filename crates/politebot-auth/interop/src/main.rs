//! Our side of `check.py`: one JSON job on standard input, one JSON answer on standard output.

use std::collections::BTreeMap;
use std::error::Error;
use std::time::{Duration, SystemTime};

use auth_interop::AGENT;
use http::{HeaderMap, Request};
use politebot_auth::{Directory, Key, Nonce, Signer, Verifier, directory_response};
use serde_json::{Value, json};

fn main() -> Result<(), Box<dyn Error>> {
    let job: Value = serde_json::from_reader(std::io::stdin())?;
    let text = |name: &str| job[name].as_str().ok_or(format!("the job has no {name}"));
    let key = Key::parse(text("pem")?)?;
    let now = SystemTime::now();
    let mut request = Request::get(text("url")?);
    for (name, value) in serde_json::from_value::<BTreeMap<String, String>>(job["headers"].clone())?
    {
        request = request.header(name, value);
    }
    let mut request = request.body(())?;

    let answer = match text("action")? {
        "sign" => {
            let extras: Vec<String> = serde_json::from_value(job["extras"].clone())?;
            let signer = Signer::new(key, AGENT)?.with_form(text("form")?.parse()?);
            signer.covering(&extras)?.sign(&mut request, now, &Nonce::random()?)?;
            json!({ "headers": to_json(request.headers())? })
        }
        "verify" => {
            let directory = Directory::new([key.public()]);
            json!({ "outcome": Verifier::new().verify(&request, now, |_| Some(&directory)).to_string() })
        }
        "directory" => {
            let (host, day) =
                (request.uri().host().unwrap_or_default(), Duration::from_secs(86_400));
            let response = directory_response(&[&key], host, now, day, Duration::ZERO)?;
            json!({ "headers": to_json(response.headers())?, "body": str::from_utf8(response.body())? })
        }
        other => return Err(format!("unknown action {other}").into()),
    };
    println!("{answer}");
    Ok(())
}

fn to_json(headers: &HeaderMap) -> Result<Value, Box<dyn Error>> {
    headers.iter().map(|(name, value)| Ok((name.as_str(), value.to_str()?))).collect()
}
