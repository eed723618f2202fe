//! The signals in a robots.txt file.

use std::collections::HashMap;

use super::{Preference, Signal, Signals, Source};
use crate::Pattern;
use crate::lines::Key;

/// The Content-Signal, Content-Usage and License lines for one bot.
#[derive(Debug, Default)]
pub(crate) struct FileSignals {
    licenses: Signals,
    lines: Vec<Line>,
}

#[derive(Debug)]
struct Line {
    number: u32,
    is_usage: bool,
    path: Pattern,
    preferences: Vec<Preference>,
}

impl FileSignals {
    pub(crate) fn add(&mut self, key: Key, value: &str, number: u32) {
        if key == Key::License {
            return self.licenses.push_address(Signal::License, value, Source::RobotsTxt(number));
        }
        let (path, list) = split_path(value);
        let is_usage = key == Key::ContentUsage;
        self.lines.push(Line {
            number,
            is_usage,
            path: Pattern::new(path),
            preferences: Preference::list(list),
        });
    }

    pub(crate) fn can_read(value: &str) -> bool {
        !Preference::list(split_path(value).1).is_empty()
    }

    /// The signals for a path in normal form.
    ///
    /// Of the Content-Usage lines, those with the longest matching path count, as the draft says.
    /// Content-Signal defines no order, so each label is taken from the longest path that has it.
    pub(crate) fn at(&self, path: &[u8]) -> Signals {
        let matching: Vec<_> =
            self.lines.iter().filter_map(|line| Some((line, line.path.match_len(path)?))).collect();
        let longest_usage =
            matching.iter().filter(|(line, _)| line.is_usage).map(|&(_, len)| len).max();
        let mut longest_signal = HashMap::new();
        for &(line, len) in matching.iter().filter(|&&(line, len)| !line.is_usage && len > 1) {
            for said in &line.preferences {
                let longest = longest_signal.entry(&said.label).or_insert(len);
                *longest = len.max(*longest);
            }
        }
        let mut signals = self.licenses.clone();
        for (line, len) in matching {
            let source = Source::RobotsTxt(line.number);
            for said in &line.preferences {
                if line.is_usage && Some(len) == longest_usage {
                    signals.push(Signal::ContentUsage(said.clone()), source);
                } else if !line.is_usage
                    && longest_signal.get(&said.label).is_none_or(|&longest| longest == len)
                {
                    signals.push(Signal::ContentSignal(said.clone()), source);
                }
            }
        }
        signals
    }
}

fn split_path(value: &str) -> (&str, &str) {
    match value.starts_with(['/', '*']) {
        true => value.split_once([' ', '\t']).unwrap_or((value, "")),
        false => ("/", value),
    }
}
