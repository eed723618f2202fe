//! Which pages to request, and in what order.

use std::time::{Duration, SystemTime};

use politebot_gate::codec::decode;
use politebot_sitemap::{Freshness, Lastmod, Snapshot};
use politebot_store::Store;

use crate::memory::PageRecord;
use crate::visit::{Shop, Stored};

/// A class that this many runs in a row have not reached gets every second request.
const PATIENCE: u8 = 3;
/// Dates are suspect when this share of them moves at once, and at least `FEWEST_SUSPECTS`.
const TOGETHER: f64 = 0.8;
const FEWEST_SUSPECTS: usize = 8;
/// How far apart the dates of one rebuild of a sitemap may lie.
const ONE_REBUILD: Duration = Duration::from_secs(3600);
/// Suspect dates are given up once this many pages were unchanged, and as many again for each that had changed.
const PROBES: u32 = 5;

/// Why a page is due, the most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Changed,
    /// Its date moved along with nearly all others.
    Suspect,
    New,
    Unchecked,
    /// Last, because five errors in a row end the run.
    Failed,
}

const CLASSES: [Class; 5] =
    [Class::Changed, Class::Suspect, Class::New, Class::Unchecked, Class::Failed];

#[derive(Clone, Copy)]
struct Due {
    /// Its place in the listing.
    index: u32,
    /// Seconds since 1970 at which it was last checked or tried.
    since: u64,
    /// Whether it is due for its age alone, too.
    is_old: bool,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// For each class, the next page last.
    queues: [Vec<Due>; 5],
    served: [u64; 5],
    starving: Option<usize>,
    /// How many suspects proved unchanged and changed.
    probes: (u32, u32),
    pub same_date: u64,
    pub already_done: u64,
    /// Known pages that the sitemaps lack.
    pub unlisted: u64,
}

impl Plan {
    pub(crate) fn make(
        store: &dyn Store,
        shop: &Shop,
        pages: &Snapshot,
        now: SystemTime,
        passed_over: [u8; 5],
    ) -> Stored<Self> {
        let (mut plan, mut known, mut dates) =
            (Self::default(), vec![false; pages.len()], Vec::new());
        let mut after = String::new();
        while let rows = store.scan(&shop.keys.pages, &after)?
            && let Some((last, _)) = rows.last()
        {
            after.clone_from(last);
            for (key, stored) in &rows {
                let Some(index) = pages.position(&key[shop.keys.pages.len()..]) else {
                    plan.unlisted += 1;
                    continue;
                };
                let lastmod = pages.get(index).and_then(|(_, lastmod)| lastmod);
                known[index] = true;
                dates.extend(lastmod);
                plan.sort_in(index as u32, &decode(key, &stored.value)?, lastmod, shop, now);
            }
        }
        let new = known.iter().zip(0..).filter(|(known, _)| !**known);
        plan.queues[Class::New as usize] =
            new.map(|(_, index)| Due { index, since: 0, is_old: false }).collect();
        plan.set_suspects_apart(pages, dates);
        plan.queues.iter_mut().for_each(|queue| {
            queue.sort_unstable_by_key(|due| std::cmp::Reverse((due.since, due.index)))
        });
        let waiting = (0..CLASSES.len())
            .rev()
            .filter(|&class| passed_over[class] >= PATIENCE && !plan.queues[class].is_empty());
        plan.starving = waiting.max_by_key(|&class| passed_over[class]);
        Ok(plan)
    }

