"""Reads one op into a shape, in whichever of the three ways it is written."""

from __future__ import annotations

from collections.abc import Generator, Sequence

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
from ir_opt.syntax.opaque import OpaqueReader
from ir_opt.syntax.reader import OpReader
from ir_opt.syntax.shapes import OPAQUE_CONTEXT, Opening, OpShape, Shape, repeats_in

OpReading = Generator[Opening, None, Shape]
Results = Sequence[tuple[int, int]]

_LONG_DIALECT_NAMES = ("affine", "arith", "bufferization", "func", "linalg", "memref")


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
        self._unknown_names: set[str] = set()

    def operation(self, context: str) -> OpReading:
        cursor = self.cursor
        start = cursor.offset
        results = cursor.results()
        if cursor.at('"'):
            shape = yield from read_generic(cursor, results)
            self._check_result_count(shape, start)
            return shape
        name_start = cursor.offset
        if not cursor.peek_name():
            raise cursor.expected_operation()
        name = cursor.name()
        definition = self._definition(name, context, name_start)
        syntax = definition.get(Syntax)
        if syntax and definition.name not in self.misfits:
            formatted = yield from self._formatted(definition, syntax, results, start, context)
            if formatted:
                return formatted
        if syntax:
            definition = without_format(definition)
        return (
            yield from OpaqueReader(cursor, definition, context).read(results, lacks_prefix=name != definition.name)
        )

    def _definition(self, name: str, context: str, offset: int) -> OpDefinition:
        if "." in name:
            definition = definitions.lookup(name)
            if not definitions.is_declared(name) and name not in self._unknown_names:
                self._unknown_names.add(name)
                if similar := _similar_name(name):
                    self._warn(f"unknown op '{name}'; did you mean '{similar}'?", offset)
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
        failure, form = max(failures, key=lambda failure: failure[0].position.offset if failure[0].position else 0)
        usage = note(f"the syntax is: {definition.name} {form.usage}", None)
        if not self.allow_unknown_syntax:
            hint = note("if this is the syntax of another MLIR version, pass --allow-unknown-syntax", None)
            raise MLIRError(failure.message, failure.position, usage, hint)
        message = f"{failure.message}; treating '{definition.name}' as an op of unknown syntax"
        warning = Diagnostic("warning", message, failure.position, (usage,))
        if reader.region_count:
            self.misfits[definition.name] = warning
            raise ReadAgain
        self.warnings[start] = warning
        return None

    def _check_end(self, context: str) -> None:
        """The format has ended, so a new statement must begin."""
        cursor = self.cursor
        text, offset = cursor.text, cursor.offset
        if lexical.SURE_START.match(text, offset) or offset == len(text) or text.startswith(("^", '"', "{-#"), offset):
            return
        if lexical.ALIAS_DEFINITION.match(text, offset) or lexical.RESULTS.match(text, offset):
            return
        name = cursor.peek_name()
        if f"{context}.{name}" in SHORTENED or (cursor.on_new_line() and (name or text[offset] in "%!/")):
            return
        raise cursor.error(f"custom op '{name}' is unknown") if name else cursor.expected_operation()

    def _check_result_count(self, shape: OpShape, start: int) -> None:
        defined, named = len(shape.prototype.result_types), sum([count for _, count in shape.results])
        if named and not defined:
            raise self.cursor.error("cannot name an operation with no results", start)
        if named and named != defined:
            raise self.cursor.error(f"operation defines {defined} results but was provided {named} to bind", start)

    def _warn(self, message: str, offset: int) -> None:
        self.warnings[offset] = Diagnostic("warning", message, Position(self.cursor.source, offset))


def _similar_name(name: str) -> str | None:
    """An op with a format whose name is one slip of the keyboard away."""
    dialect, _, op = name.partition(".")
    if len(op) < 4:
        return None
    # Short names of dialects differ by a letter on purpose, as `cf`, `scf` and `tcf` do.
    candidates = [f"{known}.{op}" for known in _LONG_DIALECT_NAMES if _one_slip_apart(dialect, known)]
    siblings = (known for known in definitions.declared_names() if known.startswith(f"{dialect}."))
    candidates += [known for known in siblings if _one_slip_apart(name, known)]
    return next((known for known in candidates if definitions.lookup(known).get(Syntax)), None)


def _one_slip_apart(a: str, b: str) -> bool:
    """A letter is missing, extra or wrong, or two are swapped."""
    if a == b or abs(len(a) - len(b)) > 1:
        return False
    at = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[at:], b[at:]
    return a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])
