//! Elementary functions and sums that the compiler can vectorise, which the system's cannot be.
//!
//! They use no fused multiply-add and a fixed order of sums, so every instruction set gives the
//! same bits. Call them inside [`crate::runtime::simd::vectorised`].

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// The exponential is exact for logarithms within this bound.
pub const LARGEST_LOG: f64 = 708.0;
/// `ln 2` in two parts. Whole multiples of the first are exact.
const LN_2: (f64, f64) = (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10);
/// Adding this leaves the nearest whole number in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// Taylor's series of `e^r`, shortened by Chebyshev economisation for `|r| <= ln 2 / 2`.
const EXP_SERIES: [f64; 12] = [
    1.0,
    1.0,
    0.500_000_000_000_000_1,
    0.166_666_666_666_666_7,
    0.041_666_666_666_624_13,
    0.008_333_333_333_326_136,
    0.001_388_888_891_721_154,
    1.984_126_987_481_751_5e-4,
    2.480_152_129_975_092_3e-5,
    2.755_725_540_441_76e-6,
    2.762_008_649_146_451_4e-7,
    2.510_521_516_564_936_8e-8,
];

/// The same for `2 artanh(r) / r`, in powers of `r²`, for `|r| <= 0.1716`.
const LN_SERIES: [f64; 8] = [
    2.0,
    0.666_666_666_666_667,
    0.399_999_999_998_989_5,
    0.285_714_286_261_991_13,
    0.222_222_111_018_790_27,
    0.181_828_913_142_69,
    0.153_316_545_288_644_83,
    0.146_172_201_017_036_9,
];

/// The polynomial with these coefficients, lowest power first.
///
/// Terms are summed in pairs, which halves the chain of operations that wait on one another.
#[inline(always)]
pub fn polynomial<const N: usize>(x: f64, terms: [f64; N]) -> f64 {
    let (square, last) = (x * x, (N - 1) / 2);
    let mut value = terms[2 * last];
    if N.is_multiple_of(2) {
        value += terms[N - 1] * x;
    }
    for pair in (0..last).rev() {
        value = value * square + (terms[2 * pair] + terms[2 * pair + 1] * x);
    }
    value
}

/// Replaces each value by `finish(start(value))`. In two short passes the processor overlaps many
/// values' steps, where one long pass would make each wait for the last.
macro_rules! in_two_passes {
    ($values:expr, $start:expr, $finish:expr) => {
        let mut rests = [0.0; 256];
        for values in $values.chunks_mut(rests.len()) {
            for (value, rest) in values.iter_mut().zip(&mut rests) {
                (*rest, *value) = $start(*value);
            }
            for (value, &rest) in values.iter_mut().zip(&rests) {
                *value = $finish((rest, *value));
            }
        }
    };
}

/// A small `r` and a power of two whose product with `e^r` is `e^x`.
#[inline(always)]
fn start_exp(x: f64) -> (f64, f64) {
    let x = x.clamp(-LARGEST_LOG, LARGEST_LOG);
    let rounded = x * LOG2_E + ROUNDER;
    let doublings = rounded - ROUNDER;
    let rest = x - doublings * LN_2.0 - doublings * LN_2.1;
    (
        rest,
        f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52),
    )
}

#[inline(always)]
fn finish_exp((rest, scale): (f64, f64)) -> f64 {
    polynomial(rest, EXP_SERIES) * scale
}

/// `e^x` to about two units in the last place, with `x` clamped to ±[`LARGEST_LOG`].
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    finish_exp(start_exp(x))
}

/// Replaces each value by its [`exp`].
#[inline(always)]
pub fn exp_each(values: &mut [f64]) {
    in_two_passes!(values, start_exp, finish_exp);
}

/// As [`exp_each`], but what is below the range of [`exp`] gives exactly 0.
#[inline(always)]
pub fn exp_or_zero_each(values: &mut [f64]) {
    #[inline(always)]
    fn start(x: f64) -> (f64, f64) {
        let (rest, scale) = start_exp(x);
        (rest, if x < -LARGEST_LOG { 0.0 } else { scale })
    }
    in_two_passes!(values, start, finish_exp);
}

