//! The order in which to read a tree of indexes.

use std::collections::{HashSet, VecDeque};

use crate::error::{Error, Limit, Limits};

const MAX_CHILD_BYTES: u64 = 32 << 20;

/// Says which file to read next, level by level, each once. You fetch and read them.
///
/// ```
/// use politebot_sitemap::{Kind, Limits, Reader, Snapshot, Walk};
///
/// let fetch = |address: &str| match address {
///     "https://shop.example/sitemap.xml" => {
///         "<sitemapindex><sitemap><loc>https://shop.example/products.txt</loc></sitemap></sitemapindex>"
///     }
///     _ => "https://shop.example/products/buggy",
/// };
/// let mut walk = Walk::new(["https://shop.example/sitemap.xml".to_owned()], &Limits::default());
/// let mut pages = Snapshot::default();
/// while let Some(address) = walk.next_file() {
///     let mut reader = Reader::new(fetch(&address).as_bytes());
///     while let Some(entry) = reader.next_entry()? {
///         match entry.kind {
///             Kind::Sitemap => walk.add_child(entry.loc)?,
///             Kind::Page => pages.insert(entry.loc, entry.lastmod),
///         }
///     }
/// }
/// assert_eq!(pages.position("https://shop.example/products/buggy"), Some(0));
/// # Ok::<(), politebot_sitemap::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Walk {
    waiting: VecDeque<(String, usize)>,
    seen: HashSet<String>,
    /// How many indexes stand above the file last returned.
    depth: usize,
    children: u64,
    child_bytes: u64,
    limits: Limits,
}

impl Walk {
    /// Starts at these files, such as the Sitemap lines of a robots.txt.
    pub fn new(roots: impl IntoIterator<Item = String>, limits: &Limits) -> Self {
        let mut seen = HashSet::new();
        let waiting = roots
            .into_iter()
            .filter(|root| seen.insert(root.clone()))
            .map(|root| (root, 0))
            .collect();
        Self { waiting, seen, depth: 0, children: 0, child_bytes: 0, limits: *limits }
    }

    /// The next file to read, or `None` when all have been handed out.
    pub fn next_file(&mut self) -> Option<String> {
        let (address, depth) = self.waiting.pop_front()?;
        self.depth = depth;
        Some(address)
    }

    /// Adds a child of the file last returned. Repeats and cycles are ignored.
    ///
    /// Addresses are compared as they are, so resolve relative ones first.
    ///
    /// # Errors
    ///
    /// If the child is too deep or one too many. It is left out, and the walk can go on.
    pub fn add_child(&mut self, loc: &str) -> Result<(), Error> {
        if self.seen.contains(loc) {
            return Ok(());
        }
        let (depth, children, bytes) =
            (self.depth + 1, self.children + 1, self.child_bytes + loc.len() as u64);
        Limit::IndexDepth.check(depth as u64, self.limits.index_depth as u64)?;
        Limit::Children.check(children, self.limits.children as u64)?;
        Limit::ChildBytes.check(bytes, MAX_CHILD_BYTES)?;
        (self.children, self.child_bytes) = (children, bytes);
        self.seen.insert(loc.to_owned());
        self.waiting.push_back((loc.to_owned(), depth));
        Ok(())
    }
}
