"""Latency, threads, many groups and Dask: ``python -m benches.scale [PART ...]``."""

import math
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np

import tailcausal as tc
from benches import scoring
from benches.timing import best_time


def in_child(threads: int, code: str) -> list[str]:
    """The pool's size is fixed on first use, so each size needs a process."""
    environment = os.environ | {"TAILCAUSAL_NUM_THREADS": str(threads)}
    command = [sys.executable, "-c", f"from benches.scale import *; {code}"]
    return subprocess.check_output(command, env=environment, text=True).splitlines()


def latency() -> None:
    model, seconds = scoring.model(), []
    for row in scoring.draws(100_000, 3):
        start = time.perf_counter()
        model.exceedance(row)
        seconds.append(time.perf_counter() - start)
    median, worst = 1e6 * np.quantile(seconds, [0.5, 0.99])
    print(
        f"| `.exceedance` of one row x 10 | median {median:.1f} µs, 99th percentile {worst:.1f} "
        "µs |"
    )


def time_threaded() -> None:
    for subject in ("direction", "effects", "networks", "tropical", "scoring"):
        for name, prepare in import_module(f"benches.{subject}").THREADED.items():
            call = prepare()
            print(name, min(best_time(call)[0] for _ in range(2)))


def threads() -> None:
    best = defaultdict(lambda: math.inf)
    # Taking turns lets a slow spell of the machine fall on both alike.
    for count in (1, 2, 1, 2):
        for line in in_child(count, "time_threaded()"):
            name, seconds = line.rsplit(maxsplit=1)
            best[name, count] = min(best[name, count], float(seconds))
    for name in dict.fromkeys(name for name, _ in best):
        print(f"| two threads against one: {name} | {best[name, 1] / best[name, 2]:.2f}x |")


def time_python_threads() -> None:
    model, batches = scoring.model(), [scoring.draws(10_000, 4)] * 400
    for count in (1, 2):
        with ThreadPoolExecutor(count) as pool:
            print(
                best_time(lambda: [len(scores) for scores in pool.map(model.exceedance, batches)])[
                    0
                ]
            )


def python_threads() -> None:
    alone, together = map(float, in_child(1, "time_python_threads()"))
    print(f"| two Python threads scoring at once, against one | {alone / together:.2f}x |")


def groups() -> None:
    line = scoring.by_group(10_000)
    (ours, found), (theirs, expected) = map(best_time, [line.ours, *line.peers.values()])
    assert line.agree(found, expected)
    print(
        f"| {line.name}, on two cores | {ours:.1f} s, {theirs / ours:.2f}x pandas `groupby.apply` |"
    )


def dask(rows: int = 2 * 10**8, each: int = 2 * 10**6) -> None:
    import dask.dataframe as dd
    import pandas as pd
    from distributed import Client, LocalCluster

    x, y = np.empty((2, rows))
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, rows, each):
            part, rng = slice(start, start + each), np.random.default_rng(start)
            x[part] = rng.random(each) ** -0.4
            y[part] = 0.5 * x[part] + rng.random(each) ** -0.4
            table = pd.DataFrame({"x": x[part], "y": y[part]})
            table.to_parquet(
                f"{folder}/{start:012}.parquet", compression=None, use_dictionary=False
            )
        workers = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "1GB"}
        with (
            LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **workers) as cluster,
            Client(cluster) as client,
        ):
            seconds, found = best_time(
                lambda: tc.distributed.ctc(dd.read_parquet(folder), "x", "y")
            )
            peak = max(client.run(peak_megabytes).values())
    assert found == tc.direction.ctc(x, y)
    print(
        f"| `distributed.ctc`, {rows:,} rows of Parquet, two 1 GB workers | exact, {seconds:.0f} "
        f"s, {peak:.0f} MB peak per worker |"
    )


def peak_megabytes() -> float:
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1000


PARTS = {part.__name__: part for part in (latency, threads, python_threads, groups, dask)}

if __name__ == "__main__":
    print("| Work | Result |\n|---|---|", flush=True)
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
