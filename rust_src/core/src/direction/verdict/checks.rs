//! The two checks that stand between an asymmetry and a named cause.

use super::lattice::Shifts;
use super::robust::{fit, folded};
use super::scores::{Margin, Scores, Series, on_common_floor, oriented};
use super::shifts::{Dependence, ShiftTest, Weights};
use crate::Result;
use crate::direction::Tail;
use crate::direction::steps::Steps;
use crate::runtime::{memory, simd};

/// The level of the model check. It is fixed, since a smaller one would name more causes.
const MODEL_LEVEL: f64 = 0.05;

/// Whether what a line on the candidate leaves unexplained is unrelated to the candidate.
///
/// It is for a direct linear cause, and is not under a hidden confounder.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ModelCheck {
    /// The slope of the other series on the candidate.
    pub slope: f64,
    /// The candidate's extremes against the residual's.
    pub residual: ShiftTest,
    /// The same for their distances from the median.
    pub spread: ShiftTest,
}

impl ModelCheck {
    pub(super) fn run(
        [candidate, other]: [&Series; 2],
        tail: Tail,
        grid: &[usize],
        exact: bool,
    ) -> Result<Self> {
        let line = fit(&other.values()?, &[&candidate.values()?])?;
        let test = |own: &Margin, residuals: &[f64]| {
            let left = Margin::of(residuals, grid[grid.len() - 1])?;
            let [x, y] = on_common_floor([&own.scores, &left.scores])?;
            let dependence = Dependence {
                weights: &[Weights::pooled(own, grid)?, Weights::pooled(&left, grid)?],
                scores: [&x, &y],
            };
            dependence.test(if exact { 1.0 } else { MODEL_LEVEL })
        };
        let residual = test(&candidate.margin, &oriented(&line.residuals, tail)?)?;
        let spread = match tail {
            Tail::Both => residual,
            _ => test(candidate.spread()?, &folded(&line.residuals)?)?,
        };
        Ok(Self {
            slope: line.slopes[0],
            residual,
            spread,
        })
    }

    pub(super) fn passes(self) -> bool {
        !self.residual.rejects(MODEL_LEVEL) && !self.spread.rejects(MODEL_LEVEL)
    }
}

/// Whether the leader's extremes are followed by news in the follower.
///
/// A follower that only remembers a shared shock for longer shows none. `follower` is oriented.
pub(super) fn memory_check(
    leader: &Weights,
    follower: &[f64],
    steps: &Steps,
    lag: usize,
    enough: f64,
) -> Result<ShiftTest> {
    const LANES: usize = 8;
    let rows = follower.len();
    let news = steps.place(&innovation_scores(follower, steps)?, 0.0, lag + LANES)?;
    let at_best_lag = |shift: usize| {
        let mut highest = f64::NEG_INFINITY;
        for first in (1..=lag).step_by(LANES) {
            let sums = simd::vectorised(
                #[inline(always)]
                || {
                    let mut sums = [0.0; LANES];
                    for (&row, weight) in leader.rows.iter().zip(&leader.weights) {
                        let later = row as usize + shift;
                        let step = steps.of(later.min(later.wrapping_sub(rows))) + first;
                        for (sum, score) in sums.iter_mut().zip(&news[step..step + LANES]) {
                            *sum += weight * score;
                        }
                    }
                    sums
                },
            );
            highest = sums
                .into_iter()
                .take(lag + 1 - first)
                .fold(highest, f64::max);
        }
        highest
    };
    let shifts = Shifts::of(rows);
    let at = |index| [at_best_lag(shifts.at(index).0)];
    ShiftTest::run(shifts, leader.rows.len() * lag, enough, at)
}

/// The score of what each value adds to the one a step before, or 0 where that one is missing.
fn innovation_scores(values: &[f64], steps: &Steps) -> Result<Vec<f64>> {
    let follows = |row: &usize| steps.of(*row) == steps.of(row - 1) + 1;
    let rows = || (1..values.len()).filter(follows);
    let current = memory::collect(rows().map(|row| values[row]))?;
    let previous = memory::collect(rows().map(|row| values[row - 1]))?;
    let mut scores = memory::zeros(values.len())?;
    if !current.is_empty() {
        let found = Scores::of(&fit(&current, &[&previous])?.residuals)?;
        rows()
            .zip(found.values)
            .for_each(|(row, score)| scores[row] = score);
    }
    Ok(scores)
}
