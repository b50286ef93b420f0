"""A network in words."""

from typing import TYPE_CHECKING

from tailcausal._errors import listing
from tailcausal._result import Summary
from tailcausal.networks._fitting import FEW_ROWS

if TYPE_CHECKING:
    from tailcausal.networks._network import MaxLinearNetwork

_ORIGINS = {
    "pooled": "learned by the pooled score",
    "qtree": "learned by QTree",
    "qtree-auto": "learned by auto-tuned QTree",
    "correlation": "learned from correlations",
    "dag": "learned as a DAG",
    "given": "fitted on a given graph",
}
METHODS = tuple(_ORIGINS)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(network: MaxLinearNetwork) -> Summary:
    """Return what a network prints."""
    edges, fit = network.edges, network._fit
    size = f"{_count(len(network.names), 'node')} and {_count(len(edges), 'edge')}"
    headline = f"A max-linear network of {size}"
    facts: dict[str, object] = {"tail index": network.alpha}
    notes = [f"{name} is held at {value:g}." for name, value in network.held.items()]
    if fit is not None:
        headline += f", {_ORIGINS[fit.method]} ({fit.n:,} rows)"
        facts |= {"noise": network.noise, "scale": network.scale}
        optional = {"level": fit.level, "dry readings": fit.n_floored, "failed fits": fit.n_failed}
        facts |= {name: value for name, value in optional.items() if value}
    if fit is not None and fit.method != "given" and not network.held:
        notes += _remarks(network, fit.method, fit.n)
    return Summary(f"{headline}.", facts, network._records() if edges else {}, notes)


def _remarks(network: MaxLinearNetwork, method: str, rows: int) -> list[str]:
    edges, notes = network.edges, []
    sources = {source for source, _ in edges}
    roots = [name for name in network.names if name not in sources]
    if not edges:
        notes.append("No two columns that may be joined show dependence in their tails.")
    elif method != "dag" and len(roots) > 1:
        notes.append(
            f"There are {len(roots)} separate trees, which end at {listing(roots)}: no allowed "
            "edge that would join them shows dependence in the tails."
        )
    if edges and rows < FEW_ROWS:
        where = "" if network.support is not None else ", from tailcausal.networks.edge_support,"
        notes.append(
            f"So few rows give a shaky graph. An edge's support{where} is the share of resamples "
            "that find it again."
        )
    return notes
