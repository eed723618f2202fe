//! `robots`, `sitemap` and `products`: reading files, with no policy and no network.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::time::SystemTime;

use politebot::products::{Feed, FeedOptions, Locale, Product, from_page, is_html};
use politebot::robots::{MAX_BYTES, Robots, Signals, line_text, lint};
use politebot::sitemap::{Change, Lastmod, Reader, Snapshot};
use serde::Serialize;

use crate::exit::{Exit, Fault, InFile, Outcome};
use crate::output::{Output, describe, note};

/// More than a page may have, so that the reader can refuse it.
const PAGE_BYTES: u64 = 64 << 20;

#[derive(Serialize)]
struct VerdictLine<'a> {
    url: &'a str,
    allowed: bool,
    line: Option<u32>,
    crawl_delay: Option<f64>,
    #[serde(skip_serializing_if = "Signals::is_empty")]
    signals: Signals,
}

#[derive(Serialize)]
struct EntryLine<'a> {
    loc: &'a str,
    lastmod: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<&'static str>,
}

fn read_start(file: &mut File, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(limit).read_to_end(&mut bytes).map(|_| bytes)
}

/// One byte past the limit lets the parser see that the file goes on.
pub fn read_robots(path: &Path) -> Outcome<Vec<u8>> {
    File::open(path).and_then(|mut file| read_start(&mut file, MAX_BYTES as u64 + 1)).in_file(path)
}

pub fn robots(path: &Path, agent: &str, urls: &[String], out: &mut Output) -> Outcome {
    let body = read_robots(path)?;
    let robots = Robots::parse(&body, agent);
    let crawl_delay = robots.crawl_delay().map(|delay| delay.as_secs_f64());
    for url in urls {
        let verdict = robots.check(url);
        out.row(
            VerdictLine {
                url,
                allowed: verdict.allowed,
                line: verdict.line,
                crawl_delay,
                signals: robots.signals(url),
            },
            || {
                let rule = verdict.line.map(|line| {
                    format!("line {line}: {}", line_text(&body, line).unwrap_or_default())
                });
                format!(
                    "{:10} {url}  {}",
                    if verdict.allowed { "allowed" } else { "disallowed" },
                    rule.as_deref().unwrap_or("no rule matches")
                )
            },
        )?;
    }
    if let Some(seconds) = crawl_delay {
        out.text(format!("Crawl-delay: {seconds} s"))?;
    }
    out.flush()?;
    lint(&body).iter().for_each(|warning| note(format_args!("warning: {warning}")));
    Ok(Exit::Done)
}

fn print_entry(
    loc: &str,
    lastmod: Option<Lastmod>,
    change: Option<&'static str>,
    out: &mut Output,
) -> std::io::Result<()> {
    let line = EntryLine { loc, lastmod: lastmod.map(|date| date.to_string()), change };
    out.row(&line, || {
        let change = change.map(|change| format!("{change:8} ")).unwrap_or_default();
        format!("{change}{:20}  {loc}", line.lastmod.as_deref().unwrap_or("-"))
    })
}

pub fn sitemap(path: &Path, out: &mut Output) -> Outcome {
    let mut reader = Reader::new(File::open(path).in_file(path)?);
    while let Some(entry) = reader.next_entry().in_file(path)? {
        print_entry(entry.loc, entry.lastmod, None, out)?;
    }
    Ok(Exit::Done)
}

pub fn sitemap_changes(new_path: &Path, old_path: &Path, out: &mut Output) -> Outcome {
    let read = |path: &Path| {
        let file = File::open(path).in_file(path)?;
        let fetched = file.metadata().and_then(|metadata| metadata.modified()).in_file(path)?;
        let (snapshot, result) = Snapshot::read(file, fetched);
        Outcome::Ok((snapshot, result.in_file(path)))
    };
    // Against a damaged old copy, every page that it lacks would look new.
    let (old, whole) = read(old_path)?;
    whole?;
    let (new, whole) = read(new_path)?;
    for difference in new.changes_since(&old) {
        let change = match difference.change {
            Change::Added => "added",
            Change::Changed => "changed",
            Change::Removed => "removed",
        };
        print_entry(difference.loc, difference.lastmod, Some(change), out)?;
    }
    whole.map(|()| Exit::Done)
}

pub fn products(
    path: &Path,
    locale: Option<Locale>,
    columns: &[String],
    out: &mut Output,
) -> Outcome {
    let mut options = FeedOptions::new(SystemTime::now());
    options.locale = locale;
    for column in columns {
        let (field, header) =
            column.split_once('=').ok_or_else(|| Fault::usage("--column takes FIELD=HEADER"))?;
        options.columns.set(field, header).map_err(Fault::usage)?;
    }
    let (mut file, mut faults) = (File::open(path).in_file(path)?, 0);
    let mut print = |row: Result<Product, String>| match row {
        Ok(product) => out.row(&product, || {
            format!("{}  {}", describe(&product), product.url.as_deref().unwrap_or_default())
        }),
        Err(fault) => {
            note(format_args!("error: {}: {fault}", path.display()));
            faults += 1;
            Ok(())
        }
    };
    let is_page = is_html(&read_start(&mut file, 4096).in_file(path)?);
    file.rewind().in_file(path)?;
    if is_page {
        let page = from_page(&read_start(&mut file, PAGE_BYTES).in_file(path)?, None, None, locale);
        let none = (page.products.is_empty() && page.problems.is_empty())
            .then(|| "the page describes no product".to_owned());
        let problems = page.problems.iter().map(ToString::to_string).chain(none);
        page.products.iter().cloned().map(Ok).chain(problems.map(Err)).try_for_each(&mut print)?;
    } else {
        Feed::open(file, &options)
            .in_file(path)?
            .try_for_each(|row| print(row.map_err(|error| error.to_string())))?;
    }
    Ok(Exit::failed_if(faults > 0))
}
