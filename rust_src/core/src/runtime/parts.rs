//! Passes over long columns, cut into parts between which they can be interrupted.

use bytemuck::Zeroable;

use crate::Result;
use crate::runtime::{checkpoint, memory};

/// Even with a cache miss for each, this many items take only a few milliseconds.
const PART: usize = 1 << 16;

/// Lets a loop that calls it for every item be interrupted.
#[inline(always)]
pub fn check(index: usize) -> Result<()> {
    match index % PART == PART - 1 {
        true => checkpoint(),
        false => Ok(()),
    }
}

/// The result of `each` for every item.
#[inline(always)]
pub fn map<T, U>(items: &[T], mut each: impl FnMut(&T) -> U) -> Result<Vec<U>> {
    let mut results = memory::with_capacity(items.len())?;
    for part in items.chunks(PART) {
        let done = results.len() + part.len();
        // Unlike `extend`, this loop is always inlined, so what `each` holds stays in registers.
        for (cell, item) in results.spare_capacity_mut().iter_mut().zip(part) {
            cell.write(each(item));
        }
        // SAFETY: there is room for every item, so the loop wrote a cell for each of this part.
        unsafe { results.set_len(done) };
        check(done - 1)?;
    }
    Ok(results)
}

/// The items at these positions.
pub fn pick<T: Copy>(items: &[T], positions: &[u32]) -> Result<Vec<T>> {
    map(positions, |&position| items[position as usize])
}

/// Zeros to be written in any order. A few scattered writes would have the system supply all of a
/// large buffer at once, which can take seconds, so its pages are touched here in turn.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    const PAGE: usize = 4096;
    let mut cells = memory::zeros(len)?;
    for part in cells.chunks_exact_mut((2048 * PAGE).div_ceil(size_of::<T>())) {
        checkpoint()?;
        for cell in part.iter_mut().step_by(PAGE.div_ceil(size_of::<T>())) {
            *std::hint::black_box(cell) = T::zeroed();
        }
    }
    Ok(cells)
}
