//! Sets of rows, one bit each, and the cells that they pick.

use crate::Result;
use crate::runtime::{memory, simd};

const WORD: usize = u64::BITS as usize;

/// The rows whose value passes the test.
#[inline(always)]
pub(super) fn bits(column: &[f64], holds: impl Fn(f64) -> bool) -> Result<Vec<u64>> {
    let mut words = memory::zeros::<u64>(column.len().div_ceil(WORD))?;
    simd::vectorised(
        #[inline(always)]
        || {
            for (word, values) in words.iter_mut().zip(column.chunks(WORD)) {
                let cells = values.iter().enumerate();
                *word = cells.fold(0, |word, (bit, &value)| {
                    word | u64::from(holds(value)) << bit
                });
            }
        },
    );
    Ok(words)
}

/// The number of rows that are in both sets.
#[inline(always)]
pub(super) fn count_both(a: &[u64], b: &[u64]) -> usize {
    let words = a.iter().zip(b);
    words.map(|(a, b)| (a & b).count_ones() as usize).sum()
}

/// The rows of a set, in order.
pub(super) fn members(words: &[u64]) -> Result<Vec<u32>> {
    const BATCH: usize = 8;
    simd::vectorised(
        #[inline(always)]
        || {
            let mut rows = memory::zeros(count_both(words, words) + BATCH)?;
            let mut count = 0;
            for (index, &word) in words.iter().enumerate() {
                let (mut left, end) = (word, count + word.count_ones() as usize);
                if word == u64::MAX {
                    let places = rows[count..end].iter_mut().zip(0..);
                    places.for_each(|(row, bit)| *row = (index * WORD) as u32 + bit);
                    count = end;
                }
                // Whole batches keep the branch predictable. The next word overwrites the excess.
                while count < end {
                    for row in &mut rows[count..count + BATCH] {
                        *row = ((index * WORD) as u32).wrapping_add(left.trailing_zeros());
                        left &= left.wrapping_sub(1);
                    }
                    count += BATCH;
                }
                count = end;
            }
            rows.truncate(count);
            Ok(rows)
        },
    )
}

/// The cells of one column on some of its rows, to be compared with other columns there.
#[derive(Default)]
pub(super) struct Cells {
    /// Distinct and in order.
    pub rows: Vec<u32>,
    pub values: Vec<f64>,
}

impl Cells {
    /// The cells whose value passes the test.
    #[inline(always)]
    pub fn of(column: &[f64], holds: impl Fn(f64) -> bool) -> Result<Self> {
        let rows = members(&bits(column, holds)?)?;
        let values = match rows.len() == column.len() {
            true => memory::collect(column.iter().copied())?,
            false => memory::collect(rows.iter().map(|&row| column[row as usize]))?,
        };
        Ok(Self { rows, values })
    }

    /// Appends by how much another column exceeds each cell.
    pub fn excesses_of(&self, other: &[f64], excesses: &mut Vec<f64>) {
        // A tied threshold, as on a river that is mostly dry, takes in every row.
        if self.rows.len() == other.len() {
            let pairs = other.iter().zip(&self.values);
            simd::vectorised(
                #[inline(always)]
                || excesses.extend(pairs.map(|(other, value)| other - value)),
            );
        } else {
            let cells = self.rows.iter().zip(&self.values);
            excesses.extend(cells.map(|(&row, value)| other[row as usize] - value));
        }
    }
}

/// Any rows of every column.
pub(super) fn take(columns: &[&[f64]], rows: &[u32]) -> Result<Vec<Vec<f64>>> {
    let column = |column: &&[f64]| memory::collect(rows.iter().map(|&row| column[row as usize]));
    columns.iter().map(column).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rows_are_those_that_a_filter_finds() {
        let column = Vec::from_iter((0..1000).map(|row| f64::from(row * 37 % 101)));
        for threshold in [0.0, 50.0, 99.0, 101.0] {
            let expected = (0..1000).filter(|&row| column[row as usize] >= threshold);
            let found = Cells::of(&column, |value| value >= threshold).unwrap();
            assert_eq!(found.rows, Vec::from_iter(expected));
        }
    }
}
