//! Availability in the words of Google, schema.org and shops.

use crate::{Product, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stock {
    In,
    Out,
    Preorder,
    Backorder,
    Discontinued,
}

impl Stock {
    /// Reads a whole phrase, never a word in it: `not in stock` holds `in stock`.
    pub fn parse(phrase: &str) -> Option<Stock> {
        let phrase = phrase.rsplit_once("schema.org/").map_or(phrase, |(_, name)| name);
        let phrase = phrase.trim().trim_start_matches("schema:");
        // What follows is detail, as in `Sofort verfügbar, Lieferzeit 1-3 Tage`.
        let head = phrase.split([',', '(', ';']).next()?.split(" - ").next()?;
        let detail = phrase[head.len()..].trim_start_matches(|c: char| !c.is_alphanumeric());
        let is_later =
            ["ab ", "in ", "from ", "voraus"].iter().any(|word| detail.starts_with(word));
        let key = text::key(head);
        let words = key.trim_start_matches(|c: char| c.is_ascii_digit());
        let count = &key[..key.len() - words.len()];
        let stock = match words {
            "" if matches!(phrase, "1" | "1.0") => Stock::In,
            "" if matches!(phrase, "0" | "0.0") => Stock::Out,
            "instock" | "auflager" | "available" | "verfugbar" if count == "0" => Stock::Out,
            "instock"
            | "limitedavailability"
            | "onlineonly"
            | "instoreonly"
            | "lowstock"
            | "limitedstock"
            | "available"
            | "availablenow"
            | "auflager"
            | "amlager"
            | "lagernd"
            | "ablager"
            | "vorratig"
            | "verfugbar"
            | "sofortverfugbar"
            | "lieferbar"
            | "sofortlieferbar"
            | "sofortversandfertig"
            | "yes"
            | "y"
            | "tru"
            | "ja"
            | "j"
            | "wahr" => Stock::In,
            "outofstock"
            | "oos"
            | "soldout"
            | "notinstock"
            | "nostock"
            | "unavailable"
            | "notavailable"
            | "currentlyunavailable"
            | "temporarilyoutofstock"
            | "reserved"
            | "nichtauflager"
            | "nichtamlager"
            | "nichtlagernd"
            | "nichtvorratig"
            | "nichtverfugbar"
            | "nichtlieferbar"
            | "derzeitnichtverfugbar"
            | "derzeitnichtlieferbar"
            | "zurzeitnichtlieferbar"
            | "ausverkauft"
            | "vergriffen"
            | "no"
            | "n"
            | "false"
            | "nein"
            | "falsch" => Stock::Out,
            "preorder" | "presale" | "vorbestellung" | "vorbestellbar" | "vorbestellen" => {
                Stock::Preorder
            }
            "backorder" | "onbackorder" | "backordered" | "availablefororder" | "madetoorder"
            | "nachbestellt" | "imzulauf" | "aufbestellung" => Stock::Backorder,
            "discontinud" | "nichtmehrlieferbar" | "nichtmehrverfugbar" | "eingestellt" => {
                Stock::Discontinued
            }
            _ => return None,
        };
        // `Lieferbar (ab 1. März)` is not in stock yet.
        (stock != Stock::In || !is_later).then_some(stock)
    }

    pub fn write_to(self, product: &mut Product) {
        let name = match self {
            Stock::In => "in_stock",
            Stock::Out => "out_of_stock",
            Stock::Preorder => "preorder",
            Stock::Backorder => "backorder",
            Stock::Discontinued => "discontinued",
        };
        product.availability = Some(name.into());
        product.in_stock = Some(self == Stock::In);
    }
}

/// Sets both stock fields, or keeps words that are not understood.
pub(crate) fn describe(product: &mut Product, phrase: &str) {
    match Stock::parse(phrase) {
        Some(stock) => stock.write_to(product),
        None => product.availability = text::clean(phrase),
    }
}
