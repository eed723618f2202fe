//! How often the bot came.

use politebot_gate::format_duration;
use politebot_gate::policy::Pace;
use politebot_robots::Robots;

use super::NOT_IN_ACCESS_LOG;
use crate::log::{Answer, DAY, HOUR, Hit, MINUTE, Micros, SiteLog, duration, length, system_time};
use crate::{Finding, Log, counted, grouped};

fn spell(micros: Micros) -> String {
    format_duration(duration(micros))
}

/// The promised value in words, unless the log's sites have different ones.
fn promised<T: PartialEq>(
    log: &Log,
    value: impl Fn(&Pace) -> T,
    spell: impl Fn(T) -> String,
    otherwise: &str,
) -> String {
    let mut values = log.sites.iter().map(|site| value(site.policy.pace()));
    let first = values.next().unwrap_or_else(|| value(&log.policy.settings().pace));
    if values.all(|other| other == first) { spell(first) } else { otherwise.to_owned() }
}

/// Finds the requests that came less than `least` after the one before, however the timestamps were rounded.
fn spacing(
    finding: &mut Finding,
    log: &Log,
    site: &SiteLog,
    least: impl Fn(usize, &Hit) -> Micros,
) {
    // The earliest that the request before can have ended, if all before it kept their gaps.
    let mut ended = None;
    for (index, hit) in site.hits.iter().enumerate() {
        let least = if hit.is_ours { least(index, hit) } else { 0 };
        let earliest = ended.map_or(hit.time, |ended: Micros| hit.time.max(ended + least));
        let is_breach = hit.is_ours && least > 0 && earliest >= hit.time + log.resolution();
        if is_breach {
            let gap = hit.time - site.hits[index - 1].ended();
            finding.breach(hit, || {
                format!("{} after the request before, not {}", spell(gap), spell(least))
            });
        }
        ended = Some(hit.end.unwrap_or(if is_breach { hit.time } else { earliest }));
    }
}

fn shortest_gap(finding: Finding, log: &Log) -> Finding {
    let rounding = if log.is_own() { "" } else { ", by timestamps in whole seconds" };
    match log.sites.iter().flat_map(SiteLog::gaps).map(|(_, gap)| gap).min() {
        Some(gap) => finding.measured(format!("shortest gap {}{rounding}", spell(gap))),
        None => finding.unknown("no site has two requests"),
    }
}

pub(super) fn gap(log: &Log) -> Finding {
    let gap = promised(log, |pace| pace.min_gap, format_duration, "each site's gap");
    let mut finding = Finding::new("gap", format!("At least {gap} between requests"));
    for site in &log.sites {
        spacing(&mut finding, log, site, |_, _| length(site.policy.pace().min_gap));
    }
    shortest_gap(finding, log)
}

pub(super) fn crawl_delay(log: &Log, robots: Option<&Robots>) -> Finding {
    let mut finding = Finding::new("crawl_delay", "Crawl-delay and Request-rate are obeyed");
    let Some(robots) = robots else { return finding.unknown("no robots.txt was given") };
    // robots.txt itself is read again after a day at the latest.
    let asked = |hit: &Hit| robots.gap_at(system_time(hit.time)).map_or(0, length).min(DAY);
    if log.our_hits().all(|hit| asked(hit) == 0) {
        return finding.unknown("robots.txt asks for no delay");
    }
    for site in &log.sites {
        // Until robots.txt has arrived, after any redirects and errors, the bot cannot know of the delay.
        let read = site.hits.iter().position(|hit| hit.answer == Answer::Good);
        let is_known = |index| read.is_some_and(|read| index > read);
        spacing(&mut finding, log, site, |index, hit| if is_known(index) { asked(hit) } else { 0 });
    }
    shortest_gap(finding, log)
}

pub(super) fn one_at_a_time(log: &Log) -> Finding {
    let mut finding = Finding::new("one_at_a_time", "One request at a time");
    if !log.is_own() {
        return finding.unknown("an access log has no durations");
    }
    for site in &log.sites {
        let mut busy_until = Micros::MIN;
        for hit in &site.hits {
            if hit.is_ours && hit.time < busy_until {
                finding.breach(hit, || "another request was still under way".into());
            }
            busy_until = busy_until.max(hit.ended());
        }
    }
    finding
}

