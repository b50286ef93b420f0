import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import tailcausal as tc
from benches.networks import numpy_learning as oracle
from benches.validation import networks as studies
from tailcausal.networks import compare, edge_costs, edge_support, events
from tests.networks.cases import simulated

TREES = ("pooled", "qtree", "correlation")
LEARNERS = (tc.learn_tree, tc.learn_dag)


@pytest.mark.parametrize("method", TREES)
@pytest.mark.parametrize(("rows", "missing"), [(90, 0), (700, 0.3), (9000, 0), (9000, 0.3)])
def test_costs_agree_with_numpy(method, rows, missing):
    table = simulated(11, rows, missing=missing)[1].to_numpy().round(1)
    expected = oracle.costs(oracle.logs(np.where(table == 0, 0.01, table)), method)
    assert_allclose(edge_costs(np.where(table == 0, 0.01, table), method=method), expected, 1e-7)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_dag_and_its_weights_agree_with_numpy(missing):
    table = simulated(9, kind="dag", noise=0.3, missing=missing)[1].to_numpy()
    network = tc.learn_dag(table)
    assert network.edges == oracle.dag(np.log(table))
    weights, noise = oracle.fit(np.log(table), network.edges)
    assert_allclose([*np.log(network.edge_weights), network.noise], [*weights, noise], atol=1e-9)


@pytest.mark.parametrize("estimator", ["quantile", "minimum"])
def test_without_noise_the_weights_are_exact(estimator):
    truth, table = simulated(8, 4000, noise=0)
    network = tc.MaxLinearNetwork.fit(table, truth, estimator=estimator)
    assert_allclose(network.weights, truth.weights)
    assert network.noise < 1e-9
    assert network.alpha == pytest.approx(1, abs=0.1)
    assert tc.MaxLinearNetwork.fit(table, truth, alpha=2).alpha == 2


@pytest.mark.parametrize(
    ("noise", "least"), [(0, (0.99, 0.98)), (0.1, (0.99, 0.96)), (0.3, (0.97, 0.91))]
)
def test_dags_are_recovered(noise, least):
    assert (studies.dag_recovery(300, noise=noise) >= least).all()


@pytest.mark.parametrize(
    ("nodes", "rows", "noise"), [(10, 200, 0.1), (30, 1000, 0.3), (100, 1000, 0.2)]
)
def test_the_test_of_dependence_costs_few_true_edges(nodes, rows, noise):
    default, untested = studies.tree_recovery(nodes, rows, noise, 15)
    assert default > untested - 0.03 > 0.9


@pytest.mark.parametrize("kind", studies.UNRELATED)
def test_unrelated_columns_are_not_joined(kind):
    assert studies.share_with_no_edge(kind, 1000, 8, 150) >= 0.95


def test_a_few_long_runs_are_recognised_without_dates():
    assert studies.share_with_no_edge("persistent", 200, 2, 150) >= 0.97


def test_fifty_rows_join_about_half_of_a_tree_and_no_unrelated_columns():
    def share_joined(seed):
        truth = tc.simulate.random_network(20, rng=seed)
        table = truth.sample(50, noise=0.1, rng=seed)
        return len(edge_support(table, n_resamples=1).edges) / len(truth.edges)

    assert np.mean([share_joined(seed) for seed in range(20)]) > 0.45
    tables = 1 / np.random.default_rng(0).exponential(size=(200, 50, 4))
    joined = [edge_support(table, scale="measured", n_resamples=1).edges for table in tables]
    assert sum(map(bool, joined)) <= 4


def test_the_dag_learner_joins_no_unrelated_columns_either():
    assert studies.share_with_no_edge("Fréchet", 100, 8, 60, tc.learn_dag) >= 0.95


def test_separate_rivers_stay_apart_except_under_the_published_methods():
    (first, left), (second, right) = simulated(5, 2000), simulated(4, 2000, seed=1)
    table = left.join(right.rename(columns=str.upper))
    forest = tc.learn_tree(table)
    assert forest.edges == first.edges + [(a.upper(), b.upper()) for a, b in second.edges]
    assert "2 separate trees" in repr(forest)
    for method in ("qtree", "qtree-auto", "correlation"):
        assert len(tc.learn_tree(table, method=method, n_resamples=20, rng=0).edges) == 8


@pytest.mark.parametrize("learner", LEARNERS)
def test_sorting_the_rows_changes_no_edge(learner):
    table = simulated(12, 600)[1]
    for key in (table["a"], -table["g"], table.sum(axis=1), np.log(table).sum(axis=1)):
        assert learner(table.iloc[np.argsort(key)]).edges == learner(table).edges


