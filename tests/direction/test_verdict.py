import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tailcausal as tc
from benches.validation import direction as table
from benches.validation import direction_tests as studies
from benches.validation.direction_designs import DESIGNS
from tests.direction.oracles import SEEDS, SHAPES, TAILS, tables
from tests.support import real_data


def sample(design, n=3000, seed=0):
    return DESIGNS[design].sample(n, seed)[:2]


def assert_mirrored(x, y, **options):
    data = {"a": x, "b": y}
    one, other = (tc.causal_direction(*names, data=data, **options) for names in ("ab", "ba"))
    for field in ("verdict", "cause", "effect", "leaning", "lag", "n", "k"):
        assert getattr(one, field) == getattr(other, field), field
    np.testing.assert_allclose(
        [one.statistic, one.ctc_xy, one.ctc_yx], [-other.statistic, other.ctc_yx, other.ctc_xy]
    )


@given(tables(), TAILS, st.sampled_from(["auto", 0, 4]))
def test_swapping_x_and_y_mirrors_the_verdict_on_awkward_data(pair, tail, max_lag):
    assert_mirrored(*pair, tail=tail, max_lag=max_lag)


@pytest.mark.parametrize("design", DESIGNS)
def test_swapping_x_and_y_mirrors_the_verdict_in_every_design(design):
    x, y, confounders = DESIGNS[design].sample(3000, 0)
    assert_mirrored(x, y, confounders=confounders)


@pytest.mark.parametrize("design", [1, 5, 7, 9, 11, 12, 14, 16, 18, 20, 21])
def test_a_slice_of_the_table_of_designs(design):
    assert table.departures(design, table.percentages(design, 60), slack=2) == []


@pytest.mark.parametrize("design", table.GUARDED)
def test_memory_trends_and_seasons_give_a_cause_in_under_3_percent_of_runs(design):
    found = [tc.causal_direction(*sample(design, 10_000, [design, run])) for run in range(500)]
    assert np.mean([each.cause is not None for each in found]) < 0.03


@pytest.mark.parametrize(
    ("gauge", "lag"), [("A273011002", 3), ("J421191001", 8), ("Y643401001", 3)]
)
def test_rain_precedes_flow_in_a_file_that_lists_the_newest_first(gauge, lag):
    data = pl.read_csv(real_data(f"rain/{gauge}.csv"), infer_schema_length=None)
    found = tc.causal_direction("flow_mm", "rain_mm", data=data.drop_nulls().reverse())
    assert (found.verdict, found.cause, found.lag, found.step) == (
        "precedes",
        "rain_mm",
        lag,
        "day",
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda data: tc.causal_direction("x", "y", data=data),
        lambda data: tc.direction.screen(data),
        lambda data: tc.direction.ctc("x", "y", data=data, lag=2),
        lambda data: tc.direction.lag_profile("x", "y", data=data).ctc_xy.tolist(),
        lambda data: tc.direction.rolling_ctc("x", "y", 900, data=data, stride=99).ctc_xy.tolist(),
        lambda data: tc.direction.ctc_interval("x", "y", data=data, n_resamples=20, rng=0),
        lambda data: tc.margins.tail_index_test("x", "y", data=data),
    ],
)
def test_lags_are_counted_in_time_and_not_in_rows(call):
    frame = pd.DataFrame(np.transpose(sample(11)), pd.date_range("2001", periods=3000), ["x", "y"])
    frame.iloc[5:-5:7] = np.nan
    present = frame.dropna()
    as_text = present.reset_index(names="day").astype({"day": str})
    for data in (
        present[::-1],
        as_text.sample(frac=1, random_state=0),
        as_text[::-1].to_dict("list"),
    ):
        assert repr(call(data)) == repr(call(frame))


def test_a_sorted_table_has_no_time_order():
    x, y = sample(2)
    order = np.argsort(y)
    found, expected = (
        tc.causal_direction(x[order], y[order]),
        tc.causal_direction(x, y, ordered=False),
    )
    assert (found.lag, found.evidence["gap"]) == (0, 0)
    assert found.statistic == pytest.approx(expected.statistic)


