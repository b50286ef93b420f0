"""A verdict in plain words: what was found, why no more can be said, and what would settle it."""

from typing import TYPE_CHECKING

import numpy as np

from tailcausal._errors import listing
from tailcausal.direction._findings import Finding
from tailcausal.direction._pair import EXTREMES, Pair

if TYPE_CHECKING:
    from tailcausal._core.direction import _Report

# {a} is the series that the finding is about, or x, and {b} is the other.
_WORDS = {
    Finding.FEW_ROWS: (
        "Only {rows:,} rows can be used{gaps}, and a verdict needs 100. "
        "A record of a few thousand rows is usually enough to settle it."
    ),
    Finding.CONSTANT: (
        "{a} is constant on the {rows:,} complete rows, so it has no extremes. "
        "Check the column, or use a period in which it varies."
    ),
    Finding.EXPLAINED: (
        "{a} is a linear function of the confounders, so nothing is left of it to test. "
        "Leave out any confounder that was computed from it."
    ),
    Finding.FEW_EXTREMES: (
        "There are too few {extremes} to use k = {k:,} of them: {shortage}. "
        "Use a smaller k, or a longer record."
    ),
    Finding.INDEPENDENT: (
        "The {extremes} of {a} and {b} come together no more than chance allows{within}. "
        "That does not rule out an effect that is weak{unseen}. "
        "A longer record would show a weak one{remedy}."
    ),
    Finding.SYMMETRIC: (
        "The {extremes} of {a} and {b} are linked{within}, but neither clearly carries over more "
        "than the other. A shared driver looks like this, and so does a cause when there are few "
        "separate extreme events ({clusters:,} here). A longer record, finer time steps or a "
        "measured confounder could settle it."
    ),
    Finding.NO_PEAK: (
        "The {extremes} of {a} and {b} line up, but they line up as well when one series is "
        "shifted in time. A shared trend or season does that with no cause at work. Remove it "
        "from both series, or pass it as a confounder, and try again."
    ),
    Finding.SHARED_MEMORY: (
        "The {extremes} of {a} tend to come before those of {b}, but add nothing to what the past "
        "of {b} already shows. A shared driver that {b} remembers for longer would do that, so no "
        "cause is named. Measuring that driver, or using finer time steps, would settle it."
    ),
    Finding.MISFIT: (
        "The {extremes} of {a} carry over to {b} more than the reverse, but not as a direct linear "
        "effect would. A hidden common driver gives this pattern, and so does an effect that is "
        "not linear, so no cause is named. Passing likely drivers as confounders could settle it."
    ),
    Finding.PRECEDES: (
        "The {extremes} of {a} are followed{within} by those of {b}, more than the reverse and "
        "beyond what the past of {b} explains. Order in time is not proof, since a shared driver "
        "that reaches {b} later would look the same. Only a measurement of such a driver, or an "
        "intervention, could rule that out."
    ),
    Finding.CAUSES: (
        "The {extremes} of {a} carry over to {b} more than the reverse, and what {a} leaves "
        "unexplained is unrelated to it, as for a direct cause. The data cannot tell {a} from a "
        "hidden driver that it copies closely. Only a measurement of such a driver, or an "
        "intervention, could rule that out."
    ),
}


def steps_in_words(count: int, step: str | None) -> str:
    """Write a number of time steps, such as "3 days" or "2 steps of 6 hours"."""
    plural = "" if count == 1 else "s"
    if step is not None and step[0].isdigit():
        return f"{count:,} step{plural} of {step}"
    return f"{count:,} {step or 'step'}{plural}"


def _gaps(pair: Pair) -> str:
    columns = zip(pair.names, (pair.x, pair.y, *pair.confounders), strict=True)
    empty = [name for name, values in columns if len(values) and np.isnan(values).all()]
    return f" (there are no values in {listing(empty)})" if empty else ""


def explain(report: _Report, pair: Pair, tail: str) -> str:
    """Say in two or three sentences what a finding means."""
    finding, subject = Finding(report["finding"]), report["subject"]
    a, b = pair.names[:2] if subject != 1 else pair.names[1::-1]
    lag = steps_in_words(report["lag"], pair.step)
    return _WORDS[finding].format(
        a=a,
        b=b,
        rows=report["rows"],
        k=report["k"],
        clusters=report["statistics"].get("clusters", 0),
        extremes=EXTREMES[tail],
        within=f" within {lag}" if report["lag"] else "",
        gaps=_gaps(pair) if finding is Finding.FEW_ROWS else "",
        shortage=f"that needs four times as many rows, and there are {report['rows']:,}"
        if subject is None
        else f"nearly all rows of {a} tie at its least extreme value",
        unseen=" or long delayed" if tail == "both" else ", long delayed or negative",
        remedy=", and max_lag a delayed one"
        if tail == "both"
        else ', max_lag a delayed one, and tail="both" a negative one',
    )