/// The most requests that one site got in any `window`, and that site's cap. Of several sites, the one nearest its cap.
pub(crate) fn busiest(log: &Log, window: Micros) -> Option<(usize, u32)> {
    let of_site = |site: &SiteLog| {
        Some((
            site.counts(window, log.resolution()).map(|(_, count)| count).max()?,
            cap(site.policy.pace(), window),
        ))
    };
    log.sites
        .iter()
        .filter_map(of_site)
        .max_by(|a, b| (a.0 as u64 * u64::from(b.1)).cmp(&(b.0 as u64 * u64::from(a.1))))
}

fn cap(pace: &Pace, window: Micros) -> u32 {
    if window == MINUTE { pace.per_minute } else { pace.per_day }
}

fn within_cap(log: &Log, promise: &'static str, window: Micros, name: &str) -> Finding {
    let most = promised(
        log,
        |pace| cap(pace, window),
        |cap| counted(cap as usize, "request"),
        "each site's cap",
    );
    let mut finding = Finding::new(promise, format!("At most {most} in any {name}"));
    for site in &log.sites {
        let cap = cap(site.policy.pace(), window) as usize;
        for (hit, count) in site.counts(window, log.resolution()).filter(|(_, count)| *count > cap)
        {
            finding.breach(hit, || format!("request number {} in one {name}", grouped(count)));
        }
    }
    let (count, cap) = busiest(log, window).unwrap_or_default();
    finding.measured(format!("busiest: {} of {}", grouped(count), grouped(cap)))
}

pub(super) fn per_minute(log: &Log) -> Finding {
    within_cap(log, "per_minute", MINUTE, "minute")
}

pub(super) fn per_day(log: &Log) -> Finding {
    within_cap(log, "per_day", DAY, "day")
}

pub(super) fn retry_after(log: &Log) -> Finding {
    let mut finding =
        Finding::new("retry_after", "Retry-After and RateLimit silence the whole site");
    if !log.is_own() {
        return finding.unknown(NOT_IN_ACCESS_LOG);
    }
    for site in &log.sites {
        let mut silent_until = Micros::MIN;
        for hit in &site.hits {
            if hit.is_ours && hit.time < silent_until {
                finding.breach(hit, || {
                    format!("{} before the pause ended", spell(silent_until - hit.time))
                });
            }
            if hit.silence > 0 {
                silent_until = silent_until.max(hit.ended() + hit.silence);
            }
        }
    }
    let pauses = log.sites.iter().flat_map(|site| &site.hits).filter(|hit| hit.silence > 0).count();
    finding.tested(pauses, "pause", "no site asked for a pause")
}

pub(super) fn backoff(log: &Log) -> Finding {
    let first = promised(log, |pace| pace.backoff, format_duration, "each site's back-off");
    let mut finding = Finding::new(
        "backoff",
        format!("After an error or a refusal, a pause of {first} that doubles"),
    );
    let mut times = 0;
    for site in &log.sites {
        let (first, mut failures) = (length(site.policy.pace().backoff), 0);
        for pair in site.hits.windows(2) {
            let (before, hit) = (&pair[0], &pair[1]);
            failures = match before.answer {
                // An access log lacks the requests of other bots on the same state, whose success clears the count too.
                Answer::Error | Answer::Refusal if log.is_own() => failures + 1,
                Answer::Error | Answer::Refusal => 1,
                Answer::Redirect if log.is_own() => failures,
                _ => 0,
            };
            if failures == 0 || !hit.is_ours {
                continue;
            }
            times += 1;
            let (least, gap) = (
                first.saturating_mul(1 << (failures - 1).min(40)).min(HOUR.max(first)),
                hit.time - before.ended(),
            );
            if gap + log.resolution() <= least {
                finding.breach(hit, || {
                    format!("{} after a failure, not {}", spell(gap), spell(least))
                });
            }
        }
    }
    finding.tested(times, "back-off", "no request followed an error or a refusal")
}
