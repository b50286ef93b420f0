//! Passes over raw columns, for the input module.

use pyo3::prelude::*;
use tailcausal_core::columns;

use crate::arrays::{Array, Column, Matrix, Vector, matrix, table, vector};
use crate::call::run;

crate::exports!(
    count_nonfinite,
    transpose,
    interleave,
    factorize,
    recode,
    threads
);

#[pyfunction]
fn threads() -> usize {
    tailcausal_core::runtime::parallel::threads()
}

#[pyfunction]
fn count_nonfinite(py: Python<'_>, values: Column<'_>) -> (usize, usize) {
    let values = values.cells();
    py.detach(|| columns::count_nonfinite(values))
}

#[derive(FromPyObject)]
enum Floats<'py> {
    Double(Array<'py, f64>),
    Single(Array<'py, f32>),
}

#[pyfunction]
fn transpose<'py>(py: Python<'py>, cells: Floats<'py>) -> PyResult<Matrix<'py>> {
    fn of<'py, T>(py: Python<'py>, array: Array<'py, T>) -> PyResult<Matrix<'py>>
    where
        T: numpy::Element + Copy + Into<f64>,
    {
        let (cells, (rows, width)) = (array.cells(), array.shape());
        matrix(
            py,
            run(py, || columns::transpose(cells, width))?,
            (width, rows),
        )
    }
    match cells {
        Floats::Double(array) => of(py, array),
        Floats::Single(array) => of(py, array),
    }
}

#[pyfunction]
fn interleave<'py>(py: Python<'py>, columns: Vec<Column<'py>>) -> PyResult<Matrix<'py>> {
    let columns = table(&columns);
    let cells = run(py, || columns::interleave(&columns))?;
    let rows = cells.len() / columns.len().max(1);
    matrix(py, cells, (rows, columns.len()))
}

#[pyfunction]
fn recode<'py>(
    py: Python<'py>,
    codes: Array<'py, i32>,
    places: Array<'py, i32>,
) -> PyResult<Vector<'py, i32>> {
    let (codes, places) = (codes.cells(), places.cells());
    Ok(vector(py, run(py, || columns::recode(codes, places))?))
}

#[pyfunction]
fn factorize<'py>(
    py: Python<'py>,
    records: Array<'py, u8>,
    width: usize,
) -> PyResult<(Vector<'py, i32>, Vector<'py, i64>)> {
    let records = records.cells();
    let (codes, first_rows) = run(py, || columns::factorize(records, width))?;
    Ok((vector(py, codes), vector(py, first_rows)))
}
