"""Runs a region of several blocks.

Model: the first block that paths wait at always runs next, so a loop ends before the code after it starts.
A loop is the range from the target of a backward jump, its *header*, to the last block that jumps there or to a header
in the range. Paths that jump back wait at its end, so that all of them start the next turn together.
Its invariant and its limits are those of `machine.py`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import TYPE_CHECKING, NamedTuple

from ir_opt.analysis.symbolic.activity import Activity
from ir_opt.analysis.symbolic.conditions import FALSE, Condition
from ir_opt.analysis.symbolic.loops import is_open
from ir_opt.analysis.symbolic.turns import Turns, least_turns
from ir_opt.analysis.symbolic.values import Arrival, Exit
from ir_opt.ir.blocks import Block
from ir_opt.ir.interfaces.evaluation import TwoWay
from ir_opt.ir.operation import Operation

if TYPE_CHECKING:
    from ir_opt.analysis.symbolic.machine import Machine


class _Loop(NamedTuple):
    last: int
    is_quiet: bool
    """It only uses buffers, so one turn stands for all."""


class BlockRun:
    def __init__(self, machine: Machine, blocks: Sequence[Block]) -> None:
        self.machine, self.blocks = machine, blocks
        self.number = {block: n for n, block in enumerate(blocks)}
        self.loops = self._find_loops()
        self.depths = self._find_depths()
        self.first_in_turn = {block for header in self.loops for block in (header, *header.successors)}
        self.turns: dict[Block, Turns] = {}
        """For each header, in their order, since the last turn of an earlier one began."""
        self.in_last_turn: set[Block] = set()
        self.arrivals: defaultdict[Block, list[Arrival]] = defaultdict(list)
        self.waiting: list[tuple[int, int]] = []
        """The block at or after which each waits, and how far back from there it goes on."""

    def _find_loops(self) -> dict[Block, _Loop]:
        order, activity = self.machine.analyses.order, self.machine.analyses.get(Activity)
        last_jumps = {
            self.number[to]: n for n, block in enumerate(self.blocks) for to in block.successors if self.number[to] <= n
        }
        loops: dict[Block, _Loop] = {}
        later: list[tuple[int, int]] = []
        for first, last in sorted(last_jumps.items(), reverse=True):
            while later and later[-1][0] <= last:
                last = max(last, later.pop()[1])
            later.append((first, last))
            header, jump = self.blocks[first], self.blocks[last].last
            assert jump
            loops[header] = _Loop(last, not activity.is_eventful(order.starts[header], order.position_after(jump)))
        return loops

    def _find_depths(self) -> dict[Block, int]:
        """How many loops are around each block. A header lies outside its own."""
        depths: dict[Block, int] = {}
        open_until: list[int] = []
        for n, block in enumerate(self.blocks):
            while open_until and open_until[-1] < n:
                open_until.pop()
            depths[block] = self.machine.loop_depth + len(open_until)
            if block in self.loops:
                open_until.append(self.loops[block].last)
        return depths

    def run(self) -> list[Exit]:
        machine, exits = self.machine, []
        outer = machine.context, machine.loop_depth, machine.turn
        self._arrive(self.blocks[0], Arrival(machine.reach, {}), 0)
        while self.waiting:
            place, distance = heappop(self.waiting)
            block = self.blocks[place - distance]
            self._enter(block)
            exits += machine.run_block(block)
            if block.last and block.successors and machine.reach:
                self._jump(block, block.last)
        machine.context, machine.loop_depth, machine.turn = outer
        return exits

    def _arrive(self, block: Block, arrival: Arrival, place: int) -> None:
        if block not in self.arrivals:
            heappush(self.waiting, (place, place - self.number[block]))
        self.arrivals[block].append(arrival)

    def _enter(self, block: Block) -> None:
        machine = self.machine
        machine.join(self.arrivals.pop(block))
        machine.loop_depth = self.depths[block]
        if block in self.first_in_turn:
            machine.turn = machine.reach
        if block in self.loops:
            self._begin_turn(block)

    def _begin_turn(self, header: Block) -> None:
        machine, is_quiet = self.machine, self.loops[header].is_quiet
        while self.turns and self.number[next(reversed(self.turns))] > self.number[header]:
            self.in_last_turn.discard(self.turns.popitem()[0])
        if header not in self.turns:
            self.turns[header] = Turns(machine, 1 if is_quiet else least_turns(self.depths[header]))
        if self.turns[header].are_enough(machine.reach, {value: machine.of(value) for value in header.arguments}):
            self.in_last_turn.add(header)
        self.turns[header].begin(header.arguments)
        if is_quiet and not machine.runs_exactly:
            machine.context = object()

    def _jump(self, block: Block, jump: Operation) -> None:
        machine = self.machine
        for to, reach, edge in zip(block.successors, self._ways(block, jump), machine.analyses.edges.jumps[jump]):  # noqa: B905
            if not reach:
                continue
            goes_back = self.number[to] <= self.number[block]
            if goes_back and to in self.in_last_turn:
                machine.guesses += 1
                continue
            self._arrive(
                to, Arrival(reach, machine.send([edge])), self.loops[to].last if goes_back else self.number[to]
            )

    def _ways(self, block: Block, jump: Operation) -> list[Condition]:
        """Where it can, all paths leave a loop in its last turn. To drop some would burden each later condition."""
        machine, n = self.machine, self.number[block]
        headers = [block, *(to for to in block.successors if self.number[to] <= n)]
        for loop in (self.loops[header] for header in headers if header in self.in_last_turn):
            leaves = [self.number[to] > loop.last for to in block.successors]
            two_way = jump.interface(TwoWay)
            if two_way and sum(leaves) == 1 and (loop.is_quiet or is_open(machine, jump.operands[two_way.condition])):
                machine.guesses += 1
                return [machine.reach if is_out else FALSE for is_out in leaves]
        return machine.ways(jump, len(block.successors))
