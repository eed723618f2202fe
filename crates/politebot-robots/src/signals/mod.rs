//! Machine-readable terms: what a site says may be done with its content.

mod directive;
mod file;
mod headers;
#[cfg(feature = "html")]
mod html;
#[cfg(feature = "serde")]
mod json;
mod purpose;

use std::fmt;

pub use directive::Directive;
pub(crate) use file::FileSignals;
pub use purpose::{ParsePurposeError, Purpose};

use crate::agent::is_name_byte;
use crate::lines::printable;

/// Past this many, only statements that bear on a [`Purpose`] are kept. There are few of those.
const MAX_STATEMENTS: usize = 64;

/// What a site says about the use of one page, from its robots.txt, its headers and its HTML.
///
/// ```
/// use politebot_robots::{Purpose, Robots};
///
/// let robots = Robots::parse(b"User-agent: *\nContent-Signal: search=yes, ai-train=no\n", "ExampleBot");
/// let mut signals = robots.signals("/products/buggy");
/// assert_eq!(signals.reserves(Purpose::AiTrain).unwrap(), "robots.txt line 2: Content-Signal ai-train=no");
/// assert_eq!(signals.reserves(Purpose::Search), None);
///
/// signals.add_header("X-Robots-Tag", "examplebot: noindex", "ExampleBot");
/// assert!(signals.reserves(Purpose::Search).is_some());
/// ```
///
/// With the `serde` feature it serialises as a summary that leaves out what is unset:
///
/// ```json
/// {"content_signal":{"ai-train":false,"search":true},"content_usage":{"train-ai":false},
///  "robots":["noindex"],"licenses":["https://shop.example/rsl.xml"],
///  "tdm_reservation":true,"tdm_policy":"https://shop.example/tdm.json"}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signals {
    statements: Vec<Statement>,
}

/// A signal and where it stood.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statement {
    /// What was said.
    pub signal: Signal,
    /// Where it was first said.
    pub source: Source,
}

/// One thing that a site says about the use of its content.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Signal {
    /// One label of Cloudflare's Content-Signal.
    ContentSignal(Preference),
    /// One label of the IETF draft's Content-Usage.
    ContentUsage(Preference),
    /// The address of an RSL licence.
    License(String),
    /// A value of X-Robots-Tag or of a robots meta tag.
    Robots(Directive),
    /// TDMRep: whether the rights to text and data mining are reserved.
    TdmReservation(bool),
    /// TDMRep: the address of the terms for mining.
    TdmPolicy(String),
}

/// A kind of use, and whether the site agrees to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preference {
    /// The label in lower case, known to this crate or not.
    pub label: String,
    /// Yes or no.
    pub allowed: bool,
}

/// Where a [`Statement`] stood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// This line of robots.txt, counted from 1.
    RobotsTxt(u32),
    /// A response header.
    Header,
    /// A `meta` or `link` tag.
    Html,
}

impl Signals {
    /// Whether the site said nothing.
    pub fn is_empty(&self) -> bool {
        self.statements.is_empty()
    }

    /// What the site said, without repeats.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// The statement that reserves this use, and where it stood. One no beats any yes.
    ///
    /// [`Purpose`] lists what reserves what.
    pub fn reserves(&self, purpose: Purpose) -> Option<String> {
        // A catch-all label yields to a label for the purpose itself.
        let singled_out = self.statements.iter().any(|statement| match &statement.signal {
            Signal::ContentUsage(said) => {
                said.allowed && Purpose::labelled(&said.label) == Some(purpose)
            }
            _ => false,
        });
        let reserves = |statement: &&Statement| match &statement.signal {
            Signal::ContentSignal(said) | Signal::ContentUsage(said) => {
                !said.allowed
                    && (Purpose::labelled(&said.label) == Some(purpose)
                        || said.is_catch_all() && !singled_out)
            }
            Signal::Robots(Directive::NoIndex) => purpose == Purpose::Search,
            Signal::Robots(Directive::NoAi) => {
                matches!(purpose, Purpose::AiTrain | Purpose::AiInput)
            }
            Signal::TdmReservation(reserved) => *reserved && purpose != Purpose::Search,
            _ => false,
        };
        self.statements.iter().find(reserves).map(Statement::to_string)
    }

