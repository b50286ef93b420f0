//! What observed values say about the sources, after Wang and Stoev (2011).
//!
//! Each source has an upper bound. Each observed value is *hit* by the sources that produce it
//! when at their bounds, and some of those must be exactly there.

use super::covers::{Covers, Hit, HitSets};
use super::sweep::{OPEN, Sweep};
use super::{Law, ZERO};
use crate::Result;
use crate::networks::dag::{Toward, Walk};

/// The state of the sources given one event. It is reused from event to event.
pub(super) struct Conditioning<'a> {
    pub law: &'a Law,
    walk: Walk<'a>,
    tolerance: f64,
    pub sweep: Sweep<1>,
    /// The sources that hit each observed node that no certain source does.
    pub open: HitSets,
    pub covers: Covers,
}

impl<'a> Conditioning<'a> {
    /// Values within `tolerance` of one another, in logarithms, count as equal.
    pub fn new(law: &'a Law, tolerance: f64) -> Result<Self> {
        let nodes = law.dag.nodes();
        Ok(Self {
            law,
            walk: Walk::new(&law.dag)?,
            tolerance,
            sweep: Sweep::new(nodes)?,
            open: HitSets::default(),
            covers: Covers::new(nodes)?,
        })
    }

    /// Conditions on the logarithms of the visible nodes.
    pub fn update(&mut self, logs: &[f64]) -> Result<()> {
        self.sweep.logs[..logs.len()].copy_from_slice(logs);
        self.sweep.run(self.law, self.tolerance);
        let mut open = std::mem::take(&mut self.open);
        open.clear();
        for node in 0..self.law.visible {
            if self.sweep.verdicts[node] == OPEN {
                self.hits(node, |hit| open.push(hit));
                open.close(node);
            }
        }
        self.open = open;
        let (law, bounds) = (self.law, &self.sweep.bounds);
        (self.covers).choose(&self.open, |source| law.log_rate(source, bounds[source]))
    }

    /// The chance that a source is at its bound.
    pub fn probability(&self, source: usize) -> f64 {
        if self.sweep.is_certain(source) {
            1.0
        } else {
            self.covers.probability(source)
        }
    }

    /// Reports each source that hits an observed node.
    pub fn hits(&mut self, node: usize, mut report: impl FnMut(Hit)) {
        let (law, bounds, projected) = (self.law, &*self.sweep.bounds, &*self.sweep.projected);
        let needed = projected[node] - self.tolerance;
        self.walk.pruned(node, Toward::Ancestors, |source, path| {
            let value = bounds[source] + path;
            if law.has_source(source) && value >= needed {
                report(Hit { source, value });
            }
            projected[source] + path >= needed
        });
    }

    /// The least that an unobserved node can be. Reports each source that can add to that, with
    /// its heaviest path.
    pub fn contributors(&mut self, node: usize, mut report: impl FnMut(usize, f64)) -> f64 {
        let (law, sweep) = (self.law, &self.sweep);
        let mut floor = law.floors[node];
        self.walk.pruned(node, Toward::Ancestors, |source, path| {
            if sweep.is_observed(source) {
                floor = floor.max(sweep.projected[source] + path);
            } else if law.has_source(source) {
                report(source, path);
            }
            !sweep.is_observed(source)
        });
        floor
    }

    /// The largest logarithmic step from an observed value to its projection.
    pub fn distance(&self) -> f64 {
        let pairs = self.sweep.logs.iter().zip(self.sweep.projected.iter());
        let steps = pairs
            .filter(|pair| *pair.0 > ZERO)
            .map(|(log, projected)| log - projected);
        steps.fold(0.0, |most, step| most.max(step.abs()))
    }
}
