"""Cuts the text into statements, the tokens of `module.lark`.

Compiler output has one statement a line and few kinds of line. So a line is first looked up with its
names and locations blanked, and only a new shape is parsed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.limits import MAX_DEPTH, TOO_DEEP
from ir_opt.syntax import top_level
from ir_opt.syntax.lexical import SURE_START, pattern
from ir_opt.syntax.lines import look_up, look_up_located, remember
from ir_opt.syntax.shapes import Label, Names, OpaqueShape, Opening, Shape, ShapeCache, Statement
from ir_opt.syntax.statement import OpReading, StatementReader

_WHOLE_LINE = pattern(rf"([^\n]{{1,2000}}+)(?=\n){SURE_START.pattern}")
"""A line can be a whole statement only if what follows it is sure to be another."""


class Token:
    __slots__ = ("type", "value")

    def __init__(self, type: str, value: list[Statement] | Statement) -> None:
        self.type = type
        self.value = value


class _Pieces:
    """Those of one op that the scanner has passed."""

    __slots__ = ("context", "holes", "opening", "reading", "unread")

    def __init__(self, context: str, unread: list[int]) -> None:
        self.context = context
        """The default dialect around the op."""
        self.opening: Opening
        """The latest."""
        self.unread = unread
        """The offsets of those that were looked up, which `reading` has not seen."""
        self.reading: OpReading | None = None
        self.holes: list[str] = []


class Scanner:
    def __init__(self, reader: StatementReader, feed: Callable[[Token], object]) -> None:
        self._reader = reader
        self._cursor = reader.cursor
        self._feed = feed
        self._run: list[Statement] = []
        """The statements since the last token."""
        self._open_ops: list[_Pieces] = []
        self._context = "builtin"
        """The default dialect."""
        self._caches: defaultdict[str, ShapeCache] = defaultdict(ShapeCache)
        """By default dialect."""

    def scan(self) -> None:
        cursor, open_ops, run = self._cursor, self._open_ops, self._run
        text, offset, size = cursor.text, cursor.offset, len(cursor.text)
        whole_line = _WHOLE_LINE.match
        in_context = self._caches[self._context]
        self._feed(Token("STATEMENTS", []))
        while offset < size:
            first = text[offset]
            if not open_ops and first in top_level.FIRST_CHARACTERS:
                offset = self._read_definitions(offset)
                continue
            continued = open_ops[-1] if first == "}" and open_ops else None
            cache = continued.opening.continuations if continued else in_context

            line = statement = None
            if whole := whole_line(text, offset):
                line, end = whole[1], whole.end()
                found = cache.lines.get(line)
                if not found and " loc(" in line:
                    statement = look_up_located(line, offset, cache, cursor)
                if not statement and (found := found or look_up(line, cache)):
                    statement = found[0], found[1], offset, ()

            pieces = continued
            if not statement:
                pieces = continued or _Pieces(self._context, [])
                statement = self._read(pieces, offset)
                if line and end == cursor.offset:
                    remember(line, statement, cache, cursor)
                end = cursor.offset
            elif continued:
                continued.unread.append(offset)

            if continued or type(statement[0]) is Opening:
                self._cross_brace(pieces or _Pieces(self._context, [offset]), statement, is_head=not continued)
                in_context = self._caches[self._context]
            else:
                run.append(statement)
            offset = end
        self._catch_up()

    def _cross_brace(self, pieces: _Pieces, piece: Statement, is_head: bool) -> None:
        """For a piece that ends a region, begins one, or does both."""
        if self._run:
            self._feed_run()
        shape, open_ops = piece[0], self._open_ops
        if type(shape) is not Opening:
            self._context = open_ops.pop().context
            self._feed(Token("TAIL", piece))
            return
        if is_head:
            if len(open_ops) > MAX_DEPTH:  # It stops a runaway. The verifier knows whether the first is a module.
                raise self._cursor.error(TOO_DEEP, piece[2])
            open_ops.append(pieces)
        pieces.opening = shape
        self._context = pieces.context if shape.context is None else shape.context
        self._feed(Token("HEAD" if is_head else "MIDDLE", piece))

    def _feed_run(self) -> None:
        self._feed(Token("STATEMENTS", self._run.copy()))
        self._run.clear()

    def _catch_up(self) -> None:
        """Has the assembler act on all that is scanned. The parser acts on a token only once it has the next."""
        self._feed_run()
        self._feed_run()

    def _read_definitions(self, offset: int) -> int:
        self._cursor.seek(offset)
        try:
            top_level.read_definitions(self._cursor)
        except MLIRError:
            self._catch_up()
            raise
        return self._cursor.offset

    def _read(self, pieces: _Pieces, offset: int) -> Statement:
        try:
            shape, names = self._parse(pieces, offset)
        except MLIRError:
            self._catch_up()  # A fault further up comes first.
            raise
        if type(shape) is OpaqueShape and self._run:  # It may be large, and the assembler keeps the sum.
            self._feed_run()
        return shape, names, offset, ()

    def _parse(self, pieces: _Pieces, offset: int) -> tuple[Shape, Names]:
        """The piece at `offset`, once the op's reading has gone through the pieces before."""
        cursor = self._cursor
        holes = cursor.holes = pieces.holes
        cursor.location_starts.clear()
        for start in (*pieces.unread, offset):
            earlier_holes = len(holes)
            if pieces.reading:
                cursor.seek(start + len("}"))
            else:
                cursor.seek(start)
                if cursor.text[start] == "^":
                    return Label(cursor.parse("label")), holes
                pieces.reading = self._reader.operation(pieces.context)
            try:
                shape: Shape = next(pieces.reading)
            except StopIteration as done:
                shape = done.value
                if start != offset:
                    raise cursor.error("cannot tell whether this op has a region", start) from None
        pieces.unread.clear()
        return shape, holes[earlier_holes:]
