#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod access_log;
mod audit;
mod card;
mod charts;
mod checks;
mod log;
mod page;
mod report;
mod statement;

pub use access_log::LogError;
pub use audit::{Audit, Finding, Offence, Verdict};
pub use card::card;
pub use log::Log;
pub use page::{page_html, page_markdown};
pub use report::report;

/// `3000` as `3,000`.
fn grouped(number: impl ToString) -> String {
    let digits = number.to_string();
    let comma_before =
        |index: usize| (index > 0 && (digits.len() - index).is_multiple_of(3)).then_some(',');
    digits
        .chars()
        .enumerate()
        .flat_map(|(index, digit)| comma_before(index).into_iter().chain([digit]))
        .collect()
}

/// `1 request`, `2 requests`.
fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}
