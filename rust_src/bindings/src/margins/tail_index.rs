//! Tail indices and the survival copula.

use pyo3::prelude::*;
use tailcausal_core::margins::top::Side;
use tailcausal_core::margins::{copula, hill as core};

use crate::arrays::{Column, Matrix, Vector, matrix, vector};
use crate::call::{choose, run};

crate::exports!(hill, compare_shapes, survival_copula);

/// The end that a tail's name stands for.
pub fn side(tail: &str) -> PyResult<Side> {
    choose(tail, &[("upper", Side::Upper), ("lower", Side::Lower)])
}

/// The shape, threshold, rows and `k`, and the two axes of the curve of estimates.
type Estimate<'py> = (f64, f64, usize, usize, Vector<'py, i64>, Vector<'py>);

fn estimate(py: Python<'_>, found: core::Hill) -> Estimate<'_> {
    let (ks, shapes) = (vector(py, found.ks), vector(py, found.shapes));
    (
        found.shape,
        found.threshold,
        found.rows,
        found.k,
        ks,
        shapes,
    )
}

#[pyfunction]
fn hill<'py>(
    py: Python<'py>,
    values: Column<'py>,
    tail: &str,
    k: Option<usize>,
) -> PyResult<Estimate<'py>> {
    let (values, side) = (values.cells(), side(tail)?);
    Ok(estimate(py, run(py, || core::hill(values, side, k))?))
}

#[pyfunction]
fn compare_shapes<'py>(
    py: Python<'py>,
    x: Column<'py>,
    y: Column<'py>,
    tail: &str,
    k: usize,
) -> PyResult<(f64, [Estimate<'py>; 2], Matrix<'py>)> {
    let (series, side) = ([x.cells(), y.cells()], side(tail)?);
    let found = run(py, || core::compare(series, side, k))?;
    let shape = (found.path.len(), 3);
    Ok((
        found.statistic,
        found.estimates.map(|found| estimate(py, found)),
        matrix(py, found.path.into_flattened(), shape)?,
    ))
}

#[pyfunction]
fn survival_copula<'py>(
    py: Python<'py>,
    x: Column<'py>,
    y: Column<'py>,
    u: Column<'py>,
    v: Column<'py>,
    grid: bool,
) -> PyResult<Vector<'py>> {
    let (x, y, levels) = (x.cells(), y.cells(), [u.cells(), v.cells()]);
    let shares = run(py, || copula::survival_copula(x, y, levels, grid))?;
    Ok(vector(py, shares))
}
