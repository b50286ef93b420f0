//! The weights, source scales, tail index and noise level of a known graph.

use super::order_statistics::{quantile, sorted};
use super::row_sets::Cells;
use super::scores::LOW_LEVEL;
use crate::columns::common_length;
use crate::margins::quantile::of_sorted;
use crate::networks::dag::{Dag, Toward, Walk};
use crate::networks::{Edge, range};
use crate::runtime::{checkpoint, memory, parallel, simd};
use crate::tropical::graph::Link;
use crate::tropical::{self, MaxPlus, Real, TOLERANCE};
use crate::{Error, Result, ensure};

const LEVEL: f64 = 0.8;
const FAR_LEVEL: f64 = 1.0 - (1.0 - LEVEL) / 10.0;
/// The least share of a node's scale that its own source keeps.
const OWN_SHARE: f64 = 0.05;
const ROUNDING: f64 = 1e-12;

/// How the weight of an edge is estimated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Estimator {
    /// A low quantile of the ratio where the source is large, recentred for noise.
    Quantile,
    /// The least ratio in any row. It is exact without noise, and one noisy row ruins it.
    Minimum,
}

/// The parameters of a max-linear network.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// The weight of each edge, on the measured scale.
    pub weights: Vec<f64>,
    /// The Fréchet scale of each node's source.
    pub scales: Vec<f64>,
    /// The tail index.
    pub alpha: f64,
    /// The typical error of a node's logarithm, given its parents.
    pub noise: f64,
}

/// Fits the model on these edges. The tail index is estimated unless `alpha` fixes it.
pub fn fit(
    logs: &[&[f64]],
    edges: &[Edge],
    estimator: Estimator,
    alpha: Option<f64>,
) -> Result<Fit> {
    let levels = levels(logs)?;
    let (weights, noise) = log_weights(logs, edges, &levels, estimator)?;
    let alpha = alpha.map_or_else(|| tail_index(&levels), Ok)?;
    let scales = source_scales(&Dag::new(logs.len(), edges, &weights)?, &levels, alpha)?;
    let [weights, scales] =
        [weights, scales].map(|logs| Vec::from_iter(logs.into_iter().map(f64::exp)));
    ensure!(
        weights.iter().chain(&scales).all(|value| value.is_normal()),
        "the weights or scales are beyond the range of float64. Put the columns in closer units."
    );
    Ok(Fit {
        weights,
        scales,
        alpha,
        noise,
    })
}

/// Leaves out each edge that noise could have made: one that outweighs another path between its
/// ends by less than `margin` noise levels.
pub(super) fn without_shortcuts(logs: &[&[f64]], edges: &[Edge], margin: f64) -> Result<Vec<Edge>> {
    let (weights, noise) = log_weights(logs, edges, &levels(logs)?, Estimator::Quantile)?;
    Dag::new(logs.len(), edges, &weights)?.minimal_edges(TOLERANCE + margin * noise)
}

fn levels(logs: &[&[f64]]) -> Result<Vec<[f64; 2]>> {
    let work = logs.len() * common_length(logs)?;
    parallel::map(logs.len(), work, |node| {
        Ok([
            quantile(logs[node], LEVEL)?,
            quantile(logs[node], FAR_LEVEL)?,
        ])
    })
}

/// The logarithm of each edge's weight, and the noise level.
fn log_weights(
    logs: &[&[f64]],
    edges: &[Edge],
    levels: &[[f64; 2]],
    estimator: Estimator,
) -> Result<(Vec<f64>, f64)> {
    let (nodes, work) = (logs.len(), 2 * logs.len() * common_length(logs)?);
    Dag::new(nodes, edges, &memory::zeros(edges.len())?)?;
    let mut weights = parallel::map(edges.len(), work, |index| {
        edge_weight(logs, edges[index], levels[edges[index].0][0], estimator)
    })?;
    if estimator == Estimator::Minimum || edges.is_empty() {
        return Ok((weights, 0.0));
    }
    let dag = Dag::new(nodes, edges, &weights)?;
    let modes = parallel::map(nodes, work, |j| residual_mode(logs, j, dag.parents.of(j)))?;
    for (weight, edge) in weights.iter_mut().zip(edges) {
        *weight += modes[edge.1].map_or(0.0, |mode| mode.centre);
    }
    let spreads = modes.iter().flatten().map(|mode| mode.spread);
    Ok((weights, quantile(&memory::collect(spreads)?, 0.5)?))
}

