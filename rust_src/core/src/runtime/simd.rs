//! Vector instructions, chosen at run time.

use std::sync::LazyLock;

use pulp::Arch;

/// The widest instruction set of this machine, or none if `TAILCAUSAL_SIMD` is `scalar`.
pub fn arch() -> Arch {
    static ARCH: LazyLock<Arch> =
        LazyLock::new(|| match std::env::var("TAILCAUSAL_SIMD").as_deref() {
            Ok("scalar") => Arch::Scalar,
            #[cfg(target_arch = "x86_64")]
            Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
            _ => Arch::new(),
        });
    *ARCH
}

/// Compiles `kernel` once per instruction set and runs the best.
///
/// Only code inlined into the closure benefits: mark it and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(kernel: impl FnOnce() -> T) -> T {
    arch().dispatch(kernel)
}

/// Call this in a loop whose body is whole vectors already. Otherwise the compiler may vectorise
/// across its turns too, with gathers that are several times slower.
#[inline(always)]
pub fn one_turn_at_a_time() {
    std::hint::black_box(());
}

/// Asks for `count` values from `start` to be brought into the cache. They need not exist.
#[inline(always)]
pub fn prefetch<T>(start: *const T, count: usize) {
    const CACHE_LINE: usize = 64;
    for _line in (0..count)
        .step_by(CACHE_LINE.div_ceil(size_of::<T>()))
        .map(|at| start.wrapping_add(at))
    {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has this instruction. It is a hint that reads nothing
        // and cannot fault, whatever the address.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_line.cast());
        }
    }
}
