"""Figures of tail treatment effects."""

import copy
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tailcausal._errors import InputError
from tailcausal._result import show
from tailcausal._types import Floats
from tailcausal.effects._conditional import ConditionalEffect
from tailcausal.effects._contrast import Contrast
from tailcausal.effects._designs import TreatmentDesign
from tailcausal.effects._dose import DoseResponse
from tailcausal.effects._effect import TailEffect
from tailcausal.effects._estimator import DIFFERENCE
from tailcausal.effects._levels import alpha_of, in_words, sign_of, tail_of
from tailcausal.effects._pooled import Pooled
from tailcausal.plot._canvas import (
    GREEN,
    GREY,
    draw_panels,
    figure_of,
    label,
    on_log_scale_if_wide,
    outermost,
)
from tailcausal.plot._effect_checks import ARM_STYLES

_MOST_BARS = 60


def _band(ax: Axes, x: Floats, figures: Any, colour: str, name: str | None = None) -> None:
    estimate, low, high = figures
    ax.plot(x, estimate, color=colour, label=name)
    if not np.isnan(low).all():
        ax.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)


def _bars(ax: Axes, x: Any, figures: Any, **style: Any) -> None:
    estimate, low, high = np.where(np.isfinite(figures), figures, np.nan)
    margins = np.abs([estimate - low, high - estimate])
    style.setdefault("marker", "o")
    ax.errorbar(x, estimate, margins, linestyle="", capsize=3, **style)


def _percent(confidence_level: float) -> str:
    return f"{confidence_level * 100:g}% limits"


def _arm_labels(result: TailEffect | Contrast) -> list[str]:
    return [label(f"{result.treatment} = {arm}") for arm in (result.control, result.treated)]


def _own_levels(result: TailEffect, tail: str) -> tuple[Floats, Floats]:
    """Return the periods and the figures of the result's levels that lie in a tail."""
    levels = np.ravel(result.quantile)
    periods = np.array([1 / alpha_of(level) for level in levels])
    places = [place for place in np.argsort(periods) if tail_of(levels[place]) == tail]
    return periods[places], result._answer.figures[places]


def _curve(result: TailEffect, tail: str) -> tuple[Floats, Floats]:
    """Return periods to a little past the data and the result's level, and their figures."""
    estimator = result._fitted()
    if isinstance(estimator, Pooled) and estimator.plan.solver != "exact":
        estimator = copy.copy(estimator)
        estimator.plan = estimator.plan._replace(solver="exact")
    rarest = 1 / alpha_of(result._rarest)
    longest = max(3 * min(estimator.effective_sizes), 1.5 * rarest)
    # The published methods answer only some levels.
    for first, last in ((2, longest), (result.n**0.4, longest), (result.n**0.4, rarest)):
        periods = np.geomspace(first, last, 80)
        with suppress(InputError):
            return periods, estimator.compare("quantile", 1 / periods, tail).figures
    return _own_levels(result, tail)


def _period_axis(result: TailEffect, periods: Floats, ax: Axes) -> None:
    start = min(result._estimator.effective_sizes)
    if start < periods[-1]:
        ax.axvline(start, color=GREY, linestyle=":", label="extrapolation starts")
    ax.set(xscale="log", xlabel="return period (rows)")
    ax.legend(frameon=False)


def _return_levels(result: TailEffect, periods: Floats, figures: Floats, ax: Axes) -> None:
    tail, names = tail_of(result._rarest), _arm_labels(result)
    if isinstance(result._estimator, Pooled):
        for arm, style in zip(result._estimator.tails(tail), ARM_STYLES, strict=True):
            ranks = outermost(len(arm.values))
            beyond = (np.cumsum(arm.weights[::-1]) - arm.weights[::-1] / 2)[ranks]
            values = sign_of(tail) * arm.values[::-1][ranks]
            shown = (beyond <= 0.5) & (beyond * periods[-1] >= 0.1)
            ax.plot(
                1 / beyond[shown], values[shown], linestyle="", markersize=3, alpha=0.5, **style
            )
    for side, style in enumerate(ARM_STYLES):
        ax.plot(periods, figures[:, side, 0], color=style["color"], label=names[side])
    on_log_scale_if_wide(ax, figures[:, :2, 0])
    ax.set_ylabel(label(result.outcome))
    _period_axis(result, periods, ax)


def _effect_curve(result: TailEffect, periods: Floats, figures: Floats, ax: Axes) -> None:
    own_periods, own = _own_levels(result, tail_of(result._rarest))
    effects = figures[:, DIFFERENCE]
    ax.axhline(0, color=GREY, linewidth=0.8)
    has_band = not np.isnan(effects[:, 1]).all()
    name = f"effect, with {_percent(result.confidence_level)}" if has_band else "effect"
    _band(ax, periods, effects.T, GREEN, name)
    _bars(ax, own_periods, own[:, DIFFERENCE].T, color="black", markersize=4)
    near, far = (
        np.abs(each[np.isfinite(each)]).max(initial=0) for each in (own[:, DIFFERENCE], effects)
    )
    if 0 < 10 * near < far:
        # On a linear axis, the far limits would flatten the levels that were asked for.
        ax.set_yscale("symlog", linthresh=10 ** np.round(np.log10(near)))
    ax.set_ylabel(f"effect on {label(result.outcome)}")
    _period_axis(result, periods, ax)


@figure_of.register
def _tail_effect(result: TailEffect, ax: Any) -> Any:
    curve = _curve(result, tail_of(result._rarest))
    panels = (_return_levels, _effect_curve)
    return draw_panels(ax, [partial(panel, result, *curve) for panel in panels])


