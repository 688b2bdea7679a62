"""Which results of a function its callers own.

The convention is mlir-opt's: all of them, so what a function does not own it returns as a copy. But a caller may
rely on getting back the very buffer that it passed. Where one could tell, nothing is copied: a private function
returns a flag that says who owns the result, and the callers of any other own nothing.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from ir_opt.analysis.alias.graph import OUTSIDE, Node
from ir_opt.analysis.flow.graphs import reverse_postorder, spread
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.handovers import Handovers, keeps_address
from ir_opt.analysis.lifetime.ownership import FaultKind, Ownerships
from ir_opt.ir.effects import calls_declared_function, effects_of, has_timing
from ir_opt.ir.interfaces import Allocation, Call
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1, FunctionType, MemRefType, Type
from ir_opt.ir.values import Value
from ir_opt.passes.frees.result_flags import can_take_flags, result_flags
from ir_opt.rewrite.maker import HEAP, can_copy

_WRONG_FREES = FaultKind.DOUBLE_FREE, FaultKind.FREE_OF_STACK, FaultKind.FREE_OF_GLOBAL

Result = tuple[Operation, int]
"""A function, and the number of one of its results."""


def way_to_free(allocation: Allocation) -> object:
    """Equal for allocations whose buffers the same op frees."""
    return type(allocation), allocation.free


class Convention:
    def __init__(self, functions: Iterable[Operation], analyses_of: Callable[[Operation], FunctionAnalyses]) -> None:
        self.ownerships = Ownerships(analyses_of)
        self._analyses_of = analyses_of
        self.mentions: defaultdict[Operation, dict[Operation, Operation]] = defaultdict(dict)
        """Each op that names a function, with the function that it is in."""
        self._pointed_to: defaultdict[Type, dict[Operation | None, None]] = defaultdict(dict)
        """The functions that an indirect call of each type may reach. None is one with no body."""
        callees = dict.fromkeys(functions, tuple[Operation, ...]())
        for function in callees:
            callees[function] = tuple(callee for callee in self._note_mentions(function) if callee in callees)
        self.callees_first = reverse_postorder(reversed(callees), callees.__getitem__)[::-1]
        self._return_globals = self._returning(lambda analyses, node: _is_global(node))
        self._displacing = self._returning(_is_displaced)
        self.copied: dict[Operation, set[int]] = {}
        self.owned: dict[Operation, dict[int, Allocation]] = {}
        """How each result that callers own is freed. Until a function is rewritten, this is what it will offer."""
        for function in self.callees_first:
            self._foresee(function)

    def _note_mentions(self, function: Operation) -> Iterator[Operation]:
        analyses = self._analyses_of(function)
        for op in analyses.order.ops:
            is_pointer = not op.operands and len(op.results) == 1 and isinstance(op.result.type, FunctionType)
            callee = analyses.calls.callee(op) if op.implements(Call) or not op.operands or not effects_of(op) else None
            if is_pointer and not op.implements(Call):
                self._pointed_to[op.result.type][callee] = None
            if callee:
                self.mentions[callee][op] = function
                yield callee

    def _returning(self, is_such: Callable[[FunctionAnalyses, Node], bool]) -> Collection[Operation]:
        """The called functions with a result that may come from such a node, there or in a callee."""
        found, callers = [], defaultdict[Operation, list[Operation]](list)
        for function in filter(self.mentions.get, self.callees_first):
            analyses = self._analyses_of(function)
            for node in analyses.get(_behind_results):
                if isinstance(node, Operation) and (callee := analyses.calls.callee(node)):
                    callers[callee].append(function)
                elif is_such(analyses, node):
                    found.append((function, None))
        return spread(found, callers)

    # What a caller gets

    def allocations(self, analyses: FunctionAnalyses) -> dict[Value, Allocation]:
        """The values by which a function comes to own a buffer."""
        found: dict[Value, Allocation] = {}
        for op in map(analyses.order.ops.__getitem__, analyses.aliases.allocating):
            effects, allocation = effects_of(op), op.interface(Allocation)
            if effects is None:
                owned, results = self._owned_results(op, analyses), enumerate(op.results)
                found |= {r: owned[n] for n, r in results if n in owned and isinstance(r.type, MemRefType)}
            elif not (allocation and allocation.on_stack):
                found |= dict.fromkeys(effects.allocated, allocation or (HEAP if op.implements(Call) else Allocation()))
        return found

    def _owned_results(self, op: Operation, analyses: FunctionAnalyses) -> dict[int, Allocation]:
        call = op.interface(Call)
        if not call or has_timing(op.prototype.definition) or calls_declared_function(op):
            return {}
        if callee := analyses.calls.callee(op):
            return self.owned.get(callee, {})
        owned = {} if analyses.calls.conservative else dict.fromkeys(range(len(op.results)), HEAP)
        for target in self._pointed_to.get(op.operands[0].type, ()) if call.is_indirect and op.operands else ():
            offered = self.owned.get(target, {}) if target and not result_flags(target) else {}
            owned = {n: HEAP for n in owned if n in offered and way_to_free(offered[n]) == way_to_free(HEAP)}
        return owned

    def keeps_addresses(self, callee: Operation) -> bool:
        """Whether a result that is in an argument's buffer has its address too."""
        return callee not in self._displacing

    # What a function offers

    def _foresee(self, function: Operation) -> None:
        analyses, flags = self._analyses_of(function), result_flags(function)
        self.copied[function], self.owned[function] = set(), {}
        returned = next((op.operands for op in analyses.edges.returns if op.operands), ())
        if not any(isinstance(value.type, MemRefType) for value in returned):
            return
        allocations = self.allocations(analyses)
        # With a flag of its own among its results, it may well say itself who owns what.
        has_own_flag = any(value.type == I1 and n not in flags.values() for n, value in enumerate(returned))
        summary = analyses.calls.summary(function)
        for number, (result, value) in enumerate(zip(summary.results, returned, strict=False)):
            origins = (node for node in _behind_result(analyses, number) if isinstance(node, Value))
            kinds = {way_to_free(allocations[node]): allocations[node] for node in origins if node in allocations}
            is_new = result.is_fresh and not result.is_kept and len(kinds) == 1
            if is_new or number in flags:
                self.owned[function][number] = next(iter(kinds.values()), HEAP)
            if number in flags or not can_copy(value.type) or kinds.keys() - {way_to_free(HEAP)}:
                continue
            if result.from_outside or result.is_kept or result.arguments & summary.frees:
                continue
            if is_new or not self._is_relied_on(function, number, has_own_flag):
                self.copied[function].add(number)
                self.owned[function][number] = HEAP

    def _is_relied_on(self, function: Operation, number: int, has_own_flag: bool) -> bool:
        """Whether a caller could tell a copy from the buffer that it gets now."""
        analyses, mentions = self._analyses_of(function), self.mentions.get(function, {})
        is_global = function in self._return_globals and any(
            _is_global(node) or (isinstance(node, Operation) and analyses.calls.callee(node) in self._return_globals)
            for node in _behind_result(analyses, number)
        )
        is_shared = analyses.calls.summary(function).results[number].arguments or number in analyses.get(_twins)
        if not (mentions and (is_global or is_shared)):
            return False
        can_tell = is_global or any(self._can_tell(op, number, caller) for op, caller in mentions.items())
        return has_own_flag or (can_tell and not any(map(self._frees_wrongly, dict.fromkeys(mentions.values()))))

    def _can_tell(self, op: Operation, number: int, caller: Operation) -> bool:
        """Whether the result, or what it may be, can be written after the call."""
        if not op.implements(Call) or number >= len(op.results):
            return True
        analyses = self._analyses_of(caller)
        graph, order = analyses.aliases, analyses.order
        is_top_level = order.trace(op.block)[0] is caller.regions[0].blocks[0]
        component = graph.component(graph.node(op.results[number]))
        return analyses.get(_last_writes).get(component, -1) > (order.positions[op] if is_top_level else -1)

    def _frees_wrongly(self, caller: Operation) -> bool:
        """Then it already takes the result for its own."""
        return any(fault.is_certain and fault.kind in _WRONG_FREES for fault in self.ownerships.of(caller).faults)

    # What would leak

    def dropped_results(self) -> dict[Result, None]:
        """Those that may be new buffers, that callers do not own, and that some caller lets go without a free."""
        dropped: list[Result] = []
        passed_up: defaultdict[Result, list[Result]] = defaultdict(list)
        for function in filter(self.mentions.get, self.callees_first):
            analyses = self._analyses_of(function)
            for number, result in enumerate(analyses.calls.summary(function).results):
                if number not in self.owned[function] and (result.is_derived or self._passes_on(analyses, number)):
                    for op, caller in self.mentions[function].items():
                        fates = self._analyses_of(caller).get(_Fates)
                        value = op.results[number] if op.implements(Call) and number < len(op.results) else None
                        if value is None or fates.is_dropped(value) or value in self._leaks_in(caller):
                            dropped += [(function, number)] * _is_buffer(analyses, number)
                        for outer in fates.returned_as(value) if value else ():
                            passed_up[caller, outer].append((function, number))
                            dropped += [(function, number)] * (outer in self.copied[caller])
        return spread(((result, None) for result in dropped), passed_up)

    def _passes_on(self, analyses: FunctionAnalyses, number: int) -> bool:
        return any(isinstance(node, Operation) and node.implements(Call) for node in _behind_result(analyses, number))

    def _leaks_in(self, function: Operation) -> set[Value]:
        return {f.buffer for f in self.ownerships.of(function).faults if f.kind is FaultKind.LEAK and f.is_certain}

    def can_flag(self, function: Operation) -> bool:
        """Whether its signature is ours to change."""
        return can_take_flags(function) and all(
            op.implements(Call) and not (op.is_opaque or has_timing(op.prototype.definition) or effects_of(op))
            for op in self.mentions[function]
        )


