"""Scoring a file with a saved model, a batch of rows at a time."""

import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import polars as pl

from tailcausal._errors import InputError
from tailcausal._result import Summary
from tailcausal.cli._formats import write_csv, write_json, write_text
from tailcausal.files._reader import Reader

Scorer = Callable[[pl.DataFrame], list[pl.Series]]
_SHOWN_ROWS = 20


def _named(scores: pl.DataFrame, ending: str) -> list[pl.Series]:
    return [cells.alias(f"{cells.name}_{ending}") for cells in scores]


def _effects(found: Any) -> list[pl.Series]:
    for note in found.notes:
        warnings.warn(note, stacklevel=1)
    return [pl.Series(name, cells) for name, cells in found._figures().items()]


def _scorer(model: Any, quantile: float | None) -> tuple[list[str], Scorer]:
    """Return the columns that a model reads, and the function that scores them."""
    level = {} if quantile is None else {"quantile": quantile}
    if model._kind == "tail-effect":
        return list(model.covariates), lambda rows: _effects(model.conditional(rows, **level))
    names = list(map(str, model.names))
    if model._kind == "max-linear-network":
        return (
            names,
            lambda rows: (
                _named(model.predict(rows, **level), "predicted")
                + _named(model.explain(rows), "source")
            ),
        )
    if level:
        raise InputError("--quantile is for a network or an effect, not for a model of tails.")
    return (
        names,
        lambda rows: (
            _named(model.exceedance(rows), "exceedance")
            + _named(model.return_period(rows), "return_period")
        ),
    )


def _scored(model: Any, reader: Reader, quantile: float | None) -> Iterator[pl.DataFrame]:
    names, scorer = _scorer(model, quantile)
    done = 0
    for rows in reader.batches(names):
        scores = scorer(rows.select(names))
        if clash := {cells.name for cells in scores} & set(rows.columns):
            raise InputError(
                f"the file already has a column {min(clash)!r}. Rename it, or score the original "
                "file."
            )
        yield rows.hstack(scores)
        done += rows.height
        if sys.stderr.isatty():
            print(f"{done:,} rows", end="\r", file=sys.stderr)


def score(model: Any, reader: Reader, quantile: float | None, form: str, stream: BinaryIO) -> None:
    """Write each row of the file with its scores."""
    batches = _scored(model, reader, quantile)
    if form != "table":
        (write_json if form == "json" else write_csv)(batches, stream)
        return
    first = next(batches)
    rows = first.height + sum(batch.height for batch in batches)
    headline = f"Scored {rows:,} rows. These are the first; for all, use --format csv."
    write_text(Summary(headline, table=first.head(_SHOWN_ROWS).to_dict(as_series=False)), stream)
