use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Row, TransactionBehavior, params,
};

use crate::{
    Change, Error, LogId, LogQuery, LogRow, Reading, Record, SCAN_ROWS, Store, fill_scan,
    scan_bounds,
};

/// "PBOT", in the file's header.
const APPLICATION_ID: i64 = 0x5042_4f54;
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// One entry for each format version. Released entries never change.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE records (key BLOB NOT NULL UNIQUE, version INTEGER NOT NULL, value BLOB NOT NULL);
    CREATE TABLE log (
        micros INTEGER NOT NULL, tag INTEGER NOT NULL, site TEXT NOT NULL, bot TEXT NOT NULL, value BLOB NOT NULL,
        PRIMARY KEY (micros, tag)
    ) WITHOUT ROWID;
"];

/// A store in one SQLite file, which processes on one machine may share. Clones share a connection.
#[derive(Clone)]
pub struct Sqlite {
    connection: Arc<Mutex<Connection>>,
    place: String,
}

impl Sqlite {
    /// Opens the state at `path`, or creates it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let place = path.as_ref().display().to_string();
        // SQLite reads "" and ":memory:" as stores that vanish, but never an absolute path.
        let path = std::path::absolute(path)
            .map_err(|error| Error::Unusable { place: place.clone(), cause: error.to_string() })?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
            | OpenFlags::SQLITE_OPEN_CREATE
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection =
            Connection::open_with_flags(path, flags).map_err(|error| explain(&place, &error))?;
        let store = Self { connection: Arc::new(Mutex::new(connection)), place };
        store.with(|connection| connection.busy_timeout(LOCK_TIMEOUT))?;
        let version = store.check(store.with(|connection| identify(connection))?)?;
        store.with(make_durable)?;
        if version < MIGRATIONS.len() {
            store.check(store.with(migrate)?)?;
        }
        Ok(store)
    }

    fn check(&self, identity: Option<usize>) -> Result<usize, Error> {
        let place = self.place.clone();
        match identity {
            None => Err(Error::Damaged { place, cause: "it is another program's database".into() }),
            Some(found) if found > MIGRATIONS.len() => {
                Err(Error::Newer { place, found: found as u32, known: MIGRATIONS.len() as u32 })
            }
            Some(version) => Ok(version),
        }
    }

    fn with<T>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Error> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut connection).map_err(|error| explain(&self.place, &error))
    }
}

/// The format version, or `None` for a database that is not ours.
fn identify(connection: &Connection) -> rusqlite::Result<Option<usize>> {
    let sql = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version";
    let header: (i64, u32, i64) = connection.query_row(sql, [], |row| row.try_into())?;
    Ok(match header {
        (APPLICATION_ID, version, _) => Some(version as usize),
        (0, 0, 0) => Some(0),
        _ => None,
    })
}

fn make_durable(connection: &mut Connection) -> rusqlite::Result<()> {
    let pragmas = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -16384";
    let start = Instant::now();
    loop {
        // Two processes that switch a new file to WAL collide without waiting for the busy time-out.
        match connection.execute_batch(pragmas) {
            Err(error) if is_busy(&error) && start.elapsed() < LOCK_TIMEOUT => {
                std::thread::sleep(Duration::from_millis(5))
            }
            result => return result,
        }
    }
}

fn migrate(connection: &mut Connection) -> rusqlite::Result<Option<usize>> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let found = identify(&transaction)?;
    for (done, sql) in MIGRATIONS.iter().enumerate().skip(found.unwrap_or(usize::MAX)) {
        transaction.execute_batch(sql)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", done as i64 + 1)?;
    }
    transaction.commit()?;
    Ok(found)
}

fn is_busy(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked))
}

fn explain(place: &str, error: &rusqlite::Error) -> Error {
    let (place, cause) = (place.to_owned(), error.to_string());
    match error.sqlite_error_code() {
        _ if is_busy(error) => Error::Unavailable { place, cause },
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => {
            Error::Damaged { place, cause }
        }
        Some(ErrorCode::SystemIoFailure) => {
            Error::Unusable { place, cause: format!("{cause} (is the disk full?)") }
        }
        Some(_) => Error::Unusable { place, cause },
    }
}

