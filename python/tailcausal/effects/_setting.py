"""What a tail effect was asked for and which rows it used, whatever the level."""

from typing import NamedTuple

from tailcausal.effects._pooled import Pooled

METHODS = ("tiee-pooled", "tiee", "firpo-zhang", "causal-hill", "pickands")
TARGETS = ("all", "treated", "control")


class Setting(NamedTuple):
    """The fields of a result that are the same at every level."""

    outcome: str
    method: str
    target: str
    confidence_level: float
    n: int
    n_treated: int
    n_control: int
    dropped: dict[str, int]
    units: str
    n_units: int


def setting_of(estimator: Pooled) -> Setting:
    """Describe a fit."""
    cohort, plan, groups = estimator.cohort, estimator.plan, estimator.units.groups
    n_control, n_treated = (estimator.weighting.arms()[arm][0] for arm in estimator.arms.pair)
    rows = len(cohort.study.outcome)
    return Setting(
        outcome=cohort.outcome,
        method=plan.method,
        target=plan.target,
        confidence_level=plan.confidence_level,
        n=rows,
        n_treated=n_treated,
        n_control=n_control,
        dropped=cohort.dropped,
        units=estimator.units.kind,
        n_units=groups[1] if groups else rows,
    )
