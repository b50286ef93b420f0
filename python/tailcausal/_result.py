"""The base of every result: frozen, printable, picklable and plottable."""

import dataclasses
import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, dataclass_transform

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN_ROWS = 40
_SHOWN_COLUMNS = 12


class Summary(NamedTuple):
    """What a result prints: the answer in words, named figures, a table of columns, and notes."""

    headline: str
    facts: Mapping[str, object] = {}
    table: Mapping[str, Any] = {}
    notes: Sequence[str] = ()


def show(value: object) -> str:
    """Write a value for people: four significant digits, and separators in large numbers."""
    if value is None:
        return "-"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        if math.isnan(value):
            return "undefined"
        return f"{value:,.0f}" if 1000 <= math.fabs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, tuple | list | np.ndarray):
        more = ", ..." if len(value) > _SHOWN_COLUMNS else ""
        return ", ".join(show(item) for item in value[:_SHOWN_COLUMNS]) + more
    return str(value)


def _table_rows(table: Mapping[str, Any]) -> list[list[str]]:
    columns = [
        [name, *map(show, table[name][:_SHOWN_ROWS])] for name in list(table)[:_SHOWN_COLUMNS]
    ]
    return [list(row) for row in zip(*columns, strict=True)]


def _notes(summary: Summary) -> list[str]:
    height = max(map(len, summary.table.values()), default=0)
    cut = {"rows": height - _SHOWN_ROWS, "columns": len(summary.table) - _SHOWN_COLUMNS}
    hidden = " and ".join(f"{count:,} more {what}" for what, count in cut.items() if count > 0)
    return [f"Not shown: {hidden}.", *summary.notes] if hidden else list(summary.notes)


def as_text(summary: Summary) -> str:
    """Lay a summary out for a terminal."""
    lines = textwrap.wrap(summary.headline, 88, break_on_hyphens=False)
    width = max(map(len, summary.facts), default=0)
    lines += [f"  {name:<{width}}  {show(value)}" for name, value in summary.facts.items()]
    rows = _table_rows(summary.table)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines += ["  " + "  ".join(map(str.rjust, row, widths, strict=True)) for row in rows]
    for note in _notes(summary):
        lines += textwrap.wrap(note, 88, break_on_hyphens=False)
    return "\n".join(lines)


def _as_html(summary: Summary) -> str:
    from html import escape

    def text(tag: str, content: str) -> str:
        return f"<{tag}>{escape(content)}</{tag}>"

    facts = [text("th", name) + text("td", show(value)) for name, value in summary.facts.items()]
    table = [
        "".join(text("td" if position else "th", cell) for cell in row)
        for position, row in enumerate(_table_rows(summary.table))
    ]
    tables = [
        f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>" for rows in (facts, table) if rows
    ]
    parts = [text("p", summary.headline), *tables, *(text("p", note) for note in _notes(summary))]
    # The classes keep a notebook from reading "$" in a column name as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def plain(value: Any) -> Any:
    """Turn arrays, NumPy scalars and nested results into lists, numbers and dicts."""
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, np.ndarray | np.generic):
        return value.astype(str).tolist() if value.dtype.kind == "M" else value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value


def _freeze(state: Mapping[str, object]) -> None:
    for value in state.values():
        if isinstance(value, np.ndarray):
            value.setflags(write=False)


def _initialiser(owner: str, fields: Sequence[dataclasses.Field[Any]]) -> Any:
    """Write an ``__init__`` as `dataclasses` does, but one that fills the instance's dict itself.

    A frozen dataclass's own takes four times as long, which is much of a call on few rows.
    """
    names = [field.name for field in fields]
    lines = [f"def __init__(self, {', '.join(names)}):", "state = self.__dict__"]
    lines += [f"state[{name!r}] = {name}" for name in names]
    lines += [
        f"if isinstance({field.name}, ndarray): {field.name}.setflags(False)"
        for field in fields
        if field.type not in (bool, int, float, str)
    ]
    namespace: dict[str, Any] = {"ndarray": np.ndarray}
    exec("\n    ".join(lines), namespace)
    init = namespace["__init__"]
    init.__qualname__ = f"{owner}.__init__"
    init.__annotations__ = {field.name: field.type for field in fields}
    init.__defaults__ = tuple(f.default for f in fields if f.default is not dataclasses.MISSING)
    return init


@dataclass_transform(frozen_default=True, eq_default=False)
class Result:
    """An answer that cannot be changed, and prints as a short summary.

    Every subclass is a frozen dataclass. Fields that start with an underscore stay out of
    `to_dict`. Array fields are made read-only, so they must not be the caller's own arrays.
    """

    def __init_subclass__(cls) -> None:
        fields = dataclasses.fields(
            dataclasses.dataclass(frozen=True, repr=False, eq=False, init=False)(cls)  # type: ignore[arg-type]
        )
        if "__init__" not in vars(cls):
            cls.__init__ = _initialiser(cls.__qualname__, fields)  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        _freeze(vars(self))

    def __setstate__(self, state: dict[str, object]) -> None:
        _freeze(state)
        vars(self).update(state)

    def _summary(self) -> Summary:
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self._summary())

    def _repr_html_(self) -> str:
        return _as_html(self._summary())

    def _public_fields(self) -> dict[str, Any]:
        names = vars(type(self))["__dataclass_fields__"]
        return {name: getattr(self, name) for name in names if not name.startswith("_")}

    def to_dict(self) -> dict[str, Any]:
        """Return the public fields as plain Python numbers, text, lists and dicts."""
        return {name: plain(value) for name, value in self._public_fields().items()}

    def _records(self) -> dict[str, list[Any]]:
        """Return the result as flat columns, for CSV output and for `by_group`.

        One row of the scalar fields, unless a subclass has a row per level, pair or edge.
        """
        scalar = (str, int, float, np.generic, type(None))
        fields = self._public_fields().items()
        return {name: [plain(value)] for name, value in fields if isinstance(value, scalar)}

    def plot(self, ax: "Axes | Sequence[Axes] | None" = None, **options: Any) -> Any:
        """Draw the result with matplotlib, and return the axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Where to draw. A plot with several panels draws as many as it is given axes, the
            most important first. By default all are drawn in a new figure.
        **options
            Options of this kind of plot.
        """
        from tailcausal.plot import draw

        return draw(self, ax, **options)
