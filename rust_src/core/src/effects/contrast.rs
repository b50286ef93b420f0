//! Limits for a difference or a ratio, from the skewed limits of its two terms.

use super::Side;
use crate::margins::tail::{Limits, Scatter};

/// A number with its confidence limits, which are NaN where they are undefined.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// The number.
    pub value: f64,
    /// The lower limit.
    pub low: f64,
    /// The upper limit.
    pub high: f64,
}

impl Estimate {
    /// Estimates use the pooled fits and limits do not, so these are stretched to hold the value.
    fn new(value: f64, low: f64, high: f64) -> Self {
        Self {
            value,
            low: if value < low { value } else { low },
            high: if value > high { value } else { high },
        }
    }

    /// Trims the limits to the possible range.
    pub(super) fn trim(&mut self, least: f64, most: f64) {
        (self.low, self.high) = (self.low.clamp(least, most), self.high.clamp(least, most));
    }
}

impl Side {
    /// Caps the limits of an oriented quantile, and turns them to the outcome's own orientation.
    pub(super) fn report(self, limits: Limits, cap: f64) -> Limits {
        let Limits { centre, low, high } = limits.capped(cap);
        let [centre, low, high] = [centre, low, high].map(|value| self.orient(value));
        let (low, high) = if self == Self::Upper {
            (low, high)
        } else {
            (high, low)
        };
        Limits { centre, low, high }
    }
}

/// What is known of a measure in one arm.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    pub value: f64,
    pub limits: Limits,
    pub scatter: Scatter,
}

/// A measure in one arm, and against a base arm.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Comparison {
    /// In this arm.
    pub own: Estimate,
    /// This arm less the base.
    pub difference: Estimate,
    /// This arm over the base. It has limits only where both arms' are positive.
    pub ratio: Estimate,
    /// The errors of this arm's measure.
    pub scatter: Scatter,
}

/// Each limit of a difference joins the two margins that push it that way.
fn difference_limits(other: Limits, base: Limits, correlation: f64) -> (f64, f64) {
    let joined = |a: f64, b: f64| {
        let across = (1.0 - correlation * correlation).sqrt() * b;
        let (along, size) = (a - correlation * b, a + b);
        // An infinite margin times a zero would make it undefined.
        if size.is_infinite() || size == 0.0 {
            size
        } else {
            // Scaled, so that no square overflows.
            size.abs() * ((along / size).powi(2) + (across / size).powi(2)).sqrt()
        }
    };
    let centre = other.centre - base.centre;
    (
        centre - joined(other.centre - other.low, base.high - base.centre),
        centre + joined(other.high - other.centre, base.centre - base.low),
    )
}

fn logarithms(limits: Limits) -> Limits {
    let log = |value: f64| {
        if limits.low > 0.0 {
            value.ln()
        } else {
            f64::NAN
        }
    };
    Limits {
        centre: log(limits.centre),
        low: log(limits.low),
        high: log(limits.high),
    }
}

/// The correlation of two arms' sampling errors, or 0 where it is undefined.
fn correlation(other: Reading, base: Reading, covariance: f64) -> f64 {
    let correlation = covariance / other.scatter.sampling.sqrt() / base.scatter.sampling.sqrt();
    if correlation.is_finite() {
        correlation.clamp(-1.0, 1.0)
    } else {
        0.0
    }
}

impl Comparison {
    /// The difference alone. `covariance` is that of the two arms' sampling errors.
    pub(super) fn difference(other: Reading, base: Reading, covariance: f64) -> Estimate {
        let correlation = correlation(other, base, covariance);
        let (low, high) = difference_limits(other.limits, base.limits, correlation);
        Estimate::new(other.value - base.value, low, high)
    }

    pub(super) fn new(other: Reading, base: Reading, covariance: f64) -> Self {
        let correlation = correlation(other, base, covariance);
        let logs = difference_limits(
            logarithms(other.limits),
            logarithms(base.limits),
            correlation,
        );
        Self {
            own: Estimate::new(other.value, other.limits.low, other.limits.high),
            difference: Self::difference(other, base, covariance),
            ratio: Estimate::new(other.value / base.value, logs.0.exp(), logs.1.exp()),
            scatter: other.scatter,
        }
    }

    /// An arm against itself, which is certain.
    pub(super) fn of_base(base: Reading) -> Self {
        Self {
            difference: Estimate::new(0.0, 0.0, 0.0),
            ratio: Estimate::new(1.0, 1.0, 1.0),
            ..Self::new(base, base, 0.0)
        }
    }
}
