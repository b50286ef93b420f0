//! What an event would have been, had some nodes been held at other values.

use rand::RngExt;
use rand_distr::Exp1;

use super::rows::rows_in_block;
use super::{Law, Rows, ZERO};
use crate::runtime::random::{Generator, stream};
use crate::runtime::{memory, parallel, simd};
use crate::tropical::Real;
use crate::{Result, ensure};

impl Law {
    /// Passes complete, row-major events through the network with some nodes held, in place.
    /// `settings` is one row, with NaN for a free node.
    ///
    /// Each node keeps its own source and its own error, so a node whose inflow is unchanged keeps
    /// its value. Within `tolerance` of its inflow, a node counts as set by its parents.
    pub fn counterfactual(
        &self,
        events: &mut [f64],
        settings: Rows,
        tolerance: f64,
        seed: u64,
    ) -> Result<()> {
        let (width, scale) = (self.dag.nodes(), settings.scale);
        ensure!(width == self.visible, "only a network has interventions");
        let (settings, held) = settings.only_event(width)?;
        let changed = self.changed_by(&held)?;
        if changed.is_empty() {
            return Ok(());
        }
        let mut is_read = memory::filled(width, false)?;
        for &(node, _) in &changed {
            is_read[node] = true;
            (self.dag.parents.of(node).iter()).for_each(|parent| is_read[parent.node] = true);
        }
        let read = memory::collect((0..width).filter(|&node| is_read[node]))?;
        let (rows, work) = (rows_in_block(width), 30 * read.len() * events.len() / width);
        let blocks = events.chunks_mut(rows * width).enumerate();
        let scratch = || memory::zeros::<f64>(2 * width + rows * read.len());
        parallel::for_each_with(blocks, work, scratch, |space, (block, events)| {
            let (before, space) = space.split_at_mut(width);
            let (after, logs) = space.split_at_mut(width);
            for (event, logs) in events.chunks_exact(width).zip(logs.chunks_mut(read.len())) {
                for (log, &node) in logs.iter_mut().zip(&read) {
                    simd::prefetch(event.as_ptr().wrapping_add(8 * width + node), 1);
                    *log = event[node];
                }
            }
            scale.take_logs(&mut logs[..events.len() / width * read.len()]);
            let mut random = stream(seed, block * rows);
            for (event, logs) in events.chunks_exact_mut(width).zip(logs.chunks(read.len())) {
                for (&node, &log) in read.iter().zip(logs) {
                    (before[node], after[node]) = (log, log);
                }
                self.hold(before, &changed, tolerance, &mut random, after);
                // What is held or unchanged keeps its exact digits.
                for &(node, setting) in &changed {
                    if !setting.is_nan() {
                        event[node] = settings[node];
                    } else if after[node] != before[node] {
                        event[node] = scale.value(after[node])?;
                    }
                }
            }
            Ok(())
        })
    }

    /// The held nodes and their descendants in causal order, each with its cell of `held`: the
    /// logarithm of its fixed value, or NaN.
    pub(super) fn changed_by(&self, held: &[f64]) -> Result<Vec<(usize, f64)>> {
        let mut is_changed = memory::collect(held.iter().map(|value| !value.is_nan()))?;
        for &(from, to, _) in &self.steps {
            is_changed[to as usize] |= is_changed[from as usize];
        }
        let nodes = self.dag.order.iter().filter(|&&node| is_changed[node]);
        memory::collect(nodes.map(|&node| (node, held[node])))
    }

    /// Changes `after`, which starts as a copy of one event's logarithms. See [`Self::changed_by`].
    pub(super) fn hold(
        &self,
        before: &[f64],
        changed: &[(usize, f64)],
        tolerance: f64,
        random: &mut Generator,
        after: &mut [f64],
    ) {
        for &(node, setting) in changed {
            let inflows = [self.inflow(node, before), self.inflow(node, after)];
            after[node] = match setting.is_nan() {
                true => self.respond(node, before[node], inflows, tolerance, random),
                false => setting,
            };
        }
    }

    #[inline(always)]
    fn inflow(&self, node: usize, logs: &[f64]) -> f64 {
        let parents = self.dag.parents.of(node).iter();
        parents.fold(ZERO, |most, parent| {
            most.larger(logs[parent.node] + parent.weight)
        })
    }

    /// The new value of a node whose inflow has changed from the first to the second.
    fn respond(
        &self,
        node: usize,
        value: f64,
        [old, new]: [f64; 2],
        tolerance: f64,
        random: &mut Generator,
    ) -> f64 {
        if new == old {
            return value;
        }
        if value >= old + tolerance {
            return value.max(new);
        }
        let (error, draw) = (value - old, random.sample::<f64, _>(Exp1));
        if new < old {
            // The source was hidden below the inflow, and may now show.
            let rate = draw + self.log_rate(node, old).exp();
            error + new.max(self.scales[node] - rate.ln() / self.alpha)
        } else if error >= -tolerance {
            error + new
        } else {
            // A reading far below its inflow, as in a dry bed, must not swallow any amount of extra.
            new + error.max((-(old - new).exp_m1()).ln() - tolerance)
        }
    }
}
