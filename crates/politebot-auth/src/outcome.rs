//! The three answers of a verifier.

use std::fmt;
use std::time::SystemTime;

use crate::{DirectoryUrl, Malformed};

/// What a signature proved.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    /// The holder of a published key signed the request.
    Verified(Verified),
    /// The signature is wrong, whoever's key is tried.
    Invalid(Invalid),
    /// Nothing is known either way.
    Unverified(Unverified),
}

/// Who signed. Anyone can publish a directory, so compare this with the bots that you admit.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// The directory that supplied the key.
    pub directory: DirectoryUrl,
    /// The key's thumbprint.
    pub keyid: String,
    /// The signature's label.
    pub label: String,
    /// The end of the signature's life.
    pub expires: SystemTime,
}

/// Why a signature is wrong.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Invalid {
    /// It cannot be read. Status 400 suits this.
    #[error(transparent)]
    Malformed(#[from] Malformed),
    /// It leaves out a required component.
    #[error("it does not cover {0}")]
    NotCovered(&'static str),
    /// It was created in the future.
    #[error("it is not valid yet")]
    NotYetValid,
    /// It has expired.
    #[error("it has expired")]
    Expired,
    /// It lasts longer than the verifier allows.
    #[error("it lasts longer than the limit of {limit_seconds} seconds")]
    TooLong {
        /// The verifier's limit.
        limit_seconds: u64,
    },
    /// Its `alg` does not agree with the key.
    #[error("its alg is not ed25519")]
    Algorithm,
    /// The request came over plain http.
    #[error("the request did not come over https")]
    Plaintext,
    /// It was made for a host that this verifier does not serve.
    #[error("it was made for another host")]
    OtherHost,
    /// The key is the one from the standard's examples.
    #[error("it was made with a public test key")]
    TestKey,
    /// The key did not sign these bytes.
    #[error("the key did not sign this message")]
    WrongSignature,
    /// Its nonce was seen before.
    #[error("it was used before")]
    Replayed,
}

/// Why a request could not be judged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unverified {
    /// There is no signature tagged `web-bot-auth`.
    #[error("the request has no Web Bot Auth signature")]
    Unsigned,
    /// The signature names no directory that may be used.
    #[error("the signature names no key directory")]
    NoAgent,
    /// The directory could not be had.
    #[error("the key directory {0} is not available")]
    NoDirectory(DirectoryUrl),
    /// The directory has no current Ed25519 key with this `keyid`.
    #[error("the key directory {0} does not hold the signature's key")]
    UnknownKey(DirectoryUrl),
    /// The signature is sound, but its nonce cannot be recorded.
    #[error("the replay cache is full")]
    ReplayCacheFull,
}

impl Outcome {
    /// Who signed, if that was proved.
    pub fn verified(&self) -> Option<&Verified> {
        match self {
            Outcome::Verified(verified) => Some(verified),
            _ => None,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Outcome::Verified(who) => write!(f, "verified: {}", who.directory.identity()),
            Outcome::Invalid(why) => write!(f, "invalid signature: {why}"),
            Outcome::Unverified(why) => write!(f, "unverified: {why}"),
        }
    }
}

impl From<Invalid> for Outcome {
    fn from(why: Invalid) -> Outcome {
        Outcome::Invalid(why)
    }
}

impl From<Malformed> for Outcome {
    fn from(why: Malformed) -> Outcome {
        Outcome::Invalid(why.into())
    }
}

impl From<Unverified> for Outcome {
    fn from(why: Unverified) -> Outcome {
        Outcome::Unverified(why)
    }
}
