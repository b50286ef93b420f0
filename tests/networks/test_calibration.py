"""Fitted networks, whose samples and predictions are corrected by the rows."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tailcausal as tc
from benches.networks.numpy_inference import Network
from benches.validation import networks as studies
from tests.networks.cases import simulated


def fitted(**options):
    truth, table = simulated(**options)
    return truth, tc.MaxLinearNetwork.fit(table, truth)


@pytest.mark.parametrize("kind", ["tree", "dag"])
def test_medians_agree_with_numpy(kind):
    truth, network = fitted(nodes=9, kind=kind, missing=0.1)
    rows = truth.sample(2000, noise=0.1, missing=0.5, rng=1)
    assert_allclose(network.predict(rows), Network(network).predict(rows), rtol=1e-5)


@pytest.mark.parametrize("kind", ["tree", "dag"])
@pytest.mark.parametrize("noise", [0.05, 0.3])
@pytest.mark.parametrize("hidden", [0, 0.6])
def test_intervals_cover_unseen_rows(kind, noise, hidden):
    truth, table = simulated(12, 600, kind=kind, noise=noise, missing=0.1)
    network, unseen = tc.MaxLinearNetwork.fit(table, truth), truth.sample(1000, noise=noise, rng=9)
    _, coverage = studies.held_out(network, table, unseen, large_only=not hidden, hidden=hidden)
    assert 0.85 <= coverage <= 0.95


def test_quantiles_rise_with_the_level_and_do_not_depend_on_the_batch():
    truth, network = fitted()
    rows = truth.sample(300, noise=0.1, missing=0.5, rng=1)
    levels = (1e-9, 0.001, 0.05, 0.5, 0.501, 0.95, 0.9999)
    found = np.array([network.predict(rows, quantile=level) for level in levels])
    assert (np.diff(found, axis=0) >= 0).all()
    assert_array_equal(found[3], [network.predict(row) for row in rows])


@pytest.mark.parametrize(
    "first_use",
    [
        lambda network, _: network.sample(5, rng=0),
        lambda network, row: network.predict(row),
        lambda network, row: network.sample_given(row, 5, rng=0),
        lambda network, row: network.counterfactual(row, {0: 1.0}, 5, rng=0),
        lambda network, row: network.intervene({0: 1.0}).predict(row),
        lambda network, row: pickle.loads(pickle.dumps(network)).predict(row),
    ],
)
def test_the_first_use_answers_as_later_ones_whatever_became_of_the_table(first_use):
    table = np.array(np.log(simulated(rows=300)[1]), order="F")
    row = np.where(np.arange(6) % 2, table[0], np.nan)
    fresh, used = (tc.learn_tree(table, scale="log") for _ in range(2))
    used.sample(1)
    table[:] = 0
    with ThreadPoolExecutor(3) as pool:
        for answer in pool.map(first_use, [fresh] * 3, [row] * 3):
            assert_array_equal(answer, first_use(used, row))


def test_a_flood_beyond_the_record_is_passed_on_in_proportion():
    river = tc.MaxLinearNetwork([[0, 0.8], [0, 0]])
    network = tc.MaxLinearNetwork.fit(river.sample(2000, noise=0.1, rng=0), river)
    upstream = np.geomspace(0.5, 1e9, 2000)
    downstream = network.predict(np.column_stack([upstream, upstream * np.nan]))[:, 1]
    assert downstream[-1] == pytest.approx(0.8e9, rel=0.2)
    assert np.abs(np.diff(np.log(downstream))).max() < 0.03


def test_a_row_with_no_values_gets_the_quantiles_of_the_data():
    table = simulated()[1]
    found = tc.learn_tree(table).predict(np.full(6, np.nan), quantile=0.9)
    assert_allclose(found, table.quantile(0.9), rtol=0.05)


def test_conditional_draws_keep_the_given_values_and_have_the_predicted_quantiles():
    truth, network = fitted(nodes=8)
    for event in truth.sample(6, noise=0.3, missing=0.5, rng=1):
        draws, is_seen = network.sample_given(event, 20_000, rng=0), ~np.isnan(event)
        assert (draws[:, is_seen] == event[is_seen]).all()
        for level in (0.05, 0.5, 0.95):
            below = draws <= network.predict(event, quantile=level)
            assert_allclose(below[:, ~is_seen].mean(axis=0), level, atol=0.015)


def test_samples_have_each_columns_own_tail_and_keep_the_dependence():
    truth, table = simulated(rows=20_000)
    table = table ** np.linspace(0.2, 0.5, 6)
    draws = tc.MaxLinearNetwork.fit(table, truth, scale="measured").sample(200_000, rng=0)
    levels = [0.1, 0.5, 0.9, 0.99]
    assert_allclose(np.quantile(draws, levels, axis=0), table.quantile(levels), rtol=0.04)
    assert (draws.max(axis=0) > table.max()).any()
    truth, network = fitted(rows=5000)
    assert tc.learn_tree(network.sample(5000, rng=0)).edges == [
        tuple(map(truth.names.index, edge)) for edge in truth.edges
    ]


def test_dry_rivers_are_sampled_and_predicted_dry():
    truth, table = simulated()
    table = table.mask(table < table.quantile(0.4), 0)
    network = tc.MaxLinearNetwork.fit(table, truth)
    assert_allclose((network.sample(20_000, rng=0) == 0).mean(axis=0), 0.4, atol=0.06)
    assert network.predict(dict.fromkeys("bcdef", 0) | {"a": None}, quantile=0.2)["a"] == 0


def test_a_network_fitted_to_logarithms_answers_in_logarithms():
    truth, table = simulated()
    measured, logged = tc.learn_tree(table), tc.learn_tree(np.log(table), scale="log")
    rows = truth.sample(50, noise=0.1, missing=0.3, rng=1)
    assert_allclose(np.exp(logged.predict(np.log(rows))), measured.predict(rows), rtol=1e-6)
    assert_allclose(np.exp(logged.sample(50, rng=0)), measured.sample(50, rng=0), rtol=1e-6)
    assert_array_equal(logged.explain(np.log(rows)), measured.explain(rows))
    assert_allclose(logged.intervene({"a": -1}).sample(5, rng=0)[:, 0], -1)


def test_an_intervention_on_a_fitted_network_acts_only_downstream():
    chain = tc.MaxLinearNetwork([[0, 0.9, 0], [0, 0, 0.8], [0, 0, 0]])
    network = tc.MaxLinearNetwork.fit(chain.sample(4000, noise=0.1, rng=0), chain)
    for value in (0.0, 1000.0):
        dammed, expected = (model.intervene({1: value}) for model in (network, chain))
        medians = expected.predict([np.nan] * 3)
        assert_allclose(np.median(dammed.sample(20_000, rng=0), axis=0), medians, rtol=0.25)
        assert_allclose(dammed.predict([np.nan] * 3)[:2], medians[:2], rtol=0.1)
    event = [500.0, 430.0, 370.0]
    halved = network.counterfactual(event, {1: 215}, 100, rng=0)
    assert_allclose(np.median(halved, axis=0), [500, 215, 185])
    assert (network.counterfactual(event, {1: 430}, 5, rng=0) == event).all()


def test_noise_does_not_hide_the_source_of_a_flood():
    truth, network = fitted(nodes=10)
    assert studies.root_cause_rate(network, 300) > 0.9
    exact = truth.sample(2000, rng=1)
    noisy = exact * np.exp(np.random.default_rng(0).normal(0, 0.1, exact.shape))
    is_large = exact > np.quantile(exact, 0.9, axis=0)
    assert (network.explain(noisy) == truth.explain(exact))[is_large].mean() > 0.85
