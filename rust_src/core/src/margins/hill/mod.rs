//! Hill's estimator of the shape of a heavy tail, which is one over the tail index.

mod path;

pub use path::{Comparison, compare};

use crate::columns::count_nonfinite;
use crate::margins::top::{Side, largest};
use crate::numerics::elementary::{exp, ln_1p};
use crate::runtime::{checkpoint, memory, simd};
use crate::{Error, Result};

/// The automatic choice takes at least this many values.
const FEWEST: usize = 50;
/// A curve is thinned to at most this many points, which is enough to draw it.
const PLOTTED: usize = 400;

/// The estimates from the largest values of one column.
#[derive(Debug, Clone, PartialEq)]
pub struct Hill {
    /// The number of values used.
    pub k: usize,
    /// The number that are not missing.
    pub rows: usize,
    /// The value after the `k`-th, which the others are measured against.
    pub threshold: f64,
    /// The estimate.
    pub shape: f64,
    /// Evenly spaced numbers of values, from 1 to beyond `k` where the values allow.
    pub ks: Vec<i64>,
    /// The estimate from each of them.
    pub shapes: Vec<f64>,
}

/// The error for a tail that reaches zero.
fn not_positive(side: Side, found: usize, needed: usize, place: &str) -> Error {
    let sign = if side == Side::Upper {
        "positive"
    } else {
        "negative"
    };
    let text = format!(
        "{{}} has {found} {sign} values{place}, but Hill's estimator needs {needed} here. Give a \
         smaller k, or use more rows."
    );
    Error::at(text, [0])
}

/// The estimate from the `k` most extreme values. Refuses infinity.
///
/// Without `k`, it takes the one whose Pareto tail is nowhere far from the observed values.
pub fn hill(values: &[f64], side: Side, k: Option<usize>) -> Result<Hill> {
    let deepest = match k {
        Some(k) => plotted_depth(k),
        None => deepest_k(values.len() - count_nonfinite(values).0),
    };
    let (largest, missing) = largest(values, side, deepest.saturating_add(1))?;
    from_largest(&largest, (values.len() - missing, deepest), side, k)
}

/// How far the curve of estimates runs for a given `k`.
fn plotted_depth(k: usize) -> usize {
    k.saturating_add(k / 4)
}

/// The estimate from the `deepest + 1` largest oriented values of this many rows, in falling order.
fn from_largest(
    largest: &[f64],
    (rows, deepest): (usize, usize),
    side: Side,
    k: Option<usize>,
) -> Result<Hill> {
    let positive = largest.partition_point(|&value| value > 0.0);
    // A twentieth of the rows passes `deepest` from 3.2 million rows on.
    let least = k.unwrap_or((rows / 20).min(deepest).max(FEWEST)).max(1);
    if k.is_none() && deepest < FEWEST {
        let text = format!(
            "{{}} has {rows} values, too few to choose k from. Give k, or 133 values or more."
        );
        return Err(Error::at(text, [0]));
    }
    if positive <= least {
        return Err(not_positive(side, positive, least.saturating_add(1), ""));
    }
    let shapes = shapes(&largest[..positive])?;
    let k = match k {
        Some(_) => least,
        None => closest_k(largest, &shapes, least)?,
    };
    if largest[0] == largest[k] {
        let text = format!(
            "the {} most extreme values of {{}} are all equal, so it shows no tail.",
            k + 1
        );
        return Err(Error::at(text, [0]));
    }
    let places = (0..shapes.len()).step_by(1 + shapes.len() / PLOTTED);
    Ok(Hill {
        k,
        rows,
        threshold: side.sign() * largest[k],
        shape: shapes[k - 1],
        ks: places.clone().map(|place| place as i64 + 1).collect(),
        shapes: places.map(|place| shapes[place]).collect(),
    })
}

/// The largest whole `k` with `k^5 <= rows^4`.
fn deepest_k(rows: usize) -> usize {
    let near = (rows as f64).powf(0.8).round() as u128;
    (near - u128::from(near.saturating_pow(5) > (rows as u128).saturating_pow(4))) as usize
}

