"""Cuts the text into statements, the tokens of `module.lark`.

Compiler output has one statement a line and few kinds of line. So a line is first looked up with its
names and locations blanked, and only a new shape is parsed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.ir.limits import MAX_DEPTH
from ir_opt.ir.locations import FileLocation, Location, LocationAttr
from ir_opt.ir.source import Position
from ir_opt.ir.term import Term
from ir_opt.syntax import lexical, locations
from ir_opt.syntax.lexical import HOLE, VALUE, pattern
from ir_opt.syntax.shapes import Label, Names, OpaqueShape, Opening, Shape, ShapeCache
from ir_opt.syntax.statement import OpReading, StatementReader

_LONG_LINE = 2000
_LINES_KEPT = 10_000
_MAX_ALIAS_DEPTH = MAX_DEPTH - 32  # Leaves room for what is written around the alias.
_LOCATION_MARK = "\n\0"
_MODULE = pattern(r'(?:builtin\.)?module(?![\w$.])|"builtin\.module"')
_RESOURCE_MARK = pattern(r'"|//[^\n]*|#-\}')

Statement = tuple[Shape, Names, int, Sequence[Location]]
"""A shape, the names for its holes, the offset of its text, and the locations that replace the shape's."""


class _OpenOp:
    """An op whose region is being read."""

    __slots__ = ("context", "holes", "opening", "reading", "unread")

    def __init__(self, context: str, unread: list[int]) -> None:
        self.context = context
        """The default dialect around the op."""
        self.opening: Opening
        self.unread = unread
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
        size, deepest = len(text), MAX_DEPTH
        sure_start = lexical.SURE_START.match
        statement: Statement | None
        while offset < size:
            first = text[offset]
            if not stack:
                if first in "#!{":
                    offset = self._definitions(offset)
                    continue
                # The module does not count, since output has one where input may have none.
                deepest = MAX_DEPTH + bool(_MODULE.match(text, offset))
            op = stack[-1] if first == "}" and stack else None
            cache = op.opening.continuations if op else in_context
            statement = None
            line_end = text.find("\n", offset, offset + _LONG_LINE)
            if following := line_end >= 0 and sure_start(text, line_end):
                line, end = text[offset:line_end], following.end()
                if " loc(" in line:
                    statement = self._look_up_located(line, offset, cache)
                if not statement and (found := cache.lines.get(line) or _look_up(line, cache)):
                    statement = found[0], found[1], offset, ()
            if statement:
                shape = statement[0]
                if op:
                    op.unread.append(offset)
                elif type(shape) is Opening:
                    stack.append(_OpenOp(context, [offset]))
            else:
                reading_op = op or _OpenOp(context, [])
                shape, names = self._read(reading_op, offset)
                statement = shape, names, offset, ()
                if following and end == cursor.offset:
                    self._remember(line, statement, cache)
                end = cursor.offset
                if not op and type(shape) is Opening:
                    stack.append(reading_op)
                elif run and type(shape) is OpaqueShape:  # It may be large, and the assembler keeps the sum.
                    yield "STATEMENTS", run
                    run = []

            if not op and type(shape) is not Opening:
                run.append(statement)
            else:
                if run:
                    yield "STATEMENTS", run
                    run = []
                if type(shape) is Opening:
                    if len(stack) > deepest:
                        raise cursor.error(f"regions nest at most {MAX_DEPTH} deep", offset)
                    stack[-1].opening = shape
                    context = stack[-1].context if shape.context is None else shape.context
                    yield "MIDDLE" if op else "HEAD", statement
                else:
                    context = stack.pop().context
                    yield "TAIL", statement
                in_context = self._caches[context]
            offset = end
        if run:
            yield "STATEMENTS", run

    def _look_up_located(self, line: str, offset: int, cache: ShapeCache) -> Statement | None:
        parts = locations.WRITTEN.split(line)
        bare = _LOCATION_MARK.join(parts[::2])
        found = cache.lines.get(bare) or _look_up(bare, cache)
        if not found or found[0].location_count != len(parts) // 2:
            return None
        cursor, written, start = self.cursor, [], offset
        references = len(cursor.location_references)
        try:
            for number in range(1, len(parts), 2):
                start += len(parts[number - 1]) + 5  # " loc("
                written.append(cursor.location_at(parts[number], start))
                start += len(parts[number]) + 1
        except MLIRError:  # The op's own reader says what is wrong, unless `loc` is one of its keywords.
            del cursor.location_references[references:]
            return None
        return found[0], found[1], offset, written

    def _remember(self, line: str, statement: Statement, cache: ShapeCache) -> None:
        """Not if something that looks like a name is none, as in the string "50%of"."""
        shape, names, offset, _ = statement
        length = self.cursor.last_end - offset
        if length > len(line):
            return
        if " loc(" in line:
            # Likewise they are blanked only if they are the locations of the op and its arguments, and nothing else.
            written = locations.WRITTEN
            starts = {offset + match.start() + 1 for match in written.finditer(line)}
            count = bool(shape.location) + sum(bool(argument.location) for argument in shape.arguments)
            if count == len(starts) and starts == {at for at in self.cursor.location_starts if at >= offset}:
                shape.location_count = count
                line, length = written.sub(_LOCATION_MARK, line), len(written.sub(_LOCATION_MARK, line[:length]))
        key, found = _blanked(line)
        if (found if length == len(line) else HOLE.findall(line, 0, length)) == names:
            shape.hole_count = len(names)
            cache.shapes[key] = shape

    def _read(self, op: _OpenOp, offset: int) -> tuple[Shape, Names]:
        """Parses the piece at `offset`, once the op's reading has caught up with the pieces before."""
        cursor = self.cursor
        cursor.holes = op.holes
        cursor.location_starts.clear()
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

    def _definitions(self, offset: int) -> int:
        """Reads a run of location aliases, or else one definition, and returns the offset of what follows."""
        cursor, start = self.cursor, offset
        text, aliases = cursor.text, cursor.aliases
        if text.find(" = loc(", offset, offset + 50) >= 0:
            while (match := locations.DEFINITION.match(text, offset)) and match[1] not in aliases:
                name, file, other = match.groups()
                if file:
                    aliases[name] = LocationAttr(FileLocation(file), name)
                else:
                    undefined = len(cursor.location_references)
                    location = locations.usual_location(other, match.start(3), cursor.location_reference)
                    if location is None:
                        break
                    self._define(name, LocationAttr(location, name), offset, undefined)
                offset = match.end()
        if offset == start:
            return self._definition(offset)
        cursor.seek(offset)
        return cursor.offset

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
        self._define(name, cursor.parse(kind).named(name), offset, undefined)
        return cursor.offset

    def _define(self, name: str, term: Term, offset: int, undefined: int) -> None:
        """`undefined` is how many references waited for their definitions before this one was read."""
        cursor, is_type = self.cursor, name[0] == "!"
        for reference, at in cursor.location_references[undefined:]:
            raise cursor.error(f"undefined symbol alias id '{reference.name[1:]}'", at)
        cursor.aliases[name] = term
        is_too_long = term.length > 64 * len(cursor.text) + 2**20
        if is_too_long or (not is_type and term.depth > _MAX_ALIAS_DEPTH):
            extent = "64 times the size of the file" if is_too_long else f"{_MAX_ALIAS_DEPTH} levels"
            excess = f"alias '{name}' expands to more than {extent}", Position(cursor.source, offset)
            if is_type:
                raise MLIRError(*excess)
            term.forbid_expansion(*excess)  # Debug info is like this, and is seldom written out.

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


@lru_cache(1)  # A line that is not found is remembered next.
def _blanked(line: str) -> tuple[str, list[str]]:
    if "^" not in line:
        parts = VALUE.split(line)  # Far faster, since it has one first character.
        return "\n".join(parts[::2]), parts[1::2]
    parts = HOLE.split(line)
    names = parts[1::2]
    return "\n".join(parts[::2]) + "".join([name[0] for name in names]), names


def _look_up(line: str, cache: ShapeCache) -> tuple[Shape, Names] | None:
    key, names = _blanked(line)
    shape = cache.shapes.get(key)
    if shape is None:
        return None
    names = names[: shape.hole_count]  # Any others are in a comment.
    if not shape.fits(names) or (line[0] == "%" and "#" in line[: line.find("=") + 1]):
        return None
    if len(cache.lines) > _LINES_KEPT:  # Where names never repeat, they would only fill memory.
        cache.lines.clear()
    cache.lines[line] = shape, names
    return shape, names
