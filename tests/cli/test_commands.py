import csv
import io
import json
import os
import subprocess
import sys
import warnings
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest

import tailcausal as tc
from tailcausal.cli import main
from tailcausal.files import _delimited
from tests.catalogue import sample_table
from tests.support import real_data

TABLE = pl.DataFrame(sample_table(2000)).with_columns(
    lawyer=pl.col("d").replace_strict({0: "No", 1: "Yes"}),
    site=pl.Series(["north", "south"] * 1000),
)
GAUGES = TABLE.select("x", "y", "z")
EFFECT = "effect table.csv --outcome y --treatment lawyer --covariates w"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TABLE.write_csv("table.csv")
    GAUGES.write_csv("gauges.csv")

    def run(line, *more, code=0):
        try:
            found = main([*line.split(), *map(str, more)])
        except SystemExit as stop:
            found = stop.code
        printed = capsys.readouterr()
        assert found == code, printed.err
        if code:
            assert (printed.out, printed.err.count("\n")) == ("", 1)
        return printed.err if code else printed.out

    return run


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


CALLS = {
    "direction table.csv x y": lambda: tc.causal_direction("x", "y", data=TABLE),
    "direction gauges.csv": lambda: tc.direction.screen(GAUGES),
    EFFECT: lambda: tc.tail_effect("y", "lawyer", ["w"], data=TABLE),
    f"{EFFECT} --quantile 0.9 0.999 --treated no": lambda: tc.tail_effect(
        "y", "lawyer", ["w"], data=TABLE, quantile=[0.9, 0.999], treated="No"
    ),
    "network gauges.csv": lambda: tc.learn_tree(GAUGES),
    "fit table.csv --columns x y z": lambda: tc.TailModel.fit(GAUGES),
    "fit gauges.csv --period 100 1000": lambda: tc.TailModel.fit(GAUGES).return_level([100, 1000]),
}


@pytest.mark.parametrize("line", CALLS)
def test_every_format_gives_the_librarys_answer(run, line, tmp_path):
    result = CALLS[line]()
    assert run(line) == f"{result}\n"
    expected = json.loads(json.dumps(result.to_dict()), parse_constant=lambda word: None)
    assert strict_json(run(line, "--format", "json")) == expected
    assert run(line, "--output", "out.csv", "--plot", "out.png") == ""
    rows = pl.read_csv("out.csv")
    assert rows.columns == list(result._records())
    assert rows.height == len(next(iter(result._records().values())))
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("line", ["direction table.csv x y", EFFECT, "network sites.csv"])
def test_groups_are_answered_apart(run, line):
    TABLE.select("x", "y", "z", "site").write_csv("sites.csv")
    assert "2 of 2 groups" in run(line, "--by", "site")
    rows = strict_json(run(line, "--by", "site", "--format", "json"))
    assert {(row["site"], row["error"]) for row in rows} == {("north", None), ("south", None)}


def test_dates_order_a_file_that_lists_the_newest_first(run):
    days = np.datetime64("2001-01-01") + np.arange(2000, dtype="timedelta64[D]")
    TABLE.select("x", pl.col("y").shift(2), day=days).reverse().write_csv("newest.csv")
    found = strict_json(run("direction newest.csv X Y --format json"))
    assert (found["verdict"], found["cause"], found["lag"]) == ("precedes", "X", 2)


def test_a_file_that_runs_backwards_without_usable_dates_is_refused(run):
    GAUGES.with_columns(Year=2020 - np.arange(2000) // 100).write_csv("years.csv")
    assert "'Year' seems to list the newest row first" in run("direction years.csv x y", code=2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("direction table.csv x lawyr", "Did you mean 'lawyer'"),
        ("direction table.csv x site", "must hold numbers"),
        ("direction table.csv x", "name two columns"),
        ("direction absent.csv x y", "No such file"),
        ("direction table.csv x y --alpha 2", "between 0 and 1"),
        ("direction table.csv x y --tail left", "invalid choice"),
        ("direction table.csv x y --output table.csv", "would overwrite"),
        ("direction table.csv x y --plot figure.doc", ".png"),
        ("direction table.csv x y --output absent/out.txt", "cannot write"),
        ("effect table.csv --outcome y --treatment site", "--treated"),
        ("network table.csv", "'lawyer'"),
        ("fit table.csv", "with --columns"),
        ("score table.csv table.csv", "not a tailcausal model"),
    ],
)
def test_bad_input_gives_one_line_and_exit_code_2(run, line, message):
    assert message in run(line, code=2)


def test_advice_about_an_ambiguous_file_names_the_flag(run, tmp_path):
    (tmp_path / "dates.csv").write_text("day,x,y\n03/04/2020,1.5,2\n05/04/2020,2.5,1\n")
    assert "line 2, column 'day'" in (message := run("direction dates.csv x y", code=2))
    assert '--date-order="dmy"' in message


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(_delimited, "_BATCH_BYTES", 20_000)


def test_scores_stream_in_batches_and_keep_the_other_columns(run, small_batches):
    run("fit gauges.csv --save tails.npz")
    scores = pl.read_csv(io.StringIO(run("score tails.npz table.csv")))
    assert scores.select(TABLE.columns).equals(TABLE)
    expected = tc.TailModel.fit(GAUGES).exceedance(TABLE)
    np.testing.assert_array_equal(scores.select("^.*_exceedance$"), expected)
    assert strict_json(run("score tails.npz table.csv --format json"))[-1]["site"] == "south"
    assert "2,000 rows" in run("score tails.npz table.csv --format table")


def test_parquet_is_scored_as_csv_is(run):
    run("fit gauges.csv --save tails.npz")
    TABLE.write_parquet("table.parquet")
    assert run("score tails.npz table.parquet") == run("score tails.npz table.csv")


