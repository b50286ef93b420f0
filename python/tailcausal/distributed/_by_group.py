"""One call per group, gathered into one frame."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from tailcausal._core.columns import threads
from tailcausal._errors import InputError, InputTypeError, TailCausalError
from tailcausal._input import options as checks
from tailcausal._input.dates import date_columns, index_dates
from tailcausal._input.newest_first import possible_clocks
from tailcausal._input.rows import frame_like
from tailcausal._input.sources import Frame, as_frame, find_name, is_dask_frame, pandas_index
from tailcausal._progress import progress_bar, report, stop_when
from tailcausal._result import Result, plain
from tailcausal._significance import adjust_pvalues
from tailcausal._types import TableLike
from tailcausal.distributed._groups import column_tables, find_groups, native_tables

Records = dict[str, list[Any]]
Answer = tuple[tuple[Any, ...], Records]
"""A group's key, and its result as flat columns."""

_COLUMN_OPTIONS = (
    "x",
    "y",
    "outcome",
    "treatment",
    "dose",
    "covariates",
    "confounders",
    "time",
    "weights",
    "clusters",
    "propensity",
    "policy_limit",
)
_INDEX_DATES = "<index>"


class Job(NamedTuple):
    """The call to make on each group."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    options: dict[str, Any]

    @property
    def is_ours(self) -> bool:
        """Whether it is one of tailcausal's functions, which are safe on several threads."""
        return getattr(self.function, "__module__", "").startswith("tailcausal.")

    def needs(self, frame: Frame, by: Sequence[Any]) -> list[Any]:
        """Return the columns that the call reads. A mistake common to all groups raises here."""
        if not self.is_ours:
            return frame.keys
        signature = inspect.signature(self.function)
        try:
            given = signature.bind(*self.args, data=None, **self.options).arguments
        except TypeError as error:
            raise InputTypeError(
                f"{self.function.__name__} cannot be called so: {error}."
            ) from None
        if next(iter(signature.parameters)) == "data":
            return [key for key in frame.keys if key not in by]
        values = [given[option] for option in _COLUMN_OPTIONS if given.get(option) is not None]
        names = [
            name
            for value in values
            for name in (value if isinstance(value, list | tuple) else [value])
        ]
        named = [
            frame.keys[find_name(name, frame.keys)]
            for name in names
            if isinstance(name, str) or (type(name) is int and name in frame.keys)
        ]
        takes_dates = "time" in signature.parameters and given.get("time") is None
        dated = (
            [key for key in date_columns(frame) + possible_clocks(frame) if key not in by]
            if takes_dates and index_dates(pandas_index(frame.native)) is None
            else []
        )
        return list(dict.fromkeys(named + dated))

    def records(self, table: Any) -> Records:
        """Run the call on one group. Whatever goes wrong stays in that group's row."""
        try:
            result = self.function(*self.args, data=table, **self.options)
        except TailCausalError as error:
            return {"error": [str(error)]}
        except Exception as error:
            return {"error": [f"{type(error).__name__}: {error}"]}
        if isinstance(result, Result):
            return result._records()
        fields = result if isinstance(result, Mapping) else {"value": result}
        return {name: [plain(value)] for name, value in fields.items()}

    def answers(self, frame: Frame, by: Sequence[Any], workers: int = 1) -> Iterator[Answer]:
        """Yield every group's answer, in the order of the keys."""
        keys, order, bounds = find_groups(frame, by)
        if self.is_ours:
            dates_key = _INDEX_DATES if self.options.get("time") is None else None
            take = column_tables(frame, by[0], self.needs(frame, by), dates_key)
        else:
            take, workers = native_tables(frame, by[0]), 1

        def run(group: int) -> Answer:
            rows = slice(bounds[group], bounds[group + 1])
            return keys[group], self.records(take(rows if order is None else order[rows]))

        for done, answer in enumerate(_map(run, len(keys), workers)):
            report(done, len(keys))
            yield answer


