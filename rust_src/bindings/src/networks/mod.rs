//! Bindings of `tailcausal_core::networks`.

use tailcausal_core::networks::scale::Scale;

mod events;
mod graphs;
mod law;
mod learn;

const SCALES: [(&str, Scale); 2] = [("measured", Scale::Measured), ("log", Scale::Log)];

crate::exports!(
    events::maxima,
    events::peaks,
    graphs::arborescence,
    graphs::compare,
    learn::autotune,
    learn::calibrate,
    learn::costs,
    learn::edge_support,
    learn::factor_loadings,
    learn::fit,
    learn::learn,
    learn::logs,
    learn::ranges,
    learn::related,
    learn::skews;
    law::Law,
);
