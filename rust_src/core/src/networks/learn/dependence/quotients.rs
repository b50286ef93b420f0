//! A rank test for a column that is only a small part of another.
//!
//! If i feeds j, then j cannot be low on the rows where i is largest, however rarely i sets it.
//! Let `E` be minus the logarithm of j's level, which is exponential. The statistic is the sum of
//! `E / (k + 1)` over the rows where i is k-th largest, a robust form of the tail quotient
//! `E_j / E_i` of Zhang (2008), and it is small under dependence.

use crate::Result;
use crate::margins::sort::Entry;
use crate::numerics::elementary::{dot, exp, ln_1p};
use crate::runtime::{memory, parallel, simd};

/// The rows of a source that count, if the table has four times as many.
const MOST_ROWS: usize = 64;
/// Targets that are summed side by side.
const PANEL: usize = 16;

fn depth(rows: usize) -> usize {
    (rows / 4).min(MOST_ROWS)
}

fn weight(place: usize) -> f64 {
    1.0 / (place + 2) as f64
}

/// A column as a source and as a target. Ties and gaps take mean scores, which is conservative.
pub(super) struct Ranks {
    /// The largest rows, with their weights.
    top: Vec<(u32, f32)>,
    /// The weight of the places that no row takes.
    unused: f32,
    /// The expected exponential order statistic of each row.
    scores: Vec<f32>,
}

impl Ranks {
    pub fn new(sorted: &[Entry], rows: usize) -> Result<Self> {
        let (mut scores, mut top) = (memory::filled(rows, 1.0)?, Vec::new());
        let (mut score, mut place) = (0.0, 0);
        for tied in sorted.chunk_by(Entry::ties_with).rev() {
            let (places, mut total) = (place..place + tied.len(), 0.0);
            for place in places.clone() {
                score += 1.0 / (sorted.len() - place) as f64;
                total += score;
            }
            let mean = if tied.len() == 1 {
                total
            } else {
                total / tied.len() as f64
            };
            tied.iter()
                .for_each(|entry| scores[entry.row as usize] = mean as f32);
            place = places.end;
            if place <= depth(rows) {
                let mean = places.map(weight).sum::<f64>() / tied.len() as f64;
                top.extend(tied.iter().map(|entry| (entry.row, mean as f32)));
            }
        }
        let unused = (top.len()..depth(rows)).map(weight).sum::<f64>() as f32;
        Ok(Self {
            top,
            unused,
            scores,
        })
    }

    /// About the share of the rows below each, or NaN where the column is missing.
    pub fn levels(&self, column: &[f64]) -> Result<Vec<f32>> {
        let cells = self.scores.iter().zip(column);
        let level = |score: f32, value: f64| (exp(-f64::from(score)) + 0.0 * value) as f32;
        simd::vectorised(
            #[inline(always)]
            || memory::collect(cells.map(|(&score, &value)| level(score, value))),
        )
    }
}

/// The statistic of every ordered pair, and its law under independence.
pub(super) struct Test {
    nodes: usize,
    /// For each panel of targets, a row for each source.
    sums: Vec<[f32; PANEL]>,
    /// Falling values of the statistic, each with minus the logarithm of its p-value.
    tail: Vec<(f32, f32)>,
}

impl Test {
    pub fn new(columns: &[Ranks], rows: usize) -> Result<Self> {
        let nodes = columns.len();
        let mut sums = memory::zeros::<[f32; PANEL]>(nodes * nodes.div_ceil(PANEL))?;
        let panels = sums.chunks_mut(nodes.max(1)).zip(columns.chunks(PANEL));
        parallel::for_each(panels, 8 * nodes * nodes, |(sums, targets)| {
            // With few sources, reading the targets in place is quicker than interleaving them.
            let is_dense = nodes * depth(rows) > rows;
            let gather = |row: usize| {
                std::array::from_fn(|lane| targets.get(lane).map_or(0.0, |t| t.scores[row]))
            };
            let panel: Vec<[f32; PANEL]> =
                memory::collect((0..if is_dense { rows } else { 0 }).map(gather))?;
            simd::vectorised(
                #[inline(always)]
                || {
                    for (sums, source) in sums.iter_mut().zip(columns) {
                        let mut totals = [source.unused; PANEL];
                        for &(row, weight) in &source.top {
                            let scores = panel
                                .get(row as usize)
                                .copied()
                                .unwrap_or_else(|| gather(row as usize));
                            (0..PANEL).for_each(|lane| totals[lane] += weight * scores[lane]);
                        }
                        *sums = totals;
                    }
                },
            );
            Ok(())
        })?;
        Ok(Self {
            nodes,
            sums,
            tail: lower_tail(rows),
        })
    }

    /// Minus the logarithm of the smaller p-value of the two directions.
    #[inline(always)]
    pub fn evidence(&self, a: usize, b: usize) -> f64 {
        let sum = |source: usize, target: usize| {
            self.sums[target / PANEL * self.nodes + source][target % PANEL]
        };
        let least = sum(a, b).min(sum(b, a));
        let passed = self.tail.partition_point(|point| point.0 >= least);
        self.tail[..passed]
            .last()
            .map_or(0.0, |point| point.1.into())
    }
}

/// The saddlepoint approximation to the lower tail of a weighted sum of exponential variables.
///
/// No two rows can take the same one of a column's few small scores, so a small sum is rarer than
/// for independent variables. Each pair of places adds to the evidence its chance of a clash among
/// the scores that are still free. That is the correction to first order, and it errs low.
fn lower_tail(rows: usize) -> Vec<(f32, f32)> {
    let depth = depth(rows);
    let (weights, ones) = (Vec::from_iter((0..depth).map(weight)), vec![1.0; depth]);
    let (mut tilted, mut logs) = (vec![0.0; depth], vec![0.0; depth]);
    let (mut crowding, mut tail) = (vec![0.0; depth], Vec::new());
    simd::vectorised(
        #[inline(always)]
        || {
            for step in 0..128 {
                let tilt = 2.0 * 1.04f64.powi(step);
                for ((tilted, log), weight) in tilted.iter_mut().zip(&mut logs).zip(&weights) {
                    (*tilted, *log) = (weight / (1.0 + tilt * weight), ln_1p(tilt * weight));
                }
                for (crowding, weight) in crowding.iter_mut().zip(&weights) {
                    *crowding = tilt * weight / (1.0 + 2.0 * tilt * weight).sqrt();
                }
                let clashes = dot(&crowding, &ones).powi(2) / (2 * rows - depth) as f64;
                let (sum, variance) = (dot(&tilted, &ones), dot(&tilted, &tilted));
                let width = tilt * (std::f64::consts::TAU * variance).sqrt();
                tail.push((
                    sum as f32,
                    (dot(&logs, &ones) - tilt * sum + width.ln() + clashes) as f32,
                ));
            }
        },
    );
    tail
}
