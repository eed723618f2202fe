//! `log`, `audit`, `report` and `page`: what the bot did, and what it promised.

use std::fs::File;
use std::path::Path;
use std::time::SystemTime;

use politebot::Site;
use politebot::audit::{Audit, Finding, Log, Verdict, page_html, page_markdown};
use politebot::gate::{Action, Event, LogEntry, Scope, format_duration};
use politebot::refusal::Cause;
use serde::Serialize;
use serde_json::json;

use super::files::read_robots;
use crate::args::{Evidence, Global, Period};
use crate::exit::{Exit, Fault, InFile, Outcome};
use crate::output::{Output, note};
use crate::times::rfc3339;

#[derive(Serialize)]
struct Line<'a> {
    time: &'a str,
    url: &'a str,
    status: Option<u16>,
    bot: &'a str,
    site: &'a str,
    method: &'a str,
    kind: &'static str,
    signed: bool,
    seconds: Option<f64>,
    bytes: Option<u64>,
    problem: Option<&'a str>,
    waited: Option<f64>,
    wait_reason: Option<&'a str>,
}

impl Period {
    fn bounds(&self) -> Outcome<(Option<SystemTime>, Option<SystemTime>)> {
        let (since, until) =
            (self.since.map(|typed| typed.start), self.until.map(|typed| typed.end));
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(Fault::usage("--since is later than --until"));
        }
        Ok((since, until))
    }
}

pub fn log(global: &Global, site: Option<&Site>, period: &Period, out: &mut Output) -> Outcome {
    let ((since, until), operator, mut is_empty) = (period.bounds()?, global.onlooker()?, true);
    for entry in operator.log(site, since, until) {
        print_entry(&entry?, out)?;
        is_empty = false;
    }
    if is_empty {
        out.text("No request is in the log for that. Times without a zone are UTC.")?;
    }
    Ok(Exit::Done)
}

fn print_entry(entry: &LogEntry, out: &mut Output) -> std::io::Result<()> {
    let (time, answer) = (rfc3339(entry.time), entry.answer.as_ref());
    let (status, problem) = match answer {
        Some(answer) => (answer.status, answer.problem.as_deref()),
        None => (None, Some("no answer is recorded")),
    };
    let line = Line {
        time: &time,
        url: &entry.url,
        status,
        bot: &entry.bot,
        site: entry.site.as_str(),
        method: entry.method.as_str(),
        kind: entry.kind.as_str(),
        signed: entry.signed,
        seconds: answer.map(|answer| answer.took.as_micros() as f64 / 1e6),
        bytes: answer.map(|answer| answer.bytes),
        problem,
        waited: entry.wait.as_ref().map(|(waited, _)| waited.as_micros() as f64 / 1e6),
        wait_reason: entry.wait.as_ref().map(|(_, reason)| reason.as_str()),
    };
    out.row(line, || {
        let status = status.map_or_else(|| "---".into(), |status| status.to_string());
        let took = answer.map(|answer| format!("took {}", format_duration(answer.took)));
        let waited = entry
            .wait
            .as_ref()
            .map(|(waited, reason)| format!("waited {}: {reason}", format_duration(*waited)));
        let notes: Vec<String> =
            [problem.map(String::from), took, waited].into_iter().flatten().collect();
        format!(
            "{time}  {}  {status}  {} {}  ({})",
            entry.bot,
            entry.method,
            entry.url,
            notes.join("; ")
        )
    })
}

pub fn decisions(
    global: &Global,
    site: Option<&Site>,
    period: &Period,
    out: &mut Output,
) -> Outcome {
    let (since, until) = period.bounds()?;
    let within = |event: &&Event| {
        since.is_none_or(|since| since <= event.at) && until.is_none_or(|until| event.at <= until)
    };
    for Event { at, scope, action, .. } in global.onlooker()?.history(site)?.iter().filter(within) {
        let (name, decision) = match action {
            Action::Resumed(decision) => ("resume", Some(decision)),
            Action::Held { cause: Cause::OptedOut(decision), .. } => ("opt-out", Some(decision)),
            Action::Held { cause: Cause::Stopped(decision), .. } => ("stop", Some(decision)),
            _ => ("stop", None),
        };
        let (site, time) = ((*scope != Scope::Everything).then(|| scope.to_string()), rfc3339(*at));
        let (by, reason) = (
            decision.map(|decision| decision.by()),
            decision.map_or_else(|| action.to_string(), |decision| decision.reason().into()),
        );
        out.row(
            json!({ "time": time, "site": site, "action": name, "by": by, "reason": reason }),
            || format!("{time}  {scope}  {action}"),
        )?;
    }
    Ok(Exit::Done)
}

