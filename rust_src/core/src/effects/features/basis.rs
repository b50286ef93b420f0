//! Which features a set of covariates gives, and how they are standardised.

use std::ops::Range;

use super::{BLOCK, cross};
use crate::effects::{Covariate, Groups};
use crate::runtime::{parallel, simd};
use crate::{Error, Result, ensure};

/// The features of one covariate.
#[derive(Debug, Clone)]
pub struct Term {
    /// Their positions among all features. A constant covariate has none.
    pub columns: Range<usize>,
    /// For a numeric covariate, the mean and the inverse standard deviation of the covariate, and
    /// then of each higher power of its standardised value.
    pub scalings: Vec<(f64, f64)>,
}

/// The definition of the features: the intercept, then the numeric ones, then the indicators.
#[derive(Debug, Clone)]
pub struct Basis {
    /// One for each covariate.
    pub terms: Vec<Term>,
    /// The number of features before the indicators.
    pub dense: usize,
    /// The number of features.
    pub width: usize,
    /// The weight of each coefficient in a penalty on standardised slopes. Indicators are not
    /// standardised, so theirs is their variance. The intercept's is zero.
    pub penalties: Vec<f64>,
    /// Where each feature's sums of products start, and where the last end. They are with each
    /// earlier feature and then with itself. An indicator's stop short of its own covariate: it
    /// never meets the other levels, and its square is its product with the intercept.
    pub lines: Vec<usize>,
}

/// The weighted means of the powers 1 to `top` of `(value - centre) * factor`.
pub fn moments(
    values: &[f64],
    weights: Option<&[f64]>,
    (centre, factor): (f64, f64),
    top: usize,
) -> Vec<f64> {
    let (mut sums, mut powers) = (vec![0.0; top], vec![[0.0; BLOCK]; top]);
    for (block, values) in values.chunks(BLOCK).enumerate() {
        simd::prefetch(values.as_ptr().wrapping_add(2 * BLOCK), BLOCK);
        simd::vectorised(
            #[inline(always)]
            || {
                for (standard, value) in powers[0].iter_mut().zip(values) {
                    *standard = (value - centre) * factor;
                }
                for power in 1..top {
                    let (lower, higher) = powers.split_at_mut(power);
                    for (row, cell) in higher[0][..values.len()].iter_mut().enumerate() {
                        *cell = lower[power - 1][row] * lower[0][row];
                    }
                }
            },
        );
        let weights = weights.map_or(&[1.0; BLOCK][..], |all| &all[block * BLOCK..]);
        cross(&[weights], &powers, values.len(), |_, power, sum| {
            sums[power] += sum
        });
    }
    sums.into_iter()
        .map(|sum| sum / values.len() as f64)
        .collect()
}

/// The number of distinct values among the rows of positive weight, counted up to `most`.
fn count_distinct(values: &[f64], weights: Option<&[f64]>, most: usize) -> usize {
    let mut seen = Vec::with_capacity(most);
    for (row, &value) in values.iter().enumerate() {
        // No early exit, whose branch a binary covariate would make unpredictable.
        let is_known = seen
            .iter()
            .fold(false, |known, &other| known | (other == value));
        if !is_known && weights.is_none_or(|weights| weights[row] > 0.0) {
            seen.push(value);
            if seen.len() == most {
                break;
            }
        }
    }
    seen.len()
}

/// The mean and the inverse standard deviation, and the means of the powers 0 to `top` of the
/// standardised values.
///
/// Powers about a guess at the mean take one pass, and are exact enough if the guess is near.
fn standard_moments(values: &[f64], weights: Option<&[f64]>, top: usize) -> ((f64, f64), Vec<f64>) {
    let some = values.iter().step_by(values.len() / 64 + 1);
    let mut scaling = (some.clone().sum::<f64>() / some.len() as f64, 1.0);
    let mut passes = 0;
    loop {
        let mut powers = [vec![1.0], moments(values, weights, scaling, top)].concat();
        let shift = powers[1];
        for done in 0..top {
            for power in (done + 1..=top).rev() {
                powers[power] -= shift * powers[power - 1];
            }
        }
        let spread = powers[2].sqrt();
        let is_near = shift.abs() <= spread && (1e-12..1e12).contains(&spread);
        let centre = scaling.0 + shift / scaling.1;
        passes += 1;
        if is_near || passes == 4 {
            let standard = (0..)
                .zip(powers)
                .map(|(power, mean)| mean / spread.powi(power));
            return ((centre, scaling.1 / spread), standard.collect());
        }
        scaling = (centre, scaling.1 / if spread > 0.0 { spread } else { 1.0 });
    }
}

