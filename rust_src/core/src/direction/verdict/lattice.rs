//! Weighted sums of a series' scores at many evenly spread circular shifts at once.
//!
//! Shift `j` of `M` is `s(j) = floor(j n / M)`. Row `s(a) + c` moved on by it is row
//! `s(a + j) + c`, or the one before where the two roundings add up to a whole row. So with the
//! scores in one line for each `c`, a row meets neighbouring cells at neighbouring shifts.

use crate::Result;
use crate::runtime::{checkpoint, memory, simd};

const MOST_SHIFTS: usize = 1000;
/// Sums are made for this many shifts at a time.
pub(super) const BATCH: usize = 32;

/// The shifts at which a series of this length is tested.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shifts {
    pub rows: usize,
    pub count: usize,
}

impl Shifts {
    pub fn of(rows: usize) -> Self {
        let count = rows.min(MOST_SHIFTS);
        Self { rows, count }
    }

    /// The shift with this number, and what rounding took from it in parts of `count`.
    pub fn at(self, index: usize) -> (usize, usize) {
        let (product, count) = (index as u64 * self.rows as u64, self.count as u64);
        ((product / count) as usize, (product % count) as usize)
    }

    /// [`Self::at`] for every number in turn, with no division for each.
    pub fn all(self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let (whole, part) = self.at(1);
        let next = move |&(shift, rounding): &(usize, usize)| {
            let carry = usize::from(rounding + part >= self.count);
            Some((shift + whole + carry, rounding + part - carry * self.count))
        };
        std::iter::successors(Some((0, 0)), next).take(self.count)
    }

    /// Where a row lies in a [`Lattice`].
    pub fn anchor(self, row: u32) -> Anchor {
        let index = ((u64::from(row) + 1) * self.count as u64 - 1) / self.rows as u64;
        let (shift, rounding) = self.at(index as usize);
        Anchor {
            line: 1 + row - shift as u32,
            index: index as u16,
            rounding: rounding as u16,
        }
    }
}

/// A row as the last shift up to it, and the distance from there.
#[derive(Clone, Copy)]
pub(super) struct Anchor {
    line: u32,
    index: u16,
    rounding: u16,
}

/// Cell `j` of line `c + 1` is the score of row `s(j) + c`. Each line runs on for one more batch.
#[derive(Clone)]
pub(super) struct Lattice {
    count: usize,
    cells: Vec<f64>,
    /// The rounding of each shift, which runs on too.
    roundings: Vec<f64>,
}

impl Lattice {
    pub fn new(scores: &[f64]) -> Result<Self> {
        /// This many lines are filled together, a tile of neighbouring cells at a time.
        const BAND: usize = 128;
        const TILE: usize = 8;
        let shifts = Shifts::of(scores.len());
        let (Shifts { rows, count }, width) = (shifts, shifts.count + BATCH);
        let (mut starts, mut roundings) = (vec![0; width], vec![0.0; width]);
        for (index, (start, rounding)) in shifts.all().cycle().take(width).enumerate() {
            (starts[index], roundings[index]) = (start, rounding as f64);
        }
        let mut cells: Vec<f64> = memory::zeros((rows.div_ceil(count) + 2) * width)?;
        for (band, cells) in cells.chunks_mut(BAND * width).enumerate() {
            if band > 0 {
                checkpoint()?;
            }
            let lines = cells.len() / width;
            for (starts, index) in starts.chunks(TILE).zip((0..).step_by(TILE)) {
                let first = |lane: usize| (starts[lane] + band * BAND).wrapping_sub(1);
                let is_inside = |lane: usize| first(lane).saturating_add(lines) <= rows;
                if starts.len() == TILE && (0..TILE).all(is_inside) {
                    let runs: [_; TILE] =
                        std::array::from_fn(|lane| &scores[first(lane)..][..lines]);
                    for line in 0..lines {
                        let tile = &mut cells[line * width + index..][..TILE];
                        simd::prefetch(tile.as_ptr().wrapping_add(2 * TILE), 1);
                        for lane in 0..TILE {
                            tile[lane] = runs[lane][line];
                        }
                    }
                    continue;
                }
                for (lane, line) in
                    (0..starts.len()).flat_map(|lane| (0..lines).map(move |line| (lane, line)))
                {
                    cells[line * width + index + lane] =
                        scores[first(lane).wrapping_add(rows + line) % rows];
                }
            }
        }
        Ok(Self {
            count,
            cells,
            roundings,
        })
    }

    /// The weighted sums of the scores that lie after the rows by each shift from `first`.
    pub fn after(&self, rows: &[Anchor], weights: &[f64], first: usize) -> [f64; BATCH] {
        let roundings = std::array::from_fn(|lane| self.roundings[first + lane]);
        self.sums(rows, weights, (first, roundings), |row| {
            (row.line - 1, self.count as u16 - row.rounding)
        })
    }

    /// The same for the scores that lie before the rows.
    pub fn before(&self, rows: &[Anchor], weights: &[f64], first: usize) -> [f64; BATCH] {
        // Going back by shift `j` is going on by `count - j`, but rounded up.
        let last = first + BATCH - 1;
        let roundings = std::array::from_fn(|lane| self.roundings[last - lane]);
        let first = self.count - last % self.count;
        let mut sums = self.sums(rows, weights, (first, roundings), |row| {
            (row.line + 1, row.rounding + 1)
        });
        sums.reverse();
        sums
    }

    /// `spill` gives a row's other line, and the least rounding of a shift that sends it there.
    #[inline(always)]
    fn sums(
        &self,
        rows: &[Anchor],
        weights: &[f64],
        (first, roundings): (usize, [f64; BATCH]),
        spill: impl Fn(Anchor) -> (u32, u16),
    ) -> [f64; BATCH] {
        let (cells, count) = (self.cells.as_slice(), self.count);
        simd::vectorised(
            #[inline(always)]
            move || {
                let mut sums = [0.0; BATCH];
                for (&row, &weight) in rows.iter().zip(weights) {
                    let index = usize::from(row.index) + first;
                    let index = index.min(index.wrapping_sub(count));
                    let (other, least) = spill(row);
                    let own = &cells[row.line as usize * (count + BATCH) + index..][..BATCH];
                    let other = &cells[other as usize * (count + BATCH) + index..][..BATCH];
                    for lane in 0..BATCH {
                        let (own, other) = (own[lane].to_bits(), other[lane].to_bits());
                        let spills = u64::from(roundings[lane] >= f64::from(least)).wrapping_neg();
                        sums[lane] += weight * f64::from_bits(own & !spills | other & spills);
                    }
                }
                sums
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_meets_the_score_at_each_shift() {
        for rows in [1, 7, 60, 1000, 1001, 1999, 3000, 40_123] {
            let scores: Vec<f64> = (0..rows).map(|row| row as f64).collect();
            let (shifts, lattice) = (Shifts::of(rows), Lattice::new(&scores).unwrap());
            for row in (0..rows).step_by(rows / 40 + 1).chain([rows - 1]) {
                let anchor = [shifts.anchor(row as u32)];
                for first in (0..shifts.count).step_by(BATCH) {
                    let after = lattice.after(&anchor, &[1.0], first);
                    let before = lattice.before(&anchor, &[1.0], first);
                    for (lane, index) in (first..shifts.count).take(BATCH).enumerate() {
                        let shift = shifts.at(index).0;
                        assert_eq!(after[lane], scores[(row + shift) % rows]);
                        assert_eq!(before[lane], scores[(row + rows - shift) % rows]);
                    }
                }
            }
        }
    }
}
