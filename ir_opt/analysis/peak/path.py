"""What each op does to the buffers of one memory space, along one path through a function.

Model: each value has a few *candidates*, the live buffers that it may be. A free releases one of them.
Invariant: where in doubt it errs on the high side: a free takes the smallest candidate, and a use the largest.
Not tried: choosing the path, which `walk.py` does.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ir_opt.analysis.find_functions import describe
from ir_opt.analysis.peak.ledger import Held, Kind, Ledger, Site, State
from ir_opt.analysis.peak.outline import Assignments, Outline
from ir_opt.analysis.peak.sizes import Invocation, call_arguments, parameters
from ir_opt.analysis.predicates import is_on_stack
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import Call, ConditionalFree, select
from ir_opt.ir.interfaces.evaluation import TwoWay
from ir_opt.ir.operation import Operation
from ir_opt.ir.types import MemRefType
from ir_opt.ir.values import Value

Bindings = dict[Value, Sequence[Held]]
"""The buffers that each value may be."""

# A free of a value that has forgotten a candidate may free nothing, which errs on the high side.
_MOST_CANDIDATES = 8


@dataclass
class Usage:
    """How one invocation uses one memory space, over all the paths that were followed."""

    outline: Outline
    levels: list[int]
    """The most bytes alive at each position."""
    peak: int = 0
    peak_op: Operation | None = None
    at_peak: Sequence[Held] = ()
    floor: int = 0
    """The most that one op needs at once. It is no bound for a pass that fuses ops or slices them."""
    floor_op: Operation | None = None
    sites: dict[tuple[Operation, Value | Kind], Site] = field(default_factory=dict)
    caveats: dict[tuple[Operation, str], None] = field(default_factory=dict)
    """Why the peak may be higher, other than an unknown size."""
    # What a caller sees, from the way out that leaves the most alive:
    left_alive: int = -1
    results: Sequence[Sequence[Held]] = ()
    leaked: int = 0
    freed_arguments: Sequence[Value | None] = ()
    is_lower_bound: bool = False


def space_of(buffer: Value) -> str | None:
    space = buffer.type.memory_space if isinstance(buffer.type, MemRefType) else None
    return None if space is None else str(space).removesuffix(" : i64")


class Path:
    def __init__(self, invocation: Invocation, space: str | None, usage: Usage, callees: Mapping[Invocation, Usage]):
        self.invocation, self.outline = invocation, invocation.outline
        self.space, self.usage, self.callees = space, usage, callees
        self.ledger = Ledger()
        self.peak_state = None if usage.peak_op else self.ledger.state
        self.bindings: Bindings = {}
        self.made: list[Held] = []
        self.on_stack: list[Held] = []
        self.in_flight: defaultdict[Operation, list[Held]] = defaultdict(list)
        """By asynchronous work, the buffers that count until it ends."""
        self.highest: State | None = None
        """Within the innermost asynchronous work so far."""
        self.used: set[Held] | None = None
        """By the innermost loop so far."""
        self.borrowed = []
        for value in parameters(self.outline.function):
            if value.type.may_refer_to_memory:
                self.borrowed.append(Held(Site(self.outline.function, value, Kind.BORROWED, 0, 0)))
                self.ledger.add(self.borrowed[-1])
                self.bindings[value] = self.borrowed[-1:]

    # Which buffers a value may be

    def candidates(self, values: Iterable[Value]) -> list[Held]:
        alive, root, bindings = self.ledger.alive, self.outline.root, self.bindings
        return [held for value in values for held in bindings.get(root(value), ()) if held in alive]

    def largest(self, values: Iterable[Value]) -> set[Held]:
        """One buffer for each value."""
        choices = (self.candidates((value,)) for value in values if value.type.may_refer_to_memory)
        return {max(candidates, key=_weight) for candidates in choices if candidates}

    def passed(self, assignments: Assignments) -> Bindings:
        return {to: self.candidates(values) for to, values in assignments if to.type.may_refer_to_memory}

    def bind(self, bindings: Bindings) -> None:
        for value, candidates in bindings.items():
            self.bindings[value] = candidates = list(dict.fromkeys(candidates))[-_MOST_CANDIDATES:]
            for held in candidates:
                if self._claimed_at(value) > self._claimed_at(held.last_owner):
                    held.last_owner = value

    def _claimed_at(self, value: Value | None) -> int:
        claim = self.outline.last_claim.get(value) if value else None
        return self.outline.position[claim] if claim else -1

    # Counting

    def hold(self, op: Operation, value: Value | None, kind: Kind, size: int | None) -> Held:
        key = op, value or kind
        site = self.usage.sites.get(key) or Site(op, value, kind, size, self.outline.position[op])
        self.usage.sites[key] = site
        return self.add(Held(site))

    def add(self, held: Held) -> Held:
        self.ledger.add(held)
        self.made.append(held)
        if held.work:
            self.in_flight[held.work].append(held)
        elif held.site.kind is Kind.STACK:
            self.on_stack.append(held)
        return held

    def release(self, held: Held, position: int) -> None:
        if held in self.ledger.alive:
            self.ledger.remove(held)
            held.site.extend_to(position)

    def measure(self, op: Operation) -> None:
        usage, state, position = self.usage, self.ledger.state, self.outline.position[op]
        if self.highest and state.size > self.highest.size:
            self.highest = state
        if state.size > usage.levels[position]:
            usage.levels[position] = state.size
            if state.size > usage.peak:
                usage.peak, usage.peak_op, self.peak_state = state.size, op, state

    def need(self, op: Operation, buffers: set[Held], at_least: int = 0) -> None:
        if self.used is not None:
            self.used |= buffers
        size = max(at_least, sum(held.site.size or 0 for held in buffers))
        if size > self.usage.floor:
            self.usage.floor, self.usage.floor_op = size, op

    def add_caveat(self, op: Operation, reason: str) -> None:
        self.usage.caveats[op, reason] = None

    # Ops

    def execute(self, op: Operation) -> None:
        """All that an op does apart from its regions."""
        effects = self.outline.effects.get(op)
        if op in self.invocation.callees:
            self._call(op)
        else:
            new = self.outline.new_buffers(op) if op.results else ()
            if op.results and (not effects or (effects.aliased and not effects.viewed)):
                aliased = self.candidates(effects.aliased if effects else op.operands)
                self.bind({result: aliased for result in op.results if result.type.may_refer_to_memory})
            for buffer in new:
                self._allocate(op, buffer)
            self.measure(op)
            if not effects or new or effects.accessed:
                self.need(op, self.largest([*op.operands, *new]))
            if (call := op.interface(Call)) and call.is_indirect:
                self.add_caveat(op, "the callee is not known")
        if effects and (freed := effects.freed):
            self._free_operands(op, freed)

    def _allocate(self, op: Operation, buffer: Value) -> None:
        self.bindings[buffer] = ()
        if space_of(buffer) == self.space:
            kind = Kind.STACK if is_on_stack(op) else Kind.HEAP
            kind = Kind.RETURNED if op.interface(Call) else kind
            self.bindings[buffer] = [self.hold(op, buffer, kind, self.invocation.size_in_bytes(buffer))]

    def _free_operands(self, op: Operation, freed: Sequence[Value]) -> None:
        conditions: Sequence[Value | None] = [None] * len(freed)
        retained: set[Held] = set()
        if conditional := op.interface(ConditionalFree):
            conditions = select(conditional.conditions, op)
            retained = self.largest(select(conditional.retained, op))
        elif op.block and (guard := self.outline.guards.get(op.block)) and self.invocation.way_taken(guard) is None:
            conditions = [guard.operands[(guard.interface(TwoWay) or TwoWay()).condition]] * len(freed)
        for value, condition in zip(freed, conditions, strict=False):
            known = self.invocation.of(condition) if condition else 1
            if known or (known is None and self._tells_ownership(condition, value)):
                self._free(op, value, retained, is_certain=bool(known))

    def _tells_ownership(self, condition: Value | None, buffer: Value) -> bool:
        """Such a condition holds on just the paths that have a buffer to free. Any other may fail."""
        root = self.outline.root(buffer)
        is_one_allocation = root.defining_op and root in self.outline.new_buffers(root.defining_op)
        return condition in self.outline.ownership_flags or not is_one_allocation

    def _free(self, op: Operation, value: Value, retained: set[Held], is_certain: bool) -> None:
        """Of several candidates the smallest goes, unless it is a later op's to free."""
        candidates = [held for held in self.candidates((value,)) if held not in retained]
        if len(candidates) > 1 or not is_certain:
            spare = [held for held in candidates if not self._is_spoken_for(held, op, value)]
            candidates = (spare or candidates) if is_certain else spare
        if candidates:
            self.release(min(candidates, key=_weight), self.outline.position[op])

    def _is_spoken_for(self, held: Held, free: Operation, value: Value) -> bool:
        if held.site.kind in (Kind.BORROWED, Kind.STACK):
            return True
        for name in held.site.value, held.last_owner:
            if name is None or self._claimed_at(name) <= self.outline.position[free]:
                continue
            if name is not self.outline.root(value):
                if held in self.largest((name,)):
                    return True
            # Two frees of one value in different blocks are most likely on different paths.
            elif self._unguarded(self.outline.last_claim[name]).block is self._unguarded(free).block:
                return True
        return False

    def _unguarded(self, op: Operation) -> Operation:
        return self.outline.guards.get(op.block, op) if op.block else op

    # Calls and returns

    def _call(self, op: Operation) -> None:
        called, position = self.invocation.callees[op], self.outline.position[op]
        name, arguments = describe(self.outline.callees[op]), call_arguments(op)
        usage = self.callees.get(called) if called else None
        if usage is None:
            self.add_caveat(op, f"the call of {name} is recursive")
            self.bindings.update(dict.fromkeys(op.results, ()))
            self.measure(op)
            return
        if usage.is_lower_bound:
            self.add_caveat(op, f"the peak of {name} is a lower bound")
        needed = self.largest(arguments)
        inside = self.hold(op, None, Kind.CALL, usage.peak) if usage.peak else None
        self.measure(op)
        if inside:
            self.release(inside, position)
        given = dict(zip(parameters(self.outline.callees[op]), arguments, strict=False))
        new: dict[Held, Held] = {}
        for result, returned in zip(op.results, usage.results, strict=False):
            for held in returned:
                if held.site.kind is not Kind.BORROWED and held not in new:
                    new[held] = self.hold(op, result, Kind.RETURNED, held.site.size)
            passed_back = self.candidates(given[held.site.value] for held in returned if held.site.value in given)
            self.bind({result: [*passed_back, *(new[held] for held in returned if held in new)]})
        if usage.leaked:
            self.hold(op, None, Kind.LEAKED, usage.leaked)
        for parameter in usage.freed_arguments:
            if parameter in given:
                self._free(op, given[parameter], set(), is_certain=True)
        self.need(op, {*needed, *new.values()} & self.ledger.alive, usage.floor)

    def leave(self, op: Operation) -> None:
        """The function ends at `op`."""
        returned = self.largest(op.operands)
        if op.has_trait(Trait.RETURN):
            self.need(op, returned)
        usage, size = self.usage, self.ledger.state.size
        if size > usage.left_alive:
            usage.left_alive = size
            # Whichever of several new buffers is returned, the caller is charged the largest.
            usage.results = [
                [held for held in self.candidates((value,)) if held in returned or held.site.kind is Kind.BORROWED]
                for value in op.operands
            ]
            usage.leaked = size - sum(held.size for held in returned)
            usage.freed_arguments = [held.site.value for held in self.borrowed if held not in self.ledger.alive]


def _weight(held: Held) -> int:
    return -1 if held.site.kind is Kind.BORROWED else held.size
