//! The `politebot` command: arguments and printing.

mod args;
mod commands;
mod exit;
mod output;
mod setup;
mod times;
mod workers;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let args::Args { global, command } = args::Args::parse();
    commands::run(&global, command).unwrap_or_else(exit::Fault::report).into()
}