/// The estimate at each `k` from 1, from positive values in falling order.
fn shapes(largest: &[f64]) -> Result<Vec<f64>> {
    let mut shapes = memory::zeros(largest.len() - 1)?;
    let neighbours = || largest.iter().zip(&largest[1..]);
    if (largest[0] / largest[shapes.len()]).is_finite() {
        simd::vectorised(
            #[inline(always)]
            || {
                for (spacing, (above, below)) in shapes.iter_mut().zip(neighbours()) {
                    *spacing = ln_1p((above - below) / below);
                }
            },
        );
    } else {
        for (spacing, (above, below)) in shapes.iter_mut().zip(neighbours()) {
            *spacing = above.ln() - below.ln();
        }
    }
    // Summing the spacings adds only positive terms, so nothing cancels.
    let (mut total, mut k) = (0.0, 0.0);
    for shape in &mut shapes {
        k += 1.0;
        total += k * *shape;
        *shape = total / k;
    }
    Ok(shapes)
}

/// The first `k` from `least` that minimises the largest gap between the observed values and the
/// quantiles of its fitted tail.
fn closest_k(largest: &[f64], shapes: &[f64], least: usize) -> Result<usize> {
    const BLOCK: usize = 64;
    let deepest = largest.len() - 1;
    let (mut logs, mut bounds) = (
        memory::zeros(deepest + 1)?,
        memory::zeros(shapes.len() + 1 - least)?,
    );
    // In units of the largest value, so that no fitted quantile overflows by the choice of units.
    let sizes = memory::collect(largest.iter().map(|value| value / largest[0]))?;
    #[inline(always)]
    fn distance([size, log]: [f64; 2], shape: f64, [other_size, other_log]: [f64; 2]) -> f64 {
        (other_size - size * exp(shape * (log - other_log))).abs()
    }
    simd::vectorised(
        #[inline(always)]
        || {
            for (j, log) in logs[1..].iter_mut().enumerate() {
                *log = ln_1p(j as f64);
            }
            // The gap is nearly always largest at an end, so these bounds rule out most k unseen.
            let [first, last] = [1, deepest].map(|j| [sizes[j], logs[j]]);
            let tails = sizes[least..]
                .iter()
                .zip(&logs[least..])
                .zip(&shapes[least - 1..]);
            for (bound, ((&size, &log), &shape)) in bounds.iter_mut().zip(tails) {
                *bound =
                    distance([size, log], shape, first).max(distance([size, log], shape, last));
            }
        },
    );
    let gap =
        |k: usize, j: usize| distance([sizes[k], logs[k]], shapes[k - 1], [sizes[j], logs[j]]);
    let mut bounds = memory::collect(bounds.into_iter().zip(least..shapes.len() + 1))?;
    let first = (0..bounds.len()).min_by(|&a, &b| bounds[a].0.total_cmp(&bounds[b].0));
    bounds.swap(0, first.unwrap_or(0));
    let (mut best, mut telling) = ((f64::INFINITY, least), 1);
    for (bound, k) in bounds {
        // The place that ruled out one k tends to rule out its neighbours.
        let mut widest = if (bound, k) < best {
            bound.max(gap(k, telling))
        } else {
            bound
        };
        for start in (1..=deepest).step_by(BLOCK) {
            if (widest, k) >= best {
                break;
            }
            if start % (256 * BLOCK) == 1 + 4 * BLOCK {
                checkpoint()?;
            }
            let (tail, shape, mut gaps) = ([sizes[k], logs[k]], shapes[k - 1], [0.0; BLOCK]);
            let places = sizes[start..].iter().zip(&logs[start..]);
            simd::vectorised(
                #[inline(always)]
                || {
                    for (gap, (&size, &log)) in gaps.iter_mut().zip(places) {
                        *gap = distance(tail, shape, [size, log]);
                    }
                },
            );
            for (here, j) in gaps.into_iter().zip(start..) {
                if here > widest {
                    (widest, telling) = (here, j);
                }
            }
        }
        if (widest, k) < best {
            best = (widest, k);
        }
    }
    Ok(best.1)
}
