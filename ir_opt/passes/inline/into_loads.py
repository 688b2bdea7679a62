"""Replaces the loads of a buffer by the work that a loop nest did for those elements."""

from __future__ import annotations

from ir_opt.analysis.access.affine_symbols import is_mapped_in_affine_loop
from ir_opt.analysis.access.dependences import Dependences
from ir_opt.analysis.access.footprints import Footprint
from ir_opt.analysis.access.maps import Linear
from ir_opt.analysis.access.nests import nest_of
from ir_opt.analysis.access.windows import index_of
from ir_opt.ir.cloning import IRMapping, clone_operation
from ir_opt.ir.interfaces.scalars import Counts
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import INDEX
from ir_opt.ir.values import Value
from ir_opt.passes.cleanup import erase_unused, erase_with_feeders
from ir_opt.passes.inline.counters import loops_in_terms_of
from ir_opt.passes.inline.production import Production, Reader
from ir_opt.rewrite.maker import Maker


class IntoLoads:
    def __init__(self, production: Production, reader: Reader, dependences: Dependences) -> None:
        nest = nest_of(production.op, dependences.calls)
        assert nest
        self.nest, self.reader = nest, reader
        self.counters: dict[Footprint, dict[Value, tuple[int, dict[Value, int]]]] = {}
        """For each load, the nest's counters in terms of the reader's."""
        self.is_possible = all(map(self._add_read, reader.reads))

    def _add_read(self, read: Footprint) -> bool:
        loops, mine, theirs = loops_in_terms_of(self.nest.store, read), _counters(self.nest.store), _counters(read)
        if loops is None or mine is None or theirs is None or read.user.result.type != self.nest.stored.type:
            return False
        # What is a valid subscript in an affine loop need not be one in another loop, nor the other way round.
        if len(set(map(_is_affine, (*mine, *theirs)))) > 1 or is_mapped_in_affine_loop(read.user.result):
            return False
        self.counters[read] = dict(zip(mine, (_by_counter(theirs, linear) for linear in loops), strict=True))
        return True

    def carry_out(self) -> Operation:
        """Returns the reader, which stays the same op, unless it is itself the load and so is erased."""
        made: dict[object, Value] = {}
        added: list[Operation | None] = []
        for read in sorted(self.reader.reads, key=lambda read: read.turn):
            element = read.user.block, *((start, *terms.items()) for start, terms in self.counters[read].values())
            made[element] = made.get(element) or self._produce(read, added)
            read.user.result.replace_all_uses_with(made[element])
        erase_with_feeders(*(read.user for read in self.reader.reads))
        erase_unused(added)
        return self.reader.op

    def _produce(self, read: Footprint, added: list[Operation | None]) -> Value:
        maker, mapping = Maker.before(read.user), IRMapping()
        is_affine = any(access.element and access.element.map for access in (read, *self.nest.loads))
        for counter, (start, terms) in self.counters[read].items():
            mapping.map(counter, maker.linear(start, terms, is_affine))
            added.append(mapping.lookup(counter).defining_op)
        added += [maker.point.insert(clone_operation(op, mapping)) for op in self.nest.body]
        return mapping.lookup_or_default(self.nest.stored)


def _counters(access: Footprint) -> list[Value] | None:
    """Of its loops, if each counts its turns."""
    found = []
    for loop, number in (term.loop for term in (access.pattern.terms if access.pattern else ())):
        counts = loop.interface(Counts) if loop else None
        counter = counters[number] if loop and counts and (counters := counts.counters(loop)) else None
        if counter is None or counter.lower is None or (index_of(counter.lower), index_of(counter.step)) != (0, 1):
            return None
        found.append(counter.value)
    return found if all(counter.type == INDEX for counter in found) else None


def _is_affine(counter: Value) -> bool:
    counts = counter.block.owner.interface(Counts) if counter.block else None
    return counts is not None and counts.is_affine


def _by_counter(counters: list[Value], linear: Linear) -> tuple[int, dict[Value, int]]:
    return linear.constant, {counters[loop]: factor for loop, factor in linear.factors.items()}
