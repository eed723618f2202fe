//! A rolling count that may read high, by under 1% of the cap, but never low.

/// A window's length in ticks. The distance between two groups then fits 12 bits.
const TICKS: u64 = 4000;
const MAX_COUNT: u32 = 0xfff;
/// A site that sees few requests gets an exact count.
const EXACT_GROUPS: usize = 8;
/// Enough for a full window under the default caps.
const USUAL_GROUPS: usize = 114;

/// The requests of the last `SPAN` microseconds, in groups dated by their latest member.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(from = "Stored", into = "Stored"))]
pub(crate) struct Window<const SPAN: u64> {
    groups: Vec<Group>,
    oldest: u64,
    newest: u64,
    total: u64,
}

/// 12 bits of ticks since the group before, and 12 bits of count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Group([u8; 3]);

impl Group {
    fn new(distance: u64, count: u32) -> Self {
        let [a, b, c, _] = ((distance as u32) << 12 | count).to_le_bytes();
        Self([a, b, c])
    }

    fn bits(self) -> u32 {
        u32::from_le_bytes([self.0[0], self.0[1], self.0[2], 0])
    }

    fn distance(self) -> u64 {
        (self.bits() >> 12).into()
    }

    fn count(self) -> u32 {
        self.bits() & MAX_COUNT
    }
}

impl<const SPAN: u64> Window<SPAN> {
    const TICK: u64 = SPAN / TICKS;

    /// The moment from which one more request stays within `cap`.
    #[inline]
    pub(crate) fn opens(&self, cap: u32) -> u64 {
        let mut left = self.total;
        if left < cap.into() {
            return 0;
        }
        for (tick, count) in self.dated() {
            left -= count;
            if left < cap.into() {
                return Self::expiry(tick);
            }
        }
        u64::MAX
    }

    pub(crate) fn count(&self, now: u64) -> u64 {
        self.dated().filter(|&(tick, _)| Self::expiry(tick) > now).map(|(_, count)| count).sum()
    }

    #[inline]
    pub(crate) fn record(&mut self, now: u64, cap: u32) {
        // Strictly after `now`, so that a window includes both its ends.
        let tick = (now / Self::TICK + 1).max(self.newest);
        self.drop_expired(now);
        let distance = tick - self.newest;
        let many = self.groups.len() >= EXACT_GROUPS;
        match self.groups.last_mut() {
            Some(last) if distance == 0 && last.count() < MAX_COUNT => {
                *last = Group::new(last.distance(), last.count() + 1);
            }
            Some(last) if many && last.count() < (cap / 101).min(MAX_COUNT) => {
                *last = Group::new(last.distance() + distance, last.count() + 1);
            }
            Some(_) => self.push(Group::new(distance, 1)),
            None => {
                self.oldest = tick;
                self.push(Group::new(0, 1));
            }
        }
        self.newest = tick;
        self.total += 1;
    }

    /// Moves the history by `by` microseconds, rounding towards the future.
    pub(crate) fn shift(&mut self, by: i64) {
        let ticks = by.div_euclid(Self::TICK as i64) + 1;
        let length = self.newest - self.oldest;
        self.oldest = self.oldest.saturating_add_signed(ticks);
        self.newest = self.oldest + length;
    }

    fn push(&mut self, group: Group) {
        // Doubling would waste up to half of a million sites' memory, and small steps leave holes in the heap.
        let len = self.groups.len();
        if len == self.groups.capacity() {
            let size = [EXACT_GROUPS, 24, USUAL_GROUPS].into_iter().find(|&size| size > len);
            self.groups.reserve_exact(size.map_or(len / 16, |size| size - len));
        }
        self.groups.push(group);
    }

    #[inline]
    fn drop_expired(&mut self, now: u64) {
        if Self::expiry(self.oldest) > now {
            return;
        }
        let (mut expired, mut total, mut oldest) = (0, self.total, self.newest);
        for (tick, count) in self.dated() {
            if Self::expiry(tick) > now {
                oldest = tick;
                break;
            }
            expired += 1;
            total -= count;
        }
        self.groups.drain(..expired);
        (self.total, self.oldest) = (total, oldest);
        if let Some(first) = self.groups.first_mut() {
            *first = Group::new(0, first.count());
        }
    }

    #[inline]
    fn dated(&self) -> impl Iterator<Item = (u64, u64)> {
        self.groups.iter().scan(self.oldest, |tick, group| {
            *tick += group.distance();
            Some((*tick, group.count().into()))
        })
    }

    #[inline]
    fn expiry(tick: u64) -> u64 {
        (tick + TICKS).saturating_mul(Self::TICK)
    }
}

/// The stored form leaves out what can be derived, so damaged input cannot make the fields disagree.
#[cfg(feature = "serde")]
#[derive(serde::Serialize, serde::Deserialize)]
struct Stored {
    oldest: u64,
    groups: Vec<Group>,
}

#[cfg(feature = "serde")]
impl<const SPAN: u64> From<Window<SPAN>> for Stored {
    fn from(window: Window<SPAN>) -> Self {
        Self { oldest: window.oldest, groups: window.groups }
    }
}

#[cfg(feature = "serde")]
impl<const SPAN: u64> From<Stored> for Window<SPAN> {
    fn from(Stored { oldest, groups }: Stored) -> Self {
        let oldest = oldest.min(u64::MAX / Self::TICK);
        let newest = oldest + groups.iter().map(|group| group.distance()).sum::<u64>();
        let total = groups.iter().map(|group| u64::from(group.count())).sum();
        Self { groups, oldest, newest, total }
    }
}
