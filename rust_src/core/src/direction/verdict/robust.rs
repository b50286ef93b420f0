//! A linear fit that the few largest values cannot steer.
//!
//! It minimises the sum of `sqrt(delta^2 + r^2)` over the residuals `r`, where `delta` is half the
//! response's median deviation. The loss is convex, so Newton's method finds the same minimum as
//! reweighted least squares, in far fewer passes.

use nalgebra::{DMatrix, DVector};

use crate::Result;
use crate::margins::quantile;
use crate::numerics::elementary::{add_scaled, dot};
use crate::runtime::{checkpoint, memory, parts, simd};

const MOST_ROUNDS: usize = 500;
/// The fit stops once no residual moves by more than this many `delta`.
const TOLERANCE: f64 = 1e-9;
/// Standardised values are capped here, so that sums of their squares stay finite.
const LARGEST: f64 = 1e100;

/// A fitted line or plane.
pub(super) struct Fit {
    /// One for each column, in the units of the data.
    pub slopes: Vec<f64>,
    /// What the fit leaves of the response.
    pub residuals: Vec<f64>,
    /// The range of the residuals as a share of the response's.
    pub range_left: f64,
}

/// The median of every `stride`-th value after `change`.
fn median(values: &[f64], stride: usize, change: impl Fn(f64) -> f64) -> Result<f64> {
    let mut sample = match stride {
        1 => parts::map(values, |&value| change(value))?,
        _ => memory::collect(values.iter().step_by(stride).map(|&value| change(value)))?,
    };
    Ok(quantile::select(&mut sample, 0.5))
}

fn distance(value: f64, centre: f64) -> f64 {
    (value - centre).abs().min(f64::MAX)
}

/// Each value's distance from the median.
pub(super) fn folded(values: &[f64]) -> Result<Vec<f64>> {
    let centre = median(values, 1, |value| value)?;
    parts::map(values, |&value| distance(value, centre))
}

/// The values about the median of every `stride`-th, in units of half their median deviation, and
/// that unit.
fn standardised(values: &[f64], stride: usize) -> Result<(Vec<f64>, f64)> {
    let centre = median(values, stride, |value| value)?;
    let mut spread = median(values, stride, |value| distance(value, centre))?;
    if spread == 0.0 {
        let share = 1.0 / values.len() as f64;
        spread = values.iter().map(|&v| share * distance(v, centre)).sum();
    }
    let unit = if spread / 2.0 > 0.0 {
        spread / 2.0
    } else {
        1.0
    };
    let scaled = |value: &f64| ((value - centre) / unit).clamp(-LARGEST, LARGEST);
    Ok((parts::map(values, scaled)?, unit))
}

fn range(values: &[f64]) -> f64 {
    let ends = (f64::INFINITY, f64::NEG_INFINITY);
    let (low, high) = values.iter().fold(ends, |(low, high), &value| {
        (
            if value < low { value } else { low },
            if value > high { value } else { high },
        )
    });
    high - low
}

/// Fits `response` on the columns and an intercept. No value may be missing.
pub(super) fn fit(response: &[f64], columns: &[&[f64]]) -> Result<Fit> {
    let (response, delta) = standardised(response, 1)?;
    // The columns' units only condition the sums, so a sample is enough to set them.
    let stride = (response.len() / 256) | 1;
    let standard = columns.iter().map(|column| standardised(column, stride));
    let (columns, units): (Vec<_>, Vec<_>) = standard.collect::<Result<_>>()?;
    let problem = Problem { response, columns };
    let coefficients = problem.solve()?;
    let mut residuals = parts::zeros(problem.response.len())?;
    problem.residuals(&coefficients, 0, &mut residuals);
    let range_left = range(&residuals) / range(&problem.response);
    for residual in &mut residuals {
        *residual = (*residual * delta).clamp(f64::MIN, f64::MAX);
    }
    let slopes = coefficients.iter().zip(units);
    Ok(Fit {
        slopes: slopes.map(|(slope, unit)| slope * (delta / unit)).collect(),
        range_left,
        residuals,
    })
}

/// A loss with its slope and curvature at one point.
struct Quadratic {
    loss: f64,
    gradient: DVector<f64>,
    /// Only the lower triangle is read.
    curvature: DMatrix<f64>,
}

