//! Whether the bot stayed away when it had to.

use politebot_gate::{Action, Event, Scope};

use crate::log::{Answer, DAY, Micros, SiteLog, Source, length, micros};
use crate::{Finding, Log};

pub(super) fn after_refusals(log: &Log) -> Finding {
    let limits = log.policy.settings().refusals;
    let wording = format!(
        "A stop after {} refusals in a row or {} in a day, until a person has looked",
        limits.in_a_row, limits.per_day
    );
    let (mut finding, mut stops) = (Finding::new("stop_after_refusals", wording), 0);
    for site in &log.sites {
        let resumes = events(log, site).filter(|event| {
            matches!((&event.action, &event.scope), (Action::Resumed(_), Scope::Site(_)))
        });
        let mut resumes = resumes.map(|event| micros(event.at)).peekable();
        let (mut in_a_row, mut recent, mut stopped) = (0, Vec::<Micros>::new(), false);
        for hit in &site.hits {
            while resumes.next_if(|&at| at < hit.time + log.resolution()).is_some() {
                (in_a_row, recent, stopped) = (0, Vec::new(), false);
            }
            if stopped && hit.is_ours {
                finding.breach(hit, || {
                    "the site had refused often enough, and no resume is on record".into()
                });
            }
            match hit.answer {
                Answer::Refusal if !stopped => {
                    in_a_row += 1;
                    recent.retain(|&time| hit.ended() - time + log.resolution() <= DAY);
                    recent.push(hit.ended());
                    stopped = hit.is_ours
                        && (in_a_row >= limits.in_a_row || recent.len() >= limits.per_day as usize);
                    stops += usize::from(stopped);
                }
                Answer::Good | Answer::Unknown if hit.kind.is_content() => in_a_row = 0,
                _ => {}
            }
        }
    }
    finding.tested(stops, "stop", "no site refused that often")
}

pub(super) fn on_request(log: &Log) -> Finding {
    let mut finding =
        Finding::new("stop_on_request", "No request during a stop or after an opt-out");
    if log.source == (Source::Access { names_site: false }) {
        return finding.unknown("the log does not say which site it is of");
    }
    // A request that the gate had just let go may still arrive.
    let grace = length(log.policy.settings().network.timeout).min(if log.is_own() {
        crate::log::SECOND
    } else {
        Micros::MAX
    });
    let mut holds = 0;
    for site in &log.sites {
        let (mut events, mut in_force) = (events(log, site).peekable(), Vec::<&Event>::new());
        holds += self::events(log, site)
            .filter(|event| matches!(event.action, Action::Held { .. }))
            .count();
        for hit in site.ours() {
            while let Some(event) =
                events.next_if(|event| micros(event.at) < hit.time + log.resolution())
            {
                in_force.retain(|held| held.scope != event.scope);
                in_force.extend(
                    Some(event).filter(|event| matches!(event.action, Action::Held { .. })),
                );
            }
            if let Some(held) = in_force.iter().find(|held| micros(held.at) + grace < hit.time) {
                finding.breach(hit, || {
                    format!("the site was on hold since {}", politebot_gate::format_time(held.at))
                });
            }
        }
    }
    finding.tested(holds, "hold", "no stop or opt-out is on record")
}

/// The events that touch a site. For a log that names no site, any might.
fn events<'a>(log: &'a Log, site: &'a SiteLog) -> impl Iterator<Item = &'a Event> {
    let is_unnamed = log.source == Source::Access { names_site: false };
    log.history.iter().filter(move |event| is_unnamed || event.scope.covers(&site.policy))
}
