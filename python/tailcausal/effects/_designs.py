"""Simulated studies whose true effects are known."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tailcausal._core import effects as core
from tailcausal._input import options
from tailcausal._result import Result, Summary
from tailcausal._types import Floats, Seed
from tailcausal.effects._levels import read_levels, unwrapped

_NODES = 96
type _Arm = tuple[float, float, float]
"""A factor on the scale, the family's shape parameter at x = 0, and the slope of that in x."""


class _Design(NamedTuple):
    """An outcome: its arm's factor, times a growth in x, times a member of a family."""

    family: str
    growth: str
    control: _Arm
    treated: _Arm
    slopes: tuple[tuple[float, float], ...] = ()
    """Of each normal covariate, in x and in the log odds of treatment. With none, x is uniform."""

    def survival(self, y: Floats, treated: bool) -> Floats:
        """Return the chance of passing each y, if everyone were in one arm."""
        from scipy import special

        x, weights = _quadrature(self.slopes)
        factor, start, slope = self.treated if treated else self.control
        growth = {"constant": np.ones_like(x), "linear": 1 + x, "exponential": np.exp(x)}[
            self.growth
        ]
        z, shape = y[..., None] / (factor * growth), start + slope * x
        positive = np.maximum(z, 1e-60)
        match self.family:
            case "student":
                chances = special.stdtr(shape, -z)
            case "normal":
                chances = special.ndtr(-z)
            case "frechet":
                chances = -np.expm1(-(positive**-shape))
            case "lomax":
                chances = (1 + positive) ** -shape
            case _:
                chances = np.exp(-(positive**shape))
        return np.asarray(chances @ weights / weights.sum())


# A generalized Pareto variable of shape s and scale 1 is a Lomax variable of index 1 / s, over s.
_DESIGNS = {
    "H1": _Design("student", "linear", (1, 3, 0), (5, 3, 0)),
    "H2": _Design("frechet", "exponential", (1, 3, 0), (1, 2, 0)),
    "H3": _Design("lomax", "constant", (1, 1.75, 5), (2, 1.75, 1)),
    "L1": _Design("normal", "linear", (1, 0, 0), (5, 0, 0)),
    "L2": _Design("weibull", "exponential", (0.5, 1, 0), (1, 1, 0)),
    "L3": _Design("weibull", "constant", (1, 3, 2), (2, 2, 1)),
    "G": _Design("lomax", "linear", (1 / 0.1, 1 / 0.1, 0), (1 / 0.6, 1 / 0.6, 0)),
    "C5": _Design(
        "lomax",
        "exponential",
        (1 / 0.25, 1 / 0.25, 0),
        (1.5 / 0.35, 1 / 0.35, 0),
        ((0.4, 0.8), (0.3, 0.6), (-0.2, -0.5), (0.0, 0.4), (0.2, 0.0)),
    ),
}


@cache
def _quadrature(slopes: tuple[tuple[float, float], ...]) -> tuple[Floats, Floats]:
    """Return the nodes and weights that integrate over x."""
    if slopes:
        nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
        return nodes * np.linalg.norm([on_x for on_x, _ in slopes]), weights
    nodes, weights = np.polynomial.legendre.leggauss(_NODES)
    return (nodes + 1) / 2, weights


class TreatmentDesign(Result):
    """Rows drawn from a design, and the truth about it.

    Attributes
    ----------
    name : str
    data : dict of numpy.ndarray
        The outcome ``y``, the arm ``d``, and the covariates.
    covariates : tuple of str
        ``x``, or in design C5 ``x1`` to ``x5``.
    propensity : numpy.ndarray
        Each row's true chance of being treated.
    """

    name: str
    data: dict[str, Any]
    covariates: tuple[str, ...]
    propensity: Floats

    def quantile(self, quantile: Any, *, treated: bool) -> Any:
        """Return the true quantile, or a list of them, if everyone were treated or no one were."""
        levels = read_levels(quantile)
        design, treated = _DESIGNS[self.name], options.flag(treated, "treated")
        # Bisection in asinh(y) spans every sign and size of outcome.
        low, high = np.full(levels.shape, -40.0), np.full(levels.shape, 40.0)
        for _ in range(56):
            middle = (low + high) / 2
            is_short = design.survival(np.asarray(np.sinh(middle)), treated) > 1 - levels
            low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
        return unwrapped(np.asarray(np.sinh(high)))

    def effect(self, quantile: Any) -> Any:
        """Return the true effect at a level, or at a list of them."""
        return self.quantile(quantile, treated=True) - self.quantile(quantile, treated=False)

    def _summary(self) -> Summary:
        levels = [0.5, 0.9, 0.99, 0.999, 0.9999]
        facts = {"columns": tuple(self.data), "treated": int(self.data["d"].sum())}
        headline = f"{len(self.propensity):,} rows from design {self.name}, and its true effects."
        return Summary(headline, facts, {"quantile": levels, "effect": self.effect(levels)})


def treatment_design(name: str = "H1", n: int = 1000, *, rng: Seed = None) -> TreatmentDesign:
    """Draw a confounded study whose true quantile effects are known.

    Except in C5, ``x`` is uniform on (0, 1) and the chance of treatment is ``0.25 + x^2 / 2``.

    | Name | If treated           | If not                 |
    |------|----------------------|------------------------|
    | H1   | 5 (1 + x) Student(3) | (1 + x) Student(3)     |
    | H2   | exp(x) Frechet(2)    | exp(x) Frechet(3)      |
    | H3   | 2 Lomax(1.75 + x)    | Lomax(1.75 + 5 x)      |
    | L1   | 5 (1 + x) Normal     | (1 + x) Normal         |
    | L2   | exp(x) Exponential   | exp(x) Exponential / 2 |
    | L3   | 2 Weibull(2 + x)     | Weibull(3 + 2 x)       |
    | G    | (1 + x) GPD(0.6)     | (1 + x) GPD(0.1)       |
    | C5   | 1.5 exp(x) GPD(0.35) | exp(x) GPD(0.25)       |

    C5 has five standard normal covariates. Its ``x`` is their product with (0.4, 0.3, -0.2, 0,
    0.2), and its log odds of treatment their product with (0.8, 0.6, -0.5, 0.4, 0).

    Parameters
    ----------
    name : str
    n : int
        The number of rows.
    rng : int, numpy.random.Generator or None

    Returns
    -------
    TreatmentDesign

    References
    ----------
    Li and Castro-Camilo (2026), "Tail-calibrated estimation of extreme quantile treatment
    effects", arXiv:2603.23309, for designs H1 to L3.

    Examples
    --------
    >>> design = tc.simulate.treatment_design("L2", 500, rng=0)
    >>> list(design.data), round(design.effect(0.99), 2)
    (['y', 'd', 'x'], 4.36)
    """
    design = _DESIGNS[options.choice(name, "name", _DESIGNS)]
    y, d, propensity, columns = core.draw_design(
        design, options.whole(n, "n", 1), options.seed(rng)
    )
    names = tuple(f"x{place + 1}" for place in range(len(design.slopes))) or ("x",)
    data = {"y": y, "d": d, **dict(zip(names, columns, strict=True))}
    return TreatmentDesign(name, data, names, propensity)