    fn push(&mut self, signal: Signal, source: Source) {
        if matches!(signal, Signal::TdmReservation(_) | Signal::TdmPolicy(_)) {
            // TDMRep has one value of each, and the page's overrides the header's.
            let kind = std::mem::discriminant(&signal);
            if let Some(at) =
                self.statements.iter().position(|old| std::mem::discriminant(&old.signal) == kind)
            {
                let old = &mut self.statements[at];
                let reserves_more = old.source == source && signal == Signal::TdmReservation(true);
                if reserves_more || (old.source, source) == (Source::Header, Source::Html) {
                    *old = Statement { signal, source };
                }
                return;
            }
        }
        let has_room = self.statements.len() < MAX_STATEMENTS || signal.bears_on_a_purpose();
        if has_room && self.statements.iter().all(|old| old.signal != signal) {
            self.statements.push(Statement { signal, source });
        }
    }

    fn push_address(&mut self, signal: fn(String) -> Signal, address: &str, source: Source) {
        if !address.trim().is_empty() {
            self.push(signal(printable(address.as_bytes())), source);
        }
    }
}

impl Signal {
    fn bears_on_a_purpose(&self) -> bool {
        match self {
            Self::ContentSignal(said) | Self::ContentUsage(said) => {
                said.is_catch_all() || Purpose::labelled(&said.label).is_some()
            }
            Self::Robots(directive) => matches!(directive, Directive::NoIndex | Directive::NoAi),
            Self::TdmReservation(_) => true,
            Self::License(_) | Self::TdmPolicy(_) => false,
        }
    }
}

impl Preference {
    /// Reads `a=yes, b=n`. The last value for a label counts, and one that is not yes or no is unknown.
    fn list(text: &str) -> Vec<Self> {
        let mut said = std::collections::BTreeMap::new();
        let tight =
            text.split('=').map(str::trim).collect::<Vec<_>>().join("=").to_ascii_lowercase();
        for (label, value) in
            tight.split([',', ';', ' ', '\t']).filter_map(|member| member.split_once('='))
        {
            if (1..=64).contains(&label.len()) && label.bytes().all(is_name_byte) {
                said.insert(label, value);
            }
        }
        let known =
            said.into_iter().filter(|(_, value)| matches!(*value, "y" | "yes" | "n" | "no"));
        known
            .map(|(label, value)| Self { label: label.to_owned(), allowed: value.starts_with('y') })
            .collect()
    }

    /// Earlier drafts had labels for every kind of automated use.
    fn is_catch_all(&self) -> bool {
        matches!(self.label.as_str(), "all" | "bots")
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source {
            Source::RobotsTxt(line) => write!(f, "robots.txt line {line}: ")?,
            Source::Header => f.write_str("response header: ")?,
            Source::Html => f.write_str("HTML tag: ")?,
        }
        match &self.signal {
            Signal::ContentSignal(said) => {
                write!(
                    f,
                    "Content-Signal {}={}",
                    said.label,
                    if said.allowed { "yes" } else { "no" }
                )
            }
            Signal::ContentUsage(said) => {
                write!(f, "Content-Usage {}={}", said.label, if said.allowed { 'y' } else { 'n' })
            }
            Signal::License(address) => write!(f, "License {address}"),
            Signal::Robots(directive) if self.source == Source::Header => {
                write!(f, "X-Robots-Tag {directive}")
            }
            Signal::Robots(directive) => write!(f, "robots {directive}"),
            Signal::TdmReservation(reserved) => {
                write!(f, "tdm-reservation {}", u8::from(*reserved))
            }
            Signal::TdmPolicy(address) => write!(f, "tdm-policy {address}"),
        }
    }
}
