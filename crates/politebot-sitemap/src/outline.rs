//! What the elements of a urlset, an index or a feed mean. Namespaces are not resolved, since real
//! files get them wrong: an element is known by its local name and its place.

use quick_xml::events::BytesStart;

use crate::error::{Error, Limit, check_field};
use crate::reader::{Kind, Record, is_absolute};
use crate::{Lastmod, xml};

const MAX_NESTING: u64 = 128;
const MAX_NAME_BYTES: usize = 256;
/// The XML reader remembers each one.
const MAX_UNCLOSED: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Urlset,
    Index,
    Rss,
    Atom,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// The root, or anything else around entries.
    Container,
    Entry,
    Loc,
    /// Stands in for a missing address, if it holds an absolute one.
    SpareLoc,
    Date,
    /// Stands in for a missing date.
    SpareDate,
    /// Extensions and all else inside an entry.
    Ignored,
}

/// What a piece of markup completes.
pub(crate) enum Step {
    Onward,
    Entry,
    End,
}

/// Follows the open elements, and collects the entry among them.
#[derive(Default)]
pub(crate) struct Outline {
    /// Set by the first root, and kept after it has closed.
    format: Option<Format>,
    open: Vec<(Role, u64)>,
    entry_prefix: String,
    unclosed: usize,
    text: String,
    spare_loc: String,
}

impl Outline {
    pub(crate) fn has_begun(&self) -> bool {
        self.format.is_some()
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.has_begun() && self.open.is_empty()
    }

    #[inline]
    pub(crate) fn is_in_field(&self) -> bool {
        matches!(
            self.open.last(),
            Some((Role::Loc | Role::SpareLoc | Role::Date | Role::SpareDate, _))
        )
    }

    /// Some indexes put the address right in the entry, with no `loc` around it.
    #[inline]
    pub(crate) fn wants_text(&self) -> bool {
        !matches!(self.open.last(), None | Some((Role::Container | Role::Ignored, _)))
    }

    #[inline]
    pub(crate) fn add_text(&mut self, text: &str) -> Result<(), Error> {
        if self.wants_text() {
            self.text.push_str(text);
        }
        check_field(&self.text)
    }

    #[inline]
    pub(crate) fn start(&mut self, tag: &BytesStart<'_>, record: &mut Record) -> Result<(), Error> {
        let name = tag.name().0;
        let role = match self.open.last() {
            None => match root_format(split(name).1) {
                Some(format) => {
                    self.format = Some(format);
                    Role::Container
                }
                // Generators append entries after the root; caches and CDNs append scripts.
                None if self.has_begun() => match self.role_in_container(name, record) {
                    Role::Entry => Role::Entry,
                    _ => return Ok(()),
                },
                None => return Err(not_a_root(name)),
            },
            Some((Role::Container, _)) => self.role_in_container(name, record),
            Some((Role::Entry, _)) => self.role_in_entry(tag, record)?,
            Some((Role::Loc, _)) => {
                return Err(Error::Malformed("there is a tag inside an address".into()));
            }
            Some(_) => Role::Ignored,
        };
        // A bare `<` in text starts a tag that can swallow whole entries.
        let attributes = tag.attributes_raw();
        if name.len() > MAX_NAME_BYTES || (!attributes.is_empty() && attributes.contains("</")) {
            return Err(Error::Malformed(
                "a tag is not closed, or a < in text is not escaped".into(),
            ));
        }
        self.open.push((role, fingerprint(name)));
        Limit::Nesting.check(self.open.len() as u64, MAX_NESTING)
    }

    fn role_in_container(&mut self, name: &str, record: &mut Record) -> Role {
        let (prefix, local) = split(name);
        let is = |known: &str| local.eq_ignore_ascii_case(known);
        record.kind = match self.format {
            Some(Format::Urlset) if is("url") || name == "loc" => Kind::Page,
            Some(Format::Urlset | Format::Index) if is("sitemap") || is("url") || name == "loc" => {
                Kind::Sitemap
            }
            Some(Format::Rss) if is("item") => Kind::Page,
            Some(Format::Atom) if is("entry") => Kind::Page,
            _ => return Role::Container,
        };
        prefix.clone_into(&mut self.entry_prefix);
        self.spare_loc.clear();
        record.clear();
        Role::Entry
    }

