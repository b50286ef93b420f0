"""Numbers as contiguous float64, with NaN for every kind of missing value."""

import math
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tailcausal._core import columns
from tailcausal._errors import InputError, InputTypeError, TooLargeError
from tailcausal._input import options
from tailcausal._input.sources import as_array, as_series, as_vector, is_instance, is_missing
from tailcausal._types import Floats

_FLOAT64 = np.dtype(np.float64)
_KINDS = {"M": "dates", "m": "durations", "c": "complex numbers", "V": "records"}


class NotNumbersError(InputTypeError):
    """A column holds something other than numbers."""


def _not_numbers(label: str, found: str) -> NotNumbersError:
    return NotNumbersError(
        f"{label} must hold numbers, but holds {found}. Convert it or leave it out."
    )


def _reads_as_number(text: object) -> bool:
    try:
        float(str(text))
    except ValueError:
        return False
    return True


def _text_error(cells: NDArray[Any], label: str) -> NotNumbersError:
    """Point at the cell that most likely made the column text."""
    texts = ((row, cell) for row, cell in enumerate(cells.flat) if isinstance(cell, str | bytes))
    first = next(texts, (0, ""))
    if _reads_as_number(first[1]):
        first = next((pair for pair in texts if not _reads_as_number(pair[1])), first)
    return _not_numbers(label, f"text ({str(first[1])!r:.40} at position {first[0]})")


def _from_objects(cells: NDArray[Any], label: str) -> Floats:
    def number(cell: object) -> float:
        if isinstance(cell, float | Real | Decimal | np.bool_):
            return float(cell)
        if is_missing(cell):
            return math.nan
        if isinstance(cell, str | bytes):
            raise _text_error(cells, label)
        raise _not_numbers(label, f"{type(cell).__name__} values")

    try:
        return np.fromiter(map(number, cells.flat), np.float64, cells.size).reshape(cells.shape)
    except OverflowError:
        raise InputError(f"{label} holds a number too large for float64.") from None


def _as_floats(array: NDArray[Any], label: str) -> Floats:
    if type(array) is not np.ndarray:
        mask = np.ma.getmaskarray(array)
        return np.where(mask, np.nan, _as_floats(np.asarray(np.ma.filled(array, 0)), label))
    if array.dtype == _FLOAT64 and (flags := array.flags).c_contiguous and flags.aligned:
        return array
    kind = array.dtype.kind
    if kind == "O":
        return _from_objects(array, label)
    if kind in "UST":
        raise _text_error(array, label)
    if kind not in "fiub":
        raise _not_numbers(label, _KINDS.get(kind, str(array.dtype)))
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.array(array, np.float64, order="C")
    except MemoryError:
        raise TooLargeError(f"{label} does not fit in memory as float64.") from None


def _unwrap(value: Any, label: str) -> NDArray[Any]:
    """Return a column's values as some NumPy array, sharing memory where the library can."""
    if is_instance(value, "pandas", "Series") and isinstance(value.dtype, np.dtype):
        return as_vector(value.values, label)
    if is_instance(value, "polars", "Series") and value.dtype.is_numeric():
        return as_vector((value if value.dtype.is_float() else value.cast(float)).to_numpy(), label)
    series = as_series(value)
    if series is None:
        return as_vector(value, label)
    import narwhals.stable.v2 as nw

    dtype = series.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        return as_vector(series.cast(nw.Float64).to_numpy(), label)
    if dtype.is_temporal():
        raise _not_numbers(label, "dates or times")
    return as_vector(series.to_numpy(), label)


def column_of_floats(value: Any, label: str) -> Floats:
    """Return one column as contiguous float64. One that already is, is not copied."""
    array = value if type(value) is np.ndarray and value.ndim == 1 else _unwrap(value, label)
    options.within_limit(len(array), options.MAX_ROWS, "rows")
    return _as_floats(array, label)


def float_array(value: Any, label: str) -> Floats:
    """Return numbers of any shape as C-ordered float64. The caller judges infinity."""
    return _as_floats(as_array(value, label), label)


def columns_of_floats(array: NDArray[Any], label: str) -> Floats:
    """Return the columns of a two-dimensional array as the rows of a C-ordered one."""
    options.within_limit(len(array), options.MAX_ROWS, "rows")
    if array.flags.f_contiguous:
        return _as_floats(array.T, label)
    is_plain = type(array) is np.ndarray and array.flags.c_contiguous and array.flags.aligned
    return columns.transpose(
        array if is_plain and array.dtype == np.float32 else _as_floats(array, label)
    )


def count_missing(values: Floats, label: str) -> int:
    """Return the number of missing values, and refuse infinite ones."""
    missing, infinite = columns.count_nonfinite(values)
    if infinite:
        position = int(np.argmax(np.isinf(values)))
        raise InputError(
            f"{label} holds infinity (first at position {position}, {infinite:,} in all). "
            "Correct those values, or set them to NaN to leave them out."
        )
    return missing
