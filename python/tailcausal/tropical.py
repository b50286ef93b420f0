"""Linear algebra in the max-plus and max-times semirings.

In max-plus the sum is the maximum and the product is addition, so that -inf means "no edge". In
max-times the product is multiplication and 0 means "no edge". Entry ``[i, j]`` of a matrix is about
the edge i -> j. Results are float32 if every argument is, and otherwise float64.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tailcausal._core import tropical as core
from tailcausal._errors import InputError
from tailcausal._input import float_array, options
from tailcausal._progress import progress_bar
from tailcausal._result import Result, Summary

__all__ = ["Eigen", "contains", "eigen", "kleene_star", "matmul", "power", "project", "solve"]

type Semiring = Literal["max-plus", "max-times"]
type Reals = NDArray[np.floating[Any]]


def _read(semiring: str, **arguments: ArrayLike) -> list[Reals]:
    """Return the arguments as C-ordered vectors or matrices of one float type."""
    options.choice(semiring, "semiring", ("max-plus", "max-times"))
    arrays: list[Reals] = []
    is_single = all(
        type(value) is np.ndarray and value.dtype.char == "f" for value in arguments.values()
    )
    for name, value in arguments.items():
        array: Reals = (
            np.require(value, np.float32, ["C", "A"]) if is_single else float_array(value, name)
        )
        if array.ndim not in (1, 2):
            raise InputError(f"{name} must be a vector or a matrix, not of shape {array.shape}.")
        arrays.append(array)
    return arrays


def _matrix(array: Reals, name: str) -> Reals:
    if array.ndim != 2:
        raise InputError(f"{name} must be a matrix, but has the shape {array.shape}.")
    return array


def _square(a: ArrayLike, semiring: str) -> Reals:
    matrix = _matrix(_read(semiring, a=a)[0], "a")
    options.within_limit(len(matrix), options.MAX_VARIABLES, "nodes")
    return matrix


def matmul(
    a: ArrayLike, b: ArrayLike, *, semiring: Semiring = "max-plus", progress: bool = False
) -> Reals:
    """Return the product ``c[i, j] = max over k of a[i, k] + b[k, j]`` (or ``*``, in max-times).

    Parameters
    ----------
    a, b : array_like
        Matrices or vectors, whose shapes combine as in `numpy.matmul`.
    semiring : {"max-plus", "max-times"}
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> tc.tropical.matmul([[0, 2], [-np.inf, 1]], [1, 3])
    array([5., 4.])
    """
    left, right = _read(semiring, a=a, b=b)
    with progress_bar(options.flag(progress, "progress"), "product"):
        cells = core.matmul(np.atleast_2d(left), right, semiring)
    product: Reals = cells.reshape(left.shape[:-1] + right.shape[1:])[()]
    return product


def power(
    a: ArrayLike, exponent: int, *, semiring: Semiring = "max-plus", progress: bool = False
) -> Reals:
    """Return the product of ``exponent`` copies of ``a``: the heaviest walks of so many edges.

    Parameters
    ----------
    a : array_like
        A square matrix.
    exponent : int
        From 0, which gives the identity.
    semiring : {"max-plus", "max-times"}
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> tc.tropical.power([[0, 2], [-1, 1]], 2)
    array([[1., 3.],
           [0., 2.]])
    """
    matrix, exponent = _square(a, semiring), options.whole(exponent, "exponent", most=2**63)
    with progress_bar(options.flag(progress, "progress"), "power"):
        return core.power(matrix, exponent, semiring).reshape(matrix.shape)


def kleene_star(a: ArrayLike, *, semiring: Semiring = "max-plus", progress: bool = False) -> Reals:
    """Return the heaviest path between every two nodes: the maximum of all the powers of ``a``.

    Parameters
    ----------
    a : array_like
        A square matrix. A cycle that is heavier than the empty path is an error, which names it.
    semiring : {"max-plus", "max-times"}
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> tc.tropical.kleene_star([[0, 0.5, 0], [0, 0, 0.8], [0, 0, 0]], semiring="max-times")
    array([[1. , 0.5, 0.4],
           [0. , 1. , 0.8],
           [0. , 0. , 1. ]])
    """
    matrix = _square(a, semiring)
    with progress_bar(options.flag(progress, "progress"), "paths"):
        return core.kleene_star(matrix, semiring).reshape(matrix.shape)


class Eigen(Result):
    """An eigenvalue and an eigenvector. It unpacks as ``value, vector``.

    Attributes
    ----------
    value : float
        The largest mean edge weight of a cycle (geometric, in max-times). Without a cycle it is
        the semiring's zero.
    vector : numpy.ndarray
        Its largest entry is the semiring's one.
    """

    value: float
    vector: Reals

    def __iter__(self) -> Any:
        return iter((self.value, self.vector))

    def _summary(self) -> Summary:
        return Summary("A tropical eigenpair.", {"value": self.value, "vector": self.vector})


def eigen(a: ArrayLike, *, semiring: Semiring = "max-plus", progress: bool = False) -> Eigen:
    """Return the largest eigenvalue of ``a``, with a vector that ``a`` scales by it.

    Parameters
    ----------
    a : array_like
        A square matrix.
    semiring : {"max-plus", "max-times"}
    progress : bool
        Show a progress bar.

    References
    ----------
    Karp (1978), A characterization of the minimum cycle mean in a digraph. Discrete Mathematics 23.

    Examples
    --------
    >>> value, vector = tc.tropical.eigen([[0, 4], [2, 1]])
    >>> value, vector
    (3.0, array([ 0., -1.]))
    """
    matrix = _square(a, semiring)
    with progress_bar(options.flag(progress, "progress"), "eigenvalue"):
        cells = core.eigen(matrix, semiring)
    return Eigen(float(cells[-1]), cells[:-1])


def solve(
    a: ArrayLike, b: ArrayLike, *, semiring: Semiring = "max-plus", progress: bool = False
) -> Reals:
    """Return the greatest ``x`` with ``matmul(a, x) <= b``.

    It is ``x[j] = min over i of b[i] - a[i, j]``, or +inf where nothing limits the unknown. If the
    equation has any solution, this is one.

    Parameters
    ----------
    a : array_like
        A matrix.
    b : array_like
        A vector, or a matrix with one right-hand side in each column.
    semiring : {"max-plus", "max-times"}
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> tc.tropical.solve([[0, 2], [1, 0]], [5, 4])
    array([3., 3.])
    """
    matrix, sides = _read(semiring, a=a, b=b)
    targets = np.ascontiguousarray(np.atleast_2d(sides.T))
    with progress_bar(options.flag(progress, "progress"), "solving"):
        cells = core.solve(_matrix(matrix, "a"), targets, semiring)
    return cells.reshape(sides.shape[1:] + matrix.shape[1:]).T


def project(
    generators: ArrayLike,
    points: ArrayLike,
    *,
    semiring: Semiring = "max-plus",
    progress: bool = False,
) -> Reals:
    """Return the greatest point of a tropical polytope that lies below each given point.

    Parameters
    ----------
    generators : array_like
        A matrix whose rows span the polytope.
    points : array_like
        One point, or a matrix with a point in each row.
    semiring : {"max-plus", "max-times"}
    progress : bool
        Show a progress bar.

    Examples
    --------
    >>> tc.tropical.project([[0, 0, 0], [0, 3, 1], [0, 2, 5]], [0, 4, 0])
    array([0., 2., 0.])
    """
    span, given = _read(semiring, generators=generators, points=points)
    with progress_bar(options.flag(progress, "progress"), "projecting"):
        cells = core.project(_matrix(span, "generators"), np.atleast_2d(given), semiring)
    return cells.reshape(given.shape)


def contains(
    generators: ArrayLike,
    points: ArrayLike,
    *,
    semiring: Semiring = "max-plus",
    progress: bool = False,
) -> bool | NDArray[np.bool_]:
    """Return whether each point equals its projection, up to rounding. See `project`.

    Examples
    --------
    >>> tc.tropical.contains([[0, 0, 0], [0, 3, 1]], [[0, 2, 0], [0, 4, 0]])
    array([ True, False])
    """
    span, given = _read(semiring, generators=generators, points=points)
    with progress_bar(options.flag(progress, "progress"), "projecting"):
        inside = core.contains(_matrix(span, "generators"), np.atleast_2d(given), semiring)
    return inside if given.ndim == 2 else bool(inside[0])
