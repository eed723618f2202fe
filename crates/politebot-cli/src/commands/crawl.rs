use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use politebot::crawl::Summary;
use politebot::products::Product;
use politebot::robots::Signals;
use politebot::{Client, Crawl, Error, Report, Site};
use serde::Serialize;
use serde_json::json;

use crate::args::{CrawlArgs, Global};
use crate::exit::{Exit, Fault, InFile, Outcome, is_failure};
use crate::output::{Output, Why, cause, describe, note};
use crate::workers::{Errand, Workers, errands};

/// More would not fit a terminal.
const MOST_BARS: usize = 12;

#[derive(Serialize)]
struct Line<'a> {
    url: &'a str,
    outcome: &'static str,
    site: &'a str,
    kind: &'static str,
    products: &'a [Product],
    #[serde(skip_serializing_if = "Option::is_none")]
    file: &'a Option<String>,
    #[serde(flatten)]
    why: Why,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(skip_serializing_if = "Signals::is_empty")]
    signals: &'a Signals,
}

pub fn crawl(global: &Global, args: CrawlArgs, out: &mut Output) -> Outcome {
    let CrawlArgs { mut urls, images, summary: json_summary } = args;
    let policy = global.load_policy()?;
    if urls.is_empty() {
        urls =
            policy.sites().iter().filter_map(|site| site.home()).map(ToString::to_string).collect();
    }
    let errands = errands(&policy, urls, out)?;
    if errands.is_empty() {
        return Err(Fault::usage(
            "there is no site to crawl: name one, or add a [[site]] to the policy",
        ));
    }
    if let Some(folder) = &images {
        // Before any request, so that none is spent on an image that cannot be saved.
        std::fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder))
            .in_file(folder)?;
    }
    let (workers, summaries) = (Workers::new(global, policy, out)?, Mutex::new(BTreeMap::new()));
    let progress = Progress::new(&workers, errands.len());
    let exit = workers.visit_all(errands, async |errand| {
        let summary = visit(&workers, errand, images.as_deref(), &progress).await?;
        let failed = summary.obstacle.as_ref().is_some_and(is_failure);
        summaries
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(errand.site.clone(), summary);
        let feed_host = workers.client.gate().policy().site(&errand.site).feed_host();
        let mut hosts = feed_host.iter().filter(|host| **host != errand.site).chain([&errand.site]);
        hosts
            .try_fold(Exit::failed_if(failed), |exit, host| Ok(exit.max(workers.check_stop(host)?)))
    });
    progress.sites.finish_and_clear();
    let summaries = summaries.into_inner().unwrap_or_else(PoisonError::into_inner);
    workers.print(|out| {
        summaries.iter().try_for_each(|(site, summary)| sum_up(site, summary, json_summary, out))
    })?;
    exit
}

async fn visit(
    workers: &Workers<'_>,
    errand: &Errand,
    images: Option<&Path>,
    progress: &Progress,
) -> Outcome<Summary> {
    let mut crawl: Crawl<Client> = Crawl::new(&workers.client, &errand.addresses[0])
        .map_err(Fault::usage)?
        .in_run(&workers.run);
    if images.is_some() {
        crawl = crawl.with_images();
    }
    let mut bar = progress.bar(workers, &errand.site);
    while let Some(report) = workers.unless_cancelled(crawl.next()).await.transpose()?.flatten() {
        if let (Some(folder), Some(name), Some(image)) = (images, &report.file_name, &report.page) {
            save(folder, name, &image.body).in_file(&folder.join(name))?;
        }
        workers.print(|out| print(&errand.site, &report, out))?;
        bar = bar.or_else(|| progress.bar(workers, &errand.site));
        if let (Some(bar), summary) = (&bar, crawl.summary()) {
            bar.set_length(summary.planned);
            bar.set_position(summary.planned - summary.remaining);
            bar.set_message(format!(
                "{} new, {} changed, {} removed",
                summary.new, summary.changed, summary.removed
            ));
        }
    }
    crawl.close().await?;
    progress.finish(workers, bar);
    Ok(crawl.summary().clone())
}

/// Whole and on disk, or not at all: the state will say that it is never to be fetched again.
fn save(folder: &Path, name: &str, image: &[u8]) -> io::Result<()> {
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(image)?;
    file.as_file().sync_all()?;
    file.persist(folder.join(name))?;
    Ok(())
}

