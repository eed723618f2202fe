//! The policy as it applies to one site.

use std::sync::Arc;
use std::time::Duration;

use politebot_budget::Limits;
use politebot_products::{Columns, is_tracking_link};
use politebot_robots::Pattern;
use url::Url;

use super::{Covers, FeedSource, Pace, PolicyBuilder, PolicyError, SiteSettings};
use crate::address::parse_address;
use crate::{Denial, Site, rules};

/// The policy for one site, with its overrides applied. Cheap to clone.
#[derive(Clone, Debug)]
pub struct SitePolicy {
    pub(super) site: Site,
    pub(super) rules: Arc<SiteRules>,
}

#[derive(Debug)]
pub(super) struct SiteRules {
    pub listed: Option<Listed>,
    pace: Pace,
    sitemaps: Option<Vec<Pattern>>,
    pages: Option<Vec<Pattern>>,
    never: Vec<Pattern>,
    exempt: Vec<Pattern>,
}

/// A `[[site]]`, checked.
#[derive(Debug)]
pub(super) struct Listed {
    pub index: usize,
    pub settings: SiteSettings,
    pub home: Url,
    /// Its own name first.
    pub names: Vec<Site>,
    terms_url: Option<Url>,
    columns: Columns,
}

impl SitePolicy {
    /// The site. For an alias, the site that the policy joins it to.
    pub fn site(&self) -> &Site {
        &self.site
    }

    /// The site, then its aliases.
    pub fn names(&self) -> &[Site] {
        self.rules.listed.as_ref().map_or(std::slice::from_ref(&self.site), |listed| &listed.names)
    }

    /// Its `[[site]]` table, if it has one.
    pub fn settings(&self) -> Option<&SiteSettings> {
        Some(&self.rules.listed.as_ref()?.settings)
    }

    /// Where a crawl of a listed site starts.
    pub fn home(&self) -> Option<&Url> {
        Some(&self.rules.listed.as_ref()?.home)
    }

    /// The site that serves its feed, if that is at an address.
    pub fn feed_host(&self) -> Option<Site> {
        match self.settings()?.feed.as_ref()? {
            FeedSource::Url(url) => Some(Site::of(url)),
            FeedSource::File(_) => None,
        }
    }

    /// Where the policy says its terms of use are.
    pub fn terms_url(&self) -> Option<&Url> {
        self.rules.listed.as_ref()?.terms_url.as_ref()
    }

    /// The policy's names for its feed's columns.
    pub fn columns(&self) -> Columns {
        self.rules.listed.as_ref().map(|listed| listed.columns.clone()).unwrap_or_default()
    }

    /// Its pace.
    pub fn pace(&self) -> &Pace {
        &self.rules.pace
    }

    /// Whether the shop's permission covers this.
    pub fn is_permitted(&self, what: Covers) -> bool {
        self.settings()
            .and_then(|settings| settings.permission.as_ref())
            .is_some_and(|given| given.covers.contains(&what))
    }

    /// Whether the policy names signature headers that its merchant issued.
    pub fn has_issued_headers(&self) -> bool {
        self.settings().is_some_and(SiteSettings::has_issued_headers)
    }

    /// Whether a crawl reads this child of a sitemap index.
    pub fn wants_sitemap(&self, address: &str) -> bool {
        self.rules.sitemaps.as_ref().is_none_or(|patterns| matching(patterns, address).is_some())
    }

    /// Whether a crawl fetches this sitemap entry.
    pub fn wants_page(&self, address: &str) -> bool {
        self.rules.pages.as_ref().is_none_or(|patterns| matching(patterns, address).is_some())
    }

    /// Refuses carts, checkouts, accounts, searches, tracking links and the policy's own patterns.
    pub fn check_scope(&self, url: &Url) -> Result<(), Denial> {
        self.check_scope_of(url, false)
    }

    /// Affiliate networks serve feeds from the domains that also count their clicks.
    pub(crate) fn check_scope_of(&self, url: &Url, is_policys_feed: bool) -> Result<(), Denial> {
        if let Some(pattern) = matching(&self.rules.never, url.as_str()) {
            return Err(Denial::Excluded(pattern.as_str().to_owned()));
        }
        let is_click = !is_policys_feed && is_tracking_link(url.as_str());
        match is_click.then_some("tracking").or_else(|| rules::off_limits(url)) {
            Some(what) if matching(&self.rules.exempt, url.as_str()).is_none() => {
                Err(Denial::OffLimits(what))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn index(&self) -> Option<usize> {
        Some(self.rules.listed.as_ref()?.index)
    }

    pub(crate) fn limits(&self, crawl_delay: Duration) -> Limits {
        let Pace { min_gap, per_minute, per_day, backoff, .. } = self.rules.pace;
        Limits { min_gap, crawl_delay, per_minute, per_day, backoff }
    }
}

fn matching<'a>(patterns: &'a [Pattern], address: &str) -> Option<&'a Pattern> {
    patterns.iter().find(|pattern| pattern.matches(address))
}

impl SiteRules {
    /// For the sites that the policy does not list.
    pub(super) fn general(policy: &PolicyBuilder) -> Result<Self, PolicyError> {
        Self::merge(policy, &SiteSettings::default())
    }

