//! Auto-tuned QTree: the level at which trees from subsamples agree best.

use rand::RngExt;

use super::row_sets::take;
use super::support::{mostly_fitted, unless_unusable, work};
use super::{Learner, borrowed, least, scores};
use crate::columns::common_length;
use crate::networks::Edge;
use crate::networks::arborescence::arborescence;
use crate::networks::recovery::Relation;
use crate::runtime::{memory, parallel, random};
use crate::{Result, ensure};

/// The levels that are tried.
pub const LEVELS: [f64; 9] = [0.7, 0.725, 0.75, 0.775, 0.8, 0.825, 0.85, 0.875, 0.9];
const SUBSAMPLE_SHARE: f64 = 0.75;

/// The outcome of tuning.
#[derive(Debug, Clone, PartialEq)]
pub struct Tuned {
    /// The least variable consensus tree.
    pub edges: Vec<Edge>,
    /// Its level.
    pub level: f64,
    /// The variability at each of [`LEVELS`].
    pub variability: Vec<f64>,
    /// The fits, over all levels, that gave no tree.
    pub failed: usize,
}

/// Fits QTree to the same subsamples at each level. The learner gives the root and allowed edges.
pub fn autotune(logs: &[&[f64]], learner: &Learner, subsamples: usize, seed: u64) -> Result<Tuned> {
    let (nodes, rows) = (logs.len(), common_length(logs)?);
    learner.check(nodes)?;
    ensure!(nodes > 1, "a tree needs two columns");
    // The trees are many small vectors, so make sure first that all of them fit.
    memory::with_capacity::<Edge>(subsamples.saturating_mul(LEVELS.len() * (nodes + 2)))?;
    let fits = parallel::map(subsamples, work(logs, subsamples), |index| {
        let drawn = subsample(rows, random::stream(seed, index))?;
        let costs = scores::qtree(&borrowed(&take(logs, &drawn)?), LEVELS)?;
        let tree = |level: usize| {
            let costs = memory::collect(costs.iter().map(|by_level| by_level[level]))?;
            unless_unusable(arborescence(learner.restrict(costs), learner.root))
        };
        (0..LEVELS.len()).map(tree).collect::<Result<Vec<_>>>()
    })?;
    let work = LEVELS.len() * subsamples * nodes * nodes;
    let mut by_level = parallel::map(LEVELS.len(), work, |level| {
        let trees = memory::collect(fits.iter().filter_map(|fit| fit[level].as_deref()))?;
        mostly_fitted(subsamples - trees.len(), subsamples)?;
        let edges = consensus(&trees, learner, nodes)?;
        Ok((variability(&trees, &edges, nodes)?, edges))
    })?;
    let variability = Vec::from_iter(by_level.iter().map(|level| level.0));
    let best = least(variability.iter().copied().enumerate()).map_or(0, |best| best.0);
    Ok(Tuned {
        edges: by_level.swap_remove(best).1,
        level: LEVELS[best],
        variability,
        failed: fits.iter().flatten().filter(|fit| fit.is_none()).count(),
    })
}

/// Knuth's selection sampling, which keeps the rows in order.
fn subsample(rows: usize, mut random: random::Generator) -> Result<Vec<u32>> {
    let size = (SUBSAMPLE_SHARE * rows as f64).round_ties_even() as usize;
    let mut drawn = memory::zeros(size + 1)?;
    let mut count = 0;
    for row in 0..rows {
        drawn[count] = row as u32;
        count += usize::from(random.random_range(0..rows - row) < size - count);
    }
    drawn.truncate(size);
    Ok(drawn)
}

fn consensus(trees: &[&[Edge]], learner: &Learner, nodes: usize) -> Result<Vec<Edge>> {
    let mut costs = memory::zeros::<f64>(nodes * nodes)?;
    for &(from, to) in trees.iter().copied().flatten() {
        costs[from * nodes + to] -= 1.0;
    }
    arborescence(learner.restrict(costs), learner.root)
}

/// The mean distance of the trees from their consensus, in edges and in paths.
fn variability(trees: &[&[Edge]], consensus: &[Edge], nodes: usize) -> Result<f64> {
    let edges = Relation::new(nodes, consensus)?;
    let paths = edges.reachability()?;
    let distance = |tree: &Relation, consensus: &Relation| {
        let counts = tree.overlap(consensus);
        (counts.estimated + counts.actual - 2 * counts.shared) as f64 / counts.actual as f64
    };
    let mut total = 0.0;
    for tree in trees {
        let tree = Relation::new(nodes, tree)?;
        total += distance(&tree, &edges) + distance(&tree.reachability()?, &paths);
    }
    Ok(total / trees.len() as f64)
}
