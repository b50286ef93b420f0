"""Tropical algebra beside tropical-gemm, SciPy and NumPy."""

import ctypes
import json
import subprocess
from functools import cache, partial

import numpy as np
from scipy.sparse.csgraph import floyd_warshall

import tailcausal as tc
from benches.harness import Line, close


def random(*shape, dtype=float):
    return np.random.default_rng(shape).random(shape).astype(dtype)


@cache
def gemm_library():
    """Build the peer. Call this before timing it, or the build counts as its first run."""
    command = "cargo build --release --locked -p tailcausal-core --example gemm_peer"
    output = subprocess.check_output([*command.split(), "--message-format=json"], text=True)
    built = [step for step in map(json.loads, output.splitlines()) if "filenames" in step]
    return ctypes.CDLL(built[-1]["filenames"][0])


def gemm(a, b, semiring="max-plus"):
    a, b = np.ascontiguousarray(a), np.ascontiguousarray(b, a.dtype)
    (rows, inner), columns = a.shape, b.shape[1]
    assert len(b) == inner
    cells = np.empty((rows, columns), a.dtype)
    function = gemm_library()[f"{semiring.replace('-', '_')}_{a.dtype}"]
    function(a.ctypes, b.ctypes, cells.ctypes, *map(ctypes.c_size_t, (rows, inner, columns)))
    return cells


def product(side, dtype, semiring):
    gemm_library()
    a = random(side, side, dtype=dtype)
    b = a[::-1].copy()
    name = f"tropical.matmul, {semiring}, {side} x {side}, {a.dtype}"
    ours = partial(tc.tropical.matmul, a, b, semiring=semiring)
    return Line(name, ours, {"tropical-gemm": partial(gemm, a, b, semiring)})


def star(is_sparse):
    if is_sparse:
        weights = tc.simulate.random_network(1024, kind="dag", rng=0).weights
        lengths = np.where(weights > 0, weights, np.inf)
    else:
        lengths = 0.01 + random(1024, 1024)
    name = f"tropical.kleene_star, d = 1,024, {'a sparse DAG' if is_sparse else 'dense'}"
    peers = {"scipy floyd_warshall": partial(floyd_warshall, lengths)}
    ours = partial(tc.tropical.kleene_star, -lengths)
    return Line(name, ours, peers, lambda a, b: np.allclose(-a, b), 30 if is_sparse else 8)


def numpy_power(a):
    for _ in range(4):
        a = gemm(a, a)
    return a


def numpy_eigen(a):
    side = len(a)
    walks = np.zeros((side + 1, side))
    for length in range(side):
        walks[length + 1] = (walks[length, :, None] + a).max(axis=0)
    value = ((walks[-1] - walks[:-1]) / np.arange(side, 0, -1)[:, None]).min(axis=0).max()
    paths = a - value
    for via in range(side):
        np.maximum(paths, paths[:, via, None] + paths[via], out=paths)
    vector = paths[:, np.argmax(paths.diagonal() > -1e-9)]
    return np.append(value, vector - vector.max())


def numpy_solve(a, b):
    return -gemm(np.ascontiguousarray(a.T), -b)


def numpy_project(generators, points):
    return gemm(-gemm(-points, np.ascontiguousarray(generators.T)), generators)


def numpy_contains(generators, points):
    return (numpy_project(generators, points) >= points - 1e-9).all(axis=1)


OTHERS = {
    "power": (lambda a, _: tc.tropical.power(a, 16), lambda a, _: numpy_power(a)),
    "eigen": (lambda a, _: np.hstack([*tc.tropical.eigen(a)]), lambda a, _: numpy_eigen(a)),
    "solve": (tc.tropical.solve, numpy_solve),
    "project": (tc.tropical.project, numpy_project),
    "contains": (tc.tropical.contains, numpy_contains),
}


def other(name, side):
    gemm_library()
    a = random(side, side)
    ours, theirs = (partial(function, a, a[::-1] ** 2) for function in OTHERS[name])
    peer = "NumPy" if name == "eigen" else "tropical-gemm"
    return Line(f"tropical.{name}, {side} x {side}", ours, {peer: theirs}, close(1e-6, 1e-6))


TARGETS = [
    *(
        partial(product, side, dtype, semiring)
        for side in (256, 1024)
        for dtype in (np.float64, np.float32)
        for semiring in ("max-plus", "max-times")
    ),
    *(partial(star, is_sparse) for is_sparse in (False, True)),
    *(partial(other, name, side) for name in OTHERS for side in (64, 512)),
]
WORKLOADS = []
THREADED = {"tropical.matmul": lambda: partial(tc.tropical.matmul, *random(2, 1800, 1800))}
