"""A tail effect in words."""

from typing import TYPE_CHECKING

import numpy as np

from tailcausal._result import Summary, show
from tailcausal.effects._levels import in_words
from tailcausal.effects._setting import METHODS

if TYPE_CHECKING:
    from tailcausal.effects._effect import TailEffect


def describe(result: TailEffect) -> Summary:
    """Return a sentence for one level, and a table for a list of them."""
    arms = f"{result.treatment} {result.treated!r} in place of {result.control!r}"
    among = "" if result.target == "all" else f" among the {result.target} rows"
    facts: dict[str, object] = {
        "rows": f"{result.n:,}: {result.n_treated:,} treated, {result.n_control:,} control",
        "adjusted for": result.covariates or "nothing",
    }
    if result.method != METHODS[0]:
        facts["method"] = result.method
    notes = [*result._refusal_notes(), *result.notes]
    if np.ndim(result.quantile):
        table = result._columns("quantile", "effect", "low", "high")
        table["quantile"] = [f"{level:.12g}" for level in table["quantile"]]
        table |= {"treated": result.treated_quantile, "control": result.control_quantile}
        headline = (
            f"The effect of {arms} on the quantiles of {result.outcome}{among}, with "
            f"{result.confidence_level * 100:g}% limits."
        )
        return Summary(headline, facts, table | {"extrapolated": result.extrapolated}, notes)
    headline = (
        f"At {in_words(result.quantile)}, {arms} moves {result.outcome}{among} by "
        f"{'+' if result.effect > 0 else ''}{show(result.effect)}{result._interval_in_words()}."
    )
    if not result._refusal and result.low <= 0 <= result.high and result.low < result.high:
        headline += " The data are also consistent with no effect."
    facts = {
        f"{result.quantile:.12g} quantile if {result.treated!r}": result.treated_quantile,
        f"{result.quantile:.12g} quantile if {result.control!r}": result.control_quantile,
        "extrapolated": "yes, the level is beyond the data" if result.extrapolated else "no",
    } | facts
    return Summary(headline, facts, notes=notes)
