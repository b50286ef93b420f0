//! Random streams that give the same result on any number of threads.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The generator behind every random draw.
pub type Generator = Xoshiro256PlusPlus;

/// Fills the cells with uniform draws strictly between 0 and 1, each from 52 random bits.
#[inline(always)]
pub fn fill_uniform(cells: &mut [f64], random: &mut Generator) {
    // A copy stays in registers, and a pass of its own lets the conversion use vector ones.
    let mut local = random.clone();
    (cells.iter_mut()).for_each(|cell| *cell = f64::from_bits(local.random()));
    *random = local;
    for cell in cells {
        *cell = f64::from_bits(1f64.to_bits() | cell.to_bits() >> 12) - (1.0 - f64::EPSILON / 2.0);
    }
}

/// The generator for item `index` of a job. Tie streams to items, never to threads.
pub fn stream(seed: u64, index: usize) -> Generator {
    // Seeding steps through SplitMix64 by the golden ratio, so indices must not step by it too.
    Generator::seed_from_u64(seed ^ (index as u64).wrapping_mul(0xD1B5_4A32_D192_ED03))
}
