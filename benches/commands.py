"""The command line, file reading and start-up, each as a whole process where a user sees one."""

import atexit
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl

import tailcausal as tc
from benches.harness import Line

FOLDER = tempfile.TemporaryDirectory()
atexit.register(FOLDER.cleanup)


@cache
def csv_file(rows: int, columns: str) -> Path:
    rng = np.random.default_rng(rows)
    x, noise, more = 100 * rng.pareto(2, (3, rows))
    table = {
        "x": x,
        "y": 0.5 * x + noise,
        "z": 0.5 * x + noise + more,
        "d": rng.integers(2, size=rows),
    }
    path = Path(FOLDER.name, f"{rows}-{columns}.csv")
    pl.DataFrame({name: table[name] for name in columns}).write_csv(path)
    return path


def python(*arguments: object) -> Callable[[], bytes]:
    return partial(subprocess.check_output, [sys.executable, *map(str, arguments)])


def command(*arguments: object) -> Callable[[], bytes]:
    return python("-c", "from tailcausal.cli import main; raise SystemExit(main())", *arguments)


def ignore_answers(ours: object, theirs: object) -> bool:
    return True


def importing() -> Line:
    everything = "import tailcausal as tc; tc.causal_direction, tc.tail_effect, tc.learn_tree"
    peers = {"import numpy": python("-c", "import numpy")}
    return Line(
        "import tailcausal and load the three headline functions",
        python("-c", everything),
        peers,
        ignore_answers,
        1 / 1.5,
    )


def help_text() -> Line:
    peers = {"import numpy": python("-c", "import numpy")}
    return Line("tailcausal --help", command("--help"), peers, ignore_answers, 1 / 2)


def reading(rows: int) -> Line:
    path = csv_file(rows, "xy")
    peers = {"polars.read_csv": partial(pl.read_csv, path)}
    return Line(
        f"read_table, n = {rows:,}",
        partial(tc.read_table, path),
        peers,
        pl.DataFrame.equals,
        goal=0,
    )


# The columns, the arguments, the same call on a frame, and the field to compare.
COMMANDS = {
    "direction": ("xy", "x y", "causal_direction(t['x'].to_numpy(), t['y'].to_numpy())", "ctc_xy"),
    "effect": (
        "xyd",
        "--outcome y --treatment d --covariates x",
        "tail_effect(t['y'], t['d'], t['x'])",
        "effect",
    ),
    "network": ("xyz", "", "learn_tree(t)", "edges"),
}


def whole_command(name: str, rows: int) -> Line:
    columns, arguments, call, field = COMMANDS[name]
    path = csv_file(rows, columns)
    script = f"""import json, sys, polars, tailcausal as tc
t = polars.read_csv(sys.argv[1])
print(json.dumps(tc.{call}.{field}))"""
    return Line(
        f"tailcausal {name}, n = {rows:,}",
        command(name, path, *arguments.split(), "--format", "json"),
        {"a script of polars.read_csv and the call": python("-c", script, path)},
        lambda ours, theirs: json.loads(ours)[field] == json.loads(theirs),
        goal=1 / 1.5,
    )


def score_command(rows: int) -> Line:
    path, model = csv_file(rows, "xy"), Path(FOLDER.name, "model.npz")
    tc.TailModel.fit(pl.read_csv(path, n_rows=10**5)).save(model)
    script = """import sys, polars as pl, tailcausal as tc
t, m = pl.read_csv(sys.argv[2]), tc.load(sys.argv[1])
for score in m.exceedance, m.return_period:
    t = t.hstack(score(t).rename(lambda name: f"{name}_{score.__name__}"))
t.write_csv(sys.stdout.buffer)"""
    peers = {"a script of polars.read_csv and the call": python("-c", script, model, path)}
    return Line(
        f"tailcausal score, n = {rows:,}",
        command("score", model, path),
        peers,
        bytes.__eq__,
        goal=1 / 1.5,
    )


TARGETS = [
    importing,
    help_text,
    *(partial(reading, rows) for rows in (10**3, 10**5, 10**7)),
    *(partial(whole_command, name, rows) for name in COMMANDS for rows in (10**3, 10**5, 10**7)),
    *(partial(score_command, rows) for rows in (10**3, 10**5, 10**7)),
]
WORKLOADS = []
