"""By how much does a treatment move the tail of an outcome?"""

from typing import Any, Literal

from tailcausal._errors import InputError
from tailcausal._input import Inputs, float_array, options
from tailcausal._input.sources import find_name
from tailcausal._progress import progress_bar
from tailcausal._types import ColumnLike, Seed, TableLike
from tailcausal.effects._arms import assign_arms, read_treatment
from tailcausal.effects._effect import TailEffect, Values
from tailcausal.effects._levels import read_levels
from tailcausal.effects._pooled import Plan, Pooled
from tailcausal.effects._published import Published
from tailcausal.effects._scores import (
    cross_fitted_log_odds,
    is_classifier,
    known_scores,
    read_scores,
)
from tailcausal.effects._setting import METHODS, TARGETS, setting_of
from tailcausal.effects._study import read_cohort
from tailcausal.effects._units import find_units


def _refuse_unused(method: str, users: tuple[str, ...], **given: bool) -> None:
    if method not in users and any(given.values()):
        name = next(name for name, is_given in given.items() if is_given)
        raise InputError(f"method={method!r} cannot use this {name}. Use method={users[0]!r}.")


def _read_bounds(bounds: Any) -> tuple[float, float] | None:
    if bounds is None:
        return None
    ends = float_array(bounds, "bounds")
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise InputError(f"bounds must be a lower and a higher number, not {bounds!r:.60}.")
    return float(ends[0]), float(ends[1])


