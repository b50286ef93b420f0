"""Heat maps with a cell for each ordered pair of variables."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.image import AxesImage

from tailcausal._types import Floats
from tailcausal.direction._findings import VERDICTS
from tailcausal.direction._matrix import CoefficientMatrix
from tailcausal.direction._order import CausalOrder
from tailcausal.direction._pair import EXTREMES
from tailcausal.direction._scm import LinearSample
from tailcausal.direction._screen import Screen
from tailcausal.plot._canvas import COLOUR_MAP, Panel, draw_panels, figure_of, label

_MOST_LABELS = 60
_MOST_NUMBERED = 10
# Lightness alone tells these apart.
_SHADES = {
    "too little data": "#FFFFFF",
    "no link this way": "#EDEDED",
    "linked, no direction": "#BFC9D1",
    "leans this way": "#E69F00",
    "precedes": "#0072B2",
    "causes": "#00204D",
}


def _grid(ax: Axes, cells: Floats, names: Sequence[Any], title: str, **style: Any) -> AxesImage:
    image = ax.imshow(cells, interpolation="nearest", aspect="auto", **style)
    places = range(0, len(names), math.ceil(len(names) / _MOST_LABELS))
    shown = [label(names[place]) for place in places]
    size = 10 if len(places) <= 20 else 7
    ax.set_xticks(places, shown, fontsize=size, rotation=90 if max(map(len, shown)) > 1 else 0)
    ax.set_yticks(places, shown, fontsize=size)
    ax.set(xlabel="to", ylabel="from")
    ax.set_title(title, fontsize="medium")
    ax.spines[:].set_visible(False)
    return image


def _coefficients(values: Floats, names: Sequence[Any], title: str, ax: Axes) -> None:
    least = np.nanmin(values, initial=0.5)
    image = _grid(ax, values, names, title, cmap=COLOUR_MAP, vmin=least, vmax=1)
    ax.figure.colorbar(image, ax=ax, shrink=0.8, label="causal tail coefficient")
    if len(names) <= _MOST_NUMBERED:
        for row, column in np.argwhere(~np.isnan(values)).tolist():
            value = values[row, column]
            colour = "black" if value > (least + 1) / 2 else "white"
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour, size=8)


def _draw(ax: Any, panel: Panel, width: int) -> Any:
    side = 4.2 + 0.09 * min(width, _MOST_LABELS)
    return draw_panels(ax, [panel], size=(side + 1.6, side))


@figure_of.register
def _matrix(result: CoefficientMatrix, ax: Any) -> Any:
    title = f"How {EXTREMES[result.tail]} carry over, k = {result.k:,}"
    return _draw(ax, partial(_coefficients, result.values, result.names, title), len(result.names))


@figure_of.register
def _order(result: CausalOrder, ax: Any) -> Any:
    places = list(map(result.matrix.names.index, result.order))
    values = result.matrix.values[np.ix_(places, places)]
    return _draw(ax, partial(_coefficients, values, result.order, "Causes first"), len(places))


@figure_of.register
def _limits(sample: LinearSample, ax: Any) -> Any:
    panel = partial(_coefficients, sample.limits(), sample.names, "Limits far in the upper tail")
    return _draw(ax, panel, len(sample.names))


def _shades(result: Screen) -> Floats:
    """Return each ordered pair's place in `_SHADES`."""
    width, verdict = len(result.names), result.verdict

    shade = np.argmax([verdict == kind for kind in dict.fromkeys(VERDICTS.values())], axis=0)
    cells, (x, y) = np.full((width, width), np.nan), np.triu_indices(width, 1)
    cells[x, y] = np.where(result.leaning == result.y, 1, shade)
    cells[y, x] = np.where(result.leaning == result.x, 1, shade)
    return cells


@figure_of.register
def _screen(result: Screen, ax: Any) -> Any:
    def panel(ax: Axes) -> None:
        title = f"Verdicts at a false discovery rate of {100 * result.alpha:g}%"
        colours = ListedColormap(list(_SHADES.values()))
        limits = {"vmin": -0.5, "vmax": len(_SHADES) - 0.5}
        image = _grid(ax, _shades(result), result.names, title, cmap=colours, **limits)
        key = ax.figure.colorbar(image, ax=ax, shrink=0.6, aspect=12)
        key.set_ticks(range(len(_SHADES)), labels=list(_SHADES))

    return _draw(ax, panel, len(result.names))
