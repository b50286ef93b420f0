"""Rows to score, matched to a model's columns, and scores returned in a like container."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tailcausal._core import columns as core
from tailcausal._errors import InputError, listing
from tailcausal._input.numbers import column_of_floats, columns_of_floats, float_array
from tailcausal._input.sources import (
    Frame,
    as_frame,
    as_series,
    find_name,
    is_dask_frame,
    is_instance,
)
from tailcausal._types import Floats, TableLike

_FEW_ROWS = 1000


class Rows:
    """Rows to score, with the model's columns in the model's order.

    They may be the caller's own memory, so never write to them.
    """

    __slots__ = ("_values", "columns", "wrap")

    def __init__(self, cells: Floats | list[Floats], wrap: Callable[[NDArray[Any]], Any]) -> None:
        self._values = cells
        self.columns = cells if isinstance(cells, list) else None
        """The columns, if that is how the rows came: using them saves a copy."""
        self.wrap = wrap
        """Turns an array shaped like `values` into the kind of thing that the rows came as."""

    @property
    def values(self) -> Floats:
        """The rows as a C-ordered matrix."""
        if isinstance(self._values, list):
            self._values = core.interleave(self._values)
        return self._values


def by_partition[Method: Callable[..., Any]](score: Method) -> Method:
    """Let a model's method take a Dask frame, and return a lazy one with the scores."""

    @wraps(score)
    def method(model: Any, rows: TableLike, *args: Any, **options: Any) -> Any:
        if type(rows) is np.ndarray or not is_dask_frame(rows):
            return score(model, rows, *args, **options)

        def on_partition(partition: TableLike) -> Any:
            return getattr(model, score.__name__)(partition, *args, **options)

        return rows.map_partitions(on_partition, meta=on_partition(rows._meta))

    return cast(Method, method)


def frame_like(model: Any, columns: Mapping[Any, Any], *, keep_index: bool = True) -> Any:
    """Return these columns as a frame of the same library as ``model``, or else as a dict."""
    if is_instance(model, "pandas", "DataFrame", "Series"):
        index = model.index if keep_index else None
        return sys.modules["pandas"].DataFrame(columns, index=index, copy=False)
    named = {str(name): column for name, column in columns.items()}
    if is_instance(model, "polars", "DataFrame", "Series"):
        # Polars reads an array of objects as opaque objects, but a list as text.
        cells = {
            name: column.tolist() if getattr(column, "dtype", None) == "O" else column
            for name, column in named.items()
        }
        return sys.modules["polars"].DataFrame(cells, strict=False)
    if is_instance(model, "pyarrow", "Table", "RecordBatch"):
        return sys.modules["pyarrow"].table(named)
    return dict(columns)


def _matching_keys(keys: list[Any], names: Sequence[Any]) -> list[Any]:
    if keys == list(names):
        return keys
    by_text = {str(key): key for key in keys}
    try:
        return [by_text.get(str(name)) or keys[find_name(name, keys)] for name in names]
    except InputError as error:
        raise InputError(f"the model needs {listing(names)}, but {error}") from None


def _one_named_row(row: Any, keys: list[Any], wrap: Callable[[list[Any]], Any]) -> Rows:
    values = float_array([[row[key] for key in keys]], "the row")
    if values.ndim != 2:
        raise InputError("the row must have one number for each name.")
    return Rows(values, lambda scores: wrap(scores[0].tolist()))


def _frame_rows(frame: Frame, names: Sequence[Any]) -> Rows:
    native, keys = frame.native, _matching_keys(frame.keys, names)
    if isinstance(native, Mapping) and not hasattr(native[keys[0]], "__len__"):
        return _one_named_row(native, keys, lambda scores: dict(zip(keys, scores, strict=True)))

    def wrap(scores: NDArray[Any]) -> Any:
        if not is_instance(native, "pandas", "DataFrame"):
            return frame_like(native, dict(zip(keys, scores.T, strict=True)))
        labels = native.columns if keys == frame.keys else keys
        return sys.modules["pandas"].DataFrame(scores, native.index, labels, copy=False)

    # With few rows, copying a pandas frame whole costs less than taking out each column.
    is_short = frame.index is not None and len(frame.index) <= _FEW_ROWS and keys == frame.keys
    if is_short and (block := native.to_numpy()).dtype.kind in "fiu":
        return Rows(float_array(block, "rows"), wrap)
    columns = [column_of_floats(frame.cells(key), f"the column {key!r}") for key in keys]
    if len(set(map(len, columns))) > 1:
        raise InputError("the columns differ in length. Use NaN for a missing value.")
    return Rows(columns, wrap)


def read_rows(rows: TableLike, names: Sequence[Any]) -> Rows:
    """Read rows to score. Infinity is left for the kernel to refuse as it reads.

    A frame is matched by name and its other columns are ignored; so is one row given as a dict or
    a pandas series. An array is matched by position: it is one row if it has one dimension, or
    one column if the model has only one.
    """
    width = len(names)
    if type(rows) is np.ndarray and rows.shape[1:] == (width,):
        cells = (
            list(columns_of_floats(rows, "rows")) if rows.flags.fnc else float_array(rows, "rows")
        )
        return Rows(cells, np.asarray)
    if (frame := as_frame(rows)) is not None:
        return _frame_rows(frame, names)
    if as_series(rows) is not None:
        if width == 1:
            column = column_of_floats(rows, "rows")
            name = getattr(rows, "name", None) or str(names[0])
            return Rows(
                column[:, None], lambda scores: frame_like(rows, {name: scores[:, 0]})[name]
            )
        if is_instance(rows, "pandas", "Series"):
            keys = _matching_keys(given := rows.index.tolist(), names)
            labels = rows.index if keys == given else keys
            row = dict(zip(given, rows.tolist(), strict=True))
            return _one_named_row(
                row, keys, lambda scores: type(rows)(scores, labels, name=rows.name)
            )

    values = float_array(rows, "rows")
    shape = values.shape
    if values.ndim > 2 or (shape[-1:] != (width,) and (width > 1 or values.ndim == 2)):
        raise InputError(
            f"rows has the shape {shape}, but the model has {width} columns: {listing(names)}."
        )
    return Rows(values.reshape(-1, width), lambda scores: scores.reshape(shape))
