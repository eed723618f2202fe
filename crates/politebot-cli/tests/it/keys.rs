use std::fs;

use mock_shop::{Certificate, Reply, Shop};
use politebot::auth::WELL_KNOWN_PATH;

use crate::{Bot, Ran};

#[test]
fn from_nothing_to_a_directory_that_checks_out_and_through_a_rotation() {
    let certificate = Certificate::generate();
    let (site, bot) = (Shop::builder().tls(&certificate).start(0), Bot::new(""));
    let sign_with =
        |keys: &str| bot.set_policy(&format!("[signing]\nagent = '{}'\n{keys}", site.url("")));
    let check = || {
        Ran::of(
            bot.command(&["key", "check"])
                .env("SSL_CERT_FILE", bot.path("trusted.pem"))
                .spawn()
                .unwrap(),
        )
    };
    let publish = || {
        bot.run(&["key", "directory", "--output", "public"]).expect(0, &["Write them anew before"]);
        let read = |ending| {
            fs::read_to_string(bot.path(&format!("public{WELL_KNOWN_PATH}{ending}"))).unwrap()
        };
        let headers = read(".headers");
        let reply = headers
            .lines()
            .filter_map(|line| line.split_once(": "))
            .fold(Reply::ok(read("")), |reply, (name, value)| reply.header(name, value));
        site.route(WELL_KNOWN_PATH, reply);
    };
    bot.write("trusted.pem", &certificate.pem);
    bot.run(&["key", "directory"]).expect(2, &["key new"]);
    for file in ["old.jwk", "new.pem"] {
        bot.run(&["key", "new", file]).expect(0, &["key id"]);
        let first = fs::read(bot.path(file)).unwrap();
        bot.run(&["key", "new", file]).expect(1, &[file]);
        assert_eq!(fs::read(bot.path(file)).unwrap(), first);
    }

    sign_with("key = 'old.jwk'");
    check().expect(1, &["404"]);
    publish();
    check().expect(0, &["object to nothing"]);
    sign_with("key = 'new.pem'\nalso_publish = ['old.jwk']");
    check().expect(1, &["would object:"]);
    publish();
    check().expect(0, &[]);
    let keys = &bot.json(&["key", "directory"]).rows()[0]["keys"];
    assert!(keys.as_array().unwrap().len() == 2 && keys[0].get("d").is_none());
    bot.run(&["key", "card"]).expect(0, &["\"rfc9309-product-token\": \"ExampleBot\""]);
}

#[test]
fn each_site_is_signed_for_as_the_policy_says() {
    let shops @ [general, own, issued] = &[0, 0, 0].map(Shop::start);
    let bot = Bot::new(&format!(
        "[signing]\nkey = 'bot.jwk'\nagent = 'https://bot.example'\nform = 'dictionary'\n\
         [[site]]\nhost = '{}'\nsign_form = 'string'\nsign_cover = ['@path']\n\
         [[site]]\nhost = '{}'\nsignature_headers_env = 'ISSUED'",
        own.host(),
        issued.host()
    ));
    bot.run(&["key", "new", "bot.jwk"]).expect(0, &[]);
    let mut fetch = bot.command(&["-v", "fetch"]);
    fetch.args(shops.iter().map(|shop| shop.url("/")));
    Ran::of(fetch.spawn().unwrap()).expect(2, &["signature_headers_env", "not set"]);
    let signature = format!("sig1=:{}AA==:", "c2VjcmV0".repeat(11).split_at(84).0);
    let headers = format!("Signature-Input: sig1=(\"@authority\")\nSignature: {signature}");
    let ran = Ran::of(fetch.env("ISSUED", headers).spawn().unwrap()).expect(0, &[]);
    assert!(!ran.errors.contains("c2VjcmV0"));

    let header = |shop: &Shop, name| shop.log()[1].header(name).unwrap().to_owned();
    assert!(header(general, "signature-agent").starts_with("sig1=\"https://bot.example/"));
    assert_eq!(header(own, "signature-agent"), "\"https://bot.example\"");
    assert!(header(own, "signature-input").contains("@path"));
    assert!(!header(general, "signature-input").contains("@path"));
    assert_eq!(header(issued, "signature"), signature);
}
