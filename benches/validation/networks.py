"""Accuracy of the network methods: ``python -m benches.validation.networks [STUDY ...]``.

The studies on rivers need the public data, through TAILCAUSAL_DATA. Every study is seeded.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import tailcausal as tc

RIVERS = ("danube", "lower_colorado", "lower_colorado_150", "middle_colorado", "upper_colorado")
METHODS = ("correlation", "qtree", "qtree-auto", "pooled")


def river(name):
    """Return a river's flows and its true edges."""
    folder = Path(os.environ["TAILCAUSAL_DATA"], "rivers")
    edges = pd.read_csv(folder / f"{name}_edges.csv", dtype=str)
    return pd.read_csv(folder / f"{name}.csv"), list(edges.itertuples(index=False, name=None))


def held_out(network, fitted, unseen, *, large_only=True, hidden=0.0):
    """Predict each station from the others. Return the median log error and the 90% coverage.

    With ``large_only``, only where a neighbour is above its 0.8 quantile in the fitted rows.
    ``hidden`` is the share of the other cells that are blanked too.
    """
    unseen, random = np.asarray(unseen), np.random.default_rng(0)
    is_large = unseen > np.nanquantile(fitted, 0.8, axis=0)
    neighbours = (network.weights + network.weights.T) > 0
    errors, covered = [], []
    for node, near in enumerate(neighbours):
        rows = unseen[
            ~np.isnan(unseen[:, node]) & (is_large[:, near].any(axis=1) | (not large_only))
        ]
        truth = rows[:, node].copy()
        rows[:, node] = np.nan
        rows[random.random(rows.shape) < hidden] = np.nan
        low, median, high = (network.predict(rows, quantile=q)[:, node] for q in (0.05, 0.5, 0.95))
        errors.append(np.abs(np.log(median / truth)))
        covered.append((low * (1 - 1e-9) <= truth) & (truth <= high * (1 + 1e-9)))
    return np.median(np.concatenate(errors)), np.concatenate(covered).mean()


def quantile_errors(network, flows):
    """Return the median station's relative error of the simulated 0.9 and 0.99 quantiles."""
    simulated = np.quantile(network.sample(100_000, rng=0), [0.9, 0.99], axis=0)
    return np.median(np.abs(simulated / np.nanquantile(flows, [0.9, 0.99], axis=0) - 1), axis=1)


def dag_recovery(runs, *, nodes=10, rows=1000, noise=0.0, missing=0.0):
    """Return the mean precision and recall against the minimal DAG."""
    figures = []
    for run in range(runs):
        truth = tc.simulate.random_network(nodes, kind="dag", rng=run)
        data = truth.sample(rows, noise=noise, missing=missing, rng=run)
        found = tc.networks.compare(tc.learn_dag(data), truth.minimal_edges())
        figures.append((1 - found.fdr, found.tpr))
    return np.mean(figures, axis=0)


def tree_recovery(nodes, rows, noise, runs):
    """Return the share of true edges that the default finds, and that its costs alone do."""
    shares = []
    for run in range(runs):
        truth = tc.simulate.random_network(nodes, rng=run)
        data = truth.sample(rows, noise=noise, rng=run)
        graphs = tc.learn_tree(data), tc.networks.arborescence(tc.networks.edge_costs(data))
        shares.append([tc.networks.compare(graph, truth).tpr for graph in graphs])
    return np.mean(shares, axis=0)


def unrelated(kind, rows, nodes, random):
    """Return independent columns of one kind."""
    values = 1 / random.exponential(size=(rows, nodes))
    if kind == "90% zeros":
        return values * (random.random(values.shape) < 0.1)
    if kind == "30% missing":
        return np.where(random.random(values.shape) < 0.3, np.nan, values)
    if kind == "rounded":
        return np.ceil(values)
    if kind in ("persistent", "persistent, dated"):
        values = lfilter([1], [1, -0.95], np.sqrt(values), axis=0)
    if kind == "seasonal, dated":
        values = values * np.exp(np.sin(np.arange(rows) * 2 * np.pi / 365.25))[:, None]
    if kind == "trending, dated":
        values = values * np.exp(np.linspace(0, 2, rows))[:, None]
    if kind.endswith("dated"):
        return pd.DataFrame(values, pd.date_range("2000-01-01", periods=rows))
    return values


UNRELATED = (
    "Fréchet",
    "90% zeros",
    "30% missing",
    "rounded",
    "persistent",
    "persistent, dated",
    "seasonal, dated",
    "trending, dated",
)


def share_with_no_edge(kind, rows, nodes, runs, learner=tc.learn_tree):
    random = np.random.default_rng([rows, nodes])
    tables = (unrelated(kind, rows, nodes, random) for _ in range(runs))
    return np.mean([not learner(table, scale="measured").edges for table in tables])


