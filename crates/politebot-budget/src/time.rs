//! Microseconds since 1970, saturating, because sites choose some of the durations.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// 9999-01-01, which every date library and platform can still represent.
const LATEST: u64 = 253_370_764_800_000_000;

#[inline]
pub(crate) fn micros(time: SystemTime) -> u64 {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    whole_micros(since).min(LATEST)
}

/// Rounds up, so that no wait comes out short.
#[inline]
pub(crate) fn length(duration: Duration) -> u64 {
    let part = u64::from(duration.subsec_nanos().div_ceil(1000));
    duration.as_secs().saturating_mul(1_000_000).saturating_add(part).min(LATEST)
}

#[inline]
pub(crate) fn system_time(micros: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_micros(micros.min(LATEST))
}

#[inline]
fn whole_micros(duration: Duration) -> u64 {
    duration.as_secs().saturating_mul(1_000_000).saturating_add(duration.subsec_micros().into())
}
