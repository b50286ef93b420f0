//! A continuous treatment: at each dose, the rows near it form one arm.

use nalgebra::DVector;

use super::arms::{Members, fit_arms};
use super::features::{BLOCK, Basis, Features, Rows, moments, product_matrix};
use super::propensity::{Weighting, weight_cap};
use super::{Fit, Side, Study};
use crate::margins::marks::{WORD, marks, push_marked, room_for};
use crate::margins::sort::sorted_entries;
use crate::numerics::Factored;
use crate::numerics::elementary::{dot, exp};
use crate::runtime::parts::pick;
use crate::runtime::{parallel, simd};
use crate::{Error, Result, ensure};

/// The half-width of the window over a variable: `2 sd n^-0.2`.
pub fn bandwidth(values: &[f64]) -> f64 {
    let mean = moments(values, None, (0.0, 1.0), 1)[0];
    2.0 * moments(values, None, (mean, 1.0), 2)[1].sqrt() * (values.len() as f64).powf(-0.2)
}

/// The Epanechnikov kernel, which is 1 at `centre` and 0 from `width` away.
#[inline(always)]
pub fn kernel(value: f64, centre: f64, width: f64) -> f64 {
    (1.0 - ((value - centre) / width).powi(2)).max(0.0)
}

/// The normal regression of the dose on the covariates.
struct DoseModel {
    /// Each row's expected dose.
    means: Vec<f64>,
    variance: f64,
}

impl DoseModel {
    fn fit(study: &Study<'_>, dose: &[f64]) -> Result<Self> {
        let basis = &Basis::new(&study.covariates, study.weights, 2)?;
        basis.check_size(1)?;
        let (covariates, width, rows) = (&study.covariates, basis.width, Rows::All(dose.len()));
        let features = Features { basis, covariates };
        let centre = moments(dose, study.weights, (0.0, 1.0), 1)[0];
        let sums = features.sum(rows, width + basis.products(), |block, sums| {
            let (weights, doses) = (
                block.weights(study.weights),
                block.gather(dose, |dose| dose - centre),
            );
            block.add_sums(&block.lane(|row| weights[row] * doses[row]), sums);
            block.add_products(&weights, &mut sums[width..]);
        })?;
        let mut products = product_matrix(&sums[width..], basis, 1)?;
        for (feature, penalty) in basis.penalties.iter().enumerate() {
            products[(feature, feature)] +=
                penalty * Weighting::NO_RIDGE * (dose.len() as f64).sqrt();
        }
        let collinear = || Error::invalid("the covariates are too collinear. Leave some out.");
        let factored = Factored::new(&products).ok_or_else(collinear)?;
        let mut slopes = factored.solve(&DVector::from_column_slice(&sums[..width]));
        slopes[0] += centre;

        let means = features.predict(rows, slopes.as_slice())?;
        let squares =
            (0..dose.len()).map(|row| study.weight(row) * (dose[row] - means[row]).powi(2));
        let variance = squares.sum::<f64>() / (dose.len() as f64 - width as f64);
        let total = moments(dose, study.weights, (centre, 1.0), 2)[1];
        if !(variance > 0.01 * total && variance.is_finite()) {
            let sizes = basis.slope_sizes(slopes.as_slice());
            let largest = sizes.iter().copied().fold(0.0, f64::max);
            let leading = (0..sizes.len()).filter(|&covariate| sizes[covariate] >= largest / 2.0);
            return Err(Error::at(
                "the dose is all but fixed by {}, so rows that are alike never get different \
                 doses. Leave out any covariate that only restates the dose.",
                leading.collect::<Vec<_>>(),
            ));
        }
        Ok(Self { means, variance })
    }

    /// The density of a dose this far from its mean, up to a constant factor.
    #[inline(always)]
    fn density(&self, gap: f64) -> f64 {
        exp(gap * gap * (-0.5 / self.variance))
    }

    /// The mean over the rows of the density at this dose.
    fn mean_density(&self, dose: f64, weights: Option<&[f64]>) -> f64 {
        let (mut total, mut densities) = (0.0, [0.0; BLOCK]);
        simd::vectorised(
            #[inline(always)]
            || {
                for (block, means) in self.means.chunks(BLOCK).enumerate() {
                    for (density, mean) in densities.iter_mut().zip(means) {
                        *density = self.density(dose - mean);
                    }
                    let weights = weights.map_or(&[1.0; BLOCK][..], |all| &all[block * BLOCK..]);
                    total += dot(&densities[..means.len()], &weights[..means.len()]);
                }
            },
        );
        total / self.means.len() as f64
    }
}

/// The rows whose dose is within `width` of `centre`.
fn rows_near(dose: &[f64], centre: f64, width: f64) -> Result<Vec<u32>> {
    let mut rows = room_for(dose.len())?;
    simd::vectorised(
        #[inline(always)]
        || {
            for (index, doses) in dose.chunks(WORD).enumerate() {
                let near = marks(doses, |dose| (dose - centre).abs() < width);
                push_marked(&mut rows, index * WORD, near);
            }
        },
    );
    Ok(rows)
}

/// Fits one arm for each of `doses`, with weights that are then taken as known.
///
/// The study's own arms are ignored. Windows may share rows, so it needs clusters, if only of one
/// row each.
pub fn fit(study: &Study<'_>, dose: &[f64], doses: &[f64], side: Side) -> Result<Fit> {
    study.check()?;
    ensure!(
        dose.len() == study.rows() && study.clusters.is_some(),
        "every row needs a dose and a cluster"
    );
    let width = bandwidth(dose);
    ensure!(
        width > 1e-140 && width < 1e140,
        "the dose is too large or too small to compute with. Change its units."
    );
    let model = DoseModel::fit(study, dose)?;
    let members = parallel::map(doses.len(), 4 * doses.len() * dose.len(), |arm| {
        let rows = rows_near(dose, doses[arm], width)?;
        let (typical, cap) = (
            model.mean_density(doses[arm], study.weights),
            weight_cap(dose.len()),
        );
        let (received, mut weights) = (pick(dose, &rows)?, pick(&model.means, &rows)?);
        simd::vectorised(
            #[inline(always)]
            || {
                let centre = doses[arm];
                for (cell, &received) in weights.iter_mut().zip(&received) {
                    let ratio = (typical / model.density(received - *cell)).min(cap);
                    *cell = kernel(received, centre, width) * ratio;
                }
            },
        );
        let mut members = Members::with_capacity(rows.len())?;
        for entry in sorted_entries(&pick(study.outcome, &rows)?)? {
            let row = rows[entry.row as usize];
            let weight = study.weight(row as usize) * weights[entry.row as usize];
            if weight > 0.0 {
                members.push(entry.value(), weight, row);
            }
        }
        Ok(members)
    })?;
    // Doses do not borrow: they share rows, and none should depend on which others were asked for.
    Fit::of_arms(study, None, fit_arms(members, study, side, false)?)
}
