//! The policy file's tables, as plain data.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::civil::Date;
use politebot_auth::{Form, Signer};
use politebot_budget::Limits;
use politebot_products::Locale;
use politebot_refusal::Thresholds;
use politebot_robots::{DailyWindow, Purpose};
use serde::Deserialize;

use super::values::{
    Covers, Day, FeedSource, When, date, duration, list, maybe_duration, maybe_list, parsed,
};
use crate::clock::DAY;

/// Everything that a policy file can say, table by table. Set the fields, then [`build`](Self::build).
///
/// ```
/// use politebot_gate::{Policy, policy::SiteSettings};
///
/// let mut policy = Policy::builder("ExampleBot/0.1 (+https://bot.example/about)");
/// policy.pace.per_day = 500;
/// let mut shop = SiteSettings::new("shop.example");
/// shop.scope.pages = Some(vec!["/products/".into()]);
/// policy.sites.push(shop);
/// assert_eq!(policy.build()?.token(), "ExampleBot");
/// # Ok::<(), politebot_gate::PolicyError>(())
/// ```
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each table's type is documented")]
pub struct PolicyBuilder {
    pub bot: Bot,
    pub pace: Pace,
    pub refusals: Refusals,
    pub network: Network,
    pub scope: ScopeSettings,
    pub schedule: Schedule,
    pub signing: Signing,
    pub terms: Terms,
    pub log: Log,
    pub page: Page,
    #[serde(rename = "site")]
    pub sites: Vec<SiteSettings>,
}

/// `[bot]`: who is asking.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Bot {
    /// Sent with every request.
    pub user_agent: String,
    /// The bot's name in robots.txt. The default is the user agent's first word.
    pub token: Option<String>,
    /// Whom a site can write to, for the public page.
    pub contact: Option<String>,
    /// What the content is used for. Content that reserves one of these is denied.
    #[serde(deserialize_with = "list")]
    pub purposes: Vec<Purpose>,
}

/// `[pace]`: how often each site is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Pace {
    /// From the end of one response to the next request.
    #[serde(deserialize_with = "duration")]
    pub min_gap: Duration,
    /// The most requests in any minute.
    pub per_minute: u32,
    /// The most requests in any 24 hours.
    pub per_day: u32,
    /// The first back-off.
    #[serde(deserialize_with = "duration")]
    pub backoff: Duration,
    /// A longer wait defers the work.
    #[serde(deserialize_with = "duration")]
    pub max_wait: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        let Limits { min_gap, per_minute, per_day, backoff, .. } = Limits::default();
        Self { min_gap, per_minute, per_day, backoff, max_wait: Duration::from_secs(300) }
    }
}

/// `[site.pace]`: the keys of [`Pace`] that differ for one site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs, reason = "as in `Pace`")]
pub struct SitePace {
    #[serde(deserialize_with = "maybe_duration")]
    pub min_gap: Option<Duration>,
    pub per_minute: Option<u32>,
    pub per_day: Option<u32>,
    #[serde(deserialize_with = "maybe_duration")]
    pub backoff: Option<Duration>,
    #[serde(deserialize_with = "maybe_duration")]
    pub max_wait: Option<Duration>,
}

/// `[refusals]`: how many stop a site.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Refusals {
    /// With no good page between them.
    pub in_a_row: u32,
    /// In any 24 hours.
    pub per_day: u32,
}

impl Default for Refusals {
    fn default() -> Self {
        let Thresholds { in_a_row, per_day } = Thresholds::default();
        Self { in_a_row, per_day }
    }
}

/// `[network]`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Network {
    /// Permits loopback, private and link-local addresses.
    pub allow_private: bool,
    /// For the whole response.
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    /// Each one is a request of its own.
    pub max_redirects: u8,
}

impl Default for Network {
    fn default() -> Self {
        Self { allow_private: false, timeout: Duration::from_secs(30), max_redirects: 5 }
    }
}

/// `[scope]` and `[site.scope]`, in robots.txt pattern syntax. A site's `sitemaps` and `pages` replace the general ones; its
/// `never` and `exempt` add to them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ScopeSettings {
    /// Which children of a sitemap index a crawl reads. The default is all.
    #[serde(deserialize_with = "maybe_list")]
    pub sitemaps: Option<Vec<String>>,
    /// Which of their entries it fetches. The default is all.
    #[serde(deserialize_with = "maybe_list")]
    pub pages: Option<Vec<String>>,
    /// Addresses that are never requested, beside carts, checkouts, accounts and searches.
    #[serde(deserialize_with = "list")]
    pub never: Vec<String>,
    /// Addresses that only look like a cart, checkout, account or search.
    #[serde(deserialize_with = "list")]
    pub exempt: Vec<String>,
}

