"""Both coefficients in a window that moves through time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tailcausal._core import direction as core
from tailcausal._errors import InputError, listing
from tailcausal._input import options
from tailcausal._progress import progress_bar
from tailcausal._result import Result, Summary, plain
from tailcausal._types import ColumnLike, Floats, Indices, TableLike
from tailcausal.direction._coefficient import default_k
from tailcausal.direction._explanation import steps_in_words
from tailcausal.direction._pair import Pair, Tail, Ties, read_pair, settings


class RollingCoefficients(Result):
    """A pair's coefficients through time.

    Attributes
    ----------
    end : numpy.ndarray
        The date of each window's last row, or its position if the rows have no dates.
    ctc_xy, ctc_yx, asymmetry : numpy.ndarray
        The two coefficients and their difference. They are NaN in a window with too few
        complete rows, or in which a series is constant.
    n : numpy.ndarray
        The number of complete rows in each window.
    window : int
        The length of a window, in steps.
    k : int
        The number of extremes. By default a window with gaps uses fewer.
    x, y : str
        The names of the two series.
    step : str or None
        The length of a step, if the rows have dates.
    """

    end: NDArray[Any]
    ctc_xy: Floats
    ctc_yx: Floats
    asymmetry: Floats
    n: Indices
    window: int
    k: int
    x: str
    y: str
    step: str | None

    def _records(self) -> dict[str, list[Any]]:
        names = ("end", "ctc_xy", "ctc_yx", "asymmetry", "n")
        return {name: plain(getattr(self, name)) for name in names}

    def _summary(self) -> Summary:
        length = steps_in_words(self.window, self.step)
        series = (self.ctc_xy, self.ctc_yx, self.asymmetry)
        return Summary(
            f"Coefficients of {self.x} and {self.y} in {len(self.end):,} windows of {length}.",
            {"k": self.k},
            {
                "": [f"{self.x} -> {self.y}", f"{self.y} -> {self.x}", "asymmetry"],
                "lowest": [np.nanmin(values) for values in series],
                "median": [np.nanmedian(values) for values in series],
                "highest": [np.nanmax(values) for values in series],
                "last": [values[-1] for values in series],
            },
        )


def _ends(pair: Pair, last_steps: Indices) -> NDArray[Any]:
    """Return the date of the last row at or before each step, or the steps if there are none."""
    if pair.timeline is None:
        return last_steps
    dates, slots = pair.timeline.dates, pair.timeline.slots
    ends = dates[last_steps if slots is None else slots.searchsorted(last_steps, "right") - 1]
    days = ends.astype("datetime64[D]")
    return days if (days == ends).all() else ends


def rolling_ctc(
    x: ColumnLike,
    y: ColumnLike,
    window: int,
    *,
    data: TableLike = None,
    stride: int = 1,
    k: int | None = None,
    tail: Tail = "upper",
    ties: Ties = "split",
    time: ColumnLike = None,
    progress: bool = False,
) -> RollingCoefficients:
    """Follow both coefficients through time, for a link that may change.

    Each window is ranked on its own, so its values are those of `ctc` on its rows. They use
    nothing after the window's end.

    Parameters
    ----------
    x, y, data, k, tail, ties
        As in `ctc`.
    window : int
        The length of a window, in time steps. A thousand steps hold only 15 extremes, so expect
        noise of about 0.07 in each coefficient there.
    stride : int
        The number of steps from one window to the next.
    time : array_like, str or False, optional
        The rows' dates. See `causal_direction`.
    progress : bool
        Show a progress bar.

    Returns
    -------
    RollingCoefficients

    Examples
    --------
    >>> x, y = np.random.default_rng(0).pareto(2, (2, 6000))
    >>> y[3000:] += x[3000:]
    >>> rolling = tc.direction.rolling_ctc(x, y, 3000, stride=3000)
    >>> rolling.end, rolling.ctc_xy.round(1)
    (array([2999, 5999]), array([0.5, 1. ]))
    """
    chosen, stride = settings(k, tail, ties), options.whole(stride, "stride", 1)
    window = options.whole(window, "window", 6)
    pair = read_pair(x, y, data, time=time)
    with progress_bar(options.flag(progress, "progress"), "windows"):
        forward, reverse, rows = core.rolling(pair.x, pair.y, chosen, window, stride).T.copy()
    k = chosen[0] or default_k(window)
    if np.isnan(forward).all():
        raise InputError(
            f"in every window, one of {listing(pair.names)} is constant or they have too few "
            f"complete rows for k = {k}. Use a longer window or a smaller k."
        )
    return RollingCoefficients(
        end=_ends(pair, np.arange(window - 1, len(pair.x), stride)),
        ctc_xy=forward,
        ctc_yx=reverse,
        asymmetry=forward - reverse,
        n=rows.astype(np.int64),
        window=window,
        k=k,
        x=pair.names[0],
        y=pair.names[1],
        step=pair.step,
    )
