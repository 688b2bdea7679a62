"""Whether each buffer is alive or freed at each op, on which paths, and who has to free it.

Model: one forward run on symbols. A buffer knows the condition under which it exists, and that under which it is
freed; a memref knows the condition under which it is each buffer. Ownership flags and address comparisons are
conditions like any other. A function owns what it allocates, and borrows its arguments.
Invariant: a fault is *certain* only if some inputs lead to it however the undecidable conditions turn out.
It takes no reasoning about last uses from the passes, so it can judge them.
Not tried: buffers in memory or behind unknown ops, and what `symbolic/machine.py` leaves out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.symbolic.conditions import FALSE, TRUE, Atom, Condition, TooComplex
from ir_opt.analysis.symbolic.machine import Exit, Machine
from ir_opt.analysis.symbolic.values import Address, Buffer, Origin, Pointer, Truth
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import OpEffects, calls_declared_function, effects_of, timing_of
from ir_opt.ir.interfaces import Allocation, Call, ConditionalFree, Wait, holds, select
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.ir.verifier import SymbolUse

_DEEPEST_CHAIN = 8


class FaultKind(Enum):
    USE_AFTER_FREE = auto()
    DOUBLE_FREE = auto()
    FREE_OF_STACK = auto()
    FREE_OF_GLOBAL = auto()
    RETURNS_FREED = auto()
    RETURNS_STACK = auto()
    FREE_BEFORE_WAIT = auto()
    LEAK = auto()
    RETURNS_BORROWED = auto()
    """No fault in itself, but against the convention that the caller frees each result."""


class Fault(NamedTuple):
    kind: FaultKind
    op: Operation
    buffer: Value
    is_certain: bool
    cause: Operation | None
    """The earlier free, the work that is not waited for, or for a leak the way out."""
    branch: Operation | None
    """A branch that leads there, where another way would not."""


class Ownership(NamedTuple):
    faults: list[Fault]
    is_complete: bool
    """False if the function has too many paths to follow."""
    foreign_frees: set[Operation]
    """The ops that may free a buffer that is not known to be the function's own."""
    consumed: set[int]
    """The arguments that it frees on every path."""
    unfollowed: list[Value]
    """Its own buffers that may be freed in ways that cannot be seen."""


class Ownerships:
    """Of the functions of a module. A pass that changes a function's frees must `forget` it."""

    def __init__(self, analyses_of: Callable[[Operation], FunctionAnalyses]) -> None:
        self.analyses_of = analyses_of
        self._found: dict[Operation, Ownership] = {}
        self._depth = 0

    def of(self, function: Operation) -> Ownership:
        if function not in self._found:
            analyses = self.analyses_of(function)
            # This stands in a recursion, and where the analysis gives up.
            self._found[function] = nothing = Ownership([], False, set(analyses.aliases.freeing), set(), [])
            run = _Run(analyses, self)
            try:
                run.function()
                faults = list(run.faults.values())
                self._found[function] = Ownership(faults, True, run.foreign_frees, run.consumed, list(run.unfollowed))
            except TooComplex:
                self._found[function] = nothing._replace(faults=list(run.faults.values()))
        return self._found[function]

    def consumed_by(self, callee: Operation) -> set[int]:
        self._depth += 1
        consumed = self.of(callee).consumed if self._depth < _DEEPEST_CHAIN or callee in self._found else set()
        self._depth -= 1
        return consumed

    def forget(self, function: Operation) -> None:
        self._found.pop(function, None)


