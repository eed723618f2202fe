//! The stages of a run, in order.

use std::fmt;
use std::sync::Arc;

use politebot_client::{Driver, block_on, with_store};
use politebot_gate::codec::{digest, encode};
use politebot_gate::policy::{FeedSource, SitePolicy};
use politebot_gate::{Delay, Denial, Error, Kind, Request, Run, Site, SiteState, Url};
use politebot_sitemap::Snapshot;
use politebot_store::Change;

use crate::feed::Reading;
use crate::images::Gallery;
use crate::listing::Listing;
use crate::plan::Plan;
use crate::removals::Absence;
use crate::visit::{Stored, Visit};
use crate::{Report, Summary};

/// One run over one shop. Crawl several shops at once with a task or a thread for each.
pub struct Crawl<D> {
    visit: Visit<D>,
    stage: Stage,
    wants_images: bool,
    /// To store once the report last handed out has been taken.
    handed_out: Change,
}

/// A [`Crawl`] as an iterator, for a blocking client.
#[derive(Debug)]
pub struct Blocking<'a, D>(&'a mut Crawl<D>);

#[derive(Default)]
enum Stage {
    #[default]
    Start,
    TakeDownPages(String),
    TakeDownProducts(String),
    TakeDownImages(String),
    FeedRows(Box<Reading>),
    FeedRemovals(Box<Reading>, String),
    FeedTaken(Box<Reading>),
    PageRemovals(Box<Pages>, String),
    Pages(Box<Pages>),
    Images(Box<Gallery>),
    Finish,
    Done,
}

struct Pages {
    listed: Arc<Snapshot>,
    plan: Plan,
    /// The digest of what chose the sitemaps, unless all that robots.txt names were read.
    scope: Option<u64>,
}

impl<D: Driver + Clone> Crawl<D> {
    /// A run over the site that `address` is on: a host, or any address there. Nothing happens until [`next`](Self::next).
    pub fn new(client: &D, address: &str) -> Result<Self, Denial> {
        let url = Request::get(address)?.url().clone();
        let site = client.gate().policy().site(&Site::of(&url));
        let home = home_of(&site, &url, address.contains("://") && *site.site() == Site::of(&url));
        Ok(Self {
            visit: Visit::new(client.clone(), site, home),
            stage: Stage::Start,
            wants_images: false,
            handed_out: Change::default(),
        })
    }

    /// Makes it part of a larger run. Shops that get their turn after the policy's start window has closed are then still visited.
    #[must_use]
    pub fn in_run(mut self, run: &Run) -> Self {
        self.visit.run = run.clone();
        self
    }

    /// After the products, downloads those of their images that no run has reported yet. Each passes its own host's robots.txt
    /// and budget, and comes as a report of [`Kind::Image`] with a [`file_name`](Report::file_name).
    #[must_use]
    pub fn with_images(self) -> Self {
        Self { wants_images: true, ..self }
    }

    /// The site.
    pub fn site(&self) -> &Site {
        self.visit.shop.site.site()
    }

    /// The counts so far, which are final once [`next`](Self::next) has given `None`.
    pub fn summary(&self) -> &Summary {
        &self.visit.summary
    }

    /// The next report, or `None` at the end. Asking for it marks the one before as taken.
    ///
    /// After an error, or a cancelled call, the next call starts the run over; what has been stored is not fetched again.
    pub async fn next(&mut self) -> Result<Option<Report>, politebot_store::Error> {
        self.visit.remember(std::mem::take(&mut self.handed_out));
        self.visit.commit_if_full().await?;
        while self.visit.outbox.is_empty() && !matches!(self.stage, Stage::Done) {
            let stage = std::mem::take(&mut self.stage);
            let stage = self.advance(stage).await;
            self.visit.prepare_outbox().await?;
            self.stage = stage?;
        }
        Ok(self.visit.outbox.pop_front().map(|(report, once_taken)| {
            self.visit.summary.count(&report);
            self.handed_out = once_taken;
            report
        }))
    }

    /// Ends the run early. The last report counts as taken, and the summary becomes final.
    pub async fn close(&mut self) -> Result<(), politebot_store::Error> {
        self.visit.outbox.clear();
        if !matches!(self.stage, Stage::Done) {
            self.stage = Stage::Finish;
        }
        self.next().await.map(drop)
    }