class _Fates:
    """What becomes of the values of a function."""

    def __init__(self, analyses: FunctionAnalyses) -> None:
        self._graph = graph = analyses.aliases
        self._freed = graph.ancestors(node for node, _ in graph.freed)
        count = max((len(op.operands) for op in graph.returns), default=0)
        self._returned = [_behind_result(analyses, number) for number in range(count)]

    def returned_as(self, value: Value) -> list[int]:
        return [number for number, nodes in enumerate(self._returned) if value in nodes]

    def is_dropped(self, value: Value) -> bool:
        return not (value in self._freed or self.returned_as(value))


def _is_buffer(analyses: FunctionAnalyses, number: int) -> bool:
    return any(
        isinstance(v.type, MemRefType) for op in analyses.edges.returns for v in op.operands[number : number + 1]
    )


def _behind_result(analyses: FunctionAnalyses, number: int) -> Collection[Node]:
    graph = analyses.aliases
    return graph.ancestors(graph.node(value) for op in graph.returns for value in op.operands[number : number + 1])


def _behind_results(analyses: FunctionAnalyses) -> Collection[Node]:
    """With the ops that return."""
    graph = analyses.aliases
    return [*graph.returns, *graph.ancestors(graph.node(value) for op in graph.returns for value in op.operands)]


