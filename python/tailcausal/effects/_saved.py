"""A fit without its rows: what a model file holds of it, and what it can still answer."""

from typing import Any

import numpy as np

from tailcausal._core import effects as core
from tailcausal._errors import InputError
from tailcausal._stored import Stored, damaged
from tailcausal._types import Floats
from tailcausal.effects._arms import Arms
from tailcausal.effects._estimator import Answer, ArmTail, Estimator, without_limits
from tailcausal.effects._levels import TAILS
from tailcausal.effects._pooled import cap_notes
from tailcausal.effects._setting import METHODS, TARGETS, Setting
from tailcausal.effects._study import Levels

_GRID_CELLS = 512
_RUNGS = 5
_MOST_FEATURES = 100
_LARGEST = 1e150
_ARMS = ("control", "treated")
_PROFILE = ("slots", "thresholds", "coefficients", "covariance", "caps", "criticals")
_NO_ROWS = (
    "a new interval needs the rows, and a saved effect holds none of them. Ask for this before "
    "saving, or fit again."
)


def _store_fit(estimator: Estimator) -> Stored:
    """Return both tails and their profiles, or for each the reason that there is none."""
    absent: dict[str, str] = {}
    arrays: dict[str, Floats] = {}
    for tail in TAILS:
        try:
            for arm, fitted in zip(_ARMS, estimator.tails(tail, _GRID_CELLS), strict=True):
                arrays[f"{tail}_{arm}_body"] = np.array([fitted.values, fitted.weights])
                arrays[f"{tail}_{arm}_rungs"] = fitted.rungs
                arrays[f"{tail}_{arm}_cap"] = np.array([fitted.cap])
        except InputError as error:
            absent[tail] = str(error)
        try:
            if not estimator.covariates:
                raise InputError("the effect was fitted without covariates.")
            for name, part in zip(_PROFILE, estimator.profile(tail), strict=True):
                arrays[f"{tail}_profile_{name}"] = part
        except InputError as error:
            absent[f"{tail}_profile"] = str(error)
    arrays["effective_sizes"] = np.array(estimator.effective_sizes)
    header: dict[str, Any] = {
        "covariates": list(estimator.covariates),
        "levels": [known and list(known) for known in estimator.levels],
        "unit_notes": list(estimator.remarks),
        "weight_notes": list(estimator.notes),
        "absent": absent,
    }
    if estimator.censored_at is not None:
        header["censored_at"] = estimator.censored_at
    return Stored(header, arrays)


def store(estimator: Estimator, setting: Setting, levels: Floats, answer: Answer) -> Stored:
    """Return the content of an effect's file: its results at these levels, and its fit."""
    fit, arms = _store_fit(estimator), estimator.arms
    header = setting._asdict() | {
        "treatment": arms.treatment,
        "arms": [arms.levels[arm] for arm in arms.pair],
        "level_notes": list(answer.notes),
        "refusal": answer.refusal,
        "is_list": levels.ndim > 0,
    }
    results = {"quantile": levels.ravel(), "results": answer.figures}
    return Stored(header | dict(fit.header), results | dict(fit.arrays))


def _moderate(stored: Stored, name: str, shape: tuple[int | None, ...]) -> Floats:
    array = stored.array(name, shape)
    if (np.abs(array) > _LARGEST).any():
        raise damaged(f"{name!r} holds a value that is too large")
    return array


def _of_arms(stored: Stored, name: str) -> Floats:
    pair = _moderate(stored, name, (2,))
    if pair.min() < 0:
        raise damaged(f"{name!r} is negative")
    return pair


def _caps(stored: Stored, name: str, count: int) -> Floats:
    caps = stored.array(name, (count,), finite=False)
    if not (caps > -_LARGEST).all():
        raise damaged(f"{name!r} is impossible")
    return caps


def _read_tail(stored: Stored, name: str) -> ArmTail:
    values, weights = _moderate(stored, f"{name}_body", (2, None))
    rungs = _moderate(stored, f"{name}_rungs", (_RUNGS, 5))
    threshold, mass, count, scale, shape = rungs.T
    if not (
        (np.diff(values) >= 0).all()
        and (weights > 0).all()
        and abs(weights.sum() - 1) < 1e-6
        and (np.diff(threshold) <= 0).all()
        and ((mass >= 0) & (mass <= 1 + 1e-9) & (count >= 0) & (scale > 0) & (shape >= -1)).all()
    ):
        raise damaged(f"the distribution {name!r} is impossible")
    return ArmTail(values, weights, rungs, float(_caps(stored, f"{name}_cap", 1)[0]))


