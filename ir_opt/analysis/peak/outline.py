"""The layout of one function, which holds whatever its arguments are: its order, edges and frees."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence

from ir_opt.analysis.flow.block_order import reverse_postorder
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import Trait, external_function
from ir_opt.ir.interfaces import Branch, Call, Effects, RegionFlow, positions, select
from ir_opt.ir.interfaces.evaluation import TwoWay
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import SymbolTables
from ir_opt.ir.types import I1, UNKNOWN
from ir_opt.ir.values import Value

Transfer = list[tuple[Value, Sequence[Value]]]
"""Each value that is set on an edge, and the values that it may be set to."""

_RUNS_ELSEWHERE = Trait.FUNCTION | Trait.SYMBOL_TABLE


class Outline:
    """Blocks that the entry does not reach are left out."""

    def __init__(self, function: Operation, symbols: SymbolTables, bodies: Container[Operation]) -> None:
        self.function = function
        self._symbols, self._bodies = symbols, bodies
        self.position: dict[Operation, int] = {}
        self.last_inside: dict[Operation, int] = {}
        """The last position in the regions of an op."""
        self.blocks: dict[Region, list[Block]] = {}
        """Each block comes after all that lead to it, except round a loop."""
        self.effects: dict[Operation, Effects] = {}
        self.callees: dict[Operation, Operation] = {}
        """Of the calls whose callee has a body."""
        self.jumps: dict[Operation, list[Transfer]] = {}
        """For each successor of a terminator."""
        self.to_arguments: defaultdict[Operation, Transfer] = defaultdict(list)
        self.to_results: defaultdict[Operation, Transfer] = defaultdict(list)
        """What a region op, or a terminator in it, passes on."""
        self.returns: list[Operation] = []
        self.roots: dict[Value, Value] = {}
        """What each view is a view of, in the end."""
        self.last_claim: dict[Value, Operation] = {}
        """The last op that frees or returns a root."""
        self.ownership_flags: set[Value] = set()
        """Values that come from addresses, or from the path taken, and so may tell who owns a buffer."""
        self.guards: dict[Block, Operation] = {}
        """Blocks that only free buffers, each with the op that may skip it."""
        for region in function.regions:
            self._add_region(region)

    def root(self, value: Value) -> Value:
        return self.roots.get(value, value)

    def _add_region(self, region: Region) -> None:
        self.blocks[region] = reverse_postorder(region)
        for block in self.blocks[region]:
            if block is not region.blocks[0] or region.owner is not self.function:
                self._add_flags(block.arguments)
            for op in block:
                self._add_op(op)
            if block.last and not block.successors and region.owner is self.function:
                self.returns.append(block.last)
                self._claim(block.last, block.last.operands)
        for block in self.blocks[region][:-1]:
            self._find_guard_after(block)

    def _add_op(self, op: Operation) -> None:
        self.position[op] = len(self.position)
        effects = op.interface(Effects)
        if (call := op.interface(Call)) and not call.is_indirect and (path := call.callee(op)):
            callee = self._symbols.resolve(op, path)
            if callee and callee in self._bodies:
                self.callees[op] = callee
            elif declared := external_function(path[-1]):
                effects = declared.get(Effects) or effects
        if effects:
            self.effects[op] = effects
            if op.results and (viewed := select(effects.views, op)):
                self.roots[op.results[0]] = self.root(viewed[0])
            self._claim(op, select(effects.frees, op))
        self._spread_flags(op, effects)
        if op.successors:
            self.jumps[op] = _jumps(op)
        if op.regions and not op.prototype.definition.traits & _RUNS_ELSEWHERE:
            for region in op.regions:
                self._add_region(region)
            self.last_inside[op] = len(self.position) - 1
            self._add_edges(op)
            self._find_guard_in(op)

    def _claim(self, op: Operation, values: Iterable[Value]) -> None:
        for value in values:
            self.last_claim[self.root(value)] = op

    def _spread_flags(self, op: Operation, effects: Effects | None) -> None:
        flags = self.ownership_flags
        if (effects and effects.keeps and op.results) or not flags.isdisjoint(op.operands):
            written = select(effects.writes, op) if effects else op.operands
            flags.update(op.results, (self.root(value) for value in written if value.type.may_refer_to_memory))
        elif not effects or effects.frees or op.regions:
            self._add_flags(op.results)

    def _add_flags(self, values: Iterable[Value]) -> None:
        self.ownership_flags.update(value for value in values if value.type is UNKNOWN or value.type == I1)

    def _add_edges(self, op: Operation) -> None:
        flow = op.interface(RegionFlow)
        if flow and flow.edges and not op.is_opaque:
            for sender, values, receivers in flow.edges(op):
                passed = self.to_results if receivers and receivers[0].owner is op else self.to_arguments
                passed[sender] += _paired(receivers, values)
        elif op.results:
            for block in (block for region in op.regions for block in self.blocks[region]):
                if block.last and not block.successors:
                    # From the end, since an op may put a token before what its region yields.
                    self.to_results[block.last] += _paired(op.results[::-1], block.last.operands[::-1])

    def _find_guard_in(self, op: Operation) -> None:
        if op.interface(TwoWay) and not op.results:
            busy = [block for region in op.regions for block in region.blocks if block.first is not block.last]
            if len(busy) == 1 and self._only_frees(busy[0]):
                self.guards[busy[0]] = op

    def _find_guard_after(self, block: Block) -> None:
        if block.last and block.last.interface(TwoWay):
            for guarded, rest in block.successors, block.successors[::-1]:
                if guarded.successors == (rest,) and not rest.arguments and self._only_frees(guarded):
                    self.guards[guarded] = block.last

    def _only_frees(self, block: Block) -> bool:
        op, frees = block.first, False
        while op and op is not block.last:
            effects = self.effects.get(op)
            if not effects or effects.allocates or not (effects.frees or effects.views):
                return False
            op, frees = op.next, frees or bool(effects.frees)
        return frees

    def new_buffers(self, op: Operation) -> list[Value]:
        """A result of a call that we cannot follow shows itself to be new when the caller frees it."""
        if effects := self.effects.get(op):
            return [op.results[n] for n in positions(effects.allocates, op, len(op.results))]
        if op in self.callees or not op.interface(Call):
            return []
        claims = ((result, self.last_claim.get(result)) for result in op.results)
        return [result for result, claim in claims if claim and claim in self.effects and self.effects[claim].frees]


def _paired(receivers: Sequence[Value], values: Sequence[Value]) -> Transfer:
    return [(receiver, (value,)) for receiver, value in zip(receivers, values, strict=False)]


def _jumps(op: Operation) -> list[Transfer]:
    if (branch := op.interface(Branch)) and not op.is_opaque:
        pairs = zip(op.successors, branch.arguments, strict=False)
        return [_paired(block.arguments, select(passed, op)) for block, passed in pairs]
    return [[(argument, op.operands) for argument in block.arguments] for block in op.successors]
