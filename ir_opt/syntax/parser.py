"""Text to IR: the scanner's statements go through Lark's LALR parser to the assembler."""

from __future__ import annotations

from functools import partial

from ir_opt.ir.blocks import Region
from ir_opt.ir.builder import add_regions, build
from ir_opt.ir.diagnostics import Diagnostic, DiagnosticHandler, MLIRError
from ir_opt.ir.limits import room_to_recurse
from ir_opt.ir.locations import Aliases
from ir_opt.ir.module import MODULE_OP, Module
from ir_opt.ir.operation import Operation
from ir_opt.ir.source import Source
from ir_opt.ir.term import Term
from ir_opt.syntax.assembler import Assembler
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.scanner import Scanner
from ir_opt.syntax.statement import ReadAgain, StatementReader
from ir_opt.syntax.tables import Parser, on_last_token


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
        if warn:
            for warning in (*misfits.values(), *reader.warnings.values()):
                warn(warning)
        return module


def parse_term(rule: str, text: str) -> Term:
    """A type, an attribute or a location that stands alone."""
    if not isinstance(text, str):
        raise MLIRError(f"expected the text of a {rule}, but got {text!r}")
    cursor = Cursor(Source("<string>", text), {})
    cursor.file.resources.borrows = True
    term: Term = cursor.parse(rule)
    if cursor.offset < len(text):
        raise cursor.error(f"unexpected text after the {rule}")
    return term


def _parse(reader: StatementReader) -> Module:
    file = reader.cursor.file
    assembler = Assembler(file.source)
    parser = Parser("module", partial(on_last_token, assembler))
    Scanner(reader, parser.start("start").feed_token).scan()
    operation = _as_module(assembler.finish())
    file.finish()
    return Module(operation, file.aliases, file.resources)


def _as_module(top_level: Region) -> Operation:
    block = top_level.blocks[0] if top_level.blocks else top_level.blocks.append()
    only = block.first if block.first is block.last else None
    if only and only.name == MODULE_OP and not only.is_opaque:
        return only.detach_from_parent()
    module = build(MODULE_OP, ())
    add_regions(module, [top_level])
    return module
