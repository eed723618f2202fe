//! The combined log format of nginx and Apache.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;
use flate2::bufread::MultiGzDecoder;
use jiff::Timestamp;
use politebot_gate::policy::{SitePolicy, SiteSettings};
use politebot_gate::{Kind, Policy, Site};

use crate::Log;
use crate::log::{Answer, FEED, Hit, Method, Micros, SECOND, Source};

const MAX_LINE_BYTES: usize = 1 << 20;
const MOST_REQUESTS: usize = 20_000_000;
/// Stands in for a site that the log does not name. It gets the policy's general pace.
const UNNAMED_SITE: &str = "site.invalid";

/// Why an access log could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// Reading or decompressing failed.
    #[error("the log cannot be read: {0}")]
    Io(#[from] io::Error),
    /// No line is in the combined format.
    #[error(
        "no line is in the combined log format, which has [time] \"request\" status size \"referer\" \"user agent\""
    )]
    Format,
    /// This line is too long to be a log's.
    #[error("line {0} is longer than the limit of 1 MiB")]
    LineTooLong(u64),
    /// The bot made more requests than can be judged at once.
    #[error("the log has more than the limit of 20,000,000 requests by this bot")]
    TooManyRequests,
    /// The log names no host, and the policy has several sites with rules of their own.
    #[error(
        "the log does not say whose it is, and the policy's sites have different rules: name the site"
    )]
    WhichSite,
}

struct Line<'a> {
    before_time: &'a str,
    time: &'a str,
    request: &'a str,
    status: u16,
    agent: &'a str,
}

impl Log {
    /// From a site's access log. The bot's lines are those whose user agent holds its token.
    ///
    /// Without a `site`, the log is taken for that of the policy's only site, or of one with the general rules. In a log with
    /// virtual hosts, `site` also picks its lines.
    pub fn from_access_log(
        mut input: impl Read,
        policy: &Policy,
        site: Option<&Site>,
    ) -> Result<Self, LogError> {
        let mut start = Vec::new();
        input.by_ref().take(2).read_to_end(&mut start)?;
        let is_gzip = start == [0x1f, 0x8b];
        let input = BufReader::with_capacity(1 << 16, start.as_slice().chain(input));
        let input: Box<dyn Read + '_> =
            if is_gzip { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
        let mut input = BufReader::with_capacity(1 << 16, DecodeReaderBytes::new(input));
        let site = site.map(|site| policy.site(site).site().clone());
        let mut reader = Reader {
            policy,
            site,
            sites: BTreeMap::new(),
            last_time: None,
            begins: None,
            requests: 0,
            has_hosts: false,
        };
        let (mut bytes, mut unreadable_lines) = (Vec::new(), 0);
        for number in 1.. {
            bytes.clear();
            match read_line(&mut input, &mut bytes)? {
                0 => break,
                MAX_LINE_BYTES.. => return Err(LogError::LineTooLong(number)),
                _ if reader.requests >= MOST_REQUESTS => return Err(LogError::TooManyRequests),
                _ => {}
            }
            let text =
                str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
            let was_read = text.trim().is_empty()
                || Line::parse(&text).and_then(|line| reader.add(&line, number)).is_some();
            unreadable_lines += u64::from(!was_read);
        }
        let begins = reader.begins.ok_or(LogError::Format)?;
        let is_unnamed = reader.sites.keys().any(|site| site.as_str() == UNNAMED_SITE);
        if is_unnamed && policy.sites().iter().any(|site| has_own_rules(site, policy)) {
            return Err(LogError::WhichSite);
        }
        let source = Source::Access { names_site: reader.site.is_some() || reader.has_hosts };
        Ok(Self { unreadable_lines, ..Self::new(policy, reader.sites, source, begins) })
    }
}

fn has_own_rules(site: &SitePolicy, policy: &Policy) -> bool {
    let has_own = |own: &SiteSettings| {
        own.permission.is_some() || !own.scope.never.is_empty() || !own.scope.exempt.is_empty()
    };
    *site.pace() != policy.settings().pace || site.settings().is_some_and(has_own)
}

/// Reads up to LF, CR or CRLF, or to the limit, and returns the length.
fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    while line.len() < MAX_LINE_BYTES && !matches!(line.last(), Some(b'\n' | b'\r')) {
        let buffer = input.fill_buf()?;
        let length = memchr::memchr2(b'\n', b'\r', buffer).map_or(buffer.len(), |end| end + 1);
        if length == 0 {
            break;
        }
        line.extend_from_slice(&buffer[..length]);
        input.consume(length);
    }
    if line.last() == Some(&b'\r') && input.fill_buf()?.first() == Some(&b'\n') {
        input.consume(1);
    }
    Ok(line.len())
}

