//! What the rows of `benches/ratios` share.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// A ratio (higher is better), or why it could not be measured.
pub type Ratio = Result<f64, Box<dyn Error>>;

/// A row's name and its measurement.
pub type Row = (&'static str, fn() -> Ratio);

/// Prints `NAME RATIO` for the rows named on the command line, or for all.
pub fn run(rows: &[Row]) -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    let mut code = ExitCode::SUCCESS;
    for (name, measure) in rows {
        if !wanted.is_empty() && !wanted.iter().any(|wanted| wanted == name) {
            continue;
        }
        match measure() {
            Ok(ratio) => println!("{name} {ratio:.2}"),
            Err(error) => {
                eprintln!("{name}: not measured: {error}");
                code = ExitCode::FAILURE;
            }
        }
    }
    code
}

/// Each contender's best time. They take turns, so a noisy spell hits all alike.
pub fn race<const N: usize>(rounds: usize, mut contenders: [&mut dyn FnMut(); N]) -> [Duration; N] {
    let mut best = [Duration::MAX; N];
    for _ in 0..rounds {
        for (contender, best) in contenders.iter_mut().zip(&mut best) {
            let start = Instant::now();
            contender();
            *best = start.elapsed().min(*best);
        }
    }
    best
}

/// The folder of real files.
pub fn corpus() -> Result<PathBuf, Box<dyn Error>> {
    Ok(std::env::var_os("POLITEBOT_CORPUS").ok_or("POLITEBOT_CORPUS is not set")?.into())
}
