//! An index of all rules: a radix tree in which `*` and `$` are nodes of their own.
//!
//! A check visits only rules whose beginning really matches, however many others there are.

use crate::normal::{ANY, END};
use crate::pattern::common_len;
use crate::rules::Rule;

const NO_RULE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    /// Where the label starts in the rules' text. For a `*` node, its place in `followers`.
    label: u32,
    label_len: u16,
    /// How many children are literal. The `*` child comes after them, then the `$` child.
    literals: u8,
    special: u8,
    children: u32,
    rule: u32,
}

const HAS_ANY: u8 = 1;
const HAS_END: u8 = 2;

impl Node {
    fn any_child(&self) -> usize {
        self.children as usize + usize::from(self.literals)
    }

    fn end_child(&self) -> usize {
        self.any_child() + usize::from(self.special & HAS_ANY)
    }
}

#[derive(Debug)]
pub(crate) struct Trie {
    nodes: Box<[Node]>,
    /// The first byte of each node's label, so that choosing a child reads one cache line.
    initials: Box<[u8]>,
    /// For each `*` node with children, the set of bytes with which they start.
    followers: Box<[[u64; 2]]>,
}

/// The path meets so many wildcards that reading every rule is quicker.
pub(crate) struct TooCostly;

impl Trie {
    pub(crate) fn new(text: &[u8], rules: &[Rule]) -> Self {
        let mut order: Vec<(&[u8], u32)> =
            rules.iter().map(|rule| &text[rule.span()]).zip(0..).collect();
        order.sort_unstable_by_key(|&(pattern, _)| pattern);

        let mut nodes = Vec::with_capacity(2 * rules.len());
        let mut initials = Vec::with_capacity(2 * rules.len());
        let mut followers = Vec::new();
        // For each node, the patterns below it and how many of their bytes lead there.
        let mut below = Vec::with_capacity(2 * rules.len());
        nodes.push(Node::default());
        initials.push(0);
        below.push((&order[..], 0));

        let mut at = 0;
        while let Some(&(patterns, depth)) = below.get(at) {
            let ended = patterns.iter().take_while(|(pattern, _)| pattern.len() == depth).count();
            let (ended, mut rest) = patterns.split_at(ended);
            let best = ended.iter().map(|&(_, id)| id).max_by_key(|&id| rules[id as usize].rank());
            let mut node =
                Node { children: nodes.len() as u32, rule: best.unwrap_or(NO_RULE), ..nodes[at] };

            let mut add_child = |group| {
                let (len, start) = label(group, depth, rules);
                nodes.push(Node { label: start as u32, label_len: len as u16, ..Node::default() });
                initials.push(text[start]);
                below.push((group, depth + len));
            };
            let (mut any, mut end, mut starts) = (None, None, [0u64; 2]);
            while let Some(initial) = rest.first().map(|(pattern, _)| pattern[depth]) {
                let group;
                (group, rest) =
                    rest.split_at(rest.partition_point(|(pattern, _)| pattern[depth] == initial));
                match initial {
                    ANY => any = Some(group),
                    END => end = Some(group),
                    _ => {
                        add_child(group);
                        node.literals += 1;
                        starts[usize::from(initial >> 6 & 1)] |= 1 << (initial & 63);
                    }
                }
            }
            for (group, flag) in [(any, HAS_ANY), (end, HAS_END)] {
                if let Some(group) = group {
                    add_child(group);
                    node.special |= flag;
                }
            }
            if initials[at] == ANY && node.literals > 0 {
                node.label = followers.len() as u32;
                followers.push(starts);
            }
            nodes[at] = node;
            at += 1;
        }
        Self { nodes: nodes.into(), initials: initials.into(), followers: followers.into() }
    }

    /// The rule that decides `path`, from the text and rules that the index was built of.
    #[inline]
    pub(crate) fn best<'a>(
        &self,
        text: &[u8],
        rules: &'a [Rule],
        path: &[u8],
    ) -> Result<Option<&'a Rule>, TooCostly> {
        let mut search = Search {
            trie: self,
            text,
            rules,
            path,
            best: None,
            steps_left: 64 * rules.len() + 8 * path.len(),
            waiting: Vec::new(),
            queued: Vec::new(),
        };
        search.descend::<false>(&self.nodes[0], 0)?;
        while let Some((star, from)) = search.waiting.pop() {
            search.slide(star, from)?;
        }
        Ok(search.best)
    }
}

