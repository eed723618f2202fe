use std::io;
use std::path::PathBuf;

/// Why a key, header or directory could not be used. No variant holds a secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not an Ed25519 key.
    #[error("not a usable key: {0}")]
    Key(&'static str),
    /// A key file could not be read or created.
    #[error("key file {}: {cause}", path.display())]
    KeyFile {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// The system gave no random bytes.
    #[error("no random bytes: {0}")]
    Random(io::Error),
    /// A [`KeyHolder`](crate::KeyHolder) did not sign.
    #[error("the key did not sign: {0}")]
    Signing(Box<dyn std::error::Error + Send + Sync>),
    /// The agent's address is unusable.
    #[error("the signature agent must be an address like https://bot.example, but {0}")]
    Agent(&'static str),
    /// The text names no [`Form`](crate::Form).
    #[error("unknown signature form {0:?}: use \"string\" or \"dictionary\"")]
    Form(String),
    /// A header or a covered component is unusable.
    #[error(transparent)]
    Malformed(#[from] Malformed),
    /// The time cannot be written in a signature.
    #[error("the time is before 1970 or too far ahead for a signature")]
    Time,
    /// The pasted text is not a set of issued headers.
    #[error("issued headers: {header} {problem}")]
    Issued {
        /// The header at fault.
        header: &'static str,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The body is not a key directory, or none can be made.
    #[error("key directory: {0}")]
    Directory(&'static str),
}

/// Why a message's signature headers cannot be read, or its signature base built.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Malformed {
    /// A whole header is at fault.
    #[error("the {name} header {problem}")]
    Header {
        /// The header's name.
        name: &'static str,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A covered component is at fault.
    #[error("the component {} {problem}", name.escape_debug())]
    Component {
        /// The component's name.
        name: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A required signature parameter is absent or of the wrong type.
    #[error("the signature has no usable {0} parameter")]
    Parameter(&'static str),
}

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;
