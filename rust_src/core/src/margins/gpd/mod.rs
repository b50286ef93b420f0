//! The generalized Pareto distribution (GPD) and its fit to excesses over a threshold.
//!
//! Fits work in the parameters `ln(scale)` and `ln(1 + shape)`. The second keeps the shape above
//! -1, below which the likelihood is unbounded, and has a variance near `1 / count` at any shape.

mod distribution;
mod fit;
pub mod likelihood;
mod peaks;

pub use distribution::{Gpd, box_cox};
pub use fit::{Excesses, Fit, Prior, shape_error_floor};
pub use peaks::Peaks;