def _value_axis(result: Contrast, ax: Axes) -> Floats:
    """Label the values that a contrast was taken at, and return where to draw them."""
    values = np.ravel(result.at)
    is_level = result.measure in ("quantile ratio", "expected shortfall")
    name = "retention" if result.measure == "layer cost" else label(result.outcome)
    ax.set_xlabel("level" if is_level else name)
    if len(values) > 7:
        return values
    places = np.arange(float(len(values)))
    ax.set_xticks(places, [f"{value:.6g}" if is_level else show(value) for value in values])
    ax.set_xlim(-0.5, len(values) - 0.5)
    return places


def _contrast_effect(result: Contrast, ax: Axes) -> None:
    ax.axhline(1 if "ratio" in result.measure else 0, color=GREY, linewidth=0.8)
    _bars(ax, _value_axis(result, ax), result._figures.reshape(-1, 3, 3)[:, 2].T, color=GREEN)
    is_difference = "ratio" not in result.measure and "fraction" not in result.measure
    ax.set_ylabel(f"effect on the {result.measure}" if is_difference else result.measure)
    ax.set_title(_percent(result.confidence_level), fontsize="medium")


def _contrast_arms(result: Contrast, ax: Axes) -> None:
    places, figures = _value_axis(result, ax), result._figures.reshape(-1, 3, 3)
    nudge = 0.01 * (np.ptp(places) or 6)
    for side, (name, style) in enumerate(zip(_arm_labels(result), ARM_STYLES, strict=True)):
        _bars(ax, places + nudge * (2 * side - 1), figures[:, side].T, label=name, **style)
    measure = result.measure.removesuffix(" ratio")
    ax.set_ylabel("probability" if "fraction" in measure else measure)
    ax.legend(frameon=False)


@figure_of.register
def _contrast(result: Contrast, ax: Any) -> Any:
    return draw_panels(ax, [partial(_contrast_effect, result), partial(_contrast_arms, result)])


def _conditional_effects(result: ConditionalEffect, ax: Axes) -> None:
    figures = result._scores.reshape(-1, 5)[:, :3]
    meaning, (name, values) = (
        f"effect at {in_words(result.quantile)}",
        result._axis or ("row", None),
    )
    if len(figures) > _MOST_BARS and not isinstance(values, np.ndarray):
        ax.hist(figures[np.isfinite(figures[:, 0]), 0], 50, color=GREEN)
        ax.locator_params("x", nbins=4)
        ax.set(xlabel=meaning, ylabel="rows")
        return
    ax.axhline(0, color=GREY, linewidth=0.8)
    if isinstance(values, np.ndarray) and len(values) > 7:
        order = np.argsort(values)
        _band(ax, values[order], figures[order].T, GREEN)
    else:
        _bars(ax, np.arange(len(figures)), figures.T, color=GREEN)
        ax.locator_params("x", integer=True, min_n_ticks=1)
        if values is not None:
            ax.set_xticks(range(len(values)), [label(show(value)) for value in values])
            ax.tick_params("x", rotation=90 if isinstance(values, list) and len(values) > 3 else 0)
    ax.set(xlabel=label(name), ylabel=meaning)
    ax.set_title(_percent(result.confidence_level), fontsize="medium")


@figure_of.register
def _conditional(result: ConditionalEffect, ax: Any) -> Any:
    return draw_panels(ax, [partial(_conditional_effects, result)])


def _by_dose(result: DoseResponse, figures: list[Floats], meaning: str, ax: Axes) -> None:
    order = np.argsort(result.doses)
    _band(ax, result.doses[order], np.array(figures)[:, order], GREEN)
    ax.plot(result.doses, figures[0], "o", color=GREEN, markersize=4)
    if figures[0] is result.effect:
        ax.axhline(0, color=GREY, linewidth=0.8)
    ax.set(xlabel=label(result.dose), ylabel=meaning)
    ax.set_title(_percent(result.confidence_level), fontsize="medium")


@figure_of.register
def _dose_response(result: DoseResponse, ax: Any) -> Any:
    response = [result.response, result.response_low, result.response_high]
    effect = [result.effect, result.low, result.high]
    return draw_panels(
        ax,
        [
            partial(
                _by_dose,
                result,
                response,
                f"{label(result.outcome)} at {in_words(result.quantile)}",
            ),
            partial(_by_dose, result, effect, f"effect against a dose of {show(result.reference)}"),
        ],
    )


def _truth(design: TreatmentDesign, ax: Axes) -> None:
    periods = np.geomspace(2, 10 * len(design.propensity), 60)
    for arm, style in enumerate(ARM_STYLES):
        truth = design.quantile(1 - 1 / periods, treated=bool(arm))
        ax.plot(periods, truth, color=style["color"], label=f"truth if all had d = {arm}")
        values = np.sort(design.data["y"][design.data["d"] == arm])[::-1]
        if len(values) > 1:
            ranks = outermost(len(values) // 2)
            name, observed = f"rows with d = {arm}, unweighted", len(values) / (ranks + 0.5)
            ax.plot(observed, values[ranks], linestyle="", markersize=3, label=name, **style)
    ax.set(xscale="log", xlabel="return period (rows)", ylabel="y", title=f"Design {design.name}")
    ax.legend(frameon=False)


@figure_of.register
def _design(design: TreatmentDesign, ax: Any) -> Any:
    return draw_panels(ax, [partial(_truth, design)])
