"""Finds the shape of a line that is one whole statement, by its text with the names and locations blanked."""

from __future__ import annotations

from functools import lru_cache

from ir_opt.ir.diagnostics import MLIRError
from ir_opt.syntax import locations
from ir_opt.syntax.cursor import Cursor
from ir_opt.syntax.lexical import HOLE, VALUE
from ir_opt.syntax.shapes import Names, Shape, ShapeCache, Statement

_LINES_KEPT = 10_000
# No line has a newline, so these are told from its text.
_NAME_MARK = "\n"
_LOCATION_MARK = "\n\0"


def look_up(line: str, cache: ShapeCache) -> tuple[Shape, Names] | None:
    key, names = _blanked(line)
    shape = cache.shapes.get(key)
    if shape is None:
        return None
    names = names[: shape.hole_count]  # Any others are in a comment.
    numbers_a_result = line[0] == "%" and "#" in line[: line.find("=") + 1]
    if numbers_a_result or not shape.fits(names):
        return None
    if len(cache.lines) > _LINES_KEPT:  # Where names never repeat, they would only fill memory.
        cache.lines.clear()
    cache.lines[line] = shape, names
    return shape, names


def look_up_located(line: str, offset: int, cache: ShapeCache, cursor: Cursor) -> Statement | None:
    """This may move the cursor."""
    parts = locations.WRITTEN.split(line)
    bare = _LOCATION_MARK.join(parts[::2])
    found = cache.lines.get(bare) or look_up(bare, cache)
    if not found or found[0].location_count != len(parts) // 2:
        return None
    written, start = [], offset
    earlier_forward = len(cursor.file.forward_locations)
    try:
        for number in range(1, len(parts), 2):
            start += len(parts[number - 1]) + 5  # " loc("
            written.append(cursor.location_at(parts[number], start))
            start += len(parts[number]) + 1  # ")"
    except MLIRError:  # The op's own reader says what is wrong, unless `loc` is one of its keywords.
        del cursor.file.forward_locations[earlier_forward:]
        return None
    return found[0], found[1], offset, written


def remember(line: str, statement: Statement, cache: ShapeCache, cursor: Cursor) -> None:
    """The cursor has just read the statement.

    A shape is kept only if the blanks are exactly what was read as names, unlike the one in the string "50%of".
    """
    shape, names, offset, _ = statement
    length = cursor.last_end - offset  # Without a comment.
    if length > len(line):
        return
    if " loc(" in line and (count := _own_locations(line, statement, cursor)):
        shape.location_count = count
        length = len(locations.WRITTEN.sub(_LOCATION_MARK, line[:length]))
        line = locations.WRITTEN.sub(_LOCATION_MARK, line)
    key, blanked_names = _blanked(line)
    if length < len(line):
        blanked_names = HOLE.findall(line, 0, length)
    if blanked_names == names:
        shape.hole_count = len(names)
        cache.shapes[key] = shape


def _own_locations(line: str, statement: Statement, cursor: Cursor) -> int:
    """How many the op and its arguments have, or 0 if they are not exactly what looks like a location in the line."""
    shape, _, offset, _ = statement
    count = bool(shape.location) + sum(bool(argument.location) for argument in shape.arguments)
    seeming = {offset + match.start() + 1 for match in locations.WRITTEN.finditer(line)}
    read = {start for start in cursor.location_starts if start >= offset}
    return count if count == len(seeming) and seeming == read else 0


@lru_cache(1)  # A line that is not found is remembered next.
def _blanked(line: str) -> tuple[str, list[str]]:
    """The key of its shape, and its names."""
    if "^" not in line:
        parts = VALUE.split(line)  # Far faster, since it has one first character.
        return _NAME_MARK.join(parts[::2]), parts[1::2]
    parts = HOLE.split(line)
    names = parts[1::2]
    sigils = "".join([name[0] for name in names])
    return _NAME_MARK.join(parts[::2]) + sigils, names
