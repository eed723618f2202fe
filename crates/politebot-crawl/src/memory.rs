//! What one bot remembers of one shop between runs. No page body is among it.

use std::time::SystemTime;

use politebot_gate::codec::{decode, digest};
use politebot_gate::{Site, Validators};
use politebot_products::Product;
use politebot_sitemap::{Lastmod, Snapshot};
use politebot_store::{Error, Store};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Outcome;

/// The sitemap protocol's own limit, which also keeps keys within the store's.
pub(crate) const MAX_PAGE_URL_BYTES: usize = 2048;
const LONGEST_PLAIN_ID: usize = 200;

/// Where these records are kept. Each bot has its own, since each application has taken different things.
#[derive(Clone, Debug)]
pub(crate) struct Keys {
    pub shop: String,
    pub pages: String,
    pub products: String,
    pub images: String,
    sitemaps: String,
}

impl Keys {
    pub(crate) fn new(token: &str, site: &Site) -> Self {
        let prefix = |table| format!("{table}/{token}/{site}/");
        Self {
            shop: prefix("shop"),
            pages: prefix("page"),
            products: prefix("product"),
            images: prefix("image"),
            sitemaps: prefix("sitemap"),
        }
    }

    pub(crate) fn page(&self, url: &str) -> String {
        [&self.pages, url].concat()
    }

    pub(crate) fn image(&self, url: &str) -> String {
        format!("{}{:016x}", self.images, digest(&[url.as_bytes()]))
    }

    pub(crate) fn sitemap(&self, address: u64) -> String {
        format!("{}{address:016x}", self.sitemaps)
    }

    /// By id. Variants without ids may share a link, so their name counts too.
    pub(crate) fn product(
        &self,
        id: Option<&str>,
        url: Option<&str>,
        name: Option<&str>,
    ) -> String {
        match id {
            Some(id) if id.len() <= LONGEST_PLAIN_ID => format!("{}={id}", self.products),
            Some(id) => format!("{}#{:016x}", self.products, digest(&[id.as_bytes()])),
            None => format!(
                "{}~{:016x}",
                self.products,
                digest(&[url, name].map(|part| part.unwrap_or_default().as_bytes()))
            ),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShopRecord {
    /// The digests of the addresses of the sitemaps that are stored.
    pub sitemaps: Vec<u64>,
    /// The digest of what chose the sitemaps at the last complete read, unless all were read.
    pub sitemap_scope: Option<u64>,
    /// For each class of pages, how many runs in a row have ended before reaching it.
    pub passed_over: [u8; 5],
    pub feed_tried: Option<SystemTime>,
    pub feed: Option<FeedRecord>,
    /// Whether an older run may have handed out its rows after those of the latest download.
    pub feed_is_mixed: bool,
}

/// A feed that was read and taken to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FeedRecord {
    /// The digest of the locale and columns that it was read with.
    pub source: u64,
    pub validators: Validators,
    /// When a sale starts or ends, so that the same file gives other prices.
    pub good_until: Option<SystemTime>,
    pub bad_rows: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PageRecord {
    /// When the latest request for it ended.
    pub tried: SystemTime,
    /// Whether that request brought nothing.
    pub failed: bool,
    pub known: Option<Known>,
    /// It is in no sitemap that is still read, so its absence means nothing.
    pub dormant: bool,
}

/// What the latest successful request found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Known {
    pub lastmod: Option<Lastmod>,
    /// When that request began.
    pub checked: SystemTime,
    /// `None` if the page was gone.
    pub content: Option<Content>,
}

/// What the application holds of a page or a product.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Holding {
    Digest(u64),
    /// Stored before a change is handed out. After a crash nobody knows whether that was taken, so whatever the shop has next
    /// is news, even if it has undone the change.
    Unsure {
        had_it: bool,
    },
}

impl Holding {
    pub(crate) fn unsure_after(outcome: &Outcome) -> Self {
        Self::Unsure { had_it: *outcome == Outcome::Changed }
    }

    pub(crate) fn compare(holding: Option<Self>, digest: u64) -> Outcome {
        match holding {
            Some(Self::Digest(same)) if same == digest => Outcome::Unchanged,
            Some(Self::Digest(_) | Self::Unsure { had_it: true }) => Outcome::Changed,
            Some(Self::Unsure { had_it: false }) | None => Outcome::New,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Content {
    pub holding: Holding,
    pub validators: Option<Validators>,
    pub images: Vec<String>,
}

impl PageRecord {
    /// To store while `outcome` is being handed out.
    pub(crate) fn unsure_after(outcome: &Outcome, now: SystemTime) -> Self {
        let content = Content {
            holding: Holding::unsure_after(outcome),
            validators: None,
            images: Vec::new(),
        };
        let known = Known { lastmod: None, checked: now, content: Some(content) };
        Self { tried: now, failed: false, known: Some(known), dormant: false }
    }

    pub(crate) fn is_unsure(&self) -> bool {
        self.content().is_some_and(|content| matches!(content.holding, Holding::Unsure { .. }))
    }

    pub(crate) fn content(&self) -> Option<&Content> {
        self.known.as_ref()?.content.as_ref()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ProductRecord {
    pub holding: Holding,
    pub id: Option<String>,
    pub url: Option<String>,
    pub images: Vec<String>,
}

impl ProductRecord {
    /// To store while `outcome` is being handed out.
    pub(crate) fn unsure_after(outcome: &Outcome, product: &Product) -> Self {
        let (id, url) = (product.id.clone(), product.url.clone());
        Self { holding: Holding::unsure_after(outcome), id, url, images: Vec::new() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ImageRecord {
    /// When the latest request for it ended.
    pub tried: SystemTime,
    pub fate: Fate,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Fate {
    Taken {
        url: String,
        file_name: String,
    },
    /// Asking again would bring the same, so it rests for `recheck_after`.
    Missing,
    Failed,
}

/// A sitemap's entries, for when it answers 304.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct SitemapRecord {
    pub validators: Option<Validators>,
    /// Where it came from in the end, which relative entries start at.
    pub base: String,
    pub children: Vec<String>,
    pub pages: Snapshot,
}

/// A record and its version.
pub(crate) fn load<T: DeserializeOwned>(
    store: &dyn Store,
    key: &str,
) -> Result<(Option<T>, u64), Error> {
    match store.get(key)? {
        Some(record) => Ok((Some(decode(key, &record.value)?), record.version)),
        None => Ok((None, 0)),
    }
}
