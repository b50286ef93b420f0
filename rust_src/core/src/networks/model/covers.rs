//! The smallest sets of sources that explain all the observed values, and their chances.
//!
//! Values that share no source are explained independently, in *blocks*. A *cover* of a block is
//! a smallest set of sources that hits all its values.

use std::ops::Range;

use super::cover_search::{greedy_cover, smallest_covers};
use crate::Result;
use crate::runtime::memory;

const NOWHERE: usize = usize::MAX;

/// A source, and what it delivers to a node when at its bound.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hit {
    pub source: usize,
    pub value: f64,
}

/// The sources that hit each of several nodes.
#[derive(Debug, Default)]
pub(super) struct HitSets {
    hits: Vec<Hit>,
    sets: Vec<(usize, Range<usize>)>,
}

impl HitSets {
    pub fn clear(&mut self) {
        self.hits.clear();
        self.sets.clear();
    }

    pub fn push(&mut self, hit: Hit) {
        self.hits.push(hit);
    }

    /// Ends the set of this node. Rounding can leave it empty, and then there is none.
    pub fn close(&mut self, node: usize) {
        let start = self.sets.last().map_or(0, |set| set.1.end);
        if start < self.hits.len() {
            self.sets.push((node, start..self.hits.len()));
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &[Hit])> {
        (self.sets.iter()).map(|(node, range)| (*node, &self.hits[range.clone()]))
    }

    fn sources(&self, set: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.hits[self.sets[set].1.clone()]
            .iter()
            .map(|hit| hit.source)
    }
}

/// One way to explain a block.
#[derive(Debug, Clone)]
pub(super) struct Cover {
    sources: Range<usize>,
    pub probability: f64,
}

/// What is known of one source.
#[derive(Debug, Clone, Copy)]
struct Source {
    /// How many minimal sets it is in.
    sets: usize,
    /// The first minimal set that it is in.
    first_set: usize,
    block: usize,
    probability: f64,
}

const UNSEEN: Source = Source {
    sets: 0,
    first_set: NOWHERE,
    block: NOWHERE,
    probability: 0.0,
};

/// The covers of every block. The buffers are reused from event to event.
#[derive(Debug, Default)]
pub(super) struct Covers {
    /// Whether some block was too large to search.
    pub is_approximate: bool,
    blocks: Vec<Range<usize>>,
    covers: Vec<Cover>,
    chosen: Vec<usize>,
    sources: Vec<Source>,
    seen: Vec<usize>,
    /// The minimal sets, each with the place in this list of a set that it is linked to.
    minimal: Vec<(usize, usize)>,
}

impl Covers {
    pub fn new(nodes: usize) -> Result<Self> {
        Ok(Self {
            sources: memory::filled(nodes, UNSEEN)?,
            ..Self::default()
        })
    }

    pub fn blocks(&self) -> impl ExactSizeIterator<Item = &[Cover]> {
        self.blocks.iter().map(|range| &self.covers[range.clone()])
    }

    pub fn block(&self, index: usize) -> &[Cover] {
        &self.covers[self.blocks[index].clone()]
    }

    pub fn sources(&self, cover: &Cover) -> &[usize] {
        &self.chosen[cover.sources.clone()]
    }

    /// The block that has the source in one of its covers.
    pub fn block_of(&self, source: usize) -> Option<usize> {
        Some(self.sources[source].block).filter(|&block| block != NOWHERE)
    }

    /// The total chance of the covers that hold the source.
    pub fn probability(&self, source: usize) -> f64 {
        self.sources[source].probability.min(1.0)
    }

