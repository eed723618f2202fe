//! The affiliate networks' click counters.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Each covers its subdomains.
#[rustfmt::skip]
const CLICK_HOSTS: &[&str] = &[
    "awin1.com", "zenaps.com", "tidd.ly", "ad.zanox.com", "partners.webmasterplan.com",
    "tradedoubler.com", "adcell.com", "adcell.de", "belboon.com", "belboon.de",
    "webgains.com", "tradetracker.net", "ds1.nl", "dt51.net", "adtr.co", "track.adtraction.com",
    "anrdoezrs.net", "dpbolvw.net", "jdoqocy.com", "kqzyfj.com", "tkqlhce.com",
    "linksynergy.com", "shareasale.com", "avantlink.com", "prf.hn", "pntra.com", "pntrs.com",
    "pntrac.com", "gopjn.com", "pjtra.com", "pjatr.com", "sjv.io", "pxf.io", "7eer.net", "evyy.net",
    "ojrq.net", "ad.admitad.com", "track.effiliation.com", "action.metaffiliation.com",
    "go.skimresources.com", "go.redirectingat.com", "redirect.viglink.com", "rover.ebay.com",
    "t.cfjump.com", "clickserve.dartsearch.net", "ad.doubleclick.net", "googleadservices.com",
];

/// Whether the address is on one of the affiliate networks' well-known click hosts, where a request
/// is counted, and maybe billed, as a customer's click.
pub fn is_tracking_link(url: &str) -> bool {
    let url = url.trim();
    let rest = match url.split_once("//") {
        Some((scheme, rest)) if !scheme.contains(['/', '?']) => rest,
        _ => url,
    };
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().and_then(|host| host.split(':').next());
    let host = host.unwrap_or_default().trim_end_matches('.').to_ascii_lowercase();
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| CLICK_HOSTS.iter().copied().collect());
    let domains = std::iter::successors(Some(&*host), |name| Some(name.split_once('.')?.1));
    domains.filter(|domain| (4..64).contains(&domain.len())).any(|domain| KNOWN.contains(domain))
}
