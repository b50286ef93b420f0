//! Ranks, from 1 for the smallest value.

use super::repeats::Repeats;
use super::sort::{Entry, sorted_entries};
use crate::Result;
use crate::columns::common_length;
use crate::runtime::{memory, parts, simd};

/// How equal values are ranked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ties {
    /// Each gets the mean of their positions.
    Average,
    /// They are ranked in row order.
    First,
    /// Each gets the lowest of their positions.
    Min,
    /// Each gets the highest of their positions.
    Max,
}

impl Ties {
    /// The first rank of `size` equal values that have `below` smaller ones, and the step to each
    /// next one in row order.
    #[inline(always)]
    fn first_and_step(self, below: usize, size: usize) -> (f64, f64) {
        match self {
            Self::Average => ((2 * below + size + 1) as i64 as f64 / 2.0, 0.0),
            Self::First => ((below + 1) as i64 as f64, 1.0),
            Self::Min => ((below + 1) as i64 as f64, 0.0),
            Self::Max => ((below + size) as i64 as f64, 0.0),
        }
    }

    #[inline(always)]
    fn ranks(self, below: usize, size: usize) -> impl Iterator<Item = f64> {
        let (first, step) = self.first_and_step(below, size);
        std::iter::successors(Some(first), move |rank| Some(rank + step))
    }
}

/// The rank of each value among those that are not missing. Missing values stay NaN.
///
/// ```
/// use tailcausal_core::margins::rank::{Ties, rank};
///
/// assert_eq!(rank(&[3.0, 1.0, 3.0], Ties::Average)?, [2.5, 1.0, 2.5]);
/// # Ok::<(), tailcausal_core::Error>(())
/// ```
pub fn rank(values: &[f64], ties: Ties) -> Result<Vec<f64>> {
    common_length(&[values])?;
    let falling = values.first() > values.last();
    match ties_if_monotone(values, falling) {
        Some(0) => return consecutive(values.len(), falling),
        Some(_) => return rank_monotone(values, ties, falling),
        None => {}
    }
    if ties != Ties::First && Repeats::are_common(values) {
        return rank_repeats(values, ties);
    }
    rank_by_sorting(values, ties, |_| 1)
}

/// Ranks values of which each stands for `copies(row)` equal ones.
fn rank_by_sorting(
    values: &[f64],
    ties: Ties,
    copies: impl Fn(usize) -> usize,
) -> Result<Vec<f64>> {
    let entries = sorted_entries(values)?;
    let mut ranks = if entries.len() == values.len() {
        parts::zeros(values.len())?
    } else {
        parts::map(values, |_| f64::NAN)?
    };
    let mut below = 0;
    for (index, group) in entries.chunk_by(Entry::ties_with).enumerate() {
        parts::check(index)?;
        // Lone values are the rule, and are much faster outside the loop.
        if let [entry] = group {
            let size = copies(entry.row as usize);
            ranks[entry.row as usize] = ties.first_and_step(below, size).0;
            below += size;
            continue;
        }
        let size = group.iter().map(|entry| copies(entry.row as usize)).sum();
        for (entry, rank) in group.iter().zip(ties.ranks(below, size)) {
            ranks[entry.row as usize] = rank;
        }
        below += size;
    }
    Ok(ranks)
}

/// How many values equal the next, if there are several and all run one way with none missing.
fn ties_if_monotone(values: &[f64], falling: bool) -> Option<usize> {
    const BLOCK: usize = 512;
    let sign = if falling { -1.0 } else { 1.0 };
    let later = values.get(1..).filter(|later| !later.is_empty())?;
    simd::vectorised(
        #[inline(always)]
        || {
            let mut tied = 0;
            for (earlier, later) in values.chunks(BLOCK).zip(later.chunks(BLOCK)) {
                let mut in_order = true;
                for (a, b) in earlier.iter().zip(later) {
                    in_order &= sign * a <= sign * b;
                    tied += usize::from(a == b);
                }
                if !in_order {
                    return None;
                }
            }
            Some(tied)
        },
    )
}

fn consecutive(count: usize, falling: bool) -> Result<Vec<f64>> {
    let (first, step) = if falling {
        (count as f64, -1.0)
    } else {
        (1.0, 1.0)
    };
    simd::vectorised(
        #[inline(always)]
        || memory::collect((0..count as u32).map(move |row| first + step * f64::from(row))),
    )
}

fn rank_monotone(values: &[f64], ties: Ties, falling: bool) -> Result<Vec<f64>> {
    let mut ranks = memory::zeros(values.len())?;
    let mut start = 0;
    for group in values.chunk_by(f64::eq) {
        let end = start + group.len();
        let below = if falling { values.len() - end } else { start };
        for (cell, rank) in ranks[start..end]
            .iter_mut()
            .zip(ties.ranks(below, group.len()))
        {
            *cell = rank;
        }
        start = end;
    }
    Ok(ranks)
}

/// Sorts each repeated value once.
fn rank_repeats(values: &[f64], ties: Ties) -> Result<Vec<f64>> {
    let repeats = Repeats::count(values, None)?;
    let copies = |row: usize| repeats.counts.get(row).map_or(1, |&count| count as usize);
    let ranked = rank_by_sorting(&repeats.with_others(values)?, ties, copies)?;
    let (of_slots, of_others) = ranked.split_at(repeats.values.len());
    repeats.spread(values, of_slots, of_others)
}
