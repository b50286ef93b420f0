//! A pair's two coefficients at several lags, in moving windows, and on blocks drawn at random.

use rand::RngExt;

use super::coefficient::{Coefficient, Settings, both_ways};
use crate::columns::common_length;
use crate::runtime::{memory, parallel, random};
use crate::{Error, Result, ensure};

fn complete_rows(x: &[f64], y: &[f64]) -> usize {
    let pairs = x.iter().zip(y);
    pairs.filter(|(x, y)| !x.is_nan() & !y.is_nan()).count()
}

/// Both coefficients of `x` paired with `y` 0 to `max_lag` rows later, all at the `k` of lag 0.
pub fn lag_profile(
    x: &[f64],
    y: &[f64],
    settings: Settings,
    max_lag: usize,
) -> Result<Vec<[Coefficient; 2]>> {
    let rows = common_length(&[x, y])?;
    let k = Some(settings.k_for(complete_rows(x, y))?);
    ensure!(
        max_lag < rows,
        "max_lag must be less than the {rows} rows, not {max_lag}."
    );
    parallel::map(max_lag + 1, (3 * rows).saturating_mul(max_lag), |lag| {
        both_ways(&x[..rows - lag], &y[lag..], Settings { k, ..settings }).map_err(|error| {
            match error {
                Error::At { template, indices } => {
                    Error::at(format!("at lag {lag}, {template}"), indices)
                }
                other => other,
            }
        })
    })
}

/// Both coefficients, or NaN for rows that are too few or do not vary, then the complete rows.
fn where_defined(x: &[f64], y: &[f64], settings: Settings) -> Result<[f64; 3]> {
    match both_ways(x, y, settings) {
        Ok([forward, reverse]) => Ok([forward.value, reverse.value, forward.rows as f64]),
        Err(Error::At { .. }) => Ok([f64::NAN, f64::NAN, complete_rows(x, y) as f64]),
        Err(other) => Err(other),
    }
}

/// Both coefficients in each run of `window` rows that starts at a multiple of `step`, then its
/// number of complete rows.
///
/// They are NaN where a window has too few of those, or a constant series.
pub fn rolling(
    x: &[f64],
    y: &[f64],
    settings: Settings,
    window: usize,
    step: usize,
) -> Result<Vec<[f64; 3]>> {
    let rows = common_length(&[x, y])?;
    ensure!(
        window <= rows,
        "window must be at most the {rows} rows, not {window}."
    );
    ensure!(step > 0, "step must be at least 1.");
    let mut found = memory::zeros((rows - window) / step + 1)?;
    let (work, batch) = (
        found.len().saturating_mul(3 * window + 2000),
        1 + 20_000 / (window + 500),
    );
    parallel::for_each(
        found.chunks_mut(batch).enumerate(),
        work,
        |(index, cells)| {
            for (cell, number) in cells.iter_mut().zip(index * batch..) {
                let rows = number * step..number * step + window;
                *cell = where_defined(&x[rows.clone()], &y[rows], settings)?;
            }
            Ok(())
        },
    )?;
    Ok(found)
}

/// Both coefficients on each of `resamples` series, joined from runs of `block` rows that start at
/// random and go round at the end. They are NaN where a resample leaves them undefined.
pub fn block_bootstrap(
    x: &[f64],
    y: &[f64],
    settings: Settings,
    block: usize,
    resamples: usize,
    seed: u64,
) -> Result<Vec<[f64; 2]>> {
    let rows = common_length(&[x, y])?;
    ensure!(
        (1..=rows).contains(&block),
        "block_length must be from 1 to {rows}, not {block}."
    );
    let mut found = memory::zeros(resamples)?;
    let scratch = || Ok([memory::with_capacity(rows)?, memory::with_capacity(rows)?]);
    let work = resamples.saturating_mul(4 * rows + 2000);
    parallel::for_each_with(
        found.iter_mut().enumerate(),
        work,
        scratch,
        |drawn, (index, cell)| {
            let mut generator = random::stream(seed, index);
            drawn.iter_mut().for_each(Vec::clear);
            for filled in (0..rows).step_by(block) {
                let start = generator.random_range(0..rows);
                let end = start + block.min(rows - filled);
                for (drawn, series) in drawn.iter_mut().zip([x, y]) {
                    drawn.extend_from_slice(&series[start..end.min(rows)]);
                    drawn.extend_from_slice(&series[..end.saturating_sub(rows)]);
                }
            }
            let [forward, reverse, _] = where_defined(&drawn[0], &drawn[1], settings)?;
            *cell = [forward, reverse];
            Ok(())
        },
    )?;
    Ok(found)
}
