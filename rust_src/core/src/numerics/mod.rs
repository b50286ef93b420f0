//! Arithmetic that every subject uses: vector functions, small solves and Newton's method.

pub mod elementary;
mod factored;
pub mod newton;

pub use factored::Factored;
