//! General DAGs: a causal order from the gaps, then each node's parents by a quantile loss.

use super::order_statistics::quantile;
use super::{gaps, least, weights};
use crate::Result;
use crate::columns::common_length;
use crate::networks::Edge;
use crate::runtime::{checkpoint, memory, parallel, simd};
use crate::tropical::Real;

const LEVEL: f64 = 0.9;
const LOW_LEVEL: f64 = 0.1;
/// The share of the loss that a parent must remove.
const GAIN: f64 = 0.016;
/// The noise levels by which an edge must outweigh every other path. A noisy or missing parent
/// leaves room for its own parents to lower the loss, though they are no parents of the child.
const SHORTCUT_MARGIN: f64 = 0.7;

pub(super) fn learn_dag(logs: &[&[f64]], allowed: &[bool]) -> Result<Vec<Edge>> {
    let (nodes, rows) = (logs.len(), common_length(logs)?);
    let pairs = gaps::pairwise(logs, [LEVEL], LOW_LEVEL, |_, _, [gap]| [gap.gap, gap.low])?;
    let order = causal_order(nodes, |from, to| pairs[from * nodes + to][0])?;
    let families = parallel::map(nodes, nodes * nodes * rows, |place| {
        let child = order[place];
        let mut candidates = Vec::from_iter(order[..place].iter().filter_map(|&node| {
            let weight = pairs[node * nodes + child][1];
            (allowed[node * nodes + child] && !weight.is_nan()).then_some((node, weight))
        }));
        candidates.sort_unstable_by_key(|candidate| candidate.0);
        let parents = Family::new(logs, child)?.choose(&candidates)?;
        Ok(Vec::from_iter(
            parents.iter().map(|parent| (parent.0, child)),
        ))
    })?;
    let mut edges = families.concat();
    edges.sort_unstable();
    weights::without_shortcuts(logs, &edges, SHORTCUT_MARGIN)
}

/// Takes out, again and again, the node that looks least like an effect of any that remains.
fn causal_order(nodes: usize, gap: impl Fn(usize, usize) -> f64) -> Result<Vec<usize>> {
    let mut remaining = memory::collect(0..nodes)?;
    let likeliest_cause = |node: usize, remaining: &[usize]| {
        let leads = remaining
            .iter()
            .map(|&other| (other, gap(node, other) - gap(other, node)));
        leads.fold(
            (node, 0.0),
            |best, lead| if lead.1 > best.1 { lead } else { best },
        )
    };
    let mut causes = memory::collect((0..nodes).map(|node| likeliest_cause(node, &remaining)))?;
    let mut order = memory::with_capacity(nodes)?;
    while let Some((first, _)) = least(remaining.iter().map(|&node| (node, causes[node].1))) {
        checkpoint()?;
        order.push(first);
        remaining.retain(|&node| node != first);
        for &node in &remaining {
            if causes[node].0 == first {
                causes[node] = likeliest_cause(node, &remaining);
            }
        }
    }
    Ok(order)
}

/// A node and its logarithmic weight on the child.
type Parent = (usize, f64);

/// The search for one node's parents.
struct Family<'a> {
    logs: &'a [&'a [f64]],
    child: &'a [f64],
    /// The child's own low quantile, which is its lower bound without parents.
    floor: f64,
    bounds: Vec<f64>,
}

impl<'a> Family<'a> {
    fn new(logs: &'a [&'a [f64]], child: usize) -> Result<Self> {
        let floor = quantile(logs[child], LOW_LEVEL)?;
        Ok(Self {
            logs,
            child: logs[child],
            floor,
            bounds: memory::filled(logs[child].len(), floor)?,
        })
    }

    fn choose(mut self, candidates: &[Parent]) -> Result<Vec<Parent>> {
        let mut parents: Vec<Parent> = Vec::new();
        let mut loss = self.loss_with(None);
        loop {
            let mut trials = Vec::with_capacity(candidates.len());
            for &candidate in candidates.iter().filter(|c| !parents.contains(c)) {
                checkpoint()?;
                trials.push((candidate, self.loss_with(Some(candidate))));
            }
            match least(trials.into_iter()) {
                Some((best, lower)) if lower < (1.0 - GAIN) * loss => {
                    parents.insert(parents.partition_point(|parent| parent.0 < best.0), best);
                    self.bound_by(parents.iter());
                    loss = lower;
                }
                _ => break,
            }
        }
        loop {
            checkpoint()?;
            let trials = parents.iter().map(|&dropped| {
                self.bound_by(parents.iter().filter(|&&parent| parent != dropped));
                (dropped, self.loss_with(None))
            });
            match least(trials) {
                Some((dropped, higher)) if loss >= (1.0 - GAIN) * higher => {
                    parents.retain(|&parent| parent != dropped);
                    loss = higher;
                }
                _ => return Ok(parents),
            }
        }
    }

    fn bound_by<'b>(&mut self, parents: impl Iterator<Item = &'b Parent>) {
        self.bounds.fill(self.floor);
        for &(node, weight) in parents {
            weights::raise(&mut self.bounds, self.logs[node], weight);
        }
    }

    /// The quantile loss of the current lower bounds, raised by one more parent.
    fn loss_with(&self, extra: Option<Parent>) -> f64 {
        const LANES: usize = 16;
        let (extra, weight) = extra.map_or((self.child, f64::NAN), |p| (self.logs[p.0], p.1));
        simd::vectorised(
            #[inline(always)]
            || {
                let loss = |value: f64, bound: f64, extra: f64| {
                    let excess = value - bound.larger(extra + weight);
                    // A missing child gives NaN, which `larger` skips.
                    0.0.larger((LOW_LEVEL * excess).larger((LOW_LEVEL - 1.0) * excess))
                };
                let [values, bounds, extras] =
                    [self.child, &self.bounds, extra].map(|column| column.as_chunks::<LANES>());
                let mut sums = [0.0; LANES];
                for ((values, bounds), extras) in values.0.iter().zip(bounds.0).zip(extras.0) {
                    for lane in 0..LANES {
                        sums[lane] += loss(values[lane], bounds[lane], extras[lane]);
                    }
                }
                for (lane, (sum, &value)) in sums.iter_mut().zip(values.1).enumerate() {
                    *sum += loss(value, bounds.1[lane], extras.1[lane]);
                }
                sums.iter().sum()
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::runtime::random::stream;

    #[test]
    fn a_stand_in_that_is_chosen_first_is_dropped_once_the_parents_are_found() {
        let mut random = stream(0, 0);
        let mut draw = || Vec::from_iter((0..500).map(|_| -random.random::<f64>().ln()));
        let (a, b, error) = (draw(), draw(), draw());
        let child = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a.max(*b)));
        let stand_in = Vec::from_iter(child.iter().zip(error).map(|(log, by)| log - 0.1 * by));
        let logs = [&stand_in[..], &a, &b, &child];
        let family = Family::new(&logs, 3).unwrap();
        let parents = family.choose(&[(0, 0.0), (1, 0.0), (2, 0.0)]).unwrap();
        assert_eq!(parents, [(1, 0.0), (2, 0.0)]);
    }
}
