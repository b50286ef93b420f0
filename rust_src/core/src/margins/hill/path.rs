//! Hoga's test of equal tail indices, which follows both estimates as the rows come in.
//!
//! The difference at the end is divided by how much it wandered on the way, so the test needs no
//! estimate of a variance and allows for dependence.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Hill, PLOTTED, from_largest, hill, not_positive, plotted_depth};
use crate::columns::count_nonfinite;
use crate::margins::marks::{WORD, marks, push_marked, room_for};
use crate::margins::top::{Side, infinite, largest, rises_and_falls};
use crate::runtime::{memory, parallel, parts, simd};
use crate::{Error, Result, ensure};

/// The paths start after one part in this many of the rows.
const PARTS: usize = 5;
const START: f64 = 1.0 / PARTS as f64;

/// The outcome of the comparison.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// The self-normalised square of the difference between the two shapes.
    pub statistic: f64,
    /// Each series' estimate from all its rows.
    pub estimates: [Hill; 2],
    /// Some of the shares of the rows at which an estimate changes, with both from there on.
    pub path: Vec<[f64; 3]>,
}

/// Compares the shapes of two series in time order, which may differ in length.
/// Refuses infinity.
pub fn compare(series: [&[f64]; 2], side: Side, k: usize) -> Result<Comparison> {
    let about = |index: usize| {
        move |error| match error {
            Error::At { template, .. } => Error::at(template, [index]),
            other => other,
        }
    };
    let work = series[0].len() + series[1].len();
    let read = parallel::map(2, work, |index| {
        let arrivals = Arrivals::of(series[index], side, k).map_err(about(index))?;
        Ok((
            arrivals.estimate(series[index], k).map_err(about(index))?,
            arrivals,
        ))
    })?;
    ensure!(
        k >= PARTS,
        "k must be at least {PARTS} for this test, not {k}."
    );
    let paths = parallel::map(2, k.saturating_mul(200), |index| {
        if !rises_and_falls(series[index]) {
            let text = "{} never rises or never falls, but this test needs rows in time order. \
                        For independent rows use method=\"normal\".";
            return Err(Error::at(text, [index]));
        }
        read[index].1.path(k).map_err(about(index))
    })?;
    let path = merged(&paths[0], &paths[1])?;
    let difference = |[_, x, y]: [f64; 3]| x - y;
    let last = difference(path[path.len() - 1]);
    let spans = path.iter().zip(&path[1..]);
    let wander: f64 = spans
        .map(|(&here, next)| {
            (difference(here) - last).powi(2) * (next[0].powi(3) - here[0].powi(3)) / 3.0
        })
        .sum();
    // Two series that differ only in their units have the same path, up to rounding.
    let statistic = if last.abs() < 1e-12 {
        0.0
    } else {
        last * last / wander
    };
    let stride = 1 + path.len() / PLOTTED;
    Ok(Comparison {
        statistic,
        estimates: [0, 1].map(|index| read[index].0.clone()),
        path: (path.iter().skip((path.len() - 1) % stride).step_by(stride))
            .copied()
            .collect(),
    })
}

/// Two step functions on the union of their steps.
fn merged(x: &[(f64, f64)], y: &[(f64, f64)]) -> Result<Vec<[f64; 3]>> {
    let mut path = memory::with_capacity(x.len() + y.len())?;
    let (mut i, mut j) = (0, 0);
    loop {
        parts::check(path.len())?;
        path.push([x[i].0.max(y[j].0), x[i].1, y[j].1]);
        match (x.get(i + 1), y.get(j + 1)) {
            (None, None) => return Ok(path),
            (Some(a), Some(b)) if a.0 > b.0 => j += 1,
            (Some(_), _) => i += 1,
            (None, _) => j += 1,
        }
    }
}

/// The values of a series that can enter an estimate, in time order.
struct Arrivals {
    side: Side,
    /// The number of values that are not missing.
    rows: usize,
    /// The position of each among those.
    places: Vec<u32>,
    /// Oriented, and positive.
    values: Vec<f64>,
}

