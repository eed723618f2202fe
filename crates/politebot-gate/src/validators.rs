use http::header::{DATE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::codec::digest;

const MAX_BYTES: usize = 512;

/// A response's `ETag` and `Last-Modified`, kept as the bytes that the site sent. They go back to that address and no other.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Validators {
    address: u64,
    tag: Option<Vec<u8>>,
    modified: Option<Vec<u8>>,
    /// The server answered 200 to its own tag. While it sees a tag, it must ignore the date.
    ignores_tag: bool,
}

impl Validators {
    pub(crate) fn of(url: &Url, headers: &HeaderMap, sent: Option<&Self>) -> Option<Self> {
        let value = |name| {
            headers
                .get(name)
                .map(|value| value.as_bytes().to_vec())
                .filter(|bytes| bytes.len() <= MAX_BYTES)
        };
        let tag = value(ETAG);
        // A page dated this very second may change again within it.
        let modified =
            value(LAST_MODIFIED).filter(|_| headers.get(LAST_MODIFIED) != headers.get(DATE));
        if tag.is_none() && modified.is_none() {
            return None;
        }
        let address = digest(&[url.as_str().as_bytes()]);
        let ignores_tag = sent.is_some_and(|sent| {
            sent.address == address && tag.is_some() && (sent.ignores_tag || sent.tag == tag)
        });
        Some(Self { address, tag, modified, ignores_tag })
    }

    pub(crate) fn apply(&self, url: &Url, headers: &mut HeaderMap) {
        if self.address != digest(&[url.as_str().as_bytes()]) {
            return;
        }
        let mut set = |name: HeaderName, bytes: &[u8]| {
            HeaderValue::from_bytes(bytes).map(|value| headers.insert(name, value)).ok()
        };
        if let Some(modified) = &self.modified {
            set(IF_MODIFIED_SINCE, modified);
        }
        if let Some(tag) =
            self.tag.as_ref().filter(|_| !self.ignores_tag || self.modified.is_none())
        {
            // Apache marks the tag of a compressed body, and then knows only the unmarked one.
            let unmarked =
                [&b"-gzip\""[..], b"-br\""].iter().find_map(|suffix| tag.strip_suffix(*suffix));
            set(
                IF_NONE_MATCH,
                &unmarked
                    .map_or_else(|| tag.clone(), |stem| [tag, &b", "[..], stem, b"\""].concat()),
            );
        }
    }
}
