use std::io::Write;
use std::time::Duration;

/// What a shop answers, and how.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// Zero closes the connection without an answer.
    pub status: u16,
    /// Sent as given.
    pub headers: Vec<(String, String)>,
    /// Left out for HEAD.
    pub body: Vec<u8>,
    /// Real time to wait before answering.
    pub delay: Duration,
    /// Repeats the body for ever, with this pause.
    pub repeat: Option<Duration>,
}

impl Reply {
    /// An empty answer.
    pub fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    /// A 200.
    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, body: body.into(), ..Self::default() }
    }

    /// A 302.
    pub fn redirect(to: &str) -> Self {
        Self::status(302).header("location", to)
    }

    /// Hangs up without a word.
    pub fn close() -> Self {
        Self::default()
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// A header's first value.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(found, _)| found.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// As a client would receive it. `None` if the connection is closed instead.
    pub fn into_http(self) -> Option<http::Response<Vec<u8>>> {
        let head = http::Response::builder().status(self.status);
        self.headers
            .iter()
            .fold(head, |head, (name, value)| head.header(name, value))
            .body(self.body)
            .ok()
    }

    /// Adds an entity tag made from the body.
    #[must_use]
    pub fn tagged(self) -> Self {
        let mut checksum = flate2::Crc::new();
        checksum.update(&self.body);
        self.header("etag", &format!("\"{:08x}\"", checksum.sum()))
    }
}

impl From<http::Response<Vec<u8>>> for Reply {
    fn from(response: http::Response<Vec<u8>>) -> Self {
        let (head, body) = response.into_parts();
        let pair = |(name, value): (&http::HeaderName, &http::HeaderValue)| {
            (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())
        };
        Self {
            status: head.status.as_u16(),
            headers: head.headers.iter().map(pair).collect(),
            body,
            ..Self::default()
        }
    }
}

/// Compresses `bytes`.
pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory")
}
