"""Tables whose dates cannot order the rows, but do show that they run backwards."""

import re
from typing import Any

import numpy as np

from tailcausal._errors import InputError
from tailcausal._input.dates import column_of_dates, counts_time, holds_dates
from tailcausal._input.numbers import column_of_floats
from tailcausal._input.sources import Frame, as_series

_DAY = re.compile(r"\s*(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})\b.*")


def possible_clocks(frame: Frame) -> list[Any]:
    """Return the names of the columns that may tell the time."""
    named = [key for key in frame.keys if counts_time(str(key))]
    others = [key for key in frame.non_numeric() if _days(frame.column(key))]
    return list(dict.fromkeys([*named, *others]))


def _days(column: Any) -> list[list[tuple[int, ...]]]:
    """Return the first and last cell as (year, month, day), under each reading that fits both."""
    series = as_series(column)
    cells = column if series is None else series
    if not (series is not None or isinstance(cells, list | np.ndarray)) or len(cells) < 2:
        return []
    ends = [_DAY.fullmatch(str(cells[row])) for row in (0, len(cells) - 1)]
    fields = [tuple(map(int, end.groups())) for end in ends if end]
    if len(fields) < 2:
        return []
    orders = [(0, 1, 2)] if fields[0][0] > 31 else [(2, 1, 0), (2, 0, 1)]
    readings = ([tuple(end[place] for place in order) for end in fields] for order in orders)
    return [days for days in readings if all(month <= 12 for _, month, _ in days)]


def _trend(column: Any, label: str) -> int:
    """Return -1 if the column tells the time and runs backwards, 1 if forwards, and else 0."""
    series = as_series(column)
    values: Any
    if holds_dates(column):
        values = column_of_dates(column, label)
    elif np.asarray(column[:1] if series is None else series[:1]).dtype.kind in "fiu":
        values = column_of_floats(column, label)
    else:
        # Two-digit years pivot as in POSIX: 69 to 99 are in the 1900s.
        days = ([(y + 100 * (y < 69), m, d) for y, m, d in ends] for ends in _days(column))
        return -any(last < first for first, last in days)
    values = values[values == values]
    return int((values[1:] >= values[:-1]).all()) - int((values[1:] <= values[:-1]).all())


def refuse_newest_first(frame: Frame) -> None:
    """Refuse a table with no usable dates whose lags would come out reversed."""
    columns = {f"the column {key!r}": frame.column(key) for key in possible_clocks(frame)}
    index = frame.index
    if index is not None and (counts_time(str(index.name)) or index.dtype.kind == "O"):
        columns["the index"] = index.to_flat_index()
    trends = {label: _trend(column, label) for label, column in columns.items()}
    if -1 in trends.values() and 1 not in trends.values():
        raise InputError(
            f"{min(trends, key=trends.__getitem__)} seems to list the newest row first, which "
            "would reverse every lag. Give typed or ISO dates as time=, or put the oldest row "
            "first and pass time=False."
        )
