//! The crate's behaviour, through its public API.

mod clauses;
mod discover;
