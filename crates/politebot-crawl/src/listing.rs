//! Reading all of a shop's sitemaps into one list of pages.

use std::collections::BTreeSet;
use std::io::Read;

use http::StatusCode;
use politebot_client::Driver;
use politebot_gate::codec::{digest, encode};
use politebot_gate::{Error, Kind, Request, Response, Site, Url};
use politebot_robots::Robots;
use politebot_sitemap::{Kind as EntryKind, Lastmod, Limits, Reader, Snapshot, Walk};
use politebot_store::Change;
use tempfile::SpooledTempFile;

use crate::memory::{MAX_PAGE_URL_BYTES, SitemapRecord, load};
use crate::report::unreadable;
use crate::visit::{Shop, Stored, Visit};

const MOST_PAGES: usize = 5_000_000;
const MOST_PAGE_BYTES: usize = 512 << 20;
/// A file with more entries than four times the protocol's limit is fetched whole each time rather than stored.
const LARGEST_STORED: usize = 200_000;

/// The shop's own pages, as far as the policy wants them.
pub(crate) struct Listing {
    pub pages: Snapshot,
    /// Whether a page that is missing here is missing from the sitemaps.
    pub complete: bool,
    /// Whether the policy's scope left a sitemap unread.
    pub scoped: bool,
    /// Whether robots.txt named no sitemap, so that the usual address stood in.
    pub guessed: bool,
    walk: Walk,
    bytes: usize,
    unwanted: u64,
    /// How many entries are not this site's pages, and the first of them.
    foreign: (u64, String),
}

impl<D: Driver + Clone> Visit<D> {
    /// `None` if the run cannot go on.
    pub(crate) async fn read_sitemaps(&mut self) -> Stored<Option<Listing>> {
        let shop = self.shop.clone();
        let robots = match Request::robots(&shop.home) {
            Ok(request) => self.fetch(request).await?,
            Err(denial) => Err(denial.into()),
        };
        let robots = match robots {
            Ok(response) => Robots::parse(&response.body, shop.policy.token()),
            Err(error) => {
                self.obstacle(shop.home.as_str(), Kind::Robots, error);
                return Ok(None);
            }
        };
        let mut roots: Vec<String> =
            robots.sitemaps().filter_map(|line| resolve_root(&shop.home, line)).collect();
        let guessed = roots.is_empty();
        roots.extend(shop.home.join("/sitemap.xml").ok().filter(|_| guessed).map(String::from));

        let (mut listing, mut stored) = (Listing::new(roots, guessed), BTreeSet::new());
        while let Some(address) = listing.walk.next_file() {
            let result;
            (listing, result) = self.read_sitemap(&address, listing, &mut stored).await?;
            let Err(error) = result else { continue };
            let is_only_file = guessed
                && address == format!("{}sitemap.xml", shop.home)
                && listing.pages.is_empty();
            let ends_run = listing.is_full() || is_about_site(&error, &address, &shop);
            listing.complete = false;
            self.obstacle(
                address,
                Kind::Sitemap,
                if is_only_file { no_sitemap(error) } else { error },
            );
            if ends_run {
                self.note_stored(stored, false);
                return Ok(listing.is_full().then_some(listing));
            }
        }
        self.note_stored(stored, listing.complete);
        self.summary.out_of_scope = listing.unwanted + listing.foreign.0;
        if listing.pages.is_empty() && listing.complete {
            // Shops serve an empty sitemap while they rebuild it.
            listing.complete = false;
            self.obstacle(shop.home.as_str(), Kind::Sitemap, unreadable(listing.why_empty()));
        }
        Ok(Some(listing))
    }

    async fn read_sitemap(
        &mut self,
        address: &str,
        mut listing: Listing,
        stored: &mut BTreeSet<u64>,
    ) -> Stored<(Listing, Result<(), Error>)> {
        let request = match Request::get(address) {
            Ok(request) => request.kind(Kind::Sitemap),
            Err(denial) => return Ok((listing, Err(denial.into()))),
        };
        let name = digest(&[address.as_bytes()]);
        let (old, _) = self
            .store(move |store, shop| load::<SitemapRecord>(store, &shop.keys.sitemap(name)))
            .await?;
        let validators = old.as_ref().and_then(|old| old.validators.clone());
        let (response, file) = match self.fetch_file(request.unless_unchanged(validators)).await? {
            Ok(fetched) => fetched,
            Err(error) => return Ok((listing, Err(error))),
        };
        let (shop, had_old) = (self.shop.clone(), old.is_some());
        let is_unchanged = response.status == StatusCode::NOT_MODIFIED;
        let parse = move || {
            let result = match old.filter(|_| is_unchanged) {
                Some(old) => listing.add_stored(&old, &shop).map(|()| None),
                None => listing.add_response(response, file, &shop),
            };
            (listing, result)
        };
        let (listing, result) = self.driver.unblock(parse).await;
        let key = self.shop.keys.sitemap(name);
        let result = result.map(|record| match record {
            Some(record) => {
                stored.insert(name);
                self.remember(Change::default().put(key, record));
            }
            None if is_unchanged => drop(stored.insert(name)),
            None if had_old => self.remember(Change::default().delete(key)),
            None => {}
        });
        Ok((listing, result))
    }

    /// After a complete walk, forgets the files that no index lists any more.
    fn note_stored(&mut self, mut stored: BTreeSet<u64>, complete: bool) {
        for name in std::mem::take(&mut self.memory.sitemaps) {
            if !complete {
                stored.insert(name);
            } else if !stored.contains(&name) {
                self.remember(Change::default().delete(self.shop.keys.sitemap(name)));
            }
        }
        self.memory.sitemaps = stored.into_iter().collect();
        self.remember_shop();
    }
}

