//! The rows that an effect is estimated from.

use crate::columns::common_length;
use crate::{Result, ensure};

/// A code from 0 to `count - 1` for each row.
#[derive(Debug, Clone, Copy)]
pub struct Groups<'a> {
    /// The codes.
    pub codes: &'a [i32],
    /// The number of groups.
    pub count: usize,
}

impl Groups<'_> {
    /// The group of a row.
    #[inline(always)]
    pub fn of(&self, row: usize) -> usize {
        self.codes[row] as usize
    }

    /// The total weight of each group. Without weights, its number of rows.
    pub fn totals(&self, weights: Option<&[f64]>) -> Vec<f64> {
        // Neighbours go to different tables, so that no row waits for the sum of the one before.
        let mut tables = vec![[0.0; 4]; self.count];
        for (row, &code) in self.codes.iter().enumerate() {
            tables[code as usize][row % 4] += weights.map_or(1.0, |weights| weights[row]);
        }
        tables.iter().map(|parts| parts.iter().sum()).collect()
    }
}

/// One covariate.
#[derive(Debug, Clone, Copy)]
pub enum Covariate<'a> {
    /// Finite numbers.
    Numeric(&'a [f64]),
    /// Levels, of which the first is the base.
    Categorical(Groups<'a>),
}

/// Which tail of the outcome is fitted. The lower one is the upper tail of minus the outcome.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// Large values.
    Upper,
    /// Small values.
    Lower,
}

impl Side {
    /// Turns an outcome into the variable whose upper tail is fitted, and back.
    #[inline(always)]
    pub fn orient(self, value: f64) -> f64 {
        match self {
            Self::Upper => value,
            Self::Lower => 0.0 - value,
        }
    }
}

/// Complete rows: no value is missing.
#[derive(Debug, Clone)]
pub struct Study<'a> {
    /// The outcome, cut off at its limit if it has one.
    pub outcome: &'a [f64],
    /// The arm of each row.
    pub arms: Groups<'a>,
    /// What the arms are adjusted for.
    pub covariates: Vec<Covariate<'a>>,
    /// A classifier's log odds of each arm, which the propensity uses as further covariates.
    pub log_odds: Vec<&'a [f64]>,
    /// Sampling weights with mean 1. A row of weight 0 belongs to no arm.
    pub weights: Option<&'a [f64]>,
    /// Groups of rows that are not independent.
    pub clusters: Option<Groups<'a>>,
    /// Policy limits. An outcome at its limit is censored.
    pub limits: Option<&'a [f64]>,
}

impl<'a> Study<'a> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.outcome.len()
    }

    /// The sampling weight of a row.
    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The covariates, followed by the log odds.
    pub fn predictors(&self) -> Vec<Covariate<'a>> {
        let log_odds = self.log_odds.iter().map(|&odds| Covariate::Numeric(odds));
        self.covariates.iter().copied().chain(log_odds).collect()
    }

    /// The factor `N / (N - 1)` on variances, for `N` independent units.
    pub fn variance_factor(&self) -> f64 {
        let units = self.clusters.map_or(self.rows(), |clusters| clusters.count) as f64;
        units / (units - 1.0)
    }

    /// Fails unless the columns have one length and every code is in range.
    pub fn check(&self) -> Result<()> {
        let (mut numeric, mut groups) = (vec![self.outcome], vec![self.arms]);
        numeric.extend(self.weights.into_iter().chain(self.limits));
        groups.extend(self.clusters);
        for predictor in self.predictors() {
            match predictor {
                Covariate::Numeric(values) => numeric.push(values),
                Covariate::Categorical(levels) => groups.push(levels),
            }
        }
        let rows = common_length(&numeric)?;
        ensure!(self.arms.count <= 255, "a study may have up to 255 arms");
        for Groups { codes, count } in groups {
            let largest = codes.iter().fold(0, |most, &code| most.max(code as u32));
            ensure!(
                codes.len() == rows && (largest as usize) < count,
                "the codes do not match the rows or the number of groups"
            );
        }
        Ok(())
    }
}
