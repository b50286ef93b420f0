//! Numerical kernels for causal inference on extremes.
//!
//! Conventions that hold everywhere: NaN is a missing value, a table is a slice of columns,
//! matrices are row-major, and entry `[i, j]` of a matrix is about the edge `i -> j`.
//!
//! Here `y` is `x` plus shocks of its own, so the extremes of `x` carry over and not the reverse:
//!
//! ```
//! use tailcausal_core::direction::{Settings, Tail, TieRule, both_ways};
//!
//! let pareto = |step: f64| (1..=10_000).map(move |row| 1.0 / (f64::from(row) * step).fract());
//! let x: Vec<f64> = pareto(2f64.sqrt()).collect();
//! let y: Vec<f64> = pareto(3f64.sqrt()).zip(&x).map(|(shock, x)| x + shock).collect();
//!
//! let settings = Settings { k: None, tail: Tail::Upper, ties: TieRule::Split };
//! let [forward, backward] = both_ways(&x, &y, settings)?;
//! assert!(forward.value > 0.99 && backward.value < 0.9);
//! # Ok::<(), tailcausal_core::Error>(())
//! ```

pub mod direction;
pub mod effects;
pub mod margins;
pub mod networks;
pub mod tropical;

pub mod columns;
mod error;
pub mod numerics;
pub mod runtime;

pub use error::{Error, Result};