def _map(run: Callable[[int], Answer], count: int, workers: int) -> Iterator[Answer]:
    if workers == 1 or count < 2:
        yield from map(run, range(count))
        return
    size, stop = min(64, count // (8 * workers) + 1), Event()

    def run_some(start: int) -> list[Answer]:
        return [run(group) for group in range(start, min(start + size, count)) if not stop.is_set()]

    with ThreadPoolExecutor(workers, initializer=stop_when, initargs=(stop,)) as pool:
        try:
            for answers in pool.map(run_some, range(0, count, size)):
                yield from answers
        finally:
            stop.set()


def _as_columns(answers: Sequence[Answer], by: Sequence[Any]) -> dict[Any, list[Any]]:
    fields = [
        name
        for name in dict.fromkeys(name for _, records in answers for name in records)
        if name != "error"
    ]
    heights = [max([1, *map(len, records.values())]) for _, records in answers]
    columns = {
        name: [
            key[place]
            for (key, _), height in zip(answers, heights, strict=True)
            for _ in range(height)
        ]
        for place, name in enumerate(by)
    }
    for name in [*fields, "error"]:
        cells = [
            cell
            for (_, records), height in zip(answers, heights, strict=True)
            for cell in records.get(name) or [None] * height
        ]
        columns[f"{name}_result" if name in by else name] = cells
        if name == "pvalue":
            with suppress(TypeError, ValueError):
                adjusted = adjust_pvalues(np.array(cells, float)).tolist()
                columns["pvalue_adjusted"] = [
                    None if np.isnan(value) else value for value in adjusted
                ]
    return columns


def by_group(
    function: Callable[..., Any],
    data: TableLike,
    by: Any,
    *args: Any,
    progress: bool = False,
    **options: Any,
) -> Any:
    """Run ``function(*args, data=group, **options)`` on each group of rows.

    Groups keep their rows' order. Tailcausal's own functions run on several threads or, given a
    Dask frame, on your Dask cluster.

    Parameters
    ----------
    function : callable
        `causal_direction`, `tail_effect`, a test, or a function of your own that takes ``data=``
        and returns a number or a dict.
    data : frame
        A pandas, polars, Arrow or Dask frame, or a dict of columns.
    by : str or list of str
        The columns whose values make the groups. Rows where one is missing form a group too.
    *args, **options
        Passed on to ``function``. Give columns by name.
    progress : bool
        Show a progress bar. For a Dask frame, use Dask's dashboard.

    Returns
    -------
    frame
        Of the kind of ``data``; for a Dask frame, the computed pandas frame. Its columns are the
        group, the result's fields, ``pvalue_adjusted`` (Benjamini-Hochberg, across the groups)
        where there is a ``pvalue``, and ``error``: why a group has no result, or else null. A
        result with a row per level, pair or edge gives that many rows.

    Examples
    --------
    >>> x = np.random.default_rng(0).pareto(2, 1003)
    >>> data = {"site": ["a"] * 1000 + ["b"] * 3, "x": x, "y": 2 * x}
    >>> found = tc.by_group(tc.direction.ctc, data, "site", "x", "y", k=10)
    >>> found["site"], [error is None for error in found["error"]], round(found["value"][0], 4)
    (['a', 'b'], [True, False], 0.9955)
    """
    if not callable(function):
        raise InputTypeError(f"function must be a function, not {function!r}.")
    if isinstance(options.get("rng"), np.random.Generator):
        # A shared generator would make a group's draws depend on which thread came first.
        options["rng"] = checks.seed(options["rng"])
    job, names = Job(function, args, options), list(by) if isinstance(by, list | tuple) else [by]
    if not names:
        raise InputError("by is empty. Name the column that makes the groups.")
    if is_dask_frame(data):
        from tailcausal.distributed._dask_groups import answers_on_cluster

        keys, answers = answers_on_cluster(job, data, names)
        return frame_like(data._meta, _as_columns(answers, keys), keep_index=False)
    frame = as_frame(data)
    if frame is None:
        raise InputTypeError(
            f"data must be a data frame or a dict of columns, not {type(data).__name__}."
        )
    keys = [frame.keys[find_name(name, frame.keys)] for name in names]
    with progress_bar(checks.flag(progress, "progress"), "groups"):
        answers = list(job.answers(frame, keys, threads()))
    return frame_like(data, _as_columns(answers, keys), keep_index=False)
