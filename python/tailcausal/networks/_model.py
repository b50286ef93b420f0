"""What networks and factor models can both do."""

import math
import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from tailcausal._core import networks as core
from tailcausal._errors import InputError, naming
from tailcausal._input import float_array, options, read_rows
from tailcausal._input.rows import by_partition
from tailcausal._types import Floats, Seed, TableLike
from tailcausal.networks._causes import RootCauses, SourceLabels
from tailcausal.networks._nodes import Nodes

_ROUNDING = 1e-9
_FAR_IN_NOISES = 5


def read_scales(scales: ArrayLike | None, count: int) -> Floats:
    """Return a positive scale for each source, from one for all or one each."""
    values = float_array(1.0 if scales is None else scales, "scales")
    if values.shape not in ((), (count,)) or not (np.isfinite(values) & (values > 0)).all():
        raise InputError(f"scales must be one positive number, or {count}; got {scales!r:.60}.")
    return np.full(count, values)


def read_alpha(alpha: object) -> float:
    """Return a tail index that powers can be taken to without leaving float64."""
    number = options.positive(alpha, "alpha")
    if not 1e-6 <= number <= 1e18:
        raise InputError(f"alpha must be from 1e-6 to 1e18, not {alpha!r}.")
    return number


def read_weights(weights: ArrayLike, argument: str) -> Floats:
    """Return a matrix of max-times weights."""
    matrix = float_array(weights, argument)
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"{argument} must be a matrix, but has the shape {matrix.shape}.")
    options.within_limit(max(matrix.shape), options.MAX_VARIABLES, "nodes")
    if not (matrix.min() >= 0 and matrix.max() < np.inf):
        place = np.argwhere(~((matrix >= 0) & (matrix < np.inf)))[0].tolist()
        raise InputError(
            f"{argument} holds {matrix[tuple(place)]} at {place}, but its entries must be finite "
            "and positive, or 0 for no edge."
        )
    return matrix


