//! Max-linear networks: learning them from data, and asking questions of them.
//!
//! Learners take columns of natural logarithms. A tie always goes to the lowest index.

pub mod arborescence;
pub mod dag;
pub mod events;
pub mod learn;
pub mod model;
pub mod recovery;
pub mod scale;

use crate::runtime::simd;
use crate::tropical::Real;

/// An edge, as `(source, target)`.
pub type Edge = (usize, usize);

/// The smallest and the largest value, leaving out the missing ones.
fn range(values: &[f64]) -> (f64, f64) {
    const LANES: usize = 16;
    simd::vectorised(
        #[inline(always)]
        || {
            let (mut low, mut high) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
            let (runs, rest) = values.as_chunks::<LANES>();
            for run in runs {
                for lane in 0..LANES {
                    low[lane] = low[lane].smaller(run[lane]);
                    high[lane] = high[lane].larger(run[lane]);
                }
            }
            // Seeing how the lanes end would lead the compiler to narrow vectors in the loop.
            let (low, high) = std::hint::black_box((low, high));
            (
                rest.iter()
                    .copied()
                    .chain(low)
                    .fold(f64::INFINITY, f64::smaller),
                rest.iter()
                    .copied()
                    .chain(high)
                    .fold(f64::NEG_INFINITY, f64::larger),
            )
        },
    )
}
