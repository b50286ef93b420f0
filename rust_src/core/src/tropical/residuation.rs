//! Residuation: the greatest solution of an inequality, and projection on a polytope.

use super::product::accumulate;
use super::{Matrix, Real, Semiring, all_belong, representable};
use crate::runtime::{memory, parallel, simd};
use crate::{Result, ensure};

/// From so many right-hand sides, the blocked product pays for its packing.
const BATCH: usize = 8;

/// The greatest `x` with `a ⊙ x <= b`, for each row `b` of `targets`.
///
/// An unknown that no row of `a` constrains is +∞.
pub fn solve<T: Real, R: Semiring>(a: Matrix<T>, targets: Matrix<T>) -> Result<Vec<T>> {
    ensure!(
        a.rows == targets.columns,
        "a has {} rows but b has {} entries. They must be equal.",
        a.rows,
        targets.columns
    );
    a.check::<R>("a")?;
    targets.check::<R>("b")?;
    greatest::<T, R>(a, targets)
}

fn greatest<T: Real, R: Semiring>(a: Matrix<T>, targets: Matrix<T>) -> Result<Vec<T>> {
    let size = targets.rows.saturating_mul(a.columns);
    if targets.rows >= BATCH {
        // A least quotient is the inverse of a greatest product, if every target has an inverse.
        let inverses = memory::collect(targets.cells.iter().map(|&b| R::divide(R::one(), b)))?;
        if all_belong::<T, R>(&inverses) {
            let mut solutions = memory::filled(size, R::zero())?;
            accumulate::<T, R>(
                &mut solutions,
                Matrix::new(&inverses, targets.rows, a.rows)?,
                a,
            )?;
            solutions
                .iter_mut()
                .for_each(|x| *x = R::divide(R::one(), *x));
            return Ok(solutions);
        }
    }
    let mut solutions = memory::filled(size, T::from_f64(f64::INFINITY))?;
    let rows = ((1 << 18) / a.cells.len().max(1)).max(1);
    let runs = solutions.chunks_mut((rows * a.columns).max(1)).enumerate();
    parallel::for_each(
        runs,
        targets.rows.saturating_mul(a.cells.len()) / 2,
        |(run, cells)| {
            simd::vectorised(
                #[inline(always)]
                || {
                    for (index, x) in cells.chunks_exact_mut(a.columns).enumerate() {
                        lower::<T, R>(x, a, targets.row(run * rows + index));
                    }
                },
            );
            Ok(())
        },
    )?;
    Ok(solutions)
}

/// For each row of `points`, the greatest point below it in the span of the rows of `generators`.
pub fn project<T: Real, R: Semiring>(generators: Matrix<T>, points: Matrix<T>) -> Result<Vec<T>> {
    let (count, width) = (generators.rows, generators.columns);
    ensure!(
        width == points.columns,
        "the generators have {width} coordinates but the points have {}. They must be equal.",
        points.columns
    );
    generators.check::<R>("generators")?;
    points.check::<R>("points")?;
    let mut transposed = memory::with_capacity(generators.cells.len())?;
    for coordinate in (0..width).filter(|_| count > 0) {
        transposed.extend(generators.cells[coordinate..].iter().step_by(width));
    }
    let mut factors = greatest::<T, R>(Matrix::new(&transposed, width, count)?, points)?;
    // A generator of zeros has no bound on its factor, and adds nothing.
    for k in (0..count).filter(|&k| generators.row(k).iter().all(|&cell| cell == R::zero())) {
        (factors.iter_mut().skip(k).step_by(count)).for_each(|factor| *factor = R::zero());
    }
    let factors = representable::<T, R>(factors)?;
    let mut projections = memory::filled(points.cells.len(), R::zero())?;
    accumulate::<T, R>(
        &mut projections,
        Matrix::new(&factors, points.rows, count)?,
        generators,
    )?;
    representable::<T, R>(projections)
}

/// Whether each row of `points` equals its projection, within the tolerance.
pub fn contains<T: Real, R: Semiring>(
    generators: Matrix<T>,
    points: Matrix<T>,
) -> Result<Vec<bool>> {
    let projections = project::<T, R>(generators, points)?;
    let projections = Matrix::new(&projections, points.rows, points.columns)?;
    let slack = R::from_log::<T>(T::TOLERANCE);
    memory::collect((0..points.rows).map(|row| {
        let pairs = projections.row(row).iter().zip(points.row(row));
        pairs.fold(true, |all, (&low, &high)| {
            all & (R::times(low, slack) >= high)
        })
    }))
}

/// Lowers `x` until `a ⊙ x <= b`. Zero over zero is NaN, which rightly constrains nothing.
#[inline(always)]
fn lower<T: Real, R: Semiring>(x: &mut [T], a: Matrix<T>, b: &[T]) {
    for (row, &bound) in b.iter().enumerate() {
        for (unknown, &entry) in x.iter_mut().zip(a.row(row)) {
            *unknown = unknown.smaller(R::divide(bound, entry)).unmasked();
        }
    }
}
