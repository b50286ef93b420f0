"""Networks beside vectorised NumPy and networkx."""

from functools import cache, partial

import networkx as nx
import numpy as np

import tailcausal as tc
from benches.harness import Line, Workload, close
from benches.networks import numpy_learning as learning
from benches.networks.numpy_inference import Network

NUMPY, WITH_NETWORKX = "NumPy", "NumPy with networkx"
WAYS = {
    "matrix": ("NumPy on the matrix of paths", "_by_matrix", 10),
    "edges": ("NumPy along the edges, as ours", "", 2),
}


@cache
def truth(nodes, kind="tree"):
    return tc.simulate.random_network(nodes, kind=kind, rng=nodes)


def floods(rows, nodes, kind="tree", **options):
    return truth(nodes, kind).sample(rows, **{"noise": 0.1, "rng": 0} | options)


@cache
def fitted(nodes):
    return tc.MaxLinearNetwork.fit(floods(2000, nodes, rng=1), truth(nodes).edges)


def mostly_same_edges(ours, theirs):
    """Methods that differ, or that settle ties in another way, differ in a few edges."""
    return tc.networks.compare(ours, theirs).fdr <= 0.35


def same_cells(share):
    return lambda ours, theirs: np.isclose(ours, theirs, 1e-4, equal_nan=True).mean() >= share


def same_law(ours, theirs):
    return np.abs(np.log(np.median(ours, axis=0) / np.median(theirs, axis=0))).mean() < 0.1


def arborescence(nodes):
    costs = np.random.default_rng(0).random((nodes, nodes))
    ours, theirs = partial(tc.networks.arborescence, costs), partial(learning.arborescence, costs)
    return Line(f"arborescence, d = {nodes}", ours, {"networkx": theirs}, list.__eq__, 5000)


def tree_against_qtree(nodes):
    data = floods(1000, nodes)
    peers = {f"one QTree in {WITH_NETWORKX}": lambda: learning.tree(np.log(data), "qtree")}

    def agree(_, theirs):
        return tc.learn_tree(data, method="qtree").edges == theirs

    name = f"learn_tree with its model, n = 1,000, d = {nodes}"
    return Line(name, partial(tc.learn_tree, data), peers, agree, 100)


def tree_against_scores(nodes):
    data = floods(1000, nodes)
    peers = {"the pooled scores alone in NumPy": lambda: learning.costs(np.log(data), "pooled")}

    def agree(_, theirs):
        return np.allclose(tc.networks.edge_costs(data), theirs)

    name = f"learn_tree with its model, n = 1,000, d = {nodes}"
    return Line(name, partial(tc.learn_tree, data), peers, agree, 4)


def first_prediction(rows):
    """A network calibrates itself on first use, which no peer does."""
    data, edges = floods(rows, 10), truth(10).edges
    name = f"MaxLinearNetwork.fit and its first prediction, n = {rows:,}, d = 10"
    return Line(name, lambda: tc.MaxLinearNetwork.fit(data, edges).predict(data[0]), {})


def autotuning():
    """On a table of the Danube's size. The peer is timed on 20 of the 9,000 fits."""
    data, random = floods(428, 31), np.random.default_rng(0)

    def some_fits():
        subsamples = (random.permutation(data)[:321] for _ in range(20))
        return [learning.tree(np.log(rows), "qtree") for rows in subsamples][-1]

    ours = partial(tc.learn_tree, data, method="qtree-auto", rng=0)
    name, peers = "auto-tuned QTree, n = 428, d = 31", {WITH_NETWORKX: some_fits}
    return Line(name, ours, peers, lambda a, b: tc.networks.compare(a, b).tpr > 0.5, 100, 20 / 9000)


def partly_seen(nodes, kind, seen):
    event = floods(1, nodes, kind, noise=0)[0]
    event[np.random.default_rng(0).permutation(nodes)[seen:]] = np.nan
    return event


def conditional_draws(kind, way):
    network, event = truth(1000, kind), partly_seen(1000, kind, 100)
    peer, suffix, goal = WAYS[way]
    ours = partial(network.sample_given, event, 1000, rng=0)
    peers = {peer: partial(getattr(Network(network), f"sample_given{suffix}"), event, 1000)}
    name = f"1,000 conditional draws, a {kind} of 1,000, 100 seen"
    return Line(name, ours, peers, same_law, goal)


