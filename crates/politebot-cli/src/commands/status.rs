//! `status` and `explain`.

use politebot::gate::policy::Permission;
use politebot::gate::{
    SiteState, SiteStatus, TermsFinding, TermsReading, Wait, format_duration, format_time,
};
use politebot::{Error, Request, Site};
use serde::Serialize;
use serde_json::{Value, json};

use super::decide::resume_command;
use crate::args::Global;
use crate::exit::{Exit, Fault, Outcome};
use crate::output::{Output, Why, cause};
use crate::times::rfc3339;

#[derive(Serialize)]
struct Line<'a> {
    site: &'a str,
    state: &'static str,
    reason: Option<String>,
    since: Option<String>,
    evidence: Vec<Value>,
    resume: Option<String>,
    used_minute: u64,
    used_today: u64,
    left_today: u64,
    next_request: Option<String>,
    signed: bool,
    permission: Option<Value>,
    terms: Option<Value>,
}

pub fn status(global: &Global, site: Option<&Site>, out: &mut Output) -> Outcome {
    let operator = global.onlooker()?;
    let statuses = site.map_or_else(
        || operator.statuses(),
        |site| operator.status(site).map(|status| vec![status]),
    )?;
    match (&statuses[..], site) {
        _ if out.json => {
            statuses.iter().try_for_each(|status| out.json_line(line(global, status)))?
        }
        ([], _) => out.text("No site has been visited, and the policy lists none.")?,
        ([status], Some(site)) => {
            out.table(&details(global, status))?;
            let feed_host = status.policy.feed_host().filter(|host| host != site);
            if let Some(host) = feed_host.map(|host| operator.status(&host)).transpose()?
                && host.hold.is_some()
            {
                out.text("")?;
                out.text("The host of its feed is on hold:")?;
                out.table(&details(global, &host))?;
            }
        }
        _ => {
            let header = ["SITE", "STATE", "USED IN 24H", "NEXT REQUEST", "NOTE"].map(String::from);
            out.table(&[header].into_iter().chain(statuses.iter().map(row)).collect::<Vec<_>>())?;
            if let Some(stopped) =
                statuses.first().filter(|status| status.state == SiteState::Stopped)
            {
                out.text("")?;
                out.text(format!(
                    "For the evidence and how to resume: {} status {}",
                    global.command(),
                    stopped.policy.site()
                ))?;
            }
        }
    }
    Ok(Exit::Done)
}

fn permission(status: &SiteStatus) -> Option<&Permission> {
    status.policy.settings()?.permission.as_ref()
}

fn covers(permission: &Permission) -> Vec<String> {
    permission.covers.iter().map(ToString::to_string).collect()
}

fn describe_permission(permission: &Permission) -> String {
    format!("for {}, by {}, on {}", covers(permission).join(" and "), permission.by, permission.on)
}

fn reason(status: &SiteStatus) -> Option<String> {
    let held = status.hold.as_ref().map(|(_, hold)| hold.cause.to_string());
    held.or_else(|| Some(status.wait.as_ref()?.reason.to_string()))
}

fn line<'a>(global: &Global, status: &'a SiteStatus) -> Line<'a> {
    let evidence = status.evidence.iter().map(|evidence| {
        let refusal = &evidence.refusal;
        json!({ "time": rfc3339(evidence.at), "url": evidence.url, "status": refusal.status, "vendor": refusal.vendor, "marker": refusal.marker })
    });
    let terms = |TermsReading { at, finding, .. }: &TermsReading| match finding {
        TermsFinding::Read { url, clauses } => {
            json!({ "time": rfc3339(*at), "url": url, "clauses": clauses })
        }
        _ => json!({ "time": rfc3339(*at), "url": null, "reason": describe_terms(finding) }),
    };
    Line {
        site: status.policy.site().as_str(),
        state: status.state.as_str(),
        reason: reason(status),
        since: status.hold.as_ref().map(|(_, hold)| rfc3339(hold.since)),
        evidence: evidence.collect(),
        resume: status.hold.as_ref().map(|(scope, _)| resume_command(global, scope)),
        used_minute: status.used.minute,
        used_today: status.used.day,
        left_today: status.left_today(),
        next_request: status
            .hold
            .is_none()
            .then(|| rfc3339(status.wait.as_ref().map_or(status.at, |wait| wait.until))),
        signed: status.signed,
        permission: permission(status).map(
            |given| json!({ "by": given.by, "on": given.on.to_string(), "covers": covers(given) }),
        ),
        terms: status.terms.as_ref().map(terms),
    }
}

fn next_request(status: &SiteStatus) -> String {
    match (&status.hold, &status.wait) {
        (Some(_), _) => "none".into(),
        (None, Some(wait)) => format_time(wait.until),
        (None, None) => "now".into(),
    }
}

