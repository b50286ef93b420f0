//! The most extreme rows of a column, without sorting it.

mod maxima;

use super::sort::{Entry, key, sorted_entries, sorted_values, value_of};
use crate::runtime::{checkpoint, memory, parts};
use crate::{Error, Result};
use maxima::Maxima;

/// An end of a distribution.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// Large values.
    Upper,
    /// Small values.
    Lower,
}

impl Side {
    /// The factor that turns this end into the upper one.
    pub fn sign(self) -> f64 {
        match self {
            Self::Upper => 1.0,
            Self::Lower => -1.0,
        }
    }
}

/// How far out a value lies, which fixes its weight among the top `k` for every `k`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    /// The number of rows that are more extreme.
    pub beyond: u32,
    /// The number of rows with this value.
    pub tied: u32,
}

impl Standing {
    /// The standing of a row that is in no tail.
    pub const ORDINARY: Self = Self {
        beyond: u32::MAX,
        tied: 1,
    };

    /// The row's weight among the top `k`, where equal values share what is left of `k`.
    #[inline]
    pub fn share(self, k: usize) -> f64 {
        match k.saturating_sub(self.beyond as usize) {
            0 => 0.0,
            left if left >= self.tied as usize => 1.0,
            left => left as f64 / f64::from(self.tied),
        }
    }
}

/// A row in the tail.
#[derive(Debug, Clone, Copy)]
pub struct Extreme {
    /// Its position in the column.
    pub row: u32,
    /// Its place in the tail.
    pub standing: Standing,
}

/// What [`top`] finds.
#[derive(Debug, Clone)]
pub struct Top {
    /// The most extreme first. Of equal values, the later row counts as the larger.
    pub extremes: Vec<Extreme>,
    /// The number of NaN cells in the column.
    pub missing: usize,
}

/// Whether all values are equal, so that none is extreme.
pub fn is_constant(values: &[f64]) -> bool {
    values.iter().all(|&value| value == values[0])
}

/// Whether the values that are not missing both rise and fall. If not, the table was sorted, and
/// the places of its extremes say nothing about time.
pub fn rises_and_falls(values: &[f64]) -> bool {
    let present = || values.iter().filter(|value| !value.is_nan());
    !present().is_sorted() && !present().rev().is_sorted()
}

/// The error for a column that holds infinity.
pub fn infinite(values: &[f64], column: usize) -> Error {
    let position = values.iter().position(|value| value.is_infinite());
    let template = format!(
        "{{}} holds infinity (first at position {}). Correct those values, or set them to NaN to \
         leave them out.",
        position.unwrap_or(0)
    );
    Error::at(template, [column])
}

/// The `k` most extreme of the rows that `keep` accepts, and all that tie with the last of them.
pub fn top(values: &[f64], side: Side, k: usize, keep: impl Fn(usize) -> bool) -> Result<Top> {
    let k = k.max(1);
    let mut maxima = Maxima::of(values, side, k)?;
    let mut lanes = maxima.lanes_to_try(k);
    let candidates = loop {
        let least = maxima.bar(lanes);
        let mut rows = maxima.reaching(least)?;
        rows.retain(|&row| keep(row as usize));
        if rows.len() >= k || least == f64::NEG_INFINITY {
            break rows;
        }
        // The guess was too low, or rows that `keep` refused had set the bar too high.
        lanes = lanes.saturating_mul(2);
        checkpoint()?;
    };
    Ok(Top {
        extremes: in_order(values, side, candidates, k)?,
        missing: maxima.missing,
    })
}

