"""Whole tables, for the functions that use every column."""

import re
from typing import Any, NamedTuple

import numpy as np

from tailcausal._errors import InputError, InputTypeError
from tailcausal._input import options
from tailcausal._input.arguments import Inputs
from tailcausal._input.dates import date_columns
from tailcausal._input.numbers import columns_of_floats, count_missing
from tailcausal._input.sources import Frame, as_array, as_frame, as_series
from tailcausal._types import ColumnLike, Dates, Floats, TableLike

_COUNTER_NAME = re.compile(r"(unnamed: \d+|index|id|row(_?(id|nr|number))?|year|)", re.IGNORECASE)


class Table(NamedTuple):
    """The numeric columns of a table. They may be the caller's own memory: never write to them."""

    names: tuple[Any, ...]
    """Text for a frame, and the positions 0, 1, ... for a bare array."""
    columns: list[Floats]
    dates: Dates | None

    @property
    def rows(self) -> int:
        """The number of rows."""
        return len(self.columns[0])


def _is_counter(name: str, values: Floats) -> bool:
    """Whether a column numbers the rows or the years, and measures nothing."""
    if len(values) < 5 or not (values[0].is_integer() and values[-1].is_integer()):
        return False
    if _COUNTER_NAME.fullmatch(name.strip()):
        return bool((values == np.trunc(values)).all())
    sign = np.sign(values[-1] - values[0])
    if sign == 0 or not (sign * np.diff(values[:64]) >= 0).all():
        return False
    steps = sign * np.diff(values)
    if not ((steps >= 0) & (steps == np.trunc(steps))).all():
        return False
    are_years = min(values[0], values[-1]) >= 1700 and max(values[0], values[-1]) <= 2300
    return bool(are_years or (steps.min() > 0 and np.median(steps) == 1))


def _frame_table(frame: Frame, time: ColumnLike, scan: bool, lags: bool) -> Table:
    inputs = Inputs(frame)
    left_out = {*map(str, date_columns(frame)), time if isinstance(time, str) else None}
    columns = {
        name: inputs.named_numbers(cells, name, scan=scan).values
        for name, cells in frame.items()
        if name not in left_out
    }
    with np.errstate(all="ignore"):
        for name, values in columns.items():
            if _is_counter(name, values):
                raise InputError(
                    f"the column {name!r} counts rows or years ({values[0]:g} to {values[-1]:g}), "
                    "so it is not a variable. Leave it out."
                )
    return Table(tuple(columns), list(columns.values()), inputs.dates(time, lags=lags))


def _array_table(data: TableLike, time: ColumnLike, scan: bool) -> Table:
    inputs = Inputs()
    array = as_array(data, "data") if as_series(data) is None else None
    if array is None or array.ndim == 1:
        only = inputs.numbers(data, "data", scan=scan)
        return Table((0 if only.name == "data" else only.name,), [only.values], inputs.dates(time))
    if array.ndim != 2:
        raise InputTypeError(
            f"data must be a data frame or a 2-D array, not {type(data).__name__} "
            f"of shape {array.shape}."
        )
    options.within_limit(array.shape[1], options.MAX_VARIABLES, "columns")
    columns = list(columns_of_floats(array, "data"))
    for place, column in enumerate(columns if scan else ()):
        count_missing(column, f"column {place}")
    if columns:
        inputs.numbers(columns[0], "data", scan=False)
    return Table(tuple(range(len(columns))), columns, inputs.dates(time))


def table(
    data: TableLike,
    *,
    time: ColumnLike = None,
    least: int = 2,
    scan: bool = True,
    lags: bool = False,
) -> Table:
    """Read every variable of a table, of which there must be at least ``least``.

    Columns of dates are left out. Text and counters are refused by name, and so is infinity
    unless ``scan`` is False. ``time`` and ``lags`` are as in `Inputs.dates`.
    """
    frame = as_frame(data)
    if frame is not None:
        options.within_limit(len(frame.keys), options.MAX_VARIABLES, "columns")
    found = (
        _array_table(data, time, scan) if frame is None else _frame_table(frame, time, scan, lags)
    )
    if len(found.columns) < least:
        raise InputError(
            f"data has {len(found.columns)} numeric columns, but this needs {least} or more."
        )
    return found
