//! Finding and reading a site's terms of use.

use politebot_client::{Driver, with_store};
use politebot_gate::{
    Denial, Error, Failure, Kind, Request, Response, Run, Site, SiteStatus, TermsFinding, Url,
};
use politebot_store::Change;
use politebot_terms::{USUAL_PATHS, find_clauses, looks_like_terms, readable_text, terms_links};

use crate::report::unreadable;
use crate::visit::{Stored, Visit, store_apart};
use crate::{Outcome, Report};

/// A shop may have terms of sale and terms of use, and either may hold the clause.
const MOST_LINKS: usize = 3;

/// Reads the terms of use of the site that `url` is on, if the policy checks terms and they are due. A [`Crawl`](crate::Crawl)
/// does this by itself; call it before other requests, which are denied until then.
///
/// Returns what was found, or `None` if nothing was due. Terms that forbid automated access stop the site.
pub async fn check_terms<D: Driver + Clone>(
    driver: &D,
    url: &Url,
    run: &Run,
) -> Result<Option<TermsFinding>, Error> {
    let policy = driver.gate().policy();
    if !policy.settings().terms.check {
        return Ok(None);
    }
    let site = policy.feed_owner(url).cloned().unwrap_or_else(|| policy.site(&Site::of(url)));
    let home = crate::crawl::home_of(&site, url, site.names().contains(&Site::of(url)));
    let mut visit = Visit::new(driver.clone(), site, home);
    visit.run = run.clone();
    if !visit.status().await?.terms_due {
        return Ok(None);
    }
    visit.read_terms().await.map(Some)
}

impl<D: Driver + Clone> Visit<D> {
    /// Reads the terms if they are due, and reports what a person should know. Returns whether the run may go on.
    pub(crate) async fn clear_terms(&mut self, status: &SiteStatus) -> Stored<bool> {
        if !status.terms_due {
            return Ok(true);
        }
        let home = self.shop.home.to_string();
        let (url, error) = match store_apart(self.read_terms().await)? {
            Ok(TermsFinding::Read { url, .. } | TermsFinding::Unread { url, .. }) => {
                match self.status().await?.hold {
                    Some((scope, hold)) => {
                        (url, Denial::Held { scope, hold: Box::new(hold) }.into())
                    }
                    None => return Ok(true),
                }
            }
            Ok(TermsFinding::NotFound(cause)) => {
                let error = unreadable(format!("the terms of use were not found: {cause}"));
                self.report(
                    Report::new(home, Kind::Terms, Outcome::Missed(error)),
                    Change::default(),
                );
                return Ok(true);
            }
            Ok(_) => return Ok(true),
            Err(error) => (self.shop.site.terms_url().map_or(home, Url::to_string), error),
        };
        self.obstacle(url, Kind::Terms, error);
        Ok(false)
    }

    async fn read_terms(&mut self) -> Result<TermsFinding, Error> {
        let finding = match self.shop.site.terms_url().cloned() {
            Some(url) => self.judge_terms(&url, false).await?,
            None => self.search_terms().await?,
        };
        let (site, recorded) = (self.shop.site.site().clone(), finding.clone());
        with_store(&mut self.driver, move |gate| gate.operator().record_terms(&site, &recorded))
            .await?;
        Ok(finding)
    }

    async fn search_terms(&mut self) -> Result<TermsFinding, Error> {
        let home = self.shop.home.clone();
        let mut linked: Vec<Url> = Vec::new();
        if let Ok(page) = self.terms_page(&home).await? {
            let links = move || (terms_links(&page.body, page.content_type()), page.url);
            let (links, base) = self.driver.unblock(links).await;
            // Another site's terms, such as a payment service's, are not this shop's.
            for mut url in links
                .iter()
                .filter_map(|link| base.join(link).ok())
                .filter(|url| self.shop.has(url))
            {
                url.set_fragment(None);
                if !linked.contains(&url) && linked.len() < MOST_LINKS {
                    linked.push(url);
                }
            }
        }
        let (mut harmless, mut unread, mut missing) = (None, None, None);
        for url in &linked {
            match self.judge_terms(url, false).await? {
                TermsFinding::Read { url, clauses } if !clauses.is_empty() => {
                    return Ok(TermsFinding::Read { url, clauses });
                }
                read @ TermsFinding::Read { .. } => harmless = harmless.or(Some(read)),
                found @ TermsFinding::Unread { .. } => unread = unread.or(Some(found)),
                not_found => missing = missing.or(Some(not_found)),
            }
        }
        if let Some(found) = unread.or(harmless) {
            return Ok(found);
        }
        for url in USUAL_PATHS
            .iter()
            .filter_map(|path| home.join(path).ok())
            .filter(|url| !linked.contains(url))
        {
            if let read @ TermsFinding::Read { .. } = self.judge_terms(&url, true).await? {
                return Ok(read);
            }
        }
        let nowhere = "neither the home page's links to this site nor the usual addresses gave any; set the site's terms_url";
        Ok(missing.unwrap_or_else(|| TermsFinding::NotFound(nowhere.into())))
    }

    async fn judge_terms(&mut self, url: &Url, is_guess: bool) -> Result<TermsFinding, Error> {
        let page = match self.terms_page(url).await? {
            Ok(page) => page,
            // Shopify's own robots.txt disallows the page that holds its stock ban on robots.
            Err(
                error
                @ (Error::Denied(Denial::Robots { .. }) | Error::Failed(Failure::TooLarge(_))),
            ) => {
                return Ok(TermsFinding::Unread { url: url.to_string(), why: error.reason() });
            }
            Err(error) => return Ok(TermsFinding::NotFound(format!("{url}: {}", error.reason()))),
        };
        // Shops redirect an address that they no longer have to their home page.
        let may_be_other_page = is_guess || page.url.path() != url.path();
        let judge = move || {
            let (body, content_type, url) = (&page.body, page.content_type(), page.url.to_string());
            if body.starts_with(b"%PDF") || readable_text(body, content_type).trim().is_empty() {
                return TermsFinding::Unread {
                    url,
                    why: "they are not in plain text or HTML".into(),
                };
            }
            let clauses = find_clauses(body, content_type);
            let has_script = || body.windows(7).any(|tag| tag.eq_ignore_ascii_case(b"<script"));
            match !clauses.is_empty() || looks_like_terms(body, content_type) {
                false if may_be_other_page => {
                    TermsFinding::NotFound(format!("{url}: it holds no terms"))
                }
                false if has_script() => {
                    TermsFinding::Unread { url, why: "a script seems to fill them in".into() }
                }
                _ => TermsFinding::Read { url, clauses },
            }
        };
        Ok(self.driver.unblock(judge).await)
    }

    /// The page, or why there is none. What may pass, such as a server error, is an error: products wait until it has.
    async fn terms_page(&mut self, url: &Url) -> Result<Result<Response, Error>, Error> {
        match self.fetch(Request::get(url.as_str())?.kind(Kind::Terms)).await? {
            Ok(page) if page.status.is_success() => Ok(Ok(page)),
            Ok(page) => Ok(Err(Failure::Status(page.status.as_u16()).into())),
            Err(error @ Error::Denied(Denial::Held { .. } | Denial::PrivateAddress)) => Err(error),
            Err(
                error @ (Error::Denied(_)
                | Error::Failed(Failure::TooLarge(_) | Failure::Redirects(_))),
            ) => Ok(Err(error)),
            Err(error) => Err(error),
        }
    }
}
