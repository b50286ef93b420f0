"""How soon Ctrl-C stops each kind of long call: ``python -m benches.interruption``."""

import os
import signal
import threading
import time
from collections.abc import Callable
from functools import partial

import numpy as np

import tailcausal as tc


def pareto(*shape: int) -> np.ndarray:
    return 100 * np.random.default_rng(0).pareto(1, shape)


def groups() -> Callable[[], object]:
    x, y = pareto(2, 400_000)
    data = {"x": x, "y": y, "group": np.arange(400_000) % 4}
    return partial(
        tc.by_group,
        tc.direction.causality_test,
        data,
        "group",
        "x",
        "y",
        k=20_000,
        n_resamples=10**7,
    )


LONG_CALLS: dict[str, Callable[[], Callable[[], object]]] = {
    "causality_test": lambda: partial(
        tc.direction.causality_test, *pareto(2, 10**5), k=20_000, n_resamples=10**7
    ),
    "screen": lambda: partial(tc.direction.screen, pareto(3000, 1000)),
    "learn_tree": lambda: partial(tc.learn_tree, pareto(2000, 3000)),
    "auto-tuned QTree": lambda: partial(tc.learn_tree, pareto(1000, 300), method="qtree-auto"),
    "learn_dag": lambda: partial(tc.learn_dag, pareto(2000, 3000)),
    "tropical.power": lambda: partial(tc.tropical.power, pareto(2500, 2500), 10**6),
    "by_group": groups,
}


def seconds_to_stop(call: Callable[[], object], after: float = 0.3) -> float | None:
    """Send this process Ctrl-C during the call. Return None if the call finished first."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(after, os.kill, (os.getpid(), signal.SIGINT))
    sent = time.perf_counter() + after
    try:
        timer.start()
        call()
        timer.cancel()
    except KeyboardInterrupt:
        return time.perf_counter() - sent
    return None


def large_calls() -> dict[str, Callable[[], object]]:
    x, y = pareto(2, 3 * 10**7)
    return {
        "rank, 3e7 rows": partial(tc.margins.rank, x),
        "causal_direction, 3e7 rows": partial(tc.causal_direction, x, x + y),
        "causality_test, 3e7 rows, k = 1e7": partial(tc.direction.causality_test, x, y, k=10**7),
        "tail_effect, 3e7 rows": partial(tc.tail_effect, x, y > 100, np.cos(x)),
        "TailModel.fit, 3e7 rows": partial(tc.TailModel.fit, x),
    }


if __name__ == "__main__":
    print("| Call | Seconds from Ctrl-C to KeyboardInterrupt |\n|---|--:|")
    calls = {name: prepare() for name, prepare in LONG_CALLS.items()} | large_calls()
    for name, call in calls.items():
        delays = [seconds_to_stop(call, after) for after in (0.2, 0.7)]
        print(f"| {name} | {max(filter(None, delays), default=float('nan')):.2f} |", flush=True)
