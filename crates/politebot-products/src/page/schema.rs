//! The schema.org vocabulary for products and offers.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ptr;

use serde_json::Value;

use super::{Context, Found, Problem};
use crate::{Product, markup, price, stock, text};

const MAX_PRODUCTS: usize = 5000;
/// References let a small page name one large node many times.
const MAX_STEPS: usize = 200_000;
const MAX_VALUE_BYTES: usize = 8192;

const PRODUCT_TYPES: &[&str] =
    &["Product", "ProductGroup", "IndividualProduct", "ProductModel", "Vehicle", "Car"];

pub(super) fn products(
    roots: &[Value],
    context: &Context,
    problems: &mut Vec<Problem>,
) -> Vec<Found> {
    let mut reader = Reader { context, nodes: HashMap::new(), steps: Cell::new(0) };
    roots.iter().for_each(|root| reader.index(root));
    let (mut main, mut listed) = (Vec::new(), Vec::new());
    roots.iter().for_each(|root| find(root, &mut main, &mut listed));
    // Beside a product of its own, a page's list holds recommendations.
    let nodes = if main.is_empty() { listed } else { main };
    // A variant that its group lists is read with the group.
    let variants: HashSet<*const Value> =
        nodes.iter().flat_map(|node| reader.all(node, "hasVariant")).map(ptr::from_ref).collect();

    let mut found = Vec::new();
    for node in nodes.into_iter().filter(|&node| !variants.contains(&ptr::from_ref(node))) {
        reader.read(node, &mut found);
    }
    let limit = if found.len() > MAX_PRODUCTS {
        "5,000 products"
    } else if reader.steps.get() > MAX_STEPS {
        "200,000 values"
    } else {
        return found;
    };
    problems.push(Problem::Limit(limit));
    Vec::new()
}

/// Collects the products that the page is about, and those in its lists. Products that are only
/// mentioned (`isRelatedTo`, `itemReviewed`) are in neither.
fn find<'a>(value: &'a Value, main: &mut Vec<&'a Value>, listed: &mut Vec<&'a Value>) {
    if let Value::Array(values) = value {
        return values.iter().for_each(|value| find(value, main, listed));
    }
    let is_for_sale = !value["offers"].is_null() && is_a(value, &["Book"]);
    let is_offer = !value["itemOffered"].is_null() && is_a(value, &["Offer"]);
    if is_a(value, PRODUCT_TYPES) || is_for_sale || is_offer {
        return main.push(value);
    }
    for (name, child) in value.as_object().into_iter().flatten() {
        match name.as_str() {
            "@graph" | "mainEntity" | "mainContentOfPage" | "item" | "object" => {
                find(child, main, listed);
            }
            "itemListElement" => find(child, listed, &mut Vec::new()),
            _ => {}
        }
    }
}

fn each(value: &Value) -> &[Value] {
    match value {
        Value::Array(values) => values,
        Value::Null => &[],
        _ => std::slice::from_ref(value),
    }
}

/// Whether one of the values is one of the terms, with or without schema.org's prefix.
fn names_any(value: &Value, terms: &[&str]) -> bool {
    each(value).iter().take(8).filter_map(Value::as_str).filter(|name| name.len() < 100).any(
        |name| {
            let name =
                name.trim().trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
            terms.iter().any(|term| term.eq_ignore_ascii_case(name))
        },
    )
}

fn is_a(node: &Value, types: &[&str]) -> bool {
    names_any(&node["@type"], types)
}

fn scalar(value: &Value) -> Option<Cow<'_, str>> {
    match value.get("@value").unwrap_or(value) {
        Value::String(text) => {
            let text = text[..text.floor_char_boundary(MAX_VALUE_BYTES)].trim();
            (!text.is_empty()).then_some(text.into())
        }
        Value::Number(n) if n.is_f64() => n.as_f64().map(|n| price::float_text(n).into()),
        Value::Number(n) => Some(n.to_string().into()),
        _ => None,
    }
}

struct Reader<'a> {
    context: &'a Context,
    /// The nodes that others can refer to by `@id`.
    nodes: HashMap<&'a str, &'a Value>,
    steps: Cell<usize>,
}

impl<'a> Reader<'a> {
    fn index(&mut self, value: &'a Value) {
        match value {
            Value::Array(values) => values.iter().for_each(|value| self.index(value)),
            Value::Object(members) => {
                if let (Some(id), false) = (value["@id"].as_str(), is_reference(value)) {
                    self.nodes.entry(id).or_insert(value);
                }
                members.values().for_each(|value| self.index(value));
            }
            _ => {}
        }
    }

