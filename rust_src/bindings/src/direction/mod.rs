//! Bindings of `tailcausal_core::direction`.

mod coefficients;
pub mod partitioned;
mod published;
mod simulation;
mod verdict;

use pyo3::prelude::*;
use tailcausal_core::direction::Tail;

use crate::call::choose;

crate::exports!(
    coefficients::default_k,
    coefficients::ctc,
    coefficients::both_ways,
    coefficients::ctc_matrix,
    coefficients::causal_order,
    coefficients::lag_profile,
    coefficients::rolling,
    coefficients::block_bootstrap,
    published::ranked_tails,
    published::adjusted_tails,
    published::lingam,
    simulation::linear_scm,
    simulation::wrong_calls,
    verdict::verdict,
    verdict::screen;
    published::TailSample,
);

fn tail(name: &str) -> PyResult<Tail> {
    let tails = [
        ("upper", Tail::Upper),
        ("lower", Tail::Lower),
        ("both", Tail::Both),
    ];
    choose(name, &tails)
}
