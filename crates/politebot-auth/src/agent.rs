//! The `Signature-Agent` header, and the directory that it points to.

use std::fmt;
use std::str::FromStr;

use http::Uri;

use crate::base::push_authority;
use crate::{Error, Result, WELL_KNOWN_PATH};

/// How the `Signature-Agent` header is written.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Form {
    /// `"https://bot.example"`, with the keys at that origin's well-known path. Cloudflare and
    /// Shopify take this.
    #[default]
    String,
    /// `sig1="https://bot.example/keys.json"`, the directory's whole address, as in
    /// draft-ietf-webbotauth-httpsig-protocol-01. Cloudflare rejects it.
    Dictionary,
}

impl FromStr for Form {
    type Err = Error;

    fn from_str(text: &str) -> Result<Form> {
        match text.trim().to_ascii_lowercase().as_str() {
            "string" => Ok(Form::String),
            "dictionary" => Ok(Form::Dictionary),
            _ => Err(Error::Form(text.into())),
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Form::String => "string",
            Form::Dictionary => "dictionary",
        })
    }
}

/// The https address of a key directory, with its host in lower case and no default port.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DirectoryUrl {
    url: String,
    origin_len: usize,
}

impl DirectoryUrl {
    /// Reads an https address. A bare origin stands for its well-known path.
    pub fn parse(address: &str) -> Result<DirectoryUrl> {
        let uri: Uri = address.parse().map_err(|_| Error::Agent("this is no address"))?;
        let (Some("https"), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(Error::Agent("this one does not start with https://"));
        };
        let authority = authority.as_str();
        let host = uri.host().unwrap_or_default();
        if authority.contains('@') {
            return Err(Error::Agent("this one holds a user name"));
        }
        if host.is_empty() || (authority != host && uri.port().is_none()) {
            return Err(Error::Agent("this one has a bad host or port"));
        }
        // Fetchers rewrite these, so the keys would come from another address than the one credited.
        let is_dots = |part: &str| matches!(&*part.to_lowercase().replace("%2e", "."), "." | "..");
        if !address.is_ascii()
            || address.contains(['\\', '"', '#'])
            || uri.path().split('/').any(is_dots)
        {
            return Err(Error::Agent("this one holds a fragment, dot segment or odd character"));
        }
        let mut url = String::with_capacity(address.len() + WELL_KNOWN_PATH.len());
        url.push_str("https://");
        push_authority(&mut url, authority, "https");
        let origin_len = url.len();
        url.push_str(match uri.path_and_query().map(|rest| rest.as_str()) {
            None | Some("" | "/") => WELL_KNOWN_PATH,
            Some(rest) => rest,
        });
        Ok(DirectoryUrl { url, origin_len })
    }

    /// The address to fetch.
    pub fn as_str(&self) -> &str {
        &self.url
    }

    /// Who a signature is credited to: the address without its query.
    pub fn identity(&self) -> &str {
        self.url.split_once('?').map_or(&self.url, |(identity, _)| identity)
    }

    /// Such as `https://bot.example`. Unrelated agents may share one under different paths.
    pub fn origin(&self) -> &str {
        &self.url[..self.origin_len]
    }

    /// Such as `bot.example`: what the directory's own signatures cover.
    pub fn authority(&self) -> &str {
        &self.origin()["https://".len()..]
    }

    /// Where the keys are when this address is sent in `form`.
    pub(crate) fn in_form(mut self, form: Form) -> DirectoryUrl {
        if form == Form::String {
            self.url.replace_range(self.origin_len.., WELL_KNOWN_PATH);
        }
        self
    }
}

impl FromStr for DirectoryUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<DirectoryUrl> {
        DirectoryUrl::parse(text)
    }
}

impl fmt::Display for DirectoryUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.url)
    }
}
