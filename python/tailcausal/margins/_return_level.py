"""Return levels, as every fitted tail gives them."""

from typing import Any

import numpy as np

from tailcausal._errors import InputError
from tailcausal._input import float_array
from tailcausal._result import Result, Summary
from tailcausal._types import Floats


def read_periods(period: Any, shortest: float, unit: str, event: str) -> Floats:
    """Return one period or a list of them, none shorter than the mean time between events."""
    periods = float_array(period, "period").copy()
    if periods.ndim > 1 or not (np.isfinite(periods) & (periods > shortest * (1 - 1e-12))).all():
        raise InputError(
            f"period must be a finite number of {unit}, or a list of them, no shorter than the "
            f"{shortest:.3g} from one {event} to the next; got {period!r:.60}."
        )
    return periods


class ReturnLevel(Result):
    """The level that events pass once per period, on average, with its confidence limits.

    Attributes
    ----------
    names : tuple
        The columns.
    period : float or numpy.ndarray
    unit : {"rows", "years"}
    level, low, high : numpy.ndarray
        One value per column or, for several periods, a row of them per period.
    confidence_level : float
    """

    names: tuple[Any, ...]
    period: float | Floats
    unit: str
    level: Floats
    low: Floats
    high: Floats
    confidence_level: float

    def _records(self) -> dict[str, list[Any]]:
        periods = np.atleast_1d(self.period)
        figures = {name: getattr(self, name).ravel().tolist() for name in ("level", "low", "high")}
        return {
            "column": list(self.names) * len(periods),
            "period": periods.repeat(len(self.names)).tolist(),
            **figures,
        }

    def _summary(self) -> Summary:
        percent = f"{self.confidence_level * 100:g}"
        headline = f"Levels passed once per period (in {self.unit}), with {percent}% limits."
        return Summary(headline, table=self._records())