fn scalings(values: &[f64], weights: Option<&[f64]>, degree: usize) -> Vec<(f64, f64)> {
    let degree = count_distinct(values, weights, degree + 1).saturating_sub(1);
    if degree == 0 {
        return Vec::new();
    }
    let (linear, powers) = standard_moments(values, weights, 2 * degree);
    let higher = (2..=degree).map(|power| {
        let (mean, square) = (powers[power], powers[2 * power]);
        // Values that nearly take two levels leave a power with no variance but rounding.
        (mean, (square - mean * mean).max(1e-12).powf(-0.5))
    });
    std::iter::once(linear).chain(higher).collect()
}

fn indicator_variances(levels: Groups<'_>, weights: Option<&[f64]>) -> Vec<f64> {
    let totals = levels.totals(weights);
    let shares = totals[1..]
        .iter()
        .map(|total| total / levels.codes.len() as f64);
    // A constant indicator has no slope to fit, and any penalty keeps it at zero.
    let variance = |share: f64| Some(share * (1.0 - share)).filter(|&variance| variance > 1e-12);
    shares.map(|share| variance(share).unwrap_or(1.0)).collect()
}

impl Basis {
    /// The most coefficients in one model. Each Newton step takes their number cubed.
    pub const MOST_COEFFICIENTS: usize = 2500;

    /// Powers up to `degree`, but fewer than a covariate has distinct values. `weights` have mean 1.
    pub fn new(
        covariates: &[Covariate<'_>],
        weights: Option<&[f64]>,
        degree: usize,
    ) -> Result<Self> {
        let mut penalties = vec![0.0];
        let mut terms = Vec::with_capacity(covariates.len());
        let cells = covariates.iter().map(|covariate| match covariate {
            Covariate::Numeric(values) => values.len(),
            Covariate::Categorical(_) => 0,
        });
        let all = parallel::map(covariates.len(), cells.sum(), |position| {
            Ok(match covariates[position] {
                Covariate::Numeric(values) => scalings(values, weights, degree),
                Covariate::Categorical(_) => Vec::new(),
            })
        })?;
        for (position, scalings) in all.into_iter().enumerate() {
            if !scalings
                .iter()
                .all(|(mean, factor)| mean.is_finite() && factor.is_normal())
            {
                let problem = "the covariate {} is too large or too small to compute with. \
                               Change its units.";
                return Err(Error::at(problem, [position]));
            }
            let columns = penalties.len()..penalties.len() + scalings.len();
            penalties.resize(columns.end, 1.0);
            terms.push(Term { columns, scalings });
        }
        let dense = penalties.len();
        let mut lengths: Vec<usize> = (0..=dense).collect();
        for (term, covariate) in terms.iter_mut().zip(covariates) {
            if let Covariate::Categorical(levels) = covariate {
                term.columns = penalties.len()..penalties.len() + levels.count - 1;
                penalties.extend(indicator_variances(*levels, weights));
                lengths.extend(term.columns.clone().map(|_| term.columns.start));
            }
        }
        let ends = lengths.iter().scan(0, |end, length| {
            *end += length;
            Some(*end)
        });
        Ok(Self {
            lines: ends.collect(),
            terms,
            dense,
            width: penalties.len(),
            penalties,
        })
    }

    /// The number of sums of products of features.
    pub fn products(&self) -> usize {
        self.lines[self.width]
    }

    /// Fails if this many linear predictors would have too many coefficients.
    pub fn check_size(&self, predictors: usize) -> Result<()> {
        ensure!(
            self.width * predictors <= Self::MOST_COEFFICIENTS,
            "adjusting for these covariates needs {} coefficients, more than the limit of {}. \
             Use fewer covariates, levels or arms.",
            self.width * predictors,
            Self::MOST_COEFFICIENTS
        );
        Ok(())
    }

    /// For each covariate, the length of its standardised slopes in these linear predictors.
    pub fn slope_sizes(&self, coefficients: &[f64]) -> Vec<f64> {
        let squares = |column: usize| {
            let slopes = coefficients[column..].iter().step_by(self.width);
            self.penalties[column] * slopes.map(|slope| slope * slope).sum::<f64>()
        };
        let size = |term: &Term| term.columns.clone().map(squares).sum::<f64>().sqrt();
        self.terms.iter().map(size).collect()
    }
}
