//! How each row of an arm moves a measure, with the thresholds held fixed.
//!
//! An influence is kept as a short formula, not as a value per row, so that many measures can
//! share the passes over the rows.

use std::ops::Range;

use super::curve::Payoff;
use super::{Arm, Measure};
use crate::Result;
use crate::margins::tail::{Law, Limits, RUNGS, Scatter};
use crate::numerics::elementary::{add_scaled, dot};
use crate::runtime::memory;

/// The influence of the row at a position of the arm: its weight times the constant, the steps and
/// the ramps, plus the slopes times its influence on the rungs' parameters.
#[derive(Debug, Clone, Default)]
pub struct Influence {
    pub constant: f64,
    /// A height that is added from a position on.
    pub steps: Vec<(usize, f64)>,
    /// A multiple of a payoff that is added over some positions.
    ramps: Vec<(Range<usize>, Payoff, f64)>,
    pub slopes: [[f64; 2]; RUNGS],
}

impl Influence {
    fn add_step(&mut self, position: usize, height: f64) {
        match self.steps.iter_mut().find(|step| step.0 == position) {
            Some(step) => step.1 += height,
            None => self.steps.push((position, height)),
        }
    }

    /// Adds `factor` times the influence on a payoff's mean under one rung, and returns that mean.
    fn add_mean(&mut self, arm: &Arm, level: usize, payoff: Payoff, factor: f64) -> f64 {
        let (body, rung) = (&arm.curve.body, &arm.own.rungs[level]);
        let (mean, paying) = (payoff.mean(body, rung), payoff.paying(body, rung.threshold));
        let beyond = |gpd| payoff.beyond(rung.threshold, gpd);
        self.constant -= factor * mean;
        self.add_step(paying.end, factor * beyond(rung.gpd));
        self.slopes[level] = rung
            .gpd
            .gradient(beyond)
            .map(|slope| factor * rung.mass * slope);
        match payoff {
            _ if paying.is_empty() => {}
            Payoff::Step(_) => {
                self.add_step(paying.start, factor);
                self.add_step(paying.end, -factor);
            }
            Payoff::Ramp(..) => self.ramps.push((paying, payoff, factor)),
        }
        mean
    }

    /// The first position whose influence is more than its weight times the constant.
    pub fn start(&self, arm: &Arm) -> usize {
        let steps = self.steps.iter().map(|step| step.0);
        let ramps = self.ramps.iter().map(|ramp| ramp.0.start);
        steps.chain(ramps).min().unwrap_or(arm.rows.len())
    }

    /// The part of the influence that is due to the ramps, from the first position with any.
    pub fn of_ramps(&self, arm: &Arm) -> Result<(usize, Vec<f64>)> {
        let ranges = self.ramps.iter().map(|ramp| &ramp.0);
        let start = ranges.clone().map(|range| range.start).min().unwrap_or(0);
        let end = ranges.map(|range| range.end).max().unwrap_or(0);
        let (body, mut values) = (&arm.curve.body, memory::zeros::<f64>(end - start)?);
        for (range, payoff, factor) in &self.ramps {
            for position in range.clone() {
                let pays = payoff.at(body.values()[position]);
                values[position - start] += factor * pays * body.weight(position);
            }
        }
        Ok((start, values))
    }

    /// The influence of each row from `start` on, which is no later than [`Self::start`].
    pub fn per_row(&self, arm: &Arm, start: usize) -> Result<Vec<f64>> {
        let weights = &arm.curve.body.weights()[start..];
        let mut values = memory::with_capacity(weights.len())?;
        let mut steps = self.steps.clone();
        steps.sort_by_key(|step| step.0);
        let mut height = self.constant;
        for (position, rise) in steps.into_iter().chain([(arm.rows.len(), 0.0)]) {
            let flat = &weights[values.len()..position - start];
            values.extend(flat.iter().map(|weight| weight * height));
            height += rise;
        }
        for (slopes, parameters) in self.slopes.iter().zip(&arm.own.influences) {
            for (&slope, moves) in slopes
                .iter()
                .zip(parameters)
                .filter(|(slope, _)| **slope != 0.0)
            {
                add_scaled(&mut values[weights.len() - moves.len()..], slope, moves);
            }
        }
        if !self.ramps.is_empty() {
            let (first, ramps) = self.of_ramps(arm)?;
            add_scaled(&mut values[first - start..], 1.0, &ramps);
        }
        Ok(values)
    }
}

