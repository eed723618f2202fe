//! Products from the structured data of a page.

mod json_ld;
mod microdata;
mod open_graph;
mod scan;
mod schema;

use std::collections::HashSet;

use encoding_rs::Encoding;
use url::Url;

use crate::{Locale, Price, PriceError, Product, is_tracking_link, markup, price, text};

const MAX_PAGE_BYTES: usize = 16 << 20;

/// What [`from_page`] found.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Page {
    /// The page's products: one for each variant that has its own number or address.
    pub products: Vec<Product>,
    /// Why a price or a product may be missing. A fault that other data makes up for is not listed.
    pub problems: Vec<Problem>,
}

/// Something on a page that could not be read.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// A product was given no price for this reason.
    #[error(transparent)]
    Price(PriceError),
    /// A JSON-LD block is broken, or nested more than 128 deep.
    #[error("a JSON-LD block is unreadable: {0}")]
    Json(String),
    /// The page is over this limit.
    #[error("the page is over the limit of {0}")]
    Limit(&'static str),
}

/// Reads the products of an HTML page from its JSON-LD, else its microdata, else its Open Graph
/// tags. For a single product, the later sources fill in what the first leaves out.
///
/// `content_type` is the response's header, for its charset. Relative addresses are resolved
/// against `page_url`, or failing that the page's canonical address.
pub fn from_page(
    html: &[u8],
    content_type: Option<&str>,
    page_url: Option<&str>,
    locale: Option<Locale>,
) -> Page {
    if html.len() > MAX_PAGE_BYTES {
        return Page { products: Vec::new(), problems: vec![Problem::Limit("16 MiB")] };
    }
    let encoding = (Encoding::for_bom(html).map(|(encoding, _)| encoding))
        .or_else(|| markup::declared_encoding(content_type?.as_bytes(), "charset"))
        .or_else(|| markup::declared_encoding(html, "charset"));
    let text = encoding.map_or_else(|| markup::decode_undeclared(html), |e| e.decode(html).0);
    let scan = scan::scan(&text);

    let page_url = page_url.and_then(|url| Url::parse(url).ok());
    let canonical = scan.canonical.as_deref().or(scan.open_graph.url());
    let canonical = canonical.and_then(|url| join(page_url.as_ref(), url));
    let base = scan.base.as_deref().and_then(|base| join(page_url.as_ref(), base));
    let own_url = page_url.or(canonical);
    let context = Context { base: base.or(own_url.clone()), locale };

    let (mut problems, mut broken_blocks) = (Vec::new(), Vec::new());
    let json_ld = json_ld::parse(&scan.json_ld, &mut broken_blocks);
    problems.extend(broken_blocks.extract_if(.., |fault| matches!(fault, Problem::Limit(_))));
    let json_ld = distinct(schema::products(&json_ld, &context, &mut problems));
    let mut cut_short = Vec::new();
    let microdata = scan.microdata.finish(&mut cut_short);
    let microdata = distinct(schema::products(&microdata, &context, &mut cut_short));
    if !json_ld.iter().any(Found::is_offered) {
        problems.append(&mut cut_short);
    }
    let mut found = merge(json_ld, microdata, scan.open_graph.product(&context));
    if found.iter().all(|found| found.product.price.is_none()) {
        problems.append(&mut broken_blocks);
    }
    problems.extend(found.iter_mut().filter_map(|found| found.problem.take().map(Problem::Price)));
    let mut products: Vec<Product> = found.into_iter().map(|found| found.product).collect();
    for product in &mut products {
        product.url = product.url.take().or_else(|| own_url.clone().map(String::from));
        product.url_is_tracking = product.url.as_deref().is_some_and(is_tracking_link);
    }
    Page { products: distinct(products), problems: distinct(problems) }
}

/// How to read the page's values.
struct Context {
    base: Option<Url>,
    locale: Option<Locale>,
}

