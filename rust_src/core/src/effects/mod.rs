//! Treatment effects on the tail of an outcome.
//!
//! A [`Study`] is weighted by its [`propensity`], so that each arm stands for the same population.
//! A [`Fit`] then holds each arm's five-threshold tail, and answers every [`Measure`] of it with
//! confidence limits. [`profile`] gives effects at given covariates, [`dose`] those of a continuous
//! treatment, [`published`] the estimators of the literature, and [`designs`] studies to try them on.

pub mod arms;
mod contrast;
pub mod designs;
pub mod dose;
pub mod features;
mod fit;
pub mod profile;
pub mod propensity;
pub mod published;
mod regression;
pub mod serial;
mod study;
mod variance;

pub use arms::Measure;
pub use contrast::{Comparison, Estimate};
pub use fit::Fit;
pub use study::{Covariate, Groups, Side, Study};
