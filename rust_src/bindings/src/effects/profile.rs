//! Effects at a profile of covariates. Python keeps the fitted profile as plain arrays.

use pyo3::prelude::*;
use tailcausal_core::effects::profile::{Profile, Slot};

use super::fit::Fit;
use super::study::{Study, side};
use super::weighting::Weighting;
use crate::arrays::{Array, Matrix, Vector, matrix, vector};
use crate::call::run;

/// The slots, the thresholds, the coefficients, their covariance and the caps, each flattened.
#[pyfunction]
pub fn fit_profile<'py>(
    py: Python<'py>,
    study: Study<'py>,
    weighting: &Weighting,
    fit: &Fit,
    pair: [usize; 2],
) -> PyResult<[Vector<'py>; 5]> {
    let study = study.view();
    let profile = run(py, || Profile::fit(&study, &weighting.0, &fit.0, pair))?;
    let cells = |slot: &Slot| {
        [
            slot.first as f64,
            slot.levels as f64,
            slot.centre,
            slot.factor,
        ]
    };
    let parts = [
        profile.slots.iter().flat_map(cells).collect(),
        profile.thresholds.into_owned(),
        profile.coefficients.into_owned(),
        profile.covariance.into_owned(),
        profile.caps.to_vec(),
    ];
    Ok(parts.map(|part| vector(py, part)))
}

#[pyfunction]
pub fn score_profile<'py>(
    py: Python<'py>,
    parts: [Array<'py>; 5],
    tail: &str,
    rows: Array<'py>,
    alpha: f64,
    critical: [f64; 2],
) -> PyResult<Matrix<'py>> {
    let [slots, thresholds, coefficients, covariance, caps] = parts.each_ref().map(Array::cells);
    let slot = |&[first, levels, centre, factor]: &[f64; 4]| Slot {
        first: first as usize,
        levels: levels as usize,
        centre,
        factor,
    };
    let (cells, count, side) = (rows.cells(), rows.shape().0, side(tail)?);
    let scores = run(py, || {
        let profile = Profile {
            slots: slots.as_chunks().0.iter().map(slot).collect(),
            thresholds: thresholds.into(),
            coefficients: coefficients.into(),
            covariance: covariance.into(),
            caps: [caps[0], caps[1]],
            side,
        };
        profile.score(cells, count, alpha, critical)
    })?;
    matrix(py, scores.into_flattened(), (count, 5))
}
