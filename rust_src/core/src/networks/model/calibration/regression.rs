//! The median regression of a node on its floor and cap, with the quantiles of its errors.

use std::array::from_fn;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};

use super::grid::Grid;
use crate::Result;
use crate::margins::quantile;
use crate::networks::learn::order_statistics::sorted;
use crate::networks::range;
use crate::numerics::elementary::dot;
use crate::runtime::{memory, simd};
use crate::tropical::Real;

const POINTS: usize = 21;
/// The levels at which errors are tabulated, as log odds.
const LOG_ODDS: Grid = Grid {
    first: -5.0,
    step: 0.5,
};
static LEVELS: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| from_fn(|point| 1.0 / (1.0 + (-LOG_ODDS.point(point)).exp())));
const ROUNDS: usize = 4;
/// The pull of the slopes toward the law's own, in squared mean errors.
const RIDGE: f64 = 4.0;
/// The rows' worth of weight that the other nodes have in a node's error size, and in its shape.
const POOLED_ROWS: [f64; 2] = [3.0, 20.0];

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Regression {
    intercept: f64,
    /// On the floor and on the cap.
    pub slopes: [f64; 2],
    /// The largest floor that was fitted. Beyond it the law rules: the node rises as its floor does.
    reach: f64,
    /// The mean absolute error.
    pub spread: f64,
    errors: [f64; POINTS],
}

impl Regression {
    /// The middle of the floor and the cap, with errors yet to be found.
    pub const MIDDLE: Self = Self {
        intercept: 0.0,
        slopes: [0.5; 2],
        reach: 1e4,
        spread: 0.0,
        errors: [0.0; POINTS],
    };

    #[inline(always)]
    pub fn median(&self, [floor, cap]: [f64; 2]) -> f64 {
        let beyond = 0.0.larger(floor - self.reach);
        self.intercept
            + self.slopes[0] * (floor - beyond)
            + self.slopes[1] * (cap - beyond)
            + beyond
    }

    /// The quantile of the errors at these log odds.
    #[inline(always)]
    pub fn error(&self, log_odds: f64) -> f64 {
        LOG_ODDS.read(&self.errors, log_odds)
    }

    /// Fits the rows, and returns how many of them count toward the errors.
    pub fn fit(
        [floors, caps, values]: [&[f64]; 3],
        has_floor: bool,
        has_cap: bool,
    ) -> Result<(Self, usize)> {
        let (count, parameters) = (
            values.len(),
            1 + usize::from(has_floor) + usize::from(has_cap),
        );
        if count < 2 * parameters {
            return Ok((Self::MIDDLE, 0));
        }
        let mut space = memory::zeros(7 * count)?;
        let (residuals, space) = space.split_at_mut(count);
        let mut fitted = simd::vectorised(
            #[inline(always)]
            || least_deviations([floors, caps, values], residuals, space),
        );
        if has_floor {
            fitted.reach = range(floors).1;
        }
        let mut errors = sorted(residuals)?;
        let centre = quantile::of_sorted(&errors, 0.5);
        // Errors on new rows are larger than on the rows that chose the parameters.
        let inflation = (count as f64 / (count - parameters) as f64).sqrt();
        errors
            .iter_mut()
            .for_each(|error| *error = (*error - centre) * inflation);
        fitted.intercept += centre;
        fitted.spread = errors.iter().map(|error| error.abs()).sum::<f64>() / count as f64;
        fitted.errors = LEVELS.map(|level| passed_by_new_rows(&errors, level, fitted.spread));
        Ok((fitted, count))
    }

