//! The crate's behaviour, through its public API.

#[cfg(feature = "zip")]
mod archives;
#[cfg(all(feature = "feed", feature = "page"))]
mod cases;
#[cfg(feature = "page")]
mod pages;
#[cfg(feature = "spreadsheet")]
mod sheets;
#[cfg(feature = "feed")]
mod support;
#[cfg(feature = "feed")]
mod tables;
mod values;
#[cfg(feature = "feed")]
mod xml;

/// `id|name|price currency|availability`, with unknown values left empty.
#[cfg(any(feature = "feed", feature = "page"))]
fn brief(product: &politebot_products::Product) -> String {
    let text = |value: &Option<String>| value.clone().unwrap_or_default();
    let price = text(&product.price.map(|price| price.normalize().to_string()));
    let money = format!("{price} {}", text(&product.currency));
    [text(&product.id), text(&product.name), money.trim().into(), text(&product.availability)]
        .join("|")
}

fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(4217);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
