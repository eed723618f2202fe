//! Logs in, verdicts and pages out.

mod access_logs;
mod own_logs;
mod pages;

use politebot_audit::{Audit, Verdict};
use politebot_gate::Policy;

const AGENT: &str = "ExampleBot/0.1 (+https://bot.example/about)";

fn policy(more: &str) -> Policy {
    format!("bot.user_agent = '{AGENT}'\n{more}").parse().unwrap()
}

fn with(audit: &Audit, verdict: Verdict) -> Vec<&'static str> {
    audit
        .findings
        .iter()
        .filter(|finding| finding.verdict == verdict)
        .map(|finding| finding.promise)
        .collect()
}
