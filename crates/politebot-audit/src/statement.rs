//! What the bot's public page says. Each sentence follows from a setting that the gate enforces.

use politebot_auth::DirectoryUrl;
use politebot_gate::policy::{Covers, SitePolicy, When};
use politebot_gate::{Policy, format_duration, printable};

use crate::{counted, grouped};

pub(crate) struct Section {
    pub heading: &'static str,
    pub blocks: Vec<Block>,
}

pub(crate) enum Block {
    Text(String),
    List(Vec<String>),
    Code(String),
}

pub(crate) fn sections(policy: &Policy) -> Vec<Section> {
    let sections = [
        ("Who we are", who(policy)),
        ("What it reads", reads(policy)),
        ("What it never does", never(policy)),
        ("How often it comes", how_often(policy)),
        ("How to recognise it", recognise(policy)),
        ("How to slow it or stop it", stop(policy)),
        ("Write to us", contact(policy)),
    ];
    sections
        .into_iter()
        .filter(|(_, blocks)| !blocks.is_empty())
        .map(|(heading, blocks)| Section { heading, blocks })
        .collect()
}

fn text(text: impl AsRef<str>) -> Block {
    Block::Text(printable(text.as_ref()).into_owned())
}

fn list(items: impl IntoIterator<Item = Option<String>>) -> Block {
    Block::List(items.into_iter().flatten().map(|item| printable(&item).into_owned()).collect())
}

fn always(item: &str) -> Option<String> {
    Some(item.to_owned())
}

fn joined(items: impl IntoIterator<Item = impl ToString>, last_word: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} {last_word} {last}", others.join(", ")),
        _ => items.concat(),
    }
}

fn any_site(
    policy: &Policy,
    differs: impl Fn(&politebot_gate::policy::SiteSettings) -> bool,
) -> bool {
    policy.sites().iter().filter_map(SitePolicy::settings).any(differs)
}

fn unless_agreed(policy: &Policy, what: Covers) -> &'static str {
    if policy.sites().iter().any(|site| site.is_permitted(what)) {
        ", unless you have given us your permission"
    } else {
        ""
    }
}

fn who(policy: &Policy) -> Vec<Block> {
    let page = &policy.settings().page;
    let operator = page
        .operator
        .as_ref()
        .filter(|operator| !operator.trim().is_empty())
        .map_or_else(String::new, |operator| format!(" run by {}", operator.trim_end_matches('.')));
    let about = page.about.iter().flat_map(|about| {
        about.replace('\r', "").split("\n\n").map(String::from).collect::<Vec<_>>()
    });
    let paragraphs = about
        .map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "))
        .filter(|text| !text.is_empty());
    [format!("{} is a crawler{operator}.", policy.token())]
        .into_iter()
        .chain(paragraphs)
        .map(text)
        .collect()
}

fn reads(policy: &Policy) -> Vec<Block> {
    let settings = policy.settings();
    let pages = settings
        .scope
        .pages
        .as_ref()
        .filter(|_| !any_site(policy, |site| site.scope.pages.is_some()));
    let terms = format!(
        "Your terms of use, before any product and again every 30 days. If it finds a clause that forbids automated access, it stops \
         until a person has read that clause{}.",
        unless_agreed(policy, Covers::Terms)
    );
    let recheck = format!(
        "When it goes through your sitemap, it leaves a page whose date has not changed alone for {}, and asks for others conditionally.",
        format_duration(settings.schedule.recheck_after)
    );
    vec![list([
        always("Your robots.txt: first on every visit, and again after 24 hours at the latest."),
        settings.terms.check.then_some(terms),
        always(
            "Public pages, such as your sitemap and product pages. If we have your product feed, a visit reads that instead.",
        ),
        pages.map(|pages| {
            format!("From your sitemap, only addresses that match {}.", joined(pages, "or"))
        }),
        Some(recheck),
    ])]
}

fn never(policy: &Policy) -> Vec<Block> {
    let settings = policy.settings();
    let exempts =
        !settings.scope.exempt.is_empty() || any_site(policy, |site| !site.scope.exempt.is_empty());
    let exceptions = if exempts {
        ", apart from a few addresses that we have listed as only looking like those"
    } else {
        ""
    };
    let purposes = &settings.bot.purposes;
    vec![list([
        always("It sends only GET and HEAD, keeps no cookies, submits no form and never logs in."),
        Some(format!(
            "It stays away from cart, checkout, account, login and search addresses, whatever robots.txt allows{exceptions}."
        )),
        (!settings.scope.never.is_empty()).then(|| {
            format!(
                "It never requests addresses that match {}.",
                joined(&settings.scope.never, "or")
            )
        }),
        always(
            "It never changes its name to get around a block, and solves no challenge or CAPTCHA.",
        ),
        (!purposes.is_empty()).then(|| {
            format!("It takes no content on which you reserve {}.", joined(purposes, "or"))
        }),
    ])]
}

