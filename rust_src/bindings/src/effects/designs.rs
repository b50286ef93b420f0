//! Simulated studies.

use pyo3::prelude::*;
use tailcausal_core::effects::designs::{Design, Family, Growth};

use crate::arrays::{Vector, vector};
use crate::call::{choose, run};

const FAMILIES: &[(&str, Family)] = &[
    ("student", Family::Student),
    ("normal", Family::Normal),
    ("frechet", Family::Frechet),
    ("lomax", Family::Lomax),
    ("weibull", Family::Weibull),
];
const GROWTHS: &[(&str, Growth)] = &[
    ("constant", Growth::Constant),
    ("linear", Growth::Linear),
    ("exponential", Growth::Exponential),
];

/// The fields of `tailcausal.effects._designs._Design`.
type Fields = (String, String, [f64; 3], [f64; 3], Vec<[f64; 2]>);

/// The outcome, the arms, the propensity and the covariates.
#[pyfunction]
pub fn draw_design(
    py: Python<'_>,
    design: Fields,
    rows: usize,
    seed: u64,
) -> PyResult<(Vector<'_>, Vector<'_, i64>, Vector<'_>, Vec<Vector<'_>>)> {
    let (family, growth, control, treated, slopes) = design;
    let design = Design {
        family: choose(&family, FAMILIES)?,
        growth: choose(&growth, GROWTHS)?,
        arms: [control, treated],
        slopes: &slopes,
    };
    let draws = run(py, || design.draw(rows, seed))?;
    let covariates = draws.covariates.into_iter();
    Ok((
        vector(py, draws.outcome),
        vector(py, draws.arms),
        vector(py, draws.propensity),
        covariates.map(|column| vector(py, column)).collect(),
    ))
}
