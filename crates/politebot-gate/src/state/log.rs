//! The request log.

use std::time::{Duration, SystemTime};

use politebot_store::{Error, LogId, LogRow};
use serde::{Deserialize, Serialize};

use super::codec::{decode, encode};
use crate::{Kind, Site};

/// One request. It is logged before it is sent, and again with its answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LogEntry {
    /// When the gate let it go.
    pub time: SystemTime,
    /// Whose budget it was charged to.
    pub site: Site,
    /// The token of the bot that sent it.
    pub bot: String,
    /// GET or HEAD.
    pub method: http::Method,
    /// Its address. A feed's path and query read `/[feed]`.
    pub url: String,
    /// What it was for.
    pub kind: Kind,
    /// Whether it carried a signature.
    pub signed: bool,
    /// How long it had waited, and why.
    pub wait: Option<(Duration, String)>,
    /// `None` while it is under way, or if its process died first.
    pub answer: Option<LoggedAnswer>,
}

/// How a logged request ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LoggedAnswer {
    /// From sending to the end of the response.
    pub took: Duration,
    /// `None` if no response came.
    pub status: Option<u16>,
    /// Body bytes received, as sent.
    pub bytes: u64,
    /// Whether it was a refusal.
    pub refused: bool,
    /// Whether it was an error: a 5xx, a time-out, a broken connection or body.
    pub failed: bool,
    /// The refusal or the error, in words.
    pub problem: Option<String>,
    /// The pause that the site asked for.
    pub silence: Option<Duration>,
}

impl LogEntry {
    pub(crate) fn to_row(&self, tag: i64) -> LogRow {
        let head = self.method == http::Method::HEAD;
        let value = encode(&(head, &self.url, self.kind, self.signed, &self.wait, &self.answer));
        LogRow {
            id: LogId::new(self.time, tag),
            site: self.site.as_str().to_owned(),
            bot: self.bot.clone(),
            value,
        }
    }

    pub(crate) fn from_row(row: LogRow) -> Result<Self, Error> {
        let (head, url, kind, signed, wait, answer) = decode("log", &row.value)?;
        let method = if head { http::Method::HEAD } else { http::Method::GET };
        let (time, site) = (row.id.time(), Site::from_stored(&row.site));
        Ok(Self { time, site, bot: row.bot, method, url, kind, signed, wait, answer })
    }
}
