//! The scale of the input, and the logarithms that the learners work on.

use super::order_statistics::quantile;
use crate::columns::common_length;
use crate::margins::sort::{key, value_of};
use crate::networks::range;
use crate::networks::scale::Scale;
use crate::runtime::{memory, parallel, simd};
use crate::tropical::Real;
use crate::{Error, Result};

/// The logarithm of a float64 cannot pass this.
const LARGEST_LOG: f64 = 745.0;

/// The smallest and the largest value of each column. Fails with one that holds infinity.
pub fn ranges(columns: &[&[f64]], scale: Scale) -> Result<Vec<[f64; 2]>> {
    let cells = columns.len() * common_length(columns)?;
    parallel::map(columns.len(), cells / 4, |index| {
        let refuse = |problem| Err(Error::at(format!("the column {{}} {problem}"), [index]));
        match range(columns[index]) {
            (_, f64::INFINITY) => {
                refuse("holds infinity. Correct those values, or set them to NaN.")
            }
            (f64::NEG_INFINITY, _) if scale == Scale::Measured => refuse(
                "holds -infinity. If the data are logarithms, use scale=\"log\". Otherwise \
                 correct those values, or set them to NaN.",
            ),
            (least, most) => Ok([least, most]),
        }
    })
}

/// Each column's `(Q.99 - Q.5) / (Q.5 - Q.01)`: near 1 for logarithms, large for raw extremes.
pub fn skews(columns: &[&[f64]]) -> Result<Vec<f64>> {
    let cells = columns.len() * common_length(columns)?;
    parallel::map(columns.len(), cells, |index| {
        let [low, middle, high] = [0.01, 0.5, 0.99].map(|level| quantile(columns[index], level));
        let middle = middle?;
        Ok((high? - middle) / (middle - low?))
    })
}

/// The logarithms of a table.
#[derive(Debug, Clone, PartialEq)]
pub struct Logs {
    /// Column after column.
    pub cells: Vec<f64>,
    /// What stands for each column's dry readings, or -∞ if it has none.
    pub floors: Vec<f64>,
    /// The number of dry readings.
    pub dry: usize,
}

/// Takes logarithms, unless the values are on that scale already.
///
/// A dry reading becomes a tenth of the smallest positive value in its column. Fails with a
/// column that no learner can use.
pub fn logs(columns: &[&[f64]], scale: Scale) -> Result<Logs> {
    let rows = common_length(columns)?;
    let mut logs = memory::zeros(rows * columns.len())?;
    let mut floored = memory::filled(columns.len(), (0.0, 0))?;
    let work = 5 * logs.len();
    let items = logs.chunks_mut(rows.max(1)).zip(&mut floored).enumerate();
    parallel::for_each(items, work, |(index, (logs, floored))| {
        let refuse = |problem: &str| Error::at(format!("the column {{}} {problem}"), [index]);
        *floored = fill_logs(logs, columns[index], scale).map_err(refuse)?;
        Ok(())
    })?;
    Ok(Logs {
        cells: logs,
        floors: floored.iter().map(|column| column.0).collect(),
        dry: floored.iter().map(|column| column.1).sum(),
    })
}

fn fill_logs(
    logs: &mut [f64],
    column: &[f64],
    scale: Scale,
) -> std::result::Result<(f64, usize), &'static str> {
    scale.to_logs(column, logs);
    let (least, most, dry) = wet_range(logs);
    match (least, most) {
        (_, f64::NEG_INFINITY) if dry == 0 => Err("has no values. Leave it out."),
        (_, f64::NEG_INFINITY) => Err("is never positive, so it has no extremes. Leave it out."),
        _ if least == most && dry == 0 => Err("is constant, so it has no extremes. Leave it out."),
        _ if most.max(-least) > LARGEST_LOG => {
            Err("holds values too large to be logarithms. Use scale=\"measured\".")
        }
        _ if dry == 0 => Ok((f64::NEG_INFINITY, 0)),
        _ => {
            let floor = least - std::f64::consts::LN_10;
            simd::vectorised(
                #[inline(always)]
                || {
                    logs.iter_mut()
                        .for_each(|log| *log = log.larger(floor).unmasked())
                },
            );
            Ok((floor, dry))
        }
    }
}

/// The least and the largest logarithm of a wet reading, and the number of dry ones.
fn wet_range(logs: &[f64]) -> (f64, f64, usize) {
    let (top, bottom) = (key(f64::INFINITY), key(f64::NEG_INFINITY));
    let (least, most, dry) = simd::vectorised(
        #[inline(always)]
        move || {
            logs.iter()
                .fold((top, bottom, 0), |(least, most, dry), &log| {
                    let is_wet = log > f64::NEG_INFINITY;
                    (
                        least.min(if is_wet { key(log) } else { top }),
                        most.max(if is_wet { key(log) } else { bottom }),
                        dry + usize::from(log == f64::NEG_INFINITY),
                    )
                })
        },
    );
    (value_of(least), value_of(most), dry)
}
