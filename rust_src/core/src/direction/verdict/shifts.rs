//! Tests that slide one series past the other.
//!
//! A circular shift breaks any link between two series but keeps the memory of each, which
//! shuffling would destroy.

use super::lattice::{Anchor, BATCH, Shifts};
use super::scores::{Margin, Scores};
use crate::Result;
use crate::runtime::{checkpoint, memory};

/// A shifted statistic this close to the observed one counts as reaching it.
const SLACK: f64 = 1e-9;
/// The peak check looks this many rows to each side.
const NEAR: usize = 50;
/// From this many rows away, the peak must stand clear. Nearer shifts share a real link whenever
/// the series have memory.
const CLEAR_FROM: usize = 5;
/// By how many standard errors it must stand clear.
const CLEARANCE: f64 = 0.5;

/// A series' extreme rows, each with the sum over the grid of its weight divided by `k`.
pub(super) struct Weights {
    pub rows: Vec<u32>,
    pub weights: Vec<f64>,
    anchors: Vec<Anchor>,
}

impl Weights {
    pub fn pooled(margin: &Margin, grid: &[usize]) -> Result<Self> {
        let mut rows = memory::with_capacity(margin.extremes.len())?;
        let mut weights = memory::with_capacity(margin.extremes.len())?;
        for extreme in &margin.extremes {
            let shares = grid.iter().map(|&k| extreme.standing.share(k) / k as f64);
            let weight: f64 = shares.sum();
            if weight > 0.0 {
                rows.push(extreme.row);
                weights.push(weight);
            }
        }
        let shifts = Shifts::of(margin.scores.values.len());
        Ok(Self {
            anchors: memory::collect(rows.iter().map(|&row| shifts.anchor(row)))?,
            rows,
            weights,
        })
    }

    /// The weighted sum of the scores `shift` rows after the extremes, going round at the end.
    fn sum(&self, scores: &[f64], shift: usize) -> f64 {
        let term = |row: u32, weight: f64| {
            let later = row as usize + shift;
            weight * scores[later.min(later.wrapping_sub(scores.len()))]
        };
        let (rows, last_rows) = self.rows.as_chunks::<4>();
        let (weights, last_weights) = self.weights.as_chunks::<4>();
        let mut sums = [0.0; 4];
        for (rows, weights) in rows.iter().zip(weights) {
            for lane in 0..4 {
                sums[lane] += term(rows[lane], weights[lane]);
            }
        }
        let rest = last_rows.iter().zip(last_weights);
        sums.iter().sum::<f64>() + rest.map(|(&row, &weight)| term(row, weight)).sum::<f64>()
    }
}

/// The outcome of comparing a statistic with its values at evenly spread shifts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ShiftTest {
    /// The number of shifts at which the statistic is as high as observed, counting shift 0.
    reached: usize,
    shifts: usize,
    /// How many rows away the furthest of those lies, in either direction.
    pub furthest: usize,
}

impl ShiftTest {
    /// Runs the test on a statistic that is given for `N` shifts at a time, from the one with this
    /// number. `terms` is the length of its sum.
    ///
    /// It stops once the p-value is known to be above `enough`.
    pub(super) fn run<const N: usize>(
        shifts: Shifts,
        terms: usize,
        enough: f64,
        statistics: impl Fn(usize) -> [f64; N],
    ) -> Result<Self> {
        let mut test = Self {
            reached: 0,
            shifts: shifts.count,
            furthest: 0,
        };
        let (mut observed, mut each) = (None, shifts.all());
        for first in (0..shifts.count).step_by(N) {
            if terms > 10_000 {
                checkpoint()?;
            }
            let batch = statistics(first);
            let bar = *observed.get_or_insert(batch[0]) - SLACK;
            for (statistic, (shift, _)) in batch.into_iter().zip(&mut each) {
                let reaches = statistic >= bar;
                test.reached += usize::from(reaches);
                let distance = usize::from(reaches) * shift.min(shifts.rows - shift);
                test.furthest = test.furthest.max(distance);
            }
            if !test.rejects(enough) {
                break;
            }
        }
        Ok(test)
    }

    /// The share of shifts at which the statistic is as high as observed.
    pub fn pvalue(self) -> f64 {
        self.reached as f64 / self.shifts as f64
    }

    /// Whether the p-value is at most `alpha`, or as small as this many shifts can make it.
    pub fn rejects(self, alpha: f64) -> bool {
        self.reached == 1 || self.pvalue() <= alpha
    }
}

/// How high each series is when the other is extreme.
pub(super) struct Dependence<'a> {
    pub weights: &'a [Weights; 2],
    pub scores: [&'a Scores; 2],
}

impl Dependence<'_> {
    fn at(&self, shift: usize) -> f64 {
        let [x, y] = self.scores.map(|scores| &scores.values);
        self.weights[0].sum(y, shift) + self.weights[1].sum(x, x.len() - shift)
    }

    /// The shift test of tail dependence. See [`ShiftTest::run`].
    pub fn test(&self, enough: f64) -> Result<ShiftTest> {
        let ([of_x, of_y], [x, y]) = (self.weights, self.scores);
        let shifts = Shifts::of(x.values.len());
        let (x, y) = (x.lattice()?, y.lattice()?);
        ShiftTest::run(shifts, of_x.rows.len() + of_y.rows.len(), enough, |first| {
            let after = y.after(&of_x.anchors, &of_x.weights, first);
            let before = x.before(&of_y.anchors, &of_y.weights, first);
            std::array::from_fn::<_, BATCH, _>(|lane| after[lane] + before[lane])
        })
    }

    /// Sets the dependence against that at the nearest shifts.
    pub fn peak_check(&self) -> Result<PeakCheck> {
        let (rows, observed) = (self.scores[0].values.len(), self.at(0));
        let (mut rivals, mut highest) = (0, f64::NEG_INFINITY);
        for distance in 1..=NEAR {
            checkpoint()?;
            for shifted in [distance, rows - distance].map(|shift| self.at(shift)) {
                rivals += usize::from(shifted >= observed - SLACK);
                if distance >= CLEAR_FROM {
                    highest = highest.max(shifted);
                }
            }
        }
        // Independent scores have the variance 1/12.
        let weights = self.weights.iter().flat_map(|series| &series.weights);
        let error = (weights.map(|weight| weight * weight).sum::<f64>() / 12.0).sqrt();
        Ok(PeakCheck {
            rivals,
            clearance: (observed - highest) / error,
        })
    }
}

/// Whether the dependence peaks at shift 0. Under a shared trend or season it is about as high at
/// the shifts nearby, so that shift 0 can be the highest by luck, but not by much.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PeakCheck {
    /// The number of near shifts with as much dependence as observed.
    rivals: usize,
    /// How many standard errors the dependence lies above that at shifts of 5 to 50 rows.
    pub clearance: f64,
}

impl PeakCheck {
    /// The share of the near shifts, 0 among them, with as much dependence as observed.
    pub fn share(self) -> f64 {
        (self.rivals + 1) as f64 / (2 * NEAR + 1) as f64
    }

    pub(super) fn passes(self) -> bool {
        self.rivals == 0 && self.clearance > CLEARANCE
    }
}
