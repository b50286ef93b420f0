"""TailModel and by_group beside NumPy, SciPy and pandas."""

import atexit
import tempfile
from functools import cache, partial
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import tailcausal as tc
from benches.harness import Line, Workload, close

WIDTH = 10


def draws(rows: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_t(3, (rows, WIDTH))


@cache
def model(named: bool = False) -> tc.TailModel:
    training = draws(50_000, 0)
    return tc.TailModel.fit(
        dict(zip(map(str, range(WIDTH)), training.T, strict=True)) if named else training
    )


@cache
def fits() -> list[tuple[np.ndarray, ...]]:
    """Each column's grid and five tail fits, as contiguous arrays."""
    rows = model()._rows
    rungs = [rows["rungs"][field] for field in ("mass", "shape", "threshold", "scale")]
    return [
        tuple(map(np.array, parts))
        for parts in zip(rows["values"], rows["above"], *rungs, strict=True)
    ]


def numpy_exceedance(rows: np.ndarray) -> np.ndarray:
    """Interpolate the body, and call SciPy only for the cells in the tail."""
    scores = np.empty(rows.shape)
    for place, (grid, above, mass, *tail) in enumerate(fits()):
        column = rows[:, place]
        scores[:, place] = np.interp(column, grid, above, left=1)
        if len(high := np.flatnonzero(column > grid[-1])):
            scores[high, place] = stats.genpareto.sf(column[high, None], *tail) @ mass / 5
    return scores


PEER = "numpy.interp and genpareto.sf"


def batch() -> Line:
    rows = draws(10**6, 1)
    ours = partial(model().exceedance, rows)
    return Line(
        "TailModel.exceedance, 1,000,000 x 10",
        ours,
        {PEER: partial(numpy_exceedance, rows)},
        goal=5,
    )


def batch_beside_a_pass(what: str, method: str, goal: float) -> Line:
    rows = draws(10**6, 1)
    name = f"TailModel.exceedance against one {what} of its input, 1,000,000 x 10"
    ours, peers = partial(model().exceedance, rows), {f"rows.{method}()": getattr(rows, method)}
    return Line(name, ours, peers, lambda ours, _: ours.min() > 0, goal)


def single_rows() -> Line:
    rows = draws(1000, 2)[:, None]
    return Line(
        "TailModel.exceedance, 1,000 calls of one row x 10",
        lambda: [model().exceedance(row) for row in rows],
        {PEER: lambda: [numpy_exceedance(row) for row in rows]},
        goal=10,
    )


def numpy_fit(table: dict) -> float:
    """The 1-in-1,000 level from a grid and a single SciPy fit."""
    values = table["x"][~np.isnan(table["x"])].astype(float)
    share = 0.18 * (len(values) / 400) ** -0.4
    threshold = np.quantile(values, np.linspace(0, 1 - share, 256))[-1]
    excesses = values[values > threshold] - threshold
    shape, _, scale = stats.genpareto.fit(excesses, floc=0)
    return threshold + stats.genpareto.isf(1e-3 * len(values) / len(excesses), shape, 0, scale)


def new_rows(n: int, rng: np.random.Generator) -> dict:
    return {str(place): rng.standard_t(3, n) for place in range(WIDTH)}


def exceedance(rows: object, method: str = "exceedance") -> object:
    return getattr(model(not isinstance(rows, np.ndarray)), method)(rows)


def numpy_levels(periods: np.ndarray) -> np.ndarray:
    """Bisect on the mean of the five tails, for all periods and columns at once, with limits."""
    mass, shape, threshold, scale = np.array([fit[2:] for fit in fits()]).transpose(1, 0, 2)
    alpha = 1 / periods[:, None]
    each = threshold + scale * ((mass / alpha[..., None]) ** shape - 1) / shape
    low, high = each.min(axis=-1), each.max(axis=-1)
    for _ in range(30):
        middle = (low + high) / 2
        survival = mass * (1 + shape * (middle[..., None] - threshold) / scale) ** (-1 / shape)
        short = survival.mean(axis=-1) > alpha
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    odds = mass / alpha[..., None]
    by_shape = (1 + shape) / shape * (scale * odds**shape * np.log(odds) - each + threshold)
    slopes = np.stack([scale * odds**shape / mass, each - threshold, by_shape], axis=-1) / 5
    slopes = slopes.reshape(len(periods), WIDTH, 15)
    sampling = np.einsum("pci,cij,pcj->pc", slopes, model()._rows["covariance"], slopes)
    unit = np.maximum((each - threshold).mean(axis=-1), scale.mean(axis=-1))
    spread = 1.959964 * np.sqrt(sampling + each.var(axis=-1)) / unit
    centre = each.mean(axis=-1)
    return np.array(
        [high, centre + unit * np.expm1(-spread), centre + unit / 2 * np.expm1(2 * spread)]
    )


def return_levels() -> Line:
    periods = np.geomspace(200, 1e6, 20)
    return Line(
        "TailModel.return_level with limits, 20 periods x 10",
        lambda: attrgetter("level", "low", "high")(model().return_level(periods)),
        {"NumPy bisection": partial(numpy_levels, periods)},
        close(1e-6),
    )


def loading() -> Line:
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    model().save(path := Path(folder.name, "model.npz"))
    return Line("load, with its checks", partial(tc.load, path), {})


def grouped(groups: int) -> pd.DataFrame:
    x, noise = np.random.default_rng(0).standard_t(3, (2, groups * 2000))
    return pd.DataFrame({"cell": np.arange(groups).repeat(2000), "x": x, "y": 0.5 * x + noise})


def by_group(groups: int = 500) -> Line:
    frame = grouped(groups)

    def with_pandas() -> pd.Series:
        return frame.groupby("cell").apply(
            lambda rows: tc.causal_direction("x", "y", data=rows).pvalue
        )

    return Line(
        f"by_group, {groups:,} groups of 2,000 rows",
        lambda: tc.by_group(tc.causal_direction, frame, "cell", "x", "y")["pvalue"],
        {"pandas groupby.apply of the same function": with_pandas},
        goal=1,
    )


def batch_scoring() -> partial:
    return partial(model().exceedance, draws(4 * 10**6, 1))


TARGETS = [
    batch,
    partial(batch_beside_a_pass, "read", "max", 1 / 3),
    partial(batch_beside_a_pass, "copy", "copy", 0),
    single_rows,
    return_levels,
    loading,
]
THREADED = {"TailModel.exceedance": batch_scoring}
WORKLOADS = [
    Workload(
        "TailModel.exceedance",
        new_rows,
        exceedance,
        {PEER: numpy_exceedance},
        sizes=(10**3, 10**5, 10**7),
        matrix=True,
        peer_rows=10**6,
    ),
    Workload(
        "TailModel.return_period",
        new_rows,
        partial(exceedance, method="return_period"),
        {PEER: lambda rows: 1 / numpy_exceedance(rows)},
        sizes=(10**3, 10**5),
        kinds=(),
        matrix=True,
    ),
    Workload(
        "TailModel.fit",
        lambda n, rng: {"x": rng.pareto(4, n)},
        lambda table: tc.TailModel.fit(table, window=None).return_level(1000).level[0],
        {"numpy.quantile and one genpareto.fit": numpy_fit},
        close(0.3),
    ),
]
