use politebot_auth::{Invalid, Unverified, WELL_KNOWN_PATH};

use crate::*;

fn params(key: &Key) -> String {
    let public = key.public();
    format!(";tag=\"web-bot-auth\";expires=1060;keyid=\"{}\";created=1000", public.thumbprint())
}

/// A request with this agent header, signed by key 1 over these components.
fn custom(agent: &str, components: &str) -> Request<()> {
    let mut request = get(URL, &[("signature-agent", agent)]);
    sign_as(&mut request, &key(1), &format!("b=({components}){}", params(&key(1))));
    request
}

const STRING: (&str, &str) = ("\"https://bot.example\"", r#""@authority" "signature-agent""#);
const MEMBER_B: &str = r#""@authority" "signature-agent";key="b""#;

#[test]
fn all_three_forms_verify() {
    let well_known = format!("{AGENT}{WELL_KNOWN_PATH}");
    for (agent, components, identity) in [
        (STRING.0, STRING.1, &*well_known),
        ("b=\"https://bot.example\"", MEMBER_B, &well_known),
        ("b=\"https://bot.example/k.json?v=1\"", MEMBER_B, "https://bot.example/k.json"),
    ] {
        let outcome = check(&Verifier::new(), &custom(agent, components), 1030);
        assert_eq!(outcome.verified().unwrap().directory.identity(), identity);
    }
}

#[test]
fn only_the_covered_member_is_signed_and_credited() {
    let agents = r#"a="https://a.example", b="https://bot.example""#;
    let request = custom(agents, MEMBER_B);
    let base = signature_base(&request, header(request.headers(), "signature-input")).unwrap();
    assert!(base.contains("\n\"signature-agent\";key=\"b\": \"https://bot.example\"\n"));
    assert_eq!(Verifier::new().directories(&request, at(1000)), [AGENT.parse().unwrap()]);

    let other = custom(agents, r#""@authority" "signature-agent";key="a""#);
    let missing = Unverified::NoDirectory("https://a.example".parse().unwrap());
    assert_eq!(check(&Verifier::new(), &other, 1000), missing.into());
}

#[test]
fn the_window_holds_with_its_skew() {
    let request = signed(&signer());
    let outcome = |now| check(&Verifier::new(), &request, now);
    assert!([970, 1030, 1090].into_iter().all(|now| outcome(now).verified().is_some()));
    assert_eq!([outcome(100), outcome(969)], [0; 2].map(|_| Invalid::NotYetValid.into()));
    assert_eq!([outcome(1091), outcome(5000)], [0; 2].map(|_| Invalid::Expired.into()));
    assert_eq!(Verifier::new().directories(&request, at(5000)), []);
    let strict = Verifier::new().with_max_lifetime(Duration::from_secs(59));
    assert_eq!(check(&strict, &request, 1000), Invalid::TooLong { limit_seconds: 59 }.into());
}

#[test]
fn parameters_verify_in_the_order_signed_and_no_other() {
    let mut request = custom(STRING.0, STRING.1);
    assert!(check(&Verifier::new(), &request, 1000).verified().is_some());
    edit(request.headers_mut(), "signature-input", ";expires=1060", "");
    edit(request.headers_mut(), "signature-input", ";created=1000", ";created=1000;expires=1060");
    assert_eq!(check(&Verifier::new(), &request, 1000), Invalid::WrongSignature.into());
}

#[test]
fn a_key_counts_only_for_the_directory_that_publishes_it() {
    let impostor = signed(&Signer::new(key(2), AGENT).unwrap());
    let own = Directory::new([key(1).public()]);
    let other = Directory::new([key(2).public()]);
    let outcome = Verifier::new()
        .verify(&impostor, at(1000), |url| Some(if url.origin() == AGENT { &own } else { &other }));
    assert_eq!(outcome, Unverified::UnknownKey(AGENT.parse().unwrap()).into());
}

#[test]
fn the_profile_is_enforced() {
    let outcome = |agent, components| check(&Verifier::new(), &custom(agent, components), 1000);
    assert_eq!(outcome(STRING.0, r#""@authority""#), Invalid::NotCovered("signature-agent").into());
    assert_eq!(outcome(STRING.0, r#""signature-agent""#), Invalid::NotCovered("@authority").into());
    assert!(outcome(STRING.0, r#""@target-uri" "signature-agent""#).verified().is_some());
    assert_eq!(
        outcome("b=\"https://bot.example\";type=cimd", MEMBER_B),
        Unverified::NoAgent.into()
    );
    for agent in ["\"http://bot.example\"", "https://bot.example"] {
        assert!(matches!(outcome(agent, STRING.1), Outcome::Invalid(Invalid::Malformed(_))));
    }
    assert_eq!(check(&Verifier::new(), &get(URL, &[]), 1000), Unverified::Unsigned.into());

    let mut request = get(URL, &[("signature-agent", STRING.0)]);
    let input = format!("b=({}){};alg=\"hmac-sha256\"", STRING.1, params(&key(1)));
    sign_as(&mut request, &key(1), &input);
    assert_eq!(check(&Verifier::new(), &request, 1000), Invalid::Algorithm.into());
}

#[test]
fn the_host_and_scheme_are_the_servers_own() {
    let mut request = signed(&signer());
    *request.uri_mut() = "/products/buggy".parse().unwrap();
    request.headers_mut().insert("host", "Shop.example:443".parse().unwrap());
    assert!(
        check(&Verifier::new().serving(&["shop.example"]), &request, 1000).verified().is_some()
    );
    let elsewhere = Verifier::new().serving(&["other.example"]);
    assert_eq!(check(&elsewhere, &request, 1000), Invalid::OtherHost.into());

    *request.uri_mut() = "http://shop.example/".parse().unwrap();
    assert_eq!(check(&Verifier::new(), &request, 1000), Invalid::Plaintext.into());
    let lenient = Verifier::new().dangerously_allow_plaintext();
    assert!(check(&lenient, &request, 1000).verified().is_some());
}

#[test]
fn several_signatures_are_judged_alone() {
    let agents = r#"a="https://a.example", b="https://bot.example""#;
    let inner = r#""@authority" "signature-agent";key="a""#;
    let outcomes = |also: &str| {
        let mut request = get(URL, &[("signature-agent", agents)]);
        sign_as(&mut request, &key(3), r#"cdn=("@path");tag="other""#);
        sign_as(&mut request, &key(2), &format!("a=({inner}){}", params(&key(2))));
        sign_as(&mut request, &key(1), &format!("b=({MEMBER_B}{also}){}", params(&key(1))));
        let both = Directory::new([key(1).public(), key(2).public()]);
        let each = Verifier::new().verify_each(&request, at(1000), |_| Some(&both));
        each.iter().map(|outcome| outcome.verified().is_some()).collect::<Vec<_>>()
    };
    assert_eq!(outcomes(""), [true, true]);
    assert_eq!(outcomes(r#" "signature";key="a""#), [true, false]);
    let whole = r#" "signature";key="a" "signature-input";key="a" "signature-agent";key="a""#;
    assert_eq!(outcomes(whole), [true, true]);
}

#[test]
fn the_replay_cache_is_bounded_and_never_forgets_a_live_nonce() {
    let verifier = Verifier::new().with_replay_cache(2);
    let fresh = |now| {
        let mut request = get(URL, &[]);
        signer().sign(&mut request, at(now), &Nonce::random().unwrap()).unwrap();
        request
    };
    let first = fresh(1000);
    assert!(check(&verifier, &first, 1000).verified().is_some());
    assert!(check(&verifier, &fresh(1000), 1000).verified().is_some());
    assert_eq!(check(&verifier, &fresh(1001), 1001), Unverified::ReplayCacheFull.into());
    assert_eq!(check(&verifier.clone(), &first, 1090), Invalid::Replayed.into());
    assert!(check(&verifier, &fresh(1091), 1091).verified().is_some());
    // The clock steps back to when the forgotten signature was alive.
    assert_eq!(check(&verifier, &first, 1000), Invalid::Expired.into());
}

#[test]
fn limits_are_named() {
    let many = |count, each: fn(usize) -> String| (0..count).map(each).collect::<String>();
    for (input, limit) in [
        (many(9, |n| format!("s{n}=(), ")) + "z=()", "8 signatures"),
        (many(4000, |n| format!("s{n}=1, ")), "16 KiB"),
        (
            format!(
                "sig1=({}\"@authority\"){}",
                many(33, |n| format!("\"h{n}\" ")),
                params(&key(1))
            ),
            "32 components",
        ),
    ] {
        let mut request = signed(&signer());
        request.headers_mut().insert("signature-input", input.parse().unwrap());
        let outcome = check(&Verifier::new(), &request, 1000).to_string();
        assert!(outcome.starts_with("invalid") && outcome.contains(limit), "{outcome}");
    }
}