fn record(row: &Row<'_>) -> rusqlite::Result<Record> {
    Ok(Record { version: row.get::<_, i64>(0)? as u64, value: row.get(1)? })
}

impl Store for Sqlite {
    fn read(&self, keys: &[&str]) -> Result<Reading, Error> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let mut select =
                transaction.prepare_cached("SELECT version, value FROM records WHERE key = ?")?;
            let records =
                keys.iter().map(|key| select.query_row([key.as_bytes()], record).optional());
            Ok(Reading { records: records.collect::<Result<_, _>>()?, clock: None })
        })
    }

    fn commit(&self, changes: &[Change]) -> Result<Vec<bool>, Error> {
        self.with(|connection| {
            // A deferred transaction fails at once when another process has written since its first read.
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let applied = apply(&transaction, changes)?;
            transaction.commit()?;
            Ok(applied)
        })
    }

    fn scan(&self, prefix: &str, after: &str) -> Result<Vec<(String, Record)>, Error> {
        self.with(|connection| {
            let sql = "SELECT version, value, CAST(key AS TEXT) FROM records WHERE key >= ? AND key < ? ORDER BY key";
            let mut select = connection.prepare_cached(sql)?;
            fill_scan(select.query_map(scan_bounds(prefix, after), |row| Ok((row.get(2)?, record(row)?)))?)
        })
    }

    fn log(&self, query: &LogQuery) -> Result<Vec<LogRow>, Error> {
        let LogQuery { after, until, sites } = query;
        let of_sites = if sites.is_empty() {
            String::new()
        } else {
            format!("AND site IN ({})", vec!["?"; sites.len()].join(","))
        };
        let sql = format!(
            "SELECT micros, tag, site, bot, value FROM log WHERE (micros, tag) > (?, ?) AND (micros, tag) <= (?, ?) {of_sites}
             ORDER BY micros, tag LIMIT {SCAN_ROWS}"
        );
        let mut values = params![after.micros, after.tag, until.micros, until.tag].to_vec();
        values.extend(sites.iter().map(|site| site as &dyn rusqlite::ToSql));
        self.with(|connection| {
            let mut select = connection.prepare_cached(&sql)?;
            let rows = select.query_map(&*values, |row| {
                let (micros, tag, site, bot, value) = row.try_into()?;
                Ok(LogRow { id: LogId { micros, tag }, site, bot, value })
            })?;
            rows.collect()
        })
    }

    fn prune_log(&self, bot: &str, before: SystemTime) -> Result<u64, Error> {
        let sql = "DELETE FROM log WHERE (micros, tag) IN (SELECT micros, tag FROM log WHERE micros < ? AND bot = ? LIMIT 20000)";
        self.with(|connection| {
            Ok(connection.execute(sql, params![LogId::new(before, 0).micros, bot])? as u64)
        })
    }
}

fn apply(connection: &Connection, changes: &[Change]) -> rusqlite::Result<Vec<bool>> {
    let mut version = connection.prepare_cached("SELECT version FROM records WHERE key = ?")?;
    let mut delete = connection.prepare_cached("DELETE FROM records WHERE key = ?")?;
    let mut put = connection.prepare_cached(
        "INSERT INTO records VALUES (?, 1, ?) ON CONFLICT (key) DO UPDATE SET version = version + 1, value = excluded.value",
    )?;
    let mut log = connection.prepare_cached("INSERT OR REPLACE INTO log VALUES (?, ?, ?, ?, ?)")?;
    let mut version_of = |key: &str| {
        let found = version.query_row([key.as_bytes()], |row| row.get::<_, i64>(0)).optional();
        found.map(|version| version.unwrap_or(0) as u64)
    };
    let apply_one = |change: &Change| {
        if !change.holds(&mut version_of)? {
            return Ok(false);
        }
        for write in &change.writes {
            match &write.value {
                Some(value) => put.execute(params![write.key.as_bytes(), value])?,
                None => delete.execute([write.key.as_bytes()])?,
            };
        }
        for row in &change.log {
            log.execute(params![row.id.micros, row.id.tag, row.site, row.bot, row.value])?;
        }
        Ok(true)
    };
    changes.iter().map(apply_one).collect()
}

impl fmt::Debug for Sqlite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Sqlite").field(&self.place).finish()
    }
}
