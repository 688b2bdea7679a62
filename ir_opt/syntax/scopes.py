"""Connects each value name and block name to what it stands for, as regions open and close."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.diagnostics import Diagnostic, MLIRError, note
from ir_opt.ir.source import Position, Source
from ir_opt.ir.types import UNKNOWN, Type, may_be_equal
from ir_opt.ir.values import Value, Values
from ir_opt.syntax.lexical import STRING_OR_COMMENT, pattern
from ir_opt.syntax.shapes import Argument, Names, Opening

_STEM = pattern(r"%[\w$.-]++")


class Guess(NamedTuple):
    """An opaque op in `block` was taken to declare `name`."""

    name: str
    block: Block
    offset: int


class Scope:
    """A region that is being read."""

    __slots__ = ("block", "blocks", "defined", "forward", "guesses", "hidden", "opening", "outer", "region")

    def __init__(self, outer: Scope | None, opening: Opening) -> None:
        self.outer = outer
        self.opening = opening
        self.region = Region()
        self.block: Block | None = None
        """The one that is being read."""
        self.defined: list[str] = []
        self.hidden: dict[str, Value] = {}
        """Outer values whose names are reused in here."""
        self.forward: dict[str, tuple[Value, int]] = {}
        """For each value that is used but not yet defined, a stand-in and the first user's offset."""
        self.blocks: dict[str, tuple[Block, int | None]] = {}
        """With the offset of a user for as long as the block is not defined."""
        self.guesses: list[Guess] = []

    def add_entry_block(self) -> Block:
        """For a region that begins with no label."""
        block = self.block = Block(self.region)
        self.region.blocks.link((block,))
        return block


