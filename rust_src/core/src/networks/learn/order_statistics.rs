//! Quantiles without a full sort, and a sort for where many are needed.
//!
//! In a long column a sample brackets the wanted ranks, as in Floyd and Rivest's selection. A
//! vector pass then leaves only the few values inside the bracket to choose from.

use std::iter::repeat_n;
use std::ops::RangeInclusive;

use super::row_sets::{Cells, bits, members};
use crate::Result;
use crate::columns::count_nonfinite;
use crate::margins::quantile;
use crate::margins::sort::{Entry, key, sorted_entries, value_of};
use crate::networks::range;
use crate::runtime::{memory, simd};

/// Up to this many values, a bracket saves nothing.
const SHORT: usize = 400;
/// The standard errors by which a bracket passes the wanted ranks.
const MARGIN: f64 = 3.0;

/// The lower of the two ranks, from 0, that the quantile of `count` values lies between.
fn rank_below(count: usize, level: f64) -> usize {
    (count.saturating_sub(1) as f64 * level) as usize
}

/// How many of the smallest values the quantile of `count` values depends on.
pub(super) fn needed(count: usize, level: f64) -> usize {
    count.min(rank_below(count, level) + 2)
}

/// The quantile of `count` values, of which `nth` gives the [`needed`] smallest in rising order.
#[inline(always)]
pub(super) fn interpolate(count: usize, level: f64, mut nth: impl FnMut(usize) -> f64) -> f64 {
    if count == 0 {
        return f64::NAN;
    }
    let position = (count - 1) as f64 * level;
    let below = position as usize;
    let ends = [nth(below), nth((below + 1).min(count - 1))];
    quantile::of_sorted(&ends, position - below as f64)
}

/// A column's quantile, or NaN if all of it is missing.
pub(super) fn quantile(column: &[f64], level: f64) -> Result<f64> {
    Ok(quantiles(column, [level])?[0])
}

/// A column's quantiles at rising levels. One search serves them all, so they are best close.
pub(super) fn quantiles<const N: usize>(column: &[f64], levels: [f64; N]) -> Result<[f64; N]> {
    let count = column.len() - count_nonfinite(column).0;
    let ranks = rank_below(count, levels[0])..=needed(count, levels[N - 1]).saturating_sub(1);
    let mut candidates = match Candidates::bracketing(column, ranks)? {
        Some(candidates) => candidates,
        None => Candidates::all(column.iter().copied())?,
    };
    Ok(levels.map(|level| interpolate(count, level, |rank| candidates.nth(rank))))
}

/// The values that are not missing in rising order, and an offset that was added to each.
///
/// The sort deals values by their bits, which is quickest when all have one exponent. The offset
/// makes that so, at the price of the last digits.
pub(super) fn sorted_with_offset(values: &[f64]) -> Result<(Vec<Entry>, f64)> {
    let (least, most) = range(values);
    let offset = if least < most {
        (2.0 * (most - least)).log2().ceil().exp2() - least
    } else {
        0.0
    };
    let shifted = memory::collect(values.iter().map(|value| value + offset))?;
    Ok((sorted_entries(&shifted)?, offset))
}

/// The values that are not missing in rising order, to within rounding of their range.
pub fn sorted(values: &[f64]) -> Result<Vec<f64>> {
    // Where one value fills the middle, as a dry river's does, only the others need sorting.
    let sample = memory::collect(values.iter().step_by(values.len() / 32 + 1).copied())?;
    let [common, later] = quantiles(&sample, [0.4, 0.6])?;
    let others = (common == later).then(|| Cells::of(values, move |value| value != common));
    let others = others.transpose()?;
    let others = others.as_ref().map_or(values, |others| &others.values);
    let (entries, offset) = sorted_with_offset(others)?;
    let ties = values.len() - others.len();
    let mut sorted = memory::with_capacity(entries.len() + ties)?;
    sorted.extend(entries.iter().map(|entry| entry.value() - offset));
    let place = sorted.partition_point(|&value| value < common);
    sorted.splice(place..place, repeat_n(common, ties));
    Ok(sorted)
}

