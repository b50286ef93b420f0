//! The max-plus product beside the most additions and maxima that one core can do from registers.
//!
//! `TAILCAUSAL_NUM_THREADS=1 cargo run --release -p tailcausal-core --example peak_rate`

use std::hint::black_box;
use std::time::Instant;

use pulp::{Simd, WithSimd};
use tailcausal_core::Result;
use tailcausal_core::runtime::simd;
use tailcausal_core::tropical::{Matrix, MaxPlus, product};

const STEPS: usize = 1 << 22;
/// Enough independent sums to hide their latency, and few enough for 16 registers.
const CHAINS: usize = 12;

/// Returns the pairs of an addition and a maximum that it did.
struct InRegisters {
    is_fused: bool,
}

impl WithSimd for InRegisters {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let [one, step, floor] = black_box([1.0, 1e-9, 0.5]).map(|value| simd.splat_f64s(value));
        let mut chains = black_box([floor; CHAINS]);
        for _ in 0..STEPS {
            for chain in &mut chains {
                let sum = match self.is_fused {
                    true => simd.mul_add_e_f64s(one, step, *chain),
                    false => simd.add_f64s(step, *chain),
                };
                *chain = simd.max_f64s(sum, floor);
            }
        }
        let kept = chains;
        black_box(kept);
        STEPS * CHAINS * S::F64_LANES
    }
}

/// The best of several runs, in billions of pairs a second.
fn rate(work: impl Fn() -> Result<usize>) -> Result<f64> {
    (0..60).try_fold(0.0, |best: f64, _| {
        let start = Instant::now();
        Ok(best.max(work()? as f64 / start.elapsed().as_secs_f64() / 1e9))
    })
}

fn main() -> Result<()> {
    let in_registers = |is_fused| rate(|| Ok(simd::arch().dispatch(InRegisters { is_fused })));
    let (plain, fused) = (in_registers(false)?, in_registers(true)?);
    println!("peak: {plain:.1} billion pairs a second, or {fused:.1} adding in the multipliers");
    for side in [256, 1024] {
        let cells = Vec::from_iter((0..side * side).map(|cell| (cell as f64).sin()));
        let matrix = Matrix::new(&cells, side, side)?;
        let found = rate(|| Ok(product::<f64, MaxPlus>(matrix, matrix)?.len() * side))?;
        let share = 100.0 * found / plain.max(fused);
        println!("product of {side} x {side}: {found:.1}, which is {share:.0}% of the peak");
    }
    Ok(())
}
