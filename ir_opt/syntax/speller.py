"""Spells types, attributes and locations, and works out which aliases the output must define."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator

from ir_opt.ir.affine import AffineAttr
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.limits import TOO_LONG
from ir_opt.ir.locations import Aliases, LocationAttr, LocationReference
from ir_opt.ir.term import Term


class Speller:
    def __init__(self, aliases: Aliases | None) -> None:
        """With None, as for a lone op, every term is written out in full."""
        self._uses_aliases = aliases is not None
        self._aliases = aliases or {}
        self._maps = {term: name for name, term in reversed(self._aliases.items()) if isinstance(term, AffineAttr)}
        self._new_maps: dict[str, Term] = {}
        self._counts: Counter[str] = Counter()
        # Location aliases are written only if they are used, on the side of the op where they stood.
        self._needed_above: set[str] = set()
        self._needed_below: set[str] = set()
        self.expanded = 0
        """How many characters have been written in place of aliases."""
        self.most_expanded = math.inf
        self._expansions: dict[int, str] = {}
        """By the identity of a term's parts."""

    def spell(self, term: Term, out: list[str], names_maps: bool = True) -> None:
        if term.alias:
            if self._defines(term.alias, term):
                self._needed_above.add(term.alias)
                out.append(term.alias)
                return
        elif type(term) is LocationReference and term.target:
            if self._defines(term.name, term.target):
                self._needed_below.add(term.name)
                out.append(term.name)
            elif self._uses_aliases:
                self.spell(term.target, out, names_maps)
            else:
                out.append(self._expansion(term.target))
            return
        if names_maps and self._uses_aliases and isinstance(term, AffineAttr):
            out.append(self._maps.get(term) or self._name_map(term))
        elif term.excess and (term.alias or not self._uses_aliases):
            raise MLIRError(*term.excess)
        elif term.alias and not self._uses_aliases:
            out.append(self._expansion(term))
        else:
            self._spell_parts(term, out, names_maps)

    def _spell_parts(self, term: Term, out: list[str], names_maps: bool) -> None:
        for part in term.parts:
            if isinstance(part, str):
                out.append(part)
            else:
                self.spell(part, out, names_maps)

    def _expansion(self, term: Term) -> str:
        """The text of an alias, which counts towards the limit each time."""
        if term.excess:
            raise MLIRError(*term.excess)
        expanded = self.expanded + term.length
        if expanded > self.most_expanded:
            raise MLIRError(f"in all, aliases expand to {TOO_LONG}; print them as aliases")
        if id(term.parts) not in self._expansions:
            pieces: list[str] = []
            self._spell_parts(term, pieces, names_maps=False)
            self._expansions[id(term.parts)] = "".join(pieces)
        self.expanded = expanded
        return self._expansions[id(term.parts)]

    def _defines(self, name: str, term: Term) -> bool:
        """An op from another module may know the name as something else."""
        own = self._aliases.get(name)
        if isinstance(own, LocationAttr) and not isinstance(term, LocationAttr):
            own = own.value
        return own is not None and (own.parts is term.parts or own == term)

    def _name_map(self, term: AffineAttr) -> str:
        stem = term.alias_stem
        while (name := f"#{stem}{self._counts[stem] or ''}") in self._aliases or name in self._new_maps:
            self._counts[stem] += 1
        self._maps[term], self._new_maps[name] = name, term
        return name

    def definitions(self) -> tuple[list[str], list[str]]:
        """The text above the top-level op and the text below it. Call it last."""
        above: list[list[str]] = []
        below: list[list[str]] = []
        for name, term in reversed(self._aliases.items()):  # A definition uses only those before it.
            if not isinstance(term, LocationAttr) or name in self._needed_above:
                above.append(self._definition(name, term))
            elif name in self._needed_below:
                needed_above = self._needed_above
                self._needed_above = self._needed_below
                below.append(self._definition(name, term))
                self._needed_above = needed_above
        new = [self._definition(name, term) for name, term in sorted(self._new_maps.items(), key=_by_kind)]
        return list(_flat([*reversed(above), *new])), list(_flat(below[::-1]))

    def _definition(self, name: str, term: Term) -> list[str]:
        out = [f"{name} = "]
        self._spell_parts(term, out, names_maps=False)
        return [*out, "\n"]


def _by_kind(definition: tuple[str, Term]) -> str:
    return definition[0].rstrip("0123456789")


def _flat(lines: list[list[str]]) -> Iterator[str]:
    return (piece for line in lines for piece in line)
