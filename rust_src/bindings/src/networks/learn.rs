//! Learning a graph and its weights.

use pyo3::prelude::*;
use tailcausal_core::networks::Edge;
use tailcausal_core::networks::dag::Dag;
use tailcausal_core::networks::learn::logs as scales;
use tailcausal_core::networks::learn::scores::Score;
use tailcausal_core::networks::learn::weights::{self, Estimator};
use tailcausal_core::networks::learn::{
    Learner, Method, autotune as tuning, dependence, factors, support,
};
use tailcausal_core::networks::model::calibration;
use tailcausal_core::runtime::memory;

use super::SCALES;
use crate::arrays::{Array, Column, Matrix, Vector, matrix, table, vector};
use crate::call::{choose, run};

const ESTIMATORS: [(&str, Estimator); 2] = [
    ("quantile", Estimator::Quantile),
    ("minimum", Estimator::Minimum),
];

/// The edges, their level, each level with its variability, and the failed fits.
type Tuning = (Vec<Edge>, f64, Vec<(f64, f64)>, usize);

fn score(name: &str, level: f64) -> PyResult<Score> {
    let scores = [
        ("pooled", Score::Pooled),
        ("qtree", Score::QTree(level)),
        ("correlation", Score::Correlation),
    ];
    choose(name, &scores)
}

/// The attributes of Python's `Learner`.
#[derive(FromPyObject)]
pub struct Settings<'py> {
    method: String,
    level: f64,
    root: Option<usize>,
    allowed: Array<'py, bool>,
}

impl Settings<'_> {
    fn learner(&self) -> PyResult<Learner<'_>> {
        Ok(Learner {
            method: match self.method.as_str() {
                "dag" => Method::Dag,
                name => Method::Tree(score(name, self.level)?),
            },
            root: self.root,
            allowed: self.allowed.cells(),
        })
    }
}

#[pyfunction]
pub fn ranges<'py>(
    py: Python<'py>,
    columns: Vec<Column<'py>>,
    scale: &str,
) -> PyResult<Matrix<'py>> {
    let (columns, scale) = (table(&columns), choose(scale, &SCALES)?);
    let ranges = run(py, || scales::ranges(&columns, scale))?;
    matrix(py, ranges.into_flattened(), (columns.len(), 2))
}

#[pyfunction]
pub fn skews<'py>(py: Python<'py>, columns: Vec<Column<'py>>) -> PyResult<Vector<'py>> {
    let columns = table(&columns);
    Ok(vector(py, run(py, || scales::skews(&columns))?))
}

#[pyfunction]
pub fn logs<'py>(
    py: Python<'py>,
    columns: Vec<Column<'py>>,
    scale: &str,
) -> PyResult<(Matrix<'py>, Vector<'py>, usize)> {
    let (columns, scale) = (table(&columns), choose(scale, &SCALES)?);
    let logs = run(py, || scales::logs(&columns, scale))?;
    let shape = (columns.len(), logs.cells.len() / columns.len().max(1));
    Ok((
        matrix(py, logs.cells, shape)?,
        vector(py, logs.floors),
        logs.dry,
    ))
}

#[pyfunction]
pub fn related<'py>(
    py: Python<'py>,
    logs: Vec<Column<'py>>,
    dated: bool,
) -> PyResult<Matrix<'py, bool>> {
    let logs = table(&logs);
    let related = run(py, || dependence::related(&logs, dated))?;
    matrix(py, related, (logs.len(), logs.len()))
}

#[pyfunction]
pub fn costs<'py>(
    py: Python<'py>,
    logs: Vec<Column<'py>>,
    method: &str,
    level: f64,
) -> PyResult<Matrix<'py>> {
    let (logs, score) = (table(&logs), score(method, level)?);
    matrix(
        py,
        run(py, || score.costs(&logs))?,
        (logs.len(), logs.len()),
    )
}

#[pyfunction]
pub fn learn(py: Python<'_>, logs: Vec<Column<'_>>, learner: Settings<'_>) -> PyResult<Vec<Edge>> {
    let (logs, learner) = (table(&logs), learner.learner()?);
    run(py, || learner.learn(&logs))
}

#[pyfunction]
pub fn autotune(
    py: Python<'_>,
    logs: Vec<Column<'_>>,
    learner: Settings<'_>,
    subsamples: usize,
    seed: u64,
) -> PyResult<Tuning> {
    let (logs, learner) = (table(&logs), learner.learner()?);
    let tuned = run(py, || tuning::autotune(&logs, &learner, subsamples, seed))?;
    let variability = tuning::LEVELS.into_iter().zip(tuned.variability).collect();
    Ok((tuned.edges, tuned.level, variability, tuned.failed))
}

#[pyfunction]
pub fn edge_support<'py>(
    py: Python<'py>,
    logs: Vec<Column<'_>>,
    learner: Settings<'_>,
    events: Option<Array<'_, usize>>,
    resamples: usize,
    seed: u64,
) -> PyResult<(Matrix<'py>, usize)> {
    let (logs, learner) = (table(&logs), learner.learner()?);
    let events = events.as_ref().map(Array::cells);
    let found = run(py, || {
        support::edge_support(&logs, &learner, events, resamples, seed)
    })?;
    Ok((
        matrix(py, found.shares, (logs.len(), logs.len()))?,
        found.failed,
    ))
}

#[pyfunction]
pub fn fit<'py>(
    py: Python<'py>,
    logs: Vec<Column<'py>>,
    edges: Vec<Edge>,
    estimator: &str,
    alpha: Option<f64>,
) -> PyResult<(Vector<'py>, Vector<'py>, f64, f64)> {
    let (logs, estimator) = (table(&logs), choose(estimator, &ESTIMATORS)?);
    let fit = run(py, || weights::fit(&logs, &edges, estimator, alpha))?;
    Ok((
        vector(py, fit.weights),
        vector(py, fit.scales),
        fit.alpha,
        fit.noise,
    ))
}

#[pyfunction]
pub fn calibrate<'py>(
    py: Python<'py>,
    logs: Vec<Column<'py>>,
    floors: Column<'py>,
    edges: Vec<Edge>,
    weights: Column<'py>,
    alpha: f64,
    noise: f64,
) -> PyResult<Matrix<'py>> {
    let (logs, floors, weights) = (table(&logs), floors.cells(), weights.cells());
    let records = run(py, || {
        let weights = memory::collect(weights.iter().map(|weight| weight.ln()))?;
        calibration::fit(
            &logs,
            floors,
            &Dag::new(logs.len(), &edges, &weights)?,
            alpha,
            noise,
        )
    })?;
    matrix(py, records, (logs.len(), calibration::RECORD))
}

#[pyfunction]
pub fn factor_loadings<'py>(
    py: Python<'py>,
    columns: Vec<Column<'py>>,
    count: usize,
) -> PyResult<(Matrix<'py>, usize)> {
    let columns = table(&columns);
    let (loadings, rows) = run(py, || factors::loadings(&columns, count))?;
    Ok((matrix(py, loadings, (count, columns.len()))?, rows))
}
