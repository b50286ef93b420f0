//! Batches of events, read a block at a time.

use std::array::from_fn;

use crate::columns::common_length;
use crate::networks::scale::Scale;
use crate::runtime::{memory, parallel, simd};
use crate::{Error, Result};

/// Cells in one item of work.
const BLOCK: usize = 8192;
/// Events that pass along the edges together, in vector registers.
pub(super) const LANES: usize = 16;

/// The rows in one item of work.
pub(super) fn rows_in_block(width: usize) -> usize {
    (BLOCK / width).max(1).next_multiple_of(LANES)
}

/// A table in either layout.
#[derive(Debug, Clone, Copy)]
pub enum Cells<'a> {
    /// Row after row.
    ByRow(&'a [f64]),
    /// A slice for each node.
    ByColumn(&'a [&'a [f64]]),
}

impl Cells<'_> {
    /// The number of rows. Fails unless each has `width` cells.
    pub(super) fn rows(self, width: usize) -> Result<usize> {
        let rows = match self {
            Self::ByRow(cells) if width > 0 && cells.len().is_multiple_of(width) => {
                cells.len() / width
            }
            Self::ByColumn(columns) if width > 0 && columns.len() == width => {
                common_length(columns)?
            }
            _ => return Err(Error::invalid("each row needs a cell per node")),
        };
        Ok(rows)
    }

    /// Copies the rows from `first` on, node after node. Past the end, the last row repeats.
    pub(super) fn load(self, first: usize, nodes: &mut [[f64; LANES]]) {
        let width = nodes.len();
        match self {
            Self::ByRow(cells) => {
                let cells = &cells[first * width..];
                let row = |row: usize| &cells[(row * width).min(cells.len() - width)..][..width];
                for four in 0..LANES / 4 {
                    let lane = 4 * four;
                    let (a, b, c, d) = (row(lane), row(lane + 1), row(lane + 2), row(lane + 3));
                    let ahead = a.as_ptr().wrapping_add((LANES * width).max(512));
                    for node in 0..width {
                        simd::prefetch(ahead.wrapping_add(4 * node), 1);
                        nodes[node].as_chunks_mut().0[four] = [a[node], b[node], c[node], d[node]];
                    }
                }
            }
            Self::ByColumn(columns) => {
                for (into, column) in nodes.iter_mut().zip(columns) {
                    let rest = &column[first..];
                    simd::prefetch(rest.as_ptr().wrapping_add(2 * LANES), LANES);
                    *into = match rest.first_chunk() {
                        Some(&lanes) => lanes,
                        None => from_fn(|lane| rest[lane.min(rest.len() - 1)]),
                    };
                }
            }
        }
    }
}

/// Events, with NaN for a node that was not observed.
#[derive(Debug, Clone, Copy)]
pub struct Rows<'a> {
    /// The values.
    pub cells: Cells<'a>,
    /// The scale that they are on, which answers are on too.
    pub scale: Scale,
    /// Whether a measured value below zero is a dry reading, and not a mistake.
    pub signed: bool,
}

impl<'a> Rows<'a> {
    /// The values and the logarithms of one event of `width` nodes.
    pub(super) fn only_event(&self, width: usize) -> Result<(&'a [f64], Vec<f64>)> {
        let values = match self.cells {
            Cells::ByRow(values) if values.len() == width => values,
            _ => {
                return Err(Error::invalid(
                    "the event must be one row with a cell per node",
                ));
            }
        };
        let mut logs = memory::zeros(width)?;
        self.check(values, |place| place)?;
        self.scale.to_logs(values, &mut logs);
        Ok((values, logs))
    }

    /// As [`Cells::load`], in logarithms.
    pub(super) fn load_logs(&self, first: usize, nodes: &mut [[f64; LANES]]) -> Result<()> {
        self.cells.load(first, nodes);
        self.check(nodes.as_flattened(), |place| place / LANES)?;
        self.scale.take_logs(nodes.as_flattened_mut());
        Ok(())
    }

    fn check(&self, cells: &[f64], node_of: impl Fn(usize) -> usize) -> Result<()> {
        let (least, rule) = match self.scale {
            Scale::Log => (f64::NEG_INFINITY, "finite"),
            Scale::Measured if self.signed => (f64::MIN, "finite"),
            Scale::Measured => (0.0, "finite and not negative"),
        };
        let is_wrong = |value: f64| (value < least) | (value == f64::INFINITY);
        if simd::vectorised(
            #[inline(always)]
            || cells.iter().fold(false, |any, &cell| any | is_wrong(cell)),
        ) {
            let place = cells.iter().position(|&cell| is_wrong(cell)).unwrap_or(0);
            let message = format!(
                "{{}} has the value {}, but values must be {rule}. Correct it, or set it to NaN.",
                cells[place]
            );
            return Err(Error::at(message, [node_of(place)]));
        }
        Ok(())
    }

    /// The rows with their missing cells filled. `fill(scratch, logs, result)` writes the
    /// logarithms of those cells, for each row that has some.
    pub(super) fn fill_missing<S>(
        &self,
        width: usize,
        scratch: impl Fn() -> Result<S> + Sync,
        fill: impl Fn(&mut S, &[f64], &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        let (count, rows) = (self.cells.rows(width)? * width, rows_in_block(width));
        let mut results = memory::zeros(count)?;
        let blocks = results.chunks_mut(rows * width).enumerate();
        let scratch = || Ok((scratch()?, memory::zeros(2 * count.min(rows * width))?));
        let work = count.saturating_mul(30);
        parallel::for_each_with(blocks, work, scratch, |(own, space), (block, results)| {
            let (first, size) = (block * rows, results.len());
            let (logs, gathered) = space[..2 * size].split_at_mut(size);
            let values = match self.cells {
                Cells::ByRow(cells) => &cells[first * width..][..size],
                Cells::ByColumn(columns) => {
                    for (node, column) in columns.iter().enumerate() {
                        let cells = gathered.chunks_exact_mut(width).zip(&column[first..]);
                        cells.for_each(|(row, &value)| row[node] = value);
                    }
                    gathered
                }
            };
            self.check(values, |place| place % width)?;
            self.scale.to_logs(values, logs);
            for (logs, result) in (logs.chunks_exact(width)).zip(results.chunks_exact_mut(width)) {
                if logs.iter().fold(false, |any, log| any | log.is_nan()) {
                    fill(own, logs, result)?;
                }
            }
            self.scale.restore(results)?;
            for (result, &value) in results.iter_mut().zip(values) {
                *result = if value.is_nan() { *result } else { value };
            }
            Ok(())
        })?;
        Ok(results)
    }
}
