//! Verifying requests, without I/O.

use std::borrow::Borrow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use http::Request;
use sfv::{Dictionary, Item, KeyRef, ListEntry, key_ref};

use crate::base::{self, Message, Part};
use crate::fields::{self, SIGNATURE, SIGNATURE_AGENT, SIGNATURE_INPUT, Signature, Signatures};
use crate::replay::ReplayCache;
use crate::{
    Directory, DirectoryUrl, Form, Invalid, Malformed, Outcome, REQUEST_TAG, Unverified, Verified,
};

pub(crate) const DEFAULT_SKEW: Duration = Duration::from_secs(30);
const DEFAULT_MAX_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_SIGNATURES: usize = 8;

/// Checks the Web Bot Auth signatures of requests, in the string form and both dictionary forms.
///
/// Ask for a request's [`directories`](Verifier::directories), fetch them, then
/// [`verify`](Verifier::verify). A request without a scheme counts as https, and one without an
/// authority takes it from `Host`. Clones share the replay cache.
#[derive(Debug, Clone)]
pub struct Verifier {
    skew: Duration,
    max_lifetime: Duration,
    hosts: Vec<String>,
    default_directory: Option<DirectoryUrl>,
    replays: Option<Arc<Mutex<ReplayCache>>>,
    takes_plaintext: bool,
    takes_test_key: bool,
}

/// A signature that has passed every check that needs no key.
struct Claim<'a> {
    signature: Signature<'a>,
    directory: DirectoryUrl,
    keyid: &'a str,
    expires: SystemTime,
    base: String,
}

impl Default for Verifier {
    fn default() -> Verifier {
        Verifier::new()
    }
}

impl Verifier {
    /// Allows 30 seconds of clock skew and signatures of up to 24 hours, and tracks no replays.
    pub fn new() -> Verifier {
        Verifier {
            skew: DEFAULT_SKEW,
            max_lifetime: DEFAULT_MAX_LIFETIME,
            hosts: Vec::new(),
            default_directory: None,
            replays: None,
            takes_plaintext: false,
            takes_test_key: false,
        }
    }

    /// How far the signer's clock may differ from ours.
    #[must_use]
    pub fn with_skew(self, skew: Duration) -> Verifier {
        Verifier { skew, ..self }
    }

    /// The longest time between `created` and `expires`.
    #[must_use]
    pub fn with_max_lifetime(self, max_lifetime: Duration) -> Verifier {
        Verifier { max_lifetime, ..self }
    }

    /// Requires a nonce and accepts each once, remembering up to `capacity` live ones. When that is
    /// full, further requests are unverified; a short lifetime limit makes it empty sooner.
    #[must_use]
    pub fn with_replay_cache(self, capacity: usize) -> Verifier {
        Verifier { replays: Some(Arc::new(Mutex::new(ReplayCache::new(capacity)))), ..self }
    }

    /// Accepts only signatures made for these authorities, such as `shop.example`. Use it if your
    /// server answers to any `Host`: otherwise another site could pass on a signature it was sent.
    #[must_use]
    pub fn serving(mut self, authorities: &[impl AsRef<str>]) -> Verifier {
        for authority in authorities {
            base::push_authority(self.hosts.push_mut(String::new()), authority.as_ref(), "https");
        }
        self
    }

    /// Looks here for the keys of requests that have no `Signature-Agent`, as early drafts allowed.
    #[must_use]
    pub fn with_default_directory(self, directory: DirectoryUrl) -> Verifier {
        Verifier { default_directory: Some(directory), ..self }
    }

    /// Accepts `http://` requests, whose signatures anyone on the path can copy.
    #[must_use]
    pub fn dangerously_allow_plaintext(self) -> Verifier {
        Verifier { takes_plaintext: true, ..self }
    }

    /// Accepts the key from the standard's examples, which anyone can sign with.
    #[must_use]
    pub fn dangerously_allow_test_key(self) -> Verifier {
        Verifier { takes_test_key: true, ..self }
    }

