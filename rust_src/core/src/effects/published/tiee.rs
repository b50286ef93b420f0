//! The tail-calibrated inverse estimating equation of Li and Castro-Camilo, as published.

use super::WeightedArms;
use crate::effects::features::{BLOCK, Basis, Features, Rows};
use crate::effects::regression::{Regression, Shape};
use crate::effects::{Covariate, Study};
use crate::margins::gpd::Excesses;
use crate::margins::tail::root;
use crate::numerics::elementary::{dot, exp, ln_1p};
use crate::runtime::{checkpoint, memory, simd};
use crate::{Error, Result, ensure};

/// The levels at which each row's tail is read: the first, their spacing and their number.
pub const GRID: (f64, f64, usize) = (0.0001, 0.9998 / 1999.0, 1999);

/// One arm's threshold, and the generalized Pareto tail of each of its rows.
#[derive(Debug, Clone)]
pub struct Tiee {
    /// The arm's unweighted quantile at the tail share.
    pub threshold: f64,
    /// Each row's scale.
    pub scales: Vec<f64>,
    /// Each row's shape.
    pub shapes: Vec<f64>,
    /// Each row's inverse propensity, over the number of rows in the study.
    pub weights: Vec<f64>,
}

impl WeightedArms {
    /// One regression for both arms' excesses, with `ln(scale)` linear in the arm and the
    /// covariates. The shape is linear in the arm, or in the numeric covariate `shape_on`.
    pub fn tiee(&self, study: &Study<'_>, shape_on: Option<usize>) -> Result<[Tiee; 2]> {
        let treated = memory::collect(study.arms.codes.iter().map(|&arm| f64::from(arm)))?;
        let covariates = &[&study.covariates[..], &[Covariate::Numeric(&treated)]].concat();
        let basis = &Basis::new(covariates, None, 1)?;
        let features = Features { basis, covariates };
        let chosen = shape_on.unwrap_or(study.covariates.len());
        let Some(term) = basis
            .terms
            .get(chosen)
            .filter(|term| term.scalings.len() == 1)
        else {
            return Err(Error::invalid(
                "shape_on must be a numeric covariate that is not constant.",
            ));
        };
        let mut selector = vec![0.0; basis.width];
        selector[term.columns.start] = 1.0;
        let column = features.predict(Rows::All(study.rows()), &selector)?;

        let thresholds = self.samples.each_ref().map(|sample| {
            let values = sample.values();
            values[values.len() - 1 - (self.tail_share() * values.len() as f64 + 1e-9) as usize]
        });
        let above = [0, 1].map(|arm| &self.rows[arm][self.samples[arm].above(thresholds[arm])]);
        ensure!(
            above.iter().all(|rows| rows.len() >= 5)
                && above[0].len() + above[1].len() > 2 * basis.width,
            "the published method has {} and {} rows over its thresholds, too few for its {} \
             coefficients. Use more rows or fewer covariates.",
            above[0].len(),
            above[1].len(),
            basis.width + 2
        );
        let rows = &above.concat();
        let excesses = &Excesses::new(rows.iter().map(|&row| {
            let outcome = self.side.orient(study.outcome[row as usize]);
            (
                outcome - thresholds[study.arms.of(row as usize)],
                1.0,
                false,
            )
        }))?;
        let shape = Shape::Linear(&column);
        let point = Regression {
            features,
            rows,
            excesses,
            shape,
        }
        .fit()?
        .point;
        let (scale, shape) = point.as_slice().split_at(basis.width);

        let log_scales = features.predict(Rows::All(study.rows()), scale)?;
        let arm = |arm: usize| -> Result<Tiee> {
            let rows = self.rows[arm].iter().map(|&row| row as usize);
            let per_row = self.totals[arm] / study.rows() as f64;
            Ok(Tiee {
                threshold: thresholds[arm],
                scales: memory::collect(
                    rows.clone().map(|row| excesses.unit * exp(log_scales[row])),
                )?,
                shapes: memory::collect(rows.map(|row| shape[0] + shape[1] * column[row]))?,
                weights: memory::collect(self.samples[arm].weights().iter().map(|w| w * per_row))?,
            })
        };
        Ok([arm(0)?, arm(1)?])
    }
}

impl Tiee {
    /// The weighted sum over the rows of the share of grid levels whose excess is at most this.
    fn covered(&self, excess: f64) -> f64 {
        let (first, spacing, levels) = (GRID.0, GRID.1, GRID.2 as f64);
        let tails = self.scales.chunks(BLOCK).zip(self.shapes.chunks(BLOCK));
        simd::vectorised(
            #[inline(always)]
            move || {
                let (mut total, mut counts) = (0.0, [0.0; BLOCK]);
                for ((scales, shapes), weights) in tails.zip(self.weights.chunks(BLOCK)) {
                    for row in 0..scales.len().min(shapes.len()).min(BLOCK) {
                        let shape = shapes[row].abs().max(1e-100).copysign(shapes[row]);
                        let bend = shape * excess / scales[row];
                        let survival = exp(-ln_1p(bend.clamp(-1.0 + 1e-15, 1e300)) / shape);
                        let below = 1.0 - f64::from(bend > -1.0) * survival;
                        let count = ((below - first) * (1.0 / spacing)).floor() + 1.0;
                        counts[row] = count.max(0.0).min(levels);
                    }
                    total += dot(weights, &counts[..weights.len()]);
                }
                total / levels
            },
        )
    }

    /// The smallest value at which the weighted share of the grid reaches `share`. It is infinite
    /// if the weights add up to less, as unnormalised weights may.
    pub fn solve(&self, share: f64) -> Result<f64> {
        let total: f64 = self.weights.iter().sum();
        if total <= share {
            return Ok(f64::INFINITY);
        }
        // In logarithms a tail is nearly straight, so few steps find the root.
        let surplus = |log_excess: f64| {
            checkpoint()?;
            let left = total - self.covered(self.scales[0] * log_excess.exp());
            Ok((left.max(0.0) / (total - share)).ln())
        };
        let (mut low, mut high) = (-1.0, 2.0);
        while surplus(high)? > 0.0 {
            (low, high) = (high, 2.0 * high);
            if high > 600.0 {
                return Ok(f64::INFINITY);
            }
        }
        while low < 0.0 && low > -600.0 && surplus(low)? <= 0.0 {
            (low, high) = (2.0 * low, low);
        }
        let root = root::crossing(low, high, 1e-8, surplus)?;
        Ok(self.threshold + self.scales[0] * root.exp())
    }
}
