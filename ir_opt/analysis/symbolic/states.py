"""What a turn of a loop starts from, and whether earlier turns have started from all of that.

Model: a state is a set of *facts*, such as "this flag is set", "these two memrefs are one buffer" or "that one is
freed", each with the condition under which it holds. Buffers that the loop made have no names of their own in it.
Invariant: a state is covered only if, whatever was so before the loop, each combination of facts that it allows is
allowed by an earlier one. All that a turn could then do, an earlier turn has done.
Not tried: integers, which must be forgotten; asynchronous work; buffers that nothing refers to any more.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ir_opt.analysis.symbolic.conditions import FALSE, TRUE, Condition, Conditions
from ir_opt.analysis.symbolic.values import Address, Buffer, Origin, Pointer, Symbol, Truth


class Start(NamedTuple):
    """Where a run of a loop began."""

    time: int
    first_atom: int
    first_buffer: int


class State(NamedTuple):
    reach: Condition
    facts: dict[Hashable, Condition]
    """One that is not listed does not hold."""


class StateReader:
    def __init__(self, conditions: Conditions, start: Start) -> None:
        self._conditions, self._first_buffer = conditions, start.first_buffer
        self._facts: dict[Hashable, Condition] = {}
        self._holders: defaultdict[Buffer, list[tuple[Hashable, Condition]]] = defaultdict(list)

    def read(self, reach: Condition, places: Mapping[Hashable, Symbol], changed: Iterable[Buffer]) -> State:
        for place, symbol in places.items():
            self._read_place(place, symbol)
        for buffer in changed:
            self._note(buffer.is_freed, "freed", buffer)
            self._note(int(buffer.elements is None), "not followed", buffer)
        both, without = self._conditions.both, self._conditions.without
        possible = {fact: where for fact, where in self._facts.items() if both(reach, where)}
        return State(reach, {fact: where if without(reach, where) else TRUE for fact, where in possible.items()})

    def _note(self, where: Condition, *fact: Hashable) -> None:
        self._facts[fact] = self._conditions.either(self._facts.get(fact, FALSE), where)

    def _read_place(self, place: Hashable, symbol: Symbol) -> None:
        self._note(TRUE, "has a value", place)
        match symbol:
            case Truth(condition):
                self._note(condition, "set", place)
            case (Pointer() as pointer) | Address(pointer):
                self._note(TRUE, "points", place, pointer.keeps_address)
                for buffer, is_it in pointer.buffers.items():
                    if buffer.number < self._first_buffer:
                        self._note(is_it, "is", place, buffer)
                    else:
                        self._read_buffer_of_loop(place, buffer, is_it)

    def _read_buffer_of_loop(self, place: Hashable, buffer: Buffer, is_it: Condition) -> None:
        both = self._conditions.both
        self._note(is_it, "comes from", place, buffer.value, buffer.origin)
        self._note(both(is_it, buffer.is_freed), "freed", place)
        for other_place, is_there in self._holders[buffer]:
            self._note(both(is_it, is_there), "same", place, other_place)
        for other, holders in self._holders.items():
            # An unknown buffer may be an older one, but not a newer one.
            if other is not buffer and Origin.UNKNOWN in (buffer.origin, other.origin):
                for other_place, is_there in holders if other.number < buffer.number else ():
                    self._note(both(is_it, is_there), "newer", place, other_place)
        self._holders[buffer].append((place, is_it))


def is_covered(state: State, earlier: Sequence[State], conditions: Conditions, start: Start) -> bool:
    if any(state.facts == each.facts and not conditions.without(state.reach, each.reach) for each in earlier):
        return True
    states = [state, *earlier]
    facts = dict.fromkeys(fact for each in states for fact in each.facts)
    columns = dict.fromkeys(tuple(each.facts.get(fact, FALSE) for each in states) for fact in facts)
    # Facts that ask the same atom first go together, as a memref does with its ownership flag.
    in_order = sorted(columns, key=lambda column: conditions.nodes[column[0]][0])
    names = {column: conditions.parameter() for column in in_order if set(column) != {TRUE}}

    def own_atoms(condition: Condition) -> list[int]:
        """No later turn asks these again. It may well ask again whether `n < 4`, for an `n` from before the loop."""
        return [n for n in conditions.atoms_from(start.first_atom, condition) if conditions.atoms[n].birth > start.time]

    def combinations(number: int) -> Condition:
        """Each of the loop's atoms goes as soon as no further fact has it, which keeps the diagram small."""
        found, meanings = states[number].reach, [(name, column[number]) for column, name in names.items()]
        last_use = dict.fromkeys(own_atoms(found), -1)
        for index, (_, meaning) in enumerate(meanings):
            last_use |= dict.fromkeys(own_atoms(meaning), index)
        ending: defaultdict[int, set[int]] = defaultdict(set)
        for atom, index in last_use.items():
            ending[index].add(atom)
        found = conditions.for_some(found, ending[-1])
        for index, (name, meaning) in enumerate(meanings):
            found = conditions.choice(name, conditions.both(found, meaning), conditions.without(found, meaning))
            found = conditions.for_some(found, ending[index])
        return found

    rest = combinations(0)
    for number in reversed(range(1, len(states))):
        rest = rest and conditions.without(rest, combinations(number))
    return not rest
