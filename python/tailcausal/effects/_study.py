"""The complete rows that an effect is estimated from, as the core takes them."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tailcausal._errors import InputError, listing
from tailcausal._input import Inputs, Labels, Numbers, options
from tailcausal._types import Codes, ColumnLike, Dates, Floats, Mask

type Groups = tuple[Codes, int]
"""A code for each row, and the number of groups."""
type Levels = tuple[str | None, ...]
"""The levels of a categorical covariate as text. None is the level of its empty cells."""

_FEWEST_ROWS = 20
_LARGEST = 1e140


class Study(NamedTuple):
    """Columns with no missing value. The core reads these fields by name."""

    outcome: Floats
    arms: Groups
    covariates: list[Floats | Groups]
    log_odds: list[Floats]
    weights: Floats | None
    clusters: Groups | None
    limits: Floats | None

    def take(self, rows: Mask) -> Study:
        """Return some of the rows. Every group keeps its code."""

        def part(column: Any) -> Any:
            if isinstance(column, tuple):
                return column[0][rows], column[1]
            if isinstance(column, list):
                return list(map(part, column))
            return None if column is None else column[rows]

        return Study(*map(part, self))


class Cohort(NamedTuple):
    """A study, with the names of its columns and what was left out of it."""

    study: Study
    outcome: str
    covariates: tuple[str, ...]
    levels: tuple[Levels | None, ...]
    """For each covariate; None if it is numeric."""
    dropped: dict[str, int]
    """The empty cells of each column that cost their rows."""
    dates: Dates | None
    kept: Mask | None
    """Which of the caller's rows are in the study, or None if all are."""

    def keep(self, column: NDArray[Any]) -> NDArray[Any]:
        """Return the study's rows of one of the caller's columns."""
        return column if self.kept is None else column[self.kept]


def without_gaps(codes: Codes, count: int) -> tuple[Codes, list[int]]:
    """Renumber codes so that each has rows. Also return the old codes that are left."""
    present = np.bincount(codes, minlength=count) > 0
    if not present.all():
        codes = (np.cumsum(present, dtype=np.int32) - np.int32(1))[codes]
    return codes, np.flatnonzero(present).tolist()


def with_mean_one(weights: Floats) -> Floats:
    """Rescale sampling weights, of which some are positive."""
    scaled: Floats = weights / weights.max()
    # A weight this small counts for nothing, and its square would vanish.
    scaled[scaled < 1e-100] = 0.0
    scaled /= scaled.mean()
    return scaled


def dropped_notes(dropped: dict[str, int]) -> list[str]:
    """Say which columns cost rows."""
    gaps = ", ".join(f"{count:,} in {name}" for name, count in dropped.items())
    return [f"Rows with an empty cell were left out: {gaps}."] if gaps else []


def _complete_rows(columns: Sequence[Numbers | Labels]) -> tuple[Mask | None, dict[str, int]]:
    kept, dropped = None, {}
    for column in columns:
        if isinstance(column, Labels):
            known = column.codes >= 0
        elif column.missing:
            known = column.values == column.values
        else:
            continue
        if gaps := len(known) - int(np.count_nonzero(known)):
            dropped[column.name] = gaps
            kept = known if kept is None else kept & known
    return kept, dropped


def _category(column: Labels, kept: Mask | None) -> tuple[Groups, Levels]:
    """Make the empty cells a level, the last, since a blank often means "none"."""
    levels: Levels = (*map(str, column.levels), None)
    codes = column.codes if kept is None else column.codes[kept]
    if codes.min() < 0:
        codes = np.where(codes < 0, np.int32(len(levels) - 1), codes)
    elif kept is None:
        return (codes, len(levels) - 1), levels[:-1]
    codes, left = without_gaps(codes, len(levels))
    return (codes, len(left)), tuple(levels[code] for code in left)


def _read_limits(inputs: Inputs, policy_limit: ColumnLike, rows: int) -> Floats | None:
    if policy_limit is None:
        return None
    if isinstance(policy_limit, Real):
        return np.full(rows, options.positive(policy_limit, "policy_limit", infinite=True))
    limits = inputs.numbers(policy_limit, "policy_limit", scan=False).values
    if (limits <= 0).any():
        raise InputError(
            f"policy_limit must be above 0, but holds {np.nanmin(limits):g}. Leave the cell empty "
            "where a row has no limit."
        )
    return np.where(np.isnan(limits), np.inf, limits)


def _checked_weights(weights: Floats, name: str) -> Floats:
    if weights.min() < 0 or weights.max() == 0:
        raise InputError(
            f"the weights {name!r} run from {weights.min():g} to {weights.max():g}. They must be "
            "0 or more, and not all 0."
        )
    return with_mean_one(weights)


def read_cohort(
    inputs: Inputs,
    outcome: Numbers,
    required: Sequence[Numbers | Labels],
    covariates: Any,
    *,
    weights: ColumnLike,
    clusters: ColumnLike,
    time: ColumnLike,
    policy_limit: ColumnLike,
) -> Cohort:
    """Read the rows that are complete, also in the ``required`` columns, the treatment first.

    They all start in one arm. Dates are read only if no clusters are given.
    """
    variables = inputs.variables(covariates, "covariates")
    names = tuple(variable.name for variable in variables)
    if twice := {outcome.name, required[0].name}.intersection(names):
        raise InputError(
            f"covariates includes {listing(sorted(twice))}, which is the outcome or the treatment. "
            "Leave it out."
        )
    needed = [outcome, *required, *(each for each in variables if isinstance(each, Numbers))]
    sampling = None if weights is None else inputs.numbers(weights, "weights")
    units = None
    if clusters is not None and clusters is not False:
        units = inputs.labels(clusters, "clusters", most=options.MAX_ROWS)
    kept, dropped = _complete_rows([*needed, *(each for each in (sampling, units) if each)])
    limits = _read_limits(inputs, policy_limit, len(outcome.values))
    dates = inputs.dates(time) if clusters is None else None

    def keep(column: NDArray[Any]) -> NDArray[Any]:
        return column if kept is None else column[kept]

    values = keep(outcome.values)
    if len(values) < _FEWEST_ROWS:
        problem = f"there are {len(values)} complete rows, too few to fit a tail to."
        raise InputError(" ".join([problem, *dropped_notes(dropped)]))
    if max(values.max(), -values.min()) > _LARGEST:
        raise InputError(
            f"the outcome {outcome.name!r} holds values past {_LARGEST:g}, too large to compute "
            "with. Correct them, or change the units."
        )
    columns = [
        (keep(each.values), None) if isinstance(each, Numbers) else _category(each, kept)
        for each in variables
    ]
    groups = None
    if units is not None:
        codes, left = without_gaps(keep(units.codes), len(units.levels))
        groups = codes, len(left)
    limits = None if limits is None else keep(limits)
    study = Study(
        outcome=values if limits is None else np.minimum(values, limits),
        arms=(np.zeros(len(values), np.int32), 1),
        covariates=[column for column, _ in columns],
        log_odds=[],
        weights=sampling and _checked_weights(keep(sampling.values), sampling.name),
        clusters=groups,
        limits=limits,
    )
    levels = tuple(levels for _, levels in columns)
    dates = None if dates is None else keep(dates)
    return Cohort(study, outcome.name, names, levels, dropped, dates, kept)
