"""A table as the learners take it: logarithms, with the columns in the order of their names."""

from typing import Any, Literal, NamedTuple

import numpy as np

from tailcausal._core import networks as core
from tailcausal._errors import InputError, naming
from tailcausal._input import Timeline, options, table, timeline
from tailcausal._types import ColumnLike, Floats, Indices, TableLike

type Scale = Literal["auto", "measured", "log"]

_LARGEST_LOG = 50
_SKEW_OF_LOGS = 3
_ASK = (
    'Say which they are: scale="measured" (values of zero or less then count as dry readings) '
    'or scale="log".'
)


class Readings(NamedTuple):
    """Sorting the columns by name settles ties, so their order in the table changes nothing."""

    names: tuple[Any, ...]
    """Sorted."""
    places: Indices
    """Where each column stood in the table."""
    logs: list[Floats]
    scale: str
    signed: bool
    """Whether measured values go below zero."""
    floors: Floats
    """The logarithm that stands for each column's dry readings, or -inf if it has none."""
    n_floored: int
    timeline: Timeline | None

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(self.logs[0])


def _check_measured(names: tuple[Any, ...], columns: list[Floats], ranges: Floats) -> None:
    """Refuse to guess where the values may be logarithms: a wrong guess gives a wrong graph."""
    lowest = int(ranges[:, 0].argmin())
    if ranges[lowest, 0] < 0:
        raise InputError(
            f"the column {names[lowest]!r} goes down to {ranges[lowest, 0]:g}, so the data may be "
            f"logarithms, or hold a code for missing values (set those to NaN). {_ASK}"
        )
    if ranges[:, 1].max() <= _LARGEST_LOG:
        skews = core.skews(columns)
        skews = skews[~np.isnan(skews)]
        if len(skews) and np.median(skews) < _SKEW_OF_LOGS:
            raise InputError(
                f"the data look like logarithms: no value passes {_LARGEST_LOG}, and the columns "
                f"are not skewed as extremes are. {_ASK}"
            )


def read(data: TableLike, scale: Scale, time: ColumnLike, *, least_rows: int) -> Readings:
    """Read a table of two or more columns, and refuse by name those that have no extremes."""
    options.choice(scale, "scale", ("auto", "measured", "log"))
    found = table(data, time=time, scan=False)
    if found.rows < least_rows:
        raise InputError(
            f"data has {found.rows} rows, but this method needs at least {least_rows}. "
            "Each row is one event."
        )
    places = sorted(range(len(found.names)), key=found.names.__getitem__)
    names = tuple(found.names[place] for place in places)
    columns = [found.columns[place] for place in places]
    used = "log" if scale == "log" else "measured"
    with naming(names):
        ranges = core.ranges(columns, used)
        if scale == "auto":
            _check_measured(names, columns, ranges)
        logs, floors, n_floored = core.logs(columns, used)
    signed = used == "measured" and bool(ranges[:, 0].min() < 0)
    when = None if found.dates is None else timeline(found.dates)
    return Readings(names, np.array(places), list(logs), used, signed, floors, n_floored, when)
