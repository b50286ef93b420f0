"""Every public function of the subject, for the sweep over sizes, containers and kinds of data."""

from functools import partial

import numpy as np
from scipy import stats

import tailcausal as tc
from benches.direction import numpy_versions as plain
from benches.direction.targets import LEVELS, loop_over_pairs, same_coefficients
from benches.harness import Workload, close

IN_TIME_ORDER = tuple(kind for kind in Workload.kinds if kind not in ("sorted", "reversed"))
CHAIN = np.eye(4, k=1) * 0.5


def pair(n, rng):
    x, noise = 1 + rng.pareto(3, (2, n))
    return {"x": x, "y": 0.5 * x + noise}


def confounded(n, rng):
    h = rng.random(n)
    return {name: values * (1 + h) for name, values in pair(n, rng).items()} | {"h": h}


def columns(width):
    def make(n, rng):
        table = rng.standard_t(3, (width, n))
        table[1::2] += 0.5 * table[::2]
        return {f"c{place:02}": values for place, values in enumerate(table)}

    return make


def on_pair(name, peer, agree=None, *, make=pair, given=None, label="NumPy", **details):
    """Describe a function of x and y. ``given`` makes its options from the number of rows."""
    subject, function = name.split(",")[0].split(".")

    def ours(table):
        options = given(len(table["x"])) if given else {}
        return getattr(getattr(tc, subject), function)("x", "y", data=table, **options)

    peers = {label: lambda table: peer(*table.values())}
    return Workload(name, make, ours, peers, agree or close(), **details)


def field(name, check=None):
    return lambda ours, theirs: (check or close())(getattr(ours, name), theirs)


def same_test(ours, theirs):
    return close()(ours.statistic, theirs[0]) and abs(ours.pvalue - theirs[1]) < 0.03