    /// Finds the covers. The chance of one is proportional to the product of its sources' rates.
    pub fn choose(&mut self, sets: &HitSets, log_rate: impl Fn(usize) -> f64) -> Result<()> {
        (self.seen.drain(..)).for_each(|source| self.sources[source] = UNSEEN);
        self.seen.extend(sets.hits.iter().map(|hit| hit.source));
        self.is_approximate = false;
        self.blocks.clear();
        self.covers.clear();
        self.chosen.clear();
        self.keep_minimal(sets);
        self.link(sets);
        let minimal = std::mem::take(&mut self.minimal);
        for block in minimal.chunk_by(|a, b| a.1 == b.1) {
            let first = self.covers.len();
            for source in sets.sources(block[0].0) {
                if self.sources[source].sets == block.len() {
                    self.add_cover(&[source]);
                }
            }
            if self.covers.len() == first {
                let block = Vec::from_iter(block.iter().map(|set| sets.sources(set.0).collect()));
                let found = smallest_covers(&block)?;
                self.is_approximate |= found.is_none();
                let (size, sources) = found.unwrap_or_else(|| greedy_cover(&block, &log_rate));
                (sources.chunks_exact(size)).for_each(|cover| self.add_cover(cover));
            }
            self.weigh(first, &log_rate);
        }
        self.minimal = minimal;
        Ok(())
    }

    /// Leaves out each set that holds another, since whatever hits the smaller hits it too.
    fn keep_minimal(&mut self, sets: &HitSets) {
        self.minimal.clear();
        self.minimal
            .extend((0..sets.sets.len()).map(|set| (set, 0)));
        (self.minimal).sort_unstable_by_key(|&(set, _)| (sets.sources(set).len(), set));
        let mut kept = 0;
        for place in 0..self.minimal.len() {
            let own = sets.sources(self.minimal[place].0);
            let is_within = |&(other, _): &(usize, usize)| {
                (sets.sources(other)).all(|source| own.clone().any(|ours| ours == source))
            };
            let overlaps = own.clone().any(|source| self.sources[source].sets > 0);
            if !(overlaps && self.minimal[..kept].iter().any(is_within)) {
                own.for_each(|source| self.sources[source].sets += 1);
                self.minimal[kept] = (self.minimal[place].0, kept);
                kept += 1;
            }
        }
        self.minimal.truncate(kept);
    }

    /// Sorts the minimal sets into blocks, by union and find.
    fn link(&mut self, sets: &HitSets) {
        let root = |minimal: &[(usize, usize)], mut place: usize| {
            while minimal[place].1 != place {
                place = minimal[place].1;
            }
            place
        };
        for place in 0..self.minimal.len() {
            for source in sets.sources(self.minimal[place].0) {
                let first = &mut self.sources[source].first_set;
                *first = place.min(*first);
                let (a, b) = (root(&self.minimal, *first), root(&self.minimal, place));
                self.minimal[a.max(b)].1 = a.min(b);
            }
        }
        for place in 0..self.minimal.len() {
            self.minimal[place].1 = root(&self.minimal, place);
        }
        self.minimal
            .sort_unstable_by_key(|&(set, block)| (block, set));
    }

    fn add_cover(&mut self, sources: &[usize]) {
        let start = self.chosen.len();
        self.chosen.extend_from_slice(sources);
        self.covers.push(Cover {
            sources: start..self.chosen.len(),
            probability: 0.0,
        });
    }

    /// Ends the block whose covers start at `first`.
    fn weigh(&mut self, first: usize, log_rate: &impl Fn(usize) -> f64) {
        let covers = &mut self.covers[first..];
        let mut highest = f64::NEG_INFINITY;
        for cover in covers.iter_mut() {
            let sources = self.chosen[cover.sources.clone()].iter();
            cover.probability = sources.map(|&source| log_rate(source)).sum();
            highest = highest.max(cover.probability);
        }
        let mut total = 0.0;
        for cover in covers.iter_mut() {
            let is_highest = cover.probability == highest;
            cover.probability = if is_highest {
                1.0
            } else {
                (cover.probability - highest).exp()
            };
            total += cover.probability;
        }
        for cover in covers {
            cover.probability /= total;
            for &source in &self.chosen[cover.sources.clone()] {
                self.sources[source].probability += cover.probability;
                self.sources[source].block = self.blocks.len();
            }
        }
        self.blocks.push(first..self.covers.len());
    }
}
