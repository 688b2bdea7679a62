"""Finds a value that could be made where it is read, and tells what that does to the peak.

The producer, a structured op or a loop nest, sets each element of a private buffer once. Its sources are then read in
the place of the buffer, so they must hold the same elements up to the last reader, and still be allocated.
A value `is_first` if it `starts_buffer`: only then does removing it shorten the life of the buffer.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ir_opt.analysis.access import coverage
from ir_opt.analysis.access.dependences import Dependences, ops_after
from ir_opt.analysis.access.footprints import Footprint, footprints_of, structure_of
from ir_opt.analysis.access.nests import nest_of
from ir_opt.analysis.access.polynomials import Size, is_never_positive
from ir_opt.analysis.access.uses import uses_by_root
from ir_opt.analysis.access.windows import root_of
from ir_opt.analysis.alias.calls import CallSummaries
from ir_opt.analysis.lifetime.frees import is_plain_free
from ir_opt.analysis.lifetime.history import is_empty_allocation
from ir_opt.analysis.peak.levels import Levels
from ir_opt.analysis.predicates import is_only_a_view
from ir_opt.ir.effects import effects_of
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value
from ir_opt.passes.cleanup import erase_with_feeders


class Reader(NamedTuple):
    op: Operation
    reads: list[Footprint]


@dataclass
class Production:
    """One value of a buffer, from the op that writes it to the last that reads it."""

    op: Operation
    write: Footprint
    sources: list[Footprint]
    readers: list[Reader] = field(default_factory=list)
    stretch: list[Operation] = field(default_factory=list)
    """The ops after the producer, up to and with the last reader."""
    is_overwritten_there: bool = False
    """The last reader writes its own result to the buffer."""
    end: Operation | None = None
    """The op that frees the buffer, or overwrites it."""
    frees: dict[Operation, Value] = field(default_factory=dict)
    """Of the producer's sources, in the stretch."""

    @property
    def root(self) -> Value:
        return self.write.window.root


def production_of(op: Operation, dependences: Dependences, most_readers: int) -> Production | None:
    if (production := _producer(op, dependences.calls)) is None:
        return None
    root, maker = production.root, production.root.defining_op
    if not (maker and is_empty_allocation(maker) and coverage.touches_each_once(production.write)):
        return None
    if production.write.pattern and production.write.pattern.element_count == 0:
        return None
    if _measures(op, root) or dependences.makes_aliases(op):
        return None
    own = [source for source in production.sources if source.window.root is root and source is not production.write]
    if own and not coverage.go_in_step(own, [production.write]):
        return None
    for later in ops_after(op):
        production.stretch.append(later)
        if not later.successors and root not in uses_by_root(later):
            continue
        if not dependences.is_private(root, later):
            return None
        contact = dependences.contact(later, root)
        reads = [footprint for footprint in contact.footprints if footprint.reads]
        writes = [footprint for footprint in contact.footprints if footprint.writes]
        if contact.is_obscure or later.successors or _measures(later, root):
            return None
        if not _can_take_over(production.write, reads, writes):
            return None
        if reads:
            if len(production.readers) == most_readers:
                return None
            production.readers.append(Reader(later, reads))
        if contact.is_free or writes:
            production.end, production.is_overwritten_there = later, bool(reads)
            is_dead = contact.is_free or any(map(coverage.covers, writes))
            is_possible = is_dead and production.readers and _sources_stay_intact(production, dependences)
            return production if is_possible else None
    return None


def _producer(op: Operation, calls: CallSummaries) -> Production | None:
    if (structure := structure_of(op)) and len(structure.outputs) == 1 and not structure.is_on_device:
        footprints = footprints_of(op, op, [number for number, map in enumerate(structure.maps) if map], calls)
        write = next(footprint for footprint in footprints if footprint.writes)
        return Production(op, write, [footprint for footprint in footprints if footprint.reads])
    nest = nest_of(op, calls)
    return Production(op, nest.store, nest.loads) if nest and _is_scalar(nest.store) else None


