from tailcausal._types import Floats

__all__ = ["fit_peaks", "return_levels"]

type _Parameters = tuple[float, float, list[list[float]], float]

def fit_peaks(
    values: Floats, rows: int, threshold: float, penalized: bool
) -> tuple[Floats, _Parameters]: ...
def return_levels(
    parameters: _Parameters,
    threshold: float,
    counts: tuple[int, int],
    periods: Floats,
    critical: float,
) -> Floats: ...
