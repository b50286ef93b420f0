import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import tailcausal as tc
from tailcausal import direction
from tests.direction import oracles
from tests.direction.oracles import TAILS, TIES, tables

KS = st.sampled_from([None, 2, 7, 20])


def assert_equal_or_refused(compute, expected):
    if np.isnan(expected).any():
        with pytest.raises(tc.TailCausalError):
            compute()
    else:
        np.testing.assert_allclose(compute(), expected, rtol=1e-12)


def linked(n=3000, seed=0):
    x, noise = np.random.default_rng(seed).standard_t(3, (2, n))
    return x, 0.5 * x + noise


@given(tables(), KS, TAILS, TIES)
def test_ctc_is_that_of_a_plain_sort(pair, k, tail, ties):
    for x, y in (pair, pair[::-1]):
        expected = oracles.ctc(x, y, k, tail, ties)
        assert_equal_or_refused(
            lambda x=x, y=y: direction.ctc(x, y, k=k, tail=tail, ties=ties), expected
        )


@pytest.mark.parametrize("shape", oracles.SHAPES)
def test_ctc_of_a_column_counted_in_several_parts_is_that_of_a_plain_sort(shape):
    x, y = map(oracles.SHAPES[shape], linked(300_001))
    for k, tail in [(40, "both"), (None, "upper"), (120_000, "lower")]:
        expected = oracles.ctc(x, y, k, tail)
        assert direction.ctc(x, y, k=k, tail=tail) == pytest.approx(expected, rel=1e-10)


@given(tables(shapes=("plain", "rounded", "mostly zero", "gaps")), TAILS, TIES)
def test_ctc_is_unchanged_by_increasing_transforms(pair, tail, ties):
    x, y = pair
    assert_equal_or_refused(
        lambda: direction.ctc(np.arcsinh(x), 3 * y**3, tail=tail, ties=ties),
        oracles.ctc(x, y, None, tail, ties),
    )


@pytest.mark.parametrize("shape", ["rounded", "mostly zero", "capped"])
def test_row_order_does_not_change_a_coefficient_with_ties(shape):
    x, y = map(oracles.SHAPES[shape], linked())
    order = np.argsort(y)
    assert direction.ctc(x[order], y[order]) == pytest.approx(direction.ctc(x, y), rel=1e-12)


def test_a_missing_value_is_never_the_largest():
    x, y = linked()
    gappy = np.where(y > np.median(y), x, np.nan)
    assert direction.ctc(gappy, y) == direction.ctc(*oracles.complete(gappy, y))


@given(tables(rows=(60, 400), shapes=("plain", "sorted")), st.integers(2, 50))
def test_ctc_is_a_sum_of_the_survival_copula(pair, k):
    n = len(pair[0])
    shares = tc.margins.survival_copula(*pair, k / n, np.arange(1, n + 1) / n)
    assert shares.sum() / k == pytest.approx(direction.ctc(*pair, k=k), rel=1e-12)


@given(tables(), st.lists(st.integers(0, 64), min_size=1, max_size=9))
def test_the_survival_copula_counts_mid_ranks_at_points_and_on_a_grid(pair, steps):
    r, s = map(stats.rankdata, oracles.complete(*pair))
    us, vs = np.array(steps) / 64, np.array([1, 0.25, 0, 0.25, 0.125])
    expected = [[np.mean((r > len(r) * (1 - u)) & (s > len(r) * (1 - v))) for v in vs] for u in us]
    np.testing.assert_allclose(tc.margins.survival_copula(*pair, us, vs, grid=True), expected)
    np.testing.assert_allclose(tc.margins.survival_copula(*pair, us[:, None], vs), expected)


@given(tables(width=4), KS, TAILS, TIES)
def test_the_matrix_holds_each_pairs_coefficient(columns, k, tail, ties):
    apart = ~np.eye(4, dtype=bool)
    expected = np.array([[oracles.ctc(x, y, k, tail, ties) for y in columns] for x in columns])
    assert_equal_or_refused(
        lambda: direction.ctc_matrix(np.transpose(columns), k=k, tail=tail, ties=ties).values[
            apart
        ],
        expected[apart],
    )


