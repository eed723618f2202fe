use politebot_gate::PolicyError;

/// Why a client could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// A key or issued headers that the policy names cannot be read.
    #[error(transparent)]
    Policy(#[from] PolicyError),
    /// The builder has a default header that would give the bot a login or another identity.
    #[error("the client's default headers hold {0}, which a polite bot never sends")]
    Header(&'static str),
    /// The HTTP stack could not be set up.
    #[error("the HTTP client could not be set up: {0}")]
    Http(String),
}
