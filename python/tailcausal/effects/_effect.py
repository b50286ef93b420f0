"""The result of `tail_effect`, and the further questions that it answers."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from tailcausal._errors import InputError
from tailcausal._input import options
from tailcausal._input.sources import is_dask_frame
from tailcausal._result import Summary
from tailcausal._stored import Model, Stored
from tailcausal._types import Floats, TableLike
from tailcausal.effects._arms import choose_arms
from tailcausal.effects._conditional import local_effects, profile_effects
from tailcausal.effects._contrast import Compared, Contrast, contrast_of
from tailcausal.effects._description import describe
from tailcausal.effects._diagnostics import Diagnostics, diagnose
from tailcausal.effects._estimator import CONTROL, DIFFERENCE, RATIO, TREATED, Answer, Estimator
from tailcausal.effects._levels import (
    TAILS,
    alpha_of,
    read_level,
    read_levels,
    read_values,
    tail_of,
    unwrapped,
)
from tailcausal.effects._pooled import Pooled
from tailcausal.effects._saved import restore, store
from tailcausal.effects._setting import Setting, setting_of
from tailcausal.effects._study import dropped_notes

Values = float | Sequence[float] | Floats
Tail = Literal["upper", "lower"] | None


class TailEffect(Compared, Model):
    """A treatment's effect on a quantile, with the fit that answers other questions of the tail.

    It cannot be changed, and is safe to use from many threads. Figures are floats for one level,
    and arrays for a list of them.

    Attributes
    ----------
    quantile
        The level.
    effect, low, high
        The treated quantile less the control quantile, and its confidence limits.
    treated_quantile, control_quantile
        The quantile if the whole target population had been treated, and if none of it had.
    extrapolated
        Whether an arm is expected to hold less than one row beyond the level, or its quantile is
        past every policy limit.
    outcome, treatment : str
    treated, control
        The levels of the treatment that are compared.
    covariates : tuple of str
    method, target : str
    confidence_level : float
    n, n_treated, n_control : int
        The complete rows: in all, and in each arm.
    dropped : dict
        For each column whose empty cells cost rows, how many it has.
    units : {"rows", "clusters", "years", "months", "blocks"}
        What the intervals take to be independent.
    n_units : int
    notes : tuple of str
        What was done unasked, and each check that failed.
    """

    _kind = "tail-effect"

    quantile: Any
    treated_quantile: Any
    control_quantile: Any
    extrapolated: Any
    outcome: str
    treatment: str
    treated: Any
    control: Any
    covariates: tuple[str, ...]
    method: str
    target: str
    n: int
    n_treated: int
    n_control: int
    dropped: dict[str, int]
    units: str
    n_units: int
    notes: tuple[str, ...]
    _answer: Answer
    _estimator: Estimator

    @classmethod
    def _of(cls, estimator: Estimator, setting: Setting, levels: Floats) -> Self:
        answer, arms = estimator.at_levels("quantile", levels.ravel()), estimator.arms
        figures = answer.figures[:, :RATIO].reshape(*levels.shape, 3, 3)
        is_beyond = np.minimum(levels, 1 - levels) * min(estimator.effective_sizes) < 1 - 1e-9
        if estimator.censored_at is not None:
            is_beyond |= figures[..., :DIFFERENCE, 0].max(axis=-1) > estimator.censored_at
        return cls(
            effect=unwrapped(figures[..., DIFFERENCE, 0]),
            _figures=figures,
            _refusal=answer.refusal,
            quantile=unwrapped(levels),
            treated_quantile=unwrapped(figures[..., TREATED, 0]),
            control_quantile=unwrapped(figures[..., CONTROL, 0]),
            extrapolated=unwrapped(is_beyond),
            treatment=arms.treatment,
            treated=arms.levels[arms.pair[1]],
            control=arms.levels[arms.pair[0]],
            covariates=estimator.covariates,
            notes=(
                *dropped_notes(setting.dropped),
                *estimator.remarks,
                *estimator.notes,
                *answer.notes,
            ),
            _answer=answer,
            _estimator=estimator,
            **setting._asdict(),
        )

    @property
    def _setting(self) -> Setting:
        return Setting(*(getattr(self, name) for name in Setting._fields))

    @property
    def _rarest(self) -> float:
        return float(min(np.ravel(self.quantile).tolist(), key=alpha_of))

    def _fitted(self) -> Estimator:
        if isinstance(self._estimator, Pooled):
            self._estimator.rows.check()
        return self._estimator

    def _with_rows(self, what: str) -> Pooled:
        estimator = self._fitted()
        if not isinstance(estimator, Pooled):
            raise InputError(f"{what} needs the rows, and a saved effect holds none. Fit again.")
        return estimator

    def at(self, quantile: Values) -> TailEffect:
        """Return the effect at another level, or at a list of them, from the same fit.

        A loaded effect gives estimates at any level, but has limits only at the levels that it was
        saved with. Asking it for others raises.
        """
        return self._of(self._fitted(), self._setting, read_levels(quantile))

    def between(self, treated: Any, control: Any) -> TailEffect:
        """Return the effect between two other arms of the treatment, at the same levels."""
        fit = self._with_rows("another pair of arms")
        other = fit.between(choose_arms(fit.arms.treatment, fit.arms.levels, treated, control))
        return self._of(other, setting_of(other), np.array(self.quantile))

    def _at_levels(self, kind: str, quantile: Values | None) -> tuple[Floats, Answer, str]:
        levels = read_levels(self.quantile if quantile is None else quantile)
        return levels, self._fitted().at_levels(kind, levels.ravel()), tail_of(levels.flat[0])

    def _chances(self, threshold: Values, tail: Tail) -> tuple[Floats, Answer, str]:
        side = tail_of(self._rarest) if tail is None else options.choice(tail, "tail", TAILS)
        values = read_values(threshold, "threshold")
        return values, self._fitted().compare("probability", values.ravel(), side), side

    def quantile_ratio(self, quantile: Values | None = None) -> Contrast:
        """Return the treated quantile over the control quantile, by default at these levels."""
        return contrast_of(self, "quantile ratio", *self._at_levels("quantile", quantile))

    def expected_shortfall(self, quantile: Values | None = None) -> Contrast:
        """Return the effect on the mean outcome beyond a quantile, by default at these levels.

        It is infinite, with a warning, if a fitted tail is so heavy that it has no mean.
        """
        return contrast_of(self, "expected shortfall", *self._at_levels("shortfall", quantile))

    def layer_cost(self, retention: Values, limit: float = np.inf) -> Contrast:
        """Return the effect on the mean of ``min(max(outcome - retention, 0), limit)``.

        Parameters
        ----------
        retention : float or list of float
            Where the reinsurance layer starts.
        limit : float
            The most that it pays for one row.
        """
        limit = options.positive(limit, "limit", infinite=True)
        starts = read_values(retention, "retention")
        answer = self._fitted().compare("layer", starts.ravel(), "upper", limit)
        return contrast_of(self, "layer cost", starts, answer, "upper", limit)

    def exceedance_probability(self, threshold: Values, *, tail: Tail = None) -> Contrast:
        """Return the effect on the chance of passing a threshold, as a difference.

        Parameters
        ----------
        threshold : float or list of float
        tail : {"upper", "lower"}, optional
            Whether to pass it upwards or downwards. By default, the tail of this result's level.
        """
        return contrast_of(self, "exceedance probability", *self._chances(threshold, tail))

    def probability_ratio(self, threshold: Values, *, tail: Tail = None) -> Contrast:
        """Return how many times as likely the treatment makes it to pass a threshold.

        The parameters are those of `exceedance_probability`.
        """
        return contrast_of(self, "probability ratio", *self._chances(threshold, tail))

    def attributable_fraction(self, threshold: Values, *, tail: Tail = None) -> Contrast:
        """Return ``1 - 1 / probability_ratio``: the share of such cases due to the treatment.

        The parameters are those of `exceedance_probability`.
        """
        return contrast_of(self, "attributable fraction", *self._chances(threshold, tail))

    def conditional(
        self, profiles: TableLike, quantile: float | None = None, *, local: bool = False
    ) -> Any:
        """Return the effect for rows with given covariates.

        Above each threshold, the log odds of passing it and the log scale of the excess are taken
        to be linear in the covariates. That model is fitted once, on first use.

        Parameters
        ----------
        profiles : frame, dict or array_like
            Every covariate: by name for a frame or a dict, whose other columns are ignored, and
            by position for an array. A row with an empty cell or an unknown level gets NaN.
        quantile : float, optional
            By default, the rarest of this result's levels.
        local : bool
            If true, ``profiles`` holds one covariate only. The effect is then estimated afresh
            from the rows near each value, averaged over the other covariates, with no such model.

        Returns
        -------
        ConditionalEffect
            Or, for a Dask frame, a lazy frame of its figures.
        """
        level = self._rarest if quantile is None else read_level(quantile)
        if options.flag(local, "local"):
            return local_effects(self._with_rows("a local effect"), profiles, level)
        if not is_dask_frame(profiles):
            return profile_effects(self._estimator, profiles, level, self.confidence_level)
        # The workers need the profile, and not the rows behind it.
        model = self._from_stored(self._to_stored())

        def score(rows: TableLike) -> Any:
            return model.conditional(rows, level).to_frame()

        return profiles.map_partitions(score, meta=score(profiles._meta))

    def diagnostics(self, quantile: float | None = None) -> Diagnostics:
        """Return the checks of overlap, balance and stability, by default at the rarest level."""
        level = self._rarest if quantile is None else read_level(quantile)
        return diagnose(self._with_rows("checking an effect"), level)

    def _records(self) -> dict[str, list[Any]]:
        columns = self._columns(
            *("quantile", "effect", "low", "high", "treated_quantile", "control_quantile"),
            *("extrapolated", "treated", "control", "n", "n_treated", "n_control", "units"),
        )
        return columns | {"notes": [" ".join(self.notes)] * len(columns["n"])}

    def _summary(self) -> Summary:
        return describe(self)

    def _to_stored(self) -> Stored:
        return store(self._fitted(), self._setting, np.array(self.quantile), self._answer)

    @classmethod
    def _from_stored(cls, stored: Stored) -> Self:
        return cls._of(*restore(stored))