/// The length and start of what sorted patterns share after `depth`: stars, `$`, or literal text.
fn label(group: &[(&[u8], u32)], depth: usize, rules: &[Rule]) -> (usize, usize) {
    let (first, id) = group[0];
    let first = &first[depth..first.len().min(depth + usize::from(u16::MAX))];
    let alike = match first[0] {
        ANY => first.iter().take_while(|&&byte| byte == ANY).count(),
        END => 1,
        _ => memchr::memchr2(ANY, END, first).unwrap_or(first.len()),
    };
    let len = match group {
        [_, .., (last, _)] => common_len(&first[..alike], &last[depth..]),
        _ => alike,
    };
    (len, rules[id as usize].span().start + depth)
}

struct Search<'s, 'a> {
    trie: &'s Trie,
    text: &'s [u8],
    rules: &'a [Rule],
    path: &'s [u8],
    best: Option<&'a Rule>,
    steps_left: usize,
    /// `*` nodes behind another `*`, each with the earliest place at which it was reached.
    waiting: Vec<(usize, usize)>,
    /// One bit a node: whether it has been in `waiting`.
    queued: Vec<u64>,
}

impl<'s> Search<'s, '_> {
    /// Follows literal text from `node`, whose own label ends at `at` in the path.
    #[inline]
    fn descend<const BEHIND_STAR: bool>(
        &mut self,
        mut node: &'s Node,
        mut at: usize,
    ) -> Result<(), TooCostly> {
        loop {
            self.offer(node.rule);
            if node.special & HAS_ANY != 0 {
                if BEHIND_STAR {
                    self.queue(node.any_child(), at);
                } else {
                    self.slide(node.any_child(), at)?;
                }
            }
            if node.special & HAS_END != 0 && at == self.path.len() {
                self.offer(self.trie.nodes[node.end_child()].rule);
            }
            let Some(child) = self.literal_child(node, at)? else { return Ok(()) };
            (node, at) = (child, at + usize::from(child.label_len));
        }
    }

    #[inline]
    fn literal_child(&mut self, node: &Node, at: usize) -> Result<Option<&'s Node>, TooCostly> {
        let initials = &self.trie.initials[node.children as usize..node.any_child()];
        let Some(nth) =
            self.path.get(at).and_then(|byte| initials.iter().position(|initial| initial == byte))
        else {
            return Ok(None);
        };
        let child = &self.trie.nodes[node.children as usize + nth];
        let label = &self.text[child.label as usize..][..usize::from(child.label_len)];
        self.spend(1 + label.len() / 32)?;
        Ok((label.len() == 1 || self.path[at..].starts_with(label)).then_some(child))
    }

    /// Lets a `*` node take every run of the path that starts at `from`.
    fn slide(&mut self, star: usize, from: usize) -> Result<(), TooCostly> {
        let node = &self.trie.nodes[star];
        self.offer(node.rule);
        if node.special & HAS_ANY != 0 {
            self.queue(node.any_child(), from);
        }
        if node.special & HAS_END != 0 {
            self.offer(self.trie.nodes[node.end_child()].rule);
        }
        if node.literals == 0 {
            return Ok(());
        }
        self.spend(self.path.len() - from)?;
        let starts = self.trie.followers[node.label as usize];
        for (at, &byte) in (from..).zip(&self.path[from..]) {
            if starts[usize::from(byte >> 6 & 1)] >> (byte & 63) & 1 != 0
                && let Some(child) = self.literal_child(node, at)?
            {
                self.descend::<true>(child, at + usize::from(child.label_len))?;
            }
        }
        Ok(())
    }

    /// The first arrival at a `*` is the earliest, and covers all later ones.
    fn queue(&mut self, star: usize, from: usize) {
        let node = &self.trie.nodes[star];
        if node.literals == 0 && node.special == 0 {
            return self.offer(node.rule);
        }
        self.queued.resize(self.trie.nodes.len().div_ceil(64), 0);
        let (word, bit) = (&mut self.queued[star / 64], 1 << (star % 64));
        if *word & bit == 0 {
            *word |= bit;
            self.waiting.push((star, from));
        }
    }

    #[inline]
    fn offer(&mut self, id: u32) {
        if let Some(rule) = self.rules.get(id as usize) {
            rule.offer_to(&mut self.best);
        }
    }

    #[inline]
    fn spend(&mut self, steps: usize) -> Result<(), TooCostly> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(TooCostly)?;
        Ok(())
    }
}