    /// The reports as an iterator that blocks. For clients that need no runtime.
    pub fn blocking(&mut self) -> Blocking<'_, D> {
        Blocking(self)
    }

    /// Runs only when every report so far has been taken.
    async fn advance(&mut self, stage: Stage) -> Stored<Stage> {
        let visit = &mut self.visit;
        let is_in_feed =
            matches!(stage, Stage::FeedRows(_) | Stage::FeedRemovals(..) | Stage::FeedTaken(_));
        if is_in_feed && visit.is_overtaken().await? {
            return Ok(Stage::Finish);
        }
        Ok(match stage {
            Stage::Start => self.start().await?,
            Stage::TakeDownPages(mut after) => {
                match visit.remove_pages(&mut after, Absence::OptOut).await? {
                    true => Stage::TakeDownPages(after),
                    false => Stage::TakeDownProducts(String::new()),
                }
            }
            Stage::TakeDownProducts(mut after) => {
                match visit.remove_products(&mut after, |_| false).await? {
                    true => Stage::TakeDownProducts(after),
                    false => Stage::TakeDownImages(String::new()),
                }
            }
            Stage::TakeDownImages(mut after) => match visit.remove_images(&mut after).await? {
                true => Stage::TakeDownImages(after),
                false => Stage::Finish,
            },
            Stage::FeedRows(mut reading) => match visit.next_rows_of(&mut reading).await? {
                true => Stage::FeedRows(reading),
                false if visit.close_feed(&mut reading) => {
                    Stage::FeedRemovals(reading, String::new())
                }
                false => Stage::FeedTaken(reading),
            },
            Stage::FeedRemovals(reading, mut after) => {
                match visit.remove_products(&mut after, reading.keeps()).await? {
                    true => Stage::FeedRemovals(reading, after),
                    false => Stage::FeedTaken(reading),
                }
            }
            Stage::FeedTaken(reading) => {
                visit.remember_feed(*reading);
                self.after_products()
            }
            Stage::PageRemovals(pages, after) => self.remove_pages(pages, after).await?,
            Stage::Pages(mut pages) => {
                let goes_on = visit.next_page(&pages.listed, &mut pages.plan).await?;
                visit.summary.remaining = pages.plan.len();
                if goes_on {
                    return Ok(Stage::Pages(pages));
                }
                visit.memory.passed_over = pages.plan.passed_over(visit.memory.passed_over);
                visit.remember_shop();
                self.after_products()
            }
            Stage::Images(mut gallery) => match visit.next_image(&mut gallery).await? {
                true => Stage::Images(gallery),
                false => Stage::Finish,
            },
            Stage::Finish | Stage::Done => {
                visit.commit().await?;
                visit.summary.status = Some(visit.status().await?);
                Stage::Done
            }
        })
    }

    fn after_products(&self) -> Stage {
        if self.wants_images { Stage::Images(Box::default()) } else { Stage::Finish }
    }

    async fn start(&mut self) -> Stored<Stage> {
        let visit = &mut self.visit;
        let (shop, status) = (visit.shop.clone(), visit.status().await?);
        visit.began = (status.at, visit.driver.gate().clock().steady());
        visit.load_shop().await?;
        if let Some((scope, hold)) = status.hold {
            visit.obstacle(
                shop.home.as_str(),
                Kind::Page,
                Denial::Held { scope, hold: Box::new(hold) }.into(),
            );
            if status.state != SiteState::OptedOut {
                return Ok(Stage::Finish);
            }
            // First, so that a 304 can never stand in for products that have been taken down.
            let stored = std::mem::take(&mut visit.memory)
                .sitemaps
                .into_iter()
                .map(|name| shop.keys.sitemap(name));
            visit.remember(stored.fold(Change::default().delete(&shop.keys.shop), Change::delete));
            return Ok(Stage::TakeDownPages(String::new()));
        }
        let kind = if shop.feed().is_some() { Kind::Feed } else { Kind::Page };
        if let Some(error) = self.schedule_forbids(kind).await? {
            self.visit.obstacle(shop.home.as_str(), kind, error);
            return Ok(Stage::Finish);
        }
        let visit = &mut self.visit;
        // A local file takes nothing from the site, so its terms of use are not at issue.
        let is_local = matches!(shop.feed(), Some(FeedSource::File(_))) && !self.wants_images;
        if !is_local && !visit.clear_terms(&status).await? {
            return Ok(Stage::Finish);
        }
        match shop.feed() {
            Some(source) => Ok(match visit.open_feed(source).await? {
                Some(reading) => Stage::FeedRows(Box::new(reading)),
                None if visit.summary.obstacle.is_none() => self.after_products(),
                None => Stage::Finish,
            }),
            None => match visit.read_sitemaps().await? {
                Some(listing) => self.plan(listing).await,
                None => Ok(Stage::Finish),
            },
        }
    }

    /// Asked first, so that no sitemap is fetched on a day when no page may be.
    async fn schedule_forbids(&mut self, kind: Kind) -> Stored<Option<Error>> {
        let visit = &mut self.visit;
        let schedule = &visit.shop.policy.settings().schedule;
        let is_scheduled = schedule.start_between.is_some() || schedule.page_days.is_some();
        let Some(request) = Request::get(visit.shop.home.as_str()).ok().filter(|_| is_scheduled)
        else {
            return Ok(None);
        };
        let request = request.kind(kind).in_run(&visit.run);
        let verdict = with_store(&mut visit.driver, move |gate| gate.operator().explain(&request))
            .await?
            .verdict;
        Ok(verdict.err().filter(|error| matches!(error, Error::Deferred(wait) if matches!(wait.reason, Delay::StartWindow(_) | Delay::PageDay))))
    }

    async fn plan(&mut self, listing: Listing) -> Stored<Stage> {
        let visit = &mut self.visit;
        let (listed, now, passed_over) =
            (Arc::new(listing.pages), visit.now(), visit.memory.passed_over);
        let pages = listed.clone();
        let plan = visit
            .store(move |store, shop| Plan::make(store, shop, &pages, now, passed_over))
            .await?;
        let summary = &mut visit.summary;
        (summary.planned, summary.remaining) = (plan.len(), plan.len());
        (summary.same_date, summary.already_done) = (plan.same_date, plan.already_done);
        let own_scope = visit.shop.site.settings().and_then(|site| site.scope.sitemaps.as_ref());
        let patterns = own_scope.or(visit.shop.policy.settings().scope.sitemaps.as_ref());
        let choice = (patterns.filter(|_| listing.scoped), listing.guessed);
        let scope = (choice != (None, false)).then(|| digest(&[&encode(&choice)]));
        let pages = Box::new(Pages { listed, plan, scope });
        Ok(if listing.complete {
            Stage::PageRemovals(pages, String::new())
        } else {
            Stage::Pages(pages)
        })
    }

    async fn remove_pages(&mut self, pages: Box<Pages>, mut after: String) -> Stored<Stage> {
        let visit = &mut self.visit;
        let absence = match pages.scope {
            None => Absence::FromAll(&pages.listed),
            same if same == visit.memory.sitemap_scope => Absence::FromSome(&pages.listed),
            Some(_) => Absence::OutOfSight(&pages.listed),
        };
        if pages.plan.unlisted > 0 && visit.remove_pages(&mut after, absence).await? {
            return Ok(Stage::PageRemovals(pages, after));
        }
        visit.memory.sitemap_scope = pages.scope;
        visit.remember_shop();
        Ok(Stage::Pages(pages))
    }
}

/// Where a visit starts: at the origin of `url` if that was meant, else where the policy says.
pub(crate) fn home_of(site: &SitePolicy, url: &Url, is_meant: bool) -> Url {
    let start = site.home().filter(|_| !is_meant).unwrap_or(url);
    start.join("/").unwrap_or_else(|_| start.clone())
}

/// Ends after an error.
impl<D: Driver + Clone> Iterator for Blocking<'_, D> {
    type Item = Result<Report, politebot_store::Error>;

    fn next(&mut self) -> Option<Self::Item> {
        block_on(self.0.next()).inspect_err(|_| self.0.stage = Stage::Done).transpose()
    }
}

impl<D> fmt::Debug for Crawl<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Crawl").field(self.visit.shop.site.site()).finish()
    }
}
