"""Runs regions, branches and calls on symbols.

Model: every way of a branch runs, each under its condition, and the values that arrive at a join are chosen by those.
A small callee runs in place. A loop that does something to buffers runs a few times, and may end after each.
Invariant: each path that is followed is a path of the function, up to conditions that are marked undecidable. Unless
the machine `has_skipped_turns`, each path of the function does to buffers what one that is followed does.
Not tried: a second run of the regions of an unknown op, and what `states.py` leaves out.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence

from ir_opt.analysis.flow.edges import Edge
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.symbolic.activity import Activity
from ir_opt.analysis.symbolic.blocks import BlockRun
from ir_opt.analysis.symbolic.conditions import FALSE, Atom, Condition, Conditions
from ir_opt.analysis.symbolic.loops import LoopRun
from ir_opt.analysis.symbolic.scalars import Scalars
from ir_opt.analysis.symbolic.values import Arrival, Bindings, Exit, Symbol, Unknown
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import calls_declared_function, effects_of, has_timing
from ir_opt.ir.interfaces import Call, RegionFlow, Repetition, select
from ir_opt.ir.interfaces.evaluation import ManyWay, TwoWay
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value

_LARGEST_CALLEE, _DEEPEST_CALL = 400, 4


class Machine(Scalars):
    def __init__(self, analyses: FunctionAnalyses, analyses_of: Callable[[Operation], FunctionAnalyses]) -> None:
        super().__init__(Conditions(steps=200_000 + 200 * len(analyses.order.ops)))
        self.analyses = analyses
        """Of the function that is running."""
        self.calls: list[Operation] = []
        """Those that are running in place, outermost first."""
        self.branches: list[tuple[Operation, Condition]] = []
        """Each way that the outermost function took, with the condition under which it did."""
        self.loop_depth = 0
        self.turn: Condition | None = None
        """The condition under which the current turn of the innermost loop began."""
        self.has_skipped_turns = False
        """Some loop was left while its turns still differed."""
        self.steps_for_proofs = self.conditions.steps
        """That a loop's turns repeat."""
        self.tied_turns: dict[Hashable, int] = {}
        """For the bounds of a loop, the number of turns up to which all loops with them run equally often."""
        self.stopped = FALSE
        """The paths on which an assertion has failed. They stay in `reach`, so that its conditions stay small."""
        self._analyses_of = analyses_of
        self._exact_at: int | None = None
        self._among_blocks = False
        self._versions: dict[Value, list[tuple[Condition, Symbol]]] = {}
        """In a region of several blocks, each definition of a value, with the paths on which it ran."""

    @property
    def runs_exactly(self) -> bool:
        """In a call on nothing but lists, loops run to their ends for as long as nothing has to be guessed."""
        return self._exact_at == self.guesses

    # What subclasses decide

    def step(self, op: Operation) -> None:
        """Runs an op that has no regions that can be followed, and is no call that runs in place."""
        raise NotImplementedError

    def leave_scope(self, owner: Operation, first_buffer: int) -> None:
        """The stack buffers from this index on are gone."""

    # Paths

    def define(self, value: Value, symbol: Symbol) -> None:
        self.symbols[value] = symbol
        if self._among_blocks:
            self._versions.setdefault(value, []).append((self.reach, symbol))

    def of(self, value: Value) -> Symbol:
        """After a loop of blocks, each path has the value of the iteration in which it left."""
        versions = self._versions.get(value, ())
        if len(versions) < 2:
            return super().of(value)
        rest, found = self.reach, []
        for reach, symbol in reversed(versions):
            self.conditions.spend()
            if (others := self.conditions.without(rest, reach)) != rest:
                found.append((reach, symbol))
            if not (rest := others):
                break
        symbol = found.pop()[1] if found else self.symbols[value]
        for reach, later in reversed(found):
            symbol = self.choice(reach, later, symbol)
        if found:
            self._versions[value].append((self.reach, symbol))
        return symbol

    def join(self, arrivals: Iterable[Arrival]) -> None:
        self.reach, bindings = FALSE, Bindings()
        for reach, sent in arrivals:
            if reach:
                bindings = {v: self.choice(reach, s, bindings[v]) if v in bindings else s for v, s in sent.items()}
                self.reach = self.conditions.either(self.reach, reach)
        for value, symbol in bindings.items():
            self.define(value, symbol)

    def send(self, edges: Iterable[Edge], values: Bindings | None = None) -> Bindings:
        bindings: Bindings = {}
        for edge in edges:
            if edge.is_exact:
                bindings |= {to: values[value] if values else self.of(value) for value, to in edge.pairs}
            else:
                self.stop_following(map(self.of, edge.values))
                bindings |= {to: self.unknown(to, None) for to in edge.receivers}
        return bindings

    def exit_at(self, op: Operation) -> Exit:
        return Exit(self.reach, op, {value: self.of(value) for value in op.operands})

    def ways(self, op: Operation, count: int) -> list[Condition]:
        """The condition under which each successor or region runs."""
        rest, ways = self.reach, []
        for test in self._tests(op, count):
            ways.append(self.conditions.both(rest, test))
            rest = self.conditions.without(rest, test)
        ways = [rest, *ways] if op.implements(ManyWay) else [*ways, rest]  # The default comes first.
        if count > 1:
            self.record_branch(op, ways)
        return ways

    def _tests(self, op: Operation, count: int) -> list[Condition]:
        """For each way but the default, whether it is taken if none before it is."""
        if two_way := op.interface(TwoWay):
            return [self.truth(op.operands[two_way.condition])]
        many_way = None if op.is_opaque else op.interface(ManyWay)
        cases = many_way.cases(op) if many_way else None
        if cases is None:
            return [self.conditions.undecidable() for _ in range(count - 1)]
        index = self.of(op.operands[0])
        if isinstance(index, int):
            return [int(index == case) for case in cases]
        if not isinstance(index, Unknown):
            return [self.conditions.undecidable() for _ in cases]
        group = index, tuple(cases)
        return [self.conditions.atom(Atom((group, case), index.sources, group, index.birth)) for case in cases]

    def record_branch(self, op: Operation, ways: Sequence[Condition]) -> None:
        if not self.calls:
            self.branches += [(op, way) for way in ways]

    # Regions

    def run_block(self, block: Block) -> list[Exit]:
        """Returns its way out of the region, if it has one."""
        op = block.first
        while op is not None and self.reach:
            self.conditions.spend()
            self.execute(op)
            op = op.next
        return [self.exit_at(block.last)] if block.last and self.reach and not block.successors else []

    def run_region(self, region: Region) -> list[Exit]:
        blocks, first_buffer = self.analyses.order.blocks(region), len(self.buffers)
        if not blocks:
            return []
        outer, self._among_blocks = self._among_blocks, bool(blocks[0].successors)
        exits = BlockRun(self, blocks).run() if self._among_blocks else self.run_block(blocks[0])
        self._among_blocks = outer
        if region.owner.has_trait(Trait.STACK_SCOPE) and (self.calls or region.owner is not self.analyses.function):
            self.leave_scope(region.owner, first_buffer)
        return exits

    def execute(self, op: Operation) -> None:
        if op.regions:
            self._run_regions(op)
        elif callee := self._followed_callee(op):
            self.call_in_place(op, callee)
        else:
            self.step(op)

    def _run_regions(self, op: Operation) -> None:
        order, activity = self.analyses.order, self.analyses.get(Activity)
        start, end = order.positions[op], order.ends[op]
        flow = op.interface(RegionFlow) if op in self.analyses.edges.exact_ops else None
        if flow and flow.repetition is Repetition.ONE_REGION:
            self._run_one_region(op)
        elif flow and (self.runs_exactly or activity.is_eventful(start, end)):
            self.join(LoopRun(self, op).run())
        else:
            if activity.concerns_buffers(start + 1, end) and not op.has_trait(Trait.FUNCTION | Trait.SYMBOL_TABLE):
                self._run_perhaps(op)
            self.step(op)

    def _run_one_region(self, op: Operation) -> None:
        to_results, arrivals = self.analyses.edges.to_results, []
        for region, way in zip(op.regions, self.ways(op, len(op.regions)), strict=False):
            self.reach = way
            if not region.blocks:
                arrivals.append(Arrival(way, {}))
            for reach, last, operands in self.run_region(region):
                arrivals.append(Arrival(reach, self.send(to_results.get(last, ()), operands)))
        self.join(arrivals)

    def _run_perhaps(self, op: Operation) -> None:
        """Runs each region once, under a condition of which nothing is known."""
        entry, context, self.context = self.reach, self.context, object()
        for region in (region for region in op.regions if region.blocks):
            self.reach = self.conditions.both(entry, self.conditions.undecidable())
            for argument in region.blocks[0].arguments:
                self.symbols[argument] = self.unknown(argument, None)
            for exit in self.run_region(region):
                self.stop_following(exit.operands.values())
        self.reach, self.context = entry, context

    # Calls

    def _followed_callee(self, op: Operation) -> FunctionAnalyses | None:
        call = op.interface(Call)
        if not call or call.is_indirect or len(self.calls) >= _DEEPEST_CALL:
            return None
        if effects_of(op) or has_timing(op.prototype.definition) or calls_declared_function(op):
            return None
        function = self.analyses.calls.callee(op)
        if not function or not function.has_trait(Trait.ISOLATED):
            return None
        is_running = any(function in outer.ancestors() for outer in (*self.calls, op))
        if is_running or len(select(call.arguments, op)) != len(function.regions[0].blocks[0].arguments):
            return None
        callee = self._analyses_of(function)
        return callee if len(callee.order.ops) <= _LARGEST_CALLEE else None

    def call_in_place(self, op: Operation, callee: FunctionAnalyses) -> None:
        call, body = op.interface(Call), callee.function.regions[0]
        assert call
        arguments, outer = select(call.arguments, op), (self.analyses, self.symbols, self._versions, self._exact_at)
        self._exact_at = self.guesses if arguments and all(map(self.is_followed_list, arguments)) else None
        self.symbols = dict(zip(body.blocks[0].arguments, [self.of(value) for value in arguments], strict=True))
        self.analyses, self._versions = callee, {}
        self.calls.append(op)
        exits = self.run_region(body)
        self.calls.pop()
        self.analyses, self.symbols, self._versions, self._exact_at = outer
        self.join(
            Arrival(reach, {result: operands[value] for result, value in zip(op.results, last.operands, strict=False)})
            for reach, last, operands in exits
            if last.has_trait(Trait.RETURN)
        )
