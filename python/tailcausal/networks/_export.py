"""A network for other programs."""

from typing import TYPE_CHECKING, Any

from tailcausal._errors import require_extra

if TYPE_CHECKING:
    import networkx

    from tailcausal.networks._network import MaxLinearNetwork

_DOT_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "\r": r"\r", "&": "&amp;"})


def to_networkx(network: MaxLinearNetwork) -> networkx.DiGraph[Any]:
    """Return the graph with its scales, weights and any support as attributes."""
    require_extra("plot", "networkx")
    import networkx

    graph: networkx.DiGraph[Any] = networkx.DiGraph(alpha=network.alpha)
    scales = ({"scale": scale} for scale in network.scales.tolist())
    graph.add_nodes_from(zip(network.names, scales, strict=True))
    columns = network._records()
    sources, targets = columns.pop("source"), columns.pop("target")
    attributes = (
        dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    )
    graph.add_edges_from(zip(sources, targets, attributes, strict=True))
    return graph


def to_dot(network: MaxLinearNetwork) -> str:
    """Return the graph as DOT. Names are quoted, so none can become an attribute or markup."""
    quoted = {name: f'"{str(name).translate(_DOT_ESCAPES)}"' for name in network.names}
    weighted = zip(network.edges, network.edge_weights.tolist(), strict=True)
    edges = [f'{quoted[a]} -> {quoted[b]} [label="{weight:.4g}"]' for (a, b), weight in weighted]
    return "\n".join(["digraph {", *(f"  {line};" for line in [*quoted.values(), *edges]), "}"])
