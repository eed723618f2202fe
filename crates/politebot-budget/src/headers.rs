//! The headers by which a site asks for a pause.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use http::HeaderMap;
use http::header::{AGE, DATE, RETRY_AFTER};
use sfv::{Item, List, ListEntry, Parser};

use crate::Silence;

/// For a limit that is used up but does not say when it refills.
const UNKNOWN_RESET: Duration = Duration::from_secs(60);
/// No site means 31 years: a larger reset is a Unix time.
const UNIX_SECONDS_FROM: Duration = Duration::from_secs(1_000_000_000);

impl Silence {
    /// The longest pause that a response asks for, whatever its status.
    ///
    /// Reads `Retry-After`, the IETF `RateLimit` field in its current and older forms, and the `X-RateLimit-*` family. Dates are read
    /// against the response's own `Date`, so a wrong clock on either side cancels out; `now` stands in where that is missing.
    pub fn from_headers(headers: &HeaderMap, now: SystemTime) -> Option<Self> {
        if !headers.keys().any(|name| name == RETRY_AFTER || is_rate_header(name.as_str())) {
            return None;
        }
        let sent =
            values(headers, DATE.as_str()).find_map(|date| httpdate::parse_http_date(date).ok());
        let response = Response { headers, sent: sent.unwrap_or(now) };
        let retry_after = response.retry_after().map(Self::RetryAfter);
        let rate_limit = response.rate_limit().map(Self::RateLimit);
        let asked = rate_limit.into_iter().chain(retry_after);
        asked
            .filter(|silence| !silence.duration().is_zero())
            .max_by_key(|silence| silence.duration())
    }
}

struct Response<'a> {
    headers: &'a HeaderMap,
    sent: SystemTime,
}

impl Response<'_> {
    fn retry_after(&self) -> Option<Duration> {
        // A proxy may have joined repeated headers with commas, which dates hold too.
        let read = |value: &str| {
            self.until_date(value).or_else(|| value.split(',').filter_map(seconds).max())
        };
        values(self.headers, RETRY_AFTER.as_str()).filter_map(read).max()
    }

    fn rate_limit(&self) -> Option<Duration> {
        let from_cache =
            values(self.headers, AGE.as_str()).filter_map(seconds).any(|age| !age.is_zero());
        if from_cache {
            return None;
        }
        let separate =
            ["ratelimit", "x-ratelimit", "x-rate-limit"].map(|family| self.separate_fields(family));
        separate.into_iter().chain([self.list_field(), self.dictionary_field()]).flatten().max()
    }

    /// `RateLimit: "minute";r=0;t=41`
    fn list_field(&self) -> Option<Duration> {
        let window = |limit: &Item| {
            let policy = self
                .items("ratelimit-policy")
                .find(|policy| policy.bare_item == limit.bare_item)?;
            parameter(&policy, "w")
        };
        let exhausted = self.items("ratelimit").filter(|limit| parameter(limit, "r") == Some(0));
        let reset = |limit: Item| parameter(&limit, "t").or_else(|| window(&limit));
        exhausted
            .take(16)
            .map(|limit| reset(limit).map_or(UNKNOWN_RESET, Duration::from_secs))
            .max()
    }

    /// `RateLimit: limit=10, remaining=0, reset=41`
    fn dictionary_field(&self) -> Option<Duration> {
        let member = |key: &str| {
            let members = values(self.headers, "ratelimit").flat_map(|value| value.split(','));
            members.filter_map(|member| seconds(member.trim().strip_prefix(key)?)).next_back()
        };
        member("remaining=")?.is_zero().then(|| member("reset=").unwrap_or(UNKNOWN_RESET))
    }

    /// `X-RateLimit-Remaining: 0` with `X-RateLimit-Reset: 41`
    fn separate_fields(&self, family: &str) -> Option<Duration> {
        let field = |suffix: &str| self.headers.get(format!("{family}-{suffix}"))?.to_str().ok();
        if !seconds(field("remaining")?)?.is_zero() {
            return None;
        }
        let reset = field("reset-after").and_then(seconds).or_else(|| self.reset(field("reset")?));
        Some(reset.unwrap_or(UNKNOWN_RESET))
    }

    fn reset(&self, value: &str) -> Option<Duration> {
        let Some(number) = seconds(value) else { return self.until_date(value) };
        if number < UNIX_SECONDS_FROM {
            return Some(number);
        }
        let since_1970 = if number >= UNIX_SECONDS_FROM * 1000 { number / 1000 } else { number };
        Some(since_1970.saturating_sub(self.sent.duration_since(UNIX_EPOCH).unwrap_or_default()))
    }

    fn until_date(&self, value: &str) -> Option<Duration> {
        let date = httpdate::parse_http_date(value).ok()?;
        Some(date.duration_since(self.sent).unwrap_or_default())
    }

    fn items(&self, name: &'static str) -> impl Iterator<Item = Item> {
        let lists =
            values(self.headers, name).filter_map(|value| Parser::new(value).parse::<List>().ok());
        lists.flatten().filter_map(|entry| match entry {
            ListEntry::Item(item) => Some(item),
            ListEntry::InnerList(_) => None,
        })
    }
}

fn is_rate_header(name: &str) -> bool {
    name.starts_with("ratelimit") || name.starts_with("x-rate")
}

fn values<'a>(
    headers: &'a HeaderMap,
    name: &'static str,
) -> impl DoubleEndedIterator<Item = &'a str> {
    headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok())
}

fn parameter(item: &Item, key: &str) -> Option<u64> {
    i64::from(item.params.get(key)?.as_integer()?).try_into().ok()
}

fn seconds(text: &str) -> Option<Duration> {
    let text = text.trim();
    let plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let number = text.parse::<f64>().ok().filter(|_| plain)?;
    Some(Duration::try_from_secs_f64(number).unwrap_or(Duration::MAX))
}
