"""What must hold of an effect on any data."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats
from sklearn.linear_model import LogisticRegression

import tailcausal as tc

LEVELS = [0.001, 0.2, 0.5, 0.9, 0.99, 0.9999]
tables = st.builds(
    lambda name, n, seed: tc.simulate.treatment_design(name, n, rng=seed).data,
    st.sampled_from(["H1", "H2", "H3", "L1", "L2", "L3", "G"]),
    st.sampled_from([200, 1000]),
    st.integers(0, 10**6),
)


def effect(table, **options):
    return tc.tail_effect("y", "d", "x", data=table, **{"quantile": LEVELS} | options)


def figures(found):
    return np.array([found.effect, found.low, found.high])


@given(tables, st.sampled_from([1e-6, 0.01, 100, 1e9]), st.floats(-1000, 1000))
def test_the_effect_is_in_the_outcomes_units_and_ignores_a_shift(table, factor, shift):
    moved = effect(table | {"y": factor * (table["y"] + shift)})
    assert_allclose(figures(moved) / factor, figures(effect(table)), 1e-6, 1e-8)


@given(tables, st.sampled_from([-1e-6, 3, 1e9]), st.floats(-1000, 1000))
def test_the_units_of_a_covariate_do_not_matter(table, factor, shift):
    moved = effect(table | {"x": factor * (table["x"] + shift)})
    assert_allclose(figures(moved), figures(effect(table)), 1e-6, 1e-9)


@given(tables, st.booleans())
def test_row_order_does_not_matter_even_with_ties(table, by_outcome):
    table["y"] = table["y"].round(2)
    order = np.argsort(table["y" if by_outcome else "x"])
    moved = effect({name: column[order] for name, column in table.items()})
    assert_allclose(figures(moved), figures(effect(table)), 1e-6, 1e-9)


@given(tables)
def test_swapping_the_arms_negates_the_effect(table):
    mirrored = -figures(effect(table))[[0, 2, 1]]
    assert_allclose(figures(effect(table, treated=0)), mirrored, 1e-6, 1e-9)
    assert_allclose(figures(effect(table | {"d": 1 - table["d"]})), mirrored, 1e-6, 1e-9)


@given(tables)
def test_the_lower_tail_is_the_upper_tail_of_minus_the_outcome(table):
    lower = effect(table | {"y": -table["y"]}, quantile=[2**-10, 0.25])
    upper = effect(table, quantile=[1 - 2**-10, 0.75])
    assert_allclose(figures(lower), -figures(upper)[[0, 2, 1]], 1e-6, 1e-9)


@given(tables)
def test_quantiles_rise_with_the_level_and_limits_hold_the_estimate(table):
    rare = np.geomspace(1e-6, 0.5, 60)
    found = effect(table, quantile=np.r_[rare[:-1], 1 - rare[::-1]])
    assert (np.diff([found.treated_quantile, found.control_quantile]) >= 0).all()
    assert ((found.low <= found.effect) & (found.effect <= found.high)).all()


@given(tables, st.floats(-2, 20), st.floats(0.1, 20), st.floats(0.1, 50))
def test_layer_costs_add_up(table, start, first, second):
    found = effect(table)
    parts = found.layer_cost(start, first), found.layer_cost(start + first, second)
    whole = found.layer_cost(start, first + second)
    for name in ("treated_value", "control_value", "effect"):
        total = sum(getattr(part, name) for part in parts)
        assert total == pytest.approx(getattr(whole, name), rel=1e-9, abs=1e-12)


def test_the_measures_describe_one_distribution(fit):
    top = fit.treated_quantile
    assert fit.exceedance_probability(top).treated_value == pytest.approx(0.001)
    beyond = fit.layer_cost(top).treated_value
    assert fit.expected_shortfall().treated_value == pytest.approx(top + beyond / 0.001)
    grid = np.linspace(3, 30, 3000)
    area = integrate.trapezoid(fit.exceedance_probability(grid).treated_value, grid)
    assert fit.layer_cost(3, 27).treated_value == pytest.approx(area, rel=1e-3)


def test_a_list_of_levels_gives_what_each_gives_alone(table):
    together = effect(table)
    alone = [figures(effect(table, quantile=level)) for level in LEVELS]
    assert_allclose(figures(together).T, alone, 1e-9)
    assert isinstance(together.at(0.9).effect, float)
    assert together.at([0.9]).effect.shape == (1,)


@pytest.mark.parametrize("name", ["H1", "H2", "H3", "L1", "L3", "G"])
def test_the_convex_and_the_exact_solver_agree(name):
    table = tc.simulate.treatment_design(name, 1000, rng=2).data
    for clipped in (table, table | {"y": np.minimum(table["y"], np.quantile(table["y"], 0.98))}):
        exact, convex = effect(clipped), effect(clipped, solver="cvxpy")
        for arm in ("treated_quantile", "control_quantile"):
            assert_allclose(getattr(convex, arm)[1:], getattr(exact, arm)[1:], 0.005)
        assert_allclose(
            convex.effect, exact.effect, 0.005, 0.005 * abs(exact.control_quantile).max()
        )


def test_the_solvers_agree_on_a_tie_between_two_rows():
    y, d = np.random.default_rng(0).pareto(2, 400), np.arange(400) % 2
    exact, convex = (
        tc.tail_effect(y, d, quantile=[0.5, 0.6], solver=solver) for solver in ("exact", "cvxpy")
    )
    assert_allclose(convex.effect, exact.effect)


def test_the_published_method_has_a_convex_form_too():
    table = tc.simulate.treatment_design("H1", 300, rng=0).data
    exact, convex = (
        effect(table, quantile=0.99, method="tiee", solver=solver) for solver in ("exact", "cvxpy")
    )
    assert convex.effect == pytest.approx(exact.effect, rel=0.005)


@pytest.mark.parametrize("method", ["tiee", "firpo-zhang", "causal-hill", "pickands"])
def test_published_methods_follow_units_swapped_arms_and_the_lower_tail(table, method):
    options = {"method": method, "quantile": 1 - 2**-8}
    expected = figures(effect(table, **options))
    mirrored = -expected[[0, 2, 1]]
    assert_allclose(
        figures(effect(table | {"y": 1e6 * table["y"]}, **options)) / 1e6, expected, 1e-6
    )
    assert_allclose(figures(effect(table, treated=0, **options)), mirrored, 1e-6)
    lower = effect(table | {"y": -table["y"]}, method=method, quantile=2**-8)
    assert_allclose(figures(lower), mirrored, 1e-6)


@pytest.mark.parametrize("n", [2000, 60_000, 300_000])
def test_the_propensity_is_the_penalised_logit_on_squares_and_levels(n):
    rng = np.random.default_rng(0)
    x, z, codes = (
        np.sort(rng.lognormal(size=n)),
        1e9 + rng.normal(size=n),
        rng.integers(3, size=(2, n)),
    )
    codes[1] = rng.zipf(1.5, n) % 60
    d = rng.random(n) < 1 / (1 + np.exp(0.3 * np.log(x) + np.sin(codes).sum(axis=0) / 3))
    levels = [pd.Categorical(each) for each in codes]
    found = tc.tail_effect(rng.pareto(3, n), d, [levels[1], x, levels[0], z]).diagnostics()

    linear = stats.zscore(np.column_stack([x, z - 1e9]))
    indicators = [pd.get_dummies(each, drop_first=True) for each in levels]
    features = stats.zscore(np.column_stack([linear, linear**2, *indicators]))
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(features, d)
    assert_allclose(found.propensity, model.predict_proba(features)[:, 1], 1e-5)


def test_clusters_of_one_row_give_the_interval_of_independent_rows(table, fit):
    each = np.arange(len(table["y"]))
    found = tc.tail_effect("y", "d", ["x", "kind", "z"], data=table, quantile=0.999, clusters=each)
    assert_allclose([found.low, found.high], [fit.low, fit.high], 0.01)


def test_the_lower_tail_ignores_limits_far_above_it(table):
    y, d = table["y"], table["d"]
    limits = np.random.default_rng(0).choice(np.quantile(y, [0.9, 0.95, 0.99]), len(y))
    found = tc.tail_effect(np.minimum(y, limits), d, quantile=0.01, policy_limit=limits)
    assert found.effect == pytest.approx(tc.tail_effect(y, d, quantile=0.01).effect, rel=0.05)
