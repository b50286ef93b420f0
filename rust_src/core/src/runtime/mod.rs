//! What every kernel needs from the machine: threads, vector instructions, memory, random
//! numbers and a way to be stopped.

mod interrupt;
pub mod memory;
pub mod parallel;
pub mod parts;
pub mod random;
pub mod simd;

pub use interrupt::{Progress, checkpoint, watch};
