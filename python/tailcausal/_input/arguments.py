"""The column arguments of one call, resolved against ``data=`` and checked against each other."""

from typing import Any, NamedTuple

import numpy as np

from tailcausal._errors import InputError, InputTypeError
from tailcausal._input import options
from tailcausal._input.dates import column_of_dates, frame_dates, holds_dates, index_dates
from tailcausal._input.labels import encode, is_categorical
from tailcausal._input.newest_first import refuse_newest_first
from tailcausal._input.numbers import (
    NotNumbersError,
    column_of_floats,
    columns_of_floats,
    count_missing,
)
from tailcausal._input.sources import (
    Frame,
    as_array,
    as_frame,
    as_series,
    as_vector,
    is_instance,
    keeping_text,
    pandas_index,
)
from tailcausal._types import Codes, ColumnLike, Dates, Floats, TableLike


class Numbers(NamedTuple):
    """A numeric column. ``values`` may be the caller's own memory, so never write to it."""

    name: str
    values: Floats
    missing: int | None
    """The number of NaN cells, or None if the column was not scanned."""


class Labels(NamedTuple):
    """A categorical column: codes into the sorted levels, with -1 for a missing cell."""

    name: str
    codes: Codes
    levels: tuple[Any, ...]


def _label(argument: str, name: str) -> str:
    return argument if name == argument else f"{argument} {name!r}"


