"""Results that compare two arms, with limits."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from tailcausal._errors import InputError
from tailcausal._result import Result, Summary, show
from tailcausal._types import Floats
from tailcausal.effects._estimator import CONTROL, DIFFERENCE, RATIO, TREATED, Answer
from tailcausal.effects._levels import unwrapped

if TYPE_CHECKING:
    from tailcausal.effects._effect import TailEffect


class Compared(Result):
    """An effect and its limits, which a model that was loaded without its rows may refuse."""

    effect: Any
    confidence_level: float
    _figures: Floats
    """The control arm, the treated arm and the effect, each with two limits, for each value."""
    _refusal: str | None

    def _limit(self, row: int, end: int) -> Any:
        if self._refusal is not None:
            raise InputError(self._refusal)
        return unwrapped(self._figures[..., row, end])

    @property
    def low(self) -> Any:
        """The lower confidence limit of the effect."""
        return self._limit(2, 1)

    @property
    def high(self) -> Any:
        """The upper confidence limit of the effect."""
        return self._limit(2, 2)

    @property
    def treated_interval(self) -> tuple[Any, Any]:
        """The confidence limits of the treated arm's own value."""
        return self._limit(1, 1), self._limit(1, 2)

    @property
    def control_interval(self) -> tuple[Any, Any]:
        """The confidence limits of the control arm's own value."""
        return self._limit(0, 1), self._limit(0, 2)

    def _public_fields(self) -> dict[str, Any]:
        low, high = (None, None) if self._refusal else (self.low, self.high)
        return {"effect": self.effect, "low": low, "high": high} | super()._public_fields()

    def _columns(self, *names: str) -> dict[str, list[Any]]:
        """Return these fields with one cell for each value."""
        fields, height = self._public_fields(), self._figures.size // 9
        return {
            name: cell.tolist() if isinstance(cell := fields[name], np.ndarray) else [cell] * height
            for name in names
        }

    def _interval_in_words(self) -> str:
        if self._refusal or np.isnan(self.low):
            return ""
        percent = f"{self.confidence_level * 100:g}%"
        return f" ({percent} interval {show(self.low)} to {show(self.high)})"

    def _refusal_notes(self) -> list[str]:
        return [self._refusal[0].upper() + self._refusal[1:]] if self._refusal else []


_SENTENCES = {
    "quantile ratio": "the {at} quantile of {outcome} is {effect} times as large{interval}",
    "expected shortfall": "the mean {outcome} past its {at} quantile moves by {effect}{interval}",
    "layer cost": "the cost per row of {layer} in excess of {at} moves by {effect}{interval}",
    "exceedance probability": "the chance of {outcome} {side} {at} moves by {effect}{interval}",
    "probability ratio": "{outcome} {side} {at} is {effect} times as likely{interval}",
    "attributable fraction": (
        "the share of the cases of {outcome} {side} {at} that is due to it is {effect}{interval}"
    ),
}


class Contrast(Compared):
    """A measure of the tail in both arms, and the treatment's effect on it.

    Attributes
    ----------
    measure : str
        Such as "layer cost" or "probability ratio".
    at : float or numpy.ndarray
        The level, threshold or retention. The figures below have its shape.
    effect, low, high
        The difference, ratio or fraction, and its confidence limits. A figure that is undefined is
        NaN, and `notes` says why.
    treated_value, control_value
        The measure if everyone had been treated, and if no one had.
    limit : float or None
        The most that a layer pays.
    tail : str
    outcome, treatment : str
    treated, control
        The levels that are compared.
    confidence_level : float
    notes : tuple of str
    """

    measure: str
    at: Any
    treated_value: Any
    control_value: Any
    limit: float | None
    tail: str
    outcome: str
    treatment: str
    treated: Any
    control: Any
    notes: tuple[str, ...]

    def _records(self) -> dict[str, list[Any]]:
        return self._columns(
            "measure", "at", "effect", "low", "high", "treated_value", "control_value"
        )

    def _summary(self) -> Summary:
        arms = f"With {self.treatment} {self.treated!r} in place of {self.control!r}"
        notes = [*self._refusal_notes(), *self.notes]
        if np.ndim(self.at):
            table = self._columns("at", "effect", "low", "high", "treated_value", "control_value")
            percent = f"{self.confidence_level * 100:g}%"
            headline = f"{arms}: the {self.measure} of {self.outcome}, with {percent} limits."
            return Summary(headline, table=table, notes=notes)
        is_level = self.measure in ("quantile ratio", "expected shortfall")
        sentence = _SENTENCES[self.measure].format(
            at=f"{self.at:.12g}" if is_level else show(self.at),
            outcome=self.outcome,
            effect=show(self.effect),
            interval=self._interval_in_words(),
            side="above" if self.tail == "upper" else "below",
            layer="an unlimited layer"
            if self.limit == np.inf
            else f"a layer of {show(self.limit)}",
        )
        facts = {
            f"if all {self.treated!r}": self.treated_value,
            f"if all {self.control!r}": self.control_value,
        }
        return Summary(f"{arms}, {sentence}.", facts, notes=notes)


def contrast_of(
    effect: TailEffect,
    measure: str,
    at: Floats,
    answer: Answer,
    tail: str,
    limit: float | None = None,
) -> Contrast:
    """Report a fit's answer for a measure, and say why any figure is infinite or undefined."""
    row = RATIO if "ratio" in measure or "fraction" in measure else DIFFERENCE
    figures, notes = answer.figures[:, [CONTROL, TREATED, row]], list(answer.notes)
    if "fraction" in measure:
        with np.errstate(all="ignore"):
            figures[:, 2] = 1 - 1 / figures[:, 2]
    if np.isinf(figures[:, :2, 0]).any():
        problem = (
            f"The {measure} is infinite, because a fitted tail has a shape of 1 or more, and "
            "so no mean. Ask for a quantile, or for a layer with a limit."
        )
        warnings.warn(problem, stacklevel=3)
        notes.insert(0, problem)
    elif np.isnan(figures[:, 2, : 1 if answer.refusal else 3]).any():
        why = "an arm's own tail fit ends before this value, or has no mean"
        if measure == "quantile ratio":
            why = "a ratio needs both quantiles and their limits to be positive"
        notes.insert(0, f"Some figures are undefined: {why}.")
    figures = figures.reshape(*at.shape, 3, 3)
    return Contrast(
        effect=unwrapped(figures[..., 2, 0]),
        confidence_level=effect.confidence_level,
        _figures=figures,
        _refusal=answer.refusal,
        measure=measure,
        at=unwrapped(at),
        treated_value=unwrapped(figures[..., TREATED, 0]),
        control_value=unwrapped(figures[..., CONTROL, 0]),
        limit=limit,
        tail=tail,
        outcome=effect.outcome,
        treatment=effect.treatment,
        treated=effect.treated,
        control=effect.control,
        notes=tuple(notes),
    )
