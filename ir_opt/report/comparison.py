"""Pairs each function's profile before the passes with its profile after them."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

from ir_opt.analysis.peak.profile import NOTHING, FunctionProfile, SpaceProfile


class Side(NamedTuple):
    label: str
    """ "before" or "after"."""
    op_count: int
    profile: SpaceProfile


class Comparison(NamedTuple):
    """`after` is None if no pass ran. Either is None if a pass added or removed the function."""

    chunk: int
    before: FunctionProfile | None
    after: FunctionProfile | None

    @property
    def function(self) -> FunctionProfile:
        function = self.before or self.after
        assert function
        return function

    @property
    def latest(self) -> FunctionProfile:
        return self.after or self.function

    @property
    def spaces(self) -> dict[str | None, list[Side]]:
        present = [(label, side) for label, side in (("before", self.before), ("after", self.after)) if side]
        return {
            space: [Side(label, side.op_count, side.spaces.get(space, NOTHING)) for label, side in present]
            for _, function in present
            for space in function.spaces
        }


def compare(chunk: int, before: Sequence[FunctionProfile], after: Sequence[FunctionProfile]) -> list[Comparison]:
    """Functions that share a name, as those with no name do, are paired in order."""
    named: defaultdict[str, deque[FunctionProfile]] = defaultdict(deque)
    for function in after:
        named[function.name].append(function)
    pairs = [Comparison(chunk, old, named[old.name].popleft() if named[old.name] else None) for old in before]
    return pairs + [Comparison(chunk, None, new) for unpaired in named.values() for new in unpaired]