struct Reader<'a> {
    policy: &'a Policy,
    site: Option<Site>,
    sites: BTreeMap<Site, Vec<Hit>>,
    /// Neighbouring lines mostly share their timestamp.
    last_time: Option<(String, Micros)>,
    begins: Option<Micros>,
    requests: usize,
    has_hosts: bool,
}

impl Reader<'_> {
    fn add(&mut self, line: &Line<'_>, number: u64) -> Option<()> {
        if self.last_time.as_ref().is_none_or(|(text, _)| text != line.time) {
            self.last_time = Some((line.time.to_owned(), parse_time(line.time)?));
        }
        let time = self.last_time.as_ref()?.1;
        self.begins = Some(self.begins.map_or(time, |begins| begins.min(time)));
        let is_policys_agent = line.agent == self.policy.user_agent();
        if !is_policys_agent && !has_word(line.agent, self.policy.token()) {
            return Some(());
        }
        let host = line.virtual_host().map(|host| self.policy.site(&host).site().clone());
        self.has_hosts |= host.is_some();
        let site = match (host, &self.site) {
            (Some(host), Some(wanted)) if host != *wanted => return Some(()),
            (host, wanted) => host.or_else(|| wanted.clone()).or_else(|| self.only_site())?,
        };
        let mut words = line.request.split(' ');
        let (method, target) = (Method::new(words.next()?), words.next()?);
        let unescaped = || line.agent.replace("\\x22", "\"").replace("\\\"", "\"");
        let hits = self.sites.entry(site).or_default();
        // Where a feed redirects to may hold its key too.
        let is_feed = self.policy.is_feed_path(target)
            || target != "/robots.txt"
                && hits
                    .last()
                    .is_some_and(|last| &*last.target == FEED && last.answer == Answer::Redirect);
        hits.push(Hit {
            time,
            end: None,
            line: Some(number),
            answer: Answer::of(line.status, &method),
            method,
            target: if is_feed { FEED } else { target }.into(),
            kind: guess_kind(target),
            status: Some(line.status),
            silence: 0,
            signed: false,
            is_ours: true,
            other_agent: (!is_policys_agent && unescaped() != self.policy.user_agent())
                .then(|| line.agent.into()),
        });
        self.requests += 1;
        Some(())
    }

    fn only_site(&self) -> Option<Site> {
        self.sites.keys().next().filter(|_| !self.has_hosts).cloned().or_else(|| {
            match self.policy.sites() {
                [only] => Some(only.site().clone()),
                _ => UNNAMED_SITE.parse().ok(),
            }
        })
    }
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (before_request, rest) = text.split_once('"')?;
        let (before_time, time) = before_request.trim_end().strip_suffix(']')?.rsplit_once('[')?;
        let (request, rest) = quoted(rest)?;
        let (numbers, rest) = rest.split_once('"')?;
        let (_referer, rest) = quoted(rest)?;
        let (agent, _) = quoted(rest.trim_start().strip_prefix('"')?)?;
        Some(Self {
            before_time,
            time,
            request,
            status: numbers.split_whitespace().next()?.parse().ok()?,
            agent,
        })
    }

    /// `shop.example:443 192.0.2.1 - - [`
    fn virtual_host(&self) -> Option<Site> {
        let mut words = self.before_time.split_whitespace();
        let (host, client) = (words.next()?, words.next()?);
        let is_named = client != "-"
            && host.contains(|c: char| c.is_ascii_alphabetic())
            && client.parse::<std::net::IpAddr>().is_ok();
        is_named.then(|| host.parse().ok())?
    }
}

/// The text up to the closing quote, and what follows it. Apache writes a quote inside as `\"`.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let is_escaped =
        |at: usize| text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let end = memchr::memchr_iter(b'"', text.as_bytes()).find(|&at| !is_escaped(at))?;
    Some((&text[..end], &text[end + 1..]))
}

fn parse_time(text: &str) -> Option<Micros> {
    let time =
        Timestamp::strptime("%d/%b/%Y:%H:%M:%S%.f %z", text).or_else(|_| text.parse()).ok()?;
    Some(time.as_second() * SECOND)
}

fn has_word(agent: &str, token: &str) -> bool {
    let mut words = agent.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    // Another bot's user agent may link to a page that has our name in its path.
    words.any(|word| {
        word.eq_ignore_ascii_case(token)
            && !agent[..word.as_ptr() as usize - agent.as_ptr() as usize].ends_with('/')
    })
}

fn guess_kind(target: &str) -> Kind {
    match target {
        "/robots.txt" => Kind::Robots,
        _ if target.contains("sitemap") && (target.contains(".xml") || target.contains(".txt")) => {
            Kind::Sitemap
        }
        _ => Kind::Page,
    }
}
