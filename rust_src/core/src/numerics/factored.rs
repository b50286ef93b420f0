//! Solving with a positive definite matrix, much of which may be diagonal.

use std::ops::Range;

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

/// The indicators of one categorical covariate never meet, so their block of an information matrix
/// is diagonal. Eliminating it first leaves a small matrix, however many levels there are.
#[derive(Debug, Clone)]
struct Eliminated {
    range: Range<usize>,
    diagonal: DVector<f64>,
    /// The block's rows in the other columns, each divided by its diagonal cell.
    multipliers: DMatrix<f64>,
}

/// A factored symmetric matrix.
#[derive(Debug, Clone)]
pub struct Factored {
    eliminated: Option<Eliminated>,
    rest: Cholesky<f64, Dyn>,
}

/// The longest run of positions among which the lower triangle is zero off the diagonal.
fn diagonal_block(matrix: &DMatrix<f64>) -> Range<usize> {
    let size = matrix.nrows();
    let (mut longest, mut end) = (0..0, size);
    for (start, column) in matrix.as_slice().chunks(size).enumerate().rev() {
        let zeros = column[start + 1..end]
            .iter()
            .take_while(|&&cell| cell == 0.0);
        end = start + 1 + zeros.count();
        if end - start > longest.len() {
            longest = start..end;
        }
    }
    longest
}

impl Factored {
    const WORTHWHILE: usize = 32;

    /// `None` unless the matrix is positive definite. Only its lower triangle is read.
    pub fn new(matrix: &DMatrix<f64>) -> Option<Self> {
        let (size, range) = (matrix.nrows(), diagonal_block(matrix));
        if range.len() < Self::WORTHWHILE {
            return Some(Self {
                eliminated: None,
                rest: matrix.clone().cholesky()?,
            });
        }
        let others: Vec<usize> = (0..range.start).chain(range.end..size).collect();
        let cell = |i: usize, j: usize| matrix[(i.max(j), i.min(j))];
        let diagonal = matrix.diagonal().rows_range(range.clone()).into_owned();
        if !diagonal.iter().all(|&cell| cell > 0.0) {
            return None;
        }
        let border = DMatrix::from_fn(range.len(), others.len(), |i, j| {
            cell(range.start + i, others[j])
        });
        let multipliers = border.map_with_location(|i, _, cell| cell / diagonal[i]);
        let corner = DMatrix::from_fn(others.len(), others.len(), |i, j| {
            cell(others[i], others[j])
        });
        Some(Self {
            rest: (corner - border.transpose() * &multipliers).cholesky()?,
            eliminated: Some(Eliminated {
                range,
                diagonal,
                multipliers,
            }),
        })
    }

    /// The vector that the matrix takes to `target`.
    pub fn solve(&self, target: &DVector<f64>) -> DVector<f64> {
        let Some(block) = &self.eliminated else {
            return self.rest.solve(target);
        };
        let (start, len) = (block.range.start, block.range.len());
        let inside = target.rows(start, len);
        let outside = target.clone().remove_rows(start, len) - block.multipliers.tr_mul(&inside);
        let outside = self.rest.solve(&outside);
        let inside = inside.component_div(&block.diagonal) - &block.multipliers * &outside;
        let mut solution = outside.insert_rows(start, len, 0.0);
        solution.rows_mut(start, len).copy_from(&inside);
        solution
    }

    /// The inverse of the matrix.
    pub fn inverse(&self) -> DMatrix<f64> {
        let Some(block) = &self.eliminated else {
            return self.rest.inverse();
        };
        let size = block.range.len() + block.multipliers.ncols();
        let column = |at| self.solve(&DVector::from_fn(size, |row, _| f64::from(row == at)));
        DMatrix::from_columns(&(0..size).map(column).collect::<Vec<_>>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diagonal_block_anywhere_changes_no_solution() {
        for block in [0..40, 3..43, 10..50, 0..50, 0..0] {
            let matrix = DMatrix::from_fn(50, 50, |i, j| match () {
                () if i == j => 60.0 + i as f64,
                () if block.contains(&i) && block.contains(&j) => 0.0,
                () => ((i * j + 1) as f64).sin(),
            });
            let factored = Factored::new(&matrix.lower_triangle()).unwrap();
            assert_eq!(factored.eliminated.is_some(), !block.is_empty());
            assert!((&matrix * factored.inverse() - DMatrix::identity(50, 50)).amax() < 1e-12);
            assert!(Factored::new(&-matrix).is_none());
        }
    }
}
