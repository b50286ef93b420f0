//! Allocation that fails with an error where `vec!` would abort the process.
//!
//! Use it for every buffer whose size grows with the input.

use std::ops::{Deref, DerefMut};

use bytemuck::Zeroable;

use crate::{Error, Result};

fn refused<T>(len: usize) -> Error {
    Error::OutOfMemory {
        bytes: len.saturating_mul(size_of::<T>()),
    }
}

/// An empty vector with room for `len` items.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    buffer
        .try_reserve_exact(len)
        .map_err(|_| refused::<T>(len))?;
    ask_for_huge_pages(&buffer);
    Ok(buffer)
}

/// `len` zeros. Large buffers come zeroed from the system, so untouched parts cost nothing.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let buffer = bytemuck::try_zeroed_vec(len).map_err(|()| refused::<T>(len))?;
    ask_for_huge_pages(&buffer);
    Ok(buffer)
}

/// `len` copies of `value`.
pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut buffer = with_capacity(len)?;
    buffer.resize(len, value);
    Ok(buffer)
}

/// The items in a vector, with room reserved for as many as the iterator can yield.
#[inline(always)]
pub fn collect<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let (least, most) = items.size_hint();
    let mut buffer = with_capacity(most.unwrap_or(least))?;
    buffer.extend(items);
    Ok(buffer)
}

/// A buffer that starts on a cache line, so that no vector in it lies across two.
#[derive(Debug)]
pub struct Aligned<T> {
    buffer: Vec<T>,
    start: usize,
}

impl<T: Clone> Aligned<T> {
    /// `len` copies of `value`.
    pub fn filled(len: usize, value: T) -> Result<Self> {
        const CACHE_LINE: usize = 64;
        let mut buffer = with_capacity::<T>(len.saturating_add(CACHE_LINE))?;
        let start = buffer.as_ptr().align_offset(CACHE_LINE).min(CACHE_LINE);
        buffer.resize(start + len, value);
        Ok(Self { buffer, start })
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.buffer[self.start..]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.buffer[self.start..]
    }
}

/// Until it has seen a large block freed, glibc returns each item's scratch space to the system,
/// and the next item faults it in again. Freeing one untouched block ends that.
pub(super) fn expect_large_scratch() {
    drop(std::hint::black_box(with_capacity::<u8>(16 << 20)));
}

/// Faulting in a fresh buffer 4 KiB at a time costs more than most kernels spend on it.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages<T>(buffer: &Vec<T>) {
    const PAGE: usize = 4096;
    let bytes = buffer.capacity() * size_of::<T>();
    if bytes >= 4 << 20 {
        let start = buffer.as_ptr().cast::<u8>().cast_mut();
        let skip = start.align_offset(PAGE);
        // SAFETY: the range lies inside the vector's allocation, and this advice changes how
        // pages are backed, never what they hold. A refusal is harmless.
        unsafe { libc::madvise(start.add(skip).cast(), bytes - skip, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages<T>(_: &Vec<T>) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_is_an_error() {
        assert!(matches!(
            zeros::<f64>(1 << 58),
            Err(Error::OutOfMemory { .. })
        ));
        assert!(matches!(
            filled(usize::MAX, 1.0),
            Err(Error::OutOfMemory { .. })
        ));
    }
}
