//! The shop's side of Web Bot Auth: fetching the key directories that strangers' requests name.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use http::header::{ACCEPT, AGE, CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderMap, StatusCode};
use politebot_auth::{
    Directory, DirectoryUrl, MAX_DIRECTORY_BYTES, MEDIA_TYPE, Outcome, Verifier, WELL_KNOWN_PATH,
};
use politebot_gate::{Clock, Trouble, Url, is_public};
use reqwest::ClientBuilder;

use crate::client::{restrain, trouble};
use crate::{Resolver, SetupError};

const TIMEOUT: Duration = Duration::from_secs(5);
const MOST_DIRECTORIES: usize = 1024;
const USUAL_LIFE: Duration = Duration::from_secs(300);
/// Also how long a failure is remembered. Without a floor, anyone could make us hammer a host by naming it.
const SHORTEST_LIFE: Duration = Duration::from_secs(60);
/// Also how long keys outlive their directory's outage.
const LONGEST_LIFE: Duration = Duration::from_secs(86_400);

/// Fetches and caches key directories: https only, no redirects, no private addresses, 64 KiB and five seconds at most.
///
/// A directory is kept for its `max-age`, between a minute and a day. Concurrent requests for one share a fetch, and a failed
/// fetch leaves the earlier keys in use for up to a day. Cheap to clone.
#[derive(Clone, Debug)]
pub struct DirectoryFetcher {
    http: reqwest::Client,
    allow_private: bool,
    clock: Clock,
    cache: Arc<Mutex<HashMap<DirectoryUrl, Slot>>>,
}

/// Why a directory could not be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DirectoryError {
    /// Its host is not on the public internet.
    #[error("the key directory is at a loopback, private or link-local address")]
    PrivateAddress,
    /// No answer came.
    #[error("the key directory could not be fetched: {0}")]
    Network(String),
    /// It is too large.
    #[error("the key directory is larger than the limit of {} KiB", MAX_DIRECTORY_BYTES / 1024)]
    TooLarge,
    /// The answer was not 200. Redirects are not followed.
    #[error("the key directory answered with status {0}")]
    Status(StatusCode),
    /// The answer is no key directory.
    #[error("{0}")]
    Invalid(String),
}

#[derive(Debug)]
struct Slot {
    /// In steady time, as are the others.
    used: Duration,
    entry: Arc<tokio::sync::Mutex<Option<Entry>>>,
}

#[derive(Debug)]
struct Entry {
    keys: Result<Arc<Directory>, DirectoryError>,
    fresh_until: Duration,
    usable_until: Duration,
}

impl DirectoryFetcher {
    /// A fetcher with the system's certificates and resolver.
    pub fn new() -> Result<Self, SetupError> {
        Self::with_parts(reqwest::Client::builder(), Resolver::default(), Clock::system())
    }

    /// A fetcher from your own builder, resolver and clock. The resolver decides whether private addresses are allowed.
    pub fn with_parts(
        builder: ClientBuilder,
        resolver: Resolver,
        clock: Clock,
    ) -> Result<Self, SetupError> {
        let allow_private = resolver.allows_private();
        Ok(Self {
            http: restrain(builder.https_only(true).timeout(TIMEOUT), resolver)?,
            allow_private,
            clock,
            cache: Arc::default(),
        })
    }

    /// Verifies a request, fetching the directories that it names.
    pub async fn verify<B>(&self, verifier: &Verifier, request: &http::Request<B>) -> Outcome {
        let (now, mut fetched) = (self.clock.now(), HashMap::new());
        for url in verifier.directories(request, now) {
            if let Ok(directory) = self.get(&url).await {
                fetched.insert(url, directory);
            }
        }
        verifier.verify(request, now, |url| fetched.get(url).cloned())
    }

    /// A directory, from the cache if it is fresh.
    pub async fn get(&self, url: &DirectoryUrl) -> Result<Arc<Directory>, DirectoryError> {
        let slot = self.slot(url);
        let mut entry = slot.lock().await;
        if let Some(fresh) = entry.as_ref().filter(|entry| self.clock.steady() < entry.fresh_until)
        {
            return fresh.keys.clone();
        }
        let fetched = self
            .fetch(url)
            .await
            .and_then(|response| Ok((read(url, &response)?, life(response.headers()))));
        let now = self.clock.steady();
        let new = match (
            fetched,
            entry.take().filter(|old| old.keys.is_ok() && now < old.usable_until),
        ) {
            (Ok((keys, life)), _) => Entry {
                keys: Ok(keys),
                fresh_until: now + life,
                usable_until: now + life + LONGEST_LIFE,
            },
            (Err(_), Some(old)) => Entry { fresh_until: now + SHORTEST_LIFE, ..old },
            (Err(error), None) => {
                Entry { keys: Err(error), fresh_until: now + SHORTEST_LIFE, usable_until: now }
            }
        };
        entry.insert(new).keys.clone()
    }