    fn sort_in(
        &mut self,
        index: u32,
        record: &PageRecord,
        lastmod: Option<Lastmod>,
        shop: &Shop,
        now: SystemTime,
    ) {
        if record.is_unsure() && !record.failed {
            return self.queues[Class::Changed as usize].push(Due {
                index,
                since: 0,
                is_old: true,
            });
        }
        let schedule = &shop.policy.settings().schedule;
        if schedule.page_days.is_some() && day(record.tried) == day(now) {
            self.already_done += 1;
            return;
        }
        let Some(known) = record.known.as_ref().filter(|_| !record.failed) else {
            return self.queues[Class::Failed as usize].push(Due {
                index,
                since: seconds(record.tried),
                is_old: true,
            });
        };
        // A check that is dated well ahead was made under a wrong clock.
        let is_old = now.duration_since(known.checked).map_or_else(
            |ahead| ahead.duration() > ONE_REBUILD,
            |age| age >= schedule.recheck_after,
        );
        let class = match Freshness::of(known.lastmod, known.checked, lastmod) {
            Freshness::Moved => Class::Changed,
            Freshness::Undated | Freshness::Unsettled if known.content.is_some() => {
                Class::Unchecked
            }
            _ if is_old => Class::Unchecked,
            _ => return self.same_date += 1,
        };
        self.queues[class as usize].push(Due { index, since: seconds(known.checked), is_old });
    }

    /// `dates` are those of all known pages.
    fn set_suspects_apart(&mut self, pages: &Snapshot, mut dates: Vec<Lastmod>) {
        let moved = &mut self.queues[Class::Changed as usize];
        if moved.len() < FEWEST_SUSPECTS || dates.is_empty() {
            return;
        }
        let (most, middle) = (dates.len() as f64 * TOGETHER, dates.len() / 2);
        let usual = seconds(dates.select_nth_unstable(middle).1.start());
        let is_usual =
            |date: Lastmod| seconds(date.start()).abs_diff(usual) <= ONE_REBUILD.as_secs();
        // Where one date is on nearly every page, a page with a date of its own still means something.
        let one_date = dates.iter().filter(|&&date| is_usual(date)).count() as f64 >= most;
        let all_moved = moved.len() as f64 >= most;
        let is_suspect = |due: &Due| match pages.get(due.index as usize).and_then(|(_, date)| date)
        {
            Some(date) if one_date => is_usual(date),
            _ => all_moved,
        };
        if moved.iter().filter(|due| is_suspect(due)).count() >= FEWEST_SUSPECTS {
            self.queues[Class::Suspect as usize] =
                moved.extract_if(.., |due| is_suspect(due)).collect();
        }
    }

    /// The next page's class and place in the listing. It stays next until it is [`done`](Self::done).
    pub(crate) fn peek(&self) -> Option<(Class, usize)> {
        let turn = self.starving.filter(|_| self.served.iter().sum::<u64>() % 2 == 0);
        let mut classes = turn.into_iter().chain(0..CLASSES.len());
        classes.find_map(|class| Some((CLASSES[class], self.queues[class].last()?.index as usize)))
    }

    pub(crate) fn done(&mut self, class: Class, was_sent: bool) {
        self.queues[class as usize].pop();
        self.served[class as usize] += u64::from(was_sent);
    }

    /// Notes whether a suspect had really changed. Returns how many pages that leaves unrequested.
    pub(crate) fn probed(&mut self, changed: bool) -> u64 {
        *(if changed { &mut self.probes.1 } else { &mut self.probes.0 }) += 1;
        if self.probes.0 < PROBES * (self.probes.1 + 1) {
            return 0;
        }
        let (old, spared): (Vec<Due>, Vec<Due>) =
            self.queues[Class::Suspect as usize].drain(..).partition(|due| due.is_old);
        let unchecked = &mut self.queues[Class::Unchecked as usize];
        unchecked.extend(old);
        unchecked.sort_by_key(|due| std::cmp::Reverse(due.since));
        spared.len() as u64
    }

    pub(crate) fn len(&self) -> u64 {
        self.queues.iter().map(|queue| queue.len() as u64).sum()
    }

    /// The counts for the next run. A run that could send nothing passed nobody over.
    pub(crate) fn passed_over(&self, before: [u8; 5]) -> [u8; 5] {
        let sent_any = self.served.iter().any(|&served| served > 0);
        let waits = |class: usize| self.served[class] == 0 && !self.queues[class].is_empty();
        std::array::from_fn(|class| {
            if waits(class) { before[class].saturating_add(sent_any.into()) } else { 0 }
        })
    }
}

fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

fn day(time: SystemTime) -> u64 {
    seconds(time) / 86_400
}
