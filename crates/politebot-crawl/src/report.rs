use politebot_gate::{Error, Failure, Kind, Response, SiteStatus, printable};
use politebot_products::Product;
use politebot_robots::Signals;

/// News of one page, one product of a feed, one image, or something that the run needed and could not have.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The page as the sitemap lists it, or a feed product's link. A feed's own address has its path and query left out.
    pub url: String,
    /// What it is about.
    pub kind: Kind,
    /// What happened.
    pub outcome: Outcome,
    /// What it offers now. For a product that has left a feed: its id and link alone.
    pub products: Vec<Product>,
    /// Why a price or a product may be missing, or other things that a person should know.
    pub notes: Vec<String>,
    /// What the site says about using this content.
    pub signals: Signals,
    /// The page or the image, if it was downloaded.
    pub page: Option<Response>,
    /// For an image: a name to save it under, which holds no text of the site's.
    pub file_name: Option<String>,
}

/// What happened to a page or a product.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was not known before.
    New,
    /// Its products differ, or for a page without any, its body.
    Changed,
    /// It was requested, and is as it was.
    Unchanged,
    /// Take it down: it is gone, or its shop has opted out.
    Removed,
    /// It was denied, deferred or refused, or it failed.
    Missed(Error),
}

impl Outcome {
    /// `new`, `changed`, `unchanged`, `removed`, `denied`, `deferred`, `refused` or `failed`.
    pub fn as_str(&self) -> &'static str {
        match self {
            Self::New => "new",
            Self::Changed => "changed",
            Self::Unchanged => "unchanged",
            Self::Removed => "removed",
            Self::Missed(error) => error.outcome(),
        }
    }

    /// Whether the application has something to add, change or take down.
    pub fn is_news(&self) -> bool {
        matches!(self, Self::New | Self::Changed | Self::Removed)
    }

    /// Why it was missed, if it was.
    pub fn error(&self) -> Option<&Error> {
        if let Self::Missed(error) = self { Some(error) } else { None }
    }
}

impl Report {
    pub(crate) fn new(url: impl Into<String>, kind: Kind, outcome: Outcome) -> Self {
        Self {
            url: url.into(),
            kind,
            outcome,
            products: Vec::new(),
            notes: Vec::new(),
            signals: Signals::default(),
            page: None,
            file_name: None,
        }
    }
}

/// Something that arrived but is of no use.
pub(crate) fn unreadable(cause: impl ToString) -> Error {
    Failure::Unreadable(printable(&cause.to_string()).into_owned()).into()
}

/// A run's progress, and at its end its result. The counts are of pages, or of a feed's products.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// Reported as new.
    pub new: u64,
    /// Reported as changed.
    pub changed: u64,
    /// Requested, or read from the feed, and found as they were.
    pub unchanged: u64,
    /// Reported as removed.
    pub removed: u64,
    /// Reported as denied.
    pub denied: u64,
    /// Reported as refused.
    pub refused: u64,
    /// Reported as failed.
    pub failed: u64,
    /// Not requested, since their sitemap date has not moved.
    pub same_date: u64,
    /// Not requested, since all dates move together while the pages stay the same.
    pub distrusted: u64,
    /// Not requested, since the policy's scope or another site has them.
    pub out_of_scope: u64,
    /// Not requested, since today's turn is over or another worker has taken it.
    pub already_done: u64,
    /// Pages that this run set out to request.
    pub planned: u64,
    /// Those of them that are left for later.
    pub remaining: u64,
    /// Images reported as new.
    pub images: u64,
    /// Images that were denied or refused, or failed.
    pub images_missed: u64,
    /// Images left for later, since their host takes no more requests now.
    pub images_remaining: u64,
    /// What ended the run early, or kept it from reading the whole catalogue.
    pub obstacle: Option<Error>,
    /// The site's status at the end, with the budget that is left.
    pub status: Option<SiteStatus>,
}

impl Summary {
    pub(crate) fn count(&mut self, report: &Report) {
        let counter = match &report.outcome {
            Outcome::Missed(Error::Deferred(_)) => return,
            Outcome::New if report.kind == Kind::Image => &mut self.images,
            Outcome::Missed(_) if report.kind == Kind::Image => &mut self.images_missed,
            _ if !matches!(report.kind, Kind::Page | Kind::Feed) => return,
            Outcome::New => &mut self.new,
            Outcome::Changed => &mut self.changed,
            Outcome::Unchanged if report.kind == Kind::Feed => return,
            Outcome::Unchanged => &mut self.unchanged,
            Outcome::Removed => &mut self.removed,
            Outcome::Missed(error) if self.obstacle.as_ref() == Some(error) => return,
            Outcome::Missed(Error::Denied(_)) => &mut self.denied,
            Outcome::Missed(Error::Refused(_)) => &mut self.refused,
            Outcome::Missed(_) => &mut self.failed,
        };
        *counter += 1;
    }
}
