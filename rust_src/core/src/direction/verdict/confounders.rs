//! What observed confounders leave of a pair.

use super::robust::{Fit, fit, folded};
use crate::Result;
use crate::direction::steps::Steps;
use crate::margins::top::{Side, top};
use crate::runtime::memory;

/// The pair with the confounders' linear effect taken out, or the position of a series that they
/// explain completely.
///
/// Rows where a confounder is among the `most` furthest from its median are dropped from `steps`,
/// since a small error in a slope is large there.
pub(super) fn without_confounders(
    pair: [&[f64]; 2],
    confounders: &[&[f64]],
    steps: &mut Steps,
    most: usize,
) -> Result<std::result::Result<[Vec<f64>; 2], usize>> {
    let picked = confounders.iter().map(|column| steps.pick(column));
    let picked = picked.collect::<Result<Vec<_>>>()?;
    let columns: Vec<&[f64]> = picked.iter().map(AsRef::as_ref).collect();
    let fits = [fit(pair[0], &columns)?, fit(pair[1], &columns)?];
    if let Some(explained) = fits.iter().position(|fit| fit.range_left <= 1e-8) {
        return Ok(Err(explained));
    }
    let mut dropped = memory::filled(steps.rows(), false)?;
    for column in columns {
        for extreme in top(&folded(column)?, Side::Upper, most, |_| true)?.extremes {
            dropped[extreme.row as usize] |= extreme.standing.share(most) == 1.0;
        }
    }
    steps.retain(|row| !dropped[row])?;
    Ok(Ok(fits.map(|Fit { mut residuals, .. }| {
        let mut flags = dropped.iter();
        residuals.retain(|_| flags.next() == Some(&false));
        residuals
    })))
}
