"""Finding the header and the body among the first rows of a sheet."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from tailcausal._errors import InputError
from tailcausal.files._spellings import is_blank, is_value

HEAD_ROWS = 300
"""How many rows are looked at."""

Row = Sequence[str]

_UNIT = re.compile(
    r"[(\[].*[)\]]|\W*|(?i:units?|mm|cm|km2?|m|ft|cfs|kg|\S*/\S*|°\w|[ymd-]{8,}|eur|usd|gbp)"
)
_HOLDS_NUMBER = re.compile(r"(^|[\s~<>])[0-9]+([.,][0-9]+)?($|\s)")


class Layout(NamedTuple):
    """The columns' names, which may be empty, and the first row of the body."""

    names: list[str]
    start: int


class _Body:
    """What the columns hold, judged from the later rows."""

    def __init__(self, rows: Sequence[Row]) -> None:
        filled = [row for row in rows if any(row) and not is_comment(row)]
        self.sample = filled[len(filled) // 2 :][-25:]
        columns = [
            [cell for cell in cells if not is_blank(cell)]
            for cells in zip(*self.sample, strict=True)
        ]
        self.used = [place for place, cells in enumerate(columns) if cells]
        self.valued = [
            place
            for place in self.used
            if 2 * sum(map(is_value, columns[place])) > len(columns[place])
        ]

    def values_and_words(self, row: Row) -> tuple[int, int]:
        """Count both kinds of cell in the columns of numbers or dates."""
        cells = [row[place] for place in self.valued if not is_blank(row[place])]
        values = sum(map(is_value, cells))
        return values, len(cells) - values

    def names_every_column(self, row: Row) -> bool:
        """Whether a row is full. The first cell may be empty, as above a row index."""
        if not self.used:
            return any(row)
        return all(row[place] for place in self.used[1:] or self.used) and (
            sum(map(bool, row)) > 1 or len(self.used) == 1 or not row[self.used[0]]
        )

    def is_data(self, row: Row) -> bool:
        values, words = self.values_and_words(row)
        return values > 0 and words == 0

    def resembles(self, row: Row) -> bool:
        """Whether a row under a header is data with a bad cell, and not more of the header."""
        words = [place for place in self.used if place not in self.valued and row[place]]
        return (
            self.values_and_words(row)[0] > 0
            or not any(row[place] and not is_blank(row[place]) for place in self.valued)
            or any(_HOLDS_NUMBER.search(row[place]) for place in self.valued)
            or any(row[place] == other[place] for place in words for other in self.sample)
        )


def is_comment(row: Row) -> bool:
    """Whether a row starts with a hash that is not part of a name or a value."""
    return bool(row) and row[0].startswith("# ")


def _are_distinct(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    return len(set(cells)) == len(cells)


def _could_be_names(row: Row) -> bool:
    """Numbers in a header are station codes or years: whole, and all different."""
    return _are_distinct(row) and all(cell.isdigit() for cell in row if is_value(cell))


def _has_no_units(row: Row) -> bool:
    """A row of units puts a dash under a plain number, and nothing under a date or a word."""
    return set(row) == {"", "-"}


def _cell_or_left(left: str, cell: str) -> str:
    """A merged cell is saved as its text followed by empty cells."""
    return cell or left


def _stacked_names(rows: Sequence[Row], body: _Body) -> list[str]:
    """Name the columns from one header row that tells them apart, or else from all."""
    index_name = rows[-1][0] if len(rows) > 1 and not any(rows[-1][1:]) else ""
    named = [
        row for row in rows if not all(_UNIT.fullmatch(cell) for cell in row[1:] or row)
    ] or rows[:1]
    full = [row for row in named if body.names_every_column(row) and _are_distinct(row)]
    if full or len(named) == 1:
        names = list(full[-1] if full else named[0])
    else:
        spread = [list(accumulate(row, _cell_or_left)) for row in named[:-1]]
        names = [" ".join(filter(None, parts)) for parts in zip(*spread, named[-1], strict=True)]
    return [index_name or names[0], *names[1:]]


def _header_above(rows: Sequence[Row], first_data: int, body: _Body) -> Layout | None:
    above = [place for place in range(first_data) if any(rows[place])]
    plain = [place for place in above if not is_comment(rows[place])]
    full = [place for place in plain if body.names_every_column(rows[place])]
    wordy = [place for place in full if not body.resembles(rows[place])]
    coded = [place for place in full if _could_be_names(rows[place])]
    if not (wordy or coded):
        # numpy.savetxt writes the header as a comment.
        if (
            above
            and is_comment(last := rows[above[-1]])
            and len(body.used) > 1
            and body.names_every_column(last)
        ):
            return Layout([last[0][2:].strip(), *last[1:]], above[-1] + 1)
        return None
    top = end = (wordy or coded)[-1]
    while top - 1 in plain and sum(map(bool, rows[top - 1])) > 1:
        top -= 1
    while end + 1 in plain and (_has_no_units(rows[end + 1]) or not body.resembles(rows[end + 1])):
        end += 1
    return Layout(_stacked_names(rows[top : end + 1], body), end + 1)


def find_layout(rows: Sequence[Row], lines: Sequence[int], header_line: int | None) -> Layout:
    """Find the header among rows of equal length, which start on these lines."""
    if not any(map(any, rows)):
        raise InputError("the file is empty.")
    if header_line == 0:
        return Layout([""] * len(rows[0]), 0)
    if header_line is not None:
        if header_line not in lines:
            raise InputError(f"header_line={header_line} is not among the first rows of the file.")
        place = lines.index(header_line)
        return Layout(list(rows[place]), place + 1)

    body = _Body(rows)
    content = [place for place, row in enumerate(rows) if any(row) and not is_comment(row)]
    if not body.valued or len(content) == 1:
        full = (place for place in content if body.names_every_column(rows[place]))
        place = next(full, content[0] if content else 0)
        return Layout(list(rows[place]), place + 1)
    first_data = next((place for place in content if body.is_data(rows[place])), content[-1])
    if layout := _header_above(rows, first_data, body):
        return layout
    row = rows[first_data]
    has_fractions = not all(
        cell.isdigit() for other in body.sample for cell in other if is_value(cell)
    )
    if (
        _could_be_names(row)
        and body.names_every_column(row)
        and has_fractions
        and len(body.used) > 2
    ):
        return Layout(list(row), first_data + 1)
    # Some columns may have no name, as long as the row is all words.
    if (
        content[0] < first_data
        and 2 * sum(map(bool, above := rows[content[content.index(first_data) - 1]]))
        > len(body.used)
        and not body.resembles(above)
    ):
        return Layout(list(above), first_data)
    line = lines[first_data]
    raise InputError(
        f"line {line} looks like data, and no line above it names every column. If it holds the "
        f"names, pass header_line={line}; if the file has none, header_line=0. If its fields are "
        'split wrongly, pass the right one, as in separator=";".'
    )
