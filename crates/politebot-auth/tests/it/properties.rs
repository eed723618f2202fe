use politebot_auth::{Form, IssuedHeaders};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::*;

fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(9421);
    ProptestConfig { cases: 1000, rng_seed, failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn changing_any_covered_byte_fails(
        form in prop::sample::select(&[Form::String, Form::Dictionary][..]),
        part in 0..6_usize,
        place: Index,
        byte in b'!'..=b'~',
    ) {
        let signer = signer().with_form(form);
        let request = signed(&signer.covering(&["@method", "@target-uri", "user-agent"]).unwrap());
        let names = ["user-agent", "signature-agent", "signature-input", "signature"];
        let mut parts = names.map(|name| request.headers()[name].as_bytes().to_vec()).to_vec();
        parts.extend([b"GET".into(), URL.into()]);
        let place = place.index(parts[part].len());
        let old = std::mem::replace(&mut parts[part][place], byte);
        // Scheme and host are covered in lower case, and base64's last digit has unused bits.
        let is_same = old == byte
            || (part == 5 && place < "https://shop.example".len() && old.eq_ignore_ascii_case(&byte))
            || (part == 3 && place + 4 >= parts[3].len());
        let mut changed = Request::builder().method(&parts[4][..]).uri(&parts[5][..]);
        for (name, value) in names.into_iter().zip(&parts) {
            changed = changed.header(name, &value[..]);
        }
        let keys = Directory::new([key(1).public()]);
        let verifies = |request| Verifier::new().verify(request, at(1000), |_| Some(&keys)).verified().is_some();
        prop_assert!(verifies(&request));
        if let (Ok(changed), false) = (&changed.body(()), is_same) {
            prop_assert!(!verifies(changed), "{changed:?}");
        }
    }

    #[test]
    fn noise_is_never_accepted(text in r#"(sig1=|Signature: |[ -~]|\n|é|"@path"|[();:"]){0,40}"#) {
        prop_assert!(Key::parse(&text).is_err());
        prop_assert!(Directory::parse(text.as_bytes()).is_err());
        prop_assert!(IssuedHeaders::parse(&text).is_err());
        for name in politebot_auth::SIGNATURE_HEADERS {
            let mut request = signed(&signer());
            request.headers_mut().insert(name, text.replace('\n', "").into_bytes().try_into().unwrap());
            prop_assert!(check(&Verifier::new(), &request, 1000).verified().is_none());
        }
    }
}
