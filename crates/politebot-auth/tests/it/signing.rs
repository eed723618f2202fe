use std::sync::Arc;

use http::HeaderMap;
use politebot_auth::{Error, Form, IssuedHeaders, PublicKey, asks};

use crate::*;

#[test]
fn the_default_is_the_string_form_for_a_minute() {
    let request = signed(&Signer::new(key(1), " https://BOT.example:443/ ").unwrap());
    assert_eq!(header(request.headers(), "signature-agent"), "\"https://bot.example\"");
    let input = format!(
        "sig1=(\"@authority\" \"signature-agent\");created=1000;expires=1060;nonce=\"{}\";\
         alg=\"ed25519\";keyid=\"{}\";tag=\"web-bot-auth\"",
        STANDARD.encode([7; 64]),
        key(1).public().thumbprint()
    );
    let mut by_hand = get(URL, &[("signature-agent", "\"https://bot.example\"")]);
    sign_as(&mut by_hand, &key(1), &input);
    assert_eq!(header(request.headers(), "signature-input"), input);
    assert_eq!(request.headers()["signature"], by_hand.headers()["signature"]);
}

#[test]
fn the_dictionary_form_names_the_whole_address() {
    for (agent, url) in [
        (AGENT, "https://bot.example/.well-known/http-message-signatures-directory"),
        ("https://bot.example/keys.json?v=2", "https://bot.example/keys.json?v=2"),
    ] {
        let signer = Signer::new(key(1), agent).unwrap().with_form("Dictionary".parse().unwrap());
        let request = signed(&signer);
        assert_eq!(header(request.headers(), "signature-agent"), format!("sig1=\"{url}\""));
        assert_eq!(signer.directory_url().as_str(), url);
        let outcome = check(&Verifier::new(), &request, 1000);
        assert_eq!(outcome.verified().unwrap().directory.as_str(), url);
    }
    assert!("list".parse::<Form>().is_err());
}

#[test]
fn bad_agents_are_refused() {
    for agent in [
        "",
        "bot.example",
        "http://bot.example",
        "https://",
        "https://me@bot.example",
        "https://bot.example:port",
        "https://bot.example/a/../b",
        "https://bot.example/\"",
        "https://bot.example/ü",
    ] {
        assert!(matches!(Signer::new(key(1), agent), Err(Error::Agent(_))), "{agent}");
    }
}

#[test]
fn extra_components_are_read_as_people_write_them() {
    let extras = ["@Method", "\"@path\"", "User-Agent", "@authority", "@query-param;name=\"id\""];
    let request = signed(&signer().covering(&extras).unwrap());
    assert!(header(request.headers(), "signature-input").starts_with(
        r#"sig1=("@authority" "@method" "@path" "user-agent" "@query-param";name="id" "signature-agent");"#
    ));
    assert!(check(&Verifier::new(), &request, 1000).verified().is_some());
    for bad in
        ["@paht", "@status", "@path;req", "@signature-params", "Signature", "a b", "a;tr", ""]
    {
        assert!(signer().covering(&[bad]).is_err(), "{bad}");
    }
}

#[test]
fn a_request_that_cannot_be_signed_is_left_alone() {
    let mut request = get(URL, &[]);
    let signer = signer().covering(&["from"]).unwrap();
    let error = signer.sign(&mut request, at(1), &Nonce::random().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "the component from is not in the message");
    assert!(request.headers().is_empty());
}

#[test]
fn signing_a_redirect_replaces_the_first_signature() {
    let mut request = signed(&signer());
    *request.uri_mut() = "https://www.shop.example/p".parse().unwrap();
    assert!(matches!(check(&Verifier::new(), &request, 1000), Outcome::Invalid(_)));
    signer().sign(&mut request, at(1000), &Nonce::random().unwrap()).unwrap();
    assert_eq!(request.headers().len(), 4);
    assert!(check(&Verifier::new(), &request, 1000).verified().is_some());
}

#[test]
fn a_key_held_elsewhere_signs_or_fails() {
    struct Remote(Option<Key>);
    impl KeyHolder for Remote {
        fn public(&self) -> PublicKey {
            key(1).public()
        }
        fn sign(&self, message: &[u8]) -> Result<[u8; 64], Error> {
            self.0.as_ref().ok_or(Error::Signing("down".into()))?.sign(message)
        }
    }
    let up = Signer::from_shared(Arc::new(Remote(Some(key(1)))), AGENT).unwrap();
    assert_eq!(signed(&up).headers(), signed(&signer()).headers());
    let down = Signer::new(Remote(None), AGENT).unwrap();
    let result = down.sign(&mut get(URL, &[]), at(1), &Nonce::random().unwrap());
    assert!(matches!(result, Err(Error::Signing(_))));
}