def test_a_wide_matrix_drops_gaps_pair_by_pair_even_where_they_hide_a_tail():
    rng = np.random.default_rng(0)
    table = rng.standard_t(3, (500, 70))
    table[table[:, 0] > 0, 69] = np.nan
    table[rng.random(table.shape) < 0.1] = np.nan
    values = direction.ctc_matrix(table).values
    for j in (0, 64, 69):
        causes = [i for i in range(70) if i != j]
        assert values[causes, j] == pytest.approx([oracles.ctc(*table.T[[i, j]]) for i in causes])


@pytest.mark.parametrize("function", ["ctc_matrix", "causal_order", "screen"])
def test_a_frames_dates_are_left_out_and_its_counters_and_text_refused_by_name(function):
    x, y = linked(500)
    frame = pd.DataFrame({"day": pd.date_range("2001", periods=500), "x": x, "y": y})
    found = getattr(direction, function)(frame)
    assert getattr(found, "matrix", found).names == ("x", "y")
    for name, column in {"number": np.arange(500), "site": "a"}.items():
        with pytest.raises(tc.TailCausalError, match=name):
            getattr(direction, function)(frame.assign(**{name: column}))


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("bad", [1.0, np.nan, np.inf])
def test_the_matrix_names_a_column_that_it_cannot_use(bad, gaps):
    x, y = linked(200)
    x[5] = np.nan if gaps else x[5]
    with pytest.raises(tc.TailCausalError, match="'odd'"):
        direction.ctc_matrix({"x": x, "odd": np.full(200, bad), "y": y})


@given(tables(width=5, rows=(200,), shapes=("plain", "rounded")), st.permutations(range(5)))
def test_the_order_is_the_same_by_name_in_any_column_order_even_with_tied_scores(columns, places):
    columns[3] = columns[1]
    table, shuffled = (
        {"abcde"[place]: columns[place] for place in order} for order in (range(5), places)
    )
    for antisymmetric in (False, True):
        orders = [direction.causal_order(t, antisymmetric=antisymmetric) for t in (table, shuffled)]
        assert orders[0].order == orders[1].order


@given(tables(width=8, rows=(100,), shapes=("plain",)), st.booleans())
def test_the_order_places_the_lowest_score_next(columns, antisymmetric):
    matrix = direction.ctc_matrix(np.transpose(columns))
    a = matrix.values - antisymmetric * matrix.values.T
    left = list(range(8))
    for placed in direction.causal_order(matrix, antisymmetric=antisymmetric).order[:-1]:
        assert placed == min(left, key=lambda j: max(a[i, j] for i in left if i != j))
        left.remove(placed)


def test_a_computed_matrix_takes_no_options_of_the_coefficient():
    with pytest.raises(tc.TailCausalError, match="already computed"):
        direction.causal_order(direction.ctc_matrix(np.transpose(linked())), k=5)


def test_lags_pair_the_rows_before_gaps_are_dropped():
    x, y = map(oracles.SHAPES["gaps"], linked())
    profile = direction.lag_profile(x, y, max_lag=3)
    for lag in (1, 3):
        pair = x[:-lag], y[lag:]
        assert direction.ctc(x, y, lag=lag) == pytest.approx(oracles.ctc(*pair))
        assert profile.ctc_yx[lag] == pytest.approx(oracles.ctc(*pair[::-1], profile.k))
        assert profile.n[lag] == len(oracles.complete(*pair)[0])


@given(tables(rows=(333,), shapes=("plain", "rounded", "gaps")), TAILS, st.integers(20, 400))
def test_each_rolling_window_is_ranked_on_its_own(pair, tail, stride):
    rolling = direction.rolling_ctc(*pair, 100, stride=stride, tail=tail)
    assert rolling.end.tolist() == list(range(99, 333, stride))
    windows = [[series[end - 99 : end + 1] for series in pair] for end in rolling.end]
    np.testing.assert_allclose(rolling.ctc_xy, [oracles.ctc(x, y, tail=tail) for x, y in windows])
    np.testing.assert_allclose(rolling.ctc_yx, [oracles.ctc(y, x, tail=tail) for x, y in windows])
    assert rolling.n.tolist() == [len(oracles.complete(*window)[0]) for window in windows]


