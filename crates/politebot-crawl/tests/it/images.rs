use mock_shop::{Reply, Shop};
use politebot_crawl::{Crawl, Outcome};
use politebot_gate::Kind;

use crate::{DAY, HOUR, Ran, Scene, person};

impl Scene {
    fn run_with_images(&self) -> Ran {
        self.clock.skip(HOUR);
        let mut ran =
            self.drive(Crawl::new(&self.client(), &self.shop.host()).unwrap().with_images());
        ran.reports.retain(|report| report.kind == Kind::Image);
        ran
    }

    /// Gives the shop a feed with one product for each image, and returns the host that has them.
    fn with_images_elsewhere(&mut self, paths: &[&str]) -> Shop {
        let clock = self.clock.clone();
        let host = Shop::builder().clock(move || clock.now()).start(0);
        let row = |(id, path): (usize, &&str)| format!("{id},Buggy,5.00,{}\n", host.url(path));
        let rows: String = paths.iter().enumerate().map(row).collect();
        self.shop
            .route("/feed.csv", Reply::ok(format!("id,title,price,image_link\n{rows}")).tagged());
        self.list_site(&format!("feed = '{}'", self.shop.url("/feed.csv")));
        host
    }
}

#[test]
fn images_come_once_each_also_for_pages_that_an_earlier_run_took() {
    let scene = Scene::new(2);
    scene.run();
    assert!(!scene.shop.paths().iter().any(|path| path.starts_with("/img/")));

    let ran = scene.run_with_images();
    assert_eq!(scene.shop.paths()[2..], ["/img/p0.jpg", "/img/p1.jpg"]);
    assert_eq!(
        (ran.news(), ran.summary.images),
        (vec!["new p0.jpg".into(), "new p1.jpg".into()], 2)
    );
    assert!(ran.reports[0].page.as_ref().unwrap().body.ends_with(b"/img/p0.jpg"));

    scene.shop.catalogue().set("/products/p1", "9.00", Some("2026-12-24T09:00:00Z"));
    assert!(scene.run_with_images().reports.is_empty());
    assert_eq!(scene.shop.paths()[2..], ["/products/p1"]);
}

#[test]
fn the_image_hosts_own_robots_txt_and_budget_hold_and_the_next_run_carries_on() {
    let mut scene = Scene::new(0);
    let paths = ["/img/a", "/private/b", "/img/a#zoom", "/img/c", "/img/d", "/img/e"];
    let host = scene.with_images_elsewhere(&paths);
    scene.policy += &format!("\n[[site]]\nhost = '{}'\npace.per_day = 3", host.host());
    let ran = scene.run_with_images();
    assert_eq!(ran.news(), ["new a", "denied b", "new c", "deferred d"]);
    assert_eq!((ran.summary.images_remaining, &ran.summary.obstacle), (2, &None));
    assert_eq!(host.paths(), ["/robots.txt", "/img/a", "/img/c"]);
    assert!(host.gaps().iter().all(|gap| gap.as_millis() >= 7500));

    scene.clock.skip(DAY);
    assert_eq!(scene.run_with_images().news(), ["denied b", "new d", "new e"]);
}

#[test]
fn a_site_has_no_say_in_a_file_name() {
    let mut scene = Scene::new(0);
    let answers = [
        ("/..%2f..%2f.bashrc", "image/jpeg", "jpg"),
        ("/shell.php", "image/../../x", "bin"),
        ("/logo.svg", "image/svg+xml", "bin"),
        ("/photo.PNG", "binary/octet-stream", "png"),
        ("/photo.html", "IMAGE/WebP; q=1", "webp"),
    ];
    let host = scene.with_images_elsewhere(&answers.map(|(path, ..)| path));
    for (path, media_type, _) in answers {
        let reply = Reply::ok("pixels").header("content-type", media_type);
        host.route(path, reply.header("content-disposition", "attachment; filename=../x"));
    }
    let reports = scene.run_with_images().reports;
    assert_eq!(reports.len(), answers.len());
    for (report, (.., extension)) in reports.iter().zip(answers) {
        let (stem, found) = report.file_name.as_ref().unwrap().split_once('.').unwrap();
        assert!(stem.chars().all(|c| c.is_ascii_hexdigit() || c == '-') && found == extension);
    }
}

#[test]
fn missing_images_rest_and_failing_ones_go_last() {
    let mut scene = Scene::new(0);
    let host = scene.with_images_elsewhere(&["/e0", "/e1", "/e2", "/gone", "/page", "/img/a"]);
    for path in ["/e0", "/e1", "/e2"] {
        host.route(path, Reply::status(500));
    }
    host.route("/page", Reply::ok("<h1>Not found</h1>").header("content-type", "text/html"));
    scene.policy.insert_str(0, "pace.backoff = '1s'\n");
    assert_eq!(scene.run_with_images().summary.images, 0);
    assert_eq!(scene.run_with_images().news()[..3], ["failed gone", "failed page", "new a"]);
    host.clear_log();
    scene.run_with_images();
    assert!(host.paths()[1..].iter().all(|path| path.starts_with("/e")), "{:?}", host.paths());
}

#[test]
fn an_opt_out_takes_the_images_down_and_no_more_are_requested() {
    let mut scene = Scene::new(0);
    let host = scene.with_images_elsewhere(&["/img/a"]);
    let saved = scene.run_with_images().reports.remove(0);
    scene.client().operator().opt_out(&scene.shop.host().parse().unwrap(), &person()).unwrap();
    host.clear_log();
    let removed = scene.run_with_images().reports.remove(0);
    assert_eq!((removed.outcome, removed.file_name), (Outcome::Removed, saved.file_name));
    assert!(scene.run_with_images().reports.is_empty() && host.log().is_empty());
}
