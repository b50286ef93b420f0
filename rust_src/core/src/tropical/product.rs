//! The matrix product, laid out as fast BLAS kernels are.
//!
//! The right factor is copied into panels a few vectors wide. A tile of the result then stays in
//! registers while one panel streams past it, so each load feeds several operations.

use std::array::from_fn;
use std::hint::black_box;
use std::marker::PhantomData;

use bytemuck::{cast_slice, pod_read_unaligned};
use pulp::{Simd, WithSimd};

use super::{Matrix, Real, Semiring, identity, representable};
use crate::runtime::{checkpoint, memory, parallel, simd};
use crate::{Result, ensure};

/// Rows in a tile with 32 vector registers. With 16, a tile has [`FEW_ROWS`], or some would spill.
const TILE_ROWS: usize = 6;
const FEW_ROWS: usize = 4;
/// Rows of the right factor that are packed at once. A panel of them fits the second-level cache.
const DEPTH: usize = 512;

/// `(a ⊙ b)[i, j] = max over k of a[i, k] ⊙ b[k, j]`.
///
/// ```
/// use tailcausal_core::tropical::{Matrix, MaxPlus, product};
///
/// let a = Matrix::new(&[0.0, 2.0, f64::NEG_INFINITY, 1.0], 2, 2)?;
/// assert_eq!(product::<f64, MaxPlus>(a, a)?, [0.0, 3.0, f64::NEG_INFINITY, 2.0]);
/// # Ok::<(), tailcausal_core::Error>(())
/// ```
pub fn product<T: Real, R: Semiring>(a: Matrix<T>, b: Matrix<T>) -> Result<Vec<T>> {
    ensure!(
        a.columns == b.rows,
        "a has {} columns but b has {} rows. They must be equal.",
        a.columns,
        b.rows
    );
    a.check::<R>("a")?;
    b.check::<R>("b")?;
    let mut out = memory::filled(a.rows.saturating_mul(b.columns), R::zero())?;
    accumulate::<T, R>(&mut out, a, b)?;
    representable::<T, R>(out)
}

/// The product of `exponent` copies of `a`, by repeated squaring.
pub fn power<T: Real, R: Semiring>(a: Matrix<T>, exponent: u64) -> Result<Vec<T>> {
    let side = a.side()?;
    a.check::<R>("a")?;
    let Some(highest_bit) = exponent.checked_ilog2() else {
        return identity::<T, R>(side);
    };
    let mut result = memory::collect(a.cells.iter().copied())?;
    for bit in (0..highest_bit).rev() {
        let so_far = Matrix::new(&result, side, side)?;
        result = product::<T, R>(so_far, so_far)?;
        if exponent >> bit & 1 == 1 {
            result = product::<T, R>(Matrix::new(&result, side, side)?, a)?;
        }
    }
    Ok(result)
}

/// `out = out ⊕ a ⊙ b`, for factors that are known to be valid.
pub(super) fn accumulate<T: Real, R: Semiring>(
    out: &mut [T],
    a: Matrix<T>,
    b: Matrix<T>,
) -> Result<()> {
    if out.is_empty() {
        return Ok(());
    }
    let (tile_rows, vectors, width) = simd::arch().dispatch(TileShape::<T>(b.columns, PhantomData));
    let padded = b.columns.next_multiple_of(width);
    let mut buffer = memory::Aligned::filled(DEPTH.min(b.rows) * padded, R::zero::<T>())?;
    for first in (0..b.rows).step_by(DEPTH) {
        checkpoint()?;
        let depth = DEPTH.min(b.rows - first);
        let panels = &mut buffer[..depth * padded];
        pack(panels, b, first, width);
        let panels = &*panels;
        // Panels that outgrow the second-level cache are fetched once for more rows.
        let least_tiles = if size_of_val(panels) > 1 << 20 { 16 } else { 8 };
        let block_rows = tile_rows * ((1 << 18) / panels.len()).max(least_tiles);
        let blocks = out.chunks_mut(block_rows * b.columns);
        let work = a.rows.saturating_mul(size_of_val(panels)) / 400;
        let left = a.cells.chunks(block_rows * a.columns);
        parallel::for_each(blocks.zip(left), work, |(out, left)| {
            let left = Matrix::new(left, left.len() / a.columns, a.columns)?;
            simd::arch().dispatch(Block::<T, R> {
                out,
                left,
                first,
                depth,
                panels,
                vectors,
                semiring: PhantomData,
            });
            Ok(())
        })?;
    }
    Ok(())
}

/// For a result of so many columns: a tile's rows, the vectors in each, and the cells they hold.
struct TileShape<T>(usize, PhantomData<T>);

