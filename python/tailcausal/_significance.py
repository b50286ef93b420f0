"""Critical values, and p-values adjusted for testing many things at once."""

from statistics import NormalDist

import numpy as np

from tailcausal._types import Floats


def normal_critical(confidence_level: float) -> float:
    """Return how many standard errors the limits of a large sample span."""
    return -NormalDist().inv_cdf((1 - confidence_level) / 2)


def adjust_pvalues(pvalues: Floats) -> Floats:
    """Return Benjamini and Hochberg's adjusted p-values. NaN is no test, and stays NaN."""
    tested = np.flatnonzero(~np.isnan(pvalues))
    falling = tested[np.argsort(-pvalues[tested])]
    scaled = pvalues[falling] * len(tested) / np.arange(len(tested), 0, -1)
    adjusted = np.full(len(pvalues), np.nan)
    adjusted[falling] = np.minimum.accumulate(scaled)
    return adjusted
