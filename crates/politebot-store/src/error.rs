/// The state could not be read or written. `place` names it, without any password.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// May pass by itself: the database is restarting, or locked.
    #[error("the state at {place} is unavailable: {cause}")]
    Unavailable { place: String, cause: String },
    /// Needs a person: a full disk, a read-only file, a wrong password.
    #[error("cannot use the state at {place}: {cause}")]
    Unusable { place: String, cause: String },
    /// Is not what was written.
    #[error("the state at {place} is damaged or is not politebot's: {cause}")]
    Damaged { place: String, cause: String },
    /// Comes from a newer release.
    #[error(
        "the state at {place} has format version {found}, and this release reads up to {known}: upgrade politebot"
    )]
    Newer { place: String, found: u32, known: u32 },
}

impl Error {
    /// Whether trying again later could help.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unavailable { .. })
    }
}