impl<T: Real> WithSimd for TileShape<T> {
    type Output = (usize, usize, usize);

    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let lanes = size_of::<T::Lanes<S>>() / size_of::<T>();
        let (rows, vectors) = match S::REGISTER_COUNT {
            _ if self.0 <= 2 * lanes => (TILE_ROWS, 1),
            32.. => (TILE_ROWS, 4),
            _ => (FEW_ROWS, 2),
        };
        (rows, vectors, vectors * lanes)
    }
}

/// Copies the rows of `b` from `first` into panels. What pads the last one never reaches the result.
fn pack<T: Real>(panels: &mut [T], b: Matrix<T>, first: usize, width: usize) {
    let depth = panels.len() / b.columns.next_multiple_of(width);
    for k in 0..depth {
        for (panel, piece) in b.row(first + k).chunks(width).enumerate() {
            panels[(panel * depth + k) * width..][..piece.len()].copy_from_slice(piece);
        }
    }
}

/// Some rows of the result, with the same rows of the left factor and the packed right factor.
struct Block<'a, T, R> {
    out: &'a mut [T],
    left: Matrix<'a, T>,
    first: usize,
    depth: usize,
    panels: &'a [T],
    vectors: usize,
    semiring: PhantomData<R>,
}

impl<T: Real, R: Semiring> WithSimd for Block<'_, T, R> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.vectors {
            4 if S::REGISTER_COUNT >= 32 => self.by_tiles::<S, TILE_ROWS, 4>(simd),
            2 if S::REGISTER_COUNT < 32 => self.by_tiles::<S, FEW_ROWS, 2>(simd),
            _ => self.by_tiles::<S, TILE_ROWS, 1>(simd),
        }
    }
}

impl<T: Real, R: Semiring> Block<'_, T, R> {
    #[inline(always)]
    fn by_tiles<S: Simd, const ROWS: usize, const VECTORS: usize>(self, simd: S) {
        let width = VECTORS * size_of::<T::Lanes<S>>() / size_of::<T>();
        let (rows, columns) = (self.left.rows, self.out.len() / self.left.rows);
        for (index, panel) in self.panels.chunks_exact(self.depth * width).enumerate() {
            let (start, end) = (index * width, columns.min((index + 1) * width));
            for top in (0..rows).step_by(ROWS) {
                // A tile that hangs over the edge repeats the last row.
                let left = from_fn(|row| &self.left.row((top + row).min(rows - 1))[self.first..]);
                for row in top..top + ROWS {
                    let cells = self.out.as_ptr().wrapping_add(row * columns + start);
                    simd::prefetch(cells, width + 1);
                }
                let tile = tile::<T, R, S, ROWS, VECTORS>(simd, left, panel);
                for (row, found) in (top..rows).zip(&tile) {
                    let out = &mut self.out[row * columns..][start..end];
                    for (cell, &value) in out.iter_mut().zip(cast_slice::<_, T>(found)) {
                        *cell = cell.larger(value).unmasked();
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn tile<T: Real, R: Semiring, S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    mut left: [&[T]; ROWS],
    panel: &[T],
) -> [[T::Lanes<S>; VECTORS]; ROWS] {
    let bytes = size_of::<T::Lanes<S>>();
    let steps = cast_slice::<T, u8>(panel).chunks_exact(VECTORS * bytes);
    let depth = steps.len();
    for row in &mut left {
        *row = &row[..depth];
    }
    // The compiler would turn a multiplication by a known 1 back into a plain sum.
    let ones = T::splat(simd, black_box(T::from_f64(1.0)));
    let mut best = [[T::splat(simd, R::zero()); VECTORS]; ROWS];
    for (k, step) in (0..depth).zip(steps) {
        for row in 0..ROWS {
            let weight = T::splat(simd, left[row][k]);
            for vector in 0..VECTORS {
                let right = pod_read_unaligned(&step[vector * bytes..][..bytes]);
                let path = R::times_lanes::<T, S>(simd, [ones, weight, right]);
                best[row][vector] = T::max_lanes(simd, best[row][vector], path);
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::runtime::random::stream;
    use crate::tropical::MaxPlus;

    #[test]
    fn every_edge_of_the_tiling_agrees_with_the_definition() {
        let mut random = stream(0, 0);
        for (rows, depth, columns) in [(1, 1, 1), (7, 3, 9), (13, DEPTH + 5, 33), (50, 20, 70)] {
            let mut draw = |len| Vec::from_iter((0..len).map(|_| random.random::<f64>() - 1.0));
            let (a, b) = (draw(rows * depth), draw(depth * columns));
            let left = Matrix::new(&a, rows, depth).unwrap();
            let right = Matrix::new(&b, depth, columns).unwrap();
            let found = product::<f64, MaxPlus>(left, right).unwrap();
            for (cell, &value) in found.iter().enumerate() {
                let (i, j) = (cell / columns, cell % columns);
                let paths = (0..depth).map(|k| a[i * depth + k] + b[k * columns + j]);
                assert_eq!(Some(value), paths.reduce(f64::max));
            }
        }
    }
}
