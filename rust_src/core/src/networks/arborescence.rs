//! The cheapest tree in which every node but the root has one outgoing edge.
//!
//! This is Chu, Liu and Edmonds' algorithm in its O(d²) form for dense costs. Groups of nodes
//! pick their cheapest way out, and picks that close a cycle merge their groups.

use super::Edge;
use crate::runtime::{checkpoint, memory, simd};
use crate::tropical::Real;
use crate::{Error, Result, ensure};

/// The best tree for a row-major matrix of costs, in which NaN or +∞ forbids an edge.
///
/// Without a `root` the best one is found too. The edges come in order of their source. Fails
/// with the nodes that no allowed edge connects.
pub fn arborescence(costs: Vec<f64>, root: Option<usize>) -> Result<Vec<Edge>> {
    let nodes = costs.len().isqrt();
    let edges = forest(costs, root)?;
    if edges.len() + 1 >= nodes {
        return Ok(edges);
    }
    let has_edge = |node: &usize| edges.binary_search_by_key(node, |edge| edge.0).is_ok();
    Err(Error::at(
        "the allowed edges make no tree: at best they end at the separate roots {}. Allow more \
         edges, or leave out the nodes that cannot be reached.",
        Vec::from_iter((0..nodes).filter(|node| !has_edge(node))),
    ))
}

/// The best forest among those with the fewest trees. See [`arborescence`].
pub fn forest(mut costs: Vec<f64>, root: Option<usize>) -> Result<Vec<Edge>> {
    let nodes = costs.len().isqrt();
    ensure!(nodes * nodes == costs.len(), "the costs must be square.");
    ensure!(root.is_none_or(|root| root < nodes), "the root is absent.");
    if nodes < 2 {
        return Ok(Vec::new());
    }
    let is_allowed = price_forbidden_edges(&mut costs, nodes)?;
    let groups = Contraction::new(costs, nodes)?.run()?;
    let root = root.unwrap_or_else(|| best_root(&groups, nodes));
    let mut edges = expand(&groups, root);
    edges.retain(|&(from, to)| is_allowed[from * nodes + to]);
    edges.sort_unstable();
    Ok(edges)
}

/// Makes a forbidden edge dearer than any saving elsewhere, and returns which edges are allowed.
fn price_forbidden_edges(costs: &mut [f64], nodes: usize) -> Result<Vec<bool>> {
    let close_diagonal = |costs: &mut [f64]| {
        let diagonal = costs.iter_mut().step_by(nodes + 1);
        diagonal.for_each(|cost| *cost = f64::INFINITY);
    };
    close_diagonal(costs);
    let is_allowed = memory::collect(costs.iter().map(|&cost| cost < f64::INFINITY))?;
    let allowed = costs.iter().filter(|&&cost| cost < f64::INFINITY);
    let (low, high) = allowed.fold((f64::MAX, f64::MIN), |(low, high), &cost| {
        (low.smaller(cost), high.larger(cost))
    });
    ensure!(
        low > f64::NEG_INFINITY,
        "costs holds -inf. Use finite costs, and NaN or +inf to forbid an edge."
    );
    let (low, high) = if low > high { (0.0, 0.0) } else { (low, high) };
    // A power of two changes no comparison, and keeps sums of huge costs finite.
    let is_huge = high.max(-low) > 1e290;
    let scale = if is_huge { 0.5f64.powi(64) } else { 1.0 };
    let (low, high) = (low * scale, high * scale);
    let spread = if high > low {
        high - low
    } else {
        high.abs() + 1.0
    };
    let price = high + nodes as f64 * spread;
    for (cost, &is_allowed) in costs.iter_mut().zip(&is_allowed) {
        *cost = if is_allowed { *cost * scale } else { price };
    }
    close_diagonal(costs);
    Ok(is_allowed)
}

/// A node, or a cycle of earlier groups.
#[derive(Default)]
struct Group {
    /// The group that this one was merged into.
    parent: Option<usize>,
    pick: Edge,
    /// The cost of the pick, less what the groups inside have paid.
    paid: f64,
}

/// A group that has not been merged. It owns the row of costs of its first member.
struct Open {
    group: usize,
    members: Vec<usize>,
    /// The member whose edge to each node is the cheapest. Empty for a single node.
    origins: Vec<u32>,
}

struct Contraction {
    nodes: usize,
    costs: Vec<f64>,
    groups: Vec<Group>,
    /// Each group on the path has picked an edge into the next.
    path: Vec<Open>,
    place_on_path: Vec<Option<usize>>,
}

impl Contraction {
    fn new(costs: Vec<f64>, nodes: usize) -> Result<Self> {
        Ok(Self {
            nodes,
            costs,
            groups: memory::collect((0..nodes).map(|_| Group::default()))?,
            path: Vec::new(),
            place_on_path: memory::filled(nodes, None)?,
        })
    }

