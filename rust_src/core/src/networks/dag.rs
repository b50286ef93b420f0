//! A directed acyclic graph with logarithmic weights, and its heaviest paths.

use super::Edge;
use crate::runtime::{checkpoint, memory};
use crate::tropical::Real;
use crate::tropical::graph::{Graph, Sorted};
use crate::{Error, Result, ensure};

/// A weighted DAG that can be read in both directions.
#[derive(Debug, Clone)]
pub struct Dag {
    /// The edges that leave each node.
    pub children: Graph,
    /// The edges that enter each node.
    pub parents: Graph,
    /// Every node, with causes before their effects.
    pub order: Vec<usize>,
    place_in_order: Vec<usize>,
}

/// Which way to follow the edges.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Toward {
    /// Against them.
    Ancestors,
    /// Along them.
    Descendants,
}

impl Dag {
    /// Fails with the nodes of a cycle, if the edges have one.
    pub fn new(nodes: usize, edges: &[Edge], log_weights: &[f64]) -> Result<Self> {
        ensure!(edges.len() == log_weights.len(), "each edge needs a weight");
        let weighted = edges.iter().zip(log_weights);
        let children = Graph::new(nodes, weighted.clone().map(|(e, &w)| (e.0, e.1, w)))?;
        let parents = Graph::new(nodes, weighted.map(|(e, &w)| (e.1, e.0, w)))?;
        let order = match children.sorted()? {
            Sorted::Order(order) => order,
            Sorted::Cycle(cycle) => {
                let message = "the edges form a cycle through {}, in that order. A network has \
                               none, so remove one of those edges.";
                return Err(Error::at(message, cycle));
            }
        };
        let mut place_in_order = memory::zeros(nodes)?;
        (0..nodes).for_each(|place| place_in_order[order[place]] = place);
        Ok(Self {
            children,
            parents,
            order,
            place_in_order,
        })
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.order.len()
    }

    /// The edges that are heavier, by more than `margin`, than every other path between their ends.
    pub fn minimal_edges(&self, margin: f64) -> Result<Vec<Edge>> {
        let mut walk = Walk::new(self)?;
        let mut paths = memory::filled(self.nodes(), f64::NEG_INFINITY)?;
        let mut edges = memory::with_capacity(self.children.edges())?;
        for source in 0..self.nodes() {
            checkpoint()?;
            paths.fill(f64::NEG_INFINITY);
            walk.all(source, Toward::Descendants, |node, path| paths[node] = path);
            for edge in self.children.of(source) {
                let mut detours = self.parents.of(edge.node).iter();
                if detours.all(|last| {
                    last.node == source || edge.weight > paths[last.node] + last.weight + margin
                }) {
                    edges.push((source, edge.node));
                }
            }
        }
        Ok(edges)
    }
}

/// Finds one row or column of the Kleene star, at a cost that grows only with the nodes reached.
pub struct Walk<'a> {
    dag: &'a Dag,
    heaviest: Vec<f64>,
    /// A bit for each place in the causal order, set while its node waits for a visit.
    pending: Vec<u64>,
}

impl<'a> Walk<'a> {
    /// Space for any number of walks.
    pub fn new(dag: &'a Dag) -> Result<Self> {
        Ok(Self {
            dag,
            heaviest: memory::filled(dag.nodes(), f64::NEG_INFINITY)?,
            pending: memory::zeros(dag.nodes().div_ceil(64))?,
        })
    }

    /// Visits `start` and each node that a path joins to it, with the heaviest such path's weight.
    pub fn all(&mut self, start: usize, toward: Toward, mut visit: impl FnMut(usize, f64)) {
        self.pruned(start, toward, |node, path| {
            visit(node, path);
            true
        });
    }

    /// As [`Self::all`], but goes on from a node only if `visit` returns `true`.
    #[inline(always)]
    pub fn pruned(
        &mut self,
        start: usize,
        toward: Toward,
        mut visit: impl FnMut(usize, f64) -> bool,
    ) {
        let dag = self.dag;
        let (graph, is_reversed) = match toward {
            Toward::Ancestors => (&dag.parents, true),
            Toward::Descendants => (&dag.children, false),
        };
        let turn = |place: usize| match is_reversed {
            true => dag.nodes() - 1 - place,
            false => place,
        };
        // Nodes take their turns in causal order, so each path is final when it is visited.
        let (mut node, mut path, mut waiting) = (start, 0.0, 0);
        let mut word = turn(dag.place_in_order[start]) / 64;
        loop {
            if visit(node, path) {
                for link in graph.of(node) {
                    let place = turn(dag.place_in_order[link.node]);
                    let (bits, bit) = (&mut self.pending[place / 64], 1 << (place % 64));
                    waiting += usize::from(*bits & bit == 0);
                    *bits |= bit;
                    let known = &mut self.heaviest[link.node];
                    *known = known.larger(path + link.weight);
                }
            }
            if waiting == 0 {
                return;
            }
            while self.pending[word] == 0 {
                word += 1;
            }
            let bits = &mut self.pending[word];
            node = dag.order[turn(64 * word + bits.trailing_zeros() as usize)];
            (*bits, waiting) = (*bits & (*bits - 1), waiting - 1);
            path = std::mem::replace(&mut self.heaviest[node], f64::NEG_INFINITY);
        }
    }
}
