"""Tests of whether two tails are equally heavy."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from tailcausal._core import tail_index as core
from tailcausal._errors import naming
from tailcausal._input import Inputs, options, timeline
from tailcausal._result import Result, Summary
from tailcausal._types import ColumnLike, Floats, TableLike
from tailcausal.margins._hill import HillEstimate, as_estimate, estimate

# The share of the rows from which the estimates are followed.
_START = 0.2
_SINES = np.sin((np.arange(128) + 0.5) * np.pi / 256)


class TailIndexTest(Result):
    """A test of whether two series have the same tail index.

    Attributes
    ----------
    statistic, pvalue : float
        The statistic of ``method``, and its two-sided p-value.
    reject : bool
        Whether the p-value is at most ``alpha``.
    alpha : float
        The level.
    method : str
        "self-normalised" or "normal".
    tail_index_x, tail_index_y : float
        Hill's estimates. Larger is lighter.
    k : int
        The number of values behind each.
    n_x, n_y : int
        The number of values in each series.
    x, y : str
        The names of the two series.
    """

    statistic: float
    pvalue: float
    reject: bool
    alpha: float
    method: str
    tail_index_x: float
    tail_index_y: float
    k: int
    n_x: int
    n_y: int
    x: str
    y: str
    _estimates: tuple[HillEstimate, HillEstimate]
    _path: Floats | None
    """Rows of a share of the record and the two shapes that it gives."""

    def _summary(self) -> Summary:
        heavier = self.x if self.tail_index_x < self.tail_index_y else self.y
        headline = (
            f"The tail of {heavier} is the heavier one."
            if self.reject
            else f"The tail indices of {self.x} and {self.y} do not clearly differ."
        )
        facts = {
            f"tail index of {self.x}": self.tail_index_x,
            f"tail index of {self.y}": self.tail_index_y,
            "statistic": self.statistic,
            "p-value": self.pvalue,
            "k": self.k,
        }
        return Summary(headline, facts)


def self_normalised_pvalue(statistic: float) -> float:
    """Return the chance that ``Z**2 / Q`` passes the statistic.

    Z is standard normal, and Q is the integral from 0.2 to 1 of an independent squared Brownian
    bridge. Craig's formula writes the chance as a mean of Q's Laplace transform, which is
    ``E exp(-w**2 Q / 2) = (sinh(0.8 w) / w + 0.2 cosh(0.8 w)) ** -0.5``.
    """
    if statistic == 0:
        return 1.0
    rate = math.sqrt(statistic) / _SINES
    reach = np.minimum((1 - _START) * rate, 700)
    return float(np.mean((np.sinh(reach) / rate + _START * np.cosh(reach)) ** -0.5))


def compare_tails(
    series: Sequence[Floats],
    names: Sequence[str],
    tail: str,
    k: int | None,
    method: str,
    alpha: float,
) -> TailIndexTest:
    """Run either test on two series that are already read."""
    if k is None:
        k = min(estimate(series[place], names[place], tail, None).k for place in (0, 1))
    if method == "normal":
        x, y = (estimate(series[place], names[place], tail, k) for place in (0, 1))
        statistic = (x.shape - y.shape) / math.hypot(x.standard_error, y.standard_error)
        pvalue, path = math.erfc(abs(statistic) / math.sqrt(2)), None
    else:
        with naming(names):
            statistic, found, path = core.compare_shapes(series[0], series[1], tail, k)
        x, y = (as_estimate(found[place], names[place], tail) for place in (0, 1))
        pvalue = self_normalised_pvalue(min(statistic, 1e300))
    return TailIndexTest(
        statistic=statistic,
        pvalue=pvalue,
        reject=pvalue <= alpha,
        alpha=alpha,
        method=method,
        tail_index_x=x.tail_index,
        tail_index_y=y.tail_index,
        k=k,
        n_x=x.n,
        n_y=y.n,
        x=x.name,
        y=y.name,
        _estimates=(x, y),
        _path=path,
    )


def _read(
    value: ColumnLike, argument: str, data: TableLike, time: ColumnLike
) -> tuple[str, Floats]:
    inputs = Inputs(data)
    name, values, _ = inputs.numbers(value, argument, scan=False)
    dates = inputs.dates(time)
    if dates is None:
        return name, values
    # The kernel refuses infinity as it reads, but would name its place in time, not its row.
    return name, timeline(dates).place(inputs.numbers(value, argument).values)


def tail_index_test(
    x: ColumnLike,
    y: ColumnLike,
    *,
    data: TableLike = None,
    time: ColumnLike = None,
    k: int | None = None,
    tail: Literal["upper", "lower"] = "upper",
    method: Literal["self-normalised", "normal"] = "self-normalised",
    alpha: float = 0.05,
) -> TailIndexTest:
    """Test whether two series have the same tail index.

    Parameters
    ----------
    x, y : array_like or str
        Two series, or their names in ``data``. They may differ in length, and each drops its own
        missing values.
    data : data frame, optional
        Where names are looked up.
    time : array_like, str or False, optional
        The rows' dates, which order them. By default a pandas index of dates, or the only column
        of dates in ``data``.
    k : int, optional
        The number of values behind each estimate. By default the smaller of `hill`'s choices.
    tail : {"upper", "lower"}
        Which end to compare.
    method : {"self-normalised", "normal"}
        The first is Hoga's test, which allows for memory and for dependence between the series,
        and needs rows in time order and k of 5 or more. The second assumes that all values are
        independent.
    alpha : float
        The level.

    Returns
    -------
    TailIndexTest

    Notes
    -----
    Let D(t) be the difference between the two Hill shapes on the first share t of the rows and of
    k. Hoga's statistic is ``D(1)**2`` over the integral of ``t**2 (D(t) - D(1))**2`` from 0.2 to
    1. The normal statistic is ``sqrt(k) D(1) / hypot(shape_x, shape_y)``.

    Examples
    --------
    >>> x, y = 1 + np.random.default_rng(0).pareto([[2], [4]], (2, 10_000))
    >>> tc.margins.tail_index_test(x, y).reject
    True
    """
    tail = options.choice(tail, "tail", ("upper", "lower"))
    method = options.choice(method, "method", ("self-normalised", "normal"))
    k, alpha = None if k is None else options.whole(k, "k", 1), options.probability(alpha, "alpha")
    (name_x, first), (name_y, second) = _read(x, "x", data, time), _read(y, "y", data, time)
    names = ("x", "y") if name_x == name_y else (name_x, name_y)
    return compare_tails((first, second), names, tail, k, method, alpha)