impl Context {
    fn link(&self, written: &str) -> Option<String> {
        let link = text::link(written)?.replace("&amp;", "&");
        match join(self.base.as_ref(), &link) {
            None if self.base.is_none() => Some(link),
            resolved => resolved.map(String::from),
        }
    }

    fn decimal_mark(&self) -> Option<char> {
        self.locale.and_then(Locale::decimal_mark)
    }
}

fn join(base: Option<&Url>, link: &str) -> Option<Url> {
    Url::options().base_url(base).parse(&text::link(link)?).ok()
}

/// A product, and why it has no price.
#[derive(Default, Clone, PartialEq, Eq, Hash)]
struct Found {
    product: Product,
    problem: Option<PriceError>,
}

impl Found {
    fn set_price(&mut self, amount: &str, currency: Option<&str>, decimal_mark: Option<char>) {
        if text::is_placeholder(amount) {
            return;
        }
        match Price::with_mark(amount, decimal_mark) {
            Ok(price) => {
                let stated = currency.and_then(price::stated_currency);
                self.product.price = Some(price.amount);
                self.product.currency = stated.or(price.currency).map(String::from);
            }
            Err(problem) => self.problem = Some(problem),
        }
    }

    fn may_be(&self, other: &Found) -> bool {
        let (a, b) = (&self.product, &other.product);
        match (&a.id, &b.id) {
            (Some(a), Some(b)) => a == b,
            _ => a.name.is_none() || b.name.is_none() || a.name == b.name,
        }
    }

    /// Takes what is missing from another description of the same product.
    fn fill_from(&mut self, other: &Found) {
        let (own, from) = (&mut self.product, &other.product);
        if own.price.is_none() {
            (own.price, own.currency) = (from.price, from.currency.clone());
            let problem = self.problem.take().or_else(|| other.problem.clone());
            self.problem = problem.filter(|_| own.price.is_none());
        } else if own.currency.is_none() && own.price == from.price {
            own.currency.clone_from(&from.currency);
        }
        if own.availability.is_none() {
            (own.in_stock, own.availability) = (from.in_stock, from.availability.clone());
        }
        for (own, from) in
            [(&mut own.id, &from.id), (&mut own.name, &from.name), (&mut own.url, &from.url)]
        {
            *own = own.take().or_else(|| from.clone());
        }
        if own.images.is_empty() {
            own.images.clone_from(&from.images);
        }
    }

    fn is_offered(&self) -> bool {
        self.product.price.is_some() || self.problem.is_some() || self.product.in_stock.is_some()
    }
}

fn merge(json_ld: Vec<Found>, microdata: Vec<Found>, open_graph: Option<Found>) -> Vec<Found> {
    let (first, second) = match (&json_ld[..], &microdata[..]) {
        ([], _) => (microdata, json_ld),
        // A review widget's stub must not hide the variants that the theme describes.
        ([stub], [variant, ..]) if !stub.is_offered() && stub.may_be(variant) => {
            (microdata, json_ld)
        }
        _ => (json_ld, microdata),
    };
    let (mut found, stubs): (Vec<_>, Vec<_>) = first.into_iter().partition(Found::is_offered);
    let stubs = if found.is_empty() { std::mem::replace(&mut found, stubs) } else { stubs };
    // A theme and a plug-in often both describe the one product.
    if let [a, b] = &mut found[..]
        && a.may_be(b)
        && (a.product.url.is_none() || b.product.url.is_none() || a.product.url == b.product.url)
        && (a.product.price == b.product.price)
    {
        a.fill_from(b);
        found.truncate(1);
    }
    match &mut found[..] {
        [] => {
            found.extend(open_graph.filter(|tags| tags.is_offered() || tags.product.name.is_some()))
        }
        [only] => {
            for other in stubs.iter().chain(&second) {
                if only.may_be(other) && other.product.name.is_some() {
                    only.fill_from(other);
                }
            }
            open_graph.inspect(|tags| only.fill_from(tags));
        }
        _ => {}
    }
    found
}

fn distinct<T: Clone + Eq + std::hash::Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
    items
}
