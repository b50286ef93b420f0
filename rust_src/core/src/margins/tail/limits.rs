//! Confidence limits from the rungs' values and the variance of their mean.

use nalgebra::{SMatrix, SVector};

use super::{Ladder, RUNGS, Rung, Sample};
use crate::numerics::elementary::dot;

/// Confidence limits, and the centre that they were built around.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    /// The mean of the rungs' values.
    pub centre: f64,
    /// The lower limit.
    pub low: f64,
    /// The upper limit.
    pub high: f64,
}

impl Limits {
    /// With nothing above `cap`. What is undefined stays so.
    pub fn capped(self, cap: f64) -> Self {
        let [centre, low, high] =
            [self.centre, self.low, self.high].map(|value| if value > cap { cap } else { value });
        Self { centre, low, high }
    }
}

/// The two sources of error in the mean of the rungs' values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scatter {
    /// The mean.
    pub centre: f64,
    /// Its sampling variance.
    pub sampling: f64,
    /// The variance between the rungs, which allows for the choice of threshold.
    pub between: f64,
}

impl Scatter {
    /// Of these rung values, whose mean has this sampling variance.
    pub fn new(values: &[f64], sampling: f64) -> Self {
        let count = values.len() as f64;
        // Offsets from the first keep equal values exact.
        let first = values.first().copied().unwrap_or(f64::NAN);
        let centre = first + values.iter().map(|value| value - first).sum::<f64>() / count;
        let squares = values.iter().map(|value| (value - centre).powi(2));
        Self {
            centre,
            sampling,
            between: squares.sum::<f64>() / count,
        }
    }

    fn radius(self, critical: f64) -> f64 {
        critical * (self.sampling + self.between).sqrt()
    }

    fn limits(self, below: f64, above: f64) -> Limits {
        Limits {
            centre: self.centre,
            low: self.centre - below,
            high: self.centre + above,
        }
    }

    /// Limits `critical` standard errors either side, for a quantile of the body.
    pub fn symmetric(self, critical: f64) -> Limits {
        self.limits(self.radius(critical), self.radius(critical))
    }

    /// Limits that reach further up than down, as the errors of a value in these rungs' tails do.
    pub fn skewed(self, critical: f64, rungs: &[Rung]) -> Limits {
        let mean = |of: fn(&Rung) -> f64| rungs.iter().map(of).sum::<f64>() / rungs.len() as f64;
        self.skewed_above(
            critical,
            mean(|rung| rung.threshold),
            mean(|rung| rung.gpd.scale),
        )
    }

    /// The same, given the rungs' mean threshold and scale.
    pub fn skewed_above(self, critical: f64, threshold: f64, scale: f64) -> Limits {
        let unit = (self.centre - threshold).max(scale);
        let relative = self.radius(critical) / unit;
        self.limits(
            -unit * (-relative).exp_m1(),
            unit / 2.0 * (2.0 * relative).exp_m1(),
        )
    }

    /// Limits that are symmetric in the logarithm, for a probability or a cost. If the centre is
    /// zero, the upper one is NaN.
    pub fn logarithmic(self, critical: f64) -> Limits {
        let (centre, factor) = (self.centre, (self.radius(critical) / self.centre).exp());
        Limits {
            centre,
            low: if centre == 0.0 { 0.0 } else { centre / factor },
            high: centre * factor,
        }
    }
}

/// The covariance of the mass, `ln(scale)` and `ln(1 + shape)` of each rung in turn.
///
/// With the rungs, it gives the limits of a tail quantile without the rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RungCovariance(pub SMatrix<f64, { 3 * RUNGS }, { 3 * RUNGS }>);

impl RungCovariance {
    /// Of a ladder fitted to independent rows.
    pub fn new(sample: &Sample, ladder: &Ladder) -> Self {
        let len = sample.values().len();
        let first = sample.above(ladder.rungs[RUNGS - 1].threshold).start;
        // Rows under every threshold differ only in weight, so one row stands for them all.
        let pooled = (0..first).map(|row| sample.squared_weight(row));
        let weights: Vec<f64> = std::iter::once(pooled.sum::<f64>().sqrt())
            .chain((first..len).map(|row| sample.weight(row)))
            .collect();
        let mut influences: Vec<Vec<f64>> = Vec::new();
        for (rung, parameters) in ladder.rungs.iter().zip(&ladder.influences) {
            let below = weights.len() - parameters[0].len();
            let on_mass = |(row, weight)| weight * (f64::from(row >= below) - rung.mass);
            influences.push(weights.iter().enumerate().map(on_mass).collect());
            influences.extend(parameters.iter().cloned());
        }
        let correction = sample.rows() / (sample.rows() - 1.0);
        Self(SMatrix::from_fn(|left, right| {
            let (left, right) = (&influences[left], &influences[right]);
            let shared = left.len().min(right.len());
            correction * dot(&left[left.len() - shared..], &right[right.len() - shared..])
        }))
    }

    /// Limits for the quantile at the tail probability `alpha`, from the rungs that reach it.
    /// `None` if none does: the quantile is then that of the body.
    pub fn quantile_limits(
        &self,
        rungs: &[Rung; RUNGS],
        alpha: f64,
        critical: f64,
    ) -> Option<Limits> {
        let first = rungs.iter().position(|rung| rung.reaches(alpha))?;
        let used = &rungs[first..];
        let mut gradient = SVector::<f64, { 3 * RUNGS }>::zeros();
        for (slopes, rung) in gradient.as_mut_slice()[3 * first..].chunks_mut(3).zip(used) {
            slopes.copy_from_slice(&rung.quantile_gradient(alpha));
        }
        gradient /= used.len() as f64;
        let values = rungs.map(|rung| rung.quantile(alpha));
        let sampling = gradient.dot(&(self.0 * gradient)).max(0.0);
        Some(Scatter::new(&values[first..], sampling).skewed(critical, used))
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::runtime::random::stream;

    #[test]
    fn limits_without_the_rows_cover_a_pareto_quantile() {
        let covers = |replication: &usize| {
            let mut generator = stream(1, *replication);
            let draw = |_| (1.0 - generator.random::<f64>()).powf(-0.3);
            let mut values: Vec<f64> = (0..2000).map(draw).collect();
            values.sort_by(f64::total_cmp);
            let sample = Sample::unweighted(values);
            let ladder = Ladder::fit(&sample).unwrap();
            let covariance = RungCovariance::new(&sample, &ladder);
            let limits = covariance
                .quantile_limits(&ladder.rungs, 1e-3, 1.645)
                .unwrap();
            (limits.low..limits.high).contains(&1000f64.powf(0.3))
        };
        let covered = (0..200).filter(covers).count();
        assert!((170..=196).contains(&covered), "{covered}");
    }
}