/// Values of consecutive ranks, in no order. The least and the largest stand for their ties too.
struct Candidates {
    keys: Vec<u64>,
    /// How many of the column's values are no larger than the least candidate, or 1 if all its
    /// ties are candidates.
    through_least: usize,
    /// Places before this are no longer searched.
    settled: usize,
}

impl Candidates {
    fn all(values: impl ExactSizeIterator<Item = f64>) -> Result<Self> {
        let (mut keys, mut count) = (memory::zeros(values.len())?, 0);
        for value in values {
            keys[count] = key(value);
            count += usize::from(!value.is_nan());
        }
        keys.truncate(count);
        Ok(Self {
            keys,
            through_least: 1,
            settled: 0,
        })
    }

    /// Few values that include these ranks, unless the column is short or its sample misleads.
    fn bracketing(column: &[f64], ranks: RangeInclusive<usize>) -> Result<Option<Self>> {
        if column.len() <= SHORT {
            return Ok(None);
        }
        let stride = (2.0 * (column.len() as f64).cbrt()) as usize | 1;
        let mut sample = Self::all(column.iter().step_by(stride).copied())?;
        let mut bound = |rank: usize, side: f64| {
            let place = rank as f64 / stride as f64;
            let variance = place * (1.0 - rank as f64 / column.len() as f64);
            let place = place + side * (MARGIN * variance.sqrt() + 1.0);
            match (0.0..sample.keys.len() as f64).contains(&place) {
                true => sample.nth(place as usize),
                false => side * f64::INFINITY,
            }
        };
        let (low, high) = (bound(*ranks.start(), -1.0), bound(*ranks.end(), 1.0));
        let [below, through_least, through_largest] = simd::vectorised(
            #[inline(always)]
            move || {
                column.iter().fold([0; 3], |[a, b, c], &value| {
                    let [x, y, z] = [value < low, value <= low, value <= high];
                    [a + usize::from(x), b + usize::from(y), c + usize::from(z)]
                })
            },
        );
        if below > *ranks.start() || through_largest <= *ranks.end() {
            return Ok(None);
        }
        let inside = members(&bits(column, move |value| (low < value) & (value < high))?)?;
        let inside = inside.iter().map(|&row| column[row as usize]);
        Ok(Some(Self {
            keys: memory::collect(inside.chain([low, high]).map(key))?,
            through_least,
            settled: 0,
        }))
    }

    /// The value of this rank in the column. A rank below the last one asked must be a repeat.
    fn nth(&mut self, rank: usize) -> f64 {
        let place = (rank + 1).saturating_sub(self.through_least);
        let place = place.min(self.keys.len() - 1);
        if place >= self.settled {
            self.keys[self.settled..].select_nth_unstable(place - self.settled);
            self.settled = place + 1;
        }
        value_of(self.keys[place])
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::margins::sort::sorted_values;
    use crate::runtime::random::stream;

    #[test]
    fn quantiles_are_those_of_the_sorted_values() {
        let shapes: [fn(f64, usize) -> f64; 7] = [
            |uniform, _| uniform.ln(),
            |uniform, _| (4.0 * uniform).floor(),
            |uniform, _| uniform.max(0.8),
            |uniform, _| (uniform - 0.7).sqrt(),
            |_, _| f64::NAN,
            |_, row| -(row as f64),
            |uniform, row| uniform + f64::from(row % 3 == 0),
        ];
        for (index, shape) in shapes.into_iter().enumerate() {
            for rows in [0, 1, 2, SHORT, SHORT + 1, 1000, 20_000] {
                let mut random = stream(2, index);
                let column = Vec::from_iter((0..rows).map(|row| shape(random.random(), row)));
                let sorted = sorted_values(&column).unwrap();
                let rounded = super::sorted(&column).unwrap();
                assert!(rounded.len() == sorted.len() && rounded.is_sorted());
                assert!(
                    rounded
                        .iter()
                        .zip(&sorted)
                        .all(|(a, b)| (a - b).abs() < 1e-10)
                );
                for levels in [
                    [0.0, 0.0],
                    [0.05, 0.06],
                    [0.7, 0.9],
                    [0.8, 0.8],
                    [0.98, 1.0],
                ] {
                    let expected = levels.map(|level| quantile::of_sorted(&sorted, level));
                    let found = quantiles(&column, levels).unwrap();
                    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
                }
            }
        }
    }
}
