"""Effects for particular covariates: at a whole profile, or near one value of one covariate."""

from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

import numpy as np

from tailcausal._core import effects as core
from tailcausal._errors import InputError, listing, naming
from tailcausal._input import read_rows
from tailcausal._input.labels import encode
from tailcausal._input.rows import frame_like
from tailcausal._input.sources import as_frame, find_name, is_instance, is_missing
from tailcausal._result import Result, Summary
from tailcausal._types import Floats, TableLike
from tailcausal.effects._estimator import CONTROL, DIFFERENCE, TREATED, Estimator
from tailcausal.effects._levels import alpha_of, in_words, tail_of
from tailcausal.effects._pooled import Pooled
from tailcausal.effects._study import Levels, with_mean_one

FIELDS = ("effect", "low", "high", "treated_quantile", "control_quantile")


def _field(name: str, meaning: str) -> Any:
    def column(self: ConditionalEffect) -> Any:
        cells = self._scores[..., FIELDS.index(name)]
        if cells.ndim == 0:
            return cells.item()
        return cells if self._like is None else frame_like(self._like, {name: cells})[name]

    return property(column, doc=meaning)


class ConditionalEffect(Result):
    """The effect on a quantile for each of some rows of covariates.

    Each figure is of the rows' kind: a float for one row given as a dict, an array for an array,
    and a column with the frame's index for a frame. It is NaN for a row that has no answer, and
    `notes` says why.

    Attributes
    ----------
    quantile, confidence_level : float
    covariates : tuple of str
        Those that the effect is conditional on.
    notes : tuple of str
    """

    quantile: float
    confidence_level: float
    covariates: tuple[str, ...]
    notes: tuple[str, ...]
    _scores: Floats
    _like: Any
    """A frame with no columns, of the rows' kind and with their index."""
    _axis: tuple[str, Any] | None
    """The name and the values of the only covariate that varies, to plot against."""

    effect = _field("effect", "The treated quantile less the control quantile.")
    low = _field("low", "The lower confidence limit of the effect.")
    high = _field("high", "The upper confidence limit of the effect.")
    treated_quantile = _field("treated_quantile", "The quantile of such rows, if treated.")
    control_quantile = _field("control_quantile", "The quantile of such rows, if not treated.")

    def _figures(self) -> dict[str, Floats]:
        return dict(zip(FIELDS, self._scores.reshape(-1, len(FIELDS)).T, strict=True))

    def to_frame(self) -> Any:
        """Return the five figures as a frame of the rows' kind, or else as a dict of arrays."""
        return frame_like(self._like, self._figures())

    def _public_fields(self) -> dict[str, Any]:
        return dict(zip(FIELDS, self._scores.T, strict=True)) | super()._public_fields()

    def _records(self) -> dict[str, list[Any]]:
        return {name: cells.tolist() for name, cells in self._figures().items()}

    def _summary(self) -> Summary:
        headline = (
            f"The effect at {in_words(self.quantile)}, given {listing(self.covariates)}, with "
            f"{self.confidence_level * 100:g}% limits."
        )
        axis = dict([self._axis]) if self._axis else {}
        return Summary(headline, table=axis | self._figures(), notes=self.notes)


def _codes(column: Any, name: str, levels: Levels) -> Any:
    """Return a category's codes in the fit, with NaN for a level that it never saw."""
    places = {level: float(place) for place, level in enumerate(levels)}

    def code(cell: Any) -> float:
        if is_missing(cell) or cell == "":
            return places.get(None, np.nan)
        # Systems differ in whether they write an accent as a character of its own.
        spellings = [str(cell), normalize("NFC", str(cell)), normalize("NFD", str(cell))]
        if isinstance(cell, float) and cell.is_integer():
            spellings.append(str(int(cell)))
        return next((places[text] for text in spellings if text in places), np.nan)

    if isinstance(column, str) or not hasattr(column, "__len__"):
        return code(column)
    codes, found = encode(column, f"the column {name!r}")
    return np.array([code(level) for level in (*found, None)])[codes]


def _read(rows: TableLike, names: tuple[str, ...], levels: tuple[Levels | None, ...]) -> Floats:
    """Return covariates as numbers, with no first axis if they are one row given alone."""
    if any(levels):
        if is_instance(rows, "pandas", "Series") and len(names) > 1:
            rows = rows.to_dict()
        if (frame := as_frame(rows)) is not None:
            columns = [frame.column(name) for name in names]
        else:
            cells = np.array(rows, object)
            if len(names) == 1 and cells.ndim < 2:
                cells = cells[..., None]
            if cells.ndim > 2 or cells.shape[-1:] != (len(names),):
                raise InputError(
                    f"the rows have the shape {cells.shape}, but need {listing(names)}."
                )
            columns = list(cells.T)
        rows = {
            name: column if known is None else _codes(column, name, known)
            for name, column, known in zip(names, columns, levels, strict=True)
        }
    values = read_rows(rows, names).values
    if isinstance(rows, Mapping):
        is_alone = np.ndim(rows[list(rows)[find_name(names[0], list(rows))]]) == 0
    else:
        is_alone = (
            len(values) == 1 and as_frame(rows) is None and np.ndim(rows) < min(len(names), 2)
        )
    return values[0] if is_alone else values


