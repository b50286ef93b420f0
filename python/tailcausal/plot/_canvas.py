"""What all figures share: the registry, the panels, the colours, scales and safe labels."""

from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tailcausal._errors import InputTypeError
from tailcausal._types import Floats, Indices

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
GREY = "#666666"
COLOUR_MAP = "cividis"

Panel = Callable[[Axes], None]


@singledispatch
def figure_of(result: object, ax: Any, **options: Any) -> Any:
    """Draw a result. Each kind of result registers its own figure."""
    raise InputTypeError(f"there is no plot of a {type(result).__name__}.")


def label(name: object) -> str:
    """Return a user's name so that matplotlib shows it as it is.

    Dollar signs would start mathematics, and a leading underscore would hide a legend entry.
    """
    text = str(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def outermost(count: int) -> Indices:
    """Return ranks from 0 that thin out, so that a million rows draw as quickly as a thousand."""
    return np.unique(np.geomspace(1, count, 1500).round().astype(np.int64)) - 1


def on_log_scale_if_wide(ax: Axes, values: Floats) -> None:
    """Use a logarithmic vertical axis for positive values that span a factor of over 30."""
    if values.min() > 0 and values.max() > 30 * values.min():
        ax.set_yscale("log")


def draw_panels(ax: Any, panels: Sequence[Panel], *, size: tuple[float, float] = (5.2, 3.9)) -> Any:
    """Draw one panel on each of the given axes, or all of them in a new figure.

    ``size`` is that of one panel, in inches. Returns the axes: one, or an array of them.
    """
    if ax is None:
        from matplotlib import pyplot

        across = min(len(panels), 3 if len(panels) > 4 else 2)
        down = -(-len(panels) // across)
        figure = pyplot.figure(figsize=(size[0] * across, size[1] * down), layout="constrained")
        made = [figure.add_subplot(down, across, place + 1) for place in range(len(panels))]
        ax = made[0] if len(made) == 1 else np.array(made)
    for axes, panel in zip(np.ravel(ax), panels, strict=False):
        if not isinstance(axes, Axes):
            raise InputTypeError(f"ax must be matplotlib axes, not {type(axes).__name__}.")
        axes.spines[["top", "right"]].set_visible(False)
        panel(axes)
    return ax
