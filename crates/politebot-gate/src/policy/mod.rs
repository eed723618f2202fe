//! What the bot promises: one TOML file, or the same settings from Rust.

mod credentials;
mod error;
mod file;
mod settings;
mod site;
mod values;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;
use politebot_auth::{DirectoryUrl, Form};
use politebot_refusal::Thresholds;
use url::Url;

pub(crate) use credentials::{Credential, Credentials};
pub use error::PolicyError;
pub use jiff::civil::Date;
pub use settings::{
    Bot, Log, Network, Pace, Page, Permission, PolicyBuilder, Refusals, Schedule, ScopeSettings,
    Signing, SitePace, SiteSettings, Terms,
};
pub use site::SitePolicy;
pub use values::{Covers, Day, FeedSource, When};

use crate::Site;
use crate::clock::DAY;
use file::Source;
use site::SiteRules;

const MOST_REDIRECTS: u8 = 20;
const LONGEST_TIMEOUT: Duration = Duration::from_secs(6 * 3600);

/// A checked policy. Cheap to clone. It also parses from TOML text, with paths starting at the current folder.
#[derive(Clone)]
pub struct Policy(Arc<Inner>);

struct Inner {
    settings: PolicyBuilder,
    source: Source,
    token: String,
    user_agent: HeaderValue,
    general: Arc<SiteRules>,
    listed: Vec<SitePolicy>,
    by_name: HashMap<Site, usize>,
    by_feed: HashMap<Url, usize>,
    feed_paths: HashSet<String>,
}

impl Policy {
    /// Reads a policy file. An unknown key or a bad value is an error that names the key and its line.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, PolicyError> {
        Self::from_source(Source::read(path.as_ref())?)
    }

    /// The default settings, for this user agent.
    pub fn builder(user_agent: &str) -> PolicyBuilder {
        let mut builder = PolicyBuilder::default();
        builder.bot.user_agent = user_agent.to_owned();
        builder
    }

    /// The settings as given. Clone them to build a variant.
    pub fn settings(&self) -> &PolicyBuilder {
        &self.0.settings
    }

    /// The bot's name in robots.txt, in the log and in the state.
    pub fn token(&self) -> &str {
        &self.0.token
    }

    /// The `User-Agent` header.
    pub fn user_agent(&self) -> &str {
        self.0.settings.bot.user_agent.trim()
    }

    /// Which sites get signed requests.
    pub fn signs(&self) -> When {
        self.0.settings.signs()
    }

    /// The policy for one site, listed or not.
    pub fn site(&self, site: &Site) -> SitePolicy {
        match self.0.by_name.get(site) {
            Some(&index) => self.0.listed[index].clone(),
            None => SitePolicy { site: site.clone(), rules: self.0.general.clone() },
        }
    }

    /// The sites that the policy lists, in its order.
    pub fn sites(&self) -> &[SitePolicy] {
        &self.0.listed
    }

    /// The listed site whose feed this is.
    pub fn feed_owner(&self, url: &Url) -> Option<&SitePolicy> {
        Some(&self.0.listed[*self.0.by_feed.get(url)?])
    }

    /// Whether a path with its query, as a site's log has it, is that of one of the policy's feeds.
    pub fn is_feed_path(&self, path_and_query: &str) -> bool {
        self.0.feed_paths.contains(path_and_query)
    }

    /// Where verifiers look for the bot's keys.
    pub fn directory_url(&self) -> Option<DirectoryUrl> {
        let signing = &self.0.settings.signing;
        if let Some(signer) = &signing.signer {
            return Some(
                signer.clone().with_form(signing.form.unwrap_or_default()).directory_url(),
            );
        }
        let given = DirectoryUrl::parse(signing.agent.as_ref()?).ok()?;
        if signing.form == Some(Form::Dictionary) {
            Some(given)
        } else {
            DirectoryUrl::parse(given.origin()).ok()
        }
    }

    /// The address as output may show it: a feed's path and query are left out.
    pub fn shown(&self, url: &Url) -> String {
        let feed = self.feed_owner(url).and_then(|site| site.settings()?.feed.as_ref());
        feed.map_or_else(|| url.to_string(), FeedSource::to_string)
    }

    pub(crate) fn user_agent_header(&self) -> HeaderValue {
        self.0.user_agent.clone()
    }

    pub(crate) fn thresholds(&self) -> Thresholds {
        let Refusals { in_a_row, per_day } = self.0.settings.refusals;
        Thresholds { in_a_row, per_day }
    }

    fn from_source(source: Source) -> Result<Self, PolicyError> {
        match Inner::check(source.parse()?) {
            Ok(inner) => Ok(Self(Arc::new(Inner { source, ..inner }))),
            Err(error) => Err(source.locate(error)),
        }
    }

    fn locate(&self, error: PolicyError) -> PolicyError {
        self.0.source.locate(error)
    }
}

impl FromStr for Policy {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        Self::from_source(Source { file: None, text: text.to_owned() })
    }
}

impl fmt::Debug for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Policy").field(&self.0.settings).finish()
    }
}

impl PolicyBuilder {
    /// Checks the settings. Keys and issued headers are read later, by the gate.
    pub fn build(self) -> Result<Policy, PolicyError> {
        Inner::check(self).map(|inner| Policy(Arc::new(inner)))
    }

