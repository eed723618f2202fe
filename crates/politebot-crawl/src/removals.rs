//! Finding what the application has taken and should take down.

use politebot_client::Driver;
use politebot_gate::Kind;
use politebot_gate::codec::{decode, encode};
use politebot_products::Product;
use politebot_sitemap::Snapshot;
use politebot_store::Change;

use crate::memory::{PageRecord, ProductRecord};
use crate::visit::{Stored, Visit};
use crate::{Outcome, Report};

/// What a page's absence from the sitemaps means.
#[derive(Clone, Copy)]
pub(crate) enum Absence<'a> {
    /// The shop has opted out, so all pages go.
    OptOut,
    /// It was removed.
    FromAll(&'a Snapshot),
    /// It was removed, if it was ever in the sitemaps that are read.
    FromSome(&'a Snapshot),
    /// Nothing: other sitemaps are read now than when it was listed.
    OutOfSight(&'a Snapshot),
}

impl<D: Driver + Clone> Visit<D> {
    /// Goes through the next stretch of pages. Returns whether there are more.
    pub(crate) async fn remove_pages(
        &mut self,
        after: &mut String,
        absence: Absence<'_>,
    ) -> Stored<bool> {
        let shop = self.shop.clone();
        let rows = self.next_rows(&shop.keys.pages, after).await?;
        for (key, stored) in &rows {
            let url = &key[shop.keys.pages.len()..];
            let in_scope =
                || shop.site.wants_page(url) && url.parse().is_ok_and(|url| shop.has(&url));
            if let Absence::FromAll(listed)
            | Absence::FromSome(listed)
            | Absence::OutOfSight(listed) = absence
                && (listed.position(url).is_some() || !in_scope())
            {
                continue;
            }
            let record: PageRecord = decode(key, &stored.value)?;
            match absence {
                _ if record.content().is_none() => self.remember(Change::default().delete(key)),
                Absence::FromSome(_) | Absence::OutOfSight(_) if record.dormant => {}
                Absence::OutOfSight(_) => self.remember(
                    Change::default().put(key, encode(&PageRecord { dormant: true, ..record })),
                ),
                _ => self.report_news(
                    Report::new(url, Kind::Page, Outcome::Removed),
                    Change::default().put(
                        key,
                        encode(&PageRecord::unsure_after(&Outcome::Removed, record.tried)),
                    ),
                    Change::default().delete(key),
                ),
            }
        }
        Ok(!rows.is_empty())
    }

    /// Goes through the next stretch of a feed's products. Returns whether there are more.
    pub(crate) async fn remove_products(
        &mut self,
        after: &mut String,
        stays: impl Fn(&str) -> bool,
    ) -> Stored<bool> {
        let shop = self.shop.clone();
        let rows = self.next_rows(&shop.keys.products, after).await?;
        for (key, stored) in rows.iter().filter(|(key, _)| !stays(key)) {
            let ProductRecord { id, url, .. } = decode(key, &stored.value)?;
            let product = Product { id, url, ..Product::default() };
            let unsure = encode(&ProductRecord::unsure_after(&Outcome::Removed, &product));
            self.report_news(
                shop.product_report(product, Outcome::Removed),
                Change::default().put(key, unsure),
                Change::default().delete(key),
            );
        }
        Ok(!rows.is_empty())
    }
}