class Inputs:
    """Reads the column arguments of one call.

    All the columns that one instance reads must have the same length and, if they come from
    pandas, the same index.
    """

    def __init__(self, data: TableLike = None) -> None:
        self._frame: Frame | None = (
            data if data is None or isinstance(data, Frame) else as_frame(data)
        )
        if data is not None and self._frame is None:
            raise InputTypeError(
                f"data must be a data frame or a dict of columns, not {type(data).__name__}."
            )
        self._length: tuple[str, int] | None = None
        self._index: tuple[str, Any] | None = None

    def _resolve(
        self, value: ColumnLike, argument: str, name: str | None = None
    ) -> tuple[str, Any]:
        """Return the column that an argument stands for, and its name."""
        if type(value) is np.ndarray:
            return argument if name is None else name, value
        if isinstance(value, str) or (
            self._frame is not None and isinstance(value, int | np.integer)
        ):
            if self._frame is None:
                raise InputTypeError(
                    f"{argument} is the name {value!r}, but there is no data= to find it in."
                )
            column = self._frame.cells(value)
            index = pandas_index(column) if self._frame.index is None else self._frame.index
            self._check_index(index, argument, str(value))
            return str(value), column
        if name is None:
            own = getattr(value, "name", None)
            name = argument if own is None or own == "" else str(own)
        self._check_index(pandas_index(value), argument, name)
        return name, value

    def _check_index(self, index: Any, argument: str, name: str) -> None:
        if index is None:
            return
        if self._index is None:
            self._index = _label(argument, name), index
        elif index is not self._index[1] and not index.equals(self._index[1]):
            label = _label(argument, name)
            raise InputError(
                f"{self._index[0]} and {label} have different indexes, so their rows may not "
                "belong together. Align them first, or pass .to_numpy() to pair them by position."
            )

    def _check_length(self, length: int, label: str) -> None:
        if self._length is None:
            self._length = label, length
        elif length != self._length[1]:
            raise InputError(
                f"{self._length[0]} has {self._length[1]:,} rows but {label} has {length:,}. "
                "They must be the same rows; use NaN for a missing value."
            )

    def _numbers(self, column: Any, argument: str, name: str, scan: bool = True) -> Numbers:
        label = _label(argument, name)
        values = column_of_floats(column, label)
        self._check_length(len(values), label)
        missing = count_missing(values, label) if scan else None
        # This runs for every column, and takes half the time of a named tuple's own constructor.
        return tuple.__new__(Numbers, (name, values, missing))

    def _labels(self, column: Any, argument: str, name: str, most: int) -> Labels:
        label = _label(argument, name)
        codes, levels = encode(column, label)
        self._check_length(len(codes), label)
        options.within_limit(len(levels), most, f"levels in {label}")
        return Labels(name, codes, levels)

    def numbers(self, value: ColumnLike, argument: str, *, scan: bool = True) -> Numbers:
        """Read a numeric column.

        With ``scan=False`` the pass that refuses infinity is skipped, for a kernel that makes
        that check as it reads.
        """
        name, column = self._resolve(value, argument)
        return self._numbers(column, argument, name, scan)

    def named_numbers(self, column: Any, name: str, *, scan: bool = True) -> Numbers:
        """Read a numeric column that was taken out of a frame."""
        self._resolve(column, "the column", name)
        if self._frame is not None:
            self._check_index(self._frame.index, "the column", name)
        return self._numbers(column, "the column", name, scan)

    def unread(self, column: Any, name: str) -> Any:
        """Return a column of any type as a series or a vector, after checking only its rows."""
        self._resolve(column, "the column", name)
        label = _label("the column", name)
        if as_series(column) is None:
            column = as_vector(keeping_text(column), label)
        self._check_length(len(column), label)
        return column

    def labels(self, value: ColumnLike, argument: str, *, most: int = options.MAX_LEVELS) -> Labels:
        """Read a column of any type as categories, of which there may be ``most``."""
        name, column = self._resolve(value, argument)
        return self._labels(column, argument, name, most)

    def variables(self, value: Any, argument: str) -> list[Numbers | Labels]:
        """Read covariates: None, a column or name, a list of them, a frame or a 2-D array.

        Text and categorical columns become `Labels`. Columns with no name are called
        ``argument[0]``, ``argument[1]`` and so on.
        """
        return [
            self._variable(column, argument, name) for name, column in self._split(value, argument)
        ]

    def _variable(self, column: Any, argument: str, name: str) -> Numbers | Labels:
        if not is_categorical(column):
            try:
                return self._numbers(column, argument, name)
            except NotNumbersError:
                if holds_dates(column):
                    raise InputTypeError(
                        f"{_label(argument, name)} holds dates. Give it as time=, or adjust for "
                        "a number or a category made from it, such as the year or the month."
                    ) from None
        labels = self._labels(column, argument, name, options.MAX_LEVELS)
        if not is_categorical(column) and not all(
            isinstance(level, str | bytes) for level in labels.levels
        ):
            return self._numbers(column, argument, name)
        return labels

    def _split(self, value: Any, argument: str) -> list[tuple[str, Any]]:
        if value is None:
            return []
        if is_instance(value, "pandas", "Index") and self._frame is not None:
            value = value.tolist()
        if isinstance(value, list | tuple) and self._lists_columns(value):
            named = [
                self._resolve(item, f"{argument}[{place}]") for place, item in enumerate(value)
            ]
        elif (frame := as_frame(value)) is not None:
            named = [self._resolve(column, argument, name) for name, column in frame.items()]
            for name, _ in named[:1]:
                self._check_index(frame.index, argument, name)
        elif (
            isinstance(value, str)
            or as_series(value) is not None
            or as_array(value, argument).ndim != 2
        ):
            named = [self._resolve(value, argument)]
        else:
            array = as_array(value, argument)
            if array.dtype.kind in "fiub":
                array = columns_of_floats(array, argument).T
            elif isinstance(value, list | tuple):
                array = np.array(value, object)
            named = [(f"{argument}[{place}]", column) for place, column in enumerate(array.T)]
        names = [name for name, _ in named]
        if len(set(names)) < len(names):
            raise InputError(f"{argument} has {max(names, key=names.count)!r} more than once.")
        return named

    def _lists_columns(self, items: list[Any] | tuple[Any, ...]) -> bool:
        """Whether a list holds names or columns, and not the rows or cells of one table."""
        if self._length is not None and len(items) == self._length[1] and len(items) > 0:
            names = self._frame.keys if self._frame is not None else []
            return all(isinstance(item, str) and item in names for item in items)
        return (
            not items
            or isinstance(items[0], str)
            or self._frame is not None
            or hasattr(items[0], "__len__")
        )

    def dates(self, time: ColumnLike = None, *, lags: bool = False) -> Dates | None:
        """Read the rows' dates, after the other columns.

        They are those of ``time``, else of a pandas index, else of the only column of dates in
        ``data``. ``time=False`` says that there are none. With ``lags``, a table without such
        dates must not show that it lists the newest row first.
        """
        if time is False:
            return None
        if time is not None:
            name, column = self._resolve(time, "time")
            dates: Dates | None = column_of_dates(column, _label("time", name))
        elif self._frame is not None:
            dates = frame_dates(self._frame)
            if lags and dates is None:
                refuse_newest_first(self._frame)
        else:
            dates = index_dates(self._index[1]) if self._index else None
        if dates is not None:
            self._check_length(len(dates), "time")
        return dates