/// A small `r` and a whole `n` for which a normal, positive value is `2^n (1 + r) / (1 - r)`.
#[inline(always)]
fn halvings(value: f64) -> (f64, f64) {
    let bits = value.to_bits();
    let exponent = bits.wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let factor = f64::from_bits(bits.wrapping_sub(exponent.wrapping_sub(1023) << 52));
    let count = f64::from_bits(ROUNDER.to_bits() | exponent) - (ROUNDER + 1023.0);
    ((factor - 1.0) / (factor + 1.0), count)
}

#[inline(always)]
fn start_ln_positive(value: f64) -> (f64, f64) {
    let (ratio, count) = halvings(value);
    (ratio, count * std::f64::consts::LN_2)
}

#[inline(always)]
fn start_ln(value: f64) -> (f64, f64) {
    let is_subnormal = value < f64::MIN_POSITIVE;
    let (ratio, count) = halvings(
        value
            * if is_subnormal {
                1.0 / f64::EPSILON
            } else {
                1.0
            },
    );
    let log = (count - if is_subnormal { 52.0 } else { 0.0 }) * std::f64::consts::LN_2;
    let log = if value < f64::INFINITY { log } else { value };
    (ratio, if value <= 0.0 { f64::NEG_INFINITY } else { log })
}

#[inline(always)]
fn finish_ln((ratio, rest): (f64, f64)) -> f64 {
    rest + ratio * polynomial(ratio * ratio, LN_SERIES)
}

/// The natural logarithm, with -∞ from zero down.
#[inline(always)]
pub fn ln(value: f64) -> f64 {
    finish_ln(start_ln(value))
}

/// Replaces each value by its [`ln`].
#[inline(always)]
pub fn ln_each(values: &mut [f64]) {
    in_two_passes!(values, start_ln, finish_ln);
}

/// As [`ln_each`], but quicker, for values that are known to be positive, normal and finite.
#[inline(always)]
pub fn ln_each_positive(values: &mut [f64]) {
    in_two_passes!(values, start_ln_positive, finish_ln);
}

/// `ln(1 + x)` to about two units in the last place, for finite `x` above -1.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    let (ratio, count) = halvings(sum);
    let lost_in_sum = (x - (sum - 1.0)) / sum;
    count * LN_2.0 + finish_ln((ratio, count * LN_2.1 + lost_in_sum))
}

/// The sum of the products of two slices of one length.
#[inline(always)]
pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    const LANES: usize = 16;
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..LANES {
            lanes[lane] += left[lane] * right[lane];
        }
    }
    let mut rest = 0.0;
    for (left, right) in left_rest.iter().zip(right_rest) {
        rest += left * right;
    }
    // Seeing how the lanes are added up would lead the compiler to narrow vectors in the loop.
    let lanes = std::hint::black_box(lanes);
    let quarter = |at: usize| (lanes[at] + lanes[at + 8]) + (lanes[at + 4] + lanes[at + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3)) + rest
}

/// Adds `factor` times `source` to `target`.
#[inline(always)]
pub fn add_scaled(target: &mut [f64], factor: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += factor * source;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn close(ours: f64, theirs: f64) -> bool {
        (ours - theirs).abs() <= 1e-15 * theirs.abs()
    }

    #[test]
    fn exp_agrees_with_the_system() {
        for step in -7000..7000 {
            let x = f64::from(step) * 0.100_3;
            assert!(close(exp(x), x.exp()), "{x}");
        }
    }

    #[test]
    fn ln_1p_agrees_with_the_system() {
        for step in -7000..7000 {
            let size = (f64::from(step) * 0.010_3).exp();
            for x in [size, -size / (1.001 + size * 1.001)] {
                assert!(close(ln_1p(x), x.ln_1p()), "{x}");
            }
        }
    }

    #[test]
    fn ln_agrees_with_the_system_over_all_of_float64() {
        for step in -7440..7090 {
            let value = (f64::from(step) * 0.1).exp();
            assert!((ln(value) - value.ln()).abs() <= 4e-16 * value.ln().abs().max(1.0));
        }
        assert_eq!([0.0, -1.0].map(ln), [f64::NEG_INFINITY; 2]);
        assert_eq!(ln(f64::INFINITY), f64::INFINITY);
        assert!(ln(f64::NAN).is_nan());
    }
}
