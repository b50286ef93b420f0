"""Block-bootstrap intervals for a pair's coefficients and their difference."""

import math
from typing import Any, NamedTuple

import numpy as np

from tailcausal._core import direction as core
from tailcausal._core import ranks
from tailcausal._errors import InputError, listing, naming
from tailcausal._input import options
from tailcausal._progress import progress_bar
from tailcausal._result import Result, Summary
from tailcausal._types import ColumnLike, Seed, TableLike
from tailcausal.direction._pair import Tail, Ties, read_pair, settings

# Leaving out more of the resamples than this would bend the interval.
_MOST_UNDEFINED = 0.02


class Interval(NamedTuple):
    """The limits of a confidence interval."""

    low: float
    high: float


class CoefficientInterval(Result):
    """A pair's coefficients and their difference, with confidence intervals.

    Attributes
    ----------
    ctc_xy, ctc_yx, asymmetry : float
        The estimates. The last is ``ctc_xy - ctc_yx``.
    interval_xy, interval_yx, interval_asymmetry : tuple of float
        Their intervals, each with ``.low`` and ``.high``.
    confidence_level, n_resamples, block_length
        As used.
    n, k : int
        The number of complete rows, and of extremes.
    x, y : str
        The names of the two series.
    """

    ctc_xy: float
    ctc_yx: float
    asymmetry: float
    interval_xy: Interval
    interval_yx: Interval
    interval_asymmetry: Interval
    confidence_level: float
    n_resamples: int
    block_length: int
    n: int
    k: int
    x: str
    y: str

    def _records(self) -> dict[str, list[Any]]:
        intervals = (self.interval_xy, self.interval_yx, self.interval_asymmetry)
        return {
            "quantity": [f"{self.x} -> {self.y}", f"{self.y} -> {self.x}", "asymmetry"],
            "estimate": [self.ctc_xy, self.ctc_yx, self.asymmetry],
            "low": [interval.low for interval in intervals],
            "high": [interval.high for interval in intervals],
        }

    def _summary(self) -> Summary:
        return Summary(
            f"Causal tail coefficients with {100 * self.confidence_level:g}% intervals.",
            {"rows": self.n, "k": self.k, "block length": self.block_length},
            self._records(),
        )


def ctc_interval(
    x: ColumnLike,
    y: ColumnLike,
    *,
    data: TableLike = None,
    k: int | None = None,
    tail: Tail = "upper",
    ties: Ties = "split",
    time: ColumnLike = None,
    block_length: int | None = None,
    confidence_level: float = 0.95,
    n_resamples: int = 999,
    rng: Seed = None,
    progress: bool = False,
) -> CoefficientInterval:
    """Give both coefficients and their difference a confidence interval.

    The series are rebuilt from blocks of consecutive rows drawn at random (the circular block
    bootstrap), which keeps clusters of extremes together. The limits are percentiles of the
    resampled values. They are for the coefficient at this k, not for its limit far in the tail.

    Parameters
    ----------
    x, y, data, k, tail, ties
        As in `ctc`.
    time : array_like, str or False, optional
        The rows' dates. See `causal_direction`.
    block_length : int, optional
        In steps. By default the square root of their number. Use 1 for independent rows.
    confidence_level : float
        The share of such intervals that should hold the true value.
    n_resamples : int
        The number of resamples.
    rng : int or numpy.random.Generator, optional
        The source of randomness.
    progress : bool
        Show a progress bar.

    Returns
    -------
    CoefficientInterval

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).standard_t(3, (2, 5000))
    >>> tc.direction.ctc_interval(x, 0.5 * x + noise, rng=0).interval_asymmetry.low > 0
    True
    """
    chosen, n_resamples = settings(k, tail, ties), options.resamples(n_resamples)
    level = options.probability(confidence_level, "confidence_level")
    pair = read_pair(x, y, data, time=time)
    steps = len(pair.x)
    # A sorted table has no time order, and its blocks would hold all of its extremes or none.
    if block_length is None:
        block_length = math.isqrt(steps) if all(map(ranks.rises_and_falls, pair[:2])) else 1
    with naming(pair.names), progress_bar(options.flag(progress, "progress"), "resamples"):
        estimates, rows, k = core.lag_profile(pair.x, pair.y, chosen, 0)
        block_length = options.whole(block_length, "block_length", 1, steps // 2)
        draws = core.block_bootstrap(
            pair.x, pair.y, (k, tail, ties), block_length, n_resamples, options.seed(rng)
        )
    defined = draws[~np.isnan(draws[:, 0])]
    if len(defined) < (1 - _MOST_UNDEFINED) * n_resamples:
        raise InputError(
            f"{n_resamples - len(defined):,} of {n_resamples:,} resamples of {listing(pair.names)} "
            "have a constant series or too few complete rows, so there is no sound interval. Use "
            "a smaller k or block_length, or more rows."
        )
    series = [*defined.T, defined[:, 0] - defined[:, 1]]
    limits = np.quantile(series, [(1 - level) / 2, (1 + level) / 2], axis=1).T.tolist()
    forward, reverse = estimates[0].tolist()
    return CoefficientInterval(
        ctc_xy=forward,
        ctc_yx=reverse,
        asymmetry=forward - reverse,
        interval_xy=Interval(*limits[0]),
        interval_yx=Interval(*limits[1]),
        interval_asymmetry=Interval(*limits[2]),
        confidence_level=level,
        n_resamples=n_resamples,
        block_length=block_length,
        n=rows[0],
        k=k,
        x=pair.names[0],
        y=pair.names[1],
    )
