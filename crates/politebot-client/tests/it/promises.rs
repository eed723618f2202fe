use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use mock_shop::{Reply, Shop, gzip};
use politebot_auth::{Directory, Key, Outcome, Signer, Verifier};
use politebot_gate::policy::{Covers, Permission, SiteSettings, When};
use politebot_gate::{Decision, Denial, Error, SiteState};

use crate::{AGENT, Scene};

crate::for_all_adapters![
    robots_comes_first_and_every_request_is_the_same_bot_at_the_promised_pace,
    robots_rules_and_delay_bind_and_a_denial_names_its_line,
    robots_is_read_again_in_each_run_and_each_day,
    no_page_is_fetched_while_robots_cannot_be_read,
    a_redirected_robots_governs_both_origins,
    each_redirect_is_a_request_of_its_own,
    carts_and_other_methods_are_denied,
    private_addresses_are_denied_by_literal_and_by_name,
    caps_hold_across_restarts,
    retry_after_silences_the_site,
    errors_back_off_and_five_end_the_run,
    refusals_stop_the_site_until_a_person_resumes,
    a_long_challenge_is_never_content,
    compressed_bodies_arrive_decoded,
    every_hop_is_signed_afresh_and_only_where_asked,
    issued_headers_go_to_their_host_alone,
    permission_lifts_disallow_but_not_the_delay,
    reserved_content_is_withheld,
    visit_time_defers,
];

fn seconds(shop: &Shop) -> Vec<u64> {
    shop.gaps().iter().map(Duration::as_secs).collect()
}

fn named(shop: &Shop, host: &str, path: &str) -> String {
    format!("http://{host}:{}{path}", shop.address().port())
}

fn robots_comes_first_and_every_request_is_the_same_bot_at_the_promised_pace(scene: Scene) {
    let (shop, bot) = (scene.shop(2), scene.bot(|_| {}));
    for path in ["/products/p0", "/products/p1"] {
        let request = http::Request::get(shop.url(path))
            .header("user-agent", "Mozilla/5.0")
            .header("cookie", "a=1");
        let page = bot
            .send(request.header("authorization", "Basic eDp5").header("accept-language", "de"))
            .unwrap();
        assert!(String::from_utf8_lossy(page.body()).contains(&path[10..]));
    }
    assert_eq!(bot.get(&shop.url("/missing")).unwrap().status(), 404);
    assert_eq!(shop.paths(), ["/robots.txt", "/products/p0", "/products/p1", "/missing"]);
    assert!(
        shop.gaps().iter().all(|gap| (7500..7600).contains(&gap.as_millis())),
        "{:?}",
        shop.gaps()
    );
    for hit in shop.log() {
        assert_eq!(hit.headers.get_all("user-agent").iter().collect::<Vec<_>>(), [AGENT]);
        assert!(
            ["cookie", "authorization", "referer", "signature"]
                .iter()
                .all(|name| hit.header(name).is_none())
        );
    }
    assert_eq!(shop.log()[1].header("accept-language"), Some("de"));
    assert_eq!((bot.gate.counters().requests, bot.gate.counters().fetched), (4, 3));
}

fn robots_rules_and_delay_bind_and_a_denial_names_its_line(scene: Scene) {
    let (shop, bot) = (scene.shop(2), scene.bot(|_| {}));
    shop.catalogue().robots =
        "User-agent: *\nDisallow: /\n\nUser-agent: examplebot/0.1\nDisallow: /*p1\nCrawl-delay: 20"
            .into();
    assert_eq!(
        bot.get(&shop.url("/products/p1")).unwrap_err().to_string(),
        "denied: robots.txt line 5: Disallow: /*p1"
    );
    bot.get(&shop.url("/products/p0")).unwrap();
    scene.bot(|_| {}).get(&shop.url("/products/p0")).unwrap();
    assert_eq!(seconds(&shop), [20, 20, 20], "the next run's robots.txt keeps the delay too");

    shop.catalogue().robots = "User-agent: *\nCrawl-delay: 99999999999999999999".into();
    let error = scene.bot(|_| {}).get(&shop.url("/products/p0")).unwrap_err();
    assert!(
        matches!(error, Error::Deferred(_)) && error.reason().contains("Crawl-delay"),
        "{error}"
    );
    shop.catalogue().robots.clear();
    scene.clock.skip(Duration::from_secs(86_400));
    assert_eq!(
        scene.bot(|_| {}).outcome(&shop.url("/products/p0")),
        "fetched",
        "a slip can be put right"
    );
}

