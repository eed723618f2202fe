//! Reading a shop's feed, and telling its products' changes.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Seek};

use http::StatusCode;
use politebot_client::Driver;
use politebot_gate::codec::{decode, digest, encode};
use politebot_gate::policy::FeedSource;
use politebot_gate::{Denial, Error, Kind, Request, Url, Validators};
use politebot_products::{Feed, FeedError, FeedOptions, Product};
use politebot_robots::Signals;
use politebot_store::Change;

use crate::images::image_addresses;
use crate::memory::{FeedRecord, Holding, ProductRecord};
use crate::report::unreadable;
use crate::visit::{Shop, Stored, Visit};
use crate::{Outcome, Report};

const ROWS_AT_ONCE: usize = 1000;

/// A feed being read.
pub(crate) struct Reading {
    feed: Option<Feed>,
    validators: Option<Validators>,
    signals: Signals,
    /// Hashes of the keys of the products in it.
    seen: HashSet<u64>,
    hasher: RandomState,
    products: u64,
    /// A bad row that could be any product's.
    has_nameless_row: bool,
    broke_off: bool,
}

/// A row's key, and its product with that one's digest.
type Row = Result<(String, Product, u64), FeedError>;

impl<D: Driver + Clone> Visit<D> {
    /// `None` if there is nothing to read.
    pub(crate) async fn open_feed(&mut self, source: &FeedSource) -> Stored<Option<Reading>> {
        let opened = match source {
            FeedSource::File(path) => match File::open(path) {
                Ok(file) => self.open(file, None, Signals::default()).await.map(Some),
                Err(error) => Err(unreadable(format!("the feed cannot be opened: {error}"))),
            },
            FeedSource::Url(url) => self.download_feed(url).await?,
        };
        Ok(opened.unwrap_or_else(|error| {
            match error {
                Error::Denied(Denial::AlreadyDone) => self.summary.already_done += 1,
                error => self.obstacle(source.to_string(), Kind::Feed, error),
            }
            None
        }))
    }

    async fn download_feed(&mut self, url: &Url) -> Stored<Result<Option<Reading>, Error>> {
        let version = self.load_shop().await?;
        let request = match Request::get(url.as_str()) {
            _ if self.memory.feed_tried.is_some_and(|tried| self.is_during_run(tried)) => {
                return Ok(Err(Denial::AlreadyDone.into()));
            }
            Ok(request) => request.kind(Kind::Feed).claiming(self.shop.keys.shop.clone(), version),
            Err(denial) => return Ok(Err(denial.into())),
        };
        let still_holds = |last: &FeedRecord| {
            last.source == self.shop.feed_digest()
                && last.good_until.is_none_or(|end| self.now() < end)
        };
        let validators = self.memory.feed.clone().filter(still_holds).map(|last| last.validators);
        let fetched = self.fetch_file(request.unless_unchanged(validators)).await?;
        if !matches!(fetched, Err(Error::Denied(_) | Error::Deferred(_))) {
            // Tells other workers that the feed is seen to. Until all of a new body is taken, no 304 may stand in for it.
            (self.memory.feed_tried, self.memory.feed_is_mixed) = (Some(self.now()), false);
            self.memory.feed.take_if(|_| {
                fetched.as_ref().is_ok_and(|(response, _)| response.status.is_success())
            });
            self.remember_shop();
            self.commit().await?;
        }
        Ok(match fetched {
            Ok((response, _)) if response.status == StatusCode::NOT_MODIFIED => {
                let mut report = Report::new(self.shop.feed_name(), Kind::Feed, Outcome::Unchanged);
                if let Some(bad_rows @ 1..) = self.memory.feed.as_ref().map(|last| last.bad_rows) {
                    report.notes.push(format!("rows that are still left out as bad: {bad_rows}"));
                }
                self.report(report, Change::default());
                Ok(None)
            }
            Ok((response, file)) if response.status.is_success() => {
                self.open(file, response.validators, response.signals).await.map(Some)
            }
            Ok((response, _)) => Err(unreadable(format!("status {}", response.status.as_u16()))),
            Err(error) => Err(error),
        })
    }

    async fn open(
        &mut self,
        file: impl Read + Seek + Send + 'static,
        validators: Option<Validators>,
        signals: Signals,
    ) -> Result<Reading, Error> {
        let mut options = FeedOptions::new(self.now());
        (options.locale, options.columns) =
            (self.shop.site.settings().and_then(|site| site.locale), self.shop.site.columns());
        let feed = Some(
            self.driver.unblock(move || Feed::open(file, &options)).await.map_err(unreadable)?,
        );
        let (seen, hasher) = Default::default();
        Ok(Reading {
            feed,
            validators,
            signals,
            seen,
            hasher,
            products: 0,
            has_nameless_row: false,
            broke_off: false,
        })
    }

    /// Whether another run has requested the feed since this one did. This one then ends, and the next reads the feed whole.
    pub(crate) async fn is_overtaken(&mut self) -> Stored<bool> {
        let own = self.memory.feed_tried;
        self.load_shop().await?;
        if self.memory.feed_tried == own {
            return Ok(false);
        }
        (self.memory.feed, self.memory.feed_is_mixed) = (None, true);
        self.remember_shop();
        self.obstacle(self.shop.feed_name(), Kind::Feed, Denial::AlreadyDone.into());
        Ok(true)
    }

