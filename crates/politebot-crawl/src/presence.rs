//! Whether a product can still be found.

use std::collections::HashSet;
use std::fmt;

use http::StatusCode;
use politebot_client::{Download, Driver};
use politebot_gate::{Error, Failure, Request, Run, Site, Url};

use crate::check_terms;

/// Asks after products with the cheapest request that answers: HEAD, or GET at a site that has shown that it lacks HEAD.
///
/// With a blocking client, wrap [`check`](Self::check) in [`block_on`](politebot_client::block_on).
pub struct Presence<D> {
    driver: D,
    run: Run,
    without_head: HashSet<Site>,
}

/// Whether a product is there. A refusal or an error is neither, and comes as an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found {
    /// It is, at this address.
    Present(Url),
    /// It is not, as this shows.
    Gone(String),
}

impl<D: Driver + Clone> Presence<D> {
    /// Begins a run of checks.
    pub fn new(client: &D) -> Self {
        Self { driver: client.clone(), run: client.gate().run(), without_head: HashSet::new() }
    }

    /// Makes the checks part of a larger run.
    #[must_use]
    pub fn in_run(self, run: &Run) -> Self {
        Self { run: run.clone(), ..self }
    }

    /// 404, 410, and a redirect to the home page or a category mean gone. Such a redirect is not followed.
    pub async fn check(&mut self, address: &str) -> Result<Found, Error> {
        let url = Request::get(address)?.url().clone();
        check_terms(&self.driver.clone(), &url, &self.run).await?;
        let site = Site::of(&url);
        loop {
            let use_head = !self.without_head.contains(&site);
            let request = if use_head { Request::head(address) } else { Request::get(address) }?;
            let request = request.in_run(&self.run).stopping_at(is_landing_page);
            let response = Download::new(self.driver.clone(), request).whole().await?;
            let target = response.headers.get("location").and_then(|target| {
                response.url.join(&String::from_utf8_lossy(target.as_bytes())).ok()
            });
            match (response.status, target) {
                (status, _) if status.is_success() => return Ok(Found::Present(response.url)),
                (status @ (StatusCode::NOT_FOUND | StatusCode::GONE), _) => {
                    return Ok(Found::Gone(format!("status {}", status.as_u16())));
                }
                (status, Some(target))
                    if status.is_redirection() && is_landing_page(&url, &target) =>
                {
                    return Ok(Found::Gone(format!("it redirects to {target}")));
                }
                (
                    StatusCode::BAD_REQUEST
                    | StatusCode::METHOD_NOT_ALLOWED
                    | StatusCode::NOT_IMPLEMENTED,
                    _,
                ) if use_head => {
                    self.without_head.insert(site.clone());
                }
                (status, _) => return Err(Failure::Status(status.as_u16()).into()),
            }
        }
    }
}

/// Whether `target` is where shops send those who ask for a product that they no longer have.
fn is_landing_page(product: &Url, target: &Url) -> bool {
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
        .is_some_and(|at| !to[at..to.len() - 1].iter().any(is_shelf));
    from.starts_with(&to) || in_category || matches!(&to[..], [only] if is_shelf(only))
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

impl<D> fmt::Debug for Presence<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Presence").finish_non_exhaustive()
    }
}
