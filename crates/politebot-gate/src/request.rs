use std::fmt;

use http::header::{ACCEPT, ACCEPT_LANGUAGE, IF_MODIFIED_SINCE, IF_NONE_MATCH};
use http::{HeaderMap, Method};
use url::Url;

use crate::address::{checked, parse_address};
use crate::{Denial, Run, Site, Validators};

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// A product page, or any other page.
    Page,
    /// robots.txt.
    Robots,
    /// A sitemap.
    Sitemap,
    /// A product feed. Its path and query are treated as secret.
    Feed,
    /// The terms of use, or the home page on the way to them.
    Terms,
    /// A product's image. Unlike a page, it may be requested on any day.
    Image,
}

impl Kind {
    /// In lower case.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Page => "page",
            Self::Robots => "robots",
            Self::Sitemap => "sitemap",
            Self::Feed => "feed",
            Self::Terms => "terms",
            Self::Image => "image",
        }
    }

    /// Whether it is what the bot came for, so that a good answer ends a row of refusals.
    pub fn is_content(self) -> bool {
        matches!(self, Self::Page | Self::Feed | Self::Image)
    }

    /// The most bytes that a body may have, once decompressed.
    pub(crate) fn body_limit(self, streaming: bool) -> u64 {
        match self {
            Self::Feed if streaming => 8 << 30,
            Self::Page | Self::Image if streaming => 1 << 30,
            Self::Feed | Self::Sitemap => 256 << 20,
            Self::Page | Self::Image | Self::Terms | Self::Robots => 16 << 20,
        }
    }
}

/// Something to fetch.
#[derive(Clone)]
pub struct Request {
    pub(crate) url: Url,
    pub(crate) method: Method,
    pub(crate) kind: Kind,
    pub(crate) headers: HeaderMap,
    pub(crate) validators: Option<Validators>,
    pub(crate) run: Option<Run>,
    pub(crate) owner: Option<Site>,
    pub(crate) claim: Option<(String, u64)>,
    pub(crate) streaming: bool,
    pub(crate) stop_at: Option<fn(&Url, &Url) -> bool>,
}

impl Request {
    /// A GET. An address without a scheme means https, or http for an IP literal or `localhost`.
    pub fn get(address: &str) -> Result<Self, Denial> {
        parse_address(address).map(|url| Self::new(url, Method::GET))
    }

    /// A HEAD.
    pub fn head(address: &str) -> Result<Self, Denial> {
        parse_address(address).map(|url| Self::new(url, Method::HEAD))
    }

    /// The robots.txt that governs `url`. Like any request for that file, it is answered from the run's copy if there is one,
    /// without headers, and with an empty body if the site has no such file.
    pub fn robots(url: &Url) -> Result<Self, Denial> {
        Ok(Self::new(checked(robots_url(url))?, Method::GET))
    }

    /// Takes the method and address of an `http` request, and those headers that [`Self::headers`] keeps.
    pub fn from_http<B>(request: &http::Request<B>) -> Result<Self, Denial> {
        match request.method() {
            &Method::GET | &Method::HEAD => {
                Ok(Self::new(parse_address(&request.uri().to_string())?, request.method().clone())
                    .headers(request.headers()))
            }
            other => Err(Denial::Method(other.clone())),
        }
    }

    fn new(url: Url, method: Method) -> Self {
        let (headers, kind) =
            (HeaderMap::new(), if is_robots_url(&url) { Kind::Robots } else { Kind::Page });
        Self {
            url,
            method,
            kind,
            headers,
            validators: None,
            run: None,
            owner: None,
            claim: None,
            streaming: false,
            stop_at: None,
        }
    }

    /// Where it goes.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Says what it is for. The default is [`Kind::Page`].
    #[must_use]
    pub fn kind(self, kind: Kind) -> Self {
        // The address alone decides what is robots.txt.
        if kind == Kind::Robots || self.kind == Kind::Robots { self } else { Self { kind, ..self } }
    }

    /// Adds `Accept`, `Accept-Language`, `If-None-Match` and `If-Modified-Since`. All others are left out, since they could
    /// carry a cookie, a login or another identity.
    #[must_use]
    pub fn headers(mut self, headers: &HeaderMap) -> Self {
        for name in [ACCEPT, ACCEPT_LANGUAGE, IF_NONE_MATCH, IF_MODIFIED_SINCE] {
            for value in headers.get_all(&name) {
                self.headers.append(&name, value.clone());
            }
        }
        self
    }

    /// Makes it conditional on an earlier response's [`validators`](crate::Response::validators).
    #[must_use]
    pub fn unless_unchanged(self, validators: Option<Validators>) -> Self {
        Self { validators, ..self }
    }

    /// Makes it part of a run.
    #[must_use]
    pub fn in_run(self, run: &Run) -> Self {
        Self { run: Some(run.clone()), ..self }
    }

    /// Names the shop that it is made for, so that the shop's stop or opt-out also covers files hosted elsewhere.
    #[must_use]
    pub fn for_site(self, site: &Site) -> Self {
        Self { owner: Some(site.clone()), ..self }
    }

    /// Lets one worker alone send it, and only while the store's record `key` still has `version`. Write that record when done;
    /// the others then get [`Denial::AlreadyDone`].
    #[must_use]
    pub fn claiming(self, key: String, version: u64) -> Self {
        Self { claim: Some((key, version)), ..self }
    }

    /// Leaves a redirect unfollowed if `is_enough(first_address, target)`. The redirect is then the response.
    #[must_use]
    pub fn stopping_at(self, is_enough: fn(&Url, &Url) -> bool) -> Self {
        Self { stop_at: Some(is_enough), ..self }
    }

    /// Hands a long body over in pieces: see [`Fetch::stream`](crate::Fetch::stream).
    #[must_use]
    pub fn streaming(self) -> Self {
        Self { streaming: true, ..self }
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, shown(&self.url, self.kind))
    }
}

pub(crate) fn robots_url(url: &Url) -> Url {
    let mut robots = url.clone();
    robots.set_query(None);
    robots.set_path("/robots.txt");
    robots
}

pub(crate) fn is_robots_url(url: &Url) -> bool {
    url.path() == "/robots.txt" && url.query().is_none()
}

/// Scheme, host and port: what one robots.txt governs.
pub(crate) fn origin(url: &Url) -> &str {
    &url[..url::Position::BeforePath]
}

/// The address as logs and messages may show it. Affiliate networks put keys in the path as well as the query.
pub(crate) fn shown(url: &Url, kind: Kind) -> String {
    if kind == Kind::Feed { format!("{}/[feed]", origin(url)) } else { url.as_str().to_owned() }
}
