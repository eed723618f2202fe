use std::collections::BTreeMap;
use std::fmt::Write;

use crate::Reply;

/// What a shop sells and serves, apart from any socket.
#[derive(Clone, Debug)]
pub struct Catalogue {
    /// Such as `http://127.0.0.1:4000`.
    pub origin: String,
    /// robots.txt, to which a Sitemap line is added.
    pub robots: String,
    /// By path.
    pub items: BTreeMap<String, Item>,
    /// Answers that take the place of any other, by path and query.
    pub routes: BTreeMap<String, Reply>,
}

/// One product.
#[derive(Clone, Debug)]
pub struct Item {
    /// In euros.
    pub price: String,
    /// Its date in the sitemap.
    pub lastmod: Option<String>,
}

impl Catalogue {
    /// A shop with the products `/products/p0` and so on, at 10.00 each.
    pub fn new(origin: &str, products: usize) -> Self {
        let item = |n: usize| {
            let lastmod = Some(format!("2026-{:02}-{:02}T08:30:00Z", n / 28 % 11 + 1, n % 28 + 1));
            (format!("/products/p{n}"), Item { price: "10.00".into(), lastmod })
        };
        let robots = "User-agent: *\nDisallow: /private\n".into();
        Self {
            origin: origin.into(),
            robots,
            items: (0..products).map(item).collect(),
            routes: BTreeMap::new(),
        }
    }

    /// Sets a product's price and date, adding the product if need be.
    pub fn set(&mut self, path: &str, price: &str, lastmod: Option<&str>) {
        self.items
            .insert(path.into(), Item { price: price.into(), lastmod: lastmod.map(String::from) });
    }

    /// The answer to a GET, honouring `If-None-Match`.
    pub fn answer(&self, path: &str, if_none_match: Option<&str>) -> Reply {
        let reply = match (path, self.routes.get(path)) {
            (_, Some(reply)) => reply.clone(),
            ("/robots.txt", _) => {
                Reply::ok(format!("{}\nSitemap: {}/sitemap.xml\n", self.robots, self.origin))
            }
            ("/sitemap.xml", _) => Reply::ok(self.sitemap(self.items.keys())).tagged(),
            ("/feed.tsv", _) => Reply::ok(self.feed()).tagged(),
            ("/", _) => Reply::ok(
                "<!doctype html><title>Shop</title><h1>Welcome</h1><a href=/terms>Terms of use</a>",
            ),
            _ if path.starts_with("/img/") => {
                Reply::ok([b"\xff\xd8\xff", path.as_bytes()].concat())
                    .header("content-type", "image/jpeg")
            }
            _ => self.items.get(path).map_or(Reply::status(404), |item| page(path, item)),
        };
        match (reply.get("etag"), if_none_match) {
            (Some(tag), Some(known)) if known.contains(tag) => {
                Reply::status(304).header("etag", tag)
            }
            _ => reply,
        }
    }

    /// A sitemap of these products.
    pub fn sitemap(&self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> String {
        let mut xml =
            String::from("<urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n");
        for path in paths {
            let path = path.as_ref();
            let date =
                self.items[path].lastmod.as_ref().map(|date| format!("<lastmod>{date}</lastmod>"));
            let _ = writeln!(
                xml,
                "<url><loc>{}{}</loc>{}</url>",
                self.origin,
                path.replace('&', "&amp;"),
                date.unwrap_or_default()
            );
        }
        xml + "</urlset>\n"
    }

    /// A sitemap index of these paths.
    pub fn index(&self, children: &[&str]) -> String {
        let entries: String = children
            .iter()
            .map(|path| format!("<sitemap><loc>{}{path}</loc></sitemap>\n", self.origin))
            .collect();
        format!("<sitemapindex>\n{entries}</sitemapindex>\n")
    }

    /// A Google Merchant feed of all products.
    pub fn feed(&self) -> String {
        let mut rows = String::from("id\ttitle\tlink\tprice\tavailability\n");
        for (path, item) in &self.items {
            let _ = writeln!(
                rows,
                "{0}\tModel {0}\t{1}{path}\t{2} EUR\tin_stock",
                name(path),
                self.origin,
                item.price
            );
        }
        rows
    }
}

fn name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn page(path: &str, item: &Item) -> Reply {
    let (name, price) = (name(path), &item.price);
    let offer = format!(
        r#"{{"@type":"Offer","price":"{price}","priceCurrency":"EUR","availability":"https://schema.org/InStock"}}"#
    );
    let product = format!(
        r#"{{"@type":"Product","sku":"{name}","name":"Model {name}","image":"/img/{name}.jpg","offers":{offer}}}"#
    );
    let html = format!(
        r#"<!doctype html><title>Model {name}</title><script type="application/ld+json">{product}</script>"#
    );
    Reply::ok(html)
        .header("content-type", "text/html; charset=utf-8")
        .header("set-cookie", "visitor=1")
        .tagged()
}
