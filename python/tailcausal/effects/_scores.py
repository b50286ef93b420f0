"""Propensity scores that come from the caller: known ones, or a classifier's."""

import copy
import inspect
from annotationlib import Format
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailcausal._errors import InputError, InputTypeError, listing
from tailcausal._input import Inputs, Numbers, options
from tailcausal._types import Floats
from tailcausal.effects._arms import Arms
from tailcausal.effects._study import Cohort, Study

_FOLDS = 5
_CLIP = 0.001
_MOST_CELLS = 2**29


def is_classifier(propensity: object) -> bool:
    """Whether the argument is a model to fit, and not scores."""
    if not callable(getattr(propensity, "fit", None)):
        return False
    if isinstance(propensity, type) or not hasattr(propensity, "predict_proba"):
        raise InputTypeError(
            "propensity must be scores, or an instance of a classifier with fit and predict_proba, "
            f"not {propensity!r:.60}."
        )
    return True


def read_scores(inputs: Inputs, propensity: Any) -> list[Numbers]:
    """Read known scores: one column, or one for each arm."""
    read = inputs.variables(propensity, "propensity")
    columns = [column for column in read if isinstance(column, Numbers)]
    if not columns or len(columns) < len(read):
        raise InputTypeError("propensity must be a classifier, or scores between 0 and 1.")
    return columns


def known_scores(cohort: Cohort, columns: Sequence[Numbers], arms: Arms) -> Floats:
    """Return the chance of every arm, with a column for each row of the study."""
    values = [cohort.keep(column.values) for column in columns]
    least, most = min(each.min() for each in values), max(each.max() for each in values)
    if not 1e-100 < least <= most < 1:
        raise InputError(
            f"propensity must lie strictly between 0 and 1, but runs from {least:g} to {most:g}. "
            "A row that is certain of its arm has no counterpart: leave it out."
        )
    if len(values) == 1 and len(arms.levels) == 2:
        values.insert(arms.pair[0], 1 - values[0])
    elif len(values) != len(arms.levels) or np.abs(sum(values) - 1).max() > 1e-3:
        raise InputError(
            f"propensity needs a column for each of {listing(arms.levels)}, in that order, and "
            "each row must sum to 1. With two arms, the treated one's column is enough."
        )
    return np.array(values)


def _design_matrix(study: Study) -> Floats:
    """Return the numeric covariates as they are, and an indicator for each level of the others."""
    widths = [column[1] if isinstance(column, tuple) else 1 for column in study.covariates]
    rows = len(study.outcome)
    options.within_limit(rows * sum(widths), _MOST_CELLS, "cells for the classifier")
    matrix = np.zeros((rows, sum(widths)))
    for first, column in zip(np.cumsum([0, *widths]), study.covariates, strict=False):
        if isinstance(column, tuple):
            matrix[np.arange(rows), first + column[0]] = 1.0
        else:
            matrix[:, first] = column
    return matrix


def _seeded_copy(classifier: Any, seed: int) -> Any:
    model = copy.deepcopy(classifier)
    if hasattr(model, "get_params") and hasattr(model, "set_params"):
        settings = model.get_params().items()
        unset = [
            name for name, value in settings if name.endswith("random_state") and value is None
        ]
        model.set_params(**dict.fromkeys(unset, seed))
    return model


def cross_fitted_log_odds(study: Study, classifier: Any, rng: np.random.Generator) -> list[Floats]:
    """Return each arm's log odds against the first, predicted for each fold from the others."""
    if not study.covariates:
        raise InputError("a classifier needs covariates to predict the treatment from.")
    matrix, (arms, count) = _design_matrix(study), study.arms
    units, total = study.clusters or (np.arange(len(arms)), len(arms))
    folds = (rng.permutation(total) % _FOLDS)[units]
    # Its annotations may name types that are imported only for checking.
    signature = inspect.signature(classifier.fit, annotation_format=Format.FORWARDREF)
    takes_weights = "sample_weight" in signature.parameters
    chances = np.zeros((len(arms), count))
    for fold in range(min(_FOLDS, total)):
        held, rest = folds == fold, folds != fold
        seen = np.unique(arms[rest])
        if len(seen) < 2:
            raise InputError(
                "a fold of the cross-fitting leaves only one arm to learn from. Use more rows or "
                "clusters, or the default propensity."
            )
        model = _seeded_copy(classifier, int(rng.integers(2**31)))
        if study.weights is not None and takes_weights:
            model.fit(matrix[rest], arms[rest], sample_weight=study.weights[rest])
        else:
            model.fit(matrix[rest], arms[rest])
        predicted = np.asarray(model.predict_proba(matrix[held]), float)
        if predicted.shape != (held.sum(), len(seen)) or not np.isfinite(predicted).all():
            raise InputError(
                "the classifier's predict_proba must give a finite chance for each row and arm, "
                f"but gave an array of shape {predicted.shape}."
            )
        chances[np.flatnonzero(held)[:, None], seen] = predicted
    logs = np.log(chances.clip(_CLIP, 1 - _CLIP))
    return [logs[:, arm] - logs[:, 0] for arm in range(1, count)]
