"""What a tail effect asks of the fit behind it, whether that has the rows or came from a file."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from tailcausal._types import Floats
from tailcausal.effects._arms import Arms
from tailcausal.effects._study import Levels

CONTROL, TREATED, DIFFERENCE, RATIO = range(4)


class Answer(NamedTuple):
    """Both arms' values of a measure, and how they compare."""

    figures: Floats
    """For each value asked for: the control, the treated, their difference and their ratio, each
    as an estimate, a lower limit and an upper limit."""
    notes: tuple[str, ...] = ()
    refusal: str | None = None
    """Why the limits, which are then NaN, cannot be had."""


def without_limits(control: Floats, treated: Floats) -> Floats:
    """Return the figures of two arms' estimates, with NaN for every limit."""
    figures = np.full((len(control), 4, 3), np.nan)
    with np.errstate(all="ignore"):
        figures[:, :, 0] = np.transpose([control, treated, treated - control, treated / control])
    return figures


class ArmTail(NamedTuple):
    """One arm's distribution, oriented so that the tail of interest is the upper one."""

    values: Floats
    weights: Floats
    rungs: Floats
    """The threshold, the mass above it, the exceedances, the scale and the shape of each."""
    cap: float


class Estimator(ABC):
    """Two arms, and whatever has been fitted to them."""

    arms: Arms
    covariates: tuple[str, ...]
    levels: tuple[Levels | None, ...]
    effective_sizes: tuple[float, float]
    censored_at: float | None
    """The largest outcome, if there are policy limits."""
    remarks: tuple[str, ...]
    """What was done about dependent rows."""
    notes: tuple[str, ...]
    """The checks of the weights that failed."""

    @abstractmethod
    def compare(self, kind: str, values: Floats, tail: str, limit: float = np.inf) -> Answer:
        """Compare the arms in a measure.

        A "quantile" or "shortfall" takes tail probabilities, a "probability" takes outcomes, and
        a "layer" takes retentions and a limit.
        """

    @abstractmethod
    def tails(self, tail: str, cells: int | None = None) -> list[ArmTail]:
        """Return both arms' distributions, with their rows or a grid of this many cells."""

    @abstractmethod
    def profile(self, tail: str) -> list[Floats]:
        """Return the arrays that score a profile, and last the arms' critical values."""

    def at_levels(self, kind: str, levels: Floats) -> Answer:
        """Compare quantiles or shortfalls at levels, which may lie in either tail."""
        if levels.min() >= 0.5:
            return self.compare(kind, 1 - levels, "upper")
        low = levels < 0.5
        lower = self.compare(kind, levels[low], "lower")
        if low.all():
            return lower
        upper = self.compare(kind, 1 - levels[~low], "upper")
        figures = np.empty((len(levels), 4, 3))
        figures[low], figures[~low] = lower.figures, upper.figures
        return Answer(figures, tuple(dict.fromkeys(lower.notes + upper.notes)), upper.refusal)
