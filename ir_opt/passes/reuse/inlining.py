"""Moves the work of a producer into the ops that read its result, so that the result needs no buffer.

The producer sets each element of a private buffer once. For each read, its loops are written in terms of the reader's,
and its own inputs take the place of the buffer. They must then hold the same elements, and still be allocated.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ir_opt.analysis.access import coverage
from ir_opt.analysis.access.dependences import Dependences, ops_after
from ir_opt.analysis.access.footprints import Footprint, footprints_of, loop_sizes, structure_of
from ir_opt.analysis.access.polynomials import Size, is_never_positive
from ir_opt.analysis.access.windows import shape_of, window_of
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.lifetime.history import is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.ir.affine import AffineMapAttr, linear_expression
from ir_opt.ir.builder import InsertionPoint
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces.structure import LoopIndex, Structure
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value
from ir_opt.passes.cleanup import erase_with_feeders
from ir_opt.rewrite.maker import Maker
from ir_opt.rewrite.structured import Operand, body_of, make_generic, make_index, value_outside

Linear = tuple[int, dict[int, int]]
"""A constant, and the coefficient of each of the reader's loops."""


class Reader(NamedTuple):
    op: Operation
    structure: Structure
    reads: list[Footprint]


@dataclass
class Production:
    """One value of a buffer, from the op that writes it to the last that reads it."""

    op: Operation
    structure: Structure
    write: Footprint
    readers: list[Reader] = field(default_factory=list)
    window: list[Operation] = field(default_factory=list)
    """The ops after the producer, up to and with the last reader."""
    is_overwritten_there: bool = False
    """The last reader writes its own result to the buffer."""
    end: Operation | None = None
    """The op that frees the buffer, or overwrites it."""
    frees: dict[Operation, Value] = field(default_factory=dict)
    """Of the producer's inputs, in the window."""

    @property
    def root(self) -> Value:
        return self.write.window.root

    @property
    def inputs(self) -> list[int]:
        """The operands whose elements it reads."""
        return [n for n, map in enumerate(self.structure.maps) if map and (n != self.write.number or self.write.reads)]


def production_of(op: Operation, dependences: Dependences, most_readers: int) -> Production | None:
    structure = structure_of(op)
    if structure is None or len(structure.outputs) != 1:
        return None
    (write,) = footprints_of(op, op, structure.outputs, dependences.calls)
    root, production = dependences.root(write.value), Production(op, structure, write)
    if not (root.defining_op and is_empty_allocation(root.defining_op) and coverage.touches_each_once(write)):
        return None
    for later in ops_after(op):
        if not dependences.is_private(root, later):
            return None
        contact = dependences.contact(later, root)
        reads = [footprint for footprint in contact.footprints if footprint.reads]
        if contact.is_obscure or any(read.writes or read.user is not later for read in reads):
            return None
        production.window.append(later)
        if reads:
            if not reads[0].structure or len(production.readers) == most_readers:
                return None
            production.readers.append(Reader(later, reads[0].structure, reads))
        if contact.is_free or contact.may_change:
            production.end, production.is_overwritten_there = later, bool(reads)
            is_dead = contact.is_free or any(each.writes and coverage.covers(each) for each in contact.footprints)
            return production if is_dead and production.readers and _inputs_last(production, dependences) else None
    return None


def _inputs_last(production: Production, dependences: Dependences) -> bool:
    """Nothing changes them before the last reader, and their frees can wait."""
    last = production.readers[-1].op
    del production.window[production.window.index(last) + 1 :]
    for root in dict.fromkeys(dependences.root(production.op.operands[n]) for n in production.inputs):
        for op in production.window[:-1] if not dependences.is_constant(root) else ():
            contact = dependences.contact(op, root)
            if contact.may_change or (contact.is_free and not dependences.is_private(root, op)):
                return False
            production.frees |= {op: root} if contact.is_free else {}
    return True


# What it does to the peak


def starts_buffer(production: Production, dependences: Dependences) -> bool:
    """The buffer is allocated for this value, so without the producer it is needed only later, if at all."""
    maker = production.root.defining_op
    if not maker or maker.block is not production.op.block or not dependences.histories.fences.is_unfenced(maker):
        return False
    if any(dependences.root(production.op.operands[n]) is production.root for n in production.inputs):
        return False
    for op in ops_after(maker, production.op):
        effects = effects_of(op)
        if any(use.root is production.root for use in dependences.uses(op)) and not (
            effects and effects.is_pure_view and not any(r.users for r in op.results[1:])
        ):
            return False
        if op.next is production.op:
            return True
    return maker.next is production.op


