"""Conditions on a run, as reduced ordered binary decision diagrams.

Model: a condition is a Boolean function of *atoms*, the facts that only a run can tell.
Invariant: equal functions are the same number, so "never" and "always" are comparisons with `FALSE` and `TRUE`.
Not tried: what atoms say about one another. `is_certain` assumes the worst of any that may be related.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import reduce
from itertools import count
from typing import NamedTuple

Condition = int
FALSE, TRUE = 0, 1

_DEEPEST = 2000

now = count(1).__next__
"""Orders the *births* of unknowns: the points of a run at which they get their values. 0 is before the run."""


class TooComplex(Exception):
    """The steps that keep the analysis linear have run out."""


class Atom(NamedTuple):
    key: Hashable
    sources: frozenset[Hashable] | None
    """The inputs that it is computed from. None if it may be tied to anything, as a forgotten flag may."""
    group: Hashable = None
    """Atoms of one group can take any values together, whatever sources they share."""
    birth: int = 0
    """That of the youngest thing that it asks about."""


class Conditions:
    def __init__(self, steps: int) -> None:
        self.steps = steps
        self.atoms: list[Atom] = []
        self.nodes: list[tuple[int, Condition, Condition]] = [(-1, FALSE, FALSE), (-1, TRUE, TRUE)]
        """An atom's number, and what is left if it is true and if it is false. The newest atom is tested first."""
        self._numbers: dict[tuple[int, Condition, Condition], Condition] = {}
        self._of_key: dict[Hashable, Condition] = {}
        self._chosen: dict[tuple[Condition, Condition, Condition], Condition] = {}

    def spend(self, steps: int = 1) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise TooComplex

    def atom(self, atom: Atom) -> Condition:
        if atom.key not in self._of_key:
            self._of_key[atom.key] = self._node(len(self.atoms), TRUE, FALSE)
            self.atoms.append(atom)
        return self._of_key[atom.key]

    def undecidable(self) -> Condition:
        return self.atom(Atom(object(), None, birth=now()))

    def parameter(self) -> Condition:
        """A new atom that no loop takes for its own."""
        return self.atom(Atom(object(), None))

    def _node(self, atom: int, if_true: Condition, if_false: Condition) -> Condition:
        if if_true == if_false:
            return if_true
        node = atom, if_true, if_false
        if node not in self._numbers:
            self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
        return self._numbers[node]

    def choice(self, test: Condition, if_true: Condition, if_false: Condition, depth: int = 0) -> Condition:
        if test <= TRUE or if_true == if_false:
            return if_true if test else if_false
        if_true, if_false = TRUE if if_true == test else if_true, FALSE if if_false == test else if_false
        if (if_true, if_false) == (TRUE, FALSE):
            return test
        key = test, if_true, if_false
        if key not in self._chosen:
            self.spend(1 if depth < _DEEPEST else self.steps + 1)
            nodes = [self.nodes[each] for each in key]
            top = max(nodes)[0]
            sides = [node[1:] if node[0] == top else (each, each) for each, node in zip(key, nodes, strict=True)]
            high, low = (self.choice(a, b, c, depth + 1) for a, b, c in zip(*sides, strict=True))
            self._chosen[key] = self._node(top, high, low)
        return self._chosen[key]

    def both(self, a: Condition, b: Condition) -> Condition:
        return self.choice(a, b, FALSE)

    def either(self, a: Condition, b: Condition) -> Condition:
        return self.choice(a, TRUE, b)

    def without(self, a: Condition, b: Condition) -> Condition:
        """`a` and not `b`."""
        return self.choice(b, FALSE, a)

    def any_of(self, conditions: Iterable[Condition]) -> Condition:
        return reduce(self.either, conditions, FALSE)

    def below(self, *conditions: Condition, first_atom: int = 0) -> list[Condition]:
        """The nodes that they are made of, each after its parts, down to those of an atom."""
        seen, pending = {FALSE, TRUE}, list(conditions)
        while pending:
            if (node := pending.pop()) not in seen and self.nodes[node][0] >= first_atom:
                seen.add(node)
                pending += self.nodes[node][1:]
        self.spend(len(seen))
        return sorted(seen)[2:]

    def atoms_from(self, first_atom: int, condition: Condition) -> set[int]:
        return {self.nodes[node][0] for node in self.below(condition, first_atom=first_atom)}

    def is_undecidable(self, condition: Condition) -> bool:
        """It may go either way, and no input is known to have a say."""
        return condition > TRUE and all(self.atoms[self.nodes[n][0]].sources is None for n in self.below(condition))

    def is_certain(self, event: Condition, given: Condition) -> Condition:
        """Inputs for which `event` holds if `given` does, as it can, however the undecidable atoms turn out."""
        if event == given:
            return TRUE
        numbers = {self.nodes[node][0] for node in self.below(event, given)}
        groups: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
        for number in numbers:
            for source in self.atoms[number].sources or ():
                groups[source].add(self.atoms[number].group or number)
        sources = {number: self.atoms[number].sources for number in numbers}
        unsure = {n for n, found in sources.items() if found is None or any(len(groups[s]) > 1 for s in found)}
        return self.without(self.for_some(given, unsure), self.for_some(self.without(given, event), unsure))

    def for_some(self, condition: Condition, atoms: set[int]) -> Condition:
        """Where it holds for some values of these atoms."""
        results: dict[Condition, Condition] = {}
        for node in self.below(condition, first_atom=min(atoms)) if atoms else ():
            atom, high, low = self.nodes[node]
            pair = results.get(high, high), results.get(low, low)
            results[node] = self.either(*pair) if atom in atoms else self._node(atom, *pair)
        return results.get(condition, condition)
