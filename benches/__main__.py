"""Time tailcausal beside its peers: ``python -m benches [SUBJECT ...] [-k TEXT]``."""

import argparse
import os
import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benches.harness import Line, Workload

SUBJECTS = ("margins", "direction", "effects", "networks", "tropical", "scoring", "commands")
THREAD_SETTINGS = (
    "TAILCAUSAL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
)


def sweep(workload: Workload, most_rows: float) -> Iterator[Line]:
    import numpy as np

    from benches.harness import Case, Line, reshape

    def line(variant: str, columns: dict, size: int) -> Line:
        table = columns
        if workload.matrix:
            table = np.column_stack(list(columns.values()))
            table = np.hstack([table, table])[:, : len(columns)] if variant == "strided" else table
        own = import_module(variant).DataFrame(columns) if variant in workload.containers else table
        timed = workload.peers if size <= (workload.peer_rows or size) else {}
        peers = {name: partial(peer, table) for name, peer in timed.items()}
        name = f"{workload.name}, n = {size:,}, {variant}"
        ours, case = partial(workload.ours, own), Case(workload.name, size, variant)
        return Line(name, ours, peers, workload.agree, workload.goal, case=case)

    # A tenth of the largest size shows how time and memory grow.
    tenth = [size // 10 for size in workload.sizes[-1:] if size >= 10**6]
    for size in sorted(size for size in {*workload.sizes, *tenth} if size <= most_rows):
        columns = workload.make(size, np.random.default_rng(size))
        yield line("random", columns, size)
        if size == workload.sizes[:2][-1]:
            yield from (line(container, columns, size) for container in workload.containers)
            for kind in workload.kinds:
                yield line(kind, reshape(columns, kind, workload.varied), size)


def lines(subject: str, arguments: argparse.Namespace) -> Iterator[Line]:
    module = import_module(f"benches.{subject}")
    if arguments.only != "sweep":
        yield from (make() for make in module.TARGETS if arguments.k in _name(make))
    if arguments.only != "targets":
        for workload in module.WORKLOADS:
            if arguments.k in workload.name:
                yield from sweep(workload, arguments.most_rows)


def _name(make: object) -> str:
    return getattr(make, "func", make).__name__


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
    parser.add_argument("subjects", nargs="*", help=", ".join(SUBJECTS))
    parser.add_argument("-k", default="", help="only targets and workloads with this in their name")
    parser.add_argument("--only", choices=["targets", "sweep"])
    parser.add_argument("--most-rows", type=float, default=1e7, help="skip larger sweep sizes")
    parser.add_argument("--threads", default="1")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    arguments = parser.parse_args()
    # The libraries read these when they are first imported.
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, arguments.threads))
    from benches import report
    from benches.timing import measure

    timings = []
    for subject in arguments.subjects or SUBJECTS:
        start = len(timings)
        for line in lines(subject, arguments):
            timings.append(measure(line))
            print(*report.line(timings[-1]), sep=" | ", file=sys.stderr, flush=True)
        if arguments.write:
            report.write_section(subject, report.for_manual(timings[start:]))
    print(report.every_line(sorted(timings, key=lambda timing: timing.ratio or float("inf"))))


if __name__ == "__main__":
    main()
