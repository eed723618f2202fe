use rust_decimal::Decimal;

/// One thing that a shop sells. Text is on one line and free of control characters.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Product {
    /// The shop's own number for it.
    pub id: Option<String>,
    /// Its name.
    pub name: Option<String>,
    /// The price payable now: the sale price while a sale runs. Serialised as a string.
    #[cfg_attr(feature = "serde", serde(default, with = "rust_decimal::serde::str_option"))]
    pub price: Option<Decimal>,
    /// An ISO 4217 code.
    pub currency: Option<String>,
    /// Whether it is in stock. A pre-order or back-order is not.
    pub in_stock: Option<bool>,
    /// `in_stock`, `out_of_stock`, `preorder`, `backorder` or `discontinued`; else the shop's own
    /// words, such as a delivery time.
    pub availability: Option<String>,
    /// Its page. This is a tracking link only if the feed gives no other.
    pub url: Option<String>,
    /// Its images, the main one first.
    pub images: Vec<String>,
    /// Whether `url` counts a click when requested, by its host or by the column that it came from.
    /// Never request such a link. Not serialised.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub url_is_tracking: bool,
}

#[cfg(any(feature = "feed", feature = "page"))]
impl Product {
    pub(crate) const MAX_IMAGES: usize = 32;

    pub(crate) fn add_images(&mut self, urls: impl IntoIterator<Item = String>) {
        for url in urls.into_iter().take(Product::MAX_IMAGES) {
            if self.images.len() < Product::MAX_IMAGES && !self.images.contains(&url) {
                self.images.push(url);
            }
        }
    }
}
