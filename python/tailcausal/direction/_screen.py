"""The default verdict for every pair of columns, with false discoveries controlled."""

from collections import Counter
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from tailcausal._core import direction as core
from tailcausal._errors import require_extra
from tailcausal._input import options, table, timeline
from tailcausal._progress import progress_bar
from tailcausal._result import Result, Summary
from tailcausal._significance import adjust_pvalues
from tailcausal._types import ColumnLike, Floats, Indices, TableLike
from tailcausal.direction._findings import (
    LEANS,
    NAMES_A_CAUSE,
    VERDICTS,
    Finding,
    two_sided,
    verdict_options,
)
from tailcausal.direction._pair import Tail

if TYPE_CHECKING:
    import networkx

_COLUMNS = (
    *("x", "y", "verdict", "cause", "effect", "leaning", "statistic", "pvalue"),
    *("adjusted_pvalue", "ctc_xy", "ctc_yx", "lag", "n", "k"),
)


class Screen(Result):
    """The verdict for each pair of columns. Each array has one entry for each pair.

    Attributes
    ----------
    names : tuple
        The columns' names, or their positions for a bare array.
    edges : list of tuple
        (cause, effect) for each pair with a named cause. An edge may be an indirect effect.
    x, y, verdict, cause, effect, leaning, statistic, pvalue, ctc_xy, ctc_yx, lag, n, k : array
        As in `Direction`.
    adjusted_pvalue : numpy.ndarray
        The p-values adjusted for false discovery across all pairs.
    alpha : float
        The level.
    """

    names: tuple[Any, ...]
    edges: list[tuple[Any, Any]]
    x: NDArray[np.object_]
    y: NDArray[np.object_]
    verdict: NDArray[np.object_]
    cause: NDArray[np.object_]
    effect: NDArray[np.object_]
    leaning: NDArray[np.object_]
    statistic: Floats
    pvalue: Floats
    adjusted_pvalue: Floats
    ctc_xy: Floats
    ctc_yx: Floats
    lag: Indices
    n: Indices
    k: Indices
    alpha: float

    @property
    def table(self) -> dict[str, list[Any]]:
        """A row for each pair, as columns that any data frame library takes."""
        return {name: getattr(self, name).tolist() for name in _COLUMNS}

    def _records(self) -> dict[str, list[Any]]:
        return self.table

    def to_networkx(self) -> "networkx.DiGraph[Any]":
        """Return every column as a node, and an edge with its figures for each named cause."""
        require_extra("plot", "networkx")
        import networkx

        graph: networkx.DiGraph[Any] = networkx.DiGraph()
        graph.add_nodes_from(self.names)
        for row in np.flatnonzero(np.isin(self.verdict, ("causes", "precedes"))):
            fields = ("verdict", "lag", "pvalue", "adjusted_pvalue")
            figures = {name: getattr(self, name).item(row) for name in fields}
            graph.add_edge(self.cause[row], self.effect[row], **figures)
        return graph

    def _summary(self) -> Summary:
        counts = Counter(self.verdict)
        verdicts = list(dict.fromkeys(reversed(VERDICTS.values())))
        shown = np.concatenate(
            [
                rows[np.argsort(self.pvalue[rows], kind="stable")]
                for verdict in verdicts
                if verdict != "no_tail_dependence"
                for rows in [np.flatnonzero(self.verdict == verdict)]
            ]
        )
        columns = ("x", "y", "verdict", "leaning", "adjusted_pvalue", "lag", "n")
        return Summary(
            f"A cause is named in {len(self.edges):,} of {len(self.x):,} pairs, at a false "
            f"discovery rate of {100 * self.alpha:g}%.",
            {verdict: counts[verdict] for verdict in verdicts if counts[verdict]},
            {name: getattr(self, name)[shown] for name in columns} if len(shown) else {},
        )


def screen(
    data: TableLike,
    *,
    time: ColumnLike = None,
    tail: Tail = "upper",
    k: int | None = None,
    max_lag: int | Literal["auto"] = "auto",
    alpha: float = 0.05,
    ordered: bool = True,
    progress: bool = False,
) -> Screen:
    """Give the verdict of `causal_direction` for every pair of columns.

    The p-values are adjusted for false discovery by the rule of Benjamini and Hochberg. A pair
    whose adjusted p-value is above ``alpha`` gets no cause or leaning, and is "not_identifiable"
    if it would have had one. Each pair is judged alone, so a third column that drives both is a
    hidden confounder to it.

    Parameters
    ----------
    data : data frame or 2-D array
        One column for each variable. Columns of dates are left out, and order the rows.
    time, tail, k, max_lag, ordered
        As in `causal_direction`.
    alpha : float
        The level of each test, and the false discovery rate.
    progress : bool
        Show a progress bar.

    Returns
    -------
    Screen
        With ``.table``, ``.edges`` and ``.to_networkx()``.

    Examples
    --------
    >>> a, b, c = np.random.default_rng(2).standard_t(3, (3, 10_000))
    >>> tc.direction.screen({"a": a, "b": 0.5 * a + b, "c": c}).edges
    [('a', 'b')]
    """
    chosen = verdict_options(tail, k, max_lag, ordered, alpha)
    found = table(data, time=time, lags=chosen.ordered)
    columns = found.columns
    if found.dates is not None and chosen.ordered:
        columns = list(map(timeline(found.dates).place, columns))
    with progress_bar(options.flag(progress, "progress"), "pairs"):
        pairs = core.screen(columns, chosen)
    pvalue = np.fromiter(map(two_sided, pairs["z"]), np.float64, len(pairs["z"]))
    adjusted = adjust_pvalues(pvalue)
    leans = np.isin(pairs["finding"], LEANS)
    finding = np.where(leans & (adjusted > chosen.alpha), Finding.SYMMETRIC, pairs["finding"])
    named, subject = np.isin(finding, NAMES_A_CAUSE), pairs["subject"]
    # The position -1 stands for no name.
    names = np.array([*found.names, None], object)
    cause = names[np.where(named, subject, -1)]
    effect = names[np.where(named, pairs["x"] + pairs["y"] - subject, -1)]
    return Screen(
        names=found.names,
        edges=list(zip(cause[named], effect[named], strict=True)),
        x=names[pairs["x"]],
        y=names[pairs["y"]],
        verdict=np.array([VERDICTS[each] for each in Finding], object)[finding],
        cause=cause,
        effect=effect,
        leaning=names[np.where(np.isin(finding, LEANS), subject, -1)],
        statistic=pairs["z"],
        pvalue=pvalue,
        adjusted_pvalue=adjusted,
        alpha=chosen.alpha,
        **{name: pairs[name] for name in ("ctc_xy", "ctc_yx", "lag", "n", "k")},
    )
