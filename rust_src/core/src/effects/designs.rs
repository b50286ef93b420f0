//! Draws from confounded studies whose true effects are known.

use rand_distr::{Distribution, Exp1, StandardNormal};

use crate::Result;
use crate::numerics::elementary::{add_scaled, exp, ln_each};
use crate::runtime::random::{self, Generator};
use crate::runtime::{memory, parallel, simd};

/// Each run of this many rows has a random stream of its own.
const PART: usize = 2048;

/// A family of laws with one shape parameter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Family {
    /// Student's t with three degrees of freedom, whatever the shape.
    Student,
    /// The standard normal law, whatever the shape.
    Normal,
    /// Under `y` with chance `exp(-y^-shape)`.
    Frechet,
    /// Over `y` with chance `(1 + y)^-shape`.
    Lomax,
    /// Over `y` with chance `exp(-y^shape)`.
    Weibull,
}

/// How the scale of the outcome grows with a row's risk `x`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Growth {
    /// It is 1.
    Constant,
    /// It is `1 + x`.
    Linear,
    /// It is `exp(x)`.
    Exponential,
}

/// An outcome is an arm's factor, times the growth, times a member of the family.
#[derive(Debug, Clone, Copy)]
pub struct Design<'a> {
    /// The family of both arms.
    pub family: Family,
    /// The growth in both arms.
    pub growth: Growth,
    /// For the control arm and the treated one: the factor, the shape at `x = 0`, and its slope.
    pub arms: [[f64; 3]; 2],
    /// Each standard normal covariate's slopes in `x` and in the log odds of treatment. With none,
    /// the one covariate is a uniform `x`, and the chance of treatment is `0.25 + x^2 / 2`.
    pub slopes: &'a [[f64; 2]],
}

/// The columns of a study.
#[derive(Debug, Clone)]
pub struct Draws {
    /// The outcome.
    pub outcome: Vec<f64>,
    /// 1 for a treated row, and else 0.
    pub arms: Vec<i64>,
    /// Each row's chance of being treated.
    pub propensity: Vec<f64>,
    /// One column for each covariate.
    pub covariates: Vec<Vec<f64>>,
}

fn fill(cells: &mut [f64], law: impl Distribution<f64>, generator: &mut Generator) {
    // A copy stays in registers.
    let mut local = generator.clone();
    cells.fill_with(|| law.sample(&mut local));
    *generator = local;
}

/// Sets each cell to a function of itself and of the value beside it.
#[inline(always)]
fn update(cells: &mut [f64], beside: &[f64], of: impl Fn(f64, f64) -> f64) {
    simd::vectorised(
        #[inline(always)]
        move || {
            for (cell, &other) in cells.iter_mut().zip(beside) {
                *cell = of(*cell, other);
            }
        },
    );
}

impl Design<'_> {
    /// Fills in the covariates and the propensity, which is zero so far, and returns the risks.
    fn assign(
        &self,
        covariates: &mut [&mut [f64]],
        propensity: &mut [f64],
        generator: &mut Generator,
    ) -> Vec<f64> {
        let mut risks = vec![0.0; propensity.len()];
        if self.slopes.is_empty() {
            random::fill_uniform(&mut risks, generator);
            covariates[0].copy_from_slice(&risks);
            update(propensity, &risks, |_, risk| 0.25 + risk * risk / 2.0);
            return risks;
        }
        for (column, &[on_risk, on_odds]) in covariates.iter_mut().zip(self.slopes) {
            fill(column, StandardNormal, generator);
            add_scaled(&mut risks, on_risk, column);
            add_scaled(propensity, on_odds, column);
        }
        update(propensity, &risks, |log_odds, _| {
            1.0 / (1.0 + exp(-log_odds))
        });
        risks
    }

    fn respond(
        &self,
        (risks, arms): (&[f64], &[i64]),
        outcome: &mut [f64],
        generator: &mut Generator,
    ) {
        let of_arms = || arms.iter().map(|&arm| &self.arms[usize::from(arm != 0)]);
        let shapes = || {
            let rows = of_arms().zip(risks);
            Vec::from_iter(rows.map(|([_, start, slope], risk)| start + slope * risk))
        };
        match self.family {
            Family::Student => {
                // The squares of two normal variables sum to twice an exponential one.
                let (mut third, mut halves) = (vec![0.0; risks.len()], vec![0.0; risks.len()]);
                fill(outcome, StandardNormal, generator);
                fill(&mut third, StandardNormal, generator);
                fill(&mut halves, Exp1, generator);
                update(&mut third, &halves, |third, half| {
                    third * third + 2.0 * half
                });
                update(outcome, &third, |normal, squares| {
                    normal * (3.0 / squares).sqrt()
                });
            }
            Family::Normal => fill(outcome, StandardNormal, generator),
            Family::Lomax => {
                fill(outcome, Exp1, generator);
                update(outcome, &shapes(), |draw, shape| exp(draw / shape) - 1.0);
            }
            Family::Frechet | Family::Weibull => {
                let sign = if self.family == Family::Frechet {
                    -1.0
                } else {
                    1.0
                };
                fill(outcome, Exp1, generator);
                simd::vectorised(
                    #[inline(always)]
                    || ln_each(outcome),
                );
                update(outcome, &shapes(), |log, shape| exp(sign * log / shape));
            }
        }
        match self.growth {
            Growth::Constant => {}
            Growth::Linear => update(outcome, risks, |value, risk| value * (1.0 + risk)),
            Growth::Exponential => update(outcome, risks, |value, risk| value * exp(risk)),
        }
        for (value, arm) in outcome.iter_mut().zip(of_arms()) {
            *value *= arm[0];
        }
    }

    /// Draws independent rows.
    pub fn draw(&self, rows: usize, seed: u64) -> Result<Draws> {
        let covariates = (0..self.slopes.len().max(1)).map(|_| memory::zeros(rows));
        let mut draws = Draws {
            outcome: memory::zeros(rows)?,
            arms: memory::zeros(rows)?,
            propensity: memory::zeros(rows)?,
            covariates: covariates.collect::<Result<_>>()?,
        };
        let columns = [&mut draws.outcome, &mut draws.propensity];
        let columns = columns.into_iter().chain(&mut draws.covariates);
        let mut columns: Vec<_> = columns.map(|column| column.chunks_mut(PART)).collect();
        let parts = draws.arms.chunks_mut(PART).enumerate().map(|(part, arms)| {
            let cells: Vec<_> = columns.iter_mut().filter_map(Iterator::next).collect();
            (random::stream(seed, part), arms, cells)
        });
        parallel::for_each(parts, 20 * rows, |(mut generator, arms, mut cells)| {
            let [outcome, propensity, covariates @ ..] = &mut cells[..] else {
                unreachable!("every part has its columns")
            };
            let risks = self.assign(covariates, propensity, &mut generator);
            random::fill_uniform(outcome, &mut generator);
            for ((arm, chance), uniform) in arms.iter_mut().zip(&**propensity).zip(&**outcome) {
                *arm = i64::from(uniform < chance);
            }
            self.respond((&risks, arms), outcome, &mut generator);
            Ok(())
        })?;
        Ok(draws)
    }
}
