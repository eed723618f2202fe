//! One function for each promise.

mod conduct;
mod pace;
mod stops;

use politebot_robots::Robots;

use crate::{Finding, Log};

pub(crate) use pace::busiest;

const NOT_IN_ACCESS_LOG: &str = "an access log does not record this";

pub(crate) fn all(log: &Log, robots: Option<&Robots>) -> Vec<Finding> {
    vec![
        conduct::identity(log),
        conduct::signing(log),
        conduct::methods(log),
        Finding::new("no_cookies", "No cookies, forms or logins")
            .unknown("the log does not record request headers"),
        conduct::scope(log),
        conduct::robots_first(log),
        conduct::robots_rules(log, robots),
        pace::crawl_delay(log, robots),
        pace::one_at_a_time(log),
        pace::gap(log),
        pace::per_minute(log),
        pace::per_day(log),
        pace::retry_after(log),
        pace::backoff(log),
        stops::after_refusals(log),
        stops::on_request(log),
        conduct::start_window(log),
        conduct::page_days(log),
    ]
}
