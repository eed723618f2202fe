//! The report's pictures, as percentages for its stylesheet to draw.

use politebot_gate::{format_duration, format_time};

use crate::log::{
    Answer, DAY, HOUR, MINUTE, Micros, SECOND, SiteLog, duration, length, system_time,
};
use crate::{Log, counted, grouped};

const MOST_COLUMNS: Micros = 72;
const COLUMN_WIDTHS: [Micros; 16] = [
    SECOND,
    2 * SECOND,
    5 * SECOND,
    10 * SECOND,
    30 * SECOND,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    10 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
];

/// Requests and gaps over one stretch of time.
pub(crate) struct Timeline {
    pub from: String,
    pub to: String,
    pub column_width: String,
    pub most_requests: String,
    pub longest_gap: String,
    pub promised_gap: String,
    pub promised_height: f64,
    pub columns: Vec<Column>,
}

pub(crate) struct Column {
    pub title: String,
    /// Of good answers, errors and refusals.
    pub heights: [f64; 3],
    pub gap: Option<Dot>,
}

pub(crate) struct Dot {
    pub title: String,
    pub height: f64,
    pub is_short: bool,
}

#[derive(Clone, Default)]
struct Tally {
    answers: [usize; 3],
    shortest_gap: Option<Micros>,
    has_short_gap: bool,
}

pub(crate) fn percent(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { (part / whole * 1000.0).round().clamp(0.0, 1000.0) / 10.0 } else { 0.0 }
}

impl Timeline {
    pub(crate) fn of(log: &Log) -> Option<Self> {
        let (first, last) =
            (log.our_hits().map(|hit| hit.time).min()?, log.our_hits().map(|hit| hit.time).max()?);
        let least_width = (last - first) / (MOST_COLUMNS - 1) + 1;
        let width = COLUMN_WIDTHS
            .into_iter()
            .find(|&width| width >= least_width)
            .unwrap_or((least_width / DAY + 1) * DAY);
        let start = first - first.rem_euclid(width);
        let mut tallies = vec![Tally::default(); ((last - start) / width + 1) as usize];
        for site in &log.sites {
            tally(log, site, &mut tallies, |time| ((time - start) / width) as usize);
        }
        let promised = log.sites.iter().map(|site| length(site.policy.pace().min_gap)).min()?;
        let most = tallies.iter().map(|tally| tally.answers.iter().sum::<usize>()).max()?;
        let usual_top = tallies
            .iter()
            .filter_map(|tally| tally.shortest_gap)
            .max()
            .unwrap_or(0)
            .max(SECOND / 100);
        let top = if promised > 0 { 3 * promised } else { usual_top };
        let column = |(index, tally): (usize, &Tally)| {
            let time = format_time(system_time(start + index as Micros * width));
            Column {
                title: format!("{time}: {}", counted(tally.answers.iter().sum(), "request")),
                heights: tally.answers.map(|count| percent(count as f64, most as f64)),
                gap: tally.shortest_gap.map(|gap| Dot {
                    title: format!("{time}: shortest gap {}", format_duration(duration(gap))),
                    height: percent(gap as f64, top as f64),
                    is_short: tally.has_short_gap,
                }),
            }
        };
        Some(Self {
            from: format_time(system_time(start)),
            to: format_time(system_time(start + tallies.len() as Micros * width)),
            column_width: format_duration(duration(width)),
            most_requests: grouped(most),
            longest_gap: format_duration(duration(top)),
            promised_gap: format_duration(duration(promised)),
            promised_height: percent(promised as f64, top as f64),
            columns: tallies.iter().enumerate().map(column).collect(),
        })
    }
}

fn tally(log: &Log, site: &SiteLog, tallies: &mut [Tally], column_of: impl Fn(Micros) -> usize) {
    for hit in site.ours() {
        let layer = match hit.answer {
            Answer::Good | Answer::Redirect => 0,
            Answer::Error | Answer::Unknown => 1,
            Answer::Refusal => 2,
        };
        tallies[column_of(hit.time)].answers[layer] += 1;
    }
    for (hit, gap) in site.gaps() {
        let tally = &mut tallies[column_of(hit.time)];
        tally.shortest_gap = Some(tally.shortest_gap.map_or(gap, |shortest| shortest.min(gap)));
        tally.has_short_gap |= gap + log.resolution() <= length(site.policy.pace().min_gap);
    }
}
