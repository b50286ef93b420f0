"""A placebo in dated claims: ``python -m benches.validation.effects_dated``."""

import numpy as np

import tailcausal as tc

KINDS = ("independent", "storms", "inflation", "bad years", "rising use", "before and after")
LEVELS, ROWS = [0.9, 0.995], 5000


def claims(kind, years, rng):
    """Return claims on random days, and a treatment that has no effect."""
    day, x = rng.integers(365 * years, size=ROWS), rng.random(ROWS)
    scale, chance = 1.0, 0.25 + x * x / 2
    if kind == "storms":
        storm, is_hit = rng.integers(3 * years, size=ROWS), rng.random(ROWS) < 0.15
        day = np.where(is_hit, rng.integers(365 * years, size=3 * years)[storm], day)
        scale = np.where(is_hit, rng.lognormal(0, 0.5, 3 * years)[storm], 1)
    elif kind == "inflation":
        scale = 1.06 ** (day / 365)
    elif kind != "independent":
        scale = rng.lognormal(0, 0.2, years)[day // 365]
    if kind == "rising use":
        chance = chance + 0.4 * (day / (365 * years) - 0.5)
    elif kind == "before and after":
        chance = day >= 365 * years / 2
    y, d = scale * (1 + x) * rng.pareto(3, ROWS), rng.random(ROWS) < chance
    return {"y": y, "d": d, "x": x, "date": np.datetime64("2001-01-01") + day.astype("m8[D]")}


def placebo(kind, years, runs):
    """Compare the default with clusters of years and with single rows.

    Return the percent of false findings at each level, and the median width of the last level's
    interval over that of single rows.
    """
    rng, found, widths = np.random.default_rng(0), [], []
    for _ in range(runs):
        table = claims(kind, years, rng)
        fits = [
            tc.tail_effect("y", "d", "x", data=table, quantile=LEVELS, clusters=clusters)
            for clusters in (None, table["date"].astype("datetime64[Y]"), False)
        ]
        found.append([(fit.low > 0) | (fit.high < 0) for fit in fits])
        widths.append([fit.high[-1] - fit.low[-1] for fit in fits])
    return 100 * np.mean(found, axis=0), np.median(np.divide(widths, np.array(widths)[:, 2:]), 0)


def main():
    print("| Claims | Years | Default | By year | `clusters=False` |\n|---|--:|--:|--:|--:|")
    for kind in KINDS:
        for years in (5, 10):
            cells = (
                f"{found[0]:.0f} / {found[1]:.0f} ({width:.2f})"
                for found, width in zip(*placebo(kind, years, 500), strict=True)
            )
            print(f"| {kind} | {years} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
