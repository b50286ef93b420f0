//! What a verdict is asked for, and what it reports.

use super::checks::ModelCheck;
use super::profiles::Profiles;
use super::shifts::{PeakCheck, ShiftTest};
use crate::direction::{Tail, default_k};

/// The choices behind a verdict.
#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Which extremes count.
    pub tail: Tail,
    /// The number of extremes, or `None` for the default.
    pub k: Option<usize>,
    /// The longest delay in steps, or `None` to find it.
    pub lag: Option<usize>,
    /// Whether the rows are in time order.
    pub ordered: bool,
    /// The level of the tests.
    pub alpha: f64,
    /// The value that a standard normal variable passes in size with chance `alpha`.
    pub critical_z: f64,
}

impl Options {
    /// The smallest number of extremes for this many complete rows.
    pub(super) fn k_for(self, rows: usize) -> usize {
        self.k.unwrap_or_else(|| default_k(rows))
    }
}

/// The step at which the reasoning ended. Only the last two name a cause.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Finding {
    /// Fewer than 100 rows are complete.
    #[default]
    FewRows,
    /// The subject is constant.
    Constant,
    /// The confounders explain the subject completely.
    Explained,
    /// Too few rows, or too few above the subject's minimum, for `k` extremes.
    FewExtremes,
    /// The extremes are not linked, at the same step or within the lag.
    Independent,
    /// They are linked, but equally in both directions.
    Symmetric,
    /// They are linked as strongly at other shifts, as under a shared trend or season.
    NoPeak,
    /// The subject leads, but the other series may only remember a shared shock for longer.
    SharedMemory,
    /// The subject's extremes carry over more, but not as those of a direct linear cause do.
    Misfit,
    /// The subject's extremes come first, and bring news of the other's.
    Precedes,
    /// The subject's extremes carry over as those of a direct cause do.
    Causes,
}

/// The two coefficients of a pair, set against each other.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// From x to y and from y to x, at each `k` of the grid.
    pub coefficients: Vec<[f64; 2]>,
    /// The z of their difference. It is positive if x's extremes carry over more.
    pub z: f64,
    /// The test of tail dependence.
    pub dependence: ShiftTest,
}

/// The statistics of a pair that has a lag.
#[derive(Debug, Clone, PartialEq)]
pub struct Lagged {
    /// On each series' maximum over the lag.
    pub window: Comparison,
    /// Positive if y's extremes follow x's more often than the reverse.
    pub lead_z: f64,
}

/// A verdict with its statistics. Those that the reasoning did not reach are `None`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Evidence {
    /// Where the reasoning ended.
    pub finding: Finding,
    /// The series that the finding is about: 0 for x and 1 for y.
    pub subject: Option<usize>,
    /// The number of rows used.
    pub rows: usize,
    /// The smallest number of extremes.
    pub k: usize,
    /// All the numbers of extremes that were pooled.
    pub grid: Vec<usize>,
    /// Whether the rows were taken to be in time order.
    pub ordered: bool,
    /// The longest delay considered.
    pub lag: usize,
    /// Extremes more steps apart than this are separate events.
    pub gap: usize,
    /// The number of separate events.
    pub clusters: usize,
    /// The comparison at lag 0.
    pub same_step: Option<Comparison>,
    /// The comparison within the lag.
    pub lagged: Option<Lagged>,
    /// Whether the lagged statistics decided.
    pub led: bool,
    /// The memory check.
    pub memory: Option<ShiftTest>,
    /// The peak check.
    pub peak: Option<PeakCheck>,
    /// The model check.
    pub model: Option<ModelCheck>,
    /// Curves to draw.
    pub profiles: Profiles,
}

impl Evidence {
    /// A finding that ends the reasoning before any statistic.
    pub(super) fn insufficient(
        finding: Finding,
        subject: Option<usize>,
        rows: usize,
        k: usize,
    ) -> Self {
        Self {
            finding,
            subject,
            rows,
            k,
            ..Self::default()
        }
    }

    /// The coefficients at `k` and the z that decided, or NaN where there were too few data.
    pub fn deciding(&self) -> ([f64; 2], f64) {
        match (&self.same_step, &self.lagged) {
            (_, Some(Lagged { window, lead_z })) if self.led => {
                let weaker = window.z.abs().min(lead_z.abs());
                (window.coefficients[0], weaker.copysign(window.z))
            }
            (Some(same_step), _) => (same_step.coefficients[0], same_step.z),
            (None, _) => ([f64::NAN; 2], f64::NAN),
        }
    }

    /// The same evidence with x and y exchanged.
    pub(super) fn mirrored(mut self) -> Self {
        let swap = |pairs: &mut [[f64; 2]]| pairs.iter_mut().for_each(|pair| pair.reverse());
        let window = self.lagged.as_mut().map(|lagged| {
            lagged.lead_z = -lagged.lead_z;
            &mut lagged.window
        });
        for comparison in self.same_step.iter_mut().chain(window) {
            swap(&mut comparison.coefficients);
            comparison.z = -comparison.z;
        }
        swap(&mut self.profiles.by_k);
        swap(&mut self.profiles.errors);
        swap(&mut self.profiles.by_lag);
        self.subject = self.subject.map(|subject| 1 - subject);
        self
    }
}