    fn role_in_entry(&mut self, tag: &BytesStart<'_>, record: &mut Record) -> Result<Role, Error> {
        self.keep_spare_loc();
        let (prefix, local) = split(tag.name().0);
        let is = |known: &str| local.eq_ignore_ascii_case(known);
        // This keeps out an `image:loc` that has slipped out of its `image:image`.
        let is_own = prefix.is_empty() || prefix == self.entry_prefix;
        Ok(match self.format {
            Some(Format::Urlset | Format::Index) if is_own && is("loc") => Role::Loc,
            Some(Format::Urlset | Format::Index) if is_own && is("lastmod") => Role::Date,
            Some(Format::Urlset | Format::Index) => Role::Ignored,
            _ if is("link") => match xml::page_link(tag) {
                Some(href) if record.loc.is_empty() => {
                    check_field(&href)?;
                    (if is_own { &mut record.loc } else { &mut self.spare_loc })
                        .replace_range(.., href.trim());
                    Role::Ignored
                }
                _ if is_own => Role::Loc,
                _ => Role::SpareLoc,
            },
            Some(Format::Rss) if is_own && is("guid") => Role::SpareLoc,
            _ if is("updated") || is("modified") => Role::Date,
            _ if is("pubDate") || is("published") || is("date") => Role::SpareDate,
            _ => Role::Ignored,
        })
    }

    #[inline]
    pub(crate) fn end(&mut self, name: &str, record: &mut Record) -> Result<Step, Error> {
        let closed = fingerprint(name);
        let role = match self.open.last() {
            None => return Ok(Step::Onward),
            Some(&(role, open)) if open == closed => role,
            Some(_) => return self.end_out_of_turn(name, closed).map(|()| Step::Onward),
        };
        self.open.pop();
        match role {
            Role::Container | Role::Ignored => return Ok(Step::Onward),
            Role::Loc if record.loc.is_empty() => record.loc.push_str(self.text.trim()),
            Role::Date => record.lastmod = Lastmod::parse(&self.text).or(record.lastmod),
            Role::SpareDate if record.lastmod.is_none() => {
                record.lastmod = Lastmod::parse(&self.text)
            }
            Role::SpareLoc => self.keep_spare_loc(),
            Role::Entry => {
                self.keep_spare_loc();
                if record.loc.is_empty() {
                    record.loc.push_str(&self.spare_loc);
                }
                return Ok(if record.loc.is_empty() { Step::Onward } else { Step::Entry });
            }
            Role::Loc | Role::SpareDate => {}
        }
        self.text.clear();
        Ok(Step::Onward)
    }

    /// Raw HTML in a title or a caption is forgiven. Anywhere else, a mismatch could hide entries.
    #[cold]
    fn end_out_of_turn(&mut self, name: &str, closed: u64) -> Result<(), Error> {
        let in_ignored = matches!(self.open.last(), Some((Role::Ignored, _)));
        match self.open.iter().rposition(|&(_, open)| open == closed) {
            Some(at) if self.open[at].0 == Role::Ignored && self.unclosed < MAX_UNCLOSED => {
                self.unclosed += self.open.len() - at - 1;
                self.open.truncate(at);
                Ok(())
            }
            None if in_ignored => Ok(()),
            _ => Err(Error::Malformed(format!(
                "</{}> does not close the element before it",
                shown(name)
            ))),
        }
    }

    #[inline]
    fn keep_spare_loc(&mut self) {
        if !self.text.is_empty() {
            if self.spare_loc.is_empty() && is_absolute(self.text.trim()) {
                self.spare_loc.push_str(self.text.trim());
            }
            self.text.clear();
        }
    }
}

fn root_format(local: &str) -> Option<Format> {
    let roots = [
        ("urlset", Format::Urlset),
        ("sitemapindex", Format::Index),
        ("rss", Format::Rss),
        ("rdf", Format::Rss),
        ("feed", Format::Atom),
    ];
    roots.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(local)).map(|(_, format)| format)
}

fn not_a_root(name: &str) -> Error {
    Error::NotASitemap(match name.eq_ignore_ascii_case("html") {
        true => "it is an HTML page".into(),
        false => format!(
            "it starts with <{}>, not <urlset>, <sitemapindex>, <rss> or <feed>",
            shown(name)
        ),
    })
}

fn shown(name: &str) -> String {
    name.chars().take(40).flat_map(char::escape_debug).collect()
}

/// The prefix, which may be empty, and the local name.
#[inline]
fn split(name: &str) -> (&str, &str) {
    name.bytes()
        .position(|byte| byte == b':')
        .map_or(("", name), |at| (&name[..at], &name[at + 1..]))
}

/// Tells names apart, ignoring case, without storing them.
#[inline]
fn fingerprint(name: &str) -> u64 {
    name.bytes().fold(0, |sum: u64, byte| sum.rotate_left(7) ^ u64::from(byte | 0x20))
}
