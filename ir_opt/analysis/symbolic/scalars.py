"""Evaluates the ops that have no regions: logic, comparisons, views, and short lists.

Model: each value is a `Symbol`. `reach` is the condition under which the current op runs, and each effect is recorded
under it, so paths need no states of their own.
Invariant: a result is exact, or it is unknown and `guesses` has grown.
Not tried: arithmetic on unknown integers, beyond telling that a stateless op gives the same result each time.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence

from ir_opt.analysis.predicates import element_at
from ir_opt.analysis.symbolic.conditions import FALSE, TRUE, Atom, Condition, Conditions, now
from ir_opt.analysis.symbolic.values import (
    Address,
    Buffer,
    Origin,
    Pointer,
    Symbol,
    Truth,
    Unknown,
    birth_of,
    sources_of,
    unrelated_sources_of,
)
from ir_opt.ir.effects import OpEffects, effects_of
from ir_opt.ir.interfaces.evaluation import Array, Evaluates, StaticValue, constant_of
from ir_opt.ir.interfaces.scalars import (
    Compares,
    Outcomes,
    SameAllocation,
    Selects,
    Stateless,
    Subscripts,
    TakesAddress,
)
from ir_opt.ir.interfaces.structure import LinearIndex, Measures
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import I1, INDEX, MemRefType, Type
from ir_opt.ir.values import Value

_MOST_CANDIDATES = 12
_LONGEST_LIST = 64
_OUTSIDE_STATE = frozenset(["memory, and code that we cannot see"])


class Scalars:
    def __init__(self, conditions: Conditions) -> None:
        self.conditions = conditions
        self.reach: Condition = TRUE
        self.symbols: dict[Value, Symbol] = {}
        self.buffers: list[Buffer] = []
        self.changes: list[tuple[Buffer, int | None]] = []
        """In order, each element of a list that is set; with None, each buffer that is freed or no longer followed."""
        self.context: object = None
        """Changes in code that stands for several of its runs, where a list cannot be followed."""
        self.guesses = 0
        self.has_hidden_flags = False
        """A flag or an address has gone where we cannot follow it, so any value from memory may be one."""
        self._first_of: dict[Hashable, Symbol] = {}
        self._computed: dict[Hashable, Unknown] = {}

    # What subclasses decide

    def may_be_same(self, a: Buffer, b: Buffer) -> Condition:
        raise NotImplementedError

    def lose(self, buffer: Buffer) -> None:
        """Some value that may be it is no longer known to be."""

    # Symbols

    def of(self, value: Value) -> Symbol:
        if value not in self.symbols:
            constant = constant_of(value)
            self.symbols[value] = (
                self.unknown(value, frozenset([value]), birth=0) if constant is None else known(constant, value)
            )
        return self.symbols[value]

    def define(self, value: Value, symbol: Symbol) -> None:
        self.symbols[value] = symbol

    def unknown(self, value: Value, sources: frozenset[Hashable] | None, birth: int | None = None) -> Symbol:
        if value.type.may_refer_to_memory:
            return self.new_buffer(value, Origin.UNKNOWN)
        return self._of_type(value, Unknown(sources, now() if birth is None else birth))

    def _of_type(self, value: Value, unknown: Unknown) -> Symbol:
        if value.type != I1:
            return unknown
        return Truth(self.conditions.atom(Atom(unknown, unknown.sources, birth=unknown.birth)))

    def new_buffer(self, value: Value, origin: Origin) -> Pointer:
        buffer = Buffer(value, origin, len(self.buffers), self.reach, context=self.context)
        if origin.is_new and _is_short_list(value.type):
            buffer.elements = {}
        self.buffers.append(buffer)
        return Pointer({buffer: TRUE})

    def truth(self, value: Value) -> Condition:
        symbol = self.of(value)
        return symbol.condition if isinstance(symbol, Truth) else self.conditions.undecidable()

    def pointer(self, value: Value) -> Pointer:
        symbol = self.of(value)
        if isinstance(symbol, Address):
            return symbol.pointer
        return symbol if isinstance(symbol, Pointer) else self.new_buffer(value, Origin.UNKNOWN)

    def candidates(self, pointer: Pointer, condition: Condition = TRUE) -> Iterator[tuple[Buffer, Condition]]:
        """The buffers that it may be at the current op, if the condition holds, each with the paths where it is."""
        for buffer, is_it in pointer.buffers.items():
            if where := self.conditions.both(self.reach, self.conditions.both(is_it, condition)):
                yield buffer, where

    def choice(self, test: Condition, a: Symbol, b: Symbol) -> Symbol:
        if test <= TRUE or a == b:
            return a if test else b
        match a, b:
            case Truth(x), Truth(y):
                return Truth(self.conditions.choice(test, x, y))
            case Pointer(), Pointer():
                return self._either_pointer(test, a, b)
            case Address(x), Address(y):
                return Address(self._either_pointer(test, x, y))
        self.guesses += 1
        self.give_away([a, b])
        return Unknown(None)

    def _either_pointer(self, test: Condition, a: Pointer, b: Pointer) -> Pointer:
        self.stop_following([a, b])
        choice, buffers = self.conditions.choice, {}
        for buffer in {**a.buffers, **b.buffers}:
            if is_it := choice(test, a.buffers.get(buffer, FALSE), b.buffers.get(buffer, FALSE)):
                buffers[buffer] = is_it
        if len(buffers) > _MOST_CANDIDATES:
            self.guesses += 1
            oldest = sorted(buffers, key=lambda buffer: buffer.number)[: -_MOST_CANDIDATES // 2]
            (stand_in,) = self.new_buffer(oldest[0].value, Origin.UNKNOWN).buffers
            buffers[stand_in] = self.conditions.any_of(buffers.pop(buffer) for buffer in oldest)
            for buffer in oldest:
                self.lose(buffer)
        return Pointer(buffers, a.keeps_address and b.keeps_address, is_whole=False)

    def are_same(self, a: Pointer, b: Pointer) -> Condition:
        both = self.conditions.both
        return self.conditions.any_of(
            both(both(is_x, is_y), TRUE if x is y else self.may_be_same(x, y))
            for x, is_x in a.buffers.items()
            for y, is_y in b.buffers.items()
        )

    def is_followed_list(self, value: Value) -> bool:
        symbol = self.of(value)
        return isinstance(symbol, Pointer) and all(buffer.elements is not None for buffer in symbol.buffers)

    def stop_following(self, symbols: Iterable[Symbol]) -> None:
        for buffer in (buffer for symbol in symbols if isinstance(symbol, Pointer) for buffer in symbol.buffers):
            self.stop_following_list(buffer)

    def stop_following_list(self, buffer: Buffer) -> None:
        if buffer.elements is not None:
            elements, buffer.elements = buffer.elements, None
            self.changes.append((buffer, None))
            self.give_away(elements.values())

    def give_away(self, symbols: Iterable[Symbol]) -> None:
        """They go where we cannot follow them."""
        for symbol in symbols:
            self.has_hidden_flags |= isinstance(symbol, Truth | Address)
            pointer = symbol.pointer if isinstance(symbol, Address) else symbol
            self.stop_following([pointer])
            for buffer in pointer.buffers if isinstance(pointer, Pointer) else ():
                self.lose(buffer)

    # Ops

    def evaluate(self, op: Operation, effects: OpEffects) -> bool:
        """Defines the results of an op that computes, views, loads or stores, if that can be followed."""
        operands = [self.of(value) for value in op.operands]
        result: Symbol | None = None
        if source := effects.viewed:
            result = self._view(op, self.pointer(source), effects)
        elif op.implements(Selects) and isinstance(operands[0], Truth):
            result = self.choice(operands[0].condition, operands[1], operands[2])
        elif op.implements(TakesAddress):
            self.stop_following(operands)
            result = Address(self.pointer(op.operands[0]))
        elif op.implements(Subscripts):
            return self._access_list(op)
        elif op.implements(Measures) and (size := _static_size(op.operands[0].type, operands[1])) is not None:
            result = size
        elif len(operands) == len(op.results) == 1 and isinstance(operands[0], Pointer | Address):
            result = self._convert(op, operands[0], effects)
        elif op.results and not effects.accessed:
            result = self._compute(op, operands)
        if result is not None:
            self.define(op.results[0], result)
            for other in op.results[1:]:
                self.define(other, Unknown(frozenset([op.operands[0]])))
        return result is not None

    def guess(self, op: Operation, results: Sequence[Value], accessed: Sequence[Value] = ()) -> None:
        """For an op that cannot be followed. It may keep any address but those that it is known to access."""
        self.guesses += 1
        operands = [self.of(value) for value in op.operands]
        self.stop_following(operands)
        for value, symbol in zip(op.operands, operands, strict=True):
            if (isinstance(symbol, Address) and value not in accessed) or (isinstance(symbol, Truth) and not results):
                self.give_away([symbol])
        is_tied = self.has_hidden_flags or op.regions or any(isinstance(symbol, Truth) for symbol in operands)
        is_tied = is_tied or (len(results) > 1 and any(value.type.may_refer_to_memory for value in results))
        is_tied = is_tied or (effects_of(op) is not None and any(map(_is_own_buffer, operands)))
        sources = None if is_tied else sources_of([Unknown(_OUTSIDE_STATE), *operands])
        for value in results:
            self.define(value, self.unknown(value, sources))

    def _view(self, op: Operation, source: Pointer, effects: OpEffects) -> Pointer:
        same, type = op.interface(SameAllocation), op.results[0].type
        keeps_address = source.keeps_address and same is not None and same.keeps_address
        is_whole = keeps_address and source.is_whole and _is_list(type) and effects.is_whole_view
        if not is_whole:
            self.stop_following([source])
        return Pointer(source.buffers, keeps_address, is_whole)

    def _convert(self, op: Operation, source: Pointer | Address, effects: OpEffects) -> Symbol | None:
        """A cast, as far as we can tell: its result leads to the same buffer, but not by the same address."""
        if not effects.is_pure or op.result.type == I1:
            return None
        if isinstance(source, Address):
            return Address(source.pointer._replace(keeps_address=False))
        is_cast = effects.aliased and isinstance(op.result.type, MemRefType)
        return self._view(op, source, effects) if is_cast else None

    def _access_list(self, op: Operation) -> bool:
        element = element_at(op)
        if element is None or element.map or element.lanes or len(element.indices) > 1:
            return False
        pointer, index = self.pointer(element.buffer), self.of(element.indices[0]) if element.indices else 0
        buffer = next(iter(pointer.buffers), None)
        if not buffer or buffer.elements is None or buffer.context is not self.context or not isinstance(index, int):
            return False
        old = buffer.elements.get(index)
        if element.stored is None:
            if old is not None:
                self.define(op.results[0], old)
            return old is not None
        new = self.of(element.stored)
        # On the other paths there is no such list, or nothing may be read from this element.
        is_all = old is None or not self.conditions.without(buffer.exists, self.reach)
        buffer.elements[index] = new if is_all or old is None else self.choice(self.reach, new, old)
        self.changes.append((buffer, index))
        return True

    def _compute(self, op: Operation, operands: list[Symbol]) -> Symbol | None:
        result, evaluates = op.results[0], op.interface(Evaluates)
        if result.type.may_refer_to_memory or len(op.results) > 1:
            return None
        if evaluates:
            static = [_static(symbol) for symbol in operands]
            if None not in static and (found := evaluates.results(op, static)) and isinstance(found[0], int):
                return known(found[0], result)
            inputs = [symbol.condition for symbol in operands if isinstance(symbol, Truth)]
            if result.type == I1 and operands and len(inputs) == len(operands):
                return Truth(self._truth_table(op, evaluates, inputs, []))
        if (compares := op.interface(Compares)) and result.type == I1:
            return Truth(self.compare(compares.outcomes(op), *operands))
        if not all(isinstance(symbol, int | Unknown) for symbol in operands):
            return None
        return self._of_type(result, self._result_of(op, operands))

    def _result_of(self, op: Operation, operands: list[Symbol]) -> Unknown:
        """An op that leaves buffers alone may still read a clock or a queue, and give another answer each time."""
        is_repeatable = op.implements(Stateless)
        sources = sources_of(operands if operands and is_repeatable else [Unknown(_OUTSIDE_STATE), *operands])
        result = Unknown(sources if _may_take_any_value(op) else None, birth_of(operands) if is_repeatable else now())
        key = op.name, str(dict(op.attributes)), op.is_opaque and op, op.result.type, *operands
        return self._computed.setdefault(key, result) if is_repeatable else result

    def _truth_table(self, op: Operation, evaluates: Evaluates, inputs: list[Condition], bits: list[int]) -> Condition:
        if len(bits) == len(inputs):
            found = evaluates.results(op, bits)
            return (TRUE if found[0] else FALSE) if found else self.conditions.undecidable()
        high, low = (self._truth_table(op, evaluates, inputs, [*bits, bit]) for bit in (1, 0))
        return self.conditions.choice(inputs[len(bits)], high, low)

    def compare(self, outcomes: Outcomes, a: Symbol, b: Symbol) -> Condition:
        conditions = self.conditions
        match a, b:
            case Address(x), Address(y) if outcomes.is_equality and x.keeps_address and y.keeps_address:
                return conditions.choice(self.are_same(x, y), outcomes.if_equal, outcomes.if_less)
        if not (isinstance(a, int | Unknown) and isinstance(b, int | Unknown)):
            self.guesses += 1
            return conditions.undecidable()
        if a == b:
            return int(outcomes.if_equal)
        if isinstance(a, int) and isinstance(b, int) and (outcomes.is_signed or min(a, b) >= 0):
            return int(outcomes.if_less if a < b else outcomes.if_greater)
        pair, sources, birth = frozenset([a, b]), unrelated_sources_of([a, b]), birth_of([a, b])
        # Whichever order of the two is met first names the atom.
        is_less = conditions.atom(Atom((pair, outcomes.is_signed), sources, pair, birth))
        is_swapped = self._first_of.setdefault(pair, a) != a
        less, greater = outcomes.if_less, outcomes.if_greater
        if is_swapped:
            less, greater = greater, less
        is_equal = conditions.atom(Atom(pair, sources, pair, birth))
        return conditions.choice(is_equal, outcomes.if_equal, conditions.choice(is_less, less, greater))


def known(integer: int, value: Value) -> Symbol:
    return Truth(integer) if value.type == I1 else integer


def _may_take_any_value(op: Operation) -> bool:
    """A maximum or a remainder, say, does not, so that some ways of a branch on it are never taken."""
    effects = effects_of(op)
    is_cast = len(op.operands) == 1 and effects is not None and bool(effects.aliased)
    return not op.operands or is_cast or op.implements(LinearIndex) or op.result.type == I1


def _static_size(type: Type, dimension: Symbol) -> int | None:
    shape = (type.shape if isinstance(type, MemRefType) else None) or ()
    return shape[dimension] if isinstance(dimension, int) and 0 <= dimension < len(shape) else None


def _is_list(type: Type) -> bool:
    return isinstance(type, MemRefType) and type.rank in (0, 1) and type.layout is None


def _is_short_list(type: Type) -> bool:
    if not (isinstance(type, MemRefType) and _is_list(type)) or type.element_count is None:
        return False
    is_followed = type.element_type in (I1, INDEX) or isinstance(type.element_type, MemRefType)
    return is_followed and type.element_count <= _LONGEST_LIST


def _is_own_buffer(symbol: Symbol) -> bool:
    """Then its sizes and elements are no inputs: the function has set them."""
    return isinstance(symbol, Pointer) and any(buffer.origin.is_new for buffer in symbol.buffers)


def _static(symbol: Symbol) -> StaticValue:
    if isinstance(symbol, Truth):
        return symbol.condition if symbol.condition <= TRUE else None
    if isinstance(symbol, Pointer) and symbol.is_whole:
        buffer = next(iter(symbol.buffers))
        type = buffer.value.type
        if buffer.elements is not None and isinstance(type, MemRefType) and type.shape:
            return Array(type.shape)
    return symbol if isinstance(symbol, int) else None
