use std::process::{Command, ExitCode, Stdio};

use harness::Ratio;

fn main() -> ExitCode {
    harness::run(&[
        ("sign", bench_auth::sign),
        ("sign-aws-lc", sign_aws_lc),
        ("verify", bench_auth::verify),
    ])
}

/// A feature is on or off for a whole program, so this row is measured by a second one.
fn sign_aws_lc() -> Ratio {
    let output = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--release", "--features", "aws-lc", "--bin", "sign-aws-lc"])
        .args(["--manifest-path", concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")])
        .stderr(Stdio::inherit())
        .output()?;
    let line = String::from_utf8(output.stdout)?;
    Ok(line.trim().strip_prefix("sign-aws-lc ").ok_or("the aws-lc build failed")?.parse()?)
}