class MaxLinearModel:
    """``X_j = max over k of Z_k B[k, j]``, with independent Fréchet sources ``Z``."""

    names: tuple[Any, ...]
    alpha: float
    noise: float
    scale: str
    _law: core.Law

    @property
    def _sources(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def _calibrated(self) -> Self:
        """Return the model, once it has what samples and predictions need beyond the bare law."""
        return self

    @cached_property
    def _nodes(self) -> Nodes:
        return Nodes(self.names)

    @cached_property
    def _labels(self) -> SourceLabels:
        return SourceLabels(self._sources)

    def _warn_if_doubtful(self, distance: float, is_approximate: bool) -> None:
        if distance > max(_ROUNDING, _FAR_IN_NOISES * self.noise):
            warnings.warn(
                "the model cannot produce these values together, so it used the nearest that it "
                f"can: one differs by a factor of {math.exp(min(distance, 700)):.4g}.",
                stacklevel=3,
            )
        if is_approximate:
            warnings.warn(
                "these values have too many explanations to list, so one likely one was used.",
                stacklevel=3,
            )

    def sample(
        self, n: int, *, rng: Seed = None, noise: float = 0.0, missing: float = 0.0
    ) -> Floats:
        """Draw ``n`` events, as an array with a column per node.

        Each node of a fitted network follows its own fitted distribution.

        Parameters
        ----------
        n : int
        rng : int or numpy.random.Generator, optional
        noise : float
            Multiply each cell by ``exp(noise * N(0, 1))``, as an error of measurement.
        missing : float
            Then blank each cell with this chance.
        """
        n, noise = options.whole(n, "n"), options.real(noise, "noise", 0)
        if options.real(missing, "missing", 0) > 1:
            raise InputError(f"missing must be a chance from 0 to 1, not {missing!r}.")
        return self._calibrated()._law.sample(n, noise, float(missing), options.seed(rng))

    def sample_given(self, given: Any, n: int, *, rng: Seed = None) -> Floats:
        """Draw ``n`` events that agree with some observed values, as an array.

        A fitted network keeps the given values, and each other node has the quantiles that
        `predict` gives it. A model built by hand has no noise: values that it cannot produce
        together are lowered until it can, with a warning, and a value of 0 counts as unobserved.

        Parameters
        ----------
        given : dict or array_like
            ``{name: value}``, or a whole row with NaN for the nodes that were not observed.
        n : int
        rng : int or numpy.random.Generator, optional

        References
        ----------
        Wang and Stoev (2011), Conditional sampling for spectrally discrete max-stable random
        fields. Advances in Applied Probability 43.

        Examples
        --------
        >>> draws = tc.MaxLinearNetwork([[0, 0.5], [0, 0]]).sample_given({1: 3.0}, 1000, rng=0)
        >>> draws.max(axis=0).round(9)
        array([6., 3.])
        """
        event, n = self._nodes.event(given, "given"), options.whole(n, "n")
        law = self._calibrated()._law
        with naming(self.names):
            draws, distance, is_approximate = law.sample_given(event, n, options.seed(rng))
        self._warn_if_doubtful(distance, is_approximate)
        return draws

    @by_partition
    def predict(self, rows: TableLike, *, quantile: float = 0.5) -> Any:
        """Fill each missing cell with its quantile, given the rest of its row.

        Nothing is drawn at random. A model built by hand gives its exact conditional quantile, and
        a fitted network allows for the errors that it made on the rows that it was fitted to.

        Parameters
        ----------
        rows : frame, dict or array_like
            A frame, or one row as a dict, is matched by name and other columns are ignored. An
            array is matched by position.
        quantile : float
            0.05 and 0.95 give a 90% interval.

        Returns
        -------
        frame, dict or numpy.ndarray
            Of the kind and shape of ``rows``. Observed cells keep their values.

        Examples
        --------
        >>> river = tc.MaxLinearNetwork([[0, 0.5], [0, 0]], names=["hill", "town"])
        >>> round(river.predict({"hill": 40.0, "town": None})["town"], 6)
        20.0
        """
        level, read = options.probability(quantile, "quantile"), read_rows(rows, self.names)
        with naming(self.names):
            return read.wrap(self._calibrated()._law.predict(read.columns or read.values, level))

    @by_partition
    def explain(self, rows: TableLike) -> Any:
        """Name the source behind each value: the likeliest of those that can have produced it.

        Parameters
        ----------
        rows : frame, dict or array_like
            As in `predict`.

        Returns
        -------
        frame, dict or numpy.ndarray
            Of the kind and shape of ``rows``, with a missing value for a missing or dry cell.
            Sources that are named by number come as float32, so that NaN can stand there.

        Examples
        --------
        >>> river = tc.MaxLinearNetwork([[0, 0.5], [0, 0]], names=["hill", "town"])
        >>> river.explain({"hill": 40.0, "town": 20.0})
        {'hill': 'hill', 'town': 'hill'}
        """
        read, labels = read_rows(rows, self.names), self._labels
        with naming(self.names):
            found = self._law.explain(read.columns or read.values, labels.codes)
        return labels.named(found, rows, read)

    def root_causes(self, event: Any) -> RootCauses:
        """Rank the sources as causes of one event, given as in `sample_given`.

        Examples
        --------
        >>> river = tc.MaxLinearNetwork([[0, 0.5], [0, 0]], names=["hill", "town"])
        >>> river.root_causes({"hill": 2.0, "town": 90.0}).sources
        ('town', 'hill')
        """
        values = self._nodes.event(event, "event")
        with naming(self.names):
            figures, hits, distance, is_approximate = self._law.root_causes(values)
        self._warn_if_doubtful(distance, is_approximate)
        bound, probability, surprise, projected = figures
        score = probability * np.where(probability > 0, surprise, 0)
        order = np.lexsort((-probability, -score))
        places, nearest = order.tolist(), zip(self.names, projected.tolist(), strict=True)
        return RootCauses(
            tuple(self._sources[source] for source in places),
            score[order],
            probability[order],
            surprise[order],
            bound[order],
            tuple(tuple(self.names[node] for node in hits[source]) for source in places),
            {name: value for name, value in nearest if not math.isnan(value)},
            distance,
        )

    def marginal_scales(self) -> Floats:
        """Return the Fréchet scale of each node: ``(sum of (s_k B[k, j])^alpha)^(1/alpha)``."""
        with np.errstate(over="ignore"):
            return np.exp(self._law.log_margins())

    def cdf(self, rows: TableLike) -> float | Floats:
        """Return the chance that no node passes its value, for one row or for each of many.

        A cell that is missing or +inf sets no limit. Like the other closed forms, this is of the
        max-linear law itself, without a fitted network's noise and marginal fits.

        Examples
        --------
        >>> round(tc.MaxLinearNetwork([[0, 0.5], [0, 0]]).cdf([2.0, 4.0]), 4)  # exp(-1/2 - 1/4)
        0.4724
        """
        read = read_rows(rows, self.names)
        return _per_row(np.exp(-self._law.exponent(read.columns or read.values)), rows)

    def tail_dependence_function(self, rows: TableLike) -> float | Floats:
        """Return ``l(u) = sum over k of max over j of a[k, j] u_j``, for one ``u`` or many.

        ``a[k, j]`` is the chance that source k is behind an extreme of node j.
        """
        read = read_rows(rows, self.names)
        return _per_row(self._law.tail_dependence_function(read.columns or read.values), rows)

    def tail_dependence(self) -> Floats:
        """Return the matrix ``chi[i, j]``: the chance that j is extreme, given that i is.

        Examples
        --------
        >>> tc.MaxLinearNetwork([[0, 1.0], [0, 0]]).tail_dependence().round(9)
        array([[1. , 0.5],
               [0.5, 1. ]])
        """
        return self._law.tail_dependence()

    def spectral_measure(self) -> tuple[Floats, Floats]:
        """Return each source's mass, and in each row the direction of the extremes that it causes.

        The margins are standardised, so the masses add up to the number of nodes.
        """
        shares = self._law.shares()
        masses = shares.sum(axis=1)
        shares /= np.where(masses > 0, masses, 1)[:, None]
        return masses, shares


def _per_row(values: Floats, rows: TableLike) -> float | Floats:
    """Return a number for one row that was given alone, and otherwise the array."""
    if len(values) != 1:
        return values
    cells = next(iter(rows.values())) if isinstance(rows, dict) else rows
    return float(values[0]) if np.ndim(cells) < (1 if isinstance(rows, dict) else 2) else values
