//! The files in `tests/cases`, against `index.json`.

use politebot_products::{Decimal, FeedError, Product, from_page, is_html};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::support::*;

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/cases/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn cases() -> Vec<Value> {
    serde_json::from_slice(&file("index.json")).unwrap()
}

fn read_either(bytes: &[u8], locale: Option<&str>) -> Vec<Result<Product, FeedError>> {
    let mut options = options();
    options.locale = locale.map(|locale| locale.parse().unwrap());
    if !is_html(bytes) {
        return items(bytes, &options);
    }
    from_page(bytes, None, None, options.locale).products.into_iter().map(Ok).collect()
}

#[test]
fn every_case_gives_its_products() {
    for case in cases() {
        let name = case["file"].as_str().unwrap();
        let found = read_either(&file(name), case["locale"].as_str());
        let Some(expected) = case["expected"].as_array() else {
            let [Err(error)] = &found[..] else { panic!("{name}: {found:?}") };
            assert!(
                error.to_string().starts_with("row 2") && error.to_string().contains("`locale`")
            );
            continue;
        };
        assert_eq!(found.len(), expected.len(), "{name}");
        for (product, expected) in found.into_iter().map(Result::unwrap).zip(expected) {
            let price: Decimal = expected["price"].as_str().unwrap().parse().unwrap();
            assert_eq!(product.price, Some(price), "{name}");
            let Product { id, name, currency, in_stock, availability, url, images, .. } = product;
            let fields = json!({"id": id, "name": name, "currency": currency, "in_stock": in_stock,
                "availability": availability, "url": url, "images": images});
            for (key, value) in expected.as_object().unwrap().iter().filter(|(k, _)| *k != "price")
            {
                assert_eq!(&fields[key], value, "{key} in {}", case["file"]);
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn damaged_files_give_only_clean_text(
        case in prop::sample::select(cases()),
        edits in prop::collection::vec((any::<Index>(), 0..9_usize, r#"[<>/"&;,.\t\n\x00\x1bä€0-9a]{0,3}"#), 1..6),
    ) {
        let mut bytes = file(case["file"].as_str().unwrap());
        for (at, removed, added) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed), added.bytes());
        }
        let mut found = read_either(&bytes, None).into_iter().peekable();
        while let Some(item) = found.next() {
            let shown = match &item {
                Ok(product) => format!("{}{:?}", crate::brief(product), product.url) + &product.images.concat(),
                Err(error) => error.to_string(),
            };
            prop_assert!(!shown.contains(char::is_control), "{shown:?}");
            prop_assert!(found.peek().is_none() || matches!(item, Ok(_) | Err(FeedError::Row { .. })), "it went on");
        }
    }
}
