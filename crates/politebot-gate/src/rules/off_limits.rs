//! Addresses that no crawler should ask a shop for, whatever robots.txt allows.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use url::Url;

const CART: &str = "cart and checkout";
const ACCOUNT: &str = "account and login";
const SEARCH: &str = "search";
const ACTION: &str = "state-changing";

/// Where in a path a word has to stand to mean the shop's own function.
#[derive(Clone, Copy)]
enum Position {
    Anywhere,
    /// First, last, or before an action. In `/golf/carts/model-7` it is a category.
    Edge,
    /// First and alone, or before a number: the word is too common for more.
    Alone,
}

fn word(word: &str) -> Option<(&'static str, Position)> {
    use Position::{Alone, Anywhere, Edge};
    Some(match word {
        "checkout" | "checkouts" | "warenkorb" | "bestellvorgang" | "shopping_cart"
        | "shopping-cart" => (CART, Anywhere),
        "cart" | "basket" | "kasse" | "panier" | "winkelwagen" | "carrello" | "carrito"
        | "koszyk" => (CART, Edge),
        "carts" | "order" | "orders" | "bestellung" | "commande" => (CART, Alone),
        "my-account"
        | "myaccount"
        | "mein-konto"
        | "mon-compte"
        | "konto-eroeffnen"
        | "passwort-vergessen"
        | "login"
        | "logout"
        | "logoff"
        | "signin"
        | "sign-in"
        | "wp-login"
        | "wp-admin"
        | "create_account"
        | "registrieren"
        | "mein-merkzettel"
        | "mein-wunschzettel"
        | "customer_authentication" => (ACCOUNT, Anywhere),
        "account" | "konto" | "register" | "signup" | "sign-up" | "anmeldung" | "anmelden"
        | "jtl" | "connexion" | "wishlist" | "wunschliste" | "merkzettel" => (ACCOUNT, Edge),
        "catalogsearch" | "advanced_search" | "advanced_search_result" => (SEARCH, Anywhere),
        "search" | "suche" | "recherche" => (SEARCH, Edge),
        "suggest" => (SEARCH, Alone),
        "product_compare" | "add-to-cart" | "addtocart" | "add_to_cart" => (ACTION, Anywhere),
        _ if word.starts_with("checkout_") => (CART, Anywhere),
        _ if word.starts_with("account_") => (ACCOUNT, Edge),
        _ => return None,
    })
}

/// The kind of address that this is, if it is off limits.
pub(crate) fn off_limits(url: &Url) -> Option<&'static str> {
    let decoded = percent_decode_str(url.path()).decode_utf8_lossy();
    let path = lower_case(&decoded);
    let segments: Vec<&str> =
        path.split(['/', '\\']).map(stem).filter(|segment| !segment.is_empty()).collect();
    let segments = &segments[segments.iter().take_while(|segment| is_prefix(segment)).count()..];
    let is_item = segments.iter().rev().skip(1).any(|segment| names_items(segment));
    in_path(segments, url.query().is_some()).or_else(|| in_query(url, is_item))
}

fn in_path(segments: &[&str], has_query: bool) -> Option<&'static str> {
    match segments {
        ["buy", permalink, ..] if permalink.contains(':') => return Some(ACTION),
        ["discount", _] | ["note", "add" | "delete", ..] => return Some(ACTION),
        [.., "customer", "account"] => return Some(ACCOUNT),
        _ => {}
    }
    segments.iter().enumerate().find_map(|(index, segment)| {
        let (what, position) = word(segment)?;
        let (before, after) =
            (index.checked_sub(1).map(|before| segments[before]), segments.get(index + 1).copied());
        let before_action = after.is_some_and(is_action);
        let is_name =
            before.is_some_and(names_items) && !before_action && !(what == SEARCH && has_query);
        let counts = match position {
            Position::Anywhere => true,
            Position::Edge => {
                before.is_none_or(|before| before == "customer") || after.is_none() || before_action
            }
            Position::Alone => {
                before.is_none() && after.is_none_or(|after| is_action(after) || is_id(after))
            }
        };
        (counts && !is_name).then_some(what)
    })
}

