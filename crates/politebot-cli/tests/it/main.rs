//! The binary, run as people and cron run it.

mod commands;
mod exits;
mod faults;
mod files;
mod fleet;
mod hostile;
mod keys;
mod real_nginx;

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const PERSON: [&str; 4] = ["--by", "operator", "--reason", "checked"];

/// A folder with a policy in it.
struct Bot {
    folder: TempDir,
    state: Option<String>,
}

struct Ran {
    code: i32,
    out: String,
    errors: String,
}

impl Bot {
    /// The binary runs on the real clock, so its gaps are cut to milliseconds.
    fn new(more: &str) -> Self {
        let bot = Self { folder: tempfile::tempdir().unwrap(), state: None };
        bot.set_policy(more);
        bot
    }

    fn set_policy(&self, more: &str) {
        let quick = [
            ("pace.min_gap", "'2ms'"),
            ("pace.per_minute", "9999"),
            ("pace.backoff", "'2ms'"),
            ("network.allow_private", "true"),
        ];
        let defaults = quick
            .iter()
            .filter(|(key, _)| !more.contains(key))
            .map(|(key, value)| format!("{key} = {value}\n"));
        self.write(
            "politebot.toml",
            format!("bot.user_agent = 'ExampleBot/0.1'\n{}{more}", defaults.collect::<String>()),
        );
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_politebot"));
        command
            .args(args)
            .current_dir(&self.folder)
            .env_remove("POLITEBOT_POLICY")
            .env_remove("POLITEBOT_STATE");
        command
            .envs(self.state.iter().map(|state| ("POLITEBOT_STATE", state)))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn start(&self, args: &[&str]) -> Child {
        self.command(args).spawn().unwrap()
    }

    fn run(&self, args: &[&str]) -> Ran {
        Ran::of(self.start(args))
    }

    fn json(&self, args: &[&str]) -> Ran {
        self.run(&[args, &["--json"]].concat())
    }

    fn decide(&self, verb: &str, site: &str) -> Ran {
        self.run(&[&[verb, site], &PERSON[..]].concat())
    }
}

impl Ran {
    fn of(process: Child) -> Self {
        let output = process.wait_with_output().unwrap();
        let [out, errors] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap_or(-1), out, errors }
    }

    fn rows(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}")))
            .collect()
    }

    /// One field of every line, as text.
    fn column(&self, field: &str) -> Vec<String> {
        self.rows()
            .iter()
            .map(|row| row[field].as_str().map_or_else(|| row[field].to_string(), String::from))
            .collect()
    }

    #[track_caller]
    fn expect(self, code: i32, words: &[&str]) -> Self {
        let all = format!("{}{}", self.out, self.errors);
        assert!(
            self.code == code && words.iter().all(|word| all.contains(word)),
            "exit {}, expected {code} and {words:?}:\n{all}",
            self.code
        );
        self
    }
}

fn signal(process: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", process.id())])
            .status()
            .unwrap()
            .success()
    );
}
