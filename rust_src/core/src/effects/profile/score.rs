//! Scoring rows with a profile, several at a time.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::Profile;
use crate::effects::contrast::{Comparison, Reading};
use crate::margins::tail::{RUNGS, Scatter};
use crate::numerics::elementary::{exp_each, ln_1p};
use crate::runtime::{memory, parallel, simd};
use crate::{Error, Result, ensure};

/// The rows that are scored together, one in each vector lane.
const LANES: usize = 64;
type Lanes = [f64; LANES];

/// Lanes that start on a cache line, so that no vector load straddles two.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Aligned(Lanes);

/// The sum of each of `weights` times its lanes.
#[inline(always)]
fn combine(weights: &[f64], lanes: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LANES];
    for (weight, lanes) in weights.iter().zip(lanes) {
        simd::one_turn_at_a_time();
        for lane in 0..LANES {
            sums[lane] += weight * lanes[lane];
        }
    }
    sums
}

#[inline(always)]
fn each(lanes: &mut Lanes, function: impl Fn(f64) -> f64) {
    for lane in lanes {
        *lane = function(*lane);
    }
}

struct Scratch {
    features: Vec<Lanes>,
    /// Of the sum of each arm's quantiles, in every coefficient.
    gradients: Vec<Aligned>,
    /// Each model's quantile, or NaN where its rung does not reach the level.
    quantiles: [Lanes; 2 * RUNGS],
    scales: [Lanes; 2 * RUNGS],
}

