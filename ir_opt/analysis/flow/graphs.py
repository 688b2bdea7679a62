"""Searches of plain graphs, each in linear time."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

N = TypeVar("N", bound=Hashable)
T = TypeVar("T")


def spread(seeds: Iterable[tuple[N, T]], edges: Mapping[N, Sequence[N]]) -> dict[N, T]:
    """Gives each node the label of the first seed that reaches it. Each edge is followed once."""
    labels: dict[N, T] = {}
    for seed, label in seeds:
        if seed not in labels:
            labels[seed] = label
            reached = [seed]
            for node in reached:
                for neighbour in edges.get(node, ()):
                    if neighbour not in labels:
                        labels[neighbour] = label
                        reached.append(neighbour)
    return labels


def reachable(seeds: Iterable[N], edges: Mapping[N, Sequence[N]]) -> dict[N, None]:
    """The seeds and all that they lead to, as a set with a fixed order."""
    return spread(((seed, None) for seed in seeds), edges)


def reverse_postorder(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> list[N]:
    """Each node comes after all that lead to it, except round a cycle. Ties go to the earlier successor."""
    finished, seen, pending = [], set(), [(root, False) for root in roots]
    while pending:
        node, is_finished = pending.pop()
        if is_finished:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            pending.append((node, True))
            pending += [(successor, False) for successor in successors(node)]
    return finished[::-1]


def nodes_on_cycles(roots: Iterable[N], successors: Callable[[N], Iterable[N]]) -> set[N]:
    """Of those that the roots reach, by Kosaraju's algorithm."""
    nodes = reverse_postorder(roots, successors)
    predecessors: dict[N, list[N]] = {node: [] for node in nodes}
    for node in nodes:
        for successor in successors(node):
            predecessors[successor].append(node)
    component = spread(((node, number) for number, node in enumerate(nodes)), predecessors)
    return {node for node in nodes if any(component[other] == component[node] for other in predecessors[node])}