fn row(status: &SiteStatus) -> [String; 5] {
    let no_terms = status
        .terms
        .as_ref()
        .filter(|terms| matches!(terms.finding, TermsFinding::NotFound(_)))
        .map(|_| "terms not found".into());
    let notes = [
        reason(status),
        permission(status).map(|given| format!("permission {}", describe_permission(given))),
        no_terms,
    ];
    let mut note = notes.into_iter().flatten().collect::<Vec<_>>().join("; ");
    if let Some((cut, _)) = note.char_indices().nth(100) {
        note.replace_range(cut.., "...");
    }
    let used = format!("{} of {}", status.used.day, status.policy.pace().per_day);
    [
        status.policy.site().to_string(),
        status.state.as_str().into(),
        used,
        next_request(status),
        note,
    ]
}

fn details(global: &Global, status: &SiteStatus) -> Vec<[String; 2]> {
    let (pace, used, mut rows) = (status.policy.pace(), status.used, Vec::new());
    let mut add = |label: &str, text: String| rows.push([label.to_owned(), text]);
    add("Site", status.policy.names().iter().map(Site::as_str).collect::<Vec<_>>().join(", also "));
    match &status.hold {
        Some((_, hold)) => {
            add("State", format!("{} since {}", status.state.as_str(), format_time(hold.since)));
            add("Why", hold.cause.to_string());
        }
        None => add("State", status.state.as_str().into()),
    }
    for (index, evidence) in status.evidence.iter().enumerate() {
        add(
            if index == 0 { "Refusals" } else { "" },
            format!("{}  {}  {}", format_time(evidence.at), evidence.refusal, evidence.url),
        );
    }
    add(
        "Budget used",
        format!(
            "{} of {} in the last minute, {} of {} in 24 hours",
            used.minute, pace.per_minute, used.day, pace.per_day
        ),
    );
    add(
        "Next request",
        status
            .wait
            .as_ref()
            .filter(|_| status.hold.is_none())
            .map_or_else(|| next_request(status), describe_wait),
    );
    add("Signed", if status.signed { "yes" } else { "no" }.into());
    permission(status).inspect(|given| add("Permission", describe_permission(given)));
    status.terms.as_ref().inspect(|terms| {
        add(
            "Terms of use",
            format!("{} ({})", describe_terms(&terms.finding), format_time(terms.at)),
        )
    });
    status.hold.as_ref().inspect(|(scope, _)| add("To resume", resume_command(global, scope)));
    rows
}

fn describe_wait(wait: &Wait) -> String {
    format!("{}, in {}: {}", format_time(wait.until), format_duration(wait.duration), wait.reason)
}

fn describe_terms(finding: &TermsFinding) -> String {
    match finding {
        TermsFinding::Read { url, clauses } if clauses.is_empty() => {
            format!("no ban on automated access found at {url}")
        }
        TermsFinding::Read { url, .. } => format!("a ban on automated access at {url}"),
        TermsFinding::NotFound(cause) => format!("not found: {cause}"),
        TermsFinding::Unread { url, why } => format!("at {url}, not read by the bot: {why}"),
        _ => "unknown".into(),
    }
}

pub fn explain(global: &Global, address: &str, out: &mut Output) -> Outcome {
    let (request, operator) = (Request::get(address).map_err(Fault::usage)?, global.onlooker()?);
    let (explanation, url) = (operator.explain(&request)?, operator.policy().shown(request.url()));
    let (outcome, why, text) = match &explanation.verdict {
        Ok(None) => ("allowed", Why::default(), "would be sent now".to_owned()),
        Ok(Some(wait)) => (
            "allowed",
            Why::of(Some(&Error::Deferred(wait.clone()))),
            format!("would be sent at {}", describe_wait(wait)),
        ),
        Err(error) => (
            error.outcome(),
            Why::of(Some(error)),
            format!("{}: {}", error.outcome(), cause(error)),
        ),
    };
    let (status, line) = (&explanation.status, explanation.robots_line.as_ref());
    let robots = match (explanation.robots_read, line) {
        (None, _) => {
            "no copy from the last 24 hours: it would be read first, and might forbid this"
                .to_owned()
        }
        (Some(read), None) => format!("no rule matches, as of {}", format_time(read)),
        (Some(read), Some((number, text))) => {
            format!("line {number} decides, as of {}: {text}", format_time(read))
        }
    };
    if out.json {
        let mut fields = json!({
            "url": url, "outcome": outcome, "site": status.policy.site().as_str(), "state": status.state.as_str(), "signed": status.signed,
            "left_today": status.left_today(), "robots_read": explanation.robots_read.map(rfc3339), "line": line.map(|(number, _)| number),
        });
        if let (Some(fields), Value::Object(why)) = (fields.as_object_mut(), json!(why)) {
            fields.extend(why);
        }
        out.json_line(fields)?;
    } else {
        let rows = [("Address", url), ("Verdict", text), ("robots.txt", robots)]
            .map(|(label, text)| [label.to_owned(), text]);
        out.table(&[rows.to_vec(), details(global, status)].concat())?;
    }
    Ok(Exit::Done)
}