    fn run(mut self) -> Result<Vec<Group>> {
        self.enter(0);
        while self.path[0].members.len() < self.nodes {
            if self.nodes > 1000 {
                checkpoint()?;
            }
            let target = self.pick();
            match self.place_on_path[target] {
                None => self.enter(target),
                Some(place) => self.merge_from(place)?,
            }
        }
        Ok(self.groups)
    }

    fn enter(&mut self, node: usize) {
        self.place_on_path[node] = Some(self.path.len());
        self.path.push(Open {
            group: node,
            members: vec![node],
            origins: Vec::new(),
        });
    }

    /// Lets the last group pick its cheapest edge, and returns the node that it leads to.
    fn pick(&mut self) -> usize {
        let Open {
            group,
            members,
            origins,
        } = &self.path[self.path.len() - 1];
        let row = &self.costs[members[0] * self.nodes..][..self.nodes];
        let (runs, rest) = row.as_chunks::<8>();
        let least = runs.iter().fold([f64::INFINITY; 8], |least, run| {
            std::array::from_fn(|lane| least[lane].smaller(run[lane]))
        });
        let paid = (least.iter().chain(rest)).fold(f64::INFINITY, |a, &b| a.smaller(b));
        let origin = |to: usize| origins.get(to).map_or(members[0], |&from| from as usize);
        let cheapest = row.iter().enumerate().filter(|&(_, &cost)| cost == paid);
        let pick = cheapest.map(|(to, _)| (origin(to), to)).min();
        let group = &mut self.groups[*group];
        (group.pick, group.paid) = (pick.unwrap_or_default(), paid);
        group.pick.1
    }

    /// Merges the groups from this place to the end of the path, whose picks form a cycle.
    fn merge_from(&mut self, place: usize) -> Result<()> {
        let (nodes, merged) = (self.nodes, self.groups.len());
        let others = self.path.split_off(place + 1);
        let first = &mut self.path[place];
        let row_of = |open: &Open| open.members[0] * nodes..(open.members[0] + 1) * nodes;
        let own = row_of(first);
        let paid = self.groups[first.group].paid;
        self.costs[own.clone()].iter_mut().for_each(|c| *c -= paid);
        self.groups[first.group].parent = Some(merged);
        first.group = merged;
        if first.origins.is_empty() {
            first.origins = memory::filled(nodes, first.members[0] as u32)?;
        }
        for mut other in others {
            other.origins.resize(nodes, other.members[0] as u32);
            let paid = self.groups[other.group].paid;
            if let Ok([ours, theirs]) = self.costs.get_disjoint_mut([own.clone(), row_of(&other)]) {
                keep_cheaper((ours, &mut first.origins), (theirs, &other.origins), paid);
            }
            self.groups[other.group].parent = Some(merged);
            first.members.extend(other.members);
        }
        for &member in &first.members {
            self.costs[own.start + member] = f64::INFINITY;
            self.place_on_path[member] = Some(place);
        }
        self.groups.push(Group::default());
        Ok(())
    }
}

fn keep_cheaper(ours: (&mut [f64], &mut [u32]), theirs: (&[f64], &[u32]), paid: f64) {
    simd::vectorised(
        #[inline(always)]
        || {
            let offers = theirs.0.iter().zip(theirs.1);
            for ((cost, origin), (offer, &from)) in ours.0.iter_mut().zip(ours.1).zip(offers) {
                let offer = offer - paid;
                let is_better = (offer < *cost) | ((offer == *cost) & (from < *origin));
                *origin = if is_better { from } else { *origin };
                *cost = cost.smaller(offer).unmasked();
            }
        },
    );
}

/// A root is spared what its groups paid, so the best is the node whose groups paid most.
fn best_root(groups: &[Group], nodes: usize) -> usize {
    let mut totals = vec![0.0; groups.len()];
    for (index, group) in groups.iter().enumerate().rev() {
        totals[index] = group.paid + group.parent.map_or(0.0, |parent| totals[parent]);
    }
    let better = |best: usize, node: usize| {
        if totals[node] > totals[best] {
            node
        } else {
            best
        }
    };
    (1..nodes).fold(0, better)
}

/// Keeps the pick of each group that neither holds the root nor is left by a newer group's pick.
fn expand(groups: &[Group], root: usize) -> Vec<Edge> {
    let mut is_settled = vec![false; groups.len()];
    let settle = |is_settled: &mut [bool], node: usize| {
        let mut next = Some(node);
        while let Some(group) = next.filter(|&group| !is_settled[group]) {
            is_settled[group] = true;
            next = groups[group].parent;
        }
    };
    settle(&mut is_settled, root);
    let mut edges = Vec::new();
    for (index, group) in groups.iter().enumerate().rev() {
        if !is_settled[index] {
            edges.push(group.pick);
            settle(&mut is_settled, group.pick.0);
        }
    }
    edges
}
