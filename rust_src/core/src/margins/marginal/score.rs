//! Scoring many values against fitted marginals.

use super::{Lookup, Marginal};
use crate::columns::common_length;
use crate::margins::tail::RUNGS;
use crate::numerics::elementary::{exp, ln_1p};
use crate::runtime::{memory, parallel, simd};
use crate::{Error, Result, ensure};

/// Values in the tail that are scored together, in vector registers.
const LANES: usize = 16;
/// The most values of a column that are scored at a time.
const BLOCK: usize = 1024;
/// Cells in a task.
const TASK: usize = 1 << 18;

impl Marginal {
    /// The survival of values from the highest threshold up.
    pub(super) fn tail<const N: usize>(&self, values: [f64; N]) -> [f64; N] {
        simd::vectorised(
            #[inline(always)]
            || {
                let mut total = [0.0; N];
                for rung in &self.rungs {
                    // The exponential law is the limit of the others, and this close it is exact.
                    let shape = match rung.gpd.shape {
                        shape if shape.abs() < 1e-100 => 1e-100,
                        shape => shape,
                    };
                    let (slope, power) = (shape / rung.gpd.scale, -1.0 / shape);
                    let mass = rung.mass / RUNGS as f64;
                    // An opaque length keeps this a loop, which the compiler vectorises whole.
                    for lane in 0..std::hint::black_box(N).min(N) {
                        let growth = ((values[lane] - rung.threshold) * slope).min(1e300);
                        let survival = mass * exp(power * ln_1p(growth));
                        let is_possible = (growth > -1.0) & (values[lane] < self.limit);
                        total[lane] += if is_possible { survival } else { 0.0 };
                    }
                }
                total
            },
        )
    }
}

/// How to score a table.
#[derive(Debug, Clone, Copy)]
pub struct Scorer<'a> {
    /// One for each column.
    pub marginals: &'a [Marginal],
    /// One for each marginal.
    pub lookups: &'a [Lookup],
    /// 1, or -1 if the marginals were fitted to negated values.
    pub sign: f64,
    /// If given, each column's number is divided by the survival, which gives a return period.
    pub periods: Option<&'a [f64]>,
}

impl Scorer<'_> {
    /// Scores a row-major table. Infinity is an error.
    pub fn rows(self, cells: &[f64]) -> Result<Vec<f64>> {
        let width = self.marginals.len();
        ensure!(
            width > 0 && cells.len().is_multiple_of(width),
            "the rows do not fit the model"
        );
        let mut scores = memory::zeros(cells.len())?;
        // A block of rows stays in the cache while each column's table takes its turn.
        let block = ((1 << 14) / width).clamp(128, BLOCK) * width;
        let task = TASK.next_multiple_of(block);
        let tasks = cells.chunks(task).zip(scores.chunks_mut(task));
        parallel::for_each(tasks, 2 * cells.len(), |(cells, scores)| {
            let mut space = Space::new(cells.len() / width);
            for (cells, scores) in cells.chunks(block).zip(scores.chunks_mut(block)) {
                for place in 0..width {
                    let block = (&cells[place..], &mut scores[place..], width);
                    self.fill(place, block, &mut space)?;
                }
            }
            Ok(())
        })?;
        Ok(scores)
    }

    /// Scores columns, and returns them one after the other.
    pub fn columns(self, columns: &[&[f64]]) -> Result<Vec<f64>> {
        let rows = common_length(columns)?;
        ensure!(
            columns.len() == self.marginals.len(),
            "the columns do not fit the model"
        );
        let mut scores = memory::zeros(rows * columns.len())?;
        let mut tasks = Vec::new();
        for (place, scores) in scores.chunks_mut(rows.max(1)).enumerate() {
            let parts = columns[place].chunks(TASK).zip(scores.chunks_mut(TASK));
            tasks.extend(parts.map(|part| (place, part)));
        }
        let work = 2 * rows * columns.len();
        parallel::for_each(tasks.into_iter(), work, |(place, (values, scores))| {
            let mut space = Space::new(values.len());
            for (values, scores) in values.chunks(BLOCK).zip(scores.chunks_mut(BLOCK)) {
                self.fill(place, (values, scores, 1), &mut space)?;
            }
            Ok(())
        })?;
        Ok(scores)
    }

    /// Scores every `stride`-th value, of at most [`BLOCK`], as the column at `place`.
    fn fill(self, place: usize, block: Block, space: &mut Space) -> Result<()> {
        match self.periods.map(|periods| periods[place]) {
            Some(period) => self.fill_with(place, block, space, |chance| period / chance),
            None => self.fill_with(place, block, space, |chance| chance),
        }
    }

    #[inline(never)]
    fn fill_with(
        self,
        place: usize,
        (given, scores, stride): Block,
        space: &mut Space,
        finish: impl Fn(f64) -> f64,
    ) -> Result<()> {
        let (marginal, lookup) = (&self.marginals[place], &self.lookups[place]);
        let count = given.len().div_ceil(stride);
        let (values, cells) = (&mut space.values[..count], &mut space.cells[..count]);
        match stride {
            1 => values.copy_from_slice(given),
            _ => (0..count).for_each(|row| values[row] = given[row * stride]),
        }
        let finite = simd::vectorised(
            #[inline(always)]
            || locate(lookup, self.sign, values, cells),
        );
        if !finite {
            let problem = "the column {} holds infinity. Correct it, or set it to NaN.";
            return Err(Error::at(problem, [place]));
        }
        let mut waiting = 0;
        for (row, (&value, &cell)) in values.iter().zip(&*cells).enumerate() {
            let survival = lookup.survival(value, cell);
            scores[row * stride] = finish(survival);
            if survival < 0.0 {
                space.in_tail[waiting] = row as u16;
                waiting += 1;
            }
        }
        for rows in space.in_tail[..waiting].chunks(LANES) {
            let value = |lane| values[usize::from(*rows.get(lane).unwrap_or(&rows[0]))];
            let found = marginal.tail::<LANES>(std::array::from_fn(value));
            for (lane, &row) in rows.iter().enumerate() {
                scores[usize::from(row) * stride] = finish(found[lane]);
            }
        }
        Ok(())
    }
}

/// Values, their scores, and the step from one to the next in both.
type Block<'a> = (&'a [f64], &'a mut [f64], usize);

/// Room for one column of a block.
struct Space {
    values: Vec<f64>,
    cells: Vec<u32>,
    in_tail: Vec<u16>,
}

impl Space {
    fn new(rows: usize) -> Self {
        let rows = rows.min(BLOCK);
        Self {
            values: vec![0.0; rows],
            cells: vec![0; rows],
            in_tail: vec![0; rows],
        }
    }
}

/// Gives the values their sign and finds their cells. Returns whether none is infinite.
#[inline(always)]
fn locate(lookup: &Lookup, sign: f64, values: &mut [f64], cells: &mut [u32]) -> bool {
    let mut finite = true;
    for (value, cell) in values.iter_mut().zip(cells) {
        *value *= sign;
        *cell = lookup.cell(*value);
        finite &= !value.is_infinite();
    }
    finite
}