/// The `k` largest oriented values in falling order, or all if there are fewer, and the number of
/// missing values. Refuses infinity.
pub fn largest(values: &[f64], side: Side, k: usize) -> Result<(Vec<f64>, usize)> {
    let k = k.max(1);
    let mut maxima = Maxima::of(values, side, k)?;
    let mut lanes = maxima.lanes_to_try(k);
    // Any number of rows may tie at the bar, so they are not listed. With `k` lanes at the bar or
    // above it, there are enough of them to fill the places left.
    let (rows, least) = loop {
        let least = maxima.bar(lanes);
        let rows = maxima.reaching(least.next_up())?;
        if rows.len() >= k || lanes >= k {
            break (rows, least);
        }
        lanes *= 2;
    };
    let mut found = oriented(values, side, &rows)?;
    if let Some(least) = last_needed(&found, k)? {
        found.retain(|&value| value >= least);
    }
    let present = values.len() - maxima.missing;
    let mut falling = sorted_values(&found)?;
    falling.reverse();
    if falling.len() < k.min(present) {
        let tied = std::iter::repeat_n(least, k.min(present) - falling.len());
        falling = memory::collect(falling.into_iter().chain(tied))?;
    }
    falling.truncate(k);
    Ok((falling, maxima.missing))
}

fn oriented(values: &[f64], side: Side, rows: &[u32]) -> Result<Vec<f64>> {
    parts::map(rows, |&row| side.sign() * values[row as usize])
}

/// The `k`-th largest of the candidates, if they are too many to sort whole.
fn last_needed(candidates: &[f64], k: usize) -> Result<Option<f64>> {
    if candidates.len() / 2 <= k {
        return Ok(None);
    }
    let mut keys = parts::map(candidates, |&value| key(value))?;
    Ok(Some(value_of(
        *keys.select_nth_unstable(candidates.len() - k).1,
    )))
}

/// Cuts the candidate rows down to the top `k` with their ties, and gives each its standing.
fn in_order(values: &[f64], side: Side, mut rows: Vec<u32>, k: usize) -> Result<Vec<Extreme>> {
    let mut signed = oriented(values, side, &rows)?;
    if let Some(least) = last_needed(&signed, k)? {
        let mut each = signed.iter();
        rows.retain(|_| each.next().is_some_and(|&value| value >= least));
        signed.retain(|&value| value >= least);
    }
    // The candidates come in row order, and the sort is stable.
    let sorted = sorted_entries(&signed)?;
    let mut extremes = memory::with_capacity(sorted.len())?;
    for (index, group) in sorted.chunk_by(Entry::ties_with).rev().enumerate() {
        parts::check(index)?;
        if extremes.len() >= k {
            break;
        }
        let start = extremes.len();
        let standing = Standing {
            beyond: start as u32,
            tied: group.len() as u32,
        };
        extremes.extend(group.iter().map(|entry| Extreme {
            row: rows[entry.row as usize],
            standing,
        }));
        if side == Side::Upper {
            extremes[start..].reverse();
        }
    }
    Ok(extremes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extremes_are_those_of_a_full_sort() {
        let shapes: [fn(f64) -> f64; 6] = [
            |row| row,
            |row| (row / 100.0).floor(),
            |row| (row * row).sin(),
            |row| (row / 300.0).sin() * row,
            |row| ((row * row).sin() - 0.99).max(0.0),
            |row| (row * row).sin().sqrt(),
        ];
        for (shape, side) in shapes
            .iter()
            .flat_map(|shape| [(shape, Side::Upper), (shape, Side::Lower)])
        {
            for (rows, k) in [
                (0, 1),
                (5, 9),
                (70, 30),
                (9000, 2),
                (9000, 100),
                (9000, 1000),
            ] {
                let values: Vec<f64> = (0..rows).map(|row| shape(f64::from(row))).collect();
                let oriented = values.iter().map(|value| side.sign() * value);
                let mut falling: Vec<f64> = oriented.filter(|value| !value.is_nan()).collect();
                falling.sort_by(|a, b| b.total_cmp(a));
                let (found, missing) = largest(&values, side, k).unwrap();
                assert_eq!(found, falling[..k.min(falling.len())]);
                assert_eq!(missing, values.len() - falling.len());

                falling.retain(|value| found.last().is_some_and(|last| value >= last));
                let extremes = top(&values, side, k, |_| true).unwrap().extremes;
                let value = |extreme: &Extreme| side.sign() * values[extreme.row as usize];
                assert!(extremes.iter().map(value).eq(falling));
            }
        }
    }
}
