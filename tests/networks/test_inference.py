"""Models built by hand, whose answers are exact."""

from contextlib import nullcontext
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import tailcausal as tc
from benches.networks.numpy_inference import Network
from tests.networks.cases import REFERENCE, named, of_case, paths

SEEDS = range(12)


def random_case(seed, nodes=7):
    """A network with unequal scales, and one of its events with about half the cells missing."""
    rng = np.random.default_rng(seed)
    weights = tc.simulate.random_network(nodes, kind="dag", rng=rng).weights
    network = tc.MaxLinearNetwork(weights, scales=rng.uniform(0.5, 2, nodes), alpha=1 + seed % 3)
    event = network.sample(1, rng=rng)[0]
    event[rng.permutation(nodes)[: nodes // 2 + 1]] = np.nan
    return network, event


def slow_causes(loadings, rates_at, event, tolerance):
    """Wang and Stoev's steps on dense matrices: each source's chance, and what it hits."""
    seen = np.flatnonzero(event > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        bounds = (event[seen] / loadings[:, seen]).min(axis=1)
        delivered = np.nan_to_num(bounds[:, None] * loadings[:, seen])
    hits = delivered >= delivered.max(axis=0) * np.exp(-tolerance)
    covers, size = [], 0
    while not covers:
        size += 1
        subsets = map(list, combinations(range(len(bounds)), size))
        covers = [cover for cover in subsets if hits[cover].any(axis=0).all()]
    chances = np.zeros(len(bounds))
    for cover in covers:
        chances[cover] += rates_at(bounds)[cover].prod()
    return chances * size / chances.sum(), dict(zip(seen, hits.T, strict=True))


def test_reference_closed_forms():
    case = REFERENCE["model"]
    network = of_case(case)
    factors = tc.networks.MaxLinearFactorModel(case["star"], scales=case["scales"], alpha=2)
    assert_allclose(paths(network), case["star"])
    for model in (network, factors):
        assert_allclose(model.marginal_scales(), case["marginal_scales"], atol=1e-9)
        assert_allclose(model.tail_dependence(), case["tail_dependence_matrix"], atol=1e-9)
        for name in ("cdf", "tail_dependence_function"):
            found = getattr(model, name)(case[name]["at"])
            assert found == pytest.approx(case[name]["value"], abs=1e-9)


@pytest.mark.parametrize("case", REFERENCE["conditional_sampling"])
def test_reference_conditional_laws(case):
    network, event = of_case(case), np.array(case["observed"], float)
    is_outside = case["projected"] != case["observed"]
    with pytest.warns(UserWarning, match="cannot produce") if is_outside else nullcontext():
        draws, causes = network.sample_given(event, 100_000, rng=0), network.root_causes(event)
    projected = {node: value for node, value in enumerate(case["projected"]) if value is not None}
    assert causes.projected == pytest.approx(projected)
    assert np.allclose(draws[:, list(projected)], list(projected.values()), rtol=1e-9)
    order = np.argsort(causes.sources)
    assert_allclose(causes.bound[order], [bound or np.inf for bound in case["bounds"]])
    assert_allclose(causes.probability[order], case["probability_source_at_bound"], atol=1e-9)
    for node, threshold, chance in case["sampled_cdf_node_threshold_probability"]:
        assert (draws[:, node] <= threshold).mean() == pytest.approx(chance, abs=0.01)


@pytest.mark.parametrize("case", REFERENCE["independence"])
def test_reference_independence(case):
    network, given = of_case(case), dict(zip(case["K"], case["context"], strict=True))
    levels = {"dag_only": "dag", "fixed_weights": "weights", "in_context": "context"}
    for name, expected in case["independent"].items():
        found = network.independent(case["I"], case["J"], given, level=levels[name])
        assert bool(found) is found.independent is expected
        assert (found.connection is None) is expected


@pytest.mark.parametrize(("nodes", "density"), [(6, 1.5), (40, 1.5), (40, 15)])
def test_samples_follow_the_closed_forms(nodes, density):
    network = tc.simulate.random_network(nodes, kind="dag", edges_per_node=density, alpha=2, rng=0)
    draws, scales = network.sample(20_000, rng=0), network.marginal_scales()
    assert tc.tropical.contains(paths(network), draws, semiring="max-times").all()
    for column, scale in zip(draws.T, scales, strict=True):
        assert stats.kstest(column, stats.invweibull(2, scale=scale).cdf).pvalue > 1e-4
    limits = scales * np.linspace(2, nodes, nodes)
    assert (draws <= limits).all(axis=1).mean() == pytest.approx(network.cdf(limits), abs=0.012)
    oracle = Network(network)
    assert_allclose(network.tail_dependence(), oracle.tail_dependence())
    assert_allclose(np.einsum("k,kj->kj", *network.spectral_measure()), oracle.shares())
    assert network.minimal_edges() == oracle.minimal_edges()


def test_noise_and_gaps_have_their_stated_sizes():
    draws = tc.MaxLinearNetwork([[0]], alpha=1e9).sample(50_000, noise=0.3, missing=0.2, rng=0)
    assert np.isnan(draws).mean() == pytest.approx(0.2, abs=0.01)
    assert np.nanstd(np.log(draws)) == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rows", [1, 15, 17, 2500])
def test_closed_forms_of_a_batch_agree_with_numpy(rows, order):
    network, _ = random_case(rows)
    cells = np.array(network.sample(rows, rng=0), order=order)
    for name in ("cdf", "tail_dependence_function"):
        assert_allclose(getattr(network, name)(cells), getattr(Network(network), name)(cells), 1e-9)


def test_no_event_stays_below_what_a_held_node_delivers():
    network = tc.MaxLinearNetwork([[0, 0.5], [0, 0]]).intervene({0: 8.0})
    assert_allclose(network.cdf([[8, 3.9], [8, 5], [7, 5]]), [0, np.exp(-1 / 5), 0])


@pytest.mark.parametrize("order", "CF")
def test_a_bad_cell_deep_in_a_batch_is_refused_by_its_node(order):
    network = tc.MaxLinearNetwork(np.zeros((3, 3)), names=list("abc"))
    rows = np.ones((9001, 3), order=order)
    rows[-1, 1] = -2
    with pytest.raises(tc.TailCausalError, match="'b' has the value -2"):
        network.explain(rows)


def test_a_counterfactual_that_holds_nothing_is_a_conditional_draw():
    network, event = random_case(0)
    expected = network.sample_given(event, 50, rng=np.random.default_rng(0))
    assert_array_equal(network.counterfactual(event, {}, 50, rng=0), expected)


def test_the_cdf_at_its_edges():
    network = named("confluence")
    assert_array_equal(network.cdf([[0, 1, 1], [-1, 1, 1], [np.inf] * 3]), [0, 0, 1])
    assert network.cdf({0: 2.0, 1: None, 2: np.inf}) == pytest.approx(np.exp(-0.5))
    assert network.cdf([[1, 1, 1]]).shape == (1,)


@pytest.mark.parametrize("seed", SEEDS)
def test_conditional_draws_keep_the_given_values_and_have_the_predicted_quantiles(seed):
    network, event = random_case(seed)
    draws, is_seen = network.sample_given(event, 20_000, rng=0), ~np.isnan(event)
    assert (draws[:, is_seen] == event[is_seen]).all()
    assert tc.tropical.contains(paths(network), draws, semiring="max-times").all()
    for level in (0.05, 0.5, 0.9):
        found = network.predict(event, quantile=level)
        assert_array_equal(found[is_seen], event[is_seen])
        assert ((draws < found * (1 - 1e-9)).mean(axis=0) < level + 0.015).all()
        assert ((draws <= found * (1 + 1e-9)).mean(axis=0) > level - 0.015).all()


@pytest.mark.parametrize(
    ("name", "given"),
    [("diamond", {3: 3.0}), ("diamond_other", {1: 1.5, 3: 3.0}), ("cassiopeia", {3: 3.0, 4: 2.0})],
)
def test_conditional_draws_agree_with_rejection_sampling(name, given):
    network = named(name)
    free = Network(network).sample(2_000_000)
    kept = free[(np.abs(np.log(free[:, list(given)] / list(given.values()))) < 0.06).all(axis=1)]
    draws = network.sample_given(given, 50_000, rng=0)
    for threshold in (0.6, 1.05, 2.45, 8):
        assert_allclose((draws <= threshold).mean(0), (kept <= threshold).mean(0), atol=0.035)


@pytest.mark.filterwarnings("ignore:the model cannot produce")
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("is_factor_model", [False, True])
def test_causes_agree_with_a_search_of_all_covers(seed, is_factor_model):
    network = model = random_case(seed)[0]
    loadings, rows = paths(network), network.sample(20, noise=seed % 2 / 2, missing=0.3, rng=seed)
    if is_factor_model:
        options = {"scales": network.scales, "alpha": network.alpha}
        model = tc.networks.MaxLinearFactorModel(loadings, **options)
    for event, sources in zip(rows, model.explain(rows), strict=True):
        chances, hits = slow_causes(
            loadings, lambda z: (model.scales / z) ** model.alpha, event, 1e-9
        )
        causes = model.root_causes(event)
        assert_allclose(causes.probability, chances[list(causes.sources)], atol=1e-9)
        assert (np.diff(causes.score) <= 0).all()
        assert_array_equal(np.isnan(sources), np.isnan(event))
        for node, is_hit in hits.items():
            assert is_hit[int(sources[node])]
            assert chances[int(sources[node])] == pytest.approx(chances[is_hit].max())


def test_too_many_explanations_give_one_with_a_warning():
    ring = tc.networks.MaxLinearFactorModel(np.eye(99) + np.roll(np.eye(99), 1, axis=1))
    with pytest.warns(UserWarning, match="too many explanations"):
        draws = ring.sample_given(np.ones(99), 5, rng=0)
    assert (draws == 1).all()


def test_a_dry_reading_is_no_evidence_and_a_negative_one_is_refused():
    network = named("confluence", names=["a", "b", "c"])
    assert network.explain({"a": 0, "b": 2, "c": 4}) == {"a": None, "b": "b", "c": "b"}
    assert network.root_causes({"a": 0, "c": 4}).projected == {"c": pytest.approx(4)}
    for value in (-1, np.inf):
        for method in (network.predict, network.explain, network.root_causes):
            with pytest.raises(tc.TailCausalError, match="'b' has the value"):
                method({"a": 1, "b": value, "c": None})


def test_an_intervention_cuts_edges_and_lets_a_hidden_edge_matter():
    network = tc.MaxLinearNetwork([[0, 0.9, 0.5], [0, 0, 0.8], [0, 0, 0]], scales=[1, 1, 1e-9])
    dammed = network.intervene({1: 0})
    draws = dammed.sample(20_000, rng=0)
    assert (dammed.edges, dammed.held) == ([(0, 2), (1, 2)], {1: 0})
    assert not draws[:, 1].any()
    assert_allclose(draws[:, 2], 0.5 * draws[:, 0], rtol=1e-3)
    raised = network.intervene({1: 100})
    assert np.median(raised.sample(20_000, rng=0)[:, 0]) == pytest.approx(1 / np.log(2), rel=0.03)
    assert_allclose(raised.predict([np.nan] * 3), [1 / np.log(2), 100, 80])
    assert raised.independent(0, 1)
    with pytest.raises(tc.TailCausalError, match="cannot be held at -1"):
        network.intervene({1: -1})


@pytest.mark.parametrize("seed", SEEDS)
def test_a_counterfactual_passes_the_same_sources_through_the_cut_network(seed):
    network, event = random_case(seed)
    node, value = network.edges[0][0], 0.1 + 9 * (seed % 2)
    found = network.counterfactual(event, {node: value}, 20_000, rng=0)
    expected = Network(network).counterfactual(event, node, value, 20_000)
    for limits in np.quantile(expected, [0.1, 0.5, 0.9], axis=0) * (1 + 1e-6):
        assert_allclose((found <= limits).mean(0), (expected <= limits).mean(0), atol=0.02)


def test_each_level_of_independence_implies_the_next():
    rng, patterns = np.random.default_rng(0), set()
    for seed in range(600):
        weights = np.ceil(2 * tc.simulate.random_network(6, kind="dag", rng=seed).weights) / 2
        network = tc.MaxLinearNetwork(weights)
        a, b, *given = rng.permutation(6)[: rng.integers(2, 6)].tolist()
        event = network.sample(1, rng=seed)[0]
        values = {node: event[node] for node in given}
        found = [network.independent(a, b, values, level=x) for x in ("dag", "weights", "context")]
        patterns.add(
            (nx.is_d_separator(network.to_networkx(), a, b, set(given)), *map(bool, found))
        )
        assert bool(network.independent(b, a, values)) == bool(found[2])
    assert patterns == {(False,) * k + (True,) * (4 - k) for k in range(5)}


@pytest.mark.parametrize("seed", range(30))
def test_independence_in_context_is_that_of_conditional_draws(seed):
    network, event = random_case(seed, 6)
    a, b = np.flatnonzero(np.isnan(event))[:2]
    given = {node: value for node, value in enumerate(event) if value > 0}
    draws = network.sample_given(given, 20_000, rng=0)[:, [a, b]]
    if network.independent(a, b, given):
        ranks = stats.rankdata(draws.round(9), axis=0) - 10_000.5
        assert abs(ranks.prod(axis=1).sum()) <= 0.03 * np.sqrt((ranks**2).sum(axis=0).prod())
    else:
        assert (np.ptp(draws, axis=0) > 1e-6).all()


def test_a_dependent_answer_shows_its_connection():
    network = named("diamond", names=list("abcd"))
    assert network.independent("b", "c").connection == "b <- a -> c"
    assert network.independent("a", "d").connection == "a -> d"
    assert "b -> d <- c" in repr(network.independent("b", "c", ["a", "d"]))
    with pytest.raises(tc.TailCausalError, match="two of the sets"):
        network.independent("a", "b", ["b"])
    with pytest.raises(tc.TailCausalError, match="needs the values"):
        network.independent("a", "b", ["c"], level="context")


@pytest.mark.parametrize(
    ("weights", "options", "message"),
    [
        ([[0, 1], [1, 0]], {"names": ["a", "b"]}, "cycle through 'a' and 'b'"),
        ([[1]], {}, "cycle through 0"),
        ([[0, -1], [0, 0]], {}, r"-1.0 at \[0, 1\]"),
        ([[0, np.nan], [0, 0]], {}, "holds nan"),
        ([[0, 1]], {}, "square"),
        (np.zeros((2, 2)), {"names": ["a", "a"]}, "2 different names"),
        (np.zeros((2, 2)), {"scales": [1, 0]}, "scales"),
        (np.zeros((2, 2)), {"alpha": 0}, "alpha"),
    ],
)
def test_an_impossible_network_is_refused(weights, options, message):
    with pytest.raises(tc.TailCausalError, match=message):
        tc.MaxLinearNetwork(weights, **options)
