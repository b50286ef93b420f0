"""CSV and other delimited text, in UTF-8."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from tailcausal._errors import InputError
from tailcausal.files._layout import HEAD_ROWS, find_layout
from tailcausal.files._settings import Settings
from tailcausal.files._sheet import Sheet
from tailcausal.files._spellings import BLANKS, decimal_marks

# Commas come last, because they also turn up inside numbers.
_SEPARATORS = "\t;|,"
_COMMENT = "# "
_FENCE = "```"
_BATCH_BYTES = 1 << 24
_TYPES: dict[str, pl.DataType] = {
    r"0|-?[1-9][0-9]{0,14}": pl.Int64(),
    r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?": pl.Float64(),
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}": pl.Date(),
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9:.]{5,15}": pl.Datetime("us"),
}


def _records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each record with the line that it starts on. Quotes mean nothing in a comment."""
    unquoted = (line.replace('"', "") if line.startswith(_COMMENT) else line for line in lines)
    reader = csv.reader(unquoted, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            yield line, [cell.strip() for cell in record]
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"line {line} has a quote that never closes, or a stray line break."
        ) from None


def _find_separator(lines: list[str]) -> str:
    if declared := re.fullmatch(r'"?sep=([\t -!#-~])"?\s*', lines[0] if lines else ""):
        return declared[1]

    def regularity(separator: str) -> float:
        records = (record for _, record in _records(lines, separator))
        widths = [
            len(record) for record in records if any(record) and not record[0].startswith("#")
        ]
        later = widths[len(widths) // 2 :]
        return max(
            (count for width, count in Counter(later).items() if width > 1), default=0
        ) / max(len(later), 1)

    shares = {
        separator: regularity(separator)
        for separator in _SEPARATORS
        if any(separator in line for line in lines)
    }
    return next((separator for separator, share in shares.items() if share > 0.5), ",")


class DelimitedSheet(Sheet):
    """A text file. Polars reads the body; only the first rows pass through Python."""

    def __init__(self, path: Path, settings: Settings) -> None:
        self._path = path
        head = list(islice(self._lines(), HEAD_ROWS + (settings.header_line or 0)))
        self._separator = settings.separator or _find_separator(head)
        self.usual_decimal = "." if self._separator == "," else None
        records = list(_records(head, self._separator))
        width = max((len(record) for _, record in records), default=0)
        rows = [record + [""] * (width - len(record)) for _, record in records]
        lines = [line for line, _ in records]
        names, start = find_layout(rows, lines, settings.header_line)
        self._skipped = lines[start] - 1 if start < len(lines) else len(head)
        # A table copied from Markdown ends as it starts, and polars skips only one kind of line.
        is_fenced = any(line.startswith(_FENCE) for line in head[: self._skipped])
        self._comment = _FENCE if is_fenced else _COMMENT
        self.sample = [row for row in rows[start:] if not row[0].startswith(self._comment)]
        # Fields past the header's own are a sign of a stray separator, so they are no columns.
        named = max((place + 1 for place, name in enumerate(names) if name), default=width)
        self.names = names[: max(named, len(records[start - 1][1]) if start else width)]
        self._has_point = (settings.decimal or self.usual_decimal or self._sample_decimal()) == "."
        self._typed = not settings.missing and not settings.footer

    def _lines(self) -> Iterator[str]:
        with self._path.open(encoding="utf-8-sig", newline="\n") as stream:
            yield from stream

    def _sample_decimal(self) -> str | None:
        marks = [decimal_marks(cell) for row in self.sample[:20] for cell in row]
        return "." if {"."} in marks and {","} not in marks else None

    def _likely_type(self, place: int) -> pl.DataType:
        """Guess a type to try first. A cell that does not fit sends the column through text."""
        cells = [row[place] for row in self.sample[:50] if row[place].lower() not in BLANKS]
        for pattern, dtype in _TYPES.items():
            if cells and all(re.fullmatch(pattern, cell) for cell in cells):
                return dtype if self._has_point or dtype != pl.Float64 else pl.String()
        return pl.String()

    def _parse(
        self, source: Path | bytes, skip: int, types: dict[int, pl.DataType]
    ) -> pl.DataFrame:
        surplus = len(self.names)
        schema = {str(place): types.get(place, pl.String()) for place in range(surplus + 1)}
        scan = pl.scan_csv(
            source,
            has_header=False,
            separator=self._separator,
            comment_prefix=self._comment,
            skip_lines=skip,
            schema=schema,
            truncate_ragged_lines=True,
            raise_if_empty=False,
            missing_columns="insert",
            extra_columns="ignore",
            glob=False,
        )
        return scan.select(map(str, [*types, surplus])).collect()

    def _body(
        self,
        source: Path | bytes,
        skip: int,
        first_row: int,
        places: Sequence[int],
        as_text: Sequence[int],
    ) -> pl.DataFrame:
        text: dict[int, pl.DataType] = dict.fromkeys(places, pl.String())
        likely = {
            place: self._likely_type(place)
            for place in places
            if self._typed and place not in as_text
        }
        try:
            frame = self._parse(source, skip, text | likely)
        except pl.exceptions.ComputeError:
            try:
                frame = self._parse(source, skip, text)
            except pl.exceptions.ComputeError:
                raise self._quoting_error() from None
        surplus = frame.drop_in_place(str(len(self.names)))
        if (
            surplus.null_count() < len(surplus)
            and (rows := (surplus.str.strip_chars() != "").arg_true()).len()
        ):
            raise InputError(
                f"{self.locate(first_row + rows[0])} has more fields than the header's "
                f"{len(self.names)}. "
                f"Put quotes around any cell that holds {self._separator!r}, or pass the right "
                'separator, as in separator=";".'
            )
        return frame

    def _quoting_error(self) -> InputError:
        odd = (
            number
            for number, line in enumerate(self._lines(), 1)
            if line.count('"') % 2 and number > self._skipped
        )
        line = next(odd, None)
        return InputError(
            f"{f'line {line}' if line else 'a line'} has a stray quote. Put the whole cell in "
            "quotes, "
            "and double the quotes inside it."
        )

    def read(self, places: Sequence[int], as_text: Sequence[int] = ()) -> pl.DataFrame:
        """Return the columns at these places."""
        return self._body(self._path, self._skipped, 0, places, as_text)

    def batches(self, places: Sequence[int], as_text: Sequence[int] = ()) -> Iterator[pl.DataFrame]:
        """Yield the rows in blocks that end at a line break outside quotes."""
        with self._path.open("rb") as stream:
            for _ in range(self._skipped):
                stream.readline()
            rows = 0
            while (block := stream.read(_BATCH_BYTES) + stream.readline()) or not rows:
                parts, quotes = [block], block.count(b'"')
                while quotes % 2 and len(parts) < 10_000 and (line := stream.readline()):
                    parts.append(line)
                    quotes += line.count(b'"')
                frame = self._body(b"".join(parts), 0, rows, places, as_text)
                yield frame
                rows += frame.height
                if not block:
                    return

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        body = _records(islice(self._lines(), self._skipped, None), self._separator)
        return (row for row in body if not (row[1] and row[1][0].startswith(self._comment)))

    def blank_rows(self) -> list[int]:
        """With one column, a blank line is an empty cell."""
        rows = enumerate(self._rows()) if len(self.names) > 1 else ()
        return [row for row, (_, record) in rows if record in ([], [""])]

    def locate(self, row: int) -> str:
        """Return the line that a row starts on, counting comments and quoted line breaks."""
        lines = (line for line, _ in self._rows())
        return f"line {self._skipped + next(islice(lines, row, None), row + 1)}"
