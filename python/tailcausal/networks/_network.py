"""The max-linear network."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from tailcausal._errors import InputError, naming
from tailcausal._input import options
from tailcausal._input.sources import as_frame
from tailcausal._progress import progress_bar
from tailcausal._result import Summary
from tailcausal._stored import Model, Stored
from tailcausal._types import Floats, Indices, Seed, TableLike
from tailcausal.networks import _export, _storage
from tailcausal.networks._description import describe
from tailcausal.networks._fitting import fitted
from tailcausal.networks._independence import Independence, Level, independence
from tailcausal.networks._model import MaxLinearModel, read_alpha, read_scales, read_weights
from tailcausal.networks._nodes import Edge, EdgesLike, Nodes, checked_names
from tailcausal.networks._parts import Fit, Parameters
from tailcausal.networks._readings import Scale, read

if TYPE_CHECKING:
    import networkx


class MaxLinearNetwork(MaxLinearModel, Model):
    """A network in which each node is the largest of its own source and its weighted parents.

    ``X_j = max(Z_j, max over i of X_i weights[i, j])``, where the sources are independent with
    ``P(Z_k <= z) = exp(-(scales[k] / z)^alpha)``. Build one by hand, `fit` one on a known graph,
    or learn one with `learn_tree` or `learn_dag`. It cannot be changed, and is safe to use from
    many threads and in forked processes.

    Parameters
    ----------
    weights : array_like
        A square matrix with the weight of the edge i -> j at ``[i, j]``, or 0. It has no cycle.
    names : list, optional
        By default the columns of a frame of weights, or else 0, 1, ...
    scales : float or array_like, optional
        The scale of each node's source. By default 1.
    alpha : float
        The tail index.

    Attributes
    ----------
    names : tuple
    edges : list of (source, target)
    weights : numpy.ndarray
    edge_weights : numpy.ndarray
        The weight of each of ``edges``.
    scales : numpy.ndarray
    alpha : float
    noise : float
        The typical error of a node's logarithm, given its parents. It is 0 unless fitted.
    scale : {"measured", "log"}
        The scale of the values that methods take and return: that of the fitted rows.
    held : dict
        The nodes that `intervene` has fixed, with their values.
    method : str or None
        How the graph was learned, or "given" after `fit`.
    n, n_floored : int or None
        The rows fitted, and the dry readings among their cells.
    level : float or None
        QTree's level, given or tuned.
    variability : dict or None
        For auto-tuned QTree, how much the trees varied at each level.
    support : numpy.ndarray or None
        For a graph learned from under 200 rows, the share of resamples that hold each edge.

    References
    ----------
    Gissibl and Klüppelberg (2018), Max-linear models on directed acyclic graphs. Bernoulli 24.

    Examples
    --------
    >>> river = tc.MaxLinearNetwork([[0, 0, 0.9], [0, 0, 0.7], [0, 0, 0]], names=["a", "b", "sea"])
    >>> river.edges
    [('a', 'sea'), ('b', 'sea')]
    >>> river.sample(1000, rng=0).shape
    (1000, 3)
    """

    _kind = "max-linear-network"

    names: tuple[Any, ...]
    edge_weights: Floats
    scales: Floats
    alpha: float
    noise: float
    scale: str
    method: str | None
    n: int | None
    n_floored: int | None
    level: float | None
    support: Floats | None
    _parameters: Parameters
    _ends: Indices
    _fit: Fit | None
    _calibrate: Callable[[], Floats] | None
    """Computes the calibration, while `_parameters` and `_law` still lack it."""

    def __init__(
        self,
        weights: ArrayLike,
        *,
        names: Iterable[Any] | None = None,
        scales: ArrayLike | None = None,
        alpha: float = 1.0,
    ) -> None:
        matrix = read_weights(weights, "weights")
        width = len(matrix)
        if matrix.shape != (width, width):
            raise InputError(f"weights must be square, but has the shape {matrix.shape}.")
        if names is None and (frame := as_frame(weights)) is not None:
            names = frame.keys
        cells = np.flatnonzero(matrix > 0)
        ends = np.column_stack(np.divmod(cells, width)).astype(np.int64)
        parameters = Parameters(
            checked_names(names, width),
            ends,
            matrix.ravel()[cells],
            read_scales(scales, width),
            read_alpha(alpha),
        )
        self._assemble(parameters, None, None)

    def _assemble(
        self, parameters: Parameters, fit: Fit | None, calibrate: Callable[[], Floats] | None
    ) -> None:
        kept = parameters.kept()
        shared = ("names", "scales", "alpha", "noise", "scale")
        vars(self).update(
            {name: getattr(parameters, name) for name in shared},
            **{name: getattr(fit, name, None) for name in ("method", "n", "n_floored", "level")},
            support=None if fit is None or fit.support is None else fit.support[kept],
            edge_weights=parameters.weights[kept],
            _ends=parameters.ends[kept],
            _parameters=parameters,
            _fit=fit,
            _calibrate=calibrate,
            _law=parameters.law(),
        )
        self.__post_init__()

    @classmethod
    def _of(
        cls, parameters: Parameters, fit: Fit | None, calibrate: Callable[[], Floats] | None = None
    ) -> Self:
        network = object.__new__(cls)
        network._assemble(parameters, fit, calibrate)
        return network

    def _calibrated(self) -> Self:
        # There is no lock, which a fork could inherit held. Threads that race find the same
        # numbers, and each clears `_calibrate` last.
        if (calibrate := self._calibrate) is not None:
            parameters = self._parameters._replace(calibration=calibrate())
            vars(self).update(_parameters=parameters, _law=parameters.law(), _calibrate=None)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._calibrated()._parameters, self._fit)

    @classmethod
    def fit(
        cls,
        data: TableLike,
        edges: EdgesLike,
        *,
        scale: Scale = "auto",
        estimator: Literal["quantile", "minimum"] = "quantile",
        alpha: float | None = None,
        progress: bool = False,
    ) -> Self:
        """Fit the weights, scales and noise of a known graph.

        Parameters
        ----------
        data : frame or array_like
            A row per event and a column per node.
        edges : list of (source, target)
            Or a frame of two such columns, a networkx graph or another network.
        scale : {"auto", "measured", "log"}
            As in `learn_tree`.
        estimator : {"quantile", "minimum"}
            By default a weight is where ``X_j / X_i`` piles up when ``X_i`` is large. "minimum"
            takes the least ratio in any row, which is exact without noise and ruined by any. It
            gives the max-linear law alone, with no calibration to the rows.
        alpha : float, optional
            The tail index, if it is known.
        progress : bool
            Show a progress bar.

        Examples
        --------
        >>> floods = tc.MaxLinearNetwork([[0, 0.9], [0, 0]]).sample(1000, rng=0)
        >>> tc.MaxLinearNetwork.fit(floods, [(0, 1)]).edge_weights.round(6)
        array([0.9])
        """
        options.choice(estimator, "estimator", ("quantile", "minimum"))
        alpha = None if alpha is None else read_alpha(alpha)
        with progress_bar(options.flag(progress, "progress"), "fitting"):
            readings = read(data, scale, None, least_rows=10)
            known = Nodes(readings.names).edges(edges, "edges")
            fit = Fit("given", readings.rows, readings.n_floored)
            return fitted(cls, readings, known, fit, estimator=estimator, alpha=alpha)

    @property
    def _sources(self) -> tuple[Any, ...]:
        return self.names

    @property
    def edges(self) -> list[Edge]:
        """The edges, as (source, target)."""
        return [(self.names[a], self.names[b]) for a, b in self._ends.tolist()]

    @cached_property
    def weights(self) -> Floats:
        """The matrix with the weight of the edge i -> j at ``[i, j]``, or 0."""
        matrix = np.zeros((len(self.names),) * 2)
        matrix[tuple(self._ends.T)] = self.edge_weights
        matrix.setflags(write=False)
        return matrix

    @property
    def held(self) -> dict[Any, float]:
        """The nodes that `intervene` has fixed, with their values."""
        return {self.names[node]: value for node, value in self._parameters.held}

    @property
    def variability(self) -> dict[float, float] | None:
        """For auto-tuned QTree, how much the trees varied at each level."""
        return dict(self._fit.variability) if self._fit and self._fit.variability else None

    def minimal_edges(self) -> list[Edge]:
        """Return the edges that outweigh every other path between their ends.

        No data can reveal the others, so these are what a learner can hope to find.

        Examples
        --------
        >>> tc.MaxLinearNetwork([[0, 0.9, 0.5], [0, 0, 0.8], [0, 0, 0]]).minimal_edges()
        [(0, 1), (1, 2)]
        """
        return [(self.names[a], self.names[b]) for a, b in self._law.minimal_edges()]

    def intervene(self, values: Any) -> Self:
        """Return the network in which some nodes are held at fixed values, as by a dam.

        The edges into those nodes are cut. Unlike an observed value, a held one says nothing about
        the nodes upstream.

        Parameters
        ----------
        values : dict
            ``{name: value}``.

        Examples
        --------
        >>> river = tc.MaxLinearNetwork([[0, 0.5], [0, 0]], names=["hill", "town"])
        >>> river.intervene({"hill": 100.0}).sample(1000, rng=0).min(axis=0).round(9)
        array([100.,  50.])
        """
        settings = enumerate(self._settings(values).tolist())
        held = dict(self._parameters.held)
        held |= {node: value for node, value in settings if not math.isnan(value)}
        parameters = self._calibrated()._parameters._replace(held=tuple(sorted(held.items())))
        return self._of(parameters, self._fit)

    def _settings(self, values: Any) -> Floats:
        settings = self._nodes.event(values, "values")
        for node in np.flatnonzero(~np.isnan(settings)):
            if not _storage.can_hold(value := float(settings[node]), self.scale):
                raise InputError(
                    f"{self.names[node]!r} cannot be held at {value:g}. Give a finite value, "
                    "which on the measured scale is 0 or more."
                )
        return settings

    def counterfactual(self, given: Any, values: Any, n: int, *, rng: Seed = None) -> Floats:
        """Draw what an observed event would have been, had some nodes been held at other values.

        The sources are drawn given the event, and passed through the network that `intervene`
        returns. A node whose inflow is unchanged keeps its value.

        Parameters
        ----------
        given : dict or array_like
            The event, as in `sample_given`.
        values : dict
            ``{name: value}``, as in `intervene`.
        n : int
        rng : int or numpy.random.Generator, optional

        Examples
        --------
        >>> river = tc.MaxLinearNetwork([[0, 0.5], [0, 0]], names=["hill", "town"])
        >>> dammed = river.counterfactual({"hill": 400, "town": 200}, {"hill": 100}, 99, rng=0)
        >>> np.median(dammed, axis=0).round(9)
        array([100.,  50.])
        """
        settings, random = self._settings(values), options.generator(rng)
        event, n = self._nodes.event(given, "given"), options.whole(n, "n")
        seeds = options.seed(random), options.seed(random)
        with naming(self.names):
            law = self._calibrated()._law
            draws, distance, is_approximate = law.counterfactual(event, settings, n, seeds)
        self._warn_if_doubtful(distance, is_approximate)
        return draws

    def independent(
        self, a: Any, b: Any, given: Any = (), *, level: Level | None = None
    ) -> Independence:
        """Say whether two sets of nodes are independent given a third, in the law without noise.

        Parameters
        ----------
        a, b : name or list of names
        given : list of names, or dict
            With ``{name: value}``, the answer can be about those very values.
        level : {"dag", "weights", "context"}, optional
            Whether independence must hold for any weights on this graph, for these weights and any
            given values, or only for these weights and values. Each implies the next. By default
            "context" if values are given, and otherwise "weights".

        Returns
        -------
        Independence
            True or false in an ``if``. Where false, it shows the connection.

        References
        ----------
        Améndola, Klüppelberg, Lauritzen and Tran (2022), Conditional independence in max-linear
        Bayesian networks. Annals of Applied Probability 32.

        Examples
        --------
        >>> river = tc.MaxLinearNetwork([[0, 0, 0.9], [0, 0, 0.7], [0, 0, 0]], names=list("abc"))
        >>> bool(river.independent("a", "b"))
        True
        >>> river.independent("a", "b", ["c"]).connection
        'a -> c <- b'
        """
        with naming(self.names):
            return independence(self._law, self.names, self._nodes, (a, b), given, level)

    def to_networkx(self) -> "networkx.DiGraph[Any]":
        """Return the graph, with each node's ``scale`` and each edge's ``weight``."""
        return _export.to_networkx(self)

    def to_dot(self) -> str:
        """Return the graph in Graphviz's DOT language, with the weights as labels.

        Examples
        --------
        >>> print(tc.MaxLinearNetwork([[0, 0.5], [0, 0]], names=["hill", "town"]).to_dot())
        digraph {
          "hill";
          "town";
          "hill" -> "town" [label="0.5"];
        }
        """
        return _export.to_dot(self)

    def _public_fields(self) -> dict[str, Any]:
        derived = {"edges": self.edges, "held": self.held, "variability": self.variability}
        return {"names": self.names} | derived | super()._public_fields()

    def _records(self) -> dict[str, list[Any]]:
        edges = self.edges
        columns = {
            "source": [source for source, _ in edges],
            "target": [target for _, target in edges],
            "weight": self.edge_weights.tolist(),
        }
        return columns if self.support is None else columns | {"support": self.support.tolist()}

    def _summary(self) -> Summary:
        return describe(self)

    def _to_stored(self) -> Stored:
        return _storage.to_stored(self._calibrated()._parameters, self._fit)

    @classmethod
    def _from_stored(cls, stored: Stored) -> Self:
        return cls._of(*_storage.from_stored(stored))
