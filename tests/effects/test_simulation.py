"""A seeded slice of the validation studies."""

import numpy as np
import pytest

import tailcausal as tc
from benches.validation import effects, effects_coverage


@pytest.mark.parametrize("name", ["H1", "H2", "H3", "L1", "L2", "L3", "G", "C5"])
def test_the_default_has_the_expected_error_and_coverage(name):
    outcome = effects.simulate(name, 1000, 300, effects.METHODS[:1])
    assert effects.departures(name, 1000, outcome) == []


def test_the_published_methods_have_the_expected_errors():
    assert effects.departures("H1", 1000, effects.simulate("H1", 1000, 300)) == []


@pytest.mark.parametrize(
    "case",
    [name for name in effects_coverage.CASES if "ignored" not in name and "boost" not in name],
)
def test_intervals_cover(case):
    percent, refused = effects_coverage.coverage(case, 100)
    assert percent >= 83
    assert refused == 0


@pytest.mark.parametrize("name", ["H1", "H2", "H3", "L1", "L2", "L3", "G", "C5"])
def test_a_designs_rows_follow_its_true_quantiles(name):
    design, levels = tc.simulate.treatment_design(name, 200_000, rng=0), [0.1, 0.5, 0.99]
    for arm, chance in enumerate([1 - design.propensity, design.propensity]):
        rows = design.data["d"] == arm
        below = design.data["y"][rows, None] <= design.quantile(levels, treated=bool(arm))
        errors = np.average(below, 0, 1 / chance[rows]) - levels
        assert (np.abs(errors) < [0.006, 0.01, 0.002]).all()


@pytest.mark.parametrize("name", ["H1", "H2", "H3", "L1", "L2", "L3", "G", "C5"])
def test_a_design_draws_the_law_that_it_states(name):
    design, levels = tc.simulate.treatment_design(name, 100_000, rng=0), np.array([0.1, 0.5, 0.99])
    y, d = design.data["y"], design.data["d"]
    for treated, chance in ((True, design.propensity), (False, 1 - design.propensity)):
        is_over = y[:, None] > design.quantile(levels, treated=treated)
        terms = ((d == treated) / chance)[:, None] * is_over
        assert (np.abs(terms.mean(0) - (1 - levels)) < 4 * terms.std(0) / len(y) ** 0.5).all()
