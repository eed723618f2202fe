//! Cloudflare's `web-bot-auth` crate on `http` requests, for the interop check and the benchmarks.

use std::error::Error;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderValue, Request};
use indexmap::IndexMap;
use web_bot_auth::components::{
    CoveredComponent, DerivedComponent, HTTPField, HTTPFieldParametersSet,
};
use web_bot_auth::keyring::{Algorithm, JSONWebKeySet, KeyRing};
use web_bot_auth::message_signatures::{
    GenerateSignature, MessageSigner, SignedMessage, UnsignedMessage,
};
use web_bot_auth::{ImplementationError, WebBotAuthVerifier};

/// The agent that both sides sign as.
pub const AGENT: &str = "https://bot.example";
const AGENT_HEADER: &str = "\"https://bot.example\"";

/// Cloudflare's signer and verifier, with the key kept between calls.
pub struct Cloudflare {
    key: KeptKey,
    keyid: String,
    keyring: KeyRing,
}

impl Cloudflare {
    /// Signs with `seed`, and trusts the keys of `directory`, whose thumbprints it computes itself.
    pub fn new(seed: &[u8; 32], directory: &str) -> Result<Cloudflare, Box<dyn Error>> {
        let keys: JSONWebKeySet = serde_json::from_str(directory)?;
        let keyid = keys.keys.first().ok_or("the directory is empty")?.b64_thumbprint();
        let mut keyring = KeyRing::default();
        keyring.import_jwks(keys);
        Ok(Cloudflare { key: KeptKey(seed.into()), keyid, keyring })
    }

    /// Signs in the string form, for a minute.
    pub fn sign(
        &self,
        request: &mut Request<()>,
        nonce: &[u8; 64],
    ) -> Result<(), ImplementationError> {
        request.headers_mut().insert("signature-agent", HeaderValue::from_static(AGENT_HEADER));
        let (keyid, nonce) = (self.keyid.clone(), STANDARD.encode(nonce));
        MessageSigner { keyid, nonce, tag: "web-bot-auth".into() }
            .generate_signature_headers_content(
                &mut Unsigned(request),
                Duration::from_secs(60),
                Algorithm::Ed25519,
                &self.key,
            )
    }

    /// Checks the signature. The crate does not check its dates.
    pub fn verify(&self, request: &Request<()>) -> Result<(), ImplementationError> {
        WebBotAuthVerifier::parse(&Signed(request))?.verify(&self.keyring, None).map(drop)
    }
}

struct KeptKey(ed25519_dalek::SigningKey);

impl GenerateSignature for KeptKey {
    fn generate_signature(
        &self,
        _: Algorithm,
        base: &[u8],
    ) -> Result<Vec<u8>, ImplementationError> {
        Ok(ed25519_dalek::Signer::sign(&self.0, base).to_vec())
    }
}

fn authority(request: &Request<()>) -> String {
    request.uri().authority().map_or("", |authority| authority.as_str()).into()
}

struct Unsigned<'a>(&'a mut Request<()>);

impl UnsignedMessage for Unsigned<'_> {
    fn fetch_components_to_cover(&self) -> IndexMap<CoveredComponent, String> {
        let agent = HTTPField {
            name: "signature-agent".into(),
            parameters: HTTPFieldParametersSet(Vec::new()),
        };
        IndexMap::from_iter([
            (
                CoveredComponent::Derived(DerivedComponent::Authority { req: false }),
                authority(self.0),
            ),
            (CoveredComponent::HTTP(agent), AGENT_HEADER.into()),
        ])
    }

    fn register_header_contents(&mut self, input: String, signature: String) {
        for (name, value) in [("signature-input", input), ("signature", signature)] {
            let value = format!("sig1={value}").try_into().expect("structured fields are ASCII");
            self.0.headers_mut().insert(name, value);
        }
    }
}

struct Signed<'a>(&'a Request<()>);

impl SignedMessage for Signed<'_> {
    fn lookup_component(&self, component: &CoveredComponent) -> Vec<String> {
        match component {
            CoveredComponent::HTTP(field) => {
                let values = self.0.headers().get_all(&field.name).iter();
                values.filter_map(|value| value.to_str().ok()).map(String::from).collect()
            }
            CoveredComponent::Derived(DerivedComponent::Authority { .. }) => {
                vec![authority(self.0)]
            }
            CoveredComponent::Derived(DerivedComponent::Method { .. }) => {
                vec![self.0.method().to_string()]
            }
            CoveredComponent::Derived(DerivedComponent::Path { .. }) => {
                vec![self.0.uri().path().into()]
            }
            CoveredComponent::Derived(_) => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use politebot_auth::{Directory, Invalid, Key, Nonce, Signer, Verifier};

    use super::*;

    const SEED: [u8; 32] = [5; 32];

    fn setup() -> (Key, Directory, Cloudflare, Request<()>) {
        let key = Key::from_seed(&SEED).unwrap();
        let directory = Directory::new([key.public()]);
        let peer = Cloudflare::new(&SEED, &directory.to_json()).unwrap();
        let request =
            Request::get("https://shop.example/products/buggy").header("user-agent", "ExampleBot");
        (key, directory, peer, request.body(()).unwrap())
    }

    fn move_elsewhere(request: &mut Request<()>) {
        *request.uri_mut() = "https://other.example/products/buggy".parse().unwrap();
    }

    #[test]
    fn cloudflare_verifies_ours() {
        for extras in [&[][..], &["@method", "@path", "user-agent"]] {
            let (key, _, peer, mut request) = setup();
            let signer = Signer::new(key, AGENT).unwrap().covering(extras).unwrap();
            signer.sign(&mut request, SystemTime::now(), &Nonce::random().unwrap()).unwrap();
            peer.verify(&request).unwrap();
            move_elsewhere(&mut request);
            assert!(peer.verify(&request).is_err());
        }
    }

    #[test]
    fn we_verify_cloudflares() {
        let (_, directory, peer, mut request) = setup();
        peer.sign(&mut request, &[9; 64]).unwrap();
        let verify =
            |request: &_| Verifier::new().verify(request, SystemTime::now(), |_| Some(&directory));
        assert_eq!(verify(&request).verified().unwrap().directory.origin(), AGENT);
        move_elsewhere(&mut request);
        assert_eq!(verify(&request), Invalid::WrongSignature.into());
    }
}
