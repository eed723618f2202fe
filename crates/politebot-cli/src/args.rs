//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand};
use politebot::Site;
use politebot::gate::parse_duration;
use politebot::products::Locale;

use crate::times::Typed;

const EXAMPLES: &str = "\
Examples:
  politebot init
  politebot crawl shop.example
  politebot status
  politebot log shop.example --since '2027-01-02 03:00' --until '2027-01-02 03:30'
  politebot resume shop.example --by 'your name' --reason 'the shop has allow-listed us'

Exit status: 0 done (denials and deferrals are normal), 1 failure, 2 bad usage or policy,
3 a site that this run was asked to visit awaits a person, 130 interrupted.";

/// A crawler that keeps its promises to the sites it visits, and can prove it.
#[derive(Parser)]
#[command(name = "politebot", version, after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Global {
    /// The policy file [default: politebot.toml]
    #[arg(long, global = true, value_name = "FILE", env = "POLITEBOT_POLICY")]
    pub policy: Option<PathBuf>,
    /// A SQLite file, or a postgres:// address [default: politebot.db beside the policy]
    #[arg(
        long,
        global = true,
        value_name = "FILE|ADDRESS",
        env = "POLITEBOT_STATE",
        hide_env_values = true
    )]
    pub state: Option<String>,
    /// Write JSON Lines, and nothing else, to standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// Tell every decision on standard error
    #[arg(long, short, global = true)]
    pub verbose: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a commented policy file
    Init {
        /// The bot's user agent, such as "ExampleBot/0.1 (+https://bot.example/about)"
        #[arg(long, value_name = "TEXT")]
        user_agent: Option<String>,
    },
    /// Get pages, politely
    #[command(
        after_help = "Examples:\n  politebot fetch https://shop.example/products/buggy --output buggy.html\n  politebot fetch - < addresses.txt"
    )]
    Fetch {
        /// Addresses, or - to read them from standard input
        #[arg(required = true, value_name = "URL")]
        urls: Vec<String>,
        /// Save the body, for a single address
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Find what is new, changed and removed in shops
    #[command(
        after_help = "Examples:\n  politebot crawl shop.example other-shop.example\n  politebot --json crawl --images images >> changes.jsonl"
    )]
    Crawl(CrawlArgs),
    /// Ask whether products can still be found
    #[command(after_help = "Example:\n  politebot presence https://shop.example/products/buggy")]
    Presence {
        /// Addresses, or - to read them from standard input
        #[arg(required = true, value_name = "URL")]
        urls: Vec<String>,
    },
    /// Say what the gate would do with an address now, without sending anything
    #[command(after_help = "Example:\n  politebot explain https://shop.example/products/buggy")]
    Explain { url: String },
    /// Show all sites, or one site's budget, next request and evidence
    #[command(after_help = "Examples:\n  politebot status\n  politebot status shop.example")]
    Status { site: Option<Site> },
    /// Stop a site, or all sites, until a person resumes
    #[command(
        after_help = "Example:\n  politebot stop shop.example --by 'your name' --reason 'complaint by email'"
    )]
    Stop(SiteOrAll),
    /// Lift a stop or an opt-out
    #[command(
        after_help = "Example:\n  politebot resume shop.example --by 'your name' --reason 'the shop has allow-listed us'"
    )]
    Resume(SiteOrAll),
    /// Record that a domain and its subdomains want to be left out
    #[command(
        after_help = "Example:\n  politebot opt-out shop.example --by 'your name' --reason 'the owner wrote on 2 January'"
    )]
    OptOut {
        site: Site,
        #[command(flatten)]
        person: Person,
    },
    /// List the requests that were made
    #[command(
        after_help = "Examples:\n  politebot log shop.example --since 2h\n  politebot log --since '2027-01-02 03:00 CET' --until '2027-01-02 03:30 CET'"
    )]
    Log {
        site: Option<Site>,
        #[command(flatten)]
        period: Period,
        /// List stops, resumes and opt-outs instead
        #[arg(long)]
        decisions: bool,
    },
    /// Check our log, or a site's own, against the policy
    #[command(
        after_help = "Examples:\n  politebot audit\n  politebot audit shop.example --access-log access.log.gz --robots robots.txt"
    )]
    Audit(Evidence),
    /// Draw the requests to a site as one HTML file
    #[command(
        after_help = "Example:\n  politebot report shop.example --since 7d --output report.html"
    )]
    Report {
        #[command(flatten)]
        evidence: Evidence,
        /// [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Write the bot's public page from its policy
    #[command(
        after_help = "Examples:\n  politebot page --output about.html\n  politebot page --markdown"
    )]
    Page {
        /// Write Markdown, as an output file ending in .md also does
        #[arg(long)]
        markdown: bool,
        /// [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Make, publish and check signing keys
    #[command(subcommand)]
    Key(KeyCommand),
    /// Move the state to another store
    #[command(subcommand)]
    State(StateCommand),
    /// Give a robots.txt file's verdicts and warnings
    #[command(
        after_help = "Example:\n  politebot robots robots.txt --agent ExampleBot https://shop.example/products/buggy /private"
    )]
    Robots {
        file: PathBuf,
        /// The bot's token
        #[arg(long, value_name = "TOKEN")]
        agent: String,
        /// Addresses or paths
        #[arg(value_name = "URL")]
        urls: Vec<String>,
    },
    /// List a sitemap file's entries, or its changes
    #[command(after_help = "Example:\n  politebot sitemap today.xml.gz --since yesterday.xml.gz")]
    Sitemap {
        file: PathBuf,
        /// An earlier copy, taken to have been fetched when the file was last modified
        #[arg(long, value_name = "OLD")]
        since: Option<PathBuf>,
    },
    /// List the products in a feed or a saved page
    #[command(
        after_help = "Example:\n  politebot products feed.csv --locale de-DE --column price=VK"
    )]
    Products {
        file: PathBuf,
        /// How it writes numbers, such as de-DE
        #[arg(long)]
        locale: Option<Locale>,
        /// The header of a column that is not recognised by itself
        #[arg(long = "column", value_name = "FIELD=HEADER")]
        columns: Vec<String>,
    },
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  politebot completions bash > ~/.local/share/bash-completion/completions/politebot"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum KeyCommand {
    /// Make a private key: a JWK, or PKCS#8 if the name ends in .pem
    #[command(after_help = "Example:\n  politebot key new bot.jwk")]
    New { file: PathBuf },
    /// Print the public key directory, or write it and its headers for static hosting
    #[command(after_help = "Example:\n  politebot key directory --output public")]
    Directory {
        /// The root of the site to publish it on
        #[arg(long, short, value_name = "FOLDER")]
        output: Option<PathBuf>,
        /// How long the written headers stay valid
        #[arg(long, value_name = "DURATION", default_value = "365d", value_parser = parse_duration)]
        valid_for: Duration,
    },
    /// Fetch the published directory, and say what a verifier would object to
    Check,
    /// Print the Signature Agent Card
    Card {
        /// The https address at which you will publish it
        #[arg(long, value_name = "URL")]
        address: Option<String>,
    },
}

