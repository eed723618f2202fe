//! Telling a product that has moved from one that a shop no longer has.

use politebot_gate::{Response, Url};

/// Where `response` sends those who asked for `product`, if that is a landing page.
pub(crate) fn landing_page(product: &Url, response: &Response) -> Option<Url> {
    let location = response.headers.get("location").filter(|_| response.status.is_redirection())?;
    let target = response.url.join(&String::from_utf8_lossy(location.as_bytes())).ok()?;
    is_landing_page(product, &target).then_some(target)
}

/// Whether `target` is where shops send those who ask for a product that they no longer have.
pub(crate) fn is_landing_page(product: &Url, target: &Url) -> bool {
    let (from, to) = (segments(product), segments(target));
    let names_item = |url: &Url| url.query_pairs().any(|(key, _)| is_item_key(&key.to_lowercase()));
    let keeps_name = from.last().is_some_and(|name| to.last() == Some(name));
    let asks_the_same = from == to && !names_item(product);
    if names_item(target) || asks_the_same || (keeps_name && !names_item(product)) {
        return false;
    }
    let is_listing = |word: &String| {
        matches!(
            word.as_str(),
            "collections"
                | "category"
                | "categories"
                | "product-category"
                | "kategorie"
                | "kategorien"
                | "produkt-kategorie"
                | "c"
                | "navigation"
        )
    };
    let is_shelf = |word: &String| {
        matches!(
            word.as_str(),
            "products" | "product" | "produkte" | "produkt" | "p" | "shop" | "store" | "detail"
        )
    };
    let in_category = to
        .iter()
        .rposition(is_listing)
        // Further down, many shops have their products.
        .is_some_and(|at| at + 2 >= to.len() || to[at].starts_with("produ"));
    // `/p/123/slug` and `/products/buggy/red` lead to the product's shorter address.
    let is_item = match &to[..] {
        [.., last] if last.bytes().all(|byte| byte.is_ascii_digit()) => true,
        [.., shelf, _] => is_shelf(shelf) && !matches!(shelf.as_str(), "shop" | "store"),
        _ => false,
    };
    (from.starts_with(&to) && !is_item)
        || in_category
        || matches!(&to[..], [only] if is_shelf(only))
}

/// The path in lower case, without a language, file endings or an index page.
fn segments(url: &Url) -> Vec<String> {
    let stem = |segment: &str| {
        segment.to_lowercase().trim_end_matches(".html").trim_end_matches(".php").to_owned()
    };
    let mut segments: Vec<String> = url
        .path()
        .split('/')
        .map(stem)
        .filter(|word| !matches!(word.as_str(), "" | "index" | "home"))
        .collect();
    let is_language = |word: &String| {
        matches!(word.as_bytes(), [_, _] | [_, _, b'-' | b'_', _, _])
            && !word.contains(|c: char| c.is_ascii_digit())
    };
    if segments.first().is_some_and(is_language) {
        segments.remove(0);
    }
    segments
}

fn is_item_key(key: &str) -> bool {
    matches!(
        key,
        "p" | "a" | "id" | "sku" | "anid" | "product" | "product_id" | "products_id" | "id_product"
    )
}
