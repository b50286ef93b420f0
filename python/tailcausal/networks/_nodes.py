"""Nodes, edges and values as users name them, and their positions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from tailcausal._errors import InputError, InputTypeError
from tailcausal._input import float_array
from tailcausal._input.sources import as_frame, find_name, is_instance
from tailcausal._types import Floats

type Edge = tuple[Any, Any]
type EdgesLike = Any
"""Pairs (source, target), a frame of two such columns, a networkx graph or a network."""


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def as_name(name: object) -> str | int:
    """Return a name as plain text, or as a plain number if it is a whole one."""
    is_whole = isinstance(name, int | np.integer) and not isinstance(name, bool)
    return int(name) if is_whole else str(name)  # type: ignore[call-overload]


def checked_names(names: Iterable[Any] | None, count: int) -> tuple[Any, ...]:
    """Return ``count`` distinct names, which by default are the positions."""
    if names is None:
        return tuple(range(count))
    if not _is_collection(names):
        raise InputTypeError(f"names must be a list of names, not {names!r}.")
    found = tuple(map(as_name, names))
    distinct = len(set(map(str, found)))
    if len(found) != count or distinct != count:
        raise InputError(
            f"names must hold {count} different names, but has {len(found)}, "
            f"of which {distinct} differ."
        )
    return found


def read_edges(edges: EdgesLike, argument: str) -> list[Edge]:
    """Return the pairs of names that an argument lists."""
    if not isinstance(edges, list):
        if hasattr(edges, "edges"):
            edges = edges.edges
        elif (frame := as_frame(edges)) is not None and len(frame.keys) >= 2:
            named = [key for key in ("source", "target") if key in frame.keys]
            ends = (frame.column(key) for key in (named if len(named) == 2 else frame.keys[:2]))
            edges = zip(*(np.asarray(column).tolist() for column in ends), strict=False)
    try:
        if _is_collection(edges):
            listed = list(edges)
            if str not in set(map(type, listed)):
                return [(source, target) for source, target in listed]
    except TypeError, ValueError:
        pass
    raise InputTypeError(f"{argument} must list (source, target) pairs, not {edges!r:.60}.")


class Nodes:
    """Finds nodes by name, as columns are found in a frame."""

    def __init__(self, names: Sequence[Any]) -> None:
        self._names = list(names)
        self._places = {str(name): place for place, name in enumerate(names)}

    def place(self, name: object, argument: str) -> int:
        """Return the position of one node."""
        place = self._places.get(str(name))
        try:
            return find_name(str(name), self._names) if place is None else place
        except InputError as error:
            raise InputError(f"in {argument}, {error}") from None

    def places(self, names: object, argument: str) -> list[int]:
        """Return the positions of a node, or of a collection of them."""
        listed: Any = names if _is_collection(names) else [names]
        return sorted({self.place(name, argument) for name in listed})

    def edges(self, edges: EdgesLike, argument: str) -> list[tuple[int, int]]:
        """Return distinct edges by position, in order."""
        pairs = read_edges(edges, argument)
        return sorted({(self.place(a, argument), self.place(b, argument)) for a, b in pairs})

    def event(self, values: Any, argument: str) -> Floats:
        """Return one value per node, or NaN, from ``{name: value}`` or a whole row."""
        width = len(self._names)
        if isinstance(values, Mapping) or is_instance(values, "pandas", "Series"):
            named = dict(values)
            places = [self.place(name, argument) for name in named]
            cells = float_array(list(named.values()), argument)
            if cells.ndim == 1:
                event = np.full(width, np.nan)
                event[places] = cells
                return event
        elif (frame := as_frame(values)) is not None:
            columns = [frame.column(name) for name in self._names]
            if len(columns[0]) == 1:
                return float_array(columns, argument).ravel()
        elif (cells := float_array(values, argument)).shape in ((width,), (1, width)):
            return cells.ravel()
        raise InputError(
            f"{argument} must be one event: a dict such as {{{self._names[0]!r}: 2.5}}, "
            f"or a row of {width} values with NaN for the unknown ones."
        )
