"""Hill's estimator of a tail index."""

import math
from typing import TYPE_CHECKING, Literal

from tailcausal._core import tail_index as core
from tailcausal._errors import naming
from tailcausal._input import Inputs, options
from tailcausal._result import Result, Summary
from tailcausal._types import ColumnLike, Floats, Indices, TableLike

if TYPE_CHECKING:
    from tailcausal._core.tail_index import _Estimate


class HillEstimate(Result):
    """How heavy a tail is.

    Attributes
    ----------
    shape : float
        The extreme value index, as in ``scipy.stats.genpareto``. Larger is heavier.
    tail_index : float
        ``1 / shape``: the chance of passing s falls as ``s ** -tail_index``.
    standard_error : float
        Of the shape, for independent rows: ``shape / sqrt(k)``.
    threshold : float
        The value after the k-th most extreme.
    n, k : int
        The number of values that are not missing, and the number used.
    name, tail : str
        The column, and its end.
    """

    shape: float
    tail_index: float
    standard_error: float
    threshold: float
    n: int
    k: int
    name: str
    tail: str
    _ks: Indices
    _shapes: Floats

    def _summary(self) -> Summary:
        facts = {
            "shape": self.shape,
            "standard error": self.standard_error,
            "threshold": self.threshold,
            "rows": self.n,
            "k": self.k,
        }
        headline = f"The {self.tail} tail of {self.name} has the index {self.tail_index:.3g}."
        return Summary(headline, facts)


def as_estimate(found: _Estimate, name: str, tail: str) -> HillEstimate:
    """Name the figures that the core returns."""
    shape, threshold, rows, k, ks, shapes = found
    error = shape / math.sqrt(k)
    return HillEstimate(shape, 1 / shape, error, threshold, rows, k, name, tail, ks, shapes)


def estimate(values: Floats, name: str, tail: str, k: int | None) -> HillEstimate:
    """Apply Hill's estimator to a column that is already read."""
    with naming([name]):
        return as_estimate(core.hill(values, tail, k), name, tail)


def hill(
    x: ColumnLike,
    *,
    data: TableLike = None,
    k: int | None = None,
    tail: Literal["upper", "lower"] = "upper",
) -> HillEstimate:
    """Estimate the index of a heavy tail from the largest values.

    With ``X[1] >= X[2] >= ...``, the shape is the mean of ``ln(X[j] / X[k + 1])`` over j up to k.
    It assumes a tail that falls as a power, and depends on where zero is. For a tail that may be
    light or bounded, use `fit_gpd`.

    Parameters
    ----------
    x : array_like or str
        A column, or its name in ``data``. Missing values are left out.
    data : data frame, optional
        Where the name is looked up.
    k : int, optional
        The number of values, after which there must be one more above 0. By default, the k from
        ``max(n // 20, 50)`` to ``K = floor(n ** 0.8)`` that minimises the largest
        ``|X[j + 1] - X[k + 1] (k / j) ** shape|`` over j up to K. Past 3.2 million rows, where
        that range closes, it is K.
    tail : {"upper", "lower"}
        For the lower tail the values are negated.

    Returns
    -------
    HillEstimate

    Examples
    --------
    >>> x = 1 + np.random.default_rng(0).pareto(2.5, 100_000)
    >>> round(tc.margins.hill(x).tail_index, 1)
    2.5
    """
    tail = options.choice(tail, "tail", ("upper", "lower"))
    k = None if k is None else options.whole(k, "k", 1)
    column = Inputs(data).numbers(x, "x", scan=False)
    return estimate(column.values, column.name, tail, k)