    /// The directories that verifying this request needs: at most 8, and none for a signature that
    /// fails anyway. A stranger chose them, so fetch without redirects, from public addresses only,
    /// and within limits of size and time.
    pub fn directories<B>(&self, request: &Request<B>, now: SystemTime) -> Vec<DirectoryUrl> {
        let mut urls = Vec::new();
        for signature in read(request).iter().flat_map(|all| all.tagged(REQUEST_TAG)) {
            if let Ok(claim) = self.claim(request, signature, now)
                && !urls.contains(&claim.directory)
            {
                urls.push(claim.directory);
            }
        }
        urls
    }

    /// The first verified signature, else the first invalid one, else why nothing is known.
    /// `fetched` gives the directory at an address, if it could be had.
    pub fn verify<B, D: Borrow<Directory>>(
        &self,
        request: &Request<B>,
        now: SystemTime,
        fetched: impl FnMut(&DirectoryUrl) -> Option<D>,
    ) -> Outcome {
        let rank = |outcome: &Outcome| match outcome {
            Outcome::Verified(_) => 0,
            Outcome::Invalid(_) => 1,
            Outcome::Unverified(_) => 2,
        };
        let outcomes = self.verify_each(request, now, fetched).into_iter();
        outcomes.min_by_key(rank).unwrap_or(Unverified::Unsigned.into())
    }

    /// An outcome for each signature tagged `web-bot-auth`, in order, or one for unreadable headers.
    pub fn verify_each<B, D: Borrow<Directory>>(
        &self,
        request: &Request<B>,
        now: SystemTime,
        mut fetched: impl FnMut(&DirectoryUrl) -> Option<D>,
    ) -> Vec<Outcome> {
        let signatures = match read(request) {
            Ok(signatures) => signatures,
            Err(why) => return vec![why.into()],
        };
        let verify = |signature| {
            let claim = self.claim(request, signature, now)?;
            match fetched(&claim.directory) {
                Some(directory) => self.prove(claim, directory.borrow(), now),
                None => Err(Unverified::NoDirectory(claim.directory).into()),
            }
        };
        let results = signatures.tagged(REQUEST_TAG).map(verify);
        results.map(|result| result.map_or_else(|failure| failure, Outcome::Verified)).collect()
    }

    fn claim<'a, B>(
        &self,
        request: &Request<B>,
        signature: Signature<'a>,
        now: SystemTime,
    ) -> Result<Claim<'a>, Outcome> {
        let keyid = signature.text("keyid")?;
        let (created, expires) = (signature.time("created")?, signature.time("expires")?);
        signature.value()?;
        check_window(created, expires, now, self.skew)?;
        if expires.duration_since(created).is_ok_and(|life| life > self.max_lifetime) {
            return Err(Invalid::TooLong { limit_seconds: self.max_lifetime.as_secs() }.into());
        }
        if !signature.covers("@authority") && !signature.covers("@target-uri") {
            return Err(Invalid::NotCovered("@authority").into());
        }
        if request.uri().scheme_str().is_some_and(|s| s != "https") && !self.takes_plaintext {
            return Err(Invalid::Plaintext.into());
        }
        let message = Message::request(request);
        let base = message.base(signature.input)?;
        if !self.hosts.is_empty() {
            let mut host = String::new();
            if message.push_part(&mut host, &Part::Authority).is_err()
                || !self.hosts.contains(&host)
            {
                return Err(Invalid::OtherHost.into());
            }
        }
        check_nesting(request, signature)?;
        let directory = match fields::joined(request.headers(), SIGNATURE_AGENT) {
            Some(header) => named_directory(&header, signature)?,
            None => self.default_directory.clone().ok_or(Unverified::NoAgent)?,
        };
        Ok(Claim { signature, directory, keyid, expires, base })
    }

    fn prove(&self, claim: Claim, keys: &Directory, now: SystemTime) -> Result<Verified, Outcome> {
        let Claim { signature, directory, keyid, expires, base } = claim;
        let Some(key) = keys.key(keyid, now) else {
            return Err(Unverified::UnknownKey(directory).into());
        };
        if !signature.is_ed25519() {
            return Err(Invalid::Algorithm.into());
        }
        if key.is_test_key() && !self.takes_test_key {
            return Err(Invalid::TestKey.into());
        }
        if !key.verifies(base.as_bytes(), signature.value()?) {
            return Err(Invalid::WrongSignature.into());
        }
        if let Some(replays) = &self.replays {
            let oldest = now.checked_sub(self.skew).unwrap_or(SystemTime::UNIX_EPOCH);
            let mut replays = replays.lock().unwrap_or_else(PoisonError::into_inner);
            replays.record(keyid, signature.text("nonce")?, expires, oldest)?;
        }
        Ok(Verified {
            directory,
            keyid: keyid.into(),
            label: signature.label.as_str().into(),
            expires,
        })
    }
}

