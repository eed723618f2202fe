use http::{HeaderMap, HeaderName, StatusCode};
use politebot_refusal::{Refusal, classify};

fn judge(status: u16, header: &str, body: &str) -> Option<Refusal> {
    let pair = header
        .split_once(": ")
        .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.parse().unwrap()));
    classify(StatusCode::from_u16(status).unwrap(), &HeaderMap::from_iter(pair), body.as_bytes())
}

fn product_page(extra: &str) -> String {
    let data = r#"<script type="application/ld+json">{"@type":"Product","name":"Buggy"}</script>"#;
    format!("<html><head><title>Shop</title>{data}</head><body>{extra}</body></html>")
}

#[test]
fn every_vendor_is_recognised_and_named() {
    for (vendor, status, header, body) in [
        ("Cloudflare", 403, "cf-mitigated: challenge", ""),
        ("Cloudflare", 200, "CF-Mitigated: Challenge", ""),
        (
            "Cloudflare",
            503,
            "",
            "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>",
        ),
        ("Cloudflare rate limiting", 429, "", "error code: 1015"),
        ("Cloudflare", 403, "", "error code: 1020"),
        ("Cloudflare pay per crawl", 402, "crawler-price: USD 0.01", ""),
        ("AWS WAF", 202, "x-amzn-waf-action: challenge", ""),
        ("AWS WAF", 405, "x-amzn-waf-action: captcha", ""),
        ("Akamai", 403, "Server: AkamaiGHost", "<TITLE>Access Denied</TITLE>"),
        (
            "Akamai",
            403,
            "",
            "<p>Reference #18.1<p>https&#58;&#47;&#47;errors&#46;edgesuite&#46;net",
        ),
        ("Akamai", 200, "", r#"<div id="sec-if-cpt-container"></div>"#),
        ("DataDome", 403, "", "<script>var dd={'host':'geo.captcha-delivery.com'}</script>"),
        ("DataDome", 401, "x-dd-b: 2", ""),
        ("HUMAN", 403, "", r#"<div id="px-captcha"></div>"#),
        (
            "Imperva",
            200,
            "",
            "<html><body>Request unsuccessful. Incapsula incident ID: 1-2</body></html>",
        ),
        (
            "Imperva",
            200,
            "",
            r#"<html><head><script src="/_Incapsula_Resource?a=1"></script><body></body></html>"#,
        ),
        ("Kasada", 429, "x-kpsdk-ct: abc", ""),
        ("Kasada", 429, "", r#"<script src="/1/2/ips.js?x=1"></script>"#),
        ("Vercel", 429, "x-vercel-mitigated: challenge", ""),
        ("Vercel", 403, "x-vercel-mitigated: deny", ""),
        ("Sucuri", 403, "X-Sucuri-Block: BNP005", ""),
        ("Sucuri", 200, "", "<title>Sucuri WebSite Firewall - Access Denied</title>"),
        (
            "Sucuri",
            307,
            "",
            "<title>You are being redirected...</title><script>sucuri_cloudproxy_js='';</script>",
        ),
        ("SiteGround", 202, "sg-captcha: challenge", ""),
        (
            "SiteGround",
            202,
            "",
            r#"<meta http-equiv="refresh" content="0;/.well-known/sgcaptcha/?r=%2F">"#,
        ),
        (
            "Anubis",
            200,
            "",
            &product_page(r#"<script id="anubis_challenge" type="application/json">{}</script>"#),
        ),
        (
            "Anubis",
            200,
            "",
            r#"<title>Oh nein!</title><img src="/.within.website/x/cmd/anubis/static/img/no.webp">"#,
        ),
        ("Fastly", 200, "", r#"<title>Client Challenge</title><link href="/_fs-ch-1/styles.css">"#),
        ("Shopify", 302, "Location: https://shop.example/checkpoint?return_to=%2F", ""),
        ("Shopify", 302, "Location: /de/password", ""),
        ("Queue-it", 302, "Location: https://shop.queue-it.net/?c=shop&e=sale", ""),
        ("Queue-it", 302, "Location: https://wait.shop.example/?c=shop&e=sale&ver=v3&t=x", ""),
        ("Queue-it", 200, "x-queueit-redirect: https://shop.queue-it.net/", ""),
    ] {
        let named = judge(status, header, body).and_then(|refusal| refusal.vendor);
        assert_eq!(named.as_deref(), Some(vendor), "{status} {header} {body}");
    }
}

#[test]
fn five_statuses_refuse_by_themselves() {
    let refusing: Vec<u16> = (100..600).filter(|&status| judge(status, "", "").is_some()).collect();
    assert_eq!(refusing, [401, 402, 403, 429, 430]);
}

#[test]
fn only_a_429_without_a_challenge_is_a_rate_limit() {
    assert!(judge(429, "", "").unwrap().is_rate_limit());
    assert!(judge(429, "", "error code: 1015").unwrap().is_rate_limit());
    assert!(!judge(429, "cf-mitigated: challenge", "").unwrap().is_rate_limit());
    assert!(!judge(403, "", "").unwrap().is_rate_limit());
    assert!(!Refusal::closed().is_rate_limit());
}

#[test]
fn headers_of_protected_but_open_sites_are_no_refusal() {
    for header in [
        "Server: cloudflare",
        "Server: AkamaiGHost",
        "Set-Cookie: cf_clearance=1",
        "Set-Cookie: _abck=1",
        "Set-Cookie: datadome=1",
        "x-iinfo: 1-2-3",
        "x-cdn: Imperva",
        "x-datadome: protected",
        "x-dd-b: 3",
        "X-Sucuri-ID: 11005",
        "x-amzn-requestid: 1",
        "x-kpsdk-ct: abc",
        "crawler-price: USD 0.01",
        "Location: /password",
    ] {
        assert_eq!(judge(200, header, &product_page("")), None, "{header}");
    }
    for target in [
        "/products/password",
        "/password-managers",
        "https://not-queue-it.net/",
        "/p?c=red&e=1",
        "/a?next=/password",
    ] {
        assert_eq!(judge(301, &format!("Location: {target}"), ""), None, "{target}");
    }
}

#[test]
fn widgets_scripts_and_quotations_are_no_refusal() {
    for extra in [
        r#"<script>window.__CF$cv$params={};a.src='/cdn-cgi/challenge-platform/scripts/jsd/main.js'</script>"#,
        r#"<form><div class="cf-turnstile"></div><div class="g-recaptcha"></div><div class="h-captcha"></div></form>"#,
        r#"<script src="/_Incapsula_Resource?SWJIYLWA=1"></script>"#,
        r#"<script>window._pxAppId='PX1'</script><script src="//static.queue-it.net/script/queueclient.js"></script>"#,
        r#"<script src="/1/2/ips.js"></script><link rel="preconnect" href="https://ct.captcha-delivery.com">"#,
        "<p>Look for <code>_cf_chl_opt</code>, px-captcha, anubis_challenge or sec-if-cpt-container.</p>",
        "<p>It said error code: 1015, then Incapsula incident ID, then Client Challenge.</p>",
        "<pre>&lt;script id=\"anubis_challenge\"&gt; /.well-known/sgcaptcha/ sucuri_cloudproxy_js</pre>",
    ] {
        for page in [product_page(extra), format!("<title>Blog</title>{extra}")] {
            for status in [200, 404, 500] {
                assert_eq!(judge(status, "", &page), None, "{status} {page}");
            }
        }
    }
    let robots =
        "User-agent: *\nDisallow: /_Incapsula_Resource\nDisallow: /.well-known/sgcaptcha/\n";
    assert_eq!(judge(200, "", robots), None);
    let article =
        format!("<script>let post = '_cf_chl_opt'</script><p>{}</p>", "Many words. ".repeat(400));
    assert_eq!(judge(200, "", &article), None);
    let menu =
        format!("<script>'captcha-delivery.com'</script>{}", "<a href=/>Home</a>".repeat(11));
    assert_eq!(judge(200, "", &menu), None);
}
