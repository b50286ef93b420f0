//! Penalised maximum likelihood for weighted and censored excesses.

use nalgebra::{DMatrix, DVector, Matrix2, Vector2};

use super::Gpd;
use super::likelihood::Terms;
use crate::margins::quantile;
use crate::numerics::elementary::dot;
use crate::numerics::newton::{self, Local};
use crate::runtime::{checkpoint, memory, simd};
use crate::{Result, ensure};

/// The penalty `strength (ln(1 + shape) - centre)^2 / 2`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Prior {
    /// The value of `ln(1 + shape)` that the fit is drawn to.
    pub centre: f64,
    /// How many exceedances the penalty is worth.
    pub strength: f64,
}

impl Prior {
    /// Twelve exceedances of shape 0.4, which offset the low bias of small samples.
    pub const DEFAULT: Self = Self {
        centre: 0.336_472_236_621_212_9,
        strength: 12.0,
    };
    /// Plain maximum likelihood.
    pub const NONE: Self = Self {
        centre: 0.0,
        strength: 0.0,
    };

    /// Adds the penalty to an objective whose last parameter is `ln(1 + shape)`.
    pub fn penalise(self, local: &mut Local, log_shape: f64) {
        let (last, gap) = (local.score.len() - 1, log_shape - self.centre);
        local.value -= self.strength * gap * gap / 2.0;
        local.score[last] -= self.strength * gap;
        local.information[(last, last)] += self.strength;
    }
}

/// The factor on a default fit's influences that lifts `variance`, the sum of their squares for
/// `ln(1 + shape)`, to what theory expects. A tail that is light by chance understates its error.
pub fn shape_error_floor(variance: f64, shape: f64, count: f64) -> f64 {
    let expected = (1.0 + shape).powi(-2).max(1.0) / (count + Prior::DEFAULT.strength);
    if variance > 0.0 && variance < expected {
        (expected / variance).sqrt()
    } else {
        1.0
    }
}

/// A fitted distribution.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fit {
    /// The estimate.
    pub gpd: Gpd,
    /// The inverse of the penalised information, in `ln(scale)` and `ln(1 + shape)`.
    pub covariance: Matrix2<f64>,
    /// False if the likelihood has no maximum, but rises as the shape falls to -1.
    pub converged: bool,
}

/// Excesses over a threshold, ready to be fitted.
#[derive(Debug, Clone)]
pub struct Excesses {
    /// In units of their median, so that a fit takes the same steps in any currency.
    pub sizes: Vec<f64>,
    /// The median.
    pub unit: f64,
    /// They sum to their effective size.
    pub weights: Vec<f64>,
    /// 1, or 0 for a censored row.
    pub observed: Vec<f64>,
    largest: f64,
}

impl Excesses {
    /// Takes positive excesses, their positive weights, and whether each is censored.
    pub fn new(rows: impl ExactSizeIterator<Item = (f64, f64, bool)>) -> Result<Self> {
        let column = || memory::with_capacity::<f64>(rows.len());
        let (mut sizes, mut weights, mut observed) = (column()?, column()?, column()?);
        for (size, weight, censored) in rows {
            sizes.push(size);
            weights.push(weight);
            observed.push(f64::from(!censored));
        }
        let unit = if sizes.is_sorted() {
            quantile::of_sorted(&sizes, 0.5)
        } else {
            quantile::select(&mut memory::collect(sizes.iter().copied())?, 0.5)
        };
        let largest = sizes.iter().copied().fold(0.0, f64::max);
        // Variances are in squared units, and must neither overflow nor vanish.
        ensure!(
            unit > 1e-140 && largest < 1e140,
            "the excesses over the threshold have the median {unit:e} and reach {largest:e}, \
             which is too extreme to compute with. Change the units."
        );
        sizes.iter_mut().for_each(|size| *size /= unit);
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        let effective = 1.0 / dot(&weights, &weights);
        weights.iter_mut().for_each(|weight| *weight *= effective);
        Ok(Self {
            sizes,
            unit,
            weights,
            observed,
            largest: largest / unit,
        })
    }

    /// The effective number of uncensored excesses.
    pub fn count(&self) -> f64 {
        dot(&self.weights, &self.observed)
    }

    /// The weighted sum of every row's terms.
    fn total(&self, log_scale: f64, shape: f64) -> Result<Terms> {
        const BLOCK: usize = 128;
        let inverse_scale = (-log_scale).exp();
        let (mut sums, mut terms) = ([0.0; 6], [[0.0; BLOCK]; 6]);
        let blocks = self.sizes.chunks(BLOCK).zip(self.observed.chunks(BLOCK));
        for (block, ((sizes, observed), weights)) in
            blocks.zip(self.weights.chunks(BLOCK)).enumerate()
        {
            if block % 1024 == 1023 {
                checkpoint()?;
            }
            simd::vectorised(
                #[inline(always)]
                || {
                    for row in 0..sizes.len().min(observed.len()).min(BLOCK) {
                        let standard = sizes[row] * inverse_scale;
                        let one = Terms::of(standard, observed[row], log_scale, shape);
                        terms[0][row] = one.value;
                        [terms[1][row], terms[2][row]] = one.score;
                        [terms[3][row], terms[4][row], terms[5][row]] = one.information;
                    }
                    for (sum, terms) in sums.iter_mut().zip(&terms) {
                        *sum += dot(weights, &terms[..weights.len()]);
                    }
                },
            );
        }
        Ok(Terms {
            value: sums[0],
            score: [sums[1], sums[2]],
            information: [sums[3], sums[4], sums[5]],
        })
    }

