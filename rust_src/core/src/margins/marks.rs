//! Rows picked by a test, 64 at a time, with few branches that depend on the data.
//!
//! Call these inside [`crate::runtime::simd::vectorised`].

use crate::Result;
use crate::runtime::memory;

/// The number of rows that one word marks.
pub const WORD: usize = u64::BITS as usize;
/// Marked rows are listed this many at a time.
const STRIDE: usize = 4;

/// A bit for each of up to [`WORD`] values, which is set if it passes the test.
#[inline(always)]
pub fn marks(values: &[f64], test: impl Fn(f64) -> bool) -> u64 {
    #[inline(always)]
    fn of(values: &[f64], test: impl Fn(f64) -> bool) -> u64 {
        let mut marks = 0;
        for (place, &value) in values.iter().enumerate() {
            marks |= u64::from(test(value)) << place;
        }
        marks
    }
    // With its length known, the loop becomes a few vector comparisons.
    match values.first_chunk::<WORD>() {
        Some(whole) => of(whole, test),
        None => of(values, test),
    }
}

/// An empty list with room for [`push_marked`] to add this many rows.
pub fn room_for(rows: usize) -> Result<Vec<u32>> {
    memory::with_capacity(rows + STRIDE)
}

/// Appends the marked rows of the word that begins at row `start` to a list from [`room_for`].
#[inline(always)]
pub fn push_marked(rows: &mut Vec<u32>, start: usize, mut marks: u64) {
    let count = marks.count_ones() as usize;
    // Writing a few too many is cheaper than a loop whose length the processor cannot foresee.
    let written = count.max(1).next_multiple_of(STRIDE);
    for cell in &mut rows.spare_capacity_mut()[..written] {
        cell.write((start as u32).wrapping_add(marks.trailing_zeros()));
        marks &= marks.wrapping_sub(1);
    }
    // SAFETY: the loop wrote at least `count` cells after the last, all within the capacity.
    unsafe { rows.set_len(rows.len() + count) };
}
