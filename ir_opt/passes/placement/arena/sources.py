"""Where a function's arena comes from: the heap, a global, its first argument, or its callers."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import count, takewhile

from ir_opt.analysis.alias.calls import CallSummaries
from ir_opt.analysis.find_functions import describe, functions
from ir_opt.analysis.flow.call_graph import CallGraph
from ir_opt.analysis.flow.graphs import reachable
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.definitions import Trait
from ir_opt.ir.diagnostics import Diagnostic, DiagnosticHandler
from ir_opt.ir.effects import has_timing, timing_of
from ir_opt.ir.interfaces import Call
from ir_opt.ir.module import is_in_host_module
from ir_opt.ir.operation import Operation
from ir_opt.ir.symbols import is_private
from ir_opt.ir.term import Term
from ir_opt.ir.types import IntegerType, MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.placement.arena.needs import Need
from ir_opt.passes.placement.rules import concurrent_op_around
from ir_opt.passes.signatures import add_argument, add_parameter, can_change_signature, named_besides_calls
from ir_opt.rewrite.maker import Maker

MODES = "allocate", "global", "arg"
_BYTE = IntegerType(8)


class Sources:
    def __init__(self, root: Operation, mode: str, calls: CallSummaries, report: DiagnosticHandler) -> None:
        self._mode, self._report = mode, report
        *_, self._top = root.ancestors()
        self._planned = dict.fromkeys(each for each in functions(root) if each.has_trait(Trait.FUNCTION))
        self._calls = CallGraph(functions(self._top), calls.callee)
        self._symbols: dict[Operation, set[str | None]] = {}

    def callees_first(self) -> list[Operation]:
        return [function for function in self._calls.callees_first if function in self._planned]

    def mode_of(self, function: Operation) -> str:
        """One of the modes, or "lent" if its callers give it a part of their own arenas."""
        if self._can_borrow(function):
            return "lent"
        if self._mode == "global" and function in self._concurrent:
            return "allocate"
        if self._mode == "arg" and is_private(function) and not _byte_arguments(function):
            return "allocate"
        return self._mode

    def has_arenas_for(self, function: Operation, spaces: Collection[Term | None]) -> bool:
        """Reports why not, and warns if they will not come from where the user asked."""
        if self.mode_of(function) == "allocate" != self._mode:
            why = "it may run beside itself" if self._mode == "global" else "its callers cannot pass it one"
            message = f"{describe(function)} allocates its own arena: {why}"
            self._report(Diagnostic("warning", message, function.position))
        if refusal := next(self._refusals(function, spaces), None):
            self._report(Diagnostic("error", refusal, function.position))
        return refusal is None

    def _refusals(self, function: Operation, spaces: Collection[Term | None]) -> Iterator[str]:
        mode, name = self.mode_of(function), describe(function)
        if mode == "global" and function in self._calls.recursive:
            yield f"{name} may call itself, so its arena cannot be a global; use arena-mode=allocate"
        for space in spaces if mode == "arg" else ():
            if (argument := _byte_arguments(function).get(space)) is None:
                yield f"{name} needs a first argument of type {_bytes(None, space)} for its arena"
            elif argument.users:
                yield f"{name} already uses {argument.name or 'its first argument'}, so that is no arena"

    def arena(
        self, function: Operation, space: Term | None, need: Need, maker: Maker, ways_out: Sequence[Operation]
    ) -> Value:
        """`maker` is at the function's start."""
        type = _bytes(need.size, space)
        match self.mode_of(function):
            case "arg" if argument := self._checked_argument(function, space, need, maker):
                return argument
            case "lent":
                arena = self._borrow(function, type, need.alignment)
            case "global":
                name = self._new_symbol(function)
                Maker.before(function).uninitialized_global(name, type, need.alignment)
                arena = maker.get_global(name, type)
            case _:  # Also after an error: the frees are gone by now, and the function must still be right.
                arena = maker.allocate(type, need.alignment)
                for op in ways_out:
                    Maker.before(op).free(arena)
        arena.name = "%arena"
        return arena

    def _checked_argument(self, function: Operation, space: Term | None, need: Need, maker: Maker) -> Value | None:
        """None, with an error, if it is too small."""
        arena, needs = _byte_arguments(function)[space], f"the arena of {describe(function)} needs"
        assert isinstance(arena.type, MemRefType)
        if (size := arena.type.element_count) is None:
            is_large_enough = maker.is_at_least(maker.dimension(arena, 0), maker.index(need.size))
            maker.require(is_large_enough, f"{needs} {need.size} bytes")
        elif size < need.size:
            message = f"{needs} {need.size} bytes, but its argument has {size}"
            self._report(Diagnostic("error", message, function.position))
            return None
        excess = maker.arithmetic("remui", maker.address(arena), maker.index(need.alignment))
        maker.require(maker.are_equal(excess, maker.index(0)), f"{needs} an alignment of {need.alignment}")
        return arena

    def _borrow(self, function: Operation, type: MemRefType, alignment: int) -> Value:
        """Each call gets a buffer of its own, which the caller then places like any other."""
        for call in self._calls.mentions[function]:
            part = Maker.before(call).allocate(type, alignment)
            part.name = "%callee_arena"
            add_argument(call, part)
            Maker(InsertionPoint.after(call), call).free(part)
        return add_parameter(function, type)

    def _can_borrow(self, function: Operation) -> bool:
        mentions = self._calls.mentions[function]
        if not (mentions and can_change_signature(function, mentions)) or function in self._calls.recursive:
            return False
        return all(caller in self._planned for caller in mentions.values()) and function not in self._named

    def _new_symbol(self, function: Operation) -> str:
        assert function.block and function.parent
        if function.parent not in self._symbols:
            self._symbols[function.parent] = {op.symbol_name for op in function.block}
        taken, stem = self._symbols[function.parent], f"{function.symbol_name}_arena"
        name = next(name for n in count() if (name := f"{stem}_{n}" if n else stem) not in taken)
        taken.add(name)
        return name

    @cached_property
    def _named(self) -> Collection[Operation]:
        return named_besides_calls(self._top)

    @cached_property
    def _concurrent(self) -> Collection[Operation]:
        """The functions that the module may run twice at once, or hands to code that may, and those of a device."""
        return reachable(filter(self._may_start_at_any_time, self._calls.callees), self._calls.callees)

    def _may_start_at_any_time(self, function: Operation) -> bool:
        if function in self._named or not function.has_trait(Trait.FUNCTION) or not is_in_host_module(function):
            return True
        return any(
            not op.implements(Call) or has_timing(timing_of(op)) or concurrent_op_around(op, caller)
            for op, caller in self._calls.mentions[function].items()
        )


def _bytes(size: int | None, space: Term | None) -> MemRefType:
    return MemRefType((size,), _BYTE, None, space)


def _byte_arguments(function: Operation) -> dict[Term | None, Value]:
    """By memory space, the first of the leading arguments that could be arenas."""

    def is_bytes(value: Value) -> bool:
        type = value.type
        return isinstance(type, MemRefType) and type.rank == 1 and type.element_type == _BYTE and type.layout is None

    leading = list(takewhile(is_bytes, function.regions[0].blocks[0].arguments))
    return {value.type.memory_space: value for value in reversed(leading) if isinstance(value.type, MemRefType)}
