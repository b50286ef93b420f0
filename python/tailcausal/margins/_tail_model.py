"""How rare is this value? A fitted distribution for each column, for scoring new rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from tailcausal._errors import naming
from tailcausal._input import options, read_rows
from tailcausal._input.rows import by_partition
from tailcausal._input.sources import is_dask_frame
from tailcausal._progress import progress_bar
from tailcausal._result import Summary
from tailcausal._significance import normal_critical
from tailcausal._stored import Model, Stored, damaged
from tailcausal._types import ColumnLike, Floats, Indices, TableLike
from tailcausal.margins._fitting import fit_partitions, fit_table
from tailcausal.margins._marginals import Marginals
from tailcausal.margins._return_level import ReturnLevel, read_periods


class TailModel(Model):
    """Each column's distribution: empirical in the body, and generalized Pareto in the tail.

    Make one with `TailModel.fit`. It cannot be changed, and is safe to use from many threads and
    in forked processes. Its size does not depend on the number of rows fitted.

    Attributes
    ----------
    names : tuple
        The columns: text for a frame, and positions for a bare array.
    tail : {"upper", "lower"}
    rows_per_year : float or None
        If known, return periods are in years. Otherwise they are in rows.
    window : numpy.ndarray
        How many rows either side of a peak count as the same event; 0 if every row is one.
    n, n_events : numpy.ndarray
        The rows fitted in each column, and the events among them.
    """

    _kind = "tail-model"

    names: tuple[Any, ...]
    tail: str
    rows_per_year: float | None
    window: Indices
    n: Indices
    n_events: Indices
    _rows: Marginals
    _events: Marginals

    @classmethod
    def fit(
        cls,
        data: TableLike,
        *,
        tail: Literal["upper", "lower"] = "upper",
        time: ColumnLike = None,
        rows_per_year: float | None = None,
        window: int | None = None,
        progress: bool = False,
    ) -> Self:
        """Fit every numeric column.

        The tail is the mean of five generalized Pareto fits, as in `tail_effect`. Where a
        column's extremes come in runs, return periods use a second fit, to one peak per run.

        Parameters
        ----------
        data : frame or array_like
            A column per variable. A Dask frame is fitted partition by partition.
        tail : {"upper", "lower"}
            Whether large or small values are the rare ones.
        time : str, array_like or False, optional
            The rows' dates. By default, the index or the only column of dates, if there is one.
        rows_per_year : float, optional
            Gives return periods in years when there are no dates.
        window : int, optional
            Rows either side of a peak that belong to its event. By default it is found for each
            column. With 0, every row is an event.
        progress : bool
            Show a progress bar.

        Examples
        --------
        >>> claims = np.random.default_rng(0).pareto(2, 20_000)
        >>> model = tc.TailModel.fit({"claim": claims}, rows_per_year=2000)
        >>> model.return_period({"claim": 99.0})  # in years; the truth is 5
        {'claim': 4...}
        """
        sign = 1.0 if options.choice(tail, "tail", ("upper", "lower")) == "upper" else -1.0
        if rows_per_year is not None:
            rows_per_year = options.positive(rows_per_year, "rows_per_year")
        if window is not None:
            window = options.whole(window, "window")
        with progress_bar(options.flag(progress, "progress"), "fitting"):
            fitted = (fit_partitions if is_dask_frame(data) else fit_table)(
                data, sign, time, window
            )
        return cls._assemble(
            fitted.names,
            tail,
            rows_per_year or fitted.rows_per_year,
            fitted.windows,
            fitted.rows,
            fitted.events,
        )

    @classmethod
    def _assemble(
        cls,
        names: tuple[Any, ...],
        tail: str,
        rows_per_year: float | None,
        windows: Sequence[int] | Indices,
        rows: Marginals,
        events: Marginals,
    ) -> Self:
        counts = rows["count"].astype(np.int64), events["count"].astype(np.int64)
        return cls(names, tail, rows_per_year, np.array(windows, np.int64), *counts, rows, events)

    @property
    def unit(self) -> str:
        """The unit of return periods: "years" or "rows"."""
        return "rows" if self.rows_per_year is None else "years"

    @cached_property
    def _sign(self) -> float:
        return 1.0 if self.tail == "upper" else -1.0

    @cached_property
    def _event_period(self) -> Floats:
        """The mean time from one event to the next."""
        with np.errstate(over="ignore"):
            return self.n / self.n_events / (self.rows_per_year or 1.0)

    def _score(self, rows: TableLike, fits: Marginals, periods: Floats | None) -> Any:
        read = read_rows(rows, self.names)
        with naming(self.names):
            if read.columns is None:
                return read.wrap(fits.core.score_rows(read.values, self._sign, periods))
            return read.wrap(fits.core.score_columns(read.columns, self._sign, periods).T)

    @by_partition
    def exceedance(self, rows: TableLike) -> Any:
        """Return the chance that a row passes each value (falls below it, for the lower tail).

        Parameters
        ----------
        rows : frame, dict or array_like
            A frame, or one row as a dict, is matched by name and other columns are ignored. An
            array is matched by position.

        Returns
        -------
        frame, dict or numpy.ndarray
            Of the kind and shape of ``rows``, with NaN for a missing cell.
        """
        return self._score(rows, self._rows, None)

    @by_partition
    def return_period(self, rows: TableLike) -> Any:
        """Return the mean time between events that pass each value, in the model's `unit`.

        A run of extreme rows is one event. A period of T years means that a year's maximum
        passes the value with chance ``1 - exp(-1 / T)``. Rows are as in `exceedance`.
        """
        return self._score(rows, self._events, self._event_period)

    def return_level(
        self, period: float | Sequence[float], *, confidence_level: float = 0.95
    ) -> ReturnLevel:
        """Return the level that events pass once per ``period`` on average, with its limits.

        Parameters
        ----------
        period : float or list of float
            In the model's `unit`.
        confidence_level : float
        """
        confidence_level = options.probability(confidence_level, "confidence_level")
        periods = read_periods(period, float(self._event_period.max()), self.unit, "event")
        critical = normal_critical(confidence_level)
        alphas = self._event_period / periods[..., None]
        found = self._sign * self._events.core.quantiles(alphas, critical).reshape(*alphas.shape, 3)
        level, nearer, further = np.moveaxis(found, -1, 0)
        low, high = (nearer, further) if self.tail == "upper" else (further, nearer)
        return ReturnLevel(
            self.names,
            periods if periods.ndim else float(periods),
            self.unit,
            level,
            low,
            high,
            confidence_level,
        )

    def _records(self) -> dict[str, list[Any]]:
        rungs = self._events["rungs"]
        columns = {
            "n": self.n,
            "n_events": self.n_events,
            "window": self.window,
            "threshold": self._sign * rungs["threshold"][:, 0],
            "shape": rungs["shape"].mean(axis=1),
        }
        return {"column": list(self.names)} | {
            name: cells.tolist() for name, cells in columns.items()
        }

    def _summary(self) -> Summary:
        limits = zip(self.names, self._rows["limit"], strict=True)
        return Summary(
            f"A model of the {self.tail} tail of each column. Return periods are in {self.unit}.",
            table=self._records(),
            notes=[
                f"{name} piles up at {self._sign * limit:g}, which is taken as its limit."
                for name, limit in limits
                if limit < np.inf
            ],
        )

    def _to_stored(self) -> Stored:
        header = {"names": self.names, "tail": self.tail, "rows_per_year": self.rows_per_year}
        return Stored(
            header,
            {"window": self.window, "rows": self._rows.records, "events": self._events.records},
        )

    @classmethod
    def _from_stored(cls, stored: Stored) -> Self:
        names, tail = stored.names("names"), stored.value("tail", str)
        rows_per_year = stored.optional("rows_per_year", float)
        windows = stored.array("window", (len(names),), np.int64)
        if (
            tail not in ("upper", "lower")
            or (rows_per_year is not None and rows_per_year <= 0)
            or (windows < 0).any()
        ):
            raise damaged("its tail, window or rows per year is impossible")
        rows, events = (
            Marginals.from_stored(stored, name, len(names)) for name in ("rows", "events")
        )
        return cls._assemble(names, tail, rows_per_year, windows, rows, events)
