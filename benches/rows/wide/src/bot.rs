//! The binary, in a folder of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;

pub const POLICY: &str = "bot.user_agent = 'ExampleBot/0.1'\nnetwork.allow_private = true\n\
    pace.min_gap = '0s'\npace.per_minute = 1000000\n";

pub struct Bot {
    binary: PathBuf,
    folder: TempDir,
}

pub struct Timing {
    pub label: &'static str,
    pub seconds: f64,
    /// Peak resident memory.
    pub megabytes: u64,
}

impl Bot {
    pub fn new(binary: &Path) -> Self {
        // Beside the binary, since a temporary folder may be in memory, where a sync costs nothing.
        let folder = tempfile::tempdir_in(binary.parent().unwrap()).unwrap();
        let bot = Self { binary: binary.into(), folder };
        bot.add_to_policy("pace.per_day = 1000000");
        bot
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn add_to_policy(&self, lines: &str) {
        fs::write(self.path("politebot.toml"), format!("{POLICY}{lines}")).unwrap();
    }

    /// Runs a command with `--json`, and checks that its output holds `text` that many times.
    pub fn time(&self, label: &'static str, args: &[&str], (text, count): (&str, usize)) -> Timing {
        let mut command = Command::new("/usr/bin/time");
        command.args(["-f", "%M", "-o", "peak"]).arg(&self.binary).arg("--json").args(args);
        command.current_dir(&self.folder).stdout(File::create(self.path("output")).unwrap());
        let start = Instant::now();
        assert!(command.status().unwrap().success(), "{label}");
        let seconds = start.elapsed().as_secs_f64();
        let read = |name| fs::read_to_string(self.path(name)).unwrap();
        assert_eq!(read("output").matches(text).count(), count, "{label}: {text}");
        Timing { label, seconds, megabytes: read("peak").trim().parse::<u64>().unwrap() / 1000 }
    }
}
