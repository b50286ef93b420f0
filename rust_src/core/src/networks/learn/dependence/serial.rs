//! Serial dependence, which makes rows count for less than their number.

use super::exceedances::{Exceedances, LEVELS};
use super::quotients::Ranks;
use crate::Result;
use crate::networks::learn::order_statistics::quantile;
use crate::networks::learn::row_sets::count_both;
use crate::runtime::{checkpoint, parallel, simd};

/// The most lags at which it is measured.
const MOST_LAGS: f64 = 256.0;
/// The lags over which a correlation is averaged, to tell the order of undated rows.
const RUN: usize = 4;
/// The standard errors that the correlation of neighbouring rows must reach.
const CLEAR: f64 = 4.5;
/// How much further a wandering series must move in [`RUN`] steps than in one.
const WANDERING: f64 = 1.25;

/// Whether undated rows are in time order: neighbours are alike, and rows further apart much less.
///
/// In a table that is sorted by severity they stay alike, and the order means nothing. They also
/// stay alike in a series of a few long runs. But that wanders, where sorted rows only scatter
/// about a steady rise or fall.
pub(super) fn looks_like_time(
    logs: &[&[f64]],
    columns: &[Exceedances],
    ranks: &[Ranks],
) -> Result<bool> {
    let rows = logs.first().map_or(0, |column| column.len());
    let around = |column: &Exceedances, start: usize| {
        let lags = (start..start + RUN).map(|lag| column.correlation(0, lag.min(rows)));
        lags.fold((0.0, 0.0), |sum, (value, variance)| {
            (sum.0 + value, sum.1 + variance)
        })
    };
    let (mut near, mut far) = (0.0, [0.0; 3]);
    let (mut step, mut stride) = (0.0, 0.0);
    for ((logs, column), ranks) in logs.iter().zip(columns).zip(ranks) {
        checkpoint()?;
        let (sum, variance) = around(column, 1);
        if sum > CLEAR * variance.sqrt() {
            near += sum;
            for (far, parts) in far.iter_mut().zip([20, 30, 45]) {
                *far += around(column, RUN.max(rows / parts)).0;
            }
            let levels = ranks.levels(logs)?;
            step += mean_move(&levels, 1, 0.0);
            // A steady rise through all the levels adds up to 1 for each step of the lag.
            stride += mean_move(&levels, RUN, RUN as f64);
        }
    }
    Ok(far.iter().any(|&far| far < 0.5 * near) || stride > WANDERING * step)
}

/// The mean size of the changes over `lag` rows, once `allowance` is taken off their total.
fn mean_move(levels: &[f32], lag: usize, allowance: f64) -> f64 {
    let pairs = levels.iter().zip(levels.iter().skip(lag));
    let changes = pairs.map(|(a, b)| f64::from((a - b).abs()));
    let known = changes.filter(|change| !change.is_nan());
    let (sum, count) = known.fold((0.0, 0.0), |(sum, count), size| (sum + size, count + 1.0));
    (sum - allowance).max(0.0) / f64::max(count, 1.0)
}

/// Sets each column's persistence. A short series can hide its season or trend by chance, so none
/// counts as less than half as persistent as the median column.
pub(super) fn measure_persistence(columns: &mut [Exceedances], rows: usize) -> Result<()> {
    for level in 0..LEVELS.len() {
        let sums = parallel::map(columns.len(), 25 * columns.len() * rows, |index| {
            Ok(columns[index].squared_correlations(level, rows))
        })?;
        let least = quantile(&sums, 0.5)?.max(0.0) / 4.0;
        for (column, sum) in columns.iter_mut().zip(sums) {
            column.persistence[level] = (2.0 * sum.max(least)).sqrt();
        }
    }
    Ok(())
}

impl Exceedances {
    /// The autocorrelation of the exceedances of one level, and its variance by chance.
    fn correlation(&self, level: usize, lag: usize) -> (f64, f64) {
        let (above, observed) = (&self.above[level], &self.observed);
        let rate = count_both(above, above) as f64 / count_both(observed, observed) as f64;
        let count = |early: &[u64], late: &[u64]| count_lagged(early, late, lag) as f64;
        let pairs = count(observed, observed);
        let singles = count(above, observed) + count(observed, above);
        let covariance = (count(above, above) - rate * singles) / pairs + rate * rate;
        let correlation = covariance / (rate * (1.0 - rate));
        if correlation.is_finite() {
            (correlation, 1.0 / pairs)
        } else {
            (0.0, 0.0)
        }
    }

    /// Sums the squared autocorrelations, less the part that is sampling noise. Long lags are
    /// sampled, and stand for those that they skip.
    fn squared_correlations(&self, level: usize, rows: usize) -> f64 {
        let growth = (rows as f64).powf(1.0 / MOST_LAGS);
        let (mut lag, mut sum) = (1, 0.0);
        while lag <= rows * 9 / 10 {
            let next = (lag + 1).max((lag as f64 * growth) as usize);
            let (correlation, variance) = self.correlation(level, lag);
            let weight = (next - lag) as f64 * (1.0 - lag as f64 / rows as f64);
            sum += weight * (correlation * correlation - variance);
            lag = next;
        }
        sum
    }
}

/// The rows set in `early` for which the row `lag` later is set in `late`.
fn count_lagged(early: &[u64], late: &[u64], lag: usize) -> usize {
    let late = &late[lag / 64..];
    let next = late.iter().skip(1).chain(&[0]);
    let join = |(&low, &high): (&u64, &u64)| u128::from(high) << 64 | u128::from(low);
    let shifted = late
        .iter()
        .zip(next)
        .map(|pair| (join(pair) >> (lag % 64)) as u64);
    simd::vectorised(
        #[inline(always)]
        || {
            shifted
                .zip(early)
                .map(|(a, b)| (a & b).count_ones() as usize)
                .sum()
        },
    )
}
