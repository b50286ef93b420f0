from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import tailcausal as tc
from benches.validation import direction_tests as studies
from tailcausal import direction, margins
from tailcausal.margins._tail_index import self_normalised_pvalue
from tests.direction import oracles
from tests.direction.oracles import SEEDS, tables


@pytest.mark.parametrize("seed", range(4))
def test_the_permutation_p_value_is_that_of_every_exchange(seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 12)).cumsum(axis=0)
    a, b = stats.rankdata(x), stats.rankdata(y)
    swaps = np.array(list(product([False, True], repeat=12)))
    first, second = np.where(swaps, b, a), np.where(swaps, a, b)
    with np.errstate(invalid="ignore"):
        means = [
            (q * (p > 9)).sum(1) / (p > 9).sum(1) for p, q in [(first, second), (second, first)]
        ]
    sizes = abs(means[0] - means[1])
    found = direction.causality_test(x, y, k=3, n_resamples=200_000, rng=seed)
    assert found.pvalue == pytest.approx(1 - np.mean(sizes < sizes[0] - 1e-9), abs=0.005)


@given(tables(rows=(333,), shapes=("plain", "gaps")), SEEDS)
def test_the_permutation_test_mirrors_when_x_and_y_are_swapped(pair, seed):
    one, other = (direction.causality_test(*each, rng=seed) for each in (pair, pair[::-1]))
    assert one.statistic == pytest.approx(-other.statistic)
    assert one.pvalue == pytest.approx(other.pvalue, abs=0.02)
    assert one.ctc_xy == pytest.approx(oracles.ctc(*pair, ties="average"))


@pytest.mark.parametrize("margin", studies.MARGINS)
def test_the_tests_keep_their_size_with_zeros_and_rounding(margin):
    assert max(studies.sizes(margin, runs=600, n=3000).values()) < 0.08


def test_the_strategy_repeats_its_tests_with_the_confounders():
    h, a, b = np.random.default_rng(0).standard_t([[2], [4], [4]], (3, 10_000))
    data = {"x": a + h, "y": b + h, "h": h}
    found = direction.published_strategy("x", "y", data=data, confounders="h", rng=1)
    alone = direction.causality_test("x", "y", data=data, confounders="h", rng=1)
    assert found.confounder.reject
    assert found.adjusted_causality.to_dict() == alone.to_dict()
    assert found.pvalue == alone.pvalue
    reverse = direction.independence_test("y", "x", data=data)
    assert found.independence_yx.to_dict() == pytest.approx(reverse.to_dict())


def test_the_strategy_says_why_it_has_no_tail_indices():
    x, y = np.random.default_rng(0).normal(-10, 1, (2, 1000))
    found = direction.published_strategy(x, y, rng=0)
    assert found.tail_index is None
    assert "0 positive values" in found.advice