fn read<B>(request: &Request<B>) -> Result<Signatures, Malformed> {
    let signatures = Signatures::read(request.headers())?;
    if signatures.iter().count() > MAX_SIGNATURES {
        let problem = "is over the limit of 8 signatures";
        return Err(Malformed::Header { name: SIGNATURE_INPUT, problem });
    }
    Ok(signatures)
}

pub(crate) fn check_window(
    created: SystemTime,
    expires: SystemTime,
    now: SystemTime,
    skew: Duration,
) -> Result<(), Invalid> {
    if created.duration_since(now).is_ok_and(|early| early > skew) {
        Err(Invalid::NotYetValid)
    } else if expires < created || now.duration_since(expires).is_ok_and(|late| late > skew) {
        Err(Invalid::Expired)
    } else {
        Ok(())
    }
}

/// The dictionary member that a covered component selects.
fn member_key(component: &Item) -> Option<&KeyRef> {
    KeyRef::from_str(fields::text(component.params.get(key_ref("key"))?)?).ok()
}

/// A signature that covers another must also cover that one's input and components.
fn check_nesting<B>(request: &Request<B>, signature: Signature<'_>) -> Result<(), Invalid> {
    for label in signature.covered(SIGNATURE).filter_map(member_key) {
        let inputs = fields::dictionary(request.headers(), SIGNATURE_INPUT)?;
        let is_covered =
            |inner| signature.input.items.iter().any(|own| base::is_same_component(own, inner));
        if !signature.covered(SIGNATURE_INPUT).any(|input| member_key(input) == Some(label))
            || !fields::input_list(inputs.get(label))?.items.iter().all(is_covered)
        {
            return Err(Invalid::NotCovered("the input and components of the signature it covers"));
        }
    }
    Ok(())
}

/// The directory in the part of `Signature-Agent` that this signature covers.
fn named_directory(header: &[u8], signature: Signature<'_>) -> Result<DirectoryUrl, Outcome> {
    const NOT_COVERED: Invalid = Invalid::NotCovered(SIGNATURE_AGENT);
    let covered: Vec<_> = signature.covered(SIGNATURE_AGENT).map(member_key).collect();
    let (agent, form) = if header.starts_with(b"\"") {
        covered.first().ok_or(NOT_COVERED)?;
        (Some(ListEntry::Item(fields::parse(SIGNATURE_AGENT, header)?)), Form::String)
    } else {
        let own: &KeyRef = signature.label;
        let key = match covered[..] {
            _ if covered.iter().any(|key| key.is_none_or(|key| key == own)) => own,
            // Earlier drafts let the member's name differ from the label.
            [Some(only)] => only,
            _ => return Err(NOT_COVERED.into()),
        };
        (fields::parse::<Dictionary>(SIGNATURE_AGENT, header)?.swap_remove(key), Form::Dictionary)
    };
    match agent {
        // The draft reserves parameters, and has verifiers skip a member with any.
        Some(ListEntry::Item(agent)) if agent.params.is_empty() => {
            let url = fields::text(&agent.bare_item).and_then(|url| DirectoryUrl::parse(url).ok());
            let problem = "is not a quoted https address";
            Ok(url.ok_or(Malformed::Header { name: SIGNATURE_AGENT, problem })?.in_form(form))
        }
        _ => Err(Unverified::NoAgent.into()),
    }
}