def keeps_peak(production: Production, is_first: bool, levels: Levels) -> bool:
    """The inputs that live longer take no more than the buffer did, or the reader holds no more than the producer."""
    longer: Size = sum((levels.bytes_of(root) for root in production.frees.values()), start=0)
    saved = levels.bytes_of(production.root) if is_first else 0
    if is_never_positive(longer - (0 if production.is_overwritten_there else saved)):
        return True
    changes = map(levels.change_at, production.window)
    return all(change.allocated == 0 and not change.may_hold_more for change in changes)


def relief(chain: Sequence[Production], places: dict[Operation, int], levels: Levels) -> list[tuple[range, int]]:
    """The bytes saved, over ranges of the block's ops, if a buffer's first values all go."""
    root, end = chain[0].root, chain[-1].end
    assert root.defining_op and end
    saved = [(range(places[root.defining_op], places[end] + is_plain_free(end)), levels.estimated_bytes(root))]
    for link in chain:
        last = places[link.readers[-1].op]
        saved += [(range(places[op], last + 1), -levels.estimated_bytes(held)) for op, held in link.frees.items()]
    return saved


# Subscripts


def loops_in_terms_of(write: Footprint, read: Footprint) -> list[Linear] | None:
    """For each of the producer's loops, its counter at the step that wrote the element."""
    assert write.structure and read.structure
    written, wanted = write.structure.maps[write.number], read.structure.maps[read.number]
    if not written or not wanted or not write.pattern:
        return None
    loops: list[Linear] = [(0, {}) for _ in range(written.dimension_count)]
    if read.value is write.value and all(each.dimension is not None or each.constant == 0 for each in written.results):
        for mine, theirs in zip(written.results, wanted.results, strict=True):
            if (linear := theirs.linear) is None:
                return None
            if mine.dimension is not None:
                loops[mine.dimension] = linear[0], {int(name[1:]): factor for name, factor in linear[1].items()}
        return loops
    return _digits(write, read, loops) if read.pattern and read.pattern.is_placed and write.pattern.is_placed else None


def _digits(write: Footprint, read: Footprint, loops: list[Linear]) -> list[Linear] | None:
    """The producer's counters are the digits of the element's number. Each of the reader's must stay within one."""
    assert write.pattern and read.pattern
    digits = {n: (term.stride, term.size) for n, term in enumerate(write.pattern.terms) if term.size != 1}
    steps = {
        n: (term.stride, term.size) for n, term in enumerate(read.pattern.terms) if term.stride != 0 and term.size != 1
    }
    offset = read.pattern.offset
    for loop, (unit, base) in digits.items():
        if not (isinstance(unit, int) and isinstance(base, int) and isinstance(offset, int)):
            return None
        start, factors = offset // unit % base, {}
        highest = start
        for other, (stride, size) in list(steps.items()):
            if isinstance(stride, int) and isinstance(size, int) and unit <= stride < unit * base and not stride % unit:
                factors[other], highest = stride // unit, highest + (size - 1) * (stride // unit)
                del steps[other]
        if highest >= base:
            return None
        loops[loop] = start, factors
    return None if steps else loops


def composed(map: AffineMapAttr, loops: Sequence[Linear], loop_count: int) -> AffineMapAttr | None:
    results = []
    for expression in map.results:
        if (linear := expression.linear) is None:
            return None
        constant, factors = linear[0], dict[int, int]()
        for name, factor in linear[1].items():
            start, inner = loops[int(name[1:])]
            constant += factor * start
            factors |= {loop: factors.get(loop, 0) + factor * each for loop, each in inner.items()}
        results.append(linear_expression(constant, {loop: factor for loop, factor in factors.items() if factor}))
    return AffineMapAttr(loop_count, 0, results)


# The new reader


