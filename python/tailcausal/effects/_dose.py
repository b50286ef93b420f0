"""How does a quantile of the outcome change with a continuous dose?"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from tailcausal._core import effects as core
from tailcausal._errors import InputError, naming
from tailcausal._input import Inputs, options
from tailcausal._progress import progress_bar
from tailcausal._result import Result, Summary, show
from tailcausal._types import ColumnLike, Floats, TableLike
from tailcausal.effects._arms import wording
from tailcausal.effects._levels import alpha_of, in_words, read_level, read_values, tail_of
from tailcausal.effects._pooled import COUNT, FEW_EXCEEDANCES, cap_notes
from tailcausal.effects._study import dropped_notes, read_cohort
from tailcausal.effects._units import find_units

_MOST_DOSES = 1000
_FIGURES = ("response", "response_low", "response_high", "effect", "low", "high")


class DoseResponse(Result):
    """A quantile of the outcome at each of some doses, if everyone had received that dose.

    Attributes
    ----------
    doses : numpy.ndarray
    response, response_low, response_high : numpy.ndarray
        The quantile at each dose, and its confidence limits.
    effect, low, high : numpy.ndarray
        The same, less the quantile at the reference dose.
    effective_size : numpy.ndarray
        What the rows near each dose count as, once weighted.
    quantile, reference, confidence_level : float
    bandwidth : float
        Each response is smoothed over the doses this far either side.
    outcome, dose : str
    covariates : tuple of str
    n : int
    dropped : dict
    units : str
    notes : tuple of str
        These last four are as in `TailEffect`.
    """

    doses: Floats
    response: Floats
    response_low: Floats
    response_high: Floats
    effect: Floats
    low: Floats
    high: Floats
    effective_size: Floats
    quantile: float
    reference: float
    confidence_level: float
    bandwidth: float
    outcome: str
    dose: str
    covariates: tuple[str, ...]
    n: int
    dropped: dict[str, int]
    units: str
    notes: tuple[str, ...]

    def _records(self) -> dict[str, list[Any]]:
        return {"dose": self.doses.tolist()} | {
            name: getattr(self, name).tolist() for name in _FIGURES
        }

    def _summary(self) -> Summary:
        headline = (
            f"{self.outcome} at {in_words(self.quantile)} for each dose of {self.dose}, and the "
            f"effect against a dose of {show(self.reference)}, with "
            f"{self.confidence_level * 100:g}% limits."
        )
        facts = {
            "rows": self.n,
            "adjusted for": self.covariates or "nothing",
            "smoothed over": f"±{show(self.bandwidth)}",
        }
        return Summary(headline, facts, self._records(), self.notes)


def _central_doses(received: Floats, margin: int) -> Floats:
    """Doses that rows did receive, so that a discrete one leaves no window empty."""
    places = np.linspace(margin, len(received) - 1 - margin, 9).round().astype(int)
    return np.unique(np.sort(received)[places])


def _choose_doses(received: Floats, name: str, doses: Any) -> tuple[Floats, list[str]]:
    """Return the doses to fit, and any caution about them."""
    spread_out = received[:: 1 + len(received) // 100]
    if len(np.unique(spread_out)) < 3 and len(np.unique(received)) < 3:
        raise InputError(f"the dose {name!r} has fewer than three values. Use tail_effect.")
    margin = len(received) // 20
    if doses is None:
        return _central_doses(received, margin), []
    chosen = read_values(doses, "doses").ravel()
    options.within_limit(len(chosen), _MOST_DOSES, "doses")
    # Counting spares most calls the sort.
    if min(map(np.count_nonzero, (received <= chosen.min(), received >= chosen.max()))) > margin:
        return chosen, []
    central = _central_doses(received, margin)
    outside = chosen[(chosen < central[0]) | (chosen > central[-1])]
    problem = (
        f"The doses {show(outside)} are outside the central 90% of {name} ({show(central[0])} to "
        f"{show(central[-1])}), where the response leans towards that of the inner doses."
    )
    return chosen, [problem]


def dose_response(
    outcome: ColumnLike,
    dose: ColumnLike,
    covariates: Any = None,
    *,
    data: TableLike = None,
    doses: Sequence[float] | Floats | None = None,
    quantile: float = 0.99,
    reference: float | None = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    time: ColumnLike = None,
    policy_limit: ColumnLike = None,
    confidence_level: float = 0.95,
    progress: bool = False,
) -> DoseResponse:
    """Estimate a quantile of the outcome as a function of a continuous treatment.

    At a dose ``t``, each row has the weight ``K((T - t) / h) f(t) / f(T | X)``, where ``K`` is the
    Epanechnikov kernel, ``h = 2 sd(T) n^-0.2``, and ``f(T | X)`` is the normal density from a
    quadratic regression of the dose on the covariates. Those rows then get the tail fit of
    `tail_effect`.

    Parameters
    ----------
    outcome, dose : array_like or str
    covariates : list, frame or array_like, optional
        The confounders.
    data : frame or dict, optional
    doses : list of float, optional
        By default, nine quantiles across the central 90% of the dose. Others give a warning.
    quantile : float
        A level under 0.5 is in the lower tail.
    reference : float, optional
        The dose that effects are measured against. By default, the first.
    weights, clusters, time, policy_limit, confidence_level, progress
        As in `tail_effect`.

    Returns
    -------
    DoseResponse

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=20_000)
    >>> t = x / 2 + rng.normal(size=20_000)
    >>> y = np.exp(0.4 * t + 0.4 * x) * rng.pareto(4, 20_000)
    >>> curve = tc.dose_response(y, t, x, doses=[-1, 1])
    >>> round(float(curve.response[1] / curve.response[0]))  # the truth is exp(0.8) = 2.2
    2
    """
    level = read_level(quantile)
    confidence_level = options.probability(confidence_level, "confidence_level")
    inputs = Inputs(data)
    outcomes, column = inputs.numbers(outcome, "outcome"), inputs.numbers(dose, "dose")
    cohort = read_cohort(
        inputs,
        outcomes,
        [column],
        covariates,
        weights=weights,
        clusters=clusters,
        time=time,
        policy_limit=policy_limit,
    )
    received, tail = cohort.keep(column.values), tail_of(level)
    chosen, cautions = _choose_doses(received, column.name, doses)
    reference = float(chosen[0]) if reference is None else options.real(reference, "reference")
    fitted = list(dict.fromkeys([reference, *chosen.tolist()]))
    phrases = [f"{column.name} is near {each:g}" for each in fitted]

    units = find_units(cohort.study, cohort.dates, (0, 0), search=clusters is None, dose=received)
    # A row can be near several doses, so even single rows link their errors as clusters do.
    single_rows = np.arange(len(received), dtype=np.int32), len(received)
    study = cohort.study._replace(clusters=units.groups or single_rows)
    with progress_bar(options.flag(progress, "progress"), "fitting"):
        with naming(cohort.covariates):
            fit, bandwidth = core.fit_doses(study, received, fitted, tail)
        with wording(phrases):
            own, _, caps, sizes = zip(*map(fit.describe, range(len(fitted))), strict=True)
        arms = []
        for arm, phrase in enumerate(phrases):
            if sizes[arm] < 10:
                raise InputError(
                    f"once weighted, the rows where {phrase} count as {sizes[arm]:.1f}, and 10 are "
                    "needed. Ask for doses that all kinds of rows receive."
                )
            arms.append((arm, units.critical(confidence_level, fit, arm, phrase)))
        table = fit.compare(study, arms, ("quantile", np.array([alpha_of(level)]), np.inf))

    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    notes = [*dropped_notes(cohort.dropped), *units.notes, *cautions]
    notes += cap_notes(cohort.outcome, list(caps), tail)
    thin = [
        each
        for each, rungs in zip(fitted, own, strict=True)
        if 0 < rungs[0][COUNT] < FEW_EXCEEDANCES
    ]
    if thin:
        notes.append(f"Thin data: at {show(thin)}, the estimate leans on the prior for the shape.")
    places = [fitted.index(each) for each in chosen.tolist()]
    return DoseResponse(
        doses=chosen,
        **dict(zip(_FIGURES, table[places].T, strict=False)),
        effective_size=np.array(sizes)[places],
        quantile=level,
        reference=reference,
        confidence_level=confidence_level,
        bandwidth=bandwidth,
        outcome=cohort.outcome,
        dose=column.name,
        covariates=cohort.covariates,
        n=len(received),
        dropped=cohort.dropped,
        units=units.kind,
        notes=tuple(notes),
    )
