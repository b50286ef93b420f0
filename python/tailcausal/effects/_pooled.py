"""The default estimator: propensity weights, and five pooled tail fits in each arm."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from tailcausal._core import effects as core
from tailcausal._errors import InputError, naming
from tailcausal._result import show
from tailcausal._types import Floats
from tailcausal.effects._arms import Arms, wording
from tailcausal.effects._borrowed import Borrowed
from tailcausal.effects._estimator import Answer, ArmTail, Estimator, without_limits
from tailcausal.effects._levels import sign_of
from tailcausal.effects._overlap import check_overlap
from tailcausal.effects._study import Cohort
from tailcausal.effects._units import Units

THRESHOLD, MASS, COUNT, SCALE, SHAPE = range(5)
"""The columns of a table of rungs."""
SHAPE_GAP_LIMIT = 1.645
_PRIOR_COUNT = 12
FEW_EXCEEDANCES = 20
_FIGURES = np.array([[0, 1, 2], [11, 12, 13], [14, 15, 16], [17, 18, 19]])
"""Where an answer's figures lie among the core's two rows of eleven."""
_SAMPLING, _BETWEEN = 9, 10


class Plan(NamedTuple):
    """The options of a call, checked."""

    method: str
    solver: str
    target: str
    confidence_level: float
    borrow: bool
    shape_on: int | None
    bounds: tuple[float, float] | None
    n_resamples: int
    seed: int


def shape_gap(own: list[list[list[float]]]) -> float:
    """Return the second arm's mean ``ln(1 + shape)`` less the first's, in standard errors."""
    means = [sum(math.log1p(rung[SHAPE]) for rung in rungs) / len(rungs) for rungs in own]
    variance = sum(1 / (rungs[len(rungs) // 2][COUNT] + _PRIOR_COUNT) for rungs in own)
    return (means[1] - means[0]) / math.sqrt(variance)


def cap_notes(outcome: str, caps: list[float], tail: str) -> list[str]:
    """Say where the rows were found to pile up."""
    advice = " For the loss before a policy limit, pass policy_limit." if tail == "upper" else ""
    return [
        f"{outcome} piles up at {show(sign_of(tail) * cap + 0.0)}, which is taken as its limit, so "
        f"no result goes past it.{advice}"
        for cap in sorted(set(caps) - {math.inf})
    ]


class Pooled(Estimator):
    """Weighted rows. Each tail is fitted when it is first asked for."""

    def __init__(
        self, cohort: Cohort, arms: Arms, units: Units, scores: Floats | None, plan: Plan
    ) -> None:
        self.rows = Borrowed(cohort.study._replace(clusters=units.groups))
        self.cohort = cohort._replace(study=self.rows.study, dates=None, kept=None)
        self.arms, self.units, self.scores, self.plan = arms, units, scores, plan
        self.covariates, self.levels = cohort.covariates, cohort.levels
        self._weigh()
        study = cohort.study
        self.censored_at = None if study.limits is None else float(study.outcome.max())
        self.remarks = tuple(units.notes)
        self._choose(arms)

    def _choose(self, arms: Arms) -> None:
        self.arms, self.notes = arms, tuple(check_overlap(self.cohort, arms, self.weighting))
        described = self.weighting.arms()
        self.effective_sizes = described[arms.pair[0]][2], described[arms.pair[1]][2]
        self._profiles: dict[str, list[Floats]] = {}
        self._criticals: dict[str, list[float]] = {}

    def between(self, arms: Arms) -> Self:
        """Compare another pair of arms. A target that is one of the pair needs new weights."""
        if self.plan.target != "all":
            return type(self)(self.cohort, arms, self.units, self.scores, self.plan)
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other._choose(arms)
        return other

    def _weigh(self) -> None:
        study, (control, treated) = self.rows.study, self.arms.pair
        if study.weights is not None:
            totals = np.bincount(study.arms[0], study.weights, study.arms[1])
            if totals.min() == 0:
                empty = self.arms.phrase(int(totals.argmin()))
                raise InputError(f"no row where {empty} has any weight, so that arm is empty.")
        target = {"all": None, "treated": treated, "control": control}[self.plan.target]
        is_published = self.plan.method != "tiee-pooled"
        with naming([*self.covariates, *["propensity"] * len(study.log_odds)]):
            known = None if self.scores is None else list(self.scores)
            self.weighting = core.Weighting(study, known, is_published, target)
        self._fits: dict[str, core.Fit] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: each for name, each in vars(self).items() if name not in ("weighting", "_fits")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._weigh()

    def fit(self, tail: str) -> core.Fit:
        """Return one tail of all the arms. The two that are compared have been fitted."""
        if tail not in self._fits:
            self._fits[tail] = core.Fit(self.rows.study, self.weighting, tail, self.plan.borrow)
        with wording(self.arms.phrases):
            for arm in self.arms.pair:
                self._fits[tail].describe(arm)
        return self._fits[tail]

    def _critical(self, tail: str) -> list[float]:
        if tail not in self._criticals:
            level, fit = self.plan.confidence_level, self.fit(tail)
            self._criticals[tail] = [
                self.units.critical(level, fit, arm, self.arms.phrase(arm))
                for arm in self.arms.pair
            ]
        return self._criticals[tail]

    def tails(self, tail: str, cells: int | None = None) -> list[ArmTail]:
        fit, found = self.fit(tail), []
        for arm in self.arms.pair:
            _, rungs, cap, _ = fit.describe(arm)
            found.append(ArmTail(*fit.body(arm, cells), np.array(rungs), cap))
        return found

    def profile(self, tail: str) -> list[Floats]:
        if tail not in self._profiles:
            self.rows.check()
            fitted = core.fit_profile(
                self.rows.study, self.weighting, self.fit(tail), self.arms.pair
            )
            self._profiles[tail] = [*fitted, np.array(self._critical(tail))]
        return self._profiles[tail]

    def compare(self, kind: str, values: Floats, tail: str, limit: float = np.inf) -> Answer:
        arms = list(zip(self.arms.pair, self._critical(tail), strict=True))
        table = self.fit(tail).compare(self.rows.study, arms, (kind, values, limit))
        figures = table.reshape(len(values), -1)[:, _FIGURES]
        if kind == "quantile" and self.plan.solver == "cvxpy":
            self._solve_again(figures, values, tail)
        is_unstable = [
            bool((rows[:, _BETWEEN] > rows[:, _SAMPLING]).any())
            for rows in (table[::2], table[1::2])
        ]
        rarest = float(values.min()) if kind in ("quantile", "shortfall") else 1.0
        return Answer(figures, tuple(self._tail_notes(tail, is_unstable, rarest)))

    def _solve_again(self, figures: Floats, alphas: Floats, tail: str) -> None:
        """Put the convex solver's estimates in place of the exact ones, inside the same limits."""
        from tailcausal.effects._convex import pooled_quantile

        control, treated = (
            sign_of(tail) * np.array([pooled_quantile(arm, alpha) for alpha in alphas])
            for arm in self.tails(tail)
        )
        estimates = figures[:, :, 0] = without_limits(control, treated)[:, :, 0]
        np.minimum(figures[:, :, 1], estimates, out=figures[:, :, 1])
        np.maximum(figures[:, :, 2], estimates, out=figures[:, :, 2])

    def _tail_notes(self, tail: str, is_unstable: list[bool], rarest: float) -> list[str]:
        described = [self.fit(tail).describe(arm) for arm in self.arms.pair]
        notes = cap_notes(self.cohort.outcome, [cap for _, _, cap, _ in described], tail)
        for arm, (own, _, _, size), unstable in zip(
            self.arms.pair, described, is_unstable, strict=True
        ):
            where = f"where {self.arms.phrase(arm)}"
            if 0 < own[0][COUNT] < FEW_EXCEEDANCES:
                notes.append(
                    f"Thin data: {where}, the highest threshold has {own[0][COUNT]:.0f} effective "
                    "rows beyond it, so the estimate leans on the prior for the shape."
                )
            if rarest * size < 0.01:
                notes.append(f"Thin data: {where}, the level is over 100 times rarer than any row.")
            if unstable:
                notes.append(
                    f"Stability: {where}, the choice of threshold matters more than sampling "
                    "error. The interval allows for both."
                )
        own_fits = [own for own, _, _, _ in described]
        gap = shape_gap(own_fits)
        if abs(gap) > SHAPE_GAP_LIMIT and all(rungs[0][COUNT] for rungs in own_fits):
            heavier = self.arms.phrase(self.arms.pair[gap > 0])
            notes.append(
                f"Shape gap: the {tail} tail is heavier where {heavier}, by {abs(gap):.1f} "
                "standard errors, so the effect changes quickly with the level."
            )
        return notes