impl Profile<'_> {
    fn width(&self) -> usize {
        self.coefficients.len() / (2 * RUNGS) / 2
    }

    /// A missing value or an unknown level makes the intercept, and so everything, NaN.
    fn load(&self, rows: &[f64], count: usize, features: &mut [Lanes]) -> Result<()> {
        features.fill([0.0; LANES]);
        features[0] = [1.0; LANES];
        for lane in 0..count {
            let row = &rows[lane * self.slots.len()..];
            for (covariate, (slot, &value)) in self.slots.iter().zip(row).enumerate() {
                if value.is_infinite() {
                    let problem = "{} holds infinity. Correct those values, or set them to NaN.";
                    return Err(Error::at(problem, [covariate]));
                } else if slot.levels == 0 {
                    features[slot.first][lane] += (value - slot.centre) * slot.factor;
                } else if !(0.0..slot.levels as f64).contains(&value) {
                    features[0][lane] = f64::NAN;
                } else if value >= 1.0 {
                    features[slot.first + value as usize - 1][lane] = 1.0;
                }
            }
        }
        Ok(())
    }

    /// Fills in one model's quantiles and their gradients.
    #[inline(always)]
    fn apply(&self, model: usize, alpha: f64, scratch: &mut Scratch) {
        let (width, size) = (self.width(), 2 * self.width() + 1);
        let coefficients = &self.coefficients[model * size..][..size];
        // One function at a time over all the lanes lets their long chains of steps overlap.
        let mut odds_against = combine(&coefficients[..width], &scratch.features);
        each(&mut odds_against, |log_odds| -log_odds);
        exp_each(&mut odds_against);
        let mut scales = combine(&coefficients[width..], &scratch.features);
        exp_each(&mut scales);
        let (threshold, shape) = (self.thresholds[model], coefficients[size - 1].exp_m1());
        // The formulas cancel at a shape of zero, and one this near it serves as well.
        let shape = shape.abs().max(1e-7).copysign(shape);
        let (rarity, inverse) = (-alpha.ln(), 1.0 / shape);
        let mut log_periods = odds_against;
        each(&mut log_periods, |against| rarity - ln_1p(against));
        let mut growths = log_periods;
        each(&mut growths, |log_period| shape * log_period);
        exp_each(&mut growths);
        let mut slopes = [[0.0; LANES]; 3];
        for lane in 0..LANES {
            let (against, scale, log_period) =
                (odds_against[lane], scales[lane], log_periods[lane]);
            let growth = scale * growths[lane];
            let excess = (growth - scale) * inverse;
            let reaches = (log_period > 0.0) & !against.is_nan();
            let if_reached = |value: f64, otherwise: f64| if reaches { value } else { otherwise };
            slopes[0][lane] = if_reached(growth * against / (1.0 + against), 0.0);
            slopes[1][lane] = if_reached(excess, 0.0);
            slopes[2][lane] = if_reached((growth * log_period - excess) * (inverse + 1.0), 0.0);
            scratch.quantiles[model][lane] = if_reached(threshold + excess, f64::NAN);
            scratch.scales[model][lane] = scale;
        }
        let gradients = cast_slice_mut::<_, Lanes>(&mut scratch.gradients[model * size..][..size]);
        for (gradients, slopes) in gradients.chunks_exact_mut(width).zip(&slopes[..2]) {
            for (gradient, feature) in gradients.iter_mut().zip(&scratch.features) {
                for lane in 0..LANES {
                    gradient[lane] = slopes[lane] * feature[lane];
                }
            }
        }
        gradients[size - 1] = slopes[2];
    }

    /// The variance of each arm's sum of quantiles, and then their covariance.
    #[inline(always)]
    fn variances(&self, gradients: &[Lanes], are_linked: bool) -> [Lanes; 3] {
        let (all, half) = (gradients.len(), gradients.len() / 2);
        let mut sums = [[0.0; LANES]; 3];
        for (position, gradient) in gradients.iter().enumerate() {
            let (line, side) = (&self.covariance[position * all..][..all], position / half);
            let earlier = combine(&line[side * half..position], &gradients[side * half..]);
            let across = if side == 1 && are_linked { half } else { 0 };
            let across = combine(&line[..across], gradients);
            for lane in 0..LANES {
                let own = 2.0 * earlier[lane] + line[position] * gradient[lane];
                sums[side][lane] += gradient[lane] * own;
                sums[2][lane] += gradient[lane] * across[lane];
            }
        }
        sums
    }

    /// One arm's quantile in one lane, and the number of rungs that it is the mean of.
    fn read(
        &self,
        scratch: &Scratch,
        (side, lane): (usize, usize),
        variance: f64,
        critical: f64,
    ) -> (Reading, f64) {
        let (mut values, mut reached, mut thresholds, mut scales) = ([0.0; RUNGS], 0, 0.0, 0.0);
        for model in side * RUNGS..(side + 1) * RUNGS {
            if !scratch.quantiles[model][lane].is_nan() {
                values[reached] = scratch.quantiles[model][lane];
                reached += 1;
                thresholds += self.thresholds[model];
                scales += scratch.scales[model][lane];
            }
        }
        let count = reached as f64;
        let scatter = Scatter::new(&values[..reached], variance.max(0.0) / (count * count));
        let limits = scatter.skewed_above(critical, thresholds / count, scales / count);
        let limits = self.side.report(limits, self.caps[side]);
        let reading = Reading {
            value: limits.centre,
            limits,
            scatter,
        };
        (reading, count)
    }

    /// Scores `count` rows of covariates, with levels as their codes, at a tail probability.
    ///
    /// Each row gives the effect, its two limits, the other arm's quantile and the base arm's. They
    /// are NaN if a cell is missing, or if the level is below all of an arm's thresholds there.
    pub fn score(
        &self,
        rows: &[f64],
        count: usize,
        alpha: f64,
        critical: [f64; 2],
    ) -> Result<Vec<[f64; 5]>> {
        let (columns, all) = (self.slots.len(), self.coefficients.len());
        ensure!(
            rows.len() == count * columns,
            "the rows do not match the covariates"
        );
        // Only clusters that span both arms link their errors.
        let across = |line: &[f64]| line[..all / 2].iter().any(|&cell| cell != 0.0);
        let are_linked = self.covariance[all * all / 2..].chunks(all).any(across);
        let mut scores = memory::zeros::<[f64; 5]>(count)?;
        let scratch = || {
            Ok(Scratch {
                features: vec![[0.0; LANES]; self.width()],
                gradients: vec![Aligned::zeroed(); all],
                quantiles: [[0.0; LANES]; 2 * RUNGS],
                scales: [[0.0; LANES]; 2 * RUNGS],
            })
        };
        let batches = scores.chunks_mut(LANES).enumerate();
        parallel::for_each_with(
            batches,
            count * (500 + all * all / 100),
            scratch,
            |scratch, (batch, scores)| {
                self.load(
                    &rows[batch * LANES * columns..],
                    scores.len(),
                    &mut scratch.features,
                )?;
                let sums = simd::vectorised(
                    #[inline(always)]
                    || {
                        for model in 0..2 * RUNGS {
                            self.apply(model, alpha, scratch);
                        }
                        self.variances(cast_slice(&scratch.gradients), are_linked)
                    },
                );
                for (lane, score) in scores.iter_mut().enumerate() {
                    let [(base, first), (other, second)] = [0, 1].map(|side| {
                        self.read(scratch, (side, lane), sums[side][lane], critical[side])
                    });
                    let terms = first * second;
                    let effect = Comparison::difference(other, base, sums[2][lane] / terms);
                    *score = [
                        effect.value,
                        effect.low,
                        effect.high,
                        other.value,
                        base.value,
                    ];
                }
                Ok(())
            },
        )?;
        Ok(scores)
    }
}
