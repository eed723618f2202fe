//! Whether a product can still be found.

use std::collections::HashSet;
use std::fmt;

use http::StatusCode;
use politebot_client::{Download, Driver};
use politebot_gate::{Error, Failure, Request, Run, Site, Url};

use crate::check_terms;
use crate::landing::{is_landing_page, landing_page};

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
            match (response.status, landing_page(&url, &response)) {
                (status, _) if status.is_success() => return Ok(Found::Present(response.url)),
                (status @ (StatusCode::NOT_FOUND | StatusCode::GONE), _) => {
                    return Ok(Found::Gone(format!("status {}", status.as_u16())));
                }
                (_, Some(target)) => {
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

impl<D> fmt::Debug for Presence<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Presence").finish_non_exhaustive()
    }
}