def _twins(analyses: FunctionAnalyses) -> set[int]:
    """The results that may be the same buffer as another."""
    graph, found = analyses.aliases, set[int]()
    for op in graph.returns:
        components = [graph.component(graph.node(value)) for value in op.operands]
        counts = Counter(components)
        found.update(number for number, component in enumerate(components) if counts[component] > 1)
    return found


def _is_global(node: Node) -> bool:
    op = node.defining_op if isinstance(node, Value) else None
    effects = effects_of(op) if op else None
    return bool(op and effects and not op.operands and not op.regions and not effects.allocated)


def _is_displaced(analyses: FunctionAnalyses, node: Node) -> bool:
    """Whether a buffer may get another address there."""
    graph, handovers = analyses.aliases, analyses.get(Handovers)
    if isinstance(node, Operation):
        return node not in handovers.at or not all(map(keeps_address, node.operands))
    if not isinstance(node, Value) or node in graph.fresh or node.owner is analyses.function.regions[0].blocks[0]:
        return False
    if (op := node.defining_op) and op.implements(Call):
        return not all(map(keeps_address, op.operands))
    return not (handovers.keeps_address(node) or _is_global(node))


def _last_writes(analyses: FunctionAnalyses) -> dict[Node, int]:
    """By alias component. What leaves the function, or shows its address, counts as written after all its ops."""
    graph, last = analyses.aliases, {}
    for position, op in enumerate(graph.order.ops):
        for value in analyses.calls.written_by(op):
            last[graph.component(graph.node(value))] = position
    leaving = [*graph.escapes, *graph.compared, *(graph.node(value) for op in graph.returns for value in op.operands)]
    return last | {graph.component(node): len(graph.order.ops) for node in leaving if node is not OUTSIDE}
