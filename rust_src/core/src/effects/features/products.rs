//! Sums of products of features, laid out as matrices.

use nalgebra::DMatrix;

use super::Basis;
use crate::Result;
use crate::runtime::memory;

/// Every pair of `count` linear predictors, each once, with the larger first.
pub fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|first| (0..=first).map(move |second| (first, second)))
}

/// The symmetric matrix of several linear predictors, from what
/// [`Block::add_products`](super::Block::add_products) summed for each of their [`pairs`].
pub fn product_matrix(sums: &[f64], basis: &Basis, predictors: usize) -> Result<DMatrix<f64>> {
    let (width, size) = (basis.width, basis.width * predictors);
    let mut matrix = DMatrix::from_vec(size, size, memory::zeros(size * size)?);
    for ((first, second), sums) in pairs(predictors).zip(sums.chunks(basis.products())) {
        for (i, &[start, end]) in basis.lines.array_windows().enumerate() {
            let line = &sums[start..end];
            let square = (i >= basis.dense).then_some((i, &line[0]));
            for (j, &sum) in line.iter().enumerate().chain(square) {
                for (row, column) in [(i, j), (j, i)] {
                    let (row, column) = (first * width + row, second * width + column);
                    (matrix[(row, column)], matrix[(column, row)]) = (sum, sum);
                }
            }
        }
    }
    Ok(matrix)
}
