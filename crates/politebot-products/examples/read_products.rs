//! Prints the products of a page or a feed: `read_products FILE [LOCALE]`.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::process::ExitCode;
use std::time::SystemTime;

use politebot_products::{Feed, FeedOptions, from_page, is_html};

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().ok_or("usage: read_products FILE [LOCALE]")?;
    let mut options = FeedOptions::new(SystemTime::now());
    options.locale = args.next().map(|locale| locale.parse()).transpose()?;

    let mut prefix = Vec::new();
    File::open(&path)?.take(4096).read_to_end(&mut prefix)?;
    let items: Box<dyn Iterator<Item = Result<_, Box<dyn Error>>>> = if is_html(&prefix) {
        let page = from_page(&fs::read(&path)?, None, None, options.locale);
        let problems = page.problems.into_iter().map(|problem| Err(problem.into()));
        Box::new(page.products.into_iter().map(Ok).chain(problems))
    } else {
        Box::new(Feed::open(File::open(&path)?, &options)?.map(|row| Ok(row?)))
    };

    let (mut out, mut code) = (BufWriter::new(io::stdout().lock()), ExitCode::SUCCESS);
    for item in items {
        match item {
            Ok(product) => writeln!(out, "{product:?}")?,
            Err(error) => {
                eprintln!("{error}");
                code = ExitCode::FAILURE;
            }
        }
    }
    out.flush()?;
    Ok(code)
}
