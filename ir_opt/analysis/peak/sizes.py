"""Works out dynamic sizes: the integers and shapes in a function that follow from its arguments.

Model: constant propagation, for each function and set of arguments. A value is an integer, a shape, or unknown.
Invariant: a known value is the same on every path and in every iteration.
Not tried: ranges, and relations between unknown values.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence

from ir_opt.analysis.peak.outline import Outline
from ir_opt.analysis.peak.ownership import retained_flags
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.data_layout import buffer_bytes
from ir_opt.ir.definitions import Trait
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Call, ConditionalFree, select
from ir_opt.ir.interfaces.evaluation import Array, Evaluates, StaticValue, TripCount, TwoWay
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import IndexType, IntegerType, MemRefType, Type
from ir_opt.ir.values import Value

Arguments = tuple[StaticValue, ...]
_Calls = Generator[tuple[Operation, Arguments], "Invocation | None", None]
"""An evaluation pauses at each call, so that a long chain of calls needs no recursion."""

_MOST_FOLLOWED_ELEMENTS = 64
_GUESSING_ROUNDS = 3
ADDRESS_SPACE = 2**64


class Invocation:
    """What is known in one function, given what is known of its arguments."""

    def __init__(self, outline: Outline, arguments: Arguments) -> None:
        self.outline = outline
        self.arguments = arguments
        self.known: dict[Value, StaticValue] = {}
        self.callees: dict[Operation, Invocation | None] = {}
        """None for a recursive call."""
        self.results: Sequence[StaticValue] = ()

    def of(self, value: Value) -> StaticValue:
        return self.known.get(value) if value in self.known else _refined(None, value.type)

    def size_in_bytes(self, buffer: Value) -> int | None:
        array = self.of(buffer)
        if not isinstance(buffer.type, MemRefType) or not isinstance(array, Array):
            return None
        size = buffer_bytes(buffer.type, buffer.defining_op, array.shape)
        return size if size is not None and size < ADDRESS_SPACE else None

    def way_taken(self, op: Operation) -> int | None:
        """Which region or successor runs."""
        two_way = op.interface(TwoWay)
        condition = self.of(op.operands[two_way.condition]) if two_way else None
        return int(not condition) if isinstance(condition, int) else None

    def trip_count(self, loop: Operation) -> int | None:
        trips = None if loop.is_opaque else loop.interface(TripCount)
        return trips.iterations(loop, [self.of(value) for value in loop.operands]) if trips else None


class Sizes:
    """Evaluates each function once for each distinct set of arguments that it is called with.

    Past a budget that is linear in the module, further calls are taken to have unknown arguments.
    """

    def __init__(self, outlines: Mapping[Operation, Outline]) -> None:
        self.finished: dict[tuple[Operation, Arguments], Invocation] = {}
        """Callees come before their callers."""
        self._outlines = outlines
        self._running: dict[Operation, tuple[Invocation, _Calls]] = {}
        self._budget = 100_000 + 2 * sum(len(outline.position) for outline in outlines.values())

    def invoke(self, function: Operation, arguments: Sequence[StaticValue]) -> Invocation:
        arguments = _fitted(function, arguments)
        answer = self._answer(function, arguments)
        while self._running:
            invocation, calls = self._running[next(reversed(self._running))]
            try:
                callee, passed = calls.send(answer)
            except StopIteration:
                answer = self.finished[self._running.popitem()[0], invocation.arguments] = invocation
            else:
                is_affordable = self._budget > 0 or (callee, passed) in self.finished
                answer = self._answer(callee, passed if is_affordable else _fitted(callee, ()))
        assert answer
        return answer

    def _answer(self, function: Operation, arguments: Arguments) -> Invocation | None:
        """None if the evaluation is under way, or has only now been started."""
        answer = self.finished.get((function, arguments))
        if not answer and function not in self._running:
            invocation = Invocation(self._outlines[function], arguments)
            self._running[function] = invocation, _Evaluation(invocation).run()
            self._budget -= len(invocation.outline.position)
        return answer


def parameters(function: Operation) -> Sequence[Value]:
    return next(region.blocks[0].arguments for region in function.regions if region.blocks)


def call_arguments(op: Operation) -> list[Value]:
    """None for a launch, whose arguments stand among other operands."""
    call = op.interface(Call)
    return select(call.arguments, op) if call and not effects_of(op) else []


def _fitted(function: Operation, arguments: Sequence[StaticValue]) -> Arguments:
    given = dict(enumerate(arguments))
    return tuple(_refined(given.get(n), value.type) for n, value in enumerate(parameters(function)))


def _refined(known: StaticValue, type: Type) -> StaticValue:
    """Adds what the type tells, and forgets the elements."""
    if not isinstance(type, MemRefType) or type.shape is None:
        return Array(known.shape) if isinstance(known, Array) else known
    if not isinstance(known, Array) or len(known.shape) != len(type.shape):
        return Array(type.shape)
    pairs = zip(type.shape, known.shape, strict=True)
    # A negative size is a fault at run time, and must not lower the peak.
    return Array(tuple(fixed if fixed is not None or size is None or size < 0 else size for fixed, size in pairs))


def _common(alternatives: Sequence[StaticValue]) -> StaticValue:
    shapes = [known.shape for known in alternatives if isinstance(known, Array)]
    if len(shapes) == len(alternatives) and len({len(shape) for shape in shapes}) == 1:
        return Array(tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes, strict=True)))
    return alternatives[0] if not shapes and len(set(alternatives)) == 1 else None


class _Evaluation:
    """One pass in running order. It guesses that a loop keeps the shape of each buffer that it carries,
    and starts again without the guesses that turn out wrong."""

    def __init__(self, invocation: Invocation) -> None:
        self.invocation = invocation
        self.outline = outline = invocation.outline
        self.sources: defaultdict[Value, list[Value]] = defaultdict(list)
        jumps = [assignments for by_successor in outline.jumps.values() for assignments in by_successor]
        for assignments in *jumps, *outline.to_arguments.values(), *outline.to_results.values():
            for receiver, values in assignments:
                self.sources[receiver] += values
        self.guesses: list[Value] = []
        self.changing: set[Value] = set()

    def run(self) -> _Calls:
        invocation, function = self.invocation, self.outline.function
        for round in range(1, _GUESSING_ROUNDS + 2):
            invocation.known = dict(zip(parameters(function), invocation.arguments, strict=True))
            self.guesses = []
            for region in function.regions:
                yield from self.region(region)
            wrong = [value for value in self.guesses if invocation.of(value) != self.merged(value, self.sources[value])]
            if not wrong:
                break
            self.changing.update(wrong if round < _GUESSING_ROUNDS else self.sources)
        returned = [[invocation.of(value) for value in op.operands] for op in self.outline.returns]
        invocation.results = [_common(alternatives) for alternatives in zip(*returned, strict=False)]

    def region(self, region: Region) -> _Calls:
        invocation, outline = self.invocation, self.outline
        for block in outline.blocks(region):
            self.enter(block)
            for op in block:
                if op in outline.last_inside:
                    for inner in op.regions:
                        yield from self.region(inner)
                    self.leave(op)
                elif callee := outline.callees.get(op):
                    passed = [invocation.of(value) for value in call_arguments(op)]
                    called = invocation.callees[op] = yield callee, _fitted(callee, passed)
                    self.define(op, called.results if called else ())
                elif evaluates := op.interface(Evaluates):
                    self.define(op, evaluates.results(op, [invocation.of(value) for value in op.operands]))
                elif op.results and (free := op.interface(ConditionalFree)):
                    self.define(op, retained_flags(outline.analyses.aliases, op, free, invocation.of))

    def enter(self, block: Block) -> None:
        for argument in filter(self.sources.__contains__, block.arguments):
            sources = [source for source in self.sources[argument] if source is not argument]
            ready = [source for source in sources if self.position_of(source) < self.position_of(argument)]
            if len(ready) < len(sources):
                if argument in self.changing or not isinstance(argument.type, MemRefType):
                    continue
                self.guesses.append(argument)
            self.invocation.known[argument] = self.merged(argument, ready)

    def leave(self, op: Operation) -> None:
        way = self.invocation.way_taken(op)
        if way is not None and op.results and (last := op.regions[way].blocks[-1].last):
            self.define(op, [self.invocation.of(value) for value in last.operands])
        else:
            self.define(op, [self.merged(result, self.sources[result]) for result in op.results])

    def position_of(self, value: Value) -> float:
        """A block's arguments come just before its first op, and after the op that holds the block."""
        if isinstance(value.owner, Operation):
            return self.outline.position.get(value.owner, -1)
        return self.outline.position.get(value.owner.first, -1) - 0.5 if value.owner.first else -1

    def merged(self, receiver: Value, sources: Sequence[Value]) -> StaticValue:
        known = _common([self.invocation.of(source) for source in sources])
        return None if isinstance(known, int) and receiver in self.outline.guessed else _refined(known, receiver.type)

    def define(self, op: Operation, results: Sequence[StaticValue]) -> None:
        for result, known in zip(op.results, results, strict=False):
            known = _refined(known, result.type)
            if isinstance(known, Array) and self.can_follow_elements(op, result):
                known = Array(known.shape, {})
            self.invocation.known[result] = known

    def can_follow_elements(self, op: Operation, buffer: Value) -> bool:
        """A small new buffer of integers that has no alias, and whose writes all run in order in its own block."""
        type = buffer.type
        if not isinstance(type, MemRefType) or not isinstance(type.element_type, IntegerType | IndexType):
            return False
        if not 0 < (type.element_count or 0) <= _MOST_FOLLOWED_ELEMENTS or buffer not in self.outline.new_buffers(op):
            return False
        return all(self.can_follow_use(user, buffer) for user in buffer.users)

    def can_follow_use(self, user: Operation, buffer: Value) -> bool:
        effects = self.outline.effects.get(user)
        if not effects or user.regions or user.has_trait(Trait.TERMINATOR):
            return False
        if buffer in effects.aliased + effects.kept:
            return False
        is_written = buffer in effects.written
        return not is_written or (user.block is buffer.block and user.interface(Evaluates) is not None)