impl Quadratic {
    fn zero(parameters: usize) -> Self {
        Self {
            loss: 0.0,
            gradient: DVector::zeros(parameters),
            curvature: DMatrix::zeros(parameters, parameters),
        }
    }

    /// Newton's step, with the diagonal raised a little so that collinear columns have one too.
    fn step(&self) -> Option<DVector<f64>> {
        let mut damped = self.curvature.clone();
        for index in 0..damped.nrows() {
            let entry = &mut damped[(index, index)];
            *entry += if *entry == 0.0 { 1.0 } else { 1e-11 * *entry };
        }
        let step = -damped.cholesky()?.solve(&self.gradient);
        step.iter().all(|value| value.is_finite()).then_some(step)
    }
}

/// Coefficients are listed as the columns are, with the intercept last.
struct Problem {
    response: Vec<f64>,
    columns: Vec<Vec<f64>>,
}

impl Problem {
    fn solve(&self) -> Result<DVector<f64>> {
        // The centre lies within each column's range, so the range bounds its values.
        let reach: Vec<f64> = self.columns.iter().map(|c| range(c)).chain([1.0]).collect();
        let mut coefficients = DVector::zeros(reach.len());
        let mut caution = 1.0;
        let mut here = self.expand(&coefficients, caution)?;
        for _ in 0..MOST_ROUNDS {
            let Some(step) = here.step() else { break };
            let trial = &coefficients + &step;
            let moves = (0..reach.len()).filter(|&j| step[j].abs() > 1e-14 * trial[j].abs());
            if moves.map(|j| step[j].abs() * reach[j]).sum::<f64>() <= TOLERANCE {
                return Ok(trial);
            }
            let there = self.expand(&trial, caution / 16.0)?;
            // One huge residual can hide a rise in the loss, but not an overshoot in its slope.
            let improves = there.loss <= here.loss * (1.0 + 1e-12)
                && there.gradient.dot(&step) <= -here.gradient.dot(&step);
            if improves || caution == 1.0 {
                (coefficients, here, caution) = (trial, there, caution / 16.0);
            } else {
                caution = 1.0;
                here = self.expand(&coefficients, caution)?;
            }
        }
        Ok(coefficients)
    }

    #[inline(always)]
    fn residuals(&self, coefficients: &DVector<f64>, start: usize, residuals: &mut [f64]) {
        let intercept = coefficients[self.columns.len()];
        for (residual, value) in residuals.iter_mut().zip(&self.response[start..]) {
            *residual = value - intercept;
        }
        for (column, slope) in self.columns.iter().zip(coefficients) {
            add_scaled(residuals, -slope, &column[start..]);
        }
    }

    /// The loss near `coefficients`. A `caution` of 0 gives the true curvature, and one of 1 that
    /// of reweighted least squares, whose step never raises the loss.
    fn expand(&self, coefficients: &DVector<f64>, caution: f64) -> Result<Quadratic> {
        const BLOCK: usize = 512;
        let mut sums = Quadratic::zero(coefficients.len());
        let [mut pull, mut root, mut bend, mut bent] = [[0.0; BLOCK]; 4];
        let ones = [1.0; BLOCK];
        for start in (0..self.response.len()).step_by(BLOCK) {
            if coefficients.len() > 16 || start.is_multiple_of(64 * BLOCK) {
                checkpoint()?;
            }
            let rows = BLOCK.min(self.response.len() - start);
            let column = |j: usize| {
                self.columns
                    .get(j)
                    .map_or(&ones[..rows], |c| &c[start..][..rows])
            };
            simd::vectorised(
                #[inline(always)]
                || {
                    self.residuals(coefficients, start, &mut pull[..rows]);
                    for row in 0..rows {
                        root[row] = (1.0 + pull[row] * pull[row]).sqrt();
                        let weight = 1.0 / root[row];
                        pull[row] *= weight;
                        bend[row] = weight * (caution + (1.0 - caution) * weight * weight);
                    }
                    sums.loss += dot(&root[..rows], &ones[..rows]);
                    for j in 0..coefficients.len() {
                        sums.gradient[j] -= dot(&pull[..rows], column(j));
                        for ((bent, bend), value) in bent.iter_mut().zip(&bend).zip(column(j)) {
                            *bent = bend * value;
                        }
                        for i in 0..=j {
                            sums.curvature[(j, i)] += dot(&bent[..rows], column(i));
                        }
                    }
                },
            );
        }
        Ok(sums)
    }
}
