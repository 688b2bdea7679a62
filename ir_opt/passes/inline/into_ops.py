"""Replaces a structured op by a generic one that also does the work of the structured op whose result it read."""

from __future__ import annotations

from collections.abc import Iterable

from ir_opt.analysis.access import coverage
from ir_opt.analysis.access.affine_symbols import is_mapped_in_affine_loop
from ir_opt.analysis.access.dependences import Dependences
from ir_opt.analysis.access.footprints import Footprint, footprints_of, loop_sizes
from ir_opt.analysis.access.maps import Linear, composed, hides_a_counter, is_direct, linear_form
from ir_opt.analysis.access.polynomials import Size
from ir_opt.analysis.access.windows import root_of, shape_of, window_of
from ir_opt.analysis.predicates import entry_arguments
from ir_opt.ir.affine import AffineMapAttr
from ir_opt.ir.attributes import Attribute
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.interfaces.structure import LoopIndex
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.cleanup import erase_with_feeders
from ir_opt.passes.inline.counters import loops_in_terms_of
from ir_opt.passes.inline.production import Production, Reader
from ir_opt.rewrite.maker import Maker
from ir_opt.rewrite.structured import Operand, body_of, make_generic, make_index, value_outside

_MOST_INPUTS = 16


class IntoOp:
    """The generic op that does one reader's work and, for each of its reads, the producer's."""

    def __init__(self, production: Production, reader: Reader, dependences: Dependences) -> None:
        self.production, self.reader = production, reader
        op, structure = reader.op, reader.reads[0].structure
        assert structure and production.write.structure
        self.structure, self.produced = structure, production.write.structure
        self.loop_count = next(map.dimension_count for map in structure.maps if map)
        no_map = AffineMapAttr(self.loop_count, 0, [])
        self.own = {n: Operand(value, structure.maps[n] or no_map) for n, value in enumerate(op.operands)}
        self.loops: dict[int, list[Linear]] = {}
        self.taken: dict[int, dict[int, Operand]] = {}
        """For each operand that goes, the producer's inputs by their numbers."""
        self.is_possible = self._can_join_bodies(dependences) and all(map(self._add_read, reader.reads))
        if self.is_possible:
            kept = [operand for n, operand in self.own.items() if n not in self.taken and n not in structure.outputs]
            self.inputs = list(dict.fromkeys([*kept, *self._new_inputs()]))
            self.outputs = [self.own[number] for number in structure.outputs]
            is_small = len(self.inputs) <= max(_MOST_INPUTS, len(op.operands))
            self.is_possible = is_small and self._has_the_same_loops() and self._reads_before_it_writes(dependences)

    def _can_join_bodies(self, dependences: Dependences) -> bool:
        op = self.reader.op
        if not self.structure.has_generic_form or not self.structure.outputs or dependences.makes_aliases(op):
            return False
        return not any(map(is_mapped_in_affine_loop, (*entry_arguments(op), *entry_arguments(self.production.op))))

    def _new_inputs(self) -> Iterable[Operand]:
        return (operand for inputs in self.taken.values() for operand in inputs.values())

    def _add_read(self, read: Footprint) -> bool:
        production = self.production
        if not read.has_elements_like(production.write) or (loops := loops_in_terms_of(production.write, read)) is None:
            return False
        indices = (loops[index.loop(op)] for op in production.op.walk() if (index := op.interface(LoopIndex)))
        if any(factors and (constant or list(factors.values()) != [1]) for constant, factors in indices):
            return False
        self.loops[read.number], self.taken[read.number] = loops, {}
        for source in production.sources:
            if not source.map or not (map := composed(source.map, loops, self.loop_count)):
                return False
            self.taken[read.number][source.number] = Operand(source.value, map)
        return True

    def _has_the_same_loops(self) -> bool:
        """An op's loops are as large as the dimensions that they alone run over, so each needs one, of the old size."""
        sizes, bounded = loop_sizes(self.reader.op, self.structure), set()
        write, sources = self.production.write, self.production.sources
        # MLIR checks each map at the last turn, which for an empty loop is out of bounds.
        if 0 in sizes or any(0 in (shape_of(source.value) or ()) for source in sources):
            return False
        sizes_carry_over = all(read.value is write.value for read in self.reader.reads)
        sizes_carry_over &= not any(hides_a_counter(read.map) for read in self.reader.reads if read.map)
        sizes_carry_over &= all(is_direct(side.map) for side in (write, *sources) if side.map)
        for operand in (*self.inputs, *self.outputs):
            for expression, size in zip(operand.map.results, shape_of(operand.value) or (), strict=True):
                if (loop := expression.dimension) is not None:
                    is_static = isinstance(size, int) and isinstance(sizes[loop], int)
                    if size != sizes[loop] and (is_static or not (sizes_carry_over or operand in self.own.values())):
                        return False
                    bounded.add(loop)
        return len(bounded) == self.loop_count

    def _reads_before_it_writes(self, dependences: Dependences) -> bool:
        """A new input is apart from each output, or is the very element that the step then writes."""
        op, structure = self.reader.op, self.structure
        for write in footprints_of(op, op, structure.outputs, dependences.calls):
            for operand in self._new_inputs():
                if not dependences.may_alias(root_of(operand.value), root_of(write.value), op):
                    continue
                if not (self._is_same_element(operand, self.own[write.number]) and coverage.touches_each_once(write)):
                    return False
        return True

    def _is_same_element(self, a: Operand, b: Operand) -> bool:
        first, second = _element_pattern(a, self.loop_count), _element_pattern(b, self.loop_count)
        return first is not None and first == second

    def carry_out(self) -> Operation:
        """Replaces the reader."""
        op, structure = self.reader.op, self.structure
        body = make_generic(Maker.before(op), self.inputs, self.outputs, structure, _marks_of(op))
        arguments = dict(zip(self.inputs, body.arguments, strict=False))
        old, mapping, made = body_of(op), IRMapping(), dict[object, Value]()
        for number, argument in enumerate(old.arguments):
            if number in self.taken:
                key = tuple(self.taken[number].values()), str(self.loops[number])
                made[key] = made.get(key) or self._produce(number, arguments, Maker(InsertionPoint(body), op))
                mapping.map(argument, made[key])
            elif number in structure.outputs:
                mapping.map(argument, body.arguments[len(self.inputs) + structure.outputs.index(number)])
            else:
                mapping.map(argument, arguments[self.own[number]])
        for inner in old:
            body.append(clone_operation(inner, mapping))
        erase_with_feeders(op)
        return body.owner

    def _produce(self, number: int, arguments: dict[Operand, Value], maker: Maker) -> Value:
        """The element that the reader read through one operand."""
        op, stores = self.production.op, self.produced.stores
        given = {n: arguments[operand] for n, operand in self.taken[number].items()}
        if stores is not None:
            is_copy = isinstance(stores.type, MemRefType)
            return given[op.operands.index(stores)] if is_copy else value_outside(stores, op, maker.point.block.owner)
        body, mapping = body_of(op), IRMapping()
        for n, argument in enumerate(body.arguments):
            mapping.map(argument, given.get(n, op.operands[n]))
        *inner_ops, last = body.operations
        for inner in inner_ops:
            if index := inner.interface(LoopIndex):
                constant, factors = self.loops[number][index.loop(inner)]
                mapping.map(inner.result, make_index(maker, constant, next(iter(factors), None)))
            else:
                maker.point.insert(clone_operation(inner, mapping))
        return mapping.lookup_or_default(last.operands[0])


def _marks_of(op: Operation) -> dict[str, Attribute]:
    """The attributes that others have put on it, which say nothing of its own loops."""
    own = op.prototype.definition.properties
    return {name: mark for name, mark in op.attributes.items() if name not in own and not name.startswith("linalg.")}


def _element_pattern(operand: Operand, loop_count: int) -> object:
    """Equal for operands of one op that are the same element at each step. None if that cannot be told."""
    window = window_of(operand.value)
    offset = window.offset
    steps: list[Size] = [0] * loop_count
    if window.strides is None or window.shape is None:
        return None
    for expression, stride, size in zip(operand.map.results, window.strides, window.shape, strict=True):
        if (linear := linear_form(expression)) is None:
            return None
        offset += stride * linear.constant
        for loop, factor in linear.factors.items() if size != 1 else ():
            steps[loop] += stride * factor
    return window.root, offset, steps
