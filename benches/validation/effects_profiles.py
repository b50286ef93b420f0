"""Effects at each row's own covariates: ``python -m benches.validation.effects_profiles``."""

import numpy as np
from scipy import stats

import tailcausal as tc

NOISES = {
    "Lomax(3)": stats.lomax(3),
    "lognormal": stats.lognorm(1),
    "exponential": stats.expon(),
    "gamma(3)": stats.gamma(3),
    "Fréchet(3)": stats.invweibull(3),
}
LEVEL, SCORED = 0.99, 2000


def scored(noise, n, rng):
    """Return whether each row is covered, and its control quantile over the truth."""
    x = rng.normal(size=(n, 2))
    d, scale = rng.random(n) < 1 / (1 + np.exp(-x[:, 0] / 2)), np.exp(x @ [0.5, 0.2])
    fit = tc.tail_effect(scale * (1 + d / 2) * noise.rvs(n, random_state=rng), d, x, quantile=LEVEL)
    found, control = fit.conditional(x[:SCORED]), scale[:SCORED] * noise.ppf(LEVEL)
    is_covered = (found.low <= control / 2) & (control / 2 <= found.high)
    return is_covered, found.control_quantile / control


def main():
    print("| Noise | n | No answer | Coverage | Quantile / truth |")
    print("|---|" + "--:|" * 4)
    for name, noise in NOISES.items():
        for n, runs in ((5000, 200), (50_000, 50)):
            rng = np.random.default_rng(0)
            each = zip(*(scored(noise, n, rng) for _ in range(runs)), strict=True)
            is_covered, factors = map(np.concatenate, each)
            answered = ~np.isnan(factors)
            shares = f"{1 - answered.mean():.1%} | {is_covered[answered].mean():.0%}"
            print(f"| {name} | {n:,} | {shares} | {np.nanmedian(factors):.2f} |", flush=True)


if __name__ == "__main__":
    main()
