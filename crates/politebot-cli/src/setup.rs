//! From the options to a policy, a store and a client.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use politebot::store::Store;
use politebot::{Client, Memory, Operator, Policy, Postgres, Sqlite};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::args::Global;
use crate::exit::{Fault, Outcome};
use crate::output::note;

enum Place<'a> {
    File(PathBuf),
    Postgres(&'a str),
}

impl Global {
    pub fn policy_path(&self) -> &Path {
        self.policy.as_deref().unwrap_or(Path::new("politebot.toml"))
    }

    pub fn load_policy(&self) -> Outcome<Policy> {
        if !self.policy_path().exists() {
            let path = self.policy_path().display();
            return Err(Fault::usage(format!(
                "there is no policy at {path}: `politebot init` writes one, and --policy names another"
            )));
        }
        Ok(Policy::from_file(self.policy_path())?)
    }

    /// Opens the state, or creates it.
    pub fn store(&self) -> Outcome<Arc<dyn Store>> {
        Ok(match self.place()? {
            Place::File(path) => Arc::new(Sqlite::open(path)?),
            Place::Postgres(address) => Arc::new(Postgres::connect(address)?),
        })
    }

    /// The state's file, if it is one that does not exist.
    pub fn missing_state(&self) -> Outcome<Option<PathBuf>> {
        Ok(match self.place()? {
            Place::File(path) if !path.exists() => Some(path),
            _ => None,
        })
    }

    /// For commands that only look. They leave no empty state behind at a mistyped path.
    pub fn onlooker(&self) -> Outcome<Operator> {
        let policy = self.load_policy()?;
        let Some(path) = self.missing_state()? else {
            return Ok(Operator::new(policy, self.store()?));
        };
        note(format_args!("There is no state at {} yet.", path.display()));
        Ok(Operator::new(policy, Memory::new()))
    }

    pub fn client(&self, policy: Policy) -> Outcome<Client> {
        let level = if self.verbose { LevelFilter::DEBUG } else { LevelFilter::WARN };
        // Other crates' events could show a feed's address.
        let ours = Targets::new().with_target("politebot", level);
        let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false);
        tracing_subscriber::registry().with(lines.with_filter(ours)).init();
        Ok(Client::new(policy, self.store()?)?)
    }

    pub fn shows_progress(&self) -> bool {
        !self.verbose && io::stderr().is_terminal()
    }

    /// The start of a command that works on the same policy and state. It shows no password.
    pub fn command(&self) -> String {
        let quoted =
            |text: &str| shlex::try_quote(text).map_or_else(|_| text.to_owned(), String::from);
        let policy = self
            .policy
            .as_ref()
            .map(|path| format!(" --policy {}", quoted(&path.to_string_lossy())));
        let state = match (&self.state, self.place()) {
            (Some(state), _)
                if std::env::var("POLITEBOT_STATE").is_ok_and(|variable| variable == *state) =>
            {
                None
            }
            (Some(state), Ok(Place::File(_))) => Some(format!(" --state {}", quoted(state))),
            (Some(_), _) => Some(" --state \"$POLITEBOT_STATE\"".into()),
            (None, _) => None,
        };
        format!("politebot{}{}", policy.unwrap_or_default(), state.unwrap_or_default())
    }

    fn place(&self) -> Outcome<Place<'_>> {
        match self.state.as_deref() {
            Some(address)
                if ["postgres://", "postgresql://"]
                    .iter()
                    .any(|scheme| address.starts_with(scheme)) =>
            {
                Ok(Place::Postgres(address))
            }
            // Taken for a file, a mistyped address would start a new state, with its password in the name.
            Some(other)
                if other.is_empty()
                    || other.contains(":/") && other.find(':') != Some(1)
                    || other.contains("password=") =>
            {
                Err(Fault::usage(
                    "--state takes a file, or an address that starts with postgres://",
                ))
            }
            Some(file) => Ok(Place::File(file.into())),
            None => Ok(Place::File(self.policy_path().with_file_name("politebot.db"))),
        }
    }
}
