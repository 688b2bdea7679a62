"""Which results of a function its callers own.

The convention is mlir-opt's: all of them, so what a function does not own it returns as a copy. But a caller may
rely on getting back the very buffer that it passed. Where one could tell, nothing is copied: a private function
returns a flag that says who owns the result, and the callers of any other own nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache

from ir_opt.analysis.alias.graph import Node
from ir_opt.analysis.flow.call_graph import CallGraph, is_plain_call
from ir_opt.analysis.flow.graphs import reachable
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.handovers import keeps_address
from ir_opt.analysis.lifetime.ownership import FaultKind, Ownerships
from ir_opt.analysis.lifetime.results import Results, is_displaced, is_global, is_new, may_be_freed
from ir_opt.ir.effects import effects_of, has_timing
from ir_opt.ir.interfaces import Allocation, Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1, MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.frees.copies import Observers
from ir_opt.passes.frees.result_flags import result_flags
from ir_opt.passes.signatures import can_change_signature
from ir_opt.rewrite.maker import HEAP, can_copy

_WRONG_FREES = FaultKind.DOUBLE_FREE, FaultKind.FREE_OF_STACK, FaultKind.FREE_OF_GLOBAL

_Test = Callable[[FunctionAnalyses, Node], bool]
Result = tuple[Operation, int]
"""A function, and the number of one of its results."""


def way_to_free(allocation: Allocation) -> object:
    """Equal for allocations whose buffers the same op frees."""
    return type(allocation), allocation.free


class Convention:
    def __init__(self, call_graph: CallGraph, analyses_of: Callable[[Operation], FunctionAnalyses]) -> None:
        self.ownerships = Ownerships(analyses_of)
        self._analyses_of = analyses_of
        self.mentions, self.callees_first = call_graph.mentions, call_graph.callees_first
        self._pointed_to = call_graph.pointed_to
        self._observers = Observers(self.mentions, analyses_of)
        self.relied_on: set[Operation | None] = set()
        """The functions for whose results a caller has been given frees."""
        self._return_globals = self._returning(lambda analyses, node: is_global(node))
        self._return_new = self._returning(is_new)
        self._displacing = self._returning(is_displaced, lambda value: not keeps_address(value))
        self.new: defaultdict[Operation, set[int]] = defaultdict(set)
        """The results that are a new buffer on every path."""
        self._alone: set[Result] = set()
        """Those of them that no other result may refer to."""
        self._repeats: dict[Result, int] = {}
        """Each result that is always an earlier one again, with the number of that one."""
        self.copied: dict[Operation, set[int]] = {}
        """Those that are copied on the paths where they are not."""
        self.owned: dict[Operation, dict[int, Allocation]] = {}
        """How each result that callers own is freed. Until a function is rewritten, this is what it will offer."""
        for function in self.callees_first:
            self._foresee(function)

    def _returning(self, is_such: _Test, is_such_value: Callable[[Value], bool] = lambda value: False) -> set[Result]:
        """The results of called functions that may be such a value or come from such a node, there or in a callee."""
        found: list[Result] = []
        passed_up: defaultdict[Result, list[Result]] = defaultdict(list)
        for function in filter(self.mentions.get, self.callees_first):
            analyses = self._analyses_of(function)
            results = analyses.get(Results)
            for number, origins in results.origins.items():
                own = [node for node in origins if not (isinstance(node, Operation) and analyses.calls.callee(node))]
                if any(is_such(analyses, node) for node in own) or any(map(is_such_value, results.values[number])):
                    found.append((function, number))
                for inner in filter(None, (_result_of_callee(analyses, node) for node in origins)):
                    passed_up[inner].append((function, number))
        return set(reachable(found, passed_up))

    # What a caller gets

    def allocations(self, analyses: FunctionAnalyses) -> dict[Value, Allocation]:
        """The values by which a function comes to own a buffer."""
        found: dict[Value, Allocation] = {}
        for op in analyses.aliases.allocating_ops:
            effects, allocation = effects_of(op), op.interface(Allocation)
            if effects is None:
                owned, results = self._owned_results(op, analyses), enumerate(op.results)
                found |= {r: owned[n] for n, r in results if n in owned and isinstance(r.type, MemRefType)}
            elif not (allocation and allocation.on_stack):
                found |= dict.fromkeys(effects.allocated, allocation or (HEAP if op.implements(Call) else Allocation()))
        return found

    def _owned_results(self, op: Operation, analyses: FunctionAnalyses) -> dict[int, Allocation]:
        if not is_plain_call(op):
            return {}
        if callee := analyses.calls.callee(op):
            return self.owned.get(callee, {})
        owned = {} if analyses.calls.conservative else dict.fromkeys(range(len(op.results)), HEAP)
        for target in self._targets(op, analyses):
            offered = self.owned.get(target, {}) if target and not result_flags(target) else {}
            owned = {n: HEAP for n in owned if n in offered and way_to_free(offered[n]) == way_to_free(HEAP)}
        return owned

    def _targets(self, op: Operation, analyses: FunctionAnalyses) -> Collection[Operation | None]:
        """What a call may reach, besides external code that keeps the convention."""
        if (call := op.interface(Call)) and call.is_indirect and op.operands:
            return self._pointed_to.get(op.operands[0].type, {})
        callee = analyses.calls.callee(op) if call else None
        return [callee] if callee else []

    def is_alone(self, op: Operation, number: int, analyses: FunctionAnalyses) -> bool:
        """Whether an owned result of a call is certainly needed by none of its other results."""
        targets = self._targets(op, analyses)
        return bool(targets) and all((target, number) in self._alone for target in targets)

    def may_be_new(self, value: Value, analyses: FunctionAnalyses) -> bool:
        """Whether it may be a buffer that its op makes, and that is not always an earlier result too."""
        result = _result_of_callee(analyses, value)
        return value in analyses.aliases.fresh or (result in self._return_new and result not in self._repeats)

    def only_hands_back(self, value: Value, analyses: FunctionAnalyses) -> bool:
        """Whether it is the result of a call that can only be one of that call's arguments."""
        result = _result_of_callee(analyses, value)
        if result is None or result in self._return_new or result in self._return_globals:
            return False
        summary = analyses.calls.summary(result[0])
        return result[1] < len(summary.results) and not summary.results[result[1]].from_outside

    def untaken(self, analyses: FunctionAnalyses) -> Iterator[Value]:
        """The results of calls that a callee gives away, but that its caller cannot take over."""
        for op in analyses.aliases.allocating_ops:
            if op.implements(Call) and not effects_of(op):
                offered = {n for target in self._targets(op, analyses) if target for n in self.owned.get(target, ())}
                results = [result for result in op.results if result.type.may_refer_to_memory]
                if has_timing(op.prototype.definition):  # A token may come first.
                    yield from results[-1:] if offered else ()
                else:
                    yield from (op.results[n] for n in sorted(offered - self._owned_results(op, analyses).keys()))

    def keeps_address(self, result: Result) -> bool:
        """Whether it has the address of whichever buffer it lies in."""
        return result[0] in self.owned and result not in self._displacing

    # What a function offers

    def _foresee(self, function: Operation) -> None:
        analyses, flags = self._analyses_of(function), result_flags(function)
        self.copied[function], self.owned[function] = set(), {}
        results = analyses.get(Results)
        self._repeats |= {(function, number): first for number, first in results.repeats.items()}
        allocations = self.allocations(analyses) if results.values else {}
        for number, origins in results.origins.items():
            made = (allocations[node] for node in origins if isinstance(node, Value) and node in allocations)
            kind, *other_kinds = {way_to_free(kind): kind for kind in made}.values() or [HEAP]
            if other_kinds:
                continue
            if number in flags:
                pass
            elif self._is_always_new(analyses, number, allocations):
                self.new[function].add(number)
                if number not in results.overlapping:
                    self._alone.add((function, number))
            elif way_to_free(kind) == way_to_free(HEAP) and self._may_copy(analyses, number):
                self.copied[function].add(number)
            else:
                continue
            self.owned[function][number] = kind

    def _is_always_new(self, analyses: FunctionAnalyses, number: int, allocations: Collection[Value]) -> bool:
        def is_owned(maker: Value) -> bool:
            result = _result_of_callee(analyses, maker)
            if maker in analyses.aliases.escaping or (result and result[1] in result_flags(result[0])):
                return False
            if not (op := maker.defining_op) or effects_of(op):
                return maker in allocations
            targets = list(self._targets(op, analyses))
            if any((target, n) in self._repeats for target in targets for n in range(len(op.results))):
                return False  # It may leave twice, by two names.
            return maker in allocations or (targets == [analyses.function] and op.results.index(maker) == number)

        makers = analyses.get(Results).sole_makers(number)
        return bool(makers) and all(map(is_owned, makers))

    def _may_copy(self, analyses: FunctionAnalyses, number: int) -> bool:
        """Whether a copy serves some caller, and none could tell it from the buffer that it gets now."""
        function, results = analyses.function, analyses.get(Results)
        summary, mentions = analyses.calls.summary(function), self.mentions.get(function, {})
        result, names_global = summary.results[number], (function, number) in self._return_globals
        if result.from_outside or result.is_kept or result.arguments & summary.frees:
            return False
        if not can_copy(results.values[number][0].type):
            return False
        if not (mentions and (names_global or result.arguments or number in results.overlapping)):
            return True
        # With a flag of its own among its results, it may well say itself who owns what.
        ours = result_flags(function).values()
        if any(v.type == I1 and n not in ours for op in analyses.edges.returns for n, v in enumerate(op.operands)):
            return False
        is_needless = self.can_flag(function) and (function, number) not in self._return_new
        can_tell = names_global or any(self._observers.can_tell(op, number, caller) for op, caller in mentions.items())
        return not (is_needless or can_tell) or any(map(self._frees_wrongly, dict.fromkeys(mentions.values())))

    def _frees_wrongly(self, caller: Operation) -> bool:
        """Then it already takes the result for its own."""
        return any(fault.is_certain and fault.kind in _WRONG_FREES for fault in self.ownerships.of(caller).faults)

    # What would leak

    def dropped_results(self) -> dict[Result, None]:
        """Those that may be new buffers, that callers do not own, and that some caller lets go without a free."""
        dropped: list[Result] = []
        passed_up: defaultdict[Result, list[Result]] = defaultdict(list)
        leaks = cache(self._leaks_in)
        for result in self._unowned_results():
            function, number = result
            for op, caller in self.mentions[function].items():
                if op not in self._analyses_of(caller).order.positions:
                    continue
                if not op.implements(Call) or number >= len(op.results):
                    dropped.append(result)
                    continue
                analyses, value = self._analyses_of(caller), op.results[number]
                outer = analyses.get(Results).returned_as(value)
                is_passed_up = outer and self.copied[caller].isdisjoint(outer)
                is_taken_care_of = value in analyses.get(may_be_freed) or is_passed_up
                if not is_taken_care_of or value in leaks(caller):
                    dropped.append(result)
                for each in outer:
                    passed_up[caller, each].append(result)
        return reachable(dropped, passed_up)

    def _unowned_results(self) -> Iterator[Result]:
        places = {function: place for place, function in enumerate(self.callees_first)}
        for function, number in sorted(self._return_new, key=lambda result: (places[result[0]], result[1])):
            first = self._repeats.get((function, number))
            is_settled = number in self.owned[function] or number in result_flags(function)
            if not is_settled and first not in self.new[function]:
                yield function, number

    def leaks_in_callers(self) -> set[Value]:
        """In those that free something. Once their callees have frees too, the checker may no longer see these."""
        callers = dict.fromkeys(caller for mentions in self.mentions.values() for caller in mentions.values())
        return {leak for f in callers if self._analyses_of(f).aliases.freed for leak in self._leaks_in(f)}

    def _leaks_in(self, function: Operation) -> set[Value]:
        return {f.buffer for f in self.ownerships.of(function).faults if f.kind is FaultKind.LEAK and f.is_certain}

    def rely_on(self, sources: Iterable[Value], analyses: FunctionAnalyses) -> None:
        """Notes that these get frees, which in a recursion is before the callee is rewritten."""
        for op in filter(None, (source.defining_op for source in sources)):
            self.relied_on.update(self._targets(op, analyses))

    def forget(self, function: Operation) -> None:
        """After it is rewritten. What is known of its callers rests on its old body."""
        for each in (function, *self.mentions.get(function, {}).values()):
            self.ownerships.forget(each)

    def expect_no_copies(self) -> None:
        """For a run that may never come to the callees."""
        for function, copied in self.copied.items():
            self.owned[function] = {n: kind for n, kind in self.owned[function].items() if n not in copied}

    def can_flag(self, function: Operation) -> bool:
        """Whether its signature is ours to change."""
        return can_change_signature(function, self.mentions[function])


def _result_of_callee(analyses: FunctionAnalyses, node: Node) -> Result | None:
    op = node.defining_op if isinstance(node, Value) else None
    callee = analyses.calls.callee(op) if op and op.implements(Call) else None
    return (callee, op.results.index(node)) if op and callee else None
