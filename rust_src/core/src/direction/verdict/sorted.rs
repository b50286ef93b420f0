//! A column sorted once, from which its ranks on any subset of its rows follow by counting.

use crate::Result;
use crate::direction::row_set::RowSet;
use crate::direction::steps::Steps;
use crate::margins::sort::{Entry, sorted_entries};
use crate::runtime::{parts, simd};

pub(super) struct Sorted {
    /// The rows that are not missing, from the smallest value.
    order: Vec<u32>,
    /// For each row, the positions in `order` that share its value.
    spans: Vec<[u32; 2]>,
}

impl Sorted {
    pub fn new(column: &[f64]) -> Result<Self> {
        let entries = sorted_entries(column)?;
        let (mut spans, mut start) = (parts::zeros(column.len())?, 0);
        for (index, group) in entries.chunk_by(Entry::ties_with).enumerate() {
            parts::check(index)?;
            let span = [start, start + group.len() as u32];
            (group.iter()).for_each(|entry| spans[entry.row as usize] = span);
            start = span[1];
        }
        let order = parts::map(&entries, |entry| entry.row)?;
        Ok(Self { order, spans })
    }

    /// The mid-ranks of the rows in `subset`, which `steps` lists.
    pub fn ranks(&self, subset: &RowSet, steps: &Steps) -> Result<Vec<f64>> {
        let mut count = 0;
        let mut before = parts::zeros::<u32>(self.order.len() + 1)?;
        for (total, &row) in before[1..].iter_mut().zip(&self.order) {
            count += u32::from(subset.contains(row));
            *total = count;
        }
        let (before, spans) = (before.as_slice(), self.spans.as_slice());
        steps.map(move |step| {
            simd::prefetch(spans.as_ptr().wrapping_add(step + 256), 1);
            let [start, end] = spans[step];
            (i64::from(before[start as usize]) + 1 + i64::from(before[end as usize])) as f64 / 2.0
        })
    }
}