fn how_often(policy: &Policy) -> Vec<Block> {
    let (pace, schedule) = (policy.settings().pace, &policy.settings().schedule);
    let paces = || policy.sites().iter().map(|site| *site.pace()).chain([pace]);
    let gap = paces().map(|pace| pace.min_gap).min().unwrap_or_default();
    let (minute, day) = paces()
        .fold((0, 0), |(minute, day), pace| (pace.per_minute.max(minute), pace.per_day.max(day)));
    let faster = format!(
        "We have set a faster pace for some sites: at the most {} apart, {} a minute and {} a day.",
        format_duration(gap),
        grouped(minute),
        grouped(day)
    );
    vec![list([
        Some(format!(
            "One request at a time, and at least {} from the end of one to the start of the next.",
            format_duration(pace.min_gap)
        )),
        Some(format!(
            "At most {} in any minute, and {} in any 24 hours.",
            counted(pace.per_minute as usize, "request"),
            grouped(pace.per_day)
        )),
        ((gap, minute, day) != (pace.min_gap, pace.per_minute, pace.per_day)).then_some(faster),
        always("It slows down when your site answers slowly or with errors."),
        schedule
            .start_between
            .map(|window| format!("Its runs start only {window} UTC, and may end later.")),
        schedule.page_days.as_ref().map(|days| {
            format!(
                "It reads product pages only on {} (UTC).",
                joined(days.iter().map(|day| format!("{day}s")), "and")
            )
        }),
    ])]
}

fn recognise(policy: &Policy) -> Vec<Block> {
    let mut blocks = vec![
        text("Every request carries this User-Agent header:"),
        Block::Code(policy.user_agent().to_owned()),
    ];
    let signed = match policy.signs() {
        When::Always if !any_site(policy, |site| site.sign == Some(false)) => {
            "Every request is signed"
        }
        When::Always => "Except at a few sites, every request is signed",
        When::Platforms => {
            "Where a site is known to ask for it, as Shopify shops do, requests are signed"
        }
        When::Never => return blocks,
    };
    blocks.push(text(format!(
        "Anyone can send that header. {signed} with Web Bot Auth (RFC 9421, Ed25519), which nobody else can do in our name. To verify \
         one, check its Signature, Signature-Input and Signature-Agent headers against the keys at:"
    )));
    blocks.extend(directory(policy).map(|url| Block::Code(url.to_string())));
    blocks
}

pub(crate) fn directory(policy: &Policy) -> Option<DirectoryUrl> {
    policy.directory_url().filter(|_| policy.signs() != When::Never)
}

fn stop(policy: &Policy) -> Vec<Block> {
    let (token, refusals) = (policy.token(), policy.settings().refusals);
    vec![
        text(format!(
            "These lines in your robots.txt keep it away from everything else{}:",
            unless_agreed(policy, Covers::Robots)
        )),
        Block::Code(format!("User-agent: {token}\nDisallow: /")),
        text(
            "These give you 30 seconds between requests. A group of its own replaces your rules for all bots, so repeat your \
             Disallow lines in it:",
        ),
        Block::Code(format!("User-agent: {token}\nCrawl-delay: 30\nDisallow: /your/private/path/")),
        list([
            always("Without a group of its own, it follows your rules for all bots."),
            always("A Retry-After header silences it on your whole site for as long as you say."),
            Some(format!(
                "After {} in a row or {} in 24 hours (status 401, 402, 403 or 429, or a bot challenge) it stops altogether, until one of \
                 us has looked.",
                counted(refusals.in_a_row as usize, "refusal"),
                refusals.per_day
            )),
        ]),
    ]
}

fn contact(policy: &Policy) -> Vec<Block> {
    let settings = policy.settings();
    let Some(contact) = &settings.bot.contact else { return Vec::new() };
    let kept = format_duration(settings.log.keep);
    vec![
        Block::Code(printable(contact).into_owned()),
        list([
            Some(format!(
                "To complain, tell us your site and the time. Every request stays in our log for {kept}."
            )),
            always(
                "To opt out, tell us your domain. An opt-out covers its subdomains and your feed too.",
            ),
            always(
                "To offer a feed, send us its address. It may be a Google Merchant Center feed, a CSV file or a spreadsheet.",
            ),
        ]),
    ]
}
