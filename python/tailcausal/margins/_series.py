"""A table as series in time, for counting events per row and per year."""

from typing import NamedTuple

import numpy as np

from tailcausal._core import ranks, tail_model
from tailcausal._input import Table, timeline
from tailcausal._types import Dates, Floats

_YEAR = np.timedelta64(31_556_952, "s")


class Series(NamedTuple):
    """Columns in time order, negated for the lower tail."""

    columns: list[Floats]
    years: float | None
    """The time that the rows cover, if they have dates."""
    rows: int
    is_ordered: bool

    def events(self, windows: list[int]) -> list[Floats]:
        """Return the peaks of each column that has a window."""
        pairs = zip(self.columns, windows, strict=True)
        return [tail_model.peaks(column, window) for column, window in pairs if window]

    def windows(self, given: int | None) -> list[int]:
        """Return how many steps either side of a peak belong to its event, for each column."""
        if given is None and self.is_ordered:
            return [tail_model.event_window(column) for column in self.columns]
        return [given or 0] * len(self.columns)


def _years_spanned(dates: Dates) -> float | None:
    """A gap of over a year is a break in the record, not time in which nothing happened."""
    gaps = np.diff(dates) / _YEAR
    usual = gaps[gaps <= max(1.0, 10 * np.median(gaps))] if len(gaps) else gaps
    return float(usual.mean() * len(dates)) if usual.any() else None


def as_series(table: Table, sign: float) -> Series:
    """Order a table's rows by their dates, if it has any."""
    columns = [column if sign > 0 else -column for column in table.columns]
    if table.dates is None:
        # A table that is sorted by one of its columns has lost its time order.
        return Series(columns, None, table.rows, all(map(ranks.rises_and_falls, columns)))
    line = timeline(table.dates)
    rows = len(line.dates)
    # Where most steps are absent, the rows are a list of events or of one season each year.
    if line.steps_per_year is None or (line.slots is not None and 2 * rows < line.slots[-1]):
        line = line._replace(slots=None)
        years = _years_spanned(line.dates)
    else:
        years = rows / line.steps_per_year
    return Series([line.place(column) for column in columns], years, rows, True)
