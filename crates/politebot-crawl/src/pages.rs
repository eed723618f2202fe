//! Requesting one page, and telling what became of it.

use http::StatusCode;
use politebot_client::Driver;
use politebot_gate::codec::{digest, encode};
use politebot_gate::{Delay, Denial, Error, Failure, Kind, Request, Response};
use politebot_sitemap::{Lastmod, Snapshot};
use politebot_store::Change;

use crate::images::image_addresses;
use crate::landing::{is_landing_page, landing_page};
use crate::memory::{Content, Holding, Known, PageRecord, load};
use crate::plan::{Class, Plan};
use crate::report::unreadable;
use crate::visit::{Shop, Stored, Visit, store_apart};
use crate::{Outcome, Report};

/// A smaller page is read faster than it is handed to another thread.
const READ_IN_PLACE_BYTES: usize = 32 * 1024;

impl<D: Driver + Clone> Visit<D> {
    /// Deals with the plan's next page. Returns whether the run goes on.
    pub(crate) async fn next_page(&mut self, pages: &Snapshot, plan: &mut Plan) -> Stored<bool> {
        let Some((class, (url, lastmod))) =
            plan.peek().and_then(|(class, index)| Some((class, pages.get(index)?)))
        else {
            return Ok(false);
        };
        let key = self.shop.keys.page(url);
        let (old, version) = self
            .store({
                let key = key.clone();
                move |store, _| load::<PageRecord>(store, &key)
            })
            .await?;
        let checked = self.now();
        let (result, was_sent) = match Request::get(url) {
            _ if old.as_ref().is_some_and(|old| self.is_during_run(old.tried)) => {
                (Err(Denial::AlreadyDone.into()), false)
            }
            Err(denial) => (Err(denial.into()), false),
            Ok(request) => {
                let validators = old
                    .as_ref()
                    .and_then(PageRecord::content)
                    .and_then(|content| content.validators.clone());
                let request = request.unless_unchanged(validators).stopping_at(is_landing_page);
                let mut download = self.download(request.claiming(key.clone(), version));
                (store_apart(download.whole().await)?, download.was_sent())
            }
        };
        match result {
            Err(error) if !was_sent && ends_run(&error) => {
                self.obstacle(url, Kind::Page, error);
                return Ok(false);
            }
            Err(Error::Denied(Denial::AlreadyDone)) => self.summary.already_done += 1,
            Err(error) if !was_sent => {
                self.report(Report::new(url, Kind::Page, Outcome::Missed(error)), Change::default())
            }
            result => {
                let (shop, url, old) =
                    (self.shop.clone(), url.to_owned(), old.and_then(|old| old.known));
                let is_small = result
                    .as_ref()
                    .map_or(true, |response| response.body.len() <= READ_IN_PLACE_BYTES);
                let read = move || judge(url, result, old, (lastmod, checked), &shop);
                let (report, known, failed) =
                    if is_small { read() } else { self.driver.unblock(read).await };
                let outcome = report.as_ref().map(|report| report.outcome.clone());
                let change = Change::default().put(
                    &key,
                    encode(&PageRecord { tried: self.now(), failed, known, dormant: false }),
                );
                match report {
                    Some(report) if report.outcome.is_news() => {
                        let unsure = encode(&PageRecord::unsure_after(&report.outcome, self.now()));
                        self.report_news(report, Change::default().put(key, unsure), change);
                    }
                    Some(report) => self.report(report, change),
                    None => self.remember(change),
                }
                plan.done(class, true);
                if class == Class::Suspect && !failed {
                    self.summary.distrusted +=
                        plan.probed(outcome.is_some_and(|outcome| outcome != Outcome::Unchanged));
                }
                return Ok(true);
            }
        }
        plan.done(class, was_sent);
        Ok(true)
    }
}

/// Whether every other page would meet the same. A site's origins each have their own robots.txt.
fn ends_run(error: &Error) -> bool {
    match error {
        Error::Deferred(wait) => {
            !matches!(wait.reason, Delay::RobotsUnreadable(_) | Delay::Claimed)
        }
        Error::Denied(denial) => matches!(denial, Denial::Held { .. } | Denial::TermsUnread(_)),
        _ => false,
    }
}

/// The report if there is news, what is now known, and whether the request failed.
fn judge(
    url: String,
    result: Result<Response, Error>,
    old: Option<Known>,
    (lastmod, checked): (Option<Lastmod>, std::time::SystemTime),
    shop: &Shop,
) -> (Option<Report>, Option<Known>, bool) {
    let report = |outcome| Report::new(&url, Kind::Page, outcome);
    let known = |content| Some(Known { lastmod, checked, content });
    let taken = old.as_ref().and_then(|old| old.content.clone());
    let response = match result {
        Ok(response) => response,
        Err(error) => return (Some(report(Outcome::Missed(error))), old, true),
    };
    if let Some(target) = url.parse().ok().and_then(|url| landing_page(&url, &response)) {
        let cause = format!("it redirects to {target}, which is the home page or a category");
        let report = Some(report(Outcome::Missed(unreadable(cause))));
        // Shops also redirect while they are being worked on, and then the page is still owed.
        let is_final = matches!(response.status.as_u16(), 301 | 308)
            && taken.as_ref().is_none_or(|taken| matches!(taken.holding, Holding::Digest(_)));
        return if is_final { (report, known(taken), false) } else { (report, old, true) };
    }
    let by_status = Outcome::Missed(Failure::Status(response.status.as_u16()).into());
    match response.status {
        StatusCode::NOT_MODIFIED if taken.is_some() => (
            Some(Report { signals: response.signals, ..report(Outcome::Unchanged) }),
            known(taken),
            false,
        ),
        StatusCode::NOT_FOUND | StatusCode::GONE if taken.is_some() => {
            (Some(report(Outcome::Removed)), known(None), false)
        }
        // Listed but missing: said once.
        StatusCode::NOT_FOUND | StatusCode::GONE => {
            (old.is_none().then(|| report(by_status)), known(None), false)
        }
        status if status.is_success() => {
            let (report, content) = read(&url, taken.map(|taken| taken.holding), response, shop);
            (Some(report), known(Some(content)), false)
        }
        _ => (Some(report(by_status)), old, true),
    }
}

fn read(url: &str, holding: Option<Holding>, response: Response, shop: &Shop) -> (Report, Content) {
    let locale = shop.site.settings().and_then(|settings| settings.locale);
    let page = politebot_products::from_page(
        &response.body,
        response.content_type(),
        Some(response.url.as_str()),
        locale,
    );
    // Most pages differ on every request, in a token or a teaser. Their products do not.
    let digest = if page.products.is_empty() {
        digest(&[&response.body])
    } else {
        digest(&[&encode(&page.products)])
    };
    let mut report = Report::new(url, Kind::Page, Holding::compare(holding, digest));
    report.signals = response.signals.clone();
    if shop.policy.settings().bot.purposes.is_empty() {
        report.signals.add_html(&response.body, shop.policy.token());
    }
    let images = image_addresses(&page.products);
    let content = Content {
        holding: Holding::Digest(digest),
        validators: response.validators.clone(),
        images,
    };
    report.notes = page.problems.iter().map(ToString::to_string).collect();
    (Report { products: page.products, page: Some(response), ..report }, content)
}
