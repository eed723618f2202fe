//! Keys and issued headers. They load apart from the policy, so that a person can stop a site without holding any secret.

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use politebot_auth::{Form, IssuedHeaders, Key, Signer};
use url::Url;

use super::file::read_text;
use super::{Policy, PolicyError, SitePolicy, SiteSettings};
use crate::address::is_private_host;

/// What one request is signed with.
#[derive(Clone, Debug)]
pub(crate) enum Credential {
    Own(Signer),
    Issued(IssuedHeaders),
}

#[derive(Debug, Default)]
pub(crate) struct Credentials {
    signer: Option<Signer>,
    // By the index of the `[[site]]`.
    site_signers: HashMap<usize, Signer>,
    issued: HashMap<usize, IssuedHeaders>,
}

impl Credentials {
    pub(crate) fn load(policy: &Policy) -> Result<Self, PolicyError> {
        let (signing, plain) = (&policy.settings().signing, policy.signer()?);
        let mut loaded = Self::default();
        let configured = |form: Option<Form>, cover: &[String], key| {
            let formed =
                plain.clone().map(|signer| form.into_iter().fold(signer, Signer::with_form));
            let covering =
                |signer: Signer| if cover.is_empty() { Ok(signer) } else { signer.covering(cover) };
            formed.map(covering).transpose().map_err(|error| PolicyError::new(key, error))
        };
        loaded.signer = configured(signing.form, &signing.cover, "signing.cover")
            .map_err(|error| policy.locate(error))?;
        for (index, site) in policy.settings().sites.iter().enumerate() {
            let locate = |error: PolicyError| policy.locate(error.in_site(index));
            if site.sign_form.is_some() || site.sign_cover.is_some() {
                let cover = site.sign_cover.as_ref().unwrap_or(&signing.cover);
                let signer = configured(site.sign_form.or(signing.form), cover, "sign_cover")
                    .map_err(locate)?;
                loaded.site_signers.extend(signer.map(|signer| (index, signer)));
            }
            loaded
                .issued
                .extend(issued_headers(site).map_err(locate)?.map(|headers| (index, headers)));
        }
        Ok(loaded)
    }

    /// `sign` is whether the policy has the bot sign for this site with its own key.
    pub(crate) fn choose(
        &self,
        site: &SitePolicy,
        url: &Url,
        sign: bool,
        now: SystemTime,
    ) -> Option<Credential> {
        let issued = site.index().and_then(|index| self.issued.get(&index));
        // Whoever sees these headers can use them for months.
        let confidential = || url.scheme() == "https" || is_private_host(url);
        let same_host = || {
            site.home().is_some_and(|home| (home.host(), home.port()) == (url.host(), url.port()))
        };
        match issued.filter(|_| confidential() && same_host()) {
            Some(issued) if issued.expires().is_none_or(|end| now < end) => {
                return Some(Credential::Issued(issued.clone()));
            }
            Some(_) => {
                tracing::warn!(site = %site.site(), "the merchant's signature headers have expired and are not sent")
            }
            None => {}
        }
        let own =
            site.index().and_then(|index| self.site_signers.get(&index)).or(self.signer.as_ref());
        own.filter(|_| sign).cloned().map(Credential::Own)
    }
}

impl Policy {
    /// Loads the key that signs, then those in `signing.also_publish`.
    pub fn keys(&self) -> Result<Vec<Key>, PolicyError> {
        let signing = &self.settings().signing;
        let signs = signing.key.iter().map(|path| self.load_key("signing.key", path));
        signs
            .chain(
                signing.also_publish.iter().map(|path| self.load_key("signing.also_publish", path)),
            )
            .collect()
    }

    fn signer(&self) -> Result<Option<Signer>, PolicyError> {
        let signing = &self.settings().signing;
        let Some((path, agent)) = signing.key.as_ref().zip(signing.agent.as_ref()) else {
            return Ok(signing.signer.clone());
        };
        let signer = Signer::new(self.load_key("signing.key", path)?, agent);
        signer.map(Some).map_err(|error| self.locate(PolicyError::new("signing.agent", error)))
    }

    fn load_key(&self, key: &str, path: &Path) -> Result<Key, PolicyError> {
        Key::load(path).map_err(|error| self.locate(PolicyError::new(key, error)))
    }
}

fn issued_headers(site: &SiteSettings) -> Result<Option<IssuedHeaders>, PolicyError> {
    let (key, text) = match (&site.signature_headers, &site.signature_headers_env) {
        (None, None) => return Ok(None),
        // Neither name is printed, since someone will paste the headers in its place.
        (Some(path), None) => (
            "signature_headers",
            read_text(path).map_err(|error| format!("the file cannot be read: {error}")),
        ),
        (None, Some(name)) => (
            "signature_headers_env",
            std::env::var(name).map_err(|_| "the variable is not set".to_owned()),
        ),
        (Some(_), Some(_)) => {
            ("signature_headers_env", Err("give either this or signature_headers".to_owned()))
        }
    };
    let headers =
        text.and_then(|text| IssuedHeaders::parse(&text).map_err(|error| error.to_string()));
    headers.map(Some).map_err(|cause| PolicyError::new(key, cause))
}
