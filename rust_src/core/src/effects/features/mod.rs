//! Regression features, made a block of rows at a time and never stored.
//!
//! The features are an intercept, standardised powers of each numeric covariate, and an indicator
//! for each level of a categorical one but the first. Indicators stay as codes, so a covariate of
//! 500 levels costs a row no more than one of two.

mod basis;
mod block;
mod cross;
mod products;

use std::ops::Range;

pub use basis::{Basis, Term, moments};
pub use block::{BLOCK, Block, Lane, Rows};
pub use cross::cross;
pub use products::{pairs, product_matrix};

use super::Covariate;
use crate::Result;
use crate::numerics::elementary::add_scaled;
use crate::runtime::{checkpoint, memory, parallel};

/// The rows in one parallel task. It depends on the job alone, so neither do the sums.
fn task_rows(rows: usize, sums: usize) -> usize {
    let tasks = ((1 << 22) / sums.max(1)).clamp(1, 32);
    rows.div_ceil(tasks).next_multiple_of(32 * BLOCK).max(BLOCK)
}

/// A basis, and the covariates that it is evaluated on.
#[derive(Debug, Clone, Copy)]
pub struct Features<'a> {
    /// The definition of the features.
    pub basis: &'a Basis,
    /// The covariates that it was made from.
    pub covariates: &'a [Covariate<'a>],
}

impl Features<'_> {
    /// The number of features.
    pub fn width(&self) -> usize {
        self.basis.width
    }

    fn work(&self, rows: usize) -> usize {
        rows.saturating_mul(self.basis.dense + self.covariates.len())
    }

    /// Calls `body` on the blocks that cover these positions of `rows`, in order.
    pub fn visit(
        &self,
        rows: Rows<'_>,
        positions: Range<usize>,
        mut body: impl FnMut(&Block<'_>),
    ) -> Result<()> {
        let mut block = Block::new(self.basis, rows)?;
        let between_checks = (4096 / self.basis.dense.pow(2)).max(2);
        for (count, start) in positions.clone().step_by(BLOCK).enumerate() {
            if count % between_checks == between_checks - 1 {
                checkpoint()?;
            }
            block.load(self.covariates, start..positions.end.min(start + BLOCK));
            body(&block);
        }
        Ok(())
    }

    /// Returns `len` sums, to which `body` adds each block of `rows`.
    pub fn sum(
        &self,
        rows: Rows<'_>,
        len: usize,
        body: impl Fn(&Block<'_>, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let (count, step) = (rows.count(), task_rows(rows.count(), len));
        let mut parts = parallel::map(count.div_ceil(step).max(1), self.work(count), |task| {
            let mut sums = memory::zeros(len)?;
            let positions = task * step..count.min((task + 1) * step);
            self.visit(rows, positions, |block| body(block, &mut sums))?;
            Ok(sums)
        })?;
        let mut total = parts.remove(0);
        parts
            .iter()
            .for_each(|part| add_scaled(&mut total, 1.0, part));
        Ok(total)
    }

    /// Returns `each` values per row, which `body` writes for each block of `rows`.
    pub fn map(
        &self,
        rows: Rows<'_>,
        each: usize,
        body: impl Fn(&Block<'_>, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let step = task_rows(rows.count(), 1);
        let mut values = memory::zeros(rows.count().saturating_mul(each))?;
        let tasks = values.chunks_mut(step * each).enumerate();
        parallel::for_each(tasks, self.work(rows.count()), |(task, values)| {
            let first = task * step;
            self.visit(rows, first..first + values.len() / each, |block| {
                let Range { start, end } = block.positions();
                body(
                    block,
                    &mut values[(start - first) * each..(end - first) * each],
                );
            })
        })?;
        Ok(values)
    }

    /// The linear predictor of each of `rows`.
    pub fn predict(&self, rows: Rows<'_>, coefficients: &[f64]) -> Result<Vec<f64>> {
        self.map(rows, 1, |block, values| {
            values.copy_from_slice(&block.predict(coefficients)[..values.len()]);
        })
    }
}
