"""Spells types, attributes and locations, and works out which aliases the output must define."""

from __future__ import annotations

import math
from collections import Counter
from itertools import chain

from ir_opt.ir.affine import AffineAttr
from ir_opt.ir.attributes import name_text
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.limits import TOO_LONG, expansion_limit
from ir_opt.ir.locations import Aliases, LocationAttr, LocationReference
from ir_opt.ir.resources import ResourceKey
from ir_opt.ir.source import Source
from ir_opt.ir.term import Excerpt, Term, Text
from ir_opt.syntax.resource_keys import ResourceKeys

FREE_EXPANSION = 1024
"""Text is reused, and so not counted again, if no more of it than this stands for aliases."""

_SPECIAL = AffineAttr, LocationReference, ResourceKey, Excerpt
"""The terms that are not printed as their parts, even with no alias."""


class Speller:
    def __init__(self, aliases: Aliases | None, keys: ResourceKeys) -> None:
        """With no aliases, as for a lone op, every term is written out in full."""
        self._uses_aliases = aliases is not None
        self._aliases = aliases or {}
        self._keys = keys
        self._maps = {term: name for name, term in reversed(self._aliases.items()) if isinstance(term, AffineAttr)}
        self._new_maps: dict[str, Term] = {}
        self._counts: Counter[str] = Counter()
        # Location aliases are written only if they are used, on the side of the op where they stood.
        self._needed_above: set[str] = set()
        self._needed_below: set[str] = set()
        self._texts: dict[int, tuple[str, Term]] = {}
        """By the identity of a term, which is kept so that no other takes it."""
        self._expansions: dict[int, str] = {}
        """By the identity of an aliased term's parts."""
        self.expanded = 0
        """How many characters have been written in place of aliases."""
        self._most_expanded = math.inf
        self._sources: set[Source] = set()
        self._source_size = 0

    def allow_for(self, source: Source) -> None:
        """How far aliases may expand depends on the size of the files that the ops come from."""
        if source not in self._sources:
            self._sources.add(source)
            self._source_size += len(source.text)
            self._most_expanded = expansion_limit(self._source_size, source.chunk_count)

    def text(self, term: Term) -> str:
        if known := self._texts.get(id(term)):
            return known[0]
        text = "".join(map(str, self.pieces(term)))
        if len(text) <= FREE_EXPANSION:
            self._texts[id(term)] = text, term
        return text

    def pieces(self, term: Term) -> list[Text]:
        out: list[Text] = []
        self._spell(term, out, True)
        return out

    def _spell(self, term: Term, out: list[Text], names_maps: bool) -> None:
        """`names_maps` gives an affine map or set an alias, as mlir-opt does."""
        if (term.alias or term.excess or isinstance(term, _SPECIAL)) and self._spell_special(term, out, names_maps):
            return
        for part in term.parts:
            if isinstance(part, str):
                out.append(part)
            else:
                self._spell(part, out, names_maps)

    def _spell_special(self, term: Term, out: list[Text], names_maps: bool) -> bool:
        """False if it is to be written as its parts after all."""
        if term.alias and self._defines(term.alias, term):
            self._needed_above.add(term.alias)
            out.append(term.alias)
        elif not term.alias and type(term) is LocationReference and term.target:
            if self._defines(term.name, term.target):
                self._needed_below.add(term.name)
                out.append(term.name)
            elif self._uses_aliases:
                self._spell(term.target, out, names_maps)
            else:
                out.append(self._expansion(term.target))
        elif isinstance(term, ResourceKey):
            out.append(name_text(self._keys.key(term.resource)))
        elif isinstance(term, Excerpt):
            out.append(term)
        elif names_maps and self._uses_aliases and isinstance(term, AffineAttr):
            out.append(self._maps.get(term) or self._name_map(term))
        elif term.excess and (term.alias or not self._uses_aliases):
            raise MLIRError(*term.excess)
        elif term.alias and not self._uses_aliases:
            out.append(self._expansion(term))
        else:
            return False
        return True

    def _written_out(self, term: Term) -> list[Text]:
        """As in the definition of its alias."""
        out: list[Text] = []
        for part in term.parts:
            if isinstance(part, str):
                out.append(part)
            else:
                self._spell(part, out, False)
        return out

    def _expansion(self, term: Term) -> str:
        """The text of an alias, which counts towards the limit each time."""
        if term.excess:
            raise MLIRError(*term.excess)
        expanded = self.expanded + term.length
        if expanded > self._most_expanded:
            raise MLIRError(f"in all, aliases expand to {TOO_LONG}; print them as aliases")
        if id(term.parts) not in self._expansions:
            self._expansions[id(term.parts)] = "".join(map(str, self._written_out(term)))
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

    def definitions(self) -> tuple[list[Text], list[Text]]:
        """The text above the top-level op and the text below it. Call it last."""
        above: list[list[Text]] = []
        below: list[list[Text]] = []
        needed_above = self._needed_above
        for name, term in reversed(self._aliases.items()):  # A definition uses only those before it.
            if not isinstance(term, LocationAttr) or name in needed_above:
                self._needed_above = needed_above
                above.append(self._definition(name, term))
            elif name in self._needed_below:
                self._needed_above = self._needed_below  # What it uses need only be above itself.
                below.append(self._definition(name, term))
        new = [self._definition(name, self._new_maps[name]) for name in sorted(self._new_maps, key=_stem)]
        return [*chain(*reversed(above), *new)], [*chain(*reversed(below))]

    def _definition(self, name: str, term: Term) -> list[Text]:
        return [f"{name} = ", *self._written_out(term), "\n"]


def _stem(alias: str) -> str:
    return alias.rstrip("0123456789")
