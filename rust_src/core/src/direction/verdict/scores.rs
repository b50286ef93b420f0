//! Ranks as centred scores, and the extreme rows of each series.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::lattice::Lattice;
use super::robust::folded;
use crate::Result;
use crate::direction::Tail;
use crate::direction::steps::Steps;
use crate::margins::rank::{Ties, rank};
use crate::margins::sort::{key, value_of};
use crate::margins::top::{Extreme, Side, top};
use crate::runtime::{checkpoint, parts, simd};

/// Mid-ranks, scaled to lie between -1/2 and 1/2.
#[derive(Clone)]
pub(super) struct Scores {
    pub values: Vec<f64>,
    /// The number of rows tied at the minimum.
    pub floor: usize,
    /// Kept only by a series that meets many partners.
    pub lattice: Option<Lattice>,
}

impl Scores {
    pub fn of(values: &[f64]) -> Result<Self> {
        Ok(Self::of_ranks(rank(values, Ties::Average)?))
    }

    pub fn of_ranks(mut scores: Vec<f64>) -> Self {
        let rows = scores.len() as f64;
        let lowest = simd::vectorised(
            #[inline(always)]
            || {
                // Positive floats order as their bits do, and an integer minimum vectorises.
                scores.iter_mut().fold(u64::MAX, |lowest, cell| {
                    let rank = std::mem::replace(cell, score(*cell, rows));
                    lowest.min(rank.to_bits())
                })
            },
        );
        Self {
            values: scores,
            floor: (2.0 * f64::from_bits(lowest) - 1.0) as usize,
            lattice: None,
        }
    }

    /// The scores laid out for a shift test.
    pub fn lattice(&self) -> Result<Cow<'_, Lattice>> {
        Ok(match &self.lattice {
            Some(kept) => Cow::Borrowed(kept),
            None => Cow::Owned(Lattice::new(&self.values)?),
        })
    }

    /// The scores when the lowest `floor` positions all count alike.
    ///
    /// Giving a pair the larger of its floors makes a mass of zeros in one series cost both
    /// directions the same.
    fn on_floor(&self, floor: usize) -> Result<Cow<'_, Self>> {
        if floor <= self.floor {
            return Ok(Cow::Borrowed(self));
        }
        checkpoint()?;
        let values = simd::vectorised(
            #[inline(always)]
            || floored(&self.values, floor),
        )?;
        Ok(Cow::Owned(Self {
            values,
            floor,
            lattice: None,
        }))
    }
}

#[inline(always)]
fn floored(scores: &[f64], floor: usize) -> Result<Vec<f64>> {
    let rows = scores.len() as f64;
    // Only the two groups of ties nearest the edge can have positions on both sides of it.
    let (edge, mut low, mut high) = (key(score(floor as f64, rows)), 0, u64::MAX);
    for &value in scores {
        let is_under = u64::from(key(value) <= edge).wrapping_neg();
        low = low.max(key(value) & is_under);
        high = high.min(key(value) | is_under);
    }
    // A group that does not exist comes out as NaN, which no score equals or lies below.
    let (low, high) = (value_of(low), value_of(high));
    let (mut before, mut at_low, mut at_high) = (0, 0, 0);
    for &value in scores {
        before += usize::from(value < low);
        at_low += usize::from(value == low);
        at_high += usize::from(value == high);
    }
    let bottom = score((floor + 1) as f64 / 2.0, rows);
    let [new_low, new_high] =
        [(before, at_low), (before + at_low, at_high)].map(|(before, size)| {
            let (end, split) = (before + size, floor.clamp(before, before + size));
            let upper = score((split + 1 + end) as f64 / 2.0, rows);
            ((split - before) as f64 * bottom + (end - split) as f64 * upper) / size as f64
        });
    let mut floored = parts::zeros(scores.len())?;
    for (cell, &value) in floored.iter_mut().zip(scores) {
        let new = if value < low { bottom } else { value };
        let new = if value == low { new_low } else { new };
        *cell = if value == high { new_high } else { new };
    }
    Ok(floored)
}

#[inline(always)]
fn score(position: f64, rows: f64) -> f64 {
    (position - 0.5) / rows - 0.5
}

/// The scores of two series on their common floor.
pub(super) fn on_common_floor(pair: [&Scores; 2]) -> Result<[Cow<'_, Scores>; 2]> {
    let floor = pair[0].floor.max(pair[1].floor);
    Ok([pair[0].on_floor(floor)?, pair[1].on_floor(floor)?])
}

/// A series' scores, and its largest rows in row order.
pub(super) struct Margin {
    pub scores: Scores,
    pub extremes: Vec<Extreme>,
}

impl Margin {
    /// Keeps the top `depth` rows.
    pub fn of(values: &[f64], depth: usize) -> Result<Self> {
        Self::scored(Scores::of(values)?, depth)
    }

    fn scored(scores: Scores, depth: usize) -> Result<Self> {
        let mut extremes = top(&scores.values, Side::Upper, depth, |_| true)?.extremes;
        extremes.sort_unstable_by_key(|extreme| extreme.row);
        Ok(Self { scores, extremes })
    }
}

/// The values turned so that the chosen extremes are the largest.
pub(super) fn oriented(values: &[f64], tail: Tail) -> Result<Cow<'_, [f64]>> {
    Ok(match tail {
        Tail::Upper => Cow::Borrowed(values),
        Tail::Lower => parts::map(values, |value| -value)?.into(),
        Tail::Both => folded(values)?.into(),
    })
}

/// All that a verdict needs of one series, whatever it is paired with.
pub(super) struct Series<'a> {
    /// Not oriented. It has one cell for each row in use or, with `steps`, for each step.
    column: Cow<'a, [f64]>,
    steps: Option<&'a Steps>,
    pub margin: Margin,
    depth: usize,
    spread: OnceLock<Result<Margin>>,
}

impl<'a> Series<'a> {
    /// `k` is the smallest of the numbers of extremes that will be used.
    pub fn new(values: Cow<'a, [f64]>, tail: Tail, k: usize) -> Result<Self> {
        let scores = Scores::of(&oriented(&values, tail)?)?;
        Self::scored(values, None, scores, k)
    }

    /// With the scores of the oriented values already known. With `steps`, the rows in use are
    /// picked out of the column only if a check needs them.
    pub fn scored(
        column: Cow<'a, [f64]>,
        steps: Option<&'a Steps>,
        scores: Scores,
        k: usize,
    ) -> Result<Self> {
        let depth = k.saturating_mul(4).min(scores.values.len() / 4);
        Ok(Self {
            margin: Margin::scored(scores, depth)?,
            depth,
            spread: OnceLock::new(),
            column,
            steps,
        })
    }

    /// The values on the rows in use, not oriented.
    pub fn values(&self) -> Result<Cow<'_, [f64]>> {
        match self.steps {
            Some(steps) => steps.pick(&self.column),
            None => Ok(Cow::Borrowed(&self.column)),
        }
    }

    /// The margin of the distances from the median.
    pub fn spread(&self) -> Result<&Margin> {
        let make = || Margin::of(&folded(&self.values()?)?, self.depth);
        self.spread.get_or_init(make).as_ref().map_err(Clone::clone)
    }
}