    fn has_key(&self) -> bool {
        self.signing.key.is_some() || self.signing.signer.is_some()
    }

    fn signs(&self) -> When {
        self.signing.when.unwrap_or(if self.has_key() { When::Always } else { When::Never })
    }

    fn check_ranges(&self) -> Result<(), PolicyError> {
        let unless = PolicyError::unless;
        unless(self.refusals.in_a_row > 0, "refusals.in_a_row", "must be at least 1")?;
        unless(self.refusals.per_day > 0, "refusals.per_day", "must be at least 1")?;
        let Network { timeout, max_redirects, .. } = self.network;
        unless(
            !timeout.is_zero() && timeout <= LONGEST_TIMEOUT,
            "network.timeout",
            "must be above 0s and at most 6h",
        )?;
        unless(max_redirects <= MOST_REDIRECTS, "network.max_redirects", "must be at most 20")?;
        unless(self.log.keep >= DAY, "log.keep", "must be at least 1d")?;
        let has_days = self.schedule.page_days.as_ref().is_none_or(|days| !days.is_empty());
        unless(
            has_days,
            "schedule.page_days",
            "an empty list allows no day: leave the key out to allow every day",
        )
    }

    fn check_signing(&self) -> Result<(), PolicyError> {
        let (unless, signing) = (PolicyError::unless, &self.signing);
        unless(
            self.signs() == When::Never || self.has_key(),
            "signing.key",
            "is required to sign: `politebot key new` makes one",
        )?;
        unless(
            signing.key.is_none() || signing.signer.is_none(),
            "signing.key",
            "give either a key or a signer",
        )?;
        unless(
            signing.key.is_none() || signing.agent.is_some(),
            "signing.agent",
            "is required with a key: the origin that publishes it",
        )?;
        if let Some(agent) = &signing.agent {
            DirectoryUrl::parse(agent).map_err(|error| PolicyError::new("signing.agent", error))?;
        }

        match self.sites.iter().position(|site| {
            site.sign == Some(true) && self.signs() == When::Never && !site.has_issued_headers()
        }) {
            Some(index) => Err(PolicyError::new(
                "sign",
                "needs signing.key, and signing.when other than never",
            )
            .in_site(index)),
            None => Ok(()),
        }
    }
}

impl Inner {
    fn check(settings: PolicyBuilder) -> Result<Self, PolicyError> {
        let (user_agent, token) = identity(&settings.bot)?;
        settings.check_ranges()?;
        settings.check_signing()?;
        let general = Arc::new(SiteRules::general(&settings)?);
        let (mut listed, mut by_name, mut by_feed) = (Vec::new(), HashMap::new(), HashMap::new());
        for index in 0..settings.sites.len() {
            let rules = Arc::new(SiteRules::listed(&settings, index)?);
            let names = rules.listed.as_ref().map_or(&[][..], |listed| &listed.names);
            for name in names {
                if let Some(other) = by_name.insert(name.clone(), index) {
                    let key = if *name == names[0] { "host" } else { "aliases" };
                    return Err(PolicyError::new(
                        key,
                        format!("{name} is already in site[{}]", other + 1),
                    )
                    .in_site(index));
                }
            }
            if let Some(FeedSource::Url(feed)) = &settings.sites[index].feed {
                by_feed.insert(feed.clone(), index);
            }
            listed.push(SitePolicy { site: names[0].clone(), rules });
        }
        let feed_paths =
            by_feed.keys().map(|feed: &Url| feed[url::Position::BeforePath..].to_owned()).collect();
        Ok(Self {
            settings,
            source: Source::default(),
            token,
            user_agent,
            general,
            listed,
            by_name,
            by_feed,
            feed_paths,
        })
    }
}

fn identity(bot: &Bot) -> Result<(HeaderValue, String), PolicyError> {
    let (unless, agent) = (PolicyError::unless, bot.user_agent.trim());
    unless(
        !agent.is_empty(),
        "bot.user_agent",
        "is required, such as \"ExampleBot/0.1 (+https://bot.example/about)\"",
    )?;
    let header = HeaderValue::from_str(agent).ok().filter(|_| agent.is_ascii());
    let header = header
        .ok_or_else(|| PolicyError::new("bot.user_agent", "must be plain ASCII on one line"))?;

    // Going by a browser's name in robots.txt would skip the rules that owners write for the bot.
    let as_browser = agent.to_ascii_lowercase().starts_with("mozilla");
    let named = if as_browser {
        agent.split_once("compatible;").map_or("", |(_, rest)| rest)
    } else {
        agent
    };
    let first_word = |text: &str| {
        text.trim().split(['/', ' ', ';', '(', ')', ',']).next().unwrap_or_default().to_owned()
    };
    let (key, token) = match &bot.token {
        Some(token) => ("bot.token", token.trim().to_owned()),
        None => ("bot.user_agent", first_word(named)),
    };
    let names_bot =
        !token.is_empty() && !token.eq_ignore_ascii_case("mozilla") && agent.contains(&token);
    unless(
        !as_browser || names_bot,
        key,
        "must name the bot, as in \"Mozilla/5.0 (compatible; ExampleBot/0.1)\"",
    )?;
    let is_token = (1..=64).contains(&token.len())
        && token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    unless(
        is_token,
        key,
        "must start with the bot's name: one word of up to 64 letters, digits, - and _",
    )?;
    Ok((header, token))
}
