#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod address;
mod clock;
mod counters;
mod error;
mod fetch;
mod gate;
mod operator;
pub mod policy;
mod request;
mod response;
mod rules;
mod run;
mod site;
mod state;
mod text;
mod validators;

pub use address::{PrivateAddress, is_public, permitted_addresses};
pub use clock::Clock;
pub use counters::Counters;
pub use error::{Delay, Denial, Error, Failure, Wait};
pub use fetch::{Fetch, Permit, Step, Streamed, Trouble};
pub use gate::{Gate, GateBuilder};
pub use operator::{
    Action, Event, Explanation, Operator, OperatorError, Scope, SiteState, SiteStatus,
    TermsFinding, TermsReading,
};
pub use policy::{Policy, PolicyError};
pub use politebot_refusal::Decision;
pub use request::{Kind, Request};
pub use response::Response;
pub use run::Run;
pub use site::Site;
pub use state::log::{LogEntry, LoggedAnswer};
pub use state::{codec, transfer};
pub use text::{format_duration, format_time, parse_duration, printable};
pub use url::Url;
pub use validators::Validators;
