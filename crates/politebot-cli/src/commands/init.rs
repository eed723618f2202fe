use std::fs::File;
use std::io::{ErrorKind, Write};

use politebot::Policy;

use crate::args::Global;
use crate::exit::{Exit, Fault, InFile, Outcome};
use crate::output::Output;

const TEMPLATE: &str = include_str!("policy.toml");
const PLACEHOLDER: &str = "\"ExampleBot/0.1 (+https://bot.example/about)\"";

pub fn init(global: &Global, user_agent: Option<&str>, out: &mut Output) -> Outcome {
    // JSON's strings are TOML's too.
    let quoted = user_agent
        .map_or_else(|| PLACEHOLDER.to_owned(), |agent| serde_json::Value::from(agent).to_string());
    let (text, path) = (TEMPLATE.replace(PLACEHOLDER, &quoted), global.policy_path());
    text.parse::<Policy>()
        .map_err(|error| Fault::usage(format!("--user-agent {}", error.message)))?;
    match File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err("it exists already, and stays as it is".to_owned())
        }
        written => written.map_err(|error| error.to_string()),
    }
    .in_file(path)?;
    out.wrote(path)?;
    let first = if user_agent.is_none() { "Put your own user agent in it, then" } else { "Now" };
    out.text(format!("{first} run `{} crawl SHOP`.", global.command()))?;
    Ok(Exit::Done)
}