fn in_query(url: &Url, is_item: bool) -> Option<&'static str> {
    let has = |wanted: &str| url.query_pairs().any(|(key, _)| key.eq_ignore_ascii_case(wanted));
    url.query_pairs().find_map(|(key, value)| {
        let (key, value) = (lower_case(&key), lower_case(&value));
        let starts = |starts: &[&str]| starts.iter().any(|start| value.starts_with(start));
        Some(match &*key {
            "add-to-cart"
            | "add_to_cart"
            | "addtocart"
            | "remove_item"
            | "undo_item"
            | "wc-ajax"
            | "add_to_wishlist"
            | "remove_from_wishlist"
            | "apply_coupon"
            | "mylogout"
            | "wunschliste"
            | "vergleichsliste"
            | "buyproducts_id" => ACTION,
            "action"
                if starts(&[
                    "add",
                    "buy",
                    "remove",
                    "delete",
                    "update",
                    "logout",
                    "yith-woocompare",
                ]) =>
            {
                ACTION
            }
            "fnc" if starts(&["to", "logout", "changebasket"]) => ACTION,
            "do" if starts(&["cart", "wishlist"]) => ACTION,
            "add" | "delete" if has("id_product") => ACTION,
            "n" if has("a") => ACTION,
            "controller" if starts(&["cart", "order"]) => CART,
            "route" if starts(&["checkout/"]) => CART,
            "cl" if matches!(&*value, "basket" | "user" | "payment" | "order") => CART,
            "controller"
                if starts(&[
                    "auth",
                    "my-account",
                    "myaccount",
                    "registration",
                    "password",
                    "identity",
                    "history",
                ]) =>
            {
                ACCOUNT
            }
            "route" if starts(&["account/"]) => ACCOUNT,
            "cl" if starts(&["account", "register", "forgotpwd"]) => ACCOUNT,
            "controller" | "cl" if value == "search" => SEARCH,
            "route" if starts(&["product/search"]) => SEARCH,
            "ssearch" | "searchparam" | "search_query" | "qs" | "suche" => SEARCH,
            // On a product these are a size or a quantity.
            "s" | "q" | "search" if !is_item && !has("product_id") => SEARCH,
            _ => return None,
        })
    })
}

fn lower_case(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// A segment without its `;parameters` and file ending.
fn stem(segment: &str) -> &str {
    let segment = segment.split(';').next().unwrap_or(segment).trim();
    match segment.rsplit_once('.') {
        Some((stem, "" | "php" | "html" | "htm" | "asp" | "aspx" | "js" | "json" | "jsp")) => stem,
        _ => segment,
    }
}

/// A language, a shop's number, or the folder that a shop is installed in.
fn is_prefix(segment: &str) -> bool {
    matches!(segment.as_bytes(), [_, _] | [_, _, b'-' | b'_', _, _])
        || matches!(segment, "index" | "shop" | "store")
        || segment.bytes().all(|byte| byte.is_ascii_digit())
}

/// What follows such a segment is the name of a product, a category or an article.
fn names_items(segment: &str) -> bool {
    matches!(
        segment,
        "products"
            | "product"
            | "produkt"
            | "produkte"
            | "product-page"
            | "p"
            | "item"
            | "artikel"
            | "collections"
            | "category"
            | "categories"
            | "product-category"
            | "produkt-kategorie"
            | "kategorie"
            | "tag"
            | "product-tag"
            | "brand"
    )
}

fn is_action(segment: &str) -> bool {
    segment.contains(':')
        || matches!(
            segment,
            "add"
                | "change"
                | "clear"
                | "update"
                | "remove"
                | "delete"
                | "index"
                | "view"
                | "edit"
                | "create"
        )
        || matches!(segment, "result" | "results" | "orders" | "addresses" | "confirm")
}

fn is_id(segment: &str) -> bool {
    segment.bytes().all(|byte| byte.is_ascii_hexdigit())
}
