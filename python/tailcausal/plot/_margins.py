"""Figures of fitted margins."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tailcausal._errors import InputError
from tailcausal._input.sources import find_name
from tailcausal.margins._return_level import ReturnLevel
from tailcausal.margins._tail_model import TailModel
from tailcausal.plot import _gpd, _tail_index  # noqa: F401 (they register their figures)
from tailcausal.plot._canvas import BLUE, GREY, draw_panels, figure_of, label, on_log_scale_if_wide

_MOST_PANELS = 9


def _places(names: tuple[Any, ...], columns: Any) -> list[int]:
    if columns is None:
        return list(range(min(len(names), _MOST_PANELS)))
    if not isinstance(columns, list | tuple) or not columns:
        raise InputError(f"columns must be a list of names, not {columns!r}.")
    return [find_name(name, list(names)) for name in columns]


def _curve(levels: ReturnLevel, place: int, ax: Axes) -> None:
    order = np.argsort(np.atleast_1d(levels.period))
    periods = np.atleast_1d(levels.period)[order]
    level, low, high = (
        np.atleast_2d(values)[order, place] for values in (levels.level, levels.low, levels.high)
    )
    limits = f"{levels.confidence_level * 100:g}% limits"
    if len(periods) < 20:
        ax.errorbar(
            periods,
            level,
            [level - low, high - level],
            fmt="o",
            color=BLUE,
            capsize=3,
            label=limits,
        )
    else:
        ax.plot(periods, level, color=BLUE, label="return level")
        ax.fill_between(periods, low, high, color=BLUE, alpha=0.2, linewidth=0, label=limits)
    on_log_scale_if_wide(ax, np.concatenate([low, high]))
    ax.set(
        xscale="log",
        xlabel=f"return period ({levels.unit})",
        ylabel=label(levels.names[place]),
    )
    ax.legend(frameon=False)


@figure_of.register
def _return_levels(levels: ReturnLevel, ax: Any, *, columns: Any = None) -> Any:
    return draw_panels(
        ax, [partial(_curve, levels, place) for place in _places(levels.names, columns)]
    )


def _model_curve(model: TailModel, place: int, ax: Axes) -> None:
    record = model.n[place] / (model.rows_per_year or 1)
    shortest = 2 * model._event_period.max()
    _curve(
        model.return_level(np.geomspace(shortest, 20 * max(record, shortest), 120).tolist()),
        place,
        ax,
    )
    ax.axvline(record, color=GREY, linestyle=":", label="length of the record")
    ax.legend(frameon=False)


@figure_of.register
def _tail_model(model: TailModel, ax: Any, *, columns: Any = None) -> Any:
    return draw_panels(
        ax, [partial(_model_curve, model, place) for place in _places(model.names, columns)]
    )