def test_a_rolling_window_with_a_constant_series_is_nan_and_ends_on_a_date():
    x, y = linked(300)
    x[:100] = 0
    y[[5, 6, 150]] = np.nan
    days = np.datetime64("2020-01-01") + np.arange(300, dtype="timedelta64[D]")
    rolling = direction.rolling_ctc(x, y, 100, stride=100, time=days)
    assert np.isnan(rolling.ctc_xy).tolist() == [True, False, False]
    assert rolling.end.tolist() == days[99::100].tolist()
    assert rolling.n.tolist() == [98, 99, 100]


def confounded(seed=0):
    h, g, a, b = np.random.default_rng(seed).standard_t(4, (4, 4000))
    return a + 0.5 * h + 0.3 * g, b + 0.5 * h, np.column_stack([h, g])


def test_the_adjusted_fit_is_the_maximum_that_scipy_finds():
    x, y, drivers = confounded()
    fit = direction.adjusted_ctc(x, y, drivers).fit_x
    above = x > np.quantile(x, 0.95)
    standard = stats.zscore(drivers, ddof=1)[above]

    def loss(point):
        scale = point[0] + standard @ point[1:3]
        logs = stats.genpareto.logpdf(x[above], point[3], fit.threshold, scale.clip(1e-9))
        return -logs.clip(-1e3).sum()

    ours = [fit.scale, *fit.slopes, fit.shape]
    theirs = optimize.minimize(loss, [1, 0, 0, 0.1], method="Nelder-Mead")
    assert fit.threshold == pytest.approx(np.quantile(x, 0.95))
    assert loss(np.array(ours)) <= theirs.fun + 1e-9
    np.testing.assert_allclose(ours, theirs.x, atol=2e-3)


@pytest.mark.parametrize("seed", range(8))
def test_an_adjusted_fit_that_runs_to_the_edge_is_refused(seed):
    x, y, h = np.random.default_rng(seed).random((3, 2000))
    with pytest.raises(tc.TailCausalError, match="has no maximum"):
        direction.adjusted_ctc(1 - x**2, y, h)


def test_the_adjusted_coefficient_ignores_units_and_mirrors_for_the_lower_tail():
    x, y, drivers = confounded()
    expected = direction.adjusted_ctc(x, y, drivers).asymmetry
    rescaled = direction.adjusted_ctc(1e-7 * x + 1e-6, 1e9 * y, 50 * drivers - 3)
    lower = direction.adjusted_ctc(-x, -y, -drivers, tail="lower")
    assert [rescaled.asymmetry, lower.asymmetry] == pytest.approx([expected] * 2, abs=1e-7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: direction.ctc(x, y[1:]), "3,000 rows but y has 2,999"),
        (lambda x, y: direction.ctc(x, y, k=3000), "k = 3000"),
        (lambda x, y: direction.ctc(x[:3], y[:3]), "3 rows"),
        (lambda x, y: direction.ctc(x, 0 * y), "'y' is constant"),
        (lambda x, y: direction.ctc(x, np.append(y[1:], np.inf)), "'y' holds infinity.*2999"),
        (lambda x, y: direction.ctc(np.append(x[1:], -np.inf), y), "'x' holds infinity"),
        (lambda x, y: direction.ctc(x > 0, y, ties="average"), "rows of 'x' tie"),
        (lambda x, y: direction.ctc("a", "a", data={"a": x}), "both 'a'"),
        (lambda x, y: direction.lag_profile(x, y, max_lag=2990), "at lag"),
        (lambda x, y: direction.rolling_ctc(x, y, 3001), "window must be at most"),
        (lambda x, y: direction.adjusted_ctc(x, y, x * y, k=151), "150 of 3000"),
        (lambda x, y: direction.adjusted_ctc(x, y, x * y, tail="both"), "'upper' or 'lower'"),
        (lambda x, y: direction.adjusted_ctc(x, y, {"h": 0 * x}), "'h' is constant"),
        (lambda x, y: direction.ctc_interval(x, y, n_resamples=10**8 + 1), "100,000,000"),
        (lambda x, y: direction.screen(np.broadcast_to(1.0, (10**6, 20_001))), "limit of 20,000"),
        (lambda x, y: tc.margins.survival_copula(x, y, 1.5, 0.5), "between 0 and 1"),
        (lambda x, y: tc.margins.survival_copula(x, y, [0, 1], [0, 1, 1]), "grid=True"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(tc.TailCausalError, match=message):
        call(*linked())
