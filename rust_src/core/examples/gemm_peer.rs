//! The crate tropical-gemm as a C library, which `benches/tropical.py` times beside our product.
//! Its own Python package has no build for Python 3.14.

use std::slice;

use tropical_gemm::{TropicalGemm, TropicalMaxMul, TropicalMaxPlus};

macro_rules! export {
    ($name:ident, $semiring:ident, $real:ty) => {
        /// Writes the product of `left` and `right` into `cells`.
        ///
        /// # Safety
        ///
        /// All three must be row-major matrices of these sizes, and `cells` must be apart from
        /// the others.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            left: *const $real,
            right: *const $real,
            cells: *mut $semiring<$real>,
            rows: usize,
            inner: usize,
            columns: usize,
        ) {
            // SAFETY: the caller vouches for the sizes, and a semiring is laid out as its number.
            let (left, right, cells) = unsafe {
                (
                    slice::from_raw_parts(left, rows * inner),
                    slice::from_raw_parts(right, inner * columns),
                    slice::from_raw_parts_mut(cells, rows * columns),
                )
            };
            let product = TropicalGemm::new(rows, columns, inner);
            product.execute(left, inner, right, columns, cells, columns);
        }
    };
}

export!(max_plus_float32, TropicalMaxPlus, f32);
export!(max_plus_float64, TropicalMaxPlus, f64);
export!(max_times_float32, TropicalMaxMul, f32);
export!(max_times_float64, TropicalMaxMul, f64);
