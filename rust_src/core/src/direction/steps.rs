//! The complete rows of some columns, and their places in time.

use std::borrow::Cow;

use super::row_set::RowSet;
use crate::Result;
use crate::columns::{common_length, count_nonfinite};
use crate::runtime::{checkpoint, memory, parts};

/// The time step of each row in use. Rows with a missing value keep their place in time.
pub(super) struct Steps {
    /// `None` if every step is in use.
    used: Option<Vec<u32>>,
    /// The number of steps, in use or not.
    span: usize,
}

impl Steps {
    /// The steps at which no column is missing.
    pub fn complete(columns: &[&[f64]]) -> Result<Self> {
        let span = common_length(columns)?;
        let mut gappy = columns.iter().filter(|c| count_nonfinite(c).0 > 0);
        let Some(first) = gappy.next() else {
            return Ok(Self { used: None, span });
        };
        let narrow = |set: RowSet, column: &&[f64]| set.and(&RowSet::present(column)?);
        Self::in_set(&gappy.try_fold(RowSet::present(first)?, narrow)?)
    }

    /// The steps in a set.
    pub fn in_set(set: &RowSet) -> Result<Self> {
        let has_gaps = set.count() < set.span;
        Ok(Self {
            used: has_gaps.then(|| set.rows()).transpose()?,
            span: set.span,
        })
    }

    /// Keeps the rows that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) -> Result<()> {
        checkpoint()?;
        let mut used = memory::zeros(self.rows() + 1)?;
        let mut count = 0;
        for row in 0..self.rows() {
            used[count] = self.of(row) as u32;
            count += usize::from(keep(row));
        }
        used.truncate(count);
        self.used = Some(used);
        Ok(())
    }

    /// The number of rows in use.
    pub fn rows(&self) -> usize {
        self.used.as_ref().map_or(self.span, Vec::len)
    }

    /// The number of steps, in use or not.
    pub fn span(&self) -> usize {
        self.span
    }

    /// The step of a row.
    #[inline(always)]
    pub fn of(&self, row: usize) -> usize {
        self.used.as_ref().map_or(row, |used| used[row] as usize)
    }

    /// The result of `each` for every step in use.
    pub fn map(&self, each: impl Fn(usize) -> f64) -> Result<Vec<f64>> {
        match &self.used {
            None => memory::collect((0..self.span).map(each)),
            Some(used) => parts::map(used, move |&step| each(step as usize)),
        }
    }

    /// The rows in use, out of a column with one cell per step.
    pub fn pick<'a>(&self, column: &'a [f64]) -> Result<Cow<'a, [f64]>> {
        Ok(match &self.used {
            None => Cow::Borrowed(column),
            Some(used) => parts::pick(column, used)?.into(),
        })
    }

    /// One cell per step and `extra` more, with `fill` where no row is.
    pub fn place(&self, values: &[f64], fill: f64, extra: usize) -> Result<Vec<f64>> {
        let mut placed = parts::zeros(self.span + extra)?;
        placed.fill(fill);
        for (row, &value) in values.iter().enumerate() {
            placed[self.of(row)] = value;
        }
        Ok(placed)
    }
}
