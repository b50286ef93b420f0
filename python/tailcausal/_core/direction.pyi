from collections.abc import Sequence
from typing import Any, Protocol, TypedDict, final, type_check_only

from tailcausal._types import Floats

__all__ = [
    "TailSample",
    "adjusted_tails",
    "block_bootstrap",
    "both_ways",
    "causal_order",
    "ctc",
    "ctc_matrix",
    "default_k",
    "lag_profile",
    "linear_scm",
    "lingam",
    "ranked_tails",
    "rolling",
    "screen",
    "verdict",
    "wrong_calls",
]

type _Found = tuple[float, float, int, int]
type _Settings = tuple[int | None, str, str]

@type_check_only
class _Options(Protocol):
    @property
    def tail(self) -> str: ...
    @property
    def k(self) -> int | None: ...
    @property
    def lag(self) -> int | None: ...
    @property
    def ordered(self) -> bool: ...
    @property
    def alpha(self) -> float: ...
    @property
    def critical_z(self) -> float: ...

@type_check_only
class _Report(TypedDict):
    finding: int
    subject: int | None
    coefficients: list[float]
    z: float
    rows: int
    k: int
    lag: int
    led: bool
    statistics: dict[str, Any]
    ks: list[int]
    by_k: list[list[float]]
    errors: list[list[float]]
    by_lag: list[list[float]]

@final
class TailSample:
    @property
    def rows(self) -> int: ...
    @property
    def k(self) -> int: ...
    @property
    def extremes(self) -> list[int]: ...
    @property
    def most_tied(self) -> list[int]: ...
    @property
    def coefficients(self) -> list[float]: ...
    def test(self, resamples: int, seed: int, level: float) -> tuple[float, float, Floats]: ...

def default_k(rows: int) -> int: ...
def ctc(x: Floats, y: Floats, settings: _Settings) -> _Found: ...
def both_ways(x: Floats, y: Floats, settings: _Settings) -> tuple[_Found, _Found]: ...
def verdict(x: Floats, y: Floats, confounders: list[Floats], options: _Options) -> _Report: ...
def screen(columns: list[Floats], options: _Options) -> dict[str, Any]: ...
def ctc_matrix(columns: list[Floats], settings: _Settings) -> tuple[Floats, list[int], int]: ...
def causal_order(
    values: Floats, preference: list[int], antisymmetric: bool
) -> list[tuple[int, float]]: ...
def lag_profile(
    x: Floats, y: Floats, settings: _Settings, max_lag: int
) -> tuple[Floats, list[int], int]: ...
def rolling(x: Floats, y: Floats, settings: _Settings, window: int, step: int) -> Floats: ...
def block_bootstrap(
    x: Floats, y: Floats, settings: _Settings, block: int, resamples: int, seed: int
) -> Floats: ...
def ranked_tails(x: Floats, y: Floats, tail: str, k: int | None) -> TailSample: ...
def adjusted_tails(
    x: Floats, y: Floats, confounders: list[Floats], tail: str, k: int | None, level: float
) -> tuple[TailSample, list[tuple[float, int, float, list[float], float]]]: ...
def lingam(x: Floats, y: Floats) -> tuple[list[float], int]: ...
def linear_scm(
    tail_indices: list[float],
    edges: Sequence[tuple[int, int, float, float | None]],
    noise: str,
    rows: int,
    seed: int,
) -> Floats: ...
def wrong_calls(
    design: tuple[int, str, list[float], float, int], ks: list[int], runs: int, seed: int
) -> list[list[int]]: ...
