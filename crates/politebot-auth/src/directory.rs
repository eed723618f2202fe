//! The key directory: its body and its signed response.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderValue, Request, Response};
use serde_json::Value;
use sfv::Dictionary;
use sha2::{Digest, Sha256};

use crate::base::Message;
use crate::fields::{self, SIGNATURE, SIGNATURE_INPUT};
use crate::{Error, KeyHolder, PublicKey, Result};

/// Where an origin publishes its keys.
pub const WELL_KNOWN_PATH: &str = "/.well-known/http-message-signatures-directory";

/// The directory's `Content-Type`, to be sent without a charset.
pub const MEDIA_TYPE: &str = "application/http-message-signatures-directory+json";

/// The largest directory that is read.
pub const MAX_DIRECTORY_BYTES: usize = 64 * 1024;

const MAX_KEYS: usize = 32;
const TOO_MANY_KEYS: Error = Error::Directory("it is over the limit of 32 keys");
pub(crate) const DIRECTORY_TAG: &str = "http-message-signatures-directory";
pub(crate) const CONTENT_DIGEST: &str = "content-digest";

/// The public keys of one agent.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Directory {
    entries: Vec<Entry>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Entry {
    key: PublicKey,
    /// `nbf` and `exp`, in Unix seconds.
    not_before: Option<u64>,
    expires: Option<u64>,
}

impl Directory {
    /// A directory of these keys, each once.
    pub fn new(keys: impl IntoIterator<Item = PublicKey>) -> Directory {
        let mut entries: Vec<Entry> = Vec::new();
        for key in keys {
            if !entries.iter().any(|entry| entry.key == key) {
                entries.push(Entry { key, not_before: None, expires: None });
            }
        }
        Directory { entries }
    }

    /// Reads a key set, or the lone JWK that some sites serve. Keys of other kinds, damaged keys and
    /// keys published with their private half are left out. `kid` is ignored: thumbprints are computed.
    pub fn parse(body: &[u8]) -> Result<Directory> {
        Ok(Directory::from_jwks(jwks(&json(body)?)?))
    }

    pub(crate) fn from_jwks(jwks: &[Value]) -> Directory {
        let entries = jwks.iter().filter(|jwk| jwk["d"].is_null()).filter_map(|jwk| {
            let seconds = |name: &str| jwk[name].as_f64().map(|seconds| seconds as u64);
            let key = PublicKey::from_jwk(jwk).ok()?;
            Some(Entry { key, not_before: seconds("nbf"), expires: seconds("exp") })
        });
        Directory { entries: entries.collect() }
    }

    /// Every key, whatever its dates.
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &PublicKey> {
        self.entries.iter().map(|entry| &entry.key)
    }

    /// The key with this thumbprint, unless its `nbf` or `exp` rules it out at `now`.
    pub fn key(&self, keyid: &str, now: SystemTime) -> Option<&PublicKey> {
        let now = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let is_current = |entry: &&Entry| {
            entry.not_before.is_none_or(|start| start <= now)
                && entry.expires.is_none_or(|end| now < end)
        };
        let mut keys = self.entries.iter().filter(is_current).map(|entry| &entry.key);
        keys.find(|key| key.thumbprint() == keyid)
    }

    /// The body to publish: `{"keys":[…]}`.
    pub fn to_json(&self) -> String {
        let jwk = |entry: &Entry| {
            let dates = [("nbf", entry.not_before), ("exp", entry.expires)].map(|(name, date)| {
                date.map_or(String::new(), |date| format!(",\"{name}\":{date}"))
            });
            format!("{{{},\"use\":\"sig\"{}}}", entry.key.jwk_members(), dates.concat())
        };
        format!("{{\"keys\":[{}]}}", self.entries.iter().map(jwk).collect::<Vec<_>>().join(","))
    }
}

pub(crate) fn json(body: &[u8]) -> Result<Value> {
    if body.len() > MAX_DIRECTORY_BYTES {
        return Err(Error::Directory("it is over the limit of 64 KiB"));
    }
    serde_json::from_slice(body).map_err(|_| Error::Directory("the body is not JSON"))
}

pub(crate) fn jwks(json: &Value) -> Result<&[Value]> {
    match json["keys"].as_array() {
        Some(keys) if keys.len() > MAX_KEYS => Err(TOO_MANY_KEYS),
        Some(keys) => Ok(keys),
        None if json["kty"].is_string() => Ok(std::slice::from_ref(json)),
        None => Err(Error::Directory("the body has no \"keys\" array")),
    }
}

/// The response for [`WELL_KNOWN_PATH`] at `authority` (such as `bot.example`), signed by each key.
///
/// Caches may keep it for `max_age`. It may be served for `lifetime` from `now`: the signatures last
/// for both together, so they outlast every cached copy. Pass zero if you build it for each request,
/// and months for static hosting.
pub fn directory_response<K: KeyHolder + ?Sized>(
    keys: &[&K],
    authority: &str,
    now: SystemTime,
    max_age: Duration,
    lifetime: Duration,
) -> Result<Response<Vec<u8>>> {
    let directory = Directory::new(keys.iter().map(|key| key.public()));
    match directory.keys().len() {
        0 => return Err(Error::Directory("there is no key to publish")),
        count if count > MAX_KEYS => return Err(TOO_MANY_KEYS),
        _ => {}
    }
    let request = directory_request(authority)?;
    let mut response = Response::new(directory.to_json().into_bytes());
    let digest = fields::bytes_member("sha-256", &Sha256::digest(response.body()));
    let caching = format!("max-age={}", max_age.as_secs());
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
    headers.insert(CACHE_CONTROL, fields::header_value("cache-control", caching)?);
    headers.insert(CONTENT_DIGEST, fields::header_value(CONTENT_DIGEST, digest)?);

    let (mut inputs, mut signatures) = (Vec::new(), Vec::new());
    for (index, public) in directory.keys().enumerate() {
        let label = if index == 0 { "binding".into() } else { format!("binding{}", index + 1) };
        let mut input = format!("{label}=(\"@authority\";req \"{CONTENT_DIGEST}\")");
        // `created` is rounded down, which must not bring the end forward.
        let has_fraction = now.duration_since(UNIX_EPOCH).is_ok_and(|t| t.subsec_nanos() > 0);
        let rounding = Duration::from_secs(has_fraction.into());
        fields::push_window(
            &mut input,
            now,
            max_age.saturating_add(lifetime).saturating_add(rounding),
        )?;
        input += &format!(";keyid=\"{}\";tag=\"{DIRECTORY_TAG}\"", public.thumbprint());
        let parsed: Dictionary = fields::parse(SIGNATURE_INPUT, input.as_bytes())?;
        let list = fields::input_list(parsed.values().next())?;
        let base = Message::response(&response, &request).base(list)?;
        if let Some(key) = keys.iter().find(|key| key.public() == *public) {
            signatures.push(fields::bytes_member(&label, &key.sign(base.as_bytes())?));
            inputs.push(input);
        }
    }
    for (name, members) in [(SIGNATURE_INPUT, inputs), (SIGNATURE, signatures)] {
        response.headers_mut().insert(name, fields::header_value(name, members.join(", "))?);
    }
    Ok(response)
}

/// The request that a verifier sends to `authority`.
pub(crate) fn directory_request(authority: &str) -> Result<Request<()>> {
    const BAD: Error = Error::Directory("the authority must be a host, such as bot.example");
    let authority: http::uri::Authority = authority.parse().map_err(|_| BAD)?;
    Request::get(format!("https://{authority}{WELL_KNOWN_PATH}")).body(()).map_err(|_| BAD)
}
