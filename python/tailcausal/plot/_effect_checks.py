"""Figures of the checks behind a tail effect."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tailcausal.effects._diagnostics import Diagnostics
from tailcausal.effects._levels import sign_of, tail_of
from tailcausal.effects._overlap import BALANCE_LIMIT
from tailcausal.margins._gpd import excess
from tailcausal.plot._canvas import (
    BLUE,
    GREY,
    VERMILION,
    draw_panels,
    figure_of,
    label,
    on_log_scale_if_wide,
    outermost,
)

ARM_STYLES: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "marker": "o"},
    {"color": VERMILION, "marker": "^"},
)
"""Of the control arm and the treated one."""
_MOST_COVARIATES = 18
_LONGEST_NAME = 30


def _arm_labels(checks: Diagnostics) -> list[str]:
    arms = checks._estimator.arms
    return [label(f"{arms.treatment} = {arms.levels[arm]}") for arm in arms.pair]


def _overlap(checks: Diagnostics, ax: Axes) -> None:
    scores, codes = checks.propensity, checks._estimator.rows.study.arms[0]
    pair = checks._estimator.arms.pair
    for arm, name, style in zip(pair, _arm_labels(checks), ARM_STYLES, strict=True):
        counts, edges = np.histogram(scores[codes == arm], 40, (0, 1))
        ax.stairs(counts, edges, color=style["color"], fill=True, alpha=0.5, label=name)
    ax.set(title="Overlap", xlabel="chance of being treated", ylabel="rows", xlim=(0, 1))
    ax.legend(frameon=False)


def _balance(checks: Diagnostics, ax: Axes) -> None:
    before, after = checks.balance_before, checks.balance_after
    worst = np.argsort(np.maximum(np.abs(before), np.abs(after)))[-_MOST_COVARIATES:]
    places = np.arange(len(worst))
    ax.fill_betweenx(
        [-0.7, len(worst) - 0.5], -BALANCE_LIMIT, BALANCE_LIMIT, color=GREY, alpha=0.12, linewidth=0
    )
    ax.plot(before[worst], places, "o", color=GREY, fillstyle="none", label="as observed")
    ax.plot(after[worst], places, "o", color=BLUE, label="weighted")
    names = [checks.balance_names[place] for place in worst]
    short = [name if len(name) <= _LONGEST_NAME else f"{name[:14]}…{name[-15:]}" for name in names]
    ax.set_yticks(places, map(label, short), fontsize="small")
    title = "Balance" + (
        f" (worst {len(worst)} of {len(after)})" if len(after) > len(worst) else ""
    )
    ax.set(title=title, xlabel="treated less control (standard deviations)")
    ax.locator_params("x", nbins=5)
    ax.set_ylim(-0.7, 1.15 * len(worst))
    ax.legend(frameon=False, ncols=2, loc="upper center")


def _tail_fit(checks: Diagnostics, ax: Axes) -> None:
    tail, shown = tail_of(checks.quantile), []
    sign, fit = sign_of(tail), checks._estimator.fit(tail)
    for side, (name, style) in enumerate(zip(_arm_labels(checks), ARM_STYLES, strict=True)):
        values, weights = fit.body(checks._estimator.arms.pair[side], None)
        threshold, mass, scale, shape = (
            each[side, 2]
            for each in (checks.threshold, checks.tail_mass, checks.scale, checks.shape)
        )
        if count := np.count_nonzero(values > sign * threshold):
            ranks = outermost(int(count))
            beyond = (np.cumsum(weights[::-1]) - weights[::-1] / 2)[ranks]
            fitted = threshold + sign * excess(mass / beyond, scale, shape)
            ax.plot(
                fitted, sign * values[::-1][ranks], linestyle="", markersize=3, label=name, **style
            )
            shown += [fitted.min(), fitted.max()]
    if shown:
        ax.plot(sorted(shown), sorted(shown), color=GREY, linewidth=1)
        on_log_scale_if_wide(ax, np.array(shown))
        ax.legend(frameon=False)
    ax.set(
        title="Tail fit at the middle threshold", xscale=ax.get_yscale(), xlabel="fitted quantile"
    )
    ax.set_ylabel(f"observed {label(checks._estimator.cohort.outcome)}")


def _stability(checks: Diagnostics, ax: Axes) -> None:
    curves = zip(checks.tail_mass, checks.threshold_quantiles, strict=True)
    for (masses, quantiles), name, style in zip(
        curves, _arm_labels(checks), ARM_STYLES, strict=True
    ):
        ax.plot(100 * masses, quantiles, label=name, **style)
    ax.margins(y=0.5)
    ax.set(title="Threshold stability", xlabel="weight beyond the threshold (%)")
    ax.set_ylabel(f"{checks.quantile:.6g} quantile")
    ax.legend(frameon=False)


@figure_of.register
def _diagnostics(checks: Diagnostics, ax: Any) -> Any:
    panels = [_overlap, _balance] if checks.balance_names else []
    return draw_panels(ax, [partial(panel, checks) for panel in (*panels, _tail_fit, _stability)])
