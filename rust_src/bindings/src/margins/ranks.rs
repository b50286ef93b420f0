//! Ranks.

use pyo3::prelude::*;
use tailcausal_core::margins::rank::{self as core, Ties};
use tailcausal_core::margins::{sort, top};

use crate::arrays::{Column, Vector, vector};
use crate::call::{choose, run};

crate::exports!(rank, argsort, rises_and_falls);

const TIES: [(&str, Ties); 4] = [
    ("average", Ties::Average),
    ("first", Ties::First),
    ("min", Ties::Min),
    ("max", Ties::Max),
];

#[pyfunction]
fn rank<'py>(py: Python<'py>, values: Column<'py>, ties: &str) -> PyResult<Vector<'py>> {
    let (values, ties) = (values.cells(), choose(ties, &TIES)?);
    Ok(vector(py, run(py, || core::rank(values, ties))?))
}

#[pyfunction]
fn argsort<'py>(py: Python<'py>, values: Column<'py>) -> PyResult<Vector<'py, i64>> {
    let values = values.cells();
    Ok(vector(py, run(py, || sort::sorted_rows(values))?))
}

#[pyfunction]
fn rises_and_falls(py: Python<'_>, values: Column<'_>) -> bool {
    let values = values.cells();
    py.detach(|| top::rises_and_falls(values))
}
