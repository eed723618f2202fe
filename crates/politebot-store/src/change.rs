use crate::LogRow;

/// Writes and log rows that apply together or not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// Each key at most once.
    pub writes: Vec<Write>,
    /// A row replaces an earlier one with the same id.
    pub log: Vec<LogRow>,
}

/// One key's new value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    /// The key.
    pub key: String,
    /// The version that the key must still have, if any.
    pub expect: Option<u64>,
    /// `None` deletes the key.
    pub value: Option<Vec<u8>>,
}

impl Change {
    /// Writes `key` only if it still has `version`. Zero stands for absent.
    #[must_use]
    pub fn swap(mut self, key: impl Into<String>, version: u64, value: Vec<u8>) -> Self {
        self.writes.push(Write { key: key.into(), expect: Some(version), value: Some(value) });
        self
    }

    /// Writes `key`, whatever it holds.
    #[must_use]
    pub fn put(mut self, key: impl Into<String>, value: Vec<u8>) -> Self {
        self.writes.push(Write { key: key.into(), expect: None, value: Some(value) });
        self
    }

    /// Deletes `key`, if it exists.
    #[must_use]
    pub fn delete(mut self, key: impl Into<String>) -> Self {
        self.writes.push(Write { key: key.into(), expect: None, value: None });
        self
    }

    /// Whether there is nothing to commit.
    pub fn is_empty(&self) -> bool {
        self.writes.is_empty() && self.log.is_empty()
    }

    /// Whether every expected version is the current one.
    pub(crate) fn holds<E>(
        &self,
        mut version_of: impl FnMut(&str) -> Result<u64, E>,
    ) -> Result<bool, E> {
        for write in &self.writes {
            if let Some(expected) = write.expect
                && version_of(&write.key)? != expected
            {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
