//! Linear algebra in the max-plus and max-times semirings.
//!
//! Every function is written once, for any [`Semiring`] and either [`Real`] type.

mod eigen;
pub mod graph;
mod potentials;
mod product;
mod residuation;
mod semiring;
mod star;

pub use eigen::{eigen, eigenvalue};
pub use product::{power, product};
pub use residuation::{contains, project, solve};
pub use semiring::{MaxPlus, MaxTimes, Real, Semiring};
pub use star::kleene_star;

use crate::runtime::{memory, simd};
use crate::{Result, ensure};

/// Two logarithms closer than this are equal: above rounding error, below measurement error.
pub const TOLERANCE: f64 = 1e-9;

/// A borrowed row-major matrix.
#[derive(Debug, Clone, Copy)]
pub struct Matrix<'a, T> {
    cells: &'a [T],
    rows: usize,
    columns: usize,
}

impl<'a, T: Real> Matrix<'a, T> {
    /// The matrix of this shape. Fails if the number of cells does not fit.
    pub fn new(cells: &'a [T], rows: usize, columns: usize) -> Result<Self> {
        ensure!(
            rows.checked_mul(columns) == Some(cells.len()),
            "{} cells do not make a {rows} x {columns} matrix",
            cells.len()
        );
        Ok(Self {
            cells,
            rows,
            columns,
        })
    }

    #[inline(always)]
    fn row(&self, index: usize) -> &'a [T] {
        &self.cells[index * self.columns..][..self.columns]
    }

    fn side(&self) -> Result<usize> {
        let Self { rows, columns, .. } = *self;
        ensure!(
            rows == columns,
            "the matrix must be square, but is {rows} x {columns}."
        );
        Ok(rows)
    }

    /// Fails unless every entry belongs to the semiring.
    fn check<R: Semiring>(&self, name: &str) -> Result<()> {
        if all_belong::<T, R>(self.cells) {
            return Ok(());
        }
        let mut cells = self.cells.iter();
        let place = cells.position(|&cell| !R::holds(cell)).unwrap_or(0);
        Err(crate::Error::invalid(format!(
            "{name} holds {} at [{}, {}], but {}.",
            self.cells[place].to_f64(),
            place / self.columns,
            place % self.columns,
            R::DOMAIN
        )))
    }

    fn logs<R: Semiring>(&self) -> Result<Vec<f64>> {
        memory::collect(self.cells.iter().map(|&cell| R::to_log(cell)))
    }
}

fn all_belong<T: Real, R: Semiring>(cells: &[T]) -> bool {
    simd::vectorised(
        #[inline(always)]
        || cells.iter().fold(true, |all, &cell| all & R::holds(cell)),
    )
}

/// The cells, unless a sum or product among them has overflowed.
fn representable<T: Real, R: Semiring>(cells: Vec<T>) -> Result<Vec<T>> {
    ensure!(
        all_belong::<T, R>(&cells),
        "the result is too large for this floating-point type. Rescale the entries, or use \
         max-plus on float64 logarithms."
    );
    Ok(cells)
}

fn identity<T: Real, R: Semiring>(side: usize) -> Result<Vec<T>> {
    let mut cells = memory::filled(side.saturating_mul(side), R::zero())?;
    let diagonal = cells.iter_mut().step_by(side + 1);
    diagonal.for_each(|cell| *cell = R::one());
    Ok(cells)
}

/// Raises each entry of `into` to `weight ⊙ row`, where that is larger.
#[inline(always)]
pub(crate) fn raise<T: Real, R: Semiring>(into: &mut [T], weight: T, row: &[T]) {
    for (cell, &value) in into.iter_mut().zip(row) {
        *cell = cell.larger(R::times(weight, value)).unmasked();
    }
}
