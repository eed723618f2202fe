//! Standard output, for people or as JSON Lines. Whatever a site wrote stays text.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::path::Path;

use politebot::Error;
use politebot::gate::{format_time, printable};
use politebot::products::Product;
use serde::Serialize;

use crate::exit::{InFile, Outcome};
use crate::times::rfc3339;

pub struct Output {
    pub json: bool,
    stdout: BufWriter<Stdout>,
    line: Vec<u8>,
}

/// Why there is no result, as JSON fields.
#[derive(Default, Serialize)]
pub struct Why {
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<String>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, stdout: BufWriter::with_capacity(1 << 16, io::stdout()), line: Vec::new() }
    }

    /// One result, in whichever form was asked for.
    pub fn row(&mut self, json: impl Serialize, text: impl FnOnce() -> String) -> io::Result<()> {
        if self.json { self.json_line(json) } else { self.text(text()) }
    }

    /// A line for people only.
    pub fn text(&mut self, line: impl AsRef<str>) -> io::Result<()> {
        if self.json {
            Ok(())
        } else {
            writeln!(self.stdout, "{}", printable(line.as_ref()).trim_end())
        }
    }

    /// Aligned columns, for people only.
    pub fn table<const N: usize>(&mut self, rows: &[[String; N]]) -> io::Result<()> {
        let widths: [usize; N] = std::array::from_fn(|column| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        // The last column may be long, and needs no padding.
        let cell = |(column, text): (usize, &String)| {
            format!("{text:0$}  ", if column + 1 < N { widths[column] } else { 0 })
        };
        rows.iter()
            .try_for_each(|row| self.text(row.iter().enumerate().map(cell).collect::<String>()))
    }

    pub fn json_line(&mut self, value: impl Serialize) -> io::Result<()> {
        self.line.clear();
        serde_json::to_writer(&mut self.line, &value)?;
        self.line.push(b'\n');
        if self.line.is_ascii() {
            return self.stdout.write_all(&self.line);
        }
        // JSON allows these as they are, but some terminals act on them.
        for piece in String::from_utf8_lossy(&self.line)
            .split_inclusive(|c| ('\u{80}'..='\u{9f}').contains(&c))
        {
            match piece.char_indices().next_back() {
                Some((at, last @ '\u{80}'..='\u{9f}')) => {
                    write!(self.stdout, "{}\\u{:04x}", &piece[..at], u32::from(last))?
                }
                _ => self.stdout.write_all(piece.as_bytes())?,
            }
        }
        Ok(())
    }

    /// A document of our own making: to a file, to standard output, or as the JSON field `format`.
    pub fn document(&mut self, format: &str, document: &str, file: Option<&Path>) -> Outcome<()> {
        match file {
            Some(file) => {
                std::fs::write(file, document).in_file(file)?;
                self.wrote(file)?;
            }
            None if self.json => self.json_line(serde_json::json!({ format: document }))?,
            None => writeln!(self.stdout, "{}", document.trim_end())?,
        }
        Ok(())
    }

    pub fn wrote(&mut self, file: &Path) -> io::Result<()> {
        self.row(serde_json::json!({ "file": file.to_string_lossy() }), || {
            format!("Wrote {}", file.display())
        })
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}

impl Why {
    pub fn because(reason: String) -> Self {
        Self { reason: Some(reason), until: None }
    }

    pub fn of(error: Option<&Error>) -> Self {
        let until =
            if let Some(Error::Deferred(wait)) = error { Some(rfc3339(wait.until)) } else { None };
        Self { reason: error.map(Error::reason), until }
    }
}

/// A line on standard error.
pub fn note(line: impl Display) {
    writeln!(io::stderr(), "{}", printable(&line.to_string())).ok();
}

/// The cause of an error, and until when if it is a deferral.
pub fn cause(error: &Error) -> String {
    match error {
        Error::Deferred(wait) => format!("until {}: {}", format_time(wait.until), wait.reason),
        other => other.reason(),
    }
}

/// `Buggy, 129.00 EUR, in stock`
pub fn describe(product: &Product) -> String {
    let price = product.price.map(|price| {
        format!("{price} {}", product.currency.as_deref().unwrap_or_default()).trim_end().to_owned()
    });
    let stock = product.availability.as_ref().map(|availability| availability.replace('_', " "));
    [product.name.clone().or_else(|| product.id.clone()), price, stock]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ")
}