def test_a_saved_network_fills_gaps_and_names_sources(run):
    run("network gauges.csv --save river.npz")
    (rows := GAUGES.head(5).with_columns(z=None)).write_csv("today.csv")
    scores = pl.read_csv(io.StringIO(run("score river.npz today.csv --quantile 0.9")))
    expected = tc.load("river.npz").predict(rows, quantile=0.9)
    np.testing.assert_array_equal(scores["z_predicted"], expected["z"])
    assert set(scores["y_source"]) <= set("xyz")


def test_a_saved_effect_scores_each_profile(run):
    run(EFFECT, "--save", "effect.npz")
    scores = pl.read_csv(io.StringIO(run("score effect.npz table.csv --quantile 0.999")))
    expected = tc.load("effect.npz").conditional(TABLE, 0.999)
    np.testing.assert_array_equal(scores["effect"], expected.effect)


def test_rows_that_an_effect_cannot_score_are_counted(run, tmp_path, capsys):
    table = TABLE.with_columns(pl.col("site").replace("south", "Süd"))
    tc.tail_effect("y", "lawyer", ["site"], data=table).save("effect.npz")
    (tmp_path / "new.csv").write_text("site\nSu\u0308d\neast\n", "utf-8")
    with warnings.catch_warnings(action="default"):
        assert main(["score", "effect.npz", "new.csv", "--format", "json"]) == 0
    printed = capsys.readouterr()
    assert [row["effect"] is None for row in json.loads(printed.out)] == [False, True]
    assert "No answer for 1 rows" in printed.err


@pytest.mark.parametrize(
    ("failure", "code", "message"),
    [
        (MemoryError(), 2, "too little memory"),
        (OSError(5, "Input/output error"), 2, "Input/output error"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_a_run_that_is_cut_short_ends_without_a_traceback(
    failure, code, message, monkeypatch, capsys
):
    monkeypatch.setattr("tailcausal.cli._commands.run", Mock(side_effect=failure))
    assert main(["fit", "table.csv"]) == code
    printed = capsys.readouterr().err
    assert message in printed
    assert printed.count("\n") == bool(message)


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
def test_a_reader_that_leaves_early_ends_the_command_quietly(run, monkeypatch, capsys):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        assert main(["fit", "gauges.csv"]) == 141
    assert capsys.readouterr().err == ""


def test_an_output_file_survives_a_run_that_fails_midway(run, small_batches, tmp_path):
    run("fit gauges.csv --save tails.npz")
    (tmp_path / "late.csv").write_text(GAUGES.write_csv() + "1,approx. 50,3\n")
    (tmp_path / "out.csv").write_text("old")
    before = set(tmp_path.iterdir())
    assert "line 2002, column 'y'" in run("score tails.npz late.csv --output out.csv", code=2)
    assert (tmp_path / "out.csv").read_text() == "old"
    assert set(tmp_path.iterdir()) == before


def test_a_row_of_totals_is_not_scored(run, tmp_path):
    run("fit gauges.csv --save tails.npz")
    (tmp_path / "sums.csv").write_text("day,x,y,z\nMon,1,2,3\nTue,4,5,6\nTotal,5,7,9\n\n")
    assert "line 4 looks like a row of totals" in run("score tails.npz sums.csv", code=2)
    assert run("score tails.npz sums.csv --footer 1").count("\n") == 3


def test_names_from_a_file_stay_text(run):
    names = {"x": "=1+1", "y": "@a $\\frac$ <b>", "z": "-2+3"}
    GAUGES.rename(names).with_columns(note=pl.lit("+cmd")).write_csv("live.csv")
    GAUGES.rename(names).write_csv("nodes.csv")
    printed = run("network nodes.csv --format csv --plot tree.svg --save river.npz")
    printed += run("direction nodes.csv --format csv --plot screen.svg")
    printed += run("score river.npz live.csv")
    texts = {cell for row in csv.reader(io.StringIO(printed)) for cell in row}
    assert {"'=1+1", "'-2+3", "'+cmd"} <= texts
    for cell in texts:
        assert not cell.startswith(tuple("=+-@")) or np.isfinite(float(cell))


@pytest.mark.parametrize("command", ["direction", "effect", "network", "fit", "score"])
def test_help_has_an_example(run, command):
    assert f"examples:\n  tailcausal {command} " in run(f"{command} --help")


def test_a_pipeline_reads_standard_input_and_prints_nothing_else():
    done = subprocess.run(
        [sys.executable, "-m", "tailcausal", "network", "-", "--format", "json"],
        input=GAUGES.write_csv(),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert strict_json(done.stdout)["edges"] == [["x", "y"], ["y", "z"]]


@pytest.mark.parametrize(
    ("command", "file", "options", "expected"),
    [
        ("direction", "rain/Y643401001.csv", "rain_mm flow_mm", "precedes"),
        ("direction", "finance/swiss_returns.csv", "--tail both", "novartis"),
        (
            "effect",
            "claims/ausautoBI8999.csv.gz",
            "--outcome AggClaim --treatment Legal --covariates AccMth InjNb InjType1",
            "27,037",
        ),
        (
            "effect",
            "claims/dataCar.csv.gz",
            "--outcome claimcst0 --treatment gender --treated M",
            "M",
        ),
        ("network", "rivers/danube.csv", "", "30 edges"),
        ("network", "rivers/middle_colorado.csv", "", "edges"),
        ("fit", "rain/J421191001.csv", "--period 10", "years"),
    ],
)
def test_the_public_data(command, file, options, expected, capsys):
    assert main([command, str(real_data(file)), *options.split()]) == 0
    assert expected in " ".join(capsys.readouterr().out.split())
