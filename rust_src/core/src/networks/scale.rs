//! Between the scale of the user's values and the logarithms that every kernel works on.

use crate::numerics::elementary::{LARGEST_LOG, exp_or_zero_each, ln, ln_each};
use crate::runtime::simd;
use crate::{Result, ensure};

const TOO_LARGE: &str = "a value is too large for float64. Use smaller units, or a larger alpha.";

/// How a table was recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// As measured. A value of zero or less is a dry reading.
    Measured,
    /// As natural logarithms. -∞ is a dry reading.
    Log,
}

impl Scale {
    /// The logarithm of a value, or -∞ for a dry reading.
    pub fn log(self, value: f64) -> f64 {
        match self {
            Self::Log => value,
            Self::Measured => ln(value),
        }
    }

    /// The value that has this logarithm. Fails if it is too large.
    pub fn value(self, log: f64) -> Result<f64> {
        ensure!(log <= LARGEST_LOG || log.is_nan(), "{TOO_LARGE}");
        Ok(if self == Self::Log { log } else { log.exp() })
    }

    /// Turns values into their [`Self::log`], in place.
    pub fn take_logs(self, values: &mut [f64]) {
        if self == Self::Measured {
            simd::vectorised(
                #[inline(always)]
                || ln_each(values),
            );
        }
    }

    /// Writes the [`Self::log`] of each value.
    pub fn to_logs(self, values: &[f64], logs: &mut [f64]) {
        const CACHED: usize = 1024;
        for (values, logs) in values.chunks(CACHED).zip(logs.chunks_mut(CACHED)) {
            logs.copy_from_slice(values);
            self.take_logs(logs);
        }
    }

    /// Turns logarithms into values on this scale, in place. Fails if one is too large.
    pub fn restore(self, logs: &mut [f64]) -> Result<()> {
        let overflows = simd::vectorised(
            #[inline(always)]
            || {
                let overflows = (logs.iter()).fold(false, |any, &log| any | (log > LARGEST_LOG));
                if self == Self::Measured {
                    exp_or_zero_each(logs);
                }
                overflows
            },
        );
        ensure!(!overflows, "{TOO_LARGE}");
        Ok(())
    }
}