@pytest.mark.parametrize("design", [2, 7, 12])
def test_the_verdict_ignores_units_and_mirrors_for_the_lower_tail(design):
    x, y, drivers = DESIGNS[design].sample(3000, 0)
    expected = tc.causal_direction(x, y, confounders=drivers)
    rescaled = tc.causal_direction(1e-9 * x, 1e12 * y + 5e12, confounders=[7 * h for h in drivers])
    lower = tc.causal_direction(-x, -y, confounders=drivers, tail="lower")
    for found in (rescaled, lower):
        assert (found.verdict, found.cause) == (expected.verdict, expected.cause)
        assert found.statistic == pytest.approx(expected.statistic)


def test_only_both_tails_see_a_negative_effect():
    pairs = [sample(2, 10_000, seed) for seed in range(20)]
    for tail, least, most in [("both", 15, 20), ("upper", 0, 0)]:
        named = sum(tc.causal_direction(x, -y, tail=tail).cause == "x" for x, y in pairs)
        assert least <= named <= most


def test_a_categorical_confounder_is_encoded():
    rng = np.random.default_rng(0)
    site = rng.choice(["hill", "coast", "town"], 5000, p=[0.01, 0.5, 0.49])
    x, y = rng.standard_t(3, (2, 5000)) + 30 * (site == "hill")
    assert tc.causal_direction(x, y).evidence["p_dependence"] < 0.01
    adjusted = tc.causal_direction(x, y, confounders={"site": site})
    assert (adjusted.verdict, adjusted.confounders) == ("no_tail_dependence", ("site",))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x, y: (x[:3], y[:3], {}), "Only 3 rows"),
        (lambda x, y: (x, y * np.nan, {}), "no values in 'y'"),
        (lambda x, y: (x, 0 * y, {}), "y is constant"),
        (lambda x, y: (x, y, {"confounders": 2 * x}), "x is a linear function"),
        (lambda x, y: (x, y, {"k": 1000}), "four times as many rows"),
        (lambda x, y: (x, y == y.max(), {}), "rows of y tie"),
    ],
)
def test_too_little_data_is_a_verdict_that_says_why(change, words):
    x, y, options = change(*sample(2))
    found = tc.causal_direction(x, y, **options)
    assert (found.verdict, found.cause, found.leaning) == ("insufficient_data", None, None)
    assert words in found.explanation


def test_every_verdict_is_explained_in_two_or_three_sentences():
    found = [tc.causal_direction(*sample(design, 10_000)) for design in DESIGNS]
    assert len({each.verdict for each in found}) == 5
    for each in found:
        assert len(re.findall(r"\.( |$)", each.explanation)) in (2, 3)


@given(tables(width=4, rows=(99, 333, 2000)), TAILS, st.sampled_from(["auto", 2]))
def test_a_screen_holds_each_pairs_verdict_after_adjustment(columns, tail, max_lag):
    data, options = dict(zip("abcd", columns, strict=True)), {"tail": tail, "max_lag": max_lag}
    screened = tc.direction.screen(data, **options)
    for row in pd.DataFrame(screened.table, dtype=object).itertuples():
        alone = tc.causal_direction(row.x, row.y, data=data, **options)
        for field in ("statistic", "pvalue", "ctc_xy", "ctc_yx", "lag", "n", "k"):
            assert getattr(row, field) == pytest.approx(getattr(alone, field), nan_ok=True), field
        withheld = alone.leaning is not None and row.adjusted_pvalue > 0.05
        expected = ("not_identifiable", None) if withheld else (alone.verdict, alone.cause)
        assert (row.verdict, row.cause) == expected


@given(SEEDS, st.permutations(range(4)))
def test_a_screen_gives_the_same_graph_in_any_column_order(seed, order):
    columns = [*sample(2, seed=seed), *map(SHAPES["gaps"], sample(11, seed=seed + 1))]
    expected = tc.direction.screen(dict(zip("abcd", columns, strict=True)))
    graph = tc.direction.screen({"abcd"[place]: columns[place] for place in order}).to_networkx()
    assert sorted(graph.edges) == sorted(expected.edges)
    assert sorted(graph.nodes) == list("abcd")


def test_a_screen_of_independent_columns_names_no_cause():
    assert studies.screening(planted=0, runs=40).any_false <= 0.05


def test_a_screen_finds_planted_pairs():
    assert studies.screening(planted=5, runs=30).found >= 0.7


def test_confounders_that_leave_few_rows_give_no_verdict():
    x, y, *confounders = np.random.default_rng(0).pareto(2, (22, 110))
    found = tc.causal_direction(x, y, confounders=confounders)
    assert (found.verdict, found.cause) == ("insufficient_data", None)
    assert found.n < 60
