//! Samples from a linear model on an acyclic graph, with heavy-tailed noise.

use rand::RngExt;
use rand_distr::{Distribution, Exp1};

use crate::margins::quantile;
use crate::numerics::elementary::{add_scaled, exp, exp_each, ln_each_positive};
use crate::runtime::random::{self, Generator};
use crate::runtime::{checkpoint, memory, parallel, simd};
use crate::{Error, Result, ensure};

/// Each run of this many rows of a node has a random stream of its own.
const PART: usize = 1 << 14;
/// Uniform draws are turned into noise this many at a time, in vector registers.
const BLOCK: usize = 256;

/// A family of noise, with one member for each tail index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Noise {
    /// Student's t, whose degrees of freedom are the tail index.
    Student,
    /// Above `s >= 1` with chance `s^-index`.
    Pareto,
}

impl Noise {
    pub(super) fn fill(
        self,
        cells: &mut [f64],
        index: f64,
        generator: &mut Generator,
    ) -> Result<()> {
        ensure!(index > 0.0, "a tail index must be above 0, not {index}.");
        for cells in cells.chunks_mut(PART) {
            checkpoint()?;
            for cells in cells.chunks_mut(BLOCK) {
                match self {
                    Self::Student => student(cells, index, generator),
                    Self::Pareto => pareto(cells, index, generator),
                }
            }
        }
        Ok(())
    }
}

/// Bailey's polar method: for a point `(u, v)` of the unit disc with `w = u^2 + v^2`,
/// `u sqrt(df (w^(-2 / df) - 1) / w)` has Student's law.
fn student(cells: &mut [f64], freedom: f64, generator: &mut Generator) {
    let (mut squares, mut filled) = ([0.0; BLOCK], 0);
    // A copy stays in registers.
    let mut local = generator.clone();
    while filled < cells.len() {
        let [u, v] = [(); 2].map(|()| 2.0 * local.random::<f64>() - 1.0);
        let square = u * u + v * v;
        (cells[filled], squares[filled]) = (u, square);
        filled += usize::from((square < 1.0) & (square > f64::EPSILON));
    }
    *generator = local;
    simd::vectorised(
        #[inline(always)]
        move || {
            let mut logs = squares;
            let logs = &mut logs[..cells.len()];
            ln_each_positive(logs);
            let (mut powers, factor) = ([0.0; BLOCK], -2.0 / freedom);
            let powers = &mut powers[..cells.len()];
            add_scaled(powers, factor, logs);
            exp_each(powers);
            for ((cell, square), (&log, &power)) in cells
                .iter_mut()
                .zip(&squares)
                .zip(logs.iter().zip(&*powers))
            {
                // Near the normal law, subtracting 1 would cancel every digit.
                let (near, far) = (-log * (2.0 + factor * log), freedom * (power - 1.0));
                *cell *= (if factor * log < 1e-5 { near } else { far } / square).sqrt();
            }
        },
    );
}

fn pareto(cells: &mut [f64], index: f64, generator: &mut Generator) {
    cells.fill_with(|| Exp1.sample(generator));
    simd::vectorised(
        #[inline(always)]
        move || {
            for cell in cells {
                *cell = exp(*cell / index);
            }
        },
    );
}

/// A direct effect.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Edge {
    /// The cause.
    pub source: usize,
    /// The effect.
    pub target: usize,
    /// What one unit of the cause adds.
    pub weight: f64,
    /// If given, the effect acts only where the cause is above its sample quantile at this level.
    pub only_above: Option<f64>,
}

/// Draws `rows` values of each node, one node after another.
///
/// Every edge into a node must be listed before any edge out of it.
pub fn sample(
    tail_indices: &[f64],
    edges: &[Edge],
    noise: Noise,
    rows: usize,
    seed: u64,
) -> Result<Vec<f64>> {
    ensure!(rows > 0, "n must be at least 1.");
    let mut cells = memory::zeros(rows.saturating_mul(tail_indices.len()))?;
    let work = cells.len().saturating_mul(10);
    let mut parts = memory::with_capacity(tail_indices.len() * rows.div_ceil(PART))?;
    for (column, &index) in cells.chunks_mut(rows).zip(tail_indices) {
        parts.extend(column.chunks_mut(PART).map(|part| (part, index)));
    }
    parallel::for_each(
        parts.into_iter().enumerate(),
        work,
        |(number, (part, index))| noise.fill(part, index, &mut random::stream(seed, number)),
    )?;
    for edge in edges {
        checkpoint()?;
        let spans = [edge.source, edge.target].map(|node| node * rows..(node + 1) * rows);
        let Ok([source, target]) = cells.get_disjoint_mut(spans) else {
            return Err(Error::invalid("an edge must join two different nodes"));
        };
        let Some(level) = edge.only_above else {
            add_scaled(target, edge.weight, source);
            continue;
        };
        let threshold = quantile::select(&mut memory::collect(source.iter().copied())?, level);
        for (target, &source) in target.iter_mut().zip(&*source) {
            *target += if source > threshold {
                edge.weight * source
            } else {
                0.0
            };
        }
    }
    Ok(cells)
}
