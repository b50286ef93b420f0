"""Tail effects beside point estimates pieced together from scikit-learn, NumPy and SciPy.

Those fit one threshold and give no interval, so agreement is statistical: the arms' quantiles
must be close. The published methods and the scoring of profiles agree to their tolerances.
"""

from functools import cache, partial
from operator import methodcaller

import numpy as np
from scipy import stats

import tailcausal as tc
from benches import effects_peers as peers
from benches.harness import Line, Workload, close

LEVEL = 0.999
PIECED = "scikit-learn, NumPy and SciPy"
COVARIATES = [f"x{place}" for place in range(1, 6)]
DOSES = [-1, -0.5, 0, 0.5, 1]


def study(n, rng):
    return tc.simulate.treatment_design("C5", n, rng=rng).data


def one_covariate(n, rng):
    return tc.simulate.treatment_design("H2", n, rng=rng).data


def doses(n, rng):
    x = rng.normal(size=n)
    t = x / 2 + rng.normal(size=n)
    return {"y": np.exp(0.4 * t + 0.4 * x) * rng.pareto(4, n), "d": t, "x": x}


def fit(table, covariates=COVARIATES, **options):
    return tc.tail_effect("y", "d", covariates, data=table, **{"quantile": LEVEL} | options)


def arms(found, name="quantile"):
    return [getattr(found, f"{arm}_{name}") for arm in ("control", "treated")]


def pieced(table, measure=lambda tail: tail.quantile(LEVEL)):
    return [measure(tail) for tail in peers.tails(*peers.complete(table))]


def within_a_factor(factor):
    return lambda ours, theirs: np.abs(np.log(np.divide(ours, theirs))).max() < np.log(factor)


def tail_effect_target(n, studies, goal):
    """One small study says little of so rare a level, so the medians of several must agree."""
    tables = [study(n, seed) for seed in range(studies)]
    each = [
        (rows["y"], rows["d"], np.column_stack([rows[name] for name in COVARIATES]))
        for rows in tables
    ]
    agree = within_a_factor(2 if n < 10**4 else 1.25)
    return Line(
        f"tail_effect with its interval, n = {n:,}, 5 covariates "
        + (f"({56 * n / 1e6:g} MB)" if studies == 1 else f"({studies} studies)"),
        lambda: [arms(tc.tail_effect(*columns, quantile=LEVEL)) for columns in each],
        {
            PIECED: lambda: [
                [tail.quantile(LEVEL) for tail in peers.tails(*columns)] for columns in each
            ]
        },
        lambda ours, theirs: agree(np.median(ours, axis=0), np.median(theirs, axis=0)),
        goal,
    )


def categorical_target():
    import polars as pl

    table, codes = study(10**6, 0), np.random.default_rng(1).integers(500, size=10**6)
    names = [f"region {code}" for code in range(500)]
    frame = pl.DataFrame(table).with_columns(region=pl.Series(names, dtype=pl.Enum(names))[codes])

    y, d, x = peers.complete(table)
    matrix = peers.with_indicators(x, codes)

    def on_a_sparse_matrix():
        return [tail.quantile(LEVEL) for tail in peers.tails(y, d, matrix)]

    return Line(
        "tail_effect, n = 1,000,000, 5 covariates and one of 500 levels",
        lambda: arms(fit(frame, [*COVARIATES, "region"])),
        {f"{PIECED}, sparse": on_a_sparse_matrix},
        within_a_factor(1.25),
    )


def many_levels_target():
    table, levels = study(10**5, 0), 1 - np.geomspace(0.5, 1e-5, 100)
    return Line(
        "tail_effect at 100 levels, n = 100,000",
        lambda: fit(table, quantile=levels).effect[-1],
        {"tail_effect at one level": lambda: fit(table, quantile=levels[-1]).effect},
        goal=0.5,
    )


def gpd(x, threshold):
    found = tc.margins.fit_gpd(x, threshold=threshold, penalized=False)
    return found.shape, found.scale


def scipy_gpd(x, threshold):
    return stats.genpareto.fit(x[x > threshold] - threshold, floc=0)[::2]


def fit_gpd_target():
    x = np.random.default_rng(0).pareto(3, 1000)
    theirs = {"scipy.stats.genpareto.fit": partial(scipy_gpd, x, 0)}
    return Line("fit_gpd, 1,000 exceedances", partial(gpd, x, 0), theirs, close(0, 1e-3), 50)


TARGETS = [
    partial(tail_effect_target, 10**3, 10, 20),
    partial(tail_effect_target, 10**6, 1, 2),
    categorical_target,
    many_levels_target,
    fit_gpd_target,
]


@cache
def profiled():
    return fit(study(20_000, 0))


def profiles(n, rng):
    return {name: rng.normal(size=n) for name in COVARIATES}


def conditional(table):
    found = profiled().conditional(table)
    return found.effect, found.low, found.high


def numpy_conditional(table):
    parts = profiled()._estimator.profile("upper")
    x = np.column_stack([table[name] for name in COVARIATES])
    scores = [
        peers.profile_scores(parts, x[start : start + 4096], 1 - LEVEL, parts[-1][0])
        for start in range(0, len(x), 4096)
    ]
    return np.hstack(scores)


