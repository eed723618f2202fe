//! Downloading the images of the products that the application has taken, once each.

use std::collections::{BTreeSet, HashSet, VecDeque};

use politebot_client::Driver;
use politebot_gate::codec::{decode, digest, encode};
use politebot_gate::{Delay, Denial, Error, Failure, Kind, Request, Response, Site};
use politebot_products::Product;
use politebot_store::Change;

use crate::memory::{Fate, ImageRecord, MAX_PAGE_URL_BYTES, PageRecord, ProductRecord, load};
use crate::report::unreadable;
use crate::visit::{Shop, Stored, Visit, store_apart};
use crate::{Outcome, Report};

/// For one page or one product of a feed.
const MOST_IMAGES: usize = 100;
const LOOKED_UP_AT_ONCE: usize = 1000;
/// Formats that hold no script. Any other image is named `.bin`.
const EXTENSIONS: [&str; 6] = ["jpg", "jpeg", "png", "gif", "webp", "avif"];

/// The way through a shop's images.
#[derive(Default)]
pub(crate) struct Gallery {
    /// The last page or product whose images were listed.
    after: String,
    /// Not yet looked up in the state.
    listed: Vec<String>,
    due: VecDeque<String>,
    /// Those that failed in an earlier run go last, because five errors in a row end a host's run.
    retries: BTreeSet<String>,
    /// Hosts that take no more requests in this run.
    closed: HashSet<Site>,
}

/// What to remember of these products, for a run that wants their images.
pub(crate) fn image_addresses(products: &[Product]) -> Vec<String> {
    let mut seen = HashSet::new();
    let images = products.iter().flat_map(|product| &product.images);
    let usable = images.filter(|url| url.len() <= MAX_PAGE_URL_BYTES && seen.insert(*url));
    usable.take(MOST_IMAGES).cloned().collect()
}

impl<D: Driver + Clone> Visit<D> {
    /// Takes the next step. Returns whether there are more.
    pub(crate) async fn next_image(&mut self, gallery: &mut Gallery) -> Stored<bool> {
        if let Some(url) = gallery.due.pop_front() {
            self.fetch_image(url, &mut gallery.closed).await?;
        } else if !gallery.listed.is_empty() {
            self.look_images_up(gallery).await?;
        } else if !self.list_images(gallery).await? {
            gallery.due.extend(std::mem::take(&mut gallery.retries));
            return Ok(!gallery.due.is_empty());
        }
        Ok(true)
    }

    async fn list_images(&mut self, gallery: &mut Gallery) -> Stored<bool> {
        let shop = self.shop.clone();
        let prefix = if shop.feed().is_some() { &shop.keys.products } else { &shop.keys.pages };
        let (rows, mut seen) = (self.next_rows(prefix, &mut gallery.after).await?, HashSet::new());
        for (key, stored) in &rows {
            let images = if shop.feed().is_some() {
                decode::<ProductRecord>(key, &stored.value)?.images
            } else {
                let page: PageRecord = decode(key, &stored.value)?;
                let is_wanted = !page.dormant && shop.site.wants_page(&key[prefix.len()..]);
                let content = page.known.and_then(|known| known.content).filter(|_| is_wanted);
                content.map(|content| content.images).unwrap_or_default()
            };
            let whole = images.iter().filter_map(|image| shop.home.join(image).ok());
            let addresses = whole.map(|mut url| {
                url.set_fragment(None);
                String::from(url)
            });
            gallery.listed.extend(addresses.filter(|url| seen.insert(url.clone())));
        }
        Ok(!rows.is_empty())
    }

