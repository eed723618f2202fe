use std::collections::BTreeMap;

use askama::Template;
use politebot_gate::{format_duration, printable};

use crate::charts::{Timeline, percent};
use crate::checks::busiest;
use crate::log::{Answer, DAY, MINUTE, SiteLog, Source, duration};
use crate::{Audit, Finding, Log, Verdict, counted, grouped};

#[derive(Template)]
#[template(path = "report.html")]
struct Report<'a> {
    bot: &'a str,
    user_agent: &'a str,
    contact: Option<String>,
    site: String,
    source: &'static str,
    requests: String,
    shortest_gap: String,
    is_rounded: bool,
    timeline: Option<Timeline>,
    caps: Vec<Bar>,
    statuses: Vec<Bar>,
    broken: usize,
    kept: usize,
    /// Broken ones first.
    judged: Vec<&'a Finding>,
    unjudged: Vec<&'a Finding>,
}

struct Bar {
    label: String,
    value: String,
    width: f64,
    tone: &'static str,
}

/// One self-contained HTML file to send to a shop: requests over time, gaps and caps against the promised ones, answers by
/// status, and the audit's result. It has no script and loads nothing.
pub fn report(log: &Log, audit: &Audit) -> String {
    let site = match (&log.sites[..], log.source) {
        (_, Source::Access { names_site: false }) | ([], _) => "your site".to_owned(),
        ([only], _) => only.policy.site().to_string(),
        (sites, _) => counted(sites.len(), "site"),
    };
    let with = |verdict| audit.findings.iter().filter(move |finding| finding.verdict == verdict);
    let shortest_gap = log.sites.iter().flat_map(SiteLog::gaps).map(|(_, gap)| gap).min();
    let report = Report {
        bot: log.policy.token(),
        user_agent: log.policy.user_agent(),
        contact: log
            .policy
            .settings()
            .bot
            .contact
            .as_deref()
            .map(|contact| printable(contact).into_owned()),
        site,
        source: if log.is_own() { "the bot's own log" } else { "the site's access log" },
        requests: grouped(log.requests()),
        shortest_gap: shortest_gap
            .map_or_else(|| "none".into(), |gap| format_duration(duration(gap))),
        is_rounded: !log.is_own(),
        timeline: Timeline::of(log),
        caps: [("Busiest minute", MINUTE), ("Busiest 24 hours", DAY)]
            .into_iter()
            .filter_map(|(label, window)| cap(log, label, window))
            .collect(),
        statuses: statuses(log),
        broken: with(Verdict::Broken).count(),
        kept: with(Verdict::Kept).count(),
        judged: with(Verdict::Broken).chain(with(Verdict::Kept)).collect(),
        unjudged: with(Verdict::NotJudgeable).collect(),
    };
    report.to_string()
}

fn cap(log: &Log, label: &str, window: i64) -> Option<Bar> {
    let (count, cap) = busiest(log, window)?;
    let (value, width) =
        (format!("{} of {}", grouped(count), grouped(cap)), percent(count as f64, cap.into()));
    Some(Bar {
        label: label.into(),
        value,
        width,
        tone: if count > cap as usize { "refused" } else { "good" },
    })
}

fn statuses(log: &Log) -> Vec<Bar> {
    let mut counts = BTreeMap::<_, usize>::new();
    for hit in log.our_hits() {
        let tone = match hit.answer {
            Answer::Good | Answer::Redirect => "good",
            Answer::Error | Answer::Unknown => "error",
            Answer::Refusal => "refused",
        };
        *counts.entry((hit.status.unwrap_or(u16::MAX), tone)).or_default() += 1;
    }
    let most = counts.values().copied().max().unwrap_or(0);
    let bar = |((status, tone), count): ((u16, &'static str), usize)| {
        let label = match (status, tone) {
            (u16::MAX, "refused") => "Closed unanswered".into(),
            (u16::MAX, _) => "No answer".into(),
            (..400, "refused") => format!("{status} challenge"),
            (..400, "error") => format!("{status} cut short"),
            (304, _) => "304 unchanged".into(),
            _ => status.to_string(),
        };
        Bar { label, value: grouped(count), width: percent(count as f64, most as f64), tone }
    };
    counts.into_iter().map(bar).collect()
}
