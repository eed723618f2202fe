//! How a command ends.

use std::fmt::Display;
use std::io;
use std::process::ExitCode;

use politebot::client::SetupError;
use politebot::gate::{Delay, Error, PolicyError, Wait};

use crate::output::note;

/// Of several, the greatest is the one to exit with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    #[default]
    Done = 0,
    Failed = 1,
    Usage = 2,
    AwaitsPerson = 3,
    Interrupted = 130,
}

impl Exit {
    pub fn failed_if(failed: bool) -> Self {
        if failed { Self::Failed } else { Self::Done }
    }
}

/// Whether cron should send mail about it. Denials and other deferrals are normal.
pub fn is_failure(error: &Error) -> bool {
    matches!(error, Error::Failed(_) | Error::Deferred(Wait { reason: Delay::Errors(_), .. }))
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// What ends a command early.
#[derive(Debug)]
pub struct Fault {
    exit: Exit,
    message: String,
}

pub type Outcome<T = Exit> = Result<T, Fault>;

impl Fault {
    pub fn usage(message: impl Display) -> Self {
        Self { exit: Exit::Usage, message: message.to_string() }
    }

    pub fn failed(message: impl Display) -> Self {
        Self { exit: Exit::Failed, message: message.to_string() }
    }

    pub fn report(self) -> Exit {
        if !self.message.is_empty() {
            note(format_args!("error: {}", self.message));
        }
        self.exit
    }
}

impl From<PolicyError> for Fault {
    fn from(error: PolicyError) -> Self {
        Self::usage(error)
    }
}

impl From<SetupError> for Fault {
    fn from(error: SetupError) -> Self {
        if matches!(error, SetupError::Policy(_)) {
            Self::usage(error)
        } else {
            Self::failed(error)
        }
    }
}

impl From<politebot::store::Error> for Fault {
    fn from(error: politebot::store::Error) -> Self {
        Self::failed(error)
    }
}

impl From<io::Error> for Fault {
    /// A reader such as `head` that has seen enough needs no message.
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            Self::failed("")
        } else {
            Self::failed(error)
        }
    }
}

/// Names the file that an error is about.
pub trait InFile<T> {
    fn in_file(self, path: &std::path::Path) -> Outcome<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &std::path::Path) -> Outcome<T> {
        self.map_err(|error| Fault::failed(format!("{}: {error}", path.display())))
    }
}
