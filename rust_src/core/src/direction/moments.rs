//! Means and standard deviations that neither overflow nor underflow.

use crate::margins::top::is_constant;
use crate::numerics::elementary::dot;
use crate::runtime::simd;

/// Rows are standardised this many at a time, in a buffer that stays in the cache.
pub(super) const BLOCK: usize = 512;

/// The map that gives a column mean 0 and standard deviation 1, dividing by `n - 1`.
#[derive(Clone, Copy)]
pub(super) struct Standardiser {
    /// A power of two that brings the values to about 1 in size.
    shrink: f64,
    mean: f64,
    stretch: f64,
}

impl Standardiser {
    /// `None` for a constant column. No value may be missing.
    pub fn of(values: &[f64]) -> Option<Self> {
        if is_constant(values) {
            return None;
        }
        simd::vectorised(
            #[inline(always)]
            || {
                let sizes = values.iter().map(|value| value.abs().to_bits());
                let exponent = (sizes.fold(0, u64::max) >> 52).clamp(1, 2045);
                let mut map = Self {
                    shrink: f64::from_bits((2046 - exponent) << 52),
                    mean: 0.0,
                    stretch: 1.0,
                };
                let rows = values.len() as f64;
                map.mean = map.sums(values)[0] / rows;
                map.stretch = ((rows - 1.0) / map.sums(values)[1]).sqrt();
                Some(map)
            },
        )
    }

    #[inline(always)]
    pub fn apply(self, value: f64) -> f64 {
        (value * self.shrink - self.mean) * self.stretch
    }

    /// Standardises up to [`BLOCK`] values into the buffer, and fills the rest with zeros.
    #[inline(always)]
    pub fn block<'a>(self, values: &[f64], buffer: &'a mut [f64; BLOCK]) -> &'a [f64; BLOCK] {
        for (cell, &value) in buffer.iter_mut().zip(values) {
            *cell = self.apply(value);
        }
        buffer[values.len()..].fill(0.0);
        buffer
    }

    /// The sums of the mapped values and of their squares.
    #[inline(always)]
    fn sums(self, values: &[f64]) -> [f64; 2] {
        static ONES: [f64; BLOCK] = [1.0; BLOCK];
        let (mut buffer, mut sums) = ([0.0; BLOCK], [0.0; 2]);
        for values in values.chunks(BLOCK) {
            let mapped = self.block(values, &mut buffer);
            sums = [sums[0] + dot(mapped, &ONES), sums[1] + dot(mapped, mapped)];
        }
        sums
    }
}
