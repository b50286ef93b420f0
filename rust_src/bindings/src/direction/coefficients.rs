//! The coefficient for a pair, a table, lags, windows and resamples.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use tailcausal_core::direction::{self as core, TieRule, order, through_time};

use crate::arrays::{Array, Column, Matrix, matrix, table};
use crate::call::{choose, run};

const TIES: [(&str, TieRule); 3] = [
    ("split", TieRule::Split),
    ("average", TieRule::Average),
    ("first", TieRule::First),
];

/// The tuple `(k, tail, ties)`.
pub struct Settings(pub core::Settings);

impl<'py> FromPyObject<'_, 'py> for Settings {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (k, tail, ties): (Option<usize>, PyBackedStr, PyBackedStr) = object.extract()?;
        let (tail, ties) = (super::tail(&tail)?, choose(&ties, &TIES)?);
        Ok(Self(core::Settings { k, tail, ties }))
    }
}

#[pyfunction]
pub fn default_k(rows: usize) -> usize {
    core::default_k(rows)
}

/// The coefficient, the number of extremes used, the number of rows, and `k`.
type Found = (f64, f64, usize, usize);

fn figures(found: core::Coefficient) -> Found {
    (found.value, found.extremes, found.rows, found.k)
}

#[pyfunction]
pub fn ctc(py: Python<'_>, x: Column<'_>, y: Column<'_>, settings: Settings) -> PyResult<Found> {
    let (x, y) = (x.cells(), y.cells());
    run(py, || core::ctc(x, y, settings.0)).map(figures)
}

#[pyfunction]
pub fn both_ways(
    py: Python<'_>,
    x: Column<'_>,
    y: Column<'_>,
    settings: Settings,
) -> PyResult<(Found, Found)> {
    let (x, y) = (x.cells(), y.cells());
    Ok(run(py, || core::both_ways(x, y, settings.0))?
        .map(figures)
        .into())
}

#[pyfunction]
pub fn ctc_matrix<'py>(
    py: Python<'py>,
    columns: Vec<Column<'py>>,
    settings: Settings,
) -> PyResult<(Matrix<'py>, [usize; 2], usize)> {
    let columns = table(&columns);
    let found = run(py, || core::matrix::matrix(&columns, settings.0))?;
    let values = matrix(py, found.values, (columns.len(), columns.len()))?;
    Ok((values, found.rows, found.k))
}

#[pyfunction]
pub fn causal_order(
    py: Python<'_>,
    values: Array<'_>,
    preference: Vec<usize>,
    antisymmetric: bool,
) -> PyResult<Vec<(usize, f64)>> {
    let values = values.cells();
    run(py, || order::ease(values, &preference, antisymmetric))
}

/// A row for each pair of coefficients, with any figures that follow them.
fn pairs<const N: usize>(py: Python<'_>, pairs: Vec<[f64; N]>) -> PyResult<Matrix<'_>> {
    let shape = (pairs.len(), N);
    matrix(py, pairs.into_flattened(), shape)
}

/// Returns the coefficients, the number of rows at each lag, and `k`.
#[pyfunction]
pub fn lag_profile<'py>(
    py: Python<'py>,
    x: Column<'py>,
    y: Column<'py>,
    settings: Settings,
    max_lag: usize,
) -> PyResult<(Matrix<'py>, Vec<usize>, usize)> {
    let (x, y) = (x.cells(), y.cells());
    let found = run(py, || through_time::lag_profile(x, y, settings.0, max_lag))?;
    let values = found.iter().map(|pair| pair.map(|one| one.value));
    let rows = found.iter().map(|pair| pair[0].rows).collect();
    Ok((pairs(py, values.collect())?, rows, found[0][0].k))
}

#[pyfunction]
pub fn rolling<'py>(
    py: Python<'py>,
    x: Column<'py>,
    y: Column<'py>,
    settings: Settings,
    window: usize,
    step: usize,
) -> PyResult<Matrix<'py>> {
    let (x, y) = (x.cells(), y.cells());
    pairs(
        py,
        run(py, || through_time::rolling(x, y, settings.0, window, step))?,
    )
}

#[pyfunction]
pub fn block_bootstrap<'py>(
    py: Python<'py>,
    x: Column<'py>,
    y: Column<'py>,
    settings: Settings,
    block: usize,
    resamples: usize,
    seed: u64,
) -> PyResult<Matrix<'py>> {
    let (x, y) = (x.cells(), y.cells());
    let draw = || through_time::block_bootstrap(x, y, settings.0, block, resamples, seed);
    pairs(py, run(py, draw)?)
}
