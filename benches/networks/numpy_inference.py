"""A network's answers in vectorised NumPy. Where it pays, they follow the edges one by one."""

import networkx as nx
import numpy as np

from tailcausal.networks._parts import RECORD


class Network:
    """What can be prepared once, outside the timing."""

    def __init__(self, network):
        self.weights, self.scales, self.alpha = network.weights, network.scales, network.alpha
        self.graph = nx.from_numpy_array(self.weights, create_using=nx.DiGraph)
        self.order = list(nx.topological_sort(self.graph))
        self.steps = [(i, j, self.weights[i, j]) for j in self.order for i in self.graph.pred[j]]
        self.slack = np.exp(-max(1e-9, 3 * network.noise))
        self.paths = self.star()
        calibration = network._calibrated()._parameters.calibration
        self.records = None if calibration is None else calibration.view(RECORD)[:, 0]

    def spread(self, values, steps=None):
        """Turn sources into nodes in place, with a row per node."""
        for i, j, weight in steps or self.steps:
            np.maximum(values[j], values[i] * weight, out=values[j])
        return values

    def star(self):
        return self.spread(np.eye(len(self.weights))).T

    def bounds(self, columns):
        bounds = np.where(columns > 0, columns, np.inf)
        for i, j, weight in reversed(self.steps):
            np.minimum(bounds[i], bounds[j] / weight, out=bounds[i])
        return bounds

    def sources(self, n, random, rates=0.0):
        exponentials = random.standard_exponential((len(self.scales), n)) + rates
        return self.scales[:, None] * exponentials ** (-1 / self.alpha)

    def sample(self, n):
        return self.spread(self.sources(n, np.random.default_rng(0))).T

    def candidates(self, event):
        """Return the bounds, the rates and each block's sources, for an event of the model."""
        seen = np.flatnonzero(event > 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            bounds = (event[seen] / self.paths[:, seen]).min(axis=1)
            hits = bounds[:, None] * self.paths[:, seen] >= event[seen] * self.slack
        counts = hits.T.astype(np.float32) @ hits
        sizes = counts.diagonal()
        hits = hits[:, ~((counts == sizes) & (sizes < sizes[:, None])).any(axis=1)]
        blocks = np.unique(hits.T.astype(np.float32) @ hits > 0, axis=0)
        members = [np.flatnonzero(hits[:, block].all(axis=1)) for block in blocks]
        return bounds, (self.scales / bounds) ** self.alpha, members

    def sources_given(self, event, n):
        random = np.random.default_rng(0)
        bounds, rates, blocks = self.candidates(event)
        sources = self.sources(n, random, rates[:, None])
        for members in blocks:
            totals = rates[members].cumsum()
            chosen = members[totals.searchsorted(random.random(n) * totals[-1])]
            sources[chosen, np.arange(n)] = bounds[chosen]
        return sources

    def sample_given(self, event, n):
        return self.spread(self.sources_given(event, n)).T

    def counterfactual(self, event, node, value, n):
        sources = self.sources_given(event, n)
        sources[node] = value
        return self.spread(sources, [step for step in self.steps if step[1] != node]).T

    def cause_probabilities(self, event):
        _, rates, blocks = self.candidates(event)
        probabilities = np.zeros(len(rates))
        for members in blocks:
            probabilities[members] = rates[members] / rates[members].sum()
        return probabilities

    def predict_by_sampling(self, rows):
        return np.array([np.median(self.sample_given(row, 1000), axis=0) for row in rows])

    def explain(self, rows):
        """Name the sources that are certain. Weighing rivals cannot be vectorised."""
        columns = np.ascontiguousarray(rows.T, float)
        projected, is_seen = self.bounds(columns), columns > 0
        sources = np.empty(columns.shape, np.int16)
        for node in self.order:
            sources[node], needed = node, projected[node] * self.slack
            for parent in self.graph.pred[node]:
                offer = projected[parent] * self.weights[parent, node]
                np.copyto(sources[node], sources[parent], where=offer >= needed)
                np.maximum(needed, offer, out=needed)
        return np.where(is_seen, sources, np.nan).T

    def explain_by_matrix(self, rows):
        """The same from the matrix of heaviest paths, as the method is usually written."""
        columns, reached = np.ascontiguousarray(rows.T), self.paths > 0
        sources = np.full(columns.shape, np.nan, np.float32)
        for source in reversed(self.order):
            nodes = np.flatnonzero(reached[source])
            limits = columns[nodes] / self.paths[source, nodes, None]
            hits = limits.min(axis=0) >= limits * self.slack
            sources[nodes] = np.where(hits & hits[nodes == source], source, sources[nodes])
        return sources.T

    def sample_given_by_matrix(self, event, n):
        sources = self.sources_given(event, n)
        return np.column_stack([(sources * path[:, None]).max(axis=0) for path in self.paths.T])

    def cdf(self, rows):
        bounds = self.bounds(np.ascontiguousarray(rows.T, float))
        chances = np.exp(-((self.scales[:, None] / bounds) ** self.alpha).sum(axis=0))
        return np.where((rows <= 0).any(axis=1), 0, chances)

    def marginal_scales(self):
        return ((self.scales[:, None] * self.star()) ** self.alpha).sum(axis=0) ** (1 / self.alpha)

    def shares(self):
        powers = (self.scales[:, None] * self.star()) ** self.alpha
        return powers / powers.sum(axis=0)

    def tail_dependence(self):
        shares = self.shares()
        return np.array(
            [np.minimum(shares[own > 0], own[own > 0, None]).sum(0) for own in shares.T]
        )

    def tail_dependence_function(self, rows):
        with np.errstate(divide="ignore"):
            bounds = self.bounds(self.marginal_scales()[:, None] * rows.T ** (-1 / self.alpha))
        return ((self.scales[:, None] / bounds) ** self.alpha).sum(axis=0)

    def minimal_edges(self):
        paths = self.star() - np.eye(len(self.weights))
        return sorted((i, j) for i, j, c in self.steps if c > (paths[i] * paths[:, j]).max() + 1e-9)

    def _regress(self, node, floor, cap, is_loose):
        """Return the medians, largenesses and doubts that these messages give a node."""
        has_floor, has_cap = floor[0] == floor[0], cap[0] == cap[0]
        case = np.where(has_cap, 1 + 2 * has_floor + is_loose, 0)
        x, y = np.where(has_floor, floor[0], cap[0]), np.where(has_cap, cap[0], floor[0])
        largeness, median, spread, error = np.maximum(floor[1], cap[1]), 0, 0, 0
        for fits, share in zip(
            self.records[node]["regressions"].T, (1 - largeness, largeness), strict=True
        ):
            (a, b), own = fits["slopes"].T[:, case], fits["spread"][case]
            beyond = np.maximum(x - fits["reach"][case], 0)
            median += share * (
                fits["intercept"][case] + a * (x - beyond) + b * (y - beyond) + beyond
            )
            a, b = a + b * ~has_cap, b + a * ~has_floor
            widened = np.sqrt(own**2 + a**2 * floor[2] + b**2 * cap[2])
            spread += share * widened
            error += share * widened / own * fits["errors"][case, 10]
        return np.array([median, largeness, np.nan_to_num(spread**2)]), error

    def predict(self, rows):
        """Return a fitted network's medians, for rows with no dry reading."""
        logs, steps = np.log(rows.T, dtype=float), np.log(self.weights + (self.weights == 0))
        floor, low, high = self.records["floor"][:, None], *self.records["large"].T[..., None]
        seen = np.maximum(logs, floor)
        largeness = np.nan_to_num(np.clip((seen - low) / (high - low), 0, 1))
        downward = np.stack([seen, largeness, np.zeros_like(seen)], axis=1)
        upward, floors, medians = downward.copy(), {}, logs.copy()

        def merged(offers, sign, count):
            best = np.array([[np.nan], [0], [0], [0]]).repeat(count, axis=1)
            for value, largeness, *rest in offers:
                is_better = (sign * value > sign * best[0]) | np.isnan(best[0])
                best[[0, 2, 3]] = np.where(is_better, [value, *rest], best[[0, 2, 3]])
                best[1] = np.maximum(best[1], largeness)
            return best

        def caps(node, gaps):
            for child in self.graph.succ[node]:
                value, *rest = upward[child][:, gaps]
                rivals = (k for k in self.graph.pred[child] if k != node)
                needed = value + np.log(self.slack)
                loose = sum(
                    (downward[k, 0, gaps] + steps[k, child] > needed for k in rivals), 0 * gaps
                )
                yield value - steps[node, child], *rest, loose > 0

        for node in self.order:
            gaps = np.flatnonzero(np.isnan(logs[node]))
            messages = ((downward[k][:, gaps], steps[k, node]) for k in self.graph.pred[node])
            offers = ((sent[0] + step, *sent[1:], 0 * gaps) for sent, step in messages)
            floors[node], nothing = merged(offers, 1, len(gaps)), merged((), 1, len(gaps))
            downward[node][:, gaps] = self._regress(node, floors[node], nothing, False)[0]
        for node in reversed(self.order):
            gaps = np.flatnonzero(np.isnan(logs[node]))
            cap, nothing = merged(caps(node, gaps), -1, len(gaps)), merged((), 1, len(gaps))
            upward[node][:, gaps] = self._regress(node, nothing, cap, cap[3] > 0)[0]
            (median, *_), error = self._regress(node, floors[node], cap, cap[3] > 0)
            points, quantiles = np.arange(64) / 4 - 2.5, self.records["quantiles"][node]
            usual = np.interp(-np.log(np.log(2)), points, quantiles)
            medians[node, gaps] = np.nan_to_num(median + error, nan=usual)
        return np.exp(medians.T)
