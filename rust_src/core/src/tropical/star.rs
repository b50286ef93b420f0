//! The Kleene star: the weight of the heaviest path between every two nodes.

use super::graph::{Graph, Sorted};
use super::potentials::potentials;
use super::product::accumulate;
use super::{Matrix, MaxPlus, Real, Semiring, identity, raise, representable};
use crate::runtime::{checkpoint, memory, simd};
use crate::{Result, ensure};

/// With edges in more than one cell of so many, the blocked method wins even without cycles.
const SPARSE: usize = 12;
const BLOCK: usize = 64;

/// `a* = I ⊕ a ⊕ a² ⊕ …`. Fails with the nodes of a cycle that is heavier than the empty path.
pub fn kleene_star<T: Real, R: Semiring>(a: Matrix<T>) -> Result<Vec<T>> {
    star_within::<T, R>(a, T::TOLERANCE)
}

/// [`kleene_star`], where cycles up to the tolerance count as weightless.
pub(super) fn star_within<T: Real, R: Semiring>(a: Matrix<T>, tolerance: f64) -> Result<Vec<T>> {
    let side = a.side()?;
    if let Some(graph) = sparse_graph::<T, R>(a)?
        && let Sorted::Order(order) = graph.sorted()?
    {
        return along_order::<T, R>(&graph, &order);
    }
    a.check::<R>("a")?;
    let mut paths = memory::collect(a.cells.iter().copied())?;
    if !floyd_warshall::<T, R>(&mut paths, side)? {
        paths = reweighted::<T, R>(a, tolerance)?;
    }
    representable::<T, R>(paths)
}

/// The edges, or nothing if they are many or one is invalid.
fn sparse_graph<T: Real, R: Semiring>(a: Matrix<T>) -> Result<Option<Graph<T>>> {
    const RUN: usize = 32;
    let most = a.cells.len() / SPARSE;
    let mut edges = memory::with_capacity(most + RUN)?;
    let is_sparse = simd::vectorised(
        #[inline(always)]
        || {
            for (run, cells) in a.cells.chunks(RUN).enumerate() {
                if (cells.iter()).fold(false, |any, &cell| any | (cell != R::zero())) {
                    let found = (run * RUN..).zip(cells).filter(|at| *at.1 != R::zero());
                    edges.extend(found.map(|(at, &cell)| (at / a.columns, at % a.columns, cell)));
                    if edges.len() > most {
                        return false;
                    }
                }
            }
            edges.iter().all(|edge| R::holds(edge.2))
        },
    );
    let graph = is_sparse.then(|| Graph::new(a.rows, edges.iter().copied()));
    graph.transpose()
}

/// In an acyclic graph a node's paths are its edges followed by its children's paths.
fn along_order<T: Real, R: Semiring>(graph: &Graph<T>, order: &[usize]) -> Result<Vec<T>> {
    let side = order.len();
    let mut paths = identity::<T, R>(side)?;
    // Each row's largest entry shows an overflow without another pass over the matrix.
    let mut heaviest = memory::filled(side, R::one::<T>())?;
    // A bit for each of a row's 64 stretches, set if a path ends there. Most stay empty.
    let stretch = side.div_ceil(64).next_multiple_of(16);
    let mut reached = memory::collect((0..side).map(|node| 1u64 << (node / stretch)))?;
    for &node in order.iter().rev() {
        checkpoint()?;
        for link in graph.of(node) {
            let rows = [node, link.node].map(|row| row * side..(row + 1) * side);
            if let Ok([own, child]) = paths.get_disjoint_mut(rows) {
                simd::vectorised(
                    #[inline(always)]
                    || {
                        let mut bits = reached[link.node];
                        while bits != 0 {
                            let first = bits.trailing_zeros() as usize;
                            let count = (bits >> first).trailing_ones() as usize;
                            let cells = first * stretch..side.min((first + count) * stretch);
                            raise::<T, R>(&mut own[cells.clone()], link.weight, &child[cells]);
                            bits &= bits.wrapping_add(1 << first);
                        }
                    },
                );
            }
            reached[node] |= reached[link.node];
            heaviest[node] = heaviest[node].larger(R::times(link.weight, heaviest[link.node]));
        }
    }
    representable::<T, R>(heaviest)?;
    Ok(paths)
}

/// Floyd and Warshall's method by blocks, so that nearly all the work is in the product.
///
/// Gives up, returning `false`, at the first cycle that is heavier than the empty path.
fn floyd_warshall<T: Real, R: Semiring>(paths: &mut [T], side: usize) -> Result<bool> {
    for cell in paths.iter_mut().step_by(side + 1) {
        *cell = cell.larger(R::one());
    }
    let mut into = memory::with_capacity(side * BLOCK)?;
    let mut onward = memory::with_capacity(side * BLOCK)?;
    for first in (0..side).step_by(BLOCK) {
        let size = BLOCK.min(side - first);
        into.clear();
        for row in paths.chunks_exact(side) {
            into.extend_from_slice(&row[first..][..size]);
        }
        let mut within = into[first * size..][..size * size].to_vec();
        if !close_block::<T, R>(&mut within, size) {
            return Ok(false);
        }
        onward.clear();
        onward.resize(size * side, R::zero());
        let leaving = Matrix::new(&paths[first * side..][..size * side], size, side)?;
        accumulate::<T, R>(&mut onward, Matrix::new(&within, size, size)?, leaving)?;
        let onward = Matrix::new(&onward, size, side)?;
        accumulate::<T, R>(paths, Matrix::new(&into, side, size)?, onward)?;
    }
    Ok(paths.iter().step_by(side + 1).all(|&cell| cell == R::one()))
}

fn close_block<T: Real, R: Semiring>(block: &mut [T], size: usize) -> bool {
    let mut onward = vec![R::zero(); size];
    simd::vectorised(
        #[inline(always)]
        || {
            for via in 0..size {
                onward.copy_from_slice(&block[via * size..][..size]);
                if onward[via] != R::one() {
                    return false;
                }
                for row in block.chunks_exact_mut(size) {
                    raise::<T, R>(row, row[via], &onward);
                }
            }
            true
        },
    )
}

/// The star of a matrix whose cycles may be heavy by rounding error alone.
///
/// Floyd and Warshall's method would double that error at every node. Johnson's reweighting makes
/// every edge at most zero, so that it cannot grow.
fn reweighted<T: Real, R: Semiring>(a: Matrix<T>, tolerance: f64) -> Result<Vec<T>> {
    let side = a.rows;
    let mut paths = a.logs::<R>()?;
    let heights = potentials(Matrix::new(&paths, side, side)?, tolerance)?;
    let rises = || (heights.iter()).flat_map(|from| heights.iter().map(move |to| to - from));
    for (cell, rise) in paths.iter_mut().zip(rises()) {
        *cell = (*cell - rise).min(0.0);
    }
    ensure!(
        heights.iter().all(|height| height.is_finite())
            && floyd_warshall::<f64, MaxPlus>(&mut paths, side)?,
        "the paths are too heavy for float64. Rescale the entries."
    );
    let cells = paths.iter().zip(rises());
    memory::collect(cells.map(|(path, rise)| R::from_log(path + rise)))
}
