"""What an op does with buffers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ir_opt.ir.attributes import Attribute, IntegerAttr
from ir_opt.ir.builder import build, inherit_origin
from ir_opt.ir.interfaces.selectors import Condition, Selector
from ir_opt.ir.operation import Operation
from ir_opt.ir.prototype import SEGMENTS
from ir_opt.ir.values import Value


@dataclass(frozen=True, kw_only=True)
class Effects:
    """All that an op does with buffers. An operand that is not mentioned is only looked at."""

    reads: Selector = ()
    writes: Selector = ()
    """May change some of the contents."""
    overwrites: Selector = ()
    """Certainly sets every element, and reads none through this operand."""
    frees: Selector = ()
    keeps: Selector = ()
    """Stores the buffer or its address, or goes on using it after it has returned."""
    allocates: Selector = ()
    """The results that are new buffers."""
    views: Selector = ()
    """The one operand whose buffer the first result certainly lies in."""
    whole_view: Condition = False
    """The view has each element of its source exactly once."""
    aliases: Selector = ()
    """The operands that any result may be, or point into."""
    barrier: Condition = False
    """Other threads may use shared memory up to this op."""


@dataclass(frozen=True, kw_only=True)
class Allocation:
    """How passes may treat an op that allocates its first result. Subclass it to build other ops."""

    free: str | None = None
    """The op that frees the buffer, given it as the only operand."""
    stack: str | None = None
    """The op that allocates it on the stack, from the same operands and attributes."""
    on_stack: bool = False
    uninitialized: Condition = False
    """The op does nothing but allocate, so it may be delayed or repeated."""
    hoists_out_of_blocks: bool = False
    hoists_out_of_loops: bool = False

    def build_free(self, buffer: Value) -> Operation | None:
        """A new op that is in no block."""
        free = build(self.free, [buffer]) if self.free else None
        return inherit_origin(free, buffer.defining_op) if free and buffer.defining_op else free

    def may_share(self, holder: Operation, op: Operation) -> bool:
        """Whether memory from `holder` is of the kind that `op` asks for. Better alignment would keep more padding."""
        return holder.name == op.name and not holder.is_opaque and _request(holder) == _request(op)

    def build_stack_form(self, op: Operation) -> Operation | None:
        """A new op that is in no block."""
        if not self.stack or op.is_opaque:
            return None
        result_types = [result.type for result in op.results]
        return inherit_origin(build(self.stack, op.operands, result_types, op.attributes), op)


def _request(op: Operation) -> tuple[int, dict[str, Attribute]]:
    """The alignment that an allocation asks for, and its other attributes."""
    others = {name: attribute for name, attribute in op.attributes.items() if name != SEGMENTS}
    alignment = others.pop("alignment", None)
    return alignment.value if isinstance(alignment, IntegerAttr) else 1, others


class ConditionalFree(NamedTuple):
    """An op that frees each of its buffers under a condition, unless it is one of those retained.

    It compares the buffers by address at run time.
    """

    conditions: Selector
    retained: Selector
    build: Callable[[Sequence[Value], Sequence[Value], Sequence[Value]], Operation]
    """From buffers, conditions and retained values."""


class MayShareSource:
    """An op whose new buffer may be, until it is freed, the very memory of operand 0. Neither may then be written."""


class CurrentDevice(NamedTuple):
    """An op that allocates or frees on whichever device is current, or that makes another device current."""

    is_switched: bool = False
