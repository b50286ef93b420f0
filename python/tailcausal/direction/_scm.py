"""Samples from linear models with heavy-tailed noise."""

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

import numpy as np

from tailcausal._core import columns
from tailcausal._core import direction as core
from tailcausal._errors import InputError, InputTypeError, listing, no_such_name
from tailcausal._input import float_array, options
from tailcausal._result import Result, Summary
from tailcausal._types import Floats, Seed
from tailcausal.direction._limits import Edge, limits
from tailcausal.direction._pair import TAILS, Tail

type Noise = Literal["student", "pareto"]
NOISES = ("student", "pareto")

# Below this, draws overflow a float.
_LEAST_INDEX = 0.2
type _Weights = dict[tuple[str, str], float]


class LinearSample(Result):
    """A sample from a linear model, and the truth behind it.

    Attributes
    ----------
    data : dict of numpy.ndarray
        The observed columns, ready to be passed as ``data``.
    hidden : dict of numpy.ndarray
        The columns that were hidden.
    names : tuple of str
        The observed columns' names.
    edges : list of tuple
        Every direct effect as (cause, effect), those of hidden nodes too.
    weights : list of float
        Their sizes.
    tail_index : dict
        Each node's, for its own noise.
    noise : str
        The family of the noise.
    """

    data: dict[str, Floats]
    hidden: dict[str, Floats]
    names: tuple[str, ...]
    edges: list[tuple[str, str]]
    weights: list[float]
    tail_index: dict[str, float]
    noise: str
    _edges: tuple[Edge, ...]

    def limits(self, tail: Tail = "upper") -> Floats:
        """Return what `tailcausal.direction.ctc_matrix` of ``data`` tends to as k / n falls to 0.

        Among node i and its ancestors keep those with the smallest tail index a, and weigh each
        by its total effect on i to the power a. With positive effects, entry ``[i, j]`` is 1/2
        plus half the share of that weight on j and its ancestors. The diagonal is NaN, and so is
        the row of a node with no heavy tail at the chosen end.
        """
        indices = np.array(list(self.tail_index.values()))
        tail = options.choice(tail, "tail", TAILS)
        observed = [place for place, name in enumerate(self.tail_index) if name in self.data]
        values = limits(self._edges, indices, self.noise == "student", tail)
        return values[np.ix_(observed, observed)]

    def _summary(self) -> Summary:
        rows = len(self.data[self.names[0]])
        facts = {"observed": self.names, "hidden": tuple(self.hidden) or None}
        table = {
            "cause": [cause for cause, _ in self.edges],
            "effect": [effect for _, effect in self.edges],
            "weight": self.weights,
        }
        return Summary(f"{rows:,} rows of a linear model with {self.noise} noise.", facts, table)


def tail_indices(given: Any, names: Sequence[str]) -> list[float]:
    """Return a tail index for each name, from one number, a list or a dict."""
    if isinstance(given, Mapping):
        if set(given) != set(names):
            raise InputError(f"tail_index must have the keys {listing(names)}.")
        given = [given[name] for name in names]
    if isinstance(given, float | int | str) or not np.iterable(given):
        return [options.real(given, "tail_index", _LEAST_INDEX)] * len(names)
    values = list(given)
    if len(values) != len(names):
        raise InputError(f"tail_index needs one value for each of {listing(names)}.")
    return [options.real(value, "tail_index", _LEAST_INDEX) for value in values]


def _listed(value: Any, argument: str) -> list[Any]:
    if isinstance(value, str):
        return [value]
    if not np.iterable(value):
        raise InputTypeError(f"{argument} must be a list, not {value!r}.")
    return list(value)


def _edge_key(key: Any, argument: str) -> tuple[str, str]:
    if not isinstance(key, tuple | list) or len(key) != 2:
        raise InputTypeError(f"{argument} must list pairs (cause, effect), not {key!r}.")
    return str(key[0]), str(key[1])


def _graph(weights: Any, names: Sequence[str] | None) -> tuple[list[str], _Weights]:
    """Return the nodes and the weight of each edge, from a dict of edges or a matrix."""
    nodes = None if names is None else [str(name) for name in _listed(names, "names")]
    if isinstance(weights, Mapping):
        edges = {
            _edge_key(key, "weights"): options.real(weight, f"the weight of {key!r}")
            for key, weight in weights.items()
        }
        met = list(dict.fromkeys(name for edge in edges for name in edge))
        nodes = met if nodes is None else nodes
        for name in set(met).difference(nodes):
            raise no_such_name(name, nodes, "node")
    else:
        matrix = float_array(weights, "weights")
        if matrix.ndim != 2 or len(matrix) != matrix.shape[1] or not np.isfinite(matrix).all():
            raise InputError(
                "weights must be a dict of edges or a square matrix of finite numbers."
            )
        nodes = [f"x{place}" for place in range(len(matrix))] if nodes is None else nodes
        if len(nodes) != len(matrix):
            raise InputError(f"names has {len(nodes)} entries, but weights has {len(matrix)} rows.")
        sources, targets = matrix.nonzero()
        cells = zip(sources.tolist(), targets.tolist(), strict=True)
        edges = {(nodes[i], nodes[j]): matrix.item(i, j) for i, j in cells}
    if not nodes or len(set(nodes)) < len(nodes):
        raise InputError("the model needs at least one node, and no two of the same name.")
    options.within_limit(len(nodes), options.MAX_VARIABLES, "nodes")
    return nodes, {edge: weight for edge, weight in edges.items() if weight}


