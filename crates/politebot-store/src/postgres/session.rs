//! The SQL, over one connection.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::time::SystemTime;

use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row, Statement};

use super::address::Address;
use crate::{Change, LogId, LogQuery, LogRow, Reading, Record, SCAN_BYTES, SCAN_ROWS, scan_bounds};

/// One entry for each format version. Released entries never change.
pub(super) const MIGRATIONS: &[&str] = &["
    CREATE TABLE politebot_records (key bytea PRIMARY KEY, version bigint NOT NULL, value bytea NOT NULL) WITH (fillfactor = 70);
    CREATE TABLE politebot_log (
        micros bigint, tag bigint, site text NOT NULL, bot text NOT NULL, value bytea NOT NULL, PRIMARY KEY (micros, tag)
    ) WITH (fillfactor = 80);
"];

// A worker that freezes inside a transaction must not hold the fleet's lock for long. Plans that were cached while the
// tables were nearly empty would go on scanning them whole.
const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '10s'; SET enable_seqscan = off; SET jit = off;
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// Commits take turns, as in SQLite. Each carries a whole batch, and no order of keys can deadlock. The number spells "PBOT".
const BEGIN: &str = "BEGIN; SELECT pg_advisory_xact_lock(1346522964)";

const READ: &str = "SELECT r.version, r.value, statement_timestamp()
    FROM unnest($1::bytea[]) WITH ORDINALITY AS k (key, n) LEFT JOIN politebot_records r USING (key) ORDER BY n";
const VERSIONS: &str = "SELECT key, version FROM politebot_records WHERE key = ANY($1)";
const WRITE: &str = "WITH
    deleted AS (DELETE FROM politebot_records WHERE key = ANY($1)),
    written AS (INSERT INTO politebot_records SELECT * FROM unnest($2::bytea[], $3::bigint[], $4::bytea[])
        ON CONFLICT (key) DO UPDATE SET version = excluded.version, value = excluded.value)
    INSERT INTO politebot_log SELECT * FROM unnest($5::bigint[], $6::bigint[], $7::text[], $8::text[], $9::bytea[])
        ON CONFLICT (micros, tag) DO UPDATE SET value = excluded.value";

pub(super) struct Session {
    client: Client,
    statements: HashMap<&'static str, Statement>,
}

impl Session {
    pub(super) async fn open(address: &Address) -> Result<Self, Error> {
        let (client, connection) = address.config.connect(address.tls.clone()).await?;
        tokio::spawn(connection);
        client.batch_execute(SETTINGS).await?;
        Ok(Self { client, statements: HashMap::new() })
    }

    pub(super) fn is_closed(&self) -> bool {
        self.client.is_closed()
    }

    /// Brings the tables up to date, and returns the format version that it found.
    pub(super) async fn migrate(&mut self) -> Result<usize, Error> {
        self.client.batch_execute(BEGIN).await?;
        let exists = self.query("SELECT to_regclass('politebot_format') IS NOT NULL", &[]).await?;
        if !exists[0].try_get::<_, bool>(0)? {
            self.client
                .batch_execute("CREATE TABLE politebot_format AS SELECT 0 AS version")
                .await?;
        }
        let found = self
            .client
            .query_one("SELECT version FROM politebot_format", &[])
            .await?
            .try_get::<_, i32>(0)?;
        for sql in MIGRATIONS.iter().skip(found as usize) {
            self.client
                .batch_execute(&format!("{sql} UPDATE politebot_format SET version = version + 1"))
                .await?;
        }
        self.client.batch_execute("COMMIT").await?;
        Ok(found as usize)
    }

    pub(super) async fn read(&mut self, keys: &[&str]) -> Result<Reading, Error> {
        // One more key, so that a row always brings the clock.
        let wanted: Vec<&[u8]> = keys.iter().map(|key| key.as_bytes()).chain([&b""[..]]).collect();
        let rows = self.query(READ, &[&wanted]).await?;
        let records = rows[..keys.len()].iter().map(record).collect::<Result<_, _>>()?;
        Ok(Reading { records, clock: rows[keys.len()].try_get(2)? })
    }

    pub(super) async fn commit(&mut self, changes: &[Change]) -> Result<Vec<bool>, Error> {
        let keys: Vec<&[u8]> = changes
            .iter()
            .flat_map(|change| &change.writes)
            .map(|write| write.key.as_bytes())
            .collect();
        self.client.batch_execute(BEGIN).await?;
        let rows = self.query(VERSIONS, &[&keys]).await?;
        let versions = rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?)));
        let mut batch =
            Batch { versions: versions.collect::<Result<_, Error>>()?, ..Batch::default() };
        let applied = changes.iter().map(|change| batch.add(change)).collect();

        let deleted: Vec<&[u8]> =
            batch.values.iter().filter(|(_, value)| value.is_none()).map(|(key, _)| *key).collect();
        let written = batch
            .values
            .iter()
            .filter_map(|(key, value)| Some((*key, batch.versions[key], (*value)?)));
        let (keys, versions, values): (Vec<_>, Vec<_>, Vec<_>) = written.collect();
        let log = batch
            .log
            .values()
            .map(|row| (row.id.micros, row.id.tag, &*row.site, &*row.bot, &*row.value));
        let (micros, tags, sites, bots, entries): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            log.collect();
        self.query(
            WRITE,
            &[&deleted, &keys, &versions, &values, &micros, &tags, &sites, &bots, &entries],
        )
        .await?;
        self.client.batch_execute("COMMIT").await?;
        Ok(applied)
    }

    pub(super) async fn scan(
        &mut self,
        prefix: &str,
        after: &str,
    ) -> Result<Vec<(String, Record)>, Error> {
        let sql = "SELECT version, value, key FROM (
                SELECT *, sum(length(value)) OVER (ORDER BY key ROWS UNBOUNDED PRECEDING) - length(value) AS bytes_before
                FROM politebot_records WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3
            ) AS page WHERE bytes_before < $4 ORDER BY key";
        let (from, to) = scan_bounds(prefix, after);
        let rows =
            self.query(sql, &[&from, &to, &(SCAN_ROWS as i64), &(SCAN_BYTES as i64)]).await?;
        let keyed = |row: &Row| {
            let key = String::from_utf8_lossy(row.try_get(2)?).into_owned();
            Ok(record(row)?.map(|record| (key, record)))
        };
        rows.iter().filter_map(|row| keyed(row).transpose()).collect()
    }

    pub(super) async fn log(&mut self, query: &LogQuery) -> Result<Vec<LogRow>, Error> {
        let sql = "SELECT micros, tag, site, bot, value FROM politebot_log
            WHERE (micros, tag) > ($1, $2) AND (micros, tag) <= ($3, $4) AND (cardinality($5::text[]) = 0 OR site = ANY($5))
            ORDER BY micros, tag LIMIT $6";
        let LogQuery { after, until, sites } = query;
        let rows = self
            .query(
                sql,
                &[&after.micros, &after.tag, &until.micros, &until.tag, sites, &(SCAN_ROWS as i64)],
            )
            .await?;
        let log_row = |row: &Row| {
            let id = LogId { micros: row.try_get(0)?, tag: row.try_get(1)? };
            Ok(LogRow { id, site: row.try_get(2)?, bot: row.try_get(3)?, value: row.try_get(4)? })
        };
        rows.iter().map(log_row).collect()
    }

    pub(super) async fn prune_log(&mut self, bot: &str, before: SystemTime) -> Result<u64, Error> {
        let sql = "DELETE FROM politebot_log WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM politebot_log WHERE micros < $1 AND bot = $2 LIMIT 20000 FOR UPDATE SKIP LOCKED))";
        let before = LogId::new(before, 0).micros;
        self.client.execute_typed(sql, &[(&before, Type::INT8), (&bot, Type::TEXT)]).await
    }

    async fn query(
        &mut self,
        sql: &'static str,
        values: &[&(dyn ToSql + Sync)],
    ) -> Result<Vec<Row>, Error> {
        if !self.statements.contains_key(sql) {
            self.statements.insert(sql, self.client.prepare(sql).await?);
        }
        self.client.query(&self.statements[sql], values).await
    }
}

fn record(row: &Row) -> Result<Option<Record>, Error> {
    let (version, value): (Option<i64>, Option<Vec<u8>>) = (row.try_get(0)?, row.try_get(1)?);
    Ok(version.zip(value).map(|(version, value)| Record { version: version as u64, value }))
}

/// The net effect of a commit, since one statement may touch a row only once.
#[derive(Default)]
struct Batch<'a> {
    versions: HashMap<&'a [u8], i64>,
    values: BTreeMap<&'a [u8], Option<&'a [u8]>>,
    log: BTreeMap<LogId, &'a LogRow>,
}

impl<'a> Batch<'a> {
    fn add(&mut self, change: &'a Change) -> bool {
        let version_of = |key: &str| {
            Ok::<_, Infallible>(
                self.versions.get(key.as_bytes()).map_or(0, |&version| version as u64),
            )
        };
        if change.holds(version_of) != Ok(true) {
            return false;
        }
        for write in &change.writes {
            let version = self.versions.entry(write.key.as_bytes()).or_default();
            *version = if write.value.is_some() { *version + 1 } else { 0 };
            self.values.insert(write.key.as_bytes(), write.value.as_deref());
        }
        self.log.extend(change.log.iter().map(|row| (row.id, row)));
        true
    }
}
