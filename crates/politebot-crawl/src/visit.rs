//! What every stage of a run works with.

use std::collections::VecDeque;
use std::io::{Seek, Write};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use politebot_client::{Download, Driver, commit, with_store};
use politebot_gate::codec::encode;
use politebot_gate::policy::SitePolicy;
use politebot_gate::{Error, Kind, Policy, Request, Response, Run, SiteStatus, Url};
use politebot_store::{Change, Record, Store};
use tempfile::SpooledTempFile;

use crate::memory::{Keys, ShopRecord, load};
use crate::report::unreadable;
use crate::{Outcome, Report, Summary};

/// A longer body goes to a temporary file.
const SPOOL_BYTES: usize = 1 << 20;
/// At most this many reports come again after a crash.
const LARGEST_BATCH: usize = 2000;

pub(crate) type Stored<T> = Result<T, politebot_store::Error>;

/// What stays the same throughout a run.
pub(crate) struct Shop {
    pub policy: Policy,
    pub site: SitePolicy,
    pub home: Url,
    pub keys: Keys,
}

pub(crate) struct Visit<D> {
    pub driver: D,
    pub run: Run,
    pub shop: Arc<Shop>,
    pub summary: Summary,
    pub memory: ShopRecord,
    /// When the run began, by the store's clock and in steady time.
    pub began: (SystemTime, Duration),
    /// Reports to hand out, each with what to store once it is taken.
    pub outbox: VecDeque<(Report, Change)>,
    /// Taken, and not yet stored.
    taken: Change,
}

impl<D: Driver + Clone> Visit<D> {
    pub(crate) fn new(driver: D, site: SitePolicy, home: Url) -> Self {
        let gate = driver.gate();
        let keys = Keys::new(gate.policy().token(), site.site());
        let shop = Arc::new(Shop { policy: gate.policy().clone(), site, home, keys });
        let (run, began) = (gate.run(), (gate.clock().now(), gate.clock().steady()));
        let (summary, memory, outbox, taken) = Default::default();
        Self { driver, run, shop, summary, memory, began, outbox, taken }
    }

    pub(crate) fn now(&self) -> SystemTime {
        self.began.0 + self.driver.gate().clock().steady().saturating_sub(self.began.1)
    }

    /// Whether another worker did something at `time`, while this run was under way.
    pub(crate) fn is_during_run(&self, time: SystemTime) -> bool {
        // The other worker's clock reading may be a little ahead of ours.
        self.began.0 < time && time < self.now() + Duration::from_secs(60)
    }

    pub(crate) fn report(&mut self, report: Report, once_taken: Change) {
        self.outbox.push_back((report, once_taken));
    }

    /// Reports a change. `unsure` is stored first: see [`Holding::Unsure`](crate::memory::Holding::Unsure).
    pub(crate) fn report_news(&mut self, report: Report, unsure: Change, once_taken: Change) {
        self.remember(unsure);
        self.report(report, once_taken);
    }

    /// Stores what has to precede any news. If this fails or is cancelled, the outbox is lost rather than handed out.
    pub(crate) async fn prepare_outbox(&mut self) -> Stored<()> {
        if self.outbox.iter().any(|(report, _)| report.outcome.is_news()) {
            let outbox = std::mem::take(&mut self.outbox);
            self.commit().await?;
            self.outbox = outbox;
        }
        Ok(())
    }

    /// Reports something that keeps the run from reading the whole catalogue.
    pub(crate) fn obstacle(&mut self, url: impl Into<String>, kind: Kind, error: Error) {
        self.summary.obstacle = Some(error.clone());
        self.report(Report::new(url, kind, Outcome::Missed(error)), Change::default());
    }

    /// Adds to what the next call to the store commits.
    pub(crate) fn remember(&mut self, change: Change) {
        for write in change.writes {
            // A change holds each key once, and only the shop's own record is written again and again.
            if write.key == self.shop.keys.shop {
                self.taken.writes.retain(|earlier| earlier.key != write.key);
            }
            self.taken.writes.push(write);
        }
    }