#[derive(Subcommand)]
pub enum StateCommand {
    /// Write out every stop, budget, page and logged request. Stop the bots first
    #[command(after_help = "Example:\n  politebot state export state.jsonl")]
    Export {
        /// [default: standard output]
        file: Option<PathBuf>,
    },
    /// Fill an empty state from an export
    #[command(
        after_help = "Example:\n  politebot --state postgres://bot@db.example/politebot state import state.jsonl"
    )]
    Import {
        /// [default: standard input]
        file: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub struct CrawlArgs {
    /// Hosts or addresses, or - to read them from standard input [default: the policy's sites]
    #[arg(value_name = "URL")]
    pub urls: Vec<String>,
    /// Also save the products' images in this folder, once each
    #[arg(long, value_name = "DIR")]
    pub images: Option<PathBuf>,
    /// With --json, end each site with a line that sums it up
    #[arg(long)]
    pub summary: bool,
}

#[derive(clap::Args)]
pub struct SiteOrAll {
    /// A host, or any address on it
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    pub site: Option<Site>,
    /// Every site at once. Resuming this lifts no site's own stop
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub person: Person,
}

#[derive(clap::Args)]
pub struct Person {
    /// Who decides
    #[arg(long, value_name = "NAME")]
    pub by: String,
    /// Why
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
}

#[derive(clap::Args)]
pub struct Period {
    /// From this time: '2027-01-02 03:12' (UTC), '2027-01-02 03:12 Europe/Berlin', or 2h for two hours ago
    #[arg(long, value_name = "TIME")]
    pub since: Option<Typed>,
    /// Up to the end of this day, minute or second
    #[arg(long, value_name = "TIME")]
    pub until: Option<Typed>,
}

#[derive(clap::Args)]
pub struct Evidence {
    /// [default: all sites]
    pub site: Option<Site>,
    /// The site's own log, in the combined format, gzipped or not
    #[arg(long, value_name = "FILE")]
    pub access_log: Option<PathBuf>,
    /// The site's robots.txt, to judge its rules too
    #[arg(long, value_name = "FILE")]
    pub robots: Option<PathBuf>,
    #[command(flatten)]
    pub period: Period,
}
