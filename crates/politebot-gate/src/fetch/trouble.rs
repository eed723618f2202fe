use std::error::Error;
use std::io::{self, ErrorKind};

use crate::PrivateAddress;

/// What an HTTP stack reports in place of a response, or of the rest of one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trouble {
    /// The permit's time ran out.
    Timeout,
    /// The site accepted the connection and then closed it. Before any answer, that is a refusal.
    Closed,
    /// The name resolved to no permitted address.
    PrivateAddress,
    /// Anything else. The text is logged, so leave the address out of it.
    Other(String),
}

impl Trouble {
    /// Sorts an error by the [`io::Error`] or [`PrivateAddress`] among its causes.
    pub fn from_error(error: &(dyn Error + 'static)) -> Self {
        let known = Self::causes(error).find_map(|cause| {
            if cause.is::<PrivateAddress>() {
                return Some(Self::PrivateAddress);
            }
            match cause.downcast_ref::<io::Error>()?.kind() {
                ErrorKind::TimedOut | ErrorKind::WouldBlock => Some(Self::Timeout),
                ErrorKind::UnexpectedEof
                | ErrorKind::ConnectionReset
                | ErrorKind::ConnectionAborted
                | ErrorKind::BrokenPipe => Some(Self::Closed),
                _ => None,
            }
        });
        known.unwrap_or_else(|| {
            let mut causes: Vec<String> = Self::causes(error).map(ToString::to_string).collect();
            causes.dedup();
            // The outer layers only say that a request failed, and some say to which address.
            Self::Other(causes[causes.len().saturating_sub(2)..].join(": "))
        })
    }

    /// The error and all its causes, including the one inside an [`io::Error`], which `source` skips.
    pub fn causes<'a>(
        error: &'a (dyn Error + 'static),
    ) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
        std::iter::successors(Some(error), |&error| {
            match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
                Some(inner) => Some(inner),
                None => error.source(),
            }
        })
    }
}

impl From<PrivateAddress> for Trouble {
    fn from(_: PrivateAddress) -> Self {
        Self::PrivateAddress
    }
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Self {
        Self::from_error(&error)
    }
}
