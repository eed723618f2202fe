//! Ed25519 keys and their text forms.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, EncodePrivateKey, KeypairBytes};
use ed25519_dalek::{Signature, SigningKey, Verifier, VerifyingKey};
use serde_json::Value;
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::{Error, Result};

/// The key of RFC 9421's examples, whose private half everybody has.
const TEST_KEY_THUMBPRINT: &str = "poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U";

/// Whatever holds an Ed25519 private key: a [`Key`], or your client for a KMS.
pub trait KeyHolder: Send + Sync {
    /// The public half.
    fn public(&self) -> PublicKey;

    /// Signs the message itself, with no prehash. Report a failure as [`Error::Signing`].
    fn sign(&self, message: &[u8]) -> Result<[u8; 64]>;
}

/// An Ed25519 private key. `Debug` shows only its thumbprint.
#[derive(Clone)]
pub struct Key {
    secret: SigningKey,
    public: PublicKey,
    #[cfg(feature = "aws-lc-rs")]
    pair: std::sync::Arc<aws_lc_rs::signature::Ed25519KeyPair>,
}

impl Key {
    /// A new key from the system's random bytes.
    pub fn generate() -> Result<Key> {
        Key::from_seed(&Zeroizing::new(random()?))
    }

    /// The key with these 32 secret bytes (a JWK's `d`).
    pub fn from_seed(seed: &[u8; 32]) -> Result<Key> {
        let secret = SigningKey::from_bytes(seed);
        Ok(Key {
            public: PublicKey::new(secret.verifying_key()),
            secret,
            #[cfg(feature = "aws-lc-rs")]
            pair: aws_lc_rs::signature::Ed25519KeyPair::from_seed_unchecked(seed)
                .map_err(|_| Error::Key("AWS-LC rejects it"))?
                .into(),
        })
    }

    /// Reads a private JWK or a PKCS#8 PEM.
    pub fn parse(text: &str) -> Result<Key> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.starts_with('{') { Key::from_jwk(text) } else { Key::from_pem(text) }
    }

    /// The public half.
    pub fn public(&self) -> PublicKey {
        self.public.clone()
    }

    fn from_jwk(text: &str) -> Result<Key> {
        let json: Value =
            serde_json::from_str(text).map_err(|_| Error::Key("the JWK is not valid JSON"))?;
        let jwk = match json["keys"].as_array().map(Vec::as_slice) {
            Some([only]) => only,
            Some(_) => return Err(Error::Key("it is a set of keys, and one key is needed")),
            None => &json,
        };
        let public = PublicKey::from_jwk(jwk)?;
        if jwk["d"].is_null() {
            return Err(Error::Key("the JWK is a public key (it has no \"d\")"));
        }
        let seed = key_bytes(&jwk["d"]).ok_or(Error::Key("\"d\" is not 32 bytes of base64url"))?;
        let key = Key::from_seed(&seed)?;
        if key.public != public {
            return Err(Error::Key("the JWK's \"x\" does not belong to its \"d\""));
        }
        Ok(key)
    }

    fn from_pem(text: &str) -> Result<Key> {
        const END: &str = "-----END PRIVATE KEY-----";
        let Some(start) = text.find("-----BEGIN PRIVATE KEY-----") else {
            return Err(Error::Key(if text.contains("-----BEGIN ENCRYPTED") {
                "the PEM is encrypted"
            } else if text.contains("-----BEGIN PUBLIC") {
                "the PEM is a public key"
            } else {
                "it is neither a JWK nor a PKCS#8 PEM (\"BEGIN PRIVATE KEY\")"
            }));
        };
        let block = text[start..].split_inclusive(END).next().unwrap_or_default();
        // Keys pasted from configuration files come indented.
        let lines: Vec<&str> = block.lines().map(str::trim).filter(|l| !l.is_empty()).collect();
        let secret = SigningKey::from_pkcs8_pem(&Zeroizing::new(lines.join("\n")))
            .map_err(|_| Error::Key("the PEM is damaged or not an Ed25519 key"))?;
        Key::from_seed(secret.as_bytes())
    }

    pub(crate) fn to_jwk(&self) -> Zeroizing<String> {
        let d = Zeroizing::new(URL_SAFE_NO_PAD.encode(self.secret.as_bytes()));
        Zeroizing::new(["{", &self.public.jwk_members(), ",\"d\":\"", &d, "\"}\n"].concat())
    }

    pub(crate) fn to_pem(&self) -> Result<Zeroizing<String>> {
        // Without the public half it is PKCS#8 version 1, the only one that every OpenSSL reads.
        KeypairBytes { secret_key: self.secret.to_bytes(), public_key: None }
            .to_pkcs8_pem(LineEnding::LF)
            .map_err(|_| Error::Key("it cannot be written as PEM"))
    }
}

