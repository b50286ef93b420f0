//! The law of a max-linear model, and the questions that it answers.
//!
//! A network and a factor model are the same thing here: a DAG in which some nodes have a Fréchet
//! source. Everything is computed in logarithms, by passes along the edges.

pub mod calibration;
mod closed_forms;
mod conditioning;
mod contest;
mod counterfactual;
mod cover_search;
mod covers;
mod explain;
mod forecast;
pub mod independence;
mod rows;
mod sampling;
mod sweep;

pub use explain::RootCauses;
pub use rows::{Cells, Rows};
pub use sampling::{Draws, Noise};

use std::array::from_fn;

use super::Edge;
use super::dag::Dag;
use crate::runtime::memory;
use crate::tropical::{Matrix, MaxPlus, Real, kleene_star};
use crate::{Result, ensure};

/// The logarithm of zero: no edge, no source, or a dry reading.
const ZERO: f64 = f64::NEG_INFINITY;

/// A choice that the compiler makes with a mask. An `if` can become a choice between two
/// addresses, which stops it from vectorising.
#[inline(always)]
fn pick(condition: bool, chosen: f64, otherwise: f64) -> f64 {
    std::hint::select_unpredictable(condition, chosen, otherwise)
}

/// `X_j = max(Z_j, max_i X_i C[i, j])`, with independent Fréchet sources `Z`.
#[derive(Debug, Clone)]
pub struct Law {
    dag: Dag,
    /// Every edge with its weight, each after all the edges into its source.
    steps: Vec<(u32, u32, f64)>,
    /// Only the nodes before this can be observed. The rest are a factor model's sources.
    visible: usize,
    /// The scale of each node's source, or [`ZERO`] if it has none.
    scales: Vec<f64>,
    alpha: f64,
    /// What the held nodes deliver to each node in every event.
    floors: Vec<f64>,
}

impl Law {
    /// A network with these max-times weights, and a source of this scale at each node.
    pub fn network(edges: &[Edge], weights: &[f64], scales: &[f64], alpha: f64) -> Result<Self> {
        let logs = |values: &[f64]| memory::collect(values.iter().map(|value| value.ln()));
        Self::new(
            Dag::new(scales.len(), edges, &logs(weights)?)?,
            logs(scales)?,
            alpha,
        )
    }

    /// The network after an intervention. Where `held` is not NaN, it is the logarithm of a node's
    /// fixed value, which takes the place of its source and incoming edges.
    pub fn holding(&self, held: &[f64]) -> Result<Self> {
        ensure!(held.len() == self.dag.nodes(), "each node needs a setting");
        let kept = || {
            self.steps
                .iter()
                .filter(|step| held[step.1 as usize].is_nan())
        };
        let edges = memory::collect(kept().map(|step| (step.0 as usize, step.1 as usize)))?;
        let dag = Dag::new(
            held.len(),
            &edges,
            &memory::collect(kept().map(|step| step.2))?,
        )?;
        let scales = self.scales.iter().zip(held);
        let scales = scales.map(|(&scale, value)| if value.is_nan() { scale } else { ZERO });
        let law = Self::new(dag, memory::collect(scales)?, self.alpha)?;
        let mut floors = memory::collect(held.iter().map(|&value| ZERO.larger(value)))?;
        law.propagate(&mut floors);
        Ok(Self { floors, ..law })
    }

    /// A factor model `X_j = max_k Z_k B[k, j]`, for row-major loadings with a row per scale.
    pub fn factor_model(loadings: &[f64], scales: &[f64], alpha: f64) -> Result<Self> {
        let visible = loadings.len() / scales.len().max(1);
        let cells = || loadings.iter().enumerate().filter(|cell| *cell.1 > 0.0);
        let edges = cells().map(|(cell, _)| (visible + cell / visible, cell % visible));
        let weights = memory::collect(cells().map(|cell| *cell.1))?;
        let scales = memory::collect(std::iter::repeat_n(0.0, visible).chain(scales.to_vec()))?;
        let law = Self::network(&memory::collect(edges)?, &weights, &scales, alpha)?;
        Ok(Self { visible, ..law })
    }

    fn new(dag: Dag, scales: Vec<f64>, alpha: f64) -> Result<Self> {
        let mut steps = memory::with_capacity(dag.children.edges())?;
        for &to in &dag.order {
            let parents = dag.parents.of(to).iter();
            steps.extend(parents.map(|parent| (parent.node as u32, to as u32, parent.weight)));
        }
        Ok(Self {
            dag,
            steps,
            visible: scales.len(),
            floors: memory::filled(scales.len(), ZERO)?,
            scales,
            alpha,
        })
    }

    /// The graph, with logarithmic weights.
    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    /// The number of nodes that can be observed.
    pub fn width(&self) -> usize {
        self.visible
    }

    /// The nodes that results number as sources, from 0.
    fn sources(&self) -> std::ops::Range<usize> {
        let nodes = self.dag.nodes();
        if self.visible == nodes {
            0..nodes
        } else {
            self.visible..nodes
        }
    }

    #[inline(always)]
    fn has_source(&self, node: usize) -> bool {
        self.scales[node] > ZERO
    }

    /// Turns the value of each node's source into the value of the node, in row-major events.
    fn propagate(&self, events: &mut [f64]) {
        // An edge waits for the edge before it, but one event need not wait for another.
        for &(from, to, weight) in &self.steps {
            for values in events.chunks_exact_mut(self.scales.len()) {
                values[to as usize] = values[to as usize].larger(values[from as usize] + weight);
            }
        }
    }

    /// Turns upper limits on the nodes into the limit that they put on each node's source.
    #[inline(always)]
    fn residuate<const LANES: usize>(&self, limits: &mut [[f64; LANES]]) {
        for &(from, to, weight) in self.steps.iter().rev() {
            let (own, child) = (limits[from as usize], limits[to as usize]);
            limits[from as usize] =
                from_fn(|lane| own[lane].smaller(child[lane] - weight).unmasked());
        }
    }

    /// `ln (s / z)^α`: how likely a source is to be the one at its bound `z`.
    #[inline(always)]
    fn log_rate(&self, source: usize, bound: f64) -> f64 {
        self.alpha * (self.scales[source] - bound)
    }

    /// `ln B`: the heaviest path from each source to each visible node, row-major.
    pub fn log_loadings(&self) -> Result<Vec<f64>> {
        let (sources, width) = (self.sources(), self.visible);
        let mut edges = memory::filled(sources.len() * width, ZERO)?;
        for &(from, to, weight) in &self.steps {
            edges[(from as usize - sources.start) * width + to as usize] = weight;
        }
        match sources.start {
            0 => kleene_star::<f64, MaxPlus>(Matrix::new(&edges, width, width)?),
            _ => Ok(edges),
        }
    }
}
