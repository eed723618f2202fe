//! What the status of a robots.txt fetch means.

/// What a crawler may conclude from the status with which `/robots.txt` was answered.
///
/// This is stricter than RFC 9309, which takes every 4xx as permission: a site that turns the bot
/// away at its robots.txt has not invited it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub enum Availability {
    /// 2xx: the body holds the rules.
    Rules,
    /// 404 and the like: there is no file, so everything is allowed.
    NoRules,
    /// Follow `Location`, five times at most. What it leads to governs the original host.
    Redirect,
    /// 5xx, a time-out or a status that makes no sense: fetch nothing until the file can be read.
    /// No answer at all means the same.
    Unreachable,
    /// 401, 402, 403, 429 or 430: as `Unreachable`, and the site has said no.
    Refused,
}

impl Availability {
    /// The meaning of an HTTP status in answer to an unconditional GET.
    pub fn of(status: u16) -> Self {
        match status {
            200..=299 => Self::Rules,
            301..=303 | 307 | 308 => Self::Redirect,
            401..=403 | 429 | 430 => Self::Refused,
            // These are about the connection, and say nothing of whether the file exists.
            407 | 408 | 421 | 425 => Self::Unreachable,
            400..=499 => Self::NoRules,
            _ => Self::Unreachable,
        }
    }
}