impl KeyHolder for Key {
    fn public(&self) -> PublicKey {
        Key::public(self)
    }

    #[cfg(not(feature = "aws-lc-rs"))]
    fn sign(&self, message: &[u8]) -> Result<[u8; 64]> {
        Ok(ed25519_dalek::Signer::sign(&self.secret, message).to_bytes())
    }

    #[cfg(feature = "aws-lc-rs")]
    fn sign(&self, message: &[u8]) -> Result<[u8; 64]> {
        let signature =
            self.pair.try_sign(message).map_err(|_| Error::Signing("AWS-LC failed".into()))?;
        signature.as_ref().try_into().map_err(|error| Error::Signing(Box::new(error)))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").field("thumbprint", &self.public.thumbprint).finish_non_exhaustive()
    }
}

/// An Ed25519 public key.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PublicKey {
    key: VerifyingKey,
    thumbprint: String,
}

impl PublicKey {
    /// The key with these 32 bytes (a JWK's `x`). Keys that anyone could sign for are refused.
    pub fn from_bytes(bytes: &[u8; 32]) -> Result<PublicKey> {
        match VerifyingKey::from_bytes(bytes) {
            Ok(key) if !key.is_weak() => Ok(PublicKey::new(key)),
            _ => Err(Error::Key("the public key is not a sound Ed25519 point")),
        }
    }

    /// The key's 32 bytes.
    pub fn as_bytes(&self) -> &[u8; 32] {
        self.key.as_bytes()
    }

    /// The RFC 7638 thumbprint, which signatures carry as `keyid`.
    pub fn thumbprint(&self) -> &str {
        &self.thumbprint
    }

    /// Whether `signature` is this key's signature of `message`.
    pub fn verifies(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        self.key.verify(message, &Signature::from_bytes(signature)).is_ok()
    }

    fn new(key: VerifyingKey) -> PublicKey {
        let x = URL_SAFE_NO_PAD.encode(key.as_bytes());
        let hash = Sha256::digest(format!(r#"{{"crv":"Ed25519","kty":"OKP","x":"{x}"}}"#));
        PublicKey { key, thumbprint: URL_SAFE_NO_PAD.encode(hash) }
    }

    pub(crate) fn from_jwk(jwk: &Value) -> Result<PublicKey> {
        if jwk["kty"] != "OKP" || jwk["crv"] != "Ed25519" {
            return Err(Error::Key("the JWK is not of type OKP on the curve Ed25519"));
        }
        let x = key_bytes(&jwk["x"]).ok_or(Error::Key("\"x\" is not 32 bytes of base64url"))?;
        PublicKey::from_bytes(&x)
    }

    /// What the public and the private JWK share, without braces.
    pub(crate) fn jwk_members(&self) -> String {
        let x = URL_SAFE_NO_PAD.encode(self.as_bytes());
        format!(r#""kty":"OKP","crv":"Ed25519","kid":"{}","x":"{x}""#, self.thumbprint)
    }

    pub(crate) fn is_test_key(&self) -> bool {
        self.thumbprint == TEST_KEY_THUMBPRINT
    }
}

impl fmt::Debug for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PublicKey").field(&self.thumbprint).finish()
    }
}

fn key_bytes(member: &Value) -> Option<Zeroizing<[u8; 32]>> {
    let text = member.as_str()?.trim_end_matches('=');
    let bytes = Zeroizing::new(URL_SAFE_NO_PAD.decode(text).ok()?);
    bytes.as_slice().try_into().ok().map(Zeroizing::new)
}

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Error::Random(error.into()))?;
    Ok(bytes)
}
