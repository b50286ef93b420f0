//! Conditional independence, after Améndola, Klüppelberg, Lauritzen and Tran (2022).
//!
//! Each test returns a connection that makes two sets of nodes dependent, if there is one.

use super::conditioning::Conditioning;
use super::{Law, Rows, ZERO};
use crate::networks::dag::{Toward, Walk};
use crate::runtime::{checkpoint, memory};
use crate::tropical::{Matrix, TOLERANCE, eigenvalue};
use crate::{Result, ensure};

/// `ends[0] <- sources[0] -> collider <- sources[1] -> ends[1]`, or one source of both ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Connection {
    /// A node of each set.
    pub ends: [usize; 2],
    /// The source that reaches each end.
    pub sources: [usize; 2],
    /// The given node that two different sources compete to explain.
    pub collider: Option<usize>,
}

/// A source and a node that it reaches.
type Link = (usize, usize);

impl Law {
    /// A connection for some choice of weights on this graph (*-separation).
    pub fn connection_in_dag(
        &self,
        sets: [&[usize]; 2],
        given: &[usize],
    ) -> Result<Option<Connection>> {
        let is_given = self.membership(sets, given)?;
        let mut walk = Walk::new(&self.dag)?;
        let sources_of = |node: usize| {
            let mut sources = Vec::new();
            walk.pruned(node, Toward::Ancestors, |source, _| {
                if !is_given[source] && self.has_source(source) {
                    sources.push(source);
                }
                source == node || !is_given[source]
            });
            sources
        };
        find_connection(sets, given, sources_of, |_| Ok(true))
    }

    /// A connection with these weights, for some values of the given nodes.
    pub fn connection_with_weights(
        &self,
        sets: [&[usize]; 2],
        given: &[usize],
    ) -> Result<Option<Connection>> {
        let is_given = self.membership(sets, given)?;
        let star = self.log_loadings()?;
        let path = |from: usize, to: usize| star[from * self.visible + to];
        let sources_of = |node: usize| {
            let is_critical = |&source: &usize| {
                let mut detours = given.iter().filter(|&&via| via != node);
                !is_given[source]
                    && self.has_source(source)
                    && path(source, node) > ZERO
                    && detours.all(|&via| {
                        path(source, node) > path(source, via) + path(via, node) + TOLERANCE
                    })
            };
            Vec::from_iter((0..self.visible).filter(is_critical))
        };
        // The links can all be tight at once only if the given values can meet what they imply.
        let is_effective = |links: &[Link]| {
            let size = given.len();
            let implied = memory::collect((0..size * size).map(|cell| {
                let (from, to) = (given[cell / size], given[cell % size]);
                let proper = links.iter().filter(|link| link.0 != link.1);
                let through = proper.map(|&(u, v)| path(u, to) + path(from, v) - path(u, v));
                if from == to {
                    ZERO
                } else {
                    through.fold(path(from, to), f64::max)
                }
            }))?;
            Ok(eigenvalue(Matrix::new(&implied, size, size)?)? < -TOLERANCE)
        };
        find_connection(sets, given, sources_of, is_effective)
    }

    /// A connection with these weights, given the observed cells of one event.
    pub fn connection_in_context(
        &self,
        sets: [&[usize]; 2],
        event: Rows,
    ) -> Result<Option<Connection>> {
        self.membership(sets, &[])?;
        let mut given = Conditioning::new(self, TOLERANCE)?;
        given.update(&event.only_event(self.visible)?.1)?;
        // Sources in the covers of one block are a group, and every other source is its own.
        let nodes = self.dag.nodes();
        let group = |given: &Conditioning, k| given.covers.block_of(k).map_or(k, |b| nodes + b);
        let mut live_for_first = memory::filled(2 * nodes, None)?;
        for &node in sets[0] {
            for source in live_sources(&mut given, node)? {
                live_for_first[group(&given, source)].get_or_insert((source, node));
            }
        }
        for &node in sets[1] {
            for source in live_sources(&mut given, node)? {
                if let Some((first, end)) = live_for_first[group(&given, source)] {
                    let hit_by = |k| {
                        given
                            .open
                            .iter()
                            .filter(move |set| set.1.iter().any(|hit| hit.source == k))
                    };
                    let shared =
                        hit_by(first).find(|set| hit_by(source).any(|other| other.0 == set.0));
                    let collider = shared.or_else(|| hit_by(first).next()).map(|set| set.0);
                    return Ok(Some(Connection {
                        ends: [end, node],
                        sources: [first, source],
                        collider: collider.filter(|_| first != source),
                    }));
                }
            }
        }
        Ok(None)
    }