    /// Reads and compares the next rows. Returns whether there are more.
    pub(crate) async fn next_rows_of(&mut self, reading: &mut Reading) -> Stored<bool> {
        let (shop, Some(mut feed)) = (self.shop.clone(), reading.feed.take()) else {
            return Ok(false);
        };
        let read = move || {
            (
                feed.by_ref().take(ROWS_AT_ONCE).map(|row| shop.keyed(row)).collect::<Vec<Row>>(),
                feed,
            )
        };
        let (rows, feed) = self.driver.unblock(read).await;
        reading.feed = Some(feed);
        let keys = rows.iter().flatten().map(|(key, ..)| key.clone()).collect();
        let (mut known, is_full) = (self.read(keys).await?.into_iter(), rows.len() == ROWS_AT_ONCE);
        for row in rows {
            let (key, product, digest) = match row {
                Ok(row) => row,
                Err(error) => {
                    self.bad_row(reading, error);
                    continue;
                }
            };
            let old = known
                .next()
                .flatten()
                .map(|record| decode::<ProductRecord>(&key, &record.value))
                .transpose()?;
            reading.products += 1;
            let outcome = match Holding::compare(old.map(|old| old.holding), digest) {
                _ if !reading.seen.insert(reading.hasher.hash_one(&key)) => {
                    let name =
                        product.id.as_ref().or(product.name.as_ref()).map_or("", String::as_str);
                    self.row_failed(format!(
                        "{name:?} is in the feed more than once, and only its first row counts"
                    ));
                    continue;
                }
                Outcome::Unchanged => {
                    self.summary.unchanged += 1;
                    continue;
                }
                news => news,
            };
            let unsure = ProductRecord::unsure_after(&outcome, &product);
            let before = Change::default().put(&key, encode(&unsure));
            let images = image_addresses(std::slice::from_ref(&product));
            let record =
                encode(&ProductRecord { holding: Holding::Digest(digest), images, ..unsure });
            let report = Report {
                signals: reading.signals.clone(),
                ..self.shop.product_report(product, outcome)
            };
            self.report_news(report, before, Change::default().put(key, record));
        }
        Ok(is_full)
    }

    fn bad_row(&mut self, reading: &mut Reading, error: FeedError) {
        match &error {
            FeedError::Row { id: Some(id), .. } => {
                reading.seen.insert(reading.hasher.hash_one(self.shop.keys.product(
                    Some(id),
                    None,
                    None,
                )));
                self.row_failed(error.to_string());
            }
            FeedError::Row { .. } => {
                reading.has_nameless_row = true;
                self.row_failed(format!(
                    "{error} (it could be any product's, so none is reported as removed)"
                ));
            }
            _ => {
                reading.broke_off = true;
                self.obstacle(self.shop.feed_name(), Kind::Feed, unreadable(error));
            }
        }
    }

    fn row_failed(&mut self, cause: String) {
        self.report(
            Report::new(self.shop.feed_name(), Kind::Feed, Outcome::Missed(unreadable(cause))),
            Change::default(),
        );
    }

    /// Whether the feed was read well enough for an absence to mean a removal.
    pub(crate) fn close_feed(&mut self, reading: &mut Reading) -> bool {
        if reading.products == 0 && !reading.broke_off {
            reading.broke_off = true;
            let cause = "the feed holds no readable product, so nothing is reported as removed";
            self.obstacle(self.shop.feed_name(), Kind::Feed, unreadable(cause));
        }
        !reading.broke_off && !reading.has_nameless_row
    }

    /// Call once every report has been taken.
    pub(crate) fn remember_feed(&mut self, reading: Reading) {
        if let (Some(validators), Some(feed), false) =
            (reading.validators, reading.feed, reading.broke_off || self.memory.feed_is_mixed)
        {
            self.memory.feed = Some(FeedRecord {
                source: self.shop.feed_digest(),
                validators,
                good_until: feed.next_price_change(),
                bad_rows: self.summary.failed,
            });
            self.remember_shop();
        }
    }
}

impl Reading {
    /// Tells by its key whether a product is in the feed.
    pub(crate) fn keeps(&self) -> impl Fn(&str) -> bool + Send + use<'_> {
        let (seen, hasher) = (&self.seen, &self.hasher);
        move |key| seen.contains(&hasher.hash_one(key))
    }
}

impl Shop {
    pub(crate) fn feed(&self) -> Option<&FeedSource> {
        self.site.settings()?.feed.as_ref()
    }

    pub(crate) fn product_report(&self, product: Product, outcome: Outcome) -> Report {
        let url = product.url.clone().unwrap_or_else(|| self.feed_name());
        Report { products: vec![product], ..Report::new(url, Kind::Feed, outcome) }
    }

    fn feed_name(&self) -> String {
        self.feed().map_or_else(|| self.home.to_string(), FeedSource::to_string)
    }

    fn keyed(&self, row: Result<Product, FeedError>) -> Row {
        let product = row?;
        let key = self.keys.product(
            product.id.as_deref(),
            product.url.as_deref(),
            product.name.as_deref(),
        );
        let digest = digest(&[&encode(&product)]);
        Ok((key, product, digest))
    }

    /// The address itself is part of the validators.
    fn feed_digest(&self) -> u64 {
        let how = self
            .site
            .settings()
            .map(|site| (site.locale.map(|locale| locale.to_string()), &site.columns));
        digest(&[&encode(&how)])
    }
}