    /// Lets each node's errors borrow from the same regression at the other nodes.
    ///
    /// If no node has rows, the errors are Laplace variables with the mean size `fallback`.
    pub fn pool(fits: &mut [(&mut Self, usize)], fallback: f64) {
        let laplace = LEVELS.map(|p| {
            if p < 0.5 {
                (2.0 * p).ln()
            } else {
                -(2.0 - 2.0 * p).ln()
            }
        });
        let (mut rows, mut spread) = (1e-9, 1e-9 * fallback);
        let mut errors = laplace.map(|error| 1e-9 * fallback * error);
        for (fit, count) in fits.iter() {
            rows += *count as f64;
            spread += *count as f64 * fit.spread;
            (errors.iter_mut().zip(fit.errors)).for_each(|(sum, own)| *sum += *count as f64 * own);
        }
        for (fit, count) in fits {
            let [of_size, of_shape] = POOLED_ROWS.map(|pooled| pooled / (pooled + *count as f64));
            fit.spread += of_size * (spread / rows - fit.spread);
            for (own, sum) in fit.errors.iter_mut().zip(errors) {
                *own = (1.0 - of_shape) * *own + of_shape * fit.spread * sum / spread;
            }
            (1..POINTS).for_each(|at| fit.errors[at] = fit.errors[at].max(fit.errors[at - 1]));
        }
    }
}

/// The value that a new error stays below with this chance: the k-th of n has the chance
/// k / (n + 1). Beyond the ends, the tails are exponential.
fn passed_by_new_rows(sorted: &[f64], level: f64, spread: f64) -> f64 {
    let count = sorted.len() as f64;
    let (below, above) = (level * (count + 1.0), (1.0 - level) * (count + 1.0));
    let inside = quantile::of_sorted(sorted, ((below - 1.0) / (count - 1.0)).clamp(0.0, 1.0));
    match below.min(above) {
        rows if rows >= 1.0 => inside,
        rows => inside + (below - above).signum() * spread * -rows.ln(),
    }
}

/// Least absolute deviations by reweighted least squares, starting from the law's own slopes and
/// keeping them unless the fit is better. Leaves the residuals in `residuals`.
#[inline(always)]
fn least_deviations(cases: [&[f64]; 3], residuals: &mut [f64], space: &mut [f64]) -> Regression {
    let ([floors, caps, values], count) = (cases, residuals.len());
    let mut parts = space.chunks_exact_mut(count);
    let [x, y, start, weights, weighted, ones] = from_fn(|_| parts.next().unwrap_or_default());
    ones.fill(1.0);
    let means = [dot(floors, ones), dot(caps, ones)].map(|sum| sum / count as f64);
    for row in 0..count {
        (x[row], y[row]) = (floors[row] - means[0], caps[row] - means[1]);
        start[row] = values[row] - 0.5 * (floors[row] + caps[row]);
    }
    let (mut change, mut losses) = ([0.0; 3], [0.0; ROUNDS + 1]);
    for (round, loss) in losses.iter_mut().enumerate() {
        for row in 0..count {
            residuals[row] = start[row] - (change[0] + change[1] * x[row] + change[2] * y[row]);
            weights[row] = residuals[row].abs();
        }
        *loss = dot(weights, ones) / count as f64;
        let size = *loss + 1e-9;
        if round == ROUNDS {
            break;
        }
        weights
            .iter_mut()
            .for_each(|weight| *weight = size / weight.larger(0.1 * size));
        let (mut normal, mut target) = (nalgebra::Matrix3::zeros(), nalgebra::Vector3::zeros());
        let features: [&[f64]; 3] = [ones, x, y];
        for (i, feature) in features.into_iter().enumerate() {
            (0..count).for_each(|row| weighted[row] = weights[row] * feature[row]);
            (0..=i).for_each(|j| normal[(i, j)] = dot(weighted, features[j]));
            target[i] = dot(weighted, start);
        }
        let ridge = RIDGE * size * size + 1e-6 * (normal[(1, 1)] + normal[(2, 2)]);
        (1..3).for_each(|i| normal[(i, i)] += ridge);
        if let Some(factor) = normal.cholesky() {
            change = factor.solve(&target).into();
        }
    }
    let is_better = losses[ROUNDS] < losses[0] && change.iter().all(|step| step.abs() < 1e3);
    if !is_better {
        residuals.copy_from_slice(start);
        return Regression::MIDDLE;
    }
    Regression {
        intercept: -change[1] * means[0] - change[2] * means[1] + change[0],
        slopes: [0.5 + change[1], 0.5 + change[2]],
        ..Regression::MIDDLE
    }
}
