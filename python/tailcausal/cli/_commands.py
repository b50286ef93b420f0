"""From arguments to a library call, and from its result to the outputs."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import polars as pl

import tailcausal as tc
from tailcausal._errors import InputError, listing
from tailcausal._input.dates import counts_time
from tailcausal._input.sources import find_name
from tailcausal._progress import progress_bar
from tailcausal.cli._formats import write_groups, write_result
from tailcausal.cli._outputs import check_outputs, chosen_format, outputs
from tailcausal.cli._score import score
from tailcausal.files._reader import Reader, open_table
from tailcausal.files._settings import Settings


class Call(NamedTuple):
    """A library call on the file, and the fields that a table of groups shows."""

    function: Callable[..., Any]
    table: pl.DataFrame
    args: tuple[Any, ...]
    options: dict[str, Any]
    shown: tuple[str, ...] | None = None


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: vars(arguments)[name] for name in names if vars(arguments)[name] is not None}


def _clocks(reader: Reader, arguments: Namespace) -> list[str]:
    """Settle ``--time`` if the file does, and return the columns that tell the rows' order."""
    if arguments.time is not None:
        return [arguments.time] if arguments.time else []
    found = reader.date_names()
    if len(found) == 1:
        arguments.time = found[0]
        return found
    if found and arguments.command != "effect":
        warnings.warn(
            f"{listing(found)} all hold dates, so rows are taken in the file's order. "
            "Choose one with --time.",
            stacklevel=1,
        )
    if arguments.command != "direction":
        arguments.time = False
        return []
    # The library refuses rows that these show to run backwards. A screen takes only dates.
    is_pair = len(arguments.columns) == 2
    return [name for name in reader.names if name in found or (is_pair and counts_time(name))]


def _read(
    reader: Reader, arguments: Namespace, columns: Iterable[str | None], *, dated: bool
) -> pl.DataFrame:
    """Read these columns, with those of the groups and the dates. With none, read them all."""
    wanted = [name for name in columns if name is not None]
    clocks = _clocks(reader, arguments) if dated else []
    if not wanted:
        return reader.read()
    wanted = list(dict.fromkeys([*wanted, *(arguments.by or ())]))
    taken = {find_name(name, reader.names) for name in wanted}
    return reader.read(
        wanted + [name for name in clocks if find_name(name, reader.names) not in taken]
    )


def _direction(reader: Reader, arguments: Namespace) -> Call:
    names = arguments.columns
    if len(names) == 1:
        raise InputError("name two columns, or none to screen every pair.")
    if len(names) != 2 and arguments.confounders:
        raise InputError("--confounders needs two columns, X and Y.")
    table = _read(reader, arguments, [*names, *(arguments.confounders or ())], dated=True)
    options = _given(arguments, "confounders", "tail", "k", "max_lag", "alpha", "time")
    if len(names) != 2:
        return Call(tc.direction.screen, table, (), options)
    return Call(
        tc.causal_direction,
        table,
        tuple(names),
        options,
        ("verdict", "cause", "pvalue", "pvalue_adjusted", "lag", "n"),
    )


def _level(typed: str, column: pl.Series) -> Any:
    """Return the value of the column that was typed, which may be a number or a boolean."""
    levels = column.drop_nulls().unique().head(2000).to_list()
    same = [
        level
        for level in levels
        if str(level).removesuffix(".0").lower() == typed.strip().removesuffix(".0").lower()
    ]
    return same[0] if len(same) == 1 else typed


def _effect(reader: Reader, arguments: Namespace) -> Call:
    with suppress(TypeError, ValueError):
        arguments.policy_limit = float(arguments.policy_limit)
    limit_column = arguments.policy_limit if isinstance(arguments.policy_limit, str) else None

    named = [arguments.outcome, arguments.treatment, *(arguments.covariates or ())]
    table = _read(
        reader, arguments, [*named, arguments.weights, arguments.clusters, limit_column], dated=True
    )
    options = _given(
        arguments,
        "covariates",
        "quantile",
        "target",
        "method",
        "weights",
        "clusters",
        "policy_limit",
        "confidence_level",
        "time",
    )
    for arm, typed in _given(arguments, "treated", "control").items():
        options[arm] = _level(typed, table[arguments.treatment])
    if len(options.get("quantile", ())) == 1:
        options["quantile"] = arguments.quantile[0]
    return Call(
        tc.tail_effect,
        table,
        (arguments.outcome, arguments.treatment),
        options,
        ("quantile", "effect", "low", "high", "treated", "n"),
    )


def _network(reader: Reader, arguments: Namespace) -> Call:
    table = _read(reader, arguments, arguments.columns or (), dated=False)
    options = _given(arguments, "method", "scale")
    if arguments.root is not None:
        options["root"] = table.columns[find_name(arguments.root, table.columns)]
    return Call(tc.learn_tree, table, (), options)


def _fit(reader: Reader, arguments: Namespace) -> Call:
    table = _read(reader, arguments, arguments.columns or (), dated=True)
    return Call(tc.TailModel.fit, table, (), _given(arguments, "tail", "rows_per_year", "time"))


_CALLS = {"direction": _direction, "effect": _effect, "network": _network, "fit": _fit}


def _settings(arguments: Namespace) -> Settings:
    if arguments.separator == r"\t":
        arguments.separator = "\t"
    return Settings(**_given(arguments, *Settings.__dataclass_fields__))


def run(arguments: Namespace) -> None:
    """Run a command."""
    check_outputs(arguments)
    if arguments.command == "score":
        model = tc.load(arguments.model)
        with (
            open_table(arguments.file, _settings(arguments)) as reader,
            outputs(arguments, model) as stream,
        ):
            score(model, reader, arguments.quantile, chosen_format(arguments, "csv"), stream)
        return

    with open_table(arguments.file, _settings(arguments)) as reader:
        call = _CALLS[arguments.command](reader, arguments)
    form, periods = chosen_format(arguments, "table"), getattr(arguments, "period", None)
    if arguments.by:
        if arguments.plot or arguments.save or periods:
            raise InputError(
                "--plot, --save and --period are for one result, so they do not go with --by."
            )
        groups = tc.by_group(
            call.function,
            call.table,
            arguments.by,
            *call.args,
            progress=sys.stderr.isatty(),
            **call.options,
        )
        with outputs(arguments, None) as stream:
            write_groups(groups, len(arguments.by), call.shown, form, stream)
        return
    with progress_bar(sys.stderr.isatty(), arguments.command):
        result = call.function(*call.args, data=call.table, **call.options)
    shown = result.return_level(periods) if periods else result
    with outputs(arguments, result) as stream:
        write_result(shown, form, stream)