@pytest.mark.parametrize("method", [*TREES, "qtree-auto"])
def test_the_order_of_the_columns_settles_no_tie(method):
    table = simulated(4)[1].eval("e = a").eval("f = a")
    trees = [
        tc.learn_tree(table[list(order)], method=method, n_resamples=20, rng=0)
        for order in ("abcdef", "fedcba", "eafbdc")
    ]
    assert len({frozenset(tree.edges) for tree in trees}) == 1
    assert trees[1].names == tuple("fedcba")
    assert_array_equal(trees[1].weights[::-1, ::-1], trees[0].weights)


@pytest.mark.parametrize("learner", LEARNERS)
def test_units_change_only_the_weights(learner):
    table, units = simulated()[1], 10.0 ** np.array([0, 6, -3, 1, 0, 30])
    before, after = learner(table), learner(table * units)
    assert_allclose(after.weights, before.weights * units / units[:, None])


@pytest.mark.parametrize("method", [*TREES, "qtree-auto"])
def test_a_root_and_forbidden_edges_are_obeyed(method):
    truth, table = simulated()
    root, settings = truth.edges[0][0], {"method": method, "n_resamples": 20, "rng": 0}
    assert root not in dict(tc.learn_tree(table, root=root, **settings).edges)
    assert not compare(tc.learn_tree(table, forbidden=truth, **settings), truth).found


def test_forbidding_every_edge_of_a_node_isolates_it_or_names_it():
    table = simulated()[1]
    ruled_out = [edge for name in "bcdef" for edge in (("a", name), (name, "a"))]
    for learner in LEARNERS:
        assert "a" not in np.ravel(learner(table, forbidden=ruled_out).edges)
    with pytest.raises(tc.TailCausalError, match="separate roots 'a'"):
        tc.learn_tree(table, method="qtree", forbidden=ruled_out)


def test_dry_readings_count_as_a_tenth_of_the_least_flow():
    table = simulated(missing=0.1)[1]
    dry = table.mask(table < 0.5, 0)
    floored = dry.mask(dry == 0, dry[dry > 0].min() / 10, axis=1)
    with np.errstate(divide="ignore"):
        logs = np.log(dry)
    for found in (tc.learn_tree(dry), tc.learn_tree(logs, scale="log")):
        assert found.n_floored == (dry == 0).sum().sum()
        assert_allclose(found.weights, tc.learn_tree(floored).weights)


def test_few_rows_come_with_the_support_of_each_edge():
    table = simulated(4, 200)[1]
    assert tc.learn_tree(table).support is None
    shaky = tc.learn_tree(table[:199])
    assert "support" in repr(shaky)
    assert shaky.support == pytest.approx(edge_support(table[:199], rng=1).support, abs=0.15)
    assert_array_equal(shaky.support, tc.learn_tree(table[:199]).support)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(b=1.0), {}, "'b' is constant"),
        (lambda t: t.assign(b=np.nan), {}, "'b' has no values"),
        (lambda t: t.assign(b=0.0), {}, "'b' is never positive"),
        (lambda t: t.assign(b=t.b.mask(t.index == 3, np.inf)), {}, "'b' holds infinity"),
        (lambda t: t.assign(b=t.b.mask(t.index == 3, -9999)), {}, "'b' goes down to -9999"),
        (lambda t: t.assign(b="x"), {}, "'b' must hold numbers"),
        (lambda t: t.reset_index(), {}, "'index' counts rows"),
        (lambda t: t.assign(year=1990 + t.index // 40), {}, "'year' counts rows or years"),
        (lambda t: np.log(t) / 3 + 9 - np.log(t[::-1].to_numpy()) / 3, {}, "look like logarithms"),
        (lambda t: t * 1000, {"scale": "log"}, "too large to be logarithms"),
        (lambda t: t[:40], {}, "at least 41"),
        (lambda t: t[["a"]], {}, "2 or more"),
        (lambda t: np.ones((50, 20_001)), {}, "limit of 20,000"),
        (lambda t: t, {"root": "z"}, "in root, there is no column 'z'"),
        (lambda t: t, {"forbidden": ["ab"]}, r"\(source, target\) pairs"),
        (lambda t: t, {"method": "dag"}, "method must be"),
        (lambda t: t, {"n_resamples": 10**8 + 1}, "n_resamples"),
    ],
)
def test_unusable_input_is_refused_by_name(change, options, message):
    with pytest.raises(tc.TailCausalError, match=message):
        tc.learn_tree(change(simulated()[1]), **options)


def test_a_given_graph_is_refused_if_it_has_a_cycle_or_an_edge_without_rows():
    table = simulated()[1]
    with pytest.raises(tc.TailCausalError, match="cycle through 'a', 'c' and 'b'"):
        tc.MaxLinearNetwork.fit(table, [("a", "c"), ("c", "b"), ("b", "a")])
    apart = table.assign(a=table.a[:500], b=table.b[500:])
    with pytest.raises(tc.TailCausalError, match="between 'a' and 'b' has no row"):
        tc.MaxLinearNetwork.fit(apart, [("a", "b")])