def measure(name, ours, theirs, field="value"):
    """A further measure with the fit that it needs, since the peer cannot give its interval."""
    return Workload(
        f"tail_effect and .{name}",
        study,
        lambda table: arms(ours(fit(table)), field),
        {PIECED: partial(pieced, measure=theirs)},
        within_a_factor(3),
        sizes=(10**3, 10**5),
        kinds=(),
        containers=(),
    )


def published(method, peer, rtol, level=LEVEL):
    return Workload(
        f"tail_effect, {method}",
        one_covariate,
        lambda table: arms(fit(table, "x", method=method, quantile=level, n_resamples=200)),
        {PIECED: lambda table: peer(*peers.complete(table), level)},
        close(rtol),
        sizes=(10**3, 10**5),
        varied=("y",),
        kinds=("sorted", "missing", "float32"),
        containers=(),
    )


def local(table):
    return arms(fit(table, "x").conditional({"x": 0.5}, 0.99, local=True))


def pieced_local(table):
    y, d, x = peers.complete(table)
    pieced(table)
    near = np.abs(x[:, 0] - 0.5) < 2 * x.std() * len(y) ** -0.2
    return [tail.quantile(0.99) for tail in peers.tails(y[near], d[near], x[near])]


def checked(table):
    return fit(table).diagnostics().effective_size


def pieced_checks(table):
    y, d, x = peers.complete(table)
    sizes = []
    for arm, (values, weights) in enumerate(peers.weighted_arms(y, d, x)):
        peers.Tail(values, weights), np.average(x[d == arm], 0, weights), x[d == arm].std(axis=0)
        capped = np.minimum(weights, len(y) ** 1.5 * np.log(len(y)) / 10 / len(weights))
        sizes.append(capped.sum() ** 2 / (capped @ capped))
    return sizes


WORKLOADS = [
    Workload(
        "tail_effect",
        study,
        lambda table: arms(fit(table)),
        {PIECED: pieced},
        within_a_factor(2),
        varied=("y",),
    ),
    measure("at", lambda fit: fit.at(0.99), lambda tail: tail.quantile(0.99), "quantile"),
    measure(
        "between", lambda fit: fit.between(1, 0), lambda tail: tail.quantile(LEVEL), "quantile"
    ),
    measure("quantile_ratio", lambda fit: fit.quantile_ratio(), lambda tail: tail.quantile(LEVEL)),
    measure("layer_cost", lambda fit: fit.layer_cost(10, 40), lambda tail: tail.layer(10, 50)),
    measure(
        "expected_shortfall",
        lambda fit: fit.expected_shortfall(0.99),
        lambda tail: tail.shortfall(0.99),
    ),
    *(
        measure(name, methodcaller(name, 15), lambda tail: tail.survival(15))
        for name in ("exceedance_probability", "probability_ratio", "attributable_fraction")
    ),
    Workload(
        "tail_effect and .diagnostics",
        study,
        checked,
        {PIECED: pieced_checks},
        within_a_factor(1.5),
        sizes=(10**3, 10**5),
        kinds=(),
        containers=(),
    ),
    Workload(
        "tail_effect and a local effect",
        one_covariate,
        local,
        {PIECED: pieced_local},
        within_a_factor(2),
        sizes=(10**3, 10**5),
        kinds=(),
        containers=(),
    ),
    Workload(
        "TailEffect.conditional",
        profiles,
        conditional,
        {"NumPy": numpy_conditional},
        close(1e-6, 1e-6),
        sizes=(10**3, 10**5, 10**6, 10**7),
        peer_rows=10**6,
    ),
    published("tiee", peers.published_tiee, 0.05, 0.995),
    published("firpo-zhang", partial(peers.firpo_zhang, resamples=200), 0.02),
    published("causal-hill", peers.causal_hill, 0.02),
    published("pickands", peers.pickands, 0.05),
    Workload(
        "dose_response",
        doses,
        lambda table: (
            tc.dose_response("y", "d", "x", data=table, doses=DOSES, quantile=0.995).response
        ),
        {
            "NumPy and SciPy": lambda table: peers.dose_response(
                *peers.complete(table), DOSES, 0.995
            )
        },
        within_a_factor(2),
        varied=("y",),
    ),
    Workload(
        "margins.fit_gpd",
        lambda n, rng: {"x": 4 * rng.pareto(4, n)},
        lambda table: gpd(table["x"], 2.0),
        {"scipy.stats.genpareto.fit": lambda table: scipy_gpd(table["x"], 2.0)},
        close(0, 1e-3),
        peer_rows=10**5,
    ),
    Workload(
        "simulate.treatment_design",
        lambda n, rng: {"n": np.empty(n, np.int8)},
        lambda table: tc.simulate.treatment_design("H1", len(table["n"]), rng=0).data["y"],
        {"NumPy": lambda table: peers.treatment_design(len(table["n"]))},
        lambda ours, theirs: stats.ks_2samp(ours[:5000], theirs[:5000]).pvalue > 1e-3,
        sizes=(10**3, 10**5, 10**6, 10**7),
        kinds=(),
        containers=(),
    ),
]


def _scoring():
    return partial(profiled().conditional, profiles(400_000, np.random.default_rng(0)))


def _resampling():
    return partial(fit, one_covariate(5000, 0), "x", method="firpo-zhang", n_resamples=40_000)


THREADED = {
    "tail_effect, n = 1,000,000": lambda: partial(fit, study(10**6, 0)),
    "TailEffect.conditional, 400,000 rows": _scoring,
    "Firpo-Zhang, 40,000 resamples": _resampling,
}