class _Run(Machine):
    def __init__(self, analyses: FunctionAnalyses, ownerships: Ownerships) -> None:
        super().__init__(analyses, ownerships.analyses_of)
        self.ownerships = ownerships
        self.graph = analyses.aliases
        self.faults: dict[tuple[FaultKind, Operation, Value], Fault] = {}
        self.foreign_frees: set[Operation] = set()
        self.consumed: set[int] = set()
        self.unfollowed: dict[Value, None] = {}
        self.lost: set[Buffer] = set()
        """These may be freed in ways that we cannot see."""
        self.released_unknown: list[Node] = []
        """The values that were freed, returned or kept when we did not know which buffer they were."""
        self.work: defaultdict[Buffer, dict[Operation, Condition]] = defaultdict(dict)
        """The asynchronous ops that may be using a buffer, each with where it is."""
        self._first_in_call = 0

    def function(self) -> None:
        region = next(region for region in self.analyses.function.regions if region.blocks)
        references = [(n, v) for n, v in enumerate(region.blocks[0].arguments) if v.type.may_refer_to_memory]
        arguments = {number: self.new_buffer(value, Origin.ARGUMENT) for number, value in references}
        self.symbols.update({value: arguments[number] for number, value in references})
        exits = [exit for exit in self.run_region(region) if exit.op.has_trait(Trait.RETURN)]
        returned: defaultdict[Buffer, Condition] = defaultdict(int)
        for exit in exits:
            self.check_return(exit, returned)
        conditions = self.conditions
        ends = conditions.any_of(exit.reach for exit in exits)
        unsure = self.graph.ancestors(self.released_unknown)
        for buffer in (buffer for buffer in self.buffers if buffer.origin is Origin.HEAP):
            self.reach, maker = conditions.both(ends, buffer.exists), buffer.value.defining_op
            leaks = conditions.without(self.reach, conditions.either(buffer.is_freed, returned[buffer]))
            if leaks and (buffer in self.lost or buffer.value in unsure):
                self.unfollowed[buffer.value] = None
            elif leaks and maker:
                self.report(FaultKind.LEAK, maker, buffer, leaks, [(exit.op, exit.reach) for exit in exits])
        for number, pointer in arguments.items():
            self.consumed |= {number for buffer in pointer.buffers if not conditions.without(ends, buffer.is_freed)}

    def check_return(self, exit: Exit, returned: defaultdict[Buffer, Condition]) -> None:
        self.reach, both = exit.reach, self.conditions.both
        for value in exit.op.operands:
            pointer = exit.operands[value]
            if isinstance(pointer, Address):
                self.hand_over(pointer.pointer)
            for buffer, is_it in pointer.buffers.items() if isinstance(pointer, Pointer) else ():
                here = both(self.reach, is_it)
                self.report(FaultKind.RETURNS_FREED, exit.op, buffer, both(here, buffer.is_freed), buffer.frees)
                if buffer.origin is Origin.STACK:
                    self.report(
                        FaultKind.RETURNS_STACK, exit.op, buffer, self.conditions.without(here, buffer.is_freed)
                    )
                elif buffer.origin is Origin.UNKNOWN:
                    self.released_unknown.append(self.graph.node(buffer.value))
                else:
                    is_borrowed = both(here, returned[buffer]) if buffer.origin is Origin.HEAP else here
                    self.report(FaultKind.RETURNS_BORROWED, exit.op, replace(buffer, value=value), is_borrowed)
                returned[buffer] = self.conditions.either(returned[buffer], here)

    def report(
        self,
        kind: FaultKind,
        op: Operation,
        buffer: Buffer,
        where: Condition,
        causes: Sequence[tuple[Operation, Condition]] = (),
    ) -> None:
        """A callee is checked on its own. At the call, only what it does to its caller's buffers counts."""
        if not where or (self.calls and buffer.number >= self._first_in_call):
            return
        op, conditions = self.blamed(op), self.conditions
        key = kind, op, buffer.value
        if key in self.faults and self.faults[key].is_certain:
            return
        inputs = conditions.is_certain(where, self.reach)
        where = conditions.both(where, inputs) or where
        cause = next((op for op, condition in reversed(causes) if conditions.both(condition, where)), None)
        self.faults[key] = Fault(kind, op, buffer.value, bool(inputs), cause, self.branch_to(where) if inputs else None)

    def blamed(self, op: Operation) -> Operation:
        return self.calls[0] if self.calls else op

    def branch_to(self, where: Condition) -> Operation | None:
        """The last one whose way the fault needs, but which the faulty op itself does not lie under."""
        without = self.conditions.without
        recent = reversed(self.branches[-64:])
        return next((op for op, way in recent if not without(where, way) and without(self.reach, way)), None)

    # What the machine asks

    def may_be_same(self, a: Buffer, b: Buffer) -> Condition:
        older, newer = sorted((a, b), key=lambda buffer: buffer.number)
        is_new = newer.origin in (Origin.HEAP, Origin.STACK)
        if is_new or (older.origin in (Origin.HEAP, Origin.STACK) and newer.origin is not Origin.UNKNOWN):
            return FALSE
        return self.conditions.atom(Atom((older, newer), None))

    def lose(self, buffer: Buffer) -> None:
        self.lost.add(buffer)

    def leave_scope(self, owner: Operation, first_buffer: int) -> None:
        for buffer in self.buffers[first_buffer:]:
            if buffer.origin is Origin.STACK and buffer.is_freed != TRUE:
                buffer.is_freed = TRUE
                buffer.frees.append((self.blamed(owner), TRUE))

    def new_buffer(self, value: Value, origin: Origin) -> Pointer:
        pointer = super().new_buffer(value, origin)
        if self.calls and origin is Origin.UNKNOWN:
            self.lost.update(self.buffers[self._first_in_call :])  # No graph of ours says what it may be.
        return pointer

    def execute(self, op: Operation) -> None:
        if self.calls or not op.implements(Call):
            super().execute(op)
            return
        first = self._first_in_call = len(self.buffers)
        super().execute(op)
        # What a callee made goes by the name of the result. What it leaks is its own fault.
        conditions, returned = self.conditions, defaultdict[Buffer, Condition](int)
        for result in op.results:
            pointer = self.symbols.get(result)
            for buffer, is_it in pointer.buffers.items() if isinstance(pointer, Pointer) else ():
                if buffer.number >= first:
                    buffer.value, returned[buffer] = result, conditions.either(returned[buffer], is_it)
        for buffer in self.buffers[first:]:
            buffer.exists = conditions.both(buffer.exists, returned[buffer])

    def step(self, op: Operation) -> None:
        effects, call = effects_of(op), op.interface(Call)
        is_running = op in self.analyses.waits.started
        if op in self.analyses.waits.concerned or not effects:
            self.finish_work(op)
        if effects is None or (call and not calls_declared_function(op)):
            self.unknown_op(op)
        else:
            self.declared_op(op, effects)
        if is_running and not self.calls and (wait := self.analyses.waits.covering.get(op)):
            self.start_work(op, wait)

    # Ops

    def declared_op(self, op: Operation, effects: OpEffects) -> None:
        if op.has_trait(Trait.TERMINATOR) and not effects.kept:
            return
        for value in effects.accessed:
            self.use(op, value)
        allocated, freed = effects.allocated, effects.freed
        if not (allocated or freed or op.regions) and self.evaluate(op, effects):
            return
        if conditional := op.interface(ConditionalFree):
            self.free_unless_retained(op, freed, conditional)
            return
        for value in freed:
            self.free(op, self.pointer(value), TRUE)
        for value in effects.kept:
            if value.type.may_refer_to_memory:
                self.hand_over(self.pointer(value))
        if not effects.only_frees or op.results:
            self.guess(op, [result for result in op.results if result not in allocated])
        allocation = op.interface(Allocation)
        for value in allocated:
            self.define(
                value, self.new_buffer(value, Origin.STACK if allocation and allocation.on_stack else Origin.HEAP)
            )
        if (
            op.implements(SymbolUse)
            and len(op.results) == 1
            and isinstance(op.result.type, MemRefType)
            and not op.implements(Call)
        ):
            self.define(op.result, self.new_buffer(op.result, Origin.GLOBAL))

    def unknown_op(self, op: Operation) -> None:
        """Or a call that does not run in place."""
        call, callee = op.interface(Call), self.analyses.calls.of(op)
        arguments = select(call.arguments, op) if call else op.operands
        if not (op.has_trait(Trait.TERMINATOR) or op.successors):
            for value in arguments:
                self.use(op, value)
        escapes = self.analyses.aliases.escapes
        for number, value in enumerate(arguments):
            if not value.type.may_refer_to_memory:
                continue
            escape = escapes.get(self.analyses.views.root(value))
            if escape or (self.calls and op.results) or (callee and number in callee[1].frees):
                self.hand_over(self.pointer(value))
            if callee and number in callee[1].frees:
                self.foreign_frees.add(self.blamed(op))
                if call and number in self.ownerships.consumed_by(callee[0]):
                    self.free(op, self.pointer(value), TRUE)
        self.guess(op, op.results)
        for result in op.results:
            if result in self.analyses.aliases.fresh and result not in escapes:
                self.define(result, self.new_buffer(result, Origin.HEAP))

    def use(self, op: Operation, value: Value) -> None:
        if value.type.may_refer_to_memory:
            both = self.conditions.both
            for buffer, is_it in self.pointer(value).buffers.items():
                if buffer.is_freed:
                    where = both(both(self.reach, is_it), buffer.is_freed)
                    self.report(FaultKind.USE_AFTER_FREE, op, buffer, where, buffer.frees)

    def hand_over(self, pointer: Pointer) -> None:
        """Someone else may now free it."""
        self.lost.update(pointer.buffers)
        self.released_unknown += [self.graph.node(b.value) for b in pointer.buffers if b.origin is Origin.UNKNOWN]

    def free(self, op: Operation, pointer: Pointer, condition: Condition) -> None:
        conditions = self.conditions
        for buffer, is_it in pointer.buffers.items():
            if not (where := conditions.both(self.reach, conditions.both(is_it, condition))):
                continue
            if buffer.origin is not Origin.HEAP:
                self.foreign_frees.add(self.blamed(op))
            if buffer.origin in (Origin.STACK, Origin.GLOBAL):
                kind = FaultKind.FREE_OF_STACK if buffer.origin is Origin.STACK else FaultKind.FREE_OF_GLOBAL
                self.report(kind, op, buffer, where)
                continue
            if buffer.origin is Origin.UNKNOWN:
                self.released_unknown.append(self.graph.node(buffer.value))
            self.report(FaultKind.DOUBLE_FREE, op, buffer, conditions.both(where, buffer.is_freed), buffer.frees)
            if buffer in self.work and op not in self.analyses.waits.started:
                running = list(self.work[buffer].items())
                is_running = conditions.any_of(condition for _, condition in running)
                self.report(FaultKind.FREE_BEFORE_WAIT, op, buffer, conditions.both(where, is_running), running)
            buffer.is_freed = conditions.either(buffer.is_freed, where)
            buffer.frees.append((self.blamed(op), where))

    def free_unless_retained(self, op: Operation, freed: list[Value], conditional: ConditionalFree) -> None:
        conditions = self.conditions
        pointers, tests = [self.pointer(value) for value in freed], map(self.truth, select(conditional.conditions, op))
        retained = [self.pointer(value) for value in select(conditional.retained, op)]
        owned = [FALSE] * len(retained)
        listed: dict[Buffer, Condition] = {}
        for pointer, test in zip(pointers, tests, strict=True):
            conditions.spend(len(retained))
            is_kept = [self.are_same(pointer, other) for other in retained]
            owned = [
                conditions.either(old, conditions.both(test, same)) for old, same in zip(owned, is_kept, strict=True)
            ]
            # A buffer that is listed twice is freed once.
            is_repeat = conditions.any_of(conditions.both(c, listed.get(b, FALSE)) for b, c in pointer.buffers.items())
            self.free(op, pointer, conditions.without(test, conditions.any_of([is_repeat, *is_kept])))
            for buffer, is_it in pointer.buffers.items():
                listed[buffer] = conditions.either(listed.get(buffer, FALSE), conditions.both(is_it, test))
        for result, condition in zip(op.results, owned, strict=False):
            self.define(result, Truth(condition))

    # Asynchronous work

    def start_work(self, op: Operation, wait: Operation) -> None:
        """Only if every op that sees its token is understood: another might wait for it."""
        waits, order = self.analyses.waits, self.analyses.order
        tokens = [result for result in op.results if not isinstance(result.type, MemRefType)]
        if all(user in waits.concerned for token in tokens for user in token.users):
            used = {value for inner in op.walk() for value in inner.operands if isinstance(value.type, MemRefType)}
            for value in sorted(used, key=order.defined_at):
                for buffer, is_it in (
                    self.pointer(value).buffers.items() if order.defined_at(value) < order.positions[op] else ()
                ):
                    self.work[buffer][op] = self.conditions.both(self.reach, is_it)

    def finish_work(self, op: Operation) -> None:
        """A wait ends the work that it covers. Unknown code that is given no buffer may end any."""
        if not self.work:
            return
        wait, covering = timing_of(op).get(Wait), self.analyses.waits.covering
        is_wait = wait is not None and holds(wait.applies, op)
        is_unknown = effects_of(op) is None and not any(isinstance(value.type, MemRefType) for value in op.operands)
        for buffer, running in list(self.work.items()) if is_wait or is_unknown else ():
            self.conditions.spend(len(running))
            for work in list(running):
                # In another trace than the work, a wait may cover it in ways that were not looked for.
                if (
                    is_unknown
                    or self.calls
                    or covering.get(work) is op
                    or not self.analyses.order.in_one_trace(work, op)
                ):
                    running[work] = self.conditions.without(running[work], self.reach)
            if not any(running.values()):
                del self.work[buffer]
