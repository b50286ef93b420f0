//! From columns of data to a graph and its weights.

pub mod autotune;
mod correlation;
pub mod dependence;
pub mod factors;
mod gaps;
pub mod logs;
pub(super) mod order_statistics;
mod parents;
mod row_sets;
pub mod scores;
pub mod support;
pub mod weights;

use super::Edge;
use super::arborescence::{arborescence, forest};
use crate::{Result, ensure};
use order_statistics::quantile;
use scores::Score;

/// What kind of graph to learn, and how.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    /// The best tree for a score. The pooled score gives a forest where no tree is allowed.
    Tree(Score),
    /// A DAG, from a causal order and a greedy choice of parents.
    Dag,
}

/// A method, with what is known of the graph beforehand.
#[derive(Debug, Clone, Copy)]
pub struct Learner<'a> {
    /// What to learn.
    pub method: Method,
    /// The root of a tree, if it is known.
    pub root: Option<usize>,
    /// Whether each edge may be used, as a row-major matrix.
    pub allowed: &'a [bool],
}

impl Learner<'_> {
    /// The edges of the graph, in order of their source.
    pub fn learn(&self, logs: &[&[f64]]) -> Result<Vec<Edge>> {
        self.check(logs.len())?;
        let Method::Tree(score) = self.method else {
            return parents::learn_dag(logs, self.allowed);
        };
        let costs = self.restrict(score.costs(logs)?);
        match score {
            Score::Pooled => forest(costs, self.root),
            // Symmetric costs cannot choose a root.
            Score::Correlation if self.root.is_none() => arborescence(costs, largest(logs)?),
            _ => arborescence(costs, self.root),
        }
    }

    fn check(&self, nodes: usize) -> Result<()> {
        ensure!(
            self.allowed.len() == nodes * nodes,
            "allowed must have one entry for each pair of columns"
        );
        Ok(())
    }

    fn restrict(&self, mut costs: Vec<f64>) -> Vec<f64> {
        for (cost, &is_allowed) in costs.iter_mut().zip(self.allowed) {
            *cost = if is_allowed { *cost } else { f64::INFINITY };
        }
        costs
    }
}

/// The column with the largest 0.9 quantile: on a river, the outlet.
fn largest(logs: &[&[f64]]) -> Result<Option<usize>> {
    let mut best = (f64::NEG_INFINITY, None);
    for (index, column) in logs.iter().enumerate() {
        let size = quantile(column, 0.9)?;
        if size > best.0 {
            best = (size, Some(index));
        }
    }
    Ok(best.1)
}

/// The first of the items with the least value.
fn least<T>(items: impl Iterator<Item = (T, f64)>) -> Option<(T, f64)> {
    items.reduce(|best, item| if item.1 < best.1 { item } else { best })
}

/// Borrows owned columns as a table.
fn borrowed(columns: &[Vec<f64>]) -> Vec<&[f64]> {
    columns.iter().map(Vec::as_slice).collect()
}
