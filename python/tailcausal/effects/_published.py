"""The estimators of the literature: TIEE as published, Firpo-Zhang, causal Hill and Pickands."""

from typing import NoReturn

import numpy as np

from tailcausal._core import effects as core
from tailcausal._errors import InputError
from tailcausal._significance import normal_critical
from tailcausal._types import Floats
from tailcausal.effects._arms import Arms, wording
from tailcausal.effects._estimator import DIFFERENCE, Answer, ArmTail, without_limits
from tailcausal.effects._levels import sign_of
from tailcausal.effects._pooled import Plan, Pooled
from tailcausal.effects._study import Cohort
from tailcausal.effects._units import Units


class Published(Pooled):
    """Two arms with plain inverse propensity weights. These methods give quantiles only."""

    def __init__(
        self, cohort: Cohort, arms: Arms, units: Units, scores: Floats | None, plan: Plan
    ) -> None:
        super().__init__(cohort, arms, Units("rows"), scores, plan)
        if units.kind in ("years", "blocks") and plan.method in ("firpo-zhang", "causal-hill"):
            self.remarks = (
                "The rows look like a series, but this method's interval takes them as "
                "independent. The default method allows for that.",
            )

    def _refuse(self, what: str) -> NoReturn:
        raise InputError(
            f"method={self.plan.method!r} gives quantile effects from the rows, and no {what}. "
            "Use the default method."
        )

    def tails(self, tail: str, cells: int | None = None) -> list[ArmTail]:
        if cells is not None:
            self._refuse("model of the tail to keep")
        arms = self._sorted(tail)
        return [ArmTail(*arms.body(arm), np.empty((0, 5)), np.inf) for arm in self.arms.pair]

    def profile(self, tail: str) -> list[Floats]:
        self._refuse("effect at a profile")

    def _sorted(self, tail: str) -> core.WeightedArms:
        return core.WeightedArms(self.rows.study, self.weighting, tail)

    def parameters(self, tail: str) -> dict[str, list[float]]:
        """Return the method's threshold and tail index in the control arm and the treated one."""
        arms, pair = self._sorted(tail), self.arms.pair
        if self.plan.method == "firpo-zhang":
            return {}
        if self.plan.method == "tiee":
            solved = arms.tiee(self.rows.study, self.plan.shape_on, [])
            fits = [(solved[arm][0], float(solved[arm][2][1].mean())) for arm in pair]
        else:
            fits = [self._pareto_tail(arms, arm)[:2] for arm in pair]
        return {
            "threshold": [sign_of(tail) * threshold for threshold, _ in fits],
            "index": [index for _, index in fits],
        }

    def compare(self, kind: str, values: Floats, tail: str, limit: float = np.inf) -> Answer:
        if kind != "quantile":
            self._refuse("other measure")
        method = {"tiee": self._tiee, "firpo-zhang": self._empirical}.get(self.plan.method)
        answer = (method or self._extrapolated)(self._sorted(tail), values, sign_of(tail))
        if self.plan.method in ("tiee", "pickands"):
            return answer._replace(notes=(*answer.notes, "This method gives no interval."))
        return answer

    def _pareto_tail(self, arms: core.WeightedArms, arm: int) -> tuple[float, float, float]:
        with wording(self.arms.phrases):
            return arms.hill(arm) if self.plan.method == "causal-hill" else arms.pickands(arm)

    def _extrapolated(self, arms: core.WeightedArms, alphas: Floats, sign: float) -> Answer:
        anchor, index, variance = np.transpose(
            [self._pareto_tail(arms, arm) for arm in self.arms.pair]
        )[..., None]
        reach = np.log(arms.tail_share() / alphas)
        with np.errstate(all="ignore"):
            quantiles = sign * anchor * np.exp(index * reach)
            error = np.hypot(*(quantiles * reach * np.sqrt(variance)))
            figures = without_limits(*quantiles)
            margins = np.outer(error, [-1, 1]) * normal_critical(self.plan.confidence_level)
            figures[:, DIFFERENCE, 1:] = figures[:, DIFFERENCE, :1] + margins
        if (reach <= 0).any() or not np.isfinite(quantiles).all():
            self._refuse_level(arms, alphas)
        return Answer(figures)

    def _refuse_level(self, arms: core.WeightedArms, alphas: Floats) -> NoReturn:
        raise InputError(
            f"method={self.plan.method!r} extrapolates from the outer {arms.tail_share():.1%} of "
            f"these rows, and has no finite answer at a tail probability of {alphas.max():.3g}. "
            "Use the default method, which takes any level."
        )

    def _empirical(self, arms: core.WeightedArms, alphas: Floats, sign: float) -> Answer:
        plan, pair = self.plan, list(self.arms.pair)
        quantiles = np.array(arms.quantiles([*alphas, 0.0]))[pair]
        figures = without_limits(*(sign * quantiles[:, :-1]))
        limits = arms.subsampled_limits(
            alphas.tolist(), plan.confidence_level, plan.n_resamples, plan.seed
        )
        figures[:, DIFFERENCE, 1:] = np.sort(limits * sign * (pair[1] - pair[0]))
        notes = [
            f"Where {self.arms.phrase(arm)}, the estimate is at the sample "
            f"{'maximum' if sign > 0 else 'minimum'}: this method cannot go beyond the data."
            for arm, found in zip(pair, quantiles, strict=True)
            if (found[:-1] == found[-1]).any()
        ]
        if np.isnan(limits).any():
            notes.append("The bootstrap gives no interval at a central level, or with many ties.")
        return Answer(figures, tuple(notes))

    def _tiee(self, arms: core.WeightedArms, alphas: Floats, sign: float) -> Answer:
        shares = 1 - alphas / arms.tail_share()
        if (shares <= 0).any():
            self._refuse_level(arms, alphas)
        is_exact = self.plan.solver == "exact"
        solved = arms.tiee(self.rows.study, self.plan.shape_on, shares.tolist() if is_exact else [])
        quantiles, notes = [], []
        for arm in self.arms.pair:
            threshold, roots, tails = solved[arm]
            if not is_exact:
                from tailcausal.effects._convex import published_quantile

                roots = np.array([published_quantile(threshold, tails, share) for share in shares])
            bounded = (sign * roots).clip(*(self.plan.bounds or (-np.inf, np.inf)))
            where = f"where {self.arms.phrase(arm)}"
            if not np.isfinite(bounded).all():
                raise InputError(
                    f"the published equation has no root {where}: its weights sum to "
                    f"{tails[2].sum():.4f}, and this level needs {shares.max():.4f}. Use the "
                    "default method, which rescales them, or give bounds."
                )
            if (bounded != sign * roots).any():
                notes.append(f"The estimate {where} is one of the bounds, not a root.")
            quantiles.append(bounded)
        if 1 - shares.max() < arms.grid()[1]:
            notes.append("The level is past the end of the method's grid, where it stops rising.")
        return Answer(without_limits(*quantiles), tuple(notes))