class Inlining:
    """The generic op that does one reader's work and, for each of its reads, the producer's."""

    def __init__(self, production: Production, reader: Reader, dependences: Dependences) -> None:
        self.production, self.reader = production, reader
        op, structure = reader.op, reader.structure
        self.loop_count = next(map.dimension_count for map in structure.maps if map)
        no_map = AffineMapAttr(self.loop_count, 0, [])
        self.own = {n: Operand(value, structure.maps[n] or no_map) for n, value in enumerate(op.operands)}
        self.loops: dict[int, list[Linear]] = {}
        self.taken: dict[int, dict[int, Operand]] = {}
        """For each operand that goes, the producer's inputs by their numbers."""
        self.is_possible = structure.has_generic_form and all(map(self._add_read, reader.reads))
        if self.is_possible:
            kept = [operand for n, operand in self.own.items() if n not in self.taken and n not in structure.outputs]
            self.inputs = list(dict.fromkeys([*kept, *self.new_inputs()]))
            self.outputs = [self.own[number] for number in structure.outputs]
            self.is_possible = self._has_the_same_loops() and self._reads_before_it_writes(dependences)

    def new_inputs(self) -> Iterable[Operand]:
        return (operand for inputs in self.taken.values() for operand in inputs.values())

    def _add_read(self, read: Footprint) -> bool:
        production = self.production
        types = [
            value.type.element_type
            for value in (read.value, production.write.value)
            if isinstance(value.type, MemRefType)
        ]
        if types[0] != types[1] or (loops := loops_in_terms_of(production.write, read)) is None:
            return False
        self.loops[read.number], self.taken[read.number] = loops, {}
        for number in production.inputs:
            map = production.structure.maps[number]
            if not map or not (map := composed(map, loops, self.loop_count)):
                return False
            self.taken[read.number][number] = Operand(production.op.operands[number], map)
        return True

    def _has_the_same_loops(self) -> bool:
        """An op's loops are as large as the dimensions that they alone run over, so each needs one, of the old size."""
        sizes, bounded = loop_sizes(self.reader.op, self.reader.structure), set()
        is_direct = all(read.value is self.production.write.value for read in self.reader.reads)
        maps = (map for number in self.production.inputs if (map := self.production.structure.maps[number]))
        is_direct &= all(each.dimension is not None or each.constant == 0 for map in maps for each in map.results)
        for operand in (*self.inputs, *self.outputs):
            for expression, size in zip(operand.map.results, shape_of(operand.value) or (), strict=True):
                if (loop := expression.dimension) is not None:
                    is_static = isinstance(size, int) and isinstance(sizes[loop], int)
                    if size != sizes[loop] and (is_static or not (is_direct or operand in self.own.values())):
                        return False
                    bounded.add(loop)
        return len(bounded) == self.loop_count

    def _reads_before_it_writes(self, dependences: Dependences) -> bool:
        """A new input is apart from each output, or is the very element that the step then writes."""
        op, structure = self.reader.op, self.reader.structure
        for write in footprints_of(op, op, structure.outputs, dependences.calls):
            for operand in self.new_inputs():
                if dependences.may_alias(dependences.root(operand.value), dependences.root(write.value), op) and not (
                    self._is_same_element(operand, self.own[write.number]) and coverage.touches_each_once(write)
                ):
                    return False
        # What its body writes may be an input that it has yet to read.
        inner = (
            each
            for use in dependences.uses(op)
            if use.user is not op
            for each in footprints_of(op, use.user, [use.number], dependences.calls)
        )
        return dependences.is_understood(op) and not any(footprint.writes for footprint in inner)

    def _is_same_element(self, a: Operand, b: Operand) -> bool:
        return element_pattern(a, self.loop_count) == element_pattern(b, self.loop_count) is not None

    def carry_out(self) -> Operation:
        """Replaces the reader."""
        op, structure = self.reader.op, self.reader.structure
        marks = {name: value for name, value in op.attributes.items() if name not in op.prototype.definition.properties}
        marks = {name: value for name, value in marks.items() if not name.startswith("linalg.")}
        body = make_generic(Maker.before(op), self.inputs, self.outputs, structure, marks)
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
        op.erase()
        return body.owner

    def _produce(self, number: int, arguments: dict[Operand, Value], maker: Maker) -> Value:
        """The element that the reader read through one operand."""
        op, stores = self.production.op, self.production.structure.stores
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


def element_pattern(operand: Operand, loop_count: int) -> object:
    """Equal for operands of one op that are the same element at each step. None if that cannot be told."""
    window = window_of(operand.value)
    offset = window.offset
    steps: list[Size] = [0] * loop_count
    if window.strides is None or window.shape is None:
        return None
    for expression, stride, size in zip(operand.map.results, window.strides, window.shape, strict=True):
        if (linear := expression.linear) is None:
            return None
        offset += stride * linear[0]
        for name, factor in linear[1].items() if size != 1 else ():
            steps[int(name[1:])] += stride * factor
    return window.root, offset, steps


def remove_producer(production: Production, last_reader: Operation, is_first: bool, dependences: Dependences) -> None:
    """Lets its inputs live until the last reader, and allocates its buffer only when, and if, that is needed."""
    root = production.root
    for free in production.frees:
        free.move_after(last_reader)
    erase_with_feeders(production.op)
    history = dependences.histories.of_buffer(root) if is_first else None
    if history and all(access.is_free for access in history.accesses):
        for access in history.accesses:
            access.op.erase()
        history.erase_unused_views()
        erase_with_feeders(history.op)
    elif history:
        for op in (history.op, *history.views_above(history.accesses[0].op)):
            op.move_before(history.accesses[0].op)
