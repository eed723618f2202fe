//! The input is an HTML page, read for products and for terms of use.
#![no_main]

use std::collections::HashSet;

use politebot_fuzz::{assert_line, assert_printable, assert_sound};
use politebot_gate::Url;
use politebot_products::from_page;
use politebot_terms::{find_clauses, looks_like_terms, readable_text, terms_links};

const ADDRESS: Option<&str> = Some("https://shop.example/products/buggy");

libfuzzer_sys::fuzz_target!(|html: &[u8]| {
    let page = from_page(html, None, ADDRESS, None);
    for product in &page.products {
        assert_sound(product);
        let mut links = product.images.iter().chain([product.url.as_ref().unwrap()]);
        assert!(links.all(|link| Url::parse(link).is_ok()), "{product:?}");
    }
    assert_eq!(page.products.iter().collect::<HashSet<_>>().len(), page.products.len());
    page.problems.iter().for_each(|problem| assert_printable(&problem.to_string()));

    let clauses = find_clauses(html, None);
    clauses.iter().for_each(|clause| assert_line(clause, 600));
    assert!(clauses.len() <= 20 && clauses.iter().collect::<HashSet<_>>().len() == clauses.len());

    match html.len() % 3 {
        0 => {
            let text = readable_text(html, None);
            assert_printable(&text);
            assert!(!text.is_empty() || clauses.is_empty() && !looks_like_terms(html, None));
            assert!(terms_links(html, None).len() <= 10);
        }
        1 => {
            from_page(html, None, None, "de-DE".parse().ok()).products.iter().for_each(assert_sound)
        }
        _ => encoding_changes_nothing(&String::from_utf8_lossy(html)),
    }
});

fn encoding_changes_nothing(text: &str) {
    let text = format!("\u{FEFF}{text}");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let read = |html| (from_page(html, None, ADDRESS, None), find_clauses(html, None));
    assert_eq!(read(&utf16), read(text.as_bytes()));
}
