//! Graphs that need no data: the cheapest tree, and the comparison of two.

use pyo3::prelude::*;
use tailcausal_core::networks::{Edge, arborescence as trees, recovery};
use tailcausal_core::runtime::memory;

use crate::arrays::Array;
use crate::call::run;

#[pyfunction]
pub fn arborescence(py: Python<'_>, costs: Array<'_>, root: Option<usize>) -> PyResult<Vec<Edge>> {
    let costs = costs.cells();
    run(py, || {
        trees::arborescence(memory::collect(costs.iter().copied())?, root)
    })
}

#[pyfunction]
pub fn compare(
    py: Python<'_>,
    nodes: usize,
    estimate: Vec<Edge>,
    truth: Vec<Edge>,
) -> PyResult<[[usize; 4]; 2]> {
    let overlaps = run(py, || recovery::compare(nodes, &estimate, &truth))?;
    Ok(overlaps.map(|counts| {
        [
            counts.estimated,
            counts.actual,
            counts.shared,
            counts.differing,
        ]
    }))
}