    /// Maximises the penalised likelihood, from a nearby fit of these excesses if there is one.
    pub fn fit(&self, prior: Prior, near: Option<Gpd>) -> Result<Fit> {
        let start = near.map_or(DVector::from_vec(vec![1.3f64.ln(), 0.2]), |gpd| {
            DVector::from_vec(vec![(gpd.scale / self.unit).ln(), gpd.log_shape()])
        });
        let top = newton::maximise(start, 1.0, |point| {
            let Gpd { scale, shape } = Gpd::from_logs(point[0], point[1]);
            if shape * self.largest / scale <= -1.0 + 1e-12 {
                return Ok(None);
            }
            let terms = self.total(point[0], shape)?.in_log_shape(shape);
            let [scales, both, shapes] = terms.information;
            let mut local = Local {
                value: terms.value,
                score: DVector::from_vec(vec![terms.score[0], terms.score[1]]),
                information: DMatrix::from_vec(2, 2, vec![scales, both, both, shapes]),
            };
            prior.penalise(&mut local, point[1]);
            Ok(Some(local))
        })?;
        Ok(Fit {
            gpd: Gpd::from_logs(top.point[0] + self.unit.ln(), top.point[1]),
            covariance: Matrix2::from_column_slice(top.information.inverse().as_slice()),
            converged: top.converged,
        })
    }

    /// How far each excess moves a default fit's `ln(scale)` and `ln(1 + shape)`.
    ///
    /// Sums of their products estimate the covariance, whether or not the model is right.
    pub fn influences(&self, fit: &Fit) -> Result<[Vec<f64>; 2]> {
        let (inverse_scale, shape) = (self.unit / fit.gpd.scale, fit.gpd.shape);
        let len = self.sizes.len();
        let (mut by_scale, mut by_shape) = (memory::zeros(len)?, memory::zeros(len)?);
        simd::vectorised(
            #[inline(always)]
            || {
                let scores = by_scale.iter_mut().zip(&mut by_shape);
                for (score, (&size, &observed)) in scores.zip(self.sizes.iter().zip(&self.observed))
                {
                    let terms = Terms::of(size * inverse_scale, observed, 0.0, shape);
                    [*score.0, *score.1] = terms.in_log_shape(shape).score;
                }
            },
        );
        let mean = Vector2::new(dot(&self.weights, &by_scale), dot(&self.weights, &by_shape))
            / self.weights.iter().sum::<f64>();
        for ((scale, shape), weight) in by_scale.iter_mut().zip(&mut by_shape).zip(&self.weights) {
            let moved = fit.covariance * (Vector2::new(*scale, *shape) - mean) * *weight;
            (*scale, *shape) = (moved.x, moved.y);
        }
        let lift = shape_error_floor(dot(&by_shape, &by_shape), shape, self.count());
        let all = by_scale.iter_mut().chain(&mut by_shape);
        all.for_each(|influence| *influence *= lift);
        Ok([by_scale, by_shape])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evenly_spaced(gpd: Gpd, limit: f64) -> Excesses {
        let sizes = (0..4000).map(|rank| gpd.excess(4000.0 / (f64::from(rank) + 0.5)));
        Excesses::new(sizes.map(|size| (size.min(limit), 1.0, size >= limit))).unwrap()
    }

    #[test]
    fn a_fit_recovers_the_distribution_with_or_without_censoring() {
        for shape in [-0.7, 0.0, 0.4, 2.5] {
            let truth = Gpd { scale: 3.0, shape };
            for limit in [f64::INFINITY, truth.excess(10.0)] {
                let fit = evenly_spaced(truth, limit).fit(Prior::NONE, None).unwrap();
                assert!(fit.converged);
                assert!((fit.gpd.shape - shape).abs() < 0.01, "{fit:?}");
                assert!((fit.gpd.scale / 3.0 - 1.0).abs() < 0.01, "{fit:?}");
            }
        }
    }

    #[test]
    fn influences_give_the_variance_of_theory() {
        let excesses = evenly_spaced(Gpd::from_logs(0.0, 0.3), f64::INFINITY);
        let fit = excesses.fit(Prior::DEFAULT, None).unwrap();
        let [_, by_shape] = excesses.influences(&fit).unwrap();
        assert!((dot(&by_shape, &by_shape) * 4000.0 - 1.0).abs() < 0.02);
    }
}