def _likeness(rows: TableLike) -> Any:
    if is_instance(rows, "pandas", "DataFrame"):
        return type(rows)(index=rows.index)
    is_frame = is_instance(rows, "polars", "DataFrame") or is_instance(rows, "pyarrow", "Table")
    return rows.select([]) if is_frame else None


def _axis(
    values: Floats, names: tuple[str, ...], levels: tuple[Levels | None, ...]
) -> tuple[str, Any] | None:
    if values.ndim == 1 or not 0 < len(values) <= 10_000:
        return None
    varying = np.flatnonzero((values != values[0]).any(axis=0)) if len(names) > 1 else [0]
    if len(varying) != 1:
        return None
    column, known = values[:, varying[0]].copy(), levels[varying[0]]
    if known is None:
        return names[varying[0]], column
    texts = ["?" if np.isnan(code) else known[int(code)] or "(empty)" for code in column]
    return names[varying[0]], texts


def _gap_notes(scores: Floats, values: Floats) -> list[str]:
    unanswered = np.isnan(scores[:, 0])
    if not unanswered.any():
        return []
    incomplete = int(np.isnan(values[unanswered]).any(axis=1).sum())
    reasons = {
        "have an empty cell, or a level that the fit never saw": incomplete,
        "have this quantile outside the fitted tail": int(unanswered.sum()) - incomplete,
    }
    return [f"No answer for {count:,} rows that {why}." for why, count in reasons.items() if count]


def profile_effects(
    estimator: Estimator, rows: TableLike, level: float, confidence_level: float
) -> ConditionalEffect:
    """Score rows that give every covariate."""
    names, tail = estimator.covariates, tail_of(level)
    if not names:
        raise InputError(
            "the effect was fitted without covariates, so it is the same for all rows."
        )
    try:
        values = _read(rows, names, estimator.levels)
    except InputError as error:
        if (frame := as_frame(rows)) is None or not len(frame.keys) == 1 < len(names):
            raise
        raise InputError(
            f"{error} To average over the other covariates, pass local=True."
        ) from None
    matrix, (*parts, criticals) = values.reshape(-1, len(names)), estimator.profile(tail)
    with naming(names):
        scores = core.score_profile(parts, tail, matrix, alpha_of(level), criticals.tolist())
    if values.ndim == 1 and np.isnan(scores[0, 0]) and not np.isnan(values).any():
        raise InputError(
            f"at this profile, the {level:g} quantile is not in the fitted tail of both arms. Ask "
            "for a rarer level, or for a local effect."
        )
    return ConditionalEffect(
        level,
        confidence_level,
        names,
        tuple(_gap_notes(scores, matrix)),
        scores.reshape(*values.shape[:-1], len(FIELDS)),
        _likeness(rows),
        _axis(values, names, estimator.levels),
    )


def _near(whole: Pooled, place: int, value: float) -> Pooled:
    """Fit again, on the rows of one level or with weights that fade away from one value."""
    study, units, scores = whole.rows.study, whole.units, whole.scores
    column = study.covariates[place]
    if isinstance(column, tuple):
        rows = column[0] == value
        study, scores = study.take(rows), None if scores is None else scores.compress(rows, axis=1)
        units = units._replace(groups=study.clusters)
        nearness = np.ones(len(study.outcome))
    else:
        nearness = core.window(column, value)
    weights = nearness if study.weights is None else nearness * study.weights
    if not weights.any():
        raise InputError("there are no rows.")
    cohort = whole.cohort._replace(study=study._replace(weights=with_mean_one(weights)))
    return type(whole)(cohort, whole.arms, units, scores, whole.plan)


def local_effects(whole: Pooled, rows: TableLike, level: float) -> ConditionalEffect:
    """Estimate the effect at each value of one covariate, averaged over the others."""
    frame = as_frame(rows)
    if frame is None or len(frame.keys) != 1 or not whole.covariates:
        raise InputError(
            "a local effect takes the values of one covariate, as in {'age': [30, 50]}. The "
            f"covariates are {listing(whole.covariates) or 'none'}."
        )
    if whole.plan.method != "tiee-pooled":
        raise InputError("a local effect needs the default method.")
    place = find_name(frame.keys[0], list(whole.covariates))
    names, levels = whole.covariates[place : place + 1], whole.levels[place : place + 1]
    values = _read(rows, names, levels)
    cells = values.ravel()
    scores, notes = np.full((len(cells), len(FIELDS)), np.nan), []
    for value in np.unique(cells[~np.isnan(cells)]).tolist():
        where = f"{names[0]} = {levels[0][int(value)] if levels[0] else f'{value:g}'}"
        try:
            near = _near(whole, place, value)
            answer = near.at_levels("quantile", np.array([level]))
        except InputError as error:
            raise InputError(f"at {where}, {error}") from None
        figures = answer.figures[0]
        scores[cells == value] = [*figures[DIFFERENCE], figures[TREATED, 0], figures[CONTROL, 0]]
        fresh = [note for note in near.notes + answer.notes if note not in whole.notes]
        notes += [f"[{where}] {note}" for note in fresh]
    return ConditionalEffect(
        level,
        whole.plan.confidence_level,
        names,
        (*_gap_notes(scores, cells[:, None]), *notes),
        scores.reshape(*values.shape[:-1], len(FIELDS)),
        _likeness(rows),
        _axis(values, names, levels),
    )