fn robots_is_read_again_in_each_run_and_each_day(scene: Scene) {
    let (shop, bot) = (scene.shop(1), scene.bot(|_| {}));
    shop.route("/robots.txt", Reply::ok("").header("cache-control", "max-age=31536000"));
    for hours in [0, 23, 1] {
        scene.clock.skip(Duration::from_secs(hours * 3600));
        bot.get(&shop.url("/products/p0")).unwrap();
    }
    scene.bot(|_| {}).get(&shop.url("/robots.txt")).unwrap();
    assert_eq!(
        shop.paths(),
        [
            "/robots.txt",
            "/products/p0",
            "/products/p0",
            "/robots.txt",
            "/products/p0",
            "/robots.txt"
        ]
    );
}

fn no_page_is_fetched_while_robots_cannot_be_read(scene: Scene) {
    let challenge = Reply::ok("<script>_cf_chl_opt={}</script>");
    for (reply, first, tries) in [
        (Reply::status(503), "failed", 2),
        (Reply::status(429), "refused", 2),
        (Reply::status(403), "refused", 1),
        (Reply::close(), "refused", 1),
        (challenge, "refused", 1),
        (Reply::redirect("/robots.txt"), "failed", 6),
        (Reply::redirect("/account/login"), "failed", 1),
    ] {
        let (shop, bot) = (scene.shop(1), scene.bot(|_| {}));
        shop.route("/robots.txt", reply);
        assert_eq!([(); 2].map(|()| bot.outcome(&shop.url("/products/p0"))), [first, "deferred"]);
        assert_eq!(shop.paths(), vec!["/robots.txt"; tries]);
        shop.route("/robots.txt", Reply::status(404));
        scene.clock.skip(Duration::from_secs(301));
        assert_eq!(bot.outcome(&shop.url("/products/p0")), "fetched");
    }
}

fn a_redirected_robots_governs_both_origins(scene: Scene) {
    let (old, new, bot) = (scene.shop(0), scene.shop(0), scene.bot(|_| {}));
    old.route("/robots.txt", Reply::redirect(&new.url("/robots.txt")));
    assert_eq!([&old, &new].map(|shop| bot.outcome(&shop.url("/private"))), ["denied"; 2]);
    assert_eq!([old.paths(), new.paths()], [["/robots.txt"]; 2]);

    let (shop, files) = (scene.shop(0), scene.shop(0));
    shop.route("/robots.txt", Reply::redirect(&files.url("/rules.txt")));
    files.route("/rules.txt", Reply::ok("User-agent: *\nDisallow: /a"));
    assert_eq!(["/a", "/private"].map(|path| bot.outcome(&shop.url(path))), ["denied", "fetched"]);
    assert_eq!(files.paths(), ["/robots.txt", "/rules.txt"]);
}

fn each_redirect_is_a_request_of_its_own(scene: Scene) {
    let (shop, other, bot) = (scene.shop(0), scene.shop(1), scene.bot(|_| {}));
    (0..9).for_each(|n| shop.route(&format!("/hop{n}"), Reply::redirect(&format!("hop{}", n + 1))));
    assert!(bot.get(&shop.url("/hop0")).unwrap_err().reason().contains("more than 5 redirects"));
    assert_eq!(seconds(&shop), [7; 6]);

    shop.clear_log();
    for target in [
        "/private/x",
        "/cart/add",
        "file:///etc/passwd",
        "http://user:pass@shop.example/",
        "http://[",
    ] {
        shop.route("/moved", Reply::redirect(target));
        assert_eq!(bot.outcome(&shop.url("/moved")), "denied", "{target}");
    }
    shop.route("/moved", Reply::redirect(&other.url("/products/p0")));
    let page =
        bot.send(http::Request::get(shop.url("/moved")).header("if-none-match", "\"a\"")).unwrap();
    assert_eq!(
        page.extensions().get::<politebot_gate::Url>().unwrap().as_str(),
        other.url("/products/p0")
    );
    assert_eq!(shop.paths(), ["/moved"; 6]);
    assert_eq!(other.paths(), ["/robots.txt", "/products/p0"]);
    assert!(
        other
            .log()
            .iter()
            .all(|hit| hit.header("if-none-match").is_none() && hit.header("referer").is_none())
    );
}

