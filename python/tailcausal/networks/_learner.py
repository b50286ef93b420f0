"""A method of learning a graph, with what is known of the graph beforehand."""

from collections.abc import Collection
from typing import Any, NamedTuple, Self

import numpy as np

from tailcausal._core import networks as core
from tailcausal._errors import InputError, naming
from tailcausal._input import options
from tailcausal._types import Mask, Seed
from tailcausal.networks._nodes import EdgesLike, Nodes
from tailcausal.networks._readings import Readings

# The pooled score and the DAG need five rows from the 0.9 quantile up.
_LEAST_ROWS = {"pooled": 41, "qtree": 10, "qtree-auto": 20, "correlation": 10, "dag": 41}
TREE_METHODS = ("pooled", "qtree", "qtree-auto", "correlation")


def least_rows(method: str, allowed: Collection[str] = tuple(_LEAST_ROWS)) -> int:
    """Check a method's name, and return the rows that it needs."""
    return _LEAST_ROWS[options.choice(method, "method", allowed)]


class Learned(NamedTuple):
    """A graph by position, and the learner that stands for its method on resampled rows."""

    edges: list[tuple[int, int]]
    learner: Learner
    variability: dict[float, float] | None = None
    n_failed: int = 0


class Learner(NamedTuple):
    """The core reads these fields."""

    method: str
    level: float
    root: int | None
    allowed: Mask

    @classmethod
    def of(
        cls, readings: Readings, method: str, level: float, root: Any, forbidden: EdgesLike
    ) -> Self:
        """Check the options. This library's own methods may join only related columns."""
        nodes, width = Nodes(readings.names), len(readings.names)
        level = options.probability(level, "level")
        if root is not None and method == "dag":
            raise InputError("root is for a tree. For a DAG, list the edges in forbidden.")
        root = None if root is None else nodes.place(root, "root")
        ruled_out = [] if forbidden is None else nodes.edges(forbidden, "forbidden")
        if method not in ("pooled", "dag"):
            allowed = np.ones((width, width), bool)
        elif readings.timeline is None or not len(readings.timeline.dates):
            allowed = core.related(readings.logs, False)
        else:
            allowed = core.related([readings.timeline.place(logs) for logs in readings.logs], True)
        allowed[tuple(np.array(ruled_out, int).reshape(-1, 2).T)] = False
        return cls(method, level, root, allowed)

    def learn(self, readings: Readings, n_resamples: int = 1000, rng: Seed = None) -> Learned:
        """Learn the graph. Only auto-tuning resamples."""
        with naming(readings.names):
            if self.method != "qtree-auto":
                return Learned(core.learn(readings.logs, self), self)
            qtree = self._replace(method="qtree")
            edges, level, variability, failed = core.autotune(
                readings.logs, qtree, n_resamples, options.seed(rng)
            )
        return Learned(edges, qtree._replace(level=level), dict(variability), failed)
