//! Two passes along the edges that settle nearly every source, for several events at once.

use std::array::from_fn;

use super::{Law, ZERO, pick};
use crate::Result;
use crate::runtime::memory::Aligned;
use crate::runtime::simd;
use crate::tropical::Real;

/// The verdict on a node that is unobserved, dry, or set by a held node.
pub(super) const NO_SOURCE: i32 = -1;
/// The verdict on an observed node that no certain source hits.
pub(super) const OPEN: i32 = -2;

/// Each array holds a cell for each of `LANES` events, node after node.
///
/// A source is *certain* if its own node is observed and no other source hits that.
pub(super) struct Sweep<const LANES: usize> {
    /// The events. A dry reading counts as unobserved, for it would put its sources at zero.
    pub logs: Aligned<f64>,
    /// The upper bound of each node's source, or +∞.
    pub bounds: Aligned<f64>,
    /// Each node's value with all sources at their bounds. Observed values are replaced by these.
    pub projected: Aligned<f64>,
    /// The certain source that hits the node, or [`OPEN`] or [`NO_SOURCE`].
    pub verdicts: Aligned<i32>,
    /// The most that a certain source delivers to each node.
    offers: Aligned<f64>,
    /// That source.
    origins: Aligned<f64>,
}

impl<const LANES: usize> Sweep<LANES> {
    pub fn new(nodes: usize) -> Result<Self> {
        Ok(Self {
            logs: Aligned::filled(nodes * LANES, f64::NAN)?,
            bounds: Aligned::filled(nodes * LANES, 0.0)?,
            projected: Aligned::filled(nodes * LANES, 0.0)?,
            verdicts: Aligned::filled(nodes * LANES, 0)?,
            offers: Aligned::filled(nodes * LANES, 0.0)?,
            origins: Aligned::filled(nodes * LANES, 0.0)?,
        })
    }

    /// Finds the rest from `logs`. Values within `tolerance` of one another count as equal.
    #[inline(always)]
    pub fn run(&mut self, law: &Law, tolerance: f64) {
        let logs = self.logs.as_chunks::<LANES>().0;
        let bounds = self.bounds.as_chunks_mut::<LANES>().0;
        for ((bounds, &logs), &floor) in bounds.iter_mut().zip(logs).zip(&law.floors) {
            simd::one_turn_at_a_time();
            *bounds =
                from_fn(|lane| pick(logs[lane] > ZERO, logs[lane].larger(floor), f64::INFINITY));
        }
        law.residuate(bounds);
        let projected = self.projected.as_chunks_mut::<LANES>().0;
        let verdicts = self.verdicts.as_chunks_mut::<LANES>().0;
        let all_offers = self.offers.as_chunks_mut::<LANES>().0;
        let all_origins = self.origins.as_chunks_mut::<LANES>().0;
        for &node in &law.dag.order {
            let (floor, logs) = (law.floors[node], logs[node]);
            let (mut inflow, mut delivered, mut source) =
                ([floor; LANES], [ZERO; LANES], [0.0; LANES]);
            for parent in law.dag.parents.of(node) {
                let values = projected[parent.node];
                let (offers, origins) = (all_offers[parent.node], all_origins[parent.node]);
                for lane in 0..LANES {
                    let offer = offers[lane] + parent.weight;
                    inflow[lane] = inflow[lane].larger(values[lane] + parent.weight);
                    source[lane] = pick(offer > delivered[lane], origins[lane], source[lane]);
                    delivered[lane] = delivered[lane].larger(offer);
                }
            }
            let own = if law.has_source(node) {
                bounds[node]
            } else {
                [ZERO; LANES]
            };
            let (mut values, mut verdict) = (own, [0; LANES]);
            for lane in 0..LANES {
                let is_observed = logs[lane] > ZERO;
                let is_certain = is_observed & (inflow[lane] < own[lane] - tolerance);
                delivered[lane] = pick(is_certain, own[lane], delivered[lane]);
                source[lane] = pick(is_certain, node as f64, source[lane]);
                values[lane] = own[lane].larger(inflow[lane]);
                let needed = values[lane] - tolerance;
                let found = pick(delivered[lane] >= needed, source[lane], OPEN.into());
                verdict[lane] = whole(pick(
                    is_observed & (needed > floor),
                    found,
                    NO_SOURCE.into(),
                ));
            }
            (projected[node], verdicts[node]) = (values, verdict);
            (all_offers[node], all_origins[node]) = (delivered, source);
        }
    }
}

impl Sweep<1> {
    #[inline(always)]
    pub fn is_observed(&self, node: usize) -> bool {
        self.logs[node] > ZERO
    }

    pub fn is_certain(&self, source: usize) -> bool {
        self.verdicts[source] == source as i32
    }
}

/// A small whole number, read from the low bits of a sum. Unlike a cast, this vectorises.
#[inline(always)]
pub(super) fn whole(value: f64) -> i32 {
    (value + (3u64 << 51) as f64).to_bits() as i32
}