fn edge_weight(logs: &[&[f64]], edge: Edge, threshold: f64, estimator: Estimator) -> Result<f64> {
    let (threshold, level) = match estimator {
        Estimator::Quantile => (threshold, LOW_LEVEL),
        Estimator::Minimum => (f64::NEG_INFINITY, 0.0),
    };
    let weight = quantile(&excesses(logs[edge.1], logs[edge.0], threshold)?, level)?;
    if weight.is_nan() {
        let message = "the edge between {} has no row where the first is large and the second \
                       is observed, so it has no weight. Leave the edge out.";
        return Err(Error::at(message, [edge.0, edge.1]));
    }
    Ok(weight)
}

/// `values - bases` on the rows where the base reaches the threshold. A missing value gives NaN.
fn excesses(values: &[f64], bases: &[f64], threshold: f64) -> Result<Vec<f64>> {
    let large = Cells::of(bases, move |base| base >= threshold)?;
    let mut excesses = memory::with_capacity(large.rows.len())?;
    large.excesses_of(values, &mut excesses);
    Ok(excesses)
}

/// Where a node's excess over its parents piles up, and how far noise takes it below that.
#[derive(Clone, Copy)]
struct Mode {
    centre: f64,
    spread: f64,
}

/// Raises each bound to what a parent with this weight delivers, where that parent is observed.
pub(super) fn raise(bounds: &mut [f64], parent: &[f64], weight: f64) {
    simd::vectorised(
        #[inline(always)]
        move || tropical::raise::<f64, MaxPlus>(bounds, weight, parent),
    );
}

/// The most that a parent delivers in each row, or NaN if the node or all its parents are missing.
fn inflow(logs: &[&[f64]], node: usize, parents: &[Link<f64>]) -> Result<Vec<f64>> {
    let mut inflow = memory::filled(logs[node].len(), f64::NEG_INFINITY)?;
    for parent in parents {
        raise(&mut inflow, logs[parent.node], parent.weight);
    }
    simd::vectorised(
        #[inline(always)]
        || {
            for (inflow, value) in inflow.iter_mut().zip(logs[node]) {
                let is_known = *inflow + value > f64::NEG_INFINITY;
                *inflow = if is_known { *inflow } else { f64::NAN }.unmasked();
            }
        },
    );
    Ok(inflow)
}

fn residual_mode(logs: &[&[f64]], node: usize, parents: &[Link<f64>]) -> Result<Option<Mode>> {
    if parents.is_empty() {
        return Ok(None);
    }
    let inflow = inflow(logs, node, parents)?;
    let threshold = quantile(&inflow, LEVEL)?;
    let residuals = sorted(&excesses(logs[node], &inflow, threshold)?)?;
    let size = residuals.len().div_ceil(3);
    if size == 0 {
        return Ok(None);
    }
    let ends = residuals.iter().zip(&residuals[size - 1..]);
    let widths = memory::collect(ends.map(|(first, last)| last - first))?;
    let enough = range(&widths).0 + ROUNDING;
    let start = widths.iter().position(|&width| width <= enough);
    let centre = of_sorted(&residuals[start.unwrap_or(0)..][..size], 0.5);
    let below = &residuals[..residuals.partition_point(|&e| e <= centre + ROUNDING)];
    let squares: f64 = below.iter().map(|e| (e - centre).powi(2)).sum();
    let spread = (squares / below.len() as f64).sqrt();
    Ok(Some(Mode { centre, spread }))
}

fn tail_index(levels: &[[f64; 2]]) -> Result<f64> {
    let rises = memory::collect(levels.iter().map(|[near, far]| far - near))?;
    let rise = quantile(&rises, 0.5)?;
    ensure!(
        rise > 0.0,
        "most columns have the same value from their 0.8 to their 0.98 quantile, so there is no \
         tail to fit. Use rows that are events, or give alpha."
    );
    Ok((LEVEL.ln() / FAR_LEVEL.ln()).ln() / rise)
}

/// Gives each source, in logarithms, what its node needs beyond the sources upstream.
fn source_scales(dag: &Dag, levels: &[[f64; 2]], alpha: f64) -> Result<Vec<f64>> {
    let margin = |node: usize| levels[node][0] + (-LEVEL.ln()).ln() / alpha;
    let mut scales = memory::zeros::<f64>(dag.nodes())?;
    let mut inherited = memory::zeros::<f64>(dag.nodes())?;
    let mut walk = Walk::new(dag)?;
    for &source in &dag.order {
        checkpoint()?;
        scales[source] = margin(source) + (1.0 - inherited[source]).max(OWN_SHARE).ln() / alpha;
        walk.all(source, Toward::Descendants, |node, path| {
            inherited[node] += (alpha * (scales[source] + path - margin(node))).exp();
        });
    }
    Ok(scales)
}
