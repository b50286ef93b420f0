//! The permutation test of whether the two coefficients differ.
//!
//! Each draw exchanges the two margins' values in a random half of the rows. A row in neither tail
//! never enters a coefficient, so only about `2k` rows are kept.

use rand::Rng;

use super::coefficient::{Settings, Tail, Tails, TieRule, constant, no_extremes, renumbered};
use super::row_set::RowSet;
use super::tally::{Ranks, ranks_at};
use crate::Result;
use crate::columns::common_length;
use crate::margins::quantile;
use crate::margins::rank::Ties;
use crate::margins::sort::{Entry, sorted_entries};
use crate::margins::top::Side;
use crate::runtime::random::{self, Generator};
use crate::runtime::{checkpoint, memory, parallel, parts, simd};

/// The rows of a pair that lie in either tail, as values of the two distribution functions.
#[derive(Debug, Clone)]
pub struct TailSample {
    /// In rising order of the larger of the two.
    levels: Vec<[f64; 2]>,
    /// A level above this is extreme.
    threshold: f64,
    /// The number of complete rows.
    pub rows: usize,
    /// The number of extremes asked for.
    pub k: usize,
    /// For x and for y, the most rows that share a value with one of these.
    pub most_tied: [usize; 2],
}

/// The outcome of the permutation test.
#[derive(Debug, Clone)]
pub struct Permutation {
    /// Two-sided.
    pub pvalue: f64,
    /// The asymmetry in each draw in which both tails kept a row.
    pub draws: Vec<f64>,
}

impl Permutation {
    /// A quantile of the drawn asymmetries.
    pub fn quantile(&mut self, level: f64) -> f64 {
        quantile::select(&mut self.draws, level)
    }
}

/// The level that `k` of `rows` mid-ranks lie above. Ranks are divided in the same way, so
/// comparing with it is exact.
pub(super) fn level_of(k: usize, rows: usize) -> f64 {
    (rows - k) as f64 / rows as f64
}

/// The settings of the published tests.
pub(super) fn published(side: Side, k: Option<usize>) -> Settings {
    let tail = if side == Side::Upper {
        Tail::Upper
    } else {
        Tail::Lower
    };
    Settings {
        k,
        tail,
        ties: TieRule::Average,
    }
}

/// The mid-ranks of the chosen rows as fractions, counted towards this end.
pub(super) fn rank_levels(
    values: &[f64],
    partner: Option<&[f64]>,
    chosen: &[u32],
    side: Side,
) -> Result<Ranks> {
    let mut found = ranks_at(values, partner, chosen, Ties::Average)?;
    if found.most_tied == found.rows && found.rows > 1 {
        return Err(constant(0));
    }
    let n = found.rows as f64;
    for rank in &mut found.ranks {
        let towards_end = if side == Side::Upper {
            *rank
        } else {
            n + 1.0 - *rank
        };
        *rank = towards_end / n;
    }
    Ok(found)
}

impl TailSample {
    /// With mid-ranks as the levels. Refuses infinity.
    pub fn ranked(x: &[f64], y: &[f64], side: Side, k: Option<usize>) -> Result<Self> {
        common_length(&[x, y])?;
        let settings = published(side, k);
        let of_x = Tails::find(x, settings, |row| !y[row].is_nan())?;
        let of_y = Tails::find(y, settings, |row| !x[row].is_nan()).map_err(renumbered(&[1]))?;
        let chosen = RowSet::of(of_x.rows().chain(of_y.rows()), x.len())?.rows()?;
        let a = rank_levels(x, of_y.has_missing.then_some(y), &chosen, side)?;
        let b = rank_levels(y, of_x.has_missing.then_some(x), &chosen, side)
            .map_err(renumbered(&[1]))?;
        let k = settings.k_for(a.rows)?;
        let threshold = level_of(k, a.rows);
        Self::new([a, b], threshold, k)
    }

    /// From both margins' levels on the same rows.
    pub(super) fn new([a, b]: [Ranks; 2], threshold: f64, k: usize) -> Result<Self> {
        // In this order a seed gives the same draws in any row order, and with x and y exchanged.
        let larger = memory::collect(a.ranks.iter().zip(&b.ranks).map(|(a, b)| a.max(*b)))?;
        let pair = |entry: &Entry| [a.ranks[entry.row as usize], b.ranks[entry.row as usize]];
        let mut levels = parts::map(&sorted_entries(&larger)?, pair)?;
        for tied in levels.chunk_by_mut(|[a, b], [c, d]| a.max(*b) == c.max(*d)) {
            tied.sort_unstable_by_key(|&[a, b]| [a.min(b), a].map(f64::to_bits));
        }
        checkpoint()?;
        let all = Self {
            levels,
            threshold,
            rows: a.rows,
            k,
            most_tied: [a.most_tied, b.most_tied],
        };
        all.above(threshold, k)
    }

