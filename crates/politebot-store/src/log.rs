use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// A log row's place in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LogId {
    /// Microseconds since 1970.
    pub micros: i64,
    /// Tells apart the rows of one microsecond.
    pub tag: i64,
}

impl LogId {
    /// The id of a row written at `time`.
    pub fn new(time: SystemTime, tag: i64) -> Self {
        let micros = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
        Self { micros: micros.try_into().unwrap_or(i64::MAX), tag }
    }

    /// When the row was written.
    pub fn time(self) -> SystemTime {
        UNIX_EPOCH + Duration::from_micros(self.micros.try_into().unwrap_or(0))
    }
}

/// One request in the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogRow {
    /// Orders the log.
    pub id: LogId,
    /// Who was asked.
    pub site: String,
    /// Who asked. Each bot prunes its own rows.
    pub bot: String,
    /// Opaque to the store.
    pub value: Vec<u8>,
}

/// A stretch of the log. To read on, set `after` to the last id returned.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogQuery {
    /// Only rows after this one.
    pub after: LogId,
    /// Only rows up to and including this one.
    pub until: LogId,
    /// Only rows of these sites, or of all if empty.
    pub sites: Vec<String>,
}

impl LogQuery {
    /// The rows from `since` to `until`, both included.
    pub fn between(since: Option<SystemTime>, until: Option<SystemTime>) -> Self {
        Self {
            after: LogId::new(since.unwrap_or(UNIX_EPOCH), i64::MIN),
            until: until.map_or(LogId { micros: i64::MAX, tag: i64::MAX }, |until| {
                LogId::new(until, i64::MAX)
            }),
            sites: Vec::new(),
        }
    }
}