def explanations(is_fitted, way):
    network = fitted(100) if is_fitted else truth(100)
    rows, (peer, suffix, goal) = floods(10**5, 100, noise=0.1 * is_fitted), WAYS[way]
    peers = {peer: partial(getattr(Network(network), f"explain{suffix}"), rows)}
    name = f"explain, 100,000 rows x 100 nodes, {'fitted to noisy rows' if is_fitted else 'exact'}"
    agree = same_cells(0.95 if is_fitted else 1)
    return Line(name, partial(network.explain, rows), peers, agree, goal)


def closed_form(name, nodes):
    network = truth(nodes, "dag")
    peer = Network(network)
    if name == "spectral_measure":
        ours, theirs = lambda: network.spectral_measure()[0], lambda: peer.shares().sum(axis=1)
    else:
        ours, theirs = getattr(network, name), getattr(peer, name)
    return Line(f"{name}, d = {nodes:,}", ours, {NUMPY: theirs})


def root_causes():
    network, event = truth(1000), partly_seen(1000, "tree", 500)

    def agree(ours, theirs):
        return np.allclose(ours.probability, theirs[list(ours.sources)])

    peers = {NUMPY: partial(Network(network).cause_probabilities, event)}
    return Line("root_causes, d = 1,000", partial(network.root_causes, event), peers, agree)


def counterfactual():
    network, event = truth(100), partly_seen(100, "tree", 20)
    ours = partial(network.counterfactual, event, {0: 50.0}, 10**4, rng=0)
    peers = {NUMPY: partial(Network(network).counterfactual, event, 0, 50.0, 10**4)}
    return Line("counterfactual, 10,000 draws, d = 100", ours, peers, same_law)


def intervention():
    network = truth(1000)
    graph = network.to_networkx()

    def cut():
        changed = graph.copy()
        changed.remove_edges_from(list(graph.in_edges(5)))
        return changed

    ours, peers = partial(network.intervene, {5: 1.0}), {"networkx": cut}
    return Line("intervene, d = 1,000", ours, peers, lambda a, b: a.edges == list(b.edges))


def exact_prediction():
    network, rows = truth(100), floods(50, 100, noise=0, missing=0.3)
    peers = {"1,000 draws a row in NumPy": partial(Network(network).predict_by_sampling, rows)}
    return Line("predict, exact, 50 rows x 100", partial(network.predict, rows), peers, same_law)


def independence():
    """The peer tests d-separation, which implies the independence that ours tests."""
    network, given = truth(1000, "dag"), set(range(2, 100))
    ours = partial(network.independent, 0, 1, given, level="dag")
    peers = {"networkx": partial(nx.is_d_separator, network.to_networkx(), 0, 1, given)}
    return Line("independent, d = 1,000", ours, peers, lambda a, b: a.independent >= b)


def comparison():
    graphs = truth(1000).edges, tc.simulate.random_network(1000, rng=1).edges

    def agree(ours, theirs):
        return (ours.wrong_edges, ours.reach_wrong_edges) == theirs

    peers = {"networkx": partial(learning.wrong_edges_and_paths, *graphs)}
    return Line("compare, d = 1,000", partial(tc.networks.compare, *graphs), peers, agree)


def random_network():
    ours = partial(tc.simulate.random_network, 10**4, rng=0)
    peers = {"networkx": partial(nx.gn_graph, 10**4, lambda _: 1, seed=0)}
    return Line("random_network, d = 10,000", ours, peers, lambda a, b: len(a.edges) == b.size())


CLOSED_FORMS = ("marginal_scales", "tail_dependence", "spectral_measure", "minimal_edges")
SIZED = (arborescence, tree_against_qtree, tree_against_scores)
TARGETS = [
    *(partial(line, nodes) for line in SIZED for nodes in (100, 300)),
    *(partial(first_prediction, rows) for rows in (10**3, 10**5)),
    autotuning,
    *(partial(conditional_draws, kind, way) for kind in ("tree", "dag") for way in WAYS),
    *(partial(explanations, is_fitted, way) for is_fitted in (False, True) for way in WAYS),
    *(partial(closed_form, name, nodes) for name in CLOSED_FORMS for nodes in (30, 1000)),
    root_causes,
    counterfactual,
    intervention,
    exact_prediction,
    independence,
    comparison,
    random_network,
]

WIDTH = 10
LONG = {"width": 3, "sizes": (10**7,), "kinds": (), "containers": ()}
"""Ten million rows, of fewer columns."""


