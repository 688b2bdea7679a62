"""Runs regions, blocks, loops and calls on symbols.

Model: every way of a branch runs, each under its condition, and the values that arrive at a join are chosen by those.
A small callee runs in place. A loop that does something to buffers runs a few times, and may end after each.
Invariant: each path that is followed is a path of the function, up to conditions that are marked undecidable.
Not tried: later iterations. What first goes wrong there is missed; nothing is made up.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from heapq import heappop, heappush
from itertools import accumulate
from typing import NamedTuple

from ir_opt.analysis.flow.edges import Edge
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.symbolic.conditions import FALSE, TRUE, Atom, Condition, Conditions
from ir_opt.analysis.symbolic.scalars import Scalars, sources_of
from ir_opt.analysis.symbolic.values import Symbol, Unknown
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import calls_declared_function, effects_of, has_timing, is_inert
from ir_opt.ir.interfaces import Call, RegionFlow, Repetition, select
from ir_opt.ir.interfaces.evaluation import ManyWay, TwoWay
from ir_opt.ir.interfaces.scalars import Counts, Outcomes
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1
from ir_opt.ir.values import Value

_ITERATIONS = 4, 3, 2
"""By the depth of the loop. Four show each way that two or three buffers can take turns."""
_EXACT_ITERATIONS = 64
_LARGEST_CALLEE, _DEEPEST_CALL = 400, 4
_LESS = Outcomes(True, False, False)

Bindings = dict[Value, Symbol]


class Arrival(NamedTuple):
    """One way to a point where paths meet."""

    reach: Condition
    bindings: Bindings


class Exit(NamedTuple):
    """One way out of a region, with the operands of its terminator as they were then."""

    reach: Condition
    op: Operation
    operands: Bindings


class Activity:
    """Tells at once whether a range of ops concerns buffers at all, and whether it allocates, frees or passes any."""

    def __init__(self, analyses: FunctionAnalyses) -> None:
        order, graph = analyses.order, analyses.aliases
        inert = {prototype: is_inert(prototype) for prototype in {op.prototype for op in order.ops}}
        events = {*graph.allocating, *(order.positions[op] for op in (*graph.freeing, *graph.passing_on))}
        flags = (edge.sender for edge in analyses.edges if any(value.type == I1 for value in edge.receivers))
        events.update(order.positions[op] for op in flags)
        self._events = [0, *accumulate(position in events for position in range(len(order.ops)))]
        self._concerns = [0, *accumulate(not inert[op.prototype] for op in order.ops)]

    def is_eventful(self, start: int, end: int) -> bool:
        return self._events[start] < self._events[end]

    def concerns_buffers(self, start: int, end: int) -> bool:
        return self._concerns[start] < self._concerns[end] or self.is_eventful(start, end)


class Machine(Scalars):
    def __init__(self, analyses: FunctionAnalyses, analyses_of: Callable[[Operation], FunctionAnalyses]) -> None:
        super().__init__(Conditions(steps=100_000 + 50 * len(analyses.order.ops)))
        self.analyses = analyses
        """Of the function that is running."""
        self.calls: list[Operation] = []
        """Those that are running in place, outermost first."""
        self.branches: list[tuple[Operation, Condition]] = []
        """Each way that was taken, with the condition under which it was."""
        self.runs_exactly = False
        """A loop with known bounds runs to its end."""
        self._analyses_of = analyses_of
        self._loop_depth = 0
        self._defined_under: dict[Value, Condition] | None = None

    # What subclasses decide

    def step(self, op: Operation) -> None:
        """Runs an op that has no regions that can be followed, and is no call that runs in place."""
        raise NotImplementedError

    def leave_scope(self, owner: Operation, first_buffer: int) -> None:
        """The stack buffers from this index on are gone."""

    # Blocks

    def define(self, value: Value, symbol: Symbol) -> None:
        """In a loop of blocks, the paths that have left it keep the value of their own iteration."""
        if self._defined_under is not None:
            earlier = self._defined_under.get(value, FALSE)
            if self.conditions.without(earlier, self.reach):
                symbol = self.choice(self.reach, symbol, self.symbols[value])
            self._defined_under[value] = self.conditions.either(earlier, self.reach)
        self.symbols[value] = symbol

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

    def run_block(self, block: Block) -> None:
        op = block.first
        while op is not None and self.reach:
            self.conditions.spend()
            self.execute(op)
            op = op.next

    def run_region(self, region: Region) -> list[Exit]:
        blocks, first_buffer, entry = self.analyses.order.blocks(region), len(self.buffers), self.reach
        is_graph = bool(blocks and blocks[0].successors)
        outer, self._defined_under = self._defined_under, {} if is_graph else None
        exits = self._run_graph(blocks) if is_graph else [exit for block in blocks for exit in self._run_to_exit(block)]
        self._defined_under = outer
        if region.owner.has_trait(Trait.STACK_SCOPE) and (self.calls or region.owner is not self.analyses.function):
            self.reach = entry
            self.leave_scope(region.owner, first_buffer)
        return exits

    def _run_to_exit(self, block: Block) -> list[Exit]:
        self.run_block(block)
        if block.last is None or block.successors or not self.reach:
            return []
        return [Exit(self.reach, block.last, {value: self.of(value) for value in block.last.operands})]

    def _run_graph(self, blocks: Sequence[Block]) -> list[Exit]:
        """Always goes on with the first block that has arrivals, so a loop ends before the code after it starts."""
        order, activity = self.analyses.order, self.analyses.get(Activity)
        number = {block: n for n, block in enumerate(blocks)}
        latches = {to: block for block in blocks for to in block.successors if number[to] <= number[block]}
        quiet = {
            header
            for header, latch in latches.items()
            if latch.last and not activity.is_eventful(order.starts[header], order.position_after(latch.last))
        }
        arrivals: defaultdict[Block, list[Arrival]] = defaultdict(list, {blocks[0]: [Arrival(self.reach, {})]})
        pending, exits, visits, context = [0], [], Counter[Block](), self.context
        while pending:
            block = blocks[heappop(pending)]
            self.join(arrivals.pop(block))
            visits[block] += 1
            if block in latches and not self.runs_exactly and (block in quiet or visits[block] > 2):
                self._forget_counters(block.arguments)
            if block in quiet and not self.runs_exactly:
                self.guesses += 1
                self.context = block  # For good: we do not know where the loop ends.
            exits += self._run_to_exit(block)
            ways = self._ways(block.last, len(block.successors)) if block.last and self.reach else []
            if block in quiet and not self.runs_exactly and visits[block] % 2 == 0:
                ways = self._ways_out(block, ways, number[latches[block]], number)
            jumps = self.analyses.edges.jumps[block.last] if block.last and block.successors else []
            for to, reach, edge in zip(block.successors, ways, jumps, strict=False):
                if number[to] > number[block]:
                    visits[to] = 0
                elif visits[to] >= self._most_iterations(to in quiet):
                    self.guesses += bool(reach)
                    continue
                if reach:
                    if to not in arrivals:
                        heappush(pending, number[to])
                    arrivals[to].append(Arrival(reach, self.send([edge])))
        self.context = context
        return exits

    def _most_iterations(self, is_quiet: bool) -> int:
        if self.runs_exactly:
            return _EXACT_ITERATIONS
        return 2 if is_quiet else 1 + _ITERATIONS[min(self._loop_depth, len(_ITERATIONS) - 1)]

    def _ways_out(self, header: Block, ways: list[Condition], last: int, number: dict[Block, int]) -> list[Condition]:
        """A loop that changes nothing may as well end at its second test."""
        leaving = [to for to in header.successors if number[to] > last]
        return [self.reach if to in leaving else FALSE for to in header.successors] if len(leaving) == 1 else ways

    def _forget_counters(self, values: Iterable[Value]) -> None:
        for value in values:
            if isinstance(self.symbols.get(value), int | Unknown):
                self.symbols[value] = Unknown(None)

    def _ways(self, op: Operation, count: int) -> list[Condition]:
        """The condition under which each successor or region runs."""
        conditions, tests = self.conditions, []
        if two_way := op.interface(TwoWay):
            tests = [self.truth(op.operands[two_way.condition])]
        elif count > 1:
            many_way = None if op.is_opaque else op.interface(ManyWay)
            cases = many_way.cases(op) if many_way else None
            if cases is None:
                tests = [conditions.undecidable() for _ in range(count - 1)]
            else:
                tests = self._case_tests(self.of(op.operands[0]), cases)
        rest, ways = self.reach, []
        for test in tests:
            ways.append(conditions.both(rest, test))
            rest = conditions.without(rest, test)
        ways = [rest, *ways] if op.implements(ManyWay) else [*ways, rest]  # The default comes first.
        self.branches += [(op, way) for way in ways if count > 1 and not self.calls]
        return ways[:count]

    def _case_tests(self, index: Symbol, cases: Sequence[int]) -> list[Condition]:
        if isinstance(index, int):
            return [int(index == case) for case in cases]
        sources, group = index.sources if isinstance(index, Unknown) else None, (id(index), tuple(cases))
        return [self.conditions.atom(Atom((group, case), sources, group)) for case in cases]

    # Ops

    def execute(self, op: Operation) -> None:
        if not op.regions:
            if not (op.implements(Call) and self._call_in_place(op)):
                self.step(op)
            return
        flow, order = op.interface(RegionFlow), self.analyses.order
        inside = order.positions[op] + 1, order.ends[op]
        activity = self.analyses.get(Activity)
        is_exact = flow is not None and op in self.analyses.edges.exact_ops
        if is_exact and flow and flow.repetition is Repetition.ONE_REGION:
            self._one_region(op)
        elif is_exact and (self.runs_exactly or activity.is_eventful(inside[0] - 1, inside[1])):
            outer, self._defined_under = self._defined_under, None
            ways_out = self._counted_loop(op) if len(op.regions) == 1 else self._tested_loop(op)
            self._defined_under = outer
            self.join(ways_out)
        else:
            if activity.concerns_buffers(*inside) and not op.has_trait(Trait.FUNCTION | Trait.SYMBOL_TABLE):
                self._run_perhaps(op)
            self.step(op)

    def _one_region(self, op: Operation) -> None:
        edges, arrivals = self.analyses.edges, []
        for region, way in zip(op.regions, self._ways(op, len(op.regions)), strict=False):
            self.reach = way
            exits = self.run_region(region) if way else []
            arrivals += [Arrival(e.reach, self.send(edges.to_results.get(e.op, ()), e.operands)) for e in exits]
            arrivals += [] if region.blocks else [Arrival(way, {})]
        self.join(arrivals)

    def _run_perhaps(self, op: Operation) -> None:
        """Runs each region once, under a condition of which nothing is known."""
        entry, context, self.context = self.reach, self.context, object()
        for region in (region for region in op.regions if region.blocks):
            self.reach = self.conditions.both(entry, self.conditions.undecidable())
            for argument in region.blocks[0].arguments:
                self.symbols[argument] = self.unknown(argument, None)
            self.run_region(region)
        self.reach, self.context = entry, context

    def _iterate(self, region: Region) -> list[Exit]:
        self._loop_depth += 1
        exits = self.run_region(region)
        self._loop_depth -= 1
        return exits

    def _onward(self, exits: Iterable[Exit], test: Condition = TRUE, is_leaving: bool = False) -> list[Arrival]:
        """From a loop or its terminators, into a region if the test holds, or else to the results."""
        edges, conditions = self.analyses.edges, self.conditions
        by_sender, under = (
            (edges.to_results, conditions.without) if is_leaving else (edges.to_arguments, conditions.both)
        )
        return [Arrival(under(e.reach, test), self.send(by_sender.get(e.op, ()), e.operands)) for e in exits]

    def _counted_loop(self, op: Operation) -> list[Arrival]:
        conditions, counts = self.conditions, op.interface(Counts)
        counter = next(iter((counts and counts.counters(op)) or ()), None)
        bounds = [self.of(b) if isinstance(b, Value) else b for b in counter[1:]] if counter else [None] * 3
        lower, upper, step = (Unknown(None) if bound is None else bound for bound in bounds)
        most = self._most_iterations(is_quiet=False) - (not self.runs_exactly)
        values = None
        if isinstance(lower, int) and isinstance(upper, int) and isinstance(step, int) and step > 0:
            values = range(lower, upper, step)
        is_exact = values is not None and not values[most:]
        self.guesses += not is_exact
        exits, ways_out = [Exit(self.reach, op, {value: self.of(value) for value in op.operands})], []
        for turn in range(most + 1):
            if values is not None:
                goes_on = int(turn < len(values[: most + 1])) if is_exact or turn < 2 else conditions.undecidable()
            else:
                goes_on = self._runs_turn(turn, lower, upper, step)
            goes_on = goes_on if turn < most else FALSE
            ways_out += self._onward(exits, goes_on, is_leaving=True)
            self.join(self._onward(exits, goes_on))
            if not self.reach:
                break
            self.branches += [(op, self.reach)] * (not self.calls and values is None)
            self.symbols[op.regions[0].blocks[0].arguments[0]] = values[turn] if values and is_exact else Unknown(None)
            exits = self._iterate(op.regions[0])
        return ways_out

    def _runs_turn(self, turn: int, lower: Symbol, upper: Symbol, step: Symbol) -> Condition:
        """Loops with the same bounds run equally often."""
        if not (
            isinstance(lower, int | Unknown) and isinstance(upper, int | Unknown) and isinstance(step, int | Unknown)
        ):
            return self.conditions.undecidable()
        if isinstance(lower, int) and isinstance(upper, int):
            return self.conditions.undecidable() if turn else int(lower < upper)
        if not turn:
            return self.compare(_LESS, lower, upper)
        return self.conditions.atom(
            Atom((lower, upper, step, turn), sources_of([lower, upper, step]), frozenset([lower, upper]))
        )

    def _tested_loop(self, op: Operation) -> list[Arrival]:
        """The first region ends in a test: operand 0 of its terminator."""
        ways_out: list[Arrival] = []
        exits = [Exit(self.reach, op, {value: self.of(value) for value in op.operands})]
        for turn in range(self._most_iterations(is_quiet=False)):
            self.join(self._onward(exits))
            if turn > 1 and not self.runs_exactly:
                self._forget_counters(op.regions[0].blocks[0].arguments)
            if not (tests := self._iterate(op.regions[0])):
                return ways_out
            goes_on = self.truth(tests[0].op.operands[0])
            ways_out += self._onward(tests, goes_on, is_leaving=True)
            self.join(self._onward(tests, goes_on))
            exits = self._iterate(op.regions[1])
        self.guesses += bool(exits)
        return ways_out

    def _call_in_place(self, op: Operation) -> bool:
        call, caller = op.interface(Call), self.analyses
        is_plain = call and not (call.is_indirect or effects_of(op) or has_timing(op.prototype.definition))
        function = caller.calls.callee(op) if is_plain and not calls_declared_function(op) else None
        if not call or not function or len(self.calls) >= _DEEPEST_CALL or not function.has_trait(Trait.ISOLATED):
            return False
        callee, arguments = self._analyses_of(function), select(call.arguments, op)
        parameters = function.regions[0].blocks[0].arguments
        is_running = any(function in outer.ancestors() for outer in (*self.calls, op))
        if is_running or len(callee.order.ops) > _LARGEST_CALLEE or len(arguments) != len(parameters):
            return False
        outer = self.symbols, self.runs_exactly, self._defined_under
        self.runs_exactly = all(map(self.is_followed_list, arguments)) and bool(arguments)
        self.symbols = {to: self.of(value) for to, value in zip(parameters, arguments, strict=True)}
        self.analyses, self._defined_under = callee, None
        self.calls.append(op)
        exits = self.run_region(function.regions[0])
        self.calls.pop()
        self.analyses, (self.symbols, self.runs_exactly, self._defined_under) = caller, outer
        returns = (exit for exit in exits if exit.op.has_trait(Trait.RETURN))
        self.join(
            Arrival(e.reach, {r: e.operands[v] for r, v in zip(op.results, e.op.operands, strict=False)})
            for e in returns
        )
        return True
