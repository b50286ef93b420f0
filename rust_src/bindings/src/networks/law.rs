//! The law of a max-linear model, built once and asked many times.

use numpy::Element;
use pyo3::prelude::*;
use tailcausal_core::Result;
use tailcausal_core::networks::Edge;
use tailcausal_core::networks::model::calibration::{Calibration, tolerance};
use tailcausal_core::networks::model::independence::Connection;
use tailcausal_core::networks::model::{self, Cells, Draws, Noise, Rows};
use tailcausal_core::networks::scale::Scale;
use tailcausal_core::runtime::memory;
use tailcausal_core::tropical::TOLERANCE;

use super::SCALES;
use crate::arrays::{Array, Column, Matrix, Vector, matrix, table, vector};
use crate::call::{choose, run};

type Linked = Option<([usize; 2], [usize; 2], Option<usize>)>;
type Drawn<'py> = (Matrix<'py>, f64, bool);
type Causes<'py> = ([Vector<'py>; 4], Vec<Vec<usize>>, f64, bool);

/// The attributes of Python's `Parameters`.
#[derive(FromPyObject)]
struct Parameters<'py> {
    ends: Array<'py, i64>,
    weights: Column<'py>,
    scales: Column<'py>,
    alpha: f64,
    noise: f64,
    scale: String,
    signed: bool,
    held: Vec<(usize, f64)>,
    calibration: Option<Array<'py>>,
}

/// Rows to score, in the layout that they came in.
#[derive(FromPyObject)]
enum Batch<'py> {
    ByRow(Array<'py>),
    ByColumn(Vec<Column<'py>>),
}

impl Batch<'_> {
    fn with_cells<T>(&self, work: impl FnOnce(Cells) -> T) -> T {
        match self {
            Self::ByRow(cells) => work(Cells::ByRow(cells.cells())),
            Self::ByColumn(arrays) => work(Cells::ByColumn(&table(arrays))),
        }
    }
}

#[pyclass(frozen, module = "tailcausal._core.networks")]
pub struct Law {
    law: model::Law,
    calibration: Option<Calibration>,
    tolerance: f64,
    scale: Scale,
    signed: bool,
}

impl Law {
    fn read<'a>(&self, cells: Cells<'a>) -> Rows<'a> {
        Rows {
            cells,
            scale: self.scale,
            signed: self.signed,
        }
    }

    fn rows<'a>(&self, cells: &'a Array<'_>) -> Rows<'a> {
        self.read(Cells::ByRow(cells.cells()))
    }

    /// Runs a kernel whose row-major result has a column for each node.
    fn by_node<'py, T: Element>(
        &self,
        py: Python<'py>,
        kernel: impl FnOnce() -> Result<Vec<T>> + Send,
    ) -> PyResult<Matrix<'py, T>> {
        let cells = run(py, kernel)?;
        let shape = (cells.len() / self.law.width(), self.law.width());
        matrix(py, cells, shape)
    }

    fn score<'py, T: Element>(
        &self,
        py: Python<'py>,
        batch: &Batch<'_>,
        kernel: impl FnOnce(Rows) -> Result<Vec<T>> + Send,
    ) -> PyResult<Matrix<'py, T>> {
        batch.with_cells(|cells| self.by_node(py, || kernel(self.read(cells))))
    }

    fn draw_given(&self, event: Rows, count: usize, seed: u64) -> Result<Draws> {
        match &self.calibration {
            Some(fitted) => fitted.sample_given(&self.law, event, count, seed),
            None => self.law.sample_given(event, count, seed),
        }
    }

    fn drawn<'py>(&self, py: Python<'py>, draws: Draws) -> PyResult<Drawn<'py>> {
        let shape = (draws.cells.len() / self.law.width(), self.law.width());
        let cells = matrix(py, draws.cells, shape)?;
        Ok((cells, draws.distance, draws.is_approximate))
    }
}

fn linked(connection: Option<Connection>) -> Linked {
    connection.map(|found| (found.ends, found.sources, found.collider))
}

#[pymethods]
impl Law {
    #[staticmethod]
    fn network(py: Python<'_>, parameters: Parameters<'_>) -> PyResult<Self> {
        let Parameters {
            alpha,
            noise,
            signed,
            ref held,
            ..
        } = parameters;
        let (ends, scale) = (parameters.ends.cells(), choose(&parameters.scale, &SCALES)?);
        let (weights, scales) = (parameters.weights.cells(), parameters.scales.cells());
        let records = parameters.calibration.as_ref().map(Array::cells);
        run(py, || {
            let pairs = ends.as_chunks().0.iter();
            let edges = memory::collect(pairs.map(|&[from, to]| (from as usize, to as usize)))?;
            let observed = model::Law::network(&edges, weights, scales, alpha)?;
            let mut settings = memory::filled(scales.len(), f64::NAN)?;
            for &(node, value) in held {
                settings[node] = scale.log(value);
            }
            let law = if held.is_empty() {
                observed.clone()
            } else {
                observed.holding(&settings)?
            };
            let calibration =
                records.map(|records| Calibration::new(observed, records, noise, settings));
            Ok(Self {
                law,
                calibration: calibration.transpose()?,
                tolerance: tolerance(noise),
                scale,
                signed,
            })
        })
    }

