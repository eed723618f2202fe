use std::fs::File;
use std::io::{self, BufReader, BufWriter};

use politebot::gate::transfer::{export, import};

use crate::args::{Global, StateCommand};
use crate::exit::{Exit, Fault, InFile, Outcome};
use crate::output::Output;

pub fn run(global: &Global, command: StateCommand, out: &mut Output) -> Outcome {
    let (StateCommand::Export { file } | StateCommand::Import { file }) = &command;
    // An error about such a file would print the password.
    if file.as_ref().is_some_and(|path| path.to_string_lossy().contains("://")) {
        return Err(Fault::usage("FILE is the export. A database's address goes to --state"));
    }
    let (verb, moved) = match command {
        StateCommand::Export { file } => {
            if let Some(path) = global.missing_state()? {
                return Err(Fault::failed(format!("there is no state at {}", path.display())));
            }
            let store = global.store()?;
            let Some(path) = file.filter(|path| path != "-") else {
                return export(&*store, BufWriter::new(io::stdout().lock()))
                    .map(|_| Exit::Done)
                    .map_err(Fault::failed);
            };
            // The name could be that of the state itself.
            ("Exported", export(&*store, BufWriter::new(File::create_new(&path).in_file(&path)?)))
        }
        StateCommand::Import { file } => match file.filter(|path| path != "-") {
            Some(path) => {
                let file = BufReader::new(File::open(&path).in_file(&path)?);
                ("Imported", import(&*global.store()?, file))
            }
            None => ("Imported", import(&*global.store()?, io::stdin().lock())),
        },
    };
    let moved = moved.map_err(Fault::failed)?;
    out.row(moved, || {
        format!("{verb} {} records and {} logged requests.", moved.records, moved.requests)
    })?;
    Ok(Exit::Done)
}
