//! One module for each group of commands.

mod crawl;
mod decide;
mod evidence;
mod fetch;
mod files;
mod init;
mod key;
mod state;
mod status;

use clap::CommandFactory;

use crate::args::{Args, Command, Global};
use crate::exit::{Exit, Outcome};
use crate::output::Output;

pub fn run(global: &Global, command: Command) -> Outcome {
    let out = &mut Output::new(global.json);
    let exit = match command {
        Command::Init { user_agent } => init::init(global, user_agent.as_deref(), out),
        Command::Fetch { urls, output } => fetch::fetch(global, urls, output.as_deref(), out),
        Command::Crawl(args) => crawl::crawl(global, args, out),
        Command::Presence { urls } => fetch::presence(global, urls, out),
        Command::Explain { url } => status::explain(global, &url, out),
        Command::Status { site } => status::status(global, site.as_ref(), out),
        Command::Stop(target) => decide::stop(global, &target, out),
        Command::Resume(target) => decide::resume(global, &target, out),
        Command::OptOut { site, person } => decide::opt_out(global, &site, &person, out),
        Command::Log { site, period, decisions: false } => {
            evidence::log(global, site.as_ref(), &period, out)
        }
        Command::Log { site, period, decisions: true } => {
            evidence::decisions(global, site.as_ref(), &period, out)
        }
        Command::Audit(evidence) => evidence::audit(global, &evidence, out),
        Command::Report { evidence, output } => {
            evidence::report(global, &evidence, output.as_deref(), out)
        }
        Command::Page { markdown, output } => {
            evidence::page(global, markdown, output.as_deref(), out)
        }
        Command::Key(command) => key::run(global, command, out),
        Command::State(command) => state::run(global, command, out),
        Command::Robots { file, agent, urls } => files::robots(&file, &agent, &urls, out),
        Command::Sitemap { file, since: None } => files::sitemap(&file, out),
        Command::Sitemap { file, since: Some(old) } => files::sitemap_changes(&file, &old, out),
        Command::Products { file, locale, columns } => {
            files::products(&file, locale, &columns, out)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "politebot", &mut script);
            out.document("script", &String::from_utf8_lossy(&script), None).map(|()| Exit::Done)
        }
    };
    out.flush()?;
    exit
}
