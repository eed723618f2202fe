//! How each vendor's challenge or block shows itself.

pub(crate) struct HeaderSign {
    pub vendor: &'static str,
    pub name: &'static str,
    /// Empty when any value counts.
    pub values: &'static [&'static str],
    /// For headers that ordinary answers carry too.
    pub only_with: Option<u16>,
}

const fn header(
    vendor: &'static str,
    name: &'static str,
    values: &'static [&'static str],
) -> HeaderSign {
    HeaderSign { vendor, name, values, only_with: None }
}

pub(crate) const HEADERS: &[HeaderSign] = &[
    header("Cloudflare", "cf-mitigated", &["challenge"]),
    HeaderSign { only_with: Some(402), ..header("Cloudflare pay per crawl", "crawler-price", &[]) },
    header("AWS WAF", "x-amzn-waf-action", &["challenge", "captcha", "block"]),
    HeaderSign { only_with: Some(403), ..header("Akamai", "server", &["AkamaiGHost"]) },
    header("DataDome", "x-dd-b", &["1", "2"]),
    HeaderSign { only_with: Some(429), ..header("Kasada", "x-kpsdk-ct", &[]) },
    HeaderSign { only_with: Some(429), ..header("Kasada", "x-kpsdk-r", &[]) },
    header("Vercel", "x-vercel-mitigated", &["challenge", "deny"]),
    header("Sucuri", "x-sucuri-block", &[]),
    header("SiteGround", "sg-captcha", &["challenge"]),
    header("Queue-it", "x-queueit-redirect", &[]),
];

pub(crate) enum Target {
    /// This domain or a subdomain.
    Domain(&'static str),
    /// This path, perhaps after a language.
    Path(&'static str),
    /// Anything below this path.
    Folder(&'static str),
    /// A query with all these keys, for waiting rooms on the shop's own domain.
    Keys(&'static [&'static str]),
}

pub(crate) const REDIRECTS: &[(&str, Target)] = &[
    ("Queue-it", Target::Domain("queue-it.net")),
    ("Queue-it", Target::Keys(&["c", "e", "t", "ver"])),
    ("DataDome", Target::Domain("captcha-delivery.com")),
    ("Shopify", Target::Path("/checkpoint")),
    ("Shopify", Target::Path("/password")),
    ("SiteGround", Target::Folder("/.well-known/sgcaptcha")),
    ("Anubis", Target::Folder("/.within.website")),
];

/// Where in a page a marker has to stand.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// The id of an element. Conclusive, since some challenges copy the real page's metadata.
    Id,
    /// In a script, an id, or an address that the page loads, on a page with no content of its own.
    Code,
    /// As `Code`, but ordinary pages load it too: the page must be all but empty.
    CodeOfEmptyPage,
    /// In the title of a page with no content of its own.
    Title,
    /// In the text of an all but empty page.
    Notice,
    /// Anywhere, but only to name the vendor behind a refusing status.
    Refusing,
}

pub(crate) const BODIES: &[(&str, &str, Place)] = &[
    ("Cloudflare", "_cf_chl_opt", Place::Code),
    (RATE_LIMITER, "error code: 1015", Place::Notice),
    ("Cloudflare", "error code: 1020", Place::Notice),
    ("AWS WAF", "gokuProps", Place::Code),
    ("Akamai", "sec-if-cpt-container", Place::Id),
    ("Akamai", "edgesuite", Place::Refusing),
    ("DataDome", "captcha-delivery.com", Place::Code),
    ("HUMAN", "px-captcha", Place::Code),
    ("Imperva", "Incapsula incident ID", Place::Notice),
    ("Imperva", "/_Incapsula_Resource", Place::CodeOfEmptyPage),
    ("Kasada", "/ips.js", Place::Refusing),
    ("Sucuri", "Sucuri WebSite Firewall - Access Denied", Place::Title),
    ("Sucuri", "sucuri_cloudproxy_js", Place::Code),
    ("SiteGround", "/.well-known/sgcaptcha/", Place::Code),
    ("Anubis", "anubis_challenge", Place::Id),
    ("Anubis", "/.within.website/x/cmd/anubis/", Place::Code),
    ("Fastly", "/_fs-ch-", Place::CodeOfEmptyPage),
    ("Fastly", "Client Challenge", Place::Title),
];

/// Asks for a slower pace, not for a proof of being human.
pub(crate) const RATE_LIMITER: &str = "Cloudflare rate limiting";