def tail_effect(
    outcome: ColumnLike,
    treatment: ColumnLike,
    covariates: Any = None,
    *,
    data: TableLike = None,
    quantile: Values = 0.99,
    treated: Any = None,
    control: Any = None,
    target: Literal["all", "treated", "control"] = "all",
    method: Literal[
        "tiee-pooled", "tiee", "firpo-zhang", "causal-hill", "pickands"
    ] = "tiee-pooled",
    solver: Literal["exact", "cvxpy"] = "exact",
    propensity: Any = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    time: ColumnLike = None,
    policy_limit: ColumnLike = None,
    confidence_level: float = 0.95,
    borrow: bool = True,
    shape_on: str | None = None,
    bounds: tuple[float, float] | None = None,
    n_resamples: int = 1000,
    rng: Seed = 0,
    progress: bool = False,
) -> TailEffect:
    """Estimate how far a treatment moves a quantile of the outcome, even one beyond the data.

    The effect is ``Q1(q) - Q0(q)``, where ``Qa`` is the quantile function of the outcome if
    everyone were in arm ``a``. Each arm is weighted by its inverse propensity, and its survival
    function is the mean over five thresholds ``u`` of the weighted rows below ``u`` and a
    generalized Pareto tail above. The covariates must hold every confounder.

    Parameters
    ----------
    outcome : array_like or str
    treatment : array_like or str
        Two or more arms: numbers, booleans, text or categories.
    covariates : list, frame or array_like, optional
        The confounders. Text and categories are encoded, with their empty cells as one more level.
    data : frame or dict, optional
        Where to find the columns that are given by name.
    quantile : float or list of float
        A level under 0.5 is in the lower tail.
    treated, control : optional
        The levels of the treatment to compare, unless they are obvious (0/1, 1/2, no/yes).
    target : {"all", "treated", "control"}
        The population whose quantiles are compared.
    method : {"tiee-pooled", "tiee", "firpo-zhang", "causal-hill", "pickands"}
        The default, or a method of the literature as published. Those take two arms of
        independent, unweighted rows, and give quantiles only.
    solver : {"exact", "cvxpy"}
        Find the root of the estimating equation, or minimise its convex form, which is slower.
    propensity : array_like, str or classifier, optional
        Known chances of being treated (with more arms, a column for each), or a model with ``fit``
        and ``predict_proba``, which is cross-fitted. By default, a penalised quadratic logit.
    weights : array_like or str, optional
        Sampling weights, not repeat counts.
    clusters : array_like, str or False, optional
        Groups of rows that are not independent. By default, dated rows are grouped by year (by
        month if they are no series, and the treatment does not follow the calendar), and other rows
        whose extremes come in runs are grouped in blocks. False keeps single rows.
    time : array_like, str or False, optional
        The rows' dates. By default, the index or the only column of dates, if there is one.
    policy_limit : float, array_like or str, optional
        Outcomes at or over it are censored, and results are for the loss before the limit. Without
        it, a pile of rows at the maximum is taken as a limit, and results stay under it.
    confidence_level : float
    borrow : bool
        Let the arms borrow the shape of the tail from each other, as far as the data allow.
    shape_on : str, optional
        For "tiee": the covariate that the shape is linear in, in place of the treatment.
    bounds : (float, float), optional
        For "tiee": the range that each arm's quantile is clipped to.
    n_resamples : int
        For the interval of "firpo-zhang".
    rng : int, numpy.random.Generator or None
        For those resamples, and for a classifier and its folds. Nothing else is random.
    progress : bool
        Show a progress bar.

    Returns
    -------
    TailEffect
        Its methods give other levels, layer costs, shortfalls, probability ratios, effects for
        given covariates and diagnostics, all from this fit.

    Raises
    ------
    TailCausalError
        If the arms do not overlap, or one has too few rows to fit a tail to.

    References
    ----------
    Li and Castro-Camilo (2026), "Tail-calibrated estimation of extreme quantile treatment
    effects", arXiv:2603.23309, for the estimating equation (TIEE) that the default builds on.

    Examples
    --------
    >>> design = tc.simulate.treatment_design("H1", 5000, rng=1)
    >>> found = tc.tail_effect("y", "d", ["x"], data=design.data, quantile=0.999)
    >>> found.low < design.effect(0.999) < found.high
    True
    >>> found.probability_ratio(10.0).low > 1
    True
    """
    levels = read_levels(quantile)
    options.choice(method, "method", METHODS)
    options.choice(solver, "solver", ("exact", "cvxpy"))
    options.choice(target, "target", TARGETS)
    confidence_level = options.probability(confidence_level, "confidence_level")
    is_default = method == METHODS[0]
    if not is_default or shape_on is not None or bounds is not None:
        _refuse_unused(
            method, METHODS[1:2], shape_on=shape_on is not None, bounds=bounds is not None
        )
        _refuse_unused(method, METHODS[:2], solver=solver != "exact")
        _refuse_unused(
            method,
            METHODS[:1],
            target=target != "all",
            weights=weights is not None,
            clusters=clusters is not None and clusters is not False,
            policy_limit=policy_limit is not None,
        )

    inputs = Inputs(data)
    outcomes, assigned = inputs.numbers(outcome, "outcome"), read_treatment(inputs, treatment)
    is_model = propensity is not None and is_classifier(propensity)
    given = [] if propensity is None or is_model else read_scores(inputs, propensity)
    cohort = read_cohort(
        inputs,
        outcomes,
        [assigned, *given],
        covariates,
        weights=weights,
        clusters=clusters,
        time=time,
        policy_limit=policy_limit,
    )
    groups, arms = assign_arms(cohort, assigned, treated, control)
    _refuse_unused(method, METHODS[:1], **{"number of arms": len(arms.levels) > 2})
    study = cohort.study._replace(arms=groups)
    units = find_units(study, cohort.dates, arms.pair, search=clusters is None)
    plan = Plan(
        method,
        solver,
        target,
        confidence_level,
        options.flag(borrow, "borrow"),
        None if shape_on is None else find_name(shape_on, [*cohort.covariates, arms.treatment]),
        _read_bounds(bounds),
        options.resamples(n_resamples),
        options.seed(rng) if method == "firpo-zhang" else 0,
    )
    with progress_bar(options.flag(progress, "progress"), "fitting"):
        if is_model:
            in_units = study._replace(clusters=units.groups)
            log_odds = cross_fitted_log_odds(in_units, propensity, options.generator(rng))
            study = study._replace(log_odds=log_odds)
        scores = known_scores(cohort, given, arms) if given else None
        kind = Pooled if is_default else Published
        estimator = kind(cohort._replace(study=study), arms, units, scores, plan)
        return TailEffect._of(estimator, setting_of(estimator), levels)
