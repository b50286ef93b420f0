//! Which variable drives the other's extremes.
//!
//! In an error about a pair, position 0 is `x`, 1 is `y`, and the confounders follow.

pub mod adjusted;
pub mod choose_k;
mod coefficient;
mod gaps;
pub mod lingam;
pub mod matrix;
mod moments;
pub mod order;
pub mod partitioned;
pub mod permutation;
mod row_set;
pub mod scm;
mod steps;
pub mod tally;
pub mod through_time;
pub mod verdict;

pub use coefficient::{Coefficient, Settings, Tail, TieRule, both_ways, ctc, default_k};
