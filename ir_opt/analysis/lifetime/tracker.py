"""The run on symbols behind `ownership.py`: what each op does to the buffers, and what is wrong in that.

Its model, its invariant and its limits are those of that module.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.faults import Fault, FaultKind, Visits
from ir_opt.analysis.lifetime.work import RunningWork
from ir_opt.analysis.predicates import is_on_stack
from ir_opt.analysis.symbolic.conditions import FALSE, TRUE, Atom, Condition
from ir_opt.analysis.symbolic.machine import Machine
from ir_opt.analysis.symbolic.values import Address, Buffer, Exit, Origin, Pointer, Truth
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import OpEffects, calls_declared_function, effects_of
from ir_opt.ir.interfaces import Call, ConditionalFree, select
from ir_opt.ir.interfaces.control import Asserts
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import SymbolUse

_RECENT_BRANCHES = 64
_NEVER_FREED = {Origin.STACK: FaultKind.FREE_OF_STACK, Origin.GLOBAL: FaultKind.FREE_OF_GLOBAL}

Events = Sequence[tuple[Operation, Condition]]
"""Ops, each with the paths on which it did something."""


class Tracker(Machine):
    def __init__(
        self,
        analyses: FunctionAnalyses,
        analyses_of: Callable[[Operation], FunctionAnalyses],
        consumed_by: Callable[[Operation], Collection[int]],
    ) -> None:
        super().__init__(analyses, analyses_of)
        self.faults: dict[tuple[FaultKind, Operation, Value], Fault] = {}
        self.foreign_frees: set[Operation] = set()
        self.own_frees: defaultdict[Operation, set[Value]] = defaultdict(set)
        self.consumed: set[int] = set()
        self.unfollowed: dict[Value, None] = {}
        self._graph, self._consumed_by = analyses.aliases, consumed_by
        self._work = RunningWork(self)
        self._visits = Visits()
        self._returned: defaultdict[Buffer, Condition] = defaultdict(lambda: FALSE)
        self._lost: set[Buffer] = set()
        """These may be freed in ways that we cannot see."""
        self._lost_values: list[Node] = []
        """So may all that the alias graph says these may be."""
        self._first_in_call = 0

    # The function

    def run(self) -> None:
        region = next(region for region in self.analyses.function.regions if region.blocks)
        arguments = {}
        for number, value in enumerate(region.blocks[0].arguments):
            if value.type.may_refer_to_memory:
                self.symbols[value] = self.new_buffer(value, Origin.ARGUMENT)
                arguments[number] = self.buffers[-1]
        exits = [exit for exit in self.run_region(region) if exit.op.has_trait(Trait.RETURN)]
        self.faults |= {(fault.kind, fault.op, fault.buffer): fault for fault in self._visits.faults_of_every_turn()}
        for exit in exits:
            self._check_return(exit)
        ends = self.conditions.any_of(exit.reach for exit in reversed(exits))
        self._find_leaks(ends, [(exit.op, exit.reach) for exit in exits])
        self.consumed = {n for n, buffer in arguments.items() if not self.conditions.without(ends, buffer.is_freed)}

    def _check_return(self, exit: Exit) -> None:
        self.reach, conditions, op = exit.reach, self.conditions, exit.op
        self.stop_following(exit.operands.values())
        for value in op.operands:
            symbol = exit.operands[value]
            if isinstance(symbol, Address):
                self.give_away([symbol])
            candidates = list(self.candidates(symbol)) if isinstance(symbol, Pointer) else []
            self._report_if_freed(FaultKind.RETURNS_FREED, op, candidates)
            for buffer, where in candidates:
                if buffer.origin is Origin.STACK:
                    self._report(FaultKind.RETURNS_STACK, op, buffer, conditions.without(where, buffer.is_freed))
                elif buffer.origin is Origin.UNKNOWN:
                    self.lose(buffer)
                    self._record(FaultKind.RETURNS_UNKNOWN, op, value, where)
                else:
                    is_borrowed = self._returned[buffer] if buffer.origin is Origin.HEAP else TRUE
                    self._record(FaultKind.RETURNS_BORROWED, op, value, conditions.both(where, is_borrowed))
                self._returned[buffer] = conditions.either(self._returned[buffer], where)

    def _find_leaks(self, ends: Condition, returns: Events) -> None:
        conditions, graph = self.conditions, self._graph
        addresses = (node for node in graph.escapes if isinstance(node, Value) and not node.type.may_refer_to_memory)
        unsure = graph.ancestors([*self._lost_values, *addresses])
        for buffer in (buffer for buffer in self.buffers if buffer.origin is Origin.HEAP):
            is_held = conditions.without(buffer.exists, conditions.either(buffer.is_freed, self._returned[buffer]))
            if is_held and (buffer in self._lost or buffer.value in unsure):
                self.unfollowed[buffer.value] = None
            elif (leaks := conditions.both(is_held, ends)) and (maker := buffer.value.defining_op):
                self.reach = conditions.both(buffer.exists, ends)
                self._report(FaultKind.LEAK, maker, buffer, leaks, returns)

    # Faults

    def _report(self, kind: FaultKind, op: Operation, buffer: Buffer, where: Condition, causes: Events = ()) -> None:
        if not self._is_callees(buffer):
            self._record(kind, self._blamed(op), buffer.value, where, causes)

    def _report_if_freed(self, kind: FaultKind, op: Operation, candidates: Iterable[tuple[Buffer, Condition]]) -> None:
        """One fault for all that a memref may be, since it can be certain although the buffer is not."""
        conditions = self.conditions
        freed = {buffer: conditions.both(where, buffer.is_freed) for buffer, where in candidates}
        freed = {buffer: where for buffer, where in freed.items() if where and not self._is_callees(buffer)}
        if freed:
            anywhere = conditions.any_of(freed.values())
            inputs = conditions.is_certain(anywhere, self.reach) or TRUE
            buffer = next(buffer for buffer, where in freed.items() if conditions.both(where, inputs))
            self._report(kind, op, buffer, anywhere, buffer.frees)

    def _is_callees(self, buffer: Buffer) -> bool:
        """A callee is checked on its own. At the call, only what it does to its caller's buffers counts."""
        return bool(self.calls) and buffer.number >= self._first_in_call

    def _record(self, kind: FaultKind, op: Operation, buffer: Value, where: Condition, causes: Events = ()) -> None:
        known, conditions = self.faults.get((kind, op, buffer)), self.conditions
        if not (where := conditions.without(where, self.stopped)) or (known and known.is_certain):
            return
        inputs = conditions.is_certain(where, conditions.without(self.reach, self.stopped))
        rests_on_turn = self.turn is not None and not conditions.is_certain(
            where, conditions.without(self.turn, self.stopped)
        )
        where = conditions.both(where, inputs) or where
        cause = next((cause for cause, condition in reversed(causes) if conditions.both(condition, where)), None)
        branch = self._branch_to(where) if inputs else None
        fault = Fault(kind, op, buffer, bool(inputs), cause, branch)
        if inputs and rests_on_turn:
            self._visits.note(fault)
            fault = fault._replace(is_certain=False)
        self.faults[kind, op, buffer] = fault

    def _blamed(self, op: Operation) -> Operation:
        return self.calls[0] if self.calls else op

    def _branch_to(self, where: Condition) -> Operation | None:
        """The last one whose way the fault needs, but which the faulty op itself does not lie under."""
        without, recent = self.conditions.without, reversed(self.branches[-_RECENT_BRANCHES:])
        return next((op for op, way in recent if not without(where, way) and without(self.reach, way)), None)

    # What the machine asks

    def may_be_same(self, a: Buffer, b: Buffer) -> Condition:
        older, newer = (a, b) if a.number < b.number else (b, a)
        if newer.origin.is_new or (older.origin.is_new and newer.origin is not Origin.UNKNOWN):
            return FALSE
        return self.conditions.atom(Atom((older.birth, newer.birth), None, birth=max(a.birth, b.birth)))

    def lose(self, buffer: Buffer) -> None:
        self._lost.add(buffer)
        if buffer.origin is Origin.UNKNOWN:
            self._lost_values.append(self._graph.node(buffer.value))
            if self.calls:  # Our graph does not say what a callee's value may be.
                self._lost.update(self.buffers[self._first_in_call :])
                self._lost_values += map(self._graph.node, self.calls[0].operands)

    def leave_scope(self, owner: Operation, first_buffer: int) -> None:
        for buffer in self.buffers[first_buffer:]:
            if buffer.origin is Origin.STACK and buffer.is_freed != TRUE:
                buffer.is_freed = TRUE
                buffer.frees.append((self._blamed(owner), TRUE))

    def call_in_place(self, op: Operation, callee: FunctionAnalyses) -> None:
        if not self.calls:
            self._first_in_call = len(self.buffers)
        super().call_in_place(op, callee)
        if not self.calls and self.reach:
            self._adopt(op.results)

    def _adopt(self, results: Iterable[Value]) -> None:
        """What a callee made goes by the name of the result. What it leaks is its own fault."""
        conditions, returned = self.conditions, dict[Buffer, Condition]()
        for result in results:
            symbol = self.of(result)
            for buffer, is_it in symbol.buffers.items() if isinstance(symbol, Pointer) else ():
                if buffer.number >= self._first_in_call:
                    buffer.value, returned[buffer] = result, conditions.either(returned.get(buffer, FALSE), is_it)
        if any(buffer.origin is Origin.UNKNOWN for buffer in returned):
            self._lost.update(returned)  # That one may be another of them.
        for buffer in self.buffers[self._first_in_call :]:
            buffer.exists = conditions.both(buffer.exists, returned.get(buffer, FALSE))

    def step(self, op: Operation) -> None:
        effects = effects_of(op)
        if self.turn is not None:
            self._visits.begin((*self.calls, op))
        self._work.finish(op)
        if op.implements(Asserts):
            self._assume(self.truth(op.operands[0]))
        elif effects is None or (op.implements(Call) and not calls_declared_function(op)):
            self._undeclared(op)
        elif effects.kept or not op.has_trait(Trait.TERMINATOR):
            self._declared(op, effects)
        self._work.start(op)

    # Ops

    def _assume(self, condition: Condition) -> None:
        conditions = self.conditions
        self.stopped = conditions.either(self.stopped, conditions.without(self.reach, condition))

    def _declared(self, op: Operation, effects: OpEffects) -> None:
        for value in effects.accessed:
            self._use(op, value)
        allocated, freed = effects.allocated, effects.freed
        if not (allocated or freed or op.regions) and self.evaluate(op, effects):
            return
        if conditional := op.interface(ConditionalFree):
            self._free_unless_retained(op, freed, conditional)
            return
        for value in freed:
            self._free(op, self.pointer(value))
        self.give_away(map(self.of, effects.kept))
        if op.results or not effects.only_frees:
            self.guess(op, [result for result in op.results if result not in allocated], effects.accessed)
        for value in allocated:
            self.define(value, self.new_buffer(value, Origin.STACK if is_on_stack(op) else Origin.HEAP))
        if _names_global(op):
            self.define(op.result, self.new_buffer(op.result, Origin.GLOBAL))

    def _undeclared(self, op: Operation) -> None:
        """Or a call that does not run in place."""
        call, graph = op.interface(Call), self.analyses.aliases
        function, summary = self.analyses.calls.of(op) or (None, None)
        keeps_all = (call and call.is_indirect) or (self.analyses.calls.conservative and not summary)
        for number, value in enumerate(select(call.arguments, op) if call else op.operands):
            if not value.type.may_refer_to_memory:
                continue
            if not (op.has_trait(Trait.TERMINATOR) or op.successors):
                self._use(op, value)
            # The number of an operand means nothing to a function that is named, but not plainly called.
            may_free = summary and (number in summary.frees if call else summary.frees)
            may_keep = summary and (number in summary.keeps if call else summary.keeps)
            if keeps_all or may_free or may_keep or (call and not isinstance(value.type, MemRefType)):
                self.give_away([self.of(value)])
            if may_free:
                self.foreign_frees.add(self._blamed(op))
                if call and function and number in self._consumed_by(function):
                    self._free(op, self.pointer(value))
        self.guess(op, op.results)
        for result in op.results:
            if result in graph.fresh and result not in graph.escapes:
                self.define(result, self.new_buffer(result, Origin.HEAP))

    def _use(self, op: Operation, value: Value) -> None:
        if value.type.may_refer_to_memory:
            pointer = self.pointer(value)
            if any(buffer.is_freed for buffer in pointer.buffers):
                self._report_if_freed(FaultKind.USE_AFTER_FREE, op, self.candidates(pointer))

    def _free(self, op: Operation, pointer: Pointer, condition: Condition = TRUE) -> None:
        conditions, candidates = self.conditions, list(self.candidates(pointer, condition))
        self._report_if_freed(FaultKind.DOUBLE_FREE, op, (c for c in candidates if c[0].origin not in _NEVER_FREED))
        for buffer, where in candidates:
            if buffer.origin is not Origin.HEAP:
                self.foreign_frees.add(self._blamed(op))
            elif not self._is_callees(buffer):
                self.own_frees[self._blamed(op)].add(buffer.value)
            if buffer.origin in _NEVER_FREED:
                self._report(_NEVER_FREED[buffer.origin], op, buffer, where)
                continue
            if buffer.origin is Origin.UNKNOWN:
                self.lose(buffer)
            if op not in self.analyses.waits.started and (work := self._work.on(buffer)):
                is_running = conditions.any_of(condition for _, condition in work)
                self._report(FaultKind.FREE_BEFORE_WAIT, op, buffer, conditions.both(where, is_running), work)
            buffer.is_freed = conditions.either(buffer.is_freed, where)
            buffer.frees.append((self._blamed(op), where))
            self.changes.append((buffer, None))

    def _free_unless_retained(self, op: Operation, freed: list[Value], conditional: ConditionalFree) -> None:
        conditions, both = self.conditions, self.conditions.both
        tests = map(self.truth, select(conditional.conditions, op))
        retained = [self.pointer(value) for value in select(conditional.retained, op)]
        owned = [FALSE] * len(retained)
        listed: dict[Buffer, Condition] = {}
        for pointer, test in zip(map(self.pointer, freed), tests, strict=True):
            conditions.spend(len(retained))
            is_kept = [self.are_same(pointer, other) for other in retained]
            owned = [conditions.either(old, both(test, same)) for old, same in zip(owned, is_kept, strict=True)]
            # A buffer that is listed twice is freed once.
            is_repeat = [both(is_it, listed.get(buffer, FALSE)) for buffer, is_it in pointer.buffers.items()]
            self._free(op, pointer, conditions.without(test, conditions.any_of([*is_repeat, *is_kept])))
            for buffer, is_it in pointer.buffers.items():
                listed[buffer] = conditions.either(listed.get(buffer, FALSE), both(is_it, test))
        for result, condition in zip(op.results, owned, strict=False):
            self.define(result, Truth(condition))


def _names_global(op: Operation) -> bool:
    is_buffer = len(op.results) == 1 and isinstance(op.result.type, MemRefType)
    return is_buffer and op.implements(SymbolUse) and not op.implements(Call)
