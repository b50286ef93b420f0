"""Figures of a generalized Pareto fit."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tailcausal._types import Floats
from tailcausal.margins._gpd import GPDFit
from tailcausal.plot._canvas import (
    BLUE,
    GREY,
    draw_panels,
    figure_of,
    label,
    on_log_scale_if_wide,
    outermost,
)


def _observed(fit: GPDFit) -> tuple[Floats, Floats]:
    """Return the return periods of the peaks by their ranks, and the peaks."""
    ranks = outermost(fit.n_exceedances)
    return fit.n / (ranks + 0.5), np.sort(fit._peaks)[::-1][ranks]


def _levels(fit: GPDFit, ax: Axes) -> None:
    periods = np.geomspace(1 / fit.rate, 10 * fit.n, 120)
    found = fit.return_level(periods)
    level, low, high = (values[:, 0] for values in (found.level, found.low, found.high))
    ax.plot(*_observed(fit), ".", color=GREY, markersize=4, label="data")
    ax.plot(periods, level, color=BLUE, label="fit")
    on_log_scale_if_wide(ax, level)
    ax.set_ylim(ax.get_ylim())
    ax.fill_between(periods, low, high, color=BLUE, alpha=0.2, linewidth=0, label="95% limits")
    ax.set(xscale="log", xlabel="return period (rows)", ylabel=label(fit.name))
    ax.legend(frameon=False)


def _quantiles(fit: GPDFit, ax: Axes) -> None:
    periods, peaks = _observed(fit)
    fitted = fit.return_level(periods).level[:, 0]
    ax.plot(fitted, peaks, ".", color=BLUE, markersize=4)
    ax.plot(fitted[[0, -1]], fitted[[0, -1]], color=GREY, linewidth=1)
    on_log_scale_if_wide(ax, peaks)
    ax.set(xscale=ax.get_yscale(), xlabel="fitted quantile", ylabel=f"observed {label(fit.name)}")


@figure_of.register
def _gpd_fit(fit: GPDFit, ax: Any) -> Any:
    return draw_panels(ax, [partial(_levels, fit), partial(_quantiles, fit)])
