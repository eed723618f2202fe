use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::{Certificate, free_port};

/// A PostgreSQL server of a test's own, with TLS and a password. It needs PostgreSQL's programs installed.
#[derive(Debug)]
pub struct Database {
    folder: TempDir,
    port: u16,
}

impl Database {
    /// The password in [`Self::address`].
    pub const PASSWORD: &str = "loopback-only";

    /// Creates and starts it.
    pub fn start() -> Self {
        let database = Self { folder: tempfile::tempdir().expect("a folder"), port: free_port() };
        let (folder, certificate) = (database.folder.path(), Certificate::generate());
        for (name, text) in [
            ("password", Self::PASSWORD),
            ("cert.pem", &certificate.pem),
            ("key.pem", &certificate.key_pem),
        ] {
            fs::write(folder.join(name), text).expect("a file");
        }
        run(Command::new("chmod").arg("600").arg(folder.join("key.pem")));
        if is_root() {
            run(Command::new("chown").args(["-R", "postgres"]).arg(folder));
        }
        run(database.program("initdb").args([
            "-D",
            "data",
            "-U",
            "bot",
            "-A",
            "scram-sha-256",
            "--pwfile=password",
            "--no-sync",
        ]));
        database.restart();
        database
    }

    /// Its `postgres://` address.
    pub fn address(&self) -> String {
        format!("postgres://bot:{}@127.0.0.1:{}/postgres", Self::PASSWORD, self.port)
    }

    /// The file that holds its certificate.
    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("cert.pem")
    }

    /// Stops it as a power cut would.
    pub fn crash(&self) {
        run(&mut self.stop_command());
    }

    /// Starts it, and waits until it answers.
    pub fn restart(&self) {
        let settings =
            "-h 127.0.0.1 -k '' -c ssl=on -c ssl_cert_file=../cert.pem -c ssl_key_file=../key.pem";
        run(self.program("pg_ctl").args([
            "start",
            "-w",
            "-D",
            "data",
            "-l",
            "log",
            "-o",
            &format!("-p {} {settings}", self.port),
        ]));
    }

    /// Runs SQL, and returns what it prints.
    pub fn execute(&self, sql: &str) -> String {
        run(self.program("psql").args(["-XAtc", sql, &self.address()]))
    }

    fn stop_command(&self) -> Command {
        let mut command = self.program("pg_ctl");
        command.args(["stop", "-w", "-D", "data", "-m", "immediate"]);
        command
    }

    fn program(&self, name: &str) -> Command {
        // Debian keeps these off the PATH.
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let path = versions
            .map(|version| version.path().join("bin").join(name))
            .filter(|path| path.exists())
            .max();
        // PostgreSQL refuses to run as root.
        let mut command = Command::new("env");
        command.args(if is_root() {
            &["setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"][..]
        } else {
            &[]
        });
        command.arg(path.unwrap_or_else(|| name.into())).current_dir(self.folder.path());
        command
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = self.stop_command().output();
    }
}

fn is_root() -> bool {
    run(Command::new("id").arg("-u")) == "0"
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
