"""The two published tests that set one coefficient against 1/2."""

import math
from typing import Any, Literal, NamedTuple

from tailcausal._core import direction as core
from tailcausal._errors import naming
from tailcausal._input import options
from tailcausal._result import Result, Summary
from tailcausal._types import ColumnLike, TableLike
from tailcausal.direction._adjusted import tail_sample
from tailcausal.direction._findings import two_sided
from tailcausal.direction._pair import OneTail, Pair, checked_k, one_tail, read_pair

NULL_DEVIATION = math.sqrt(1 / 12)
"""The standard deviation of both statistics where the extremes are unrelated."""

_HEADLINES = {
    ("independence", True): "The extremes of {x} are linked to {y}.",
    ("independence", False): "No link was found from the extremes of {x} to {y}.",
    ("confounder", True): (
        "The extremes of {x} and {y} carry over both ways, as under a confounder."
    ),
    ("confounder", False): "No sign of a confounder was found for {x} and {y}.",
}


class NormalTest(Result):
    """A test of whether a coefficient differs from 1/2.

    Attributes
    ----------
    test : {"independence", "confounder"}
        Which test this is. The first is two-sided and the second one-sided.
    statistic, pvalue : float
        ``sqrt(k) * (ctc - 1/2)``, and its p-value under a normal law with variance 1/12.
    reject : bool
        Whether the p-value is at most ``alpha``.
    alpha : float
        The level.
    ctc : float
        The coefficient tested.
    n, k : int
        The number of complete rows, and of extremes asked for.
    x, y : str
        The names of the two series.
    """

    test: Literal["independence", "confounder"]
    statistic: float
    pvalue: float
    reject: bool
    alpha: float
    ctc: float
    n: int
    k: int
    x: str
    y: str

    def _summary(self) -> Summary:
        return Summary(
            _HEADLINES[self.test, self.reject].format(x=self.x, y=self.y),
            {
                "coefficient": self.ctc,
                "statistic": self.statistic,
                "p-value": self.pvalue,
                "rows": self.n,
                "k": self.k,
            },
        )


class Coefficient(NamedTuple):
    """One coefficient, and the rows behind it."""

    ctc: float
    extremes: float
    n: int
    k: int

    @property
    def statistic(self) -> float:
        """Its distance from 1/2, scaled by the root of the number of extremes."""
        # Ties can leave far fewer than k rows in a tail, and a mean of fewer rows varies more.
        return math.sqrt(min(self.k, self.extremes)) * (self.ctc - 0.5)


def coefficients(sample: core.TailSample) -> list[Coefficient]:
    """Return the coefficient from x to y, and that from y to x."""
    each = zip(sample.coefficients, sample.extremes, strict=True)
    return [Coefficient(ctc, extremes, sample.rows, sample.k) for ctc, extremes in each]


def independence(found: Coefficient, x: str, y: str, alpha: float) -> NormalTest:
    """Test the coefficient from x to y."""
    statistic = found.statistic
    pvalue = two_sided(statistic / NULL_DEVIATION)
    figures = (statistic, pvalue, pvalue <= alpha, alpha, found.ctc)
    return NormalTest("independence", *figures, found.n, found.k, x, y)


def _published(k: int | None, tail: str) -> tuple[int | None, str, str]:
    return checked_k(k), one_tail(tail), "average"


def confounding(smaller: Coefficient, pair: Pair, alpha: float) -> NormalTest:
    """Test the smaller of a pair's coefficients."""
    ctc, statistic = smaller.ctc, smaller.statistic
    pvalue = math.erfc(statistic / NULL_DEVIATION / math.sqrt(2)) / 2
    figures = (statistic, pvalue, pvalue <= alpha, alpha, ctc)
    return NormalTest("confounder", *figures, smaller.n, smaller.k, pair.names[0], pair.names[1])


def independence_test(
    x: ColumnLike,
    y: ColumnLike,
    *,
    data: TableLike = None,
    k: int | None = None,
    tail: OneTail = "upper",
    alpha: float = 0.05,
) -> NormalTest:
    """Test whether the extremes of x are unrelated to y, for independent rows.

    With no link, and no confounder as heavy-tailed as x or y, ``sqrt(k) * (ctc - 1/2)`` is normal
    with mean 0 and variance 1/12. The test is two-sided. Exchange x and y for the other
    direction.

    Parameters
    ----------
    x, y, data, k
        As in `ctc`. Ties follow the rule "average". Where that leaves fewer than k rows in the
        tail, their number takes the place of k.
    tail : {"upper", "lower"}
        Which extremes count.
    alpha : float
        The level.

    Returns
    -------
    NormalTest

    References
    ----------
    - Leimenstoll and Schienle (2026), "Identification and inference for causal effects in extremes
      under general conditions", arXiv:2608.22957.

    Examples
    --------
    >>> x, noise = np.random.default_rng(1).standard_t(3, (2, 5000))
    >>> [tc.direction.independence_test(x, y).reject for y in (noise, x + noise)]
    [False, True]
    """
    alpha, pair = options.probability(alpha, "alpha"), read_pair(x, y, data, scan=False)
    with naming(pair.names):
        found = Coefficient(*core.ctc(pair.x, pair.y, _published(k, tail)))
    return independence(found, pair.names[0], pair.names[1], alpha)


def confounder_test(
    x: ColumnLike,
    y: ColumnLike,
    *,
    data: TableLike = None,
    confounders: Any = None,
    k: int | None = None,
    tail: OneTail = "upper",
    quantile: float = 0.95,
    alpha: float = 0.05,
) -> NormalTest:
    """Test whether even the smaller coefficient is above 1/2, as under a heavy confounder.

    The statistic is ``sqrt(k) * (min(ctc_xy, ctc_yx) - 1/2)``, one-sided against a normal law with
    variance 1/12. It assumes independent rows and a cause with a lighter tail than its
    effect. Even then it often rejects a true cause, because the reverse coefficient nears 1/2
    slowly. The model check of `causal_direction` has no such need.

    Parameters
    ----------
    x, y, data, k, tail, alpha
        As in `independence_test`.
    confounders, quantile
        If confounders are given, the coefficients are those of `adjusted_ctc`.

    Returns
    -------
    NormalTest

    References
    ----------
    - Leimenstoll and Schienle (2026), "Identification and inference for causal effects in extremes
      under general conditions", arXiv:2608.22957.

    Examples
    --------
    >>> hidden, a, b = np.random.default_rng(0).pareto([[1.5], [3], [3]], (3, 5000))
    >>> tc.direction.confounder_test(hidden + a, hidden + b).reject
    True
    """
    alpha = options.probability(alpha, "alpha")
    pair = read_pair(x, y, data, confounders=confounders, scan=confounders is not None)
    if pair.confounders:
        sample, _ = tail_sample(pair, tail, k, quantile)
        return confounding(min(coefficients(sample)), pair, alpha)
    options.probability(quantile, "quantile")
    with naming(pair.names):
        smaller = min(core.both_ways(pair.x, pair.y, _published(k, tail)))
    return confounding(Coefficient(*smaller), pair, alpha)
