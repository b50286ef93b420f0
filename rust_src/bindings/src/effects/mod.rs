//! Bindings of `tailcausal_core::effects`.

mod curve;
mod designs;
mod fit;
mod profile;
mod published;
mod study;
mod weighting;

crate::exports!(
    designs::draw_design,
    fit::fit_doses,
    profile::fit_profile,
    profile::score_profile,
    study::extremes_come_in_runs,
    study::window;
    curve::Curve,
    fit::Fit,
    published::WeightedArms,
    weighting::Weighting,
);
