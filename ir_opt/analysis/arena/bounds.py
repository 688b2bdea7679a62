"""The most that a dynamic size can be.

Model: each integer has a signed range, worked out from its definition. One that may wrap has its type's whole range.
Invariant: the range holds on every path and in every iteration.
Not tried: the conditions that guard a value, and what loops carry.
"""

from __future__ import annotations

import math

from ir_opt.analysis.flow.edges import ValueEdges
from ir_opt.ir.data_layout import DataLayout
from ir_opt.ir.interfaces.evaluation import Bounded, Range, constant_of, linear_range
from ir_opt.ir.interfaces.scalars import Counts, Selects
from ir_opt.ir.interfaces.structure import LinearIndex, Measures, Sized
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import IndexType, IntegerType, MemRefType
from ir_opt.ir.values import Value

_DEEPEST = 64
_MOST_ELEMENTS = 2**26


class Bounds:
    def __init__(self, function: Operation, edges: ValueEdges) -> None:
        self._layout, self._edges = DataLayout.at(function), edges
        self._largest = 2 ** (self._layout.bits["index"] - 1) - 1
        self._ranges: dict[Value, Range] = {}

    def largest_shape(self, buffer: Value) -> list[int] | None:
        """None if its dynamic sizes allow too many elements to set aside, as when only their types bound them."""
        assert isinstance(buffer.type, MemRefType) and buffer.type.shape is not None
        shape = [max(0, self._size(buffer, n, 0)[1]) for n in range(len(buffer.type.shape))]
        return None if None in buffer.type.shape and math.prod(shape) > _MOST_ELEMENTS else shape

    def _size(self, buffer: Value, dimension: int, depth: int) -> Range:
        shape = buffer.type.shape if isinstance(buffer.type, MemRefType) else None
        if shape is None or not 0 <= dimension < len(shape) or depth > _DEEPEST:
            return 0, self._largest
        if (size := shape[dimension]) is not None:
            return size, size
        op = buffer.defining_op
        sized = op.interface(Sized) if op and not op.is_opaque and buffer is op.results[0] else None
        source = sized.size(op, dimension) if op and sized else None
        if isinstance(source, tuple):
            return self._size(*source, depth + 1)
        least, most = (0, self._largest) if source is None else self._range(source, depth + 1)
        return max(least, 0), most

    def _range(self, value: Value | int, depth: int) -> Range:
        if isinstance(value, int):
            return value, value
        if value not in self._ranges:
            is_integer = isinstance(value.type, IndexType | IntegerType)
            half = 2 ** max((self._layout.nominal_bits(value.type) or 1) - 1, 0) if is_integer else 2**128
            self._ranges[value] = -half, half - 1  # This also stands for it on a way round a loop.
            found = self._derive(value, depth + 1) if is_integer and half > 1 and depth < _DEEPEST else None
            if found and -half <= found[0] <= found[1] < half:
                self._ranges[value] = found
        return self._ranges[value]

    def _derive(self, value: Value, depth: int) -> Range | None:
        if (constant := constant_of(value)) is not None:
            return constant, constant
        if edges := self._edges.incoming.get(value):
            sent = [given for edge in edges for given, receiver in edge.pairs if receiver is value]
            return self._any_of(sent, depth) if sent and all(edge.is_exact for edge in edges) else None
        if (op := value.defining_op) is None:
            return self._counter(value, depth)
        if op.is_opaque:
            return None
        if op.implements(Selects):
            return self._any_of(op.operands[1:], depth)
        if op.implements(Measures):
            dimension = constant_of(op.operands[1])
            return self._size(op.operands[0], -1 if dimension is None else dimension, depth)
        if (linear := op.interface(LinearIndex)) and (form := linear.terms(op)):
            return linear_range(form[0], [(self._range(term, depth), factor) for term, factor in form[1]])
        bounded = op.interface(Bounded)
        return bounded.range(op, [self._range(operand, depth) for operand in op.operands]) if bounded else None

    def _any_of(self, values: list[Value], depth: int) -> Range:
        ranges = [self._range(value, depth) for value in values]
        return min(least for least, _ in ranges), max(most for _, most in ranges)

    def _counter(self, value: Value, depth: int) -> Range | None:
        assert value.block
        loop = value.block.owner
        counts = loop.interface(Counts)
        for counter in (counts and counts.counters(loop)) or ():
            if counter.value is value and counter.lower is not None and counter.upper is not None:
                return self._range(counter.lower, depth)[0], self._range(counter.upper, depth)[1] - 1
        return None