impl Listing {
    fn new(roots: Vec<String>, guessed: bool) -> Self {
        let walk = Walk::new(roots, &Limits::default());
        Self {
            pages: Snapshot::default(),
            complete: true,
            scoped: false,
            guessed,
            walk,
            bytes: 0,
            unwanted: 0,
            foreign: (0, String::new()),
        }
    }

    /// Returns the record to store, if the file can be asked for conditionally.
    fn add_response(
        &mut self,
        response: Response,
        file: SpooledTempFile,
        shop: &Shop,
    ) -> Result<Option<Vec<u8>>, Error> {
        if !response.status.is_success() {
            return Err(unreadable(format!("status {}", response.status.as_u16())));
        }
        let base = response.url.to_string();
        let mut record = response.validators.map(|validators| SitemapRecord {
            validators: Some(validators),
            base,
            ..Default::default()
        });
        self.add_file(file, &response.url, shop, &mut record)?;
        Ok(record.map(|record| encode(&record)))
    }

    fn add_file(
        &mut self,
        file: impl Read,
        base: &Url,
        shop: &Shop,
        record: &mut Option<SitemapRecord>,
    ) -> Result<(), Error> {
        let (mut reader, mut bytes) = (Reader::new(file), 0);
        while let Some(entry) = reader.next_entry().map_err(unreadable)? {
            bytes += entry.loc.len();
            record.take_if(|record| {
                record.pages.len() + record.children.len() >= LARGEST_STORED
                    || bytes > 200 * LARGEST_STORED
            });
            if entry.kind == EntryKind::Sitemap {
                self.add_child(entry.loc, base, shop)?;
                record.iter_mut().for_each(|record| record.children.push(entry.loc.to_owned()));
            } else {
                self.add_page(entry.loc, entry.lastmod, base, shop)?;
                record.iter_mut().for_each(|record| record.pages.insert(entry.loc, entry.lastmod));
            }
        }
        Ok(())
    }

    fn add_stored(&mut self, record: &SitemapRecord, shop: &Shop) -> Result<(), Error> {
        let base = record.base.parse().unwrap_or_else(|_| shop.home.clone());
        record.children.iter().try_for_each(|child| self.add_child(child, &base, shop))?;
        record.pages.iter().try_for_each(|(loc, lastmod)| self.add_page(loc, lastmod, &base, shop))
    }

    fn add_child(&mut self, loc: &str, base: &Url, shop: &Shop) -> Result<(), Error> {
        let child = base.join(loc).map_or_else(|_| loc.to_owned(), String::from);
        if !shop.site.wants_sitemap(&child) {
            self.scoped = true;
            return Ok(());
        }
        self.walk.add_child(&child).map_err(unreadable)
    }

    fn add_page(
        &mut self,
        loc: &str,
        lastmod: Option<Lastmod>,
        base: &Url,
        shop: &Shop,
    ) -> Result<(), Error> {
        let Some(mut url) = base
            .join(loc)
            .ok()
            .filter(|url| shop.has(url) && url.as_str().len() <= MAX_PAGE_URL_BYTES)
        else {
            if self.foreign.0 == 0 {
                self.foreign.1 = loc.chars().take(200).collect();
            }
            self.foreign.0 += 1;
            return Ok(());
        };
        url.set_fragment(None);
        if !shop.site.wants_page(url.as_str()) {
            self.unwanted += 1;
        } else if self.is_full() {
            return Err(unreadable(format!(
                "the sitemaps pass the limit of {MOST_PAGES} pages or {} MiB of addresses",
                MOST_PAGE_BYTES >> 20
            )));
        } else {
            let before = self.pages.len();
            self.pages.insert(url.as_str(), lastmod);
            self.bytes += (self.pages.len() - before) * url.as_str().len();
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.pages.len() >= MOST_PAGES || self.bytes >= MOST_PAGE_BYTES
    }

    fn why_empty(&self) -> String {
        match &self.foreign {
            _ if self.unwanted > 0 => {
                format!("none of the sitemaps' {} pages matches scope.pages", self.unwanted)
            }
            (1.., example) => format!(
                "the sitemaps list only other sites' pages, such as {example}: crawl that site, or add it as an alias"
            ),
            _ if self.scoped => "no sitemap that matches scope.sitemaps lists a page".into(),
            _ => "the sitemaps list no page, so nothing is reported as removed".into(),
        }
    }
}

impl Shop {
    pub(crate) fn has(&self, url: &Url) -> bool {
        let same_host = url.host_str() == self.home.host_str() && url.port() == self.home.port();
        matches!(url.scheme(), "http" | "https")
            && (same_host || self.site.names().contains(&Site::of(url)))
    }
}

/// Owners also write `/sitemap.xml`, `sitemap.xml` and `www.shop.example/sitemap.xml`.
fn resolve_root(home: &Url, line: &str) -> Option<String> {
    let without_scheme =
        line.parse::<Site>().is_ok_and(|site| !line.contains("://") && site == Site::of(home));
    let url = if without_scheme { home.join(&format!("//{line}")) } else { home.join(line) };
    url.ok().map(String::from)
}

/// Whether the next request to the shop would meet the same.
fn is_about_site(error: &Error, address: &str, shop: &Shop) -> bool {
    let is_final =
        matches!(error, Error::Deferred(_) | Error::Denied(politebot_gate::Denial::Held { .. }));
    is_final && address.parse().is_ok_and(|url| shop.has(&url))
}

fn no_sitemap(error: Error) -> Error {
    match error {
        Error::Failed(politebot_gate::Failure::Unreadable(cause))
            if cause.starts_with("status") || cause.starts_with("not a") =>
        {
            unreadable(format!(
                "the shop has no sitemap: robots.txt names none, and /sitemap.xml gives {cause}"
            ))
        }
        other => other,
    }
}