def window(n):
    return {"window": min(n // 2, 5000), "stride": max(n // 500, 1)}


def block(n):
    return {"block_length": int(n**0.5), "n_resamples": 199}


def hill_k(n):
    return int(n**0.6)


def strategy(x, y):
    x, y = plain.complete(x, y)
    sorted_rows = (np.diff(x) >= 0).all() or (np.diff(x) <= 0).all()
    tails = None if sorted_rows else plain.hoga(x, y, hill_k(len(x)))
    return *plain.permutation_test(*plain.tail_levels(x, y)), tails


def same_order(ours, theirs):
    return [ours.matrix.names.index(name) for name in ours.order] == theirs


def same_medians(ours, theirs):
    spreads = [np.median(np.abs(table), axis=1) for table in (list(ours.data.values()), theirs)]
    return close(rtol=10 / np.sqrt(theirs.shape[1]))(*spreads)


def rows_only(name, ours, peer, agree, sizes):
    """Describe a simulation, which takes only a number of rows."""
    return Workload(
        name,
        lambda n, rng: {"rows": np.empty(n, bool)},
        lambda table: ours(len(table["rows"])),
        {"NumPy": lambda table: peer(len(table["rows"]))},
        agree,
        sizes,
        kinds=(),
        containers=(),
    )


def ladder(n):
    return [int(n**power) for power in (0.3, 0.4, 0.5, 0.6)]


TABLES = {"matrix": True, "sizes": (10**3, 10**5, 10**6)}
LONG = {"sizes": (10**7,), "kinds": (), "containers": ()}

WORKLOADS = [
    on_pair(
        "direction.causal_direction",
        lambda x, y: stats.spearmanr(*plain.complete(x, y)),
        lambda ours, theirs: ours.evidence["p_dependence"] < 0.05 and theirs.pvalue < 0.05,
        label="scipy.stats.spearmanr",
        peer_rows=10**6,
        goal=1 / 3,
    ),
    on_pair("direction.ctc", plain.ctc),
    on_pair(
        "direction.lag_profile",
        partial(plain.lag_profile, max_lag=10),
        same_coefficients,
    ),
    on_pair(
        "direction.rolling_ctc",
        lambda x, y: plain.rolling(x, y, **window(len(x))),
        same_coefficients,
        given=window,
        kinds=IN_TIME_ORDER,
    ),
    on_pair(
        "direction.ctc_interval",
        lambda x, y: plain.interval(x, y, *block(len(x)).values()),
        field("interval_asymmetry", close(atol=0.08)),
        given=lambda n: block(n) | {"rng": 0},
        sizes=(10**3, 10**5),
        kinds=IN_TIME_ORDER,
    ),
    on_pair(
        "direction.adjusted_ctc",
        plain.adjusted_ctc,
        partial(same_coefficients, atol=1e-3),
        make=confounded,
        given=lambda n: {"confounders": "h"},
        label="scipy.optimize.minimize",
        varied=("x", "y"),
    ),
    on_pair(
        "direction.independence_test",
        plain.published_ctc,
        field("ctc"),
    ),
    on_pair(
        "direction.confounder_test",
        lambda x, y: min(plain.published_coefficients(x, y)),
        field("ctc"),
    ),
    on_pair(
        "direction.causality_test",
        lambda x, y: plain.permutation_test(*plain.tail_levels(x, y)),
        same_test,
        given=lambda n: {"rng": 0},
    ),
    on_pair(
        "direction.published_strategy",
        strategy,
        same_test,
        given=lambda n: {"rng": 0, "hill_k": hill_k(n)},
        kinds=tuple(kind for kind in Workload.kinds if kind != "zeros"),
    ),
    on_pair("direction.lingam_direction", plain.lingam, field("statistic", close(1e-6))),
    on_pair(
        "margins.survival_copula",
        partial(plain.copula_grid, size=len(LEVELS)),
        given=lambda n: {"u": LEVELS, "v": LEVELS, "grid": True},
        peer_rows=10**6,
    ),
    on_pair(
        "margins.tail_index_test",
        lambda x, y: plain.hoga(x, y, hill_k(len(x))),
        field("statistic", close(rtol=0.3)),
        given=lambda n: {"k": hill_k(n)},
        kinds=IN_TIME_ORDER,
    ),
    Workload(
        "margins.hill, k given",
        pair,
        lambda table: tc.margins.hill("x", data=table, k=hill_k(len(table["x"]))).shape,
        {"NumPy": lambda table: plain.hill(table["x"], hill_k(len(table["x"])))},
    ),
    Workload(
        "margins.hill, k chosen",
        pair,
        lambda table: tc.margins.hill("x", data=table).k,
        {"NumPy": lambda table: plain.hill_k(table["x"])},
        peer_rows=10**5,
    ),
    Workload(
        "direction.ctc_matrix, 20 columns",
        columns(20),
        tc.direction.ctc_matrix,
        {"NumPy": plain.matrix},
        field("values"),
        **TABLES,
    ),
    Workload(
        "direction.causal_order, 20 columns",
        columns(20),
        partial(tc.direction.causal_order, tail="upper"),
        {"NumPy": plain.causal_order},
        same_order,
        **TABLES,
    ),
    Workload(
        "direction.screen, 12 columns",
        columns(12),
        tc.direction.screen,
        {"a loop of causal_direction": loop_over_pairs},
        field("statistic"),
        peer_rows=10**5,
        **TABLES,
    ),
    Workload(
        "direction.ctc_matrix, 4 columns",
        columns(4),
        tc.direction.ctc_matrix,
        {"NumPy": plain.matrix},
        field("values"),
        matrix=True,
        **LONG,
    ),
    Workload(
        "direction.causal_order, 4 columns",
        columns(4),
        partial(tc.direction.causal_order, tail="upper"),
        {"NumPy": plain.causal_order},
        same_order,
        matrix=True,
        **LONG,
    ),
    Workload(
        "direction.screen, 2 columns",
        columns(2),
        tc.direction.screen,
        {},
        matrix=True,
        **LONG,
    ),
    on_pair(
        "direction.ctc_interval, 19 resamples",
        lambda x, y: plain.interval(x, y, block(len(x))["block_length"], 19),
        field("interval_asymmetry", close(atol=0.08)),
        given=lambda n: block(n) | {"n_resamples": 19, "rng": 0},
        peer_rows=10**6,
        **LONG,
    ),
    rows_only(
        "direction.choose_k, 50 runs",
        lambda n: tc.direction.choose_k(n, ks=ladder(n), n_resamples=50, rng=0),
        lambda n: plain.choose_k(n, ladder(n), 50),
        field("wrong", close(atol=0.2)),
        (10**3, 10**5),
    ),
    rows_only(
        "simulate.linear_scm, 4 nodes",
        partial(tc.simulate.linear_scm, CHAIN, rng=0),
        partial(plain.linear_scm, CHAIN),
        same_medians,
        (10**3, 10**5, 10**7),
    ),
]
