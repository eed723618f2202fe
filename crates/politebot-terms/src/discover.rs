//! Finding the page that holds the terms.

use crate::page::{Link, Page};
use crate::wording::{patterns, words};

const MAX_LINKS: usize = 10;
/// Longer link text is an article or a product, such as `Terms of Endearment (DVD), 1983 edition`.
const MAX_NAME_BYTES: usize = 80;

/// Where shops usually keep their terms, the likeliest first: Shopify's path, then English and
/// German ones.
pub const USUAL_PATHS: &[&str] =
    &["/policies/terms-of-service", "/terms-and-conditions", "/terms", "/agb"];

patterns! {
    /// Terms for using the site, which is where a ban on robots would be.
    OF_USE = [
        "terms ?(and conditions |conditions )?(of ?)?(use|service)", "conditions ?of ?use", "(web)?site terms",
        "user agreement", "acceptable use", "nutzungs ?(bedingungen|hinweise)",
    ];
    OF_SALE = [
        "terms ?(and ?|amp )?conditions", "terms of (sale|business|trade)", "t (and )?cs?", "ts (and )?cs", "agbs?",
        "gescha?e?ftsbedingungen", "^(our |general |legal )?(terms|tos|conditions)( html?| php| aspx)?$",
    ];
    LEGAL = ["^legal( notices?| information)?$", "^rechtliche(s| hinweise)$"];
    /// Terms of something else, or goods with such words in their names.
    OTHER = [
        "gift*", "vouchers?", "competitions?", "promo*", "sms", "affiliates?", "loyalty", "rewards", "gutschein*",
        "gewinnspiel*", "products?", "produkte?", "blogs?",
    ];
    NOT_FOUND = ["404", "not (be )?found", "(doesn t|does not) exist", "nicht gefunden", "existiert nicht"];
    /// What contracts talk about.
    LEGAL_MATTER = [
        "liab(le|ility)", "warrant*", "agree*", "govern*", "jurisdiction", "contracts?", "prohibited", "copyright",
        "intellectual property", "(may|must|shall) not", "these terms", "haft(ung|et|en)*", "vertrag*",
        "geltungsbereich", "gewaehrleistung*", "gerichtsstand", "eigentumsvorbehalt", "untersagt", "urheberrecht*",
    ];
}

/// The links on a page that look like its terms, as written, the best first: terms of use come
/// before terms of sale. They may lead to other sites, such as a payment provider's.
pub fn terms_links(home_html: &[u8], content_type: Option<&str>) -> Vec<String> {
    let links = Page::read(home_html, content_type).links.into_iter();
    let mut ranked: Vec<_> = links.filter_map(|link| Some((rank(&link)?, link.href))).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    let mut hrefs = Vec::new();
    for (_, href) in ranked {
        if hrefs.len() < MAX_LINKS && !hrefs.contains(&href) {
            hrefs.push(href);
        }
    }
    hrefs
}

/// Lower is better.
fn rank(link: &Link) -> Option<(bool, usize, bool)> {
    let address = link.href.split(['?', '#']).next().unwrap_or_default().to_ascii_lowercase();
    let is_web =
        address.split_once(':').is_none_or(|(scheme, _)| matches!(scheme, "http" | "https"));
    if !is_web || link.href.is_empty() || link.href.starts_with('#') {
        return None;
    }
    let path = address
        .split_once("//")
        .map_or(&*address, |(_, rest)| rest.trim_start_matches(|c| c != '/'));
    let slug = words(path.trim_end_matches('/').rsplit('/').next().unwrap_or_default());
    let text = words(if link.text.len() <= MAX_NAME_BYTES { &link.text } else { "" });
    let kind =
        |name: &[u8]| [&OF_USE, &OF_SALE, &LEGAL].iter().position(|kind| kind.is_match(name));
    let (by_text, by_slug) = (kind(&text), kind(&slug));
    let best = by_text.into_iter().chain(by_slug).min()?;
    if OTHER.is_match(&text) || OTHER.is_match(&words(path)) {
        return None;
    }
    // reCAPTCHA's notice links to Google's terms from countless footers.
    if address.contains("//policies.google.com/") || address.contains("hcaptcha.com/") {
        return None;
    }
    Some((path.ends_with(".pdf"), best, by_text.is_none()))
}

/// Whether a page reads like terms, rather than being the home page or a "not found" page that a
/// site serves with status 200 at any address.
pub fn looks_like_terms(html: &[u8], content_type: Option<&str>) -> bool {
    let page = Page::read(html, content_type);
    // Later headings belong to the footer, which names the terms on every page.
    let heading = page.blocks.iter().find(|block| block.is_top_heading).or(page.blocks.first());
    let titles = page.title.split(['|', '-']).chain(heading.map(|block| &*block.text));
    let titles: Vec<Vec<u8>> = titles.map(words).collect();
    let is_named = titles.iter().any(|title| OF_USE.is_match(title) || OF_SALE.is_match(title));
    let is_missing = titles.iter().any(|title| NOT_FOUND.is_match(title));

    // Links and labels are short, so a footer's words do not count.
    let prose = page.blocks.iter().filter(|block| !block.is_heading && block.text.len() >= 40);
    let mut matters = Vec::new();
    for text in prose.map(|block| words(&block.text)) {
        for matter in LEGAL_MATTER.find_iter(&text) {
            let stem = matter.as_bytes()[..4].to_vec();
            if !matters.contains(&stem) {
                matters.push(stem);
            }
        }
    }
    matters.len() >= if is_named && !is_missing { 1 } else { 5 }
}