fn carts_and_other_methods_are_denied(scene: Scene) {
    let (shop, bot) = (scene.shop(1), scene.bot(|_| {}));
    assert_eq!(bot.outcome(&shop.url("/products/p0?add-to-cart=7")), "denied");
    assert!(matches!(
        bot.send(http::Request::post(shop.url("/"))),
        Err(Error::Denied(Denial::Method(_)))
    ));
    assert!(shop.log().is_empty());
    assert!(bot.send(http::Request::head(shop.url("/products/p0"))).unwrap().body().is_empty());
    assert_eq!(shop.log().iter().map(|hit| &hit.method).collect::<Vec<_>>(), ["GET", "HEAD"]);
}

fn private_addresses_are_denied_by_literal_and_by_name(scene: Scene) {
    let (shop, bot) = (scene.shop(1), scene.bot(|policy| policy.network.allow_private = false));
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]", "shop.example"] {
        assert_eq!(
            bot.get(&named(&shop, host, "/")).unwrap_err(),
            Denial::PrivateAddress.into(),
            "{host}"
        );
    }
    assert!(shop.log().is_empty());
    assert_eq!(scene.bot(|_| {}).outcome(&named(&shop, "shop.example", "/")), "fetched");
}

fn caps_hold_across_restarts(scene: Scene) {
    let shop = scene.shop(1);
    let bot = || scene.bot(|policy| (policy.pace.per_day, policy.pace.per_minute) = (7, 2));
    let outcomes = [(); 5].map(|()| bot().outcome(&shop.url("/products/p0")));
    assert_eq!(
        (outcomes, shop.log().len()),
        (["fetched", "fetched", "fetched", "deferred", "deferred"], 7)
    );
    assert!(
        shop.log()
            .windows(3)
            .all(|three| three[2].start > three[0].start + Duration::from_secs(60))
    );
    scene.clock.skip(Duration::from_secs(86_400));
    assert_eq!(bot().outcome(&shop.url("/products/p0")), "fetched");
}

fn retry_after_silences_the_site(scene: Scene) {
    let (shop, bot, seen) = (scene.shop(2), scene.bot(|_| {}), AtomicUsize::new(0));
    shop.intercept(move |_| {
        (seen.fetch_add(1, Ordering::SeqCst) == 1)
            .then(|| Reply::status(429).header("retry-after", "120"))
    });
    bot.get(&shop.url("/products/p0")).unwrap();
    shop.route("/limited", Reply::ok("").header("ratelimit", "\"a\";r=0;t=200"));
    bot.get(&shop.url("/limited")).unwrap();
    shop.route("/closed", Reply::status(503).header("retry-after", "3600"));
    let Err(Error::Deferred(wait)) = bot.get(&shop.url("/closed")) else { panic!("not deferred") };
    assert_eq!((wait.duration.as_secs(), seconds(&shop)), (3600, vec![7, 120, 7, 200]));
    assert_eq!(
        (scene.bot(|_| {}).outcome(&shop.url("/products/p1")), shop.log().len()),
        ("deferred", 5)
    );
}

fn errors_back_off_and_five_end_the_run(scene: Scene) {
    let (shop, bot) = (scene.shop(4), scene.bot(|_| {}));
    shop.answer_pages(Reply::status(500));
    assert_eq!(
        [0, 1, 2, 3].map(|n| bot.outcome(&shop.url(&format!("/products/p{n}")))),
        ["failed", "failed", "failed", "deferred"]
    );
    assert_eq!(
        shop.pages(),
        ["/products/p0", "/products/p0", "/products/p1", "/products/p1", "/products/p2"]
    );
    assert!(
        seconds(&shop)[1..]
            .iter()
            .zip([30, 60, 120, 240])
            .all(|(gap, least)| (least..=least * 11 / 10).contains(gap))
    );
    shop.intercept(|_| None);
    scene.clock.skip(Duration::from_secs(600));
    assert_eq!(bot.outcome(&shop.url("/products/p0")), "deferred");
    assert_eq!(scene.bot(|_| {}).outcome(&shop.url("/products/p0")), "fetched");
    assert_eq!(seconds(&shop).last(), Some(&7));
}

