//! What a verifier would hold against a published directory.

use std::time::{Duration, SystemTime};

use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderMap, Response, StatusCode};
use serde_json::Value;
use sha2::{Digest, Sha256, Sha512};

use crate::base::Message;
use crate::directory::{self, CONTENT_DIGEST, DIRECTORY_TAG};
use crate::fields::{self, Signature, Signatures};
use crate::verify::{DEFAULT_SKEW, check_window};
use crate::{Directory, Invalid, MEDIA_TYPE, Malformed, PublicKey};

/// One reason for a verifier to distrust a directory. A `String` in a variant is a key's thumbprint
/// unless it says otherwise.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Objection {
    /// The status is not 200.
    #[error("the status is {0}: verifiers take only 200, and follow no redirect")]
    Status(StatusCode),
    /// The `Content-Type` that was sent instead of [`MEDIA_TYPE`].
    #[error("the Content-Type is {0:?}: it must be exactly {MEDIA_TYPE}")]
    MediaType(String),
    /// Why the response could not be read at all.
    #[error("{0}")]
    Unreadable(String),
    /// The body is one JWK, not a set.
    #[error("the body is a lone key: it must be {{\"keys\":[...]}}")]
    LoneKey,
    /// A private key is published.
    #[error("a PRIVATE key (\"d\") is published: remove it and make a new key")]
    PrivateKey,
    /// The key at this position, from 1, cannot be used.
    #[error("key number {0} is not a sound Ed25519 key")]
    UnusableKey(usize),
    /// A `kid` is not its key's thumbprint.
    #[error("the kid of key {0} is not that thumbprint")]
    WrongKid(String),
    /// The key is the one from the standard's examples.
    #[error("key {0} is a public test key")]
    TestKey(String),
    /// The signing key is absent, or outside its `nbf` and `exp`.
    #[error("the signing key {0} is not in the directory, or not valid now")]
    KeyMissing(String),
    /// `Content-Digest` is absent.
    #[error("there is no Content-Digest header")]
    NoDigest,
    /// `Content-Digest` does not fit the body.
    #[error("the Content-Digest does not match the body: the file was changed after signing")]
    WrongDigest,
    /// A key has not signed the response.
    #[error("the response has no signature by key {0}, which Cloudflare requires")]
    Unsigned(String),
    /// A key's signature does not hold.
    #[error("the signature by key {0} does not hold: {1}")]
    BadSignature(String, Invalid),
    /// A cached copy would outlive a key's signature.
    #[error("the signature by key {0} expires before the response's max-age ends")]
    ShortSignature(String),
}

/// Everything that a verifier would object to in the directory `response` fetched from `authority`
/// (such as `bot.example`), for a bot that signs with `key`. Empty means sound.
pub fn objections<B: AsRef<[u8]>>(
    response: &Response<B>,
    authority: &str,
    key: &PublicKey,
    now: SystemTime,
) -> Vec<Objection> {
    if response.status() != StatusCode::OK {
        return vec![Objection::Status(response.status())];
    }
    let mut found = Vec::new();
    let media_type = fields::joined(response.headers(), CONTENT_TYPE).unwrap_or_default();
    if !media_type.eq_ignore_ascii_case(MEDIA_TYPE.as_bytes()) {
        found.push(Objection::MediaType(String::from_utf8_lossy(&media_type).into()));
    }
    if let Err(error) = check_contents(response, authority, key, now, &mut found) {
        found.push(Objection::Unreadable(error.to_string()));
    }
    found
}

