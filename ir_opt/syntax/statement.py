"""Reads one op into a shape, in whichever of the three ways it is written."""

from __future__ import annotations

from collections.abc import Generator

from ir_opt.ir import definitions
from ir_opt.ir.definitions import OpDefinition
from ir_opt.ir.diagnostics import Diagnostic, MLIRError, note
from ir_opt.ir.effects import without_format
from ir_opt.ir.source import Position
from ir_opt.syntax import lexical
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.default_dialects import FULLY_FORMATTED, SHORTENED
from ir_opt.syntax.formats import Format, Syntax
from ir_opt.syntax.generic import read_generic
from ir_opt.syntax.reader import OpReader
from ir_opt.syntax.shapes import OPAQUE_CONTEXT, Opening, OpShape, Results, Shape, repeats_in

OpReading = Generator[Opening, None, Shape]


class ReadAgain(Exception):
    """An op turned out not to fit its format only after one of its regions had been read."""


class StatementReader:
    def __init__(self, cursor: Cursor, allow_unknown_syntax: bool, misfits: dict[str, Diagnostic]) -> None:
        self.cursor = cursor
        self.allow_unknown_syntax = allow_unknown_syntax
        self.misfits = misfits
        """The ops that an earlier try has shown to need reading as opaque, and why."""
        self.warnings: dict[int, Diagnostic] = {}
        """By offset, since a statement may be read twice."""
        self._by_full_name: dict[str, OpDefinition] = {}

    def operation(self, context: str) -> OpReading:
        cursor = self.cursor
        start = cursor.offset
        results = cursor.results()
        name_start = cursor.offset
        name = cursor.peek_name()
        if not name:
            if not cursor.at('"'):
                raise cursor.expected_operation()
            shape = yield from read_generic(cursor, results)
            self._check_result_count(shape, start)
            return shape
        cursor.seek(name_start + len(name))
        definition = self._by_full_name.get(name) or self._definition(name, context, name_start)
        if syntax := definition.get(Syntax):
            if definition.name not in self.misfits:
                formatted = yield from self._formatted(definition, syntax, results, start, context)
                if formatted:
                    return formatted
            definition = without_format(definition)
        from ir_opt.syntax.opaque import OpaqueReader  # Most runs need none.

        reader = OpaqueReader(cursor, definition, context)
        return (yield from reader.read(results, lacks_prefix=name != definition.name))

    def _definition(self, name: str, context: str, offset: int) -> OpDefinition:
        if "." in name:
            definition = self._by_full_name[name] = definitions.lookup(name)
            if not definitions.is_declared(name):
                self._warn_of_typo(name, offset)
            return definition
        if context == OPAQUE_CONTEXT:
            return definitions.lookup(name)
        definition = definitions.lookup(f"{context}.{name}")
        if definition.get(Syntax) or context not in FULLY_FORMATTED:
            return definition
        meant = [full for full in (f"builtin.{name}", f"func.{name}") if definitions.lookup(full).get(Syntax)]
        hints = [note(f"here it must be written '{full}'", None) for full in meant]
        raise MLIRError(f"custom op '{name}' is unknown", Position(self.cursor.source, offset), *hints)

    def _formatted(
        self, definition: OpDefinition, syntax: Syntax, results: Results, start: int, context: str
    ) -> Generator[Opening, None, OpShape | None]:
        """None if the op fits no format and may be read as opaque."""
        cursor = self.cursor
        after_name, hole_count = cursor.last_end, len(cursor.holes)
        failures: list[tuple[Diagnostic, Format]] = []
        for variant, form in enumerate(syntax.variants):
            reader = OpReader(cursor, definition)
            try:
                yield from form.read(reader) or ()
                shape = reader.finish(results, variant)
                self._check_end(context)
                self._check_result_count(shape, start)
            except MLIRError as error:
                position = error.diagnostic.position or Position(cursor.source, cursor.last_end)
                failures.append((error.diagnostic._replace(position=position), form))
                if reader.region_count:
                    break
                cursor.seek(after_name)
                del cursor.holes[hole_count:]
            else:
                shape.repeats = repeats_in(cursor.holes) if reader.names_matter else None
                return shape
        self._report_misfit(definition.name, failures, start, has_read_region=reader.region_count > 0)
        return None

    def _report_misfit(
        self, name: str, failures: list[tuple[Diagnostic, Format]], start: int, has_read_region: bool
    ) -> None:
        """With the failure of the format that got furthest."""
        failure, form = max(failures, key=lambda failure: failure[0].position.offset if failure[0].position else 0)
        usage = note(f"the syntax is: {name} {form.usage}", None)
        if not self.allow_unknown_syntax:
            hint = note("if this is the syntax of another MLIR version, pass --allow-unknown-syntax", None)
            raise MLIRError(failure.message, failure.position, usage, hint)
        message = f"{failure.message}; treating '{name}' as an op of unknown syntax"
        warning = Diagnostic("warning", message, failure.position, (usage,))
        if has_read_region:
            self.misfits[name] = warning
            raise ReadAgain
        self.warnings[start] = warning

    def _check_end(self, context: str) -> None:
        """The format has ended, so a new statement must begin."""
        cursor = self.cursor
        text, offset = cursor.text, cursor.offset
        if offset == len(text) or text.startswith(("}", "^", '"', "{-#"), offset):
            return
        if cursor.on_new_line() and (text[offset] in "%!/" or cursor.peek_name()):
            return
        if any(start.match(text, offset) for start in (lexical.SURE_START, lexical.ALIAS_DEFINITION, lexical.RESULTS)):
            return
        name = cursor.peek_name()
        if f"{context}.{name}" in SHORTENED:
            return
        raise cursor.error(f"custom op '{name}' is unknown") if name else cursor.expected_operation()

    def _check_result_count(self, shape: OpShape, start: int) -> None:
        if shape.result_hole is not None or not shape.results:
            return
        defined, named = len(shape.prototype.result_types), sum(count for _, count in shape.results)
        if not defined:
            raise self.cursor.error("cannot name an operation with no results", start)
        if named != defined:
            raise self.cursor.error(f"operation defines {defined} results but was provided {named} to bind", start)

    def _warn_of_typo(self, name: str, offset: int) -> None:
        from ir_opt.syntax.typos import similar_name

        if similar := similar_name(name):
            message = f"unknown op '{name}'; did you mean '{similar}'?"
            self.warnings[offset] = Diagnostic("warning", message, Position(self.cursor.source, offset))
