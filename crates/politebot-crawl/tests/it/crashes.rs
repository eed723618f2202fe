use politebot_crawl::Crawl;

use crate::Scene;

/// The application takes the first report, and dies before it asks for the next.
fn crash_after(scene: &Scene, outcome: &str) {
    let mut crawl = Crawl::new(&scene.client(), &scene.shop.host()).unwrap();
    assert_eq!(crawl.blocking().next().unwrap().unwrap().outcome.as_str(), outcome);
}

#[test]
fn a_change_that_the_shop_undoes_after_a_crash_is_undone_in_the_application() {
    for has_feed in [false, true] {
        let mut scene = Scene::new(2);
        if has_feed {
            scene.list_site(&format!("feed = '{}'", scene.shop.url("/feed.tsv")));
        }
        scene.run();
        let before = scene.shop.catalogue().items.clone();
        let undo = || {
            scene.shop.catalogue().items = before.clone();
            scene.run().news()
        };

        scene.shop.catalogue().set("/products/p7", "1.00", None);
        crash_after(&scene, "new");
        assert_eq!(undo(), ["removed p7"]);
        scene.shop.catalogue().set("/products/p1", "1.00", Some("2026-12-24T09:00:00Z"));
        crash_after(&scene, "changed");
        assert_eq!(undo(), ["changed p1"]);
        scene.shop.catalogue().items.remove("/products/p1");
        crash_after(&scene, "removed");
        assert_eq!(undo(), ["new p1"]);
    }
}