def daily_flows(days=6000):
    """Storms that pass down a chain a day apart and drain slowly, in a wet and a dry season."""
    rng = np.random.default_rng(0)
    season = np.exp(0.5 * np.sin(np.arange(days) * 2 * np.pi / 365.25))
    rain = season * (rng.random((4, days)) < 0.05) / rng.exponential(size=(4, days)) ** 0.7
    flows = 10 + 100 * lfilter([1], [1, -0.6], rain)
    for node in range(1, 4):
        flows[node] = np.maximum(flows[node], 0.9 * np.roll(flows[node - 1], 1))
    flows *= np.exp(rng.normal(0, 0.05, flows.shape))
    return pd.DataFrame(flows.T, pd.date_range("2000-01-01", periods=days), list("abcd"))


def test_events_of_daily_series_give_the_river():
    floods = events(daily_flows(), window=5)
    assert tc.learn_tree(floods).edges == [("a", "b"), ("b", "c"), ("c", "d")]
    assert tc.learn_tree(events(daily_flows())).edges == [("a", "b"), ("b", "c"), ("c", "d")]
    assert np.diff(floods.index).min() > np.timedelta64(5, "D")
    assert edge_support(floods, n_resamples=5).n_events == len(floods)


@pytest.mark.parametrize("window", [1, 4, 30])
def test_events_agree_with_numpy(window):
    table = simulated(3, 500, missing=0.3)[1].to_numpy().round()
    assert_array_equal(events(table, window=window), oracle.events(table, window))
    assert_array_equal(events(-table, window=window, tail="lower"), oracle.events(table, window))


def test_events_count_time_and_not_rows():
    flows = daily_flows(1000)
    flows[np.random.default_rng(0).random(1000) < 0.2] = np.nan
    expected = events(flows, window=3)
    pd.testing.assert_frame_equal(events(flows.dropna()[::-1], window=3), expected)
    as_columns = events({"day": flows.index.to_numpy(), **flows.to_dict("list")}, window=3)
    assert_array_equal(as_columns["peak"], expected.index)


def test_support_resamples_whole_events():
    table = simulated(8, 100, noise=0.3)[1]
    repeated, options = table.loc[table.index.repeat(10)], {"method": "correlation", "rng": 0}
    honest = edge_support(table, **options).values
    labelled = edge_support(repeated, events=repeated.index.astype(str), **options)
    by_row = edge_support(repeated, **options).values
    assert labelled.n_events == 100
    assert np.abs(labelled.values - honest).sum() < np.abs(by_row - honest).sum() / 2
    assert labelled.values.sum() == pytest.approx(7)
    assert edge_support(daily_flows(), n_resamples=2).n_events < 1500


def test_recovery_figures_agree_with_their_definitions():
    found = compare([(0, 1), (2, 1), (2, 3)], nx.DiGraph([("0", "1"), ("1", "2"), ("2", "3")]))
    assert (found.wrong, found.missed) == (((2, 1),), (("1", "2"),))
    assert (found.fdr, found.tpr, found.nshd) == pytest.approx((1 / 3, 2 / 3, 1 / 6))
    assert (found.reach_fdr, found.reach_tpr, found.reach_nshd) == pytest.approx(
        (1 / 3, 1 / 3, 4 / 9)
    )
    assert compare([], []).nshd == 0
    graphs = [tc.simulate.random_network(150, kind="dag", rng=seed).edges for seed in (0, 1)]
    found = compare(*graphs)
    assert (found.wrong_edges, found.reach_wrong_edges) == oracle.wrong_edges_and_paths(*graphs)


def test_the_factor_fit_agrees_with_numpy_and_finds_the_loadings():
    loadings = np.array(
        [[0.8, 0.6, 0.1, 0.1, 0], [0.1, 0.3, 0.8, 0.2, 0.3], [0.1, 0.1, 0.1, 0.7, 0.7]]
    )
    table = tc.networks.MaxLinearFactorModel(loadings).sample(9000, noise=0.1, missing=0.02, rng=0)
    model = tc.networks.MaxLinearFactorModel.fit(table, 3)
    assert model.n == np.isfinite(table).all(axis=1).sum()
    assert_allclose(model.loadings, oracle.factor_loadings(table, 3))
    assert_allclose(model.loadings[np.argsort(model.loadings.argmax(1))], loadings, atol=0.1)


def test_shared_rows_far_from_their_columns_mean_keep_their_correlation():
    x, noise = 1e-4 * np.random.default_rng(0).normal(size=(2, 400))
    y = x + noise
    x[:200], y[:200] = 100, np.nan
    costs = edge_costs(np.column_stack([x, y]), method="correlation", scale="log")
    assert -costs[0, 1] == pytest.approx(np.corrcoef(x[200:], y[200:])[0, 1])
