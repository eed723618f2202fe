use mock_shop::{Reply, Shop, gzip};

use crate::Scene;

/// Serves an index whose children list these products.
fn serve_index(scene: &Scene, children: &[(&str, &[usize])]) {
    let mut catalogue = scene.shop.catalogue();
    let index = catalogue.index(&children.iter().map(|(path, _)| *path).collect::<Vec<_>>());
    catalogue.routes.insert("/sitemap.xml".into(), Reply::ok(index).tagged());
    for (path, products) in children {
        let child = catalogue.sitemap(products.iter().map(|n| format!("/products/p{n}")));
        catalogue.routes.insert((*path).into(), Reply::ok(gzip(child.as_bytes())).tagged());
    }
}

#[test]
fn a_304_on_the_index_says_nothing_of_its_children_and_renaming_them_changes_nothing() {
    let scene = Scene::new(3);
    serve_index(&scene, &[("/a.xml.gz", &[0]), ("/b.xml.gz", &[1])]);
    assert_eq!(scene.run().news(), ["new p0", "new p1"]);
    serve_index(&scene, &[("/a.xml.gz", &[0]), ("/b.xml.gz", &[2])]);
    assert_eq!(scene.run().news(), ["removed p1", "new p2"]);
    assert_eq!(
        scene.shop.log().iter().map(|hit| hit.status).collect::<Vec<_>>(),
        [200, 304, 304, 200, 200]
    );
    serve_index(&scene, &[("/c.xml?from=1&amp;to=9", &[2, 0])]);
    let child = scene.shop.catalogue().routes["/c.xml?from=1&amp;to=9"].clone();
    scene.shop.route("/c.xml?from=1&to=9", child);
    assert!(scene.run().news().is_empty());
    assert_eq!(
        politebot_store::Store::scan(&scene.store, "sitemap/", "").unwrap().len(),
        2,
        "old children are forgotten"
    );
}

#[test]
fn a_broken_child_removes_nothing() {
    let scene = Scene::new(3);
    serve_index(&scene, &[("/a.xml", &[0]), ("/b.xml", &[1, 2])]);
    scene.run();
    let whole = scene.shop.catalogue().sitemap(["/products/p1", "/products/p2"]);
    for (reply, cause) in [
        (Reply::ok(&whole[..whole.len() - 60]), "truncated"),
        (Reply::ok("<html><body>Sorry, maintenance</body></html>"), "not a sitemap"),
        (Reply::status(404), "404"),
        (Reply::status(500), "500"),
        (Reply::redirect("/private/b.xml"), "robots.txt line"),
    ] {
        scene.shop.route("/b.xml", reply);
        let ran = scene.run();
        assert!(
            ran.summary.removed == 0
                && ran.summary.obstacle.is_some()
                && ran.reasons().contains(cause),
            "{}",
            ran.reasons()
        );
    }
    scene.shop.route("/sitemap.xml", Reply::ok("<urlset></urlset>"));
    assert_eq!(scene.run().news(), ["failed "]);
}

#[test]
fn without_a_sitemap_line_the_usual_address_is_tried_and_its_lack_is_told() {
    let scene = Scene::new(1);
    scene.shop.route("/robots.txt", Reply::status(404));
    assert_eq!(scene.run().news(), ["new p0"]);
    for reply in [Reply::status(404), Reply::redirect("/")] {
        scene.shop.route("/sitemap.xml", reply);
        let ran = scene.run();
        assert!(
            ran.reports.len() == 1 && ran.reasons().contains("the shop has no sitemap"),
            "{}",
            ran.reasons()
        );
    }
}

#[test]
fn a_sitemap_may_live_elsewhere_but_other_sites_pages_are_not_followed() {
    let (scene, host) = (Scene::new(1), Shop::start(1));
    scene.shop.route("/robots.txt", Reply::ok(format!("Sitemap: {}", host.url("/shop.txt"))));
    host.route(
        "/shop.txt",
        Reply::ok(format!(
            "{}\n{}\n",
            scene.shop.url("/products/p0#top"),
            host.url("/products/p0")
        )),
    );
    let ran = scene.run();
    assert_eq!((ran.news(), ran.summary.out_of_scope), (vec!["new p0".into()], 1));
    assert_eq!(host.paths(), ["/robots.txt", "/shop.txt"]);
    host.route("/shop.txt", Reply::ok(host.url("/products/p0")));
    assert!(scene.run().reasons().contains("only other sites' pages"));
}

#[test]
fn narrowing_the_scope_removes_nothing() {
    let mut scene = Scene::new(4);
    serve_index(&scene, &[("/products.xml", &[0, 1, 2]), ("/blog.xml", &[3])]);
    scene.run();
    scene.policy = "scope = { sitemaps = ['*product*'], pages = ['/products/p0', '/products/p1', '/products/p3'] }".into();
    assert!(scene.run().news().is_empty() && !scene.shop.paths().contains(&"/blog.xml".into()));
    serve_index(&scene, &[("/products.xml", &[0, 2]), ("/blog.xml", &[3])]);
    assert_eq!(scene.run().news(), ["removed p1"]);
}

#[test]
fn cycles_end_and_endless_indexes_meet_the_limit() {
    let scene = Scene::new(1);
    serve_index(&scene, &[("/a.xml", &[0])]);
    let cycle = scene.shop.catalogue().index(&["/sitemap.xml", "/a.xml", "/deeper"]);
    scene.shop.route("/sitemap.xml", Reply::ok(cycle));
    let catalogue = scene.shop.catalogue().clone();
    scene.shop.intercept(move |hit| {
        hit.path
            .starts_with("/deeper")
            .then(|| Reply::ok(catalogue.index(&[&format!("{}r", hit.path)])))
    });
    let ran = scene.run();
    assert!(
        ran.reasons().contains("limit of 5 levels")
            && ran.summary.new == 1
            && scene.shop.log().len() == 9,
        "{:?}",
        scene.shop.paths()
    );
}

#[test]
fn a_guessed_sitemap_removes_nothing_that_a_named_one_listed() {
    let scene = Scene::new(3);
    let named = Reply::ok(format!("Sitemap: {}", scene.shop.url("/all.txt")));
    let list = |path, products: &[&str]| {
        let urls: Vec<_> =
            products.iter().map(|p| scene.shop.url(&format!("/products/{p}"))).collect();
        scene.shop.route(path, Reply::ok(urls.join("\n")));
    };
    list("/all.txt", &["p0", "p1", "p2"]);
    list("/sitemap.xml", &["p0"]);
    scene.shop.route("/robots.txt", named.clone());
    assert_eq!(scene.run().summary.new, 3);
    for reply in [Reply::ok("<html>Back soon</html>"), Reply::status(404)] {
        scene.shop.route("/robots.txt", reply);
        assert_eq!(scene.run().summary.removed, 0);
    }
    scene.shop.route("/robots.txt", named);
    list("/all.txt", &["p0", "p1"]);
    assert_eq!(scene.run().news().first().unwrap(), "removed p2");
}
