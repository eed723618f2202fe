use std::fmt;
use std::path::PathBuf;

use crate::printable;

/// What is wrong with a policy, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PolicyError {
    /// The file, if the policy came from one.
    pub file: Option<PathBuf>,
    /// Counted from 1.
    pub line: Option<usize>,
    /// Such as `pace.per_day` or `site[2].host`, counted from 1. Empty if the file as a whole is at fault.
    pub key: String,
    /// The fault.
    pub message: String,
}

impl PolicyError {
    pub(super) fn new(key: &str, message: impl fmt::Display) -> Self {
        Self { file: None, line: None, key: key.to_owned(), message: message.to_string() }
    }

    pub(super) fn unless(holds: bool, key: &str, message: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::new(key, message)) }
    }

    pub(super) fn in_site(self, index: usize) -> Self {
        Self { key: format!("site[{}].{}", index + 1, self.key), ..self }
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{}", file.display())?,
            None => f.write_str("policy")?,
        }
        if let Some(line) = self.line {
            write!(f, " line {line}")?;
        }
        if !self.key.is_empty() {
            write!(f, ": {}", printable(&self.key))?;
        }
        write!(f, ": {}", printable(&self.message))
    }
}

impl std::error::Error for PolicyError {}
