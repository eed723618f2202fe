use mock_shop::{Reply, Shop};

use crate::{DAY, Scene, person};

const BAN: &str = "You may not use any robot or scraper to access this site";

fn checking_terms() -> Scene {
    Scene { policy: "terms.check = true".into(), ..Scene::new(1) }
}

fn terms(text: &str) -> Reply {
    let filler = "<p>These terms of service govern your use of this website. Liability and warranty follow the law.</p>".repeat(20);
    Reply::ok(format!(
        "<title>Terms of service</title><h1>Terms of service</h1>{filler}<p>{text}</p>"
    ))
}

#[test]
fn a_ban_stops_the_site_and_is_judged_again_only_when_it_changes() {
    let scene = checking_terms();
    scene.shop.route("/terms", terms(BAN));
    let reasons = scene.run().reasons();
    assert!(reasons.contains(BAN), "{reasons}");
    assert_eq!(scene.shop.paths(), ["/robots.txt", "/", "/terms"]);
    scene.client().operator().resume(&scene.shop.host().parse().unwrap(), &person()).unwrap();
    assert!(scene.run().summary.new == 1 && !scene.shop.paths().contains(&"/terms".into()));

    assert!(
        scene.run_after(30 * DAY).summary.obstacle.is_none()
            && scene.shop.paths().contains(&"/terms".into())
    );
    scene.shop.route("/terms", terms("Automated scraping of this site is strictly prohibited."));
    assert!(
        scene.run_after(30 * DAY).reasons().contains("strictly prohibited")
            && scene.requested().is_empty()
    );
}

#[test]
fn the_usual_addresses_are_tried_and_missing_terms_are_reported() {
    let scene = checking_terms();
    let ran = scene.run();
    assert!(
        ran.reasons().contains("terms of use were not found") && ran.summary.new == 1,
        "{}",
        ran.reasons()
    );
    scene.shop.route(politebot_terms::USUAL_PATHS[1], terms(BAN));
    assert!(scene.run_after(30 * DAY).reasons().contains(BAN));
}

#[test]
fn products_wait_while_the_terms_fail_and_a_permission_needs_no_terms() {
    let mut scene = checking_terms();
    scene.list_site("terms_url = '/agb'");
    scene.shop.route("/agb", Reply::status(503));
    assert!(scene.run().reasons().contains("503") && scene.requested().is_empty());
    scene.policy += "\npermission = { by = 'the owner', on = 2027-01-02, covers = ['terms'] }";
    assert!(scene.run().summary.new == 1 && !scene.shop.paths().contains(&"/agb".into()));
}

#[test]
fn terms_that_the_bot_may_not_or_cannot_read_wait_for_a_person() {
    for (path, reply, why) in [
        ("/private/terms", terms("Be kind."), "robots.txt line"),
        ("/terms.pdf", Reply::ok("%PDF-1.7"), "not in plain text or HTML"),
        ("/app", Reply::ok("<nav>Home</nav>Loading<script src=a.js></script>"), "a script"),
    ] {
        let scene = checking_terms();
        scene.shop.route(
            "/",
            Reply::ok(format!("<a href=/agb>AGB</a> <a href='{path}'>Terms of service</a>")),
        );
        scene.shop.route("/agb", terms("Be kind."));
        scene.shop.route(path, reply);
        let reasons = scene.run().reasons();
        assert!(reasons.contains("a person has to read") && reasons.contains(why), "{reasons}");
        assert!(scene.requested().is_empty());
        scene.client().operator().resume(&scene.shop.host().parse().unwrap(), &person()).unwrap();
        assert_eq!(scene.run().summary.new, 1);
        assert!(scene.run_after(30 * DAY).summary.obstacle.is_none());
    }
}

#[test]
fn a_home_page_is_not_taken_for_harmless_terms() {
    let mut scene = checking_terms();
    scene.list_site("terms_url = '/agb'");
    scene.shop.route("/agb", Reply::redirect("/"));
    assert!(scene.run().reasons().contains("it holds no terms"));
}

#[test]
fn a_redirect_does_not_slip_past_another_shops_terms() {
    let (scene, other) = (checking_terms(), Shop::start(1));
    scene.shop.route("/products/p0", Reply::redirect(&other.url("/products/p0")));
    assert!(scene.run().reasons().contains(&format!("of {} have not been read", other.host())));
    assert!(other.log().is_empty());
}