    /// The response itself, whatever its status, without the cache.
    pub async fn fetch(
        &self,
        url: &DirectoryUrl,
    ) -> Result<http::Response<Vec<u8>>, DirectoryError> {
        let url: Url = url
            .as_str()
            .parse()
            .map_err(|_| DirectoryError::Invalid("the address is not valid".into()))?;
        // Literals never reach the resolver.
        let literal = url.host_str().and_then(|host| host.trim_matches(['[', ']']).parse().ok());
        if !self.allow_private && literal.is_some_and(|address| !is_public(address)) {
            return Err(DirectoryError::PrivateAddress);
        }
        let mut answer =
            self.http.get(url).header(ACCEPT, MEDIA_TYPE).send().await.map_err(failed)?;
        let mut response = http::Response::new(Vec::new());
        (*response.status_mut(), *response.headers_mut()) =
            (answer.status(), answer.headers().clone());
        while let Some(chunk) = answer.chunk().await.map_err(failed)? {
            response.body_mut().extend_from_slice(&chunk);
            if response.body().len() > MAX_DIRECTORY_BYTES {
                return Err(DirectoryError::TooLarge);
            }
        }
        Ok(response)
    }

    fn slot(&self, url: &DirectoryUrl) -> Arc<tokio::sync::Mutex<Option<Entry>>> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= MOST_DIRECTORIES && !cache.contains_key(url) {
            // Made-up addresses go first, so that a flood of them cannot push out real bots' keys.
            let has_keys = |slot: &Slot| {
                slot.entry
                    .try_lock()
                    .is_ok_and(|entry| entry.as_ref().is_some_and(|entry| entry.keys.is_ok()))
            };
            let spare = cache
                .iter()
                .min_by_key(|(_, slot)| (has_keys(slot), slot.used))
                .map(|(url, _)| url.clone());
            spare.and_then(|url| cache.remove(&url));
        }
        let slot = cache
            .entry(url.clone())
            .or_insert_with(|| Slot { used: Duration::ZERO, entry: Arc::default() });
        slot.used = self.clock.steady();
        slot.entry.clone()
    }
}

fn failed(error: reqwest::Error) -> DirectoryError {
    match trouble(error) {
        Trouble::PrivateAddress => DirectoryError::PrivateAddress,
        Trouble::Timeout => {
            DirectoryError::Network(format!("no complete answer within {TIMEOUT:?}"))
        }
        Trouble::Other(cause) => DirectoryError::Network(cause),
        _ => DirectoryError::Network("the connection was closed".into()),
    }
}

fn read(
    url: &DirectoryUrl,
    response: &http::Response<Vec<u8>>,
) -> Result<Arc<Directory>, DirectoryError> {
    if response.status() != StatusCode::OK {
        return Err(DirectoryError::Status(response.status()));
    }
    let media_type = response
        .headers()
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok()?.split(';').next());
    if url.identity().ends_with(WELL_KNOWN_PATH)
        && !media_type.is_some_and(|found| found.trim().eq_ignore_ascii_case(MEDIA_TYPE))
    {
        return Err(DirectoryError::Invalid(format!(
            "the key directory's Content-Type is not {MEDIA_TYPE}"
        )));
    }
    Directory::parse(response.body())
        .map(Arc::new)
        .map_err(|error| DirectoryError::Invalid(error.to_string()))
}

fn life(headers: &HeaderMap) -> Duration {
    let seconds = |text: &str| text.trim().trim_matches('"').parse().ok().map(Duration::from_secs);
    let directives = headers
        .get_all(CACHE_CONTROL)
        .into_iter()
        .filter_map(|value| value.to_str().ok())
        .flat_map(|value| value.split(','));
    let allowed =
        directives.filter_map(|directive| match directive.trim().to_ascii_lowercase().as_str() {
            "no-store" | "no-cache" => Some(Duration::ZERO),
            other => seconds(other.strip_prefix("max-age=")?),
        });
    let age = headers.get(AGE).and_then(|age| seconds(age.to_str().ok()?)).unwrap_or_default();
    allowed.min().unwrap_or(USUAL_LIFE).saturating_sub(age).clamp(SHORTEST_LIFE, LONGEST_LIFE)
}