    async fn look_images_up(&mut self, gallery: &mut Gallery) -> Stored<()> {
        let count = gallery.listed.len().min(LOOKED_UP_AT_ONCE);
        let urls: Vec<String> = gallery.listed.drain(..count).collect();
        let keys = urls.iter().map(|url| self.shop.keys.image(url)).collect();
        for (url, stored) in urls.into_iter().zip(self.read(keys).await?) {
            match stored.map(|stored| decode(&url, &stored.value)).transpose()? {
                None => gallery.due.push_back(url),
                Some(record) if self.is_due_again(&record) => drop(gallery.retries.insert(url)),
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn is_due_again(&self, record: &ImageRecord) -> bool {
        let recheck_after = self.shop.policy.settings().schedule.recheck_after;
        match record.fate {
            Fate::Taken { .. } => false,
            Fate::Failed => !self.is_during_run(record.tried),
            Fate::Missing => {
                self.now().duration_since(record.tried).is_ok_and(|age| age >= recheck_after)
            }
        }
    }

    async fn fetch_image(&mut self, url: String, closed: &mut HashSet<Site>) -> Stored<()> {
        let missed = |error| Report::new(&url, Kind::Image, Outcome::Missed(error));
        let request = match Request::get(&url) {
            Ok(request) => request.kind(Kind::Image),
            Err(denial) => {
                self.report(missed(denial.into()), Change::default());
                return Ok(());
            }
        };
        let (host, key) = (Site::of(request.url()), self.shop.keys.image(&url));
        if closed.contains(&host) {
            self.summary.images_remaining += 1;
            return Ok(());
        }
        let own_key = key.clone();
        let (old, version) = self.store(move |store, _| load(store, &own_key)).await?;
        if old.is_some_and(|old| !self.is_due_again(&old)) {
            return Ok(());
        }
        let mut download = self.download(request.claiming(key.clone(), version));
        let (report, fate) = match store_apart(download.whole().await)? {
            Err(Error::Denied(Denial::AlreadyDone)) => return Ok(()),
            Err(error) if !download.was_sent() => {
                if closes_host(&error) {
                    closed.insert(host);
                    self.summary.images_remaining += 1;
                }
                self.report(missed(error), Change::default());
                return Ok(());
            }
            Err(error @ (Error::Denied(_) | Error::Failed(Failure::TooLarge(_)))) => {
                (missed(error), Fate::Missing)
            }
            Err(error) => (missed(error), Fate::Failed),
            Ok(response) => match file_name(&self.shop, &url, &response) {
                Err(error) => (missed(error), Fate::Missing),
                Ok(file_name) => {
                    let mut report = Report::new(&url, Kind::Image, Outcome::New);
                    (report.signals, report.file_name) =
                        (response.signals.clone(), Some(file_name.clone()));
                    (Report { page: Some(response), ..report }, Fate::Taken { url, file_name })
                }
            },
        };
        let record = ImageRecord { tried: self.now(), fate };
        self.report(report, Change::default().put(key, encode(&record)));
        Ok(())
    }

    /// After an opt-out, goes through the next stretch of images. Returns whether there are more.
    pub(crate) async fn remove_images(&mut self, after: &mut String) -> Stored<bool> {
        let shop = self.shop.clone();
        let rows = self.next_rows(&shop.keys.images, after).await?;
        for (key, stored) in &rows {
            let forget = Change::default().delete(key);
            match decode::<ImageRecord>(key, &stored.value)?.fate {
                Fate::Taken { url, file_name } => {
                    let report = Report::new(url, Kind::Image, Outcome::Removed);
                    self.report(Report { file_name: Some(file_name), ..report }, forget);
                }
                Fate::Missing | Fate::Failed => self.remember(forget),
            }
        }
        Ok(!rows.is_empty())
    }
}

/// Whether every other image on the host would meet the same.
fn closes_host(error: &Error) -> bool {
    match error {
        Error::Deferred(wait) => wait.reason != Delay::Claimed,
        Error::Denied(denial) => {
            matches!(denial, Denial::Held { .. } | Denial::TermsUnread(_) | Denial::PrivateAddress)
        }
        _ => true,
    }
}

/// Two digests and an extension from our own list, so that no text of the site's is in it.
fn file_name(shop: &Shop, url: &str, response: &Response) -> Result<String, Error> {
    if !response.status.is_success() {
        return Err(Failure::Status(response.status.as_u16()).into());
    }
    let media_type = response.content_type().unwrap_or_default().to_ascii_lowercase();
    if media_type.starts_with("text/") || response.body.is_empty() {
        return Err(unreadable("the answer is not an image"));
    }
    // Object stores often name no image type.
    let format = match media_type.strip_prefix("image/") {
        Some(subtype) => subtype.split(';').next(),
        None => response.url.path().rsplit('.').next(),
    };
    let is_format = |known: &&str| format.is_some_and(|it| it.trim().eq_ignore_ascii_case(known));
    let extension = EXTENSIONS.into_iter().find(is_format).unwrap_or("bin").replace("jpeg", "jpg");
    let [site, image] = [shop.site.site().as_str(), url].map(|part| digest(&[part.as_bytes()]));
    Ok(format!("{site:016x}-{image:016x}.{extension}"))
}
