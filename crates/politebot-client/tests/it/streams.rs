//! TLS, streaming bodies, and users' own builders.

use std::io::Read;

use http_body_util::BodyExt;
use mock_shop::{Certificate, Reply, Shop};
use politebot_client::tower::PoliteLayer;
use politebot_client::{Client, Resolver, SetupError, blocking, reqwest, ureq};
use politebot_gate::{Gate, Request};
use tower::{Layer, ServiceExt};

use crate::adapters::{hyper_client, reqwest_client};
use crate::{AGENT, Adapter, Scene};

const LONG: usize = 8 << 20;

fn is_busy(gate: &Gate, shop: &Shop) -> bool {
    let wait = gate.operator().status(&shop.host().parse().unwrap()).unwrap().wait;
    wait.is_some_and(|wait| wait.reason.to_string().contains("under way"))
}

fn shop_with_long_page(scene: &Scene) -> (Shop, Gate) {
    let shop = scene.shop(0);
    shop.route("/long", Reply::ok(vec![b'x'; LONG]));
    (shop, scene.gate(|_| {}))
}

#[tokio::test]
async fn https_works_with_a_trusted_certificate_and_only_then() {
    let (scene, certificate) = (Scene::new(Adapter::Reqwest), Certificate::generate());
    let shop = Shop::builder().tls(&certificate).start(1);
    let url = shop.url("/products/p0");
    assert!(url.starts_with("https://"));
    let stranger = Client::with_builder(scene.gate(|_| {}), reqwest::Client::builder()).unwrap();
    assert!(
        stranger.get(&url).await.unwrap_err().reason().contains("certificate")
            && shop.log().is_empty()
    );

    let trusted = reqwest::Certificate::from_pem(certificate.pem.as_bytes()).unwrap();
    let client = Client::with_builder(
        scene.gate(|_| {}),
        reqwest::Client::builder().tls_certs_only([trusted]),
    )
    .unwrap();
    assert!(client.get(&url).await.unwrap().text().contains("Model p0"));

    let roots = [ureq::tls::Certificate::from_pem(certificate.pem.as_bytes()).unwrap()];
    let tls = ureq::tls::TlsConfig::builder().root_certs(roots.into()).build();
    let client = blocking::Client::with_parts(scene.gate(|_| {}), tls, Resolver::default());
    assert!(client.get(&url).unwrap().text().contains("Model p0"));
}

#[tokio::test]
async fn a_users_builder_cannot_make_the_client_impolite() {
    let scene = Scene::new(Adapter::Reqwest);
    let (shop, proxy) = (scene.shop(2), scene.shop(0));
    shop.route("/moved", Reply::redirect("/private"));
    let builder =
        reqwest::Client::builder().user_agent("Mozilla/5.0").cookie_store(true).referer(true);
    let builder = builder
        .redirect(reqwest::redirect::Policy::limited(9))
        .proxy(reqwest::Proxy::all(proxy.url("")).unwrap());
    let client = Client::with_builder(scene.gate(|_| {}), builder).unwrap();
    client.get(&shop.url("/products/p0")).await.unwrap();
    assert_eq!(client.get(&shop.url("/moved")).await.unwrap_err().outcome(), "denied");
    assert_eq!((shop.log().len(), proxy.log().len()), (3, 0));
    assert!(
        shop.log()
            .iter()
            .all(|hit| hit.header("user-agent") == Some(AGENT) && hit.header("cookie").is_none())
    );

    for name in ["cookie", "authorization"] {
        let builder = reqwest::Client::builder()
            .default_headers([(name.parse().unwrap(), "a".parse().unwrap())].into_iter().collect());
        assert!(
            matches!(Client::with_builder(scene.gate(|_| {}), builder), Err(SetupError::Header(found)) if found == name)
        );
    }
}

#[tokio::test]
async fn a_reqwest_stream_holds_the_site_until_it_ends() {
    let (shop, gate) = shop_with_long_page(&Scene::new(Adapter::Reqwest));
    let (response, mut rest) = reqwest_client(gate.clone())
        .stream(Request::get(&shop.url("/long")).unwrap())
        .await
        .unwrap();
    let mut length = response.body.len();
    assert!(length < LONG && is_busy(&gate, &shop));
    while let Some(chunk) = rest.chunk().await.unwrap() {
        length += chunk.len();
    }
    assert!(length == LONG && !is_busy(&gate, &shop));
}

#[test]
fn a_blocking_stream_holds_the_site_until_it_ends() {
    let (shop, gate) = shop_with_long_page(&Scene::new(Adapter::Blocking));
    let (_, mut body) = blocking::Client::with_gate(gate.clone())
        .stream(Request::get(&shop.url("/long")).unwrap())
        .unwrap();
    assert!(is_busy(&gate, &shop));
    assert_eq!(body.read_to_end(&mut Vec::new()).unwrap(), LONG);
    assert!(!is_busy(&gate, &shop));
}

#[tokio::test]
async fn a_tower_body_holds_the_site_until_it_ends_or_is_dropped() {
    let (shop, gate) = shop_with_long_page(&Scene::new(Adapter::Tower));
    let service = PoliteLayer::new(gate.clone()).layer(hyper_client(Resolver::new(gate.policy())));
    let get = || {
        service
            .clone()
            .oneshot(http::Request::get(shop.url("/long")).body(Default::default()).unwrap())
    };
    let response = get().await.unwrap();
    assert!(is_busy(&gate, &shop));
    assert_eq!(response.into_body().collect().await.unwrap().to_bytes().len(), LONG);
    assert!(!is_busy(&gate, &shop));
    drop(get().await.unwrap());
    assert!(!is_busy(&gate, &shop));
    assert_eq!(gate.operator().status(&shop.host().parse().unwrap()).unwrap().used.day, 3);
}
