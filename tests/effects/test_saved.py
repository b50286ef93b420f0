"""A saved effect answers without the rows, and a damaged one is refused."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tailcausal as tc
from tailcausal._stored import Stored


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(model):
        model.save(tmp_path / "effect.npz")
        return tc.load(tmp_path / "effect.npz")

    return save_and_load


def test_stored_results_and_profiles_come_back_exactly(table, fit, reloaded):
    for model in (fit, fit.at([0.01, 0.9])):
        loaded = reloaded(reloaded(model))
        assert (loaded.to_dict(), repr(loaded)) == (model.to_dict(), repr(model))
        assert loaded.at(model._rarest).high == model.at(model._rarest).high
        for level in (0.001, 0.9999):
            assert_array_equal(
                loaded.conditional(table, level).high, fit.conditional(table, level).high
            )


def test_estimates_are_exact_in_the_tail_and_close_in_the_body(fit, reloaded):
    loaded, far, near = reloaded(fit), [0.0001, 0.99, 0.99999], [0.2, 0.5, 0.8, 0.92]
    assert_allclose(loaded.at(far).effect, fit.at(far).effect, 1e-9)
    assert_allclose(loaded.at(near).treated_quantile, fit.at(near).treated_quantile, 0.01)
    for name, values in (("layer_cost", [1, 20]), ("probability_ratio", [3, 20])):
        assert_allclose(*(getattr(each, name)(values).effect for each in (loaded, fit)), 0.01)


def test_whatever_needs_the_rows_is_refused_with_that_reason(fit, reloaded):
    loaded = reloaded(fit)
    for ask in (
        lambda: loaded.at(0.9999).low,
        lambda: loaded.layer_cost(5).high,
        lambda: reloaded(loaded.at(0.9)).low,
        lambda: loaded.conditional({"x": 0.5}, local=True),
        loaded.diagnostics,
    ):
        with pytest.raises(tc.TailCausalError, match="needs the rows"):
            ask()
    assert loaded.at(0.9999).to_dict()["low"] is None
    assert "needs the rows" in repr(loaded.at(0.9999))


def test_the_file_holds_no_covariates_or_extremes_and_does_not_grow():
    sizes = []
    for n in (5000, 100_000):
        table = tc.simulate.treatment_design("H2", n, rng=0).data
        arrays = tc.tail_effect("y", "d", "x", data=table)._to_stored().arrays
        cells = np.concatenate([array.ravel() for array in arrays.values()])
        assert not np.isin(table["x"], cells).any()
        assert not np.isin(np.sort(table["y"])[-5:], np.abs(cells)).any()
        sizes.append(len(cells))
    assert sizes[1] < 1.05 * sizes[0]


def test_what_could_not_be_fitted_keeps_its_reason(table, reloaded):
    published = tc.tail_effect("y", "d", "x", data=table, method="causal-hill")
    assert reloaded(published).to_dict() == published.to_dict()
    with pytest.raises(tc.TailCausalError, match="Use the default method"):
        reloaded(published).at(0.9999)
    limited = tc.tail_effect("y", "d", data=table, policy_limit=12)
    assert reloaded(limited).to_dict() == limited.to_dict()
    capped = tc.tail_effect(np.minimum(table["y"], 12), table["d"])
    assert reloaded(capped).at(0.99999).treated_quantile == 12


def use(stored):
    try:
        model = tc.effects.TailEffect._from_stored(stored)
        repr(model), repr(model.at([0.001, 0.6, 0.9999])), repr(model.layer_cost(3, 5))
        for level in (0.001, 0.999):
            repr(model.conditional({"x": [0.5], "kind": ["c"], "z": [0]}, level))
    except tc.TailCausalError as error:
        assert type(error).__name__ != "InternalError"
        return False
    return True


def test_any_altered_array_gives_an_answer_or_a_clear_error(fit):
    header, arrays = fit._to_stored()
    for name, array in arrays.items():
        assert not use(Stored(header, arrays | {name: array[..., :-1]})), name
        for place in {0, array.size // 2, array.size - 1, *range(min(array.size, 12))}:
            for value in (np.nan, -np.inf, -1.0, 0.0, 2.0, 1e140, 1e308):
                altered = array.copy()
                altered.flat[place] = value
                use(Stored(header, arrays | {name: altered}))


def test_any_altered_header_gives_an_answer_or_a_clear_error(fit):
    header, arrays = fit._to_stored()
    assert use(Stored(header, arrays))
    for name in header:
        assert not use(Stored({key: header[key] for key in header if key != name}, arrays)), name
        for value in (None, -1, "", [], [[], [], []], [None] * 3, ["a"] * 3, {"upper": 1}):
            use(Stored(header | {name: value}, arrays))


def test_a_row_of_too_low_a_risk_gets_no_answer_until_the_level_is_rarer(reloaded):
    rng = np.random.default_rng(0)
    x, d = rng.normal(size=50_000), rng.integers(2, size=50_000)
    fit = reloaded(tc.tail_effect(np.exp(x / 2) * (1 + d) * rng.lognormal(size=50_000), d, x))
    found = fit.conditional([-1.8, 1])
    assert_allclose(found.effect, [np.nan, np.exp(0.5 + 2.3263)], 0.25)
    assert "No answer for 1 rows" in found.notes[0]
    assert np.isfinite(fit.conditional([-1.8, 1], 0.999).effect).all()