def share_of_strays_joined(rows, count, runs):
    random, joined = np.random.default_rng(count), 0
    for _ in range(runs):
        tree = tc.simulate.random_network(20, rng=random).sample(rows, noise=0.1, rng=random)
        table = np.hstack([tree, unrelated("", rows, count, random)])
        # This finds the edges of learn_tree, without the 200 resamples that it adds for few rows.
        edges = tc.networks.edge_support(table, n_resamples=1, rng=0).edges
        joined += len({node for edge in edges for node in edge if node >= 20})
    return joined / count / runs


def root_cause_rate(network, runs):
    """Return how often a source that is set far out is ranked first."""
    random, found = np.random.default_rng(0), 0
    paths = tc.tropical.kleene_star(network.weights, semiring="max-times")
    for _ in range(runs):
        sources = network.scales * random.exponential(size=len(paths)) ** (-1 / network.alpha)
        cause = random.integers(len(paths))
        rare = network.scales[cause] * (-np.log1p(-1e-3)) ** (-1 / network.alpha)
        sources[cause] = max(3 * (sources * paths[:, cause]).max(), rare)
        event = tc.tropical.matmul(sources, paths, semiring="max-times")
        event *= np.exp(random.normal(0, network.noise / np.sqrt(2), len(event)))
        with warnings.catch_warnings(action="ignore"):
            found += network.root_causes(event).sources[0] == network.names[cause]
    return found / runs


def trees():
    yield "River", "Edges", *METHODS, "DAG learner, found"
    for name in RIVERS:
        flows, truth = river(name)
        learned = (tc.learn_tree(flows, method=method, rng=0) for method in METHODS)
        missed = [len(tc.networks.compare(tree, truth).missed) for tree in learned]
        yield (
            name,
            len(truth),
            *missed,
            f"{tc.networks.compare(tc.learn_dag(flows), truth).tpr:.0%}",
        )


def prediction():
    yield "River", "Error", "Coverage", "Halves swapped", "Learned tree", "All rows", "Half hidden"
    for name in RIVERS:
        flows, truth = river(name)
        even, odd = flows[::2], flows[1::2]
        network = tc.MaxLinearNetwork.fit(even, truth)
        error, coverage = held_out(network, even, odd)
        variants = (
            held_out(tc.MaxLinearNetwork.fit(odd, truth), odd, even),
            held_out(tc.learn_tree(even), even, odd),
            held_out(network, even, odd, large_only=False),
            held_out(network, even, odd, large_only=False, hidden=0.5),
        )
        yield name, f"{error:.2f}", f"{coverage:.0%}", *(f"{found[1]:.0%}" for found in variants)


def samples():
    yield "River", "0.9 quantile", "0.99 quantile"
    for name in RIVERS:
        flows, _ = river(name)
        yield name, *(f"{error:.1%}" for error in quantile_errors(tc.learn_tree(flows), flows))


def causes():
    yield "Network", "Ranked first"
    yield "danube", f"{root_cause_rate(tc.MaxLinearNetwork.fit(*river('danube')), 2000):.1%}"


def dags():
    yield "Nodes", "Rows", "Noise", "Missing", "Precision", "Recall"
    cases = [(10, 1000, noise, 0) for noise in (0, 0.1, 0.3)]
    for case in [*cases, (30, 1000, 0.3, 0), (10, 200, 0.3, 0), (10, 1000, 0.3, 0.2)]:
        figures = dag_recovery(
            300, **dict(zip(("nodes", "rows", "noise", "missing"), case, strict=True))
        )
        yield *case, *(f"{figure:.3f}" for figure in figures)


def false_edges():
    sizes = ((200, 2), (1000, 10), (1000, 50), (4000, 10))
    yield "Columns", *(f"{rows:,} x {nodes}" for rows, nodes in sizes)
    for kind in UNRELATED:
        yield kind, *(f"{share_with_no_edge(kind, *size, 300):.1%}" for size in sizes)


def forests():
    yield "Nodes", "Rows", "Noise", "Default", "With no test of dependence"
    cases = (10, 200, 0.1), (10, 1000, 0), (30, 1000, 0.3), (100, 1000, 0.2), (30, 300, 0.3)
    for case in (*cases, (20, 100, 0.3), (20, 50, 0.1)):
        yield *case, *(f"{share:.1%}" for share in tree_recovery(*case, 100))


def strays():
    sizes = (50, 100, 1000)
    yield "Unrelated columns beside a tree of 20", *(f"{rows:,} rows" for rows in sizes)
    for count in (1, 5, 20):
        yield count, *(f"{share_of_strays_joined(rows, count, 400):.1%}" for rows in sizes)


STUDIES = (trees, prediction, samples, causes, dags, false_edges, strays, forests)

if __name__ == "__main__":
    for study in STUDIES:
        if study.__name__ in (sys.argv[1:] or [study.__name__]):
            print(f"\n{study.__name__}\n")
            for place, row in enumerate(study()):
                print("|", " | ".join(map(str, row)), "|", flush=True)
                if place == 0:
                    print("|---" * len(row) + "|")