    #[staticmethod]
    fn factor_model(
        py: Python<'_>,
        loadings: Array<'_>,
        scales: Column<'_>,
        alpha: f64,
    ) -> PyResult<Self> {
        let (loadings, scales) = (loadings.cells(), scales.cells());
        Ok(Self {
            law: run(py, || model::Law::factor_model(loadings, scales, alpha))?,
            calibration: None,
            tolerance: tolerance(0.0),
            scale: Scale::Measured,
            signed: false,
        })
    }

    fn minimal_edges(&self, py: Python<'_>) -> PyResult<Vec<Edge>> {
        run(py, || self.law.dag().minimal_edges(TOLERANCE))
    }

    fn log_margins<'py>(&self, py: Python<'py>) -> PyResult<Vector<'py>> {
        Ok(vector(py, run(py, || self.law.log_margins())?))
    }

    fn shares<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        self.by_node(py, || self.law.shares())
    }

    fn tail_dependence<'py>(&self, py: Python<'py>) -> PyResult<Matrix<'py>> {
        self.by_node(py, || self.law.tail_dependence())
    }

    fn exponent<'py>(&self, py: Python<'py>, rows: Batch<'py>) -> PyResult<Vector<'py>> {
        let found = rows.with_cells(|cells| run(py, || self.law.exponent(cells, self.scale)));
        Ok(vector(py, found?))
    }

    fn tail_dependence_function<'py>(
        &self,
        py: Python<'py>,
        rows: Batch<'py>,
    ) -> PyResult<Vector<'py>> {
        let found = rows.with_cells(|cells| run(py, || self.law.tail_dependence_function(cells)));
        Ok(vector(py, found?))
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        sigma: f64,
        missing: f64,
        seed: u64,
    ) -> PyResult<Matrix<'py>> {
        let noise = Noise { sigma, missing };
        self.by_node(py, || match &self.calibration {
            Some(fitted) => fitted.sample(count, noise, self.scale, seed),
            None => self.law.sample(count, noise, self.scale, seed),
        })
    }

    fn sample_given<'py>(
        &self,
        py: Python<'py>,
        event: Column<'py>,
        count: usize,
        seed: u64,
    ) -> PyResult<Drawn<'py>> {
        let event = self.rows(&event);
        self.drawn(py, run(py, || self.draw_given(event, count, seed))?)
    }

    fn predict<'py>(&self, py: Python<'py>, rows: Batch<'py>, level: f64) -> PyResult<Matrix<'py>> {
        self.score(py, &rows, |rows| match &self.calibration {
            Some(fitted) => fitted.predict(rows, level),
            None => self.law.predict(rows, level),
        })
    }

    fn explain<'py>(
        &self,
        py: Python<'py>,
        rows: Batch<'py>,
        labels: Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if let Ok(numbers) = labels.extract::<Array<f32>>() {
            let numbers = numbers.cells();
            let found = self.score(py, &rows, |rows| {
                self.law.explain(rows, self.tolerance, numbers)
            });
            return found.map(Bound::into_any);
        }
        let codes = labels.extract::<Array<i16>>()?;
        let codes = codes.cells();
        let found = self.score(py, &rows, |rows| {
            self.law.explain(rows, self.tolerance, codes)
        });
        found.map(Bound::into_any)
    }

    fn root_causes<'py>(&self, py: Python<'py>, event: Column<'py>) -> PyResult<Causes<'py>> {
        let event = self.rows(&event);
        let found = run(py, || self.law.root_causes(event, self.tolerance))?;
        let vectors = [
            found.bounds,
            found.probabilities,
            found.surprises,
            found.projected,
        ];
        let vectors = vectors.map(|values| vector(py, values));
        Ok((vectors, found.hits, found.distance, found.is_approximate))
    }

    fn counterfactual<'py>(
        &self,
        py: Python<'py>,
        event: Column<'py>,
        settings: Column<'py>,
        count: usize,
        seeds: (u64, u64),
    ) -> PyResult<Drawn<'py>> {
        let (event, settings) = (self.rows(&event), self.rows(&settings));
        let draws = run(py, || {
            let mut draws = self.draw_given(event, count, seeds.0)?;
            (self.law).counterfactual(&mut draws.cells, settings, self.tolerance, seeds.1)?;
            Ok(draws)
        });
        self.drawn(py, draws?)
    }

    fn connection_in_dag(
        &self,
        py: Python<'_>,
        a: Vec<usize>,
        b: Vec<usize>,
        given: Vec<usize>,
    ) -> PyResult<Linked> {
        run(py, || self.law.connection_in_dag([&a, &b], &given)).map(linked)
    }

    fn connection_with_weights(
        &self,
        py: Python<'_>,
        a: Vec<usize>,
        b: Vec<usize>,
        given: Vec<usize>,
    ) -> PyResult<Linked> {
        run(py, || self.law.connection_with_weights([&a, &b], &given)).map(linked)
    }

    fn connection_in_context(
        &self,
        py: Python<'_>,
        a: Vec<usize>,
        b: Vec<usize>,
        event: Column<'_>,
    ) -> PyResult<Linked> {
        let event = self.rows(&event);
        run(py, || self.law.connection_in_context([&a, &b], event)).map(linked)
    }
}