def _read_profile(stored: Stored, name: str, levels: tuple[Levels | None, ...]) -> list[Floats]:
    slots = _moderate(stored, f"{name}_slots", (4 * len(levels),))
    first, counts, _, factors = slots.reshape(-1, 4).T
    # A constant covariate has no feature, and points at the intercept.
    widths = np.where(counts > 0, counts - 1, factors != 0)
    width = 1 + widths.sum()
    if not (
        counts.tolist() == [len(known or ()) for known in levels]
        and width <= _MOST_FEATURES
        and (first == first.round()).all()
        and np.where(widths > 0, (first >= 1) & (first + widths <= width), first == 0).all()
    ):
        raise damaged(f"the features of {name!r} do not match the covariates")
    size = 2 * _RUNGS * (2 * int(width) + 1)
    return [
        slots,
        _moderate(stored, f"{name}_thresholds", (2 * _RUNGS,)),
        _moderate(stored, f"{name}_coefficients", (size,)),
        _moderate(stored, f"{name}_covariance", (size * size,)),
        _caps(stored, f"{name}_caps", 2),
        _of_arms(stored, f"{name}_criticals"),
    ]


def _read_levels(stored: Stored, count: int) -> tuple[Levels | None, ...]:
    def is_valid(known: Any) -> bool:
        is_list = isinstance(known, list) and len(known) > 0
        return known is None or (is_list and all(isinstance(each, str | None) for each in known))

    levels = stored.value("levels", list)
    if len(levels) != count or not all(map(is_valid, levels)):
        raise damaged("the levels do not match the covariates")
    return tuple(known and tuple(known) for known in levels)


class Saved(Estimator):
    """The tails and profiles of a model file, checked, and the results that it was saved with."""

    def __init__(self, stored: Stored, arms: Arms, results: tuple[Floats, Answer]) -> None:
        self.arms, self._results = arms, results
        self._outcome = stored.value("outcome", str)
        self.covariates = stored.values("covariates", str)
        if len(set(self.covariates)) < len(self.covariates):
            raise damaged("two covariates have one name")
        self.levels = _read_levels(stored, len(self.covariates))
        is_censored = "censored_at" in stored.header
        self.censored_at = stored.value("censored_at", float) if is_censored else None
        self.remarks = stored.values("unit_notes", str)
        self.notes = stored.values("weight_notes", str)
        control, treated = _of_arms(stored, "effective_sizes").tolist()
        self.effective_sizes = control, treated
        absent = Stored(stored.value("absent", dict), {})
        self._absent = {name: absent.value(name, str) for name in absent.header}
        self._tails = {
            tail: [_read_tail(stored, f"{tail}_{arm}") for arm in _ARMS]
            for tail in TAILS
            if tail not in self._absent
        }
        self._profiles = {
            tail: _read_profile(stored, f"{tail}_profile", self.levels)
            for tail in TAILS
            if f"{tail}_profile" not in self._absent
        }

    def tails(self, tail: str, cells: int | None = None) -> list[ArmTail]:
        if tail in self._absent:
            raise InputError(self._absent[tail])
        return self._tails[tail]

    def profile(self, tail: str) -> list[Floats]:
        if tail not in self._profiles:
            raise InputError(self._absent[f"{tail}_profile"])
        return self._profiles[tail]

    def compare(self, kind: str, values: Floats, tail: str, limit: float = np.inf) -> Answer:
        arms = self.tails(tail)
        curves = (
            core.Curve(arm.values, arm.weights, arm.rungs.tolist(), arm.cap, tail) for arm in arms
        )
        control, treated = (curve.estimates((kind, values, limit)) for curve in curves)
        notes = cap_notes(self._outcome, [arm.cap for arm in arms], tail)
        return Answer(without_limits(control, treated), tuple(notes), _NO_ROWS)

    def at_levels(self, kind: str, levels: Floats) -> Answer:
        known, answer = self._results
        places = {level: place for place, level in enumerate(known.tolist())}
        if kind != "quantile" or not places.keys() >= set(levels.tolist()):
            return super().at_levels(kind, levels)
        return answer._replace(figures=answer.figures[[places[level] for level in levels.tolist()]])


def restore(stored: Stored) -> tuple[Saved, Setting, Floats]:
    """Return the fit, the setting and the levels of an effect's file."""
    dropped = Stored(stored.value("dropped", dict), {})
    setting = Setting(
        outcome=stored.value("outcome", str),
        method=stored.value("method", str),
        target=stored.value("target", str),
        confidence_level=stored.value("confidence_level", float),
        n=stored.value("n", int),
        n_treated=stored.value("n_treated", int),
        n_control=stored.value("n_control", int),
        dropped={name: dropped.value(name, int) for name in dropped.header},
        units=stored.value("units", str),
        n_units=stored.value("n_units", int),
    )
    levels, arms = stored.array("quantile", (None,)), stored.values("arms", object)
    is_list = stored.value("is_list", bool)
    if not (
        setting.method in METHODS
        and setting.target in TARGETS
        and 0 < setting.confidence_level < 1
        and (len(levels) > 0 if is_list else len(levels) == 1)
        and ((levels > 1e-12) & (levels < 1)).all()
        and len(arms) == 2
        and all(isinstance(arm, str | int | float) for arm in arms)
    ):
        raise damaged("its method, target, arms or levels are impossible")
    answer = Answer(
        stored.array("results", (len(levels), 4, 3), finite=False),
        stored.values("level_notes", str),
        stored.optional("refusal", str) or None,
    )
    saved = Saved(stored, Arms(stored.value("treatment", str), arms, (0, 1)), (levels, answer))
    return saved, setting, levels if is_list else levels.reshape(())
