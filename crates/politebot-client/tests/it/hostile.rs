//! Each of these ends with an error that names the limit, and leaves the site free.

use std::time::Duration;

use mock_shop::{Reply, gzip};

use crate::{Adapter, Scene};

crate::for_all_adapters![
    endless_and_expanding_bodies_hit_a_limit,
    silence_and_dripping_time_out,
    huge_and_odd_heads_fail,
    an_endless_robots_is_cut
];

fn failure(scene: &Scene, reply: Reply, timeout: Duration) -> String {
    let (shop, bot) = (scene.shop(0), scene.bot(|policy| policy.network.timeout = timeout));
    // The short time-outs are real ones, and are not meant for robots.txt.
    let has_robots = |_| {
        scene.clock.skip(Duration::from_secs(3601)) && bot.get(&shop.url("/robots.txt")).is_ok()
    };
    assert!((0..20).any(has_robots));
    shop.route("/trap", reply);
    let error = bot.get(&shop.url("/trap")).unwrap_err();
    assert_eq!(error.outcome(), "failed", "{error}");
    let wait = bot.gate.operator().status(&shop.host().parse().unwrap()).unwrap().wait.unwrap();
    assert!(wait.reason.to_string().contains("back-off"), "{wait:?}");
    error.reason()
}

fn endless_and_expanding_bodies_hit_a_limit(scene: Scene) {
    let (zeros, patience) = (vec![0; 1 << 20], Duration::from_secs(120));
    let bomb = Reply {
        repeat: Some(Duration::ZERO),
        ..Reply::ok(gzip(&zeros)).header("content-encoding", "gzip")
    };
    assert!(failure(&scene, bomb, patience).contains("limit of"));
    // The layer streams, so its limit is far higher and memory is the reader's affair.
    if scene.adapter != Adapter::Tower {
        let endless = Reply { repeat: Some(Duration::ZERO), ..Reply::ok(zeros) };
        assert!(failure(&scene, endless, patience).contains("limit of 16 MiB"));
    }
}

fn silence_and_dripping_time_out(scene: Scene) {
    let silent = Reply { delay: Duration::from_secs(60), ..Reply::ok("late") };
    let dripping = Reply { repeat: Some(Duration::from_millis(10)), ..Reply::ok("x") };
    for reply in [silent, dripping] {
        let reason = failure(&scene, reply, Duration::from_millis(150));
        let expected = if scene.adapter == Adapter::Own {
            "timeout"
        } else {
            "within 150ms (network.timeout)"
        };
        assert!(reason.contains(expected), "{reason}");
    }
}

fn huge_and_odd_heads_fail(scene: Scene) {
    let patience = Duration::from_secs(120);
    let reason = failure(&scene, Reply::ok("").header("x-filler", &"a".repeat(2 << 20)), patience);
    assert!(reason.contains("header"), "{reason}");
    assert!(failure(&scene, Reply::status(304), patience).contains("not conditional"));
    assert!(
        failure(&scene, Reply::ok("?").header("content-encoding", "zstd"), patience)
            .contains("not asked for")
    );
    assert!(failure(&scene, Reply::status(999), patience).contains("999"));
}

fn an_endless_robots_is_cut(scene: Scene) {
    let (shop, bot) = (scene.shop(1), scene.bot(|_| {}));
    shop.route(
        "/robots.txt",
        Reply {
            repeat: Some(Duration::ZERO),
            ..Reply::ok("User-agent: *\nDisallow: /a\n".repeat(1000))
        },
    );
    assert_eq!(
        ["/a", "/products/p0"].map(|path| bot.outcome(&shop.url(path))),
        ["denied", "fetched"]
    );
}
