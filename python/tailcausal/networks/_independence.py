"""Conditional independence in a network, at three levels."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from tailcausal._core import networks as core
from tailcausal._errors import InputError, listing
from tailcausal._input import options
from tailcausal._input.sources import is_instance
from tailcausal._result import Result, Summary
from tailcausal.networks._nodes import Nodes

type Level = Literal["dag", "weights", "context"]

_SCOPES = {
    "dag": ("for any weights on this graph", "for some weights on this graph"),
    "weights": ("for these weights and any given values", "for these weights and some values"),
    "context": ("for these weights and values",) * 2,
}


class Independence(Result):
    """Whether two sets of nodes are independent given a third. It is true or false in an ``if``.

    Attributes
    ----------
    independent : bool
    level : {"dag", "weights", "context"}
    a, b, given : tuple
        The three sets.
    connection : str or None
        What makes them dependent, such as ``"a <- u -> k <- v -> b"``. Each arrow is a path.
    ends, sources : tuple
        In that connection, the node of each set and the source that reaches it.
    collider : name or None
        The given node that two different sources compete to explain.
    """

    independent: bool
    level: str
    a: tuple[Any, ...]
    b: tuple[Any, ...]
    given: tuple[Any, ...]
    connection: str | None = None
    ends: tuple[Any, ...] = ()
    sources: tuple[Any, ...] = ()
    collider: Any = None

    def __bool__(self) -> bool:
        return self.independent

    def _summary(self) -> Summary:
        condition = f" given {listing(self.given)}" if self.given else ""
        verdict = "is independent of" if self.independent else "depends on"
        scope = _SCOPES[self.level][not self.independent]
        headline = f"{{{listing(self.a)}}} {verdict} {{{listing(self.b)}}}{condition}, {scope}."
        return Summary(headline, {} if self.independent else {"connection": self.connection})


def _drawn(ends: tuple[Any, ...], sources: tuple[Any, ...], collider: Any) -> str:
    left = f"{sources[0]}" if ends[0] == sources[0] else f"{ends[0]} <- {sources[0]}"
    right = "" if ends[1] == sources[1] else f" -> {ends[1]}"
    return left + right if collider is None else f"{left} -> {collider} <- {sources[1]}{right}"


def independence(
    law: core.Law,
    names: Sequence[Any],
    nodes: Nodes,
    sets: tuple[Any, Any],
    given: Any,
    level: Level | None,
) -> Independence:
    """Answer `MaxLinearNetwork.independent`."""
    has_values = isinstance(given, Mapping) or is_instance(given, "pandas", "Series")
    if level is None:
        level = "context" if has_values else "weights"
    options.choice(level, "level", _SCOPES)
    a, b = nodes.places(sets[0], "a"), nodes.places(sets[1], "b")
    event = nodes.event(given if has_values else {}, "given")
    if has_values:
        known = np.flatnonzero(~np.isnan(event)).tolist()
    else:
        known = [] if given is None else nodes.places(given, "given")
    if not a or not b or len({*a, *b, *known}) < len(a) + len(b) + len(known):
        raise InputError("a and b must each name a node, and no node may be in two of the sets.")
    if level == "context":
        if known and not has_values:
            raise InputError('level="context" needs the values: given={name: value}.')
        found = law.connection_in_context(a, b, event)
    else:
        search = law.connection_in_dag if level == "dag" else law.connection_with_weights
        found = search(a, b, known)

    def named(places: Sequence[int]) -> tuple[Any, ...]:
        return tuple(names[place] for place in places)

    question = level, named(a), named(b), named(known)
    if found is None:
        return Independence(True, *question)
    link = named(found[0]), named(found[1]), None if found[2] is None else names[found[2]]
    return Independence(False, *question, _drawn(*link), *link)
