#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod agent;
pub mod asks;
mod base;
mod card;
mod directory;
mod error;
mod fields;
mod issued;
mod key;
mod key_file;
mod objections;
mod outcome;
mod replay;
mod sign;
mod verify;

pub use agent::{DirectoryUrl, Form};
pub use base::signature_base;
pub use card::Card;
pub use directory::{
    Directory, MAX_DIRECTORY_BYTES, MEDIA_TYPE, WELL_KNOWN_PATH, directory_response,
};
pub use error::{Error, Malformed, Result};
pub use fields::SIGNATURE_HEADERS;
pub use issued::IssuedHeaders;
pub use key::{Key, KeyHolder, PublicKey};
pub use objections::{Objection, objections};
pub use outcome::{Invalid, Outcome, Unverified, Verified};
pub use sign::{Nonce, Signer};
pub use verify::Verifier;

/// An `Accept-Signature` value for a site to send with its 403, asking for a signature.
pub const ACCEPT_SIGNATURE: &str =
    r#"sig1=("@authority" "signature-agent");created;expires;tag="web-bot-auth""#;

const REQUEST_TAG: &str = "web-bot-auth";
