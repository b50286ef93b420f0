"""Giving a column its type, from all of its cells."""

import re
import unicodedata
import warnings
from collections.abc import Callable

import polars as pl

from tailcausal._errors import listing
from tailcausal._input.dates import names_a_date
from tailcausal._input.options import MAX_LEVELS
from tailcausal.files._dates import as_dates, dates_from_numbers, days_if_all_midnight
from tailcausal.files._numbers import as_numbers, refuse_missing_codes
from tailcausal.files._settings import Settings
from tailcausal.files._spellings import BLANKS, NO_VALUE


class FileNotice(UserWarning):
    """The reader left something out or merged something, and says what."""


def _without(cells: pl.Series, unwanted: pl.Series) -> pl.Series:
    return cells.set(unwanted.fill_null(False), None) if unwanted.any() else cells


def _as_read_aloud(word: str) -> str:
    visible = re.sub("[\0\u200b\ufeff]", "", unicodedata.normalize("NFKC", word))
    return " ".join(visible.split()).lower().removesuffix(".")


def _one_spelling_each(cells: pl.Series) -> pl.Series:
    """Give words that read the same their most common spelling."""
    if cells.n_unique() > 3 * MAX_LEVELS:
        return cells
    counts = cells.drop_nulls().alias("word").value_counts(name="count")
    # Among equally common spellings "Yes" is taken before "yes", and both before "YES".
    ranked = sorted(counts.rows(), key=lambda row: (-row[1], row[0].isupper(), row[0]))
    usual: dict[str, str] = {}
    respelled = {
        word: usual[_as_read_aloud(word)]
        for word, _ in ranked
        if usual.setdefault(_as_read_aloud(word), word) != word
    }
    if usual and set(usual) <= {"true", "false"}:
        return cells.replace_strict({word: _as_read_aloud(word) == "true" for word, _ in ranked})
    if respelled and not set(usual) <= {"yes", "no", "y", "n"}:
        warnings.warn(
            f"in the column {cells.name!r}, {listing(respelled)} differ from other values only in "
            "letter case or spacing, or by a full stop, and were merged with them. To keep them "
            f'apart, pass text=["{cells.name}"].',
            FileNotice,
            stacklevel=2,
        )
    return cells.replace(respelled) if respelled else cells


def _from_text(
    cells: pl.Series, settings: Settings, usual_decimal: Callable[[str], str | None]
) -> pl.Series:
    cells = cells.str.strip_chars()
    if cells.str.starts_with('"').any():
        # A space between the separator and a quote hides the quote from polars.
        cells = cells.str.replace('^"(.*)"$', "$1")
    lower = cells.str.to_lowercase()
    given = [spelling.strip().lower() for spelling in settings.missing or ()]
    values = _without(cells, lower.is_in([*NO_VALUE, *given]))
    if not values.count() and lower.drop_nulls().is_in([*BLANKS, *given]).all():
        return values.cast(pl.Float64)
    typed = as_dates(values, settings.date_order) if values.count() else None
    if typed is None and values.count():
        typed = as_numbers(values, settings.decimal, usual_decimal)
    return (
        _one_spelling_each(_without(cells, lower.is_in([*BLANKS, *given])))
        if typed is None
        else typed
    )


def typed_column(
    cells: pl.Series, settings: Settings, usual_decimal: Callable[[str], str | None]
) -> pl.Series:
    """Return a column as numbers, dates, booleans or tidy text, with null for missing cells."""
    name = cells.name
    if cells.dtype == pl.String:
        cells = _from_text(cells, settings, usual_decimal).alias(name)
    elif cells.dtype == pl.Datetime(time_unit="us", time_zone=None):
        cells = days_if_all_midnight(cells)
    if not cells.dtype.is_numeric():
        return cells
    if cells.dtype.is_float():
        cells = _without(cells, cells.is_nan())
    if settings.missing is None:
        refuse_missing_codes(cells)
    else:
        codes = (
            pl.Series(settings.missing, dtype=pl.String)
            .str.replace(",", ".")
            .cast(pl.Float64, strict=False)
        )
        cells = _without(cells, cells.cast(pl.Float64).is_in(codes.drop_nulls().to_list()))
    return dates_from_numbers(cells) if names_a_date(name) else cells