impl Arrivals {
    /// A complete series is read once, and its first rows again.
    fn of(values: &[f64], side: Side, k: usize) -> Result<Self> {
        // No later value counts unless it is among the top k + 1 of the first rows.
        let (early, missing) = largest(&values[..values.len() / PARTS], side, k.saturating_add(1))?;
        let bar = early.get(k).map_or(0.0, |&bar| bar).max(0f64.next_up());
        let sign = side.sign();
        if missing == 0 {
            let mut places = room_for(values.len())?;
            simd::vectorised(
                #[inline(always)]
                || {
                    for (word, start) in values.chunks(WORD).zip((0..).step_by(WORD)) {
                        let is_kept = |value: f64| (sign * value >= bar) | !value.is_finite();
                        push_marked(&mut places, start, marks(word, is_kept));
                    }
                },
            );
            let kept = parts::map(&places, |&row| sign * values[row as usize])?;
            if count_nonfinite(&kept) == (0, 0) {
                let rows = values.len();
                return Ok(Self {
                    side,
                    rows,
                    places,
                    values: kept,
                });
            }
        }
        if count_nonfinite(values).1 > 0 {
            return Err(infinite(values, 0));
        }
        let (mut present, mut count) = (parts::zeros(values.len() + 1)?, 0);
        for &value in values {
            present[count] = value;
            count += usize::from(!value.is_nan());
        }
        Self::of(&present[..count], side, k)
    }

    /// The estimate from the whole series, which is read again only if too few values arrived.
    fn estimate(&self, series: &[f64], k: usize) -> Result<Hill> {
        let deepest = plotted_depth(k);
        if self.values.len() <= deepest {
            return hill(series, self.side, Some(k));
        }
        let (largest, _) = largest(&self.values, Side::Upper, deepest + 1)?;
        from_largest(&largest, (self.rows, deepest), self.side, Some(k))
    }

    /// The estimate from the first share `t` of the rows and of `k`, at each `t` where it changes.
    fn path(&self, k: usize) -> Result<Vec<(f64, f64)>> {
        let rows = self.rows;
        let mut arrivals = self.places.iter().zip(&self.values).peekable();
        let mut running = Running::with_room(self.values.len(), k)?;
        let mut path = memory::with_capacity(self.values.len() + k + 1)?;
        while let Some((_, &value)) = arrivals.next_if(|&(&row, _)| (row as usize) < rows / PARTS) {
            parts::check(running.len())?;
            running.add(value);
        }
        let (mut time, mut seen) = (START, rows / PARTS);
        for used in k / PARTS..=k {
            let Some(shape) = running.shape(used)? else {
                let place = format!(" in its first {seen} rows");
                return Err(not_positive(self.side, running.len(), used + 1, &place));
            };
            path.push((time, shape));
            if used == k {
                break;
            }
            // Whole numbers decide which comes first: the next arrival, or the next rise of k.
            let rise = (used + 1) as u64 * rows as u64;
            (time, seen) = ((used + 1) as f64 / k as f64, (rise / k as u64) as usize);
            while let Some((&row, &value)) = arrivals.next_if(|&(&row, _)| (row as usize) < seen) {
                let count = u64::from(row) + 1;
                if running.add(value) && count * (k as u64) < rise {
                    let shape = running.shape(used)?;
                    path.extend(shape.map(|shape| (count as f64 / rows as f64, shape)));
                }
            }
        }
        Ok(path)
    }
}

/// The positive values seen so far, split into the largest few and the rest.
struct Running {
    /// Each is held as its bits, which order as positive values do.
    largest: BinaryHeap<Reverse<u64>>,
    rest: BinaryHeap<u64>,
    /// The sum of the logarithms of the largest.
    total: f64,
}

impl Running {
    fn with_room(values: usize, k: usize) -> Result<Self> {
        Ok(Self {
            largest: memory::with_capacity(k.min(values) + 1)?.into(),
            rest: memory::with_capacity(values)?.into(),
            total: 0.0,
        })
    }

    fn len(&self) -> usize {
        self.largest.len() + self.rest.len()
    }

    /// Returns whether the value changes the estimate.
    fn add(&mut self, value: f64) -> bool {
        let mut bits = value.to_bits();
        let matters = self.rest.peek().is_none_or(|&next| bits > next);
        if let Some(mut least) = self.largest.peek_mut().filter(|least| least.0 < bits) {
            self.total += value.ln() - f64::from_bits(least.0).ln();
            std::mem::swap(&mut least.0, &mut bits);
        }
        self.rest.push(bits);
        matters
    }

    /// The estimate from the `used` largest, a number that never falls.
    fn shape(&mut self, used: usize) -> Result<Option<f64>> {
        while self.largest.len() < used
            && let Some(bits) = self.rest.pop()
        {
            parts::check(self.largest.len())?;
            self.total += f64::from_bits(bits).ln();
            self.largest.push(Reverse(bits));
        }
        let threshold = self.rest.peek().map(|&bits| f64::from_bits(bits));
        Ok(threshold.map(|threshold| self.total / used as f64 - threshold.ln()))
    }
}
