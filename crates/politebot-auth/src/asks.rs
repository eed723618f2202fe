//! Signs that a site wants signed requests.
//!
//! Shopify gives unsigned bots its tightest limits, and any site can send `Accept-Signature`.
//! Shopify's marks are observed, not promised, so their absence proves nothing.

use http::header::SET_COOKIE;
use http::{HeaderMap, HeaderValue};

/// How far into robots.txt Shopify's comment is looked for.
const ROBOTS_HEAD_BYTES: usize = 2048;

/// Whether the host is a shop under `myshopify.com`.
pub fn by_host(host: &str) -> bool {
    const SUFFIX: &[u8] = b".myshopify.com";
    let host = host.split(':').next().unwrap_or_default().trim_end_matches('.').as_bytes();
    host.len() > SUFFIX.len() && host[host.len() - SUFFIX.len()..].eq_ignore_ascii_case(SUFFIX)
}

/// Whether a response has `Accept-Signature`, or Shopify's headers or cookies.
pub fn by_headers(headers: &HeaderMap) -> bool {
    // One pass is cheaper than hashing five names.
    headers.iter().any(|(name, value)| match name.as_str() {
        "accept-signature" | "x-shopid" | "x-sorting-hat-shopid" | "x-shopify-stage" => true,
        "powered-by" => names_shopify(value),
        _ => name == SET_COOKIE && value.as_bytes().starts_with(b"_shopify_"),
    })
}

/// Whether robots.txt has one of Shopify's opening comments.
pub fn by_robots(body: &[u8]) -> bool {
    let head = body[..body.len().min(ROBOTS_HEAD_BYTES)].to_ascii_lowercase();
    let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&head);
    head.split(|&byte| byte == b'\n' || byte == b'\r')
        .filter_map(|line| line.trim_ascii_start().strip_prefix(b"#").map(<[u8]>::trim_ascii_start))
        .any(|comment| {
            comment.starts_with(b"shopify storefront")
                || comment.starts_with(b"we use shopify as our ecommerce platform")
        })
}

fn names_shopify(value: &HeaderValue) -> bool {
    let mut names = value.as_bytes().split(|&byte| byte == b',');
    names.any(|name| name.trim_ascii().eq_ignore_ascii_case(b"shopify"))
}
