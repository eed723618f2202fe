//! `fetch` and `presence`: single addresses.

use std::path::Path;

use politebot::crawl::check_terms;
use politebot::gate::TermsFinding;
use politebot::{Error, Found, Presence, Request, Response};
use serde::Serialize;

use crate::args::Global;
use crate::exit::{Exit, Fault, InFile, Outcome, is_failure};
use crate::output::{Output, Why, cause, note};
use crate::workers::{Errand, Workers, errands};

#[derive(Default, Serialize)]
struct Line {
    url: String,
    outcome: &'static str,
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    final_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<usize>,
    #[serde(flatten)]
    why: Why,
    #[serde(skip)]
    detail: String,
}

pub fn fetch(global: &Global, urls: Vec<String>, file: Option<&Path>, out: &mut Output) -> Outcome {
    let policy = global.load_policy()?;
    let errands = errands(&policy, urls, out)?;
    if file.is_some() && errands.iter().map(|errand| errand.addresses.len()).sum::<usize>() != 1 {
        return Err(Fault::usage("--output takes the body of a single address"));
    }
    let workers = Workers::new(global, policy, out)?;
    workers.visit_all(errands, async |errand| {
        let get = async |request: Request| {
            let response = workers.client.send(request.clone().in_run(&workers.run)).await?;
            let saved = file
                .filter(|_| response.status.is_success())
                .map(|file| std::fs::write(file, &response.body).in_file(file));
            Ok(saved.transpose().map(|_| fetched(&workers, &request, &response)))
        };
        visit(&workers, errand, get).await
    })
}

pub fn presence(global: &Global, urls: Vec<String>, out: &mut Output) -> Outcome {
    let policy = global.load_policy()?;
    let errands = errands(&policy, urls, out)?;
    // Where it redirects to would be printed, key and all.
    let addresses = errands.iter().flat_map(|errand| &errand.addresses);
    if let Some(shop) =
        addresses.flat_map(|url| Request::get(url)).find_map(|it| policy.feed_owner(it.url()))
    {
        return Err(Fault::usage(format!("that is the feed of {}, not a product", shop.site())));
    }
    let workers = Workers::new(global, policy, out)?;
    workers.visit_all(errands, async |errand| {
        let mut presence = Presence::new(&workers.client).in_run(&workers.run);
        let check = async |request: Request| {
            Ok(Ok(match presence.check(request.url().as_str()).await? {
                Found::Present(url) => {
                    let final_url = (url != *request.url()).then(|| url.to_string());
                    Line {
                        outcome: "present",
                        detail: final_url.iter().map(|url| format!("now at {url}")).collect(),
                        final_url,
                        ..Line::default()
                    }
                }
                Found::Gone(sign) => Line {
                    outcome: "gone",
                    why: Why::because(sign.clone()),
                    detail: sign,
                    ..Line::default()
                },
            }))
        };
        visit(&workers, errand, check).await
    })
}

fn fetched(workers: &Workers<'_>, request: &Request, response: &Response) -> Line {
    let is_feed = workers.client.gate().policy().feed_owner(request.url()).is_some();
    let final_url = (response.url != *request.url() && !is_feed)
        .then(|| workers.client.gate().policy().shown(&response.url));
    let (status, bytes) = (response.status.as_u16(), response.body.len());
    let detail = format!(
        "{status}, {bytes} bytes{}",
        final_url.iter().map(|url| format!(", from {url}")).collect::<String>()
    );
    Line {
        outcome: "fetched",
        status: Some(status),
        final_url,
        bytes: Some(bytes),
        detail,
        ..Line::default()
    }
}

/// Asks about one site's addresses in turn.
async fn visit(
    workers: &Workers<'_>,
    errand: &Errand,
    mut ask: impl AsyncFnMut(Request) -> Result<Outcome<Line>, Error>,
) -> Outcome {
    let (mut exit, mut terms) = (Exit::Done, None);
    for address in &errand.addresses {
        let request = Request::get(address).map_err(Fault::usage)?;
        let url = workers.client.gate().policy().shown(request.url());
        let answer = async {
            if terms.is_none() {
                terms = Some(read_terms(workers, &request).await);
            }
            terms.clone().transpose()?;
            ask(request.clone()).await
        };
        let line = match workers.unless_cancelled(answer).await {
            None => return Ok(Exit::Interrupted),
            Some(Ok(line)) => line?,
            Some(Err(Error::Store(error))) => return Err(error.into()),
            Some(Err(error)) => {
                exit = exit.max(Exit::failed_if(is_failure(&error)));
                // A feed is also on hold while its shop is.
                if let Some(shop) = workers.client.gate().policy().feed_owner(request.url()) {
                    exit = exit.max(workers.check_stop(shop.site())?);
                }
                Line {
                    outcome: error.outcome(),
                    status: error.status(),
                    why: Why::of(Some(&error)),
                    detail: cause(&error),
                    ..Line::default()
                }
            }
        };
        let line = Line { url, ..line };
        workers.print(|out| {
            out.row(&line, || format!("{:9} {}  {}", line.outcome, line.url, line.detail))
        })?;
    }
    Ok(exit.max(workers.check_stop(&errand.site)?))
}

async fn read_terms(workers: &Workers<'_>, request: &Request) -> Result<(), Error> {
    if let Some(TermsFinding::NotFound(cause)) =
        check_terms(&workers.client, request.url(), &workers.run).await?
    {
        note(format_args!(
            "{}: the terms of use were not found: {cause}",
            politebot::Site::of(request.url())
        ));
    }
    Ok(())
}
