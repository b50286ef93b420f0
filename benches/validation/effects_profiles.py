"""Effects at each row's own covariates: ``python -m benches.validation.effects_profiles``."""

import numpy as np
from scipy import stats

import tailcausal as tc
from tailcausal._core import effects as core

NOISES = {
    "Lomax(3)": stats.lomax(3),
    "lognormal": stats.lognorm(1),
    "exponential": stats.expon(),
    "gamma(3)": stats.gamma(3),
    "Fréchet(3)": stats.invweibull(3),
}
LEVEL, SCORED = 0.99, 2000


def scored(noise, n, rng):
    """Return whether each row is beyond the outer profile, is covered, and its error's factor."""
    x = rng.normal(size=(n, 2))
    d, scale = rng.random(n) < 1 / (1 + np.exp(-x[:, 0] / 2)), np.exp(x @ [0.5, 0.2])
    fit = tc.tail_effect(scale * (1 + d / 2) * noise.rvs(n, random_state=rng), d, x, quantile=LEVEL)
    *parts, criticals = fit._estimator.profile("upper")
    outer = core.score_profile(parts, "upper", x[:SCORED], 1 - LEVEL, criticals.tolist())
    found, control = fit.conditional(x[:SCORED]), scale[:SCORED] * noise.ppf(LEVEL)
    is_covered = (found.low <= control / 2) & (control / 2 <= found.high)
    return np.isnan(outer[:, 0]), is_covered, found.control_quantile / control


def main():
    print("| Noise | n | Lower thresholds | No answer | Coverage | Quantile / truth |")
    print("|---|" + "--:|" * 5)
    for name, noise in NOISES.items():
        for n, runs in ((5000, 200), (50_000, 50)):
            rng = np.random.default_rng(0)
            each = zip(*(scored(noise, n, rng) for _ in range(runs)), strict=True)
            is_low, is_covered, factors = map(np.concatenate, each)
            groups = ~is_low, is_low & ~np.isnan(factors)
            coverage = " / ".join(f"{100 * is_covered[rows].mean():.0f}" for rows in groups)
            errors = " / ".join(f"{np.median(factors[rows]):.2f}" for rows in groups)
            shares = f"{groups[1].mean():.1%} | {np.isnan(factors).mean():.1%}"
            print(f"| {name} | {n:,} | {shares} | {coverage} | {errors} |", flush=True)


if __name__ == "__main__":
    main()