@given(tables(rows=(333, 2000), shapes=("plain", "finely rounded")))
def test_hill_takes_the_k_whose_tail_is_nowhere_far_from_the_data(pair):
    falling = np.sort(abs(pair[0]))[::-1]
    deepest = int(len(falling) ** 0.8)
    places = np.arange(1, deepest + 1)

    def widest_gap(k):
        return abs(falling[places] - falling[k] * (k / places) ** oracles.hill(falling, k)).max()

    found = margins.hill(-abs(pair[0]), tail="lower")
    least = min(map(widest_gap, range(max(len(falling) // 20, 50), deepest + 1)))
    assert widest_gap(found.k) == pytest.approx(least)
    assert found.shape == pytest.approx(oracles.hill(falling, found.k))


def test_hill_chooses_k_where_the_published_range_is_empty():
    found = margins.hill(1 + np.random.default_rng(0).pareto(2, 3_300_000))
    assert found.k == int(3_300_000**0.8)
    assert found.tail_index == pytest.approx(2, abs=0.02)


@given(SEEDS, st.sampled_from([5, 12, 20]))
def test_hogas_integral_is_exact_for_series_of_different_lengths(seed, k):
    x, y = np.split(1 + np.random.default_rng(seed).pareto(2, 180), [60])
    edges = np.arange(24, 121) / 120

    def difference(t):
        return np.subtract(*(oracles.hill(v[: int(len(v) * t)], int(k * t)) for v in (x, y)))

    wander = np.array([difference(t + 1e-9) - difference(1) for t in edges[:-1]])
    expected = difference(1) ** 2 / (wander**2 @ np.diff(edges**3) / 3)
    assert margins.tail_index_test(x, y, k=k).statistic == pytest.approx(expected)


def test_hogas_p_value_is_that_of_a_simulated_brownian_bridge():
    walks = np.random.default_rng(0).normal(0, 200**-0.5, (20_000, 200)).cumsum(axis=1)
    bridges = walks - np.arange(1, 201) / 200 * walks[:, -1:]
    ratios = walks[:, -1] ** 2 / (bridges[:, 40:] ** 2).sum(axis=1) * 200
    for statistic in (1, 10, 55.44, 120):
        expected = np.mean(ratios > statistic)
        assert self_normalised_pvalue(statistic) == pytest.approx(expected, abs=0.008)


@pytest.mark.parametrize("gap", [None, 3, 1500])
@pytest.mark.parametrize("growth", [1, 0.1])
def test_hogas_test_reports_the_estimates_of_hill(gap, growth):
    x, y = np.random.default_rng(0).pareto(2, (2, 2000))
    x[400:] *= growth
    y[[gap] if gap else []] = np.nan
    test, estimates = margins.tail_index_test(x, y, k=60), [margins.hill(v, k=60) for v in (x, y)]
    assert [test.tail_index_x, test.tail_index_y] == [each.tail_index for each in estimates]
    assert [test.n_x, test.n_y] == [each.n for each in estimates]


def test_hill_allows_values_whose_ratio_overflows():
    shape = margins.hill([1e300, 1e-300, 1e-301], k=2).shape
    assert shape == pytest.approx(301 * np.log(10))


def test_hogas_test_refuses_a_sorted_series():
    x, y = 1 + np.random.default_rng(0).pareto(2, (2, 1000))
    with pytest.raises(tc.TailCausalError, match=r"'y' never rises.*normal"):
        margins.tail_index_test(x, np.sort(y))


@given(tables(rows=(40, 700), shapes=("plain", "rounded", "gaps")))
def test_lingam_follows_its_formula(pair):
    def negentropy(values):
        v = stats.zscore(values, ddof=1)
        even, odd = np.log(np.cosh(v)).mean(), np.mean(v * np.exp(-v * v / 2))
        return 79.047 * (even - 0.37457) ** 2 + 36 / (8 * 3**0.5 - 9) * odd**2

    x, y = stats.zscore(oracles.complete(*pair), axis=1)
    rho = np.mean(x * y)
    expected = negentropy(x) + negentropy(y - rho * x) - negentropy(y) - negentropy(x - rho * y)
    assert direction.lingam_direction(*pair).statistic == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("design", [2, 15])
def test_bootstrap_intervals_cover(design):
    assert min(studies.coverage(design, runs=120, n=4000, resamples=199)) > 0.85


def test_choose_k_gives_the_error_rates_of_the_test_itself():
    ks, rng, calls = [4, 25, 400], np.random.default_rng(1), []
    choice = direction.choose_k(2000, (4, 3), ks=ks, n_resamples=400, rng=0)
    for _ in range(400):
        x = rng.standard_t(4, 2000)
        y = rng.uniform(0.1, 0.9) * x + rng.standard_t(3, 2000)
        tests = [direction.causality_test(x, y, k=k, n_resamples=199, rng=rng) for k in ks]
        calls.append([test.leaning != "x" for test in tests])
    np.testing.assert_allclose(choice.missed, np.mean(calls, axis=0), atol=0.1)
    assert choice.false_alarms.max() < 0.09
    assert choice.k == ks[choice.wrong.argmin()] == 25


def test_the_permutation_test_keeps_its_power_where_both_series_are_mostly_zero():
    x, noise = np.random.default_rng(0).standard_t(3, (2, 10_000))
    pair = np.maximum([x - 1.64, 0.5 * x + noise - 1.9], 0)
    assert direction.causality_test(*pair, rng=0).leaning == "x"


def test_the_tail_index_test_names_a_series_that_starts_with_no_tail():
    x, y = np.random.default_rng(0).pareto(2, (2, 2000))
    x[:1000] = 0
    with pytest.raises(ValueError, match="'x' has 0 positive values in its first 400 rows"):
        margins.tail_index_test(x, y)