    pub(super) fn listed(policy: &PolicyBuilder, index: usize) -> Result<Self, PolicyError> {
        let site = &policy.sites[index];
        let rules = Self::merge(policy, site)
            .and_then(|rules| Ok(Self { listed: Some(Listed::new(site, index)?), ..rules }));
        rules.map_err(|error| error.in_site(index))
    }

    fn merge(policy: &PolicyBuilder, site: &SiteSettings) -> Result<Self, PolicyError> {
        let (general, own) = (policy.pace, site.pace);
        let pace = Pace {
            min_gap: own.min_gap.unwrap_or(general.min_gap),
            per_minute: own.per_minute.unwrap_or(general.per_minute),
            per_day: own.per_day.unwrap_or(general.per_day),
            backoff: own.backoff.unwrap_or(general.backoff),
            max_wait: own.max_wait.unwrap_or(general.max_wait),
        };
        PolicyError::unless(pace.per_minute > 0, "pace.per_minute", "must be at least 1")?;
        PolicyError::unless(pace.per_day > 0, "pace.per_day", "must be at least 1")?;
        let (general, own) = (&policy.scope, &site.scope);
        let chosen = |key, own: &Option<Vec<String>>, general: &Option<Vec<String>>| {
            let Some(list) = own.as_ref().or(general.as_ref()) else { return Ok(None) };
            PolicyError::unless(
                !list.is_empty(),
                key,
                "an empty list matches nothing: leave the key out to match everything",
            )?;
            patterns(key, list).map(Some)
        };
        Ok(Self {
            listed: None,
            pace,
            sitemaps: chosen("scope.sitemaps", &own.sitemaps, &general.sitemaps)?,
            pages: chosen("scope.pages", &own.pages, &general.pages)?,
            never: patterns("scope.never", general.never.iter().chain(&own.never))?,
            exempt: patterns("scope.exempt", general.exempt.iter().chain(&own.exempt))?,
        })
    }
}

fn patterns<'a>(
    key: &str,
    list: impl IntoIterator<Item = &'a String>,
) -> Result<Vec<Pattern>, PolicyError> {
    let pattern = |text: &String| match text.trim() {
        text if text.starts_with(['/', '*']) => Ok(Pattern::new(text)),
        text => Err(PolicyError::new(
            key,
            format!("{text:?} would match nothing: a pattern starts with / or *"),
        )),
    };
    list.into_iter().map(pattern).collect()
}

impl Listed {
    fn new(site: &SiteSettings, index: usize) -> Result<Self, PolicyError> {
        let address =
            |key, text: &str| parse_address(text).map_err(|denial| PolicyError::new(key, denial));
        PolicyError::unless(!site.host.trim().is_empty(), "host", "is required")?;
        let home = address("host", &site.host)?;
        PolicyError::unless(
            home.path() == "/" && home.query().is_none(),
            "host",
            "must be a host alone: scope.pages limits paths",
        )?;
        let mut names = vec![Site::of(&home)];
        for alias in &site.aliases {
            let alias = Site::of(&address("aliases", alias)?);
            if !names.contains(&alias) {
                names.push(alias);
            }
        }
        let terms_url = site.terms_url.as_deref().map(|text| match home.join(text) {
            Ok(url) if text.starts_with('/') => Ok(url),
            _ => address("terms_url", text),
        });
        let mut columns = Columns::default();
        for (field, header) in &site.columns {
            columns
                .set(field, header)
                .map_err(|error| PolicyError::new(&format!("columns.{field}"), error))?;
        }
        if let Some(permission) = &site.permission {
            PolicyError::unless(
                !permission.by.trim().is_empty(),
                "permission.by",
                "must say who granted it",
            )?;
            PolicyError::unless(
                !permission.covers.is_empty(),
                "permission.covers",
                "must list \"robots\", \"terms\" or both",
            )?;
        }
        Ok(Self {
            index,
            settings: site.clone(),
            home,
            names,
            terms_url: terms_url.transpose()?,
            columns,
        })
    }
}