/// A measure under each of an arm's own fits, oriented, and the influence on their mean.
#[derive(Debug, Clone)]
pub struct Assessment {
    pub values: [f64; RUNGS],
    pub influence: Influence,
}

/// Each rung's part in their mean.
const SHARE: f64 = 1.0 / RUNGS as f64;

impl Arm {
    fn own_law(&self) -> Law<'_> {
        Law {
            body: &self.curve.body,
            rungs: &self.own.rungs,
        }
    }

    /// The sum of the squared weights from a position on.
    pub(in crate::effects) fn squares_from(&self, position: usize) -> f64 {
        let weights = &self.curve.body.weights()[position..];
        dot(weights, weights)
    }

    fn assess_quantile(&self, alpha: f64) -> Assessment {
        let (law, mut influence) = (self.own_law(), Influence::default());
        let position = law.body.above(law.body.quantile(alpha)).start;
        let above = law.body.weight_from(position);
        // The slope of the quantile function is read across the noise in its level.
        let reach = std::cell::LazyCell::new(|| {
            let squares = self.squares_from(position);
            let variance =
                (1.0 - above).powi(2) * squares + above * above * (self.squares - squares);
            (1.645 * variance.sqrt())
                .max(1e-9)
                .min(alpha.min(1.0 - alpha) / 2.0)
        });
        for (level, rung) in law.rungs.iter().enumerate() {
            if rung.reaches(alpha) {
                let [by_mass, by_scale, by_shape] = rung.quantile_gradient(alpha);
                influence.constant -= SHARE * by_mass * rung.mass;
                influence.add_step(law.body.above(rung.threshold).start, SHARE * by_mass);
                influence.slopes[level] = [SHARE * by_scale, SHARE * by_shape];
            } else {
                let at = |alpha| law.rung_quantile(rung, alpha).min(self.curve.cap);
                let slope = (at(alpha - *reach) - at(alpha + *reach)) / (2.0 * *reach);
                influence.constant -= SHARE * slope * above;
                influence.add_step(position, SHARE * slope);
            }
        }
        Assessment {
            values: self.rung_quantiles(alpha),
            influence,
        }
    }

    /// The oriented quantile under each rung's own fit.
    pub fn rung_quantiles(&self, alpha: f64) -> [f64; RUNGS] {
        self.own
            .rungs
            .map(|rung| self.own_law().rung_quantile(&rung, alpha))
    }

    pub(in crate::effects) fn assess(&self, measure: Measure) -> Assessment {
        let mut influence = Influence::default();
        let mut mean = |level, payoff, factor| influence.add_mean(self, level, payoff, factor);
        let values = match measure {
            Measure::Quantile(alpha) => return self.assess_quantile(alpha),
            Measure::Shortfall(alpha) => {
                let quantiles = self
                    .rung_quantiles(alpha)
                    .map(|value| value.min(self.curve.cap));
                std::array::from_fn(|level| {
                    let beyond = self.curve.ramp(quantiles[level], f64::INFINITY);
                    quantiles[level] + mean(level, beyond, SHARE / alpha) / alpha
                })
            }
            Measure::Probability(value) => {
                std::array::from_fn(|level| mean(level, self.curve.step(value), SHARE))
            }
            Measure::Layer { retention, limit } => {
                std::array::from_fn(|level| mean(level, self.curve.ramp(retention, limit), SHARE))
            }
        };
        Assessment { values, influence }
    }

    /// The limits of a measure, in the outcome's own orientation.
    pub(in crate::effects) fn limits(
        &self,
        measure: Measure,
        scatter: Scatter,
        critical: f64,
    ) -> Limits {
        let (rungs, cap, side) = (&self.own.rungs, self.curve.cap, self.curve.side);
        let is_past_cap = match measure {
            Measure::Probability(value) => side.orient(value) >= cap,
            Measure::Layer { retention, .. } => retention >= cap,
            Measure::Quantile(alpha) if !rungs[RUNGS - 1].reaches(alpha) => {
                return side.report(scatter.symmetric(critical), cap);
            }
            _ => return side.report(scatter.skewed(critical, rungs), cap),
        };
        if is_past_cap {
            scatter.symmetric(0.0)
        } else {
            scatter.logarithmic(critical)
        }
    }
}
