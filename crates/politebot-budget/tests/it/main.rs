//! The budget, judged by the times at which it lets requests go.

mod caps;
mod headers;
mod pace;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

const LEASE: Duration = Duration::from_secs(35);

/// Seconds after 2027-01-02 16:00:00 UTC.
fn at(seconds: f64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_798_905_600) + Duration::from_secs_f64(seconds)
}
