"""Categories as integer codes."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tailcausal._core import columns
from tailcausal._errors import InputError, InputTypeError
from tailcausal._input import options
from tailcausal._input.sources import as_series, as_vector, is_instance, is_missing, keeping_text
from tailcausal._types import Codes


def is_categorical(value: Any) -> bool:
    """Whether a column's own type says that it holds categories, even if they are numbers."""
    if is_instance(value, "pandas", "Series") and isinstance(value.dtype, np.dtype):
        return False
    series = as_series(value)
    if series is None:
        return False
    import narwhals.stable.v2 as nw

    return series.dtype in (nw.String, nw.Categorical, nw.Enum)


def _factorize_array(array: NDArray[Any], label: str) -> tuple[NDArray[Any], NDArray[Any]]:
    options.within_limit(len(array), options.MAX_ROWS, "rows")
    if type(array) is not np.ndarray:
        codes, distinct = _factorize_array(np.asarray(array), label)
        return np.where(np.ma.getmaskarray(array), -1, codes), distinct
    if array.dtype.kind in "OT":
        seen: dict[object, int] = {}
        try:
            codes = np.fromiter((seen.setdefault(cell, len(seen)) for cell in array), np.int32)
        except TypeError:
            raise InputTypeError(
                f"{label} must hold numbers or text, not lists or arrays."
            ) from None
        return codes, np.fromiter(seen, object, len(seen))
    if array.dtype.kind in "cV":
        raise InputTypeError(f"{label} must hold numbers or text, not {array.dtype}.")
    codes, first_rows = columns.factorize(
        np.ascontiguousarray(array).view(np.uint8), array.itemsize
    )
    return codes, array[first_rows]


def _factorize(value: Any, label: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return codes into distinct values, in any order, by the column's own library."""
    if is_instance(value, "pandas", "Series"):
        if isinstance(value.dtype, np.dtype):
            return _factorize_array(value.values, label)
        codes, distinct = value.factorize()
        return codes, np.asarray(distinct)
    series = as_series(value)
    if series is None:
        return _factorize_array(as_vector(keeping_text(value), label), label)
    native = series.to_native()
    if is_instance(native, "polars", "Series") and is_categorical(native):
        polars = sys.modules["polars"]
        if native.dtype == polars.String:
            native = native.cast(polars.Enum(native.unique().drop_nulls()))
        numbers = native.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
        codes, first_rows = columns.factorize(numbers.view(np.uint8), numbers.itemsize)
        return codes, native.gather(first_rows).cast(polars.String).to_numpy()
    if is_instance(native, "pyarrow", "ChunkedArray") and is_categorical(native):
        encoded = native.combine_chunks().dictionary_encode()
        return encoded.indices.fill_null(-1).to_numpy(), np.asarray(encoded.dictionary)
    if is_instance(native, "pandas", "Series"):
        return _factorize(native, label)
    return _factorize_array(as_vector(series.to_numpy(), label), label)


def _sorted_levels(distinct: NDArray[Any], label: str) -> tuple[Codes, list[Any]]:
    """Return each value's place among the sorted levels (-1 if missing), and the levels."""
    if distinct.dtype.kind == "O":
        cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in distinct]
        present = {cell for cell in cells if not is_missing(cell) and cell != ""}
        try:
            levels = sorted(present)
        except TypeError:
            levels = sorted(present, key=repr)
        places = {level: place for place, level in enumerate(levels)}
        return np.array([places.get(cell, -1) for cell in cells], np.int32), levels
    kind = distinct.dtype.kind
    if kind == "f" and np.isinf(distinct).any():
        raise InputError(f"{label} holds infinity. Correct those values, or set them to NaN.")
    known = distinct != "" if kind == "U" else distinct == distinct
    values, inverse = np.unique(distinct[known], return_inverse=True)
    order = np.full(len(distinct), -1, np.int32)
    order[known] = inverse
    if kind == "f" and (np.abs(values) < 2**53).all() and (values == np.trunc(values)).all():
        values = values.astype(np.int64)
    return order, list(values) if kind in "Mm" else values.tolist()


def encode(value: Any, label: str) -> tuple[Codes, tuple[Any, ...]]:
    """Return a column's codes into its sorted levels. Missing cells and empty text get -1."""
    codes, distinct = _factorize(value, label)
    places, levels = _sorted_levels(distinct, label)
    return columns.recode(codes.astype(np.int32, copy=False), places), tuple(levels)
