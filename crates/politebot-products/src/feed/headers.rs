//! What a column, or an XML element, means.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::columns::{Columns, Field};
use crate::{price, text};

/// Each field's usual headers, best first. Letter case, spaces,
/// punctuation and umlauts do not matter.
#[rustfmt::skip]
const HEADERS: &[(Field, &str)] = &[
    (Field::Id, "merchant_product_id, Anbieter Artikelnummer AAN, id, sku, aid, offer id, \
        product id, item id, article id, Artikelnummer, Artikel-Nr, Art-Nr, Art-Nummer, Artikel-ID, \
        Produktnummer, Produkt-Nr, Produkt-ID, Bestellnummer, Best-Nr, Bestell-Nr, product sku, \
        variant sku, item number, item no, article number, article no, product number, product no, \
        product code, item code, stock code, part number, part no, AAN, code, reference, \
        aw_product_id, TDProductId, guid, gtin, ean, europäische Artikelnummer EAN, barcode"),
    (Field::Name, "product name, product title, Produkt-Titel, title, name, item name, \
        article name, Produktname, Artikelname, Artikelbezeichnung, Produktbezeichnung, Bezeichnung, \
        Titel, product, Produkt, item, article, Artikel, product description, item description, \
        description, Artikelbeschreibung, Beschreibung"),
    (Field::Price, "search_price, Preis brutto, Bruttopreis, VK brutto, Brutto-VK, \
        Verkaufspreis brutto, Preis inkl MwSt, price incl VAT, price inc VAT, price including VAT, \
        price incl tax, gross price, price gross, price, Preis, selling price, Verkaufspreis, \
        VK-Preis, VK, Endpreis, current price, product price, variant price, item price, \
        Artikelpreis, regular price, regulärer Preis, Normalpreis, retail price, unit price, \
        Einzelpreis, Stückpreis, store_price, display_price, brutto"),
    (Field::SalePrice, "sale price, special price, offer price, promo price, \
        discounted price, Angebotspreis, Aktionspreis, Sonderpreis"),
    (Field::SaleDates, "sale_price_effective_date, sale dates, sale period, \
        Aktionszeitraum, Angebotszeitraum"),
    (Field::SaleStart, "sale start, sale starts, sale start date, sale from, \
        date sale price starts, special from date, special price from date, Aktionsbeginn, \
        Aktion von, Aktion ab, Angebot von, Angebot ab"),
    (Field::SaleEnd, "sale end, sale ends, sale end date, sale until, \
        date sale price ends, special to date, special price to date, Aktionsende, Aktion bis, \
        Angebot bis"),
    (Field::Currency, "currency, currency code, price currency, currency id, Währung"),
    (Field::Availability, "availability, stock status, Verfügbarkeit, Lagerstatus, \
        Lieferstatus, Lieferbarkeit"),
    (Field::Stock, "in stock, is in stock, auf Lager, available, verfügbar, lieferbar, \
        vorrätig, stock, stock quantity, stock qty, stock level, stock on hand, quantity in stock, \
        inventory, Lagerbestand, Bestand, Lagermenge, Lager, quantity, qty"),
    (Field::Delivery, "Lieferzeit, dlv_time, delivery time, delivery, lead time"),
    (Field::Url, "merchant_deep_link, sourceProductUrl, link, url, product url, product link, \
        product page, Produktlink, Produkt-URL, Artikellink, Artikel-URL, shop link, shop url, \
        permalink, deeplink"),
    (Field::TrackingUrl, "aw_deep_link, tracking url, tracking link, affiliate url, \
        affiliate link, click url"),
    (Field::Image, "image link, merchant_image_url, image url, image urls, Produktbild-URL, \
        image, images, image src, main image, product image, picture, photo, Bild, Bilder, Bild-URL, \
        Bildlink, Produktbild, Artikelbild, Foto, large image, additional image link, \
        additional images, alternate image, weitere Bilder"),
];

static USUAL: LazyLock<HashMap<String, Column>> = LazyLock::new(|| {
    let columns = HEADERS.iter().flat_map(|&(field, headers)| {
        let ranked = headers.split(',').zip(1..);
        ranked
            .map(move |(header, rank)| (text::key(header), Column { field, rank, currency: None }))
    });
    columns.collect()
});

/// The meaning of one header. Columns sort by field, the best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Column {
    pub field: Field,
    /// 0 for a column that the user mapped.
    pub rank: u16,
    /// As in `Price (EUR)`.
    pub currency: Option<&'static str>,
}

impl Columns {
    /// What this header means: nothing, one thing, or all that it is mapped to.
    pub(super) fn recognise(&self, header: &str) -> Vec<Column> {
        let key = header_key(header);
        let (bare_key, currency) = without_currency(header);
        let mapped = self.mapped.iter().filter(|(_, name)| header_key(name) == key);
        let mut found: Vec<_> =
            mapped.map(|&(field, _)| Column { field, rank: 0, currency }).collect();
        if found.is_empty() {
            let only = |key: &str, fields: &[Field]| {
                USUAL.get(key).filter(|column| fields.contains(&column.field))
            };
            let unnumbered = key.trim_end_matches(|c: char| c.is_ascii_digit());
            let priced = only(&bare_key, &[Field::Price, Field::SalePrice]);
            let usual = (priced.map(|column| Column { currency, ..*column }))
                .or_else(|| USUAL.get(&key).copied())
                .or_else(|| only(unnumbered, &[Field::Image]).copied());
            found.extend(
                usual.filter(|usual| self.mapped.iter().all(|(field, _)| *field != usual.field)),
            );
        }
        found
    }

    /// A mapped header whose field none of these columns supplies.
    pub(super) fn missing(&self, has: impl Fn(Field) -> bool) -> Option<&str> {
        self.mapped.iter().find(|(field, _)| !has(*field)).map(|(_, header)| header.as_str())
    }
}

/// Without the `g:` that Google's names often keep.
fn header_key(header: &str) -> String {
    let header = header.trim();
    let key = text::key(header.strip_prefix("g:").or(header.strip_prefix("G:")).unwrap_or(header));
    // A header such as `#` or `€` is all punctuation.
    if key.is_empty() { header.into() } else { key }
}

fn without_currency(header: &str) -> (String, Option<&'static str>) {
    let (mut key, mut currency) = (String::new(), None);
    for word in header.split([' ', '\u{a0}', '_', '(', ')', '[', ']', '/', ',']).take(12) {
        match price::currency_code(word) {
            Some(code) => currency = Some(code),
            None if word.eq_ignore_ascii_case("in") => {}
            None => key += word,
        }
    }
    (text::key(&key), currency)
}
