"""Telling columns and frames of different libraries apart, without importing the libraries."""

import sys
from collections import Counter
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from tailcausal._errors import InputError, InputTypeError, no_such_name


@lru_cache(1024)
def _is_subclass(kind: type, library: str, classes: tuple[str, ...]) -> bool:
    return any(issubclass(kind, getattr(sys.modules[library], name, ())) for name in classes)


def is_instance(value: object, library: str, *classes: str) -> bool:
    """Whether the value is of one of these classes of a library, which may not be installed."""
    kind: Any = value.__class__
    return library in sys.modules and _is_subclass(kind, library, classes)


def is_dask_frame(value: object) -> bool:
    """Whether the value is a Dask data frame."""
    return is_instance(value, "dask.dataframe", "DataFrame")


def pandas_index(value: Any) -> Any:
    """Return the index of a pandas series or frame, else None."""
    return value.index if is_instance(value, "pandas", "Series", "DataFrame") else None


def as_series(value: object) -> Any:
    """Return a narwhals series, or None if the value is no data frame library's column."""
    if isinstance(value, np.ndarray | list | tuple | range):
        return None
    import narwhals.stable.v2 as nw

    if is_instance(value, "pyarrow", "Array"):
        value = sys.modules["pyarrow"].chunked_array([value])
    elif is_instance(value, "pandas", "Index") or is_instance(
        value, "pandas.api.extensions", "ExtensionArray"
    ):
        value = sys.modules["pandas"].Series(value)
    series = nw.from_native(value, series_only=True, pass_through=True)
    return series if isinstance(series, nw.Series) else None


def as_array(value: Any, label: str) -> NDArray[Any]:
    """Return an array of whatever type NumPy gives the value. Masks are kept."""
    try:
        return (
            value
            if isinstance(value, np.ma.MaskedArray if "numpy.ma" in sys.modules else ())
            else np.asarray(value)
        )
    except (ValueError, TypeError) as error:
        raise InputError(f"{label} is not a regular array: {error}") from None


def as_vector(value: Any, label: str) -> NDArray[Any]:
    """Return a one-dimensional array. A table of one column counts as that column."""
    array = as_array(value, label)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim == 0:
        raise InputTypeError(f"{label} must be a column of values, not {value!r:.60}.")
    if array.ndim != 1:
        raise InputError(f"{label} must be one column, but has the shape {array.shape}.")
    return array


def keeping_text(value: Any) -> Any:
    """Keep NumPy from turning a list of text and NaN into the text "nan"."""
    has_text = isinstance(value, list | tuple) and any(isinstance(cell, str) for cell in value)
    return np.array(value, object) if has_text else value


def is_missing(cell: Any) -> bool:
    """Whether a Python object stands for a missing value."""
    if cell is None or type(cell).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return (cell != cell) is True or (isinstance(cell, np.generic) and bool(cell != cell))


def _loosely(name: object) -> str:
    return " ".join(normalize("NFKC", str(name)).replace("_", " ").split()).casefold()


def find_name(name: object, keys: list[Any]) -> int:
    """Return the place of a column. Letter case and spacing count only if they tell two apart."""
    if keys.count(name) == 1:
        return keys.index(name)
    for spell in (str, _loosely):
        wanted = spell(name)
        places = [place for place, key in enumerate(keys) if spell(key) == wanted]
        if len(places) == 1:
            return places[0]
        if places:
            raise InputError(f"{len(places)} columns are named {name!r}. Rename all but one.")
    raise no_such_name(name, keys)


def _is_numeric_array(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "fiub"


class Frame:
    """Named columns of any library, taken out one at a time and only when asked for."""

    def __init__(self, native: Any, keys: list[Any], index: Any = None) -> None:
        self.native = native
        self.keys = keys
        self.index = index
        """The index that the columns share, if this is a pandas frame."""
        self._non_numeric: list[Any] | None = None
        self._places = {key: place for place, key in enumerate(keys)}

    def place(self, name: Hashable) -> int:
        """Return the place of the column of this name."""
        if name in self._places and len(self._places) == len(self.keys):
            return self._places[name]
        return find_name(name, self.keys)

    def column(self, name: Hashable) -> Any:
        """Return the column of this name."""
        return self.native[self.keys[self.place(name)]]

    def cells(self, name: Hashable) -> Any:
        """Return the column of this name, as a bare array where that is quicker to get."""
        return self._cells_at(self.place(name))

    def _cells_at(self, place: int) -> Any:
        return self.native[self.keys[place]]

    def non_numeric(self) -> list[Any]:
        """Return the names of the columns whose type does not show that they hold numbers."""
        if self._non_numeric is None:
            kinds = zip(self.keys, self._are_numeric(), strict=True)
            self._non_numeric = [key for key, is_numeric in kinds if not is_numeric]
        return self._non_numeric

    def _are_numeric(self) -> list[bool]:
        return [_is_numeric_array(self._cells_at(place)) for place in range(len(self.keys))]

    def items(self) -> list[tuple[str, Any]]:
        """Return every column, as `cells` does, with its name as text."""
        names = list(map(str, self.keys))
        if len(set(names)) < len(names):
            [(twice, _)] = Counter(names).most_common(1)
            raise InputError(f"several columns are named {twice!r}. Rename all but one.")
        return [(name, self._cells_at(place)) for place, name in enumerate(names)]


class _PandasFrame(Frame):
    def _stored(self, place: int) -> Any:
        # Making a series costs more than a kernel spends on thousands of rows, and pandas has no
        # public way round it.
        take = getattr(type(self.native), "_get_column_array", None)
        return self.native.iloc[:, place].values if take is None else take(self.native, place)

    def _cells_at(self, place: int) -> Any:
        cells = self._stored(place)
        return cells if _is_numeric_array(cells) else super()._cells_at(place)

    def _are_numeric(self) -> list[bool]:
        return [self._stored(place).dtype.kind in "fiub" for place in range(len(self.keys))]


class _PolarsFrame(Frame):
    def _cells_at(self, place: int) -> Any:
        column = self.native.to_series(place)
        return column.to_numpy() if column.dtype.is_float() else column

    def _are_numeric(self) -> list[bool]:
        return [dtype.is_numeric() for dtype in self.native.dtypes]


def as_frame(value: Any) -> Frame | None:
    """Return the value's named columns, or None if it is no kind of frame."""
    if isinstance(value, np.ndarray):
        return Frame(value, list(value.dtype.names)) if value.dtype.names else None
    if is_instance(value, "pandas", "DataFrame"):
        return _PandasFrame(value, value.columns.tolist(), value.index)
    if is_instance(value, "polars", "DataFrame"):
        return _PolarsFrame(value, value.columns)
    if isinstance(value, Mapping):
        return Frame(value, list(value))
    if isinstance(value, list | tuple | str):
        return None
    if is_instance(value, "pyarrow", "Table", "RecordBatch"):
        return Frame(value, value.column_names)
    import narwhals.stable.v2 as nw

    frame = nw.from_native(value, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise InputTypeError(
            "this needs the rows in memory, but got a lazy frame. Call .collect() or .compute() "
            "first, or see tailcausal.distributed."
        )
    return Frame(frame, frame.columns) if isinstance(frame, nw.DataFrame) else None
