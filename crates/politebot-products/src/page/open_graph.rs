//! `og:` and `product:` meta tags.

use super::scan::Tag;
use super::{Context, Found};
use crate::{Product, stock, text};

#[derive(Default)]
pub(super) struct OpenGraph {
    kind: Option<String>,
    id: Option<String>,
    title: Option<String>,
    url: Option<String>,
    amount: Option<String>,
    sale_amount: Option<String>,
    is_sale_dated: bool,
    currency: Option<String>,
    availability: Option<String>,
    images: Vec<String>,
}

impl OpenGraph {
    pub fn add(&mut self, meta: &Tag) {
        let (Some(name), Some(content)) =
            (meta.get("property").or(meta.get("name")), meta.get("content"))
        else {
            return;
        };
        let name = name.trim().to_ascii_lowercase();
        let Some(("og" | "product", name)) = name.split_once(':') else { return };
        let slot = match name.trim_start_matches("product:") {
            _ if content.trim().is_empty() => return,
            "type" => &mut self.kind,
            "retailer_item_id" => &mut self.id,
            "title" => &mut self.title,
            "url" => &mut self.url,
            "price:amount" => &mut self.amount,
            "sale_price:amount" => &mut self.sale_amount,
            "price:currency" => &mut self.currency,
            "availability" => &mut self.availability,
            "sale_price_dates:start" | "sale_price_dates:end" => return self.is_sale_dated = true,
            "image" | "image:url" if self.images.len() < Product::MAX_IMAGES => {
                return self.images.push(content.into());
            }
            _ => return,
        };
        slot.get_or_insert_with(|| content.into());
    }

    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    /// `None` for a page that is not about a product: every page has a title and an image.
    pub fn product(&self, context: &Context) -> Option<Found> {
        let kind = self.kind.as_deref().map(text::key).unwrap_or_default();
        if self.amount.is_none() && !matches!(&*kind, "product" | "ogproduct" | "productitem") {
            return None;
        }
        let mut found = Found::default();
        // Without a clock, a sale with dates leaves the price unknown.
        if let Some(amount) = self.sale_amount.as_ref().or(self.amount.as_ref())
            && !(self.is_sale_dated && self.sale_amount.is_some())
        {
            found.set_price(amount, self.currency.as_deref(), context.decimal_mark());
        }
        let product = &mut found.product;
        product.id = self.id.as_deref().and_then(text::clean);
        product.name = self.title.as_deref().and_then(text::clean);
        product.url = self.url().and_then(|url| context.link(url));
        product.add_images(self.images.iter().filter_map(|url| context.link(url)));
        stock::describe(product, self.availability.as_deref().unwrap_or_default());
        Some(found)
    }
}
