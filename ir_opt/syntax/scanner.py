"""Cuts the text into statements, the tokens of `module.lark`.

Compiler output has one statement a line and few kinds of line. So a line is first looked up with its
names blanked, and only a new shape is parsed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.limits import MAX_DEPTH
from ir_opt.ir.source import Position
from ir_opt.syntax import lexical
from ir_opt.syntax.lexical import HOLE, SURE_START, pattern
from ir_opt.syntax.shapes import Label, Names, Opening, Shape, ShapeCache
from ir_opt.syntax.statement import OpReading, StatementReader

_LONG_LINE = 2000
_LINES_KEPT = 10_000
_MAX_ALIAS_DEPTH = MAX_DEPTH - 32  # Leaves room for what is written around the alias.
_RESOURCE_MARK = pattern(r'"|//[^\n]*|#-\}')

Statement = tuple[Shape, Names, int]
"""A shape, the names for its holes, and the offset of its text."""


class _OpenOp:
    """An op whose region is being read."""

    __slots__ = ("context", "holes", "opening", "reading", "unread")

    def __init__(self, context: str) -> None:
        self.context = context
        """The default dialect around the op."""
        self.opening: Opening
        self.unread: list[int] = []
        """The offsets of the pieces that were looked up, which `reading` has not seen."""
        self.reading: OpReading | None = None
        self.holes: list[str] = []


class Scanner:
    def __init__(self, reader: StatementReader) -> None:
        self.reader = reader
        self.cursor = reader.cursor
        self.resources: list[str] = []
        self._caches: defaultdict[str, ShapeCache] = defaultdict(ShapeCache)
        """By default dialect."""

    def tokens(self) -> Iterator[tuple[str, list[Statement] | Statement]]:
        cursor = self.cursor
        text, offset = cursor.text, cursor.offset
        run: list[Statement] = []
        stack: list[_OpenOp] = []
        context = "builtin"
        in_context = self._caches[context]
        while offset < len(text):
            first = text[offset]
            if first in "#!{" and not stack:
                offset = self._definition(offset)
                continue
            op = stack[-1] if first == "}" and stack else None
            cache = op.opening.continuations if op else in_context
            line_end = text.find("\n", offset, offset + _LONG_LINE)
            following = line_end >= 0 and SURE_START.match(text, line_end)
            line = text[offset:line_end] if following else ""
            if following and (found := cache.lines.get(line) or _look_up(line, cache)):
                shape, names = found
                end = following.end()
                if op:
                    op.unread.append(offset)
                elif isinstance(shape, Opening):
                    stack.append(_OpenOp(context))
                    stack[-1].unread.append(offset)
            else:
                reading_op = op or _OpenOp(context)
                shape, names = self._read(reading_op, offset)
                end = cursor.offset
                if following and end == following.end():
                    _remember(line, cursor.last_end - offset, shape, names, cache)
                if not op and isinstance(shape, Opening):
                    stack.append(reading_op)

            if not op and not isinstance(shape, Opening):
                run.append((shape, names, offset))
            else:
                if run:
                    yield "STATEMENTS", run
                    run = []
                if isinstance(shape, Opening):
                    if len(stack) > MAX_DEPTH:
                        raise cursor.error(f"regions nest at most {MAX_DEPTH} deep", offset)
                    stack[-1].opening = shape
                    context = stack[-1].context if shape.context is None else shape.context
                    yield "MIDDLE" if op else "HEAD", (shape, names, offset)
                else:
                    context = stack.pop().context
                    yield "TAIL", (shape, names, offset)
                in_context = self._caches[context]
            offset = end
        if run:
            yield "STATEMENTS", run

    def _read(self, op: _OpenOp, offset: int) -> tuple[Shape, Names]:
        """Parses the piece at `offset`, once the op's reading has caught up with the pieces before."""
        cursor = self.cursor
        cursor.holes = op.holes
        for start in (*op.unread, offset):
            earlier_holes = len(op.holes)
            cursor.seek(start + 1 if op.reading else start)
            if not op.reading and cursor.at("^"):
                return Label(cursor.parse("label")), op.holes
            op.reading = op.reading or self.reader.operation(op.context)
            try:
                shape: Shape = next(op.reading)
            except StopIteration as done:
                shape = done.value
                if start != offset:
                    raise cursor.error("cannot tell whether this op has a region", start) from None
        op.unread.clear()
        return shape, op.holes[earlier_holes:]

    def _definition(self, offset: int) -> int:
        """Reads an alias or a resource section, and returns the offset of what follows."""
        cursor = self.cursor
        cursor.seek(offset)
        if cursor.at("{-#"):
            self._resource_section()
            return cursor.offset
        head = lexical.ALIAS_DEFINITION.match(cursor.text, offset)
        if not head:
            raise cursor.error("expected an operation, or '=' in an alias definition")
        name, kind = head[1], "type" if head[1][0] == "!" else "attribute"
        if name in cursor.aliases:
            raise cursor.error(f"redefinition of {kind} alias id '{name[1:]}'")
        if "." in name:
            raise cursor.error(f"{kind} names with a '.' are reserved for dialect-defined names")
        cursor.seek(head.end())
        undefined = len(cursor.location_references)
        term = cursor.parse(kind)
        for reference, at in cursor.location_references[undefined:]:
            raise cursor.error(f"undefined symbol alias id '{reference.name[1:]}'", at)
        term = cursor.aliases[name] = term.named(name)
        is_too_long = term.length > 64 * len(cursor.text) + 2**20
        if is_too_long or (kind == "attribute" and term.depth > _MAX_ALIAS_DEPTH):
            extent = "64 times the size of the file" if is_too_long else f"{_MAX_ALIAS_DEPTH} levels"
            excess = f"alias '{name}' expands to more than {extent}", Position(cursor.source, offset)
            if kind == "type":
                raise MLIRError(*excess)
            term.forbid_expansion(*excess)  # Debug info is like this, and is seldom written out.
        return cursor.offset

    def _resource_section(self) -> None:
        cursor = self.cursor
        start = position = cursor.offset
        while mark := _RESOURCE_MARK.search(cursor.text, position):
            position = mark.end()
            if mark[0] == '"':
                position = lexical.string_end(cursor.source, mark.start())
            elif mark[0] == "#-}":
                self.resources += (cursor.text[start:position], "\n")
                cursor.seek(position)
                return
            else:
                self.resources.append(cursor.text[start : mark.start()].rstrip())
                start = position
        raise cursor.error("expected '#-}' to end this section")


def _blanked(line: str) -> tuple[str, list[str]]:
    parts = HOLE.split(line)
    names = parts[1::2]
    sigils = "".join([name[0] for name in names]) if "^" in line else ""
    return "\n".join(parts[::2]) + sigils, names


def _look_up(line: str, cache: ShapeCache) -> tuple[Shape, Names] | None:
    key, names = _blanked(line)
    shape = cache.shapes.get(key)
    if shape is None:
        return None
    del names[shape.hole_count :]  # Any others are in a comment.
    if not shape.fits(names) or (line[0] == "%" and "#" in line[: line.find("=") + 1]):
        return None
    if len(cache.lines) > _LINES_KEPT:  # Where names never repeat, they would only fill memory.
        cache.lines.clear()
    cache.lines[line] = shape, names
    return shape, names


def _remember(line: str, length: int, shape: Shape, names: Names, cache: ShapeCache) -> None:
    """Not if something that looks like a name is none, as in the string "50%of"."""
    if length <= len(line) and HOLE.findall(line, 0, length) == names:
        shape.hole_count = len(names)
        cache.shapes[_blanked(line)[0]] = shape
        cache.lines[line] = shape, names