fn judge(global: &Global, evidence: &Evidence) -> Outcome<(Log, Audit)> {
    let (site, (since, until)) = (evidence.site.as_ref(), evidence.period.bounds()?);
    let robots = evidence.robots.as_deref().map(read_robots).transpose()?;
    let log = match &evidence.access_log {
        Some(path) => {
            let log =
                Log::from_access_log(File::open(path).in_file(path)?, &global.load_policy()?, site)
                    .in_file(path)?;
            let history = if global.missing_state()?.is_some() {
                Vec::new()
            } else {
                global.onlooker()?.history(site)?
            };
            log.between(since, until).with_history(history)
        }
        None => {
            let operator = global.onlooker()?;
            let log = Log::from_entries(operator.log(site, since, until), operator.policy(), site)?;
            if robots.is_some() && log.sites() > 1 {
                return Err(Fault::usage(
                    "a robots.txt is one site's, and the log has several: name the site",
                ));
            }
            log.with_history(operator.history(site)?)
        }
    };
    if log.unreadable_lines() > 0 {
        note(format_args!(
            "Lines left out for not being in the combined log format: {}",
            log.unreadable_lines()
        ));
    }
    let audit = Audit::new(&log, robots.as_deref());
    Ok((log, audit))
}

pub fn audit(global: &Global, evidence: &Evidence, out: &mut Output) -> Outcome {
    let (log, audit) = judge(global, evidence)?;
    for finding in &audit.findings {
        print_finding(finding, out)?;
    }
    let count =
        |verdict| audit.findings.iter().filter(|finding| finding.verdict == verdict).count();
    let (kept, broken, unknown) =
        (count(Verdict::Kept), count(Verdict::Broken), count(Verdict::NotJudgeable));
    out.text("")?;
    out.text(format!("{} requests: {kept} promises kept, {broken} broken, {unknown} not judgeable from this log.", log.requests()))?;
    Ok(Exit::failed_if(!audit.is_clean()))
}

fn print_finding(finding: &Finding, out: &mut Output) -> std::io::Result<()> {
    let Finding { promise, wording, verdict, detail, breaches, offences, .. } = finding;
    let kept = (*verdict != Verdict::NotJudgeable).then_some(*verdict == Verdict::Kept);
    let lines: Vec<_> = offences.iter().map(|offence| json!({ "line": offence.line, "request": offence.request, "fault": offence.fault })).collect();
    let line = json!({ "promise": promise, "kept": kept, "wording": wording, "detail": detail, "breaches": breaches, "offences": lines });
    out.row(line, || {
        let verdict = if kept == Some(false) { "BROKEN" } else { verdict.as_str() };
        if detail.is_empty() {
            format!("{verdict:14} {wording}")
        } else {
            format!("{verdict:14} {wording} ({detail})")
        }
    })?;
    for offence in offences {
        let place = offence.line.map(|line| format!("line {line}: ")).unwrap_or_default();
        out.text(format!("{:16} {place}{}: {}", "", offence.request, offence.fault))?;
    }
    if *breaches > offences.len() as u64 {
        out.text(format!("{:16} {breaches} in all", ""))
    } else {
        Ok(())
    }
}

pub fn report(
    global: &Global,
    evidence: &Evidence,
    file: Option<&Path>,
    out: &mut Output,
) -> Outcome {
    let (log, audit) = judge(global, evidence)?;
    out.document("html", &politebot::audit::report(&log, &audit), file)?;
    Ok(Exit::Done)
}

pub fn page(global: &Global, markdown: bool, file: Option<&Path>, out: &mut Output) -> Outcome {
    let policy = global.load_policy()?;
    if policy.settings().bot.contact.is_none() {
        note("The policy has no bot.contact, so the page names nobody to write to.");
    }
    if markdown
        || file.and_then(Path::extension).is_some_and(|ending| ending.eq_ignore_ascii_case("md"))
    {
        out.document("markdown", &page_markdown(&policy), file)?;
    } else {
        out.document("html", &page_html(&policy), file)?;
    }
    Ok(Exit::Done)
}
