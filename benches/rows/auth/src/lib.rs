//! Signing and verifying, against bare ed25519-dalek and Cloudflare's crate.

use std::error::Error;
use std::hint::black_box;
use std::time::SystemTime;

use auth_interop::{AGENT, Cloudflare};
use harness::{Ratio, race};
use http::{Request, Uri};
use politebot_auth::{Directory, Key, KeyHolder, Nonce, Signer, Verifier, signature_base};

const SEED: [u8; 32] = [5; 32];
/// Many short turns: some of them fall between the machine's interruptions.
const ROUNDS: usize = 400;
const BATCH: u32 = 50;

/// One key on both sides.
pub struct Setup {
    signer: Signer,
    verifier: Verifier,
    directory: Directory,
    peer: Cloudflare,
    url: Uri,
}

impl Setup {
    pub fn new() -> Result<Setup, Box<dyn Error>> {
        let key = Key::from_seed(&SEED)?;
        let directory = Directory::new([key.public()]);
        Ok(Setup {
            signer: Signer::new(key, AGENT)?,
            verifier: Verifier::new(),
            peer: Cloudflare::new(&SEED, &directory.to_json())?,
            directory,
            url: Uri::from_static("https://shop.example/products/buggy"),
        })
    }

    pub fn request(&self) -> Request<()> {
        Request::get(&self.url).body(()).expect("the address is valid")
    }

    /// With the clock read and a fresh nonce, as for a real request.
    pub fn sign(&self, request: &mut Request<()>) {
        let nonce = Nonce::random().expect("the system has random bytes");
        self.signer.sign(request, SystemTime::now(), &nonce).expect("the request can be signed");
    }

    pub fn verifies(&self, request: &Request<()>) -> bool {
        let outcome = self.verifier.verify(request, SystemTime::now(), |_| Some(&self.directory));
        outcome.verified().is_some()
    }
}

fn compare(row: &str, mut ours: impl FnMut(), mut theirs: impl FnMut()) -> f64 {
    let [ours, theirs] = race(
        ROUNDS,
        [&mut || (0..BATCH).for_each(|_| ours()), &mut || (0..BATCH).for_each(|_| theirs())],
    );
    eprintln!("{row}: ours {:.1?}, theirs {:.1?}", ours / BATCH, theirs / BATCH);
    theirs.div_duration_f64(ours)
}

pub fn sign() -> Ratio {
    if cfg!(feature = "aws-lc") {
        return Err("this row needs a build without the aws-lc feature".into());
    }
    let setup = Setup::new()?;
    let mut request = setup.request();
    setup.sign(&mut request);
    let base = signature_base(&request, request.headers()["signature-input"].to_str()?)?;
    let bare = ed25519_dalek::SigningKey::from_bytes(&SEED);
    let mut signature = [0; 64];
    let ratio = compare(
        "sign",
        || setup.sign(black_box(&mut request)),
        || {
            signature =
                black_box(ed25519_dalek::Signer::sign(&bare, black_box(base.as_bytes())).to_bytes())
        },
    );
    setup.peer.verify(&request).map_err(|error| format!("our signature fails: {error:?}"))?;
    if signature != Key::from_seed(&SEED)?.sign(base.as_bytes())? {
        return Err("bare dalek signed something else".into());
    }
    Ok(ratio)
}

pub fn sign_against_cloudflare() -> Ratio {
    let setup = Setup::new()?;
    let (mut ours, mut theirs) = (setup.request(), setup.request());
    let ratio = compare(
        "sign-aws-lc",
        || setup.sign(black_box(&mut ours)),
        || {
            let mut nonce = [0; 64];
            getrandom::fill(&mut nonce).expect("the system has random bytes");
            setup.peer.sign(black_box(&mut theirs), &nonce).expect("the request can be signed");
        },
    );
    if setup.peer.verify(&ours).is_err() || !setup.verifies(&theirs) {
        return Err("one side does not accept the other's signature".into());
    }
    Ok(ratio)
}

pub fn verify() -> Ratio {
    let setup = Setup::new()?;
    let mut request = setup.request();
    setup.sign(&mut request);
    let (mut ours, mut theirs) = (true, true);
    let ratio = compare(
        "verify",
        || ours &= setup.verifies(black_box(&request)),
        || theirs &= setup.peer.verify(black_box(&request)).is_ok(),
    );
    if ours && theirs { Ok(ratio) } else { Err("a sound signature was refused".into()) }
}
