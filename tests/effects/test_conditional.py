"""Effects for given covariates and doses."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tailcausal as tc

ROWS = {"z": [0.0, 1.0, -1.0], "kind": ["a", "c", "b"], "other": [1, 2, 3], "x": [0.1, 0.5, 0.9]}


def test_scores_come_back_in_the_kind_of_the_rows(fit):
    expected = fit.conditional(ROWS).effect
    frame = pd.DataFrame(ROWS, index=[7, 3, 5])
    pd.testing.assert_series_equal(
        fit.conditional(frame).effect, pd.Series(expected, frame.index, name="effect")
    )
    assert_array_equal(fit.conditional(pl.DataFrame(ROWS)).to_frame()["effect"], expected)
    assert_array_equal(fit.conditional(frame[["x", "kind", "z"]].to_numpy()).effect, expected)
    assert (
        fit.conditional(frame.iloc[1]).effect
        == fit.conditional([0.5, "c", 1]).effect
        == expected[1]
    )
    assert isinstance(fit.conditional({"x": 0.5, "kind": "c", "z": 1}).low, float)
    assert fit.conditional(frame[:0]).to_frame().shape == (0, 5)
    lazy = fit.conditional(dd.from_pandas(frame, 2, sort=False))
    assert_array_equal(lazy.compute(scheduler="sync")["effect"], expected)


def test_a_bad_cell_spoils_only_its_row(fit):
    found = fit.conditional(ROWS | {"kind": ["a", "new", "b"], "x": [0.1, 0.5, None]})
    assert found.effect[0] == fit.conditional(ROWS).effect[0]
    assert np.isnan(found.effect[1:]).all()
    assert "2 rows" in found.notes[0]


def test_empty_cells_and_numbered_levels_are_matched_to_those_fitted(table):
    kind = (
        pd.Series(np.digitize(table["z"], [-0.5, 0.5])).astype("category").cat.remove_categories(2)
    )
    fit = tc.tail_effect("y", "d", ["kind"], data=table | {"kind": kind})
    expected = fit.conditional({"kind": pd.Categorical([0, 1, None])}).effect
    assert len(set(expected)) == 3
    assert_array_equal(fit.conditional({"kind": [0.0, 1.0, np.nan]}).effect, expected)
    assert_array_equal(fit.conditional({"kind": ["0", "1", ""]}).effect, expected)


def test_rows_that_cannot_be_scored_at_all_are_refused(fit):
    with pytest.raises(tc.TailCausalError, match=r"'kind'.*local=True"):
        fit.conditional({"x": 0.5})
    with pytest.raises(tc.TailCausalError, match="'x' holds infinity"):
        fit.conditional(ROWS | {"x": [0, 0, np.inf]})
    with pytest.raises(tc.TailCausalError, match="not in the fitted tail"):
        fit.conditional({"x": 0.1, "kind": "a", "z": 0}, 0.5)


def test_a_row_scores_the_same_alone_in_a_batch_and_on_any_thread(table, fit):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: fit.conditional(table).high, range(4))
    assert_array_equal(others, [first] * 3)
    assert fit.conditional({name: cells[2999] for name, cells in table.items()}).high == first[-1]


def test_profiles_find_an_effect_that_grows_with_a_covariate():
    rng = np.random.default_rng(0)
    x, d = rng.random(100_000), rng.integers(2, size=100_000)
    fit = tc.tail_effect(np.exp(x) * (1 + d) * rng.pareto(4, 100_000), d, x, quantile=0.999)
    truth = np.exp([0.2, 0.8]) * (1000**0.25 - 1)
    assert_allclose(fit.conditional([0.2, 0.8]).effect, truth, 0.15)
    assert_allclose(fit.conditional({"covariates": [0.2, 0.8]}, local=True).effect, truth, 0.3)


def test_the_local_effect_of_a_level_uses_its_rows_alone(table, fit):
    rows = pd.DataFrame(table).query("kind == 'b'")
    expected = tc.tail_effect("y", "d", ["x", "z"], data=rows, quantile=0.999)
    found = fit.conditional({"kind": "b"}, local=True)
    assert (found.effect, found.high) == pytest.approx((expected.effect, expected.high))
    with pytest.raises(tc.TailCausalError, match="at x = 5, there are no rows"):
        fit.conditional({"x": 5}, local=True)


def confounded_doses(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=20_000)
    t = x / 2 + rng.normal(size=20_000)
    return {"y": np.exp(0.6 * x) * rng.pareto(5, 20_000), "t": t, "x": x}


@pytest.fixture
def doses():
    return confounded_doses(0)


@pytest.mark.parametrize(("covariates", "least", "most"), [("x", 0, 8), (None, 90, 100)])
def test_a_dose_that_only_follows_a_confounder_has_no_effect_once_adjusted(covariates, least, most):
    curves = (
        tc.dose_response("y", "t", covariates, data=confounded_doses(seed), doses=[1], reference=-1)
        for seed in range(100)
    )
    assert least <= sum(not curve.low[0] < 0 < curve.high[0] for curve in curves) <= most


def test_a_response_does_not_depend_on_the_other_doses(doses):
    curve = tc.dose_response("y", "t", "x", data=doses)
    alone = tc.dose_response("y", "t", "x", data=doses, doses=curve.doses[3:4])
    assert (alone.response[0], alone.response_high[0]) == (
        curve.response[3],
        curve.response_high[3],
    )
    assert_allclose(curve.effect, curve.response - curve.response[0])
    assert curve.low[0] == curve.high[0] == 0


def test_the_default_doses_reach_exactly_as_far_as_no_warning_is_given(doses):
    fit = partial(tc.dose_response, "y", "t", "x", data=doses)
    ends = fit().doses[[0, -1]]
    assert fit(doses=ends).doses.tolist() == ends.tolist()
    for beyond in np.nextafter(ends, [-np.inf, np.inf]):
        with pytest.warns(UserWarning, match="outside the central 90%"):
            fit(doses=[0, beyond])


def test_doses_at_the_edge_warn_and_those_beyond_it_are_refused(doses):
    with pytest.warns(UserWarning, match="outside the central 90%"):
        tc.dose_response("y", "t", "x", data=doses, doses=[2.2])
    with pytest.raises(tc.TailCausalError, match="where t is near 50"):
        tc.dose_response("y", "t", "x", data=doses, doses=[0, 50])
    with pytest.raises(tc.TailCausalError, match="all but fixed by 'x'"):
        tc.dose_response("y", "t", "x", data=doses | {"t": 2 * doses["x"]})
    with pytest.raises(tc.TailCausalError, match="Use tail_effect"):
        tc.dose_response("y", doses["t"] > 0, data=doses)
