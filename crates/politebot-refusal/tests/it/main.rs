//! Responses in, refusals and stops out.

mod classify;
mod standing;
