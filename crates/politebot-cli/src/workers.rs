//! Visiting many sites at once, until done or interrupted.

use std::collections::HashMap;
use std::io::{self, Read};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indicatif::{MultiProgress, ProgressDrawTarget};
use politebot::gate::{Run, SiteState};
use politebot::{Client, Policy, Request, Site};
use serde_json::json;
use tokio::runtime::Runtime;
use tokio::sync::watch;

use crate::args::Global;
use crate::exit::{Exit, Fault, Outcome};
use crate::output::{Output, note};

/// A thread each, so that a site whose output is stuck in a full pipe delays no response that another is receiving.
const MOST_SITES_AT_ONCE: usize = 2000;

/// The addresses that were given for one site.
pub struct Errand {
    pub site: Site,
    pub addresses: Vec<String>,
}

pub struct Workers<'a> {
    pub global: &'a Global,
    pub client: Client,
    pub run: Run,
    pub bars: MultiProgress,
    output: Mutex<&'a mut Output>,
    runtime: Runtime,
    cancelled: watch::Sender<bool>,
}

/// Groups addresses by site, in their order. One bad address stops all before anything is sent.
pub fn errands(policy: &Policy, given: Vec<String>, output: &mut Output) -> Outcome<Vec<Errand>> {
    let (mut errands, mut places) = (Vec::<Errand>::new(), HashMap::new());
    for address in with_standard_input(given)? {
        let request = Request::get(&address).or_else(|denial| {
            // What stands before an `@` or after a `?` may be a secret.
            let shown = address
                .rsplit('@')
                .next()
                .and_then(|rest| rest.split('?').next())
                .unwrap_or_default();
            if output.json {
                output.json_line(
                    json!({ "url": shown, "outcome": "denied", "reason": denial.to_string() }),
                )?;
            }
            Err(Fault::usage(format!("{shown:?} is {denial}")))
        })?;
        let site = policy.site(&Site::of(request.url())).site().clone();
        let place = *places.entry(site.clone()).or_insert(errands.len());
        match errands.get_mut(place) {
            Some(errand) => errand.addresses.push(address),
            None => errands.push(Errand { site, addresses: vec![address] }),
        }
    }
    Ok(errands)
}

/// Replaces `-` with the lines of standard input, and drops repeats.
fn with_standard_input(mut addresses: Vec<String>) -> io::Result<Vec<String>> {
    if let Some(place) = addresses.iter().position(|address| address == "-") {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let lines = text
            .split(['\r', '\n'])
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        addresses.splice(place..=place, lines.map(String::from));
    }
    let mut seen = std::collections::HashSet::new();
    addresses.retain(|address| seen.insert(address.clone()));
    Ok(addresses)
}

impl<'a> Workers<'a> {
    pub fn new(global: &'a Global, policy: Policy, output: &'a mut Output) -> Outcome<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .enable_all()
            .max_blocking_threads(16)
            .build()?;
        let client = global.client(policy)?;
        let cancelled = watch::Sender::new(false);
        let (first, cancel) = (runtime.block_on(async { signalled() })?, cancelled.clone());
        runtime.spawn(async move {
            first.await;
            let second = signalled();
            cancel.send_replace(true);
            // Ending cleanly needs the store, which may be down. To the state this is a crash.
            if let Ok(second) = second {
                second.await;
                std::process::exit(Exit::Interrupted as i32);
            }
        });
        let target = if global.shows_progress() {
            ProgressDrawTarget::stderr()
        } else {
            ProgressDrawTarget::hidden()
        };
        let (run, bars) = (client.gate().run(), MultiProgress::with_draw_target(target));
        Ok(Self { global, client, run, bars, output: Mutex::new(output), runtime, cancelled })
    }

    /// Runs `visit` for each site. The first fault ends the others too.
    pub fn visit_all(
        &self,
        errands: Vec<Errand>,
        visit: impl AsyncFn(&Errand) -> Outcome + Sync,
    ) -> Outcome {
        // Out of sockets, requests would fail and count against the sites.
        let files = rlimit::increase_nofile_limit(4 * MOST_SITES_AT_ONCE as u64).unwrap_or(256);
        let threads = errands.len().min(MOST_SITES_AT_ONCE).min((files as usize / 4).max(1));
        let waiting = Mutex::new(errands.into_iter());
        let next = || {
            waiting
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .next()
                .filter(|_| !*self.cancelled.borrow())
        };
        let work = || {
            let worst = std::iter::from_fn(next).try_fold(Exit::Done, |exit, errand| {
                Ok(exit.max(self.runtime.block_on(visit(&errand))?))
            });
            worst.inspect_err(|_: &Fault| self.cancelled.send_modify(|cancelled| *cancelled = true))
        };
        let exit = std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads)
                .map_while(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let own = work();
            let others = others.into_iter().map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            others.fold(own, |exit, other| Ok(exit?.max(other?)))
        })?;
        if *self.cancelled.borrow() {
            note("Interrupted. The next run carries on from here.");
            return Ok(Exit::Interrupted);
        }
        Ok(exit)
    }

    /// `None` if the run is interrupted first.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut cancelled = self.cancelled.subscribe();
        tokio::select! {
            biased;
            _ = cancelled.wait_for(|&cancelled| cancelled) => None,
            done = work => Some(done),
        }
    }

    /// Prints and flushes, clear of the progress bars.
    pub fn print(&self, print: impl FnOnce(&mut Output) -> io::Result<()>) -> io::Result<()> {
        let mut output: MutexGuard<'_, _> =
            self.output.lock().unwrap_or_else(PoisonError::into_inner);
        let write = || print(&mut output).and_then(|()| output.flush());
        if self.bars.is_hidden() || !io::IsTerminal::is_terminal(&io::stdout()) {
            write()
        } else {
            self.bars.suspend(write)
        }
    }

    /// Says so if the site awaits a person.
    pub fn check_stop(&self, site: &Site) -> Outcome {
        let status = self.client.operator().status(site)?;
        let Some((_, hold)) = status.hold.filter(|_| status.state == SiteState::Stopped) else {
            return Ok(Exit::Done);
        };
        let command = self.global.command();
        self.bars.suspend(|| {
            note(format_args!(
                "{site} awaits a person: {}. See `{command} status {site}`.",
                hold.cause
            ))
        });
        Ok(Exit::AwaitsPerson)
    }
}

/// Ctrl-C, or a service manager's request to end. It is listened for from the moment of this call.
#[cfg(unix)]
fn signalled() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn signalled() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
