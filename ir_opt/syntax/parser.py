"""Text to IR: the scanner's statements go through Lark's LALR parser to the assembler."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ir_opt.ir.blocks import Region
from ir_opt.ir.builder import add_regions, build
from ir_opt.ir.diagnostics import Diagnostic, DiagnosticHandler
from ir_opt.ir.limits import room_to_recurse
from ir_opt.ir.locations import Aliases, LocationAttr
from ir_opt.ir.module import MODULE_OP, Module
from ir_opt.ir.operation import Operation
from ir_opt.ir.source import Source
from ir_opt.syntax.assembler import Assembler
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.scanner import Scanner
from ir_opt.syntax.statement import ReadAgain, StatementReader
from ir_opt.syntax.tables import Parser


def parse(
    source: Source,
    *,
    aliases: Aliases | None = None,
    allow_unknown_syntax: bool = False,
    warn: DiagnosticHandler | None = None,
) -> Module:
    """Does not verify. `aliases` are in scope from the start, and are not changed or kept."""
    misfits: dict[str, Diagnostic] = {}
    while True:
        reader = StatementReader(Cursor(source, dict(aliases or {})), allow_unknown_syntax, misfits)
        try:
            with room_to_recurse():
                module = _parse(reader)
        except ReadAgain:
            continue
        for warning in (*misfits.values(), *reader.warnings.values()):
            if warn:
                warn(warning)
        return module


class _Token:
    __slots__ = ("assembler", "statements", "type")

    def __init__(self, type: str, statements: Any, assembler: Assembler) -> None:
        self.type, self.statements, self.assembler = type, statements, assembler


class _Actions:
    """Each rule of `module.lark` ends in the token that it acts on."""

    def empty(self, *children: None) -> None:
        pass

    start = empty

    def __getattr__(self, rule: str) -> Callable[..., None]:
        action = getattr(Assembler, rule)
        return lambda *children: action(children[-1].assembler, children[-1].statements)


@functools.cache
def _module_parser() -> Parser:
    return Parser("module", _Actions())


def _parse(reader: StatementReader) -> Module:
    cursor = reader.cursor
    scanner, assembler = Scanner(reader), Assembler(cursor.source)
    feed: Callable[[Any], object] = _module_parser().start("start").feed_token
    for kind, statements in scanner.tokens():
        feed(_Token(kind, statements, assembler))
    # One more token makes the parser act on the last. The assembler words an unclosed region better.
    feed(_Token("STATEMENTS", [], assembler))
    operation = _as_module(assembler.finish())
    _resolve_locations(cursor)
    cursor.resources += scanner.resources
    return Module(operation, cursor.aliases, cursor.resources)


def _as_module(top_level: Region) -> Operation:
    block = top_level.blocks[0] if top_level.blocks else top_level.blocks.append()
    only = block.first if block.first is block.last else None
    if only and only.name == MODULE_OP and not only.is_opaque:
        return only.detach_from_parent()
    module = build(MODULE_OP, ())
    add_regions(module, [top_level])
    return module


def _resolve_locations(cursor: Cursor) -> None:
    for reference, offset in cursor.location_references:
        target = cursor.aliases.get(reference.name)
        if isinstance(target, LocationAttr):
            reference.target = target.value
        elif offset is not None:
            raise cursor.error("operation location alias was never defined", offset)
