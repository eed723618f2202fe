//! What the bot asked for, as whom, and on which days.

use std::collections::HashMap;

use politebot_gate::policy::{Covers, Day, When};
use politebot_gate::{Kind, Url};
use politebot_robots::Robots;

use super::NOT_IN_ACCESS_LOG;
use crate::log::{Answer, DAY, FEED, HOUR, Hit, Method, Source, length, system_time};
use crate::{Finding, Log, counted};

pub(super) fn identity(log: &Log) -> Finding {
    let mut finding = Finding::new(
        "identity",
        format!("Every request carries the user agent {}", log.policy.user_agent()),
    );
    if log.is_own() {
        return finding.unknown("only the site's log shows the header");
    }
    for (hit, agent) in log.our_hits().filter_map(|hit| Some((hit, hit.other_agent.as_ref()?))) {
        finding.breach(hit, || format!("it came as {agent}"));
    }
    finding
}

pub(super) fn signing(log: &Log) -> Finding {
    let mut finding = Finding::new("signing", "Requests are signed where the policy says");
    if !log.is_own() {
        return finding.unknown(NOT_IN_ACCESS_LOG);
    }
    let mut due = 0;
    for site in &log.sites {
        let listed = site.policy.settings().and_then(|settings| settings.sign);
        // Under `platforms`, a site that has once been signed for is known to ask.
        let mut must = log.policy.signs() != When::Never
            && listed.unwrap_or(log.policy.signs() == When::Always);
        let learns = log.policy.signs() == When::Platforms
            && listed.is_none()
            && !site.policy.has_issued_headers();
        for hit in site.ours() {
            must |= learns && hit.signed;
            due += usize::from(must);
            if must && !hit.signed {
                finding.breach(hit, || "it was not signed".into());
            }
        }
    }
    finding.tested(due, "signed request", "no request had to be signed")
}

pub(super) fn methods(log: &Log) -> Finding {
    let mut finding = Finding::new("methods", "Only GET and HEAD");
    for hit in log.our_hits().filter(|hit| matches!(hit.method, Method::Other(_))) {
        finding.breach(hit, || "another method".into());
    }
    finding
}

pub(super) fn scope(log: &Log) -> Finding {
    let mut finding = Finding::new("scope", "Never the cart, checkout, account, login or search");
    for site in &log.sites {
        for hit in site.ours().filter(|hit| is_judged(hit)) {
            let url = if hit.target.starts_with('/') {
                Url::parse(&format!("http://site{}", hit.target))
            } else {
                hit.target.parse()
            };
            if let Some(denial) = url.ok().and_then(|url| site.policy.check_scope(&url).err()) {
                finding.breach(hit, || denial.to_string());
            }
        }
    }
    finding
}

/// A feed's address is not known from the log.
fn is_judged(hit: &Hit) -> bool {
    hit.kind != Kind::Robots && !hit.target.ends_with(FEED)
}

pub(super) fn robots_first(log: &Log) -> Finding {
    let mut finding = Finding::new(
        "robots_first",
        "robots.txt is read first, is never over a day old, and nothing is fetched while it fails",
    );
    let (mut judged, mut too_early) = (0, 0);
    for site in &log.sites {
        let mut read: HashMap<&str, &Hit> = HashMap::new();
        for hit in site.ours() {
            if hit.kind == Kind::Robots {
                read.insert(hit.origin(), hit);
                continue;
            }
            match read.get(hit.origin()) {
                Some(robots) if matches!(robots.answer, Answer::Error | Answer::Refusal) => {
                    finding.breach(hit, || "the last request for robots.txt had failed".into());
                }
                Some(robots) if hit.time - robots.time <= DAY + log.resolution() => {}
                // It may have been read before the log begins.
                None if hit.time - log.begins <= DAY => too_early += 1,
                _ => finding
                    .breach(hit, || "robots.txt had not been read in the 24 hours before".into()),
            }
            judged += 1;
        }
    }
    if too_early > 0 && finding.breaches == 0 {
        let early = counted(too_early, "request");
        return finding.unknown(&format!("the log begins with {early} whose robots.txt it lacks"));
    }
    finding.tested(judged, "request", "nothing but robots.txt was requested")
}

pub(super) fn robots_rules(log: &Log, robots: Option<&Robots>) -> Finding {
    let mut finding = Finding::new("robots_rules", "Nothing that robots.txt disallows");
    let Some(robots) = robots else { return finding.unknown("no robots.txt was given") };
    if log.sites.iter().all(|site| site.policy.is_permitted(Covers::Robots)) {
        return finding.unknown("the shop's recorded permission lifts Disallow");
    }
    for site in log.sites.iter().filter(|site| !site.policy.is_permitted(Covers::Robots)) {
        for hit in site.ours().filter(|hit| is_judged(hit)) {
            let verdict = robots.check(&hit.target);
            if !verdict.allowed {
                finding.breach(hit, || {
                    format!("robots.txt line {} disallows it", verdict.line.unwrap_or_default())
                });
            }
        }
    }
    finding
}

pub(super) fn start_window(log: &Log) -> Finding {
    let mut finding = Finding::new("start_window", "Runs start only in the policy's hours");
    let Some(window) = log.policy.settings().schedule.start_between else {
        return finding.unknown("the policy sets none");
    };
    finding.wording = format!("Runs start only {window} UTC");
    if log.source != (Source::Own { whole: true }) {
        return finding.unknown("a run may reach one site long after it has started");
    }
    let longest_wait =
        log.sites.iter().map(|site| length(site.policy.pace().max_wait)).max().unwrap_or(0);
    let mut hits: Vec<&Hit> = log.our_hits().collect();
    hits.sort_by_key(|hit| hit.time);
    let after_pause = hits
        .windows(2)
        .filter(|pair| pair[1].time - pair[0].ended() > HOUR + 3 * longest_wait)
        .map(|pair| pair[1]);
    let starts: Vec<&Hit> = hits
        .first()
        .copied()
        .filter(|first| first.kind == Kind::Robots)
        .into_iter()
        .chain(after_pause)
        .collect();
    for hit in &starts {
        let waited_from = hit.time - longest_wait;
        if !window.contains(system_time(hit.time)) && !window.contains(system_time(waited_from)) {
            finding.breach(hit, || "it starts a run".into());
        }
    }
    finding.tested(starts.len(), "run", "no run starts in this log")
}

pub(super) fn page_days(log: &Log) -> Finding {
    let mut finding = Finding::new("page_days", "Product pages only on the policy's days");
    let Some(days) = &log.policy.settings().schedule.page_days else {
        return finding.unknown("the policy sets none");
    };
    if !log.is_own() {
        return finding.unknown("an access log does not say which requests are for product pages");
    }
    let pages: Vec<&Hit> = log.our_hits().filter(|hit| hit.kind == Kind::Page).collect();
    for (hit, day) in pages
        .iter()
        .map(|hit| (hit, Day::of(system_time(hit.time))))
        .filter(|(_, day)| !days.contains(day))
    {
        finding.breach(hit, || format!("on a {day}"));
    }
    finding.tested(pages.len(), "page", "no page was requested")
}