fn refusals_stop_the_site_until_a_person_resumes(scene: Scene) {
    let aws = Reply::status(202).header("x-amzn-waf-action", "challenge");
    for reply in [Reply::status(403), aws, Reply::close(), Reply::redirect("/password")] {
        let shop = scene.shop(1);
        shop.answer_pages(reply);
        let outcomes = [(); 4].map(|()| scene.bot(|_| {}).outcome(&shop.url("/products/p0")));
        assert_eq!((outcomes, shop.log().len()), (["refused", "refused", "refused", "denied"], 6));

        shop.intercept(|_| None);
        scene.clock.skip(Duration::from_secs(400 * 86_400));
        let (bot, site) = (scene.bot(|_| {}), shop.host().parse().unwrap());
        assert_eq!((bot.outcome(&shop.url("/robots.txt")), shop.log().len()), ("denied", 6));
        let status = bot.gate.operator().status(&site).unwrap();
        assert_eq!((status.state, status.evidence.len()), (SiteState::Stopped, 3));
        bot.gate.operator().resume(&site, &Decision::new("operator", "checked").unwrap()).unwrap();
        assert_eq!(bot.outcome(&shop.url("/products/p0")), "fetched");
    }
}

fn a_long_challenge_is_never_content(scene: Scene) {
    let (shop, bot) = (scene.shop(0), scene.bot(|_| {}));
    let page =
        format!("<script id=anubis_challenge></script><style>{}</style>", "a{}".repeat(100_000));
    shop.route("/plain", Reply::ok(page.clone()));
    shop.route("/packed", Reply::ok(gzip(page.as_bytes())).header("content-encoding", "gzip"));
    assert_eq!(["/plain", "/packed"].map(|path| bot.outcome(&shop.url(path))), ["refused"; 2]);
}

fn compressed_bodies_arrive_decoded(scene: Scene) {
    let (shop, bot) = (scene.shop(0), scene.bot(|_| {}));
    let text: String = (0..100_000).map(|n| format!("{n} ")).collect();
    let packed = gzip(text.as_bytes());
    shop.route("/cut", Reply::ok(&packed[..packed.len() - 9]).header("content-encoding", "gzip"));
    shop.route("/short", Reply::ok("half").header("content-length", "8"));
    shop.route("/whole", Reply::ok(packed).header("content-encoding", "gzip"));
    let page = bot.get(&shop.url("/whole")).unwrap();
    assert!(page.body() == text.as_bytes() && !page.headers().contains_key("content-encoding"));
    assert_eq!(["/cut", "/short"].map(|path| bot.outcome(&shop.url(path))), ["failed"; 2]);
}

fn every_hop_is_signed_afresh_and_only_where_asked(scene: Scene) {
    let (asking, plain, key) = (scene.shop(1), scene.shop(1), Key::generate().unwrap());
    let (directory, signer) =
        (Directory::new([key.public()]), Signer::new(key, "https://bot.example").unwrap());
    let bot = || {
        scene.bot(|policy| {
            (policy.signing.signer, policy.signing.when) =
                (Some(signer.clone()), Some(When::Platforms))
        })
    };
    asking.catalogue().robots =
        "# we use Shopify as our ecommerce platform\nUser-agent: *\nCrawl-delay: 100".into();
    asking.route("/a", Reply::redirect("/b"));
    asking.route("/b", Reply::redirect(&plain.url("/products/p0")));
    bot().get(&asking.url("/a")).unwrap();
    bot().get(&asking.url("/products/p0")).unwrap();

    let verifier = Verifier::new()
        .with_replay_cache(10)
        .with_skew(Duration::ZERO)
        .dangerously_allow_plaintext();
    let verified = |hit: &mock_shop::Hit| {
        matches!(
            verifier.verify(&hit.request(), hit.start, |_| Some(&directory)),
            Outcome::Verified(_)
        )
    };
    assert_eq!(
        asking.log().iter().map(verified).collect::<Vec<_>>(),
        [false, true, true, true, true]
    );
    assert!(
        plain
            .log()
            .iter()
            .flat_map(|hit| hit.headers.keys())
            .all(|name| !name.as_str().starts_with("signature"))
    );
}

