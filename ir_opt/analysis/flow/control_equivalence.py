"""Finds the blocks that always run the same number of times.

Model: the cycles of a region's graph, once each exit leads back to the entry. A loop that never ends is an exit.
Invariant: blocks on the same cycles run in turn, equally often. Fingerprints of 128 bits stand for the sets of cycles.
Not tried: conditions. Two branches on one value are unrelated here.
"""

from __future__ import annotations

from ir_opt.analysis.flow.graphs import reachable, reverse_postorder
from ir_opt.ir.blocks import Block, Region


def next_equivalent_blocks(region: Region) -> dict[Block, Block]:
    """Maps A to the nearest B such that A dominates B, B post-dominates A, and no loop holds just one.

    Those are the blocks that lie on the same cycles once each exit leads back to the entry, whichever
    way the edges point (Johnson, Pearson and Pingali, 1994). So irreducible loops need no care.
    """
    blocks = reverse_postorder(region.blocks[:1], lambda block: block.successors)
    # Node 0 is the exit. Each block is an edge too, from its top to its bottom, which is the next node.
    top = {block: 2 * number + 1 for number, block in enumerate(blocks)}
    edges = [(top[block], top[block] + 1) for block in blocks]
    edges += [(top[block] + 1, top[successor]) for block in blocks for successor in block.successors]
    edges += [(top[block] + 1, 0) for block in _exits(blocks)]
    edges.append((0, top[blocks[0]]))
    latest: dict[int, Block] = {}
    following = {}
    for block, cycles in zip(blocks, _cycle_sets(edges, 2 * len(blocks) + 1), strict=False):
        if cycles in latest:
            following[latest[cycles]] = block
        latest[cycles] = block
    return following


def _exits(blocks: list[Block]) -> list[Block]:
    """A block from which no path returns counts as an exit too."""
    predecessors = blocks[0].region.predecessors()
    returning = reachable((block for block in blocks if not block.successors), predecessors)
    return [block for block in blocks if not block.successors or block not in returning]


def _cycle_sets(edges: list[tuple[int, int]], node_count: int) -> list[int]:
    """For each edge of a connected graph, a 128-bit fingerprint of the set of cycles through it.

    Each edge outside a spanning tree closes one cycle of a basis. A tree edge lies on the cycles
    that leave the subtree below it, which is the exclusive or of all that touch that subtree.
    """
    from hashlib import blake2b  # Slow to import, and most functions have no branches.

    incident: list[list[int]] = [[] for _ in range(node_count)]
    for number, (a, b) in enumerate(edges):
        incident[a].append(number)
        incident[b].append(number)
    nodes, tree_edges = [0], {0: -1}
    for node in nodes:
        for number in incident[node]:
            if (neighbour := sum(edges[number]) - node) not in tree_edges:
                tree_edges[neighbour] = number
                nodes.append(neighbour)
    in_tree = set(tree_edges.values())
    sets, leaving = [0] * len(edges), [0] * node_count
    for number, (a, b) in enumerate(edges):
        if number not in in_tree:
            sets[number] = int.from_bytes(blake2b(number.to_bytes(8), digest_size=16).digest())
            leaving[a] ^= sets[number]
            leaving[b] ^= sets[number]
    for node in reversed(nodes[1:]):
        number = tree_edges[node]
        sets[number] = leaving[node]
        leaving[sum(edges[number]) - node] ^= leaving[node]
    return sets