class Namespace:
    """Each `offset` is that of the statement which has the name."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.scope = Scope(None, Opening(None, is_isolated=True))
        self.values: dict[str, Value] = {}
        """Those in scope."""
        self._resolved: dict[Value, Value] = {}
        """What each stand-in has turned out to be."""

    def error(self, message: str, name: str, offset: int, *notes: Diagnostic) -> MLIRError:
        """At the first mention of `name` in the statement."""
        tokens = re.compile(rf"({re.escape(name)})(?![\w$.-])|{STRING_OR_COMMENT}").finditer(self.source.text, offset)
        mention = next((token.start() for token in tokens if token[1]), offset)
        return MLIRError(message, Position(self.source, mention), *notes)

    # Regions

    def enter(self, opening: Opening) -> Scope:
        self.scope = Scope(self.scope, opening)
        return self.scope

    def leave(self) -> Region:
        scope, values = self.scope, self.values
        self.check_successors()
        for name in scope.defined:
            del values[name]
        if scope.hidden:
            values.update(scope.hidden)
        if scope.forward:
            self._hand_out_stand_ins(scope)
        if scope.outer:
            self.scope = scope.outer
        else:
            self._replace_stand_ins()
        return scope.region

    # Blocks

    def successor(self, name: str, offset: int) -> Block:
        scope = self.scope
        if name not in scope.blocks:
            scope.blocks[name] = Block(scope.region, name), offset
        return scope.blocks[name][0]

    def check_successors(self) -> None:
        """At the end of the region."""
        for name, (_, user_offset) in self.scope.blocks.items():
            if user_offset is not None:
                raise self.error("reference to an undefined block", name, user_offset)

    def start_block(self, name: str, offset: int) -> Block:
        scope = self.scope
        if scope.outer is None:
            raise self.error("expected operation name in quotes", name, offset)
        known = scope.blocks.get(name)
        if known and known[1] is None:
            raise self.error(f"redefinition of block '{name}'", name, offset)
        block = scope.block
        if block and block.name is None and block.first is None:  # The op has given it arguments.
            if scope.opening.arguments:
                raise self.error("invalid block name in region with named arguments", name, offset)
            block.name = name
        else:
            block = scope.block = known[0] if known else Block(scope.region, name)
            scope.region.blocks.link((block,))
        scope.blocks[name] = block, None
        return block

    def add_arguments(self, block: Block, arguments: Sequence[Argument], names: Names, offset: int) -> None:
        added = [*block.arguments]
        for hole, type, location in arguments:
            name = names[hole]
            if "#" in name:
                raise self.error("result number not allowed in argument list", name, offset)
            value = Value(type, block, name)
            value.location = location
            added.append(value)
            self.define(name, value, offset)
        block.arguments = Values(added)

    # Values

    def find(self, name: str) -> Value | None:
        return self.values.get(_as_defined(name))

    def use(self, name: str, type: Type, offset: int) -> Value:
        """The value, or a stand-in for one that may be defined further down."""
        value = self.find(name)
        if value is None:
            defined_as = _as_defined(name)
            if defined_as.partition("#")[0] in self.values:
                raise self.error("reference to invalid result number", name, offset)
            stand_in = Value(type, self.scope.block or self.scope.add_entry_block())
            value, _ = self.scope.forward.setdefault(defined_as, (stand_in, offset))
        if value.type is UNKNOWN:
            value.type = type
        elif not may_be_equal(value.type, type):
            message = f"use of value '{name}' expects different type than prior uses: '{type}' vs '{value.type}'"
            raise self.error(message, name, offset, *_note_at(value, "prior use here"))
        return value

    def define(self, name: str, value: Value, offset: int) -> None:
        scope = self.scope
        if name in self.values:
            if not self._may_reuse(name):
                raise self._redefinition(name, value, offset)
            scope.hidden[name] = self.values[name]
        self.values[name] = value
        scope.defined.append(name)
        if name in scope.forward:
            self._resolve(scope.forward.pop(name)[0], value, name, offset)

    def undefine(self, names: set[str]) -> None:
        """For arguments of this region that are about to be defined again."""
        self.scope.defined = [name for name in self.scope.defined if name not in names]
        for name in names:
            del self.values[name]

    def _may_reuse(self, name: str) -> bool:
        """Within an isolated op, which an opaque one may be, a name from outside is free again."""
        scope: Scope | None = self.scope
        home = self.values[name].block
        while scope and home and scope.region is not home.region:
            if scope.opening.is_isolated or scope.opening.is_opaque:
                return True
            scope = scope.outer
        return False

    def _redefinition(self, name: str, value: Value, offset: int) -> MLIRError:
        block = self.scope.block
        if value.defining_op is None and block and block.name is None:
            message = f"region entry argument '{name}' is already in use"
        else:
            message = f"redefinition of SSA value '{name}'"
        return self.error(message, name, offset, *_note_at(self.values[name], "previously defined here"))

    # Values that are used above their definitions

    def _resolve(self, stand_in: Value, value: Value, name: str, offset: int) -> None:
        if value.type is UNKNOWN:
            value.type = stand_in.type
        elif not may_be_equal(value.type, stand_in.type):
            message = f"definition of SSA value '{name}' has type '{value.type}'"
            raise self.error(f"{message}, but it was used with type '{stand_in.type}'", name, offset)
        self._resolved[stand_in] = value

    def _hand_out_stand_ins(self, scope: Scope) -> None:
        """What a region has used and not defined may yet be defined in the region around it."""
        for name, (stand_in, offset) in sorted(scope.forward.items(), key=lambda entry: entry[1][1]):
            if scope.outer is None or scope.opening.is_isolated:
                raise self.error("use of undeclared SSA value name", name, offset)
            earlier, _ = scope.outer.forward.setdefault(name, (stand_in, offset))
            if earlier is not stand_in:
                self._resolve(stand_in, earlier, name, offset)

    def _replace_stand_ins(self) -> None:
        """All at once, so that an op with many of them is visited only once."""
        resolved = self._resolved
        for stand_in, value in reversed(list(resolved.items())):  # A stand-in may stand for a later one.
            resolved[stand_in] = final = resolved.get(value, value)
            final.users.update(stand_in.users)
        for user in {user for stand_in in resolved for user in stand_in.users}:
            list.__setitem__(user.operands, slice(None), [resolved.get(value, value) for value in user.operands])


def _as_defined(name: str) -> str:
    """`%r #01` is `%r#1`, and `%r#0` is `%r`."""
    if "#" not in name:
        return name
    stem, number = _STEM.findall(name)[0], name.rpartition("#")[2].lstrip("0")
    return f"{stem}#{number}" if number else stem


def _note_at(value: Value, message: str) -> list[Diagnostic]:
    op = value.defining_op
    source = op and op.prototype.source
    return [note(message, Position(source, op.offset))] if op and source else []
