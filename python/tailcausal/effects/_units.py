"""Which rows count as independent, and how much wider few such units make an interval."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tailcausal._core import effects as core
from tailcausal._core import ranks
from tailcausal._errors import InputError
from tailcausal._significance import normal_critical
from tailcausal._types import Codes, Dates, Floats, Indices
from tailcausal.effects._study import Groups, Study, without_gaps

ENOUGH_CLUSTERS = 30
_FEWEST_YEARS = 4
_FEWEST_BLOCKS = 5
_FEWEST_EFFECTIVE = 3


class Units(NamedTuple):
    """How rows are grouped: "rows", "clusters" (the caller's), "years", "months" or "blocks"."""

    kind: str
    groups: Groups | None = None

    @property
    def notes(self) -> list[str]:
        """What the reader should know of it."""
        count = self.groups[1] if self.groups else 0
        undo = "For independent rows, pass clusters=False."
        if self.kind in ("years", "months"):
            periods = f"{count} {self.kind}"
            return [f"The rows are dated, so the intervals take the {periods} as units. {undo}"]
        if self.kind == "blocks":
            return [
                f"The outcome's extremes come in runs, so the intervals take {count} blocks of "
                f"consecutive rows as units. {undo}"
            ]
        if self.kind == "clusters" and count < ENOUGH_CLUSTERS:
            return [f"Thin data: there are only {count} clusters, so the intervals are widened."]
        return []

    def critical(self, confidence_level: float, fit: core.Fit, arm: int, phrase: str) -> float:
        """Return how many standard errors an arm's limits span.

        Few units call for Student's quantile, and for the arm's own ``N / (N - 1)`` in place of the
        study's. A few wet years can hold most floods, so the degrees of freedom come from the
        effective number of units beyond the highest threshold.
        """
        if self.groups is None:
            return normal_critical(confidence_level)
        codes = self.groups[0][fit.rows(arm)]
        count = int(np.count_nonzero(np.bincount(codes)))
        if self.kind == "clusters" and count >= ENOUGH_CLUSTERS:
            return normal_critical(confidence_level)
        if count < 2:
            raise InputError(
                f"the rows where {phrase} all lie in one of the {self.kind}, so their error cannot "
                "be estimated. Use smaller clusters."
            )
        from scipy.special import stdtrit

        values, weights = fit.body(arm, None)
        first = values.searchsorted(fit.describe(arm)[0][0][0])
        shares = np.bincount(codes[first:], weights[first:] / weights[first:].sum())
        effective = max(1 / float(shares @ shares), min(count, _FEWEST_EFFECTIVE))
        inflation = count / (count - 1) * (1 - 1 / self.groups[1])
        return -float(stdtrit(effective - 1, (1 - confidence_level) / 2)) * math.sqrt(inflation)


def _fewest(study: Study, groups: Groups, pair: tuple[int, int]) -> int:
    """Count the groups that the less widespread of two arms has rows in."""
    arms, count = study.arms
    present = np.zeros((count, groups[1]), bool)
    rows = slice(None) if study.weights is None else study.weights > 0
    present[arms[rows], groups[0][rows]] = True
    return int(present[list(pair)].sum(axis=1).min())


def _periods(dates: Dates, unit: Literal["Y", "M"]) -> Groups:
    """Group rows by calendar year or month. Rows with no date form one more group."""
    known = dates[~np.isnat(dates)] if np.isnat(dates).any() else dates
    if len(known) == 0:
        return np.zeros(len(dates), np.int32), 1
    first, last = (end.astype(f"datetime64[{unit}]") for end in (known.min(), known.max()))
    later = np.arange(first, last) + np.timedelta64(1, unit)
    starts = np.append(later.astype(dates.dtype), np.datetime64("NaT", "us"))
    found = starts.searchsorted(dates, side="right").astype(np.int32)
    codes, left = without_gaps(found, len(starts) + 1)
    return codes, len(left)


def _in_order(dates: Dates | None) -> Indices | slice:
    """Return the rows from the earliest on, and last those with no date."""
    if dates is None or (dates[1:] >= dates[:-1]).all():
        return slice(None)
    return ranks.argsort(np.where(np.isnat(dates), np.inf, dates.view(np.int64)))


def _is_series(dates: Dates) -> bool:
    """Whether rising dates keep to a step, as readings do and claims do not."""
    gaps = np.diff(dates[~np.isnat(dates)]).view(np.int64)
    return bool(2 * np.count_nonzero(gaps < 1.2 * gaps.min()) > len(gaps))


def _high_for_its_arm(study: Study) -> Floats:
    """Mark the outcomes over the median, less the share of them in the row's arm."""
    arms, is_high = study.arms[0], study.outcome > np.median(study.outcome)
    marks: Floats = is_high - (np.bincount(arms, is_high) / np.bincount(arms))[arms]
    return marks


def _follows(column: NDArray[Any], periods: Groups) -> bool:
    """Whether a column's mean differs between periods, by a chi-squared test at about 1%."""
    codes, count = periods
    centred = column - column.mean()
    with np.errstate(all="ignore"):
        between = np.bincount(codes, centred) ** 2 / np.bincount(codes)
        return not between.sum() / centred.var() <= count + 2.5 * math.sqrt(2 * count)


def _blocks(places: Codes, count: int) -> Groups:
    return (places * (count / len(places))).astype(np.int32), count


def find_units(
    study: Study,
    dates: Dates | None,
    pair: tuple[int, int],
    *,
    search: bool,
    dose: Floats | None = None,
) -> Units:
    """Group the rows: as the caller did, else by date, else in blocks if extremes come in runs."""
    if study.clusters is not None:
        return Units("clusters", study.clusters)
    if not search:
        return Units("rows")
    order = _in_order(dates)
    in_runs = core.extremes_come_in_runs(study.outcome[order])
    if dates is not None:
        treatments = [study.arms[0] == arm for arm in pair] if dose is None else [dose]
        years = _periods(dates, "Y")
        spanned = _fewest(study, years, pair)
        if spanned >= _FEWEST_YEARS:
            if in_runs or _is_series(dates[order]):
                return Units("years", years)
            # A bad year falls on both arms alike, unless the treatment follows the calendar.
            months = _periods(dates, "M")
            if any(_follows(each, periods) for each in treatments for periods in (years, months)):
                return Units("years", years)
            return Units("months", months)
        # So few years make an interval very wide, which is right only if they would bias it.
        is_mixed_up = (
            spanned > 1 and not in_runs and any(_follows(each, years) for each in treatments)
        )
        if is_mixed_up and _follows(_high_for_its_arm(study), years):
            return Units("years", years)
    if not in_runs:
        return Units("rows")
    places = np.arange(len(study.outcome), dtype=np.int32)
    places[order] = places.copy()
    count = max(2 * _FEWEST_BLOCKS, round(len(places) ** (1 / 3)))
    blocks = _blocks(places, count)
    while _fewest(study, blocks, pair) < _FEWEST_BLOCKS and 4 * blocks[1] < len(places):
        blocks = _blocks(places, 2 * blocks[1])
    return Units("blocks", blocks)
