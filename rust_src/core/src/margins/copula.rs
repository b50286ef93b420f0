//! The empirical survival copula: how often two variables are both near the top.

use super::sort::{Entry, sorted_entries};
use crate::columns::{common_length, count_nonfinite};
use crate::runtime::{checkpoint, memory, parts};
use crate::{Error, Result, ensure};

/// For each point, the share of complete rows whose mid-ranks pass `n (1 - u)` and `n (1 - v)`.
///
/// The points are the pairs of `u` and `v` or, with `grid`, each `u` with every `v`. The rows are
/// taken in falling order of `x` and counted by the level of `y` that they reach, so the points
/// add little to the cost of two sorts.
pub fn survival_copula(x: &[f64], y: &[f64], [u, v]: [&[f64]; 2], grid: bool) -> Result<Vec<f64>> {
    common_length(&[x, y])?;
    common_length(&[u, if grid { u } else { v }])?;
    ensure!(
        u.iter().chain(v).all(|level| (0.0..=1.0).contains(level)),
        "u and v must lie between 0 and 1."
    );
    let width = if grid { v.len() } else { 1 };
    let mut shares = memory::zeros(u.len().saturating_mul(width))?;
    let (by_x, by_y) = (sorted_with(x, y)?, sorted_with(y, x)?);
    if by_x.is_empty() {
        let text = "{} have no row in which neither is missing.";
        return Err(Error::at(text, [0, 1]));
    }
    let bands = Bands::new(&by_y, y.len(), &depths(&by_y, v)?)?;
    let mut order = memory::collect(depths(&by_x, u)?.into_iter().zip(0..u.len()))?;
    order.sort_unstable();
    let (mut counts, mut taken) = (Counts::new(bands.count)?, 0);
    let (rows, mut totals) = (by_x.len(), memory::zeros::<f64>(bands.count)?);
    for (number, (depth, place)) in order.into_iter().enumerate() {
        if number % 1024 == 0 || depth + width > taken + 10_000 {
            checkpoint()?;
        }
        for (index, entry) in by_x[rows - depth..rows - taken].iter().enumerate() {
            parts::check(index)?;
            counts.add(bands.of_row[entry.row as usize] as usize);
        }
        taken = depth;
        if !grid {
            shares[place] = f64::from(counts.up_to(bands.of_level[place])) / rows as f64;
            continue;
        }
        let mut running = 0;
        for (total, count) in totals.iter_mut().zip(&counts.fine) {
            running += count;
            *total = f64::from(running) / rows as f64;
        }
        for (share, &band) in shares[place * width..].iter_mut().zip(&bands.of_level) {
            *share = totals[band];
        }
    }
    Ok(shares)
}

/// The distinct levels of `y`, from the top, and one more band for the rows below them all.
struct Bands {
    count: usize,
    /// The first band whose depth takes each row in.
    of_row: Vec<u32>,
    of_level: Vec<usize>,
}

impl Bands {
    fn new(sorted: &[Entry], rows: usize, depths: &[usize]) -> Result<Self> {
        let mut distinct = memory::collect(depths.iter().copied())?;
        distinct.sort_unstable();
        distinct.dedup();
        let (mut of_row, mut band) = (parts::zeros(rows)?, 0);
        for (depth, entry) in sorted.iter().rev().enumerate() {
            parts::check(depth)?;
            band += usize::from(distinct.get(band) == Some(&depth));
            of_row[entry.row as usize] = band as u32;
        }
        let band_of = |depth: &usize| distinct.partition_point(|other| other < depth);
        Ok(Self {
            count: distinct.len() + 1,
            of_row,
            of_level: memory::collect(depths.iter().map(band_of))?,
        })
    }
}

/// The values in rising order, on the rows where the partner has one too.
fn sorted_with(values: &[f64], partner: &[f64]) -> Result<Vec<Entry>> {
    let mut entries = sorted_entries(values)?;
    if count_nonfinite(partner).0 > 0 {
        entries.retain(|entry| !partner[entry.row as usize].is_nan());
    }
    Ok(entries)
}

/// For each level, the number of entries with a mid-rank above `n (1 - level)`.
fn depths(sorted: &[Entry], levels: &[f64]) -> Result<Vec<usize>> {
    let rows = sorted.len();
    let depth = |level: f64| {
        // Twice the bound. The nudge makes a level of k / n take in exactly k distinct values.
        let bound = (2.0 * rows as f64 * (1.0 - level + 4.0 * f64::EPSILON)) as usize;
        let Some(edge) = sorted.get(bound / 2).map(|entry| entry.value()) else {
            return 0;
        };
        let start = sorted[..bound / 2].partition_point(|entry| entry.value() < edge);
        let end = start + sorted[start..].partition_point(|entry| entry.value() <= edge);
        rows - if start + 1 + end > bound { start } else { end }
    };
    let (mut depths, mut last) = (memory::with_capacity(levels.len())?, (f64::NAN, 0));
    for (number, &level) in levels.iter().enumerate() {
        if number % 4096 == 4095 {
            checkpoint()?;
        }
        if level != last.0 {
            last = (level, depth(level));
        }
        depths.push(last.1);
    }
    Ok(depths)
}

/// Counters on two scales, so that adding is two steps and a running total about `sqrt(bands)`.
struct Counts {
    fine: Vec<u32>,
    coarse: Vec<u32>,
    shift: u32,
}

impl Counts {
    fn new(bands: usize) -> Result<Self> {
        let shift = bands.ilog2() / 2;
        Ok(Self {
            fine: memory::zeros(bands)?,
            coarse: memory::zeros((bands >> shift) + 1)?,
            shift,
        })
    }

    fn add(&mut self, band: usize) {
        self.fine[band] += 1;
        self.coarse[band >> self.shift] += 1;
    }

    fn up_to(&self, band: usize) -> u32 {
        let whole = band >> self.shift;
        let (coarse, fine) = (
            &self.coarse[..whole],
            &self.fine[whole << self.shift..=band],
        );
        coarse.iter().sum::<u32>() + fine.iter().sum::<u32>()
    }
}