    /// A property's values, with references followed. They end when the steps are used up.
    fn all(&self, node: &'a Value, property: &str) -> impl Iterator<Item = &'a Value> {
        let take_step = |value: &&Value| {
            let text = value.as_str().or(value["@id"].as_str()).or(value["@value"].as_str());
            self.steps.update(|steps| steps + 1 + text.map_or(0, |text| text.len() / 128));
            self.steps.get() <= MAX_STEPS
        };
        each(&node[property]).iter().take_while(take_step).map(|value| {
            let id = value["@id"].as_str().filter(|_| is_reference(value));
            id.and_then(|id| self.nodes.get(id).copied()).unwrap_or(value)
        })
    }

    fn first(&self, node: &'a Value, properties: &[&str]) -> Option<Cow<'a, str>> {
        properties.iter().find_map(|property| self.all(node, property).find_map(scalar))
    }

    fn read(&self, node: &'a Value, found: &mut Vec<Found>) {
        if found.len() > MAX_PRODUCTS {
            return;
        }
        if let Some(item) = self.all(node, "itemOffered").next() {
            return found.push(self.offer(node, &self.describe(item, &Product::default())));
        }
        let group = self.describe(node, &Product::default());
        let mut variants = self.all(node, "hasVariant").filter(|v| !is_stub(v)).peekable();
        if variants.peek().is_none() {
            return self.read_offers(node, group, found);
        }
        // The group's number is not a variant's.
        let group = Product { id: None, ..group };
        for variant in variants {
            let seller = if variant["offers"].is_null() { node } else { variant };
            self.read_offers(seller, self.describe(variant, &group), found);
        }
    }

    /// The node's own identity, with what it lacks taken from `parent`.
    fn describe(&self, node: &'a Value, parent: &Product) -> Product {
        let text = |names: &[&str]| text::clean(&markup::unescape(&self.first(node, names)?));
        let url = self.first(node, &["url"]).and_then(|url| self.context.link(&url));
        let mut product = Product {
            id: text(&["sku", "productID"]).or_else(|| parent.id.clone()),
            name: text(&["name"]).or_else(|| parent.name.clone()),
            url: url.or_else(|| parent.url.clone()),
            ..Product::default()
        };
        product.add_images(self.all(node, "image").filter_map(|image| {
            self.context.link(&scalar(image).or_else(|| self.first(image, &["contentUrl", "url"]))?)
        }));
        if product.images.is_empty() {
            product.images.clone_from(&parent.images);
        }
        let copied: usize = product.images.iter().chain(&product.url).map(String::len).sum();
        self.steps.update(|steps| steps + copied / 512);
        product
    }

    fn read_offers(&self, node: &'a Value, product: Product, found: &mut Vec<Found>) {
        if found.len() > MAX_PRODUCTS {
            return;
        }
        let mut offers = Vec::new();
        for offer in self.all(node, "offers") {
            let before = offers.len();
            offers.extend(self.all(offer, "offers").filter(|inner| self.amount(inner).is_some()));
            if offers.len() == before {
                offers.push(offer);
            }
        }
        if offers.is_empty() {
            // Careless microdata puts the price on the product itself.
            offers.push(node);
        }
        let offers = offers.into_iter().take(MAX_PRODUCTS + 1);
        let offers: Vec<Found> = offers.map(|offer| self.offer(offer, &product)).collect();
        let differs = |other: &Found| {
            (&other.product.id, &other.product.url)
                != (&offers[0].product.id, &offers[0].product.url)
        };
        if offers.iter().any(differs) || offers.len() > MAX_PRODUCTS {
            return found.extend(offers);
        }
        // Several offers for one thing: the cheapest that can be bought, in the first's currency.
        let currency = offers.iter().find_map(|offer| offer.product.currency.clone());
        let best = offers.into_iter().min_by_key(|Found { product, .. }| {
            let is_foreign = product.currency.is_some() && product.currency != currency;
            (product.price.is_none(), is_foreign, product.in_stock == Some(false), product.price)
        });
        found.extend(best.map(|mut best| {
            best.product.name = product.name.or(best.product.name);
            best.product.id = product.id.or(best.product.id);
            best
        }));
    }

    fn offer(&self, offer: &'a Value, product: &Product) -> Found {
        let mut found = Found { product: self.describe(offer, product), problem: None };
        // An offer's name is often only `Red / XL`.
        if let (Some(whole), Some(own)) = (&product.name, &found.product.name)
            && !own.contains(whole)
        {
            found.product.name = text::clean(&format!("{whole} - {own}"));
        }
        if let Some((holder, amount)) = self.amount(offer) {
            let currency =
                [holder, offer].into_iter().find_map(|n| self.first(n, &["priceCurrency"]));
            let mark = if amount.is_number() { Some('.') } else { self.context.decimal_mark() };
            found.set_price(&scalar(amount).unwrap_or_default(), currency.as_deref(), mark);
        }
        let availability = self.all(offer, "availability").next();
        if let Some(phrase) = availability.and_then(|value| scalar(value).or(scalar(&value["@id"])))
        {
            stock::describe(&mut found.product, &phrase);
        }
        found
    }

    /// The amount payable, and the node that states it.
    fn amount(&self, offer: &'a Value) -> Option<(&'a Value, &'a Value)> {
        let stated = |node: &'a Value, name| {
            self.all(node, name)
                .find(|amount| scalar(amount).is_some())
                .map(|amount| (node, amount))
        };
        let specified = || {
            let payable = self.all(offer, "priceSpecification").filter(|spec| is_payable(spec));
            let prices =
                payable.filter_map(|spec| stated(spec, "price").or(stated(spec, "minPrice")));
            prices.min_by_key(|(spec, _)| !names_any(&spec["priceType"], &["SalePrice"]))
        };
        stated(offer, "price").or_else(specified).or_else(|| stated(offer, "lowPrice"))
    }
}

fn is_reference(node: &Value) -> bool {
    node.as_object().is_some_and(|members| members.keys().take(3).all(|name| name.starts_with('@')))
}

/// A variant that is only a link to its own page.
fn is_stub(variant: &Value) -> bool {
    ["offers", "name", "sku"].iter().all(|name| variant[name].is_null())
}

/// Not a former price, a members' price, a price per kilogram or a delivery charge.
fn is_payable(specification: &Value) -> bool {
    let kind = &specification["priceType"];
    let quantity = each(&specification["referenceQuantity"]).first();
    let unit = quantity.and_then(|quantity| scalar(each(&quantity["unitCode"]).first()?));
    (kind.is_null() || names_any(kind, &["SalePrice", "RegularPrice"]))
        && specification["validForMemberTier"].is_null()
        && unit.is_none_or(|unit| matches!(&*unit, "C62" | "H87" | "EA"))
        && !is_a(specification, &["DeliveryChargeSpecification", "PaymentChargeSpecification"])
}