fn check_contents<B: AsRef<[u8]>>(
    response: &Response<B>,
    authority: &str,
    signing_key: &PublicKey,
    now: SystemTime,
    found: &mut Vec<Objection>,
) -> crate::Result<()> {
    let (headers, body) = (response.headers(), response.body().as_ref());
    let json = directory::json(body)?;
    let jwks = directory::jwks(&json)?;
    found.extend((!json["keys"].is_array()).then_some(Objection::LoneKey));
    found.extend(jwks.iter().enumerate().filter_map(|(index, jwk)| check_jwk(index, jwk)));
    let directory = Directory::from_jwks(jwks);
    if directory.key(signing_key.thumbprint(), now).is_none() {
        found.push(Objection::KeyMissing(signing_key.thumbprint().into()));
    }
    found.extend(check_digest(headers, body)?);

    let request = directory::directory_request(authority)?;
    let message = Message::response(response, &request);
    let signatures = Signatures::read(headers)?;
    for key in directory.keys() {
        let keyid = key.thumbprint();
        let proof = signatures.tagged(DIRECTORY_TAG).find(|proof| proof.text("keyid") == Ok(keyid));
        found.extend(match proof.map(|proof| check_proof(proof, message, key, now)) {
            None => Some(Objection::Unsigned(keyid.into())),
            Some(Err(why)) => Some(Objection::BadSignature(keyid.into(), why)),
            Some(Ok(left)) => {
                (left < max_age(headers)).then(|| Objection::ShortSignature(keyid.into()))
            }
        });
    }
    Ok(())
}

fn check_jwk(index: usize, jwk: &Value) -> Option<Objection> {
    if !jwk["d"].is_null() {
        return Some(Objection::PrivateKey);
    }
    let Ok(key) = PublicKey::from_jwk(jwk) else {
        return Some(Objection::UnusableKey(index + 1));
    };
    if key.is_test_key() {
        return Some(Objection::TestKey(key.thumbprint().into()));
    }
    (!jwk["kid"].is_null() && jwk["kid"] != key.thumbprint())
        .then(|| Objection::WrongKid(key.thumbprint().into()))
}

fn check_digest(headers: &HeaderMap, body: &[u8]) -> Result<Option<Objection>, Malformed> {
    let digests = fields::dictionary(headers, CONTENT_DIGEST)?;
    let matches = digests.iter().filter_map(|(algorithm, digest)| match algorithm.as_str() {
        "sha-256" => Some(fields::bytes(digest) == Some(&Sha256::digest(body))),
        "sha-512" => Some(fields::bytes(digest) == Some(&Sha512::digest(body))),
        _ => None,
    });
    Ok(match matches.reduce(|a, b| a && b) {
        None => Some(Objection::NoDigest),
        Some(false) => Some(Objection::WrongDigest),
        Some(true) => None,
    })
}

/// How much longer a sound signature lasts.
fn check_proof(
    proof: Signature<'_>,
    message: Message<'_>,
    key: &PublicKey,
    now: SystemTime,
) -> Result<Duration, Invalid> {
    if let Some(name) = ["@authority", CONTENT_DIGEST].into_iter().find(|name| !proof.covers(name))
    {
        return Err(Invalid::NotCovered(name));
    }
    let (created, expires) = (proof.time("created")?, proof.time("expires")?);
    check_window(created, expires, now, DEFAULT_SKEW)?;
    if !proof.is_ed25519() {
        return Err(Invalid::Algorithm);
    }
    if !key.verifies(message.base(proof.input)?.as_bytes(), proof.value()?) {
        return Err(Invalid::WrongSignature);
    }
    expires.duration_since(now).map_err(|_| Invalid::Expired)
}

/// How much longer caches may keep the response, less an allowance for its journey here.
fn max_age(headers: &HeaderMap) -> Duration {
    let text = |name| {
        String::from_utf8_lossy(&fields::joined(headers, name).unwrap_or_default()).to_lowercase()
    };
    let seconds = |text: &str| Duration::from_secs(text.trim_matches('"').parse().unwrap_or(0));
    let caching = text(CACHE_CONTROL);
    let max_age = caching.split(',').find_map(|part| part.trim().strip_prefix("max-age="));
    let age = seconds(&text(http::header::AGE));
    seconds(max_age.unwrap_or_default()).saturating_sub(age).saturating_sub(DEFAULT_SKEW)
}
