//! The two number types and the two semirings.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;
use pulp::Simd;

/// `f32` or `f64`, with the vector operations that the product needs.
pub trait Real:
    Pod
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// A vector register of this type.
    type Lanes<S: Simd>: Pod;
    /// [`super::TOLERANCE`], or what stands for it at this precision.
    const TOLERANCE: f64;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;
    /// The same value as `f64`.
    fn to_f64(self) -> f64;
    /// The value in every lane.
    fn splat<S: Simd>(simd: S, value: Self) -> Self::Lanes<S>;
    /// `a * b + c` in each lane.
    fn mul_add_lanes<S: Simd>(simd: S, operands: [Self::Lanes<S>; 3]) -> Self::Lanes<S>;
    /// The product in each lane.
    fn mul_lanes<S: Simd>(simd: S, a: Self::Lanes<S>, b: Self::Lanes<S>) -> Self::Lanes<S>;
    /// The larger value in each lane.
    fn max_lanes<S: Simd>(simd: S, a: Self::Lanes<S>, b: Self::Lanes<S>) -> Self::Lanes<S>;

    /// The larger value, or `self` if `other` is NaN. Unlike `max` it is one instruction.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    /// The smaller value, or `self` if `other` is NaN.
    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    /// The same number, with -0 as 0. Use it on a choice that overwrites one of its alternatives.
    /// Otherwise the compiler stores under a mask, which is several times slower on AVX2.
    #[inline(always)]
    fn unmasked(self) -> Self {
        self + Self::from_f64(0.0)
    }
}

macro_rules! real {
    ($type:ty, $tolerance:expr, $lanes:ident, $splat:ident, $mul_add:ident, $($ours:ident = $theirs:ident),+) => {
        impl Real for $type {
            type Lanes<S: Simd> = S::$lanes;
            const TOLERANCE: f64 = $tolerance;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn splat<S: Simd>(simd: S, value: Self) -> S::$lanes {
                simd.$splat(value)
            }

            #[inline(always)]
            fn mul_add_lanes<S: Simd>(simd: S, [a, b, c]: [S::$lanes; 3]) -> S::$lanes {
                simd.$mul_add(a, b, c)
            }

            $(#[inline(always)]
            fn $ours<S: Simd>(simd: S, a: S::$lanes, b: S::$lanes) -> S::$lanes {
                simd.$theirs(a, b)
            })+
        }
    };
}

real! { f64, super::TOLERANCE, f64s, splat_f64s, mul_add_e_f64s, mul_lanes = mul_f64s, max_lanes = max_f64s }
real! { f32, 1e-5, f32s, splat_f32s, mul_add_e_f32s, mul_lanes = mul_f32s, max_lanes = max_f32s }

/// A semiring whose sum is the maximum.
pub trait Semiring: 'static {
    /// The entries allowed, in words.
    const DOMAIN: &'static str;

    /// "No edge": the least element, which absorbs under [`Self::times`].
    fn zero<T: Real>() -> T;
    /// The weight of the empty path.
    fn one<T: Real>() -> T;
    /// The weight of one path followed by another.
    fn times<T: Real>(a: T, b: T) -> T;
    /// [`Self::times`] of `a` and `b` in each lane, given `[ones, a, b]`.
    fn times_lanes<T: Real, S: Simd>(simd: S, operands: [T::Lanes<S>; 3]) -> T::Lanes<S>;
    /// The inverse of [`Self::times`]. Dividing by zero gives +∞, or NaN for zero itself.
    fn divide<T: Real>(a: T, b: T) -> T;
    /// The max-plus element that stands for this one.
    fn to_log<T: Real>(value: T) -> f64;
    /// The inverse of [`Self::to_log`].
    fn from_log<T: Real>(log: f64) -> T;

    /// Whether the value is an element of the semiring.
    #[inline(always)]
    fn holds<T: Real>(value: T) -> bool {
        (value >= Self::zero()) & (value < T::from_f64(f64::INFINITY))
    }
}

/// Maximum and addition, on the reals with -∞.
#[derive(Debug, Clone, Copy)]
pub struct MaxPlus;

impl Semiring for MaxPlus {
    const DOMAIN: &'static str = "max-plus entries are finite, or -inf for no edge";

    #[inline(always)]
    fn zero<T: Real>() -> T {
        T::from_f64(f64::NEG_INFINITY)
    }

    #[inline(always)]
    fn one<T: Real>() -> T {
        T::from_f64(0.0)
    }

    #[inline(always)]
    fn times<T: Real>(a: T, b: T) -> T {
        a + b
    }

    #[inline(always)]
    fn times_lanes<T: Real, S: Simd>(simd: S, operands: [T::Lanes<S>; 3]) -> T::Lanes<S> {
        // On some processors sums and maxima queue for the same units while the multipliers idle.
        // `1 * a + b` is the same sum, done there.
        T::mul_add_lanes(simd, operands)
    }

    #[inline(always)]
    fn divide<T: Real>(a: T, b: T) -> T {
        a - b
    }

    fn to_log<T: Real>(value: T) -> f64 {
        value.to_f64()
    }

    fn from_log<T: Real>(log: f64) -> T {
        T::from_f64(log)
    }
}

/// Maximum and multiplication, on the reals from 0.
#[derive(Debug, Clone, Copy)]
pub struct MaxTimes;

impl Semiring for MaxTimes {
    const DOMAIN: &'static str = "max-times entries are finite and positive, or 0 for no edge";

    #[inline(always)]
    fn zero<T: Real>() -> T {
        T::from_f64(0.0)
    }

    #[inline(always)]
    fn one<T: Real>() -> T {
        T::from_f64(1.0)
    }

    #[inline(always)]
    fn times<T: Real>(a: T, b: T) -> T {
        a * b
    }

    #[inline(always)]
    fn times_lanes<T: Real, S: Simd>(simd: S, [_, a, b]: [T::Lanes<S>; 3]) -> T::Lanes<S> {
        T::mul_lanes(simd, a, b)
    }

    #[inline(always)]
    fn divide<T: Real>(a: T, b: T) -> T {
        // Adding zero turns -0 into 0, which would otherwise give -∞.
        a / (b + Self::zero())
    }

    fn to_log<T: Real>(value: T) -> f64 {
        value.to_f64().ln()
    }

    fn from_log<T: Real>(log: f64) -> T {
        T::from_f64(log.exp())
    }
}
