"""The generalized Pareto distribution, fitted above one threshold."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailcausal._core import tail_fit as core
from tailcausal._input import Inputs, options
from tailcausal._result import Result, Summary, show
from tailcausal._significance import normal_critical
from tailcausal._types import ColumnLike, Floats, TableLike
from tailcausal.margins._return_level import ReturnLevel, read_periods


def excess(period: Floats, scale: Floats | float, shape: Floats | float) -> Floats:
    """Return the generalized Pareto excess that is passed once in so many."""
    power = np.where(np.abs(shape) < 1e-100, 1e-100, shape)
    with np.errstate(over="ignore"):
        size: Floats = scale * np.expm1(power * np.log(period)) / power
    return size


class GPDFit(Result):
    """A fitted tail: ``P(X > threshold + z) = rate (1 + shape z / scale)^(-1 / shape)``.

    The shape has SciPy's sign, positive for a heavy tail, so the level that is passed with chance
    ``p`` is ``scipy.stats.genpareto.isf(p / rate, shape, threshold, scale)``.

    Attributes
    ----------
    shape, scale : float
    shape_se, scale_se : float
        Standard errors from the observed information. They are NaN if the shape is at its bound
        of -1.
    threshold : float
    rate : float
        The share of the values that are above the threshold.
    n, n_exceedances : int
    limit : float or None
        The maximum, if the values pile up there. They are then censored at it.
    penalized : bool
    name : str
    """

    shape: float
    scale: float
    shape_se: float
    scale_se: float
    threshold: float
    rate: float
    n: int
    n_exceedances: int
    limit: float | None
    penalized: bool
    name: str
    _covariance: list[list[float]]
    """Of ``ln(scale)`` and ``ln(1 + shape)``."""
    _peaks: Floats

    def return_level(
        self, period: float | Sequence[float] | Floats, *, confidence_level: float = 0.95
    ) -> ReturnLevel:
        """Return the level that is passed once in ``period`` rows on average, with its limits.

        The rows are taken as independent. For a series whose extremes come in runs, or for periods
        in years, use `TailModel`.
        """
        confidence_level = options.probability(confidence_level, "confidence_level")
        periods = read_periods(period, 1 / self.rate, "rows", "exceedance")
        found = core.return_levels(
            (
                self.scale,
                self.shape,
                self._covariance,
                math.inf if self.limit is None else self.limit,
            ),
            self.threshold,
            (self.n_exceedances, self.n),
            periods.ravel(),
            normal_critical(confidence_level),
        )
        level, low, high = found.T.reshape(3, *periods.shape, 1)
        shown: Any = periods if periods.ndim else float(periods)
        return ReturnLevel((self.name,), shown, "rows", level, low, high, confidence_level)

    def _summary(self) -> Summary:
        headline = (
            f"A generalized Pareto fit to the {self.n_exceedances:,} of {self.n:,} values of "
            f"{self.name} above {show(self.threshold)}."
        )
        table = {
            "": ["shape", "scale"],
            "estimate": [self.shape, self.scale],
            "standard error": [self.shape_se, self.scale_se],
        }
        notes = []
        if self.limit is not None:
            notes.append(
                f"The values pile up at {show(self.limit)}, which is taken as their limit."
            )
        if math.isnan(self.shape_se):
            notes.append("The shape is at its bound of -1, where there are no standard errors.")
        return Summary(headline, table=table, notes=notes)


def fit_gpd(
    x: ColumnLike, *, threshold: float, data: TableLike = None, penalized: bool = True
) -> GPDFit:
    """Fit a generalized Pareto distribution to the excesses over a threshold.

    It maximises the log likelihood less ``6 (ln(1 + shape) - ln 1.4)^2``. That penalty is worth
    twelve exceedances of shape 0.4, and offsets the low bias and the instability of small samples.

    Parameters
    ----------
    x : array_like or str
        Missing values are left out. Values that pile up at the maximum are censored there.
    threshold : float
        Only values strictly above it are fitted.
    data : frame or dict, optional
        Where to find ``x`` if it is a name.
    penalized : bool
        False gives plain maximum likelihood, with the shape kept at or above -1.

    Returns
    -------
    GPDFit

    Examples
    --------
    >>> x = np.random.default_rng(0).pareto(2, 100_000)  # the shape is 1/2
    >>> fit = tc.margins.fit_gpd(x, threshold=3)
    >>> round(fit.shape, 1), round(fit.shape_se, 2)
    (0.5, 0.02)
    """
    threshold, penalized = (
        options.real(threshold, "threshold"),
        options.flag(penalized, "penalized"),
    )
    name, values, missing = Inputs(data).numbers(x, "x")
    rows = len(values) - (missing or 0)
    peaks, (scale, shape, covariance, cap) = core.fit_peaks(values, rows, threshold, penalized)
    return GPDFit(
        shape=shape,
        scale=scale,
        shape_se=(1 + shape) * math.sqrt(covariance[1][1]),
        scale_se=scale * math.sqrt(covariance[0][0]),
        threshold=threshold,
        rate=len(peaks) / rows,
        n=rows,
        n_exceedances=len(peaks),
        limit=cap if cap < math.inf else None,
        penalized=penalized,
        name=name,
        _covariance=covariance,
        _peaks=peaks,
    )
