"""The order in which to visit a region's blocks."""

from __future__ import annotations

from ir_opt.ir.blocks import Block, Region


def reverse_postorder(region: Region) -> list[Block]:
    """Of the reachable blocks. It stays closest to the text, which keeps a loop's blocks together."""
    if len(region.blocks) < 2:
        return list(region.blocks)
    number = {block: n for n, block in enumerate(region.blocks)}
    finished, seen, pending = [], set(), [(region.blocks[0], False)]
    while pending:
        block, is_finished = pending.pop()
        if is_finished:
            finished.append(block)
        elif block not in seen:
            seen.add(block)
            pending.append((block, True))
            pending += [(successor, False) for successor in sorted(block.successors, key=number.__getitem__)]
    return finished[::-1]
