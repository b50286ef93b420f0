"""Recognising and reading columns of dates."""

import datetime
import re
from functools import lru_cache
from typing import Any

import numpy as np

from tailcausal._errors import InputError
from tailcausal._input.labels import encode
from tailcausal._input.sources import Frame, as_series, as_vector, is_instance, is_missing
from tailcausal._types import Dates

_ISO = re.compile(r"\s*\d{4}-\d\d(-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?)?\s*")
_ZONE = re.compile(r"(?:Z|([+-])(\d\d):?(\d\d))$")
_UNIT = "datetime64[us]"
# "Paid to date" is an amount.
_DATE_NAME = re.compile(
    r"(?!(?i:.*(\b|_)to[ _]date)$|.*ToDate$)"
    r"((?i:(.*[ _])?(date|datum|fecha|datetime|timestamp))|.*[a-z]Date)"
)


def names_a_date(name: str) -> bool:
    """Whether a column's name says that it holds dates."""
    return _DATE_NAME.fullmatch(name) is not None


@lru_cache(4096)
def counts_time(name: str) -> bool:
    """Whether a column of this name tells the time, even if it holds numbers."""
    return name.lower() in ("year", "time") or names_a_date(name)


def _is_date(cell: object) -> bool:
    if isinstance(cell, str):
        return _ISO.fullmatch(cell) is not None
    return isinstance(cell, datetime.date | np.datetime64) or is_instance(cell, "pandas", "Period")


def holds_dates(value: Any) -> bool:
    """Whether a column is typed as dates, or its first value is a date or ISO text."""
    dtype = getattr(value, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind not in "OUT":
        return dtype.kind == "M"
    series = as_series(value)
    if series is None:
        cells = value if isinstance(value, list | tuple | np.ndarray) else ()
    elif series.dtype.is_numeric():
        return False
    else:
        head = series.head(1).drop_nulls()
        cells = (head if len(head) else series.drop_nulls().head(1)).to_list()
    return _is_date(next((cell for cell in cells if not is_missing(cell)), None))


def _from_zoned(series: Any) -> Dates:
    """Daily and slower series follow the local calendar; faster ones need the true instants."""
    instants: Dates = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
    gaps = np.abs(np.diff(instants))
    if ((gaps > np.timedelta64(0, "s")) & (gaps < np.timedelta64(23, "h"))).any():
        return instants
    local: Dates = series.dt.replace_time_zone(None).to_numpy()
    return local


def _split_zone(text: str) -> tuple[str, int]:
    """Return the local time of ISO text, and its offset from UTC in minutes."""
    zone = _ZONE.search(text, len("2020-12-31 23:59"))
    if zone is None:
        return text, 0
    minutes = 60 * int(zone[2] or 0) + int(zone[3] or 0)
    return text[: zone.start()], -minutes if zone[1] == "-" else minutes


def _from_cells(value: Any, label: str) -> Dates:
    codes, levels = encode(value, label)
    wrong = next((level for level in levels if not _is_date(level)), None)
    if wrong is not None:
        raise InputError(
            f"{label} must hold dates, but holds {wrong!r:.40}. Use typed dates or text such as "
            "'2020-12-31'."
        )
    parts = [_split_zone(str(level).strip()) for level in levels]
    try:
        dates: Dates = np.array([*(text for text, _ in parts), "NaT"], _UNIT)
    except ValueError as error:
        raise InputError(f"{label} holds an impossible date: {error}.") from None
    # One reading a day follows the local calendar, whatever the offset from UTC.
    if len({text[11:16] for text, _ in parts}) > 1:
        dates[:-1] -= np.array([minutes for _, minutes in parts], "timedelta64[m]")
    return dates[codes]


def column_of_dates(value: Any, label: str) -> Dates:
    """Return a column as datetime64, with NaT where it is missing."""
    if is_instance(getattr(value, "dtype", None), "pandas", "PeriodDtype"):
        value = value.array.to_timestamp()
    series = as_series(value)
    if series is None:
        array = as_vector(value, label)
    elif getattr(series.dtype, "time_zone", None):
        array = _from_zoned(series)
    elif series.dtype.is_temporal():
        array = series.to_numpy()
    else:
        return _from_cells(value, label)
    return array.astype(_UNIT, copy=False) if array.dtype.kind == "M" else _from_cells(value, label)


def index_dates(index: Any) -> Dates | None:
    """Return the dates of a pandas index, if it holds any."""
    if index is None or is_instance(index, "pandas", "RangeIndex", "MultiIndex"):
        return None
    return column_of_dates(index, "the index") if holds_dates(index) else None


def date_columns(frame: Frame) -> list[Any]:
    """Return the names of a frame's columns of dates."""
    return [key for key in frame.non_numeric() if holds_dates(frame.column(key))]


def frame_dates(frame: Frame) -> Dates | None:
    """Return the dates of a frame's index or, failing that, of its only column of dates."""
    dates = index_dates(frame.index)
    if dates is None and len(names := date_columns(frame)) == 1:
        return column_of_dates(frame.column(names[0]), f"the column {names[0]!r}")
    return dates
