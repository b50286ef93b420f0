//! The margins, the joint distribution function and the dependence of the extremes.

use std::array::from_fn;

use super::rows::{LANES, rows_in_block};
use super::{Cells, Law, ZERO, pick};
use crate::networks::dag::{Toward, Walk};
use crate::networks::scale::Scale;
use crate::numerics::elementary::{exp_or_zero_each, ln_each};
use crate::runtime::memory::Aligned;
use crate::runtime::{checkpoint, memory, parallel, simd};
use crate::tropical::{Real, TOLERANCE};
use crate::{Result, ensure};

impl Law {
    /// The logarithm of each visible node's Fréchet scale, or -∞ if no source reaches it.
    pub fn log_margins(&self) -> Result<Vec<f64>> {
        let mut largest = memory::collect(self.scales.iter().copied())?;
        self.propagate(&mut largest);
        let mut sums = memory::zeros::<f64>(largest.len())?;
        let mut walk = Walk::new(&self.dag)?;
        for source in self.sources().filter(|&source| self.has_source(source)) {
            checkpoint()?;
            walk.all(source, Toward::Descendants, |node, path| {
                sums[node] += (self.alpha * (self.scales[source] + path - largest[node])).exp();
            });
        }
        let nodes = largest.iter().zip(sums).take(self.visible);
        memory::collect(nodes.map(|(largest, sum)| largest + sum.ln() / self.alpha))
    }

    /// The chance that each source is behind an extreme of each node, row-major by source.
    pub fn shares(&self) -> Result<Vec<f64>> {
        let (margins, width) = (self.log_margins()?, self.visible);
        let mut shares = memory::zeros(self.sources().len() * width)?;
        let mut walk = Walk::new(&self.dag)?;
        let rows = shares.chunks_exact_mut(width).zip(self.sources());
        for (row, source) in rows.filter(|row| self.has_source(row.1)) {
            checkpoint()?;
            walk.all(source, Toward::Descendants, |node, path| {
                if let Some(share) = row.get_mut(node) {
                    *share = (self.alpha * (self.scales[source] + path - margins[node])).exp();
                }
            });
        }
        Ok(shares)
    }

    /// `χ[i, j] = Σ_k min(share[k, i], share[k, j])`, row-major.
    pub fn tail_dependence(&self) -> Result<Vec<f64>> {
        let (shares, width) = (self.shares()?, self.visible);
        let mut matrix = memory::zeros::<f64>(width * width)?;
        let rows = matrix.chunks_mut(width).enumerate();
        parallel::for_each(rows, shares.len() * width / 20, |(node, row)| {
            simd::vectorised(
                #[inline(always)]
                || {
                    for shares in shares.chunks_exact(width).filter(|row| row[node] > 0.0) {
                        let own = shares[node];
                        (row.iter_mut().zip(shares)).for_each(|(sum, &a)| *sum += own.smaller(a));
                    }
                },
            );
            row.iter_mut().for_each(|sum| *sum = sum.min(1.0));
            row[node] = 1.0;
            Ok(())
        })?;
        Ok(matrix)
    }

    /// `-ln P(X <= x)` for each row `x`. A cell that is NaN or +∞ sets no limit.
    pub fn exponent(&self, cells: Cells, scale: Scale) -> Result<Vec<f64>> {
        self.breaking_rates(cells, |limits| {
            scale.take_logs(limits.as_flattened_mut());
            Ok(())
        })
    }

    /// `l(u) = Σ_k max_j share[k, j] u_j` for each row `u`.
    pub fn tail_dependence_function(&self, cells: Cells) -> Result<Vec<f64>> {
        let (margins, power) = (self.log_margins()?, 1.0 / self.alpha);
        self.breaking_rates(cells, |cells| {
            let is_valid = simd::vectorised(
                #[inline(always)]
                || {
                    let weights = cells.as_flattened_mut();
                    let is_valid = |&weight: &f64| (0.0..f64::INFINITY).contains(&weight);
                    let are_valid = weights.iter().fold(true, |all, u| all & is_valid(u));
                    ln_each(weights);
                    for (cells, margin) in cells.iter_mut().zip(&margins) {
                        simd::one_turn_at_a_time();
                        *cells = from_fn(|lane| margin - cells[lane] * power);
                    }
                    are_valid
                },
            );
            ensure!(
                is_valid,
                "the tail dependence function takes finite numbers from 0."
            );
            Ok(())
        })
    }

    /// For each row, the rate at which sources break the logarithmic limits that `read` makes of it.
    fn breaking_rates(
        &self,
        cells: Cells,
        read: impl Fn(&mut [[f64; LANES]]) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        let (width, nodes) = (self.visible, self.dag.nodes());
        let mut totals = memory::zeros(cells.rows(width)?)?;
        let work = totals.len() * (nodes + self.steps.len());
        let rows = rows_in_block(width);
        let blocks = totals.chunks_mut(rows).enumerate();
        let scratch = || Aligned::filled(nodes * LANES, 0.0);
        parallel::for_each_with(blocks, work, scratch, |space, (block, totals)| {
            let limits = space.as_chunks_mut().0;
            for (batch, totals) in totals.chunks_mut(LANES).enumerate() {
                cells.load(block * rows + batch * LANES, &mut limits[..width]);
                read(&mut limits[..width])?;
                let found = simd::vectorised(
                    #[inline(always)]
                    || self.total_rates(limits),
                );
                totals.copy_from_slice(&found[..totals.len()]);
            }
            Ok(())
        })?;
        Ok(totals)
    }

    #[inline(always)]
    fn total_rates(&self, limits: &mut [[f64; LANES]]) -> [f64; LANES] {
        limits[self.visible..].fill([f64::INFINITY; LANES]);
        // No source can keep a node below what a held node delivers to it.
        let mut totals = [0.0; LANES];
        for (limits, &floor) in limits.iter_mut().zip(&self.floors) {
            simd::one_turn_at_a_time();
            *limits = from_fn(|lane| f64::INFINITY.smaller(limits[lane]).unmasked());
            if floor > ZERO {
                let is_broken = |lane: usize| limits[lane] + TOLERANCE < floor;
                totals = from_fn(|lane| pick(is_broken(lane), f64::INFINITY, totals[lane]));
            }
        }
        self.residuate(limits);
        for (limits, scale) in limits.iter_mut().zip(&self.scales) {
            simd::one_turn_at_a_time();
            *limits = from_fn(|lane| ZERO.larger(self.alpha * (scale - limits[lane])));
        }
        exp_or_zero_each(limits.as_flattened_mut());
        for rates in limits {
            totals = from_fn(|lane| totals[lane] + rates[lane]);
        }
        totals
    }
}