    /// The same pair with a smaller `k`.
    pub(super) fn narrowed(&self, k: usize) -> Result<Self> {
        self.above(level_of(k, self.rows), k)
    }

    fn above(&self, threshold: f64, k: usize) -> Result<Self> {
        let first = self.levels.partition_point(|[a, b]| a.max(*b) <= threshold);
        let sample = Self {
            levels: parts::map(&self.levels[first..], |&row| row)?,
            threshold,
            k,
            ..*self
        };
        match sample.extremes().iter().position(|&count| count == 0) {
            Some(empty) => Err(no_extremes(empty, k)),
            None => Ok(sample),
        }
    }

    /// What a row adds to the sum and the count behind the coefficient from this margin.
    fn share(&self, levels: [f64; 2], from: usize) -> [f64; 2] {
        if levels[from] > self.threshold {
            [levels[1 - from], 1.0]
        } else {
            [0.0; 2]
        }
    }

    fn totals(&self) -> [[f64; 2]; 2] {
        [0, 1].map(|from| {
            self.levels
                .iter()
                .map(|&row| self.share(row, from))
                .fold([0.0; 2], add)
        })
    }

    /// The number of rows in the tail of x, and of y.
    pub fn extremes(&self) -> [usize; 2] {
        self.totals().map(|[_, count]| count as usize)
    }

    /// The coefficients from x to y and from y to x.
    pub fn coefficients(&self) -> [f64; 2] {
        self.totals().map(|[sum, count]| sum / count)
    }

    /// Runs the test with this many draws.
    pub fn test(&self, resamples: usize, seed: u64) -> Result<Permutation> {
        let [forward, reverse] = self.totals();
        // An exchange only moves a row's share from one coefficient to the other.
        let moves = parts::map(&self.levels, |&row| {
            let [stays, swaps] = [0, 1].map(|from| self.share(row, from));
            [swaps[0] - stays[0], swaps[1] - stays[1]]
        })?;
        let batch = LANES * (1 + 10_000 / (moves.len() + 20));
        let mut draws = memory::zeros(resamples)?;
        let work = resamples.saturating_mul(moves.len() / 16 + 2);
        let batches = draws.chunks_mut(batch).enumerate();
        parallel::for_each(batches, work, |(index, draws)| {
            let mut generator = random::stream(seed, index);
            for draws in draws.chunks_mut(LANES) {
                simd::vectorised(
                    #[inline(always)]
                    || {
                        let [sums, counts] = exchanged(&moves, &mut generator);
                        for ((draw, sum), count) in draws.iter_mut().zip(sums).zip(counts) {
                            *draw = (forward[0] + sum) / (forward[1] + count)
                                - (reverse[0] - sum) / (reverse[1] - count);
                        }
                    },
                );
            }
            Ok(())
        })?;
        // A draw that empties a tail divides by zero, and counts as large as the observed one.
        draws.retain(|draw: &f64| draw.is_finite());
        let [xy, yx] = self.coefficients();
        let smaller = draws
            .iter()
            .filter(|draw| draw.abs() < (xy - yx).abs() - 1e-12)
            .count();
        let pvalue = (1 + resamples - smaller) as f64 / (1 + resamples) as f64;
        Ok(Permutation { pvalue, draws })
    }
}

/// Draws are made side by side, one for each bit of a random number.
const LANES: usize = u32::BITS as usize;

/// For each of several draws, the totals of a random half of the moves.
#[inline(always)]
fn exchanged(moves: &[[f64; 2]], generator: &mut Generator) -> [[f64; LANES]; 2] {
    let (mut sums, mut counts) = ([0.0; LANES], [0.0; LANES]);
    for &[sum, count] in moves {
        let bits = generator.next_u64();
        for lane in 0..LANES {
            // The high bits are the generator's best.
            let is_exchanged = bits & 1 << (LANES + lane) != 0;
            sums[lane] += if is_exchanged { sum } else { 0.0 };
            counts[lane] += if is_exchanged { count } else { 0.0 };
        }
    }
    [sums, counts]
}

fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}
