"""Reading chosen columns of a sheet into a clean frame, whole or in batches."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, pairwise
from typing import cast

import polars as pl

from tailcausal._errors import InputError
from tailcausal._input.dates import names_a_date
from tailcausal._input.sources import find_name
from tailcausal.files._columns import FileNotice, typed_column
from tailcausal.files._delimited import DelimitedSheet
from tailcausal.files._numbers import ends_with_total
from tailcausal.files._parquet import ParquetSheet
from tailcausal.files._settings import Settings, check_texts
from tailcausal.files._sheet import Sheet
from tailcausal.files._source import plain_file
from tailcausal.files._spellings import CellError, decimal_marks, is_blank, is_date
from tailcausal.files._workbook import WorkbookSheet

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt)\s*:?", re.IGNORECASE)


def _are_empty(frame: pl.DataFrame) -> pl.Series:
    """Mark the rows that have nothing but spaces in these columns."""
    cells = (
        pl.col(name).str.strip_chars().fill_null("") == ""
        if dtype == pl.String
        else pl.col(name).is_null()
        for name, dtype in frame.schema.items()
    )
    return frame.select(pl.all_horizontal(cells)).to_series()


class Reader:
    """An open table."""

    def __init__(self, sheet: Sheet, settings: Settings) -> None:
        self._sheet = sheet
        self._settings = settings
        self.names = [name or f"column_{place + 1}" for place, name in enumerate(sheet.names)]

    def date_names(self) -> list[str]:
        """Return the columns whose first cells are dates or, failing any, whose names say so."""
        found = []
        for place, name in enumerate(self.names):
            cells = [row[place] for row in self._sheet.sample[:20] if not is_blank(row[place])]
            if 2 * sum(map(is_date, cells)) > len(cells):
                found.append(name)
        return found or list(filter(names_a_date, self.names))

    def _places(self, columns: Sequence[str] | None) -> dict[str, int]:
        if columns is not None:
            check_texts(columns, "columns")
            if not columns:
                raise InputError(
                    "columns is empty. Name at least one, or leave it out to read all."
                )
        places = {name: find_name(name, self.names) for name in columns or self.names}
        if len(set(places.values())) < len(places):
            raise InputError(f"the same column is asked for twice, in two spellings: {columns}.")
        return places

    @cached_property
    def _marks_shown(self) -> set[str]:
        marks = (decimal_marks(cell) for row in self._sheet.sample[:50] for cell in row)
        return {min(possible) for possible in marks if len(possible) == 1}

    def _usual_decimal(self, ambiguous_mark: str) -> str | None:
        if len(self._marks_shown) == 1:
            return min(self._marks_shown)
        usual = self._sheet.usual_decimal
        return usual if usual == ambiguous_mark and not self._marks_shown else None

    def _typed(
        self, raw: pl.DataFrame, places: dict[str, int], as_text: Sequence[int], first_row: int
    ) -> pl.DataFrame:
        columns = []
        for name, place in places.items():
            cells = raw[str(place)].alias(name)
            try:
                columns.append(
                    cells
                    if place in as_text
                    else typed_column(cells, self._settings, self._usual_decimal)
                )
            except CellError as error:
                where = self._sheet.locate(first_row + error.row)
                raise InputError(f"{where}, column {name!r}: {error.problem}") from None
        return pl.DataFrame(columns)

    def _empty_rows(self, raw: pl.DataFrame) -> pl.Series:
        """Mark the rows with nothing in any column, read or not."""
        if not self._sheet.is_laid_out or any(
            not cells.has_nulls() for cells in raw if cells.dtype != pl.String
        ):
            return pl.repeat(False, raw.height, eager=True)
        empty = _are_empty(raw)
        if empty.any() and raw.width < len(self.names):
            everything = range(len(self.names))
            return pl.concat(map(_are_empty, self._sheet.batches(everything, everything)))
        return empty

    def _refuse_total(self, table: pl.DataFrame, first_row: int = 0) -> None:
        last = table.tail(1)
        labelled = any(
            _TOTAL.fullmatch(last[name][0] or "") and (table[name] == last[name][0]).sum() == 1
            for name, dtype in table.schema.items()
            if dtype == pl.String and table.height > 1
        )
        if labelled or any(ends_with_total(cells) for cells in table if cells.dtype.is_numeric()):
            raise InputError(
                f"{self._sheet.locate(first_row + table.height - 1)} looks like a row of totals. "
                "Pass footer=1 to leave it out, or footer=0 if it is data."
            )

    def _without_spacers(self, table: pl.DataFrame, empty: pl.Series) -> pl.DataFrame:
        """Drop the empty rows, unless they may be unmeasured steps of an undated series."""
        if self.date_names():
            return table.filter(~empty)
        if all(cells.has_nulls() for cells in table.filter(~empty)):
            empty &= pl.int_range(len(empty), eager=True).is_in(self._sheet.blank_rows())
        if empty.any():
            warnings.warn(
                f"empty rows were left out ({empty.sum():,}, the first at "
                f"{self._sheet.locate(empty.arg_true()[0])}). "
                "If they are missing steps of a time series, write NA in them.",
                FileNotice,
                stacklevel=2,
            )
        return table.filter(~empty)

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Read these columns, or all."""
        places, settings = self._places(columns), self._settings
        as_text = [find_name(name, self.names) for name in settings.text]
        raw = self._sheet.read(list(places.values()), as_text)
        empty = self._empty_rows(raw)
        rows = raw.height
        if settings.footer or empty.any():
            filled = (~empty).arg_true()
            kept = len(filled) - (settings.footer or 0)
            rows = filled[kept - 1] + 1 if kept > 0 else 0
        table = self._typed(raw.head(rows), places, as_text, 0)
        if settings.footer is None and self._sheet.is_laid_out:
            self._refuse_total(table)
        if empty.head(rows).any():
            table = self._without_spacers(table, empty.head(rows))
        nameless = (name for name, place in places.items() if not self._sheet.names[place])
        return table.drop(name for name in nameless if columns is None and not table[name].count())

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """Yield every row in batches: these columns typed, after all the others as written."""
        typed = self._places(columns)
        others = {
            name: place
            for place, name in enumerate(self.names)
            if place not in typed.values() and self._sheet.names[place]
        }
        places, as_text, rows = others | typed, list(others.values()), 0

        held: pl.DataFrame | None = None
        raws = self._sheet.batches(list(places.values()), as_text)
        for batch, following in pairwise(chain(raws, [None])):
            raw = cast(pl.DataFrame, batch)
            # The footer is known only at the end, so that many rows wait for the next batch.
            if footer := self._settings.footer:
                raw = raw if held is None else pl.concat([held, raw])
                used = (~_are_empty(raw)).arg_true()
                cut = used[-footer] if len(used) >= footer else 0
                raw, held = raw.head(cut), raw.slice(cut)
            table = self._typed(raw, places, as_text, rows)
            if self._sheet.is_laid_out:
                filled = ~_are_empty(raw)
                if following is None and footer is None and filled.any():
                    self._refuse_total(table.head(filled.arg_true()[-1] + 1), rows)
                table = table.filter(filled) if others else table
            rows += raw.height
            yield table


@contextmanager
def open_table(path: str | os.PathLike[str], settings: Settings) -> Iterator[Reader]:
    """Open a file of any kind that `tailcausal.read_table` reads."""
    with plain_file(path) as (file, kind):
        try:
            if kind == "parquet":
                yield Reader(ParquetSheet(file), settings)
            else:
                yield Reader(
                    (DelimitedSheet if kind == "text" else WorkbookSheet)(file, settings), settings
                )
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(
                f"the file cannot be read: {str(error).partition(chr(10))[0]}."
            ) from error
