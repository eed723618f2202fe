use mock_shop::{Reply, Shop, gzip};
use politebot_crawl::Crawl;

use crate::{DAY, Scene, person};

fn with_feed(products: usize) -> Scene {
    let mut scene = Scene::new(products);
    scene.list_site(&format!("feed = '{}'", scene.shop.url("/feed.tsv")));
    scene
}

#[test]
fn a_feed_is_diffed_by_product_and_no_page_is_read() {
    let scene = with_feed(3);
    assert_eq!(scene.run().news(), ["new p0", "new p1", "new p2"]);
    assert_eq!(scene.run().news(), ["unchanged [feed]"]);
    scene.shop.catalogue().set("/products/p1", "12.00", None);
    scene.shop.catalogue().set("/products/p7", "12.00", None);
    scene.shop.catalogue().items.remove("/products/p2");
    let ran = scene.run();
    assert_eq!(
        (ran.news(), ran.summary.unchanged),
        (["changed p1", "new p7", "removed p2"].map(String::from).into(), 1)
    );
    assert_eq!(ran.reports[2].products[0].id.as_deref(), Some("p2"));
    assert_eq!(scene.shop.paths(), ["/robots.txt", "/feed.tsv"]);
}

#[test]
fn a_failed_truncated_or_empty_feed_removes_nothing() {
    let scene = with_feed(3);
    scene.run();
    let whole = scene.shop.catalogue().feed();
    let packed = gzip(whole.as_bytes());
    for reply in [
        Reply::status(404),
        Reply::status(503),
        Reply::ok(""),
        Reply::ok(whole.lines().next().unwrap()).tagged(),
        Reply::ok("<html><body>Please log in</body></html>"),
        Reply::ok(&packed[..packed.len() - 30]).tagged(),
        Reply::ok(&whole[..100]).header("content-length", "9999"),
    ] {
        scene.shop.route("/feed.tsv", reply);
        for ran in [scene.run(), scene.run()] {
            assert!(
                ran.summary.removed == 0
                    && ran.summary.obstacle.is_some()
                    && scene.requested().is_empty(),
                "{:?}",
                ran.news()
            );
        }
    }
}

#[test]
fn a_bad_row_costs_no_other_and_is_not_removed() {
    let mut scene = with_feed(0);
    let serve = |scene: &Scene, rows: &str| {
        scene.shop.route("/feed.tsv", Reply::ok(format!("Nummer;Name;VK\n{rows}")).tagged())
    };
    scene.policy += "\ncolumns = { id = 'Nummer', price = 'VK' }";
    serve(&scene, "a;A;5\nb;B;6\nc;C;7\n");
    assert_eq!(scene.run().summary.new, 3);
    serve(&scene, "a;A;1.299\nb;B;8\nb;B again;9\n");
    let ran = scene.run();
    assert_eq!((ran.summary.failed, ran.summary.changed, ran.summary.removed), (2, 1, 1));
    assert!(
        ran.reasons().contains("row 2")
            && ran.reasons().contains("locale")
            && ran.reasons().contains("more than once")
    );
    assert_eq!(scene.run().reports[0].notes, ["rows that are still left out as bad: 2"]);
    scene.policy += "\nlocale = 'de-DE'";
    assert_eq!(
        scene.run().reports[0].products[0].price.unwrap().to_string(),
        "1299",
        "the same file is read again"
    );
}

#[test]
fn a_sale_starts_even_though_the_feed_is_unchanged() {
    let scene = with_feed(0);
    let feed = "id\ttitle\tprice\tsale_price\tsale_price_effective_date\na\tA\t10.00 EUR\t8.00 EUR\t2027-01-04T00:00Z/2027-01-05T00:00Z\n";
    scene.shop.route("/feed.tsv", Reply::ok(feed).tagged());
    let price = |pause| {
        scene.run_after(pause).reports[0]
            .products
            .first()
            .map(|product| product.price.unwrap().to_string())
    };
    assert_eq!(
        [DAY / 24, DAY, DAY, DAY].map(price),
        [Some("10.00"), None, Some("8.00"), Some("10.00")].map(|price| price.map(String::from))
    );
}

#[test]
fn a_crash_in_a_long_feed_loses_no_product() {
    let scene = with_feed(5000);
    let mut crashing = Crawl::new(&scene.client(), &scene.shop.host()).unwrap();
    let mut taken: Vec<String> =
        crashing.blocking().take(2500).map(|report| report.unwrap().url).collect();
    drop(crashing);
    let rest = scene.run().reports;
    assert!(rest.len() < 5000, "what was stored does not come again");
    taken.extend(rest.into_iter().map(|report| report.url));
    assert_eq!(taken.iter().collect::<std::collections::HashSet<_>>().len(), 5000);
}

#[test]
fn a_feed_elsewhere_or_on_disk_ends_with_the_shops_opt_out() {
    let (network, file) = (Shop::start(2), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, network.catalogue().feed()).unwrap();
    for source in [network.url("/feed.tsv"), file.path().display().to_string()] {
        let mut scene = Scene::new(0);
        scene.list_site(&format!("feed = '{source}'"));
        assert_eq!(scene.run().news(), ["new p0", "new p1"]);
        let (operator, site) = (scene.client().operator(), scene.shop.host().parse().unwrap());
        operator.opt_out(&site, &person()).unwrap();
        network.clear_log();
        assert_eq!(scene.run().news(), ["denied ", "removed p0", "removed p1"]);
        assert!(network.log().is_empty() && scene.shop.log().is_empty());
        operator.resume(&site, &person()).unwrap();
        assert_eq!(scene.run().summary.new, 2);
    }
}

#[test]
fn rows_of_an_overtaken_run_are_put_right() {
    for newer_ends_first in [true, false] {
        let scene = with_feed(2);
        let start = || {
            let mut crawl = Crawl::new(&scene.client(), &scene.shop.host()).unwrap();
            crawl.blocking().next();
            crawl
        };
        let older = start();
        scene.shop.catalogue().set("/products/p1", "20.00", None);
        scene.shop.catalogue().set("/products/p7", "20.00", None);
        let mut runs = [older, start()];
        runs.rotate_left(newer_ends_first.into());
        let mut reports = Vec::from_iter(runs.into_iter().flat_map(|run| scene.drive(run).reports));
        reports.extend(scene.run().reports);
        assert_eq!(scene.shop.log().last().unwrap().status, 200);
        let last = reports.iter().rfind(|report| report.url.ends_with("p1")).unwrap();
        assert_eq!(last.products[0].price.unwrap().to_string(), "20.00");
        assert!(reports.iter().all(|report| report.outcome.as_str() != "removed"));
    }
}