def _in_causal_order(edges: _Weights) -> list[tuple[str, str]]:
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for cause, effect in edges:
        sorter.add(effect, cause)
    try:
        places = {name: place for place, name in enumerate(sorter.static_order())}
    except CycleError as error:
        raise InputError(f"weights has the cycle {' -> '.join(error.args[1])}. Break it.") from None
    return sorted(edges, key=lambda edge: places[edge[1]])


def _tail_edges(tail_only: Any, edges: _Weights) -> set[tuple[str, str]]:
    if isinstance(tail_only, bool):
        return set(edges) if tail_only else set()
    chosen = {_edge_key(key, "tail_only") for key in _listed(tail_only, "tail_only")}
    for edge in chosen.difference(edges):
        raise InputError(f"tail_only lists {edge!r}, which is not an edge of weights.")
    return chosen


def linear_scm(
    weights: Mapping[tuple[str, str], float] | Any,
    n: int,
    *,
    tail_index: float | Sequence[float] | Mapping[str, float] = 3.0,
    noise: Noise = "student",
    names: Sequence[str] | None = None,
    hidden: Sequence[str] = (),
    tail_only: bool | Sequence[tuple[str, str]] = False,
    quantile: float = 0.95,
    rng: Seed = None,
) -> LinearSample:
    """Draw from the linear model ``X[j] = sum(weights[i, j] * X[i]) + noise[j]``.

    Parameters
    ----------
    weights : dict or square matrix
        The direct effects, as ``{(cause, effect): weight}`` or with entry ``[i, j]`` for the edge
        i -> j. They may form no cycle.
    n : int
        The number of rows, which are independent.
    tail_index : float, list or dict
        Of each node's noise, at least 0.2. Smaller is heavier.
    noise : {"student", "pareto"}
        Student's t with that many degrees of freedom, or ``P(noise > s) = s ** -tail_index`` for
        s from 1.
    names : list of str, optional
        All the nodes. By default those of the dict, or "x0", "x1", ... for a matrix.
    hidden : list of str
        Nodes to leave out of ``data``, such as hidden confounders.
    tail_only : bool or list of (cause, effect)
        Edges that act only where the cause is above its sample quantile. True means all.
    quantile : float
        The level of that quantile.
    rng : int or numpy.random.Generator, optional
        The source of randomness.

    Returns
    -------
    LinearSample

    Examples
    --------
    >>> sample = tc.simulate.linear_scm({("x", "y"): 1.0}, 10_000, tail_index=2, rng=0)
    >>> sample.limits()
    array([[ nan, 1.  ],
           [0.75,  nan]])
    >>> tc.causal_direction("x", "y", data=sample.data).leaning
    'x'
    """
    n, level = options.whole(n, "n", 1), options.probability(quantile, "quantile")
    nodes, sizes = _graph(weights, names)
    places = {name: place for place, name in enumerate(nodes)}
    unseen = {str(name) for name in _listed(hidden, "hidden")}
    for name in unseen.difference(nodes):
        raise no_such_name(name, nodes, "node")
    if len(unseen) == len(nodes):
        raise InputError("hidden lists every node. Leave at least one observed.")
    order, in_tail = _in_causal_order(sizes), _tail_edges(tail_only, sizes)
    edges = [
        Edge(places[edge[0]], places[edge[1]], sizes[edge], level if edge in in_tail else None)
        for edge in order
    ]
    indices, noise = tail_indices(tail_index, nodes), options.choice(noise, "noise", NOISES)
    cells = core.linear_scm(indices, edges, noise, n, options.seed(rng))
    if any(columns.count_nonfinite(cells.ravel())):
        raise InputError("the values overflow a float. Use smaller weights or larger tail indices.")
    cells.setflags(write=False)
    data = {name: cells[place] for name, place in places.items() if name not in unseen}
    return LinearSample(
        data=data,
        hidden={name: cells[place] for name, place in places.items() if name in unseen},
        names=tuple(data),
        edges=order,
        weights=[sizes[edge] for edge in order],
        tail_index=dict(zip(nodes, indices, strict=True)),
        noise=noise,
        _edges=tuple(edges),
    )