def workload(name, ours, theirs, agree=None, *, kind="tree", missing=0.0, width=WIDTH, **settings):
    """Time a function of a whole table, whose columns are named by their positions."""

    def make(rows, random):
        columns = floods(rows, width, kind, missing=missing, rng=random).T
        return {str(node): column for node, column in enumerate(columns)}

    name += "" if width == WIDTH else f", {width} columns"
    settings = {"sizes": (10**3, 10**5, 10**6), "matrix": True} | settings
    return Workload(name, make, ours, {NUMPY: theirs}, agree or close(1e-5, 1e-9), **settings)


def tree_workload(method, **settings):
    return workload(
        f"learn_tree, {method}",
        partial(tc.learn_tree, method=method, scale="measured"),
        lambda table: (
            learning.fit(y := learning.logs(table), edges := learning.tree(y, method)) and edges
        ),
        mostly_same_edges,
        **settings,
    )


def learning_workloads(peer_rows, width=WIDTH, **settings):
    """Only the peer that fits a given graph is quick enough to be timed beyond ``peer_rows``."""
    settings |= {"width": width, "peer_rows": peer_rows}
    edges = truth(width).edges
    return [
        *(tree_workload(method, **settings) for method in ("pooled", "qtree", "correlation")),
        workload(
            "learn_dag",
            partial(tc.learn_dag, scale="measured"),
            lambda table: learning.dag(learning.logs(table)),
            mostly_same_edges,
            kind="dag",
            **settings,
        ),
        workload(
            "edge_costs",
            partial(tc.networks.edge_costs, scale="measured"),
            lambda table: learning.costs(learning.logs(table), "pooled"),
            same_cells(0.9),
            **settings,
        ),
        workload(
            "MaxLinearNetwork.fit",
            lambda table: tc.MaxLinearNetwork.fit(table, edges, scale="measured").edge_weights,
            lambda table: np.exp(learning.fit(learning.logs(table), edges)[0]),
            **settings | {"peer_rows": None},
        ),
        workload(
            "MaxLinearFactorModel.fit",
            lambda table: tc.networks.MaxLinearFactorModel.fit(table, min(width, 4)).loadings,
            partial(learning.factor_loadings, count=min(width, 4)),
            close(atol=0.01),
            **settings,
        ),
        workload(
            "events",
            lambda table: np.asarray(tc.networks.events(table, window=3)),
            partial(learning.events, window=3),
            **settings,
        ),
    ]


@cache
def prepared(network):
    return Network(network())


def method_workload(name, network, peer, agree=None, **settings):
    def ours(table):
        return getattr(network(), name)(table)

    def theirs(table):
        return peer(prepared(network), table)

    same = agree or close(1e-5, 1e-9)
    return workload(name, ours, theirs, lambda a, b: same(np.asarray(a, float), b), **settings)


WET = ("sorted", "reversed", "missing", "float32", "strided")
COMPLETE = ("sorted", "reversed", "tied", "zeros", "float32", "strided")
exact, noisy = partial(truth, WIDTH), partial(fitted, WIDTH)
WORKLOADS = [
    *learning_workloads(10**5),
    *learning_workloads(10**6, **LONG),
    workload(
        "edge_support",
        lambda table: (
            tc.networks.edge_support(table, scale="measured", n_resamples=20, rng=0).values
        ),
        lambda table: learning.support(learning.logs(table), "pooled", 20),
        lambda ours, theirs: np.abs(ours - theirs).mean() < 0.1,
        sizes=(10**3, 10**4),
    ),
    method_workload("predict", noisy, Network.predict, same_cells(0.999), missing=0.1, kinds=WET),
    method_workload("explain", noisy, Network.explain, same_cells(0.7)),
    method_workload("cdf", exact, Network.cdf),
    method_workload(
        "tail_dependence_function", exact, Network.tail_dependence_function, kinds=COMPLETE
    ),
    Workload(
        "sample",
        lambda rows, _: {"rows": np.empty(rows)},
        lambda table: exact().sample(len(table["rows"]), rng=0),
        {NUMPY: lambda table: prepared(exact).sample(len(table["rows"]))},
        same_law,
        sizes=(10**3, 10**5, 10**6),
        kinds=(),
        containers=(),
    ),
]

THREADED = {
    "learn_tree": lambda: partial(tc.learn_tree, floods(2000, 500)),
    "auto-tuned QTree": lambda: partial(tc.learn_tree, floods(428, 31), method="qtree-auto", rng=0),
    "edge_support": lambda: partial(tc.networks.edge_support, floods(1000, 40), rng=0),
    "explain": lambda: partial(fitted(100).explain, floods(200_000, 100)),
    "predict": lambda: partial(fitted(100).predict, floods(100_000, 100, missing=0.2)),
}