    /// Returns the record's version.
    pub(crate) async fn load_shop(&mut self) -> Stored<u64> {
        let (memory, version) = self.store(|store, shop| load(store, &shop.keys.shop)).await?;
        self.memory = memory.unwrap_or_default();
        Ok(version)
    }

    pub(crate) fn remember_shop(&mut self) {
        self.remember(Change::default().put(&self.shop.keys.shop, encode(&self.memory)));
    }

    pub(crate) async fn commit_if_full(&mut self) -> Stored<()> {
        if self.taken.writes.len() >= LARGEST_BATCH { self.commit().await } else { Ok(()) }
    }

    pub(crate) async fn commit(&mut self) -> Stored<()> {
        let taken = std::mem::take(&mut self.taken);
        if taken.is_empty() { Ok(()) } else { commit(&mut self.driver, &taken).await }
    }

    /// Commits what has been taken, then works on the store. `work` runs again after an outage.
    pub(crate) async fn store<T: Send + 'static>(
        &mut self,
        mut work: impl FnMut(&dyn Store, &Shop) -> Stored<T> + Send + 'static,
    ) -> Stored<T> {
        self.commit().await?;
        let shop = self.shop.clone();
        with_store(&mut self.driver, move |gate| work(&**gate.store(), &shop)).await
    }

    pub(crate) async fn read(&mut self, keys: Vec<String>) -> Stored<Vec<Option<Record>>> {
        let read = move |store: &dyn Store, _: &Shop| {
            store.read(&keys.iter().map(String::as_str).collect::<Vec<_>>())
        };
        Ok(self.store(read).await?.records)
    }

    /// The next stretch of records under `prefix`, and none at the end. Moves `after` past them.
    pub(crate) async fn next_rows(
        &mut self,
        prefix: &str,
        after: &mut String,
    ) -> Stored<Vec<(String, Record)>> {
        let (prefix, from) = (prefix.to_owned(), after.clone());
        let rows = self.store(move |store, _| store.scan(&prefix, &from)).await?;
        if let Some((last, _)) = rows.last() {
            after.clone_from(last);
        }
        Ok(rows)
    }

    pub(crate) async fn status(&mut self) -> Stored<SiteStatus> {
        let site = self.shop.site.site().clone();
        with_store(&mut self.driver, move |gate| gate.operator().status(&site)).await
    }

    pub(crate) fn download(&self, request: Request) -> Download<D> {
        Download::new(
            self.driver.clone(),
            request.in_run(&self.run).for_site(self.shop.site.site()),
        )
    }

    pub(crate) async fn fetch(&mut self, request: Request) -> Stored<Result<Response, Error>> {
        store_apart(self.download(request).whole().await)
    }

    /// Fetches a body of any size. It is read only after the site has been let go, so a slow reader holds up nobody.
    pub(crate) async fn fetch_file(
        &mut self,
        request: Request,
    ) -> Stored<Result<(Response, SpooledTempFile), Error>> {
        let mut download = self.download(request.streaming());
        let spool = async {
            let failed =
                |error| unreadable(format!("it could not be kept in a temporary file: {error}"));
            let (mut response, mut file) =
                (download.response().await?, SpooledTempFile::new(SPOOL_BYTES));
            let mut chunk = Some(std::mem::take(&mut response.body));
            while let Some(bytes) = chunk {
                file.write_all(&bytes).map_err(failed)?;
                chunk = download.chunk().await?;
            }
            file.rewind().map_err(failed)?;
            Ok((response, file))
        };
        store_apart(spool.await)
    }
}

/// The store's failure ends the run. Any other is news about the site.
pub(crate) fn store_apart<T>(result: Result<T, Error>) -> Stored<Result<T, Error>> {
    if let Err(Error::Store(error)) = result { Err(error) } else { Ok(result) }
}
