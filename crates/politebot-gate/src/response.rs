use std::borrow::Cow;
use std::fmt;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use politebot_robots::Signals;
use url::Url;

use crate::request::shown;
use crate::{Kind, Validators};

/// A site's final answer: never a redirect that can be followed, a server error, a refusal or a challenge. It may be a 304 or a 404.
#[derive(Clone)]
#[non_exhaustive]
pub struct Response {
    /// Where it came from, after redirects.
    pub url: Url,
    /// Its status.
    pub status: StatusCode,
    /// Its headers, without `Content-Encoding` and `Content-Length` if the body was compressed.
    pub headers: HeaderMap,
    /// Its body, decompressed.
    pub body: Vec<u8>,
    /// What robots.txt and the headers say about using it. The page's own tags are included if the policy declares purposes;
    /// otherwise add them with [`Signals::add_html`].
    pub signals: Signals,
    /// What makes the next request for it conditional. `None` after a 304, when the earlier ones still hold.
    pub validators: Option<Validators>,
    pub(crate) kind: Kind,
}

impl Response {
    /// The body as UTF-8, with anything else replaced.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// The `Content-Type` header.
    pub fn content_type(&self) -> Option<&str> {
        self.headers.get(CONTENT_TYPE)?.to_str().ok()
    }

    /// As an `http` response around `body`, with the final [`Url`] and the [`Signals`] as extensions.
    pub fn into_http<B>(self, body: B) -> http::Response<B> {
        let mut response = http::Response::new(body);
        (*response.status_mut(), *response.headers_mut()) = (self.status, self.headers);
        response.extensions_mut().insert(self.url);
        response.extensions_mut().insert(self.signals);
        response
    }
}

impl fmt::Debug for Response {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} from {} ({} bytes)",
            self.status,
            shown(&self.url, self.kind),
            self.body.len()
        )
    }
}