fn issued_headers_go_to_their_host_alone(scene: Scene) {
    let (shop, other, file) =
        (scene.shop(0), scene.shop(0), tempfile::NamedTempFile::new().unwrap());
    let signature = format!("sig1=:{}==:", "A".repeat(86));
    let input = r#"sig1=("@authority" "signature-agent");keyid="k";tag="web-bot-auth";created=1798891200;expires=1798977600"#;
    std::fs::write(&file, format!("Signature: {signature}\nSignature-Input: {input}\n")).unwrap();
    let mut site = SiteSettings::new(&shop.host());
    (site.signature_headers, site.aliases) = (Some(file.path().into()), vec![other.host()]);
    let bot = scene.bot(|policy| policy.sites.push(site));
    shop.route("/a", Reply::redirect(&other.url("/")));
    bot.get(&shop.url("/a")).unwrap();
    scene.clock.skip(Duration::from_secs(86_400));
    bot.get(&shop.url("/")).unwrap();
    let carries = |shop: &Shop| {
        shop.log().iter().map(|hit| hit.header("signature") == Some(&signature)).collect::<Vec<_>>()
    };
    assert_eq!(
        (carries(&shop), carries(&other)),
        (vec![true, true, false, false], vec![false, false])
    );
    let logged: Vec<_> = bot.gate.operator().log(None, None, None).collect();
    assert!(!format!("{logged:?} {:?} {:?}", bot.gate, bot.gate.policy()).contains("AAAA"));
}

fn permission_lifts_disallow_but_not_the_delay(scene: Scene) {
    let shops = [scene.shop(1), scene.shop(1)];
    let mut site = SiteSettings::new(&shops[0].host());
    site.permission = Some(Permission {
        by: "the owner".into(),
        on: "2027-01-02".parse().unwrap(),
        covers: vec![Covers::Robots],
    });
    let bot = scene.bot(|policy| policy.sites.push(site));
    shops.iter().for_each(|shop| {
        shop.catalogue().robots = "User-agent: *\nDisallow: /\nRequest-rate: 1/40".into()
    });
    assert_eq!(
        shops.each_ref().map(|shop| bot.outcome(&shop.url("/products/p0"))),
        ["fetched", "denied"]
    );
    assert_eq!(seconds(&shops[0]), [40]);
}

fn reserved_content_is_withheld(scene: Scene) {
    let (shop, bot) = (
        scene.shop(1),
        scene.bot(|policy| policy.bot.purposes = vec!["ai-train".parse().unwrap()]),
    );
    shop.catalogue().robots = "User-agent: *\nContent-Signal: /blog/ ai-train=no\nAllow: /".into();
    shop.route("/header", Reply::ok("x".repeat(100_000)).header("tdm-reservation", "1"));
    shop.route("/meta", Reply::ok("<meta name=robots content=noai>"));
    let paths = ["/blog/a", "/header", "/meta", "/products/p0"];
    assert_eq!(
        paths.map(|path| bot.outcome(&shop.url(path))),
        ["denied", "denied", "denied", "fetched"]
    );
    assert_eq!(shop.paths()[1..], paths[1..]);
    assert_eq!(scene.bot(|_| {}).outcome(&shop.url("/header")), "fetched");
}

fn visit_time_defers(scene: Scene) {
    let (shop, bot) = (scene.shop(1), scene.bot(|_| {}));
    shop.catalogue().robots = "User-agent: *\nVisit-time: 2300-0100".into();
    let Err(Error::Deferred(wait)) = bot.get(&shop.url("/products/p0")) else {
        panic!("not deferred")
    };
    assert_eq!(politebot_gate::format_time(wait.until), "2027-01-02 23:00:00 UTC");
    scene.clock.skip(wait.duration);
    assert_eq!(bot.outcome(&shop.url("/products/p0")), "fetched");
}