    /// Checks the nodes, and marks the given ones.
    fn membership(&self, sets: [&[usize]; 2], given: &[usize]) -> Result<Vec<bool>> {
        let mut all = sets.into_iter().flatten().chain(given);
        ensure!(
            self.visible == self.dag.nodes() && all.all(|&node| node < self.visible),
            "independence is about nodes of a network"
        );
        let mut is_given = memory::zeros(self.visible)?;
        given.iter().for_each(|&node| is_given[node] = true);
        Ok(is_given)
    }
}

/// The sources that can lift a node above the least that it is sure to be.
fn live_sources(given: &mut Conditioning, node: usize) -> Result<Vec<usize>> {
    checkpoint()?;
    let mut delivered = memory::filled(given.sweep.bounds.len(), ZERO)?;
    let mut floor = given.contributors(node, |source, path| delivered[source] = path);
    for (value, bound) in delivered.iter_mut().zip(given.sweep.bounds.iter()) {
        *value = if *value > ZERO { *value + bound } else { ZERO };
    }
    for covers in given.covers.blocks() {
        let most =
            |cover| (given.covers.sources(cover).iter()).fold(ZERO, |a, &k| a.max(delivered[k]));
        floor = floor.max(covers.iter().map(most).fold(f64::INFINITY, f64::min));
    }
    let is_live = |&source: &usize| delivered[source] > floor + TOLERANCE;
    Ok((0..delivered.len()).filter(is_live).collect())
}

/// Searches for an effective connection. More links never make one more effective.
fn find_connection(
    sets: [&[usize]; 2],
    given: &[usize],
    mut sources_of: impl FnMut(usize) -> Vec<usize>,
    is_effective: impl Fn(&[Link]) -> Result<bool>,
) -> Result<Option<Connection>> {
    let mut sides = [Vec::new(), Vec::new()];
    for (links, set) in sides.iter_mut().zip(sets) {
        for &node in set {
            checkpoint()?;
            links.extend(sources_of(node).into_iter().map(|source| (source, node)));
        }
        links.sort_unstable();
    }
    let connection = |a: Link, b: Link, collider| Connection {
        ends: [a.1, b.1],
        sources: [a.0, b.0],
        collider,
    };
    for &a in &sides[0] {
        let same_source = &sides[1][sides[1].partition_point(|b| b.0 < a.0)..];
        for &b in same_source.iter().take_while(|b| b.0 == a.0) {
            if is_effective(&[a, b])? {
                return Ok(Some(connection(a, b, None)));
            }
        }
    }
    for &collider in given {
        checkpoint()?;
        let mut rivals = sources_of(collider);
        rivals.sort_unstable();
        let mut halves = [Vec::new(), Vec::new()];
        for (half, links) in halves.iter_mut().zip(&sides) {
            for &link in links
                .iter()
                .filter(|link| rivals.binary_search(&link.0).is_ok())
            {
                if is_effective(&[link, (link.0, collider)])? {
                    half.push(link);
                }
            }
        }
        for &a in &halves[0] {
            for &b in halves[1].iter().filter(|b| b.0 != a.0) {
                if is_effective(&[a, b, (a.0, collider), (b.0, collider)])? {
                    return Ok(Some(connection(a, b, Some(collider))));
                }
            }
        }
    }
    Ok(None)
}
