"""The model on a graph: weights, scales, noise, and the calibration to the rows."""

from typing import TYPE_CHECKING

import numpy as np

from tailcausal._core import networks as core
from tailcausal._errors import InputError, naming
from tailcausal._types import Floats
from tailcausal.networks._learner import Learned
from tailcausal.networks._parts import Fit, Parameters
from tailcausal.networks._readings import Readings

if TYPE_CHECKING:
    from tailcausal.networks._network import MaxLinearNetwork

FEW_ROWS = 200
"""With fewer rows a graph is shaky, so it comes with the support of its edges."""
_MOST_NODES_TO_RESAMPLE = 500
_RESAMPLES = 200


def _support(readings: Readings, learned: Learned) -> list[float] | None:
    if readings.rows >= FEW_ROWS or len(readings.names) > _MOST_NODES_TO_RESAMPLE:
        return None
    try:
        shares, _ = core.edge_support(readings.logs, learned.learner, None, _RESAMPLES, 0)
    except InputError:
        # Most resamples gave no tree, which is no support for any edge.
        return [0.0] * len(learned.edges)
    return [float(shares[edge]) for edge in learned.edges]


def network_of[Network: MaxLinearNetwork](
    kind: type[Network], readings: Readings, learned: Learned
) -> Network:
    """Fit the model on a graph that was learned from these rows."""
    method, level = learned.learner.method, learned.learner.level
    fit = Fit(
        method="qtree-auto" if learned.variability else method,
        n=readings.rows,
        n_floored=readings.n_floored,
        level=level if method == "qtree" else None,
        variability=learned.variability,
        n_failed=learned.n_failed,
    )
    return fitted(kind, readings, learned.edges, fit, support=_support(readings, learned))


def fitted[Network: MaxLinearNetwork](
    kind: type[Network],
    readings: Readings,
    edges: list[tuple[int, int]],
    fit: Fit,
    *,
    estimator: str = "quantile",
    alpha: float | None = None,
    support: list[float] | None = None,
) -> Network:
    """Fit the model on these edges, and put the nodes back in the table's order."""
    with naming(readings.names):
        weights, scales, alpha, noise = core.fit(readings.logs, edges, estimator, alpha)
    back = readings.places.argsort()
    ends = readings.places[np.array(edges, np.int64).reshape(-1, 2)]
    order = np.lexsort(ends.T[::-1])
    parameters = Parameters(
        names=tuple(readings.names[place] for place in back.tolist()),
        ends=ends[order],
        weights=weights[order],
        scales=scales[back],
        alpha=alpha,
        noise=noise,
        scale=readings.scale,
        signed=readings.signed,
    )
    if support is not None:
        fit = fit._replace(support=np.array(support)[order])

    def calibrate() -> Floats:
        # The logarithms are a copy, so nothing that the caller does meanwhile reaches them.
        return core.calibrate(readings.logs, readings.floors, edges, weights, alpha, noise)[back]

    return kind._of(parameters, fit, calibrate if estimator == "quantile" else None)