/// `[schedule]`, in UTC.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Schedule {
    /// A page is checked again after this long, whatever its sitemap date says.
    #[serde(deserialize_with = "duration")]
    pub recheck_after: Duration,
    /// When runs may start. The default is any time.
    #[serde(deserialize_with = "parsed")]
    pub start_between: Option<DailyWindow>,
    /// The days on which product pages are read, once on each. The default is every day, as often as asked.
    #[serde(deserialize_with = "maybe_list")]
    pub page_days: Option<Vec<Day>>,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { recheck_after: 7 * DAY, start_between: None, page_days: None }
    }
}

/// `[signing]`: Web Bot Auth.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Signing {
    /// The default is `always` if there is a key, else `never`.
    #[serde(deserialize_with = "parsed")]
    pub when: Option<When>,
    /// The private key that signs, as JWK or PKCS#8 PEM.
    pub key: Option<PathBuf>,
    /// More private keys to list in the directory, during a rotation.
    #[serde(deserialize_with = "list")]
    pub also_publish: Vec<PathBuf>,
    /// The https origin that publishes the key directory.
    pub agent: Option<String>,
    /// The default is the string form.
    #[serde(deserialize_with = "parsed")]
    pub form: Option<Form>,
    /// Components to cover beside `@authority` and `signature-agent`.
    #[serde(deserialize_with = "list")]
    pub cover: Vec<String>,
    /// In place of `key` and `agent`, for a key held elsewhere.
    #[serde(skip)]
    pub signer: Option<Signer>,
}

/// `[terms]`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Terms {
    /// Reads each site's terms of use before its products, and stops if they forbid automated access.
    pub check: bool,
}

/// `[log]`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Log {
    /// How long requests stay in the log. Stops, resumes and opt-outs stay for good.
    #[serde(deserialize_with = "duration")]
    pub keep: Duration,
}

impl Default for Log {
    fn default() -> Self {
        Self { keep: 90 * DAY }
    }
}

/// `[page]`: the operator's own words, for the public page.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Page {
    /// Who runs the bot.
    pub operator: Option<String>,
    /// What it is for.
    pub about: Option<String>,
}

/// `[[site]]`: what is particular to one shop.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SiteSettings {
    /// Its host, with the port for an IP literal. A crawl starts here, over https unless a scheme is given.
    pub host: String,
    /// Other hosts of the same shop, which share its budget and its stop.
    #[serde(deserialize_with = "list")]
    pub aliases: Vec<String>,
    /// Its product feed, which is read in place of its pages.
    #[serde(deserialize_with = "parsed")]
    pub feed: Option<FeedSource>,
    /// How it writes numbers.
    #[serde(deserialize_with = "parsed")]
    pub locale: Option<Locale>,
    /// The feed's header for each product field that is not recognised by itself.
    pub columns: BTreeMap<String, String>,
    /// Whether to sign for it, whatever `signing.when` would decide.
    pub sign: Option<bool>,
    /// Its own signature form.
    #[serde(deserialize_with = "parsed")]
    pub sign_form: Option<Form>,
    /// Its own covered components.
    #[serde(deserialize_with = "maybe_list")]
    pub sign_cover: Option<Vec<String>>,
    /// A file with the signature headers that the merchant issued. They go to `host`, as spelt, and nowhere else.
    pub signature_headers: Option<PathBuf>,
    /// The environment variable that holds them instead.
    pub signature_headers_env: Option<String>,
    /// Where its terms of use are.
    pub terms_url: Option<String>,
    /// What the shop has agreed to.
    pub permission: Option<Permission>,
    /// Its own pace.
    pub pace: SitePace,
    /// Its own scope.
    pub scope: ScopeSettings,
}

impl SiteSettings {
    /// A site with nothing particular about it yet.
    pub fn new(host: &str) -> Self {
        Self { host: host.into(), ..Self::default() }
    }

    pub(super) fn has_issued_headers(&self) -> bool {
        self.signature_headers.is_some() || self.signature_headers_env.is_some()
    }
}

/// A shop's consent. It never lifts the pace, Crawl-delay, a stop or an opt-out.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Permission {
    /// Who granted it, and how.
    pub by: String,
    /// When.
    #[serde(deserialize_with = "date")]
    pub on: Date,
    /// What it lifts.
    #[serde(deserialize_with = "list")]
    pub covers: Vec<Covers>,
}
