//! A parsed file, and the questions that it answers.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use crate::agent::{Token, is_everyone};
use crate::lines::{self, Key, Lines};
use crate::pace::{self, Rate};
use crate::rules::Rules;
use crate::signals::{FileSignals, Signals};
use crate::{DailyWindow, normal};

/// What one robots.txt file says to one bot.
///
/// It keeps only that bot's rules, and indexes them once it has been asked often. Share it between
/// threads by reference or in an `Arc`. The default has no rules.
#[derive(Debug, Default)]
pub struct Robots {
    rules: Rules,
    /// One address a line, in UTF-8.
    sitemaps: Vec<u8>,
    crawl_delay: Option<Duration>,
    rare: Option<Box<Rare>>,
}

/// What few files have.
#[derive(Debug, Default)]
struct Rare {
    rates: Vec<Rate>,
    visit_times: Vec<DailyWindow>,
    signals: FileSignals,
}

/// The answer for one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Verdict {
    /// Whether the bot may fetch the address.
    pub allowed: bool,
    /// The line of the rule that decided, counted from 1, or `None` if no rule matched.
    /// [`line_text`](crate::line_text) quotes it.
    pub line: Option<u32>,
}

/// How closely a line is meant for the bot. The groups that come closest shut out the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Audience {
    Others,
    Everyone,
    Named,
    /// Above the first agent line, so in no group.
    WholeFile,
}

impl Robots {
    /// Reads any bytes as the robots.txt for the bot with this product token.
    ///
    /// Lines that make no sense are skipped; [`lint`](crate::lint) lists them. A whole user agent
    /// such as `ExampleBot/1.0 (+https://bot.example)` stands for its first word.
    pub fn parse(body: &[u8], token: &str) -> Self {
        let (text, token) = (lines::readable(body), Token::new(token));
        let mut robots = Self::default();
        let mut terms = Vec::new();
        let mut closest = Audience::Everyone;
        // Rules go to the whole group, as RFC 9309 says. Other lines go to the run of agent lines
        // just above them, which such a line ends although it cannot end a group.
        let (mut group, mut run) = (Audience::Others, Audience::WholeFile);
        let (mut group_ended, mut run_ended) = (true, true);

        for line in Lines::new(&text) {
            let Some(key) = line.key else { continue };
            match key {
                Key::Allow | Key::Disallow => {
                    (group_ended, run_ended) = (true, true);
                    if group == closest {
                        robots.rules.push(&line, key == Key::Allow);
                    }
                }
                Key::UserAgent => {
                    let audience = match line.value() {
                        agent if token.is_named_by(agent) => Audience::Named,
                        agent if is_everyone(agent) => Audience::Everyone,
                        _ => Audience::Others,
                    };
                    group = if group_ended { audience } else { group.max(audience) };
                    run = if run_ended { audience } else { run.max(audience) };
                    (group_ended, run_ended) = (false, false);
                    if audience > closest {
                        closest = audience;
                        robots.rules.clear();
                    }
                }
                Key::Sitemap => robots.add_sitemap(line.value()),
                Key::Foreign => {}
                _ => {
                    run_ended |= key.is_term();
                    if run >= closest || key == Key::License {
                        terms.push((run, key, line.value(), line.number));
                    }
                }
            }
        }

        // The License line's guide calls it global, so any will do if none is meant for this bot.
        let licensed = terms.iter().any(|&(run, key, ..)| key == Key::License && run >= closest);
        for (run, key, value, number) in terms {
            if run >= closest || (key == Key::License && !licensed) {
                robots.add_term(key, &String::from_utf8_lossy(value), number);
            }
        }
        robots.rules.shrink();
        robots
    }

    fn add_sitemap(&mut self, address: &[u8]) {
        if !address.is_empty() {
            self.sitemaps.reserve(address.len() + 1);
            match address.is_ascii() {
                true => self.sitemaps.extend_from_slice(address),
                false => {
                    self.sitemaps.extend_from_slice(String::from_utf8_lossy(address).as_bytes())
                }
            }
            self.sitemaps.push(b'\n');
        }
    }

    fn add_term(&mut self, key: Key, value: &str, line: u32) {
        if key == Key::CrawlDelay {
            self.crawl_delay = self.crawl_delay.max(pace::delay(value));
            return;
        }
        let rare = self.rare.get_or_insert_default();
        match key {
            Key::RequestRate => rare.rates.extend(pace::rate(value)),
            Key::VisitTime => rare.visit_times.extend(value.parse::<DailyWindow>()),
            _ => rare.signals.add(key, value, line),
        }
    }

    /// Whether the bot may fetch an absolute URL, or a path with its query.
    ///
    /// The host is not looked at, and `.` and `..` segments are not resolved: pass the address as
    /// you will request it.
    pub fn check(&self, address: &str) -> Verdict {
        let path = normal::path(address);
        match self.rules.decide(&path) {
            Some(rule) if *path != *b"/robots.txt" => {
                Verdict { allowed: rule.allow, line: Some(rule.line) }
            }
            _ => Verdict { allowed: true, line: None },
        }
    }

    /// The longest Crawl-delay written for the bot. Absurd values stop at about 136 years.
    pub fn crawl_delay(&self) -> Option<Duration> {
        self.crawl_delay
    }

    /// The gap that the site asks for at `now`: the larger of Crawl-delay and any Request-rate in force.
    pub fn gap_at(&self, now: SystemTime) -> Option<Duration> {
        let rates = self.rare.iter().flat_map(|rare| &rare.rates);
        let in_force = rates.filter(|rate| rate.during.is_none_or(|hours| hours.contains(now)));
        in_force.map(|rate| rate.gap).max().max(self.crawl_delay)
    }

    /// When Visit-time next lets the bot in, or `None` if it may come at `now`.
    pub fn next_visit(&self, now: SystemTime) -> Option<SystemTime> {
        let windows = self.rare.iter().flat_map(|rare| &rare.visit_times);
        windows.map(|window| window.next_opening(now)).min().filter(|&opening| opening > now)
    }

    /// The addresses on Sitemap lines, as written and without repeats. They may be relative, or on
    /// another host.
    pub fn sitemaps(&self) -> impl Iterator<Item = &str> {
        let mut seen = HashSet::new();
        str::from_utf8(&self.sitemaps)
            .unwrap_or_default()
            .lines()
            .filter(move |address| seen.insert(*address))
    }

    /// What the Content-Signal, Content-Usage and License lines say about an address.
    pub fn signals(&self, address: &str) -> Signals {
        self.rare.as_ref().map(|rare| rare.signals.at(&normal::path(address))).unwrap_or_default()
    }
}
