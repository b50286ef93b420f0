"""The coefficients adjusted for observed confounders."""

from typing import Any, NamedTuple

from tailcausal._core import direction as core
from tailcausal._errors import InputError, naming
from tailcausal._input import options
from tailcausal._result import Result, Summary
from tailcausal._types import ColumnLike, TableLike
from tailcausal.direction._pair import OneTail, Pair, checked_k, one_tail, read_pair


class ScaleFit(NamedTuple):
    """A generalized Pareto tail whose scale is linear in the standardised confounders.

    For the lower tail it describes the negated variable and confounders.
    """

    threshold: float
    exceedances: int
    scale: float
    """Where every confounder is at its mean."""
    slopes: tuple[float, ...]
    """What one standard deviation of each confounder adds to the scale."""
    shape: float
    """Positive for a heavy tail, as in ``scipy.stats.genpareto``."""


class AdjustedCoefficients(Result):
    """A pair's coefficients given some confounders.

    Attributes
    ----------
    ctc_xy, ctc_yx, asymmetry : float
        The two coefficients, and ``ctc_xy - ctc_yx``.
    fit_x, fit_y : ScaleFit
        Each tail's ``threshold``, ``exceedances``, ``scale``, ``slopes`` and ``shape``.
    n, k : int
        The number of complete rows, and of extremes aimed at.
    x, y : str
        The names of the two series.
    confounders : tuple of str
        The column behind each slope. A category has one for each level but its first.
    """

    ctc_xy: float
    ctc_yx: float
    asymmetry: float
    fit_x: ScaleFit
    fit_y: ScaleFit
    n: int
    k: int
    x: str
    y: str
    confounders: tuple[str, ...]

    def _summary(self) -> Summary:
        facts = {
            f"{self.x} -> {self.y}": self.ctc_xy,
            f"{self.y} -> {self.x}": self.ctc_yx,
            "adjusted for": self.confounders,
            "rows": self.n,
            "k": self.k,
        }
        return Summary("Causal tail coefficients, adjusted for confounders.", facts)


def tail_sample(
    pair: Pair, tail: str, k: int | None, quantile: float
) -> tuple[core.TailSample, list[ScaleFit]]:
    """Return the rows in either tail, and the fits that adjust them if there are confounders."""
    tail, k = one_tail(tail), checked_k(k)
    level = options.probability(quantile, "quantile")
    with naming(pair.names):
        if not pair.confounders:
            return core.ranked_tails(pair.x, pair.y, tail, k), []
        sample, fits = core.adjusted_tails(pair.x, pair.y, pair.confounders, tail, k, level)
    return sample, [ScaleFit(u, count, scale, tuple(b), xi) for u, count, scale, b, xi in fits]


def adjusted_ctc(
    x: ColumnLike,
    y: ColumnLike,
    confounders: Any,
    *,
    data: TableLike = None,
    k: int | None = None,
    tail: OneTail = "upper",
    quantile: float = 0.95,
) -> AdjustedCoefficients:
    """Compute both coefficients with the effect of observed confounders taken out of the tails.

    Parameters
    ----------
    x, y, data
        As in `ctc`.
    confounders : array_like, str or list of them
        Measured common drivers. Rows that miss one are left out.
    k : int, optional
        The number of extremes, at most ``(1 - quantile) * n``. By default ``floor(n ** 0.4)``,
        or that bound if it is smaller.
    tail : {"upper", "lower"}
        Which extremes count.
    quantile : float
        The level of the threshold above which each tail is fitted.

    Returns
    -------
    AdjustedCoefficients

    Notes
    -----
    Above its threshold, each variable's distribution function F is a generalized Pareto law with
    the scale ``tau0 + tau1 @ H``, fitted by maximum likelihood on the standardised confounders H.
    Below it, F is the mid-rank over n. The coefficient from x to y is the mean of ``F(y)`` on the
    rows with ``F(x) > 1 - k / n``. A tail that ends so abruptly that its shape is driven to -1 has
    no such fit, and is refused.

    References
    ----------
    - Pasche, Chavez-Demoulin and Davison, "Causal modelling of heavy-tailed variables and
      confounders with application to river flow", arXiv:2110.06686.

    Examples
    --------
    >>> h, a, b = np.random.default_rng(0).pareto(2, (3, 10_000))
    >>> adjusted = tc.direction.adjusted_ctc(h + a, h + b, h)
    >>> adjusted.ctc_xy < tc.direction.ctc(h + a, h + b) - 0.1
    True
    """
    pair = read_pair(x, y, data, confounders=confounders)
    if not pair.confounders:
        raise InputError("confounders holds no column. Without any, use ctc.")
    sample, (fit_x, fit_y) = tail_sample(pair, tail, k, quantile)
    forward, reverse = sample.coefficients
    return AdjustedCoefficients(
        ctc_xy=forward,
        ctc_yx=reverse,
        asymmetry=forward - reverse,
        fit_x=fit_x,
        fit_y=fit_y,
        n=sample.rows,
        k=sample.k,
        x=pair.names[0],
        y=pair.names[1],
        confounders=pair.names[2:],
    )
