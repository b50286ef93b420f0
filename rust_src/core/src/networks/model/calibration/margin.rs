//! A node's own distribution, as a function of the standard Gumbel variable.

use std::array::from_fn;
use std::f64::consts::LN_10;
use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::grid::Grid;
use crate::margins::gpd::Prior;
use crate::margins::quantile;
use crate::margins::tail::{Sample, thresholds};
use crate::networks::learn::order_statistics::sorted;
use crate::networks::range;
use crate::networks::scale::Scale;
use crate::numerics::elementary::exp;
use crate::runtime::random::Generator;
use crate::runtime::{memory, simd};
use crate::{Error, Result};

const POINTS: usize = 64;
/// From a chance of 5e-6 to one of 1 - 2e-6.
const GUMBEL: Grid = Grid {
    first: -2.5,
    step: 0.25,
};
/// The chance of passing each point.
static ABOVE: LazyLock<[f64; POINTS]> =
    LazyLock::new(|| from_fn(|point| -(-(-GUMBEL.point(point)).exp()).exp_m1()));
/// The rows' own quantiles are used while so many rows lie above them.
const ROWS_ABOVE: f64 = 4.0;
/// A value passes from ordinary to large between these quantiles.
const LARGE: [f64; 2] = [0.7, 0.8];

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Margin {
    /// The logarithm that stands for a dry reading. It is below every other that was fitted.
    floor: f64,
    /// 1 if the fitted rows held dry readings, else 0.
    runs_dry: f64,
    large: [f64; 2],
    /// The logarithm's quantile at each point of [`GUMBEL`].
    quantiles: [f64; POINTS],
}

impl Margin {
    /// The rows' quantiles, continued by the shape of their generalized Pareto tail. Where the
    /// rows are too few or too tied for that, the network's tail index `alpha` serves.
    pub fn fit(logs: &[f64], runs_dry: bool, alpha: f64) -> Result<Self> {
        let (sorted, least) = (sorted(logs)?, range(logs).0);
        let enough = (ROWS_ABOVE / sorted.len() as f64).min(0.5);
        let join = ABOVE.partition_point(|&above| above >= enough) - 1;
        let mut quantiles = [least; POINTS];
        (1..=join)
            .for_each(|point| quantiles[point] = quantile::of_sorted(&sorted, 1.0 - ABOVE[point]));
        let large = LARGE.map(|level| quantile::of_sorted(&sorted, level));
        let rises = tail_rises(sorted, &ABOVE[join..])?;
        for (step, point) in (join..POINTS).enumerate().skip(1) {
            let pareto = GUMBEL.step * step as f64 / alpha;
            let rise = rises.as_ref().map_or(pareto, |rises| rises[step]);
            quantiles[point] = quantiles[join] + rise.min(1e4);
        }
        (1..POINTS).for_each(|point| quantiles[point] = quantiles[point].max(quantiles[point - 1]));
        Ok(Self {
            floor: if runs_dry { least } else { least - LN_10 },
            runs_dry: f64::from(u8::from(runs_dry)),
            large,
            quantiles,
        })
    }

    /// The logarithm at the level of this Gumbel value.
    #[inline(always)]
    pub fn at(&self, gumbel: f64) -> f64 {
        GUMBEL.read(&self.quantiles, gumbel.max(GUMBEL.first))
    }

    /// An observed logarithm as the fit saw it.
    #[inline(always)]
    pub fn floored(&self, log: f64) -> f64 {
        if log < self.floor { self.floor } else { log }
    }

    /// Undoes [`Self::floored`]: what is nearer the floor than any wet reading is dry.
    #[inline(always)]
    pub fn dried(&self, log: f64) -> f64 {
        let is_dry = (self.runs_dry > 0.0) & (log < self.floor + LN_10 / 2.0);
        if is_dry { f64::NEG_INFINITY } else { log }
    }

    /// From 0 for an ordinary value to 1 for a large one. A value that most rows share is ordinary.
    #[inline(always)]
    pub fn largeness(&self, log: f64) -> f32 {
        let [low, high] = self.large;
        ((log - low - 1e-9) as f32 / (high - low - 2e-9).max(1e-12) as f32).clamp(0.0, 1.0)
    }
}

/// How far the logarithm rises from the first of these chances to each, under a fitted tail.
fn tail_rises(mut sorted: Vec<f64>, chances: &[f64]) -> Result<Option<Vec<f64>>> {
    let most = quantile::of_sorted(&sorted, 1.0);
    sorted.iter_mut().for_each(|log| *log -= most);
    Scale::Measured.restore(&mut sorted)?;
    let sample = Sample::unweighted(sorted);
    let fitted = thresholds(&sample).and_then(|thresholds| {
        let middle = thresholds[thresholds.len() / 2];
        Ok((
            middle,
            sample.excesses(middle)?.fit(Prior::DEFAULT, None)?.gpd,
        ))
    });
    let (threshold, gpd) = match fitted {
        Ok(fitted) => fitted,
        Err(Error::Invalid(_)) => return Ok(None),
        Err(error) => return Err(error),
    };
    let mass = sample.survival(threshold).max(chances[0]);
    let quantile = |chance: f64| threshold + gpd.excess(mass / chance);
    let start = quantile(chances[0]);
    let rises = memory::collect(
        chances
            .iter()
            .map(|&chance| (quantile(chance) / start).ln()),
    )?;
    Ok(rises.iter().all(|rise| rise.is_finite()).then_some(rises))
}

/// Adds normal noise to a standard Gumbel variable, and makes the sum standard Gumbel again.
#[derive(Debug, Clone)]
pub(super) struct Standardiser {
    sigma: f64,
    grid: Grid,
    values: [f64; POINTS],
}

impl Standardiser {
    pub fn new(sigma: f64) -> Self {
        // More noise than this leaves no dependence worth the name.
        let sigma = sigma.min(3.0);
        let (first, last) = (
            GUMBEL.first - 3.0 * sigma,
            GUMBEL.point(POINTS) + sigma * sigma,
        );
        let step = (last - first) / POINTS as f64;
        let grid = Grid { first, step };
        let (mut below, mut total) = ([0.0; POINTS], 0.0);
        let points: [f64; POINTS] = from_fn(|point| grid.point(point));
        simd::vectorised(
            #[inline(always)]
            || {
                for normal in (-28..=28).map(|quarter| f64::from(quarter) / 4.0) {
                    let weight = exp(-normal * normal / 2.0);
                    total += weight;
                    for (below, point) in below.iter_mut().zip(points) {
                        *below += weight * exp(-exp(sigma * normal - point));
                    }
                }
            },
        );
        let values = below.map(|below| -(-(below / total).ln()).ln());
        Self {
            sigma,
            grid,
            values,
        }
    }

    #[inline(always)]
    pub fn blur(&self, gumbel: f64, random: &mut Generator) -> f64 {
        let noisy = gumbel + self.sigma * random.sample::<f64, _>(StandardNormal);
        self.grid.read(&self.values, noisy)
    }
}
