"""What a file names outside its ops: aliases and resources."""

from __future__ import annotations

from collections.abc import Iterator

from ir_opt.ir.attributes import Attribute
from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.limits import MAX_DEPTH, TOO_LONG, expansion_limit
from ir_opt.ir.locations import Aliases, Location, LocationAttr, LocationReference
from ir_opt.ir.resources import ResourceTable
from ir_opt.ir.source import Position, Source
from ir_opt.ir.term import Part, Term
from ir_opt.ir.types import Type
from ir_opt.syntax.lexical import match_end, pattern, scan_body
from ir_opt.syntax.resources import with_keys

_MAX_ALIAS_DEPTH = MAX_DEPTH - 32  # Leaves room for what is written around the alias.
_REFERENCE = pattern(r"[#!][\w$.-]++")


class FileScope:
    def __init__(self, source: Source, aliases: Aliases) -> None:
        self.source = source
        self.aliases = aliases
        self.resources = ResourceTable()
        self.resource_text: list[str] = []
        """The `{-# ... #-}` sections so far, in pieces."""
        self.forward_locations: list[tuple[LocationReference, int | None]] = []
        """The uses of location aliases that were not yet defined, each with its offset unless it may stay undefined."""
        self._spare_expansion = expansion_limit(len(source.text), source.chunk_count)

    def define(self, name: str, term: Term, offset: int, earlier_forward: int) -> None:
        """`earlier_forward` is how many `forward_locations` there were before the term was read. It may add none."""
        if len(self.forward_locations) > earlier_forward:
            reference, at = self.forward_locations[earlier_forward]
            raise self._undefined(reference.name, offset if at is None else at)
        self.aliases[name] = term
        is_type = name[0] == "!"
        is_too_long = term.length > 64 * len(self.source.text) + 2**20
        if is_too_long or (not is_type and term.depth > _MAX_ALIAS_DEPTH):
            extent = "64 times the size of the file" if is_too_long else f"{_MAX_ALIAS_DEPTH} levels"
            excess = f"alias '{name}' expands to more than {extent}", Position(self.source, offset)
            if is_type:
                raise MLIRError(*excess)
            term.forbid_expansion(*excess)  # Debug info is like this, and is seldom written out.

    def alias(self, name: str, offset: int) -> Term:
        """What the type or attribute alias at `offset` stands for."""
        term = self.aliases.get(name)
        if term is None:
            raise self._undefined(name, offset + len(name))
        if name[0] == "!":  # Types compare by their text, so each one that holds an alias may be written out.
            self._spare_expansion -= term.length
            if self._spare_expansion < 0:
                raise self._error(f"in all, type aliases expand to {TOO_LONG}", offset)
        return term

    def location(self, name: str, offset: int | None) -> Location:
        """Unlike other aliases, that of a location may be defined below its use."""
        target = self.aliases.get(name)
        if isinstance(target, LocationAttr):
            return target.value.named(name)
        reference = LocationReference(name)
        self.forward_locations.append((reference, offset))
        return reference

    def finish(self) -> None:
        """Once the whole file is read."""
        self.resources += self.resource_text
        for reference, offset in self.forward_locations:
            target = self.aliases.get(reference.name)
            if isinstance(target, LocationAttr):
                reference.target = target.value
            elif offset is not None:
                raise self._error("operation location alias was never defined", offset)

    def dialect_term(self, start: int) -> tuple[Term, int]:
        """`!name<...>` or `#name<...>` as written, with the aliases and resources in it resolved, and its end."""
        text = self.source.text
        end = match_end(_REFERENCE, text, start)
        references: list[int] = []
        if text.startswith("<", end):
            references, end = scan_body(self.source, end)
        parts = with_keys(self._body_parts(start, end, references), self.resources)
        return (Type(*parts) if text[start] == "!" else Attribute(*parts)), end

    def _body_parts(self, start: int, end: int, references: list[int]) -> Iterator[Part]:
        text = self.source.text
        for reference in references:
            name_end = match_end(_REFERENCE, text, reference)
            name = text[reference:name_end]
            if name in self.aliases and text[name_end] != "<":
                yield text[start:reference]
                yield self.alias(name, reference)
                start = name_end
        yield text[start:end]

    def _undefined(self, name: str, offset: int) -> MLIRError:
        return self._error(f"undefined symbol alias id '{name[1:]}'", offset)

    def _error(self, message: str, offset: int) -> MLIRError:
        return MLIRError(message, Position(self.source, offset))
