//! The rows of one arm, in order of their outcome.

use crate::Result;
use crate::effects::{Side, Study};
use crate::margins::sort::sorted_entries;
use crate::margins::tail::Sample;
use crate::runtime::{checkpoint, memory, parallel, simd};

/// Rows of positive weight, with rising outcomes.
#[derive(Debug, Clone, Default)]
pub struct Members {
    pub values: Vec<f64>,
    pub weights: Vec<f64>,
    pub rows: Vec<u32>,
    /// Empty if there are no limits.
    pub censored: Vec<bool>,
}

impl Members {
    pub fn with_capacity(len: usize) -> Result<Self> {
        Ok(Self {
            values: memory::with_capacity(len)?,
            weights: memory::with_capacity(len)?,
            rows: memory::with_capacity(len)?,
            censored: Vec::new(),
        })
    }

    #[inline(always)]
    pub fn push(&mut self, value: f64, weight: f64, row: u32) {
        self.values.push(value);
        self.weights.push(weight);
        self.rows.push(row);
    }

    /// The members of every arm, given each row's weight and each arm's number of members.
    pub fn of_arms(
        study: &Study<'_>,
        weights: &[f64],
        sizes: impl Iterator<Item = usize>,
    ) -> Result<Vec<Self>> {
        let code = |(&arm, &weight): (&i32, &f64)| if weight > 0.0 { arm as u8 } else { u8::MAX };
        // As bytes, the codes stay in the cache while they are read in the outcome's order.
        let codes = simd::vectorised(
            #[inline(always)]
            || memory::collect(study.arms.codes.iter().zip(weights).map(code)),
        )?;
        let arms = sizes.map(|size| {
            Ok(Self {
                values: memory::zeros(size)?,
                rows: memory::zeros(size)?,
                ..Self::default()
            })
        });
        let mut arms = arms.collect::<Result<Vec<_>>>()?;
        let mut filled = vec![0; arms.len()];
        for entries in sorted_entries(study.outcome)?.chunks(1 << 18) {
            checkpoint()?;
            for entry in entries {
                let code = usize::from(codes[entry.row as usize]);
                if let Some((arm, next)) = arms.get_mut(code).zip(filled.get_mut(code)) {
                    (arm.values[*next], arm.rows[*next]) = (entry.value(), entry.row);
                    *next += 1;
                }
            }
        }
        // In a loop of their own, the cache misses overlap.
        parallel::for_each(arms.iter_mut(), 4 * study.rows(), |arm| {
            arm.weights = memory::collect(arm.rows.iter().map(|&row| weights[row as usize]))?;
            Ok(())
        })?;
        Ok(arms)
    }

    /// Marks as censored the members that have reached their limit.
    pub fn censor(&mut self, limit_of: impl Fn(usize) -> f64) -> Result<()> {
        let members = self.values.iter().zip(&self.rows);
        self.censored =
            memory::collect(members.map(|(&value, &row)| value >= limit_of(row as usize)))?;
        Ok(())
    }

    /// Whether some member is censored below the largest outcome.
    pub fn has_staggered_limits(&self) -> bool {
        let lowest = self.censored.iter().position(|&censored| censored);
        lowest.is_some_and(|lowest| self.values.last() != Some(&self.values[lowest]))
    }

    /// Hands the weight of members censored at or under `ceiling` to the members above them, in
    /// proportion. This is the Kaplan-Meier estimate of the outcome before its limit.
    pub fn redistributed(&self, ceiling: f64) -> Result<Self> {
        let len = self.values.len();
        let mut kept = Self::with_capacity(len)?;
        kept.censored = memory::with_capacity(len)?;
        let (mut start, mut factor) = (0, 1.0);
        let mut above: f64 = self.weights.iter().sum();
        for tie in self.values.chunk_by(|a, b| a == b) {
            let (end, mut freed) = (start + tie.len(), 0.0);
            for member in start..end {
                above -= self.weights[member];
                if self.censored[member] && tie[0] <= ceiling && end < len {
                    freed += self.weights[member];
                } else {
                    kept.push(tie[0], factor * self.weights[member], self.rows[member]);
                    kept.censored.push(self.censored[member]);
                }
            }
            factor *= 1.0 + freed / above.max(self.weights[len - 1]);
            start = end;
        }
        Ok(kept)
    }

    /// The members with the tail of interest on top. Limits do not censor the lower tail.
    pub fn facing(mut self, side: Side) -> Result<Self> {
        if side == Side::Lower {
            if self.has_staggered_limits() {
                self = self.redistributed(f64::INFINITY)?;
            }
            self.censored.clear();
            self.values.reverse();
            self.values
                .iter_mut()
                .for_each(|value| *value = side.orient(*value));
            self.weights.reverse();
            self.rows.reverse();
        }
        Ok(self)
    }

    /// The members as a distribution, and their rows.
    pub fn into_sample(self) -> Result<(Sample, Vec<u32>)> {
        let sample = Sample::weighted(self.values, self.weights)?;
        Ok((sample.with_censored(self.censored), self.rows))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn redistribution_gives_the_kaplan_meier_curve() {
        let members = Members {
            values: vec![1.0, 2.0, 2.0, 3.0, 4.0],
            weights: vec![1.0; 5],
            rows: (0..5).collect(),
            censored: vec![false, true, false, false, true],
        };
        let (sample, _) = members.redistributed(9.0).unwrap().into_sample().unwrap();
        let survival = [1.0, 2.0, 3.0].map(|value| sample.survival(value));
        assert_eq!(survival, [0.8, 0.6, 0.3]);
    }
}
