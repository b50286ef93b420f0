"""The published tests, combined as their authors advise."""

from typing import Any

import numpy as np

from tailcausal._errors import InputError
from tailcausal._input import options
from tailcausal._progress import progress_bar
from tailcausal._result import Result, Summary
from tailcausal._types import ColumnLike, Seed, TableLike
from tailcausal.direction._adjusted import tail_sample
from tailcausal.direction._normal_tests import NormalTest, coefficients, confounding, independence
from tailcausal.direction._pair import OneTail, Pair, read_pair
from tailcausal.direction._permutation import CausalityTest, causality
from tailcausal.margins._tail_index import TailIndexTest, compare_tails


class Strategy(Result):
    """The outcome of the published strategy.

    Attributes
    ----------
    cause, effect : str or None
        The direction of the last causality test that was run, if it rejects.
    confirmed : bool
        Whether there is a direction, and the last confounder test does not reject.
    statistic, pvalue : float
        Those of the last causality test.
    independence_xy, independence_yx, confounder : NormalTest
    causality : CausalityTest
    adjusted_causality, adjusted_confounder : CausalityTest, NormalTest or None
        The tests repeated with the confounders, if there are any and ``confounder`` rejects.
    tail_index : TailIndexTest or None
        None if the tails cannot be compared.
    advice : str
        What the tail indices say about the confounder test, or why they are absent.
    """

    cause: str | None
    effect: str | None
    confirmed: bool
    statistic: float
    pvalue: float
    independence_xy: NormalTest
    independence_yx: NormalTest
    causality: CausalityTest
    confounder: NormalTest
    adjusted_causality: CausalityTest | None
    adjusted_confounder: NormalTest | None
    tail_index: TailIndexTest | None
    advice: str

    def _tests(self) -> dict[str, CausalityTest | NormalTest | TailIndexTest]:
        x, y = self.causality.x, self.causality.y
        tests = {
            f"independence, {x} -> {y}": self.independence_xy,
            f"independence, {y} -> {x}": self.independence_yx,
            "causality": self.causality,
            "confounder": self.confounder,
            "causality, adjusted": self.adjusted_causality,
            "confounder, adjusted": self.adjusted_confounder,
            "equal tail indices": self.tail_index,
        }
        return {name: test for name, test in tests.items() if test is not None}

    def _summary(self) -> Summary:
        if self.cause is None:
            headline = "The published tests find no direction."
        else:
            doubt = "confirmed" if self.confirmed else "but a confounder is not ruled out"
            headline = f"The published tests point from {self.cause} to {self.effect}, {doubt}."
        tests = self._tests()
        table = {
            "test": list(tests),
            "statistic": [test.statistic for test in tests.values()],
            "p-value": [test.pvalue for test in tests.values()],
            "rejects": [test.reject for test in tests.values()],
        }
        facts = {"rows": self.causality.n, "k": self.causality.k}
        return Summary(headline, facts, table, [self.advice])


def _tail_advice(
    pair: Pair, rows: int, tail: str, k: int | None, alpha: float, cause: str | None
) -> tuple[TailIndexTest | None, str]:
    series = [pair.x, pair.y]
    if rows < len(pair.x):
        complete = np.flatnonzero(~(np.isnan(pair.x) | np.isnan(pair.y)))
        series = [values[complete] for values in series]
    try:
        test = compare_tails(series, pair.names, tail, k, "self-normalised", alpha)
    except InputError as error:
        return None, f"The tail indices were not compared: {error}"
    rule = "The confounder test holds only if the cause has the lighter tail"
    if not test.reject:
        return test, f"{rule}, and the two tails do not clearly differ."
    lighter = test.x if test.tail_index_x > test.tail_index_y else test.y
    doubt = "" if cause in (None, lighter) else " So its outcome means little here."
    return test, f"{rule}, and the lighter one is that of {lighter}.{doubt}"


def published_strategy(
    x: ColumnLike,
    y: ColumnLike,
    *,
    data: TableLike = None,
    confounders: Any = None,
    time: ColumnLike = None,
    k: int | None = None,
    hill_k: int | None = None,
    tail: OneTail = "upper",
    quantile: float = 0.95,
    alpha: float = 0.05,
    n_resamples: int = 9999,
    rng: Seed = None,
    progress: bool = False,
) -> Strategy:
    """Run the published tests in the order that their authors advise, for independent rows.

    If `causality_test` rejects, the direction is the sign of its statistic. The direction is
    confirmed if `confounder_test` does not reject. If that does reject and confounders are given,
    both tests are repeated on `adjusted_ctc`. `independence_test` and
    `tailcausal.margins.tail_index_test` are reported beside them.

    Use it to repeat a published analysis. `causal_direction` is safer on real data.

    Parameters
    ----------
    x, y, data, confounders, k, tail, quantile, alpha, n_resamples, rng, progress
        As in `causality_test`.
    time : array_like, str or False, optional
        The rows' dates, which order them for the test of equal tail indices.
    hill_k : int, optional
        The number of values behind the tail indices. By default it is chosen from the data.

    Returns
    -------
    Strategy

    References
    ----------
    - Leimenstoll and Schienle (2026), "Identification and inference for causal effects in extremes
      under general conditions", arXiv:2608.22957.

    Examples
    --------
    >>> x, noise = np.random.default_rng(0).pareto([[4], [1.5]], (2, 10_000))
    >>> found = tc.direction.published_strategy(x, x + noise, rng=0)
    >>> found.cause, found.confirmed
    ('x', True)
    """
    alpha, n_resamples = options.probability(alpha, "alpha"), options.resamples(n_resamples)
    hill_k = None if hill_k is None else options.whole(hill_k, "hill_k", 5)
    pair, seed = read_pair(x, y, data, confounders=confounders, time=time), options.seed(rng)
    bare = pair._replace(confounders=[], adjusted_for=())
    sample, _ = tail_sample(bare, tail, k, quantile)
    confounder = confounding(min(coefficients(sample)), bare, alpha)
    adjusted_causality = adjusted_confounder = None
    with progress_bar(options.flag(progress, "progress"), "permutations"):
        first = causality(sample, bare, alpha, n_resamples, seed)
        if confounder.reject and pair.confounders:
            adjusted, _ = tail_sample(pair, tail, k, quantile)
            adjusted_causality = causality(adjusted, pair, alpha, n_resamples, seed)
            adjusted_confounder = confounding(min(coefficients(adjusted)), pair, alpha)
    last, (forward, reverse) = adjusted_causality or first, coefficients(sample)
    tail_index, advice = _tail_advice(pair, sample.rows, tail, hill_k, alpha, last.leaning)
    return Strategy(
        cause=last.leaning,
        effect=pair.names[last.statistic > 0] if last.reject else None,
        confirmed=last.reject and not (adjusted_confounder or confounder).reject,
        statistic=last.statistic,
        pvalue=last.pvalue,
        independence_xy=independence(forward, first.x, first.y, alpha),
        independence_yx=independence(reverse, first.y, first.x, alpha),
        causality=first,
        confounder=confounder,
        adjusted_causality=adjusted_causality,
        adjusted_confounder=adjusted_confounder,
        tail_index=tail_index,
        advice=advice,
    )
