//! From series in time order to events.

use pyo3::prelude::*;
use tailcausal_core::networks::events;

use crate::arrays::{Array, Column, Matrix, Vector, matrix, table, vector};
use crate::call::run;

#[pyfunction]
pub fn peaks<'py>(
    py: Python<'py>,
    series: Vec<Column<'py>>,
    reach: usize,
    least_severity: f64,
) -> PyResult<Vector<'py, usize>> {
    let series = table(&series);
    Ok(vector(
        py,
        run(py, || events::peaks(&series, reach, least_severity))?,
    ))
}

#[pyfunction]
pub fn maxima<'py>(
    py: Python<'py>,
    series: Vec<Column<'py>>,
    peaks: Array<'py, usize>,
    reach: usize,
) -> PyResult<Matrix<'py>> {
    let (series, peaks) = (table(&series), peaks.cells());
    let maxima = run(py, || events::maxima(&series, peaks, reach))?;
    matrix(py, maxima, (series.len(), peaks.len()))
}
