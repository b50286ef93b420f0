from tailcausal._types import Floats, Indices

__all__ = ["compare_shapes", "hill", "survival_copula"]

type _Estimate = tuple[float, float, int, int, Indices, Floats]

def hill(values: Floats, tail: str, k: int | None) -> _Estimate: ...
def compare_shapes(
    x: Floats, y: Floats, tail: str, k: int
) -> tuple[float, list[_Estimate], Floats]: ...
def survival_copula(x: Floats, y: Floats, u: Floats, v: Floats, grid: bool) -> Floats: ...