def _can_take_over(write: Footprint, reads: list[Footprint], writes: list[Footprint]) -> bool:
    """An op's work goes into an op, and a nest's into loads. None of them may read what the reader itself stored."""
    if reads and writes and not coverage.go_in_step(reads, writes):
        return False
    if write.structure:
        return all(read.structure and read.user is read.top for read in reads)
    return all(map(_is_scalar, reads))


def _measures(op: Operation, root: Value) -> bool:
    """It needs the buffer, though not its elements."""
    for use in uses_by_root(op).get(root, ()):
        effects = effects_of(use.user) if use.user.results else None
        if effects and effects.is_pure and not (effects.is_pure_view and len(use.user.results) == 1):
            return True
    return False


def _is_scalar(access: Footprint) -> bool:
    return access.element is not None and not access.element.lanes


def _sources_stay_intact(production: Production, dependences: Dependences) -> bool:
    """Nothing changes them before the last reader, and their frees can wait. What it only measures is not freed."""
    last = production.readers[-1].op
    del production.stretch[production.stretch.index(last) + 1 :]
    roots = dict.fromkeys(root_of(source.value) for source in production.sources)
    measured = uses_by_root(production.op).keys() - {production.root, *roots}
    if any(dependences.may_free(op, root) for root in measured for op in production.stretch):
        return False
    for root in roots:
        if dependences.is_constant(root):
            continue
        # The producer's own buffer is read and written in step, so each old element lasts until it is needed.
        if root is not production.root and _may_change_while_read(production, last, root, dependences):
            return False
        for op in production.stretch[:-1]:
            contact = dependences.contact(op, root)
            if contact.may_change or (contact.is_free and not dependences.is_private(root, op)):
                return False
            if contact.is_free:
                production.frees[op] = root
    return True


def _may_change_while_read(production: Production, reader: Operation, root: Value, dependences: Dependences) -> bool:
    """Where a source becomes an operand, the rewrite itself compares it with the reader's outputs."""
    if production.write.structure:
        return dependences.may_change_inside(reader, root)
    return dependences.contact(reader, root).may_change


# What it does to the peak


def starts_buffer(production: Production, dependences: Dependences) -> bool:
    """The buffer is allocated for this value, so without the producer it is needed only later, if at all."""
    maker = production.root.defining_op
    if not maker or maker.block is not production.op.block or not dependences.histories.fences.is_unfenced(maker):
        return False
    if any(source.window.root is production.root for source in production.sources):
        return False
    for op in ops_after(maker, production.op):
        if production.root in uses_by_root(op) and not is_only_a_view(op):
            return False
        if op.next is production.op:
            return True
    return maker.next is production.op


def keeps_peak(production: Production, dependences: Dependences, levels: Levels, *, is_first: bool) -> bool:
    """The inputs that live longer take no more than the buffer did, or the reader holds no more than the producer."""
    models = dependences.histories.inherited
    longer: Size = sum((levels.most_bytes_of(root, models) for root in production.frees.values()), start=0)
    saved = levels.bytes_of(production.root) if is_first else 0
    if is_never_positive(longer - (0 if production.is_overwritten_there else saved)):
        return True
    changes = map(levels.change_at, production.stretch)
    return all(change.allocated == 0 and not change.may_hold_more for change in changes)


def saving_of(chain: Sequence[Production], places: dict[Operation, int], levels: Levels) -> list[tuple[range, int]]:
    """The bytes saved, over ranges of the block's ops, if a buffer's first values all go."""
    root, end = chain[0].root, chain[-1].end
    assert root.defining_op and end
    saved = [(range(places[root.defining_op], places[end] + is_plain_free(end)), levels.estimated_bytes(root))]
    for link in chain:
        last = places[link.readers[-1].op]
        saved += [(range(places[op] + 1, last + 1), -levels.estimated_bytes(held)) for op, held in link.frees.items()]
    return saved


def keep_sources(production: Production) -> None:
    """Until the last reader, which must still be there."""
    for free in production.frees:
        free.move_after(production.readers[-1].op)


def remove_producer(production: Production, dependences: Dependences, *, is_first: bool) -> None:
    """Its buffer is then allocated only when, and if, that is needed."""
    root = production.root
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
