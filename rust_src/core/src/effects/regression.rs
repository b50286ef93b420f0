//! A generalized Pareto regression, with `ln(scale)` linear in the features.

use nalgebra::{DMatrix, DVector};

use super::features::{BLOCK, Block, Features, Lane, Rows, product_matrix};
use super::propensity::Weighting;
use crate::Result;
use crate::margins::gpd::likelihood::Terms;
use crate::margins::gpd::{Excesses, Prior};
use crate::numerics::elementary::exp;
use crate::numerics::newton::{self, Local, Maximum};
use crate::runtime::simd;

/// The model for the shape, whose parameters follow those of the scale.
#[derive(Debug, Clone, Copy)]
pub enum Shape<'a> {
    /// One `ln(1 + shape)` with the default prior. The scale's slopes have a unit ridge.
    Common,
    /// An intercept and a slope on this column of the study. Nothing is penalised.
    Linear(&'a [f64]),
}

/// The excesses of some rows, and the model for them. Scales are in the excesses' own unit.
#[derive(Debug, Clone, Copy)]
pub struct Regression<'a> {
    pub features: Features<'a>,
    pub rows: &'a [u32],
    pub excesses: &'a Excesses,
    pub shape: Shape<'a>,
}

impl Regression<'_> {
    fn shape_parameters(&self) -> usize {
        match self.shape {
            Shape::Common => 1,
            Shape::Linear(_) => 2,
        }
    }

    /// Each row's weighted log likelihood, two scores and three informations.
    fn terms(&self, block: &Block<'_>, point: &[f64], column: &Lane) -> [Lane; 6] {
        let (scale, shape) = point.split_at(self.features.width());
        let (level, slope, in_logs) = match self.shape {
            Shape::Common => (shape[0].exp_m1(), 0.0, true),
            Shape::Linear(_) => (shape[0], shape[1], false),
        };
        let log_scales = block.predict(scale);
        let Excesses {
            sizes,
            weights,
            observed,
            ..
        } = self.excesses;
        let [sizes, weights, observed] =
            [sizes, weights, observed].map(|all| &all[block.positions()][..block.size()]);
        let mut lanes = [[0.0; BLOCK]; 6];
        simd::vectorised(
            #[inline(always)]
            || {
                for row in 0..block.size() {
                    let shape = level + slope * column[row];
                    let standard = sizes[row] * exp(-log_scales[row]);
                    let plain = Terms::of(standard, observed[row], log_scales[row], shape);
                    let terms = if in_logs {
                        plain.in_log_shape(shape)
                    } else {
                        plain
                    };
                    let is_possible = (shape > -1.0) & (shape * standard > -1.0 + 1e-12);
                    let weight = if is_possible { weights[row] } else { f64::NAN };
                    lanes[0][row] = weight * terms.value;
                    [lanes[1][row], lanes[2][row]] = terms.score.map(|term| weight * term);
                    [lanes[3][row], lanes[4][row], lanes[5][row]] =
                        terms.information.map(|term| weight * term);
                }
            },
        );
        lanes
    }

    /// The sums are the value, the score, the information's row for each shape parameter, and the
    /// products that make its block for the scale.
    fn add(&self, block: &Block<'_>, point: &[f64], sums: &mut [f64]) {
        let (width, size) = (self.features.width(), point.len());
        let ones = [1.0; BLOCK];
        let column = match self.shape {
            Shape::Common => ones,
            Shape::Linear(values) => block.gather(values, |value| value),
        };
        let [value, by_scale, by_shape, scales, both, shapes] = self.terms(block, point, &column);
        let (total, sums) = sums.split_at_mut(1);
        let (score, sums) = sums.split_at_mut(size);
        let (lines, products) = sums.split_at_mut(self.shape_parameters() * size);
        total[0] += block.dot(&value, &ones);
        block.add_sums(&by_scale, score);
        block.add_products(&scales, products);
        let factors = [&ones, &column];
        for (parameter, (line, factor)) in lines.chunks_mut(size).zip(factors).enumerate() {
            score[width + parameter] += block.dot(&by_shape, factor);
            block.add_sums(&block.lane(|row| both[row] * factor[row]), line);
            let weighted = block.lane(|row| shapes[row] * factor[row]);
            for (sum, other) in line[width..].iter_mut().zip(factors) {
                *sum += block.dot(&weighted, other);
            }
        }
    }

    /// The log likelihood without its penalty.
    pub fn likelihood(&self, point: &DVector<f64>) -> Result<Local> {
        let (width, size, shapes) = (self.features.width(), point.len(), self.shape_parameters());
        let (basis, products) = (self.features.basis, 1 + size + shapes * size);
        let add = |block: &Block<'_>, sums: &mut [f64]| self.add(block, point.as_slice(), sums);
        let sums = self
            .features
            .sum(Rows::Listed(self.rows), products + basis.products(), add)?;
        let mut information = product_matrix(&sums[products..], basis, 1)?.resize(size, size, 0.0);
        let lines = DMatrix::from_row_slice(shapes, size, &sums[1 + size..products]);
        information.rows_mut(width, shapes).copy_from(&lines);
        Ok(Local {
            value: sums[0],
            score: DVector::from_column_slice(&sums[1..=size]),
            information,
        })
    }

    /// Maximises the penalised likelihood.
    pub fn fit(&self) -> Result<Maximum> {
        let width = self.features.width();
        let mut start = DVector::zeros(width + self.shape_parameters());
        (start[0], start[width]) = (1.3f64.ln(), 0.2);
        let (ridge, prior) = match self.shape {
            Shape::Common => (1.0, Prior::DEFAULT),
            Shape::Linear(_) => (Weighting::NO_RIDGE, Prior::NONE),
        };
        newton::maximise(start, 2.0, |point| {
            let mut local = self.likelihood(point)?;
            for (feature, penalty) in self.features.basis.penalties.iter().enumerate() {
                local.value -= ridge * penalty * point[feature].powi(2) / 2.0;
                local.score[feature] -= ridge * penalty * point[feature];
                local.information[(feature, feature)] += ridge * penalty;
            }
            prior.penalise(&mut local, point[width]);
            Ok(Some(local))
        })
    }
}
