//! Moves a whole state from one store to another, as JSON Lines. Stop the bots first: an export is no snapshot.

use std::io::{self, BufRead, Read, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use politebot_store::{Change, LogId, LogQuery, LogRow, Store};
use serde::{Deserialize, Serialize};

use super::codec::{FORMAT_VERSION, decode, encode};
use super::orders::{MARKER_KEY, Marker};
use super::{scan, scan_log};

const BATCH_BYTES: usize = 1 << 20;
const MAX_LINE_BYTES: u64 = 1 << 30;

/// How much was moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Moved {
    /// Sites, stops, pages and the like.
    pub records: u64,
    /// Logged requests.
    pub requests: u64,
}

/// Why a state was not moved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A store failed.
    #[error(transparent)]
    Store(#[from] politebot_store::Error),
    /// The export could not be written or read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The export is cut short or damaged, at this line.
    #[error("line {0} of the export is missing or damaged: {1}")]
    Damaged(u64, String),
    /// Importing could overwrite a stop.
    #[error(
        "the state is not empty, and importing over it could lose a stop: import into a new one"
    )]
    NotEmpty,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    PolitebotState { format: u8 },
    Record { key: String, value: String },
    Request { micros: i64, tag: String, site: String, bot: String, value: String },
    End(Moved),
}

/// Writes out every record and the log.
pub fn export(store: &dyn Store, mut output: impl Write) -> Result<Moved, Error> {
    if is_importing(store)? {
        return Err(Error::Io(io::Error::other("this state is an unfinished import")));
    }
    let mut write = |line: Line| {
        serde_json::to_writer(&mut output, &line)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(output))
    };
    let mut moved = Moved::default();
    write(Line::PolitebotState { format: FORMAT_VERSION })?;
    for row in scan(store, "").filter(|row| !row.as_ref().is_ok_and(|(key, _)| key == MARKER_KEY)) {
        let (key, record) = row?;
        write(Line::Record { key, value: BASE64_STANDARD.encode(record.value) })?;
        moved.records += 1;
    }
    for row in scan_log(store, LogQuery::between(None, None)) {
        let LogRow { id, site, bot, value } = row?;
        // As text, since JSON tools round large numbers.
        write(Line::Request {
            micros: id.micros,
            tag: id.tag.to_string(),
            site,
            bot,
            value: BASE64_STANDARD.encode(value),
        })?;
        moved.requests += 1;
    }
    write(Line::End(moved))?;
    output.flush()?;
    Ok(moved)
}

/// Fills an empty store from an export. Until an import has run to its end, no gate sends anything on that store.
pub fn import(store: &dyn Store, input: impl BufRead) -> Result<Moved, Error> {
    let mut lines = Lines { input, number: 0 };
    match lines.next()? {
        Line::PolitebotState { format } if format <= FORMAT_VERSION => {}
        Line::PolitebotState { .. } => return Err(lines.damaged("it comes from a newer release")),
        _ => return Err(lines.damaged("it is not the start of an export")),
    }
    if !is_importing(store)? && !store.scan("", "")?.is_empty() {
        return Err(Error::NotEmpty);
    }
    store.commit(&[Change::default().put(MARKER_KEY, encode(&Marker::Importing))])?;
    let (mut moved, mut change, mut bytes) = (Moved::default(), Change::default(), 0);
    loop {
        match lines.next()? {
            Line::Record { key, value } if key != MARKER_KEY => {
                bytes += value.len();
                change = change.put(key, lines.value(&value)?);
                moved.records += 1;
            }
            Line::Request { micros, tag, site, bot, value } => {
                bytes += value.len();
                let id = LogId { micros, tag: tag.parse().map_err(|error| lines.damaged(error))? };
                change.log.push(LogRow { id, site, bot, value: lines.value(&value)? });
                moved.requests += 1;
            }
            Line::End(written) if written == moved => break,
            _ => return Err(lines.damaged("it does not fit the lines before it")),
        }
        if bytes > BATCH_BYTES {
            store.commit(&[std::mem::take(&mut change)])?;
            bytes = 0;
        }
    }
    store.commit(&[change.put(MARKER_KEY, encode(&Marker::Ready))])?;
    Ok(moved)
}

fn is_importing(store: &dyn Store) -> Result<bool, Error> {
    let marker =
        store.get(MARKER_KEY)?.map(|record| decode(MARKER_KEY, &record.value)).transpose()?;
    Ok(marker == Some(Marker::Importing))
}

struct Lines<R> {
    input: R,
    number: u64,
}

impl<R: BufRead> Lines<R> {
    fn next(&mut self) -> Result<Line, Error> {
        let mut line = Vec::new();
        self.number += 1;
        if self.input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Err(self.damaged("the file ends early"));
        }
        serde_json::from_slice(&line)
            .map_err(|_| self.damaged("it is not what `state export` writes"))
    }

    fn value(&self, text: &str) -> Result<Vec<u8>, Error> {
        let bytes = BASE64_STANDARD.decode(text).map_err(|error| self.damaged(error))?;
        decode::<()>("", &bytes).map_err(|_| self.damaged("its checksum is wrong"))?;
        Ok(bytes)
    }

    fn damaged(&self, cause: impl ToString) -> Error {
        Error::Damaged(self.number, cause.to_string())
    }
}
