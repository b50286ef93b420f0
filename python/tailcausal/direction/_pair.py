"""Reading a pair of series, with its confounders and dates, and the options they share."""

from typing import Any, Literal, NamedTuple

import numpy as np

from tailcausal._errors import InputError, TooLargeError
from tailcausal._input import Inputs, Labels, Numbers, Timeline, options, timeline
from tailcausal._types import ColumnLike, Floats, TableLike

type Tail = Literal["upper", "lower", "both"]
type OneTail = Literal["upper", "lower"]
type Ties = Literal["split", "average", "first"]

TAILS = ("upper", "lower", "both")
EXTREMES = {"upper": "high values", "lower": "low values", "both": "high and low values"}


class Pair(NamedTuple):
    """Two series, one cell per row or time step. They may be the caller's own memory."""

    x: Floats
    y: Floats
    confounders: list[Floats]
    """Numbers, with a 0/1 column for each level but the first of a category."""
    names: tuple[str, ...]
    """Of x, y and each confounder column, which is how the core numbers them."""
    adjusted_for: tuple[str, ...]
    """The confounders as the user named them."""
    timeline: Timeline | None

    @property
    def step(self) -> str | None:
        """The length of a time step, such as "day", if the rows have regular dates."""
        return None if self.timeline is None else self.timeline.step


def _indicators(variable: Numbers | Labels) -> list[tuple[str, Floats]]:
    if isinstance(variable, Numbers):
        return [(variable.name, variable.values)]
    if not variable.levels:
        return [(variable.name, np.full(len(variable.codes), np.nan))]
    try:
        blank = np.where(variable.codes < 0, np.nan, 0.0)
        return [
            (f"{variable.name} = {level}", blank + (variable.codes == code))
            for code, level in enumerate(variable.levels)
            if code > 0 or len(variable.levels) == 1
        ]
    except MemoryError:
        raise TooLargeError(
            f"the {len(variable.levels):,} levels of {variable.name!r} do not fit in memory as "
            "columns. Merge some of them."
        ) from None


def _with_confounders(pair: Pair, variables: list[Numbers | Labels]) -> Pair:
    named = [column for variable in variables for column in _indicators(variable)]
    return pair._replace(
        confounders=[values for _, values in named],
        names=(*pair.names, *(name for name, _ in named)),
        adjusted_for=tuple(variable.name for variable in variables),
    )


def _in_time(pair: Pair, line: Timeline) -> Pair:
    x, y, *confounders = map(line.place, (pair.x, pair.y, *pair.confounders))
    return pair._replace(x=x, y=y, confounders=confounders, timeline=line)


def read_pair(
    x: ColumnLike,
    y: ColumnLike,
    data: TableLike,
    *,
    confounders: Any = None,
    time: ColumnLike = False,
    scan: bool = True,
) -> Pair:
    """Read the columns, and place them in time unless ``time`` is False."""
    inputs = Inputs(data)
    first, second = inputs.numbers(x, "x", scan=scan), inputs.numbers(y, "y", scan=scan)

    if isinstance(x, str) and isinstance(y, str) and x == y:
        raise InputError(f"x and y are both {x!r}. Name two different columns.")
    # Two pandas series may well share a name, which could then not say which is the cause.
    names = ("x", "y") if first.name == second.name else (first.name, second.name)
    pair = Pair(first.values, second.values, [], names, (), None)
    if confounders is not None:
        pair = _with_confounders(pair, inputs.variables(confounders, "confounders"))
    dates = inputs.dates(time, lags=True)
    return pair if dates is None else _in_time(pair, timeline(dates))


def checked_k(k: int | None) -> int | None:
    """Return a number of extremes, or None for the default."""
    return None if k is None else options.whole(k, "k", 2)


def one_tail(tail: str) -> str:
    """Return the tail of a method that has no form for both."""
    return options.choice(tail, "tail", ("upper", "lower"))


def settings(k: int | None, tail: str, ties: str) -> tuple[int | None, str, str]:
    """Return the choices behind a coefficient as the core takes them."""
    return (
        checked_k(k),
        options.choice(tail, "tail", TAILS),
        options.choice(ties, "ties", ("split", "average", "first")),
    )
