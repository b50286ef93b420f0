//! The rows on which a column is large, one bit each.

use super::fisher::LogFactorials;
use crate::Result;
use crate::networks::learn::row_sets::{bits, count_both};

/// The lower level has more rows, and the higher shows dependence that only the tail has.
pub(super) const LEVELS: [f64; 2] = [0.7, 0.9];

pub(super) struct Exceedances {
    pub observed: Vec<u64>,
    pub above: [Vec<u64>; 2],
    /// At each level, the root of twice the sum of the squared autocorrelations.
    pub persistence: [f64; 2],
}

impl Exceedances {
    /// `thresholds` are the column's quantiles at the [`LEVELS`].
    pub fn new(column: &[f64], thresholds: [f64; 2]) -> Result<Self> {
        let above = |threshold: f64| {
            let exceeds = bits(column, |value| value > threshold)?;
            match exceeds.iter().all(|&word| word == 0) {
                true => bits(column, |value| value == threshold),
                false => Ok(exceeds),
            }
        };
        Ok(Self {
            observed: bits(column, |value| !value.is_nan())?,
            above: [above(thresholds[0])?, above(thresholds[1])?],
            persistence: [0.0; 2],
        })
    }

    /// Minus the logarithm of the smallest p-value over the levels and the quotient test.
    #[inline(always)]
    pub fn evidence(&self, other: &Self, of_quotients: f64, factorials: &LogFactorials) -> f64 {
        // Bartlett's variance factor for two series is at most this.
        let redundancy = |level: usize| 1.0 + self.persistence[level] * other.persistence[level];
        let shared = count_both(&self.observed, &other.observed);
        let mut best = of_quotients / redundancy(0).max(redundancy(1)).powi(2);
        for (level, (ours, theirs)) in self.above.iter().zip(&other.above).enumerate() {
            let margins = (
                count_both(ours, &other.observed),
                count_both(theirs, &self.observed),
            );
            let log_pvalue = factorials.log_tail(count_both(ours, theirs), margins, shared);
            best = best.max(-log_pvalue / redundancy(level));
        }
        best
    }
}