fn print(site: &Site, report: &Report, out: &mut Output) -> io::Result<()> {
    let Report { url, products, notes, signals, file_name, .. } = report;
    let (outcome, error) = (report.outcome.as_str(), report.outcome.error());
    let line = Line {
        url,
        outcome,
        site: site.as_str(),
        kind: report.kind.as_str(),
        products,
        file: file_name,
        why: Why::of(error),
        notes,
        signals,
    };
    out.row(line, || {
        let others = (products.len() > 1).then(|| format!("and {} more", products.len() - 1));
        let details = error
            .map(cause)
            .into_iter()
            .chain(products.first().map(describe))
            .chain(others)
            .chain(file_name.clone())
            .chain(notes.iter().cloned());
        format!("{outcome:9} {url}  {}", details.collect::<Vec<_>>().join("; "))
    })
}

fn sum_up(site: &Site, summary: &Summary, json_summary: bool, out: &mut Output) -> io::Result<()> {
    let Summary { new, changed, unchanged, removed, denied, refused, failed, .. } = *summary;
    let Summary { same_date, distrusted, out_of_scope, already_done, remaining, .. } = *summary;
    let Summary { images, images_missed, images_remaining, .. } = *summary;
    let budget =
        summary.status.as_ref().map(|status| (status.left_today(), status.policy.pace().per_day));
    if out.json {
        let is_alarming = |error: &&Error| is_failure(error) || matches!(error, Error::Refused(_));
        if let Some(error) = summary.obstacle.as_ref().filter(is_alarming) {
            note(format_args!("{site}: {error}"));
        }
        let line = json!({ "site": site.as_str(), "summary": {
            "new": new, "changed": changed, "unchanged": unchanged, "removed": removed,
            "denied": denied, "refused": refused, "failed": failed,
            "same_date": same_date, "distrusted": distrusted, "out_of_scope": out_of_scope, "already_done": already_done,
            "remaining": remaining, "obstacle": summary.obstacle.as_ref().map(ToString::to_string),
            "images": images, "images_missed": images_missed, "images_remaining": images_remaining,
            "left_today": budget.map(|(left, _)| left),
        }});
        return if json_summary { out.json_line(line) } else { Ok(()) };
    }
    let counts = |counts: &[(u64, &str)]| {
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let fetched = counts(&[(new, "new"), (changed, "changed"), (unchanged, "unchanged")]);
    let skipped = [
        (same_date, "with the same sitemap date"),
        (distrusted, "whose dates all move together and cannot be trusted"),
        (out_of_scope, "out of scope"),
        (already_done, "already done today or by another worker"),
        (denied, "denied"),
        (remaining, "left for the next run"),
    ];
    let rows = [
        ("  fetched", if fetched.is_empty() { "nothing".into() } else { fetched }),
        ("  removed", counts(&[(removed, "")])),
        ("  skipped", counts(&skipped)),
        ("  missed", counts(&[(refused, "refused"), (failed, "failed")])),
        (
            "  images",
            counts(&[
                (images, "saved"),
                (images_missed, "missed"),
                (images_remaining, "left for the next run"),
            ]),
        ),
        ("  cut short", summary.obstacle.iter().map(ToString::to_string).collect()),
        (
            "  budget",
            budget.iter().map(|(left, cap)| format!("{left} of {cap} requests left")).collect(),
        ),
    ];
    out.text("")?;
    out.text(site.as_str())?;
    rows.into_iter()
        .filter(|(_, text)| !text.is_empty())
        .try_for_each(|(label, text)| out.text(format!("{label:12} {text}")))
}

struct Progress {
    sites: ProgressBar,
    shown: AtomicUsize,
}

impl Progress {
    fn new(workers: &Workers<'_>, sites: usize) -> Self {
        let bar = ProgressBar::new(sites as u64).with_style(style("{pos} of {len} sites done"));
        Self {
            sites: if sites > 1 { workers.bars.add(bar) } else { ProgressBar::hidden() },
            shown: AtomicUsize::new(0),
        }
    }

    fn bar(&self, workers: &Workers<'_>, site: &Site) -> Option<ProgressBar> {
        let has_room =
            |shown: usize| (shown < MOST_BARS && !workers.bars.is_hidden()).then_some(shown + 1);
        self.shown.fetch_update(Ordering::Relaxed, Ordering::Relaxed, has_room).ok()?;
        let bar = workers.bars.add(
            ProgressBar::new(0)
                .with_style(style("{spinner} {prefix:24} {bar:16} {pos}/{len} {wide_msg}")),
        );
        bar.set_prefix(site.to_string());
        bar.set_message("finding what has changed");
        bar.enable_steady_tick(Duration::from_millis(200));
        Some(bar)
    }

    fn finish(&self, workers: &Workers<'_>, bar: Option<ProgressBar>) {
        self.sites.inc(1);
        if let Some(bar) = bar {
            bar.finish_and_clear();
            workers.bars.remove(&bar);
            self.shown.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("a valid template")
}
