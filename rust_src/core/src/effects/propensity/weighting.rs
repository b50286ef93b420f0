//! Inverse propensity weights.

use super::logit::Logit;
use crate::effects::Study;
use crate::effects::features::{BLOCK, Basis, Features};
use crate::numerics::elementary::dot;
use crate::numerics::newton::Maximum;
use crate::runtime::{checkpoint, memory, simd};
use crate::{Result, ensure};

/// The most that a row may weigh against the average of its arm. It grows, so its bias fades.
pub fn weight_cap(rows: usize) -> f64 {
    (rows as f64).sqrt() * (rows as f64).ln() / 10.0
}

/// Where the propensity scores come from.
#[derive(Debug, Clone, Copy)]
pub enum Scores<'a> {
    /// A penalised logit on the covariates and their squares.
    Fitted,
    /// The plain logit on many powers that the published methods use. Weights are not capped.
    Sieve,
    /// For each arm, every row's chance of it, taken as known.
    Known(&'a [&'a [f64]]),
}

/// A fitted propensity.
#[derive(Debug, Clone)]
pub struct Model {
    /// Its features, which are of [`Study::predictors`].
    pub basis: Basis,
    /// Its coefficients and their information.
    pub fit: Maximum,
}

/// How even the weights of one arm are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ArmWeights {
    /// The rows of positive weight.
    pub rows: usize,
    /// Those among them whose weight was capped.
    pub capped: usize,
    /// The sum of the weights.
    pub total: f64,
    /// The sum of their squares.
    pub squares: f64,
    /// The least and the greatest chance of this arm, over all rows.
    pub score_range: (f64, f64),
}

/// Weights that make every arm resemble the target population.
#[derive(Debug, Clone)]
pub struct Weighting {
    /// For each arm, every row's chance of it.
    pub scores: Vec<Vec<f64>>,
    /// The arm whose members are the target population, or `None` for everyone.
    pub target: Option<usize>,
    /// Each row's weight, not yet rescaled within its arm.
    pub weights: Vec<f64>,
    /// Whether each row's weight was capped.
    pub capped: Vec<bool>,
    /// One for each arm.
    pub arms: Vec<ArmWeights>,
    /// `None` if the scores were given.
    pub model: Option<Model>,
}

fn fit_scores(
    study: &Study<'_>,
    totals: &[f64],
    degree: usize,
    ridge: f64,
) -> Result<(Vec<Vec<f64>>, Option<Model>)> {
    let covariates = &study.predictors();
    let basis = Basis::new(covariates, study.weights, degree)?;
    let logit = Logit {
        features: Features {
            basis: &basis,
            covariates,
        },
        classes: study.arms,
        weights: study.weights,
        ridge,
    };
    let fit = logit.fit(totals)?;
    Ok((
        logit.chances(fit.point.as_slice())?,
        Some(Model { basis, fit }),
    ))
}

impl Weighting {
    /// A ridge this small changes no fit, but lets collinear features through.
    pub const NO_RIDGE: f64 = 1e-8;

    /// Weights a study of two or more arms.
    pub fn new(study: &Study<'_>, source: Scores<'_>, target: Option<usize>) -> Result<Self> {
        study.check()?;
        let (rows, count) = (study.rows(), study.arms.count);
        let totals = study.arms.totals(study.weights);
        ensure!(
            count > 1 && totals.iter().all(|&total| total > 0.0),
            "an effect needs two or more arms, each with rows of positive weight"
        );
        let mut cap = weight_cap(rows);
        let (scores, model) = match source {
            Scores::Fitted => fit_scores(study, &totals, 2, 1.0)?,
            Scores::Sieve => {
                cap = f64::INFINITY;
                let degree = 2.0 * (rows as f64).powf(1.0 / 11.0);
                fit_scores(study, &totals, degree as usize, Self::NO_RIDGE)?
            }
            Scores::Known(scores) => {
                let copies = scores
                    .iter()
                    .map(|each| memory::collect(each.iter().copied()));
                (copies.collect::<Result<_>>()?, None)
            }
        };
        ensure!(
            scores.len() == count && scores.iter().all(|each| each.len() == rows),
            "every row needs a score for every arm"
        );
        let population = target.map_or(rows as f64, |arm| {
            let each = scores[arm].iter().enumerate();
            each.map(|(row, score)| study.weight(row) * score).sum()
        });
        let mut weighting = Self {
            scores,
            target,
            weights: memory::zeros(rows)?,
            capped: memory::zeros(rows)?,
            arms: Vec::new(),
            model,
        };
        for (arm, total) in totals.iter().enumerate() {
            checkpoint()?;
            let described = simd::vectorised(
                #[inline(always)]
                || weighting.weigh(study, arm, cap * population / total),
            );
            weighting.arms.push(described);
        }
        Ok(weighting)
    }

    /// Fills in the weights of one arm's rows. Other rows are masked, since a branch on the arm
    /// could not be predicted.
    #[inline(always)]
    fn weigh(&mut self, study: &Study<'_>, arm: usize, cap: f64) -> ArmWeights {
        let (mut rows, mut capped, mut total, mut squares) = (0, 0, 0.0, 0.0);
        // The bits of numbers that are not negative order as the numbers do.
        let (mut least, mut most, mut own) = (u64::MAX, 0, [0.0; BLOCK]);
        for (first, codes) in (0..).step_by(BLOCK).zip(study.arms.codes.chunks(BLOCK)) {
            let size = codes.len().min(BLOCK);
            let ones = &[1.0; BLOCK][..size];
            let sampling = study.weights.map_or(ones, |all| &all[first..][..size]);
            let in_target = self
                .target
                .map_or(ones, |arm| &self.scores[arm][first..][..size]);
            let scores = &self.scores[arm][first..][..size];
            let (weights, flags) = (
                &mut self.weights[first..][..size],
                &mut self.capped[first..][..size],
            );
            for row in 0..size {
                let (ratio, is_member) = (in_target[row] / scores[row], codes[row] == arm as i32);
                let weight = sampling[row] * if ratio < cap { ratio } else { cap };
                own[row] = if is_member { weight } else { 0.0 };
                weights[row] += own[row];
                let is_capped = (own[row] > 0.0) & (ratio > cap);
                flags[row] |= is_capped;
                rows += usize::from(own[row] > 0.0);
                capped += usize::from(is_capped);
                let counted = 0u64.wrapping_sub(u64::from(sampling[row] > 0.0));
                least = least.min(scores[row].to_bits() | !counted);
                most = most.max(scores[row].to_bits() & counted);
            }
            total += dot(&own[..size], ones);
            squares += dot(&own[..size], &own[..size]);
        }
        ArmWeights {
            rows,
            capped,
            total,
            squares,
            score_range: (f64::from_bits(least), f64::from_bits(most)),
        }
    }
}