#[test]
fn components_have_the_values_of_the_standard() {
    let request = get(
        "https://me@SHOP.example:443/a%20b?q=x+y%0A&e=&two=1&two=2",
        &[("x-list", " a,   b "), ("x-list", "c"), ("x-dict", "a=\"1\",  b=(1  2);p")],
    );
    let value = |component: &str| {
        let base = signature_base(&request, &format!("s=({component})")).ok()?;
        Some(base.lines().next()?.strip_prefix(component)?[2..].to_owned())
    };
    for (component, expected) in [
        (r#""@authority""#, Some("shop.example")),
        (r#""@scheme""#, Some("https")),
        (r#""@path""#, Some("/a%20b")),
        (r#""@query""#, Some("?q=x+y%0A&e=&two=1&two=2")),
        (r#""@target-uri""#, Some("https://shop.example/a%20b?q=x+y%0A&e=&two=1&two=2")),
        (r#""@query-param";name="q""#, Some("x%20y%0A")),
        (r#""@query-param";name="e""#, Some("")),
        (r#""@query-param";name="two""#, None),
        (r#""x-list""#, Some("a,   b, c")),
        (r#""x-list";sf"#, Some("a, b, c")),
        (r#""x-list";bs"#, Some(":YSwgICBi:, :Yw==:")),
        (r#""x-list";bs;sf"#, None),
        (r#""x-dict";sf"#, Some("a=\"1\", b=(1 2);p")),
        (r#""x-dict";key="b""#, Some("(1 2);p")),
        (r#""x-dict";key="c""#, None),
        (r#""X-List""#, None),
    ] {
        assert_eq!(value(component).as_deref(), expected, "{component}");
    }
    assert!(signature_base(&request, r#"s=("@path" "@path")"#).is_err());
}

#[test]
fn issued_headers_are_read_as_people_paste_them() {
    let mut expected =
        signed(&Signer::new(key(1), "https://shopify.com").unwrap()).headers().clone();
    expected.remove("user-agent");
    let (input, value) = (header(&expected, "signature-input"), header(&expected, "signature"));
    let wrapped = |text: &str| format!("{}\n  {}", &text[..60], &text[60..]);
    for text in [
        format!(
            "Signature-Input: {input}\nSignature: {value}\nSignature-Agent: \"https://shopify.com\""
        ),
        format!(
            "\u{feff}For the crawler\r\n\r\nSIGNATURE : {value} \r\nsignature-input:{input}\r\nBest wishes"
        ),
        format!(
            "Signature\n{value}\nSignature-Input\n{input}\nSignature-Agent\nhttps://shopify.com"
        ),
        format!("SIGNATURE='{value}'\nSIGNATURE_INPUT='{input}'\n# a note"),
        format!("Signature\t{value}\nSignature-Input\t{}", input.replace('"', "”")),
        format!("Signature: {}\nSignature-Input: {}", wrapped(value), wrapped(input)),
    ] {
        let issued = IssuedHeaders::parse(&text).unwrap();
        let mut headers = HeaderMap::new();
        issued.apply(&mut headers);
        assert_eq!(headers, expected, "{text}");
        assert!(headers.values().all(|value| value.is_sensitive()));
        assert_eq!(issued.expires(), Some(at(1060)));
        assert_eq!(format!("{issued:?}"), "IssuedHeaders { .. }");
    }
    for (text, cause) in [
        (format!("Signature: {value}"), "Signature-Input is missing"),
        (format!("Signature: {value}\nSignature: {value}"), "twice"),
        (format!("Signature: {}\nSignature-Input: {input}", &value[..50]), "well-formed"),
        (format!("Signature: x{value}\nSignature-Input: {input}"), "label"),
    ] {
        let error = IssuedHeaders::parse(&text).unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(shown.contains(cause) && !shown.contains(&value[8..20]), "{shown}");
    }
}

#[test]
fn sites_that_ask_are_recognised() {
    assert!(asks::by_host("Shop.MyShopify.com.:443"));
    assert!(!asks::by_host("notmyshopify.com") && !asks::by_host("a.myshopify.com.shop.example"));
    let by_header = |name, value| asks::by_headers(get(URL, &[(name, value)]).headers());
    assert!(by_header("powered-by", "Shopify, Hydrogen") && by_header("x-shopid", "1"));
    assert!(by_header("accept-signature", politebot_auth::ACCEPT_SIGNATURE));
    assert!(by_header("set-cookie", "_shopify_y=1") && !by_header("set-cookie", "a=_shopify_y"));
    assert!(!by_header("server", "cloudflare") && !by_header("powered-by", "not-shopify"));
    assert!(asks::by_robots(b"\xef\xbb\xbf# Shopify storefront.\nUser-agent: *"));
    assert!(asks::by_robots(b"\r\n# We use Shopify as our ecommerce platform\r\n"));
    assert!(!asks::by_robots(b"# we left Shopify\nDisallow: /shopify storefront"));
}

#[test]
fn nonces_never_repeat() {
    let nonces: Vec<_> = (0..100).map(|_| Nonce::random().unwrap()).collect();
    assert!(nonces.iter().enumerate().all(|(index, nonce)| !nonces[..index].contains(nonce)));
}
