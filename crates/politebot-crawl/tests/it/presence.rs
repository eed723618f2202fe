use mock_shop::Reply;
use politebot_client::block_on;
use politebot_crawl::{Found, Presence};

use crate::Scene;

fn check(presence: &mut Presence<politebot_client::blocking::Client>, url: &str) -> &'static str {
    match block_on(presence.check(url)) {
        Ok(Found::Present(_)) => "present",
        Ok(Found::Gone(_)) => "gone",
        Err(error) => error.outcome(),
    }
}

#[test]
fn only_a_clear_sign_means_gone() {
    let scene = Scene::new(1);
    let mut presence = Presence::new(&scene.client());
    let asked = "/de/toys/cars/buggy";
    scene.shop.intercept(move |hit| {
        (hit.path != asked && hit.path != "/robots.txt").then(|| Reply::ok(""))
    });
    let redirects = |word, targets: &[&str]| {
        targets.iter().map(|target| (Reply::redirect(target), word)).collect::<Vec<_>>()
    };
    let gone = redirects(
        "gone",
        &[
            "/",
            "/de/",
            "/index.php",
            "/?utm=1",
            "/de/toys/cars/",
            "/collections/all",
            "/kategorie/autos/",
            "/shop",
        ],
    );
    let present = redirects(
        "present",
        &[
            "/de/toys/cars/buggy-2",
            "/buggy",
            "/collections/cars/products/racer",
            "/?p=7",
            "/en/toys/cars/buggy/",
        ],
    );
    let statuses = [
        (200, "present"),
        (404, "gone"),
        (410, "gone"),
        (403, "refused"),
        (451, "failed"),
        (500, "failed"),
    ];
    for (reply, word) in gone
        .into_iter()
        .chain(present)
        .chain(statuses.map(|(status, word)| (Reply::status(status), word)))
    {
        scene.shop.clear_log();
        scene.shop.route(asked, reply.clone());
        assert_eq!(check(&mut presence, &scene.shop.url(asked)), word, "{reply:?}");
        let requests: Vec<_> =
            scene.shop.log().into_iter().filter(|hit| hit.path != "/robots.txt").collect();
        assert!(
            requests.iter().all(|hit| hit.method == "HEAD")
                && (word != "gone" || requests.len() == 1),
            "{requests:?}"
        );
    }
}

#[test]
fn a_site_without_head_is_asked_by_get_from_then_on() {
    for status in [405, 501] {
        let scene = Scene::new(1);
        scene.shop.intercept(move |hit| (hit.method == "HEAD").then(|| Reply::status(status)));
        let mut presence = Presence::new(&scene.client());
        assert_eq!(
            ["/products/p0", "/products/old"]
                .map(|path| check(&mut presence, &scene.shop.url(path))),
            ["present", "gone"]
        );
        assert_eq!(
            scene.shop.log().iter().map(|hit| &*hit.method).collect::<Vec<_>>(),
            ["GET", "HEAD", "GET", "GET"]
        );
    }
}

#[test]
fn a_products_shorter_address_is_no_category() {
    let scene = Scene::new(0);
    let mut presence = Presence::new(&scene.client());
    for (from, to, word) in [
        ("/p/123/buggy", "/p/123", "present"),
        ("/toys/123/buggy", "/toys/123", "present"),
        ("/products/buggy/red", "/products/buggy", "present"),
        ("/item/77", "/c/strollers/buggy-77.html", "present"),
        ("/item/78", "/product-category/toys/cars", "gone"),
        ("/shop/toys/buggy", "/shop/toys", "gone"),
    ] {
        scene.shop.route(from, Reply::redirect(to));
        scene.shop.route(to, Reply::ok(""));
        assert_eq!(check(&mut presence, &scene.shop.url(from)), word, "{from}");
    }
}
